//! `hwreg(NAME, offset, size)`: some bits of a register that `s_getreg` and `s_setreg` reach.

use super::{Category, Description, OperandKind};
use crate::amdgpu::chip::Chip;
use crate::amdgpu::isa::draft::{Draft, Inside, Parsed, numbered};
use crate::amdgpu::isa::family::{Family, Field};
use crate::amdgpu::isa::instruction::Instruction;
use crate::amdgpu::syntax::text::Text;
use crate::diagnostic::{Code, Diagnostic};

/// Name, id, and the GPUs that have it. Where two share an id, the first is the one that is printed.
type Entry = (&'static str, u32, fn(&Chip) -> bool);

#[rustfmt::skip]
static REGISTERS: &[Entry] = &[
    ("HW_REG_MODE", 1, |chip| chip.generation <= 11),
    ("HW_REG_WAVE_MODE", 1, |chip| chip.generation >= 12),
    ("HW_REG_STATUS", 2, |chip| chip.generation <= 11),
    ("HW_REG_WAVE_STATUS", 2, |chip| chip.generation >= 12),
    ("HW_REG_TRAPSTS", 3, |chip| chip.generation <= 11),
    ("HW_REG_HW_ID", 4, |chip| chip.generation <= 9),
    ("HW_REG_WAVE_STATE_PRIV", 4, |chip| chip.generation >= 12),
    ("HW_REG_GPR_ALLOC", 5, |chip| chip.generation <= 11),
    ("HW_REG_WAVE_GPR_ALLOC", 5, |chip| chip.generation >= 12),
    ("HW_REG_LDS_ALLOC", 6, |chip| chip.generation <= 11),
    ("HW_REG_WAVE_LDS_ALLOC", 6, |chip| chip.generation >= 12),
    ("HW_REG_IB_STS", 7, |_| true),
    ("HW_REG_PERF_SNAPSHOT_DATA", 10, |chip| chip.generation >= 12),
    ("HW_REG_PERF_SNAPSHOT_PC_LO", 11, |chip| chip.generation >= 12),
    ("HW_REG_PERF_SNAPSHOT_PC_HI", 12, |chip| chip.generation >= 12),
    ("HW_REG_SH_MEM_BASES", 15, |chip| matches!(chip.generation, 9..=11)),
    ("HW_REG_PERF_SNAPSHOT_DATA1", 15, |chip| chip.generation >= 12),
    ("HW_REG_TBA_LO", 16, |chip| matches!(chip.generation, 9 | 10)),
    ("HW_REG_PERF_SNAPSHOT_DATA2", 16, |chip| chip.generation >= 12),
    ("HW_REG_TBA_HI", 17, |chip| matches!(chip.generation, 9 | 10)),
    ("HW_REG_WAVE_EXCP_FLAG_PRIV", 17, |chip| chip.generation >= 12),
    ("HW_REG_TMA_LO", 18, |chip| matches!(chip.generation, 9 | 10)),
    ("HW_REG_PERF_SNAPSHOT_PC_LO", 18, |chip| chip.generation == 11),
    ("HW_REG_WAVE_EXCP_FLAG_USER", 18, |chip| chip.generation >= 12),
    ("HW_REG_TMA_HI", 19, |chip| matches!(chip.generation, 9 | 10)),
    ("HW_REG_PERF_SNAPSHOT_PC_HI", 19, |chip| chip.generation == 11),
    ("HW_REG_WAVE_TRAP_CTRL", 19, |chip| chip.generation >= 12),
    ("HW_REG_XCC_ID", 20, |chip| chip.gfx940),
    ("HW_REG_FLAT_SCR_LO", 20, |chip| matches!(chip.generation, 10 | 11)),
    ("HW_REG_WAVE_SCRATCH_BASE_LO", 20, |chip| chip.generation >= 12),
    ("HW_REG_SQ_PERF_SNAPSHOT_DATA", 21, |chip| chip.gfx940),
    ("HW_REG_FLAT_SCR_HI", 21, |chip| matches!(chip.generation, 10 | 11)),
    ("HW_REG_WAVE_SCRATCH_BASE_HI", 21, |chip| chip.generation >= 12),
    ("HW_REG_SQ_PERF_SNAPSHOT_DATA1", 22, |chip| chip.gfx940),
    ("HW_REG_XNACK_MASK", 22, |chip| chip.generation == 10 && !chip.gfx1030),
    ("HW_REG_SQ_PERF_SNAPSHOT_PC_LO", 23, |chip| chip.gfx940),
    ("HW_REG_HW_ID1", 23, |chip| matches!(chip.generation, 10 | 11)),
    ("HW_REG_WAVE_HW_ID1", 23, |chip| chip.generation >= 12),
    ("HW_REG_HW_ID", 23, |chip| chip.generation == 10),
    ("HW_REG_SQ_PERF_SNAPSHOT_PC_HI", 24, |chip| chip.gfx940),
    ("HW_REG_HW_ID2", 24, |chip| matches!(chip.generation, 10 | 11)),
    ("HW_REG_WAVE_HW_ID2", 24, |chip| chip.generation >= 12),
    ("HW_REG_POPS_PACKER", 25, |chip| chip.generation == 10),
    ("HW_REG_WAVE_SCHED_MODE", 26, |chip| chip.generation >= 12),
    ("HW_REG_PERF_SNAPSHOT_DATA", 27, |chip| chip.generation == 11),
    ("HW_REG_IB_STS2", 28, |chip| chip.gfx1250),
    ("HW_REG_SHADER_CYCLES", 29, |chip| chip.gfx1030 && chip.generation <= 11),
    ("HW_REG_SHADER_CYCLES_LO", 29, |chip| chip.generation >= 12),
    ("HW_REG_SHADER_CYCLES_HI", 30, |chip| chip.generation >= 12),
    ("HW_REG_WAVE_DVGPR_ALLOC_LO", 31, |chip| chip.generation >= 12),
    ("HW_REG_WAVE_DVGPR_ALLOC_HI", 32, |chip| chip.generation >= 12),
    ("HW_REG_XNACK_STATE_PRIV", 33, |chip| chip.gfx1250),
    ("HW_REG_XNACK_MASK", 34, |chip| chip.gfx1250),
];

fn registers(chip: &Chip) -> impl Iterator<Item = (&'static str, u32)> + Clone {
    REGISTERS.iter().filter(|(.., on)| on(chip)).map(|&(name, id, _)| (name, id))
}

/// Before LLVM 22, no name had `WAVE_` in it.
fn former_names(chip: &Chip) -> impl Iterator<Item = (String, u32)> {
    registers(chip).filter_map(|(name, id)| Some((format!("HW_REG_{}", name.strip_prefix("HW_REG_WAVE_")?), id)))
}

/// Id, offset and size.
type Parts = [u32; 3];

const WHOLE: Parts = [0, 0, 32];

fn parts(packed: u32) -> Parts {
    [packed & 63, packed >> 6 & 31, (packed >> 11) + 1]
}

fn read_part(inside: &mut Inside, part: usize, chip: &Chip) -> Parsed<u32> {
    match part {
        0 => match inside.try_choice(registers(chip)).or_else(|| inside.try_choice(former_names(chip))) {
            Some(id) => Ok(id),
            None => inside.choice_or_number("a hardware register of this GPU", registers(chip), 0..=63),
        },
        1 => inside.number("the offset", 0..=31),
        _ => inside.number("the size", 1..=32),
    }
}

/// `hwreg(NAME)` or `hwreg(NAME, offset, size)`.
fn read_in_order(inside: &mut Inside, chip: &Chip) -> Parsed<Parts> {
    let mut parts = WHOLE;
    parts[0] = read_part(inside, 0, chip)?;
    if inside.cursor.eat(b',') {
        parts[1] = read_part(inside, 1, chip)?;
        inside.cursor.expect(b',')?;
        parts[2] = read_part(inside, 2, chip)?;
    }
    Ok(parts)
}

/// `{id: 1, offset: 2, size: 3}`.
fn read_by_name(inside: &mut Inside, chip: &Chip) -> Parsed<Parts> {
    let mut parts = [None; 3];
    while parts == [None; 3] && !inside.cursor.is_done() || inside.cursor.eat(b',') {
        let span = inside.cursor.next_span();
        let part =
            inside.choice("a part of a hardware register operand", numbered(&["id", "offset", "size"]))? as usize;
        inside.cursor.expect(b':')?;
        if parts[part].replace(read_part(inside, part, chip)?).is_some() {
            return Err(Diagnostic::new(Code::InvalidValue, span, "this part is given twice"));
        }
    }
    Ok(std::array::from_fn(|part| parts[part].unwrap_or(WHOLE[part])))
}

pub(super) struct HardwareRegister;

impl OperandKind for HardwareRegister {
    fn parse(&self, draft: &mut Draft, field: &Field) -> Parsed {
        let in_order = draft.take_call("hwreg");
        let read = if in_order.is_some() { read_in_order } else { read_by_name };
        let Some(mut inside) = in_order.or_else(|| draft.take_call("")) else {
            return draft.fill_from_integer(field, 0..=0xffff);
        };
        let [id, offset, size] = read(&mut inside, draft.instruction.chip)?;
        inside.cursor.expect_end()?;
        draft.fill(field, id | offset << 6 | (size - 1) << 11)
    }

    fn print(&self, instruction: &Instruction, field: &Field, out: &mut Text) {
        let [id, offset, size] = parts(instruction.value(field));
        out.push_str("hwreg(");
        match registers(instruction.chip).find(|&(_, found)| found == id) {
            Some((name, _)) => out.push_str(name),
            None => out.push_decimal(id),
        }
        if [0, offset, size] != WHOLE {
            for number in [offset, size] {
                out.push_str(", ");
                out.push_decimal(number);
            }
        }
        out.push(')');
    }

    fn meaning(&self, instruction: &Instruction, field: &Field) -> String {
        let [id, offset, size] = parts(instruction.value(field));
        let name = registers(instruction.chip).find(|&(_, found)| found == id);
        format!(
            "bits {}:{offset} of {}",
            offset + size - 1,
            name.map_or_else(|| format!("hardware register {id}"), |(name, _)| name.to_owned())
        )
    }

    fn parts(&self, instruction: &Instruction, field: &Field) -> Vec<(&'static str, u32, String)> {
        let [id, offset, size] = parts(instruction.value(field));
        let name = registers(instruction.chip).find(|&(_, found)| found == id).map(|(name, _)| name);
        vec![
            ("id", 0x003f, name.unwrap_or("a register that has no name on this GPU").to_owned()),
            ("offset", 0x07c0, format!("starts at bit {offset}")),
            ("size", 0xf800, format!("{}, {}:{offset}", crate::wording::counted(size, "bit"), offset + size - 1)),
        ]
    }

    fn describe(&self, _: &Family, _: &Field, chip: &Chip) -> Description {
        let about = "A hardware register by name or by id (0 to 63), with the first bit (0 to 31) and the number of bits (1 to 32) unless all are meant. \
                     A 16-bit number may stand for the three.";
        Description::new(Category::Immediate, "hwreg(NAME, offset, size)", about)
            .with_values(registers(chip).map(|(name, id)| (id, name, "the register's id")))
    }

    fn sample(&self, _: &Family, _: &Chip) -> u32 {
        1 | 3 << 11
    }
}
