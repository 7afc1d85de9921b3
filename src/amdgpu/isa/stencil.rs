//! A family's text straight from its bits, for long listings: one table lookup for each operand, with no
//! [`Instruction`] in between. It gives the text that decoding and printing would, or nothing.

use std::sync::{MutexGuard, PoisonError};

use super::Target;
use super::form::Form;
use super::instruction::{Ahead, Instruction, words_of};
use super::operand_texts::OperandTexts;
use super::stencil_part::Part;
use crate::amdgpu::syntax::text::Text;

pub(crate) struct Stencil {
    parts: Box<[Part]>,
    /// The parts from here on print nothing unless one of these bits of the first two dwords is set.
    usual: usize,
    seldom_set: u64,
    /// The bits of the first two dwords that no text changes.
    unspelt: u64,
}

/// Prints with stencils, and holds what the operands that have no entry need.
pub(crate) struct Stenciller<'t> {
    pub target: &'t Target,
    texts: MutexGuard<'t, OperandTexts>,
    /// The whole instruction in hand, once an operand has needed it.
    whole: Option<Instruction<'t>>,
    piece: &'t mut Text,
}

#[inline(always)]
fn first_two(words: &[u32]) -> u64 {
    u64::from(words[1]) << 32 | u64::from(words[0])
}

impl<'t> Stenciller<'t> {
    /// The target's tables are its own until it is dropped.
    pub fn new(target: &'t Target, scratch: &'t mut Text) -> Self {
        let texts = target.operand_texts.lock().unwrap_or_else(PoisonError::into_inner);
        Self { target, texts, whole: None, piece: scratch }
    }

    #[cold]
    fn stencil_for(&mut self, form: &Form) -> Option<Stencil> {
        // A listing labels where a branch goes.
        if form.unknown_part.is_some() || form.traits.is_branch {
            return None;
        }
        let (chip, texts) = (&self.target.chip, &mut *self.texts);
        let parts = Box::from_iter((0..form.pieces.len() as u8).map(|piece| Part::new(form, piece, chip, texts)));
        let seldom = parts.iter().rev().map_while(|part| part.set_by(form, chip, texts, self.piece));
        let (usual, seldom_set) = seldom.fold((parts.len(), 0), |(usual, all), bits| (usual - 1, all | bits));
        Some(Stencil { parts, usual, seldom_set, unspelt: first_two(&form.packing.unspelt) })
    }

    /// Writes `code` as this form from `end` on, and gives the new end and the dwords of any literal. With `None`, the
    /// bits are unsound, or may not all be in the text.
    #[inline(always)]
    pub fn print<const N: usize>(
        &mut self,
        form: &'t Form,
        code: &Ahead,
        out: &mut Text<N>,
        end: usize,
    ) -> Option<(usize, usize)> {
        let stencil = match form.stencil.get() {
            Some(stencil) => stencil.as_ref()?,
            None => form.stencil.get_or_init(|| self.stencil_for(form)).as_ref()?,
        };
        let (start, mut literal_dwords) = (u64::from_le_bytes(*code.first_chunk()?), 0);
        let may_stray = (start ^ first_two(&form.bits)) & stencil.unspelt != 0 || form.dwords > 2;
        if form.is_doubtful || may_stray && form.has_stray_bits(&words_of(code)) {
            return None;
        }
        let (name, length) = form.padded_name()?;
        out.overwrite(end, name);
        let mut end = end + length;
        self.whole = None;
        let count = if start & stencil.seldom_set == 0 { stencil.usual } else { stencil.parts.len() };
        let mut parts = stencil.parts[..count].iter();
        loop {
            let read = self.texts.reader();
            let lacking = parts.find(|part| {
                let Some((text, length)) = part.entry(code).and_then(&read) else { return true };
                out.overwrite(end, text);
                end += length;
                false
            });
            drop(read);
            let Some(part) = lacking else { return Some((out.without_last_space(end), literal_dwords)) };
            literal_dwords = self.print_without_entry(form, part, code)?;
            end = out.overwrite_with(end, self.piece);
        }
    }

    /// Leaves the text in `piece`, and gives the dwords of any literal that has been met.
    #[inline(never)]
    fn print_without_entry(&mut self, form: &'t Form, part: &Part, code: &Ahead) -> Option<usize> {
        let chip = &self.target.chip;
        if !part.print_alone(form, code, chip, &mut self.texts, self.piece) {
            if self.whole.is_none() {
                let (whole, words) = (self.whole.insert(Instruction::new(form, chip)), words_of(code));
                whole.extract(&words);
                (whole.check(&words).is_ok() && !whole.may_lose_bits(&words)).then_some(())?;
            }
            self.piece.set_len(0);
            self.whole.as_ref()?.print_piece(&form.pieces[usize::from(part.piece)], self.piece);
        }
        Some(self.whole.as_ref().map_or(0, |whole| whole.literal_dwords.into()))
    }
}
