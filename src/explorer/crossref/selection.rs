//! From a builtin, intrinsic or node to its instructions and their GPUs, and back.

use std::collections::BTreeMap;

use isadex::catalog::records::RecordKind;
use isadex::catalog::selection::{Builtin, OperatorKind, Pattern, Shape};
use isadex::catalog::{GpuId, GpuSet, Isa, MnemonicId};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::lineage::instruction_link;
use super::places::Location;
use super::{Lineage, find_isa, fragments, ptx_text, sorted};
use crate::explorer::Reference;
use crate::explorer::{Error, Explorer, Link, List, Paging, Result, quoted};
use crate::urls::Urls;
use isadex::atlas::merge;

pub(crate) const KINDS: [&str; 4] = ["builtin", "intrinsic", "generic node", "target node"];
const SAMPLE_LOCATIONS: usize = 3;

/// A builtin, intrinsic or node, and what it becomes.
#[derive(Serialize, ToSchema)]
pub(crate) struct Construct {
    pub name: String,
    /// `builtin`, `intrinsic`, `generic node` or `target node`.
    pub kind: &'static str,
    /// A builtin itself; or those that give an intrinsic.
    pub builtins: Vec<BuiltinView>,
    /// The intrinsic or node. A builtin that clang lowers in C++ has none.
    pub operator: Option<OperatorView>,
    /// Empty where LLVM selects in C++, and the records show no link.
    pub instructions: Vec<Selected>,
    /// The pseudo-instructions that it becomes which have no encoding, since C++ expands them later.
    pub expanded_later: Vec<Link>,
}

#[derive(Serialize, ToSchema)]
pub(crate) struct BuiltinView {
    pub name: String,
    pub url: String,
    pub signature: Option<String>,
    /// The target features that clang asks for.
    pub requires: Option<String>,
    /// True when no record ties it to the intrinsic, and only their names agree.
    pub matched_by_name: bool,
}

#[derive(Serialize, ToSchema)]
pub(crate) struct OperatorView {
    pub name: String,
    pub url: String,
    pub kind: &'static str,
    /// An intrinsic's record, or a node's opcode.
    pub symbol: String,
    pub signature: Option<String>,
    pub location: Location,
}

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
    /// The most direct way: `one to one`, `by table`, `for certain operands`, `in a sequence` or `with other nodes`.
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
    pub builtins: Vec<BuiltinView>,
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

#[derive(Serialize, ToSchema)]
pub(crate) struct ConstructRow {
    pub name: String,
    pub url: String,
    pub kind: &'static str,
    pub instructions: Vec<Link>,
}

#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(crate) struct ConstructQuery {
    /// Pieces of the name.
    #[param(example = "mfma 16x16")]
    pub q: Option<String>,
    /// `amdgpu` or `ptx`.
    pub isa: Option<String>,
    /// `builtin`, `intrinsic`, `generic node` or `target node`.
    pub kind: Option<String>,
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

/// The instructions that an operator becomes most directly in each ISA, with their AMD GPUs.
pub(super) fn main_instructions(reference: &Reference, lineage: &Lineage, operator: u32) -> Vec<(Link, GpuSet)> {
    let selection = reference.catalog.selection();
    let mut found = Vec::new();
    for isa in Isa::ALL {
        let own = || selection.patterns_of(operator).filter(move |(_, pattern)| pattern.isa == isa);
        let encoded = own().filter(|&(id, _)| !targets(reference, lineage, id).is_empty());
        let best = encoded.map(|(_, pattern)| pattern.shape).min();
        let direct = own()
            .filter(|(_, pattern)| Some(pattern.shape) == best)
            .flat_map(|(id, _)| targets(reference, lineage, id));
        let mut by_name: BTreeMap<&str, GpuSet> = BTreeMap::new();
        direct.for_each(|(name, gpus)| _ = by_name.entry(name).and_modify(|all| *all = *all | gpus).or_insert(gpus));
        found.extend(by_name.into_iter().map(|(name, gpus)| (link(reference.urls, isa, name), gpus)));
    }
    found
}

fn link(urls: Urls, isa: Isa, name: &str) -> Link {
    if isa == Isa::Ptx { ptx_text::opcode_link(urls, name) } else { instruction_link(urls, isa, name) }
}

fn builtin_view(urls: Urls, builtin: &Builtin) -> BuiltinView {
    BuiltinView {
        name: builtin.name.clone(),
        url: urls.intrinsic(&builtin.name),
        signature: builtin.signature.clone(),
        requires: builtin.requires.clone(),
        matched_by_name: builtin.is_matched_by_name,
    }
}

impl Explorer {
    /// A builtin and its intrinsic, or an operator alone. An intrinsic may be written as in IR, with `@` and types.
    pub(super) fn construct_named(&self, typed: &str) -> Option<(Option<&Builtin>, Option<u32>)> {
        let selection = self.catalog.selection();
        let mut name = typed.trim().trim_start_matches('@').split('(').next()?.trim_end();
        if let Some(builtin) = selection.builtins.iter().find(|builtin| builtin.name.eq_ignore_ascii_case(name)) {
            return Some((Some(builtin), builtin.intrinsic));
        }
        let find = |name: &str| {
            let in_any_case = |it: &(u32, _)| {
                let operator = selection.operator(it.0);
                operator.name.eq_ignore_ascii_case(name) || operator.symbol.eq_ignore_ascii_case(name)
            };
            selection.find_operator(name).or_else(|| (0..).zip(&selection.operators).find(in_any_case).map(|it| it.0))
        };
        // An overloaded intrinsic has at most a handful of types after its name.
        for _ in 0..8 {
            if let Some(operator) = find(name) {
                return Some((None, Some(operator)));
            }
            let is_type = |last: &str| {
                last.starts_with(['i', 'f', 'b', 'v', 'p']) && last.ends_with(|c: char| c.is_ascii_digit())
            };
            name = name.rsplit_once('.').filter(|(stem, last)| stem.starts_with("llvm.") && is_type(last))?.0;
        }
        None
    }

    pub fn construct(&self, typed: &str) -> Result<Construct> {
        let (builtin, operator) = self.construct_named(typed).ok_or_else(|| {
            Error::not_found(format!("There is no builtin, intrinsic or node named {}.", quoted(typed)))
                .suggesting(self.near(typed, &KINDS))
        })?;
        let selection = self.catalog.selection();
        let mut groups: BTreeMap<(Isa, &str), Vec<(&Pattern, GpuSet)>> = BTreeMap::new();
        let mut expanded_later = Vec::new();
        for (id, pattern) in operator.into_iter().flat_map(|operator| selection.patterns_of(operator)) {
            for (name, gpus) in targets(&self.reference, self.lineage(), id) {
                groups.entry((pattern.isa, name)).or_default().push((pattern, gpus));
            }
            let record = self.catalog.records(pattern.isa).get(pattern.record);
            if record.kind == RecordKind::Pseudo && record.encodings.is_empty() {
                expanded_later.extend(self.record_link(pattern.isa, pattern.record));
            }
        }
        let mut groups: Vec<_> = groups.into_iter().collect();
        groups.sort_by_key(|((isa, _), patterns)| (*isa, patterns.iter().map(|it| it.0.shape).min()));
        let view = operator.map(|operator| selection.operator(operator)).map(|operator| OperatorView {
            name: operator.name.clone(),
            url: self.urls.intrinsic(&operator.name),
            kind: operator.kind.label(),
            symbol: operator.symbol.clone(),
            signature: operator.signature.clone(),
            location: self.location(&operator.file, operator.line),
        });
        let (name, kind, builtins) = match (builtin, operator.zip(view.as_ref())) {
            (Some(builtin), _) => (builtin.name.clone(), KINDS[0], vec![builtin_view(self.urls, builtin)]),
            (None, Some((id, view))) => (view.name.clone(), view.kind, self.builtins_of(id)),
            (None, None) => return Err(Error::internal("a name was found that names nothing")),
        };
        Ok(Construct {
            name,
            kind,
            builtins,
            operator: view,
            instructions: groups
                .into_iter()
                .map(|((isa, name), patterns)| self.selected(isa, name, &patterns))
                .collect(),
            expanded_later: sorted(expanded_later),
        })
    }

    fn builtins_of(&self, operator: u32) -> Vec<BuiltinView> {
        let builtins = &self.catalog.selection().builtins;
        self.lineage().builtins(operator).iter().map(|&id| builtin_view(self.urls, &builtins[id as usize])).collect()
    }

    fn selected(&self, isa: Isa, name: &str, patterns: &[(&Pattern, GpuSet)]) -> Selected {
        let (summary, gpus, availability) = if isa == Isa::Ptx {
            let ptx = self.catalog.ptx();
            let requirements = patterns.iter().filter_map(|it| Some(&ptx.requirements[it.0.requirement? as usize]));
            let weakest = ptx_text::weakest(requirements);
            (ptx_text::opcode_summary(name), ptx_text::target_names(ptx, &weakest), ptx_text::needs(ptx, &weakest))
        } else {
            let gpus = patterns.iter().fold(GpuSet::default(), |all, it| all | it.1);
            let summary = self
                .reference
                .isa()
                .mnemonic_named(name)
                .map(|id| self.reference.summary(id, self.reference.typical(gpus)));
            (summary.unwrap_or_default(), self.reference.gpu_names(gpus), self.reference.isa().gpu_ranges(gpus))
        };
        let patterns = self.in_common(&patterns.iter().map(|it| it.0).collect::<Vec<_>>());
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
        let best = patterns.iter().map(|pattern| pattern.shape).min().unwrap_or(Shape::Direct);
        let direct = || patterns.iter().filter(|pattern| pattern.shape == best);
        let places = sorted(direct().map(|pattern| (pattern.isa, pattern.place)));
        Patterns {
            how: best.label(),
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
            builtins: self.builtins_of(group[0].operator),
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
        self.source_names_of(self.patterns_for(mnemonic, gpu).into_iter())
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

    pub async fn constructs(&self, query: &ConstructQuery, paging: Paging) -> Result<List<ConstructRow>> {
        let isa = query.isa.as_deref().map(find_isa).transpose()?;
        let kind = query.kind.as_ref().map(|kind| kind.to_lowercase().replace(['_', '-'], " "));
        if kind.as_deref().is_some_and(|kind| !KINDS.contains(&kind)) {
            return Err(Error::bad_request(format!("A kind is one of: {}.", KINDS.join(", "))));
        }
        // An intrinsic has dots where its builtin has underscores.
        let wanted = fragments(query.q.as_ref().map(|typed| typed.replace('_', " ")).as_deref());
        let found = self.store.source_constructs(isa, kind.as_deref(), &wanted).await?;
        let selection = self.catalog.selection();
        Ok(paging.of(found).map(|(is_builtin, id)| {
            let (name, kind, operator) = match is_builtin {
                true => (&selection.builtins[id as usize].name, KINDS[0], selection.builtins[id as usize].intrinsic),
                false => (&selection.operator(id).name, selection.operator(id).kind.label(), Some(id)),
            };
            let instructions =
                operator.into_iter().flat_map(|id| main_instructions(&self.reference, self.lineage(), id));
            ConstructRow {
                name: name.clone(),
                url: self.urls.intrinsic(name),
                kind,
                instructions: instructions.map(|it| it.0).collect(),
            }
        }))
    }
}
