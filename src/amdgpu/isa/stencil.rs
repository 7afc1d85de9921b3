//! An instruction's text straight from its bits, for long listings: one table lookup for each operand, with no
//! [`Instruction`](super::instruction::Instruction) in between. It gives the text that decoding and printing would,
//! or nothing.

use std::hint::cold_path;
use std::sync::{MutexGuard, PoisonError};

use super::Target;
use super::instruction::{Ahead, words_of};
use super::operand_texts::{Entry, TEXT_BYTES, Texts};
use super::stencil_index::{Stencil, Stencils};
use super::stencil_part::Part;
use crate::amdgpu::syntax::text::{LONGEST_PADDED, Text, room, without_last_space};

const SHORT_BYTES: usize = 16;

impl Target {
    pub(crate) fn stencils(&self) -> MutexGuard<'_, Stencils> {
        self.stencils.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The stencils as they stand. Where it has no answer, [`Stencils::learn`] may add one.
pub(crate) struct Stenciller<'a> {
    target: &'a Target,
    stencils: &'a Stencils,
    texts: Texts<'a>,
}

impl Stencils {
    /// `None` until they have learnt something.
    pub fn stenciller<'a>(&'a self, target: &'a Target) -> Option<Stenciller<'a>> {
        Some(Stenciller { target, stencils: self, texts: self.texts.as_they_stand()? })
    }
}

impl<'a> Stenciller<'a> {
    #[inline(always)]
    pub fn find(&self, code: &Ahead) -> Option<&'a Stencil> {
        let stencil = self.stencils.find(self.target, code).ok()?;
        let may_stray = stencil.may_have_stray_bits(code);
        (!may_stray || !self.target.form(stencil.record).has_stray_bits(&words_of(code))).then_some(stencil)
    }

    /// Writes `code` from `end` on, and gives the new end and the dwords of any literal. With `None`, the bits are
    /// unsound, or may not all be in the text. `text` is for operands that no table has.
    #[inline(always)]
    pub fn print<const N: usize>(
        &self,
        stencil: &Stencil,
        code: &Ahead,
        out: &mut [u8; N],
        end: usize,
        text: &mut Text,
    ) -> Option<(usize, usize)> {
        let (mut end, mut literal_dwords) = (end, 0);
        room(out, end)[..TEXT_BYTES].copy_from_slice(self.texts.padded(stencil.name));
        end += stencil.name.length()?;
        for part in self.stencils.parts.get(stencil.parts.for_bits(code))? {
            let entry = part.entry(code).and_then(|at| self.texts.entry(at)).unwrap_or(Entry::NO_TEXT);
            if let Some(length @ ..=SHORT_BYTES) = entry.length() {
                room(out, end)[..SHORT_BYTES].copy_from_slice(&self.texts.padded(entry)[..SHORT_BYTES]);
                end += length;
                continue;
            }
            cold_path();
            if let Some(length) = entry.length() {
                room(out, end)[..TEXT_BYTES].copy_from_slice(self.texts.padded(entry));
                end += length;
            } else if entry == Entry::UNKNOWN {
                return None;
            } else {
                literal_dwords |= self.print_alone(stencil, part, code, text)?;
                room(out, end).copy_from_slice(text.room(0));
                end += Some(text.len()).filter(|&length| length <= LONGEST_PADDED)?;
            }
        }
        Some((without_last_space(out, end), literal_dwords))
    }

    #[inline(never)]
    fn print_alone(&self, stencil: &Stencil, part: &Part, code: &Ahead, text: &mut Text) -> Option<usize> {
        let origin = &self.stencils.origins[self.stencils.parts.element_offset(part)?];
        part.print_alone(origin, || self.target.form(stencil.record), &self.target.chip, code, text)
    }
}
