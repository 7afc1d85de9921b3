//! A record made ready for one GPU: its name and its fixed bits, and through `Deref` all that its [`Family`] has.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use smallvec::SmallVec;

use super::draft::Rule;
use super::family::Family;
pub(crate) use super::family::Field;
use super::instruction::Words;
use super::widths::Sizing;
use crate::amdgpu::chip::Chip;
use crate::amdgpu::syntax::text::Text;
use crate::catalog::{Alias, AliasKind, Amdgpu, Flag, ImageOperation, Record, RecordId, Suffix, ValueType, Variant};

const NAME_BYTES: usize = 48;

/// The fields are in order of use, so that most instructions need two cache lines of it.
#[repr(C)]
pub(crate) struct Form {
    family: Arc<Family>,
    /// The fixed bits, and what the assembler puts in bits that the record leaves open.
    pub bits: Words,
    pub record: RecordId,
    /// Only assembling its text tells whether that keeps its bits.
    pub is_doubtful: bool,
    name_length: u8,
    /// The mnemonic and its suffix, unless they are too long.
    name: [u8; NAME_BYTES],
    suffix: Suffix,
    /// Chosen by the assembler, for the first line that needs them.
    pub rules: OnceLock<SmallVec<[Rule; 4]>>,
    pub image: Option<ImageOperation>,
    /// For one that picks its widths.
    pub sizing: Option<Box<Sizing>>,
    pub mnemonic: String,
    /// That of the second half of a pair; otherwise empty.
    pub second_mnemonic: String,
}

impl Deref for Form {
    type Target = Family;

    #[inline(always)]
    fn deref(&self) -> &Family {
        &self.family
    }
}

/// Whether its text may assemble to something else: a shorter encoding, a literal, or the new owner of its name.
fn shares_its_text(record: &Record, family: &Family, isa: &Amdgpu, chip: &Chip) -> bool {
    let is_long = family.traits.is_vop3 && !family.has(Flag::AccumulatorMove) || family.variant == Variant::Sdwa;
    let is_renamed = |alias: &Alias| alias.kind == AliasKind::Rename && isa.gpu_sets[alias.gpus].contains(chip.gpu);
    let mut constants = family.source_fields().filter_map(|field| field.source()?.constants);
    !record.assembles
        || family.traits.is_pair && family.dwords == 3
        || family.traits.is_scalar_memory && chip.generation == 7 && family.dwords == 2
        || is_long && record.suffix == Suffix::None && family.sources.len() <= 1
        || constants.any(|constants| constants.value_type == ValueType::V2F16Splat)
        || family.traits.is_vop3 && isa.aliases_from(record.mnemonic).any(is_renamed)
}

impl Form {
    pub fn new(isa: &Amdgpu, id: RecordId, record: &Record, family: Arc<Family>, chip: &Chip) -> Self {
        let (mnemonic, bits) = (isa.name(record.mnemonic), record.bits | u128::from(family.filler));
        let (mut name, mut letters) = ([0; NAME_BYTES], mnemonic.bytes().chain(record.suffix.text().bytes()));
        let length = name.iter_mut().zip(&mut letters).map(|(place, letter)| *place = letter).count();
        Self {
            bits: std::array::from_fn(|dword| bits.unbounded_shr(32 * dword as u32) as u32),
            record: id,
            is_doubtful: family.traits.is_export || shares_its_text(record, &family, isa, chip),
            name_length: if letters.next().is_none() { length as u8 } else { 0 },
            name,
            suffix: record.suffix,
            rules: OnceLock::new(),
            image: record.image.map(|image| isa.images[image.operation].clone()),
            sizing: family.traits.picks_widths.then(|| Box::new(Sizing::of(isa, record))),
            mnemonic: mnemonic.to_owned(),
            second_mnemonic: record.second.map_or("", |(second, _)| isa.name(second)).to_owned(),
            family,
        }
    }

    #[inline(always)]
    pub fn padded_name(&self) -> Option<(&[u8; NAME_BYTES], usize)> {
        (self.name_length > 0).then_some((&self.name, self.name_length.into()))
    }

    #[inline(always)]
    pub fn print_name(&self, out: &mut Text) {
        match self.padded_name() {
            Some((name, length)) => out.push_padded(name, length),
            None => out.extend([&self.mnemonic, self.suffix.text()]),
        }
    }

    /// Whether the fixed bits of the first two dwords do not settle that some bytes are of this form.
    #[inline(always)]
    pub fn needs_later_bits(&self) -> bool {
        self.later_fixed != [0; 2] || self.unused_fields[0] == 0x1ff
    }

    #[inline]
    pub fn guesses_address_width(&self, chip: &Chip) -> bool {
        chip.generation < 10 && self.image.is_some()
    }

    /// The words, with unused fields that are all 0 filled as the assembler fills them.
    #[inline]
    pub fn with_usual_filler(&self, mut words: Words) -> Words {
        for ((word, unused), usual) in words.iter_mut().zip(self.unused_fields).zip(self.bits) {
            *word |= if *word & unused == 0 { usual & unused } else { 0 };
        }
        words
    }
}
