//! Operands that hold a register or a constant, with the modifiers around it.

use super::PlainCodes;
use super::select::{DESTINATION_HIGH, OP_SEL};
use crate::amdgpu::chip::Chip;
use crate::amdgpu::constant::{self, Encoding, LITERAL_CODE, Number, WIDE_LITERAL_CODE};
use crate::amdgpu::draft::{Draft, Parsed};
use crate::amdgpu::form::{Field, Form};
use crate::amdgpu::instruction::Instruction;
use crate::amdgpu::line::{ABS, Arg, ArgKind, LIT, LIT64, NEG, SEXT, number_of};
use crate::amdgpu::register::{
    ACCUMULATOR, HIGH_HALF, Register, RegisterSet, VCC_CODE, VECTOR, print_numbers, scalar_alignment,
};
use crate::amdgpu::text::PushNumber;
use crate::amdgpu::{Code, Diagnostic};
use crate::catalog::{Amdgpu, Constants, Operand, OperandClass, ValueType, Variant};

/// Bits of a `_modifiers` operand.
const NEG_BIT: u32 = 1;
const ABS_BIT: u32 = 2;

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
pub(in crate::amdgpu) enum InputModifiers {
    None,
    /// neg and abs.
    Float,
    /// sext.
    Integer,
}

pub(in crate::amdgpu) struct Source {
    pub registers: RegisterSet,
    pub constants: Option<Constants>,
    /// The position of its `_modifiers` operand.
    pub modifiers: Option<u8>,
    /// Those that are written around it; VOP3P has lists after the operands instead.
    pub wrapped_in: InputModifiers,
    pub(super) storage: Storage,
    /// Bits of the code that the field leaves out because they never vary.
    pub(super) implied: u32,
    plain: PlainCodes,
}

/// What one matcher row lets a source be, which can differ from what its field can hold.
#[derive(Debug, Clone, Copy)]
pub(in crate::amdgpu) struct Accepts {
    pub registers: RegisterSet,
    /// The type here decides which numbers are in range; the operand's own decides their bits.
    pub constants: Option<Constants>,
    pub modifiers: InputModifiers,
    /// It takes `src_scc` and the other named values, as most operands that take constants do.
    values: bool,
    plain: PlainCodes,
}

fn modifiers_of_class(class: &str) -> InputModifiers {
    match class.split_once("With").or_else(|| class.split_once("Packed")) {
        Some((_, rest)) if rest.starts_with("FP") => InputModifiers::Float,
        Some(_) => InputModifiers::Integer,
        None => InputModifiers::None,
    }
}

impl Accepts {
    pub fn new(isa: &Amdgpu, class: &OperandClass, source: &Source, chip: &Chip) -> Self {
        let accepts = Self::of_class(isa, class, source, chip);
        Self {
            values: accepts.values || accepts.constants.is_some() && class.name != "SplitBarrier",
            plain: PlainCodes::new(&accepts.registers, accepts.constants.and(source.constants).is_some(), chip),
            ..accepts
        }
    }

    fn of_class(isa: &Amdgpu, class: &OperandClass, source: &Source, chip: &Chip) -> Self {
        let name = class.name.as_str();
        let own = Self {
            registers: source.registers,
            constants: source.constants,
            modifiers: modifiers_of_class(name),
            values: false,
            plain: PlainCodes::default(),
        };
        let own = if name.contains("Bin32") { Self { modifiers: InputModifiers::None, ..own } } else { own };
        if name == "BoolReg" {
            return Self { registers: own.registers.with_named(|name| name.starts_with("exec")), values: true, ..own };
        }
        if let Some(registers) = class.registers {
            // A scalar load of any width may discard its result, though two of their classes lack `null`.
            let takes_null = matches!(name, "SReg_96" | "SReg_512");
            let registers = RegisterSet::new(&isa.register_classes[registers], chip);
            return Self {
                registers: if takes_null { registers.with_named(|name| name == "null") } else { registers },
                constants: class.constants,
                ..own
            };
        }
        // A class with modifiers says what it takes in its name: `RegOrInlineImmWithFP32InputMods`.
        if name.contains("VReg") || name.starts_with("SDWA") && chip.generation < 9 {
            return Self { registers: own.registers.vectors_only(), constants: None, ..own };
        }
        let types = [
            ("FP64", ValueType::F64),
            ("Int64", ValueType::I64),
            ("FP32", ValueType::F32),
            ("Int32", ValueType::I32),
            ("WithFP", ValueType::F16),
            ("WithInt", ValueType::I16),
        ];
        let checked_as = types.into_iter().find(|(part, _)| name.contains(part)).map(|(_, value_type)| value_type);
        let constants = own.constants.map(|own| Constants {
            value_type: checked_as.unwrap_or(own.value_type),
            literal: name.starts_with("RegOrImm") || name.starts_with("Packed"),
        });
        Self { constants, values: name.starts_with("Packed"), ..own }
    }

    /// The code of an argument that needs no closer look.
    #[inline]
    pub fn plain_code(&self, arg: &Arg) -> Option<u32> {
        let (code, dwords) = arg.plain_code();
        (self.plain.contains(code) & ((dwords == self.registers.dwords) | (dwords == 0))).then_some(code)
    }

    #[inline]
    fn takes(&self, register: Register) -> bool {
        self.registers.contains(register) || register.is_value() && self.values
    }
}

impl Source {
    pub fn new(isa: &Amdgpu, operand: &Operand, field: &Field, form: &Form, chip: &Chip) -> Self {
        let registers =
            operand.registers.map_or(RegisterSet::EMPTY, |class| RegisterSet::new(&isa.register_classes[class], chip));
        let barrier_number = Constants { value_type: ValueType::I32, literal: false };
        let modifiers = form
            .fields
            .iter()
            .find(|other| other.name.strip_suffix("_modifiers") == Some(&field.name) && !other.is_written);
        let position = |field: &Field| field.position() as u8;
        let select = if field.is_result {
            form.field("src0_modifiers").zip(Some(DESTINATION_HIGH))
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
            () if form.variant == Variant::Sdwa && field.name == "sdst" => Storage::SdwaDestination,
            () if field.name == "vdstY" && field.placed & 1 == 0 => {
                form.field("vdstX").map_or(Storage::Plain, |x| Storage::OppositeParity(position(x)))
            }
            () if operand.type_name.starts_with("AVLdSt") => {
                Storage::SharedAccumulator(position(holds_accumulator.unwrap_or(field)))
            }
            () => Storage::Plain,
        };
        let is_always_vector = (field.placed & VECTOR == 0 || operand.type_name == "VRegSrc_16")
            && (registers.vgprs > 0 || registers.agprs);
        // Only VOP3P writes a source without the modifiers that its record gives it.
        let syntax = &isa.shapes[isa.records[form.record].shape].syntax;
        let wrapper = modifiers.filter(|modifiers| syntax.split('$').any(|part| part.starts_with(&modifiers.name)));
        let constants = operand.constants.or(operand.registers.is_none().then_some(barrier_number));
        Self {
            registers,
            constants,
            plain: PlainCodes::new(&registers, constants.is_some(), chip),
            modifiers: modifiers.map(position),
            wrapped_in: wrapper
                .map_or(InputModifiers::None, |wrapper| modifiers_of_class(&isa.classes[wrapper.class].name)),
            storage,
            implied: if is_always_vector { VECTOR } else { 0 }
                | if registers.agprs && registers.vgprs == 0 { ACCUMULATOR } else { 0 },
        }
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

    /// Turns the field's bits into a code, and says whether that is one that the operand can hold.
    #[inline(always)]
    pub fn unpack(&self, instruction: &mut Instruction, field: &Field) -> bool {
        let code = instruction.value(field) | self.implied;
        if matches!(self.storage, Storage::Plain) && self.plain.contains(code) {
            instruction.set(field, code);
            return true;
        }
        self.unpack_any(instruction, field)
    }

    #[inline(never)]
    fn unpack_any(&self, instruction: &mut Instruction, field: &Field) -> bool {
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
        let code = if code & VECTOR == 0 { code & 0xff } else { code };
        instruction.set(field, code);
        if self.plain.contains(code) {
            return true;
        }
        if code & VECTOR == 0 && code >= 128 {
            if constant::is_inline(code, chip) {
                return self.constants.is_some();
            }
            if instruction.is_literal(code) {
                // There is one literal, and only the 32-bit encodings may have one of 64 bits.
                let dwords = if code == LITERAL_CODE { 1 } else { 2 };
                let has_room = [0, dwords].contains(&instruction.literal_dwords)
                    && (dwords == 1 || instruction.form.dwords == 1)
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

    pub(super) fn modifier_bits(&self, instruction: &Instruction) -> (bool, bool, bool) {
        let bits = self.modifiers.map_or(0, |position| instruction.values[usize::from(position)]);
        match self.wrapped_in {
            InputModifiers::None => (false, false, false),
            InputModifiers::Float => (bits & NEG_BIT != 0, bits & ABS_BIT != 0, false),
            InputModifiers::Integer => (false, false, bits & instruction.chip.sext_bit != 0),
        }
    }

    #[inline(always)]
    fn print_plain(&self, code: u32, out: &mut String) {
        if constant::is_inline_integer(code) {
            return out.push_decimal(constant::inline_integer(code));
        }
        // A misaligned scalar tuple reads as the aligned one below it.
        let ignored = if code & VECTOR == 0 { scalar_alignment(self.registers.dwords) - 1 } else { 0 };
        out.push(char::from(b"svsa"[(code >> 8 & 3) as usize] & 0x7f));
        print_numbers(code as u8 & !ignored, self.registers.dwords, out);
    }

    fn print_bare(&self, instruction: &Instruction, field: &Field, out: &mut String) {
        let code = instruction.value(field);
        match self.constants {
            Some(constants) if self.is_constant(instruction, field) => {
                constant::print(code, instruction.literal, constants.value_type, instruction.chip, out);
            }
            _ => Register::from_code(code, &self.registers, instruction.chip)
                .into_iter()
                .for_each(|register| register.print(out)),
        }
    }

    #[inline(always)]
    pub fn print(&self, instruction: &Instruction, field: &Field, out: &mut String) {
        let code = instruction.value(field);
        let is_bare = self.modifiers.is_none_or(|position| instruction.values[usize::from(position)] == 0);
        if is_bare && self.plain.contains(code) {
            self.print_plain(code, out)
        } else {
            self.print_any(instruction, field, out)
        }
    }

    #[inline(never)]
    fn print_any(&self, instruction: &Instruction, field: &Field, out: &mut String) {
        let (before, after) = match self.modifier_bits(instruction) {
            (false, false, false) => return self.print_bare(instruction, field, out),
            (_, _, true) => ("sext(", ")"),
            (true, true, _) => ("-|", "|"),
            (false, true, _) => ("|", "|"),
            // `-1` would be another constant, not 1 negated.
            _ if self.is_constant(instruction, field) => ("neg(", ")"),
            _ => ("-", ""),
        };
        out.push_str(before);
        self.print_bare(instruction, field, out);
        out.push_str(after);
    }

    #[inline(never)]
    pub fn parse<'a>(&self, accepts: &Accepts, draft: &mut Draft<'a>, field: &'a Field) -> Parsed {
        let Some(arg) = draft.peek() else { return Ok(false) };
        let allowed = match accepts.modifiers {
            InputModifiers::None => 0,
            InputModifiers::Float => NEG | ABS,
            // Where another form reads neg and abs, llvm-mc sets their bits in this one too.
            InputModifiers::Integer if draft.line.takes_signs_at(draft.next) => SEXT | NEG | ABS,
            InputModifiers::Integer => SEXT,
        };
        let code = match arg.kind {
            ArgKind::Register(register) if arg.modifiers & !allowed == 0 && accepts.takes(register) => {
                if !register.exists(draft.instruction.chip) {
                    return Err(not_on_gpu(register, draft.instruction.chip, arg));
                }
                register.code(draft.instruction.chip)
            }
            ArgKind::Register(_) => return Ok(false),
            _ => match self.parse_constant(accepts, allowed, draft, field, arg)? {
                Some(code) => code,
                None => return Ok(false),
            },
        };
        if let Some(position) = self.modifiers.filter(|_| arg.modifiers & allowed != 0) {
            let bits = [(NEG, NEG_BIT), (ABS, ABS_BIT), (SEXT, draft.instruction.chip.sext_bit)];
            let bits: u32 =
                bits.into_iter().filter(|&(written, _)| arg.modifiers & written != 0).map(|(_, bit)| bit).sum();
            if bits & !draft.instruction.form.fields[usize::from(position)].placed != 0 {
                return Err(Diagnostic::new(
                    Code::InvalidOperand,
                    arg.span(),
                    "this encoding has no bit for that modifier",
                )
                .with_help("apply it in an instruction of its own first"));
            }
            draft.instruction.values[usize::from(position)] |= bits;
        }
        draft.next += 1;
        draft.fill(field, code)
    }

    fn parse_constant<'a>(
        &self,
        accepts: &Accepts,
        allowed: u8,
        draft: &mut Draft<'a>,
        field: &'a Field,
        arg: &Arg,
    ) -> Parsed<Option<u32>> {
        let (Some(taken), Some(own)) = (accepts.constants, self.constants) else { return Ok(None) };
        let Some((mut number, is_late)) = number_of(arg, draft.line.text, draft.line.symbols)? else { return Ok(None) };
        // Such an integer is only the high half of the double, and llvm-mc gives it no sign modifiers.
        let is_integer_in_double = taken.value_type == ValueType::F64 && matches!(number, Number::Integer(_));
        let folded = arg.modifiers & !allowed & !(LIT | LIT64);
        if folded != 0 {
            let is_foldable = folded != SEXT && draft.line.takes_signs_at(draft.next);
            if allowed != 0 || !taken.literal || !is_foldable || is_integer_in_double || is_late {
                return Ok(None);
            }
            let Some(result) = fold(number, folded, own.value_type) else { return Ok(None) };
            number = result;
        }
        let (chip, written) = (draft.instruction.chip, number);
        let in_range = match number {
            Number::Integer(integer) => constant::fits(integer, constant::width(taken.value_type)),
            // llvm-mc holds a float for any 16-bit operand to the range of an f16.
            Number::Float(float) if constant::width(taken.value_type) == 16 => {
                constant::narrow(float, ValueType::F16).is_some()
            }
            Number::Float(float) => constant::narrow(float, taken.value_type).is_some(),
        };
        // A row that checks 32 bits takes `0xffffffff` for a 16-bit operand's -1.
        if let Number::Integer(integer @ 0xffff_fff0..=0xffff_ffff) = number
            && constant::width(own.value_type) == 16
        {
            number = Number::Integer((integer as i32).into());
        }
        let encoding = match number {
            Number::Integer(integer) if is_late => {
                constant::fits(integer, 32).then_some(Encoding::Literal(integer as u32))
            }
            _ => constant::encode(number, own.value_type, chip, chip.literals_64 && arg.modifiers & LIT64 != 0)
                .filter(|_| in_range),
        };
        Ok(match encoding {
            None => return Err(does_not_fit(draft.peek_text(), own.value_type, number, arg)),
            Some(Encoding::Inline(_)) if !taken.literal && !constant::is_inline_as(written, taken.value_type, chip) => {
                None
            }
            Some(Encoding::Inline(code)) => Some(code),
            Some(_) if !taken.literal || is_integer_in_double && arg.modifiers & (NEG | ABS) != 0 => None,
            Some(Encoding::Literal(bits)) if draft.instruction.form.mandatory_literal == 2 => {
                Some(claim_literal(draft, field, u64::from(bits) << 32, 2))
            }
            Some(Encoding::Literal(bits)) => Some(claim_literal(draft, field, bits.into(), 1)),
            Some(Encoding::WideLiteral(bits)) if chip.literals_64 && draft.instruction.form.dwords == 1 => {
                Some(claim_literal(draft, field, bits, 2))
            }
            Some(Encoding::WideLiteral(bits)) => match number {
                Number::Float(_) => {
                    draft.warning =
                        Some("The literal holds only the high 32 bits of this double; its low 32 bits become zero.");
                    Some(claim_literal(draft, field, bits >> 32, 1))
                }

                Number::Integer(_) => {
                    return Err(Diagnostic::new(
                        Code::LiteralNotAllowed,
                        arg.span(),
                        "only 32-bit encodings can carry a 64-bit literal",
                    )
                    .with_help("move the value into registers first"));
                }
            },
        })
    }
}

/// Puts a value in the instruction's literal, and gives the code that refers to it.
pub(super) fn claim_literal<'a>(draft: &mut Draft<'a>, field: &'a Field, bits: u64, dwords: u8) -> u32 {
    if draft.first_literal.is_none() {
        (draft.first_literal, draft.instruction.literal, draft.instruction.literal_dwords) =
            (Some(field), bits, dwords);
    } else if (draft.instruction.literal, draft.instruction.literal_dwords) != (bits, dwords) {
        draft.other_literal = Some(field);
    }
    if dwords == 2 { WIDE_LITERAL_CODE } else { LITERAL_CODE }
}

/// Applies abs and neg to a constant's sign bit, for an encoding that has no bits for them.
pub(super) fn fold(number: Number, modifiers: u8, value_type: ValueType) -> Option<Number> {
    let apply = |bits: u64, sign: u64| {
        (if modifiers & ABS != 0 { bits & !sign } else { bits }) ^ if modifiers & NEG != 0 { sign } else { 0 }
    };
    match number {
        Number::Float(float) => Some(Number::Float(f64::from_bits(apply(float.to_bits(), 1 << 63)))),
        // The sign is that of the low half, and the high half stays as it is written.
        Number::Integer(integer) if matches!(value_type, ValueType::V2F16 | ValueType::V2Bf16) => {
            Some(Number::Integer(apply(integer as u64, 1 << 15) as i64))
        }
        Number::Integer(integer) => {
            let width = constant::width(value_type);
            let bits = integer as u64 & u64::MAX >> (64 - width);
            constant::fits(integer, width).then(|| Number::Integer(apply(bits, 1 << (width - 1)) as i64))
        }
    }
}

pub(super) fn does_not_fit(text: &str, value_type: ValueType, number: Number, arg: &Arg) -> Diagnostic {
    let width = constant::width(value_type).min(32);
    let help = match (number, value_type) {
        (Number::Float(_), ValueType::Bf16) => {
            "as in llvm-mc, a float here must be within the range of an f16; write the bits in hex".to_owned()
        }
        (Number::Integer(_), _) => format!("the range is {} to {}", -(1i64 << (width - 1)), (1i64 << width) - 1),
        (Number::Float(_), ValueType::I64) => {
            "only the inline floats, such as 1.0, go in a 64-bit integer operand".to_owned()
        }
        (Number::Float(_), _) => {
            "it would overflow or underflow; write the bits in hex to say what you mean".to_owned()
        }
    };
    Diagnostic::new(
        Code::OutOfRange,
        arg.span(),
        format!("`{text}` does not fit this operand, which is {}", constant::type_name(value_type)),
    )
    .with_help(help)
}

fn not_on_gpu(register: Register, chip: &Chip, arg: &Arg) -> Diagnostic {
    let refusal =
        Diagnostic::new(Code::RegisterNotOnGpu, arg.span(), format!("{} has no register {register}", chip.name));
    match register.named() {
        Some(_) => refusal,
        None => refusal.with_help(format!("its last is {}{}", register.file.prefix(), register.file.size(chip) - 1)),
    }
}
