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
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Entry(u32);

impl Entry {
    const UNSEEN: Self = Self(u32::MAX);
    /// These bits are no valid operand, or their text is inexact or made with other bits.
    pub const INEXACT: Self = Self(u32::MAX - 1);
}

/// Families share the tables of their sources, and tables their texts, which keeps both in the cache.
#[derive(Default)]
pub(super) struct OperandTexts {
    pub entries: Vec<Entry>,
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
            self.entries.resize(start + (1 << bits), Entry::UNSEEN);
            start as u32
        };
        match key {
            Some(key) => *self.of_sources.entry(key).or_insert_with(add),
            None => add(),
        }
    }

    /// Gives an entry's text, with whatever follows it, and its length.
    #[inline(always)]
    pub fn reader<'a>(&'a self) -> impl Fn(usize) -> Option<(&'a [u8; TEXT_BYTES], usize)> {
        let (entries, texts) = (&self.entries[..], &self.texts[..]);
        move |index| {
            let Entry(entry) = *entries.get(index)?;
            let start = (entry >> 8) as usize;
            Some((texts.get(start..start + TEXT_BYTES)?.first_chunk()?, usize::from(entry as u8)))
        }
    }

    pub fn fill(&mut self, index: usize, text: &[u8]) {
        let mut padded = [0; TEXT_BYTES];
        let Some(place) = padded.get_mut(..text.len()) else { return };
        place.copy_from_slice(text);
        self.entries[index] = *self.by_text.entry(padded).or_insert_with(|| {
            let start = self.texts.len().saturating_sub(TEXT_BYTES);
            self.texts.truncate(start);
            self.texts.extend_from_slice(text);
            self.texts.extend_from_slice(&[0; TEXT_BYTES]);
            Entry((start << 8 | text.len()) as u32)
        });
    }
}
