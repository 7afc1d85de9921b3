//! A target's stencils, found by an instruction's bits. They are plain arrays under one lock, so a listing reaches
//! the text of an instruction in few steps and touches neither its form nor its family.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Target;
use super::form::Form;
use super::instruction::{Ahead, first_two, words_of};
use super::operand_texts::{Entry, OperandTexts};
use super::stencil_part::{Origin, Part};
use crate::amdgpu::syntax::text::Text;
use crate::catalog::RecordId;

/// What a listing needs of a form, in one cache line. Its masks are of the first two dwords.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(crate) struct Stencil {
    fixed: u64,
    pub(super) bits: u64,
    /// No text changes these bits.
    pub(super) unspelt: u64,
    /// These choose between the form and its siblings of other widths.
    deciding: u64,
    pub(super) parts: Parts,
    /// It has no text where the stencil does not serve.
    pub(super) name: Entry,
    pub(super) record: RecordId,
    pub dwords: u8,
    needs_later_bits: bool,
    pub guesses_address_width: bool,
}

/// Where a family's parts are among the target's.
#[derive(Clone, Copy, Default)]
pub(crate) struct Parts {
    /// Those after the usual ones print nothing unless one of these bits is set.
    seldom_set: u64,
    first: u32,
    usual: u8,
    all: u8,
}

impl Parts {
    #[inline(always)]
    pub fn for_bits(self, start: u64) -> Range<usize> {
        let count = if start & self.seldom_set == 0 { self.usual } else { self.all };
        self.first as usize..self.first as usize + usize::from(count)
    }
}

/// As in the decoder's dispatch.
#[derive(Clone, Default)]
struct Group {
    shift: u32,
    by_opcode: Box<[Range<u32>]>,
}

#[derive(Default)]
pub(super) struct Stencils {
    pub texts: OperandTexts,
    pub parts: Vec<Part>,
    /// For each part.
    pub origins: Vec<Origin>,
    all: Vec<Stencil>,
    groups: Vec<Group>,
    by_deciding_bits: FxHashMap<(RecordId, u64), u32>,
    of_siblings: FxHashMap<RecordId, u32>,
}

impl Stencils {
    pub fn size(&self) -> usize {
        let lists = size_of_val(&self.all[..]) + size_of_val(&self.parts[..]) + size_of_val(&self.origins[..]);
        lists + self.texts.size() + self.by_deciding_bits.capacity() * size_of::<((RecordId, u64), u32)>()
    }

    /// That of the form that [`Target::decode`] gives these bytes, if its operands are sound.
    #[inline(always)]
    pub fn find(&mut self, target: &Target, code: &Ahead) -> Option<Stencil> {
        let start = u64::from_le_bytes(*code.first_chunk()?);
        let known = self.groups.get(target.isa().decoders.group_of(start as u32)).and_then(|group| {
            group.by_opcode.get((start as u32 >> group.shift) as usize & group.by_opcode.len().wrapping_sub(1))
        });
        let range =
            known.filter(|range| range.end > 0).cloned().unwrap_or_else(|| self.add_opcode(target, start as u32));
        let found = self.all.get(range.start as usize..range.end as usize)?.iter().find(|it| {
            (start ^ it.bits) & it.fixed == 0
                && (!it.needs_later_bits || target.fits_later_bits(target.form(it.record), &words_of(code), usize::MAX))
        })?;
        if found.deciding == 0 {
            return Some(*found);
        }
        let key = (found.record, start & found.deciding);
        let position = self.by_deciding_bits.get(&key).copied().unwrap_or_else(|| self.add_sibling(target, key, code));
        self.all.get(position as usize).copied()
    }

    #[cold]
    fn add_opcode(&mut self, target: &Target, first: u32) -> Range<u32> {
        let start = self.all.len() as u32;
        for candidate in target.candidates(first) {
            let own = self.stencil_for(target, &candidate.form);
            let fixed = candidate.fixed;
            let stencil = Stencil { fixed, bits: candidate.bits | own.bits, ..own };
            self.all.push(match candidate.form.traits.picks_widths.then(|| candidate.form.deciding_bits()) {
                // The fixed bits keep the mask from being 0.
                Some(words @ [_, _, 0, 0, 0]) => Stencil { deciding: first_two(&words) | fixed, ..stencil },
                Some(_) => Stencil { name: Entry::NONE, ..stencil },
                None => stencil,
            });
        }
        let (decoders, (shift, opcodes)) = (&target.isa().decoders, target.opcode_field(first));
        self.groups.resize(decoders.group_count(), Group::default());
        let group = &mut self.groups[decoders.group_of(first)];
        if group.by_opcode.is_empty() {
            *group = Group { shift, by_opcode: vec![0..0; opcodes].into() };
        }
        group.by_opcode[(first >> shift) as usize % opcodes] = start..self.all.len() as u32;
        start..self.all.len() as u32
    }

    #[cold]
    fn add_sibling(&mut self, target: &Target, key: (RecordId, u64), code: &Ahead) -> u32 {
        let form = target.form_with_right_widths(target.form(key.0), &words_of(code));
        let position = self.of_siblings.get(&form.record).copied().unwrap_or_else(|| {
            let stencil = self.stencil_for(target, form);
            self.all.push(stencil);
            self.all.len() as u32 - 1
        });
        self.of_siblings.insert(form.record, position);
        self.by_deciding_bits.insert(key, position);
        position
    }

    fn stencil_for(&mut self, target: &Target, form: &Form) -> Stencil {
        // A listing labels where a branch goes.
        let serves = form.unknown_part.is_none() && !form.traits.is_branch && !form.is_doubtful;
        let name =
            form.padded_name().filter(|_| serves).and_then(|(name, length)| self.texts.entry_for(&name[..length]));
        Stencil {
            fixed: 0,
            bits: first_two(&form.bits),
            unspelt: first_two(&form.packing.unspelt),
            deciding: 0,
            parts: name
                .map_or_else(Parts::default, |_| *form.stencil_parts.get_or_init(|| self.add_parts(target, form))),
            name: name.unwrap_or(Entry::NONE),
            record: form.record,
            dwords: form.dwords,
            needs_later_bits: form.needs_later_bits(),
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
