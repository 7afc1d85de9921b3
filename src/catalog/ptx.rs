//! PTX as LLVM's NVPTX back end prints it. PTX is text: it has no encodings.

use serde::{Deserialize, Serialize};

use super::{Catalog, Section};

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Ptx {
    /// Oldest first.
    pub targets: Vec<PtxTarget>,
    /// Sorted by name.
    pub names: Vec<PtxName>,
    /// Records that print a directive, a comment or a piece of a statement, and no instruction.
    pub fragments: Vec<Form>,
    pub requirements: Vec<Requirement>,
    pub modifiers: Vec<Modifier>,
}

impl Section for Ptx {
    const NAME: &'static str = "ptx";
    const VERSION: u32 = 1;
}

impl Catalog {
    pub(crate) fn ptx(&self) -> &Ptx {
        self.section().expect("every catalog has PTX")
    }
}

impl Ptx {
    pub fn name(&self, name: &str) -> Option<&PtxName> {
        self.names.iter().find(|candidate| candidate.name == name)
    }

    pub fn requirement(&self, form: &Form) -> &Requirement {
        &self.requirements[form.requirement as usize]
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct PtxTarget {
    /// `sm_90a`.
    pub name: String,
    /// The first PTX version that knows the target, times ten.
    pub least_ptx: u32,
}

/// All that is printed under one opcode's first word, such as `fma`.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct PtxName {
    pub name: String,
    /// Sorted by opcode.
    pub forms: Vec<Form>,
}

/// One instruction record.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Form {
    /// An index into the PTX records.
    pub record: u32,
    /// With optional modifiers in braces, as NVIDIA's manual writes them: `fma.rn{.ftz}.f32`.
    pub opcode: String,
    /// What follows the opcode: `dst, a, b, c`.
    pub arguments: String,
    /// Every statement, where the record prints more than the opcode and its arguments.
    pub sequence: Option<String>,
    pub operands: Vec<PtxOperand>,
    /// Indices into [`Ptx::modifiers`].
    pub modifiers: Vec<u32>,
    /// An index into [`Ptx::requirements`].
    pub requirement: u32,
    /// True when the record states no requirement, and this is the one under which LLVM's patterns select it.
    pub is_requirement_from_patterns: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct PtxOperand {
    pub name: String,
    /// LLVM's register class or operand type.
    pub class: String,
    pub is_register: bool,
    pub is_output: bool,
}

/// A part of an opcode that an operand of the record chooses.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Modifier {
    /// As it stands in [`Form::opcode`].
    pub placeholder: String,
    /// Empty when they are not known.
    pub spellings: Vec<String>,
}

/// What a record's predicates ask of the target.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Requirement {
    /// The targets that pass, as indices into [`Ptx::targets`].
    pub targets: Vec<u32>,
    /// The first PTX version that passes on some target, times ten, where the predicates bound it.
    pub least_ptx: Option<u32>,
    /// The first target that passes only up to some PTX version, and that version.
    pub withdrawn: Option<(u32, u32)>,
    /// Predicates that are not understood. With any, the rest is only a lower bound.
    pub unknown: Vec<String>,
}

impl Requirement {
    /// Whether it states nothing, which does not prove that every target has the instruction.
    pub fn is_empty(&self, targets: &[PtxTarget]) -> bool {
        self.targets.len() == targets.len() && self.least_ptx.is_none() && self.unknown.is_empty()
    }

    pub fn admits_all_of(&self, other: &Self) -> bool {
        self.least_ptx <= other.least_ptx && other.targets.iter().all(|target| self.targets.contains(target))
    }
}

/// `7.8` for 78.
pub(crate) fn version_text(version: u32) -> String {
    format!("{}.{}", version / 10, version % 10)
}
