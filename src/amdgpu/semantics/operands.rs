//! An instruction's operands as typed values.

use super::Registers;
use crate::amdgpu::isa::form::Field;
use crate::amdgpu::isa::instruction::Instruction;
use crate::amdgpu::isa::operand::Kind;
use crate::amdgpu::syntax::constant::{self, Number};
use crate::amdgpu::syntax::register::Register;
use crate::amdgpu::syntax::text::Text;
use crate::catalog::Flags;

/// An operand or a modifier.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Operand<'t> {
    /// As the instruction's page has it: `vdst`, `src0`, `offset`.
    pub name: &'t str,
    pub value: OperandValue,
    /// What is written around a source. Packed instructions have `neg_lo` and `neg_hi` as operands instead.
    pub neg: bool,
    pub abs: bool,
    pub sext: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum OperandValue {
    Registers(Registers),
    /// `null`, or a value that the hardware supplies, such as `src_shared_base`.
    Special(&'static str),
    /// An inline constant.
    Integer(i64),
    /// An inline constant, which the operand reads at its own precision.
    Float(f64),
    /// The one or two dwords after the instruction.
    Literal(u64),
    /// The bits of a field that is no register: an offset, a flag, a wait's counts.
    Bits(u32),
}

impl OperandValue {
    pub fn registers(self) -> Option<Registers> {
        if let Self::Registers(registers) = self { Some(registers) } else { None }
    }
}

impl<'t> Instruction<'t> {
    /// Without a suffix such as `_e32`. Of a VOPD pair, the first half's.
    pub fn mnemonic(&self) -> &'t str {
        &self.form.mnemonic
    }

    pub fn flags(&self) -> Flags {
        self.form.flags
    }

    /// That of a VOPD pair's second half.
    pub fn second_mnemonic(&self) -> Option<&'t str> {
        self.form.traits.is_pair.then_some(&self.form.second_mnemonic)
    }

    /// In the order of the text, with the modifiers that are at their defaults too. A register that is part of the
    /// syntax, such as `vcc` in `v_addc_co_u32_e32`, is only among the [effects](Self::effects).
    pub fn operands(&self) -> impl Iterator<Item = Operand<'t>> {
        let fields = self.form.written.iter().map(|&position| &self.form.fields[usize::from(position)]);
        fields.map(|field| self.operand(field))
    }

    fn operand(&self, field: &'t Field) -> Operand<'t> {
        let (neg, abs, sext) = field.source().map_or_else(Default::default, |source| source.modifier_bits(self));
        Operand { name: &field.name, value: self.operand_value(field), neg, abs, sext }
    }

    /// Its text, and where each operand that is printed lies in that.
    pub fn text_with_places(&self) -> (String, Vec<(Operand<'t>, std::ops::Range<usize>)>) {
        let mut places = Vec::new();
        let own = |field: &Field| self.form.fields.iter().find(|own| std::ptr::eq(*own, field));
        let text = Text::of(|text| {
            self.print(text, |field, span| places.extend(own(field).map(|it| (self.operand(it), span))))
        });
        (text, places)
    }

    /// Those of the literal that ends it.
    pub fn literal_bytes(&self) -> usize {
        4 * usize::from(self.literal_dwords)
    }

    /// Its text, with an expression in the place of its branch target or its one literal.
    pub fn text_with_distance(&self, expression: &str) -> Option<String> {
        let mut places = Vec::new();
        let mut text = Text::of(|text| {
            self.print(text, |field, span| {
                let is_target = matches!(field.kind, Kind::Other(kind) if kind.is_branch_target());
                places.extend(
                    (is_target || matches!(self.operand_value(field), OperandValue::Literal(_))).then_some(span),
                );
            });
        });
        text.replace_range(places.pop().filter(|_| places.is_empty())?, expression);
        Some(text)
    }

    pub(super) fn operand_value(&self, field: &Field) -> OperandValue {
        let code = self.value(field);
        if let Some(register) = self.any_register(field) {
            let special = || OperandValue::Special(register.named().map_or("", |named| named.name));
            return Registers::of(register, self.vgpr_base(field).unwrap_or(0))
                .map_or_else(special, OperandValue::Registers);
        }
        match field.source().map(|_| constant::inline_value(code)) {
            Some(Some(Number::Integer(value))) => OperandValue::Integer(value),
            Some(Some(Number::Float(value))) => OperandValue::Float(value),
            Some(None) => OperandValue::Literal(self.literal),
            None if field.is_mandatory_literal => OperandValue::Literal(self.literal),
            None => OperandValue::Bits(code),
        }
    }

    fn any_register(&self, field: &Field) -> Option<Register> {
        match field.kind {
            Kind::Other(kind) => kind.register(self, field),
            _ => self.register(field),
        }
    }
}
