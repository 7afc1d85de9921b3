//! The attribute, channel and parameter that an interpolation reads.

use super::{Category, Description, OperandKind};
use crate::amdgpu::chip::Chip;
use crate::amdgpu::isa::draft::{Draft, Parsed, in_range, numbered};
use crate::amdgpu::isa::family::{Family, Field};
use crate::amdgpu::isa::instruction::Instruction;
use crate::amdgpu::isa::slot::Slot;
use crate::amdgpu::syntax::line::ArgKind;
use crate::amdgpu::syntax::text::Text;
use crate::diagnostic::{Code, Diagnostic};

const CHANNELS: [&str; 4] = ["x", "y", "z", "w"];
const LAST_ATTRIBUTE: i64 = 32;

/// `attr3.y` is one word for two operands. This one reads and prints all of it.
pub(super) struct Attribute;

impl OperandKind for Attribute {
    fn parse(&self, draft: &mut Draft, field: &Field) -> Parsed {
        let Some(arg) = draft.peek().filter(|arg| matches!(arg.kind, ArgKind::Word)) else { return Ok(false) };
        let text = draft.peek_text().to_ascii_lowercase();
        let parts = text.strip_prefix("attr").and_then(|rest| rest.split_once('.'));
        let read = |(number, channel): (&str, &str)| {
            Some((number.parse::<u32>().ok()?, numbered(&CHANNELS).find(|&(name, _)| name == channel)?.1))
        };
        let Some((number, channel)) = parts.and_then(read) else {
            return Err(Diagnostic::new(
                Code::InvalidValue,
                arg.span(),
                format!("`{}` is not an attribute", draft.peek_text()),
            )
            .with_help("write attr, its number, a dot, and x, y, z or w: attr0.x"));
        };
        draft.instruction.form.field(Slot::Attrchan).inspect(|field| draft.instruction.set(field, channel));
        draft.next += 1;
        draft.fill(field, in_range(number.into(), "the attribute's number", 0..=LAST_ATTRIBUTE, arg.span())?)
    }

    fn print(&self, instruction: &Instruction, field: &Field, out: &mut Text) {
        out.push_str("attr");
        out.push_decimal(instruction.value(field));
        out.extend([".", CHANNELS[instruction.get(Slot::Attrchan) as usize & 3]]);
    }

    fn prints_from_own_bits(&self, _: &Field) -> bool {
        false
    }

    fn meaning(&self, instruction: &Instruction, field: &Field) -> String {
        format!("attribute {}", instruction.value(field))
    }

    fn describe(&self, _: &Family, _: &Field, _: &Chip) -> Description {
        Description::new(
            Category::Immediate,
            "attrN.c",
            format!("An attribute from attr0 to attr{LAST_ATTRIBUTE}, and its channel: .x, .y, .z or .w."),
        )
    }
}

pub(super) struct Channel;

impl OperandKind for Channel {
    fn parse(&self, _: &mut Draft, _: &Field) -> Parsed {
        Ok(true)
    }

    fn print(&self, _: &Instruction, _: &Field, _: &mut Text) {}

    fn meaning(&self, instruction: &Instruction, field: &Field) -> String {
        format!("channel {} of the attribute", CHANNELS[instruction.value(field) as usize & 3])
    }

    fn describe(&self, _: &Family, _: &Field, _: &Chip) -> Description {
        let rows = numbered(&CHANNELS).map(|(name, code)| (code, format!(".{name}"), format!("component {code}")));
        Description::new(Category::Immediate, "", "The attribute's channel, written after its number.")
            .with_values(rows)
    }
}

pub(super) struct Parameter;

const PARAMETERS: [(&str, &str); 3] = [
    ("p10", "the second vertex's value less the first's"),
    ("p20", "the third vertex's value less the first's"),
    ("p0", "the first vertex's value"),
];

impl OperandKind for Parameter {
    fn parse(&self, draft: &mut Draft, field: &Field) -> Parsed {
        PARAMETERS
            .iter()
            .position(|(name, _)| draft.take_word(name))
            .map_or(Ok(false), |code| draft.fill(field, code as u32))
    }

    fn print(&self, instruction: &Instruction, field: &Field, out: &mut Text) {
        match PARAMETERS.get(instruction.value(field) as usize) {
            Some((name, _)) => out.push_str(name),
            None => out.push_str(&format!("invalid_param_{}", instruction.value(field))),
        }
    }

    fn meaning(&self, instruction: &Instruction, field: &Field) -> String {
        PARAMETERS.get(instruction.value(field) as usize).map_or("no parameter", |(_, meaning)| meaning).to_owned()
    }

    fn describe(&self, _: &Family, _: &Field, _: &Chip) -> Description {
        let rows = PARAMETERS.iter().enumerate().map(|(code, (name, meaning))| (code, name, meaning));
        Description::new(Category::Immediate, "p0|p10|p20", "One of the parameters p0, p10 and p20.").with_values(rows)
    }
}
