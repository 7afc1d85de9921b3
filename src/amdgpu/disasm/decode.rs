//! Bytes to one instruction, or to the reason why they are none.

use std::fmt;

use super::mode_plan::ModePlan;
use crate::amdgpu::isa::Target;
use crate::amdgpu::isa::dispatch::Candidate;
use crate::amdgpu::isa::form::{Field, Form};
use crate::amdgpu::isa::instruction::{Bytes, Instruction, MOST_DWORDS, Words, words_of};
use crate::amdgpu::syntax::hex::write_data;
use crate::amdgpu::syntax::text::Text;
use crate::catalog::RecordId;

/// What some bytes begin with: an instruction, or dwords that are none. It prints as assembly.
#[derive(Clone, Copy)]
pub struct Decoded<'t> {
    pub(crate) target: &'t Target,
    bytes: Bytes,
    length: u8,
    pub(crate) reading: Reading<'t>,
}

// Boxing the instruction would allocate for each one that is decoded.
#[allow(clippy::large_enum_variant)]
#[derive(Clone, Copy)]
pub(crate) enum Reading<'t> {
    Valid(Instruction<'t>),
    Invalid(Fault<'t>),
}

#[derive(Clone, Copy)]
pub(crate) enum Fault<'t> {
    /// No record has these fixed bits, or there is less than a dword.
    Unknown,
    /// The input ends before an instruction of this form and this many dwords does.
    Truncated(&'t Form, usize),
    /// This operand's bits mean nothing, or nothing that it may hold.
    BadOperand(&'t Form, &'t Field, u32),
    BrowseOnly(&'t Form),
}

impl Target {
    /// Reads the instruction that `code` starts with. Whatever the bytes, the result takes up at least
    /// one of them unless there are none, so a caller can always go on after [`Decoded::bytes`].
    #[inline]
    pub fn decode(&self, code: &[u8]) -> Decoded<'_> {
        let mut decoded = Decoded { target: self, bytes: [0; _], length: 0, reading: Reading::Invalid(Fault::Unknown) };
        decoded.replace_with(code);
        decoded
    }

    /// Bits that one record refuses may suit its instruction in another decoder table, such as the other wave size's.
    /// They are never another instruction, except that the prefix of a scaled MFMA is one by itself.
    #[cold]
    fn may_stand_in(&self, form: &Form, refusing: &Form) -> bool {
        let table = |form: &Form| (self.isa().records[form.record].namespace, form.dwords);
        refusing.dwords >= 4 || form.mnemonic == refusing.mnemonic && table(form) != table(refusing)
    }

    /// Reads all of `code`, one instruction after another. Registers follow `s_set_vgpr_msb`: `v1 /*v257*/`.
    pub fn decode_all<'t>(&'t self, code: &[u8]) -> impl Iterator<Item = Decoded<'t>> {
        let (mut offset, plan) = (0, ModePlan::new(self, code));
        std::iter::from_fn(move || {
            let mut decoded = self.decode(code.get(offset..).filter(|rest| !rest.is_empty())?);
            plan.apply(&mut decoded, offset);
            offset += decoded.bytes().len();
            Some(decoded)
        })
    }
}

impl<'t> Decoded<'t> {
    #[inline]
    pub(crate) fn words(&self) -> Words {
        words_of(&self.bytes)
    }

    /// The first four dwords, which hold all that any record fixes.
    #[inline]
    pub(crate) fn bits(&self) -> u128 {
        self.bytes.first_chunk().map_or(0, |first| u128::from_le_bytes(*first))
    }

    /// Decodes other bytes into this value, which spares a long run the copying of each result.
    pub(crate) fn replace_with(&mut self, code: &[u8]) {
        match code.first_chunk() {
            Some(enough) => self.bytes = *enough,
            None => self.bytes = std::array::from_fn(|index| code.get(index).copied().unwrap_or(0)),
        }
        self.length = code.len().min(4) as u8;
        if code.len() < 4 {
            self.reading = Reading::Invalid(Fault::Unknown);
            return;
        }
        self.read(self.target, code.len() / 4);
        if self.target.prints_whole_registers && (!self.is_valid() || self.may_lose_bits()) {
            self.read_high_halves(code.len() / 4);
        }
    }

    /// Whole registers cannot name a high half, so an instruction that has one is read in the other spelling.
    #[inline(never)]
    fn read_high_halves(&mut self, available_dwords: usize) {
        let is_exact = |decoded: &Self| decoded.is_valid() && !decoded.loses_bits();
        if !is_exact(self)
            && let Some((_, halves)) = self.target.other_modes().last()
        {
            let mut other = *self;
            other.read(halves, available_dwords);
            if is_exact(&other) || other.is_valid() && !self.is_valid() {
                *self = other;
            }
        }
    }

    /// Takes the first candidate whose operands are sound; failing that, keeps the first one's fault.
    #[inline(always)]
    fn read(&mut self, target: &'t Target, available_dwords: usize) {
        let (words, mut fault) = (self.words(), None);
        let (start, present) = (self.bits() as u64, if available_dwords > 1 { u64::MAX } else { u32::MAX.into() });
        for Candidate { form, .. } in
            target.candidates(words[0]).iter().filter(|it| (start ^ it.bits) & it.fixed & present == 0)
        {
            if (form.needs_later_bits() || fault.is_some()) && !self.may_be(target, form, available_dwords, &fault) {
                continue;
            }
            // Unpacked in place, because an instruction is large enough for copies to show in a profile.
            self.reading = Reading::Valid(Instruction::new(form, &target.chip));
            let Reading::Valid(instruction) = &mut self.reading else { continue };
            instruction.extract(&words);
            let unpacked = match form.traits.picks_widths {
                true => target.check_with_right_widths(instruction, &words),
                false => instruction.check(&words),
            };
            let own_fault = match unpacked {
                _ if usize::from(form.dwords) > available_dwords => Fault::Truncated(form, form.dwords.into()),
                _ if form.unknown_part.is_some() => Fault::BrowseOnly(form),
                Err(field) => Fault::BadOperand(form, field, instruction.value(field)),
                Ok(()) if instruction.dwords() > available_dwords.min(MOST_DWORDS) => {
                    Fault::Truncated(form, instruction.dwords())
                }
                Ok(()) => {
                    self.length = instruction.dwords() as u8 * 4;
                    return;
                }
            };
            fault.get_or_insert(own_fault);
        }
        self.fail(target, fault.unwrap_or(Fault::Unknown), available_dwords);
    }

    #[inline(never)]
    fn may_be(&self, target: &Target, form: &Form, available_dwords: usize, earlier: &Option<Fault>) -> bool {
        target.fits_later_bits(form, &self.words(), available_dwords)
            && !matches!(earlier, Some(Fault::BadOperand(first, ..) | Fault::BrowseOnly(first)) if !target.may_stand_in(form, first))
    }

    #[cold]
    fn fail(&mut self, target: &Target, fault: Fault<'t>, available_dwords: usize) {
        self.reading = Reading::Invalid(fault);
        // Its further dwords must not be taken for instructions of their own.
        let by_record = match fault {
            Fault::BadOperand(form, ..) | Fault::BrowseOnly(form) => usize::from(form.dwords + form.mandatory_literal),
            Fault::Truncated(_, dwords) => dwords,
            _ => 1,
        };
        self.length =
            by_record.max(target.dwords_by_format(self.bits())).min(available_dwords).min(MOST_DWORDS) as u8 * 4;
    }

    /// The bytes that were read: a whole instruction, as many as the format of an unknown one has, or the last one to three.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.bytes[..usize::from(self.length)]
    }

    /// Whether the bytes are an instruction of this GPU.
    #[inline]
    pub fn is_valid(&self) -> bool {
        self.instruction().is_some()
    }

    /// `None` for bytes that are no instruction.
    #[inline]
    pub fn instruction(&self) -> Option<&Instruction<'t>> {
        if let Reading::Valid(instruction) = &self.reading { Some(instruction) } else { None }
    }

    /// The mnemonic without a suffix such as `_e32`; for a VOPD pair, that of its first half.
    pub fn mnemonic(&self) -> Option<&'t str> {
        self.instruction().map(|instruction| instruction.form.mnemonic.as_str())
    }

    /// For a branch, the distance in bytes from the start of this instruction to its target.
    #[inline]
    pub fn branch_offset(&self) -> Option<i64> {
        self.instruction()?.branch_offset()
    }

    pub fn record(&self) -> Option<RecordId> {
        self.instruction().map(|instruction| instruction.form.record)
    }

    /// Appends the text that `llvm-mc` prints; for bytes that are no instruction, `.long` or `.byte`.
    #[inline]
    pub fn write_text(&self, out: &mut String) {
        match self.instruction() {
            Some(instruction) => {
                let mut text = Text::new();
                instruction.print(&mut text, |_, _| {});
                out.push_str(text.as_str());
            }
            None => write_data(self.bytes(), out),
        }
    }

    /// Appends text that encodes back to these very bytes. Where the instruction's own text would not,
    /// that is a `.long` with the instruction in a comment.
    pub fn write_exact_text(&self, out: &mut String) {
        let start = out.len();
        self.write_text(out);
        if self.is_valid() && !self.is_encoding_of(&out[start..]) {
            let text = out.split_off(start);
            write_data(self.bytes(), out);
            out.extend([" ; ", &text]);
        }
    }

    fn is_encoding_of(&self, text: &str) -> bool {
        self.target.try_encode(text).is_some_and(|encoded| encoded.bytes() == self.bytes())
    }

    /// Whether the text encodes back to these bytes, apart from unused fields that are 0, as assemblers
    /// before LLVM 23 leave them. Where it does not, [`Decoded::notes`] says why.
    pub fn is_canonical(&self) -> bool {
        self.instruction().is_none_or(|instruction| {
            self.target
                .try_encode(&instruction.text())
                .is_some_and(|encoded| encoded.bytes() == self.with_usual_filler())
        })
    }

    /// Whether some of its bits are not in its text. Unlike [`Decoded::is_canonical`], this costs next to nothing
    /// for most instructions, and passes those whose text the assembler refuses for other reasons.
    #[inline]
    pub fn loses_bits(&self) -> bool {
        self.may_lose_bits() && !self.is_canonical()
    }

    #[inline(always)]
    pub(crate) fn may_lose_bits(&self) -> bool {
        self.instruction().is_some_and(|instruction| instruction.may_lose_bits(&self.words()))
    }

    /// Before gfx10, no bit says how many registers an image's address has. The text names the fewest.
    #[inline]
    pub fn guesses_address_width(&self) -> bool {
        self.instruction().is_some_and(|it| it.form.guesses_address_width(it.chip))
    }

    /// The bytes, with unused fields that are all 0 filled as the assembler fills them.
    pub(crate) fn with_usual_filler(&self) -> Vec<u8> {
        let words = self.instruction().map_or(self.words(), |it| it.form.with_usual_filler(self.words()));
        words.map(u32::to_le_bytes).as_flattened()[..self.length.into()].to_vec()
    }
}

impl fmt::Display for Decoded<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        self.write_text(&mut text);
        f.write_str(&text)
    }
}

impl fmt::Debug for Decoded<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Decoded").field("bytes", &self.bytes()).field("text", &self.to_string()).finish()
    }
}
