//! Rules of the matrix instructions and the accumulator registers.

use crate::amdgpu::Code;
use crate::amdgpu::draft::{Draft, Parsed};
use crate::amdgpu::register::LDS_DIRECT_CODE;
use crate::amdgpu::widths::matrix_dwords;
use crate::wording::counted;

pub(super) fn accumulator_write_source(draft: &Draft) -> Parsed<()> {
    let Some((field, _)) = draft
        .named_register("src0")
        .filter(|&(field, register)| !register.file.is_vector() && draft.instruction.value(field) != LDS_DIRECT_CODE)
    else {
        return Ok(());
    };
    let message =
        format!("on {} an AGPR can only be written from a VGPR or an inline constant", draft.instruction.chip.name);
    Err(draft.refuse(Code::RegisterFile, field, message).with_help("copy the value to a VGPR first"))
}

pub(super) fn no_constant_accumulator(draft: &Draft) -> Parsed<()> {
    if draft.named_register("src2").is_some() {
        return Ok(());
    }
    let message = format!("on {} matrix C cannot be a constant", draft.instruction.chip.name);
    Err(draft
        .refuse_at(Code::InvalidOperand, "src2", message)
        .with_help("fill the accumulator registers with v_accvgpr_write_b32 first"))
}

pub(super) fn widths_match_types(draft: &Draft) -> Parsed<()> {
    for (matrix, modifier) in [("src0", "cbsz"), ("src1", "blgp")] {
        let code = draft.instruction.get(modifier);
        if let Some((field, _)) =
            draft.named_register(matrix).filter(|(_, register)| register.dwords != matrix_dwords(code))
        {
            let message =
                format!("with {modifier}:{code} this matrix takes {}", counted(matrix_dwords(code), "register"));
            return Err(draft
                .refuse(Code::InvalidOperand, field, message)
                .with_help(format!("{modifier} 0 and 1 take 8 registers, 2 and 3 take 6, and 4 takes 4")));
        }
    }
    Ok(())
}

pub(super) fn no_partial_overlap(draft: &Draft) -> Parsed<()> {
    let (Some((_, result)), Some((field, addend))) = (draft.named_register("vdst"), draft.named_register("src2"))
    else {
        return Ok(());
    };
    if result.dwords <= 4 || result == addend || !result.overlaps(addend) {
        return Ok(());
    }
    Err(draft
        .refuse(Code::RegisterOverlap, field, format!("{addend} partly overlaps the destination {result}"))
        .with_help("matrix C must be the destination itself, or share no register with it"))
}
