//! Finds a builtin, intrinsic or node by name, and says what it becomes: from compiled calls, or else from patterns.

use isadex::catalog::selection::{Builtin, Selection};
use isadex::catalog::{GpuId, Isa};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::builtins::{self, CompiledBuiltin};
use super::compiled::Entry;
use super::places::Location;
use super::selection::{Selected, Way, ways};
use super::{Lineage, find_isa, fragments};
use crate::explorer::finding::hit;
use crate::explorer::{Error, Explorer, Link, List, Paging, Reference, Result, quoted};
use crate::search::{Document, Hit};
use crate::urls::Urls;

pub(crate) const KINDS: [&str; 4] = ["builtin", "intrinsic", "generic node", "target node"];
const NAMED_INSTRUCTIONS: usize = 4;

/// A builtin, intrinsic or node, and what it becomes.
#[derive(Serialize, ToSchema)]
pub(crate) struct Construct {
    pub name: String,
    /// `builtin`, `intrinsic`, `generic node` or `target node`.
    pub kind: &'static str,
    /// Whether clang compiles a builtin for the chosen GPU, in its default wave size. Null where that is not known.
    pub available: Option<bool>,
    /// Why it does not.
    pub refusal: Option<String>,
    /// A builtin itself; or those that give an intrinsic.
    pub builtins: Vec<BuiltinView>,
    /// The intrinsic or node. A builtin that is more than one intrinsic, or something else, has none.
    pub operator: Option<OperatorView>,
    /// For an AMDGPU builtin, those of its main call. Otherwise empty where LLVM selects in C++.
    pub instructions: Vec<Selected>,
    /// The pseudo-instructions that it becomes which have no encoding, since C++ expands them later.
    pub expanded_later: Vec<Link>,
    /// For an AMDGPU builtin.
    pub compiled: Option<CompiledBuiltin>,
}

#[derive(Serialize, ToSchema)]
pub(crate) struct BuiltinView {
    pub name: String,
    pub url: String,
    pub signature: Option<String>,
    /// The target features that clang asks for.
    pub requires: Option<String>,
    /// True when neither a record nor a compiled call ties it to the intrinsic, and only their names agree.
    pub matched_by_name: bool,
    /// What a compiled call becomes, in a sentence.
    pub summary: Option<String>,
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
pub(crate) struct ConstructRow {
    pub name: String,
    pub url: String,
    pub kind: &'static str,
    pub instructions: Vec<Link>,
    /// Why there are none: `not available`, `only in wave64`, `no instruction`, `none known` or `lowered in C++`.
    pub remark: Option<&'static str>,
    /// True for a builtin that other arguments turn into other instructions.
    pub depends_on_arguments: bool,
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
    /// Give the AMDGPU instructions of this GPU alone.
    pub gpu: Option<String>,
    /// With a `gpu`: only the AMDGPU builtins that it has in its default wave size, or only those that it lacks.
    pub available: Option<bool>,
}

/// An intrinsic may be written as in IR, with types.
fn operator_named(selection: &Selection, name: &str, in_any_case: bool) -> Option<u32> {
    let is_type =
        |last: &str| last.starts_with(['i', 'f', 'b', 'v', 'p']) && last.ends_with(|c: char| c.is_ascii_digit());
    let stems = std::iter::successors(Some(name), |name| {
        name.rsplit_once('.').filter(|(stem, last)| stem.starts_with("llvm.") && is_type(last)).map(|it| it.0)
    });
    // An overloaded intrinsic has at most a handful of types after its name.
    stems.take(8).find_map(|name| {
        let mut all = selection.operators.iter();
        let loosely = || all.position(|it| it.name.eq_ignore_ascii_case(name) || it.symbol.eq_ignore_ascii_case(name));
        selection.find_operator(name).or_else(|| in_any_case.then(loosely)?.map(|position| position as u32))
    })
}

/// A builtin's intrinsic, and whether only their names tie them. What clang emits overrules a likeness of names.
pub(super) fn intrinsic_of(selection: &Selection, lineage: &Lineage, builtin: &Builtin) -> (Option<u32>, bool) {
    match lineage.compiled.named(&builtin.name).filter(|entry| !entry.gpus().is_empty()) {
        Some(entry) => {
            let recorded = builtin.intrinsic.filter(|_| !builtin.is_matched_by_name);
            (recorded.or_else(|| operator_named(selection, entry.intrinsic, false)), false)
        }
        None => (builtin.intrinsic, builtin.is_matched_by_name),
    }
}

fn compiled_ways<'a>(reference: &'a Reference, entry: &Entry, gpu: Option<GpuId>) -> Vec<Way<'a>> {
    let way = |(id, gpus)| Way { isa: Isa::Amdgpu, name: reference.isa().name(id), gpus, patterns: Vec::new() };
    builtins::instructions(entry, gpu).into_iter().map(way).collect()
}

/// The instructions that an operator becomes most directly in each ISA.
fn main_ways<'a>(
    reference: &'a Reference,
    lineage: &Lineage,
    operator: Option<u32>,
    gpu: Option<GpuId>,
) -> Vec<Way<'a>> {
    let mut all = operator.map(|operator| ways(reference, lineage, operator, gpu)).unwrap_or_default();
    let best = Isa::ALL.map(|isa| all.iter().find(|way| way.isa == isa).map(Way::shape));
    all.retain(|way| Some(way.shape()) == best[way.isa as usize]);
    all
}

fn becomes(reference: &Reference, lineage: &Lineage, operator: Option<u32>, gpu: Option<GpuId>) -> String {
    // Where nothing is known for the GPU, the sentence names those for which something is.
    let own = Some(main_ways(reference, lineage, operator, gpu)).filter(|ways| !ways.is_empty());
    let ways = own.unwrap_or_else(|| main_ways(reference, lineage, operator, None));
    let described = ways.iter().take(NAMED_INSTRUCTIONS).map(|way| match way.isa {
        Isa::Ptx => format!("`{}` in PTX", way.name),
        Isa::Amdgpu => format!("`{}` on {}", way.name, reference.isa().gpu_ranges(way.gpus)),
    });
    let more = if ways.len() > NAMED_INSTRUCTIONS { "; and more" } else { "" };
    match ways[..] {
        [] => "Lowered in C++: the records link it to no instruction.".to_owned(),
        _ => format!("Becomes {}{more}.", described.collect::<Vec<_>>().join("; ")),
    }
}

/// What search knows of them.
pub(super) fn documents(reference: &Reference, lineage: &Lineage) -> Vec<Document> {
    let selection = reference.catalog.selection();
    let document = |kind, name: &String, summary| Document {
        kind,
        name: name.clone(),
        url: Urls::ROOT.intrinsic(name),
        summary,
        weight: 0.3,
        ..Document::default()
    };
    let operators = (0..).zip(&selection.operators).map(|(id, operator)| Document {
        other_names: vec![operator.symbol.clone()],
        ..document(operator.kind.label(), &operator.name, becomes(reference, lineage, Some(id), None))
    });
    let builtins = selection.builtins.iter().map(|builtin| {
        let summary = match lineage.compiled.named(&builtin.name) {
            Some(entry) => builtins::summary(reference, entry, None),
            None => becomes(reference, lineage, builtin.intrinsic, None),
        };
        document(KINDS[0], &builtin.name, summary)
    });
    operators.chain(builtins).collect()
}

impl Explorer {
    /// A builtin and its intrinsic, or an operator alone. Either may be written as a call.
    pub(super) fn construct_named(&self, typed: &str) -> Option<(Option<&Builtin>, Option<u32>)> {
        let selection = self.catalog.selection();
        let name = typed.trim().trim_start_matches('@').split('(').next()?.trim_end();
        match selection.builtins.iter().find(|builtin| builtin.name.eq_ignore_ascii_case(name)) {
            Some(builtin) => Some((Some(builtin), intrinsic_of(selection, self.lineage(), builtin).0)),
            None => Some((None, Some(operator_named(selection, name, true)?))),
        }
    }

    /// The compiled calls of a builtin, unless the GPU is one that they were not compiled for.
    fn compiled_for(&self, builtin: &Builtin, gpu: Option<GpuId>) -> Option<&Entry> {
        self.compiled(&builtin.name).filter(|entry| gpu.is_none_or(|gpu| entry.on(gpu, false).is_some()))
    }

    pub fn construct(&self, typed: &str, gpu: Option<GpuId>) -> Result<Construct> {
        let (builtin, operator) = self.construct_named(typed).ok_or_else(|| {
            Error::not_found(format!("There is no builtin, intrinsic or node named {}.", quoted(typed)))
                .suggesting(self.near(typed, &KINDS))
        })?;
        let selection = self.catalog.selection();
        let view = operator.map(|operator| selection.operator(operator)).map(|operator| OperatorView {
            name: operator.name.clone(),
            url: self.urls.intrinsic(&operator.name),
            kind: operator.kind.label(),
            symbol: operator.symbol.clone(),
            signature: operator.signature.clone(),
            location: self.location(&operator.file, operator.line),
        });
        let (name, kind, isa, builtins) = match (builtin, operator.zip(view.as_ref())) {
            (Some(builtin), _) => (builtin.name.clone(), KINDS[0], Some(builtin.isa), vec![builtin]),
            (None, Some((id, view))) => {
                let builtins = self.lineage().builtins(id).iter().map(|&id| &selection.builtins[id as usize]);
                (view.name.clone(), view.kind, selection.operator(id).isa, builtins.collect())
            }
            (None, None) => return Err(Error::internal("a name was found that names nothing")),
        };
        let entry = builtin.and_then(|builtin| self.compiled_for(builtin, gpu));
        let (ways, expanded_later) = match (entry, operator) {
            (Some(entry), _) => (compiled_ways(&self.reference, entry, gpu), Vec::new()),
            (None, Some(id)) => (ways(&self.reference, self.lineage(), id, gpu), self.expanded_later(id)),
            (None, None) => Default::default(),
        };
        let refusal = gpu.and_then(|gpu| match entry {
            Some(entry) => builtins::why_not(entry, gpu),
            None => (isa == Some(Isa::Ptx)).then(|| "it is for NVIDIA’s GPUs".to_owned()),
        });
        Ok(Construct {
            kind,
            available: (gpu.is_some() && entry.is_some() || refusal.is_some()).then_some(refusal.is_none()),
            refusal,
            builtins: builtins.into_iter().map(|builtin| self.builtin_view(builtin, gpu)).collect(),
            operator: view,
            instructions: ways.iter().map(|way| self.selected(way)).collect(),
            expanded_later,
            compiled: entry.and_then(|_| self.compiled_builtin(&name, gpu)),
            name,
        })
    }

    fn builtin_view(&self, builtin: &Builtin, gpu: Option<GpuId>) -> BuiltinView {
        BuiltinView {
            name: builtin.name.clone(),
            url: self.urls.intrinsic(&builtin.name),
            signature: builtin.signature.clone(),
            requires: builtin.requires.clone(),
            matched_by_name: intrinsic_of(self.catalog.selection(), self.lineage(), builtin).1,
            summary: self.builtin_summary(&builtin.name, gpu),
        }
    }

    /// The builtin or intrinsic that a query names, alone or in a line of code, and then its instructions.
    pub fn construct_hits(&self, typed: &str, gpu: Option<GpuId>) -> Option<Vec<Hit>> {
        let lower = typed.to_ascii_lowercase();
        let is_first = ["__", "llvm.", "int_"].iter().any(|start| lower.starts_with(start));
        let within = ["__builtin_", "__nvvm_", "@llvm."].iter().find_map(|start| lower.find(start));
        let named = &typed[within.or(is_first.then_some(0))?..];
        let (_, operator) = self.construct_named(named)?;
        let found = self.construct(named, gpu).ok()?;
        let summary = self.builtin_summary(&found.name, gpu);
        let summary = summary.unwrap_or_else(|| becomes(&self.reference, self.lineage(), operator, gpu));
        let instructions = found.instructions.into_iter().map(|it| {
            hit(if it.isa == Isa::Ptx.name() { "ptx" } else { "instruction" }, it.mnemonic, it.url, it.summary)
        });
        let own = hit(found.kind, &found.name, self.urls.intrinsic(&found.name), summary);
        Some([own].into_iter().chain(instructions).collect())
    }

    pub async fn constructs(&self, query: &ConstructQuery, paging: Paging) -> Result<List<ConstructRow>> {
        let isa = query.isa.as_deref().map(find_isa).transpose()?;
        let gpu = self.reference.find_optional_gpu(query.gpu.as_deref())?;
        let kind = query.kind.as_ref().map(|kind| kind.to_lowercase().replace(['_', '-'], " "));
        if kind.as_deref().is_some_and(|kind| !KINDS.contains(&kind)) {
            return Err(Error::bad_request(format!("A kind is one of: {}.", KINDS.join(", "))));
        }
        // An intrinsic has dots where its builtin has underscores.
        let wanted = fragments(query.q.as_ref().map(|typed| typed.replace('_', " ")).as_deref());
        let mut found = self.store.source_constructs(isa, kind.as_deref(), &wanted).await?;
        let selection = self.catalog.selection();
        let builtin = |(is_builtin, id): (bool, u32)| is_builtin.then(|| &selection.builtins[id as usize]);
        if let Some(gpu) = gpu.filter(|_| query.available.is_some()) {
            found
                .retain(|&it| builtin(it).and_then(|it| self.compiled(&it.name)?.is_available(gpu)) == query.available);
        }
        Ok(paging.of(found).map(|it| match builtin(it) {
            Some(builtin) => self.row(&builtin.name, KINDS[0], self.compiled_for(builtin, gpu), builtin.intrinsic, gpu),
            None => {
                self.row(&selection.operator(it.1).name, selection.operator(it.1).kind.label(), None, Some(it.1), gpu)
            }
        }))
    }

    fn row(
        &self,
        name: &str,
        kind: &'static str,
        entry: Option<&Entry>,
        operator: Option<u32>,
        gpu: Option<GpuId>,
    ) -> ConstructRow {
        let from_patterns = |gpu| main_ways(&self.reference, self.lineage(), operator, gpu);
        let ways = entry.map_or_else(|| from_patterns(gpu), |entry| compiled_ways(&self.reference, entry, gpu));
        let remark = ways.is_empty().then(|| match (entry, gpu) {
            (Some(entry), Some(gpu)) if !entry.gpus().contains(gpu) => "not available",
            (Some(entry), Some(gpu)) if entry.is_available(gpu) == Some(false) => "only in wave64",
            (Some(entry), None) if entry.gpus().is_empty() => "not available",
            (Some(_), _) => "no instruction",
            (None, Some(_)) if !from_patterns(None).is_empty() => "none known",
            (None, _) => "lowered in C++",
        });
        let instructions = ways.iter().map(|way| way.link(self.urls)).collect();
        ConstructRow {
            name: name.to_owned(),
            url: self.urls.intrinsic(name),
            kind,
            instructions,
            remark,
            depends_on_arguments: entry.is_some_and(|entry| entry.depends_on_arguments(gpu)),
        }
    }
}
