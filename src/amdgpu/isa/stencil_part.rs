//! One part of a stencil, most often an operand: which bits of an instruction index its table of texts.

use std::hint::cold_path;
use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use super::form::{Field, Form};
use super::instruction::{Ahead, Instruction, first_two, words_of};
use super::operand::Kind;
use super::operand_texts::{OperandTexts, Outlook, Wiring};
use super::packing::{Placements, Wire};
use super::pieces::Piece;
use crate::amdgpu::chip::Chip;
use crate::amdgpu::syntax::text::Text;

/// An operand with more bits is printed each time, unless they are all 0. A table that forms share may be larger.
const MOST_INDEX_BITS: u8 = 10;
const MOST_SHARED_INDEX_BITS: u8 = 13;
const NO_TABLE: u32 = u32::MAX;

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
}

/// What a part is printed from where its table does not serve.
pub(super) struct Origin {
    /// One form stands for its whole family, and so stays in the cache.
    form: Arc<Form>,
    placements: Placements,
    pub pieces: Range<u8>,
    /// Where a kind has neither test, asking for them would be much of the time that printing it takes.
    has_tests: bool,
}

fn has_tests(form: &Form, field: &Field, chip: &Chip) -> bool {
    matches!(field.kind, Kind::Other(kind) if kind.validity(form, chip).or(kind.exactness(form, chip)).is_some())
}

fn outlook(form: &Form, piece: &Piece, chip: &Chip) -> Option<Outlook> {
    let field = &form.fields[usize::from(piece.position?)];
    match field.kind {
        Kind::Source(ref source) => Some(Outlook::Source(source.outlook(field))),
        Kind::Other(kind) => {
            Some(Outlook::Other { class: field.class, has_space: piece.has_space, of_form: kind.outlook(form, chip)? })
        }
        Kind::Hidden => None,
    }
}

impl Part {
    /// That of this piece, and of any later ones that share its table.
    pub fn new(form: &Arc<Form>, first: u8, chip: &Chip, texts: &mut OperandTexts) -> (Self, Origin) {
        let (pieces, packing) = (&form.pieces[usize::from(first)..], &form.packing);
        let origin = |placements, count: usize, has_tests| Origin {
            form: form.clone(),
            placements,
            pieces: first..first + count as u8,
            has_tests,
        };
        let Some(position) = pieces[0].position else {
            return (
                Self { table: texts.table(0, None), ..Self::default() },
                origin(packing.placements_of([]), 1, false),
            );
        };
        let (field, own) = (&form.fields[usize::from(position)], (position, u32::MAX));
        let mut with_table = |count: usize, indexing: &[Wire], beyond: &[Wire]| {
            let lowest = indexing.iter().chain(beyond).map(|wire| wire.0).min().unwrap_or(0);
            [0, lowest & !7]
                .into_iter()
                .find_map(|start| Self::with_table(form, chip, &pieces[..count], start, indexing, beyond, texts))
        };
        let is_switch = |&position: &u8| {
            let field = &form.fields[usize::from(position)];
            field.placed == 1
                && matches!(field.kind, Kind::Other(kind) if kind.prints_from_own_bits(field))
                && !has_tests(form, field, chip)
        };
        let switches = pieces.iter().map_while(|piece| piece.position.filter(is_switch));
        if let count @ 2.. = switches.clone().count()
            && let placements = packing.placements_of(switches.map(|position| (position, 1)))
            && let Some(part) = with_table(count, &placements.wires(), &[])
        {
            return (part, origin(placements, count, false));
        }
        let (part, placements) = match field.kind {
            Kind::Source(ref source) => {
                let code = [Some(own), source.borrowed_bit(field)].into_iter().flatten();
                let wrappers = source.modifiers.map(|position| (position, source.wrapper_bits(chip)));
                let (indexing, beyond) = (packing.placements_of(code.clone()), packing.placements_of(wrappers));
                (with_table(1, &indexing.wires(), &beyond.wires()), packing.placements_of(code.chain(wrappers)))
            }
            Kind::Other(kind) if kind.prints_from_own_bits(field) => {
                let elements = kind.as_select().map(|select| select.elements(form)).unwrap_or_default();
                let others = elements.iter().flatten().map(|&(position, bit)| (position as u8, bit));
                let placements = packing.placements_of(others.chain([own]));
                let wires = placements.wires();
                (with_table(1, &wires, &[]).or_else(|| with_table(1, &[], &wires)), placements)
            }
            _ => (None, packing.placements_of((0..form.fields.len() as u8).map(|position| (position, u32::MAX)))),
        };
        (
            part.unwrap_or(Self { table: NO_TABLE, ..Self::default() }),
            origin(placements, 1, has_tests(form, field, chip)),
        )
    }

    /// `None` where no table can serve.
    fn with_table(
        form: &Form,
        chip: &Chip,
        pieces: &[Piece],
        start: u8,
        indexing: &[Wire],
        beyond: &[Wire],
        texts: &mut OperandTexts,
    ) -> Option<Self> {
        let mask =
            |wires: &[Wire]| wires.iter().try_fold(0, |mask, it| Some(mask | 1u64.checked_shl((it.0 - start).into())?));

        // The index is two stretches of the window, parted at the widest gap. With the lower one on top, the two
        // other terms of the product fall above the word and below the index.
        let gap = (1..indexing.len()).max_by_key(|&at| indexing[at].0 - indexing[at - 1].0);
        let (low, high) = indexing.split_at(gap.unwrap_or(0));
        let owner = |position| pieces.iter().position(|piece| piece.position == Some(position)).map(|at| at as u8);
        let (mut gatherer, mut bits, mut wiring) = (0, 0u8, Wiring::new());
        for stretch in [low, high] {
            let Some(&(last, ..)) = stretch.last() else { continue };
            gatherer |= 1 << 63u8.checked_sub(last - start)?.checked_sub(bits)?;
            wiring.extend(stretch.iter().map(|&(at, of, value)| (bits + last - at, owner(of), value)));
            bits += last - stretch[0].0 + 1;
        }
        let outlooks: Option<SmallVec<_>> =
            pieces.iter().map(|piece| Some((outlook(form, piece, chip)?, piece.lead.as_bytes().into()))).collect();
        (bits <= if outlooks.is_some() { MOST_SHARED_INDEX_BITS } else { MOST_INDEX_BITS }).then_some(())?;
        Some(Self {
            indexing: mask(indexing)?,
            gatherer,
            beyond_table: mask(beyond)?,
            table: texts.table(bits, outlooks.map(|outlooks| (outlooks, wiring))),
            shift: 64 - bits.max(1),
            window: start / 8,
        })
    }

    #[inline(always)]
    fn window(&self, code: &Ahead) -> u64 {
        // The first two dwords stay in a register, and each lookup waits the less for that.
        if self.window == 0 {
            return first_two(&words_of(code));
        }
        cold_path();
        code[usize::from(self.window) % 32..].first_chunk().map_or(0, |bytes| u64::from_le_bytes(*bytes))
    }

    /// Its place among the entries, if its table applies.
    #[inline(always)]
    pub fn entry(&self, code: &Ahead) -> Option<usize> {
        let window = self.window(code);
        let index = (window & self.indexing).wrapping_mul(self.gatherer).wrapping_shr(self.shift.into());
        (window & self.beyond_table == 0).then_some(self.table as usize + index as usize)
    }

    /// Prints it alone and with no table, and gives the dwords of its literal. It cannot if its bits are invalid, or
    /// are not all in the text.
    #[inline]
    pub fn print_alone<'a>(
        &self,
        origin: &'a Origin,
        own_form: impl FnOnce() -> &'a Form,
        chip: &Chip,
        code: &Ahead,
        out: &mut Text,
    ) -> Option<usize> {
        let form = if self.table == NO_TABLE { own_form() } else { &origin.form };
        let (pieces, words, mut probe) = (
            &form.pieces[origin.pieces.start.into()..origin.pieces.end.into()],
            words_of(code),
            Instruction::new(form, chip),
        );
        probe.extract_only(&origin.placements, &words);
        let mut has_literal = false;
        if let Some(field) = pieces[0].position.map(|position| &form.fields[usize::from(position)]) {
            let is_sound = match &field.kind {
                Kind::Source(source) => source.unpack(&mut probe, field) && !probe.is_doubtful,
                Kind::Other(kind) if origin.has_tests => {
                    let tests = [kind.validity(form, chip), kind.exactness(form, chip)];
                    tests.into_iter().flatten().all(|test| test.is_valid(&probe, field))
                }
                _ => true,
            };
            has_literal =
                field.is_mandatory_literal || field.source().is_some() && probe.is_literal(probe.value(field));
            probe.take_literal(&words);
            (is_sound && probe.literal_dwords <= 1 && !probe.loses_literal(field)).then_some(())?;
        }
        out.set_len(0);
        pieces.iter().for_each(|piece| _ = probe.print_piece(piece, out));
        Some(has_literal.into())
    }

    pub fn has_large_table(&self) -> bool {
        self.indexing.count_ones() > MOST_INDEX_BITS.into()
    }

    /// All that it prints from, if those bits are in the first two dwords.
    pub fn own_bits(&self) -> Option<u64> {
        let bits = u128::from(self.indexing | self.beyond_table) << (8 * self.window.min(8));
        u64::try_from(bits).ok().filter(|_| self.table != NO_TABLE)
    }
}
