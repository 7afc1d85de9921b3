//! The two halves of a VOPD pair read and write their VGPRs at the same time, so these must lie in different banks.

use crate::amdgpu::isa::draft::{Draft, Parsed};
use crate::amdgpu::isa::form::Field;
use crate::amdgpu::isa::slot::Slot;
use crate::amdgpu::syntax::register::{File, Register};
use crate::catalog::{Flag, Flags};
use crate::diagnostic::Code;

type Port<'a> = Option<(&'a Field, Register)>;

/// The VGPRs of one half: its destination, and what it reads through each of the three source ports.
fn ports<'a>(draft: &Draft<'a>, slots: [Slot; 5], flags: Flags) -> [Port<'a>; 4] {
    let [destination, src0, src1, src2, accumulator] = slots;
    let vgpr = |name| draft.register_in(name).filter(|(_, register)| register.file == File::Vgpr);
    match () {
        // In `fmamk` the literal takes the second port.
        () if flags.has(Flag::LiteralFactor) => [vgpr(destination), vgpr(src0), None, vgpr(src1)],
        () if draft.instruction.form.field(accumulator).is_some() => [destination, src0, src1, destination].map(vgpr),
        () => [destination, src0, src1, src2].map(vgpr),
    }
}

pub(super) fn banks(draft: &Draft) -> Parsed<()> {
    let form = draft.instruction.form;
    let x = ports(draft, [Slot::VdstX, Slot::Src0X, Slot::Vsrc1X, Slot::Vsrc2X, Slot::Src2X], form.flags);
    let y = ports(draft, [Slot::VdstY, Slot::Src0Y, Slot::Vsrc1Y, Slot::Vsrc2Y, Slot::Src2Y], form.second_flags);
    compare_ports(draft, x, y)
}

fn compare_ports(draft: &Draft, x: [Port; 4], y: [Port; 4]) -> Parsed<()> {
    let (form, chip) = (draft.instruction.form, draft.instruction.chip);
    let is_long = form.dwords == 3;
    // From gfx1170 on, the second of two moves reads through another port.
    let are_moves = (chip.generation >= 12 || chip.gfx1170)
        && form.has(Flag::PairedMove)
        && form.second_flags.has(Flag::PairedMove);
    for (port, pair) in x.into_iter().zip(y).enumerate().take(if are_moves { 1 } else { 4 }) {
        let (Some((_, x)), Some((field, y))) = pair else { continue };
        let bank_count = if matches!(port, 1 | 2) || is_long { 4 } else { 2 };
        let banks = |register: Register| {
            (u16::from(register.index)..register.end()).fold(0, |banks, index| banks | 1 << (index % bank_count))
        };
        let (message, help) = match port {
            0 if is_long && x.overlaps(y) => {
                (format!("both halves write {y}"), "give them different destinations".to_owned())
            }
            0 if !is_long && banks(x) == banks(y) => (
                format!("of the destinations {x} and {y}, one must be even and the other odd"),
                "renumber one of them".to_owned(),
            ),
            1.. if banks(x) & banks(y) != 0 && !(chip.generation >= 12 && x == y) => (
                format!("the two halves read {x} and {y} from the same VGPR bank"),
                format!("the numbers of their src{} registers must differ modulo {bank_count}", port - 1),
            ),
            _ => continue,
        };
        return Err(draft.refuse(Code::VopdRegisters, field, message).with_help(help));
    }
    Ok(())
}
