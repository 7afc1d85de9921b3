//! What one GPU adds, removes, renames and re-encodes, compared with another.

use super::Atlas;
use crate::catalog::{GpuId, MnemonicId};

/// One operation, by its names.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Difference {
    Added(MnemonicId),
    Removed(MnemonicId),
    /// Its encoding may differ as well.
    Renamed(MnemonicId, MnemonicId),
    Reencoded(MnemonicId),
}

#[derive(Debug)]
pub struct Differences {
    /// In order of name, with what is added last.
    pub changes: Vec<Difference>,
    /// How many operations have the same name and bits on both.
    pub unchanged: usize,
}

impl Atlas {
    pub fn differences(&self, from: GpuId, to: GpuId) -> Differences {
        let (mut changes, mut unchanged, mut reached) = (Vec::new(), 0, vec![false; self.isa().mnemonics.len()]);
        let mut same_bits = rustc_hash::FxHashMap::default();
        for old in self.instructions_on(from) {
            let new = self.counterpart(old, from, to);
            new.inspect(|new| reached[new.index()] = true);
            let is_kept = |before: super::Place| {
                self.places_on(old, to).filter(|after| after.opcode == before.opcode).any(|after| {
                    let formats = (before.format, after.format);
                    *same_bits.entry(formats).or_insert_with(|| self.same_bits((before, from), (after, to)))
                })
            };
            match new {
                None => changes.push(Difference::Removed(old)),
                Some(new) if new != old => changes.push(Difference::Renamed(old, new)),
                Some(_) if self.places_on(old, from).all(is_kept) => unchanged += 1,
                Some(_) => changes.push(Difference::Reencoded(old)),
            }
        }
        changes.extend(self.instructions_on(to).filter(|new| !reached[new.index()]).map(Difference::Added));
        Differences { changes, unchanged }
    }
}
