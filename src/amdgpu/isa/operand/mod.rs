//! Operand kinds. Each keeps its parsing, printing, bits and plain-words meaning together.

mod buffer_format;
mod cache;
mod counters;
mod dpp;
mod export;
mod hardware_register;
mod immediate;
mod interpolation;
mod message;
mod modifier;
mod offset;
mod select;
mod source;
mod source_syntax;
mod source_type;
mod source_words;
mod swizzle;
mod wait_event;

pub(crate) use buffer_format::names_by_code as buffer_format_names;
pub(crate) use cache::{bit_name as cache_bit_name, hint_meaning, returns as cache_policy_returns, scope_meaning};
pub(crate) use dpp::FetchInactive;
pub(crate) use export::enable_sources;
pub(crate) use immediate::version_symbol;
pub(crate) use modifier::DIMENSIONS;
pub(crate) use select::{DESTINATION_HIGH, OP_SEL, Select, SelectLayout, is_select, spread_selects};
pub(crate) use source::{InputModifiers, Source, SourceOutlook};
pub(crate) use source_syntax::Accepts;
pub(crate) use source_type::SourceType;

use super::draft::{Draft, Parsed};
use super::family::{Family, Field};
use super::form::Form;
use super::instruction::Instruction;
use crate::amdgpu::chip::Chip;
use crate::amdgpu::syntax::register::Register;
use crate::amdgpu::syntax::text::Text;
use crate::catalog::{Amdgpu, Operand};

pub(crate) enum Kind {
    /// Registers and constants. They are most of all operands, so they are called directly.
    Source(Source),
    Other(&'static dyn OperandKind),
    /// Not written in the text: tied to another operand, or derived from others.
    Hidden,
}

pub(crate) trait OperandKind: Sync {
    /// Reads the operand from the draft's next arguments. `false` means that they are something else.
    fn parse<'a>(&self, draft: &mut Draft<'a>, field: &'a Field) -> Parsed;

    /// Prints nothing where the text leaves the operand out.
    fn print(&self, instruction: &Instruction, field: &Field, out: &mut Text);

    /// Whether a value of 0 always prints nothing, which spares the printer a call for most modifiers.
    fn hides_zero(&self, _form: &Family, _field: &Field) -> bool {
        false
    }

    /// False if its text needs more than its own bits, or for a list, those of its elements.
    fn prints_from_own_bits(&self, _field: &Field) -> bool {
        true
    }

    /// All that its text and its tests take from the form, if that is known. Operands of one class that agree in this
    /// share a table of texts, which may then be larger.
    fn outlook(&self, _form: &Form, _chip: &Chip) -> Option<[bool; 2]> {
        None
    }

    /// What its value does, in plain words.
    fn meaning(&self, instruction: &Instruction, field: &Field) -> String;

    fn describe(&self, form: &Family, field: &Field, chip: &Chip) -> Description;

    /// For a kind that packs several fields in its value: the name, mask and meaning of each.
    fn parts(&self, _instruction: &Instruction, _field: &Field) -> Vec<(&'static str, u32, String)> {
        Vec::new()
    }

    /// For a kind that packs the counts of a wait: each counter that is waited for, with its count.
    fn counts(&self, _instruction: &Instruction, _field: &Field) -> Option<Vec<(&'static str, u32)>> {
        None
    }

    /// False for a modifier that the record has but the GPU refuses.
    fn is_on_gpu(&self, _form: &Family, _field: &Field, _chip: &Chip) -> bool {
        true
    }

    /// Its value when the text leaves it out.
    fn default(&self) -> u32 {
        0
    }

    /// For a kind that has bits which mean nothing: the test that decoded bits mean something.
    fn validity(&self, _form: &Family, _chip: &Chip) -> Option<&dyn Validity> {
        None
    }

    /// The bits of its value that its text can say.
    fn spelt_bits(&self, _form: &Family, _field: &Field, _chip: &Chip) -> u32 {
        u32::MAX
    }

    /// For a kind whose text may stand for another value, even within those bits: the test that it does not.
    fn exactness(&self, _form: &Family, _chip: &Chip) -> Option<&dyn Validity> {
        None
    }

    /// For a kind that may name a register.
    fn register(&self, _instruction: &Instruction, _field: &Field) -> Option<Register> {
        None
    }

    fn as_select(&self) -> Option<Select> {
        None
    }

    fn is_branch_target(&self) -> bool {
        false
    }

    /// A value that suits an example.
    fn sample(&self, _form: &Family, _chip: &Chip) -> u32 {
        self.default()
    }
}

pub(crate) trait Validity: Sync {
    fn is_valid(&self, instruction: &Instruction, field: &Field) -> bool;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Category {
    /// Registers only.
    Register,
    /// Registers or constants.
    Source,
    /// A number, perhaps with a symbolic spelling, in an operand's place.
    Immediate,
    /// Follows the operands, by name.
    Modifier,
}

/// What may stand in one place of a line, on one GPU.
#[derive(Debug, Clone)]
pub struct Description {
    pub category: Category,
    /// How it is written: `offset:N`.
    pub syntax: String,
    /// What it takes, its range included, in a sentence or two.
    pub about: String,
    pub values: Vec<EncodedValue>,
}

/// A row of an operand's table of values.
#[derive(Debug, Clone)]
pub struct EncodedValue {
    /// The field's value or range of values: `106`, `256–511`.
    pub code: String,
    pub text: String,
    pub meaning: String,
}

impl Description {
    fn new(category: Category, syntax: impl Into<String>, about: impl Into<String>) -> Self {
        Self { category, syntax: syntax.into(), about: about.into(), values: Vec::new() }
    }

    fn not_on(chip: &Chip, syntax: &str) -> Self {
        Self::new(Category::Modifier, syntax, format!("Not available on {}.", chip.name))
    }

    fn with_values<C: ToString, T: ToString, M: ToString>(mut self, rows: impl IntoIterator<Item = (C, T, M)>) -> Self {
        let row = |(code, text, meaning): (C, T, M)| EncodedValue {
            code: code.to_string(),
            text: text.to_string(),
            meaning: meaning.to_string(),
        };
        self.values.extend(rows.into_iter().map(row));
        self
    }
}

/// The kind of a written operand; `None` for a class that this program does not know.
pub(crate) fn kind_of(isa: &Amdgpu, operand: &Operand, field: &Field, form: &Family, chip: &Chip) -> Option<Kind> {
    let class = isa.classes[operand.class].name.as_str();
    Some(Kind::Other(match class {
        "VReg32OrOff" => &export::ExportSource,
        "ExpTgt" => &export::ExportTarget,
        _ if operand.registers.is_some() || class == "SplitBarrier" => {
            return Some(Kind::Source(Source::new(isa, operand, field, form, chip)));
        }
        "CPol" => &cache::CachePolicy { returning: None },
        "CPol_GLC" => &cache::CachePolicy { returning: Some(true) },
        "CPol_NonGLC" => &cache::CachePolicy { returning: Some(false) },
        "Offset" | "FlatOffset" => &offset::VectorOffset,
        "SMEMOffset" | "SMRDOffset8" | "SMRDLiteralOffset" => &offset::ScalarOffset,
        "SMEMOffsetMod" | "OptSMEMOffsetMod" => &offset::NamedScalarOffset,
        "FORMAT" => &buffer_format::BufferFormat,
        "Swizzle" => &swizzle::Swizzle,
        "DPPCtrl" => &dpp::DppControl,
        "DPP8" => &dpp::Dpp8,
        "DppBoundCtrl" => &dpp::BoundControl,
        "DppFI" if field.width() > 1 => &dpp::FetchInactive::DPP8,
        "DppFI" => &dpp::FetchInactive::DPP16,
        "OpSel" => &Select::OpSel,
        "OpSelHi" => &Select::OpSelHi,
        "NegLo" => &Select::NegLo,
        "NegHi" => &Select::NegHi,
        "SWaitCnt" | "WaitCnt" => &counters::WaitCounts,
        "DepCtr" => &counters::DependencyCounts,
        "SDelayALU" => &counters::AluDelay,
        "WaitEvent" => &wait_event::WaitEvent,
        "Hwreg" => &hardware_register::HardwareRegister,
        "SendMsg" => &message::Message,
        "InterpAttr" => &interpolation::Attribute,
        "InterpAttrChan" => &interpolation::Channel,
        "InterpSlot" => &interpolation::Parameter,
        _ => immediate::kind_of(class, &operand.type_name).or_else(|| modifier::kind_of(class, form, chip))?,
    }))
}
