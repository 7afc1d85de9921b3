//! The target and the four sources of an export.

use std::ops::RangeInclusive;

use super::{Category, Description, OperandKind};
use crate::amdgpu::chip::Chip;
use crate::amdgpu::isa::draft::{Draft, Parsed};
use crate::amdgpu::isa::family::{Family, Field};
use crate::amdgpu::isa::instruction::Instruction;
use crate::amdgpu::isa::slot::Slot;
use crate::amdgpu::syntax::line::ArgKind;
use crate::amdgpu::syntax::register::{File, Half, Register, VECTOR};
use crate::amdgpu::syntax::text::Text;
use crate::diagnostic::{Code, Diagnostic};
use crate::wording::listed;

/// A run of targets: name, first code, how many (numbered from 0 if more than one), and what they are.
type Targets = (&'static str, u32, u32, &'static str);

fn targets(chip: &Chip) -> impl Iterator<Item = Targets> + Clone {
    let all: [(Targets, RangeInclusive<u8>); _] = [
        (("mrt", 0, 8, "a colour target"), 6..=u8::MAX),
        (("mrtz", 8, 1, "the depth target"), 6..=u8::MAX),
        (("null", 9, 1, "no target"), 6..=10),
        (("pos", 12, if chip.generation >= 10 { 5 } else { 4 }, "a vertex position"), 6..=u8::MAX),
        (("prim", 20, 1, "the primitive's data"), 10..=u8::MAX),
        (("dual_src_blend", 21, 2, "a source for dual-source blending"), 11..=u8::MAX),
        (("param", 32, 32, "a vertex parameter"), 6..=10),
        (("param", 32, 32, "a vertex parameter"), 13..=u8::MAX),
    ];
    all.into_iter().filter(|(_, generations)| generations.contains(&chip.generation)).map(|(targets, _)| targets)
}

fn target(code: u32, chip: &Chip) -> Option<(String, &'static str)> {
    let (name, first, count, about) =
        targets(chip).find(|&(_, first, count, _)| (first..first + count).contains(&code))?;
    Some((if count > 1 { format!("{name}{}", code - first) } else { name.to_owned() }, about))
}

fn range_text((name, _, count, _): Targets) -> String {
    if count > 1 { format!("{name}0…{name}{}", count - 1) } else { name.to_owned() }
}

pub(super) struct ExportTarget;

impl OperandKind for ExportTarget {
    fn parse(&self, draft: &mut Draft, field: &Field) -> Parsed {
        let (Some(arg), text, chip) = (draft.peek(), draft.peek_text(), draft.instruction.chip) else {
            return Ok(false);
        };
        let Some(code) =
            (0..64).find(|&code| target(code, chip).is_some_and(|(name, _)| name.eq_ignore_ascii_case(text)))
        else {
            return Err(Diagnostic::new(
                Code::InvalidValue,
                arg.span(),
                format!("`{text}` is not an export target on {}", chip.name),
            )
            .with_help(format!("use {}", listed(targets(chip).map(range_text), "or"))));
        };
        draft.next += 1;
        draft.fill(field, code)
    }

    fn print(&self, instruction: &Instruction, field: &Field, out: &mut Text) {
        let code = instruction.value(field);
        out.push_str(
            &target(code, instruction.chip).map_or_else(|| format!("invalid_target_{code}"), |(name, _)| name),
        );
    }

    fn meaning(&self, instruction: &Instruction, field: &Field) -> String {
        target(instruction.value(field), instruction.chip)
            .map_or_else(|| "no target of this GPU".to_owned(), |(name, about)| format!("{name}, {about}"))
    }

    fn describe(&self, _: &Family, _: &Field, chip: &Chip) -> Description {
        let codes = |(_, first, count, _): Targets| {
            if count > 1 { format!("{first}–{}", first + count - 1) } else { first.to_string() }
        };
        Description::new(Category::Immediate, "target", "Where the data goes.")
            .with_values(targets(chip).map(|run| (codes(run), range_text(run), run.3)))
    }
}

const SOURCES: [Slot; 4] = [Slot::Src0, Slot::Src1, Slot::Src2, Slot::Src3];

/// A VGPR or `off`. Which are on is the field `en`, which the text does not show.
pub(super) struct ExportSource;

impl OperandKind for ExportSource {
    fn register(&self, instruction: &Instruction, field: &Field) -> Option<Register> {
        let component = SOURCES.iter().position(|name| *name == field.slot)?;
        // A compressed export has two components in each register.
        let holder = SOURCES[if instruction.get(Slot::Compr) != 0 { component / 2 } else { component }];
        (instruction.get(Slot::En) >> component & 1 != 0)
            .then(|| Register::new(File::Vgpr, instruction.get(holder) as u8, 1))
    }

    fn parse(&self, draft: &mut Draft, field: &Field) -> Parsed {
        match draft.peek().filter(|arg| arg.modifiers == 0).map(|arg| arg.kind) {
            Some(ArgKind::Register(Register { file: File::Vgpr, index, dwords: 1, half: Half::Whole })) => {
                draft.next += 1;
                draft.fill(field, u32::from(index) | VECTOR)
            }
            _ => Ok(draft.take_word("off")),
        }
    }

    fn print(&self, instruction: &Instruction, field: &Field, out: &mut Text) {
        match self.register(instruction, field) {
            Some(register) => register.print(out),
            None => out.push_str("off"),
        }
    }

    fn prints_from_own_bits(&self, _: &Field) -> bool {
        false
    }

    fn meaning(&self, instruction: &Instruction, field: &Field) -> String {
        format!("vector register v{}, if `en` enables it", instruction.value(field) & 0xff)
    }

    fn describe(&self, _: &Family, field: &Field, _: &Chip) -> Description {
        Description::new(Category::Register, &field.name, "A VGPR, or off to leave this component out.")
    }
}

/// Sets `en` from the sources that are not `off`, and moves a compressed export's two into place.
pub(crate) fn enable_sources(instruction: &mut Instruction) {
    let form = instruction.form;
    let mut sources = SOURCES.map(|name| instruction.get(name));
    let mut enabled = sources.map(|source| source != 0);
    if instruction.get(Slot::Compr) != 0 {
        sources = [sources[0], sources[2], 0, 0];
        enabled = [enabled[0], enabled[0], enabled[2], enabled[2]];
    }
    let enabled = enabled.into_iter().rev().fold(0, |bits, is_on| bits << 1 | u32::from(is_on));
    for (name, value) in SOURCES.into_iter().zip(sources).chain([(Slot::En, enabled)]) {
        form.field(name).inspect(|field| instruction.set(field, value));
    }
}
