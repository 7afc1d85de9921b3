//! The decodable records by the top bits of their first dword. The catalog stores this index, so that decoding an
//! instruction looks at no record that it cannot be.

use std::cmp::Reverse;
use std::ops::Range;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Amdgpu, GpuSet, Id, Interner, Record, RecordId, RequirementId, Table, pages};

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Decoders {
    /// By the top bits: a position in `groups`.
    group_of_top: Vec<u16>,
    groups: Vec<Range<usize>>,
    #[serde(with = "pages")]
    entries: Table<Decoder>,
    pub gpu_sets: Table<GpuSet>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Decoder {
    pub record: RecordId,
    pub requirement: RequirementId,
    /// Those whose own encoding it is, if they meet the requirement.
    pub gpus: Id<GpuSet>,
    /// The bits of the first dword that it fixes, and their values.
    #[serde(with = "postcard::fixint::le")]
    pub fixed: u32,
    #[serde(with = "postcard::fixint::le")]
    pub bits: u32,
}

/// The two spellings of 16-bit operands have a namespace each.
const WHOLE_REGISTERS: &str = "_FAKE16";

impl Decoders {
    pub const TOP_SHIFT: u32 = 23;

    pub(super) fn new(isa: &Amdgpu) -> Self {
        let namespace = |record: &Record| record.namespace.map(|word| isa.words[word].as_str());
        let mut ranked = Vec::from_iter(isa.records.entries().filter_map(|(id, it)| Some((id, it, namespace(it)?))));
        let mut reach = FxHashMap::<&str, GpuSet>::default();
        for &(_, record, namespace) in &ranked {
            let gpus = reach.entry(namespace.trim_end_matches(WHOLE_REGISTERS)).or_default();
            *gpus = *gpus | isa.gpus_of(record);
        }
        // Longer encodings extend shorter ones, and a namespace for few GPUs overrides one for many.
        ranked.sort_by_cached_key(|&(_, record, namespace)| {
            let (shape, reach) = (&isa.shapes[record.shape], reach[namespace.trim_end_matches(WHOLE_REGISTERS)]);
            (Reverse(shape.size), reach.len(), namespace.ends_with(WHOLE_REGISTERS), Reverse(shape.fixed.count_ones()))
        });

        let (mut gpu_sets, mut served) = (Interner::default(), FxHashMap::default());
        let all = Vec::from_iter(ranked.into_iter().map(|(id, record, namespace)| {
            let native = || isa.gpus.entries().map(|(gpu, _)| gpu).filter(|&gpu| isa.is_native(record, gpu)).collect();
            let gpus = *served.entry((namespace, record.image.is_some())).or_insert_with(|| gpu_sets.intern(native()));
            let fixed = isa.shapes[record.shape].fixed as u32;
            Decoder { record: id, requirement: record.requirement, gpus, fixed, bits: record.bits as u32 & fixed }
        }));

        let (mut decoders, mut known) = (Self { gpu_sets: gpu_sets.table, ..Self::default() }, FxHashMap::default());
        for top in 0..=u32::MAX >> Self::TOP_SHIFT {
            let members = all.iter().filter(|it| (it.bits >> Self::TOP_SHIFT ^ top) & it.fixed >> Self::TOP_SHIFT == 0);
            let group = *known.entry(Vec::from_iter(members.clone().map(|it| it.record))).or_insert_with(|| {
                let start = decoders.entries.len();
                members.for_each(|&member| _ = decoders.entries.push(member));
                decoders.groups.push(start..decoders.entries.len());
                decoders.groups.len() as u16 - 1
            });
            decoders.group_of_top.push(group);
        }
        decoders
    }

    pub fn group_count(&self) -> usize {
        self.groups.len()
    }

    #[inline]
    pub fn group_of(&self, first_dword: u32) -> usize {
        self.group_of_top[(first_dword >> Self::TOP_SHIFT) as usize].into()
    }

    /// In order of preference.
    pub fn group(&self, group: usize) -> impl Iterator<Item = Decoder> {
        const AT_A_TIME: usize = 256;
        let Range { start, end } = self.groups[group];
        (start..end).step_by(AT_A_TIME).flat_map(move |first| self.entries.copies(first..end.min(first + AT_A_TIME)))
    }
}
