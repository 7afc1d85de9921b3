//! The AMDGPU instruction set as data. Parts that records share are stored once and named by id.

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::file::{damaged, too_new};
use super::{
    CatalogError, Decoders, Feature, Flag, Flags, Gpu, GpuId, GpuSet, Id, Predicate, Requirement, RequirementId,
    Section, Table, pages,
};

pub type MnemonicId = Id<Mnemonic>;
pub type RecordId = Id<Record>;
pub type ClassId = Id<OperandClass>;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Amdgpu {
    pub features: Table<Feature>,
    pub predicates: Table<Predicate>,
    pub requirements: Table<Requirement>,
    /// Oldest first.
    pub gpus: Table<Gpu>,
    pub gpu_sets: Table<GpuSet>,
    /// Sorted by name. Holds aliases' names too.
    #[serde(with = "pages")]
    pub mnemonics: Table<Mnemonic>,
    #[serde(with = "pages")]
    pub aliases: Table<Alias>,
    /// Every real record, sorted by LLVM's name for it.
    #[serde(with = "pages::singly")]
    pub records: Table<Record>,
    #[serde(with = "pages::singly")]
    pub shapes: Table<Shape>,
    #[serde(with = "pages")]
    pub operands: Table<Operand>,
    #[serde(with = "pages")]
    pub behaviours: Table<Behaviour>,
    pub images: Table<ImageOperation>,
    #[serde(with = "pages")]
    pub classes: Table<OperandClass>,
    #[serde(with = "pages")]
    pub register_classes: Table<RegisterClass>,
    /// Sorted by mnemonic, then in the assembler's order of preference.
    #[serde(with = "pages")]
    pub rows: Table<MatcherRow>,
    #[serde(with = "pages")]
    pub signatures: Table<Signature>,
    /// Names of formats, decoder namespaces and converters.
    #[serde(with = "pages")]
    pub words: Table<String>,
    pub decoders: Decoders,
    /// Where a `_modifiers` operand keeps sext. Older releases of LLVM use the bit that is neg for floats.
    pub sext_bit: u32,
}

impl Section for Amdgpu {
    const NAME: &'static str = "amdgpu";
    const VERSION: u32 = 3;
    const IS_COMPRESSED: bool = false;

    /// Earlier versions have the same tables, none of them in pages, and nothing that follows from those.
    fn upgrade(version: u32, mut bytes: &[u8]) -> Result<Self, CatalogError> {
        fn next<T: serde::de::DeserializeOwned>(bytes: &mut &[u8]) -> Result<T, CatalogError> {
            let table;
            (table, *bytes) = postcard::take_from_bytes(bytes).map_err(damaged)?;
            Ok(table)
        }
        if version > Self::VERSION {
            return Err(too_new::<Self>(version));
        }
        let tables = Self {
            features: next(&mut bytes)?,
            predicates: next(&mut bytes)?,
            requirements: next(&mut bytes)?,
            gpus: next(&mut bytes)?,
            gpu_sets: next(&mut bytes)?,
            mnemonics: next(&mut bytes)?,
            aliases: next(&mut bytes)?,
            records: next(&mut bytes)?,
            shapes: next(&mut bytes)?,
            operands: next(&mut bytes)?,
            behaviours: next(&mut bytes)?,
            images: next(&mut bytes)?,
            classes: next(&mut bytes)?,
            register_classes: next(&mut bytes)?,
            rows: next(&mut bytes)?,
            signatures: next(&mut bytes)?,
            words: next(&mut bytes)?,
            ..Self::default()
        };
        Ok(tables.completed())
    }
}

/// A name that the assembler knows, without `_e32`, `_e64`, `_dpp` or `_sdwa`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Mnemonic {
    pub name: String,
    /// The GPUs that have an instruction of this name. Empty for a name that is only an alias.
    pub gpus: Id<GpuSet>,
    #[serde(skip)]
    flags: OnceLock<Flags>,
}

impl Mnemonic {
    pub fn new(name: String, gpus: Id<GpuSet>) -> Self {
        Self { name, gpus, flags: OnceLock::new() }
    }

    /// Those that the name decides. [`Amdgpu::flags_of`] adds a record's own.
    pub fn flags(&self) -> Flags {
        *self.flags.get_or_init(|| Flags::by_name(&self.name))
    }
}

/// Another name that the assembler takes for a mnemonic.
#[derive(Debug, Serialize, Deserialize)]
pub struct Alias {
    pub from: MnemonicId,
    pub to: MnemonicId,
    pub requirement: RequirementId,
    /// The GPUs that take the name and have `to`.
    pub gpus: Id<GpuSet>,
    pub kind: AliasKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum AliasKind {
    /// Every form of `to` may be written `from`.
    Rename,
    /// `from` has matcher rows of its own that lead to records of `to`.
    Rows,
    /// A rename from one of LLVM's internal names (`v_add_f16_t16`), which nobody should be shown.
    Internal,
}

/// One encoding of one instruction: a "real" record of LLVM's.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Record {
    pub mnemonic: MnemonicId,
    pub suffix: Suffix,
    /// As AMD's manual for these GPUs names it. See `FormatLayout`.
    pub format: Id<String>,
    pub variant: Variant,
    /// The format's `op` field. Exports have none.
    pub opcode: Option<u16>,
    /// Mnemonic and opcode of the second half of a VOPD pair.
    pub second: Option<(MnemonicId, u16)>,
    /// The values of the bits in `Shape::fixed`.
    pub bits: u128,
    pub shape: Id<Shape>,
    pub behaviour: Id<Behaviour>,
    pub requirement: RequirementId,
    /// The GPUs that have it in their default mode, in any of their wave sizes.
    pub gpus: Id<GpuSet>,
    /// Whether a matcher row leads here. Those without one only decode, and give no GPU an instruction.
    pub assembles: bool,
    /// The decoder namespace; `None` for a record that the decoder reaches only through a sibling.
    pub namespace: Option<Id<String>>,
    pub image: Option<ImageVariant>,
}

/// The generation that a decoder namespace starts with: 11 for `GFX11_FAKE16`, 9 for `GFX940`, 12 for `GFX1250`.
pub fn namespace_generation(namespace: &str) -> Option<u8> {
    let number = namespace.strip_prefix("GFX")?;
    number.get(..if number.starts_with('1') { 2 } else { 1 })?.parse().ok()
}

/// What follows the mnemonic in printed text.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Suffix {
    None,
    E32,
    E64,
    Dpp,
    E64Dpp,
    Sdwa,
}

impl Suffix {
    /// Longest first, so that `_e64_dpp` is found before `_dpp`.
    const ALL: [Self; 5] = [Self::E64Dpp, Self::E32, Self::E64, Self::Dpp, Self::Sdwa];

    pub fn text(self) -> &'static str {
        match self {
            Self::None => "",
            Self::E32 => "_e32",
            Self::E64 => "_e64",
            Self::Dpp => "_dpp",
            Self::E64Dpp => "_e64_dpp",
            Self::Sdwa => "_sdwa",
        }
    }

    /// Splits a lower-case name into mnemonic and suffix.
    pub fn split(name: &str) -> (&str, Self) {
        Self::ALL
            .iter()
            .find_map(|&suffix| Some((name.strip_suffix(suffix.text())?, suffix)))
            .unwrap_or((name, Self::None))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Variant {
    Plain,
    Dpp,
    Dpp8,
    Sdwa,
    /// An image instruction of gfx10 or gfx11 whose address registers need not be neighbours.
    Nsa,
}

impl Variant {
    pub fn name(self) -> Option<&'static str> {
        match self {
            Self::Plain => None,
            Self::Dpp => Some("DPP"),
            Self::Dpp8 => Some("DPP8"),
            Self::Sdwa => Some("SDWA"),
            Self::Nsa => Some("NSA"),
        }
    }
}

/// A record's operands, their order in text and their place in the bits.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Shape {
    /// In bytes, without a literal that a source may add.
    pub size: u8,
    /// The bits that have one value in the record. Bits neither here nor in `layout` are ignored.
    pub fixed: u128,
    /// Results first.
    pub operands: Vec<Id<Operand>>,
    /// What follows the mnemonic, operands as `$name`: ` $vdst, $addr$offset0$offset1$gds`.
    pub syntax: String,
    pub layout: Vec<BitRun>,
    /// Pairs of positions in `operands` that are the same register.
    pub ties: Vec<(u8, u8)>,
}

/// `width` bits of an operand's value, from bit `from`, lie in the instruction from bit `at`.
/// A run stays within one dword.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct BitRun {
    /// A position in `Shape::operands`.
    pub operand: u8,
    pub from: u8,
    pub at: u8,
    pub width: u8,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Operand {
    /// `vdst`, `src0`. A source's abs, neg and op_sel bits are an operand too: `src0_modifiers`.
    pub name: String,
    pub is_result: bool,
    pub class: ClassId,
    /// LLVM's operand type, which can say more than the class. Never an anonymous name.
    pub type_name: String,
    pub registers: Option<Id<RegisterClass>>,
    pub constants: Option<Constants>,
}

/// What may stand in one place of a line: the matcher tables' `MCK_` classes.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct OperandClass {
    /// `VReg_64`, `VSrc_f32`, `CPol`; for a token, its text.
    pub name: String,
    /// Fixed text such as `offen`, `vcc` or `[`.
    pub is_token: bool,
    pub is_optional: bool,
    pub registers: Option<Id<RegisterClass>>,
    pub constants: Option<Constants>,
}

#[derive(Debug, Default, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RegisterClass {
    pub name: String,
    /// 16, 32, 64 …; 1 for a lane mask, whose width is the wave's.
    pub bits: u16,
    /// How many VGPRs, from v0, it may use: 0, 128 or 256.
    pub vgprs: u16,
    pub agprs: bool,
    pub sgprs: bool,
    pub ttmps: bool,
    /// Other registers, by their names in assembly.
    pub named: Vec<String>,
}

/// The constants that an operand takes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Constants {
    pub value_type: ValueType,
    /// Whether it takes a literal as well as inline constants.
    pub literal: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ValueType {
    I16,
    F16,
    Bf16,
    I32,
    F32,
    I64,
    F64,
    V2I16,
    V2F16,
    V2Bf16,
    V2I32,
    V2F32,
    /// Two halves, of which an inline constant fills both.
    V2F16Splat,
    /// Two halves that the assembler always gives a literal.
    V2F16Literal,
    V2I64,
    V2F64,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Behaviour {
    pub flags: Flags,
    /// Registers that it uses without an operand, in lower case: `exec`, `m0`, `vcc`, `scc`, `mode`.
    pub reads: Vec<String>,
    pub writes: Vec<String>,
}

/// What all the records of one image instruction share.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ImageOperation {
    pub name: String,
    /// Address dwords before the gradients and coordinates: offset, bias, compare value.
    pub extra_addresses: u8,
    pub gradients: bool,
    pub g16: bool,
    pub coordinates: bool,
    pub lod_clamp_or_mip: bool,
    pub atomic: bool,
    pub gather4: bool,
    pub msaa: bool,
    pub bvh: bool,
    pub a16: bool,
    pub no_return: bool,
}

/// An image instruction has a record for each size of data and address.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct ImageVariant {
    pub operation: Id<ImageOperation>,
    pub data_dwords: u8,
    pub address_dwords: u8,
}

/// One form of a line that LLVM's assembler accepts.
#[derive(Debug, Serialize, Deserialize)]
pub struct MatcherRow {
    pub mnemonic: MnemonicId,
    pub table: MatchTable,
    pub record: RecordId,
    /// `cvtMubufAtomic`, or for a generated converter its name after `Convert__`.
    pub converter: Id<String>,
    pub requirement: RequirementId,
    pub signature: Id<Signature>,
}

/// The class of each operand and token of a row, in order.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Signature(pub Vec<ClassId>);

/// The six tables, in the order that the assembler tries them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum MatchTable {
    Default,
    Vop3,
    Sdwa,
    Sdwa9,
    Dpp,
    Vop3Dpp,
}

impl Amdgpu {
    /// Fills in what follows from the other tables.
    pub fn completed(self) -> Self {
        let has_fifth_bit = |shape: &Shape| {
            let name = |run: &BitRun| &self.operands[shape.operands[usize::from(run.operand)]].name;
            shape.layout.iter().any(|run| run.from == 4 && name(run) == "src0_modifiers")
        };
        let sext_bit = if self.shapes.iter().any(has_fifth_bit) { 16 } else { 1 };
        Self { decoders: Decoders::new(&self), sext_bit, ..self }
    }

    pub fn flags_of(&self, record: &Record) -> Flags {
        self.behaviours[record.behaviour].flags | self.mnemonics[record.mnemonic].flags()
    }

    /// The aliases that have this name.
    pub fn aliases_from(&self, name: MnemonicId) -> impl Iterator<Item = &Alias> + Clone {
        self.aliases.range(self.aliases.range_of(name, |alias| alias.from))
    }

    /// Takes a lower-case name without a suffix.
    pub fn mnemonic_named(&self, name: &str) -> Option<MnemonicId> {
        self.mnemonics.range_of(name, |mnemonic| mnemonic.name.as_str()).next().map(Id::new)
    }

    pub fn name(&self, mnemonic: MnemonicId) -> &str {
        &self.mnemonics[mnemonic].name
    }

    pub fn gpus_with(&self, mnemonic: MnemonicId) -> GpuSet {
        self.gpu_sets[self.mnemonics[mnemonic].gpus]
    }

    pub fn gpus_of(&self, record: &Record) -> GpuSet {
        self.gpu_sets[record.gpus]
    }

    /// False for a record that passes a GPU's predicates only because it has too few, and is another generation's encoding.
    pub fn is_native(&self, record: &Record, gpu: GpuId) -> bool {
        record
            .namespace
            .is_none_or(|namespace| self.namespace_serves(&self.words[namespace], record.image.is_some(), gpu))
    }

    /// Whether a namespace holds this GPU's encodings. Some image records of gfx6 to gfx9 are all in gfx8's.
    pub fn namespace_serves(&self, namespace: &str, is_image: bool, gpu: GpuId) -> bool {
        let (gpu, generation) = (&self.gpus[gpu], self.gpus[gpu].generation);
        if namespace == "GFX90A" {
            return gpu.has_gfx90a_encodings(self);
        }
        let serves = |own| {
            own == generation || matches!((own, generation), (6, 7) | (8, 9)) || is_image && own == 8 && generation < 8
        };
        namespace_generation(namespace).is_none_or(serves)
    }

    pub fn format_of(&self, record: &Record) -> &str {
        &self.words[record.format]
    }

    pub fn operands_of(&self, record: &Record) -> impl Iterator<Item = &Operand> + Clone {
        self.shapes[record.shape].operands.iter().map(|&operand| &self.operands[operand])
    }

    /// The positions in `rows` of the rows that start with this mnemonic.
    pub fn row_range(&self, mnemonic: MnemonicId) -> std::ops::Range<usize> {
        self.rows.range_of(mnemonic, |row| row.mnemonic)
    }

    pub fn rows_of(
        &self,
        mnemonic: MnemonicId,
    ) -> impl DoubleEndedIterator<Item = &MatcherRow> + ExactSizeIterator + Clone {
        self.rows.range(self.row_range(mnemonic))
    }

    /// Whether the instruction is only here through `data/corrections.tsv`.
    pub fn llvm_lacks(&self, mnemonic: MnemonicId) -> bool {
        let is_added = |row: &MatcherRow| self.flags_of(&self.records[row.record]).has(Flag::NotInLlvm);
        !self.row_range(mnemonic).is_empty() && self.rows_of(mnemonic).all(is_added)
    }
}
