//! The ways in which a symbol's address goes into code or data.

use super::cursor::Cursor;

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

const SPELLINGS: [(&str, FixupKind); 9] = [
    ("@abs32@lo", FixupKind::Absolute32Low),
    ("@abs32@hi", FixupKind::Absolute32High),
    ("@abs64", FixupKind::Absolute64),
    ("@rel32@lo", FixupKind::Relative32Low),
    ("@rel32@hi", FixupKind::Relative32High),
    ("@rel64", FixupKind::Relative64),
    ("@gotpcrel", FixupKind::Table),
    ("@gotpcrel32@lo", FixupKind::TableLow),
    ("@gotpcrel32@hi", FixupKind::TableHigh),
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
        SPELLINGS.iter().find(|(spelling, _)| spelling.eq_ignore_ascii_case(written)).map(|&(_, kind)| kind)
    }

    /// The bytes that it fills.
    pub fn size(self) -> usize {
        match self {
            Self::Branch => 2,
            Self::Absolute64 | Self::Relative64 => 8,
            _ => 4,
        }
    }
}
