//! Data-parallel primitives: which lane each lane reads its src0 from.

use super::{Category, Description, OperandKind, Validity};
use crate::amdgpu::chip::Chip;
use crate::amdgpu::isa::draft::{Draft, Parsed};
use crate::amdgpu::isa::family::{Family, Field};
use crate::amdgpu::isa::form::Form;
use crate::amdgpu::isa::instruction::Instruction;
use crate::amdgpu::syntax::cursor::is_spelling_of;
use crate::amdgpu::syntax::text::Text;
use crate::diagnostic::{Code, Diagnostic};
use crate::wording::listed;

/// A pattern other than `quad_perm`. Its codes run from `code`, one for each amount.
struct Pattern {
    name: &'static str,
    code: u32,
    /// The least and the most that follows the colon; `None` for a bare name.
    amounts: Option<(u32, u32)>,
    on: fn(&Chip) -> bool,
    about: &'static str,
}

const fn everywhere(_: &Chip) -> bool {
    true
}

const fn before_gfx10(chip: &Chip) -> bool {
    chip.generation < 10
}

/// The only codes that instructions with 64-bit operands take.
const BROADCAST_CODE: u32 = 0x150;

#[rustfmt::skip]
static PATTERNS: [Pattern; 14] = [
    Pattern { name: "row_shl", code: 0x101, amounts: Some((1, 15)), on: everywhere, about: "each lane reads the lane N above it in its row of 16" },
    Pattern { name: "row_shr", code: 0x111, amounts: Some((1, 15)), on: everywhere, about: "each lane reads the lane N below it in its row of 16" },
    Pattern { name: "row_ror", code: 0x121, amounts: Some((1, 15)), on: everywhere, about: "each lane reads the lane N below it in its row of 16, wrapping round" },
    Pattern { name: "wave_shl", code: 0x130, amounts: Some((1, 1)), on: before_gfx10, about: "each lane reads the next lane of the wave" },
    Pattern { name: "wave_rol", code: 0x134, amounts: Some((1, 1)), on: before_gfx10, about: "each lane reads the next lane of the wave, wrapping round" },
    Pattern { name: "wave_shr", code: 0x138, amounts: Some((1, 1)), on: before_gfx10, about: "each lane reads the previous lane of the wave" },
    Pattern { name: "wave_ror", code: 0x13c, amounts: Some((1, 1)), on: before_gfx10, about: "each lane reads the previous lane of the wave, wrapping round" },
    Pattern { name: "row_mirror", code: 0x140, amounts: None, on: everywhere, about: "each row of 16 lanes is reversed" },
    Pattern { name: "row_half_mirror", code: 0x141, amounts: None, on: everywhere, about: "each group of 8 lanes is reversed" },
    Pattern { name: "row_bcast", code: 0x142, amounts: Some((15, 15)), on: before_gfx10, about: "each row reads the last lane of the row before it" },
    Pattern { name: "row_bcast", code: 0x143, amounts: Some((31, 31)), on: before_gfx10, about: "lanes 32 to 63 read lane 31" },
    Pattern { name: "row_newbcast", code: BROADCAST_CODE, amounts: Some((0, 15)), on: |chip| chip.gfx90a, about: "each lane reads lane N of its row of 16" },
    Pattern { name: "row_share", code: BROADCAST_CODE, amounts: Some((0, 15)), on: |chip| chip.generation >= 10, about: "each lane reads lane N of its row of 16" },
    Pattern { name: "row_xmask", code: 0x160, amounts: Some((0, 15)), on: |chip| chip.generation >= 10, about: "each lane reads the lane whose number in the row is its own xor N" },
];

impl Pattern {
    fn last_code(&self) -> u32 {
        self.code + self.amounts.map_or(0, |(least, most)| most - least)
    }

    fn amount(&self, code: u32) -> Option<u32> {
        self.amounts.map(|(least, _)| least + code - self.code)
    }

    fn of(code: u32, chip: &Chip) -> Option<&'static Self> {
        let candidates = if code <= 0xff { &[] } else { &PATTERNS[..] };
        candidates.iter().find(|pattern| (pattern.code..=pattern.last_code()).contains(&code) && (pattern.on)(chip))
    }
}

fn lanes(packed: u32, count: u32, bits: u32) -> impl Iterator<Item = u32> {
    (0..count).map(move |lane| packed >> (lane * bits) & ((1 << bits) - 1))
}

fn lanes_meaning(packed: u32, count: u32, bits: u32) -> String {
    let sources: Vec<_> = lanes(packed, count, bits).map(|lane| lane.to_string()).collect();
    format!("in each group of {count}, the lanes read lanes {}", sources.join(", "))
}

pub(super) struct DppControl;

impl DppControl {
    fn read(draft: &mut Draft) -> Parsed<Option<u32>> {
        if let Some(list) = draft.take_named("quad_perm") {
            return list.list("quad_perm", 4..=4, 2).map(Some);
        }
        let (name, chip) = (draft.peek_name().unwrap_or(draft.peek_text()), draft.instruction.chip);
        let named = PATTERNS.iter().filter(|pattern| is_spelling_of(name, pattern.name));
        let Some(first) = named.clone().next() else { return Ok(None) };
        let amount = match first.amounts.zip(named.clone().next_back().and_then(|last| last.amounts)) {
            Some(((least, _), (_, most))) => match draft.take_named(name) {
                Some(value) => value.only_number(first.name, least.into()..=most.into())?,
                None => return Ok(None),
            },
            None if draft.take_word(name) => 0,
            None => return Ok(None),
        };
        if !(first.on)(chip) {
            let mut own: Vec<_> =
                PATTERNS.iter().filter(|pattern| (pattern.on)(chip)).map(|pattern| pattern.name).collect();
            own.dedup();
            return Err(Diagnostic::new(
                Code::ModifierNotOnGpu,
                draft.last_span(),
                format!("{} has no `{}` pattern", chip.name, first.name),
            )
            .with_help(format!("it has quad_perm, {}", listed(own, "and"))));
        }
        let code = named.clone().find_map(|pattern| {
            let (least, most) = pattern.amounts.unwrap_or_default();
            (least..=most).contains(&amount).then(|| pattern.code + amount - least)
        });
        code.map(Some).ok_or_else(|| Diagnostic::new(Code::InvalidValue, draft.last_span(), "row_bcast takes 15 or 31"))
    }
}

impl OperandKind for DppControl {
    fn parse(&self, draft: &mut Draft, field: &Field) -> Parsed {
        let Some(code) = Self::read(draft)? else { return Ok(false) };
        draft.instruction.set(field, code);
        if !self.is_valid(&draft.instruction, field) {
            let message = match Pattern::of(BROADCAST_CODE, draft.instruction.chip) {
                Some(only) => {
                    format!("this instruction runs on the 64-bit ALU, whose only DPP pattern is {}", only.name)
                }
                None => format!("{} has no DPP for 64-bit operands", draft.instruction.chip.name),
            };
            return Err(Diagnostic::new(Code::InvalidValue, draft.last_span(), message));
        }
        Ok(true)
    }

    fn print(&self, instruction: &Instruction, field: &Field, out: &mut Text) {
        let code = instruction.value(field);
        let Some(pattern) = Pattern::of(code, instruction.chip) else {
            out.push_str("quad_perm:");
            return out.push_list(lanes(code, 4, 2));
        };
        out.push_str(pattern.name);
        if let Some(amount) = pattern.amount(code) {
            out.push(':');
            out.push_decimal(amount);
        }
    }

    fn outlook(&self, form: &Form, _: &Chip) -> Option<[bool; 2]> {
        Some([form.traits.uses_wide_alu, false])
    }

    fn meaning(&self, instruction: &Instruction, field: &Field) -> String {
        let code = instruction.value(field);
        let pattern = Pattern::of(code, instruction.chip);
        pattern.map_or_else(
            || lanes_meaning(code, 4, 2),
            |pattern| pattern.about.replace('N', &pattern.amount(code).unwrap_or(0).to_string()),
        )
    }

    fn describe(&self, form: &Family, _: &Field, chip: &Chip) -> Description {
        let is_wide = form.traits.uses_wide_alu;
        let quad = (
            "0x0–0xff".to_owned(),
            "quad_perm:[a,b,c,d]".to_owned(),
            "in each group of 4, the lanes read lanes a, b, c and d",
        );
        let usable =
            PATTERNS.iter().filter(|pattern| (pattern.on)(chip) && (!is_wide || pattern.code == BROADCAST_CODE));
        let rows = usable.map(|&Pattern { name, code, amounts, about, .. }| match amounts {
            Some((least, most)) if least < most => {
                (format!("{code:#x}–{:#x}", code + most - least), format!("{name}:{least}…{most}"), about)
            }
            Some((only, _)) => (format!("{code:#x}"), format!("{name}:{only}"), about),
            None => (format!("{code:#x}"), name.to_owned(), about),
        });
        Description::new(
            Category::Modifier,
            "dpp_ctrl",
            "The pattern that says which lane each lane reads src0 from. It must be given.",
        )
        .with_values((!is_wide).then_some(quad).into_iter().chain(rows))
    }

    fn validity(&self, _: &Family, _: &Chip) -> Option<&dyn Validity> {
        Some(self)
    }

    fn sample(&self, form: &Family, _: &Chip) -> u32 {
        if form.traits.uses_wide_alu { BROADCAST_CODE + 1 } else { 0x111 }
    }
}

impl Validity for DppControl {
    fn is_valid(&self, instruction: &Instruction, field: &Field) -> bool {
        let code = instruction.value(field);
        (code <= 0xff || Pattern::of(code, instruction.chip).is_some())
            && (code & !0xf == BROADCAST_CODE || !instruction.form.traits.uses_wide_alu)
    }
}

pub(super) struct Dpp8;

impl OperandKind for Dpp8 {
    fn parse(&self, draft: &mut Draft, field: &Field) -> Parsed {
        let Some(list) = draft.take_named("dpp8") else { return Ok(false) };
        draft.fill(field, list.list("dpp8", 8..=8, 3)?)
    }

    fn print(&self, instruction: &Instruction, field: &Field, out: &mut Text) {
        out.push_str("dpp8:");
        out.push_list(lanes(instruction.value(field), 8, 3));
    }

    fn meaning(&self, instruction: &Instruction, field: &Field) -> String {
        lanes_meaning(instruction.value(field), 8, 3)
    }

    fn describe(&self, _: &Family, _: &Field, _: &Chip) -> Description {
        Description::new(
            Category::Modifier,
            "dpp8:[a,b,c,d,e,f,g,h]",
            "For each lane of a group of 8, the lane, from 0 to 7, that it reads src0 from.",
        )
    }

    fn sample(&self, _: &Family, _: &Chip) -> u32 {
        0o0123_4567
    }
}

pub(super) struct BoundControl;

impl OperandKind for BoundControl {
    fn parse(&self, draft: &mut Draft, field: &Field) -> Parsed {
        let Some(value) = draft.take_named("bound_ctrl") else { return Ok(false) };
        // Before gfx11, `bound_ctrl:0` is the traditional way to say "use zero", and sets the bit.
        draft.fill(field, value.only_number("bound_ctrl", 0..=1)? | u32::from(draft.instruction.chip.generation < 11))
    }

    fn print(&self, instruction: &Instruction, field: &Field, out: &mut Text) {
        if instruction.value(field) != 0 {
            out.push_str("bound_ctrl:1");
        }
    }

    fn meaning(&self, instruction: &Instruction, field: &Field) -> String {
        format!(
            "a lane with nothing to read {}",
            if instruction.value(field) != 0 { "reads 0" } else { "writes no result" }
        )
    }

    fn describe(&self, _: &Family, _: &Field, chip: &Chip) -> Description {
        let quirk = if chip.generation < 11 { " On this GPU bound_ctrl:0 sets the bit too." } else { "" };
        Description::new(
            Category::Modifier,
            "bound_ctrl:1",
            format!("A lane with nothing to read gets 0, where it would otherwise write no result.{quirk}"),
        )
    }
}

/// `fi:1`. DPP8 keeps it in the code that marks the instruction as DPP8.
pub(crate) struct FetchInactive {
    pub codes: [u32; 2],
}

impl FetchInactive {
    pub const DPP16: Self = Self { codes: [0, 1] };
    pub const DPP8: Self = Self { codes: [0xe9, 0xea] };
}

impl OperandKind for FetchInactive {
    fn parse(&self, draft: &mut Draft, field: &Field) -> Parsed {
        let Some(value) = draft.take_named("fi") else { return Ok(false) };
        draft.fill(field, self.codes[value.only_number("fi", 0..=1)? as usize])
    }

    fn print(&self, instruction: &Instruction, field: &Field, out: &mut Text) {
        if instruction.value(field) == self.codes[1] {
            out.push_str("fi:1");
        }
    }

    fn meaning(&self, instruction: &Instruction, field: &Field) -> String {
        let marker = if field.width() > 1 { "a DPP8 dword follows; " } else { "" };
        format!(
            "{marker}inactive lanes are {}read",
            if instruction.value(field) == self.codes[1] { "" } else { "not " }
        )
    }

    fn describe(&self, _: &Family, _: &Field, _: &Chip) -> Description {
        Description::new(Category::Modifier, "fi:1", "Lets lanes read from lanes that are inactive.")
    }

    fn default(&self) -> u32 {
        self.codes[0]
    }
}
