//! One instruction between text and bits: a form, and a value for each of its operands.

use std::ops::Range;

use super::form::{Field, Form};
use super::high_vgprs::Msbs;
use super::operand::Kind;
use super::pieces::Piece;
use super::slot::Slot;
use crate::amdgpu::chip::Chip;
use crate::amdgpu::syntax::constant::{LITERAL_CODE, WIDE_LITERAL_CODE};
use crate::amdgpu::syntax::register::Register;
use crate::amdgpu::syntax::text::push_start;
use crate::catalog::BitRun;

pub(crate) const MOST_OPERANDS: usize = 32;
/// An image instruction with twelve addresses takes five.
pub(crate) const MOST_DWORDS: usize = 5;

pub(crate) type Words = [u32; MOST_DWORDS];

/// One instruction, with its [operands](Self::operands) and [effects](Self::effects) on request.
#[derive(Clone, Copy)]
pub struct Instruction<'t> {
    pub(crate) form: &'t Form,
    pub(crate) chip: &'t Chip,
    /// By position in `form.fields`. A source holds its code, however its field stores that.
    pub(crate) values: [u32; MOST_OPERANDS],
    pub(crate) literal: u64,
    pub(crate) literal_dwords: u8,
    pub(crate) vgpr_msbs: Msbs,
}

/// A [`BitRun`] with its arithmetic done: rotating the operand's value left puts its bits under the mask.
pub(crate) struct Placement {
    mask: u32,
    rotation: u8,
    dword: u8,
    operand: u8,
}

impl Placement {
    pub fn new(run: &BitRun) -> Option<Self> {
        // An operand's value has 32 bits.
        let width = run.width.min(32 - run.from);
        let (mask, dword) = (u32::MAX.checked_shr(u32::from(32 - width))? << (run.at % 32), run.at / 32);
        let rotation = run.at.wrapping_sub(run.from) % 32;
        (usize::from(dword) < MOST_DWORDS).then_some(Self { mask, rotation, dword, operand: run.operand })
    }
}

impl<'t> Instruction<'t> {
    pub(crate) fn new(form: &'t Form, chip: &'t Chip) -> Self {
        Self {
            form,
            chip,
            values: [0; MOST_OPERANDS],
            literal: 0,
            literal_dwords: form.mandatory_literal,
            vgpr_msbs: 0,
        }
    }

    #[inline]
    pub(crate) fn value(&self, field: &Field) -> u32 {
        self.values[field.position()]
    }

    #[inline]
    pub(crate) fn set(&mut self, field: &Field, value: u32) {
        self.values[field.position()] = value;
    }

    /// The codes of the operands that an ALU reads.
    #[inline]
    pub(crate) fn source_codes(&self) -> impl Iterator<Item = u32> {
        self.form.sources.iter().map(|&position| self.values[usize::from(position) % MOST_OPERANDS])
    }

    /// 0 where the form has no such operand.
    #[inline]
    pub(crate) fn get(&self, slot: Slot) -> u32 {
        self.form.field(slot).map_or(0, |field| self.value(field))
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

    /// Reads the operands out of the bits, or gives the first operand whose bits mean nothing.
    #[inline(always)]
    pub(crate) fn unpack(&mut self, words: &Words) -> Result<(), &'t Field> {
        let form = self.form;
        for place in &form.placements {
            let bits = words[usize::from(place.dword)] & place.mask;
            self.values[usize::from(place.operand) % MOST_OPERANDS] |= bits.rotate_right(place.rotation.into());
        }
        for field in form.checked_fields() {
            let is_valid = match &field.kind {
                Kind::Source(source) => source.unpack(self, field),
                Kind::Other(kind) => kind.validity(form, self.chip).is_none_or(|test| test.is_valid(self, field)),
                Kind::Hidden => true,
            };
            if !is_valid {
                return Err(field);
            }
        }
        if self.literal_dwords > 0 {
            let literal = words.iter().skip(form.dwords.into()).take(self.literal_dwords.into());
            self.literal = literal.rev().fold(0, |value, &word| value << 32 | u64::from(word));
        }
        Ok(())
    }

    /// The bits. This leaves the operands as their fields store them.
    #[inline(always)]
    pub(crate) fn pack(&mut self) -> Words {
        let (form, mut words) = (self.form, self.form.bits);
        for field in form.converted_fields() {
            self.set(field, field.source().map_or(0, |source| source.stored(self.value(field))));
        }
        for place in &form.placements {
            let value = self.values[usize::from(place.operand) % MOST_OPERANDS];
            words[usize::from(place.dword)] |= value.rotate_left(place.rotation.into()) & place.mask;
        }
        if self.literal_dwords == 0 {
            return words;
        }
        let literal = words.iter_mut().skip(self.form.dwords.into()).take(self.literal_dwords.into());
        for (word, half) in literal.zip([self.literal as u32, (self.literal >> 32) as u32]) {
            *word = half;
        }
        words
    }

    /// Prints the text, and tells `mark` where in `out` each operand went.
    #[inline]
    pub(crate) fn print(&self, out: &mut String, mut mark: impl FnMut(&'t Field, Range<usize>)) {
        for piece in &self.form.pieces {
            match *piece {
                Piece::Text(ref text) => text.print(out),
                Piece::Source { position, after_comma } => {
                    let field = &self.form.fields[usize::from(position)];
                    push_start(out, ", ", 2 * usize::from(after_comma));
                    let start = out.len();
                    if let Some(source) = field.source() {
                        source.print(self, field, out);
                    }
                    mark(field, start..out.len());
                }
                Piece::Other { position, hides_zero: true, .. }
                    if self.values[usize::from(position) % MOST_OPERANDS] == 0 => {}
                Piece::Other { position, spaced, .. } => {
                    let (field, before) = (&self.form.fields[usize::from(position)], out.len());
                    push_start(out, " ", spaced.into());
                    let start = out.len();
                    if let Kind::Other(kind) = field.kind {
                        kind.print(self, field, out);
                    }
                    if out.len() == start { out.truncate(before) } else { mark(field, start..out.len()) }
                }
            }
        }
        if out.ends_with(' ') {
            out.pop();
        }
    }

    /// The distance in bytes from its start to its target, if it has one in a field.
    #[inline]
    pub(crate) fn branch_offset(&self) -> Option<i64> {
        let is_target = |field: &&Field| matches!(field.kind, Kind::Other(kind) if kind.is_branch_target());
        let field = self.form.traits.is_branch.then(|| self.form.fields.iter().find(is_target))??;
        Some(4 + 4 * i64::from(self.value(field) as i16))
    }

    /// As `llvm-mc` prints it.
    pub fn text(&self) -> String {
        let mut text = String::new();
        self.print(&mut text, |_, _| {});
        text
    }
}
