//! Relations that follow from the catalog alone: an instruction's records, opcodes, operand classes and features, the
//! same operation on other GPUs, and what two GPUs do not share.
//!
//! ```
//! let atlas = isadex::atlas::Atlas::new(isadex::catalog::Catalog::embedded());
//! let [from, to] = ["gfx803", "gfx900"].map(|name| atlas.isa().resolve_gpu(name).unwrap());
//! let renamed = atlas.counterpart(atlas.resolve("v_add_u32", None).unwrap(), from, to).unwrap();
//! assert_eq!(atlas.isa().name(renamed), "v_add_co_u32");
//! ```

mod differences;
mod gpus;
mod operations;
mod relatives;
pub mod releases;
mod replacements;
mod requirements;
pub mod summary;
mod uses;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

pub use self::differences::{Difference, Differences};
pub use self::gpus::Architecture;
pub use self::replacements::Replacement;
pub use self::uses::Role;
use crate::catalog::{
    Alias, AliasKind, Amdgpu, Catalog, FeatureId, FeatureSet, Flags, FormatLayout, GpuId, GpuSet, MnemonicId, Record,
    RecordId, Suffix,
};

/// Making one is cheap: it builds each table when a question first needs it, and clones share those.
#[derive(Clone)]
pub struct Atlas {
    pub catalog: Catalog,
    tables: Arc<Tables>,
}

#[derive(Default)]
struct Tables {
    architectures: OnceLock<Vec<Architecture>>,
    /// By mnemonic: the records that give some GPU the instruction. A VOPD pair is under both of its halves.
    records: OnceLock<Vec<Vec<RecordId>>>,
    /// By mnemonic.
    places: OnceLock<Vec<Vec<(Place, GpuSet)>>>,
    /// By mnemonic.
    summaries: OnceLock<Vec<OnceLock<Summaries>>>,
    formats: OnceLock<Vec<(&'static str, GpuSet)>>,
    operations: OnceLock<operations::Operations>,
    /// By mnemonic.
    replacements: OnceLock<Vec<OnceLock<replacements::Candidates>>>,
    /// By feature: itself, and all that imply it in any number of steps.
    implying: OnceLock<Vec<Vec<FeatureId>>>,
    /// By GPU, in its default mode.
    features: OnceLock<Vec<FeatureSet>>,
    /// By mnemonic: the GPUs that have it when registers are written in halves.
    with_true16: OnceLock<Vec<GpuSet>>,
    /// By GPU.
    instruction_counts: OnceLock<Vec<usize>>,
    /// By class: the GPUs whose records or matcher rows name it.
    class_gpus: OnceLock<Vec<GpuSet>>,
}

type Summaries = Vec<(String, GpuSet)>;

/// Where an instruction lies in the opcode maps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub format: &'static str,
    pub opcode: Option<u16>,
}

/// Gathers the GPUs of equal keys, in order of key.
pub fn merge<K: Ord>(entries: impl IntoIterator<Item = (K, GpuSet)>) -> Vec<(K, GpuSet)> {
    let mut merged = BTreeMap::new();
    for (key, gpus) in entries {
        let all: &mut GpuSet = merged.entry(key).or_default();
        *all = *all | gpus;
    }
    merged.into_iter().filter(|(_, gpus)| !gpus.is_empty()).collect()
}

impl Place {
    /// The place of `mnemonic` in one of its records.
    pub fn of(isa: &Amdgpu, record: &Record, mnemonic: MnemonicId) -> Self {
        let opcode = match record.second {
            Some((_, opcode)) if record.mnemonic != mnemonic => Some(opcode),
            _ => record.opcode,
        };
        let name = isa.format_of(record);
        let known = FormatLayout::all().iter().find(|layout| layout.name == name);
        Self { format: known.map_or("unknown", |layout| layout.name), opcode }
    }
}

impl Atlas {
    pub fn new(catalog: Catalog) -> Self {
        Self { catalog, tables: Arc::default() }
    }

    fn records_by_mnemonic(&self) -> &[Vec<RecordId>] {
        self.tables.records.get_or_init(|| {
            let isa = self.isa();
            let mut records = vec![Vec::new(); isa.mnemonics.len()];
            for (id, record) in isa.records.entries().filter(|(_, it)| it.assembles && !isa.gpus_of(it).is_empty()) {
                records[record.mnemonic.index()].push(id);
                if let Some((second, _)) = record.second.filter(|&(second, _)| second != record.mnemonic) {
                    records[second.index()].push(id);
                }
            }
            records
        })
    }

    fn places_by_mnemonic(&self) -> &[Vec<(Place, GpuSet)>] {
        let isa = self.isa();
        let places = |id| merge(self.records(id).map(|(_, record)| (Place::of(isa, record, id), isa.gpus_of(record))));
        self.tables.places.get_or_init(|| isa.mnemonics.entries().map(|(id, _)| places(id)).collect())
    }

    pub fn isa(&self) -> &Amdgpu {
        self.catalog.amdgpu()
    }

    /// The mnemonics that have a page, in order of name.
    pub fn instructions(&self) -> impl Iterator<Item = MnemonicId> + Clone {
        self.isa().mnemonics.entries().map(|(id, _)| id).filter(|&id| !self.isa().gpus_with(id).is_empty())
    }

    /// In order of name.
    pub fn instructions_on(&self, gpu: GpuId) -> impl Iterator<Item = MnemonicId> + Clone {
        self.isa().mnemonics.entries().map(|(id, _)| id).filter(move |&id| self.has(gpu, id))
    }

    pub fn instruction_count(&self, gpu: GpuId) -> usize {
        let counts = || self.isa().gpus.entries().map(|(gpu, _)| self.instructions_on(gpu).count()).collect();
        self.tables.instruction_counts.get_or_init(counts)[gpu.index()]
    }

    /// Those of any of an instruction's records on a GPU.
    pub fn flags_on(&self, mnemonic: MnemonicId, gpu: GpuId) -> Flags {
        let own = self.records_on(mnemonic, gpu).map(|(_, record)| self.isa().behaviours[record.behaviour].flags);
        own.fold(self.isa().mnemonics[mnemonic].flags(), std::ops::BitOr::bitor)
    }

    pub fn has(&self, gpu: GpuId, mnemonic: MnemonicId) -> bool {
        self.isa().gpus_with(mnemonic).contains(gpu)
    }

    pub fn records(&self, mnemonic: MnemonicId) -> impl Iterator<Item = (RecordId, &Record)> + Clone {
        self.records_by_mnemonic()[mnemonic.index()].iter().map(|&id| (id, &self.isa().records[id]))
    }

    pub fn records_on(&self, mnemonic: MnemonicId, gpu: GpuId) -> impl Iterator<Item = (RecordId, &Record)> + Clone {
        self.records(mnemonic).filter(move |(_, record)| self.isa().gpus_of(record).contains(gpu))
    }

    pub fn places(&self, mnemonic: MnemonicId) -> impl Iterator<Item = (Place, GpuSet)> + Clone {
        self.places_by_mnemonic()[mnemonic.index()].iter().copied()
    }

    pub fn places_on(&self, mnemonic: MnemonicId, gpu: GpuId) -> impl Iterator<Item = Place> + Clone {
        self.places(mnemonic).filter(move |(_, gpus)| gpus.contains(gpu)).map(|(place, _)| place)
    }

    pub fn gpus_with_format(&self, format: &str) -> GpuSet {
        let places = self.places_by_mnemonic().iter().flatten();
        let formats = self.tables.formats.get_or_init(|| merge(places.map(|&(place, gpus)| (place.format, gpus))));
        formats.iter().find(|(name, _)| *name == format).map(|&(_, gpus)| gpus).unwrap_or_default()
    }

    /// What the instruction does on `gpu`, or on the newest GPU that has it.
    pub fn summary(&self, mnemonic: MnemonicId, gpu: Option<GpuId>) -> String {
        let gpu = gpu.filter(|&gpu| self.has(gpu, mnemonic)).or_else(|| self.typical(self.isa().gpus_with(mnemonic)));
        let own = self.summaries(mnemonic).iter().find(|(_, gpus)| gpu.is_some_and(|gpu| gpus.contains(gpu)));
        own.map_or(summary::UNKNOWN, |(text, _)| text).to_owned()
    }

    /// Each summary that the name has, with its GPUs, oldest first.
    pub fn summaries(&self, mnemonic: MnemonicId) -> &[(String, GpuSet)] {
        let all = self.tables.summaries.get_or_init(|| vec![OnceLock::new(); self.isa().mnemonics.len()]);
        all[mnemonic.index()].get_or_init(|| summary::meanings(&self.catalog, mnemonic))
    }

    /// The aliases that people may write, with the GPUs that take each.
    pub fn aliases(&self) -> impl Iterator<Item = (&Alias, GpuSet)> {
        self.isa().aliases.iter().filter_map(|alias| self.shown(alias))
    }

    /// Those of them that stand for an instruction.
    pub fn aliases_to(&self, mnemonic: MnemonicId) -> impl Iterator<Item = (&Alias, GpuSet)> {
        self.isa().aliases.iter().filter(move |alias| alias.to == mnemonic).filter_map(|alias| self.shown(alias))
    }

    fn meanings_of(&self, name: MnemonicId) -> impl Iterator<Item = (&Alias, GpuSet)> {
        self.isa().aliases_from(name).filter_map(|alias| self.shown(alias))
    }

    fn shown<'a>(&self, alias: &'a Alias) -> Option<(&'a Alias, GpuSet)> {
        let gpus = self.isa().gpu_sets[alias.gpus];
        (alias.kind != AliasKind::Internal && alias.from != alias.to && !gpus.is_empty()).then_some((alias, gpus))
    }

    /// The instruction that a name leads to: a mnemonic in any letter case, with or without a suffix, an alias
    /// (as `gpu` takes it, if it does), or the name of one of LLVM's records.
    pub fn resolve(&self, name: &str, gpu: Option<GpuId>) -> Option<MnemonicId> {
        let (isa, lower) = (self.isa(), name.trim().to_lowercase());
        let has_page = |id: &MnemonicId| !isa.gpus_with(*id).is_empty();
        let by_mnemonic = |name: &str| {
            let named = isa.mnemonic_named(name)?;
            let meanings = self.meanings_of(named);
            let likeliest = |(_, gpus): &(_, GpuSet)| (gpu.is_some_and(|gpu| gpus.contains(gpu)), self.typical(*gpus));
            Some(named).filter(has_page).or_else(|| Some(meanings.max_by_key(likeliest)?.0.to))
        };
        let by_record = || Some(isa.records[self.record_named(name.trim())?].mnemonic).filter(has_page);
        by_mnemonic(&lower).or_else(|| by_mnemonic(Suffix::split(&lower).0)).or_else(by_record)
    }

    /// One of LLVM's real records, in any letter case.
    pub fn record_named(&self, name: &str) -> Option<RecordId> {
        let origins = self.catalog.origins();
        let in_any_case = || origins.records.iter().position(|origin| origin.name.eq_ignore_ascii_case(name));
        origins.record_named(name).or_else(|| in_any_case().map(RecordId::new))
    }
}
