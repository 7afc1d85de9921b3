//! One piece of a stencil: which bits of an instruction index its table of texts.

use smallvec::SmallVec;

use super::form::Form;
use super::instruction::{Ahead, Instruction, words_of};
use super::operand::Kind;
use super::operand_texts::{Entry, OperandTexts, Wiring};
use super::pieces::Piece;
use crate::amdgpu::chip::Chip;
use crate::amdgpu::syntax::text::Text;

/// A modifier with more bits is printed each time.
const MOST_MODIFIER_BITS: usize = 5;
const MOST_INDEX_BITS: u8 = 10;

#[derive(Default)]
pub(super) struct Part {
    /// The bits of the window that index the table.
    indexing: u64,
    /// Multiplying them by this gathers them at the top, and `shift` brings them down.
    gatherer: u64,
    /// With one of these set in the window, the table does not apply.
    beyond_table: u64,
    table: u32,
    shift: u8,
    /// Where the eight bytes start that hold all of its bits.
    window: u8,
    pub piece: u8,
}

/// A bit of the instruction, the position of the operand that has it, and the bit of that operand's value.
type Wire = (u8, u8, u32);
type Wires = SmallVec<[Wire; 32]>;

/// Those of the operands at these positions, under these masks, from the lowest bit of the instruction up.
fn wires(form: &Form, operands: impl IntoIterator<Item = (u8, u32)>) -> Wires {
    let mut wires = Wires::new();
    for (position, mask) in operands {
        form.packing.places_of(position, mask).for_each(|(at, value)| wires.push((at, position, value)));
    }
    wires.sort_unstable();
    wires
}

impl Part {
    pub fn new(form: &Form, piece: u8, chip: &Chip, texts: &mut OperandTexts) -> Self {
        let part = Self::with_table(form, &form.pieces[usize::from(piece)], chip, texts).unwrap_or_else(|| {
            let table = texts.table(0, None);
            texts.entries[table as usize] = Entry::INEXACT;
            Self { table, ..Self::default() }
        });
        Self { piece, ..part }
    }

    /// `None` where no table can serve.
    fn with_table(form: &Form, piece: &Piece, chip: &Chip, texts: &mut OperandTexts) -> Option<Self> {
        let Some(position) = piece.position else {
            return Some(Self { table: texts.table(0, None), ..Self::default() });
        };
        let (field, own) = (&form.fields[usize::from(position)], (position, u32::MAX));
        let (indexing, beyond) = match field.kind {
            Kind::Source(ref source) => {
                let wrappers = source.modifiers.map(|position| (position, source.wrapper_bits(chip)));
                (wires(form, [own].into_iter().chain(source.borrowed_bit(field))), wires(form, wrappers))
            }
            Kind::Other(kind) if kind.prints_from_own_bits(field) => {
                let elements = kind.as_select().map(|select| select.elements(form)).unwrap_or_default();
                let others = elements.iter().flatten().map(|&(position, bit)| (position as u8, bit));
                match wires(form, others.chain([own])) {
                    few if few.len() <= MOST_MODIFIER_BITS => (few, Wires::new()),
                    many => (Wires::new(), many),
                }
            }
            _ => return None,
        };
        let start = indexing.iter().chain(&beyond).map(|wire| wire.0).min().unwrap_or(0) & !7;
        let mask =
            |wires: &Wires| wires.iter().try_fold(0, |mask, it| Some(mask | 1u64.checked_shl((it.0 - start).into())?));

        // The index is two stretches of the window, parted at the widest gap. With the lower one on top, the two
        // other terms of the product fall above the word and below the index.
        let gap = (1..indexing.len()).max_by_key(|&at| indexing[at].0 - indexing[at - 1].0);
        let (low, high) = indexing.split_at(gap.unwrap_or(0));
        let (mut gatherer, mut bits, mut wiring) = (0, 0u8, Wiring::new());
        for stretch in [low, high] {
            let Some(&(last, ..)) = stretch.last() else { continue };
            gatherer |= 1 << 63u8.checked_sub(last - start)?.checked_sub(bits)?;
            wiring.extend(stretch.iter().map(|&(at, of, value)| (bits + last - at, of == position, value)));
            bits += last - stretch[0].0 + 1;
        }
        (bits <= MOST_INDEX_BITS).then_some(())?;
        Some(Self {
            indexing: mask(&indexing)?,
            gatherer,
            beyond_table: mask(&beyond)?,
            table: texts
                .table(bits, field.source().map(|it| (it.outlook(field), wiring, piece.lead.as_bytes().into()))),
            shift: 64 - bits.max(1),
            window: start / 8,
            piece: 0,
        })
    }

    #[inline(always)]
    fn window(&self, code: &Ahead) -> u64 {
        code[usize::from(self.window) % 32..].first_chunk().map_or(0, |bytes| u64::from_le_bytes(*bytes))
    }

    /// Its place among the entries, if its table applies.
    #[inline(always)]
    pub fn entry(&self, code: &Ahead) -> Option<usize> {
        let window = self.window(code);
        let index = (window & self.indexing).wrapping_mul(self.gatherer).wrapping_shr(self.shift.into());
        (window & self.beyond_table == 0).then_some(self.table as usize + index as usize)
    }

    /// Prints it from its own bits alone and fills its entry. It cannot if those are invalid, need a literal or are
    /// not all in the text.
    #[inline]
    pub fn print_alone(
        &self,
        form: &Form,
        code: &Ahead,
        chip: &Chip,
        texts: &mut OperandTexts,
        out: &mut Text,
    ) -> bool {
        let (piece, entry) = (&form.pieces[usize::from(self.piece)], self.entry(code));
        if entry.is_some_and(|entry| texts.entries[entry] == Entry::INEXACT) {
            return false;
        }
        let mut own = Ahead::from([0; _]);
        let bits = self.window(code) & (self.indexing | self.beyond_table);
        own[usize::from(self.window) % 32..][..8].copy_from_slice(&bits.to_le_bytes());
        let mut probe = Instruction::new(form, chip);
        probe.extract(&words_of(&own));
        let is_exact = piece.position.is_none_or(|position| probe.holds_exactly(position));
        out.set_len(0);
        if is_exact {
            probe.print_piece(piece, out);
        }
        match entry {
            Some(entry) if is_exact => texts.fill(entry, out.as_bytes()),
            Some(entry) => texts.entries[entry] = Entry::INEXACT,
            None => {}
        }
        is_exact
    }

    /// The bits of the first two dwords without which it prints nothing, if it has such.
    pub fn set_by(&self, form: &Form, chip: &Chip, texts: &mut OperandTexts, scratch: &mut Text) -> Option<u64> {
        let bits = u128::from(self.indexing | self.beyond_table).checked_shl(8 * u32::from(self.window).min(8))?;
        let is_silent = self.print_alone(form, &[0; _], chip, texts, scratch) && scratch.len() == 0;
        u64::try_from(bits).ok().filter(|_| is_silent)
    }
}

impl Instruction<'_> {
    /// Whether an operand that holds its field's bits is valid, needs no literal and has all of them in its text.
    #[inline]
    fn holds_exactly(&mut self, position: u8) -> bool {
        let field = &self.form.fields[usize::from(position)];
        match &field.kind {
            Kind::Source(source) => {
                source.unpack(self, field) && !self.is_doubtful && !self.is_literal(self.value(field))
            }
            Kind::Other(kind) => [kind.validity(self.form, self.chip), kind.exactness(self.form, self.chip)]
                .into_iter()
                .all(|test| test.is_none_or(|test| test.is_valid(self, field))),
            Kind::Hidden => false,
        }
    }
}
