//! PTX as LLVM's NVPTX back end prints it. PTX is text: it has no encodings.

use serde::{Deserialize, Serialize};

use super::ptx_targets::TargetFacts;
use super::{Catalog, Section};

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Ptx {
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
    pub fn ptx(&self) -> &Ptx {
        self.section().expect("every catalog has PTX")
    }
}

impl Ptx {
    /// The types and modifiers that a form's opcode can have after its name, without their dots.
    pub fn words(&self, form: &Form) -> Vec<String> {
        let modifiers = form.modifiers.iter().map(|&modifier| &self.modifiers[modifier as usize]);
        let (whole, partial): (Vec<_>, Vec<_>) = modifiers.partition(|modifier| modifier.placeholder.contains('.'));
        let fixed =
            whole.iter().fold(form.opcode.clone(), |opcode, modifier| opcode.replace(&modifier.placeholder, ""));
        let mut words: Vec<String> = fixed.split('.').skip(1).map(String::from).collect();
        for Modifier { placeholder, spellings } in partial {
            let filled = |word: &String| spellings.iter().map(|it| word.replace(placeholder, it)).collect::<Vec<_>>();
            words = words.iter().flat_map(filled).collect();
            // `<kind><bits>` spells more than there is: loads and stores have no float narrower than 32 bits.
            words.retain(|word| fixed.contains(word.as_str()) || !matches!(word.as_str(), "f8" | "f16"));
        }
        words.extend(whole.iter().flat_map(|it| &it.spellings).flat_map(|it| it.split('.').skip(1)).map(String::from));
        words.retain(|word| !word.is_empty() && !word.contains('<'));
        words.sort();
        words.dedup();
        words
    }

    pub fn requirement(&self, form: &Form) -> &Requirement {
        &self.requirements[form.requirement as usize]
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PtxTarget {
    /// `sm_90a`.
    pub name: String,
    /// The first PTX version that knows the target, times ten.
    pub least_ptx: u32,
}

/// All that is printed under one opcode's first word, such as `fma`.
#[derive(Debug, Serialize, Deserialize)]
pub struct PtxName {
    pub name: String,
    /// Sorted by opcode.
    pub forms: Vec<Form>,
}

/// One instruction record.
#[derive(Debug, Serialize, Deserialize)]
pub struct Form {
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
pub struct PtxOperand {
    pub name: String,
    /// LLVM's register class or operand type.
    pub class: String,
    pub is_register: bool,
    pub is_output: bool,
}

/// A part of an opcode that an operand of the record chooses.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Modifier {
    /// As it stands in [`Form::opcode`].
    pub placeholder: String,
    /// Empty when they are not known.
    pub spellings: Vec<String>,
}

impl Modifier {
    /// Whether the placeholder stands for more than it shows.
    pub fn has_choices(&self) -> bool {
        self.spellings != [self.placeholder.trim_matches(['{', '}'])]
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WordKind {
    Type,
    PackedType,
    Vector,
    Modifier,
}

impl WordKind {
    pub fn of(word: &str) -> Self {
        let without_digits = word.replace(|c: char| c.is_ascii_digit(), "");
        match without_digits.as_str() {
            "pred" => Self::Type,
            _ if without_digits == word => Self::Modifier,
            "b" | "s" | "u" | "f" | "bf" | "tf" | "em" | "uem" => Self::Type,
            "bx" | "sx" | "ux" | "fx" | "bfx" | "emx" | "uemx" | "sfx" | "bx_p" => Self::PackedType,
            "v" => Self::Vector,
            _ => Self::Modifier,
        }
    }

    /// Packed or not.
    pub fn is_type(self) -> bool {
        matches!(self, Self::Type | Self::PackedType)
    }
}

/// What a record's predicates ask of the target.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Requirement {
    /// The targets that pass, as indices into [`Ptx::targets`].
    pub targets: Vec<u32>,
    /// The first PTX version that knows a target and passes on it, times ten; none if that is any version.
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

/// What to tell someone who gives a PTX target where code is encoded or decoded.
pub const NO_ENCODING: &str =
    "PTX has no binary encoding, so there is nothing to encode or decode: NVIDIA's tools compile its text.";

/// Whether a GPU's name is one of NVIDIA's: `sm_90a`, `compute_80`, `H100`, or `ptx` itself.
pub fn is_ptx_target(name: &str) -> bool {
    let name = name.trim().to_lowercase();
    let number = name.strip_prefix("sm").or(name.strip_prefix("compute")).unwrap_or_default();
    number.trim_start_matches(['_', '-']).starts_with(|c: char| c.is_ascii_digit())
        || ["ptx", "nvptx"].iter().any(|start| name.starts_with(start))
        || TargetFacts::of_product(&name).is_some()
}

/// `7.8` for 78.
pub fn version_text(version: u32) -> String {
    format!("{}.{}", version / 10, version % 10)
}
