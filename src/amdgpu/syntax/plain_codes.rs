//! The operands that most instructions have, and that need no closer look: whole VGPRs, AGPRs and SGPRs,
//! and the inline integers.

use super::constant::{INLINE_INTEGER_CODES, ZERO_CODE};
use super::register::{ACCUMULATOR, File, RegisterSet, VECTOR, scalar_alignment};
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
