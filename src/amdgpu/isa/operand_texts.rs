//! Tables from the bits of an operand to its text. An entry is filled by the operand's own printer, when first met.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::operand::SourceOutlook;
use crate::catalog::ClassId;

/// No text in a table is longer, and this much can be read from the start of any.
pub(super) const TEXT_BYTES: usize = 32;
/// Texts start at multiples of this.
const STEP: usize = 8;
/// Any entry leads into this much, so reading one needs no test.
const ROOM: usize = (STEP << u16::BITS) + TEXT_BYTES;

/// For each bit of a table's index: its place, whether it is the operand's own, and the bit of a value that it is.
pub(super) type Wiring = SmallVec<[(u8, bool, u32); 12]>;

/// What an operand's text depends on, apart from its bits.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Outlook {
    Source(SourceOutlook),
    Other { class: ClassId, has_space: bool, of_form: [bool; 2] },
}

/// All that a table depends on, with the text that comes before it.
pub(super) type TableKey = (Outlook, Wiring, SmallVec<[u8; 16]>);

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Entry {
    steps: u16,
    length: u8,
}

impl Entry {
    pub const UNKNOWN: Self = Self { steps: 0, length: u8::MAX };
    /// Its text is too long, or depends on a literal, or there is none.
    pub const NO_TEXT: Self = Self { steps: 0, length: u8::MAX - 1 };

    #[inline(always)]
    pub fn length(self) -> Option<usize> {
        Some(self.length.into()).filter(|&length| length <= TEXT_BYTES)
    }
}

/// Families share the tables of most operands, and tables their texts, which keeps both in the cache.
#[derive(Default)]
pub(super) struct OperandTexts {
    pub entries: Vec<Entry>,
    bytes: Vec<u8>,
    used_steps: usize,
    by_text: FxHashMap<[u8; TEXT_BYTES], Entry>,
    shared: FxHashMap<TableKey, u32>,
}

impl OperandTexts {
    pub fn size(&self) -> usize {
        size_of_val(&self.entries[..]) + STEP * self.used_steps + self.by_text.capacity() * TEXT_BYTES
    }

    /// Where a table with an index of this many bits starts among the entries.
    pub fn table(&mut self, bits: u8, key: Option<TableKey>) -> u32 {
        let mut add = || {
            let start = self.entries.len();
            self.entries.resize(start + (1 << bits), Entry::UNKNOWN);
            start as u32
        };
        match key {
            Some(key) => *self.shared.entry(key).or_insert_with(add),
            None => add(),
        }
    }

    #[inline(always)]
    pub fn as_they_stand(&self) -> Option<Texts<'_>> {
        Some(Texts { entries: &self.entries, bytes: self.bytes.first_chunk()? })
    }

    pub fn is_half_full(&self) -> bool {
        STEP * self.used_steps > ROOM / 2
    }

    /// `None` for a text that is too long, or finds no room.
    pub fn entry_for(&mut self, text: &[u8]) -> Option<Entry> {
        let mut padded = [0; TEXT_BYTES];
        padded.get_mut(..text.len())?.copy_from_slice(text);
        if let Some(&known) = self.by_text.get(&padded) {
            return Some(known);
        }
        let entry = Entry { steps: self.used_steps.try_into().ok()?, length: text.len() as u8 };
        if self.bytes.is_empty() {
            self.bytes = vec![0; ROOM];
        }
        self.bytes[STEP * self.used_steps..][..TEXT_BYTES].copy_from_slice(&padded);
        self.used_steps += text.len().div_ceil(STEP);
        self.by_text.insert(padded, entry);
        Some(entry)
    }
}

/// The tables as slices, which a loop keeps in registers.
pub(super) struct Texts<'a> {
    entries: &'a [Entry],
    bytes: &'a [u8; ROOM],
}

impl<'a> Texts<'a> {
    #[inline(always)]
    pub fn entry(&self, index: usize) -> Option<Entry> {
        self.entries.get(index).copied()
    }

    /// An entry's text, with whatever follows it.
    #[inline(always)]
    pub fn padded(&self, entry: Entry) -> &'a [u8; TEXT_BYTES] {
        self.bytes[STEP * usize::from(entry.steps)..].first_chunk().expect("the room holds any entry")
    }
}
