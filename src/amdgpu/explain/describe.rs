//! What a record and an operand class take on one GPU, in words for the pages.

use crate::amdgpu::isa::Target;
use crate::amdgpu::isa::form::{Field, Form};
use crate::amdgpu::isa::operand::{Accepts, Category, Description, Kind};
use crate::amdgpu::isa::pattern::{Pattern, Step};
use crate::amdgpu::isa::slot::Slot;
use crate::catalog::{ClassId, RecordId};

#[derive(Debug, Clone)]
pub struct RecordDescription {
    /// `ds_read2_b32 vdst, addr [offset0:N] [offset1:N] [gds]`.
    pub syntax: String,
    /// In the order that they are written. Modifiers that this GPU refuses are left out.
    pub operands: Vec<OperandDescription>,
}

#[derive(Debug, Clone)]
pub struct OperandDescription {
    pub name: String,
    pub class: ClassId,
    pub is_written_to: bool,
    /// A result that is read too, as in `v_fmac_f32`, has both flags.
    pub is_read: bool,
    pub is_optional: bool,
    pub description: Description,
}

type Described<'a> = (&'a Step, Option<(&'a Field, Description)>);

impl Step {
    pub fn fixed_text(&self) -> String {
        match self {
            Self::Token(text) => text.clone(),
            Self::Register(register) => register.to_string(),
            _ => String::new(),
        }
    }
}

impl Target {
    fn takes(&self, form: &Form, field: &Field) -> bool {
        !matches!(field.kind, Kind::Other(kind) if !kind.is_on_gpu(form, field, &self.chip))
    }

    pub(crate) fn describe_step<'f>(&self, form: &'f Form, step: &Step) -> Option<(&'f Field, Description)> {
        let (Step::Source { position, .. } | Step::Other { position, .. }) = step else { return None };
        let field = &form.fields[usize::from(*position)];
        match (&field.kind, step) {
            (Kind::Source(source), Step::Source { accepts, .. }) => {
                Some((field, source.describe(accepts, form, field, &self.chip)))
            }
            (Kind::Other(kind), _) => Some((field, kind.describe(form, field, &self.chip))),
            _ => None,
        }
    }

    /// A pattern's steps with their descriptions, without those that are only another place for one operand.
    fn visible_steps<'a>(&'a self, pattern: &'a Pattern) -> Vec<Described<'a>> {
        let mut steps: Vec<_> =
            pattern.steps.iter().map(|step| (step, self.describe_step(&pattern.form, step))).collect();
        if let Some(early) = steps
            .iter()
            .position(|(_, described)| described.as_ref().is_some_and(|(field, _)| field.slot == Slot::Format))
        {
            steps.remove(early);
        }
        steps.retain(|(_, described)| {
            described.as_ref().is_none_or(|(field, found)| self.takes(&pattern.form, field) && !found.syntax.is_empty())
        });
        steps
    }

    pub(crate) fn syntax(&self, pattern: &Pattern) -> String {
        self.syntax_of_steps(pattern, &self.visible_steps(pattern))
    }

    fn syntax_of_steps(&self, pattern: &Pattern, steps: &[Described]) -> String {
        let record = &self.isa().records[pattern.form.record];
        let mut syntax = format!("{}{}", self.isa().name(record.mnemonic), record.suffix.text());
        let mut separator = " ";
        for (step, described) in steps {
            let (text, is_operand) = match described {
                Some((_, description)) => (description.syntax.clone(), description.category != Category::Modifier),
                None => (
                    step.fixed_text(),
                    matches!(step, Step::Register(_)) || matches!(step.fixed_text().as_str(), "off" | "["),
                ),
            };
            syntax += if text == "]" {
                ""
            } else if is_operand {
                separator
            } else {
                " "
            };
            syntax += &if matches!(step, Step::Other { is_optional: true, .. }) && text != "dim:NAME" {
                format!("[{text}]")
            } else {
                text.clone()
            };
            separator = if text == "[" {
                ""
            } else if text == pattern.form.second_mnemonic {
                " "
            } else {
                ", "
            };
        }
        syntax
    }

    /// The row that spells a record most fully: with `vcc`, where that may be left out.
    fn pattern_of(&self, record: RecordId) -> Option<&Pattern> {
        let patterns = self.patterns(self.isa().records[record].mnemonic);
        patterns.list.iter().filter(|pattern| pattern.form.record == record).max_by_key(|pattern| pattern.steps.len())
    }

    /// `None` where this GPU cannot assemble the record in any mode.
    pub fn describe(&self, record: RecordId) -> Option<RecordDescription> {
        let target = self.in_mode_for(record)?;
        let (pattern, ties) = (target.pattern_of(record)?, &self.isa().shapes[self.isa().records[record].shape].ties);
        let operand = |(step, described): Described| {
            let (field, description) = described?;
            let partner =
                ties.iter().flat_map(|&(a, b)| [(a, b), (b, a)]).find(|&(own, _)| usize::from(own) == field.position());
            let partner = partner.and_then(|(_, other)| target.form(record).fields.get(usize::from(other)));
            Some(OperandDescription {
                name: field.name.clone(),
                class: field.class,
                is_written_to: field.is_result || partner.is_some_and(|partner| partner.is_result),
                // DPP's `old` only says that a lane which writes nothing keeps its value.
                is_read: !field.is_result || partner.is_some_and(|partner| partner.slot != Slot::Old),
                is_optional: matches!(step, Step::Other { is_optional: true, .. }) && field.slot != Slot::Dim,
                description,
            })
        };
        let steps = target.visible_steps(pattern);
        Some(RecordDescription {
            syntax: target.syntax_of_steps(pattern, &steps),
            operands: steps.into_iter().filter_map(operand).collect(),
        })
    }

    /// What a class takes, as the first of this GPU's instructions that use it has it. A modifier's range
    /// can differ from one format to another. `None` where no instruction here takes the class.
    pub fn describe_class(&self, class: ClassId) -> Option<Description> {
        let isa = self.isa();
        let uses: Vec<bool> = isa
            .shapes
            .iter()
            .map(|shape| shape.operands.iter().any(|&operand| isa.operands[operand].class == class))
            .collect();
        let mut seen = vec![false; uses.len()];
        let mut records = isa.records.entries().filter(|(_, record)| {
            uses[record.shape.index()]
                && record.assembles
                && self.has_record(record)
                && !std::mem::replace(&mut seen[record.shape.index()], true)
        });
        records.find_map(|(id, _)| {
            let form = self.form(id);
            let mut description = form.fields.iter().filter(|field| field.class == class).find_map(|field| {
                // A class with modifiers describes the source that they wrap.
                let shown = form
                    .field_named(field.name.trim_end_matches("_modifiers"))
                    .filter(|_| !field.is_written)
                    .unwrap_or(field);
                match &shown.kind {
                    Kind::Source(source) => Some(source.describe(
                        &Accepts::new(isa, &isa.classes[class], source, &self.chip),
                        form,
                        shown,
                        &self.chip,
                    )),
                    Kind::Other(kind) => self.takes(form, shown).then(|| kind.describe(form, shown, &self.chip)),
                    Kind::Hidden => None,
                }
            })?;
            if matches!(description.category, Category::Register | Category::Source) {
                description.syntax.clear();
            }
            Some(description)
        })
    }

    /// What makes a record browse-only, in words, if this program does not know all of it.
    pub fn unknown_part(&self, record: RecordId) -> Option<&str> {
        self.form(record).unknown_part.as_deref()
    }
}
