//! What LLVM's selection patterns make of an intrinsic or node, and what they make an instruction from.

use std::collections::BTreeMap;

use isadex::catalog::records::RecordKind;
use isadex::catalog::selection::{OperatorKind, Pattern, Shape};
use isadex::catalog::{GpuId, GpuSet, Isa, MnemonicId};
use serde::Serialize;
use utoipa::ToSchema;

use super::compiled::{Entry, Step};
use super::lineage::instruction_link;
use super::places::Location;
use super::{Lineage, ptx_text, sorted};
use crate::explorer::Reference;
use crate::explorer::{Explorer, Link};
use crate::urls::Urls;
use isadex::atlas::merge;

const SAMPLE_LOCATIONS: usize = 3;

#[derive(Serialize, ToSchema)]
pub(crate) struct Selected {
    pub isa: &'static str,
    /// A mnemonic, or a PTX opcode.
    pub mnemonic: String,
    pub url: String,
    pub summary: String,
    /// The GPUs or SM targets that have it and meet the patterns' conditions.
    pub gpus: Vec<String>,
    /// The same in a few words.
    pub availability: String,
    #[serde(flatten)]
    pub patterns: Patterns,
}

/// What some patterns have in common.
#[derive(Serialize, ToSchema)]
pub(crate) struct Patterns {
    /// The most direct way: `one to one`, `by table`, `for certain operands`, `in a sequence` or `with other nodes`;
    /// `by name` where only the names agree, and `compiled` where no pattern is the source but a compiled call.
    pub how: &'static str,
    /// The result types that the most direct patterns state.
    pub types: Vec<String>,
    /// The first few of those patterns.
    pub locations: Vec<Location>,
}

/// One thing that an instruction is selected from.
#[derive(Serialize, ToSchema)]
pub(crate) struct Origin {
    pub operator: Link,
    pub kind: &'static str,
    #[serde(flatten)]
    pub patterns: Patterns,
}

/// Instructions of both ISAs that are selected one to one from the same generic node and types.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, ToSchema)]
pub(crate) struct Counterpart {
    pub node: Link,
    /// `f32`, or for a conversion `i32 → f32`.
    pub types: String,
    pub ptx: Vec<Link>,
    pub amdgpu: Vec<Link>,
}

/// The instructions that a pattern gives, by name, each with its AMD GPUs.
fn targets<'a>(reference: &'a Reference, lineage: &Lineage, id: u32) -> Vec<(&'a str, GpuSet)> {
    let pattern = &reference.catalog.selection().patterns[id as usize];
    if pattern.isa == Isa::Ptx {
        return lineage
            .form(reference, pattern.record)
            .map(|it| (it.1.opcode.as_str(), GpuSet::default()))
            .into_iter()
            .collect();
    }
    let encoded = lineage.mnemonics(reference, pattern.record);
    merge(encoded.map(|(mnemonic, gpus)| (reference.isa().name(mnemonic), gpus & lineage.pattern_gpus(id))))
}

/// One instruction that an operator becomes.
pub(super) struct Way<'a> {
    pub isa: Isa,
    pub name: &'a str,
    pub gpus: GpuSet,
    /// Empty where only a compiled call shows it.
    pub patterns: Vec<&'a Pattern>,
}

impl Way<'_> {
    pub fn shape(&self) -> Shape {
        self.patterns.iter().map(|pattern| pattern.shape).min().unwrap_or(Shape::Direct)
    }

    pub fn link(&self, urls: Urls) -> Link {
        link(urls, self.isa, self.name)
    }
}

fn compiled_builtins<'a>(
    reference: &'a Reference,
    lineage: &'a Lineage,
    operator: u32,
) -> impl Iterator<Item = &'a Entry> {
    let builtins = &reference.catalog.selection().builtins;
    lineage.builtins(operator).iter().filter_map(|&id| lineage.compiled.named(&builtins[id as usize].name))
}

/// An operator's instructions, the most direct first in each ISA. A GPU leaves out the AMDGPU ones that are not for it.
pub(super) fn ways<'a>(reference: &'a Reference, lineage: &Lineage, operator: u32, gpu: Option<GpuId>) -> Vec<Way<'a>> {
    let selection = reference.catalog.selection();
    let mut found: BTreeMap<(Isa, &str), Way> = BTreeMap::new();
    let mut add = |isa, name, gpus, pattern: Option<&'a Pattern>| {
        let way = found.entry((isa, name)).or_insert(Way { isa, name, gpus, patterns: Vec::new() });
        way.gpus = way.gpus | gpus;
        way.patterns.extend(pattern);
    };
    // The records do not show what C++ selects, but a builtin that is this intrinsic does.
    let mut is_compiled = false;
    for outcome in compiled_builtins(reference, lineage, operator).flat_map(|it| &it.calls).flat_map(|it| &it.outcomes)
    {
        if let [Step { mnemonic: Some(mnemonic), .. }] = outcome.steps[..] {
            add(Isa::Amdgpu, reference.isa().name(mnemonic), outcome.gpus, None);
            is_compiled = true;
        }
    }
    for (id, pattern) in selection.patterns_of(operator).filter(|it| !is_compiled || it.1.shape != Shape::Namesake) {
        for (name, gpus) in targets(reference, lineage, id) {
            let applies = pattern.isa == Isa::Ptx || gpu.is_none_or(|gpu| gpus.contains(gpu));
            add(pattern.isa, name, gpus, applies.then_some(pattern));
        }
    }
    let mut found: Vec<_> = found.into_values().collect();
    found.retain(|way| way.isa == Isa::Ptx || gpu.is_none_or(|gpu| way.gpus.contains(gpu)));
    found.sort_by_key(|way| (way.isa, way.shape()));
    found
}

fn link(urls: Urls, isa: Isa, name: &str) -> Link {
    if isa == Isa::Ptx { ptx_text::opcode_link(urls, name) } else { instruction_link(urls, isa, name) }
}

impl Explorer {
    /// The pseudo-instructions that an operator becomes which have no encoding, unless a builtin shows what follows.
    pub(super) fn expanded_later(&self, operator: u32) -> Vec<Link> {
        if compiled_builtins(&self.reference, self.lineage(), operator).any(|entry| !entry.gpus().is_empty()) {
            return Vec::new();
        }
        let patterns = self.catalog.selection().patterns_of(operator).map(|(_, pattern)| pattern);
        let unencoded = patterns.filter(|pattern| {
            let record = self.catalog.records(pattern.isa).get(pattern.record);
            record.kind == RecordKind::Pseudo && record.encodings.is_empty()
        });
        sorted(unencoded.filter_map(|pattern| self.record_link(pattern.isa, pattern.record)))
    }

    pub(super) fn selected(&self, way: &Way) -> Selected {
        let Way { isa, name, gpus, ref patterns } = *way;
        let (summary, gpus, availability) = if isa == Isa::Ptx {
            let ptx = self.catalog.ptx();
            let requirements = patterns.iter().filter_map(|it| Some(&ptx.requirements[it.requirement? as usize]));
            let weakest = ptx_text::weakest(requirements);
            (ptx_text::opcode_summary(name), ptx_text::target_names(ptx, &weakest), ptx_text::needs(ptx, &weakest))
        } else {
            let summary = self
                .reference
                .isa()
                .mnemonic_named(name)
                .map(|id| self.reference.summary(id, self.reference.typical(gpus)));
            (summary.unwrap_or_default(), self.reference.gpu_names(gpus), self.reference.isa().gpu_ranges(gpus))
        };
        let patterns = self.in_common(patterns);
        Selected {
            isa: isa.name(),
            mnemonic: name.to_owned(),
            url: link(self.urls, isa, name).url,
            summary,
            gpus,
            availability,
            patterns,
        }
    }

    fn in_common(&self, patterns: &[&Pattern]) -> Patterns {
        let best = patterns.iter().map(|pattern| pattern.shape).min();
        let direct = || patterns.iter().filter(|pattern| Some(pattern.shape) == best);
        let places = sorted(direct().map(|pattern| (pattern.isa, pattern.place)));
        Patterns {
            how: best.map_or("compiled", Shape::label),
            types: sorted(direct().filter_map(|pattern| pattern.result_type.clone())),
            locations: places.iter().take(SAMPLE_LOCATIONS).map(|&(isa, place)| self.location_of(isa, place)).collect(),
        }
    }

    fn patterns_for(&self, mnemonic: MnemonicId, gpu: Option<GpuId>) -> Vec<&Pattern> {
        let records = self.selectable_records(mnemonic, gpu);
        let patterns = records.into_iter().flat_map(|record| self.patterns_giving(Isa::Amdgpu, record));
        let applies = |id| gpu.is_none_or(|gpu| self.lineage().pattern_gpus(id).contains(gpu));
        patterns.filter(|&(id, _)| applies(id)).map(|(_, pattern)| pattern).collect()
    }

    /// What an AMDGPU instruction is selected from, the most direct first.
    pub fn origins(&self, mnemonic: MnemonicId, gpu: Option<GpuId>) -> Vec<Origin> {
        let mut patterns = self.patterns_for(mnemonic, gpu);
        patterns.sort_by_key(|pattern| (pattern.operator, pattern.shape));
        let mut groups: Vec<_> = patterns.chunk_by(|a, b| a.operator == b.operator).collect();
        let operator = |group: &[&Pattern]| self.catalog.selection().operator(group[0].operator);
        groups.sort_by_key(|group| (group[0].shape, operator(group).kind != OperatorKind::Intrinsic));
        let origins = groups.into_iter().map(|group| Origin {
            operator: self.urls.link(&operator(group).name, Urls::intrinsic),
            kind: operator(group).kind.label(),
            patterns: self.in_common(group),
        });
        origins.collect()
    }

    /// The names of the intrinsics that some patterns match, and of their builtins.
    pub(super) fn source_names_of<'a>(
        &self,
        patterns: impl Iterator<Item = &'a Pattern>,
    ) -> (Vec<String>, Vec<String>) {
        let selection = self.catalog.selection();
        let mut operators = sorted(patterns.map(|pattern| pattern.operator));
        operators.retain(|&operator| selection.operator(operator).kind == OperatorKind::Intrinsic);
        let builtins = operators.iter().flat_map(|&operator| self.lineage().builtins(operator));
        let builtins = sorted(builtins.map(|&id| selection.builtins[id as usize].name.clone()));
        (operators.iter().map(|&operator| selection.operator(operator).name.clone()).collect(), builtins)
    }

    /// The intrinsics and the builtins that give an AMDGPU instruction.
    pub fn source_names(&self, mnemonic: MnemonicId, gpu: Option<GpuId>) -> (Vec<String>, Vec<String>) {
        let (mut intrinsics, _) = self.source_names_of(self.patterns_for(mnemonic, gpu).into_iter());
        let emitters = self.emitters(mnemonic, gpu);
        for emitter in emitters.iter().filter(|it| it.others == 0) {
            let operator = self.construct_named(&emitter.builtin.name).and_then(|(_, operator)| operator);
            intrinsics.extend(operator.map(|id| self.catalog.selection().operator(id).name.clone()));
        }
        (sorted(intrinsics), emitters.into_iter().map(|it| it.builtin.name).collect())
    }

    pub fn ptx_counterparts(&self, mnemonic: MnemonicId, gpu: GpuId) -> Vec<Counterpart> {
        self.counterparts(self.patterns_for(mnemonic, Some(gpu)).into_iter())
    }

    pub(super) fn counterparts<'a>(&self, patterns: impl Iterator<Item = &'a Pattern>) -> Vec<Counterpart> {
        let selection = self.catalog.selection();
        let key = |pattern: &Pattern| {
            let is_generic = selection.operator(pattern.operator).kind == OperatorKind::GenericNode;
            let types = pattern.result_type.clone().zip(pattern.operand_type.clone())?;
            (is_generic && pattern.shape == Shape::Direct).then_some((pattern.operator, types))
        };
        let counterparts = sorted(patterns.filter_map(key)).into_iter().filter_map(|wanted| {
            let links = |isa| {
                let alike =
                    selection.patterns_of(wanted.0).filter(|it| it.1.isa == isa && key(it.1).as_ref() == Some(&wanted));
                let names = alike.flat_map(|(id, _)| targets(&self.reference, self.lineage(), id));
                Some(sorted(names.map(|(name, _)| link(self.urls, isa, name)))).filter(|links| !links.is_empty())
            };
            let (result, operand) = &wanted.1;
            Some(Counterpart {
                node: self.urls.link(&selection.operator(wanted.0).name, Urls::intrinsic),
                types: if result == operand { result.clone() } else { format!("{operand} → {result}") },
                ptx: links(Isa::Ptx)?,
                amdgpu: links(Isa::Amdgpu)?,
            })
        });
        counterparts.collect()
    }
}
