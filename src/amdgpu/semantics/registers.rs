//! Registers as places that hold values, apart from how an operand spells or encodes them.

use std::fmt;

use crate::amdgpu::syntax::register::{File, Half, MOST_SGPRS, Register, print_numbered};
use crate::amdgpu::syntax::text::Text;

/// A set of registers that are numbered from 0. Those with a name of their own have one or two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum RegisterFile {
    Vgpr,
    Agpr,
    Sgpr,
    Ttmp,
    Vcc,
    Exec,
    FlatScratch,
    XnackMask,
    Tba,
    Tma,
    M0,
    Scc,
    /// The rounding and denormal modes.
    Mode,
}

/// Neighbouring dwords of one file, or half of one VGPR. It prints as in assembly: `v[2:3]`, `v0.h`, `vcc_lo`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Registers {
    pub file: RegisterFile,
    pub first: u16,
    pub count: u16,
    pub half: Half,
}

/// Each named file, with its dwords.
const NAMED: [(&str, RegisterFile, u16); 9] = [
    ("vcc", RegisterFile::Vcc, 2),
    ("exec", RegisterFile::Exec, 2),
    ("flat_scratch", RegisterFile::FlatScratch, 2),
    ("xnack_mask", RegisterFile::XnackMask, 2),
    ("tba", RegisterFile::Tba, 2),
    ("tma", RegisterFile::Tma, 2),
    ("m0", RegisterFile::M0, 1),
    ("scc", RegisterFile::Scc, 1),
    ("mode", RegisterFile::Mode, 1),
];

impl Registers {
    pub const fn new(file: RegisterFile, first: u16, count: u16) -> Self {
        Self { file, first, count, half: Half::Whole }
    }

    /// Whether they have a bit in common.
    pub fn overlaps(self, other: Self) -> bool {
        let are_other_halves = matches!((self.half, other.half), (Half::Low, Half::High) | (Half::High, Half::Low));
        self.file == other.file
            && self.first < other.first + other.count
            && other.first < self.first + self.count
            && !are_other_halves
    }

    /// `vcc`, `exec_lo`, `m0`.
    pub(super) fn by_name(name: &str) -> Option<Self> {
        let whole = name.trim_end_matches("_lo").trim_end_matches("_hi");
        let &(_, file, dwords) = NAMED.iter().find(|entry| entry.0 == whole)?;
        Some(Self::new(file, name.ends_with("_hi").into(), if whole == name { dwords } else { 1 }))
    }

    /// `None` for a name such as `null` or `src_shared_base`, which holds nothing. `base` is added to a VGPR's number.
    pub(super) fn of(register: Register, base: u16) -> Option<Self> {
        let (file, base) = match register.file {
            File::Vgpr => (RegisterFile::Vgpr, base),
            File::Agpr => (RegisterFile::Agpr, 0),
            File::Sgpr => (RegisterFile::Sgpr, 0),
            File::Ttmp => (RegisterFile::Ttmp, 0),
            File::Named => return Self::by_name(register.named()?.name),
        };
        Some(Self { file, first: base + u16::from(register.index), count: register.dwords.into(), half: register.half })
    }

    /// From gfx10 on, a tuple of SGPRs can run on into VCC.
    pub(super) fn by_file(self) -> impl Iterator<Item = Self> {
        let beyond = (self.first + self.count).saturating_sub(MOST_SGPRS);
        let in_vcc = if self.file == RegisterFile::Sgpr { beyond } else { 0 };
        let parts = [Self { count: self.count - in_vcc, ..self }, Self::new(RegisterFile::Vcc, 0, in_vcc)];
        parts.into_iter().filter(|part| part.count > 0)
    }
}

impl fmt::Display for Registers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { file, first, count, half } = *self;
        if let Some(&(name, _, dwords)) = NAMED.iter().find(|entry| entry.1 == file) {
            let part = if first == 0 { "_lo" } else { "_hi" };
            return write!(f, "{name}{}", if count == dwords { "" } else { part });
        }
        let prefix = match file {
            RegisterFile::Vgpr => "v",
            RegisterFile::Agpr => "a",
            RegisterFile::Ttmp => "ttmp",
            _ => "s",
        };
        f.write_str(&Text::of(|text| print_numbered(prefix, first, count, half, text)))
    }
}
