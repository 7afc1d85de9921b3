//! Tables from the bits of an operand to its text. An entry is filled by the operand's own printer, when first met.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::operand::SourceOutlook;
use crate::catalog::ClassId;

/// No text in a table is longer, and this much can be read from the start of any.
pub(super) const TEXT_BYTES: usize = 32;
/// Texts start at multiples of this.
const STEP: usize = 8;
/// Any entry leads into this much, so reading one needs no test.
const ROOM: usize = (STEP << u16::BITS) + TEXT_BYTES;
const USUAL_ENTRIES: usize = 128 << 10;

/// For each bit of a table's index: its place, the table's operand that has it, if any, and its bit in a value.
pub(super) type Wiring = SmallVec<[(u8, Option<u8>, u32); 12]>;

/// What an operand's text depends on, apart from its bits.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Outlook {
    Source(SourceOutlook),
    Other { class: ClassId, has_space: bool, of_form: [bool; 2] },
}

/// All that a table depends on: each operand, with the text that comes before it, and their bits.
pub(super) type TableKey = (SmallVec<[(Outlook, SmallVec<[u8; 16]>); 1]>, Wiring);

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
    /// Of two texts with one hash, the later is here.
    by_hash: FxHashMap<u32, Entry>,
    shared: FxHashMap<TableKey, u32>,
}

impl OperandTexts {
    pub fn with_room() -> Self {
        Self { entries: Vec::with_capacity(USUAL_ENTRIES), bytes: vec![0; ROOM], ..Self::default() }
    }

    pub fn size(&self) -> usize {
        self.entries.capacity() * size_of::<Entry>()
            + self.bytes.len()
            + self.by_hash.capacity() * size_of::<(u32, Entry)>()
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
        (text.len() <= TEXT_BYTES).then_some(())?;
        let hash = FxBuildHasher.hash_one(text) as u32;
        let is_same = |known: &&Entry| self.bytes[STEP * usize::from(known.steps)..][..known.length.into()] == *text;
        if let Some(&known) = self.by_hash.get(&hash).filter(is_same) {
            return Some(known);
        }
        let entry = Entry { steps: self.used_steps.try_into().ok()?, length: text.len() as u8 };
        self.bytes[STEP * self.used_steps..][..text.len()].copy_from_slice(text);
        self.used_steps += text.len().div_ceil(STEP);
        self.by_hash.insert(hash, entry);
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
