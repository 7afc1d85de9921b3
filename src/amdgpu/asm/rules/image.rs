//! Rules of the image instructions.

use crate::amdgpu::isa::draft::{Draft, Parsed};
use crate::amdgpu::isa::instruction::Instruction;
use crate::amdgpu::isa::operand::DIMENSIONS;
use crate::amdgpu::isa::slot::Slot;
use crate::amdgpu::isa::widths::{address_fields, data_field, dwords_of, image_address_dwords, image_data_dwords};
use crate::diagnostic::{Code, Diagnostic};
use crate::wording::counted;

pub(super) fn has_dimension(draft: &Draft) -> Parsed<()> {
    if draft.instruction.form.field(Slot::Dim).is_none_or(|field| draft.was_written(field)) {
        return Ok(());
    }
    let end = draft.line.text.trim_end().len();
    Err(Diagnostic::new(Code::MissingOperand, end..end, "from gfx10 on, an image instruction needs `dim`")
        .with_help("add one such as dim:SQ_RSRC_IMG_2D after dmask"))
}

pub(super) fn is_multisampled(draft: &Draft) -> Parsed<()> {
    if DIMENSIONS[draft.instruction.get(Slot::Dim) as usize & 7].name.contains("MSAA") {
        return Ok(());
    }
    Err(draft
        .refuse_at(Code::ImageModifier, Slot::Dim, "this instruction reads multisampled images only")
        .with_help("use dim:2D_MSAA or dim:2D_MSAA_ARRAY"))
}

/// The dwords of data that the modifiers call for, where the operand has another number.
fn wrong_data_size(instruction: &Instruction) -> Option<u8> {
    let wanted = image_data_dwords(instruction, instruction.form.image.as_ref()?);
    (dwords_of(data_field(instruction.form)?) != wanted).then_some(wanted)
}

/// Likewise for the address, with the number that it has.
fn wrong_address_size(instruction: &Instruction) -> Option<(u8, u8)> {
    let form = instruction.form;
    let wanted = image_address_dwords(instruction, form.image.as_ref().filter(|_| form.field(Slot::Dim).is_some())?);
    let given: u8 = address_fields(form).map(dwords_of).sum();
    // Before there were tuples of every width, 5 to 7 addresses were written as 8.
    let is_padded = address_fields(form).count() == 1 && matches!((wanted, given), (5..=7, 8) | (13.., 16));
    (given != wanted && !is_padded).then_some((wanted, given))
}

pub(crate) fn sizes_fit(instruction: &Instruction) -> bool {
    instruction.form.image.as_ref().is_none_or(|image| image.bvh)
        || wrong_data_size(instruction).is_none() && wrong_address_size(instruction).is_none()
}

pub(super) fn data_size(draft: &Draft) -> Parsed<()> {
    let (Some(wanted), Some(field)) = (wrong_data_size(&draft.instruction), data_field(draft.instruction.form)) else {
        return Ok(());
    };
    let message = format!("the data is {}, but the modifiers call for {wanted}", counted(dwords_of(field), "register"));
    let packing = if draft.instruction.chip.packed_d16 { ", half as many with d16" } else { "" };
    Err(draft
        .refuse(Code::ImageSize, field, message)
        .with_help(format!("it takes one for each bit of dmask (four in a gather){packing}, and one more with tfe")))
}

pub(super) fn address_size(draft: &Draft) -> Parsed<()> {
    let Some((wanted, given)) = wrong_address_size(&draft.instruction) else { return Ok(()) };
    let spans = address_fields(draft.instruction.form).map(|field| draft.span(field));
    let span = spans.reduce(|first, next| first.start..next.end).unwrap_or_default();
    let message = format!(
        "the address is {}, but this instruction with this dim and a16 takes {wanted}",
        counted(given, "register")
    );
    Err(Diagnostic::new(Code::ImageSize, span, message).with_help(
        "it holds any offset, bias and compare value, any gradients, the coordinates, and any level of detail",
    ))
}

pub(super) fn ray_precision(draft: &Draft) -> Parsed<()> {
    let needs_a16 = draft.instruction.form.image.as_ref().is_some_and(|image| image.a16);
    if needs_a16 == (draft.instruction.get(Slot::A16) != 0) {
        return Ok(());
    }
    let message = format!("an address of this size holds a {}-bit ray direction", if needs_a16 { 16 } else { 32 });
    Err(draft.refuse_at(Code::ImageSize, Slot::A16, message).with_help(if needs_a16 {
        "add a16"
    } else {
        "leave a16 out"
    }))
}

pub(super) fn atomic_mask(draft: &Draft) -> Parsed<()> {
    if matches!(draft.instruction.get(Slot::Dmask), 0x1 | 0x3 | 0xf) {
        return Ok(());
    }
    Err(draft.refuse_at(Code::ImageModifier, Slot::Dmask, "an atomic's dmask must be 0x1, 0x3 or 0xf").with_help(
        "0x1 is a 32-bit value, 0x3 a 64-bit one or a 32-bit compare and swap, and 0xf a 64-bit compare and swap",
    ))
}

pub(super) fn gather_mask(draft: &Draft) -> Parsed<()> {
    if draft.instruction.get(Slot::Dmask).is_power_of_two() {
        return Ok(());
    }
    Err(draft
        .refuse_at(Code::ImageModifier, Slot::Dmask, "a gather reads one component, so its dmask must have one bit")
        .with_help("use 0x1, 0x2, 0x4 or 0x8"))
}

pub(super) fn tensor_descriptor(draft: &Draft) -> Parsed<()> {
    if draft.instruction.get(Slot::R128) == 0 {
        return Ok(());
    }
    Err(draft.refuse_at(Code::ImageModifier, Slot::R128, "a tensor instruction cannot have r128"))
}
