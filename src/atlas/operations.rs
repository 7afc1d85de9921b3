//! Follows an operation from GPU to GPU. A name is not enough: gfx803's `v_add_u32` is gfx900's `v_add_co_u32`,
//! and gfx900's `v_add_u32` is something else. Nor is an alias: in LLVM 21, gfx11 takes the signed `v_dot4_i32_i8`
//! to mean `v_dot4_i32_iu8`, which is unsigned unless told otherwise.

use crate::catalog::{
    AliasKind, Catalog, Flag, FormatField, FormatLayout, GpuId, GpuSet, Id, Interner, MnemonicId, RecordId,
};
use rustc_hash::FxHashMap;

use super::{Atlas, Place, merge};

/// Endings of the catalog's keys that tell encodings of one operation apart.
const ENCODING_MARKS: [&str; 4] = ["_vbuffer", "_pseudo", "_opsel", "_vop3"];

/// Operations that gfx12 renamed and LLVM gave new keys.
const SAME_OPERATIONS: [(&str, &str); 7] = [
    ("export", "exp"),
    ("ds_direct_load", "lds_direct_load"),
    ("ds_param_load", "lds_param_load"),
    ("v_max_num_f64", "v_max_f64"),
    ("v_min_num_f64", "v_min_f64"),
    ("v_dual_max_num_f32", "v_dual_max_f32"),
    ("v_dual_min_num_f32", "v_dual_min_f32"),
];

pub(super) struct Operations {
    /// By mnemonic: the operations that it names, and where.
    keys: Vec<Vec<(usize, GpuSet)>>,
    /// By operation: its names, and where.
    names: FxHashMap<usize, Vec<(MnemonicId, GpuSet)>>,
}

impl Operations {
    pub fn new(catalog: &Catalog, records: &[Vec<RecordId>]) -> Self {
        let (isa, origins) = (catalog.amdgpu(), catalog.origins());
        let mut known = Interner::default();
        let key_of_word = origins.words.iter().map(|word| {
            let word = ENCODING_MARKS.iter().fold(word.as_str(), |word, mark| word.trim_end_matches(mark));
            known.intern(SAME_OPERATIONS.iter().find(|same| same.0 == word).map_or(word, |same| same.1)).index()
        });
        let key_of_word: Vec<_> = key_of_word.collect();
        // A VOPD pair has its first half's key, which says nothing of the second.
        let keys = isa.mnemonics.entries().map(|(mnemonic, _)| {
            let own = records[mnemonic.index()].iter().filter(|&&id| isa.records[id].mnemonic == mnemonic);
            merge(own.map(|&id| (key_of_word[origins.of(id).operation.index()], isa.gpus_of(&isa.records[id]))))
        });
        let keys: Vec<_> = keys.collect();
        let mut names: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (mnemonic, keys) in keys.iter().enumerate() {
            keys.iter().for_each(|&(key, gpus)| names.entry(key).or_default().push((Id::new(mnemonic), gpus)));
        }
        Self { keys, names }
    }

    /// The name on `to` that shares a key with `mnemonic` on `from`; its own name, if that is one.
    fn follow(&self, mnemonic: MnemonicId, from: GpuId, to: GpuId) -> Option<MnemonicId> {
        let keys = self.keys[mnemonic.index()].iter().filter(|(_, gpus)| gpus.contains(from));
        let alike = keys.flat_map(|(key, _)| &self.names[key]).filter(|(_, gpus)| gpus.contains(to));
        alike.map(|&(name, _)| name).min_by_key(|&name| name != mnemonic)
    }
}

impl Atlas {
    fn operations(&self) -> &Operations {
        self.tables.operations.get_or_init(|| Operations::new(&self.catalog, self.records_by_mnemonic()))
    }

    /// The name on `to` of what `mnemonic` does on `from`, or `None` if `to` cannot do it.
    pub fn counterpart(&self, mnemonic: MnemonicId, from: GpuId, to: GpuId) -> Option<MnemonicId> {
        self.operations().follow(mnemonic, from, to).or_else(|| {
            // A name keeps its meaning unless `from` has another name for what it means on `to`. A `_legacy` name
            // does not count: it is the same arithmetic without the choice of register halves.
            let other_name = self.operations().follow(mnemonic, to, from);
            let reused = other_name.is_some_and(|name| !self.isa().mnemonics[name].flags().has(Flag::Legacy));
            (self.has(to, mnemonic) && !reused).then_some(mnemonic)
        })
    }

    /// What the assembler for `gpu` takes `name` to mean, if it is an alias there.
    pub fn alias_on(&self, name: MnemonicId, gpu: GpuId) -> Option<MnemonicId> {
        let meanings = self.meanings_of(name).filter(|(_, gpus)| gpus.contains(gpu));
        Some(meanings.min_by_key(|(alias, _)| alias.kind != AliasKind::Rename)?.0.to)
    }

    /// Whether bits written for a place on `from` mean the same in a place on `to`.
    pub(super) fn same_bits(&self, (old, from): (Place, GpuId), (new, to): (Place, GpuId)) -> bool {
        let layout = |place: Place, gpu| FormatLayout::find(place.format, &self.isa().gpus[gpu]);
        let (Some(before), Some(after)) = (layout(old, from), layout(new, to)) else { return old == new };
        // A field that only grew at the top has not moved.
        let position = |field: &FormatField| (field.bits.last().map(|&(_, low)| low), field.marker);
        let stayed = |field: &FormatField| after.field(field.name).is_none_or(|now| position(now) == position(field));
        old.opcode == new.opcode && before.fields.iter().all(stayed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn operations_are_followed_whatever_their_names() {
        let atlas = Atlas::new(Catalog::embedded());
        let isa = atlas.isa();
        for (name, from, to, expected) in [
            ("v_add_u32", "gfx803", "gfx900", Some("v_add_co_u32")),
            ("v_add_u32", "gfx900", "gfx803", None),
            ("v_add_u32", "gfx900", "gfx1100", Some("v_add_nc_u32")),
            ("v_add_i32", "gfx700", "gfx900", Some("v_add_co_u32")),
            ("buffer_atomic_add", "gfx942", "gfx1201", Some("buffer_atomic_add_u32")),
            ("image_atomic_add", "gfx1100", "gfx1201", Some("image_atomic_add_uint")),
            ("export", "gfx1201", "gfx600", Some("exp")),
            ("v_max_f64", "gfx942", "gfx1201", Some("v_max_num_f64")),
            ("v_max_u16", "gfx900", "gfx1010", Some("v_max_u16")),
            ("v_interp_p2_f16", "gfx900", "gfx1010", Some("v_interp_p2_f16")),
            ("v_dual_max_f32", "gfx1100", "gfx1201", Some("v_dual_max_num_f32")),
            ("v_dual_and_b32", "gfx1100", "gfx1201", Some("v_dual_and_b32")),
            ("v_dual_mov_b32", "gfx1100", "gfx1030", None),
            ("v_dot4_i32_i8", "gfx1030", "gfx1100", Some("v_dot4_i32_i8")),
            ("v_mac_f32", "gfx1010", "gfx1030", None),
        ] {
            let gpu = |name| isa.resolve_gpu(name).unwrap();
            let found = atlas.counterpart(isa.mnemonic_named(name).unwrap(), gpu(from), gpu(to));
            assert_eq!(found.map(|id| isa.name(id)), expected, "{name} from {from} to {to}");
        }
    }
}
