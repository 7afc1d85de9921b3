//! One instruction between text and bits: a form, and a value for each of its operands.

use std::ops::Range;

use super::chip::Chip;
use super::constant::{LITERAL_CODE, WIDE_LITERAL_CODE};
use super::form::{Field, Form, Piece};
use super::operand::Kind;
use super::register::Register;
use crate::catalog::Variant;

pub(super) const MOST_OPERANDS: usize = 32;
/// An image instruction with twelve addresses takes five.
pub(super) const MOST_DWORDS: usize = 5;

pub(super) type Words = [u32; MOST_DWORDS];

#[derive(Clone, Copy)]
pub(super) struct Instruction<'t> {
    pub form: &'t Form,
    pub chip: &'t Chip,
    /// By position in `form.fields`. A source holds its code, however its field stores that.
    pub values: [u32; MOST_OPERANDS],
    pub literal: u64,
    pub literal_dwords: u8,
}

fn low_bits(width: u8) -> u32 {
    u32::MAX >> (32 - width)
}

impl<'t> Instruction<'t> {
    pub fn new(form: &'t Form, chip: &'t Chip) -> Self {
        Self { form, chip, values: [0; MOST_OPERANDS], literal: 0, literal_dwords: form.mandatory_literal }
    }

    #[inline]
    pub fn value(&self, field: &Field) -> u32 {
        self.values[field.position()]
    }

    #[inline]
    pub fn set(&mut self, field: &Field, value: u32) {
        self.values[field.position()] = value;
    }

    /// The value of the operand with this name; 0 where the form has none.
    pub fn get(&self, name: &str) -> u32 {
        self.form.field(name).map_or(0, |field| self.value(field))
    }

    /// The register in an operand, unless it holds a constant or is not written in the text.
    #[inline]
    pub fn register(&self, field: &Field) -> Option<Register> {
        let source = field.source().filter(|_| field.is_written)?;
        let code = self.value(field);
        if self.is_literal(code) { None } else { Register::from_code(code, &source.registers, self.chip) }
    }

    #[inline]
    pub fn is_literal(&self, code: u32) -> bool {
        code == LITERAL_CODE || code == WIDE_LITERAL_CODE && self.chip.literals_64
    }

    pub fn dwords(&self) -> usize {
        usize::from(self.form.dwords + self.literal_dwords)
    }

    /// Reads the operands out of the bits, or gives the first operand whose bits mean nothing.
    #[inline]
    pub fn unpack(&mut self, words: &Words) -> Result<(), &'t Field> {
        let form = self.form;
        for run in &form.runs {
            let bits = words[usize::from(run.at / 32)] >> (run.at % 32) & low_bits(run.width);
            self.values[usize::from(run.operand) % MOST_OPERANDS] |= bits << run.from;
        }
        for field in form.checked_fields() {
            let is_valid = match &field.kind {
                Kind::Source(source) => source.unpack(self, field),
                Kind::Other(kind) => kind.is_valid(self, field),
                Kind::Hidden => true,
            };
            if !is_valid {
                return Err(field);
            }
        }
        let literal = words.iter().skip(form.dwords.into()).take(self.literal_dwords.into());
        self.literal = literal.rev().fold(0, |value, &word| value << 32 | u64::from(word));
        Ok(())
    }

    pub fn pack(&self) -> Words {
        let mut words = self.form.bits;
        for run in &self.form.runs {
            let value = self.values[usize::from(run.operand) % MOST_OPERANDS];
            if value == 0 && self.form.variant != Variant::Sdwa {
                continue;
            }
            let value =
                self.form.fields[usize::from(run.operand)].source().map_or(value, |source| source.stored(value));
            words[usize::from(run.at / 32)] |= (value >> run.from & low_bits(run.width)) << (run.at % 32);
        }
        let literal = words.iter_mut().skip(self.form.dwords.into()).take(self.literal_dwords.into());
        for (word, half) in literal.zip([self.literal as u32, (self.literal >> 32) as u32]) {
            *word = half;
        }
        words
    }

    /// Prints the text, and tells `mark` where in `out` each operand went.
    #[inline]
    pub fn print(&self, out: &mut String, mut mark: impl FnMut(&'t Field, Range<usize>)) {
        for piece in &self.form.pieces {
            match *piece {
                Piece::Text(ref text) => out.push_str(text),
                Piece::Comma => out.push_str(", "),
                Piece::Operand { position, spaced } => {
                    let (field, before) = (&self.form.fields[usize::from(position)], out.len());
                    if spaced {
                        out.push(' ');
                    }
                    let start = out.len();
                    match &field.kind {
                        Kind::Source(source) => source.print(self, field, out),
                        Kind::Other(kind) => kind.print(self, field, out),
                        Kind::Hidden => {}
                    }
                    if out.len() == start { out.truncate(before) } else { mark(field, start..out.len()) }
                }
            }
        }
        if out.ends_with(' ') {
            out.pop();
        }
    }

    pub fn text(&self) -> String {
        let mut text = String::new();
        self.print(&mut text, |_, _| {});
        text
    }
}
