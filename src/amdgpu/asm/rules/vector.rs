//! Rules of the vector ALU.

use crate::amdgpu::isa::draft::{Draft, Parsed};
use crate::amdgpu::isa::form::Field;
use crate::amdgpu::isa::operand::Select;
use crate::amdgpu::isa::slot::Slot;
use crate::amdgpu::syntax::line::ArgKind;
use crate::amdgpu::syntax::register::{File, LDS_DIRECT_CODE, VECTOR};
use crate::amdgpu::syntax::register_syntax::misaligned;
use crate::catalog::{Flag, ValueType};
use crate::diagnostic::Code;

pub(super) fn lds_direct(draft: &Draft) -> Parsed<()> {
    let (form, chip) = (draft.instruction.form, draft.instruction.chip);
    // Its code is that of a 64-bit literal on some GPUs, so the argument tells them apart.
    let is_it = |field: &&Field| {
        draft.instruction.value(field) == LDS_DIRECT_CODE
            && draft.arg(field).is_some_and(|arg| matches!(arg.kind, ArgKind::Register(_)))
    };
    let Some(field) = form.source_fields().filter(is_it).last() else { return Ok(()) };
    let (code, message) = match () {
        () if chip.gfx90a || chip.generation >= 11 => {
            (Code::RegisterNotOnGpu, format!("{} has no lds_direct", chip.name))
        }
        () if form.flags.any([Flag::Reversed, Flag::Sdwa]) => (
            Code::InvalidOperand,
            "lds_direct cannot be read by SDWA or by an instruction that reverses its operands".to_owned(),
        ),
        () if field.slot != Slot::Src0 => (Code::InvalidOperand, "lds_direct can only be src0".to_owned()),
        () => return Ok(()),
    };
    Err(draft.refuse(code, field, message))
}

pub(super) fn no_half_float_constant(draft: &Draft) -> Parsed<()> {
    let instruction = &draft.instruction;
    let is_one = |field: &&Field| {
        field.source().is_some_and(|source| {
            source.is_constant(instruction, field)
                && source.constants.is_some_and(|constants| constants.value_type == ValueType::F16)
        })
    };
    let Some(field) = instruction.form.source_fields().find(is_one) else { return Ok(()) };
    Err(draft
        .refuse(Code::LiteralNotAllowed, field, format!("{} has no 16-bit inline constants", instruction.chip.name))
        .with_help("move the value into a register first"))
}

pub(super) fn no_integer_clamp(draft: &Draft) -> Parsed<()> {
    if draft.instruction.get(Slot::Clamp) == 0 {
        return Ok(());
    }
    Err(draft.refuse_at(
        Code::ModifierNotOnGpu,
        Slot::Clamp,
        format!("{} cannot clamp an integer result", draft.instruction.chip.name),
    ))
}

/// Elements of `op_sel` and its like that this instruction has no use for must be 0.
pub(super) fn selects(draft: &Draft) -> Parsed<()> {
    let (form, chip) = (draft.instruction.form, draft.instruction.chip);
    if draft.selects == [None; 4] {
        return Ok(());
    }
    let written = |select: Select| draft.selects[select as usize].unwrap_or(0);
    let refuse = |select: Select, why: &str| {
        Err(draft.refuse_at(Code::OperandSelect, select.slot(), format!("{} {why}", select.name())))
    };
    let is_dot = form.has(Flag::Dot);
    if form.has(Flag::Permlane) && written(Select::OpSel) > 3 {
        return refuse(Select::OpSel, "has two elements in this instruction");
    }
    if is_dot && chip.gfx940 {
        let used = [
            (Select::OpSel, written(Select::OpSel) != 0),
            (Select::OpSelHi, draft.selects[Select::OpSelHi as usize].is_some()),
        ];
        return used.into_iter().find(|&(_, is_used)| is_used).map_or(Ok(()), |(select, _)| {
            refuse(select, &format!("cannot be used in a dot product on {}", chip.name))
        });
    }
    if is_dot && chip.generation >= 11 && !form.has(Flag::Vop3p) && written(Select::OpSel) & 3 != 0 {
        return refuse(Select::OpSel, "must be 0 for the two packed sources of a dot product");
    }
    for select in [Select::NegLo, Select::NegHi].into_iter().filter(|_| is_dot || form.traits.is_wmma) {
        let without_bit = select
            .elements(form)
            .iter()
            .enumerate()
            .position(|(index, element)| element.is_none() && written(select) >> index & 1 != 0);
        if let Some(index) = without_bit {
            return refuse(select, &format!("cannot apply to src{index} of this instruction"));
        }
    }
    Ok(())
}

/// Where a source is two 32-bit floats, a scalar register gives only one, so there is no high half to pick.
pub(super) fn scalar_has_one_half(draft: &Draft) -> Parsed<()> {
    let instruction = &draft.instruction;
    let picks_high_half = |field: &&Field| {
        let Some(source) = field.source() else { return false };
        let selects = source.modifiers.map_or(0, |position| instruction.values[usize::from(position)]);
        source.constants.is_some_and(|constants| constants.value_type == ValueType::V2F32)
            && instruction.register(field).is_some_and(|register| !register.file.is_vector() && !register.is_null())
            && selects & (Select::OpSel.bit() | Select::OpSelHi.bit()) != 0
    };
    let Some(field) = instruction.form.source_fields().find(picks_high_half) else { return Ok(()) };
    let message =
        format!("on {} a scalar register gives this instruction one float, for both halves", instruction.chip.name);
    Err(draft.refuse(Code::OperandSelect, field, message).with_help("make its elements of op_sel and op_sel_hi 0"))
}

pub(super) fn dpp_second_source(draft: &Draft) -> Parsed<()> {
    let (instruction, chip) = (&draft.instruction, draft.instruction.chip);
    let Some(field) = instruction.form.field(Slot::Src1).filter(|field| instruction.value(field) & VECTOR == 0) else {
        return Ok(());
    };
    if chip.dpp_scalar_src1 {
        return Ok(());
    }
    Err(draft
        .refuse(Code::InvalidOperand, field, format!("with DPP, src1 must be a VGPR on {}", chip.name))
        .with_help("copy the value to a VGPR first"))
}

pub(super) fn indexed_source_is_vgpr(draft: &Draft) -> Parsed<()> {
    if draft.instruction.get(Slot::Src0) & VECTOR != 0 {
        return Ok(());
    }
    Err(draft.refuse_at(Code::InvalidOperand, Slot::Src0, "the source is indexed by M0, so it must be a VGPR"))
}

pub(super) fn accumulator_is_whole(draft: &Draft) -> Parsed<()> {
    const DWORD: u32 = 6;
    if draft.instruction.get(Slot::DstSel) == DWORD {
        return Ok(());
    }
    Err(draft.refuse_at(
        Code::InvalidValue,
        Slot::DstSel,
        "this instruction adds to its destination, so dst_sel must be DWORD",
    ))
}

pub(super) fn aligned_tuples(draft: &Draft) -> Parsed<()> {
    let instruction = &draft.instruction;
    if instruction.form.packing.aligned.iter().all(|&position| instruction.value_at(position) & 1 == 0) {
        return Ok(());
    }
    let odd = instruction.form.register_fields().find(|(field, source)| source.is_misaligned(instruction.value(field)));
    match odd.and_then(|(field, _)| Some((field, instruction.register(field)?))) {
        Some((field, register)) => Err(misaligned(register, 2, File::Vgpr.size(instruction.chip), draft.span(field))),
        None => Ok(()),
    }
}
