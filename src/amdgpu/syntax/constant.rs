//! Numbers as source operands: the inline constants, and literals in the dwords after an instruction.

use half::{bf16, f16};

use super::text::Text;
use crate::amdgpu::chip::Chip;
use crate::catalog::ValueType::{self, *};

pub(crate) const LITERAL_CODE: u32 = 255;
/// On GPUs with 64-bit literals; on the others this code is `src_lds_direct`.
pub(crate) const WIDE_LITERAL_CODE: u32 = 254;
pub(crate) const ZERO_CODE: u32 = 128;
/// 0 to 64, then -1 to -16.
pub(crate) const INLINE_INTEGER_CODES: u32 = 81;
const MINUS_ONE_CODE: u32 = 193;
pub(crate) const FIRST_FLOAT_CODE: u32 = 240;

/// The inline floats, in the order of their codes. The last is 1/(2π).
#[rustfmt::skip]
const FLOATS: [(&str, u16, u16, u32, u64); 9] = [
    // text        f16     bf16    f32          f64
    ("0.5",        0x3800, 0x3f00, 0x3f00_0000, 0x3fe0 << 48),
    ("-0.5",       0xb800, 0xbf00, 0xbf00_0000, 0xbfe0 << 48),
    ("1.0",        0x3c00, 0x3f80, 0x3f80_0000, 0x3ff0 << 48),
    ("-1.0",       0xbc00, 0xbf80, 0xbf80_0000, 0xbff0 << 48),
    ("2.0",        0x4000, 0x4000, 0x4000_0000, 0x4000 << 48),
    ("-2.0",       0xc000, 0xc000, 0xc000_0000, 0xc000 << 48),
    ("4.0",        0x4400, 0x4080, 0x4080_0000, 0x4010 << 48),
    ("-4.0",       0xc400, 0xc080, 0xc080_0000, 0xc010 << 48),
    ("0.15915494", 0x3118, 0x3e22, 0x3e22_f983, 0x3fc4_5f30_6dc9_c882),
];
const INVERSE_TWO_PI: usize = 8;
pub(crate) const INVERSE_TWO_PI_CODE: u32 = FIRST_FLOAT_CODE + INVERSE_TWO_PI as u32;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Number {
    Integer(i64),
    Float(f64),
}

/// How a number goes into an instruction.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Encoding {
    Inline(u32),
    Literal(u32),
    WideLiteral(u64),
}

pub(crate) fn width(value_type: ValueType) -> u32 {
    match value_type {
        I16 | F16 | Bf16 => 16,
        I64 | F64 | V2I64 | V2F64 => 64,
        _ => 32,
    }
}

pub(crate) fn type_name(value_type: ValueType) -> &'static str {
    match value_type {
        I16 => "a 16-bit integer",
        F16 => "a 16-bit float",
        Bf16 => "a bfloat16",
        I32 => "a 32-bit integer",
        F32 => "a 32-bit float",
        I64 => "a 64-bit integer",
        F64 => "a 64-bit float",
        V2I16 => "two 16-bit integers",
        V2F16 | V2F16Splat | V2F16Literal => "two 16-bit floats",
        V2Bf16 => "two bfloat16s",
        V2I32 => "two 32-bit integers",
        V2F32 => "two 32-bit floats",
        V2I64 => "two 64-bit integers",
        V2F64 => "two 64-bit floats",
    }
}

/// The bits that an inline float has in an operand of this type. 16-bit integers get those of an f32.
fn float_bits(position: usize, value_type: ValueType) -> u64 {
    let (_, half, brain, single, double) = FLOATS[position];
    match value_type {
        F16 | V2F16 | V2F16Literal => half.into(),
        V2F16Splat => u64::from(half) * 0x1_0001,
        Bf16 | V2Bf16 => brain.into(),
        I64 | F64 | V2I64 | V2F64 => double,
        _ => single.into(),
    }
}

pub(crate) fn inline_float_count(chip: &Chip) -> usize {
    INVERSE_TWO_PI + usize::from(chip.inverse_two_pi)
}

pub(crate) fn is_inline(code: u32, chip: &Chip) -> bool {
    // LLVM reads 248 as 1/(2π) on every GPU that it can decode; gfx6 and gfx7 have no such code.
    is_inline_integer(code) || (FIRST_FLOAT_CODE..FIRST_FLOAT_CODE + inline_float_count(chip) as u32).contains(&code)
}

#[inline]
pub(crate) fn inline_integer_code(number: i64) -> Option<u32> {
    match number {
        0..=64 => Some(ZERO_CODE + number as u32),
        -16..=-1 => Some(MINUS_ONE_CODE + (-1 - number) as u32),
        _ => None,
    }
}

#[inline]
pub(crate) fn is_inline_integer(code: u32) -> bool {
    code.wrapping_sub(ZERO_CODE) < INLINE_INTEGER_CODES
}

/// The number that one of the inline integers' codes stands for.
#[inline]
pub(crate) fn inline_integer(code: u32) -> i32 {
    if code < MINUS_ONE_CODE { (code - ZERO_CODE) as i32 } else { !(code - MINUS_ONE_CODE) as i32 }
}

/// `None` for a code that is no inline constant's.
pub(crate) fn inline_value(code: u32) -> Option<Number> {
    let float = || Some(Number::Float(f64::from_bits(FLOATS.get(code.checked_sub(FIRST_FLOAT_CODE)? as usize)?.4)));
    is_inline_integer(code).then(|| Number::Integer(inline_integer(code).into())).or_else(float)
}

/// The inline constant that has these bits in an operand of this type.
fn inline_code(bits: u64, value_type: ValueType, chip: &Chip) -> Option<u32> {
    let (signed, bits) = match value_type {
        F16 | Bf16 => (i64::from(bits as i16), bits & 0xffff),
        V2F16Literal => return None,
        V2F16Splat if bits as u16 == (bits >> 16) as u16 => (i64::from(bits as i16), bits & 0xffff_ffff),
        I64 | F64 | V2I64 | V2F64 => (bits as i64, bits),
        _ => (i64::from(bits as i32), bits & 0xffff_ffff),
    };
    inline_integer_code(signed).or_else(|| {
        let position = (0..inline_float_count(chip)).find(|&position| float_bits(position, value_type) == bits)?;
        Some(FIRST_FLOAT_CODE + position as u32)
    })
}

/// Whether a number is a signed or an unsigned integer of this width.
pub(crate) fn fits(number: i64, width: u32) -> bool {
    width == 64 || (-(1 << (width - 1))..1 << width).contains(&number)
}

/// A float rounded to the operand's type; `None` where it would overflow or underflow.
pub(crate) fn narrow(value: f64, value_type: ValueType) -> Option<u64> {
    let (bits, rounded, is_normal) = match value_type {
        I64 | F64 | V2I64 | V2F64 => return Some(value.to_bits()),
        F16 | V2F16 | V2F16Splat | V2F16Literal => {
            let half = f16::from_f64_const(value);
            (half.to_bits().into(), half.to_f64(), half.is_normal())
        }
        // The hardware's constant is 1/(2π) cut off, where rounding would give the next value up.
        Bf16 | V2Bf16 if value == 0.159_154_94 => return Some(float_bits(INVERSE_TWO_PI, value_type)),
        Bf16 | V2Bf16 => {
            let brain = bf16::from_f64(value);
            (brain.to_bits().into(), brain.to_f64(), brain.is_normal())
        }
        _ => ((value as f32).to_bits().into(), f64::from(value as f32), (value as f32).is_normal()),
    };
    (is_normal || rounded == value).then_some(bits)
}

pub(crate) fn is_double(value_type: ValueType) -> bool {
    matches!(value_type, F64 | V2F64)
}

/// What `lit()` and `lit64()` around a number ask for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Forced {
    Nothing,
    Literal,
    WideLiteral,
}

/// Encodes a number for an operand, or gives `None` where the type cannot hold it.
/// `is_wide_allowed` says that the encoding has room for a 64-bit literal.
pub(crate) fn encode(
    number: Number,
    value_type: ValueType,
    chip: &Chip,
    forced: Forced,
    is_wide_allowed: bool,
) -> Option<Encoding> {
    let bits = match number {
        Number::Integer(integer) if fits(integer, width(value_type)) => integer as u64,
        Number::Integer(_) => return None,
        Number::Float(float) => narrow(float, value_type)?,
    };
    let inline = |bits| inline_code(bits, value_type, chip).filter(|_| forced == Forced::Nothing).map(Encoding::Inline);
    let is_short = matches!(number, Number::Integer(integer) if fits(integer, 32));
    inline(bits).or(Some(match number {
        Number::Integer(_) if matches!(value_type, F16 | Bf16) => Encoding::Literal(bits as u32 & 0xffff),
        _ if width(value_type) < 64 => Encoding::Literal(bits as u32),
        Number::Float(_) if !is_double(value_type) => return inline(bits),
        _ if forced == Forced::WideLiteral => Encoding::WideLiteral(bits),
        Number::Integer(_) if !is_short && (forced == Forced::Literal || !chip.literals_64) => return inline(bits),
        // Such an integer is the high half of the double.
        _ if is_short && is_double(value_type) => inline(bits << 32).unwrap_or(Encoding::Literal(bits as u32)),
        _ if is_double(value_type) && bits as u32 == 0 => Encoding::Literal((bits >> 32) as u32),
        // Whether 32 bits are extended with zeros or with their sign depends on the instruction.
        _ if is_short && (bits >> 31 == 0 || forced == Forced::Literal || !is_wide_allowed) => {
            Encoding::Literal(bits as u32)
        }
        _ => Encoding::WideLiteral(bits),
    }))
}

/// Whether llvm-mc takes a number where a row wants an inline constant of this type.
pub(crate) fn is_inline_as(number: Number, value_type: ValueType, chip: &Chip) -> bool {
    let value_type = match value_type {
        V2I16 => I16,
        V2F16 => F16,
        V2Bf16 => Bf16,
        other => other,
    };
    match encode(number, value_type, chip, Forced::Nothing, false) {
        // In these types, rounding takes 1/(2π) to another value than the hardware's.
        Some(Encoding::Inline(INVERSE_TWO_PI_CODE)) if matches!(number, Number::Float(_)) => {
            !matches!(value_type, I16 | Bf16)
        }
        encoding => matches!(encoding, Some(Encoding::Inline(_))),
    }
}

/// The operand's bits for a constant's code, given the instruction's literal.
fn operand_bits(code: u32, literal: u64, value_type: ValueType) -> u64 {
    match code {
        LITERAL_CODE if is_double(value_type) => literal << 32,
        LITERAL_CODE | WIDE_LITERAL_CODE => literal,
        FIRST_FLOAT_CODE.. => float_bits((code - FIRST_FLOAT_CODE) as usize, value_type),
        _ => i64::from(inline_integer(code)) as u64,
    }
}

fn print_inline(code: u32, value_type: ValueType, out: &mut Text) {
    match code.checked_sub(FIRST_FLOAT_CODE).map(|position| position as usize) {
        Some(INVERSE_TWO_PI) if width(value_type) == 64 => out.push_str("0.15915494309189532"),
        Some(position) => out.push_str(FLOATS[position].0),
        None => out.push_decimal(inline_integer(code)),
    }
}

pub(crate) fn print_forced(wrapper: &str, literal: u64, out: &mut Text) {
    out.push_str(wrapper);
    out.push_hex(literal);
    out.push(')');
}

/// A literal that a shorter encoding could stand for is printed inside `lit()` or `lit64()`, which keeps it one.
pub(crate) fn wrapper(code: u32, literal: u64, value_type: ValueType, chip: &Chip) -> Option<&'static str> {
    let has_inline_form = || inline_code(operand_bits(code, literal, value_type), value_type, chip).is_some();
    match code {
        WIDE_LITERAL_CODE if literal >> 32 == 0 || has_inline_form() => Some("lit64("),
        LITERAL_CODE if has_inline_form() => Some("lit("),
        _ => None,
    }
}

pub(crate) fn print(code: u32, literal: u64, value_type: ValueType, chip: &Chip, out: &mut Text) {
    match wrapper(code, literal, value_type, chip) {
        Some(wrapper) => print_forced(wrapper, literal, out),
        None if code >= WIDE_LITERAL_CODE => {
            print_value(operand_bits(code, literal, value_type), value_type, chip, out)
        }
        None => print_inline(code, value_type, out),
    }
}

/// Prints an operand's bits, as the inline constant that has them if there is one.
pub(crate) fn print_value(bits: u64, value_type: ValueType, chip: &Chip, out: &mut Text) {
    match inline_code(bits, value_type, chip) {
        Some(inline) => print_inline(inline, value_type, out),
        None if is_double(value_type) && bits as u32 == 0 => out.push_hex(bits >> 32),
        None if value_type == V2F16Literal && inline_integer_code((bits as i32).into()).is_some() => {
            out.push_decimal(bits as i32)
        }
        // LLVM shows the unused high half of this type's literal, and of no other's.
        None if value_type == Bf16 => out.push_hex(bits as u32),
        None => out.push_hex(bits & u64::MAX >> (64 - width(value_type))),
    }
}

pub(crate) fn inline_meaning(code: u32, value_type: ValueType) -> String {
    let mut text = "the inline constant ".to_owned() + &Text::of(|text| print_inline(code, value_type, text));
    if code == INVERSE_TWO_PI_CODE {
        text += ", which is 1/(2π)";
    }
    text
}

/// What a literal is worth in an operand of this type.
pub(crate) fn literal_meaning(code: u32, literal: u64, value_type: ValueType) -> String {
    let bits = operand_bits(code, literal, value_type);
    let (low, high) = (bits as u16, (bits >> 16) as u16);
    let value = match value_type {
        F16 => format!("{:?}", f16::from_bits(low)),
        Bf16 => format!("{:?}", bf16::from_bits(low)),
        F32 | V2F32 => format!("{:?}", f32::from_bits(bits as u32)),
        F64 | V2F64 => format!("{:?}", f64::from_bits(bits)),
        V2F16 | V2F16Splat | V2F16Literal => {
            format!("{:?} (low) and {:?} (high)", f16::from_bits(low), f16::from_bits(high))
        }
        V2Bf16 => format!("{:?} (low) and {:?} (high)", bf16::from_bits(low), bf16::from_bits(high)),
        V2I16 => format!("{low} (low) and {high} (high)"),
        I16 => low.to_string(),
        I32 | V2I32 | I64 if code == LITERAL_CODE && (bits as i32) < 0 => {
            format!("{bits} (or {} if signed)", bits as i32)
        }
        I32 | V2I32 | I64 | V2I64 => bits.to_string(),
    };
    let is_float = !matches!(value_type, I16 | I32 | I64 | V2I16 | V2I32 | V2I64);
    format!("the literal {literal:#x}, which is {value}{}", if is_float { " as floating point" } else { "" })
}

/// False where the text may keep only part of a 32-bit literal, or read as an inline constant or a wider literal.
pub(crate) fn keeps_literal(literal: u64, value_type: ValueType) -> bool {
    match width(value_type) {
        16 => literal >> 16 == 0,
        64 => literal as i32 > 64 || is_double(value_type) && (literal as i32) < -16,
        _ => true,
    }
}
