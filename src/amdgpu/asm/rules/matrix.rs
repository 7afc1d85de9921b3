//! Rules of the matrix instructions and the accumulator registers.

use crate::amdgpu::isa::draft::{Draft, Parsed};
use crate::amdgpu::isa::slot::Slot;
use crate::amdgpu::isa::widths::{matrix_dwords, typed_matrices};
use crate::amdgpu::syntax::register::LDS_DIRECT_CODE;
use crate::diagnostic::Code;
use crate::wording::counted;

pub(super) fn accumulator_write_source(draft: &Draft) -> Parsed<()> {
    let Some((field, _)) = draft
        .register_in(Slot::Src0)
        .filter(|&(field, register)| !register.file.is_vector() && draft.instruction.value(field) != LDS_DIRECT_CODE)
    else {
        return Ok(());
    };
    let message =
        format!("on {} an AGPR can only be written from a VGPR or an inline constant", draft.instruction.chip.name);
    Err(draft.refuse(Code::RegisterFile, field, message).with_help("copy the value to a VGPR first"))
}

pub(super) fn no_constant_accumulator(draft: &Draft) -> Parsed<()> {
    if draft.register_in(Slot::Src2).is_some() {
        return Ok(());
    }
    let message = format!("on {} matrix C cannot be a constant", draft.instruction.chip.name);
    Err(draft
        .refuse_at(Code::InvalidOperand, Slot::Src2, message)
        .with_help("fill the accumulator registers with v_accvgpr_write_b32 first"))
}

pub(super) fn widths_match_types(draft: &Draft) -> Parsed<()> {
    let dwords = |code| matrix_dwords(code, draft.instruction.chip);
    for (matrix, modifier) in typed_matrices(draft.instruction.form) {
        let code = draft.instruction.get(modifier);
        if let Some((field, _)) = draft.register_in(matrix).filter(|(_, register)| register.dwords != dwords(code)) {
            let message =
                format!("with {}:{code} this matrix takes {}", modifier.name(), counted(dwords(code), "register"));
            return Err(draft.refuse(Code::InvalidOperand, field, message).with_help(format!(
                "the 8-bit types (0 and 1) take {} registers, the 6-bit (2 and 3) {}, and the 4-bit (4) {}",
                dwords(0),
                dwords(2),
                dwords(4)
            )));
        }
    }
    Ok(())
}

/// Only a matrix of 4-bit floats may have scales that are not powers of two, and two of them must agree.
pub(super) fn scales_match_types(draft: &Draft) -> Parsed<()> {
    const FP4: u32 = 4;
    let get = |name| draft.instruction.get(name);
    let is_fp4 = |name| draft.instruction.form.field(name).is_none() || get(name) == FP4;
    let (a, b) = (get(Slot::MatrixAScaleFmt), get(Slot::MatrixBScaleFmt));
    let (culprit, message) = match (is_fp4(Slot::MatrixAFmt), is_fp4(Slot::MatrixBFmt)) {
        (false, _) if a != 0 => (Slot::MatrixAScaleFmt, "matrix A can have these scales only if it is MATRIX_FMT_FP4"),
        (_, false) if b != 0 => (Slot::MatrixBScaleFmt, "matrix B can have these scales only if it is MATRIX_FMT_FP4"),
        (true, true) if a != b => (Slot::MatrixBScaleFmt, "two matrices of 4-bit floats must have scales of one type"),
        _ => return Ok(()),
    };
    Err(draft.refuse_at(Code::InvalidValue, culprit, message))
}

pub(super) fn no_partial_overlap(draft: &Draft) -> Parsed<()> {
    let (Some((_, result)), Some((field, addend))) = (draft.register_in(Slot::Vdst), draft.register_in(Slot::Src2))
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
