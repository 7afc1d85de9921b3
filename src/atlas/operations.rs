//! Follows an operation from GPU to GPU. A name is not enough: gfx803's `v_add_u32` is gfx900's `v_add_co_u32`,
//! and gfx900's `v_add_u32` is something else.

use rustc_hash::FxHashMap;

use super::{Atlas, merge};
use crate::catalog::{AliasKind, Catalog, GpuId, GpuSet, Id, MnemonicId, RecordId};

/// The catalog's key for an operation.
type Key = Id<String>;

pub(super) struct Operations {
    /// By mnemonic.
    keys: Vec<Vec<(Key, GpuSet)>>,
    names: FxHashMap<Key, Vec<(MnemonicId, GpuSet)>>,
}

impl Operations {
    pub fn new(catalog: &Catalog, records: &[Vec<RecordId>]) -> Self {
        let (isa, origins) = (catalog.amdgpu(), catalog.origins());
        // A VOPD pair has one key, but its halves keep their names and meanings on every GPU, so they need none.
        let keys_of = |records: &Vec<RecordId>| {
            let single = records.iter().filter(|&&id| isa.records[id].second.is_none());
            merge(single.map(|&id| (origins.of(id).operation, isa.gpus_of(&isa.records[id]))))
        };
        let keys: Vec<_> = records.iter().map(keys_of).collect();
        let mut names: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (mnemonic, keys) in keys.iter().enumerate() {
            keys.iter().for_each(|&(key, gpus)| names.entry(key).or_default().push((Id::new(mnemonic), gpus)));
        }
        Self { keys, names }
    }
}

impl Atlas {
    /// The name on `to` of what `mnemonic` does on `from`, or `None` if `to` cannot do it.
    pub fn counterpart(&self, mnemonic: MnemonicId, from: GpuId, to: GpuId) -> Option<MnemonicId> {
        let Operations { keys, names } = &self.operations;
        if keys[mnemonic.index()].is_empty() {
            return self.has(to, mnemonic).then_some(mnemonic);
        }
        let keys = keys[mnemonic.index()].iter().filter(|(_, gpus)| gpus.contains(from));
        let alike = keys.flat_map(|(key, _)| &names[key]).filter(|(_, gpus)| gpus.contains(to)).map(|&(name, _)| name);
        alike.min_by_key(|&name| name != mnemonic)
    }

    /// What the assembler for `gpu` takes `name` to mean, if it is no instruction there but an alias.
    pub fn alias_on(&self, name: MnemonicId, gpu: GpuId) -> Option<MnemonicId> {
        let meanings = self.aliases().filter(|(alias, gpus)| alias.from == name && gpus.contains(gpu));
        Some(meanings.min_by_key(|(alias, _)| alias.kind != AliasKind::Rename)?.0.to)
    }
}
