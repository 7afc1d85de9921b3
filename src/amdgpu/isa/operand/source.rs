//! Operands that hold a register or a constant, with the modifiers around it: their bits and their text.

use std::mem::{Discriminant, discriminant};

use super::select::{DESTINATION_HIGH, OP_SEL};
use crate::amdgpu::chip::Chip;
use crate::amdgpu::isa::family::{Family, Field};
use crate::amdgpu::isa::instruction::Instruction;
use crate::amdgpu::isa::slot::Slot;
use crate::amdgpu::syntax::constant::{self, LITERAL_CODE, WIDE_LITERAL_CODE};
use crate::amdgpu::syntax::plain_codes::PlainCodes;
use crate::amdgpu::syntax::register::{
    ACCUMULATOR, HIGH_HALF, Register, RegisterSet, VCC_CODE, VECTOR, scalar_alignment,
};
use crate::amdgpu::syntax::text::Text;
use crate::catalog::{Amdgpu, Constants, Flag, Operand, ValueType, Variant};

/// Bits of a `_modifiers` operand.
pub(super) const NEG_BIT: u32 = 1;
pub(super) const ABS_BIT: u32 = 2;

/// The codes of scalar registers from here on are named ones, such as `null`.
const FIRST_UNNUMBERED: u32 = 124;

/// How a field stores an operand's code.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Storage {
    Plain,
    /// A 16-bit register whose half is an op_sel bit: that of the `_modifiers` operand at this position.
    HalfInSelect {
        modifiers: u8,
        bit: u32,
    },
    /// A 16-bit register among the first 128, whose half is bit 7.
    HalfInBit7,
    /// SDWA marks scalars where other formats mark vectors.
    Sdwa,
    /// An SDWA comparison writes VCC unless bit 7 says that a register follows.
    SdwaDestination,
    /// The second destination of a pair is odd when the one at this position is even.
    OppositeParity(u8),
    /// One bit makes all the data of a memory instruction AGPRs; the operand at this position has it.
    SharedAccumulator(u8),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum InputModifiers {
    None,
    /// neg and abs.
    Float,
    /// sext.
    Integer,
}

pub(crate) struct Source {
    pub registers: RegisterSet,
    pub constants: Option<Constants>,
    /// The position of its `_modifiers` operand.
    pub modifiers: Option<u8>,
    /// Those that are written around it; VOP3P has lists after the operands instead.
    pub wrapped_in: InputModifiers,
    pub(super) storage: Storage,
    /// Bits of the code that the field leaves out because they never vary.
    pub(super) implied: u32,
    /// Its vector registers must start at an even number.
    pub is_aligned: bool,
    /// The codes that it can hold, and that are their own text.
    pub plain: PlainCodes,
}

/// All that the checking and printing of a source depend on, apart from literals and the modifiers around it.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct SourceOutlook {
    registers: RegisterSet,
    has_wide_constants: Option<bool>,
    storage: Discriminant<Storage>,
    implied: u32,
    placed: u32,
    is_aligned: bool,
}

pub(super) fn modifiers_of_class(class: &str) -> InputModifiers {
    match () {
        () if !class.ends_with("Mods") => InputModifiers::None,
        () if class.contains("WithFP") || class.contains("PackedFP") => InputModifiers::Float,
        () => InputModifiers::Integer,
    }
}

impl Source {
    pub fn new(isa: &Amdgpu, operand: &Operand, field: &Field, form: &Family, chip: &Chip) -> Self {
        let registers = operand.registers.map_or(RegisterSet::EMPTY, |class| RegisterSet::new(isa, class, chip));
        let barrier_number = Constants { value_type: ValueType::I32, literal: false };
        let modifiers = form
            .fields
            .iter()
            .find(|other| other.name.strip_suffix("_modifiers") == Some(&field.name) && !other.is_written);
        let position = |field: &Field| field.position() as u8;
        let select = if field.is_result {
            form.field(Slot::Src0Modifiers).zip(Some(DESTINATION_HIGH))
        } else {
            modifiers.zip(Some(OP_SEL))
        };
        let holds_accumulator = form.fields.iter().find(|other| other.placed & ACCUMULATOR != 0);
        let storage = match () {
            () if registers.halves && registers.vgprs == 128 => Storage::HalfInBit7,
            () if registers.halves => select.map_or(Storage::Plain, |(modifiers, bit)| Storage::HalfInSelect {
                modifiers: position(modifiers),
                bit,
            }),
            () if form.variant == Variant::Sdwa && !field.is_result => Storage::Sdwa,
            () if form.variant == Variant::Sdwa && field.slot == Slot::Sdst => Storage::SdwaDestination,
            () if field.slot == Slot::VdstY && field.placed & 1 == 0 => {
                form.field(Slot::VdstX).map_or(Storage::Plain, |x| Storage::OppositeParity(position(x)))
            }
            () if operand.type_name.starts_with("AVLdSt") => {
                Storage::SharedAccumulator(position(holds_accumulator.unwrap_or(field)))
            }
            () => Storage::Plain,
        };
        let is_always_vector = (field.placed & VECTOR == 0 || operand.type_name == "VRegSrc_16")
            && (registers.vgprs > 0 || registers.agprs);
        // Only VOP3P writes a source without the modifiers that its record gives it.
        let syntax = &isa.shapes[form.shape].syntax;
        let wrapper = modifiers.filter(|modifiers| syntax.split('$').any(|part| part.starts_with(&modifiers.name)));
        let constants = operand.constants.or(operand.registers.is_none().then_some(barrier_number));
        let constants = constants.map(|own| match own.value_type {
            // Only from gfx11 on does an inline constant fill both halves.
            ValueType::V2F16Splat if chip.generation < 11 => Constants { value_type: ValueType::V2F16, ..own },
            _ => own,
        });
        let is_aligned =
            chip.aligns_vector_tuples && registers.dwords > 1 && !(field.is_result && form.has(Flag::SixBitTranspose));
        Self {
            registers,
            constants,
            plain: PlainCodes::new(&registers, constants.is_some(), chip).aligned(registers.dwords, is_aligned),
            modifiers: modifiers.map(position),
            wrapped_in: wrapper
                .map_or(InputModifiers::None, |wrapper| modifiers_of_class(&isa.classes[wrapper.class].name)),
            storage,
            is_aligned,
            implied: if is_always_vector { VECTOR } else { 0 }
                | if registers.agprs && registers.vgprs == 0 { ACCUMULATOR } else { 0 },
        }
    }

    #[inline]
    pub fn is_misaligned(&self, code: u32) -> bool {
        self.is_aligned & (code & (VECTOR | 1) == VECTOR | 1)
    }

    /// Whether [`Source::stored`] can differ from the code.
    pub fn is_converted(&self) -> bool {
        matches!(self.storage, Storage::HalfInBit7 | Storage::Sdwa | Storage::SdwaDestination)
    }

    /// The field's bits for a code.
    #[inline]
    pub fn stored(&self, code: u32) -> u32 {
        match self.storage {
            Storage::HalfInBit7 if code & HIGH_HALF != 0 => code | 0x80,
            Storage::Sdwa => code ^ VECTOR,
            Storage::SdwaDestination if code == VCC_CODE => 0,
            Storage::SdwaDestination => code | 0x80,
            _ => code,
        }
    }

    /// Whether the record has a place for this bit of its code, which only gfx90a's memory instructions use.
    pub fn reserves(&self, bit: u8, chip: &Chip) -> bool {
        matches!(self.storage, Storage::SharedAccumulator(_)) && 1 << bit == ACCUMULATOR && !chip.gfx90a
    }

    /// The bits that its field leaves out, and the fields' values that are then its plain codes.
    pub fn plain_storage(&self, field: &Field, chip: &Chip) -> (u32, PlainCodes) {
        let is_plain = match self.storage {
            Storage::Plain => self.implied & field.placed & VECTOR == 0,
            Storage::SharedAccumulator(holder) => !chip.gfx90a || usize::from(holder) == field.position(),
            _ => false,
        };
        (self.implied, if is_plain { self.plain } else { PlainCodes::default() })
    }

    pub fn outlook(&self, field: &Field) -> SourceOutlook {
        let Self { registers, implied, is_aligned, .. } = *self;
        let has_wide_constants = self.constants.map(|constants| constant::width(constants.value_type) == 64);
        let storage = discriminant(&self.storage);
        SourceOutlook { registers, has_wide_constants, storage, implied, placed: field.placed, is_aligned }
    }

    /// The position of another operand that holds a bit of its code, and the bit there.
    pub fn borrowed_bit(&self, field: &Field) -> Option<(u8, u32)> {
        match self.storage {
            Storage::OppositeParity(first) => Some((first, 1)),
            Storage::SharedAccumulator(holder) if usize::from(holder) != field.position() => {
                Some((holder, ACCUMULATOR))
            }
            _ => self.half_select(),
        }
    }

    /// Turns the field's bits into a code, and says whether that is one that the operand can hold.
    pub fn unpack(&self, instruction: &mut Instruction, field: &Field) -> bool {
        let (stored, chip) = (instruction.value(field), instruction.chip);
        let other = |position: u8| instruction.values[usize::from(position)];
        let plain = stored | self.implied;
        let code = match self.storage {
            Storage::Plain => plain,
            Storage::HalfInSelect { modifiers, bit } => plain | if other(modifiers) & bit != 0 { HIGH_HALF } else { 0 },
            Storage::HalfInBit7 if plain & (VECTOR | 0x80) == VECTOR | 0x80 => plain & !0x80 | HIGH_HALF,
            Storage::HalfInBit7 => plain,
            Storage::Sdwa => stored ^ VECTOR,
            Storage::SdwaDestination => {
                if stored & 0x80 != 0 {
                    stored & 0x7f
                } else {
                    VCC_CODE
                }
            }
            Storage::OppositeParity(first) => plain | !other(first) & 1,
            Storage::SharedAccumulator(holder) => {
                plain & !ACCUMULATOR | if chip.gfx90a { other(holder) & ACCUMULATOR } else { 0 }
            }
        };
        let is_high = code & HIGH_HALF != 0;
        let code = if code & VECTOR == 0 { code & 0xff } else { code };
        instruction.set(field, code);
        instruction.is_doubtful |= match self.storage {
            Storage::HalfInSelect { .. } if code & VECTOR == 0 => is_high,
            Storage::SdwaDestination => self.stored(code) != stored,
            _ => self.implied & field.placed & VECTOR & !stored != 0,
        };
        if self.is_misaligned(code) || self.plain.contains(code) {
            return !self.is_misaligned(code);
        }
        // A misaligned scalar tuple reads as the aligned one below it.
        instruction.is_doubtful |=
            code < FIRST_UNNUMBERED && !code.is_multiple_of(scalar_alignment(self.registers.dwords).into());
        if code & VECTOR == 0 && code >= 128 {
            if constant::is_inline(code, chip) {
                return self.constants.is_some();
            }
            if instruction.is_literal(code) {
                // There is one literal, and only the 32-bit encodings may have one of 64 bits.
                let dwords = if code == LITERAL_CODE { 1 } else { 2 };
                let has_room = [0, dwords].contains(&instruction.literal_dwords)
                    && (dwords == 1 || instruction.form.dwords == 1)
                    && instruction.form.dwords <= 2
                    && !matches!(instruction.form.variant, Variant::Dpp | Variant::Dpp8)
                    || instruction.form.mandatory_literal == 2;
                instruction.literal_dwords = instruction.literal_dwords.max(dwords);
                if instruction.form.mandatory_literal == 2 {
                    instruction.set(field, WIDE_LITERAL_CODE);
                }
                return self.constants.is_some() && self.storage != Storage::Sdwa && has_room;
            }
        }
        Register::from_code(code, &self.registers, chip)
            .is_some_and(|register| self.registers.contains(register) || register.is_value())
    }

    pub fn is_constant(&self, instruction: &Instruction, field: &Field) -> bool {
        let code = instruction.value(field);
        code & !0x7f == 0x80 && (constant::is_inline(code, instruction.chip) || instruction.is_literal(code))
    }

    /// The `_modifiers` operand that holds its half, and the bit.
    pub fn half_select(&self) -> Option<(u8, u32)> {
        if let Storage::HalfInSelect { modifiers, bit } = self.storage { Some((modifiers, bit)) } else { None }
    }

    /// The bits of its `_modifiers` operand that are written around it.
    pub fn wrapper_bits(&self, chip: &Chip) -> u32 {
        match self.wrapped_in {
            InputModifiers::None => 0,
            InputModifiers::Float => NEG_BIT | ABS_BIT,
            InputModifiers::Integer => chip.sext_bit,
        }
    }

    /// Whether it prints inside `lit()`.
    fn is_forced(&self, instruction: &Instruction, field: &Field) -> bool {
        let (code, literal, chip) = (instruction.value(field), instruction.literal, instruction.chip);
        self.constants.is_some_and(|constants| constant::wrapper(code, literal, constants.value_type, chip).is_some())
    }

    pub fn modifier_bits(&self, instruction: &Instruction) -> (bool, bool, bool) {
        let bits = self.modifiers.map_or(0, |position| instruction.values[usize::from(position)]);
        match self.wrapped_in {
            InputModifiers::None => (false, false, false),
            InputModifiers::Float => (bits & NEG_BIT != 0, bits & ABS_BIT != 0, false),
            InputModifiers::Integer => (false, false, bits & instruction.chip.sext_bit != 0),
        }
    }

    fn print_bare(&self, instruction: &Instruction, field: &Field, out: &mut Text) {
        let code = instruction.value(field);
        match self.constants {
            Some(constants) if self.is_constant(instruction, field) => {
                constant::print(code, instruction.literal, constants.value_type, instruction.chip, out);
            }
            _ => Register::from_code(code, &self.registers, instruction.chip)
                .into_iter()
                .for_each(|register| register.print(out)),
        }
        if let Some((base, named)) = instruction.high_vgprs(field) {
            out.push_str(" /*");
            match base {
                Some(base) => named.print_from(base, out),
                None => out.push_str("high bits unknown"),
            }
            out.push_str("*/");
        }
    }

    pub fn print(&self, instruction: &Instruction, field: &Field, out: &mut Text) {
        let (before, after) = match self.modifier_bits(instruction) {
            (false, false, false) => return self.print_bare(instruction, field, out),
            (_, _, true) => ("sext(", ")"),
            (true, true, _) => ("-|", "|"),
            (false, true, _) => ("|", "|"),
            // `-1` would be another constant, not 1 negated.
            _ if self.is_constant(instruction, field) && !self.is_forced(instruction, field) => ("neg(", ")"),
            _ => ("-", ""),
        };
        out.push_str(before);
        self.print_bare(instruction, field, out);
        out.push_str(after);
    }
}
