//! PTX's names and their forms.

use std::collections::{BTreeMap, BTreeSet};

use isadex::catalog::Isa;
use isadex::catalog::ptx::{Form, NO_ENCODING, Ptx, Requirement, WordKind, version_text};
use isadex::catalog::ptx_targets::TargetFacts;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::places::Location;
use super::selection::Counterpart;
use super::{Named, fragments, ptx_text, sorted};
use crate::explorer::{Error, Explorer, Link, List, Paging, Result, names, quoted};
use crate::store::crossref::FormFilter;
use crate::td_lexer as lexer;
use crate::urls::Urls;

#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(crate) struct PtxQuery {
    /// Only the forms that LLVM allows on this target, or on the target of a product such as `H100`.
    #[param(example = "sm_90a")]
    pub sm: Option<String>,
    /// The same as `sm`.
    pub gpu: Option<String>,
    /// Only forms with this type, such as `f16x2`.
    #[serde(rename = "type")]
    #[param(rename = "type")]
    pub value_type: Option<String>,
    /// Only forms with this modifier, such as `v4` or `global`.
    pub modifier: Option<String>,
    /// Pieces of the syntax.
    pub q: Option<String>,
    /// Only the forms with this very opcode, placeholders included.
    pub opcode: Option<String>,
    /// Only the forms of one of an instruction's `operations`, such as `tcgen05.mma`.
    pub operation: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub(crate) struct PtxRow {
    pub isa: &'static str,
    pub mnemonic: String,
    pub summary: String,
    pub url: String,
    /// How many of its records pass the filters.
    pub records: usize,
    /// What the least demanding of them needs.
    pub needs: String,
}

#[derive(Serialize, ToSchema)]
pub(crate) struct PtxInstruction {
    pub isa: &'static str,
    pub mnemonic: String,
    /// Model-written.
    pub summary: String,
    /// The targets that have some form of it.
    pub gpus: Vec<String>,
    /// What its least demanding form needs.
    pub needs: String,
    /// Always empty.
    pub aliases: Vec<String>,
    /// Always empty: PTX has no binary encoding.
    pub encodings: Vec<String>,
    pub types: Vec<String>,
    /// Types that hold several values in one register: `f16x2`.
    pub packed_types: Vec<String>,
    /// `v2`, `v4`, `v8`.
    pub vectors: Vec<String>,
    /// The other words of its opcodes.
    pub modifiers: Vec<String>,
    pub register_classes: Vec<Named>,
    /// This and what follows are of the forms that pass the filters.
    pub intrinsics: Vec<String>,
    pub builtins: Vec<String>,
    pub operations: Vec<PtxOperation>,
    pub placeholders: Vec<Placeholder>,
    pub counterparts: Vec<Counterpart>,
    pub forms: List<PtxForm>,
}

/// One of the instructions that share a name, such as `tcgen05.mma`.
#[derive(Serialize, ToSchema)]
pub(crate) struct PtxOperation {
    pub name: String,
    pub url: String,
    /// Model-written.
    pub summary: String,
}

/// A part of an opcode that LLVM fills in.
#[derive(Serialize, ToSchema)]
pub(crate) struct Placeholder {
    pub name: String,
    /// What LLVM can print there; empty when that is not known.
    pub spellings: Vec<String>,
}

/// The records that print the same syntax under the same requirement.
#[derive(Serialize, ToSchema)]
pub(crate) struct PtxForm {
    pub opcode: String,
    /// Long lists of registers are given by their ends.
    pub arguments: String,
    /// Every statement, where the records print more than one.
    pub sequence: Option<String>,
    pub operands: Vec<PtxOperands>,
    pub needs: String,
    /// True when the records state nothing, and `needs` is that of the patterns which select them.
    pub needs_from_patterns: bool,
    pub gpus: Vec<String>,
    pub least_sm: Option<String>,
    pub least_ptx: Option<String>,
    /// The intrinsics and nodes that it is selected from.
    pub selected_from: Vec<Link>,
    /// The named records.
    pub records: Vec<Link>,
    /// Where the anonymous ones are defined.
    pub unnamed_records: Vec<Location>,
}

/// Neighbouring operands that take the same.
#[derive(Serialize, ToSchema)]
pub(crate) struct PtxOperands {
    pub names: String,
    /// Register classes, and LLVM's types for constants and addresses.
    pub classes: Vec<String>,
}

/// The answer when a PTX target is given for an AMD GPU.
pub(crate) fn not_an_amd_gpu(urls: Urls, name: &str) -> Error {
    let target = TargetFacts::of_product(name).map(|facts| urls.link(facts.name, Urls::ptx_target));
    let list = urls.ptx_names("", "");
    Error::bad_request(format!("{} is not an AMD GPU. {NO_ENCODING} Its instructions are at {list}.", quoted(name)))
        .suggesting(target)
}

/// `sm_90a`, also as `SM90A`, `compute_90a`, `90a`, `H100` or `Hopper`.
pub(crate) fn find_target(urls: Urls, ptx: &Ptx, typed: &str) -> Result<u32> {
    let targets = &ptx.targets;
    let lower = TargetFacts::of_product(typed).map_or(typed, |facts| facts.name).trim().to_lowercase();
    let number = lower.trim_start_matches("compute").trim_start_matches("sm").trim_start_matches(['_', '-', ' ']);
    let found = targets.iter().position(|target| target.name.strip_prefix("sm_") == Some(&number.replace('.', "")));
    found.map(|position| position as u32).ok_or_else(|| {
        Error::not_found(format!("There is no PTX target named {}.", quoted(typed))).suggesting(names::nearest(
            typed,
            targets.iter().map(|target| target.name.as_str()),
            |name| urls.ptx_target(name),
        ))
    })
}

/// The name that an opcode such as `FMA.rn.f32` is under.
pub(crate) fn find_name<'a>(urls: Urls, ptx: &'a Ptx, typed: &str) -> Result<(u32, &'a str)> {
    let all = &ptx.names;
    let word = ptx_text::first_word(typed.trim());
    let found = (0..).zip(all).find(|(_, known)| known.name.eq_ignore_ascii_case(word));
    found.map(|(position, known)| (position, known.name.as_str())).ok_or_else(|| {
        Error::not_found(format!("LLVM's NVPTX records print no instruction named {}.", quoted(typed)))
            .suggesting(names::nearest(word, all.iter().map(|known| known.name.as_str()), |name| urls.ptx(name)))
    })
}

impl Explorer {
    async fn matching_forms(&self, name: Option<u32>, query: &PtxQuery) -> Result<Vec<(usize, &Form)>> {
        let word = |typed: &String| typed.trim_start_matches('.').to_lowercase();
        let filter = FormFilter {
            name,
            target: query
                .sm
                .as_ref()
                .or(query.gpu.as_ref())
                .map(|typed| find_target(self.urls, self.catalog.ptx(), typed))
                .transpose()?,
            words: query.value_type.iter().chain(&query.modifier).map(word).collect(),
            fragments: fragments(query.q.as_deref()),
        };
        let forms = self.store.ptx_forms(&filter).await?.into_iter();
        let forms = forms.map(|(name, at)| (name, &self.catalog.ptx().names[name].forms[at]));
        let forms = forms.filter(|(_, form)| query.opcode.as_ref().is_none_or(|opcode| *opcode == form.opcode));
        let is_of = |form: &Form, typed| ptx_text::operation(&form.opcode).is_some_and(|it| it.0 == word(typed));
        Ok(forms.filter(|(_, form)| query.operation.as_ref().is_none_or(|typed| is_of(form, typed))).collect())
    }

    fn least_needs<'a>(&self, forms: impl Iterator<Item = &'a Form>) -> Requirement {
        let requirements = &self.catalog.ptx().requirements;
        ptx_text::weakest(sorted(forms.map(|form| form.requirement)).into_iter().map(|it| &requirements[it as usize]))
    }

    /// The names that have a form which passes the filters.
    pub async fn ptx_names(&self, query: &PtxQuery) -> Result<Vec<PtxRow>> {
        let ptx = self.catalog.ptx();
        let forms = self.matching_forms(None, query).await?;
        let rows = forms.chunk_by(|a, b| a.0 == b.0).map(|forms| {
            let name = &ptx.names[forms[0].0].name;
            PtxRow {
                isa: Isa::Ptx.name(),
                mnemonic: name.clone(),
                summary: ptx_text::summary(name),
                url: self.urls.ptx(name),
                records: forms.len(),
                needs: ptx_text::needs(ptx, &self.least_needs(forms.iter().map(|it| it.1))),
            }
        });
        Ok(rows.collect())
    }

    pub async fn ptx_instruction(&self, typed: &str, query: &PtxQuery, paging: Paging) -> Result<PtxInstruction> {
        let ptx = self.catalog.ptx();
        let (position, name) = find_name(self.urls, self.catalog.ptx(), typed)?;
        let all = &ptx.names[position as usize].forms;
        let forms: Vec<&Form> = self.matching_forms(Some(position), query).await?.into_iter().map(|it| it.1).collect();
        let Survey { words, places } = self.lineage().surveys[position as usize].get_or_init(|| Survey::new(ptx, all));
        let mut groups: BTreeMap<u32, Vec<&Form>> = BTreeMap::new();
        forms.iter().for_each(|&form| groups.entry(places[&form.record].row).or_default().push(form));
        let operations =
            BTreeSet::from_iter(forms.iter().filter_map(|form| Some(&form.opcode[..places[&form.record].operation?])));
        let of_kind = |kind| words.iter().filter(|word| WordKind::of(word) == kind).cloned().collect();
        let registers = all.iter().flat_map(|form| &form.operands).filter(|operand| operand.is_register);
        let mut classes: Vec<&String> = Vec::new();
        registers.for_each(|it| classes.extend((!classes.contains(&&it.class)).then_some(&it.class)));
        classes.sort_by_cached_key(|class| ptx_text::natural_order(class));
        let patterns = || forms.iter().flat_map(|form| self.patterns_giving(Isa::Ptx, form.record)).map(|it| it.1);
        let (intrinsics, builtins) = self.source_names_of(patterns());
        let placeholders = sorted(forms.iter().flat_map(|form| &form.modifiers)).into_iter();
        let placeholders = placeholders.map(|&it| &ptx.modifiers[it as usize]).filter(|it| it.has_choices());
        let weakest = self.least_needs(all.iter());
        Ok(PtxInstruction {
            isa: Isa::Ptx.name(),
            mnemonic: name.to_owned(),
            summary: ptx_text::summary(name),
            gpus: ptx_text::target_names(ptx, &weakest),
            needs: ptx_text::needs(ptx, &weakest),
            aliases: Vec::new(),
            encodings: Vec::new(),
            types: of_kind(WordKind::Type),
            packed_types: of_kind(WordKind::PackedType),
            vectors: of_kind(WordKind::Vector),
            modifiers: of_kind(WordKind::Modifier),
            register_classes: classes.into_iter().map(|class| self.named(Isa::Ptx, class)).collect(),
            intrinsics,
            builtins,
            operations: operations
                .into_iter()
                .map(|name| PtxOperation {
                    name: name.into(),
                    url: ptx_text::operation_url(self.urls, name),
                    summary: ptx_text::summary(name),
                })
                .collect(),
            placeholders: placeholders
                .map(|it| Placeholder { name: it.placeholder.clone(), spellings: it.spellings.clone() })
                .collect(),
            counterparts: self.counterparts(patterns()),
            forms: paging.of(groups.into_values()).map(|forms| self.ptx_form(&forms)),
        })
    }

    /// The records that print a directive, a comment or a piece of a statement.
    pub fn ptx_fragments(&self) -> Vec<PtxForm> {
        let mut groups: BTreeMap<_, Vec<&Form>> = BTreeMap::new();
        self.catalog.ptx().fragments.iter().for_each(|form| groups.entry(&form.arguments).or_default().push(form));
        groups.into_values().map(|forms| self.ptx_form(&forms)).collect()
    }

    fn ptx_form(&self, forms: &[&Form]) -> PtxForm {
        let (ptx, first) = (self.catalog.ptx(), forms[0]);
        let requirement = ptx.requirement(first);
        let gpus = ptx_text::target_names(ptx, requirement);
        let patterns = forms.iter().flat_map(|form| self.patterns_giving(Isa::Ptx, form.record));
        let operators = sorted(patterns.map(|(_, pattern)| &self.catalog.selection().operator(pattern.operator).name));
        let records = forms.iter().map(|form| self.catalog.records(Isa::Ptx).get(form.record));
        let anonymous =
            sorted(records.filter(|record| record.is_anonymous()).filter_map(|record| record.places.last()));
        PtxForm {
            opcode: first.opcode.clone(),
            arguments: ptx_text::shortened(&first.arguments),
            sequence: first.sequence.clone(),
            operands: operands(forms),
            needs: ptx_text::needs(ptx, requirement),
            needs_from_patterns: first.is_requirement_from_patterns,
            least_sm: gpus.first().filter(|_| gpus.len() < ptx.targets.len()).cloned(),
            least_ptx: requirement.least_ptx.map(version_text),
            gpus,
            selected_from: operators.into_iter().map(|name| self.urls.link(name, Urls::intrinsic)).collect(),
            records: forms.iter().filter_map(|form| self.record_link(Isa::Ptx, form.record)).collect(),
            unnamed_records: anonymous.into_iter().map(|&place| self.location_of(Isa::Ptx, place)).collect(),
        }
    }
}

/// What is worked out once about a name's forms, of which there may be thousands.
#[derive(Clone)]
pub(super) struct Survey {
    words: Vec<String>,
    /// By record.
    places: FxHashMap<u32, FormPlace>,
}

#[derive(Clone, Copy)]
struct FormPlace {
    /// Forms that print the same syntax under the same requirement share one.
    row: u32,
    /// How much of its opcode names its operation.
    operation: Option<usize>,
}

impl Survey {
    fn new(ptx: &Ptx, forms: &[Form]) -> Self {
        let mut rows: BTreeMap<_, Vec<&Form>> = BTreeMap::new();
        for form in forms {
            // The general forms, whose name a placeholder follows, come first.
            let row = (form.opcode.replace('{', " "), outline(form), &form.sequence, form.requirement);
            rows.entry(row).or_default().push(form);
        }
        let places = (0..).zip(rows.into_values()).flat_map(|(row, alike)| {
            let operation = ptx_text::operation(&alike[0].opcode).map(|(name, _)| name.len());
            alike.into_iter().map(move |form| (form.record, FormPlace { row, operation }))
        });
        let mut words = sorted(forms.chunk_by(|a, b| a.opcode == b.opcode).flat_map(|alike| ptx.words(&alike[0])));
        words.sort_by_cached_key(|word| ptx_text::natural_order(word));
        Self { words, places: places.collect() }
    }
}

/// A form's arguments with each operand as its position, since records name the same operands differently.
fn outline(form: &Form) -> String {
    let position = |run| form.operands.iter().position(|operand| operand.name == run);
    lexer::runs(&form.arguments)
        .map(|run| position(run).map_or_else(|| run.to_owned(), |at| format!("${at}")))
        .collect()
}

/// What each operand is in any of the records.
fn operands(forms: &[&Form]) -> Vec<PtxOperands> {
    let each = forms[0].operands.iter().enumerate().map(|(position, operand)| {
        let alike = forms.iter().filter_map(|form| form.operands.get(position));
        (operand.name.as_str(), sorted(alike.map(|other| &other.class)))
    });
    let each: Vec<_> = each.collect();
    let runs = each.chunk_by(|a, b| a.1 == b.1).map(|run| PtxOperands {
        names: match run {
            [first, _, _, _, .., last] => format!("{} … {}", first.0, last.0),
            _ => run.iter().map(|operand| operand.0).collect::<Vec<_>>().join(", "),
        },
        classes: run[0].1.iter().map(|&class| class.clone()).collect(),
    });
    runs.collect()
}
