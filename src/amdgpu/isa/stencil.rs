//! A family's text straight from its bits, for long listings: one table lookup for each operand, with no
//! [`Instruction`] in between. It gives the text that decoding and printing would, or nothing.

use std::sync::PoisonError;

use smallvec::SmallVec;

use super::Target;
use super::form::{Field, Form};
use super::instruction::{Instruction, MOST_DWORDS, Words};
use super::operand::Kind;
use super::operand_texts::{ENTRY_BYTES, IndexBit, NO_TEXT, OperandTexts, Table, entry_shift};
use super::pieces::Piece;
use crate::amdgpu::chip::Chip;
use crate::amdgpu::syntax::text::Text;

const LEAD_BYTES: usize = 8;
/// A modifier with more bits is printed each time.
const MOST_MODIFIER_BITS: usize = 5;
const MOST_INDEX_BITS: u8 = 10;

/// Enough for a window of two dwords at any dword of an instruction.
pub(crate) type Ahead = [u8; 4 * (MOST_DWORDS + 4)];

pub(crate) struct Stencil {
    parts: Box<[Part]>,
    /// The parts from here on print nothing unless one of these bits of the first two dwords is set.
    usual: usize,
    seldom_set: u64,
    /// The bits that no text changes.
    unspelt: (u128, u32),
    /// A space may be left with no operand after it.
    may_end_in_space: bool,
}

struct Part {
    lead: [u8; LEAD_BYTES],
    /// With one of these set in the window, the table does not apply.
    beyond_table: u64,
    table: Table,
    /// Rotating the window right puts some of an entry's offset under each mask.
    masks: [u16; 2],
    rotations: [u8; 2],
    /// Where the two dwords start that hold all of its bits.
    window: u8,
    lead_length: u8,
    piece: u8,
    /// Its operand's value is all that printing it takes.
    stands_alone: bool,
}

/// A bit of the instruction, the position of the operand that has it, and the bit of that operand's value.
type Wire = (u8, u8, u32);
type Wires = SmallVec<[Wire; 32]>;

/// Those of the operands at these positions, under these masks, from the lowest bit of the instruction up.
fn wires(form: &Form, operands: impl IntoIterator<Item = (u8, u32)>) -> Wires {
    let of_operand = |(position, mask)| form.packing.places_of(position, mask).map(move |it| (it.0, position, it.1));
    let mut wires = Wires::from_iter(operands.into_iter().flat_map(of_operand));
    wires.sort_unstable();
    wires
}

impl Part {
    fn empty(table: Table) -> Self {
        let (lead, masks, rotations) = Default::default();
        Self {
            lead,
            beyond_table: 0,
            table,
            masks,
            rotations,
            window: 0,
            lead_length: 0,
            piece: 0,
            stands_alone: false,
        }
    }

    /// `None` where no table can serve.
    fn new(form: &Form, piece: &Piece, field: &Field, chip: &Chip, texts: &mut OperandTexts) -> Option<Self> {
        let own = (field.position() as u8, u32::MAX);
        let (indexing, beyond, stands_alone) = match field.kind {
            Kind::Source(ref source) => {
                let wrappers = source.modifiers.map(|position| (position, source.wrapper_bits(chip)));
                (wires(form, [own].into_iter().chain(source.borrowed_bit(field))), wires(form, wrappers), false)
            }
            Kind::Other(kind) if kind.prints_from_own_bits(field) => {
                let elements = kind.as_select().map(|select| select.elements(form)).unwrap_or_default();
                let others = elements.iter().flatten().map(|&(position, bit)| (position as u8, bit));
                match wires(form, others.chain([own])) {
                    few if few.len() <= MOST_MODIFIER_BITS => (few, Wires::new(), elements.is_empty()),
                    many => (Wires::new(), many, elements.is_empty()),
                }
            }
            _ => return None,
        };
        let all = indexing.iter().chain(&beyond).map(|wire| wire.0);
        let start = all.clone().max().unwrap_or(0).saturating_sub(32) & !31;
        all.min().is_none_or(|lowest| lowest >= start).then_some(())?;

        // The index is two stretches of the window, parted at the widest gap between its bits.
        let gap = (1..indexing.len()).max_by_key(|&at| indexing[at].0 - indexing[at - 1].0);
        let (low, high) = indexing.split_at(gap.unwrap_or(0));
        let (mut masks, mut rotations, mut bits) = ([0; 2], [0; 2], SmallVec::<[IndexBit; 12]>::new());
        for (stretch, wires) in [low, high].into_iter().enumerate() {
            let first_place = bits.last().map_or(0, |bit| bit.place + 1);
            for &(at, position, value) in wires {
                let place = Some(first_place + at - wires[0].0).filter(|&place| place < MOST_INDEX_BITS)?;
                masks[stretch] |= 1 << (place + entry_shift(field));
                rotations[stretch] = (at - start).wrapping_sub(place + entry_shift(field)) % 64;
                bits.push(IndexBit { place, position, value });
            }
        }
        Some(Self {
            beyond_table: beyond.iter().fold(0, |mask, wire| mask | 1 << (wire.0 - start)),
            masks,
            rotations,
            window: start / 8,
            stands_alone,
            ..Self::empty(texts.table(form, piece, field, &bits, chip))
        })
    }

    /// The bits of the first two dwords without which it prints nothing, if it has such.
    fn set_by(&self) -> Option<u64> {
        let indexing = [0, 1].map(|stretch| u64::from(self.masks[stretch]).rotate_left(self.rotations[stretch].into()));
        let is_silent = self.lead_length == 0 && self.table[0] == 0 && self.window == 0;
        is_silent.then_some(self.beyond_table | indexing[0] | indexing[1])
    }
}

impl Stencil {
    fn new(form: &Form, chip: &Chip, texts: &mut OperandTexts) -> Option<Self> {
        // A listing labels where a branch goes.
        if form.unknown_part.is_some() || form.traits.is_branch {
            return None;
        }
        let mut parts = Vec::with_capacity(form.pieces.len());
        for (piece, index) in form.pieces.iter().zip(0..) {
            let operand = match piece.position.map(|position| &form.fields[usize::from(position)]) {
                Some(field) => Part::new(form, piece, field, chip, texts).ok_or(NO_TEXT),
                None => Err(0),
            };
            let operand = operand.unwrap_or_else(|length| Part::empty(texts.only(length)));
            let (early, last) = piece.lead.as_bytes().split_at(piece.lead.len().saturating_sub(LEAD_BYTES));
            let leads = early.chunks(LEAD_BYTES).map(|lead| (lead, Part::empty(texts.only(0))));
            parts.extend(leads.chain([(last, operand)]).map(|(lead, mut part)| {
                part.lead[..lead.len()].copy_from_slice(lead);
                Part { lead_length: lead.len() as u8, piece: index, ..part }
            }));
        }
        let seldom = parts.iter().rev().map_while(Part::set_by);
        let (usual, seldom_set) = seldom.fold((parts.len(), 0), |(usual, all), bits| (usual - 1, all | bits));
        let is_source = |position: u8| form.fields[usize::from(position)].source().is_some();
        let mut last = form.pieces.iter().rev().take_while(|piece| !piece.position.is_some_and(is_source));
        let may_end_in_space = last.any(|piece| piece.lead.ends_with(' '));
        Some(Self { parts: parts.into(), usual, seldom_set, may_end_in_space, unspelt: joined(&form.packing.unspelt) })
    }
}

/// The first four dwords, and the fifth.
#[inline(always)]
pub(crate) fn joined(words: &Words) -> (u128, u32) {
    (words[..4].iter().rfold(0, |bits, &word| bits << 32 | u128::from(word)), words[4])
}

#[inline(always)]
pub(crate) fn words_of(code: &[u8]) -> Words {
    let (dwords, _) = code.as_chunks();
    std::array::from_fn(|index| u32::from_le_bytes(dwords[index]))
}

/// Prints with stencils, and holds what the operands that have no table need.
pub(crate) struct Stenciller<'t> {
    pub target: &'t Target,
    /// Its values are all 0 between uses.
    blank: Option<Instruction<'t>>,
    /// The whole instruction in hand, once an operand has needed it.
    whole: Option<Instruction<'t>>,
}

impl<'t> Stenciller<'t> {
    pub fn new(target: &'t Target) -> Self {
        Self { target, blank: None, whole: None }
    }

    /// Prints `code` as this form and gives its dwords. `None` leaves part of a text behind: the bits are then
    /// unsound, or may not all be in the text.
    #[inline(always)]
    pub fn print(&mut self, form: &'t Form, code: &Ahead, out: &mut Text) -> Option<usize> {
        let stencil = form.stencil.get_or_init(|| self.target.stencil_for(form)).as_ref()?;
        let ((bits, fifth), (usual, usual_fifth)) = (joined(&words_of(code)), joined(&form.bits));
        let strays = (bits ^ usual) & stencil.unspelt.0 | u128::from((fifth ^ usual_fifth) & stencil.unspelt.1);
        if form.is_doubtful || strays != 0 && form.has_stray_bits(&words_of(code)) {
            return None;
        }
        self.whole = None;
        form.print_name(out);
        let count = if bits as u64 & stencil.seldom_set == 0 { stencil.usual } else { stencil.parts.len() };
        // A length of its own stays in a register.
        let mut end = out.len();
        for part in &stencil.parts[..count] {
            let window = u64::from_le_bytes(*code[usize::from(part.window) & 0x1c..].first_chunk()?);
            let stretch = |at: usize| window.rotate_right(part.rotations[at].into()) as u16 & part.masks[at];
            let [length, text @ ..] =
                part.table[usize::from(stretch(0) | stretch(1))..].first_chunk::<ENTRY_BYTES>()?;
            out.overwrite(end, &part.lead);
            end += usize::from(part.lead_length);
            if *length == NO_TEXT || window & part.beyond_table != 0 {
                out.set_len(end);
                self.print_without_table(form, part, code, out).then_some(())?;
                end = out.len();
            } else {
                out.overwrite(end, text);
                end += usize::from(*length);
            }
        }
        out.set_len(end);
        if stencil.may_end_in_space {
            out.trim_last_space();
        }
        Some(self.whole.as_ref().map_or(form.dwords.into(), Instruction::dwords))
    }

    #[inline(never)]
    fn print_without_table(&mut self, form: &'t Form, part: &Part, code: &Ahead, out: &mut Text) -> bool {
        let (piece, words, chip) = (&form.pieces[usize::from(part.piece)], words_of(code), &self.target.chip);
        if let Some(position) = piece.position.filter(|_| part.stands_alone) {
            let (field, blank) =
                (&form.fields[usize::from(position)], self.blank.get_or_insert_with(|| Instruction::new(form, chip)));
            blank.form = form;
            blank.set(field, form.packing.value_of(position, &words));
            let is_exact = blank.print_if_exact(piece, field, out);
            blank.set(field, 0);
            return is_exact;
        }
        if self.whole.is_none() {
            let whole = self.whole.insert(Instruction::new(form, chip));
            whole.extract(&words);
            if whole.check(&words).is_err() || whole.may_lose_bits(&words) {
                return false;
            }
        }
        self.whole.as_ref().inspect(|whole| _ = whole.print_operand(piece, out)).is_some()
    }
}

impl Target {
    #[cold]
    fn stencil_for(&self, form: &Form) -> Option<Stencil> {
        Stencil::new(form, &self.chip, &mut self.operand_texts.lock().unwrap_or_else(PoisonError::into_inner))
    }
}
