//! Finds a mnemonic by the bytes that a line starts with. The table fills as names are met, so a cold start
//! does not pay for the thousands that it never sees.

use std::sync::OnceLock;

use super::window::Window;
use crate::catalog::{Amdgpu, MnemonicId, Suffix};

const SLOT_BITS: u32 = 12;
/// A name that finds this many slots taken by others is not found here.
const MOST_PROBES: usize = 8;

/// A name, padded with zeros.
type Key = [u64; 5];

/// Each name leads to a `T`.
pub(crate) struct Spellings<T>(Box<[OnceLock<(Key, T)>]>);

/// Takes any letter case.
pub(crate) fn search(isa: &Amdgpu, written: &str) -> Option<(MnemonicId, Suffix)> {
    let name = written.to_ascii_lowercase();
    let (stem, suffix) = Suffix::split(&name);
    Some((isa.mnemonic_named(stem)?, suffix))
}

/// `==` would call `memcmp`.
#[inline(always)]
fn is_same(a: &Key, b: &Key) -> bool {
    a.iter().zip(b).fold(0, |differences, (a, b)| differences | a ^ b) == 0
}

impl<T> Spellings<T> {
    pub fn new() -> Self {
        Self((0..1 << SLOT_BITS).map(|_| OnceLock::new()).collect())
    }

    /// What the name at `start` leads to and where it ends, if a space or the end of the line follows it.
    #[inline]
    pub fn find(&self, line: &str, start: usize, make: impl FnOnce(&str) -> Option<T>) -> Option<(&T, usize)> {
        let (mut key, mut end, mut hash) = (Key::default(), start, 0u64);
        for part in &mut key {
            let (bytes, length) = Window::at(line.as_bytes(), end).before_space();
            (*part, end, hash) = (bytes, end + length, (hash ^ bytes).wrapping_mul(0x9e37_79b9_7f4a_7c15));
            if length < 8 {
                let slot = (hash >> (64 - SLOT_BITS)) as usize;
                let known = self.0[slot].get().filter(|(own, _)| is_same(own, &key)).map(|(_, found)| found);
                return known.or_else(|| self.probe(slot, key, &line[start..end], make)).zip(Some(end));
            }
        }
        None
    }

    #[inline(never)]
    fn probe(&self, slot: usize, key: Key, written: &str, make: impl FnOnce(&str) -> Option<T>) -> Option<&T> {
        // Labels and directives come this way too.
        if written.ends_with(':') || written.starts_with('.') {
            return None;
        }
        let mut slots = (slot..slot + MOST_PROBES).map(|slot| &self.0[slot % self.0.len()]);
        let slot = slots.find(|slot| slot.get().is_none_or(|(own, _)| is_same(own, &key)))?;
        if slot.get().is_none() {
            _ = slot.set((key, make(written)?));
        }
        // Another thread may have taken the slot.
        slot.get().filter(|(own, _)| is_same(own, &key)).map(|(_, found)| found)
    }
}
