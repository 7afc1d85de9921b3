//! Tables from the bits of an operand to its text. An entry is filled by the operand's own printer, when first met.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::operand::SourceOutlook;

/// No text in a table is longer, and this much can be read from the start of any.
pub(super) const TEXT_BYTES: usize = 32;

/// For each bit of a table's index: its place, whether it is the operand's own, and the bit of a value that it is.
pub(super) type Wiring = SmallVec<[(u8, bool, u32); 12]>;

/// All that the table of a source depends on, with the text that comes before it.
pub(super) type SourceKey = (SourceOutlook, Wiring, SmallVec<[u8; 16]>);

/// Where a text starts, above its length in the low byte.
#[derive(Clone, Copy)]
pub(super) struct Entry(u32);

impl Entry {
    pub const NONE: Self = Self(u32::MAX);
}

/// Families share the tables of their sources, and tables their texts, which keeps both in the cache.
#[derive(Default)]
pub(super) struct OperandTexts {
    entries: Vec<Entry>,
    texts: Vec<u8>,
    by_text: FxHashMap<[u8; TEXT_BYTES], Entry>,
    of_sources: FxHashMap<SourceKey, u32>,
}

impl OperandTexts {
    pub fn size(&self) -> usize {
        size_of_val(&self.entries[..]) + self.texts.len() + self.by_text.capacity() * TEXT_BYTES
    }

    /// Where a table with an index of this many bits starts among the entries.
    pub fn table(&mut self, bits: u8, key: Option<SourceKey>) -> u32 {
        let mut add = || {
            let start = self.entries.len();
            self.entries.resize(start + (1 << bits), Entry::NONE);
            start as u32
        };
        match key {
            Some(key) => *self.of_sources.entry(key).or_insert_with(add),
            None => add(),
        }
    }

    #[inline(always)]
    pub fn reader(&self) -> Reader<'_> {
        Reader { entries: &self.entries, texts: &self.texts }
    }

    /// `None` for a text that is too long.
    pub fn entry_for(&mut self, text: &[u8]) -> Option<Entry> {
        let mut padded = [0; TEXT_BYTES];
        padded.get_mut(..text.len())?.copy_from_slice(text);
        Some(*self.by_text.entry(padded).or_insert_with(|| {
            let start = self.texts.len().saturating_sub(TEXT_BYTES);
            self.texts.truncate(start);
            self.texts.extend_from_slice(text);
            self.texts.extend_from_slice(&[0; TEXT_BYTES]);
            Entry((start << 8 | text.len()) as u32)
        }))
    }

    pub fn fill(&mut self, index: usize, text: &[u8]) {
        if index < self.entries.len() {
            self.entries[index] = self.entry_for(text).unwrap_or(Entry::NONE);
        }
    }
}

/// The tables as slices, which a loop keeps in registers.
pub(super) struct Reader<'a> {
    entries: &'a [Entry],
    texts: &'a [u8],
}

impl<'a> Reader<'a> {
    /// An entry's text, with whatever follows it, and its length.
    #[inline(always)]
    pub fn text(&self, Entry(entry): Entry) -> Option<(&'a [u8; TEXT_BYTES], usize)> {
        let start = (entry >> 8) as usize;
        Some((self.texts.get(start..start + TEXT_BYTES)?.first_chunk()?, usize::from(entry as u8)))
    }

    #[inline(always)]
    pub fn at(&self, index: usize) -> Option<(&'a [u8; TEXT_BYTES], usize)> {
        self.text(*self.entries.get(index)?)
    }
}
