//! One instruction between text and bits: a form, and a value for each of its operands.

use super::form::{Field, Form};
use super::modes::Modes;
use super::operand::Kind;
use super::slot::Slot;
use crate::amdgpu::chip::Chip;
use crate::amdgpu::syntax::constant::{LITERAL_CODE, WIDE_LITERAL_CODE};
use crate::amdgpu::syntax::register::Register;

pub(crate) const MOST_OPERANDS: usize = 32;
/// A position that no form uses.
pub(crate) const ALWAYS_ZERO: u8 = MOST_OPERANDS as u8 - 1;
/// An image instruction with twelve addresses takes five.
pub(crate) const MOST_DWORDS: usize = 5;

pub(crate) type Words = [u32; MOST_DWORDS];
pub(crate) type Bytes = [u8; 4 * MOST_DWORDS];

/// The code from an instruction on, with room to read eight bytes from any of the first 32.
pub(crate) type Ahead = [u8; 40];

#[inline(always)]
pub(crate) fn words_of(code: &[u8]) -> Words {
    let (dwords, _) = code.as_chunks();
    std::array::from_fn(|index| u32::from_le_bytes(dwords[index]))
}

#[inline(always)]
pub(crate) fn first_two(words: &Words) -> u64 {
    u64::from(words[1]) << 32 | u64::from(words[0])
}

/// One instruction, with its [operands](Self::operands) and [effects](Self::effects) on request.
#[derive(Clone, Copy)]
pub struct Instruction<'t> {
    pub(crate) form: &'t Form,
    pub(crate) chip: &'t Chip,
    /// By position in `form.fields`. A source holds its code, however its field stores that.
    pub(crate) values: [u32; MOST_OPERANDS],
    pub(crate) literal: u64,
    pub(crate) literal_dwords: u8,
    pub(crate) modes: Modes,
    /// The decoder met an operand whose text may stand for other bits.
    pub(crate) is_doubtful: bool,
}

impl<'t> Instruction<'t> {
    pub(crate) fn new(form: &'t Form, chip: &'t Chip) -> Self {
        Self {
            form,
            chip,
            values: [0; MOST_OPERANDS],
            literal: 0,
            literal_dwords: form.mandatory_literal,
            modes: Modes::default(),
            is_doubtful: false,
        }
    }

    #[inline]
    pub(crate) fn value(&self, field: &Field) -> u32 {
        self.values[field.position()]
    }

    #[inline]
    pub(crate) fn value_at(&self, position: u8) -> u32 {
        self.values[usize::from(position) % MOST_OPERANDS]
    }

    #[inline]
    pub(crate) fn set(&mut self, field: &Field, value: u32) {
        self.values[field.position()] = value;
    }

    /// The codes of the operands that an ALU reads.
    #[inline]
    pub(crate) fn source_codes(&self) -> impl Iterator<Item = u32> {
        self.form.sources.iter().map(|&position| self.value_at(position))
    }

    /// 0 where the form has no such operand.
    #[inline]
    pub(crate) fn get(&self, slot: Slot) -> u32 {
        self.value_at(self.form.position_of(slot))
    }

    /// The register in an operand, unless it holds a constant or is not written in the text.
    #[inline]
    pub(crate) fn register(&self, field: &Field) -> Option<Register> {
        let source = field.source().filter(|_| field.is_written)?;
        let code = self.value(field);
        if self.is_literal(code) { None } else { Register::from_code(code, &source.registers, self.chip) }
    }

    #[inline]
    pub(crate) fn is_literal(&self, code: u32) -> bool {
        code == LITERAL_CODE || code == WIDE_LITERAL_CODE && self.chip.literals_64
    }

    pub(crate) fn dwords(&self) -> usize {
        usize::from(self.form.dwords + self.literal_dwords)
    }

    /// The distance in bytes from its start to its target, if it has one in a field.
    #[inline]
    pub(crate) fn branch_offset(&self) -> Option<i64> {
        let is_target = |field: &&Field| matches!(field.kind, Kind::Other(kind) if kind.is_branch_target());
        let field = self.form.traits.is_branch.then(|| self.form.fields.iter().find(is_target))??;
        Some(4 + 4 * i64::from(self.value(field) as i16))
    }
}
