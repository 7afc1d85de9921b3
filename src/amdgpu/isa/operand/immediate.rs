//! Numbers that stand in an operand's place: plain fields, mandatory literals and branch targets.

use super::source_syntax::{claim_literal, does_not_fit, fold};
use super::{Category, Description, OperandKind};
use crate::amdgpu::chip::Chip;
use crate::amdgpu::isa::draft::{Draft, Parsed, in_range, numbered};
use crate::amdgpu::isa::family::{Family, Field};
use crate::amdgpu::isa::instruction::Instruction;
use crate::amdgpu::syntax::constant::{self, Number};
use crate::amdgpu::syntax::expr::Value;
use crate::amdgpu::syntax::fixup_kind::FixupKind;
use crate::amdgpu::syntax::line::{ABS, ArgKind, LIT, LIT64, NEG, number_of};
use crate::amdgpu::syntax::text::Text;
use crate::catalog::{Flag, ValueType};
use crate::diagnostic::{Code, Diagnostic};
use crate::wording::{counted, listed};

pub(super) fn kind_of(class: &str, type_name: &str) -> Option<&'static dyn OperandKind> {
    Some(match class {
        _ if type_name == "VersionImm" => &Version,
        "Imm" => &Plain::LikeConstant,
        "S16Imm" => &Plain::Hex,
        "U16Imm" => &Plain::UnsignedHex,
        "Endpgm" => &Plain::Optional,
        "KImmFP16" => &MandatoryLiteral(ValueType::F16),
        "KImmFP32" => &MandatoryLiteral(ValueType::F32),
        "KImmFP64" => &MandatoryLiteral(ValueType::F64),
        "SOPPBrTarget" => &BranchTarget,
        "GPRIdxMode" => &IndexMode,
        _ => return None,
    })
}

#[derive(PartialEq)]
enum Plain {
    /// Printed as a 32-bit source would be.
    LikeConstant,
    Hex,
    UnsignedHex,
    Optional,
}

impl Plain {
    fn range(&self, field: &Field) -> std::ops::RangeInclusive<i64> {
        let size = 1i64 << field.width();
        (if matches!(self, Self::UnsignedHex | Self::Optional) { 0 } else { -size / 2 })..=size - 1
    }
}

impl OperandKind for Plain {
    fn parse(&self, draft: &mut Draft, field: &Field) -> Parsed {
        // A 32-bit field prints the bits of an inline float as that float, so it reads one too.
        if let Some(ArgKind::Float(float)) =
            draft.peek().filter(|arg| arg.modifiers == 0 && field.width() == 32).map(|arg| arg.kind)
            && let Some(bits) = constant::narrow(float, ValueType::F32)
        {
            draft.next += 1;
            return draft.fill(field, bits as u32);
        }
        draft.fill_from_integer(field, self.range(field))
    }

    fn print(&self, instruction: &Instruction, field: &Field, out: &mut Text) {
        match (self, instruction.value(field)) {
            (Self::LikeConstant, value) => constant::print_value(value.into(), ValueType::I32, instruction.chip, out),
            (Self::Hex | Self::UnsignedHex, value) => out.push_hex(value),
            (Self::Optional, 0) => {}
            (Self::Optional, value) => out.push_decimal(value),
        }
    }

    fn meaning(&self, instruction: &Instruction, field: &Field) -> String {
        match instruction.value(field) {
            value if instruction.form.has(Flag::SetsVgprBanks) => {
                let [src0, src1, src2, vdst] = [0, 2, 4, 6].map(|bit| (value >> bit & 3) << 8);
                format!(
                    "from now on, VGPRs count from v{src0} in src0, v{src1} in src1, v{src2} in src2 and v{vdst} in the destination"
                )
            }
            value @ 0x8000.. if *self == Self::Hex => format!("the number {value}, or {} if signed", value as i16),
            value => format!("the number {value}"),
        }
    }

    fn describe(&self, _: &Family, field: &Field, _: &Chip) -> Description {
        let (first, last) = self.range(field).into_inner();
        Description::new(
            Category::Immediate,
            &field.name,
            format!("A {}-bit number, from {first} to {last}.", field.width()),
        )
    }

    fn sample(&self, _: &Family, _: &Chip) -> u32 {
        u32::from(*self != Self::Optional)
    }
}

/// The constant of `v_fmaak_f32` and its like, which is always a literal.
struct MandatoryLiteral(ValueType);

impl OperandKind for MandatoryLiteral {
    fn parse<'a>(&self, draft: &mut Draft<'a>, field: &'a Field) -> Parsed {
        let signs = if draft.line.takes_signs_at(draft.next) { NEG | ABS } else { 0 };
        let wide = if self.0 == ValueType::F64 { LIT64 } else { 0 };
        let Some(arg) = draft.peek().filter(|arg| arg.modifiers & !(LIT | wide | signs) == 0) else {
            return Ok(false);
        };
        let Some((number, _)) = number_of(arg, draft.line.text, draft.line.symbols, true)? else { return Ok(false) };
        let folded = if arg.modifiers & signs == 0 { Some(number) } else { fold(draft, number, arg.modifiers, self.0) };
        let (Some(number), width) = (folded, constant::width(self.0)) else { return Ok(false) };
        let bits = match number {
            Number::Float(float) => constant::narrow(float, self.0),
            Number::Integer(integer) if width == 64 && constant::fits(integer, 32) && arg.modifiers != LIT64 => {
                Some((integer as u64) << 32)
            }
            Number::Integer(integer) => {
                constant::fits(integer, width).then_some(integer as u64 & u64::MAX >> (64 - width))
            }
        };
        let bits = bits.ok_or_else(|| does_not_fit(draft.peek_text(), self.0, number, arg))?;
        let code = claim_literal(draft, field, bits, width.div_ceil(32) as u8);
        draft.next += 1;
        draft.fill(field, code)
    }

    fn print(&self, instruction: &Instruction, _: &Field, out: &mut Text) {
        match instruction.literal {
            literal if self.0 != ValueType::F64 => out.push_hex(literal),
            literal if literal as u32 == 0 => out.push_hex(literal >> 32),
            literal if literal >> 32 == 0 => constant::print_forced("lit64(", literal, out),
            literal => out.push_hex(literal),
        }
    }

    fn prints_from_own_bits(&self, _: &Field) -> bool {
        false
    }

    fn meaning(&self, instruction: &Instruction, _: &Field) -> String {
        constant::literal_meaning(constant::WIDE_LITERAL_CODE, instruction.literal, self.0)
    }

    fn describe(&self, _: &Family, field: &Field, _: &Chip) -> Description {
        let about = format!(
            "A literal that is always present, read as {}. A source may name the same value.",
            constant::type_name(self.0)
        );
        Description::new(Category::Immediate, &field.name, about)
    }
}

struct BranchTarget;

impl OperandKind for BranchTarget {
    fn parse(&self, draft: &mut Draft, field: &Field) -> Parsed {
        let Some(arg) = draft.peek().filter(|arg| arg.modifiers == 0) else { return Ok(false) };
        let value = match arg.kind {
            ArgKind::Integer(value) => Some(value),
            ArgKind::Word => draft.line.symbols.lookup(draft.peek_text()),
            _ => None,
        };
        let (Some(Value { number: address, labels: 1, section, .. }), Some(here)) =
            (value, draft.line.symbols.lookup("."))
        else {
            return draft.fill_from_integer(field, -0x8000..=0xffff);
        };
        draft.next += 1;
        if section != here.section {
            if matches!(arg.kind, ArgKind::Word) && draft.line.symbols.relocate(arg.span(), FixupKind::Branch) {
                return draft.fill(field, 0);
            }
            return Err(Diagnostic::new(
                Code::Relocation,
                arg.span(),
                "a branch to another section takes a label alone",
            ));
        }
        let distance = address.wrapping_sub(here.number).wrapping_sub(4);
        if distance % 4 != 0 {
            return Err(Diagnostic::new(
                Code::InvalidValue,
                arg.span(),
                "a branch's target must be a whole number of dwords away",
            ));
        }
        draft.fill(
            field,
            in_range(distance / 4, "a branch's distance in dwords", -0x8000..=0x7fff, arg.span())? & 0xffff,
        )
    }

    fn print(&self, instruction: &Instruction, field: &Field, out: &mut Text) {
        out.push_decimal(instruction.value(field));
    }

    fn meaning(&self, instruction: &Instruction, field: &Field) -> String {
        let dwords = instruction.value(field) as i16;
        format!(
            "{} {} the next instruction",
            counted(dwords.unsigned_abs(), "dword"),
            if dwords < 0 { "before" } else { "after" }
        )
    }

    fn describe(&self, _: &Family, _: &Field, _: &Chip) -> Description {
        Description::new(
            Category::Immediate,
            "label",
            "A label, or a signed 16-bit distance in dwords from the next instruction.",
        )
    }

    fn sample(&self, _: &Family, _: &Chip) -> u32 {
        4
    }

    fn is_branch_target(&self) -> bool {
        true
    }
}

/// Which operands `s_set_gpr_idx_on` indexes.
struct IndexMode;

const INDEXED: [&str; 4] = ["SRC0", "SRC1", "SRC2", "DST"];

fn indexed_operands(mode: u32) -> Vec<&'static str> {
    numbered(&INDEXED).filter(|(_, bit)| mode >> bit & 1 != 0).map(|(name, _)| name).collect()
}

impl OperandKind for IndexMode {
    fn parse(&self, draft: &mut Draft, field: &Field) -> Parsed {
        let Some(mut inside) = draft.take_call("gpr_idx") else { return draft.fill_from_integer(field, 0..=15) };
        let mut mode = 0;
        while mode == 0 && !inside.cursor.is_done() || inside.cursor.eat(b',') {
            let span = inside.cursor.next_span();
            let bit = 1 << inside.choice("an operand that can be indexed", numbered(&INDEXED))?;
            if mode & bit != 0 {
                return Err(Diagnostic::new(Code::InvalidValue, span, "this operand is named twice"));
            }
            mode |= bit;
        }
        inside.cursor.expect_end()?;
        draft.fill(field, mode)
    }

    fn print(&self, instruction: &Instruction, field: &Field, out: &mut Text) {
        match instruction.value(field) {
            mode @ 16.. => out.push_hex(mode),
            mode => out.extend(["gpr_idx(", &indexed_operands(mode).join(","), ")"]),
        }
    }

    fn meaning(&self, instruction: &Instruction, field: &Field) -> String {
        match &indexed_operands(instruction.value(field))[..] {
            [] => "no operand is indexed".to_owned(),
            operands => format!("later vector instructions add the index to their {}", listed(operands, "and")),
        }
    }

    fn describe(&self, _: &Family, _: &Field, _: &Chip) -> Description {
        let rows =
            numbered(&INDEXED).map(|(name, bit)| (1 << bit, name, format!("{} is indexed", name.to_lowercase())));
        let about = "Which operands of later vector instructions have the index added to their register number; or a number from 0 to 15.";
        Description::new(Category::Immediate, "gpr_idx(SRC0,SRC1,SRC2,DST)", about).with_values(rows)
    }

    fn sample(&self, _: &Family, _: &Chip) -> u32 {
        1
    }
}

/// The operand of `s_version`.
struct Version;

const VERSIONS: [(&str, u32); 4] =
    [("UC_VERSION_GFX7", 0), ("UC_VERSION_GFX10", 4), ("UC_VERSION_GFX11", 6), ("UC_VERSION_GFX12", 9)];
const VERSION_BITS: [(&str, u32); 3] =
    [("UC_VERSION_W64_BIT", 0x2000), ("UC_VERSION_W32_BIT", 0x4000), ("UC_VERSION_MDP_BIT", 0x8000)];

/// The value of one of the symbols that the assembler defines for `s_version`.
pub(crate) fn version_symbol(name: &str) -> Option<u32> {
    VERSIONS.iter().chain(&VERSION_BITS).find(|(symbol, _)| symbol.eq_ignore_ascii_case(name)).map(|&(_, value)| value)
}

impl OperandKind for Version {
    fn parse(&self, draft: &mut Draft, field: &Field) -> Parsed {
        draft.fill_from_integer(field, Plain::Hex.range(field))
    }

    fn print(&self, instruction: &Instruction, field: &Field, out: &mut Text) {
        let value = instruction.value(field);
        if value & 0x1f00 != 0 {
            return out.push_hex(value);
        }
        let flags = VERSION_BITS.iter().filter(|(_, bit)| value & bit != 0);
        out.extend(flags.clone().skip(1).map(|_| "("));
        match VERSIONS.iter().find(|&&(_, number)| number == value & 0xff) {
            Some((name, _)) => out.push_str(name),
            None => out.push_decimal(value & 0xff),
        }
        for (position, (name, _)) in flags.enumerate() {
            out.extend([if position > 0 { ")|" } else { "|" }, name]);
        }
    }

    fn meaning(&self, instruction: &Instruction, field: &Field) -> String {
        format!("microcode version {}, with flags for tools in the top three bits", instruction.value(field) & 0xff)
    }

    fn describe(&self, _: &Family, _: &Field, _: &Chip) -> Description {
        let rows = VERSIONS.iter().map(|row| (row, "a version")).chain(VERSION_BITS.iter().map(|row| (row, "a flag")));
        Description::new(
            Category::Immediate,
            "version",
            "A 16-bit number for tools: a version, joined to flags with |.",
        )
        .with_values(rows.map(|((name, value), meaning)| (value, name, meaning)))
    }

    fn sample(&self, _: &Family, _: &Chip) -> u32 {
        4
    }
}
