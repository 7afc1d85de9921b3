//! Registers: their names, their codes in an operand field, and the sets that an operand takes.

use std::fmt;
use std::ops::RangeInclusive;

use super::cursor::is_spelling_of;
use super::text::Text;
use crate::amdgpu::chip::Chip;
use crate::catalog::{Amdgpu, Id, RegisterClass};

/// Bits of an operand's code above the register's number.
pub(crate) const VECTOR: u32 = 1 << 8;
pub(crate) const ACCUMULATOR: u32 = 1 << 9;
pub(crate) const HIGH_HALF: u32 = 1 << 10;

pub(crate) const VCC_CODE: u32 = 106;
pub(crate) const EXEC_CODE: u32 = 126;
pub(crate) const LDS_DIRECT_CODE: u32 = 254;
/// The names of higher codes are values, and start with [`VALUE_PREFIX`].
const LAST_REGISTER_CODE: u8 = 127;
const VALUE_PREFIX: &str = "src_";
/// The bases and limits of the LDS and scratch apertures.
const APERTURE_CODES: RangeInclusive<u8> = 235..=238;
const SCRATCH_BASE_CODES: RangeInclusive<u8> = 230..=231;
const LAST_TTMP_CODE: u32 = 123;
pub(crate) const MOST_SGPRS: u16 = 106;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum File {
    Vgpr,
    Agpr,
    Sgpr,
    Ttmp,
    /// `index` is a position in [`NAMED`].
    Named,
}

/// Which 16 bits of a VGPR.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Half {
    Whole,
    Low,
    High,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Register {
    pub file: File,
    pub index: u8,
    /// 0 for a named value that reads at any width.
    pub dwords: u8,
    pub half: Half,
}

pub(crate) struct Named {
    pub name: &'static str,
    code: u8,
    dwords: u8,
    /// The generations that have it.
    exists: RangeInclusive<u8>,
    pub about: &'static str,
}

const fn named(name: &'static str, (code, dwords): (u8, u8), exists: RangeInclusive<u8>, about: &'static str) -> Named {
    Named { name, code, dwords, exists, about }
}

const ALL: RangeInclusive<u8> = 6..=u8::MAX;
const FROM_9: RangeInclusive<u8> = 9..=u8::MAX;
const FROM_11: RangeInclusive<u8> = 11..=u8::MAX;
const FROM_12: RangeInclusive<u8> = 12..=u8::MAX;

/// The commonest first, because decoding searches in order.
#[rustfmt::skip]
pub(crate) static NAMED: [Named; 36] = [
    named("vcc", (106, 2), ALL, "the vector condition code"),
    named("vcc_lo", (106, 1), ALL, "the low half of the vector condition code"),
    named("exec", (126, 2), ALL, "the mask of active lanes"),
    named("exec_lo", (126, 1), ALL, "the low half of the mask of active lanes"),
    named("null", (125, 0), 10..=10, "no register: reads as 0 and discards writes"),
    named("null", (124, 0), FROM_11, "no register: reads as 0 and discards writes"),
    named("m0", (124, 1), 6..=10, "the M0 register"),
    named("m0", (125, 1), FROM_11, "the M0 register"),
    named("vcc_hi", (107, 1), ALL, "the high half of the vector condition code"),
    named("exec_hi", (127, 1), ALL, "the high half of the mask of active lanes"),
    named("flat_scratch", (102, 2), 8..=9, "the flat scratch register"),
    named("flat_scratch_lo", (102, 1), 8..=9, "the low half of the flat scratch register"),
    named("flat_scratch_hi", (103, 1), 8..=9, "the high half of the flat scratch register"),
    named("flat_scratch", (104, 2), 7..=7, "the flat scratch register"),
    named("flat_scratch_lo", (104, 1), 7..=7, "the low half of the flat scratch register"),
    named("flat_scratch_hi", (105, 1), 7..=7, "the high half of the flat scratch register"),
    named("xnack_mask", (104, 2), 8..=9, "the mask of lanes whose address translation failed"),
    named("xnack_mask_lo", (104, 1), 8..=9, "the low half of the XNACK mask"),
    named("xnack_mask_hi", (105, 1), 8..=9, "the high half of the XNACK mask"),
    named("tba", (108, 2), 6..=8, "the trap handler's base address"),
    named("tba_lo", (108, 1), 6..=8, "the low half of the trap handler's base address"),
    named("tba_hi", (109, 1), 6..=8, "the high half of the trap handler's base address"),
    named("tma", (110, 2), 6..=8, "the trap handler's memory address"),
    named("tma_lo", (110, 1), 6..=8, "the low half of the trap handler's memory address"),
    named("tma_hi", (111, 1), 6..=8, "the high half of the trap handler's memory address"),
    named("src_flat_scratch_base_lo", (230, 0), FROM_12, "the base address of scratch memory, or its low half"),
    named("src_flat_scratch_base_hi", (231, 1), FROM_12, "the high half of the base address of scratch memory"),
    named("src_shared_base", (235, 0), FROM_9, "the start of the LDS aperture"),
    named("src_shared_limit", (236, 0), FROM_9, "the end of the LDS aperture"),
    named("src_private_base", (237, 0), FROM_9, "the start of the scratch aperture"),
    named("src_private_limit", (238, 0), FROM_9, "the end of the scratch aperture"),
    named("src_pops_exiting_wave_id", (239, 0), 9..=10, "the wave that is leaving primitive-ordered pixel shading"),
    named("src_vccz", (251, 0), 6..=10, "1 if the vector condition code is zero"),
    named("src_execz", (252, 0), 6..=10, "1 if no lane is active"),
    named("src_scc", (253, 0), ALL, "the scalar condition code"),
    named("src_lds_direct", (254, 1), ALL, "a value read from LDS at the address in M0"),
];

/// A bit for each name's [`sketch`], which spares nearly all other words the search.
static SKETCHES: [u32; 32] = {
    let (mut sketches, mut position) = ([0; 32], 0);
    while position < 2 * NAMED.len() {
        let Named { name, code, .. } = &NAMED[position / 2];
        let skipped = if position % 2 == 1 && *code > LAST_REGISTER_CODE { VALUE_PREFIX.len() } else { 0 };
        let (word, bit) = sketch(name.as_bytes().split_at(skipped).1);
        sketches[word] |= bit;
        position += 1;
    }
    sketches
};

/// What a word's length, first two letters and last one come to, in any case.
const fn sketch(name: &[u8]) -> (usize, u32) {
    let [first, second, ..] = *name else { return (0, 0) };
    ((first as usize + name.len()) % 32, 1 << ((second as usize + name[name.len() - 1] as usize) % 32))
}

impl Named {
    fn has_code_on(&self, chip: &Chip) -> bool {
        self.exists.contains(&chip.generation) && (chip.global_scratch || !SCRATCH_BASE_CODES.contains(&self.code))
    }
}

impl File {
    pub fn prefix(self) -> &'static str {
        match self {
            Self::Vgpr => "v",
            Self::Agpr => "a",
            Self::Sgpr => "s",
            Self::Ttmp => "ttmp",
            Self::Named => "",
        }
    }

    /// How many registers this GPU has in the file.
    pub fn size(self, chip: &Chip) -> u16 {
        match (self, chip.generation) {
            (Self::Sgpr, ..=7) => 104,
            (Self::Sgpr, 8 | 9) => 102,
            (Self::Sgpr, _) => MOST_SGPRS,
            (Self::Ttmp, ..=8) => 12,
            (Self::Ttmp, _) => 16,
            _ => 256,
        }
    }

    pub fn is_vector(self) -> bool {
        matches!(self, Self::Vgpr | Self::Agpr)
    }
}

/// Scalar tuples start at a multiple of this.
#[inline]
pub(crate) fn scalar_alignment(dwords: u8) -> u8 {
    if dwords > 2 { 4 } else { dwords.max(1) }
}

/// `v4`, `s[4:7]` or `v4.h`.
pub(crate) fn print_numbered(prefix: &str, first: u16, count: u16, half: Half, out: &mut Text) {
    out.push_str(prefix);
    if count == 1 {
        out.push_decimal(first);
    } else {
        out.push('[');
        out.push_decimal(first);
        out.push(':');
        out.push_decimal((first + count).saturating_sub(1));
        out.push(']');
    }
    match half {
        Half::Whole => {}
        Half::Low => out.push_str(".l"),
        Half::High => out.push_str(".h"),
    }
}

fn first_ttmp_code(chip: &Chip) -> u32 {
    LAST_TTMP_CODE + 1 - u32::from(File::Ttmp.size(chip))
}

impl Register {
    pub fn new(file: File, index: u8, dwords: u8) -> Self {
        Self { file, index, dwords, half: Half::Whole }
    }

    fn from_named(position: usize) -> Self {
        Self::new(File::Named, position as u8, NAMED[position].dwords)
    }

    /// A register with a name of its own, which may be one that this GPU lacks. `src_` is optional.
    #[inline]
    pub fn by_name(name: &str, chip: &Chip) -> Option<Self> {
        let (word, bit) = sketch(name.as_bytes());
        if SKETCHES[word] & bit == 0 { None } else { Self::search(name, chip) }
    }

    #[inline(never)]
    fn search(name: &str, chip: &Chip) -> Option<Self> {
        let is_called = |own: &str| is_spelling_of(name, own);
        let mut found = None;
        for (position, entry) in NAMED.iter().enumerate() {
            if is_called(entry.name) || entry.code > LAST_REGISTER_CODE && is_called(&entry.name[VALUE_PREFIX.len()..])
            {
                found = Some(Self::from_named(position));
                if entry.exists.contains(&chip.generation) {
                    break;
                }
            }
        }
        found
    }

    pub fn named(self) -> Option<&'static Named> {
        (self.file == File::Named).then(|| &NAMED[usize::from(self.index)])
    }

    /// `null` and the `src_` values, which go wherever an inline constant does.
    pub fn is_value(self) -> bool {
        self.dwords == 0
    }

    pub fn is_null(self) -> bool {
        self.named().is_some_and(|entry| entry.name == "null")
    }

    /// One past its last register.
    pub fn end(self) -> u16 {
        u16::from(self.index) + u16::from(self.dwords)
    }

    /// Whether it is a tuple of SGPRs that runs on into VCC, which follows them from gfx10 on.
    pub fn reaches_vcc(self) -> bool {
        self.file == File::Sgpr && self.end() > MOST_SGPRS
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.file == other.file && u16::from(self.index) < other.end() && u16::from(other.index) < self.end()
    }

    #[inline]
    pub fn exists(self, chip: &Chip) -> bool {
        match self.named() {
            Some(entry) => entry.has_code_on(chip) && (chip.xnack || !entry.name.starts_with("xnack")),
            None if self.reaches_vcc() => chip.generation >= 10,
            // The first register of a tuple is among 256, but the file has more.
            None if self.file == File::Vgpr && chip.gfx1250 => true,
            None => self.end() <= self.file.size(chip),
        }
    }

    pub fn code(self, chip: &Chip) -> u32 {
        let index = u32::from(self.index);
        match self.file {
            File::Vgpr if self.half == Half::High => index | VECTOR | HIGH_HALF,
            File::Vgpr => index | VECTOR,
            File::Agpr => index | VECTOR | ACCUMULATOR,
            File::Sgpr => index,
            File::Ttmp => index + first_ttmp_code(chip),
            File::Named => NAMED[usize::from(self.index)].code.into(),
        }
    }

    /// The register that a code names in an operand that takes `set`, whether or not it is in the set.
    /// As in LLVM, a misaligned scalar tuple reads as the aligned one below it.
    #[inline]
    pub fn from_code(code: u32, set: &RegisterSet, chip: &Chip) -> Option<Self> {
        let dwords = set.dwords;
        let scalar = |file, index: u32, most| {
            let register = Self::new(file, index as u8 & !(scalar_alignment(dwords) - 1), dwords);
            (register.end() <= most).then_some(register)
        };
        if code & VECTOR != 0 {
            let file = if code & ACCUMULATOR != 0 { File::Agpr } else { File::Vgpr };
            let half = match (set.halves, code & HIGH_HALF != 0) {
                (false, _) => Half::Whole,
                (true, false) => Half::Low,
                (true, true) => Half::High,
            };
            Some(Self { file, index: code as u8, dwords, half })
        } else if code < File::Sgpr.size(chip).into() {
            scalar(File::Sgpr, code, MOST_SGPRS + if chip.generation >= 10 { 2 } else { 0 })
        } else if (first_ttmp_code(chip)..=LAST_TTMP_CODE).contains(&code) {
            scalar(File::Ttmp, code - first_ttmp_code(chip), 16)
        } else {
            let fits =
                |entry: &Named| entry.dwords == dwords || entry.dwords == 0 && (dwords <= 2 || entry.name == "null");
            let is_it = |entry: &Named| u32::from(entry.code) == code && fits(entry) && entry.has_code_on(chip);
            NAMED.iter().position(is_it).map(Self::from_named)
        }
    }

    pub fn print(self, out: &mut Text) {
        if let Some(entry) = self.named() {
            return out.push_str(entry.name);
        }
        if self.reaches_vcc() {
            let name = |index: u16| match index.checked_sub(MOST_SGPRS) {
                None => format!("s{index}"),
                Some(half) => ["vcc_lo", "vcc_hi"][usize::from(half > 0)].to_owned(),
            };
            return out.extend(["[", &Vec::from_iter((self.index.into()..self.end()).map(name)).join(","), "]"]);
        }
        self.print_from(0, out);
    }

    /// A numbered register, with `base` added to its number.
    pub fn print_from(self, base: u16, out: &mut Text) {
        print_numbered(self.file.prefix(), base + u16::from(self.index), self.dwords.into(), self.half, out);
    }

    pub fn meaning(self) -> String {
        let noun = match self.file {
            File::Vgpr => "vector register",
            File::Agpr => "accumulator register",
            File::Sgpr => "scalar register",
            File::Ttmp => "trap handler register",
            File::Named => return format!("{self}, {}", NAMED[usize::from(self.index)].about),
        };
        match self.half {
            Half::Whole => format!("{noun}{} {self}", if self.dwords > 1 { "s" } else { "" }),
            Half::Low => format!("{self}, the low 16 bits of a {noun}"),
            Half::High => format!("{self}, the high 16 bits of a {noun}"),
        }
    }
}

impl fmt::Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Text::of(|text| self.print(text)))
    }
}

/// A register class in a form that is quick to test.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct RegisterSet {
    pub dwords: u8,
    /// Its vector registers are 16-bit halves.
    pub halves: bool,
    pub vgprs: u16,
    pub agprs: bool,
    pub sgprs: bool,
    ttmps: bool,
    /// A bit for each position in [`NAMED`].
    named: u64,
}

impl RegisterSet {
    pub const EMPTY: Self =
        Self { dwords: 1, halves: false, vgprs: 0, agprs: false, sgprs: false, ttmps: false, named: 0 };

    pub fn new(isa: &Amdgpu, id: Id<RegisterClass>, chip: &Chip) -> Self {
        let class = &isa.register_classes[id];
        let bits = if class.bits == 1 { chip.wave.into() } else { class.bits };
        let (dwords, halves) = (bits.div_ceil(32) as u8, bits == 16);
        let set = Self {
            dwords,
            halves,
            vgprs: class.vgprs + if class.vgprs == 256 && chip.gfx1250 { u16::from(dwords) - 1 } else { 0 },
            agprs: class.agprs,
            sgprs: class.sgprs,
            // LLVM has a class of three trap registers, but neither reads nor writes one.
            ttmps: class.ttmps && dwords.is_power_of_two(),
            named: 0,
        };
        // LLVM's classes of lane masks keep the compiler from registers that the hardware takes.
        let is_mask = |name: &str| class.bits == 1 && (name == "m0" || name.starts_with("exec"));
        let is_member =
            |name: &str| !class.named.is_empty() && (is_mask(name) || class.named.iter().any(|member| member == name));
        Self { named: *chip.named_registers[id.index()].get_or_init(|| set.with_named(is_member).named), ..set }
    }

    pub fn with_named(mut self, is_member: impl Fn(&str) -> bool) -> Self {
        for (position, entry) in NAMED.iter().enumerate() {
            // An aperture is a 64-bit register; 32 bits of it can only be read where a constant can.
            let dwords = if APERTURE_CODES.contains(&entry.code) { 2 } else { entry.dwords };
            self.named |= u64::from((dwords == 0 || dwords == self.dwords) && is_member(entry.name)) << position;
        }
        self
    }

    pub fn vectors_only(self) -> Self {
        Self { sgprs: false, ttmps: false, named: 0, ..self }
    }

    #[inline]
    pub fn contains(&self, register: Register) -> bool {
        let whole = register.dwords == self.dwords && register.half == Half::Whole;
        match register.file {
            File::Vgpr if self.halves => register.half != Half::Whole && register.end() <= self.vgprs,
            File::Vgpr => whole && register.end() <= self.vgprs,
            File::Agpr => whole && self.agprs && register.end() <= 256,
            File::Sgpr => whole && self.sgprs,
            File::Ttmp => whole && self.ttmps,
            File::Named => self.named >> register.index & 1 != 0,
        }
    }

    /// Its named registers that this GPU has.
    pub fn named_registers(&self, chip: &Chip) -> impl Iterator<Item = Register> {
        (0..NAMED.len())
            .map(Register::from_named)
            .filter(move |&register| self.contains(register) && register.exists(chip))
    }
}
