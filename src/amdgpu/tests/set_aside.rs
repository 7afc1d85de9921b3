//! The cases in which the core does not follow llvm-mc, each with its reason. `docs/assembly.md` describes them.
//! Where it can, a rule checks that the named fault accounts for the whole difference.

use std::ops::Range;

use super::llvm_mc::Assembled;
use crate::amdgpu::disasm::Decoded;
use crate::amdgpu::disasm::decode::{Fault, Reading};
use crate::amdgpu::isa::Target;
use crate::amdgpu::isa::form::Field;
use crate::amdgpu::isa::slot::Slot;
use crate::amdgpu::syntax::constant::{FIRST_FLOAT_CODE, LITERAL_CODE, WIDE_LITERAL_CODE, narrow};
use crate::catalog::{Flag, ValueType};
use crate::diagnostic::Code;

pub(super) type Reason = &'static str;

pub(super) const NO_ANSWER: Reason = "llvm-mc crashes, or leaves a relocation";

/// No reason may excuse more than one case in so many, and all together no more than one in `MOST_IN_ALL`.
/// A rule that grows too broad, or a fault of ours that hides behind one, then fails the test.
pub(super) const MOST_FOR_ONE_REASON: usize = 400;
pub(super) const MOST_IN_ALL: usize = 200;

const MISJUDGED_PAIR: Reason = "llvm-mc checks the wrong operands of a long dot2acc pair";
const TWO_WIDTHS: Reason = "llvm-mc lets one literal have two widths";
const WIDE_DPP: Reason = "llvm-mc has DPP for 64-bit operands on gfx8 and gfx9, against AMD's manual";

fn is_wide_dpp(target: &Target, text: &str) -> bool {
    target.chip.generation < 10
        && !target.chip.gfx90a
        && text.split(' ').next().is_some_and(|name| name.contains("_f64") && name.ends_with("_dpp"))
}

fn first_that_holds<const N: usize>(rules: [(bool, Reason); N]) -> Option<Reason> {
    rules.into_iter().find_map(|(holds, reason)| holds.then_some(reason))
}

/// `from_theirs` and `from_ours` are what llvm-mc assembles its own text and ours to.
pub(super) fn decoding(
    case: &[u8],
    ours: &Decoded,
    theirs: &str,
    from_theirs: &Assembled,
    from_ours: &Assembled,
) -> Option<Reason> {
    if is_wide_dpp(ours.target, theirs) {
        return Some(WIDE_DPP);
    }
    if theirs.contains("_dpp ") && matches!(ours.reading, Reading::Invalid(Fault::BadOperand(_, _, LITERAL_CODE))) {
        return Some("llvm-mc puts a literal after a DPP dword, against AMD's manual");
    }
    if theirs.contains("lit64(") && ours.target.encode(theirs).is_err_and(|it| it.kind() == Code::TooManyLiterals) {
        return Some(TWO_WIDTHS);
    }
    // Text that gives the bytes back is right, whatever we make of them.
    if from_theirs.bytes().is_some_and(|bytes| case.starts_with(bytes)) {
        return None;
    }
    let Some(instruction) = ours.instruction() else {
        let bad_code =
            if let Reading::Invalid(Fault::BadOperand(_, _, code)) = ours.reading { Some(code) } else { None };
        return first_that_holds([
            (
                matches!(bad_code, Some(LITERAL_CODE | WIDE_LITERAL_CODE)) && ours.notes()[0].contains("a literal"),
                "llvm-mc reads a literal where the encoding has no room for one",
            ),
            (
                ours.target.chip.generation >= 10 && theirs.starts_with("v_fma_mix") && case[3] == 0xd3,
                "llvm-mc reads gfx9's v_fma_mix on later GPUs",
            ),
            (
                theirs == "v_nop" && ours.bytes().len() == 8,
                "llvm-mc takes the SDWA or DPP dword of a v_nop for another instruction",
            ),
            (theirs.contains("_barrier") && bad_code.is_some(), "llvm-mc shows a register as a barrier's number"),
            (
                bad_code.is_some() && matches!(from_theirs, Assembled::Refused(_)),
                "llvm-mc shows an operand that the instruction cannot have, and refuses that text itself",
            ),
        ]);
    };
    let (form, text) = (instruction.form, instruction.text());
    let differs = |bit: u8| {
        let again = ours.target.try_encode(&text);
        again.is_none_or(|again| {
            again
                .bytes()
                .get(usize::from(bit / 8))
                .is_none_or(|byte| (byte ^ case[usize::from(bit / 8)]) >> (bit % 8) & 1 != 0)
        })
    };
    let has_stray_bits = |names: &[&str]| {
        ours.fields().iter().any(|field| {
            field.is_ignored
                && field.value != 0
                && names.contains(&field.name.as_str())
                && field.each_bit().any(differs)
        })
    };
    let is_junk = theirs.is_empty() || theirs.contains("/*Invalid register");
    let is_beyond_v255 = |field: &Field| instruction.register(field).is_some_and(|register| register.end() > 256);
    first_that_holds([
        (
            !instruction.chip.gfx1250 && theirs.replace(" nv", "").replace(" scale_offset", "") == text,
            "llvm-mc shows gfx1250's cache flags on gfx12, where the bits are reserved",
        ),
        (
            form.image.is_some() && form.fields.iter().any(is_beyond_v255),
            "llvm-mc does not widen an image's registers past v255",
        ),
        (
            form.source_fields().any(|field| {
                field.source().is_some_and(|source| {
                    source.constants.is_some_and(|own| own.value_type == ValueType::V2F16Literal)
                        && instruction.value(field) >= FIRST_FLOAT_CODE
                        && source.is_constant(instruction, field)
                })
            }),
            "llvm-mc shows an inline float as an f32 in an operand of two f16s",
        ),
        (
            text.starts_with("v_fmac_") && text.contains("_e64_dpp") && instruction.get(Slot::Src1) & !0x7f == 0x80,
            "llvm-mc shows a constant's code as its value",
        ),
        (
            theirs.is_empty()
                && has_stray_bits(&[
                    "unused", "src0", "src1", "src2", "addr", "data0", "data1", "vaddr", "vsrc1X", "vsrc1Y", "vsrc2X",
                    "vsrc2Y",
                ]),
            "llvm-mc finds no instruction where an unused source is not 0",
        ),
        (
            theirs.is_empty()
                && (form.mnemonic.starts_with("tensor_") || form.traits.is_wmma && instruction.chip.gfx1250),
            "llvm-mc fixes bits that the hardware ignores",
        ),
        (
            !instruction.chip.gfx90a && theirs.contains(" a") && theirs.contains("/*Invalid register"),
            "llvm-mc takes an unused bit for AGPRs on a GPU that cannot load them",
        ),
        (
            !is_junk
                && from_ours.bytes().is_some_and(|bytes| ours.target.decode(bytes).to_string() == text)
                && from_ours.bytes() != from_theirs.bytes(),
            "llvm-mc misprints an operand: it assembles our text to this instruction, and not its own",
        ),
        (
            instruction.literal_dwords == 2 && instruction.literal >> 32 != 0 && from_ours.bytes().is_none(),
            "llvm-mc shows only half of a 64-bit literal",
        ),
        (
            (form.has(Flag::Mai) || form.traits.is_wmma) && instruction.get(Slot::Src2) == LITERAL_CODE,
            "llvm-mc shows a literal as matrix C, which it refuses, as another number",
        ),
    ])
}

/// The line without the spellings that only we accept.
pub(super) fn respelt(line: &str) -> String {
    let line = line.replace(", scc", ", src_scc");
    let negated =
        line.split_once("-lit(").map(|(before, inside)| format!("{before}neg(lit({}", inside.replacen(')', "))", 1)));
    let bare = || {
        line.split_once("lit(")
            .or(line.split_once("lit64("))
            .map(|(before, inside)| before.to_owned() + &inside.replacen(')', "", 1))
    };
    negated.or_else(bare).unwrap_or(line.clone())
}

/// For a line that llvm-mc refuses and we accept. `respelt` is its answer for the [`respelt`] line.
pub(super) fn refused(
    target: &Target,
    line: &str,
    ours: &[u8],
    complaint: &str,
    respelt: &Assembled,
) -> Option<Reason> {
    let is_spelling = respelt.bytes() == Some(ours);
    first_that_holds([
        (
            (is_spelling || line.contains("|lit(") && respelt.bytes().is_some()) && line.contains("-lit("),
            "llvm-mc does not take the minus that it prints before lit()",
        ),
        (
            respelt.bytes().is_some()
                && line.contains("lit")
                && ["absolute expression", "failed parsing", "counter name lit"]
                    .iter()
                    .any(|words| complaint.contains(words)),
            "llvm-mc does not take lit() in this place",
        ),
        (
            target.decode(ours).instruction().is_some_and(|instruction| instruction.form.has(Flag::NotInLlvm)),
            "llvm-mc lacks this form of gfx6 and gfx7",
        ),
        (
            line.contains("_bf16")
                && complaint.starts_with("invalid operand")
                && numbers(line).any(|(.., float)| float.is_some_and(|float| narrow(float, ValueType::F16).is_none())),
            "llvm-mc holds two bfloat16s to the range of an f16",
        ),
        (
            line.starts_with("v_cmp")
                && line.contains("_mirror")
                && line.matches(',').count() == 1
                && complaint.starts_with("invalid operand"),
            "llvm-mc does not take a mirror pattern after a comparison that leaves VCC out",
        ),
        (is_spelling && line.contains(", scc"), "llvm-mc takes the register scc for a cache flag"),
        (
            line.starts_with("v_ldexp_f16") && line.contains("sext(") && complaint.contains("failed parsing"),
            "llvm-mc cannot parse sext around this constant",
        ),
        (
            line.contains("v_dual_dot2acc")
                && ours.len() == 12
                && ["VGPR banks", "dst register", "VOPDY"].iter().any(|rule| complaint.contains(rule)),
            MISJUDGED_PAIR,
        ),
    ])
}

/// Each operand or modifier value that is a number: its place, its 64 bits, and its value if it is a float.
fn numbers(line: &str) -> impl Iterator<Item = (Range<usize>, i64, Option<f64>)> {
    line.split([' ', ',', ':', '(', ')', '|']).filter_map(move |word| {
        let start = word.as_ptr().addr() - line.as_ptr().addr();
        let integer = word
            .parse()
            .ok()
            .or_else(|| i64::from_str_radix(&word.replace("0x", ""), 16).ok().filter(|_| word.contains("0x")));
        let float = word.parse::<f64>().ok().filter(|_| integer.is_none());
        Some((start..start + word.len(), integer.or(float.map(|float| float.to_bits() as i64))?, float))
    })
}

/// For a line that llvm-mc accepts as `text` and we do not encode to `bytes`. `read_back` is its text for those.
pub(super) fn accepted(target: &Target, line: &str, bytes: &[u8], text: &str, read_back: &[String]) -> Option<Reason> {
    let gives_theirs = |line: &str| target.try_encode(line).is_some_and(|ours| ours.bytes() == bytes);
    let replaced = |span: &Range<usize>, number: i64| {
        gives_theirs(&format!("{}{number}{}", &line[..span.start], &line[span.end..]))
    };
    let refusal = target.encode(line).err();
    let at_fault = refusal.as_ref().map_or("", |refusal| &line[refusal.span()]);
    let keeps_low_bits = |(span, bits, float): (_, i64, Option<f64>)| {
        let cut = |width: u32| [bits & ((1 << width) - 1), bits << (64 - width) >> (64 - width)];
        let is_cut = |width| {
            (float.is_some() || !cut(width).contains(&bits)) && cut(width).into_iter().any(|low| replaced(&span, low))
        };
        [5, 7, 8, 12, 16, 32].into_iter().any(is_cut)
    };
    let leaves_f16 = at_fault
        .parse::<f64>()
        .is_ok_and(|float| at_fault.contains(['.', 'e']) && narrow(float, ValueType::F16).is_none());
    let ours_in_words = target.try_encode(line).map(|ours| target.decode(ours.bytes()).to_string());
    let is_past_the_last = |refusal: &crate::diagnostic::Diagnostic| {
        matches!(refusal.kind(), Code::ModifierOrder | Code::UnexpectedOperand)
            && line.matches(", v").count() >= 11
            && gives_theirs(&line[..refusal.span().start])
    };
    let is_refused_for = |code| refusal.as_ref().is_some_and(|refusal| refusal.kind() == code);
    let says = |words| refusal.as_ref().is_some_and(|refusal| refusal.message().contains(words));
    first_that_holds([
        (is_wide_dpp(target, text), WIDE_DPP),
        (text.contains("lit64(") && is_refused_for(Code::TooManyLiterals), TWO_WIDTHS),
        (
            says("has no 64-bit literals") && gives_theirs(&line.replace("lit64(", "lit(")),
            "llvm-mc takes lit64() for lit()",
        ),
        (
            line.contains(" lds") && gives_theirs(&line.replace(" nolds", "")),
            "llvm-mc takes a flag beside its negation",
        ),
        (line.contains("v_dual_dot2acc") && bytes.len() == 12 && is_refused_for(Code::VopdRegisters), MISJUDGED_PAIR),
        (line.contains("|lit(") && !text.contains("|lit(") && gives_theirs(text), "llvm-mc drops lit() between bars"),
        (says("only the high 32 bits") && gives_theirs(text), "llvm-mc drops the low half of a double"),
        (
            line.contains("f8f6f4") && is_refused_for(Code::RegisterOverlap),
            "llvm-mc overlooks a partial overlap in an f8f6f4 MFMA",
        ),
        (line.contains("128_f4") && says("scales of one type"), "llvm-mc takes scale types that AMD's manual forbids"),
        (
            target.chip.gfx1250 && line.contains("rev_") && is_refused_for(Code::ConstantBus),
            "llvm-mc lets two of gfx1250's 64-bit shifts read two scalars, against AMD's manual",
        ),
        (
            at_fault.starts_with("ttmp") && says("gives this instruction one float"),
            "llvm-mc does not count a trap register as a scalar",
        ),
        (
            bytes
                .strip_suffix(&[0xff; 2])
                .zip(target.try_encode(line))
                .is_some_and(|(low, ours)| line.contains("k_f16") && ours.bytes().strip_suffix(&[0; 2]) == Some(low)),
            "llvm-mc extends the sign of a 16-bit literal into bits that are not read",
        ),
        (line.contains("sext(") && !text.contains("sext(") && gives_theirs(text), "llvm-mc drops sext"),
        (numbers(line).any(keeps_low_bits), "llvm-mc keeps only the low bits of a number"),
        (leaves_f16 && line.contains("_f16") && gives_theirs(text), "llvm-mc lets a float overflow or underflow"),
        (refusal.is_some() && text.contains("/*Invalid register"), "llvm-mc takes a register that it calls invalid"),
        (
            refusal.is_some() && line.contains("_barrier") && !text.contains(at_fault),
            "llvm-mc encodes a register as a barrier's number",
        ),
        (
            line.contains("::") && at_fault.ends_with("lds_direct"),
            "llvm-mc takes lds_direct in a pair, on GPUs that have none",
        ),
        (
            refusal.as_ref().is_some_and(is_past_the_last),
            "llvm-mc ignores what follows the modifiers of twelve addresses",
        ),
        (
            ours_in_words.is_none_or(|ours| ours == text) && read_back != [text],
            "llvm-mc's bytes do not decode to the line",
        ),
    ])
}
