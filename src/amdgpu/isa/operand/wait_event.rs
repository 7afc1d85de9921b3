//! The operand of `s_wait_event`: a bit for each event, of which one has a name.

use super::{Category, Description, OperandKind};
use crate::amdgpu::chip::Chip;
use crate::amdgpu::isa::draft::{Draft, Parsed};
use crate::amdgpu::isa::family::{Family, Field};
use crate::amdgpu::isa::instruction::Instruction;
use crate::amdgpu::syntax::text::Text;

/// The name and the bit of the event. gfx11 waits where its bit is clear.
fn export_ready(chip: &Chip) -> (&'static str, u32) {
    if chip.generation < 12 { ("dont_wait_export_ready", 0) } else { ("export_ready", 1) }
}

pub(super) struct WaitEvent;

impl OperandKind for WaitEvent {
    fn parse(&self, draft: &mut Draft, field: &Field) -> Parsed {
        let Some(mut inside) = draft.take_call("") else { return draft.fill_from_integer(field, 0..=0xffff) };
        if inside.cursor.is_done() {
            return draft.fill(field, 0);
        }
        let bit = inside.choice("an event of this GPU", [export_ready(draft.instruction.chip)])?;
        inside.cursor.expect(b':')?;
        draft.fill(field, inside.only_number("the event's bit", 0..=1)? << bit)
    }

    fn print(&self, instruction: &Instruction, field: &Field, out: &mut Text) {
        let (events, (name, bit)) = (instruction.value(field), export_ready(instruction.chip));
        if events & !(1 << bit) != 0 {
            return out.push_hex(events);
        }
        out.extend(["{ ", name, if events == 0 { ": 0 }" } else { ": 1 }" }]);
    }

    fn meaning(&self, instruction: &Instruction, field: &Field) -> String {
        let is_set = instruction.value(field) >> export_ready(instruction.chip).1 & 1 != 0;
        let waits = if is_set == (instruction.chip.generation >= 12) { "waits" } else { "does not wait" };
        format!("{waits} until the wave may export")
    }

    fn describe(&self, _: &Family, _: &Field, chip: &Chip) -> Description {
        let (name, bit) = export_ready(chip);
        let about = format!("The events to wait for. A 16-bit number may stand for them; {name} is its bit {bit}.");
        Description::new(Category::Immediate, format!("{{ {name}: N }}"), about)
    }
}
