//! What an instruction reads, writes, and does to memory and to control flow.

use super::counters::counters_raised;
use super::{Half, OperandValue, RegisterFile, Registers};
use crate::amdgpu::chip::Chip;
use crate::amdgpu::isa::Target;
use crate::amdgpu::isa::form::{Field, Form};
use crate::amdgpu::isa::instruction::Instruction;
use crate::amdgpu::isa::operand::{DESTINATION_HIGH, cache_policy_returns};
use crate::amdgpu::isa::slot::Slot;
use crate::catalog::{Flag, RecordId, Variant};

/// SDWA's `dst_sel:DWORD` and `dst_unused:UNUSED_PRESERVE`.
const WHOLE_RESULT: u32 = 6;
const PRESERVE_UNUSED: u32 = 2;

/// All that one instruction does, but for its arithmetic.
///
/// A vector instruction leaves inactive lanes as they were, which does not count as reading its result.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Effects {
    /// Operands in the order of the text, then the registers that need no operand.
    pub reads: Vec<Registers>,
    pub writes: Vec<Registers>,
    /// The registers that are really used may be others: M0 is added to their numbers, or their high bits are not known.
    pub is_indexed: bool,
    pub memory: Option<MemoryAccess>,
    /// The wait counters that it raises, such as `vmcnt`.
    pub counters: Vec<&'static str>,
    pub flow: Flow,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryAccess {
    pub path: MemoryPath,
    pub loads: bool,
    pub stores: bool,
    pub is_atomic: bool,
}

/// How an instruction addresses memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MemoryPath {
    Scalar,
    Buffer,
    Image,
    Tensor,
    Global,
    Scratch,
    /// Global, scratch or LDS, by the address.
    Flat,
    Lds,
    Gds,
}

/// Where execution goes on. An offset is in bytes from the instruction's start, and `None` where a register holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    Next,
    /// There, or with the next instruction.
    Branch(Option<i64>),
    Jump(Option<i64>),
    /// There, and after a return with the next instruction.
    Call(Option<i64>),
    /// The wave ends.
    End,
}

impl MemoryPath {
    pub fn name(self) -> &'static str {
        match self {
            Self::Scalar => "scalar",
            Self::Buffer => "buffer",
            Self::Image => "image",
            Self::Tensor => "tensor",
            Self::Global => "global",
            Self::Scratch => "scratch",
            Self::Flat => "flat",
            Self::Lds => "lds",
            Self::Gds => "gds",
        }
    }
}

impl Flow {
    /// To the place that its own bits name.
    pub fn distance(self) -> Option<i64> {
        match self {
            Self::Branch(distance) | Self::Jump(distance) | Self::Call(distance) => distance,
            Self::Next | Self::End => None,
        }
    }

    /// Whether the next instruction may follow it.
    pub fn goes_on(self) -> bool {
        !matches!(self, Self::Jump(_) | Self::End)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Next => "next",
            Self::Branch(_) => "branch",
            Self::Jump(_) => "jump",
            Self::Call(_) => "call",
            Self::End => "end",
        }
    }
}

impl Form {
    /// The registers that it always reads without an operand. From gfx9 on, M0 no longer bounds LDS addresses.
    fn implicit_reads(&self, chip: &Chip) -> impl Iterator<Item = &String> {
        let needs_m0 = !self.has(Flag::Ds) || chip.generation < 9 || self.has(Flag::NeedsM0);
        self.behaviour.reads.iter().filter(move |name| needs_m0 || *name != "m0")
    }
}

impl Target {
    pub fn may_use_gds(&self, record: RecordId) -> bool {
        let form = self.form(record);
        self.chip.gds && (form.field(Slot::Gds).is_some_and(|it| it.is_written) || form.pieces_end_with(" gds"))
    }

    /// The registers that a record reads, and those that it writes, without an operand.
    pub fn implicit_registers(&self, record: RecordId) -> [Vec<String>; 2] {
        let form = self.form(record);
        let mut reads = Vec::from_iter(form.implicit_reads(&self.chip).cloned());
        if self.may_use_gds(record) && reads.iter().all(|name| name != "m0") {
            reads.insert(0, "m0 with gds".to_owned());
        }
        [reads, form.behaviour.writes.clone()]
    }
}

fn add(list: &mut Vec<Registers>, registers: impl IntoIterator<Item = Registers>) {
    for part in registers.into_iter().flat_map(Registers::by_file) {
        if !list.contains(&part) {
            list.push(part);
        }
    }
}

impl Instruction<'_> {
    /// Worked out on each call, so decoding costs nothing for it.
    pub fn effects(&self) -> Effects {
        let form = self.form;
        let (mut reads, mut writes) = (Vec::new(), Vec::new());
        let has_result = form.image.as_ref().is_none_or(|image| !image.atomic) || self.atomic_returns();
        let preserves = self.get(Slot::DstUnused) == PRESERVE_UNUSED && self.get(Slot::DstSel) != WHOLE_RESULT;
        for field in form.written.iter().map(|&position| &form.fields[usize::from(position)]) {
            let is_hidden_result = form.has(Flag::IndexedResult) && matches!(field.slot, Slot::Vdst | Slot::Sdst);
            let mut registers = self.registers_behind(field);
            if let Some(result) = registers.as_mut().filter(|it| field.is_result && it.half == Half::Whole) {
                result.half = self.written_half();
            }
            if field.is_tied || if field.is_result { form.has(Flag::Merges) || preserves } else { !is_hidden_result } {
                // Such a result is merged into its register, and is no source.
                let is_merged = field.is_result && form.has(Flag::MixedPrecision);
                add(&mut reads, if is_merged { self.registers_behind(field) } else { registers });
            }
            if has_result && (field.is_result || field.is_tied || is_hidden_result) {
                add(&mut writes, registers);
            }
        }
        let implicit = |name: &String| self.implicit_register(name);
        add(&mut reads, form.implicit_reads(self.chip).filter_map(implicit));
        add(&mut writes, form.behaviour.writes.iter().filter_map(implicit));
        if self.uses_gds() {
            add(&mut reads, Registers::by_name("m0"));
        }
        let counters = counters_raised(form.flags, self.chip.gfx, self.atomic_returns(), self.uses_gds());
        let (memory, flow) = (self.memory_access(), self.flow());
        Effects { reads, writes, is_indexed: self.is_indexed(), memory, counters, flow }
    }

    pub fn flow(&self) -> Flow {
        let (form, offset) = (self.form, self.branch_offset());
        match (form.has(Flag::Branch) || offset.is_some(), form.has(Flag::NeverFallsThrough)) {
            _ if form.has(Flag::Call) => Flow::Call(offset),
            _ if form.has(Flag::Jumps) => Flow::Jump(None),
            (true, false) => Flow::Branch(offset),
            (false, false) => Flow::Next,
            (false, true) if form.fields.iter().all(|field| field.source().is_none()) => Flow::End,
            (_, true) => Flow::Jump(offset),
        }
    }

    /// Those of the operand of this name, or those that its value is made from.
    pub fn registers_named(&self, name: &str) -> Option<Registers> {
        self.registers_behind(self.form.field_named(name).filter(|field| field.is_written)?)
    }

    /// Whether it moves data between memory and LDS, with no register between.
    pub fn moves_through_lds(&self) -> bool {
        let form = self.form;
        let has_data =
            || form.fields.iter().any(|field| field.is_written && matches!(field.slot, Slot::Vdata | Slot::Vdst));
        form.flags.is_vector_memory()
            && form.has(Flag::Loads)
            && form.has(Flag::Stores)
            && !has_data()
            && form.field(Slot::Offset).is_some()
    }

    /// Whether SDWA or `op_sel` puts its result elsewhere than in a register's lowest bits, or in only some of them.
    pub fn moves_its_result(&self) -> bool {
        match self.form.field(Slot::DstSel) {
            Some(select) => self.value(select) != WHOLE_RESULT,
            None => {
                self.form.has(Flag::HighResult)
                    || !self.form.has(Flag::Vop3p) && self.get(Slot::Src0Modifiers) & DESTINATION_HIGH != 0
            }
        }
    }

    /// A 16-bit result zeroes the other half up to gfx8, and on gfx9 unless it can choose its half.
    fn written_half(&self) -> Half {
        let form = self.form;
        let keeps_other = self.chip.generation >= 10 || form.field(Slot::OpSel).is_some();
        match () {
            () if !form.has(Flag::HalfResult) || !keeps_other || form.variant == Variant::Sdwa => Half::Whole,
            () if self.moves_its_result() => Half::High,
            () => Half::Low,
        }
    }

    fn atomic_returns(&self) -> bool {
        match &self.form.image {
            Some(image) => image.atomic && cache_policy_returns(self.get(Slot::Cpol)),
            None => self.form.traits.returns_atomic,
        }
    }

    fn uses_gds(&self) -> bool {
        self.get(Slot::Gds) != 0 || self.form.pieces_end_with(" gds")
    }

    /// The registers of an operand, or those that its value is made from.
    fn registers_behind(&self, field: &Field) -> Option<Registers> {
        match self.operand_value(field) {
            OperandValue::Registers(registers) => Some(registers),
            OperandValue::Special("src_vccz") => Some(Registers::new(RegisterFile::Vcc, 0, self.mask_dwords())),
            OperandValue::Special("src_execz") => Some(Registers::new(RegisterFile::Exec, 0, self.mask_dwords())),
            OperandValue::Special("src_scc") => Registers::by_name("scc"),
            OperandValue::Special("src_lds_direct") => Registers::by_name("m0"),
            _ => None,
        }
    }

    /// The records name all of VCC and EXEC, where a mask is as wide as the wave or as a scalar instruction's operands.
    fn implicit_register(&self, name: &str) -> Option<Registers> {
        let registers = Registers::by_name(if name == "flat_scr" { "flat_scratch" } else { name })?;
        if !matches!(registers.file, RegisterFile::Vcc | RegisterFile::Exec) {
            return Some(registers);
        }
        let result = self.form.fields.iter().find(|field| field.is_result && self.form.has(Flag::Salu));
        let count = result.and_then(Field::source).map_or(self.mask_dwords(), |source| source.registers.dwords.into());
        Some(Registers { count, ..registers })
    }

    fn mask_dwords(&self) -> u16 {
        u16::from(self.chip.wave / 32)
    }

    fn memory_access(&self) -> Option<MemoryAccess> {
        let form = self.form;
        let paths = [
            (form.has(Flag::ScalarMemory), MemoryPath::Scalar),
            (form.has(Flag::Mubuf) || form.has(Flag::Mtbuf), MemoryPath::Buffer),
            (form.has(Flag::TensorCount), MemoryPath::Tensor),
            (form.image.is_some(), MemoryPath::Image),
            (form.has(Flag::Global), MemoryPath::Global),
            (form.has(Flag::Scratch), MemoryPath::Scratch),
            (form.has(Flag::Flat), MemoryPath::Flat),
            (form.has(Flag::Ds) && self.uses_gds(), MemoryPath::Gds),
            (form.has(Flag::Ds) || form.has(Flag::LdsDirect), MemoryPath::Lds),
        ];
        let (_, path) = paths.into_iter().find(|&(applies, _)| applies)?;
        let (loads, stores) = (form.has(Flag::Loads), form.has(Flag::Stores));
        (loads || stores).then_some(MemoryAccess { path, loads, stores, is_atomic: form.traits.is_atomic })
    }
}
