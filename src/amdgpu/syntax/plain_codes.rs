//! The operands that most instructions have, and that need no closer look: whole VGPRs, AGPRs and SGPRs,
//! and the inline integers.

use std::sync::OnceLock;

use super::constant::{INLINE_INTEGER_CODES, ZERO_CODE, inline_integer};
use super::register::{ACCUMULATOR, File, HIGH_HALF, Half, RegisterSet, VECTOR, print_numbered, scalar_alignment};
use super::text::Text;
use crate::amdgpu::chip::Chip;

const BLOCK: u32 = 128;

/// Testing a code takes no branch.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct PlainCodes {
    /// For each block of 128 codes, how many from its start are in the set.
    counts: [u8; 16],
    /// For each block, the bits of a code that must be 0.
    odd_bits: [u8; 16],
}

impl PlainCodes {
    /// A code that no set has.
    pub const NONE: u16 = 15 * BLOCK as u16;

    pub fn new(registers: &RegisterSet, takes_constants: bool, chip: &Chip) -> Self {
        let mut counts = [0; 16];
        let mut add = |first: u32, count: u32| {
            for start in (0..count).step_by(BLOCK as usize) {
                counts[((first + start) / BLOCK) as usize] = (count - start).min(BLOCK) as u8;
            }
        };
        let tuples = |is_taken: bool, size: u16| {
            if is_taken { u32::from((size + 1).saturating_sub(registers.dwords.max(1).into())) } else { 0 }
        };
        add(0, tuples(registers.sgprs, File::Sgpr.size(chip)));
        add(ZERO_CODE, if takes_constants { INLINE_INTEGER_CODES } else { 0 });
        add(VECTOR, tuples(!registers.halves, registers.vgprs.min(256)));
        add(VECTOR | ACCUMULATOR, tuples(registers.agprs && !registers.halves, 256));
        Self { counts, odd_bits: [0; 16] }
    }

    /// Without the scalar tuples that are misaligned, and those of vectors if `vectors_too`.
    pub fn aligned(self, dwords: u8, vectors_too: bool) -> Self {
        let mut odd_bits = [vectors_too.into(); 16];
        (odd_bits[0], odd_bits[1]) = (scalar_alignment(dwords) - 1, 0);
        Self { odd_bits, ..self }
    }

    #[inline]
    pub fn contains(&self, code: u32) -> bool {
        let (block, place) = ((code / BLOCK) as usize % 16, (code % BLOCK) as u8);
        (place < self.counts[block]) & (place & self.odd_bits[block] == 0)
    }
}

/// The text of the codes that read the same on every GPU, for operands of one width. The last byte of each is its
/// length, which is 0 for any other code.
pub(crate) struct PlainNames(Box<[[u8; 16]; 2 * HIGH_HALF as usize]>);

impl PlainNames {
    pub fn of(registers: &RegisterSet) -> &'static Self {
        static ALL: [OnceLock<PlainNames>; 34] = [const { OnceLock::new() }; _];
        let (dwords, halves) = (registers.dwords.min(32), registers.halves);
        ALL[if halves { 33 } else { usize::from(dwords) }].get_or_init(|| Self::new(dwords, halves))
    }

    fn new(dwords: u8, halves: bool) -> Self {
        /// Above these, some GPUs have registers with names.
        const COMMON_SGPRS: u32 = 102;
        let mut names: Box<[[u8; 16]; _]> = vec![[0; 16]; 2 * HIGH_HALF as usize].try_into().expect("it is this long");
        let mut text = Text::new();
        let mut name = |code: u32, print: &dyn Fn(&mut Text)| {
            text.set_len(0);
            print(&mut text);
            names[code as usize][..text.len()].copy_from_slice(text.as_bytes());
            names[code as usize][15] = text.len() as u8;
        };
        let files: &[_] = match halves {
            true => &[("v", VECTOR, 256, Half::Low), ("v", VECTOR | HIGH_HALF, 256, Half::High)],
            false => &[("v", VECTOR, 256, Half::Whole), ("a", VECTOR | ACCUMULATOR, 256, Half::Whole)],
        };
        for &(prefix, first, size, half) in files.iter().chain(&[("s", 0, COMMON_SGPRS, Half::Whole)]) {
            let step = if first == 0 { scalar_alignment(dwords) } else { 1 };
            for index in (0..=size - u32::from(dwords.max(1))).step_by(step.into()) {
                name(first | index, &|text| print_numbered(prefix, index as u16, dwords.max(1).into(), half, text));
            }
        }
        for code in ZERO_CODE..ZERO_CODE + INLINE_INTEGER_CODES {
            name(code, &|text| text.push_decimal(inline_integer(code)));
        }
        Self(names)
    }

    /// False if the code has no name here.
    #[inline(always)]
    pub fn print(&self, code: u32, out: &mut Text) -> bool {
        let name = &self.0[code as usize % self.0.len()];
        out.push_padded(name, name[15].into());
        name[15] != 0
    }
}
