//! The offset of `ds_swizzle_b32`, which is a pattern that says which lane each lane reads.

use super::{Category, Description, OperandKind, Validity};
use crate::amdgpu::chip::Chip;
use crate::amdgpu::isa::draft::{Draft, Inside, Parsed, numbered};
use crate::amdgpu::isa::family::{Family, Field};
use crate::amdgpu::isa::instruction::Instruction;
use crate::amdgpu::syntax::text::Text;
use crate::diagnostic::{Code, Diagnostic};

const QUAD: u32 = 0x8000;
const ROTATE: u32 = 0xc000;
const FFT: u32 = 0xe000;
const ALL_LANE_BITS: u32 = 31;

/// Name, arguments and effect. The last two came with gfx9.
const MODES: [(&str, &str, &str); 7] = [
    ("QUAD_PERM", "a,b,c,d", "in each group of 4, the lanes read lanes a, b, c and d"),
    (
        "BITMASK_PERM",
        "\"mask\"",
        "each of the 5 bits of a lane's number is cleared (0), set (1), preserved (p) or inverted (i)",
    ),
    ("BROADCAST", "size,lane", "in each group of this size, every lane reads that lane"),
    ("SWAP", "size", "neighbouring groups of this size change places"),
    ("REVERSE", "size", "each group of this size is reversed"),
    ("FFT", "pattern", "lanes are permuted for a fast Fourier transform"),
    ("ROTATE", "direction,count", "lanes rotate left (0) or right (1) by this count"),
];

fn modes(chip: &Chip) -> &'static [(&'static str, &'static str, &'static str)] {
    &MODES[..if chip.generation >= 9 { 7 } else { 5 }]
}

/// A lane reads lane `((its own & and) | or) ^ xor`.
fn masks(and: u32, or: u32, xor: u32) -> u32 {
    and | or << 5 | xor << 10
}

fn argument(inside: &mut Inside, what: &str, least: u32, most: u32) -> Parsed<u32> {
    inside.cursor.expect(b',')?;
    inside.number(what, least.into()..=most.into())
}

fn group_size(inside: &mut Inside, least: u32, most: u32) -> Parsed<u32> {
    let start = inside.cursor.start() + 1;
    let size = argument(inside, "the group's size", least, most)?;
    if !size.is_power_of_two() {
        return Err(Diagnostic::new(
            Code::InvalidValue,
            start..inside.cursor.at,
            "the group's size must be a power of two",
        ));
    }
    Ok(size)
}

fn bit_mask(inside: &mut Inside) -> Parsed<u32> {
    inside.cursor.expect(b',')?;
    inside.cursor.expect(b'"')?;
    let span = inside.cursor.next_span();
    let letters = inside.cursor.word().to_ascii_lowercase();
    inside.cursor.expect(b'"')?;
    if letters.len() != 5 || letters.contains(|letter| !"01pi".contains(letter)) {
        return Err(Diagnostic::new(Code::InvalidValue, span, "a mask is five of the characters 0, 1, p and i"));
    }
    let bits_of = |wanted: &str| letters.chars().fold(0, |bits, letter| bits << 1 | u32::from(wanted.contains(letter)));
    Ok(masks(bits_of("pi"), bits_of("1"), bits_of("i")))
}

fn read_pattern(inside: &mut Inside, chip: &Chip) -> Parsed<u32> {
    let names: Vec<_> = modes(chip).iter().map(|mode| mode.0).collect();
    Ok(match names[inside.choice("a swizzle mode of this GPU", numbered(&names))? as usize] {
        "QUAD_PERM" => (0..4)
            .try_fold(QUAD, |pattern, lane| Parsed::Ok(pattern | argument(inside, "a lane", 0, 3)? << (2 * lane)))?,
        "BITMASK_PERM" => bit_mask(inside)?,
        "BROADCAST" => {
            let size = group_size(inside, 2, 32)?;
            masks(32 - size, argument(inside, "the lane", 0, size - 1)?, 0)
        }
        "SWAP" => masks(ALL_LANE_BITS, 0, group_size(inside, 1, 16)?),
        "REVERSE" => masks(ALL_LANE_BITS, 0, group_size(inside, 2, 32)? - 1),
        "FFT" => FFT | argument(inside, "the pattern", 0, 31)?,
        _ => ROTATE | argument(inside, "the direction", 0, 1)? << 10 | argument(inside, "the count", 0, 31)? << 5,
    })
}

/// The mode that names a pattern most simply, and its arguments.
fn spell(pattern: u32, chip: &Chip) -> Option<(&'static str, String)> {
    let [and, or, xor] = [0, 5, 10].map(|shift| pattern >> shift & ALL_LANE_BITS);
    let only_inverts = and == ALL_LANE_BITS && or == 0;
    let group = 32 - and;
    Some(match pattern {
        FFT.. if chip.generation >= 9 => ("FFT", and.to_string()),
        ROTATE.. if chip.generation >= 9 => ("ROTATE", format!("{},{or}", xor & 1)),
        QUAD..0x8100 => ("QUAD_PERM", [0, 2, 4, 6].map(|shift| (pattern >> shift & 3).to_string()).join(",")),
        0x8100.. => return None,
        _ if only_inverts && xor.is_power_of_two() => ("SWAP", xor.to_string()),
        _ if only_inverts && xor > 0 && (xor + 1).is_power_of_two() => ("REVERSE", (xor + 1).to_string()),
        _ if group > 1 && group.is_power_of_two() && or < group && xor == 0 => ("BROADCAST", format!("{group},{or}")),
        _ => {
            let (from_zero, from_one) = (or ^ xor, (and | or) ^ xor);
            let letter = |bit: u32| ['0', 'p', 'i', '1'][((from_zero >> bit & 1) * 2 + (from_one >> bit & 1)) as usize];
            ("BITMASK_PERM", format!("\"{}\"", (0..5).rev().map(letter).collect::<String>()))
        }
    })
}

pub(super) struct Swizzle;

/// Several masks have one effect, and the text names the effect.
impl Validity for Swizzle {
    fn is_valid(&self, instruction: &Instruction, field: &Field) -> bool {
        (QUAD..ROTATE).contains(&instruction.value(field))
    }
}

impl OperandKind for Swizzle {
    fn exactness(&self, _: &Family, _: &Chip) -> Option<&dyn Validity> {
        Some(self)
    }

    fn parse(&self, draft: &mut Draft, field: &Field) -> Parsed {
        let Some(mut value) = draft.take_named("offset") else { return Ok(false) };
        if value.try_choice([("swizzle", 0)]).is_none() {
            return draft.fill(field, value.only_number("the offset", 0..=0xffff)?);
        }
        value.cursor.expect(b'(')?;
        let pattern = read_pattern(&mut value, draft.instruction.chip)?;
        value.cursor.expect(b')')?;
        value.cursor.expect_end()?;
        draft.fill(field, pattern)
    }

    fn print(&self, instruction: &Instruction, field: &Field, out: &mut Text) {
        match (instruction.value(field), spell(instruction.value(field), instruction.chip)) {
            (0, _) => {}
            (_, Some((mode, arguments))) => out.extend(["offset:swizzle(", mode, ",", &arguments, ")"]),
            (pattern, None) => out.push_str(&format!("offset:{pattern}")),
        }
    }

    fn meaning(&self, instruction: &Instruction, field: &Field) -> String {
        let spelt = spell(instruction.value(field), instruction.chip);
        let described =
            spelt.and_then(|(name, arguments)| Some((MODES.iter().find(|mode| mode.0 == name)?, arguments)));
        described.map_or_else(
            || "a pattern that has no name".to_owned(),
            |((_, names, effect), arguments)| format!("{effect} ({names} = {arguments})"),
        )
    }

    fn describe(&self, _: &Family, _: &Field, chip: &Chip) -> Description {
        let code = |name| match name {
            "QUAD_PERM" => "0x8000–0x80ff",
            "ROTATE" => "0xc000–0xdfff",
            "FFT" => "0xe000–0xffff",
            _ => "0x0–0x7fff",
        };
        let rows = modes(chip)
            .iter()
            .map(|&(name, arguments, effect)| (code(name), format!("swizzle({name},{arguments})"), effect));
        let about = "Which lane each lane reads, within its group of 32. A 16-bit number may stand for the pattern.";
        Description::new(Category::Modifier, "offset:swizzle(MODE,…)", about).with_values(rows)
    }

    fn sample(&self, _: &Family, _: &Chip) -> u32 {
        masks(ALL_LANE_BITS, 0, 1)
    }
}
