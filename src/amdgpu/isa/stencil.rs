//! An instruction's text straight from its bits, for long listings: one table lookup for each operand, with no
//! [`Instruction`](super::instruction::Instruction) in between. It gives the text that decoding and printing would,
//! or nothing.

use std::sync::{MutexGuard, PoisonError};

use super::Target;
use super::instruction::{Ahead, words_of};
use super::stencil_index::{Stencil, Stencils};
use crate::amdgpu::syntax::text::Text;
use crate::catalog::RecordId;

const SHORT_BYTES: usize = 16;

/// The target's stencils are its own until it is dropped.
pub(crate) struct Stenciller<'t> {
    target: &'t Target,
    stencils: MutexGuard<'t, Stencils>,
}

impl<'t> Stenciller<'t> {
    pub fn new(target: &'t Target) -> Self {
        Self { target, stencils: target.stencils.lock().unwrap_or_else(PoisonError::into_inner) }
    }

    #[inline(always)]
    pub fn find(&mut self, code: &Ahead) -> Option<Stencil> {
        self.stencils.find(self.target, code)
    }

    /// Writes `code` from `end` on, and gives the new end and the dwords of any literal. With `None`, the bits are
    /// unsound, or may not all be in the text.
    #[inline(always)]
    pub fn print(&mut self, stencil: Stencil, code: &Ahead, out: &mut Text, end: usize) -> Option<(usize, usize)> {
        let (start, mut literal_dwords) = (u64::from_le_bytes(*code.first_chunk()?), 0);
        let may_stray = (start ^ stencil.bits) & stencil.unspelt != 0 || stencil.dwords > 2;
        if may_stray && self.target.form(stencil.record).has_stray_bits(&words_of(code)) {
            return None;
        }
        let (name, length) = self.stencils.texts.reader().text(stencil.name)?;
        out.overwrite(end, name);
        let (mut end, mut rest) = (end + length, stencil.parts.for_bits(start));
        loop {
            let (reader, mut parts) = (self.stencils.texts.reader(), self.stencils.parts.get(rest.clone())?.iter());
            let is_lacking = parts.any(|part| {
                let Some((text, length)) = part.entry(code).and_then(|at| reader.at(at)) else { return true };
                // Few texts need a second store.
                out.overwrite(end, &text.as_chunks::<SHORT_BYTES>().0[0]);
                if length > SHORT_BYTES {
                    std::hint::cold_path();
                    out.overwrite(end, text);
                }
                end += length;
                false
            });
            if !is_lacking {
                return Some((out.without_last_space(end), literal_dwords));
            }
            rest.start = rest.end - parts.len();
            out.set_len(end);
            literal_dwords |= self.print_without_entry(stencil.record, rest.start - 1, code, out)?;
            end = out.len();
        }
    }

    /// Fills the part's entry if it has one, and gives the dwords of its literal.
    #[inline(never)]
    fn print_without_entry(&mut self, record: RecordId, part: usize, code: &Ahead, out: &mut Text) -> Option<usize> {
        let (Stencils { texts, parts, origins, .. }, start) = (&mut *self.stencils, out.len());
        let dwords =
            parts[part].print_alone(&origins[part], || self.target.form(record), &self.target.chip, code, out)?;
        if let Some(entry) = parts[part].entry(code).filter(|_| dwords == 0) {
            texts.fill(entry, &out.as_bytes()[start..]);
        }
        Some(dwords)
    }
}
