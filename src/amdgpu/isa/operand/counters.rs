//! The operands of the instructions that wait: each packs several small named fields.

use super::{Category, Description, OperandKind};
use crate::amdgpu::chip::Chip;
use crate::amdgpu::isa::draft::{Draft, Parsed, numbered};
use crate::amdgpu::isa::family::{Family, Field};
use crate::amdgpu::isa::instruction::Instruction;
use crate::amdgpu::syntax::text::Text;
use crate::diagnostic::{Code, Diagnostic, Refusal};
use crate::wording::listed;

const ANY_16_BITS: std::ops::RangeInclusive<i64> = -0x8000..=0xffff;

/// A named field. Its bits need not be neighbours; the lowest is the value's lowest.
#[derive(Clone, Copy)]
struct Counter {
    name: &'static str,
    mask: u32,
    about: &'static str,
}

impl Counter {
    fn most(&self) -> u32 {
        (1 << self.mask.count_ones()) - 1
    }

    /// The low run of bits, and how far the rest lies above where it would follow on.
    fn split(&self) -> (u32, u32) {
        let low = (self.mask >> self.mask.trailing_zeros()).trailing_ones();
        (low, (self.mask >> self.mask.trailing_zeros() >> low).trailing_zeros() % 32)
    }

    fn read(&self, packed: u32) -> u32 {
        let (bits, (low, gap)) = ((packed & self.mask) >> self.mask.trailing_zeros(), self.split());
        bits & ((1 << low) - 1) | bits >> (low + gap) << low
    }

    fn write(&self, packed: u32, value: u32) -> u32 {
        let (low, gap) = self.split();
        packed & !self.mask | (value & ((1 << low) - 1) | value >> low << (low + gap)) << self.mask.trailing_zeros()
    }
}

fn all_bits(counters: &[Counter]) -> u32 {
    counters.iter().map(|counter| counter.mask).sum()
}

fn unknown_counter(draft: &Draft, counters: &[Counter]) -> Refusal {
    let (name, span) = (draft.peek_name().unwrap_or_default(), draft.line.args[draft.next].span());
    Diagnostic::new(
        Code::InvalidValue,
        span,
        format!("this instruction has no `{name}` on {}", draft.instruction.chip.name),
    )
    .with_help(format!("it has {}", listed(counters.iter().map(|counter| counter.name), "and")))
}

/// Reads counters by name. Those left out get their largest value, which waits for nothing.
fn parse_counts(draft: &mut Draft, field: &Field, counters: &[Counter], may_repeat: bool) -> Parsed {
    let (mut packed, mut seen) = (all_bits(counters), 0);
    while let Some(name) = draft.peek_name() {
        // `vmcnt_sat(100)` is the largest count where 100 is too large.
        let (plain, saturates) = name
            .split_at_checked(name.len().saturating_sub(4))
            .filter(|(_, end)| may_repeat && end.eq_ignore_ascii_case("_sat"))
            .map_or((name, false), |(plain, _)| (plain, true));
        let counter = counters.iter().find(|counter| counter.name.eq_ignore_ascii_case(plain));
        let Some((counter, inside)) = counter.and_then(|counter| Some((counter, draft.take_call(name)?))) else {
            return Err(unknown_counter(draft, counters));
        };
        if seen & counter.mask != 0 && !may_repeat {
            return Err(Diagnostic::new(Code::InvalidValue, draft.last_span(), format!("`{name}` is given twice")));
        }
        let count = inside.only_number(counter.name, 0..=if saturates { u32::MAX } else { counter.most() }.into())?;
        packed = counter.write(packed, count.min(counter.most()));
        seen |= counter.mask;
        let separator = draft.separator();
        if matches!((&draft.line.text[separator.clone()], draft.peek()), ("|", _) | (",", None)) {
            return Err(Diagnostic::new(
                Code::Syntax,
                separator,
                "only a space, `&` or a comma goes between counters, and nothing after the last",
            ));
        }
    }
    if seen == 0 { draft.fill_from_integer(field, ANY_16_BITS) } else { draft.fill(field, packed) }
}

/// The counters that are waited for; all of them when there is none.
fn shown(counters: &[Counter], packed: u32) -> impl Iterator<Item = &Counter> {
    let waits_for_nothing = packed & all_bits(counters) == all_bits(counters);
    counters.iter().filter(move |counter| waits_for_nothing || packed & counter.mask != counter.mask)
}

fn print_counts(counters: &[Counter], packed: u32, out: &mut Text) {
    for (position, counter) in shown(counters, packed).enumerate() {
        if position > 0 {
            out.push(' ');
        }
        out.push_str(counter.name);
        out.push('(');
        out.push_decimal(counter.read(packed));
        out.push(')');
    }
}

fn counts_meaning(counters: &[Counter], packed: u32) -> String {
    let waits = counters.iter().filter(|counter| packed & counter.mask != counter.mask);
    let waits: Vec<_> = waits
        .map(|counter| format!("{} ({}) is at most {}", counter.name, counter.about, counter.read(packed)))
        .collect();
    if waits.is_empty() { "waits for nothing".to_owned() } else { format!("waits until {}", listed(waits, "and")) }
}

fn waited_for(counters: &[Counter], packed: u32) -> Vec<(&'static str, u32)> {
    counters.iter().filter(|it| packed & it.mask != it.mask).map(|it| (it.name, it.read(packed))).collect()
}

fn counts_parts(counters: &[Counter], packed: u32) -> Vec<(&'static str, u32, String)> {
    let meaning = |counter: &Counter| match counter.read(packed) {
        count if count == counter.most() => format!("does not wait for {}", counter.about),
        _ => counts_meaning(&[*counter], packed),
    };
    counters.iter().map(|counter| (counter.name, counter.mask, meaning(counter))).collect()
}

fn describe_counts(counters: &[Counter]) -> Description {
    let syntax: Vec<_> = counters.iter().map(|counter| format!("{}(N)", counter.name)).collect();
    let rows = counters.iter().map(|counter| {
        (format!("mask {:#x}", counter.mask), format!("{}(0…{})", counter.name, counter.most()), counter.about)
    });
    let about = "The most that each counter may be for the wave to go on; one that is left out is not waited for. A 16-bit number may stand for them all.";
    Description::new(Category::Immediate, syntax.join(" "), about).with_values(rows)
}

pub(super) struct WaitCounts;

/// As the RDNA4 manual has it. LLVM reads and prints the operand with gfx11's counters.
const IGNORED: &str = "the operand is ignored, and the wave waits for everything";

fn wait_counters(chip: &Chip) -> [Counter; 3] {
    let [vm, exp, lgkm] = match chip.generation {
        ..=8 => [0x000f, 0x0070, 0x0f00],
        9 => [0xc00f, 0x0070, 0x0f00],
        10 => [0xc00f, 0x0070, 0x3f00],
        _ => [0xfc00, 0x0007, 0x03f0],
    };
    let vector = if chip.generation >= 10 { "pending vector memory loads" } else { "pending vector memory accesses" };
    [
        Counter { name: "vmcnt", mask: vm, about: vector },
        Counter { name: "expcnt", mask: exp, about: "pending exports" },
        Counter { name: "lgkmcnt", mask: lgkm, about: "pending LDS, GDS, scalar memory and message operations" },
    ]
}

impl OperandKind for WaitCounts {
    fn counts(&self, instruction: &Instruction, field: &Field) -> Option<Vec<(&'static str, u32)>> {
        Some(match instruction.chip.generation {
            12.. => {
                ["expcnt", "loadcnt", "storecnt", "samplecnt", "bvhcnt", "dscnt", "kmcnt"].map(|name| (name, 0)).into()
            }
            _ => waited_for(&wait_counters(instruction.chip), instruction.value(field)),
        })
    }

    fn parse(&self, draft: &mut Draft, field: &Field) -> Parsed {
        parse_counts(draft, field, &wait_counters(draft.instruction.chip), true)
    }

    fn print(&self, instruction: &Instruction, field: &Field, out: &mut Text) {
        print_counts(&wait_counters(instruction.chip), instruction.value(field), out);
    }

    fn meaning(&self, instruction: &Instruction, field: &Field) -> String {
        match instruction.chip.generation {
            12 => format!("on this GPU, {IGNORED}"),
            _ => counts_meaning(&wait_counters(instruction.chip), instruction.value(field)),
        }
    }

    fn parts(&self, instruction: &Instruction, field: &Field) -> Vec<(&'static str, u32, String)> {
        counts_parts(&wait_counters(instruction.chip), instruction.value(field))
    }

    fn describe(&self, _: &Family, _: &Field, chip: &Chip) -> Description {
        let counts = describe_counts(&wait_counters(chip));
        if chip.generation == 12 { Description { about: format!("On this GPU, {IGNORED}."), ..counts } } else { counts }
    }

    fn spelt_bits(&self, _: &Family, _: &Field, chip: &Chip) -> u32 {
        all_bits(&wait_counters(chip))
    }

    fn sample(&self, _: &Family, chip: &Chip) -> u32 {
        wait_counters(chip)[1].mask
    }
}

pub(super) struct DependencyCounts;

fn dependency_counters(chip: &Chip) -> &'static [Counter] {
    const COUNTERS: [Counter; 7] = [
        Counter { name: "depctr_hold_cnt", mask: 0x0080, about: "the hold counter" },
        Counter { name: "depctr_sa_sdst", mask: 0x0001, about: "pending scalar ALU writes of SGPRs" },
        Counter { name: "depctr_va_vdst", mask: 0xf000, about: "pending vector ALU writes of VGPRs" },
        Counter { name: "depctr_va_sdst", mask: 0x0e00, about: "pending vector ALU writes of SGPRs" },
        Counter { name: "depctr_va_ssrc", mask: 0x0100, about: "pending vector ALU reads of SGPRs" },
        Counter { name: "depctr_va_vcc", mask: 0x0002, about: "pending vector ALU writes of VCC" },
        Counter {
            name: "depctr_vm_vsrc",
            mask: 0x001c,
            about: "memory instructions that have yet to read their VGPRs",
        },
    ];
    &COUNTERS[usize::from(!chip.gfx1030)..]
}

impl OperandKind for DependencyCounts {
    fn counts(&self, instruction: &Instruction, field: &Field) -> Option<Vec<(&'static str, u32)>> {
        Some(waited_for(dependency_counters(instruction.chip), instruction.value(field)))
    }

    fn parse(&self, draft: &mut Draft, field: &Field) -> Parsed {
        parse_counts(draft, field, dependency_counters(draft.instruction.chip), false)
    }

    fn print(&self, instruction: &Instruction, field: &Field, out: &mut Text) {
        let (counters, packed) = (dependency_counters(instruction.chip), instruction.value(field));
        if packed & !all_bits(counters) == 0 { print_counts(counters, packed, out) } else { out.push_hex(packed) }
    }

    fn meaning(&self, instruction: &Instruction, field: &Field) -> String {
        counts_meaning(dependency_counters(instruction.chip), instruction.value(field))
    }

    fn parts(&self, instruction: &Instruction, field: &Field) -> Vec<(&'static str, u32, String)> {
        counts_parts(dependency_counters(instruction.chip), instruction.value(field))
    }

    fn describe(&self, _: &Family, _: &Field, chip: &Chip) -> Description {
        describe_counts(dependency_counters(chip))
    }

    fn sample(&self, _: &Family, chip: &Chip) -> u32 {
        all_bits(dependency_counters(chip)) & 0x0fff
    }
}

/// The operand of `s_delay_alu`.
pub(super) struct AluDelay;

const DEPENDENCIES: [&str; 12] = [
    "NO_DEP",
    "VALU_DEP_1",
    "VALU_DEP_2",
    "VALU_DEP_3",
    "VALU_DEP_4",
    "TRANS32_DEP_1",
    "TRANS32_DEP_2",
    "TRANS32_DEP_3",
    "FMA_ACCUM_CYCLE_1",
    "SALU_CYCLE_1",
    "SALU_CYCLE_2",
    "SALU_CYCLE_3",
];
const SKIPS: [&str; 6] = ["SAME", "NEXT", "SKIP_1", "SKIP_2", "SKIP_3", "SKIP_4"];
const DELAY_PARTS: [(Counter, &[&str]); 3] = [
    (Counter { name: "instid0", mask: 0x00f, about: "what the next instruction waits for" }, &DEPENDENCIES),
    (Counter { name: "instskip", mask: 0x070, about: "how far after it the second waiting instruction is" }, &SKIPS),
    (Counter { name: "instid1", mask: 0x780, about: "what the second instruction waits for" }, &DEPENDENCIES),
];

fn dependency_meaning(code: u32) -> String {
    match code {
        0 => "nothing".to_owned(),
        1..=4 => format!("the vector ALU result from {code} back"),
        5..=7 => format!("the transcendental result from {} back", code - 4),
        8 => "one cycle of FMA accumulation".to_owned(),
        9..=11 => format!("{} of a scalar ALU result", crate::wording::counted(code - 8, "cycle")),
        _ => "a reserved code".to_owned(),
    }
}

impl OperandKind for AluDelay {
    fn parse(&self, draft: &mut Draft, field: &Field) -> Parsed {
        let mut packed = None;
        while draft.peek_name().is_some() {
            let Some((part, names, mut inside)) =
                DELAY_PARTS.iter().find_map(|(part, names)| Some((part, names, draft.take_call(part.name)?)))
            else {
                return Err(unknown_counter(draft, &DELAY_PARTS.map(|(part, _)| part)));
            };
            packed =
                Some(packed.unwrap_or(0) | part.write(0, inside.choice("a value of this field", numbered(names))?));
            inside.cursor.expect_end()?;
            if draft.peek_name().is_some() && &draft.line.text[draft.separator()] != "|" {
                return Err(Diagnostic::new(Code::Syntax, draft.last_span(), "a `|` must join this field to the next"));
            }
        }
        match packed {
            Some(packed) => draft.fill(field, packed),
            None => draft.fill_from_integer(field, ANY_16_BITS),
        }
    }

    fn print(&self, instruction: &Instruction, field: &Field, out: &mut Text) {
        let (packed, start) = (instruction.value(field), out.len());
        if DELAY_PARTS.iter().any(|(part, names)| part.read(packed) as usize >= names.len()) {
            return out.push_hex(packed);
        }
        for (part, names) in DELAY_PARTS.iter().filter(|(part, _)| packed & part.mask != 0) {
            out.extend([
                if out.len() > start { " | " } else { "" },
                part.name,
                "(",
                names[part.read(packed) as usize],
                ")",
            ]);
        }
        if out.len() == start {
            out.push('0');
        }
    }

    fn meaning(&self, instruction: &Instruction, field: &Field) -> String {
        let [first, skip, second] = DELAY_PARTS.map(|(part, _)| part.read(instruction.value(field)));
        let first = format!("the next instruction waits for {}", dependency_meaning(first));
        match (second, skip) {
            (0, _) => first,
            (_, 0) => format!("{first} and for {}", dependency_meaning(second)),
            _ => format!("{first}; the one {skip} after it waits for {}", dependency_meaning(second)),
        }
    }

    fn parts(&self, instruction: &Instruction, field: &Field) -> Vec<(&'static str, u32, String)> {
        let [first, skip, second] = DELAY_PARTS.map(|(part, _)| part.read(instruction.value(field)));
        let meanings = [
            format!("the next instruction waits for {}", dependency_meaning(first)),
            match skip as usize {
                0 => "instid1 is for that instruction too".to_owned(),
                code if code < SKIPS.len() => format!("instid1 is for the instruction {code} after that"),
                _ => "a reserved code".to_owned(),
            },
            format!("the instruction that instskip picks waits for {}", dependency_meaning(second)),
        ];
        DELAY_PARTS.iter().zip(meanings).map(|((part, _), meaning)| (part.name, part.mask, meaning)).collect()
    }

    fn describe(&self, _: &Family, _: &Field, _: &Chip) -> Description {
        let dependencies = numbered(&DEPENDENCIES)
            .map(|(name, code)| (code, name, format!("instid0 or instid1: waits for {}", dependency_meaning(code))));
        let skips = numbered(&SKIPS).map(|(name, code)| {
            (code, name, format!("instskip: instid1 is for the instruction {code} after the next"))
        });
        let about = "What the next instruction, and one that follows it, depend on. Each part may be left out, and a 16-bit number may stand for them all.";
        Description::new(Category::Immediate, "instid0(DEP) | instskip(SKIP) | instid1(DEP)", about)
            .with_values(dependencies.chain(skips))
    }

    fn spelt_bits(&self, _: &Family, _: &Field, _: &Chip) -> u32 {
        all_bits(&DELAY_PARTS.map(|(part, _)| part))
    }

    fn sample(&self, _: &Family, _: &Chip) -> u32 {
        1
    }
}
