//! `sendmsg(MESSAGE, OPERATION, stream)`: what `s_sendmsg` sends.

use std::ops::RangeInclusive;

use super::{Category, Description, OperandKind};
use crate::amdgpu::chip::Chip;
use crate::amdgpu::isa::draft::{Draft, Inside, Parsed};
use crate::amdgpu::isa::family::{Family, Field};
use crate::amdgpu::isa::instruction::Instruction;
use crate::amdgpu::syntax::text::Text;
use crate::catalog::Flag;
use crate::diagnostic::{Code, Diagnostic};
use crate::wording::listed;

/// Name, id, generations, and what it says or asks.
#[rustfmt::skip]
static MESSAGES: &[(&str, u32, RangeInclusive<u8>, &str)] = &[
    ("MSG_INTERRUPT", 1, 6..=u8::MAX, "interrupts the host"),
    ("MSG_GS", GS, 6..=10, "a geometry shader emits a vertex or ends a primitive"),
    ("MSG_HS_TESSFACTOR", 2, 11..=u8::MAX, "tells of a hull shader's tessellation factors"),
    ("MSG_GS_DONE", GS_DONE, 6..=10, "a geometry shader has finished"),
    ("MSG_DEALLOC_VGPRS", 3, 11..=u8::MAX, "frees the wave's VGPRs before it ends"),
    ("MSG_SAVEWAVE", 4, 8..=10, "the wave is ready to be saved"),
    ("MSG_STALL_WAVE_GEN", 5, 9..=11, "stops new waves from starting"),
    ("MSG_HALT_WAVES", 6, 9..=11, "halts the waves"),
    ("MSG_ORDERED_PS_DONE", 7, 9..=10, "leaves the ordered section of a pixel shader"),
    ("MSG_EARLY_PRIM_DEALLOC", 8, 9..=10, "frees the primitive early"),
    ("MSG_GS_ALLOC_REQ", 9, 9..=u8::MAX, "asks for space for vertices and primitives"),
    ("MSG_GET_DOORBELL", 10, 9..=10, "asks for the queue's doorbell"),
    ("MSG_GET_DDID", 11, 10..=10, "asks for the dispatch or draw id"),
    ("MSG_SYSMSG", SYSTEM, 6..=10, "a system message"),
    ("MSG_RTN_GET_DOORBELL", 128, 11..=u8::MAX, "returns the queue's doorbell"),
    ("MSG_RTN_GET_DDID", 129, 11..=u8::MAX, "returns the dispatch or draw id"),
    ("MSG_RTN_GET_TMA", 130, 11..=u8::MAX, "returns the trap handler's memory address"),
    ("MSG_RTN_GET_REALTIME", 131, 11..=u8::MAX, "returns the constant-rate clock"),
    ("MSG_RTN_SAVE_WAVE", 132, 11..=u8::MAX, "the wave is ready to be saved"),
    ("MSG_RTN_GET_TBA", 133, 11..=u8::MAX, "returns the trap handler's base address"),
    ("MSG_RTN_GET_TBA_TO_PC", 134, 11..=u8::MAX, "puts the trap handler's base address in the program counter"),
    ("MSG_RTN_GET_SE_AID_ID", 135, 12..=u8::MAX, "returns the shader engine's and the die's ids"),
];

static GFX1250_MESSAGES: [(&str, u32, &str); 2] = [
    ("MSG_RTN_GET_CLUSTER_BARRIER_STATE", 136, "returns the state of the cluster's barrier"),
    ("MSG_RTN_SAVE_WAVE_HAS_TDM", 152, "the wave, which has tensor transfers under way, is ready to be saved"),
];

const GS: u32 = 2;
const GS_DONE: u32 = 3;
const SYSTEM: u32 = 15;

const GS_OPERATIONS: [(&str, u32); 4] = [("GS_OP_NOP", 0), ("GS_OP_CUT", 1), ("GS_OP_EMIT", 2), ("GS_OP_EMIT_CUT", 3)];
const SYSTEM_OPERATIONS: [(&str, u32); 4] = [
    ("SYSMSG_OP_ECC_ERR_INTERRUPT", 1),
    ("SYSMSG_OP_REG_RD", 2),
    ("SYSMSG_OP_TTRACE_PC", 4),
    ("SYSMSG_OP_HOST_TRAP_ACK", 3),
];

fn messages(chip: &Chip) -> impl Iterator<Item = (&'static str, u32, &'static str)> + Clone {
    let own = MESSAGES.iter().filter(|entry| entry.2.contains(&chip.generation));
    own.map(|&(name, id, _, about)| (name, id, about)).chain(GFX1250_MESSAGES.into_iter().filter(|_| chip.gfx1250))
}

/// The operations of which a message needs one; none for most.
fn operations(id: u32, chip: &Chip) -> &'static [(&'static str, u32)] {
    match (id, chip.generation) {
        (_, 11..) => &[],
        (GS, _) => &GS_OPERATIONS[1..],
        (GS_DONE, _) => &GS_OPERATIONS,
        (SYSTEM, ..=8) => &SYSTEM_OPERATIONS,
        (SYSTEM, _) => &SYSTEM_OPERATIONS[..3],
        _ => &[],
    }
}

fn has_stream(id: u32, operation: u32, chip: &Chip) -> bool {
    chip.generation < 11 && matches!(id, GS | GS_DONE) && operation != 0
}

fn id_mask(chip: &Chip) -> u32 {
    if chip.generation < 11 { 0xf } else { 0xff }
}

/// Id, operation and stream.
fn parts(packed: u32, chip: &Chip) -> [u32; 3] {
    if chip.generation < 11 { [packed & 0xf, packed >> 4 & 7, packed >> 8 & 3] } else { [packed & 0xff, 0, 0] }
}

fn pack([id, operation, stream]: [u32; 3]) -> u32 {
    id | operation << 4 | stream << 8
}

/// A message given by name must have just the parts that it takes; one given by number may have any.
fn read(inside: &mut Inside, chip: &Chip) -> Parsed<u32> {
    let names = messages(chip).map(|(name, id, _)| (name, id));
    let start = inside.cursor.start();
    let by_name = inside.try_choice(names.clone());
    let id = by_name
        .map_or_else(|| inside.choice_or_number("a message of this GPU", names, 0..=id_mask(chip).into()), Ok)?;
    let own = operations(id, chip);
    let operation = match inside.cursor.eat(b',') {
        true if own.is_empty() => Some(inside.number("the operation", 0..=7)?),
        true => Some(inside.choice_or_number("an operation of this message", own.iter().copied(), 0..=7)?),
        false => None,
    };
    let stream = if inside.cursor.eat(b',') { Some(inside.number("the stream", 0..=3)?) } else { None };
    inside.cursor.expect_end()?;
    let refuse = |message: String| Err(Diagnostic::new(Code::InvalidValue, start..inside.cursor.at, message));
    match (by_name, operation) {
        (Some(_), Some(_)) if own.is_empty() => refuse("this message takes no operation".to_owned()),
        (Some(_), _) if !own.is_empty() && !own.iter().any(|&(_, code)| Some(code) == operation) => {
            refuse(format!("this message needs the operation {}", listed(own.iter().map(|(name, _)| name), "or")))
        }
        (Some(_), Some(operation)) if stream.is_some() && !has_stream(id, operation, chip) => {
            refuse("this operation takes no stream".to_owned())
        }
        _ => Ok(pack([id, operation.unwrap_or(0), stream.unwrap_or(0)])),
    }
}

pub(super) struct Message;

impl OperandKind for Message {
    fn parse(&self, draft: &mut Draft, field: &Field) -> Parsed {
        let Some(mut inside) = draft.take_call("sendmsg") else {
            return draft.fill_from_integer(field, 0..=field.placed.into());
        };
        draft.fill(field, read(&mut inside, draft.instruction.chip)?)
    }

    fn print(&self, instruction: &Instruction, field: &Field, out: &mut Text) {
        let (packed, chip) = (instruction.value(field), instruction.chip);
        let [id, operation, stream] = parts(packed, chip);
        let own = operations(id, chip);
        let operation_name = own.iter().find(|&&(_, code)| code == operation).map(|&(name, _)| name);
        let is_sound = (operation_name.is_some() || own.is_empty() && operation == 0)
            && (stream == 0 || has_stream(id, operation, chip));
        match messages(chip).find(|&(_, found, _)| found == id) {
            Some((name, ..)) if is_sound => {
                out.extend(["sendmsg(", name]);
                out.extend(operation_name.into_iter().flat_map(|name| [", ", name]));
                if has_stream(id, operation, chip) {
                    out.push_str(", ");
                    out.push_decimal(stream);
                }
                out.push(')');
            }
            _ if pack([id, operation, stream]) == packed => {
                out.push_str(&format!("sendmsg({id}, {operation}, {stream})"))
            }
            _ => out.push_decimal(packed),
        }
    }

    fn meaning(&self, instruction: &Instruction, field: &Field) -> String {
        let [id, ..] = parts(instruction.value(field), instruction.chip);
        let known = messages(instruction.chip).find(|&(_, found, _)| found == id);
        known.map_or_else(
            || format!("message {id}, which has no name on this GPU"),
            |(name, _, about)| format!("{name}: {about}"),
        )
    }

    fn parts(&self, instruction: &Instruction, field: &Field) -> Vec<(&'static str, u32, String)> {
        let (chip, [id, operation, stream]) = (instruction.chip, parts(instruction.value(field), instruction.chip));
        let operation_meaning = match operations(id, chip) {
            [] => "this message takes no operation",
            own => own.iter().find(|&&(_, code)| code == operation).map_or("no operation of this message", |it| it.0),
        };
        let stream = if has_stream(id, operation, chip) { format!("stream {stream}") } else { "not used here".into() };
        let [id_bits, operation_bits, stream_bits] = parts(u32::MAX, chip);
        let all = [
            ("message", id_bits, self.meaning(instruction, field)),
            ("operation", pack([0, operation_bits, 0]), operation_meaning.to_owned()),
            ("stream", pack([0, 0, stream_bits]), stream),
        ];
        all.into_iter().filter(|&(_, mask, _)| mask != 0).collect()
    }

    fn describe(&self, _: &Family, field: &Field, chip: &Chip) -> Description {
        let syntax = if chip.generation < 11 { "sendmsg(MESSAGE, OPERATION, stream)" } else { "sendmsg(MESSAGE)" };
        Description::new(
            Category::Immediate,
            syntax,
            format!("A message, by name or by id; or a number from 0 to {}.", field.placed),
        )
        .with_values(messages(chip).map(|(name, id, about)| (id, name, about)))
    }

    fn spelt_bits(&self, _: &Family, _: &Field, chip: &Chip) -> u32 {
        pack(parts(u32::MAX, chip))
    }

    fn sample(&self, form: &Family, _: &Chip) -> u32 {
        if form.has(Flag::ReturnsMessage) { 131 } else { 1 }
    }
}
