//! Tables from the bits of an operand to its text. The operand's own kind fills them, by checking and printing each value.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::form::{Field, Form};
use super::instruction::Instruction;
use super::operand::{Kind, SourceOutlook};
use super::pieces::Piece;
use crate::amdgpu::chip::Chip;
use crate::amdgpu::syntax::text::Text;

/// Entries of one size, each a length and then the text.
pub(super) type Table = Arc<[u8]>;

/// In place of a length: these bits are no valid operand, or their text is long, inexact or made with other bits.
pub(super) const NO_TEXT: u8 = u8::MAX;
/// This much can be read from the start of any entry.
pub(super) const ENTRY_BYTES: usize = 33;

/// A bit of a table's index, and the bit of an operand's value that it stands for.
#[derive(Clone, Copy)]
pub(super) struct IndexBit {
    pub place: u8,
    pub position: u8,
    pub value: u32,
}

/// The same, with only whether the operand is the one that is printed.
type Wiring = SmallVec<[(u8, bool, u32); 12]>;

/// Most families can share their tables, which keeps those in the cache.
#[derive(Default)]
pub(super) struct OperandTexts {
    of_sources: FxHashMap<(SourceOutlook, Wiring), Table>,
    distinct: FxHashSet<Table>,
}

/// An entry takes two to the power of this in bytes.
pub(super) fn entry_shift(field: &Field) -> u8 {
    if field.source().is_some() { 4 } else { 5 }
}

impl OperandTexts {
    pub fn size(&self) -> usize {
        self.distinct.iter().map(|table| table.len()).sum()
    }

    /// A table of one entry, with no text but this length.
    pub fn only(&mut self, length: u8) -> Table {
        self.shared(&[length; ENTRY_BYTES])
    }

    /// For a piece whose text follows from these bits, when all that is not among them is 0.
    pub fn table(&mut self, form: &Form, piece: &Piece, field: &Field, bits: &[IndexBit], chip: &Chip) -> Table {
        let wiring = || bits.iter().map(|it| (it.place, Some(it.position) == piece.position, it.value)).collect();
        let key = field.source().map(|source| (source.outlook(field), wiring()));
        if let Some(table) = key.as_ref().and_then(|key| self.of_sources.get(key)) {
            return table.clone();
        }
        let (shift, last) = (entry_shift(field), bits.iter().fold(0usize, |all, bit| all | 1 << bit.place));
        let (mut entries, mut text) = (vec![NO_TEXT; (last << shift) + ENTRY_BYTES], Text::new());
        for index in (0..=last).filter(|index| index & !last == 0) {
            let mut probe = Instruction::new(form, chip);
            for bit in bits.iter().filter(|bit| index >> bit.place & 1 != 0) {
                probe.values[usize::from(bit.position)] |= bit.value;
            }
            text.set_len(0);
            if probe.print_if_exact(piece, field, &mut text) && text.len() < 1 << shift {
                entries[index << shift] = text.len() as u8;
                entries[(index << shift) + 1..][..text.len()].copy_from_slice(text.as_bytes());
            }
        }
        let table = self.shared(&entries);
        self.of_sources.extend(key.map(|key| (key, table.clone())));
        table
    }

    fn shared(&mut self, entries: &[u8]) -> Table {
        self.distinct.get(entries).cloned().unwrap_or_else(|| {
            let table = Table::from(entries);
            self.distinct.insert(table.clone());
            table
        })
    }
}

impl Instruction<'_> {
    /// Prints an operand that holds its field's bits, if those are valid, need no literal and are all in the text.
    #[inline]
    pub(super) fn print_if_exact(&mut self, piece: &Piece, field: &Field, out: &mut Text) -> bool {
        let is_exact = match &field.kind {
            Kind::Source(source) => {
                source.unpack(self, field) && !self.is_doubtful && !self.is_literal(self.value(field))
            }
            Kind::Other(kind) => [kind.validity(self.form, self.chip), kind.exactness(self.form, self.chip)]
                .into_iter()
                .all(|test| test.is_none_or(|test| test.is_valid(self, field))),
            Kind::Hidden => false,
        };
        if is_exact {
            self.print_operand(piece, out);
        }
        is_exact
    }
}
