//! A target's stencils, found by an instruction's bits. They are plain arrays under one lock, so a listing reaches
//! the text of an instruction in few steps and touches neither its form nor its family.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Target;
use super::dispatch::OpcodeBits;
use super::form::Form;
use super::instruction::{Ahead, first_two, words_of};
use super::operand_texts::{Entry, OperandTexts};
use super::stencil_part::{Origin, Part};
use crate::amdgpu::syntax::text::Text;
use crate::catalog::{Decoders, RecordId};

/// What a listing needs of a form, in one cache line. Its masks are of the first two dwords.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(crate) struct Stencil {
    fixed: u64,
    bits: u64,
    /// No text changes these bits.
    unspelt: u64,
    /// The same of the third dword.
    later_unspelt: u32,
    /// These choose between the form and its siblings of other widths.
    deciding: u64,
    pub(super) parts: Parts,
    /// It has no text where the stencil does not serve.
    pub(super) name: Entry,
    pub(super) record: RecordId,
    pub dwords: u8,
    /// The masks do not tell all of the bits that its form fixes or leaves out of the text.
    needs_later_bits: bool,
    is_last_of_opcode: bool,
    pub guesses_address_width: bool,
}

const _: () = assert!(size_of::<Stencil>() == 64);

impl Stencil {
    #[inline(always)]
    pub(super) fn may_have_stray_bits(&self, code: &Ahead) -> bool {
        let words = words_of(code);
        (first_two(&words) ^ self.bits) & self.unspelt | u64::from(words[2] & self.later_unspelt) != 0
            || self.needs_later_bits
    }
}

/// Where a family's parts are among the target's.
#[derive(Clone, Copy, Default)]
// Padding would take a stencil past its cache line.
#[repr(C, packed(2))]
pub(crate) struct Parts {
    /// Those after the usual ones print nothing unless one of these bits is set.
    seldom_set: u64,
    first: u32,
    usual: u8,
    all: u8,
}

impl Parts {
    #[inline(always)]
    pub fn for_bits(self, code: &Ahead) -> Range<usize> {
        let count = if first_two(&words_of(code)) & self.seldom_set == 0 { self.usual } else { self.all };
        self.first as usize..self.first as usize + usize::from(count)
    }
}

/// Where the opcodes under one value of the top bits are in `by_opcode`.
#[derive(Clone, Copy, Default)]
struct Opcodes {
    first: u32,
    bits: OpcodeBits,
}

impl Opcodes {
    #[inline(always)]
    fn place(self, dword: u32) -> usize {
        self.first as usize + self.bits.of(dword)
    }
}

/// Why some code has no stencil.
pub(super) enum Lack {
    Opcode,
    Sibling((RecordId, u64)),
    Form,
}

const UNKNOWN: u32 = u32::MAX;
/// About what all the instructions of one GPU take.
const USUAL_STENCILS: usize = 4096;
const USUAL_PARTS: usize = 6144;

#[derive(Default)]
pub(crate) struct Stencils {
    pub(super) texts: OperandTexts,
    pub(super) parts: Vec<Part>,
    /// For each part.
    pub(super) origins: Vec<Origin>,
    all: Vec<Stencil>,
    by_top_bits: Vec<Opcodes>,
    /// Where each opcode's stencils start. The first is never known.
    by_opcode: Vec<u32>,
    by_deciding_bits: FxHashMap<(RecordId, u64), u32>,
    of_siblings: FxHashMap<RecordId, u32>,
}

impl Stencils {
    pub fn size(&self) -> usize {
        let lists = self.all.capacity() * size_of::<Stencil>()
            + self.parts.capacity() * (size_of::<Part>() + size_of::<Origin>());
        lists + self.texts.size() + self.by_deciding_bits.capacity() * size_of::<((RecordId, u64), u32)>()
    }

    /// That of the form that [`Target::decode`] gives these bytes, if its operands are sound.
    #[inline(always)]
    pub(super) fn find(&self, target: &Target, code: &Ahead) -> Result<&Stencil, Lack> {
        let start = first_two(&words_of(code));
        let opcodes = self.by_top_bits.get((start as u32 >> Decoders::TOP_SHIFT) as usize).ok_or(Lack::Opcode)?;
        let mut position = *self.by_opcode.get(opcodes.place(start as u32)).ok_or(Lack::Opcode)? as usize;
        let found = loop {
            let it = self.all.get(position).ok_or(Lack::Opcode)?;
            if (start ^ it.bits) & it.fixed == 0
                && (!it.needs_later_bits || target.fits_later_bits(target.form(it.record), &words_of(code), usize::MAX))
            {
                break it;
            }
            if it.is_last_of_opcode {
                return Err(Lack::Form);
            }
            position += 1;
        };
        if found.deciding == 0 {
            return Ok(found);
        }
        let key = (found.record, start & found.deciding);
        self.by_deciding_bits.get(&key).map(|&position| &self.all[position as usize]).ok_or(Lack::Sibling(key))
    }

    /// Adds what they lack for this instruction, and tells whether there was anything.
    pub fn learn(&mut self, target: &Target, code: &Ahead, text: &mut Text) -> bool {
        if self.all.capacity() == 0 {
            // Room that stays unused costs nothing, and growing would touch twice the memory.
            self.all.reserve(USUAL_STENCILS);
            self.parts.reserve(USUAL_PARTS);
            self.origins.reserve(USUAL_PARTS);
            self.texts = OperandTexts::with_room();
        }
        let mut has_learnt = false;
        let stencil = loop {
            match self.find(target, code) {
                Ok(&stencil) => break stencil,
                Err(Lack::Opcode) if !target.candidates(words_of(code)[0]).is_empty() => {
                    self.add_opcode(target, words_of(code)[0])
                }
                Err(Lack::Sibling(key)) => self.add_sibling(target, key, code),
                Err(_) => return false,
            }
            has_learnt = true;
        };
        for at in stencil.parts.for_bits(code) {
            let is_unknown = |&index: &usize| self.texts.entries.get(index) == Some(&Entry::UNKNOWN);
            let Some(index) = self.parts[at].entry(code).filter(is_unknown) else { continue };
            let form = || target.form(stencil.record);
            let literal_dwords = self.parts[at].print_alone(&self.origins[at], form, &target.chip, code, text);
            // Thousands of offsets must not take the room of registers and names.
            let has_room = !(self.parts[at].has_large_table() && self.texts.is_half_full());
            let entry =
                (has_room && literal_dwords == Some(0)).then(|| self.texts.entry_for(text.as_bytes())).flatten();
            (self.texts.entries[index], has_learnt) = (entry.unwrap_or(Entry::NO_TEXT), true);
        }
        has_learnt
    }

    fn add_opcode(&mut self, target: &Target, first: u32) {
        let (place, candidates) = (self.opcodes_for(target, first).place(first), target.candidates(first));
        self.by_opcode[place] = self.all.len() as u32;
        for (candidate, count) in candidates.iter().zip(1..) {
            let own = self.stencil_for(target, &candidate.form);
            let (fixed, is_last_of_opcode) = (candidate.fixed, count == candidates.len());
            let stencil = Stencil { fixed, bits: candidate.bits | own.bits, is_last_of_opcode, ..own };
            self.all.push(match candidate.form.traits.picks_widths.then(|| candidate.form.deciding_bits()) {
                // The fixed bits keep the mask from being 0.
                Some(words @ [_, _, 0, 0, 0]) => Stencil { deciding: first_two(&words) | fixed, ..stencil },
                Some(_) => Stencil { name: Entry::NO_TEXT, ..stencil },
                None => stencil,
            });
        }
    }

    fn opcodes_for(&mut self, target: &Target, first: u32) -> Opcodes {
        let (decoders, top) = (&target.isa().decoders, (first >> Decoders::TOP_SHIFT) as usize);
        self.by_top_bits.resize(1 << (u32::BITS - Decoders::TOP_SHIFT), Opcodes::default());
        if self.by_top_bits[top].first == 0 {
            let (bits, start) = (target.opcode_bits(first), self.by_opcode.len().max(1));
            self.by_opcode.resize(start + bits.count(), UNKNOWN);
            let opcodes = Opcodes { first: start as u32, bits };
            let is_of_group = |top: u32| decoders.group_of(top << Decoders::TOP_SHIFT) == decoders.group_of(first);
            self.by_top_bits.iter_mut().zip(0..).filter(|it| is_of_group(it.1)).for_each(|it| *it.0 = opcodes);
        }
        self.by_top_bits[top]
    }

    fn add_sibling(&mut self, target: &Target, key: (RecordId, u64), code: &Ahead) {
        let form = target.form_with_right_widths(target.form(key.0), &words_of(code));
        let position = self.of_siblings.get(&form.record).copied().unwrap_or_else(|| {
            let stencil = self.stencil_for(target, form);
            self.all.push(stencil);
            self.all.len() as u32 - 1
        });
        self.of_siblings.insert(form.record, position);
        self.by_deciding_bits.insert(key, position);
    }

    fn stencil_for(&mut self, target: &Target, form: &Form) -> Stencil {
        // A listing labels where a branch goes.
        let serves = form.unknown_part.is_none() && !form.traits.is_branch && !form.is_doubtful;
        let name =
            form.padded_name().filter(|_| serves).and_then(|(name, length)| self.texts.entry_for(&name[..length]));
        let unspelt = form.packing.unspelt;
        Stencil {
            fixed: 0,
            bits: first_two(&form.bits),
            unspelt: first_two(&unspelt),
            later_unspelt: unspelt[2],
            deciding: 0,
            parts: name
                .map_or_else(Parts::default, |_| *form.stencil_parts.get_or_init(|| self.add_parts(target, form))),
            name: name.unwrap_or(Entry::NO_TEXT),
            record: form.record,
            dwords: form.dwords,
            needs_later_bits: form.needs_later_bits() || form.bits[2] != 0 || unspelt[3..] != [0, 0],
            is_last_of_opcode: true,
            guesses_address_width: form.guesses_address_width(&target.chip),
        }
    }

    fn add_parts(&mut self, target: &Target, form: &Form) -> Parts {
        let (first, chip, mut text, mut piece) = (self.parts.len(), &target.chip, Text::new(), 0);
        while usize::from(piece) < form.pieces.len() {
            let (part, origin) = Part::new(target.shared_form(form.record), piece, chip, &mut self.texts);
            piece = origin.pieces.end;
            self.parts.push(part);
            self.origins.push(origin);
        }
        let all = (self.parts.len() - first) as u8;
        let seldom = (first..self.parts.len()).rev().map_while(|at| {
            self.parts[at].print_alone(&self.origins[at], || form, chip, &[0; _], &mut text)?;
            self.parts[at].own_bits().filter(|_| text.len() == 0)
        });
        let (usual, seldom_set) = seldom.fold((all, 0), |(usual, set), bits| (usual - 1, set | bits));
        Parts { seldom_set, first: first as u32, usual, all }
    }
}
