//! Between an instruction's operands and its bits, with the arithmetic done once for each form.

use smallvec::SmallVec;

use super::family::{Family, Field};
use super::form::Form;
use super::instruction::{Bytes, Instruction, MOST_DWORDS, MOST_OPERANDS, Words, first_two};
use super::operand::{Kind, Select, Source, Validity};
use super::slot::Slot;
use crate::amdgpu::chip::Chip;
use crate::amdgpu::syntax::constant::keeps_literal;
use crate::amdgpu::syntax::plain_codes::PlainCodes;
use crate::catalog::BitRun;

/// What the decoder needs comes first.
#[derive(Default)]
#[repr(C)]
pub(crate) struct Packing {
    /// The bits of the placements of modifiers, which in most instructions are all 0.
    seldom_set: Words,
    /// The bits that no text changes.
    pub unspelt: Words,
    /// Those of sources first.
    placements: Vec<Placement>,
    usual: usize,
    checks: Vec<Check>,
    /// The positions of the operands that have values which their text does not keep.
    lossy: Vec<(u8, &'static dyn Validity)>,
    /// The positions of the sources whose fields do not hold their codes as they are.
    converted: SmallVec<[u8; 16]>,
    /// The positions of registers and constants, results included.
    registers: SmallVec<[u8; 16]>,
    /// Those of them whose vector registers must start at an even number.
    pub aligned: SmallVec<[u8; 16]>,
}

/// A [`BitRun`] with its arithmetic done: rotating the operand's value left puts its bits under the mask.
#[derive(Clone, Copy)]
struct Placement {
    mask: u32,
    /// The same in the first two dwords together.
    early_mask: u64,
    rotation: u8,
    dword: u8,
    operand: u8,
}

/// Where some of a form's operands lie.
pub(crate) struct Placements(SmallVec<[Placement; 1]>);

/// An operand that a decoder must check or convert, unless it is plain.
struct Check {
    plain: PlainCodes,
    implied: u32,
    position: u8,
}

impl Placement {
    fn new(run: &BitRun) -> Option<Self> {
        // An operand's value has 32 bits.
        let width = run.width.min(32 - run.from);
        let (mask, dword) = (u32::MAX.checked_shr(u32::from(32 - width))? << (run.at % 32), run.at / 32);
        let rotation = run.at.wrapping_sub(run.from) % 64;
        let early_mask = u64::from(mask).unbounded_shl(32 * u32::from(dword));
        (usize::from(dword) < MOST_DWORDS).then_some(Self { mask, early_mask, rotation, dword, operand: run.operand })
    }

    #[inline(always)]
    fn unpack(&self, words: &Words) -> u32 {
        (words[usize::from(self.dword)] & self.mask).rotate_right(self.rotation.into())
    }
}

/// For each operand, the bits of its value that the text has a way to say.
fn spelt_bits(form: &Family, chip: &Chip) -> [u32; MOST_OPERANDS] {
    let mut spelt = [0; MOST_OPERANDS];
    for field in &form.fields {
        match field.kind {
            Kind::Source(ref source) => {
                spelt[field.position()] = u32::MAX;
                source.modifiers.inspect(|&position| spelt[usize::from(position)] |= source.wrapper_bits(chip));
                source.half_select().inspect(|&(position, bit)| spelt[usize::from(position)] |= bit);
            }
            Kind::Other(kind) if kind.is_on_gpu(form, field, chip) => {
                spelt[field.position()] = kind.spelt_bits(form, field, chip);
                let elements = kind.as_select().map(|select: Select| select.elements(form)).unwrap_or_default();
                elements.into_iter().flatten().for_each(|(position, bit)| spelt[position] |= bit);
            }
            Kind::Hidden if field.slot == Slot::En => spelt[field.position()] = u32::MAX,
            _ => {}
        }
    }
    spelt
}

impl Packing {
    pub fn new(form: &Family, chip: &Chip) -> Self {
        let is_reserved = |run: &BitRun| {
            form.fields[usize::from(run.operand)].source().is_some_and(|source| source.reserves(run.from, chip))
        };
        let placements = form.runs.iter().filter(|run| !is_reserved(run)).filter_map(Placement::new).collect();
        let mut packing = Self { placements, ..Self::default() };
        let is_seldom = |place: &Placement| form.fields[usize::from(place.operand)].source().is_none();
        packing.placements.sort_by_key(is_seldom);
        packing.usual = packing.placements.partition_point(|place| !is_seldom(place));
        packing.unspelt.iter_mut().take(form.dwords.into()).for_each(|unspelt| *unspelt = u32::MAX);

        let spelt = spelt_bits(form, chip);
        for place in &packing.placements {
            let (dword, spelt) = (usize::from(place.dword), spelt[usize::from(place.operand)]);
            packing.seldom_set[dword] |= if is_seldom(place) { place.mask } else { 0 };
            packing.unspelt[dword] &= !(place.mask & spelt.rotate_left(place.rotation.into()));
        }
        for (position, field) in (0..).zip(&form.fields) {
            let check = |(implied, plain)| Check { plain, implied, position };
            match field.kind {
                Kind::Source(ref source) => {
                    packing.checks.push(check(source.plain_storage(field, chip)));
                    packing.registers.push(position);
                    packing.aligned.extend(source.is_aligned.then_some(position));
                    packing.converted.extend(source.is_converted().then_some(position));
                }
                Kind::Other(kind) => {
                    packing.checks.extend(kind.validity(form, chip).map(|_| check(Default::default())));
                    packing.lossy.extend(kind.exactness(form, chip).map(|test| (position, test)));
                }
                Kind::Hidden => {}
            }
        }
        packing
    }

    /// Those of the operands at these positions, under these masks of their values.
    pub fn placements_of(&self, operands: impl IntoIterator<Item = (u8, u32)>) -> Placements {
        let of_operand = |(position, mask): (u8, u32)| {
            let own = self.placements.iter().filter(move |place| place.operand == position);
            own.map(move |place| Placement { mask: place.mask & mask.rotate_left(place.rotation.into()), ..*place })
        };
        Placements(operands.into_iter().flat_map(of_operand).filter(|place| place.mask != 0).collect())
    }
}

/// A bit of the instruction, the position of the operand that has it, and the bit of that operand's value.
pub(super) type Wire = (u8, u8, u32);

impl Placements {
    /// From the lowest bit of the instruction up.
    pub(super) fn wires(&self) -> SmallVec<[Wire; 32]> {
        let mut wires = SmallVec::<[Wire; 32]>::new();
        for place in &self.0 {
            let bits = place.mask.trailing_zeros()..u32::BITS - place.mask.leading_zeros();
            for at in bits.filter(|at| place.mask >> at & 1 != 0) {
                wires.push((
                    place.dword * 32 + at as u8,
                    place.operand,
                    (1u32 << at).rotate_right(place.rotation.into()),
                ));
            }
        }
        wires.sort_unstable();
        wires
    }

    pub fn mask(&self) -> Words {
        let mut words = Words::default();
        self.0.iter().for_each(|place| words[usize::from(place.dword)] |= place.mask);
        words
    }
}

impl Form {
    /// Whether bits that no text changes are other than the assembler's.
    #[inline(never)]
    pub fn has_stray_bits(&self, words: &Words) -> bool {
        let words = self.with_usual_filler(*words);
        (0..MOST_DWORDS).fold(0, |any, dword| any | (words[dword] ^ self.bits[dword]) & self.packing.unspelt[dword])
            != 0
    }
}

impl Family {
    #[inline]
    pub fn register_positions(&self) -> impl Iterator<Item = u8> + Clone {
        self.packing.registers.iter().copied()
    }

    /// Registers and constants, results included.
    pub fn register_fields(&self) -> impl Iterator<Item = (&Field, &Source)> + Clone {
        let fields = self.register_positions().map(|position| &self.fields[usize::from(position)]);
        fields.filter_map(|field| Some((field, field.source()?)))
    }
}

impl<'t> Instruction<'t> {
    /// Gives each operand its field's bits.
    #[inline(always)]
    pub(crate) fn extract(&mut self, words: &Words) {
        let packing = &self.form.packing;
        let has_others = words.iter().zip(packing.seldom_set).fold(0, |any, (word, mask)| any | word & mask) != 0;
        let placements = packing.placements.iter().take(if has_others { usize::MAX } else { packing.usual });
        placements.for_each(|place| self.values[usize::from(place.operand) % MOST_OPERANDS] |= place.unpack(words));
    }

    /// The same for some of them.
    #[inline(always)]
    pub(crate) fn extract_only(&mut self, placements: &Placements, words: &Words) {
        let placements = placements.0.iter();
        placements.for_each(|place| self.values[usize::from(place.operand) % MOST_OPERANDS] |= place.unpack(words));
    }

    /// Turns those bits into codes and takes any literal, or gives the first operand whose bits mean nothing.
    #[inline(always)]
    pub(crate) fn check(&mut self, words: &Words) -> Result<(), &'t Field> {
        let (form, packing) = (self.form, &self.form.packing);
        for check in &packing.checks {
            let value = &mut self.values[usize::from(check.position) % MOST_OPERANDS];
            if check.plain.contains(*value | check.implied) {
                *value |= check.implied;
            } else {
                self.check_closely(&form.fields[usize::from(check.position)])?;
            }
        }
        self.take_literal(words);
        Ok(())
    }

    #[inline(always)]
    pub(super) fn take_literal(&mut self, words: &Words) {
        if self.literal_dwords > 0 {
            let literal = words.iter().skip(self.form.dwords.into()).take(self.literal_dwords.into());
            self.literal = literal.rev().fold(0, |value, &word| value << 32 | u64::from(word));
        }
    }

    #[inline(never)]
    fn check_closely(&mut self, field: &'t Field) -> Result<(), &'t Field> {
        let is_valid = match &field.kind {
            Kind::Source(source) => source.unpack(self, field),
            Kind::Other(kind) => kind.validity(self.form, self.chip).is_none_or(|test| test.is_valid(self, field)),
            Kind::Hidden => true,
        };
        if is_valid { Ok(()) } else { Err(field) }
    }

    /// Whether its text may stand for other bits than those that it was read from. This is quick, and seldom true of
    /// text that keeps them all.
    #[inline(always)]
    pub(crate) fn may_lose_bits(&self, words: &Words) -> bool {
        let (form, packing) = (self.form, &self.form.packing);
        let is_inexact =
            |&(position, test): &(u8, &dyn Validity)| !test.is_valid(self, &form.fields[usize::from(position)]);
        form.has_stray_bits(words) | form.is_doubtful | self.is_doubtful
            || self.literal_dwords > 0 && self.has_inexact_literal()
            || packing.lossy.iter().any(is_inexact)
    }

    fn has_inexact_literal(&self) -> bool {
        self.form.register_fields().any(|(field, _)| self.loses_literal(field)) || self.literal_dwords > 1
    }

    /// Whether the operand holds a literal that its text may not keep.
    #[inline]
    pub(super) fn loses_literal(&self, field: &Field) -> bool {
        let constants = field.source().and_then(|source| source.constants);
        self.is_literal(self.value(field)) && constants.is_some_and(|own| !keeps_literal(self.literal, own.value_type))
    }

    /// Writes the bits where they will stay, since reading them back at once would stall. This leaves the operands as
    /// their fields store them.
    #[inline(always)]
    pub(crate) fn pack(&mut self, bytes: &mut Bytes) {
        let (form, dwords) = (self.form, bytes.as_chunks_mut().0);
        for field in form.packing.converted.iter().map(|&position| &form.fields[usize::from(position)]) {
            self.set(field, field.source().map_or(0, |source| source.stored(self.value(field))));
        }
        dwords.copy_from_slice(&form.bits.map(u32::to_le_bytes));
        // The first two dwords gather in a register.
        let mut start = first_two(&form.bits);
        for place in &form.packing.placements {
            start |= u64::from(self.value_at(place.operand)).rotate_left(place.rotation.into()) & place.early_mask;
        }
        if form.dwords > 2 {
            for place in form.packing.placements.iter().filter(|place| place.dword >= 2) {
                let (dword, value) = (&mut dwords[usize::from(place.dword)], self.value_at(place.operand));
                *dword =
                    (u32::from_le_bytes(*dword) | value.rotate_left(place.rotation.into()) & place.mask).to_le_bytes();
            }
        }
        dwords.as_flattened_mut()[..8].copy_from_slice(&start.to_le_bytes());
        let literal = dwords.iter_mut().skip(form.dwords.into()).take(self.literal_dwords.into());
        for (dword, half) in literal.zip([self.literal as u32, (self.literal >> 32) as u32]) {
            *dword = half.to_le_bytes();
        }
    }
}
