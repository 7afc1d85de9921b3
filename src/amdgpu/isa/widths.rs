//! Register widths that follow from modifiers: an image's data and address, and the matrices of an
//! MFMA whose types are modifiers. Their records differ only in those widths, not in their bits.

use super::Target;
use super::form::{Field, Form};
use super::instruction::{Instruction, Words};
use super::operand::DIMENSIONS;
use super::slot::Slot;
use crate::amdgpu::chip::Chip;
use crate::catalog::{Amdgpu, Id, ImageOperation, MnemonicId, Record, RecordId, Variant};

/// The dwords of data that `dmask`, `d16` and `tfe` call for.
pub(crate) fn image_data_dwords(instruction: &Instruction, image: &ImageOperation) -> u8 {
    let components = if image.gather4 { 4 } else { instruction.get(Slot::Dmask).count_ones().max(1) as u8 };
    let is_packed = instruction.get(Slot::D16) != 0 && instruction.chip.packed_d16;
    (if is_packed { components.div_ceil(2) } else { components }) + instruction.get(Slot::Tfe) as u8
}

/// The dwords of address that `dim` and `a16` call for, from gfx10 on.
pub(crate) fn image_address_dwords(instruction: &Instruction, image: &ImageOperation) -> u8 {
    let (dimension, a16) = (&DIMENSIONS[instruction.get(Slot::Dim) as usize & 7], instruction.get(Slot::A16) != 0);
    let coordinates = dimension.coordinates * u8::from(image.coordinates) + u8::from(image.lod_clamp_or_mip);
    // 16-bit gradients are packed for each direction on its own.
    let is_packed = image.g16 || a16 && !instruction.chip.g16;
    let gradients = if is_packed { (dimension.gradients / 2).next_multiple_of(2) } else { dimension.gradients };
    image.extra_addresses
        + gradients * u8::from(image.gradients)
        + if a16 { coordinates.div_ceil(2) } else { coordinates }
}

pub(crate) fn address_fields(form: &Form) -> impl Iterator<Item = &Field> + Clone {
    form.fields.iter().filter(|field| field.is_address)
}

pub(crate) fn data_field(form: &Form) -> Option<&Field> {
    [Slot::Vdata, Slot::Vdst].into_iter().find_map(|slot| form.field(slot).filter(|field| field.is_written))
}

pub(crate) fn dwords_of(field: &Field) -> u8 {
    field.source().map_or(0, |source| source.registers.dwords)
}

/// Matrices A and B, each with the modifier that gives its type.
pub(crate) fn typed_matrices(form: &Form) -> [(Slot, Slot); 2] {
    if form.traits.is_wmma {
        [(Slot::Src0, Slot::MatrixAFmt), (Slot::Src1, Slot::MatrixBFmt)]
    } else {
        [(Slot::Src0, Slot::Cbsz), (Slot::Src1, Slot::Blgp)]
    }
}

/// The registers of a matrix of 8-bit, 6-bit or 4-bit floats. A wave of half the lanes takes twice as many.
pub(crate) fn matrix_dwords(matrix_type: u32, chip: &Chip) -> u8 {
    let bits = match matrix_type {
        2 | 3 => 6,
        4 => 4,
        _ => 8,
    };
    bits * (64 / chip.wave)
}

/// The two widths in which a record differs from its siblings.
type Widths = (u8, u8);

/// A record among its siblings.
pub(crate) struct Sizing {
    mnemonic: MnemonicId,
    kin: Kin,
    widths: Widths,
}

/// What siblings have in common.
#[derive(PartialEq)]
enum Kin {
    Image(Id<ImageOperation>, Variant),
    Bits([u8; 16]),
}

impl Sizing {
    pub fn of(isa: &Amdgpu, record: &Record) -> Self {
        let dwords = |slot: Slot| {
            isa.operands_of(record)
                .find(|operand| operand.name == slot.name())
                .and_then(|operand| operand.registers)
                .map_or(0, |class| (isa.register_classes[class].bits / 32) as u8)
        };
        let (kin, widths) = match record.image {
            Some(image) => (Kin::Image(image.operation, record.variant), (image.data_dwords, image.address_dwords)),
            None => (Kin::Bits(record.bits.to_le_bytes()), (dwords(Slot::Src0), dwords(Slot::Src1))),
        };
        Self { mnemonic: record.mnemonic, kin, widths }
    }
}

/// The records that a target has for one mnemonic.
pub(super) struct Siblings(Box<[(Widths, RecordId, Kin)]>);

impl Siblings {
    pub fn new(target: &Target, mnemonic: MnemonicId) -> Self {
        let isa = target.isa();
        let rows = isa.rows_of(mnemonic).filter(|row| target.met[row.requirement.index()]);
        let records = rows.map(|row| (row.record, isa.records.copy_of(row.record)));
        let sized =
            records.filter(|(_, record)| target.has_record(record)).map(|(id, record)| (id, Sizing::of(isa, &record)));
        Self(sized.map(|(id, Sizing { widths, kin, .. })| (widths, id, kin)).collect())
    }
}

fn wanted_image_widths(instruction: &Instruction, image: &ImageOperation, own: Widths, chip: &Chip) -> Option<Widths> {
    let form = instruction.form;
    let data = if data_field(form).is_some() { image_data_dwords(instruction, image) } else { own.0 };
    if chip.generation < 10 {
        return Some((data, own.1));
    }
    let address = image_address_dwords(instruction, image);
    let is_scattered = form.variant == Variant::Nsa || chip.generation >= 12;
    (!is_scattered || address <= own.1 || chip.partial_nsa).then_some((data, if address > 12 { 16 } else { address }))
}

const IMAGE_SIZERS: [Slot; 5] = [Slot::Dmask, Slot::D16, Slot::Tfe, Slot::Dim, Slot::A16];

impl Form {
    /// The bits of the modifiers that call for widths.
    pub(super) fn deciding_bits(&self) -> Words {
        let slots = match self.image {
            Some(_) => &IMAGE_SIZERS[..],
            None => &typed_matrices(self).map(|(_, modifier)| modifier),
        };
        self.packing.placements_of(slots.iter().map(|&slot| (self.position_of(slot), u32::MAX))).mask()
    }
}

impl Target {
    /// The record with the register widths that the modifiers call for, if there is one and it is another.
    fn with_right_widths<'t>(&'t self, instruction: &Instruction<'t>) -> Option<&'t Form> {
        let (form, own) = (instruction.form, instruction.form.sizing.as_ref()?);
        let wanted = match &form.image {
            Some(image) => wanted_image_widths(instruction, image, own.widths, &self.chip)?,
            None => {
                typed_matrices(form).map(|(_, modifier)| matrix_dwords(instruction.get(modifier), &self.chip)).into()
            }
        };
        let siblings = (wanted != own.widths).then(|| self.siblings(own.mnemonic))?;
        siblings.0.iter().find(|(widths, _, kin)| *widths == wanted && *kin == own.kin).map(|it| self.form(it.1))
    }

    /// The form that these bits have, if its operands are sound.
    pub(super) fn form_with_right_widths<'t>(&'t self, form: &'t Form, words: &Words) -> &'t Form {
        let mut instruction = Instruction::new(form, &self.chip);
        instruction.extract(words);
        self.with_right_widths(&instruction).unwrap_or(form)
    }

    /// Registers of the record's own width may run past the end of the file where the right ones do not.
    #[inline(never)]
    pub(crate) fn check_with_right_widths<'t>(
        &'t self,
        instruction: &mut Instruction<'t>,
        words: &Words,
    ) -> Result<(), &'t Field> {
        let own = instruction.form;
        let Some(resized) = self.with_right_widths(instruction) else { return instruction.check(words) };
        let mut read_as = |form| {
            *instruction = Instruction::new(form, &self.chip);
            instruction.extract(words);
            instruction.check(words)
        };
        read_as(resized).or_else(|_| read_as(own))
    }
}
