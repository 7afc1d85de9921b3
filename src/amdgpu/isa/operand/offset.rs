//! The constant offsets of memory instructions.

use std::ops::RangeInclusive;

use super::{Category, Description, OperandKind, Validity};
use crate::amdgpu::chip::Chip;
use crate::amdgpu::isa::draft::{Draft, Parsed};
use crate::amdgpu::isa::family::{Family, Field};
use crate::amdgpu::isa::form::Form;
use crate::amdgpu::isa::instruction::Instruction;
use crate::amdgpu::syntax::text::{Text, sign_extend};
use crate::catalog::Flag;
use crate::diagnostic::{Code, Diagnostic};

fn signed(width: u32) -> RangeInclusive<i64> {
    -(1 << width >> 1)..=((1 << width) - 1) >> 1
}

fn unsigned(width: u32) -> RangeInclusive<i64> {
    0..=(1 << width) - 1
}

fn describe_range(syntax: &str, category: Category, unit: &str, range: RangeInclusive<i64>) -> Description {
    Description::new(
        category,
        syntax,
        format!("A number of {unit} added to the address, from {} to {}.", range.start(), range.end()),
    )
}

/// From gfx12 on, a buffer's offset has the signed field of the other memory instructions, and must not be negative.
struct BufferSign;

impl BufferSign {
    fn of(form: &Family, chip: &Chip) -> Option<&'static dyn Validity> {
        (form.traits.is_buffer && chip.generation >= 12).then_some(&Self)
    }
}

impl Validity for BufferSign {
    fn is_valid(&self, instruction: &Instruction, field: &Field) -> bool {
        instruction.value(field) & !(field.placed >> 1) == 0
    }
}

/// `offset:N` in DS, buffer and flat instructions.
pub(super) struct VectorOffset;

impl VectorOffset {
    fn range(form: &Family, field: &Field, chip: &Chip) -> RangeInclusive<i64> {
        match form.traits.is_flat {
            true if !chip.flat_offsets => 0..=0,
            false if form.traits.has_signed_offset => unsigned(field.width() - 1),
            _ if form.traits.has_signed_offset => signed(field.width()),
            // A plain flat address has the field of the signed forms, but must leave its top bit clear.
            true => unsigned(field.width().saturating_sub(1)),
            false => unsigned(field.width()),
        }
    }

    fn offset(instruction: &Instruction, field: &Field) -> i32 {
        let value = instruction.value(field);
        if instruction.form.traits.has_signed_offset && value != 0 {
            sign_extend(value, field.width())
        } else {
            value as i32
        }
    }
}

impl OperandKind for VectorOffset {
    fn parse(&self, draft: &mut Draft, field: &Field) -> Parsed {
        let (form, chip) = (draft.instruction.form, draft.instruction.chip);
        let value =
            draft.take_named("offset").or_else(|| form.traits.is_flat.then(|| draft.take_named("inst_offset"))?);
        let Some(value) = value else { return Ok(false) };
        let range = Self::range(form, field, chip);
        match value.only_number("the offset", range) {
            Ok(offset) => draft.fill(field, offset & field.placed),
            Err(refusal) if refusal.kind() == Code::OutOfRange && form.traits.is_flat && !chip.flat_offsets => {
                Err(Diagnostic::new(
                    Code::ModifierNotOnGpu,
                    draft.last_span(),
                    format!("flat instructions have no offset on {}", chip.name),
                )
                .with_help("add it to the address first"))
            }
            Err(refusal) => Err(refusal),
        }
    }

    fn print(&self, instruction: &Instruction, field: &Field, out: &mut Text) {
        if instruction.value(field) != 0 {
            out.push_str("offset:");
            out.push_decimal(Self::offset(instruction, field));
        }
    }

    fn outlook(&self, form: &Form, _: &Chip) -> Option<[bool; 2]> {
        Some([form.traits.has_signed_offset, form.traits.is_buffer])
    }

    fn hides_zero(&self, _: &Family, _: &Field) -> bool {
        true
    }

    fn meaning(&self, instruction: &Instruction, field: &Field) -> String {
        format!("adds {} bytes to the address", Self::offset(instruction, field))
    }

    fn is_on_gpu(&self, form: &Family, field: &Field, chip: &Chip) -> bool {
        *Self::range(form, field, chip).end() != 0
    }

    fn describe(&self, form: &Family, field: &Field, chip: &Chip) -> Description {
        match Self::range(form, field, chip) {
            range if *range.end() == 0 => Description::not_on(chip, "offset:0"),
            range => describe_range("offset:N", Category::Modifier, "bytes", range),
        }
    }

    fn validity(&self, form: &Family, chip: &Chip) -> Option<&dyn Validity> {
        BufferSign::of(form, chip)
    }

    fn sample(&self, form: &Family, chip: &Chip) -> u32 {
        if form.traits.is_flat && !chip.flat_offsets || form.has(Flag::Gws) { 0 } else { 16 }
    }
}

/// A scalar memory instruction's offset, where it is an operand.
pub(super) struct ScalarOffset;

impl ScalarOffset {
    /// gfx8 has the field of gfx9, but only 20 unsigned bits of it.
    fn range(form: &Family, field: &Field, chip: &Chip) -> RangeInclusive<i64> {
        match chip.generation {
            ..=7 => unsigned(field.width()),
            8 => unsigned(20),
            _ if form.traits.is_buffer => unsigned(field.width().saturating_sub(1)),
            _ => signed(field.width()),
        }
    }

    fn offset(instruction: &Instruction, field: &Field) -> i64 {
        match (instruction.chip.generation, instruction.value(field)) {
            (..=7, value) | (_, value @ 0) => value.into(),
            (8, value) => (value & 0xf_ffff).into(),
            (_, value) => sign_extend(value, field.width()).into(),
        }
    }

    fn unit(chip: &Chip) -> &'static str {
        if chip.generation <= 7 { "dwords" } else { "bytes" }
    }
}

impl OperandKind for ScalarOffset {
    fn parse(&self, draft: &mut Draft, field: &Field) -> Parsed {
        let offset =
            draft.take_integer("the offset", Self::range(draft.instruction.form, field, draft.instruction.chip))?;
        offset.map_or(Ok(false), |offset| draft.fill(field, offset & field.placed))
    }

    fn print(&self, instruction: &Instruction, field: &Field, out: &mut Text) {
        let offset = Self::offset(instruction, field);
        if offset < 0 {
            out.push('-');
        }
        out.push_hex(offset.unsigned_abs());
    }

    fn meaning(&self, instruction: &Instruction, field: &Field) -> String {
        format!("adds {} {} to the address", Self::offset(instruction, field), Self::unit(instruction.chip))
    }

    fn describe(&self, form: &Family, field: &Field, chip: &Chip) -> Description {
        describe_range("offset", Category::Immediate, Self::unit(chip), Self::range(form, field, chip))
    }

    fn validity(&self, form: &Family, chip: &Chip) -> Option<&dyn Validity> {
        BufferSign::of(form, chip)
    }

    fn spelt_bits(&self, _: &Family, _: &Field, chip: &Chip) -> u32 {
        if chip.generation == 8 { 0xf_ffff } else { u32::MAX }
    }

    fn sample(&self, form: &Family, chip: &Chip) -> u32 {
        // gfx7's long form is only chosen for an offset that the short one cannot hold.
        if chip.generation == 7 && form.dwords == 2 { 0x1000 } else { 0x10 }
    }
}

/// The same offset as `offset:N`, after a register that is added too.
pub(super) struct NamedScalarOffset;

impl OperandKind for NamedScalarOffset {
    fn parse(&self, draft: &mut Draft, field: &Field) -> Parsed {
        let Some(value) = draft.take_named("offset") else { return Ok(false) };
        let offset = value
            .only_number("the offset", ScalarOffset::range(draft.instruction.form, field, draft.instruction.chip))?;
        draft.fill(field, offset & field.placed)
    }

    fn print(&self, instruction: &Instruction, field: &Field, out: &mut Text) {
        out.push_str("offset:");
        ScalarOffset.print(instruction, field, out);
    }

    fn meaning(&self, instruction: &Instruction, field: &Field) -> String {
        ScalarOffset.meaning(instruction, field)
    }

    fn describe(&self, form: &Family, field: &Field, chip: &Chip) -> Description {
        describe_range("offset:N", Category::Modifier, "bytes", ScalarOffset::range(form, field, chip))
    }

    fn validity(&self, form: &Family, chip: &Chip) -> Option<&dyn Validity> {
        BufferSign::of(form, chip)
    }

    fn sample(&self, _: &Family, _: &Chip) -> u32 {
        0x10
    }
}
