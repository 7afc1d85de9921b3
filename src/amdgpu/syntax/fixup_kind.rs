//! The ways in which a symbol's address goes into code or data.

use super::cursor::Cursor;
use crate::object::module::relocation;

/// As LLVM's AMDGPU user guide has them under "Relocation Records". A relative one holds the symbol's address and the
/// addend, less the address of its own first byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FixupKind {
    Absolute32,
    Absolute32Low,
    Absolute32High,
    Absolute64,
    Relative32,
    Relative32Low,
    Relative32High,
    Relative64,
    /// Relative, to the symbol's entry in the global offset table.
    Table,
    TableLow,
    TableHigh,
    /// In dwords from the next instruction.
    Branch,
}

/// Those that assembly can ask for after a symbol.
const WRITTEN: [FixupKind; 9] = [
    FixupKind::Absolute32Low,
    FixupKind::Absolute32High,
    FixupKind::Absolute64,
    FixupKind::Relative32Low,
    FixupKind::Relative32High,
    FixupKind::Relative64,
    FixupKind::Table,
    FixupKind::TableLow,
    FixupKind::TableHigh,
];

impl FixupKind {
    /// Steps over `@rel32@lo` or the like, whether or not it is known.
    pub(crate) fn read(cursor: &mut Cursor) -> Option<Self> {
        let start = cursor.at;
        while cursor.byte(0) == b'@' {
            cursor.at += 1;
            cursor.word();
        }
        let written = &cursor.text[start..cursor.at];
        WRITTEN.into_iter().find(|kind| relocation::specifier(kind.relocation()).eq_ignore_ascii_case(written))
    }

    /// Its number in an object.
    pub fn relocation(self) -> u32 {
        match self {
            Self::Absolute32 => relocation::ABS32,
            Self::Absolute32Low => relocation::ABS32_LO,
            Self::Absolute32High => relocation::ABS32_HI,
            Self::Absolute64 => relocation::ABS64,
            Self::Relative32 => relocation::REL32,
            Self::Relative32Low => relocation::REL32_LO,
            Self::Relative32High => relocation::REL32_HI,
            Self::Relative64 => relocation::REL64,
            Self::Table => relocation::GOTPCREL,
            Self::TableLow => relocation::GOTPCREL32_LO,
            Self::TableHigh => relocation::GOTPCREL32_HI,
            Self::Branch => relocation::REL16,
        }
    }

    /// The bytes that it fills.
    pub fn size(self) -> usize {
        relocation::size(self.relocation())
    }
}
