//! Answers that were already rendered, by address. A generation never changes, so none goes stale.

use quick_cache::Weighter;

use super::answer::Answer;

/// About what a compressed page and its headers take.
const TYPICAL_BYTES: u64 = 8 << 10;
const HEAD_BYTES: usize = 1 << 10;

/// Holds them compressed: browsers want them so, and eight times as many fit.
pub(super) type Cache = quick_cache::sync::Cache<String, Answer, BySize>;

#[derive(Clone)]
pub(super) struct BySize;

impl Weighter<String, Answer> for BySize {
    fn weight(&self, address: &String, answer: &Answer) -> u64 {
        (address.len() + HEAD_BYTES + answer.body.len()) as u64
    }
}

pub(super) fn with_room_for(bytes: u64) -> Option<Cache> {
    (bytes > 0).then(|| Cache::with_weighter(bytes.div_ceil(TYPICAL_BYTES).min(1 << 16) as usize, bytes, BySize))
}
