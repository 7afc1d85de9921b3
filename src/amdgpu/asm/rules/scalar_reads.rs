//! How many literals and scalar values one instruction can read.

use smallvec::SmallVec;

use crate::amdgpu::isa::draft::{Draft, Parsed};
use crate::amdgpu::isa::form::{Field, Form};
use crate::amdgpu::isa::instruction::Instruction;
use crate::amdgpu::isa::slot::Slot;
use crate::amdgpu::syntax::constant;
use crate::amdgpu::syntax::register::{LDS_DIRECT_CODE, Register, VECTOR};
use crate::catalog::Flag;
use crate::diagnostic::{Code, Diagnostic};
use crate::wording::listed;

#[inline]
pub(super) fn literals(draft: &Draft) -> Parsed<()> {
    let (Some(first), form, chip) = (draft.first_literal, draft.instruction.form, draft.instruction.chip) else {
        return Ok(());
    };
    if form.traits.is_vop3 && !chip.vop3_literal || form.dwords > 2 && form.mandatory_literal == 0 {
        let message = format!(
            "`{}` is no inline constant, and this encoding cannot carry a literal on {}",
            draft.text(first),
            chip.name
        );
        return Err(draft
            .refuse(Code::LiteralNotAllowed, first, message)
            .with_help("move the value into a register first"));
    }
    let Some(other) = draft.other_literal else { return Ok(()) };
    let message = format!(
        "`{}` and `{}` are two different literals, and an instruction has room for one",
        draft.text(first),
        draft.text(other)
    );
    Err(draft.refuse(Code::TooManyLiterals, other, message).with_help("move one of them into a register first"))
}

/// One value on the constant bus. Operands that name the same one share it.
#[derive(Clone, Copy, PartialEq)]
enum Read {
    Register(Register),
    /// Of this many dwords, as the operand reads it.
    Literal(u32),
}

fn read_by(instruction: &Instruction, field: &Field) -> Option<Read> {
    let code = instruction.value(field);
    if code & VECTOR != 0 {
        return None;
    }
    if instruction.is_literal(code) {
        return Some(Read::Literal(constant::width(field.source()?.constants?.value_type).div_ceil(32)));
    }
    instruction.register(field).filter(|register| !register.is_null() && code != LDS_DIRECT_CODE).map(Read::Register)
}

fn limit(form: &Form, generation: u8) -> usize {
    if generation < 10 || generation < 13 && form.has(Flag::WideShift) { 1 } else { 2 }
}

/// The rules about `lds_direct`, literals and the constant bus, with one look at the sources that settles most lines.
pub(super) fn vector_alu_sources(draft: &Draft) -> Parsed<()> {
    let (instruction, form) = (&draft.instruction, draft.instruction.form);
    let is_scalar = |code: u32| (code & VECTOR == 0) & !constant::is_inline_integer(code);
    let always = usize::from(form.implicit_scalar.is_some()) + usize::from(form.mandatory_literal > 0);
    let count = |(most, has_lds), code| (most + usize::from(is_scalar(code)), has_lds | (code == LDS_DIRECT_CODE));
    let (most, has_lds_direct) = instruction.source_codes().fold((always, false), count);
    if has_lds_direct {
        super::vector::lds_direct(draft)?;
    }
    literals(draft)?;
    if most < 2 { Ok(()) } else { constant_bus(draft) }
}

#[inline(never)]
fn constant_bus(draft: &Draft) -> Parsed<()> {
    let instruction = &draft.instruction;
    let (form, chip) = (instruction.form, instruction.chip);
    let mut reads = SmallVec::<[(Read, Option<&Field>); 8]>::new();
    reads.extend(form.implicit_scalar.map(|register| (Read::Register(register), None)));
    if form.mandatory_literal > 0 {
        reads.push((Read::Literal(form.mandatory_literal.into()), form.field(Slot::Imm)));
    }
    for field in form.source_fields() {
        if let Some(read) = read_by(instruction, field).filter(|read| reads.iter().all(|(other, _)| other != read)) {
            reads.push((read, Some(field)));
        }
    }
    if reads.len() < 2 || reads.len() <= limit(form, chip.generation) {
        return Ok(());
    }
    // The lane of a `v_writelane` does not use the bus when it is in M0.
    let lane = draft.register_in(Slot::Src1).filter(|_| form.has(Flag::WriteLane));
    if lane.is_some_and(|(_, register)| register.named().is_some_and(|named| named.name == "m0")) {
        return Ok(());
    }
    let name = |&(read, field): &(Read, Option<&Field>)| match (field, read) {
        (None, Read::Register(register)) => format!("{register} (which the instruction always reads)"),
        _ => field.map_or_else(String::new, |field| format!("`{}`", draft.text(field))),
    };
    let span = reads
        .iter()
        .filter_map(|(_, field)| Some(draft.span((*field)?)))
        .max_by_key(|span| span.start)
        .unwrap_or_default();
    let message = format!(
        "{} {} use the constant bus, and {} lets this instruction read {} through it",
        listed(reads.iter().map(name), "and"),
        if reads.len() == 2 { "both" } else { "all" },
        chip.name,
        if limit(form, chip.generation) == 1 { "only 1 value" } else { "only 2 values" }
    );
    Err(Diagnostic::new(Code::ConstantBus, span, message)
        .with_help("copy one of them to a VGPR first; inline constants do not count"))
}
