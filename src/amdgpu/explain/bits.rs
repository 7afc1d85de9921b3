//! Every bit of a decoded instruction with its field and meaning, and its text as tokens tied to those bits.

use std::borrow::Cow;
use std::ops::Range;

use crate::amdgpu::disasm::Decoded;
use crate::amdgpu::isa::form::{Field, Form};
use crate::amdgpu::isa::instruction::Instruction;
use crate::amdgpu::isa::operand::{
    Category, DESTINATION_HIGH, InputModifiers, Kind, OP_SEL, Select, SourceType, cache_bit_name, cache_policy_returns,
    hint_meaning, scope_meaning,
};
use crate::amdgpu::isa::slot::Slot;
use crate::amdgpu::syntax::constant;
use crate::amdgpu::syntax::register::ACCUMULATOR;
use crate::amdgpu::syntax::text::{Text, bit_ranges, range_text};
use crate::catalog::{Flag, FormatField, FormatLayout, Variant};
use crate::wording::listed;

/// Some bits of an instruction that mean one thing.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct BitField {
    pub name: String,
    /// `(high, low)` ranges, the most significant part of the value first.
    pub bits: Vec<(u8, u8)>,
    pub value: u64,
    pub meaning: String,

    /// The instruction does not use it.
    pub is_ignored: bool,
}

/// A mnemonic or an operand in the text. What lies between tokens is punctuation.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Token {
    /// Bytes of the text.
    pub span: Range<usize>,
    pub kind: TokenKind,

    /// The names of the [`BitField`]s that hold it, its own first.
    pub fields: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum TokenKind {
    Mnemonic,
    Register,
    Constant,
    Modifier,
}

impl BitField {
    pub fn each_bit(&self) -> impl Iterator<Item = u8> + '_ {
        self.bits.iter().flat_map(|&(high, low)| (low..=high).rev())
    }

    /// `15:14, 3:0`.
    pub fn bits_text(&self) -> String {
        Vec::from_iter(self.bits.iter().map(range_text)).join(", ")
    }

    /// In hex, unless it is one digit.
    pub fn value_text(&self) -> String {
        if self.value < 10 { self.value.to_string() } else { format!("{:#x}", self.value) }
    }
}

/// What one bit of an instruction is.
#[derive(Clone)]
struct Owner<'t> {
    name: Cow<'t, str>,
    /// Its rank within the field; a higher one is more significant.
    rank: u8,
    /// The operand that it belongs to, and which bit of that operand's value it is.
    operand: Option<(&'t Field, u32)>,
    is_fixed: bool,
}

struct Explainer<'a, 't> {
    decoded: &'a Decoded<'t>,
    instruction: &'a Instruction<'t>,
    form: &'t Form,
    format: Option<&'static FormatLayout>,
}

impl<'a, 't> Explainer<'a, 't> {
    fn new(decoded: &'a Decoded<'t>) -> Option<Self> {
        let (isa, instruction) = (decoded.target.isa(), decoded.instruction()?);
        let form = instruction.form;
        let (name, gpu) = (isa.format_of(&isa.records[form.record]), &isa.gpus[instruction.chip.gpu]);
        let bits = decoded.bytes().iter().take(16).rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte));
        let format = FormatLayout::identify(bits, gpu).filter(|format| format.name == name);
        Some(Self { decoded, instruction, form, format: format.or_else(|| FormatLayout::find(name, gpu)) })
    }

    /// The format's field at a bit, and the bit's rank in it.
    fn format_field(&self, bit: u8) -> Option<(&'static FormatField, u8)> {
        self.format?.fields.iter().find_map(|field| {
            let run = field.bits.iter().position(|&(high, low)| (low..=high).contains(&bit))?;
            let below: u8 = field.bits[run + 1..].iter().map(|(high, low)| high - low + 1).sum();
            Some((field, below + bit - field.bits[run].1))
        })
    }

    fn is_tensor_transfer(&self) -> bool {
        self.form.has(Flag::TensorCount) && !self.form.has(Flag::Salu)
    }

    fn has_scales(&self) -> bool {
        self.form.field(Slot::ScaleSrc0).is_some()
    }

    /// The source that a `_modifiers` operand belongs to.
    fn modified_by(&self, modifiers: &Field) -> Option<&'t Field> {
        self.form.field_named(modifiers.name.strip_suffix("_modifiers")?)
    }

    fn operand_bit(&self, bit: u8, field: &'t Field, index: u32) -> Owner<'t> {
        let named =
            |name: &'t str, rank| Owner { name: name.into(), rank, operand: Some((field, index)), is_fixed: false };
        if let Some(source) = self.modified_by(field) {
            let is_integer = source.source().is_some_and(|source| source.wrapped_in == InputModifiers::Integer);
            return match self.format_field(bit) {
                Some((own, rank)) if ["abs", "neg", "op_sel"].iter().any(|start| own.name.starts_with(start)) => {
                    named(own.name, rank)
                }
                _ => {
                    let effect = if is_integer {
                        "sext"
                    } else if index == 1 {
                        "abs"
                    } else {
                        "neg"
                    };
                    Owner { name: format!("{}_{effect}", source.name).into(), ..named("", 0) }
                }
            };
        }
        match field.name.as_str() {
            "cpol" => cache_bit_name(self.form, self.instruction.chip, index)
                .map_or_else(|| self.open_bit(bit), |(name, _)| named(name, index as u8)),
            // LLVM keeps these bits in another operand; the manuals make each a field.
            name if name == "r128" || 1 << index == ACCUMULATOR && field.source().is_some() => {
                match self.format_field(bit) {
                    Some((own, rank)) if ["r128", "a16", "acc", "acc_cd"].contains(&own.name) => named(own.name, rank),
                    _ => self.open_bit(bit),
                }
            }
            name => named(name, index as u8),
        }
    }

    /// A bit that no operand has: fixed by the record, or left open.
    fn open_bit(&self, bit: u8) -> Owner<'t> {
        let isa = self.decoded.target.isa();
        let is_fixed = isa.shapes[isa.records[self.form.record].shape]
            .fixed
            .checked_shr(bit.into())
            .is_some_and(|fixed| fixed & 1 != 0);
        let (name, rank) = match self.format_field(bit).map(|(field, rank)| (field.name, rank)) {
            Some(("src0", rank)) if self.form.variant == Variant::Dpp => ("dpp", rank),
            Some(("src0", rank)) if self.form.variant == Variant::Sdwa => ("sdwa", rank),
            // An operand of that name lies elsewhere, or takes only part of the field.
            Some((name, _)) if self.form.field_named(name).is_some_and(|field| field.placed != 0) => ("unused", bit),
            Some(found) => found,
            None => ("unused", bit),
        };
        Owner { name: name.into(), rank, operand: None, is_fixed }
    }

    fn owners(&self) -> Vec<Owner<'t>> {
        let (form, length) = (self.form, self.decoded.bytes().len() as u8 * 8);
        let literal = length - 32 * self.instruction.literal_dwords;
        let owner = |bit: u8| match form.runs.iter().find(|run| (run.at..run.at + run.width).contains(&bit)) {
            _ if bit >= literal => Owner { name: "literal".into(), rank: bit, operand: None, is_fixed: false },
            Some(run) => {
                self.operand_bit(bit, &form.fields[usize::from(run.operand)], (run.from + bit - run.at).into())
            }
            None => self.open_bit(bit),
        };
        (0..length).map(owner).collect()
    }

    fn literal_meaning(&self) -> String {
        let instruction = self.instruction;
        let meaning = |field: &Field| match &field.kind {
            Kind::Source(source) if instruction.is_literal(instruction.value(field)) => {
                let read_as = SourceType::of(self.form, field, source.constants?.value_type).value_type;
                Some(constant::literal_meaning(instruction.value(field), instruction.literal, read_as))
            }
            Kind::Other(kind) if field.placed == 0 && field.name.starts_with("imm") => {
                Some(kind.meaning(instruction, field))
            }
            _ => None,
        };
        self.form.fields.iter().find_map(meaning).unwrap_or_default()
    }

    /// For `abs`, `neg` and the like: the operands whose bit is set, and what that does.
    fn modifier_meaning(&self, name: &str, owners: &[&Owner]) -> String {
        let is_set = |&(field, index): &(&Field, u32)| self.instruction.value(field) >> index & 1 != 0;
        let operand_name = |(field, index): (&Field, u32)| match name {
            "op_sel" if 1 << index == DESTINATION_HIGH => "the destination".to_owned(),
            "op_sel" | "op_sel_hi" if self.has_scales() => {
                format!("scale_{}", field.name.trim_end_matches("_modifiers"))
            }
            _ => field.name.trim_end_matches("_modifiers").to_owned(),
        };
        let set = listed(owners.iter().rev().filter_map(|owner| owner.operand).filter(is_set).map(operand_name), "and");
        let selects = self.form.fields.iter().filter_map(|field| {
            if let Kind::Other(kind) = field.kind { kind.as_select().zip(Some(field)) } else { None }
        });
        let about = selects
            .into_iter()
            .find(|(select, _)| select.name() == name)
            .map(|(select, field)| crate::amdgpu::isa::operand::OperandKind::meaning(&select, self.instruction, field));
        match (about, name.rsplit('_').next()) {
            (Some(about), _) => format!("set for {}; {about}", if set.is_empty() { "none" } else { &set }),
            _ if set.is_empty() => "off".to_owned(),
            (_, Some("abs" | "hi")) => format!("takes the absolute value of {set}"),
            (_, Some("sext")) => format!("sign-extends {set}"),
            (_, Some("sel")) => format!("picks the high half of {set}"),
            _ => format!("negates {set}"),
        }
    }

    fn operand_meaning(&self, name: &str, field: &Field, value: u64, owners: &[&Owner]) -> String {
        let instruction = self.instruction;
        match (&field.kind, name) {
            _ if self.modified_by(field).is_some() => self.modifier_meaning(name, owners),
            (_, "acc" | "acc_cd") => self.fixed_meaning(name, value),
            (_, "th") => hint_meaning(instruction, field).to_owned(),
            (_, "scope") => scope_meaning(instruction, field),
            _ if field.slot == Slot::Cpol => {
                let about = owners
                    .iter()
                    .find_map(|owner| cache_bit_name(self.form, instruction.chip, owner.operand?.1))
                    .map_or("", |(_, about)| about);
                if value != 0 { about.to_owned() } else { format!("off; when set: {about}") }
            }
            (_, "r128") if self.is_tensor_transfer() => NOT_USED.to_owned(),
            (Kind::Source(source), _) if self.is_tensor_transfer() => {
                let group = name.trim_start_matches("vaddr");
                format!("{}, with group {group} of the tensor's descriptor", source.meaning(instruction, field))
            }
            (Kind::Source(source), "vdst") if !field.is_result && self.form.has(Flag::AsyncCount) => {
                format!("{}, with the address in LDS", source.meaning(instruction, field))
            }
            (Kind::Source(source), _) => source.meaning(instruction, field),
            (Kind::Other(kind), _) if value == 0 && !kind.is_on_gpu(self.form, field, instruction.chip) => {
                NOT_USED.to_owned()
            }
            (Kind::Other(kind), _) => kind.meaning(instruction, field),
            (Kind::Hidden, "en") => "a bit for each source that is exported".to_owned(),
            (Kind::Hidden, _) => NOT_USED.to_owned(),
        }
    }

    fn fixed_meaning(&self, name: &str, value: u64) -> String {
        let isa = self.decoded.target.isa();
        let record = &isa.records[self.form.record];
        let switch = |on: &str, off: &str| if value != 0 { on } else { off }.to_owned();
        let file = |bit: u8| if value >> bit & 1 != 0 { "AGPRs" } else { "VGPRs" };
        let variant = self.format.and_then(|format| format.variant.as_ref());
        match name {
            "encoding" | "seg" => {
                let variant = variant.map_or_else(String::new, |variant| format!(", here as {}", variant.name));
                format!("marks the {} format{variant}", isa.format_of(record))
            }
            "op" => format!("the opcode of {}", self.form.mnemonic),
            "opy" => format!("the opcode of {}", record.second.map_or("", |(second, _)| isa.name(second))),
            "acc" if variant.is_some() => format!("A is in {}, and B in {}", file(0), file(1)),
            "acc"
                if self.form.fields.iter().any(|field| field.source().is_some_and(|source| source.registers.agprs)) =>
            {
                format!("the data is in {}", file(0))
            }
            "acc_cd" if self.form.field(Slot::Idx).is_some() => format!("D is in {}", file(0)),
            "acc_cd" => format!("C and D are in {}", file(0)),
            "scale_op" => format!("each scale serves {} values", if value == 5 { 32 } else { 16 }),
            "abid" if value == 1 && self.has_scales() => "marks the scaled form".to_owned(),
            "prefix" => "marks the two dwords that load the scales".to_owned(),
            "literal" => self.literal_meaning(),
            "dpp" => "a DPP dword follows, which holds src0".to_owned(),
            "sdwa" => "an SDWA dword follows, which holds src0".to_owned(),
            "offen" => switch("vaddr holds an offset", "vaddr holds no offset"),
            "idxen" => switch("vaddr holds an index", "vaddr holds no index"),
            "addr64" => switch("vaddr holds a 64-bit address", "vaddr holds no 64-bit address"),
            "lds" => switch("the data goes between memory and LDS", "the data is in registers"),
            "vaddr2" | "vaddr3" if self.is_tensor_transfer() => "null: the descriptor has only two groups".to_owned(),
            "tfe" if !self.is_tensor_transfer() => {
                switch("one more dword says whether the fetch failed", "no status dword is returned")
            }
            "gds" => switch("uses the global data share", "uses LDS"),
            "imm" => switch("the offset is a number", "the offset field names a register or a literal"),
            "soe" => switch("soffset is added too", "soffset is not used"),
            "sve" if isa.format_of(record).ends_with("SCRATCH") => switch("vaddr is used", "vaddr is not used"),
            "nsa" => switch(
                "more dwords follow, with one address register in each byte",
                "the address registers are consecutive",
            ),
            "done" => switch("the last export of its kind", "not the last export"),
            "row_en" => switch("M0 gives the row", "no row is given"),
            "glc" | "sc0" if self.form.traits.is_atomic => {
                switch("the atomic returns the old value", "the atomic returns nothing")
            }
            "saddr" | "soffset" if value != 0 => "no scalar register is added".to_owned(),
            "vdst" if value != 0 && self.form.behaviour.writes.iter().any(|name| name == "exec") => {
                "the result goes to EXEC".to_owned()
            }
            _ => NOT_USED.to_owned(),
        }
    }

    fn fields(&self) -> Vec<BitField> {
        let (owners, bytes) = (self.owners(), self.decoded.bytes());
        let mut groups: Vec<(&str, Vec<(u8, &Owner)>)> = Vec::new();
        for (bit, owner) in (0..).zip(&owners) {
            match groups.iter_mut().rfind(|(name, _)| *name == owner.name) {
                Some((_, members)) => members.push((bit, owner)),
                None => groups.push((&owner.name, vec![(bit, owner)])),
            }
        }
        let field = |(name, mut members): (&str, Vec<(u8, &Owner)>)| {
            members.sort_by_key(|&(bit, owner)| std::cmp::Reverse((owner.rank, bit)));
            let value = members
                .iter()
                .fold(0, |value, &(bit, _)| value << 1 | u64::from(bytes[usize::from(bit / 8)] >> (bit % 8) & 1));
            let owners: Vec<_> = members.iter().map(|&(_, owner)| owner).collect();
            let operand = owners.iter().find_map(|owner| owner.operand);
            let meaning = operand.map_or_else(
                || self.fixed_meaning(name, value),
                |(field, _)| self.operand_meaning(name, field, value, &owners),
            );
            let (is_fixed, is_ignored) = (owners.iter().all(|owner| owner.is_fixed), meaning == NOT_USED);
            let meaning = if is_ignored && is_fixed {
                format!("not used by this instruction; must be {value:#x}")
            } else {
                meaning
            };
            BitField {
                name: name.to_owned(),
                bits: bit_ranges(members.iter().map(|&(bit, _)| bit)),
                value,
                meaning,
                is_ignored,
            }
        };
        groups.into_iter().map(field).collect()
    }

    fn operand_token(&self, field: &'t Field, span: Range<usize>, owners: &[Owner]) -> Token {
        let instruction = self.instruction;
        let (kind, select) = match &field.kind {
            Kind::Source(source) if source.is_constant(instruction, field) => (TokenKind::Constant, None),
            Kind::Other(kind) => match kind.describe(self.form, field, instruction.chip).category {
                Category::Modifier => (TokenKind::Modifier, kind.as_select()),
                Category::Register => (TokenKind::Register, None),
                _ => (TokenKind::Constant, None),
            },
            _ => (TokenKind::Register, None),
        };
        let wrapper = field
            .source()
            .filter(|source| source.wrapped_in != InputModifiers::None)
            .and_then(|source| source.modifiers);
        let holds = |&(other, index): &(&Field, u32)| match select {
            Some(select) => select.elements(self.form).contains(&Some((other.position(), 1 << index))),
            None if other.position() == field.position() => {
                field.slot != Slot::Cpol || instruction.value(field) >> index & 1 != 0
            }
            None => {
                wrapper == Some(other.position() as u8)
                    && instruction.value(other) & !(OP_SEL | Select::OpSelHi.bit()) & 1 << index != 0
            }
        };
        let mut names: Vec<_> = owners
            .iter()
            .filter_map(|owner| Some((owner.operand.filter(holds)?.0.position() != field.position(), &*owner.name)))
            .collect();
        let is_literal = if field.source().is_some() {
            instruction.is_literal(instruction.value(field))
        } else {
            field.name.starts_with("imm") && field.placed == 0
        };
        names.extend(is_literal.then_some((true, "literal")));
        if field.slot == Slot::Cpol
            && self.form.traits.returns_atomic
            && cache_policy_returns(!instruction.value(field))
        {
            names.extend(cache_bit_name(self.form, instruction.chip, 0).map(|(name, _)| (false, name)));
        }
        names.sort();
        names.dedup();
        Token { span, kind, fields: names.into_iter().map(|(_, name)| name.to_owned()).collect() }
    }

    /// Words that are fixed in the record's syntax: the mnemonics, `offen`, `off`, `vcc`.
    fn word_token(&self, word: &str, span: Range<usize>, owners: &[Owner]) -> Token {
        let (kind, name) = match word {
            _ if span.start == 0 => (TokenKind::Mnemonic, "op"),
            _ if word == self.form.second_mnemonic => (TokenKind::Mnemonic, "opy"),
            "vcc" | "vcc_lo" | "off" | "m0" => (TokenKind::Register, ""),
            _ => (TokenKind::Modifier, word),
        };
        Token {
            span,
            kind,

            fields: owners.iter().any(|owner| owner.name == name).then(|| name.to_owned()).into_iter().collect(),
        }
    }

    fn tokens(&self) -> Vec<Token> {
        let (owners, mut text, mut tokens) = (self.owners(), Text::new(), Vec::new());
        self.instruction.print(&mut text, |field, span| tokens.push(self.operand_token(field, span, &owners)));
        let mut start = 0;
        for word in text.as_str().split(|c: char| !c.is_ascii_alphanumeric() && c != '_') {
            if !word.is_empty() && !tokens.iter().any(|token| token.span.contains(&start)) {
                tokens.push(self.word_token(word, start..start + word.len(), &owners));
            }
            start += word.len() + 1;
        }
        tokens.sort_by_key(|token| token.span.start);
        tokens
    }
}

const NOT_USED: &str = "not used by this instruction";

impl Decoded<'_> {
    /// Fields that cover each bit exactly once, lowest first.
    pub fn fields(&self) -> Vec<BitField> {
        if let Some(explainer) = Explainer::new(self) {
            return explainer.fields();
        }
        let whole = |high| {
            let (value, meaning) = (self.words()[0].into(), "no instruction".to_owned());
            BitField { name: "data".to_owned(), bits: vec![(high, 0)], value, meaning, is_ignored: false }
        };
        (self.bytes().len() as u8 * 8).checked_sub(1).map(whole).into_iter().collect()
    }

    /// The tokens of the text, in order; none for bytes that are no instruction.
    pub fn tokens(&self) -> Vec<Token> {
        Explainer::new(self).map_or_else(Vec::new, |explainer| explainer.tokens())
    }
}

#[cfg(test)]
mod tests {
    use crate::amdgpu::Mode;
    use crate::amdgpu::isa::Target;
    use crate::catalog::Catalog;

    const MFMA: &str = "v_mfma_f32_16x16x16_f16 a[0:3], v[4:5], a[6:7], 1.0";
    const SCALED_MFMA: &str = "v_mfma_scale_f32_16x16x128_f8f6f4 v[0:3], v[4:11], v[12:19], 0, v24, v25 op_sel:[0,1,0]";
    const SCALED_WMMA: &str = "v_wmma_scale16_f32_32x16x128_f4 v[0:15], v[16:31], v[32:39], 0, v[50:51], s[2:3]";
    const TENSOR: &str = "tensor_load_to_lds s[0:3], s[4:11] nv";

    #[test]
    fn a_bit_has_the_name_and_meaning_that_the_manual_gives_it() {
        let catalog = Catalog::embedded();
        for (gpu, line, bit, name, meaning) in [
            ("gfx942", MFMA, 15, "acc_cd", "C and D are in AGPRs"),
            ("gfx942", MFMA, 60, "acc", "A is in VGPRs, and B in AGPRs"),
            ("gfx950", SCALED_MFMA, 12, "op_sel", "set for scale_src1"),
            ("gfx950", SCALED_MFMA, 79, "acc_cd", "C and D are in VGPRs"),
            ("gfx90a", "ds_write_b32 v0, a1", 25, "acc", "the data is in AGPRs"),
            ("gfx942", "buffer_wbl2 sc1", 17, "nt", "not used"),
            ("gfx942", "scratch_load_dword v0, v1, off", 13, "sve", "vaddr is used"),
            ("gfx1100", "global_load_b32 v0, v[0:1], off", 55, "sve", "not used by this instruction"),
            ("gfx1201", "global_load_b32 v0, v[0:1], off", 7, "unused", "not used"),
            ("gfx1201", "s_ceil_f32 s0, 1.5", 32, "literal", "1.5 as floating point"),
            ("gfx1250", SCALED_WMMA, 16, "scale_op", "each scale serves 16 values"),
            ("gfx1250", SCALED_WMMA, 80, "op", "the opcode of v_wmma_scale16_f32_32x16x128_f4"),
            ("gfx1250", TENSOR, 7, "nv", "non-volatile"),
            ("gfx1250", TENSOR, 72, "vaddr1", "s[4:11], with group 1 of the tensor's descriptor"),
            ("gfx1250", "global_load_async_to_lds_b32 v0, v1, s[0:1]", 32, "vdst", "the address in LDS"),
            ("gfx1250", "s_set_vgpr_msb 0x81", 0, "simm16", "v256 in src0, v0 in src1, v0 in src2 and v512 in the"),
            ("gfx1250", "v_cvt_f32_fp8 v0, v1 clamp", 15, "clamp", "E5M3"),
            ("gfx1310", "s_load_b32 s0, s[0:1], s2 scale_offset", 56, "scale_offset", "counts elements"),
        ] {
            let target = Target::new(&catalog, gpu, &Mode::default()).unwrap();
            let fields = target.decode(target.encode(line).unwrap().bytes()).fields();
            let field = fields.iter().find(|field| field.each_bit().any(|own| own == bit)).unwrap();
            assert!(field.name == name && field.meaning.contains(meaning), "{gpu} `{line}`: {field:?}");
        }
    }
}
