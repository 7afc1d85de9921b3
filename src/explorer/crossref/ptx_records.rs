//! The records of LLVM's NVPTX back end that print a PTX instruction.

use std::collections::BTreeMap;

use isadex::catalog::Isa;
use isadex::catalog::ptx::{Form, WordKind, version_text};
use rustc_hash::FxHashMap;
use serde::Serialize;
use utoipa::ToSchema;

use super::places::Location;
use super::selection::Counterpart;
use super::{Named, ptx_text, sorted};
use crate::explorer::{Explorer, Link, List, Paging, Result};
use crate::ptx::{self, Opcode, TARGETS, Target};
use crate::store::crossref::FormFilter;
use crate::td_lexer as lexer;
use crate::urls::Urls;

/// What LLVM has for an opcode, which may be nothing.
#[derive(Serialize, ToSchema)]
pub(crate) struct PtxRecords {
    pub register_classes: Vec<Named>,
    pub intrinsics: Vec<String>,
    pub builtins: Vec<String>,
    pub placeholders: Vec<Placeholder>,
    /// Instructions of the two ISAs that LLVM selects from the same generic node.
    pub counterparts: Vec<Counterpart>,
    pub forms: List<PtxForm>,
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
    /// What LLVM asks before it selects them. That may be more or less than an opcode needs.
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

/// The words of one of LLVM's opcodes that follow its name and are no placeholder's.
pub(super) fn fixed_words(opcode: &str) -> Vec<&str> {
    let outside_braces = opcode.split(['{', '}']).step_by(2);
    outside_braces
        .flat_map(|run| run.split('.'))
        .filter(|word| !word.is_empty() && !word.contains('<'))
        .skip(1)
        .collect()
}

/// Whether a form, which can print each of an opcode's words, can print the opcode.
fn prints(form: &Form, opcode: &Opcode) -> bool {
    let is_type = |word: &&&str| WordKind::of(word).is_type();
    let (fixed, mut types) = (fixed_words(&form.opcode), opcode.words.iter().filter(is_type));
    fixed.iter().all(|word| opcode.words.contains(word))
        && fixed.iter().filter(is_type).all(|word| types.any(|own| own == word))
}

impl Explorer {
    /// The forms that pass a filter and that LLVM selects on `target`, each with its name's position.
    pub(super) async fn ptx_forms(&self, filter: FormFilter, target: Option<Target>) -> Result<Vec<(usize, &Form)>> {
        let ptx = self.catalog.ptx();
        // A target that is newer than the catalog's LLVM gets a position that no form has.
        let position =
            |target: Target| ptx.targets.iter().take_while(|it| it.name != TARGETS[target].name).count() as u32;
        let forms = self.store.ptx_forms(&FormFilter { target: target.map(position), ..filter }).await?;
        Ok(forms.into_iter().map(|(name, at)| (name, &ptx.names[name].forms[at])).collect())
    }

    /// `spelling` keeps the forms that LLVM writes just so, placeholders included.
    pub(super) async fn ptx_records(
        &self,
        opcode: &Opcode,
        target: Option<Target>,
        spelling: Option<&str>,
        paging: Paging,
    ) -> Result<PtxRecords> {
        let ptx = self.catalog.ptx();
        let position = ptx.names.iter().take_while(|it| it.name != opcode.name.name).count();
        let words = opcode.words.iter().map(|&word| word.to_owned()).collect();
        let forms =
            self.ptx_forms(FormFilter { name: Some(position as u32), words, ..FormFilter::default() }, target).await?;
        let operation = opcode.operation();
        let mut groups: BTreeMap<u32, Vec<&Form>> = BTreeMap::new();
        for (name, form) in forms {
            let place =
                self.lineage().surveys[name].get_or_init(|| Survey::new(&ptx.names[name].forms)).0[&form.record];
            let is_wanted = match spelling {
                Some(spelling) => form.opcode == spelling,
                None if opcode.is_whole && !opcode.words.is_empty() => prints(form, opcode),
                None => operation.is_none() || place.operation == operation,
            };
            if is_wanted {
                groups.entry(place.row).or_default().push(form);
            }
        }
        let forms = || groups.values().flatten();
        let mut classes: Vec<&String> = Vec::new();
        let registers = forms().flat_map(|form| &form.operands).filter(|operand| operand.is_register);
        registers.for_each(|it| classes.extend((!classes.contains(&&it.class)).then_some(&it.class)));
        classes.sort_by_cached_key(|class| ptx_text::natural_order(class));
        let patterns = || forms().flat_map(|form| self.patterns_giving(Isa::Ptx, form.record)).map(|it| it.1);
        let (intrinsics, builtins) = self.source_names_of(patterns());
        let placeholders = sorted(forms().flat_map(|form| &form.modifiers)).into_iter();
        let placeholders = placeholders.map(|&it| &ptx.modifiers[it as usize]).filter(|it| it.has_choices());
        Ok(PtxRecords {
            register_classes: classes.into_iter().map(|class| self.named(Isa::Ptx, class)).collect(),
            intrinsics,
            builtins,
            placeholders: placeholders
                .map(|it| Placeholder { name: it.placeholder.clone(), spellings: it.spellings.clone() })
                .collect(),
            counterparts: self.counterparts(patterns()),
            forms: paging.of(groups.values()).map(|forms| self.ptx_form(forms)),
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

/// What is worked out once about a name's forms, of which there may be thousands. By record.
#[derive(Clone)]
pub(super) struct Survey(FxHashMap<u32, FormPlace>);

#[derive(Clone, Copy)]
struct FormPlace {
    /// Forms that print the same syntax under the same requirement share one.
    row: u32,
    operation: Option<&'static str>,
}

impl Survey {
    fn new(forms: &[Form]) -> Self {
        let mut rows: BTreeMap<_, Vec<&Form>> = BTreeMap::new();
        for form in forms {
            // The general forms, whose name a placeholder follows, come first.
            let row = (form.opcode.replace('{', " "), outline(form), &form.sequence, form.requirement);
            rows.entry(row).or_default().push(form);
        }
        let places = (0..).zip(rows.into_values()).flat_map(|(row, alike)| {
            let operation = ptx::operation_of(&alike[0].opcode);
            alike.into_iter().map(move |form| (form.record, FormPlace { row, operation }))
        });
        Self(places.collect())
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
