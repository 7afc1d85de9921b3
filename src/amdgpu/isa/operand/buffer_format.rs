//! The format of a typed buffer access: a data and a number format up to gfx9, one unified format after.

use std::sync::{LazyLock, OnceLock};

use super::{Category, Description, OperandKind};
use crate::amdgpu::chip::Chip;
use crate::amdgpu::isa::draft::{Draft, Inside, Parsed};
use crate::amdgpu::isa::family::{Family, Field};
use crate::amdgpu::isa::instruction::Instruction;
use crate::amdgpu::isa::slot::Slot;
use crate::amdgpu::syntax::text::Text;
use crate::diagnostic::{Code, Diagnostic};

/// Data format 8 with number format UNORM, in either scheme.
const DEFAULT: u32 = 1;

/// Each data format, with a bit for each number format that gfx10, and then gfx11, pairs it with.
/// Unified formats are numbered by counting those pairs in order.
const DATA_FORMATS: [(&str, u8, u8); 16] = [
    ("INVALID", 0x01, 0x01),
    ("8", 0x3f, 0x3f),
    ("16", 0xbf, 0xbf),
    ("8_8", 0x3f, 0x3f),
    ("32", 0xb0, 0xb0),
    ("16_16", 0xbf, 0xbf),
    ("10_11_11", 0xbf, 0x80),
    ("11_11_10", 0xbf, 0x80),
    ("10_10_10_2", 0x3f, 0x33),
    ("2_10_10_10", 0x3f, 0x3f),
    ("8_8_8_8", 0x3f, 0x3f),
    ("32_32", 0xb0, 0xb0),
    ("16_16_16_16", 0xbf, 0xbf),
    ("32_32_32", 0xb0, 0xb0),
    ("32_32_32_32", 0xb0, 0xb0),
    ("RESERVED_15", 0, 0),
];

const NUMBER_PREFIX: &str = "BUF_NUM_FORMAT_";

fn number_name(code: u32, chip: &Chip) -> &'static str {
    const NAMES: [&str; 8] = [
        "BUF_NUM_FORMAT_UNORM",
        "BUF_NUM_FORMAT_SNORM",
        "BUF_NUM_FORMAT_USCALED",
        "BUF_NUM_FORMAT_SSCALED",
        "BUF_NUM_FORMAT_UINT",
        "BUF_NUM_FORMAT_SINT",
        "BUF_NUM_FORMAT_RESERVED_6",
        "BUF_NUM_FORMAT_FLOAT",
    ];
    if code == 6 && chip.generation < 8 { "BUF_NUM_FORMAT_SNORM_OGL" } else { NAMES[code as usize & 7] }
}

fn number_format(code: u32, chip: &Chip) -> &'static str {
    &number_name(code, chip)[NUMBER_PREFIX.len()..]
}

fn data_names() -> impl Iterator<Item = (&'static str, u32)> + Clone {
    static NAMES: LazyLock<[String; 16]> =
        LazyLock::new(|| DATA_FORMATS.map(|(name, ..)| format!("BUF_DATA_FORMAT_{name}")));
    NAMES.iter().map(String::as_str).zip(0..)
}

fn number_names(chip: &Chip) -> impl Iterator<Item = (&'static str, u32)> + Clone {
    (0..8).map(move |code| (number_name(code, chip), code))
}

/// The unified formats in the order of their codes, each with the split format that it equals.
fn unified(chip: &Chip) -> &'static [(String, u32)] {
    static TABLES: [OnceLock<Vec<(String, u32)>>; 2] = [const { OnceLock::new() }; _];
    let is_gfx11 = chip.generation >= 11;
    TABLES[usize::from(is_gfx11)].get_or_init(|| {
        let pairs = DATA_FORMATS.iter().zip(0..).flat_map(|(&(name, gfx10, gfx11), data)| {
            let numbers = (0..8).filter(move |number| if is_gfx11 { gfx11 } else { gfx10 } >> number & 1 != 0);
            numbers.map(move |number| match data {
                0 => ("BUF_FMT_INVALID".to_owned(), 0),
                _ => (format!("BUF_FMT_{name}_{}", number_format(number, chip)), data | number << 4),
            })
        });
        pairs.collect()
    })
}

fn unified_code(split: u32, chip: &Chip) -> Option<u32> {
    unified(chip).iter().position(|it| it.1 == split).map(|code| code as u32)
}

fn unified_names(chip: &Chip) -> impl Iterator<Item = (&'static str, u32)> + Clone {
    unified(chip).iter().map(|(name, _)| name.as_str()).zip(0..)
}

/// The names that a descriptor's `data_format`, `num_format` or unified `format` can have.
pub(crate) fn names_by_code(field: &str, chip: &Chip) -> Vec<&'static str> {
    match field {
        "data_format" => data_names().map(|(name, _)| name).collect(),
        "num_format" => number_names(chip).map(|(name, _)| name).collect(),
        _ => unified_names(chip).map(|(name, _)| name).collect(),
    }
}

/// Reads what is between the brackets of `format:[…]`.
fn read_names(inside: &mut Inside, chip: &Chip) -> Parsed<u32> {
    let span = inside.cursor.next_span();
    if let Some(code) = (chip.generation >= 10).then(|| inside.try_choice(unified_names(chip))).flatten() {
        return Ok(code);
    }
    let (mut data, mut number) = (None, None);
    while (data, number) == (None, None) || data.zip(number).is_none() && inside.cursor.eat(b',') {
        if let Some(found) = data.is_none().then(|| inside.try_choice(data_names())).flatten() {
            data = Some(found);
        } else if let Some(found) = number.is_none().then(|| inside.try_choice(number_names(chip))).flatten() {
            number = Some(found);
        } else if (data, number) == (None, None) && inside.try_choice(unified_names(chip)).is_some() {
            return Err(Diagnostic::new(
                Code::ModifierNotOnGpu,
                span,
                format!("{} has no unified buffer formats", chip.name),
            )
            .with_help("give a BUF_DATA_FORMAT_ and a BUF_NUM_FORMAT_ name"));
        } else {
            let names =
                data_names().chain(number_names(chip)).chain(unified_names(chip).filter(|_| chip.generation >= 10));
            return Err(inside.not_a_choice("a buffer format that can stand here", names.map(|(name, _)| name)));
        }
    }
    let split = data.unwrap_or(DEFAULT) | number.unwrap_or(0) << 4;
    if chip.generation < 10 {
        return Ok(split);
    }
    unified_code(split, chip).ok_or_else(|| {
        Diagnostic::new(
            Code::InvalidValue,
            span.start..inside.cursor.at,
            format!("{} has no format that pairs these", chip.name),
        )
    })
}

/// Reads the older `dfmt:N, nfmt:N`.
fn read_numbers(draft: &mut Draft) -> Parsed<Option<u32>> {
    let (mut data, mut number) = (None, None);
    for _ in 0..2 {
        if let Some(value) = data.is_none().then(|| draft.take_named("dfmt")).flatten() {
            data = Some(value.only_number("dfmt", 0..=15)?);
        }
        if let Some(value) = number.is_none().then(|| draft.take_named("nfmt")).flatten() {
            number = Some(value.only_number("nfmt", 0..=7)?);
        }
    }
    Ok(data.or(number).map(|_| data.unwrap_or(DEFAULT) | number.unwrap_or(0) << 4))
}

pub(super) struct BufferFormat;

impl OperandKind for BufferFormat {
    /// It has two places in a line: before `soffset` as numbers, or after it.
    fn parse(&self, draft: &mut Draft, field: &Field) -> Parsed {
        let chip = draft.instruction.chip;
        if draft.was_written(field) {
            return Ok(false);
        }
        let follows_soffset =
            draft.instruction.form.field(Slot::Soffset).is_some_and(|soffset| draft.was_written(soffset));
        if !follows_soffset && chip.generation < 10 {
            return read_numbers(draft)?.map_or(Ok(false), |format| draft.fill(field, format));
        }
        let Some(mut value) = draft.take_named("format") else { return Ok(false) };
        if !follows_soffset || !value.cursor.eat(b'[') {
            return draft.fill(field, value.only_number("the format", 0..=127)?);
        }
        let format = read_names(&mut value, chip)?;
        value.cursor.expect(b']')?;
        value.cursor.expect_end()?;
        draft.fill(field, format)
    }

    fn print(&self, instruction: &Instruction, field: &Field, out: &mut Text) {
        let (format, chip) = (instruction.value(field), instruction.chip);
        if format == DEFAULT {
            return;
        }
        out.push_str("format:");
        if chip.generation < 10 {
            let data = data_names().nth(format as usize & 15).filter(|&(_, code)| code != DEFAULT);
            let number = number_names(chip).nth(format as usize >> 4).filter(|&(_, code)| code != 0);
            let comma = if data.and(number).is_some() { "," } else { "" };
            out.extend(["[", data.unwrap_or_default().0, comma, number.unwrap_or_default().0, "]"]);
        } else if let Some((name, _)) = unified(chip).get(format as usize) {
            out.extend(["[", name, "]"]);
        } else {
            out.push_decimal(format);
        }
    }

    fn meaning(&self, instruction: &Instruction, field: &Field) -> String {
        let (format, chip) = (instruction.value(field), instruction.chip);
        match if chip.generation < 10 { Some(format) } else { unified(chip).get(format as usize).map(|it| it.1) } {
            Some(split) if matches!(split & 15, 1..15) => {
                format!(
                    "components of {} bits, as {}",
                    DATA_FORMATS[split as usize & 15].0.replace('_', ", "),
                    number_format(split >> 4, chip)
                )
            }
            _ => "no valid format".to_owned(),
        }
    }

    fn describe(&self, _: &Family, _: &Field, chip: &Chip) -> Description {
        let about = "How the elements lie in memory, and how they convert; one unsigned normalised byte by default. A number from 0 to 127 may stand for it.";
        let rows: Vec<_> = if chip.generation < 10 {
            let numbers = number_names(chip).map(|(name, code)| (code << 4, name, "a number format"));
            data_names().map(|(name, code)| (code, name, "a data format")).chain(numbers).collect()
        } else {
            unified_names(chip).map(|(name, code)| (code, name, "a unified format")).collect()
        };
        Description::new(
            Category::Modifier,
            if chip.generation < 10 { "format:[DATA,NUMBER]" } else { "format:[NAME]" },
            about,
        )
        .with_values(rows)
    }

    fn default(&self) -> u32 {
        DEFAULT
    }

    fn sample(&self, _: &Family, chip: &Chip) -> u32 {
        const FLOAT_32: u32 = 4 | 7 << 4;
        unified_code(FLOAT_32, chip).filter(|_| chip.generation >= 10).unwrap_or(FLOAT_32)
    }
}
