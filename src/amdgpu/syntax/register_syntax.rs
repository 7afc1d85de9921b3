//! Reads registers as they are written: `v1`, `v1.h`, `s[4:7]`, `v[base+1]`, `vcc`, `[s0, s1]`.

use std::ops::Range;

use super::cursor::{Cursor, continues_name};
use super::expr::{Symbols, evaluate_number};
use super::register::{File, Half, MOST_SGPRS, Register, scalar_alignment};
use crate::amdgpu::chip::Chip;
use crate::diagnostic::{Code, Diagnostic, Refusal};

fn bad(span: Range<usize>, message: impl Into<String>) -> Refusal {
    Diagnostic::new(Code::BadRegister, span, message)
}

/// The file that a name starts with, and the length of that start.
#[inline]
fn file_prefix(cursor: &Cursor) -> Option<(File, usize)> {
    let lower = |ahead| cursor.byte(ahead) | 0x20;
    match lower(0) {
        b'v' => Some((File::Vgpr, 1)),
        b's' => Some((File::Sgpr, 1)),
        b'a' => Some((File::Agpr, if (lower(1), lower(2)) == (b'c', b'c') { 3 } else { 1 })),
        b't' if (lower(1), lower(2), lower(3)) == (b't', b'm', b'p') => Some((File::Ttmp, 4)),
        _ => None,
    }
}

#[inline]
fn digits(cursor: &mut Cursor) -> Option<i64> {
    let mut number = None;
    while cursor.byte(0).is_ascii_digit() {
        number = Some((number.unwrap_or(0) * 10 + i64::from(cursor.byte(0) - b'0')).min(i32::MAX.into()));
        cursor.at += 1;
    }
    number
}

fn overhang(file: File, chip: &Chip) -> i64 {
    if file == File::Vgpr && chip.gfx1250 { 32 } else { 0 }
}

/// `overhang` is how far a tuple may run on past the last register that has a number.
fn checked(file: File, first: i64, last: i64, overhang: i64, span: Range<usize>) -> Result<Register, Refusal> {
    let most = match file {
        File::Sgpr => MOST_SGPRS.into(),
        File::Ttmp => 16,
        _ => 256,
    };
    let prefix = file.prefix();
    if first > last {
        return Err(bad(span, "the first register of a range must not come after the last"));
    }
    if first < 0 || first >= most || last >= most + overhang {
        let message = format!("no instruction can name this register: they go from {prefix}0 to {prefix}{}", most - 1);
        let refusal = bad(span, message);
        return Err(match overhang {
            0..=2 => refusal,
            _ => refusal.with_help("s_set_vgpr_msb chooses which 256 VGPRs the numbers stand for"),
        });
    }
    let dwords = last - first + 1;
    if !matches!(dwords, 1..=12 | 16 | 32) {
        return Err(bad(span, format!("no operand is {dwords} registers wide"))
            .with_help("a tuple has 1 to 12, 16 or 32 registers"));
    }
    let register = Register::new(file, first as u8, dwords as u8);
    let alignment = scalar_alignment(register.dwords);
    if !file.is_vector() && !register.index.is_multiple_of(alignment) {
        return Err(misaligned(register, alignment, most as u16, span));
    }
    Ok(register)
}

pub(crate) fn misaligned(register: Register, alignment: u8, file_size: u16, span: Range<usize>) -> Refusal {
    let below = Register { index: register.index - register.index % alignment, ..register };
    let above = below
        .index
        .checked_add(alignment)
        .map(|index| Register { index, ..register })
        .filter(|above| above.end() <= file_size);
    let help = match above {
        Some(above) => format!("the nearest legal tuples are {below} and {above}"),
        None => format!("the nearest legal tuple is {below}"),
    };
    let message = format!("{register} is misaligned: it must start at a multiple of {alignment}");
    Diagnostic::new(Code::MisalignedRegister, span, message).with_help(help).with_fix(Some(below))
}

/// Reads a register if one comes next, and otherwise leaves the cursor where it is.
#[inline]
pub(crate) fn parse_register(
    cursor: &mut Cursor,
    symbols: &dyn Symbols,
    chip: &Chip,
) -> Result<Option<Register>, Refusal> {
    let start = cursor.start();
    let first = cursor.byte(0);
    // Symbols are told apart by case, so a program's own `A0` or `VCC` stays its symbol.
    if !first.is_ascii_alphabetic()
        || first.is_ascii_uppercase() && symbols.lookup(cursor.clone().word()).is_some_and(|value| !value.late)
    {
        return Ok(None);
    }
    let mut ahead = *cursor;
    if let Some((file, length)) = file_prefix(cursor) {
        ahead.at += length;
        if let Some(number) = digits(&mut ahead) {
            let half = match (ahead.byte(0), ahead.byte(1) | 0x20) {
                (b'.', b'l') => Half::Low,
                (b'.', b'h') => Half::High,
                _ => Half::Whole,
            };
            ahead.at += if half == Half::Whole { 0 } else { 2 };
            if continues_name(ahead.byte(0)) {
                return Ok(None);
            }
            *cursor = ahead;
            return Ok(Some(Register {
                half,
                ..checked(file, number, number, overhang(file, chip), start..ahead.at)?
            }));
        }
        if ahead.eat(b'[') {
            let first = evaluate_number(&mut ahead, symbols)?;
            let last = if ahead.eat(b':') { evaluate_number(&mut ahead, symbols)? } else { first };
            ahead.expect(b']')?;
            *cursor = ahead;
            return checked(file, first, last, overhang(file, chip), start..ahead.at).map(Some);
        }
        ahead = *cursor;
    }
    let name = ahead.word();
    // No register is followed by one colon, so modifiers are spared the search.
    let register = if ahead.byte(0) == b':' && ahead.byte(1) != b':' { None } else { Register::by_name(name, chip) };
    if register.is_some() {
        *cursor = ahead;
    }
    Ok(register)
}

/// Reads `[v0, v1, v2]` or `[vcc_lo, vcc_hi]` as the tuple that it spells.
pub(crate) fn parse_register_list(
    cursor: &mut Cursor,
    symbols: &dyn Symbols,
    chip: &Chip,
) -> Result<Register, Refusal> {
    let start = cursor.start();
    cursor.expect(b'[')?;
    let next = |cursor: &mut Cursor| {
        let start = cursor.start();
        match parse_register(cursor, symbols, chip)? {
            Some(register) if register.dwords <= 1 && register.half == Half::Whole => Ok((register, start..cursor.at)),
            Some(_) => Err(bad(start..cursor.at, "a list holds single 32-bit registers")),
            None => Err(cursor.expected("a register")),
        }
    };
    let (mut first, _) = next(cursor)?;
    let mut last = i64::from(first.index);
    while cursor.eat(b',') {
        let (register, span) = next(cursor)?;
        let halves = first
            .named()
            .zip(register.named())
            .and_then(|(low, high)| low.name.strip_suffix("_lo").zip(high.name.strip_suffix("_hi")));
        let is_next_vcc = first.file == File::Sgpr
            && register.named().is_some_and(|named| named.name.starts_with("vcc_"))
            && i64::from(register.code(chip)) == last + 1;
        match halves.filter(|(low, high)| low == high).and_then(|(name, _)| Register::by_name(name, chip)) {
            Some(whole) => first = whole,
            None if is_next_vcc => last += 1,
            None if register.file == first.file
                && first.file != File::Named
                && i64::from(register.index) == last + 1 =>
            {
                last += 1
            }
            None => {
                let help = "only the address of an image instruction, from gfx10 on, may list scattered registers";
                return Err(bad(span, "the registers of a list must follow one another").with_help(help));
            }
        }
    }
    cursor.expect(b']')?;
    if first.file == File::Named {
        Ok(first)
    } else {
        checked(first.file, first.index.into(), last, 2, start..cursor.at)
    }
}
