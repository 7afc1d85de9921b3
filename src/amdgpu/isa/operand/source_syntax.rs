//! Reads a register or a constant from a line, where a matcher row lets it stand.

use super::source::{ABS_BIT, InputModifiers, NEG_BIT, Source, modifiers_of_class};
use crate::amdgpu::chip::Chip;
use crate::amdgpu::isa::draft::{Draft, Parsed};
use crate::amdgpu::isa::form::Field;
use crate::amdgpu::syntax::constant::{self, Encoding, Forced, LITERAL_CODE, Number, WIDE_LITERAL_CODE};
use crate::amdgpu::syntax::line::{ABS, Arg, ArgKind, LIT, LIT64, NEG, SEXT, number_of};
use crate::amdgpu::syntax::plain_codes::PlainCodes;
use crate::amdgpu::syntax::register::{Register, RegisterSet};
use crate::catalog::{Amdgpu, Constants, OperandClass, ValueType};
use crate::diagnostic::{Code, Diagnostic, Refusal};

/// What one matcher row lets a source be, which can differ from what its field can hold.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Accepts {
    pub registers: RegisterSet,
    /// The type here decides which numbers are in range; the operand's own decides their bits.
    pub constants: Option<Constants>,
    pub modifiers: InputModifiers,
    /// It takes `src_scc` and the other named values, as most operands that take constants do.
    values: bool,
    plain: PlainCodes,
}

impl Accepts {
    pub fn new(isa: &Amdgpu, class: &OperandClass, source: &Source, chip: &Chip) -> Self {
        let accepts = Self::of_class(isa, class, source, chip);
        let has_inline = source.constants.is_some_and(|own| own.value_type != ValueType::V2F16Literal);
        Self {
            values: accepts.values || accepts.constants.is_some() && class.name != "SplitBarrier",
            plain: PlainCodes::new(&accepts.registers, accepts.constants.is_some() && has_inline, chip),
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
            return Self { values: true, ..own };
        }
        if let Some(registers) = class.registers {
            // A scalar load of any width may discard its result, though two of their classes lack `null`.
            let takes_null = matches!(name, "SReg_96" | "SReg_512");
            let registers = RegisterSet::new(isa, registers, chip);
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
                match register.code(draft.instruction.chip) {
                    // LLVM's classes let the values that can only be read into fields of seven bits.
                    128..256 if field.placed & 0x80 == 0 => return Ok(false),
                    code => code,
                }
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
        let Some((mut number, is_late)) = number_of(arg, draft.line.text, draft.line.symbols, true)? else {
            return Ok(None);
        };
        // Such an integer is only the high half of the double, and llvm-mc gives it no sign modifiers.
        let is_integer_in_double = constant::is_double(taken.value_type) && matches!(number, Number::Integer(_));
        let folded = arg.modifiers & !allowed & !(LIT | LIT64);
        if folded != 0 {
            let is_foldable = folded != SEXT && draft.line.takes_signs_at(draft.next);
            if allowed != 0 || !taken.literal || !is_foldable || is_integer_in_double || is_late {
                return Ok(None);
            }
            let Some(result) = fold(draft, number, folded, own.value_type) else { return Ok(None) };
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
        let forced = match arg.modifiers & (LIT | LIT64) {
            0 => Forced::Nothing,
            LIT => Forced::Literal,
            _ => Forced::WideLiteral,
        };
        let is_wide_allowed = chip.literals_64 && draft.instruction.form.dwords == 1;
        if forced == Forced::WideLiteral && !is_wide_allowed {
            return Err(no_wide_literal(chip, arg));
        }
        let encoding = match number {
            // A value that comes later gets the widest literal, as it may need it.
            Number::Integer(integer) if is_late && is_wide_allowed && own.value_type == ValueType::I64 => {
                Some(Encoding::WideLiteral(integer as u64))
            }
            Number::Integer(integer) if is_late => {
                let width = constant::width(own.value_type).min(32);
                constant::fits(integer, width).then_some(Encoding::Literal(integer as u32))
            }
            _ => constant::encode(number, own.value_type, chip, forced, is_wide_allowed).filter(|_| in_range),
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
            Some(Encoding::WideLiteral(bits)) if is_wide_allowed && forced != Forced::Literal => {
                Some(claim_literal(draft, field, bits, 2))
            }
            Some(Encoding::WideLiteral(bits)) if matches!(number, Number::Float(_)) => {
                draft.refusal = Some(loses_low_half(bits, draft, arg));
                Some(claim_literal(draft, field, bits >> 32, 1))
            }
            Some(Encoding::WideLiteral(_)) => return Err(no_wide_literal(chip, arg)),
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
pub(super) fn fold(draft: &Draft, number: Number, modifiers: u8, value_type: ValueType) -> Option<Number> {
    let apply = |bits: u64, sign: u64| {
        (if modifiers & ABS != 0 { bits & !sign } else { bits }) ^ if modifiers & NEG != 0 { sign } else { 0 }
    };
    match number {
        Number::Float(float) => Some(Number::Float(f64::from_bits(apply(float.to_bits(), 1 << 63)))),
        // The sign is that of the low half, and the high half stays as it is written.
        Number::Integer(integer) if matches!(value_type, ValueType::V2F16 | ValueType::V2Bf16) => {
            Some(Number::Integer(apply(integer as u64, 1 << 15) as i64))
        }
        // In a pair, llvm-mc does not let a negative integer lose its sign.
        Number::Integer(..0) if draft.instruction.form.traits.is_pair && apply(1, 1) == 0 => None,
        Number::Integer(integer) => {
            let width = constant::width(value_type);
            let bits = integer as u64 & u64::MAX >> (64 - width);
            constant::fits(integer, width).then(|| Number::Integer(apply(bits, 1 << (width - 1)) as i64))
        }
    }
}

pub(super) fn does_not_fit(text: &str, value_type: ValueType, number: Number, arg: &Arg) -> Refusal {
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

fn no_wide_literal(chip: &Chip, arg: &Arg) -> Refusal {
    let message = match chip.literals_64 {
        true => "only 32-bit encodings can carry a 64-bit literal".to_owned(),
        false => format!("{} has no 64-bit literals", chip.name),
    };
    Diagnostic::new(Code::LiteralNotAllowed, arg.span(), message).with_help("move the value into registers first")
}

fn loses_low_half(bits: u64, draft: &Draft, arg: &Arg) -> Refusal {
    let nearest = [bits >> 32, (bits >> 32) + 1].map(|high| format!("{high:#x} ({:?})", f64::from_bits(high << 32)));
    let message =
        format!("a literal here holds only the high 32 bits of a double, and `{}` needs more", draft.peek_text());
    Diagnostic::new(Code::OutOfRange, arg.span(), message).with_help(format!(
        "the nearest that fit are {} and {}; for the exact value, move its halves into two registers",
        nearest[0], nearest[1]
    ))
}

fn not_on_gpu(register: Register, chip: &Chip, arg: &Arg) -> Refusal {
    let refusal =
        Diagnostic::new(Code::RegisterNotOnGpu, arg.span(), format!("{} has no register {register}", chip.name));
    match register.named() {
        Some(_) => refusal,
        None => refusal.with_help(format!("its last is {}{}", register.file.prefix(), register.file.size(chip) - 1)),
    }
}
