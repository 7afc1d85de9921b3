//! Which instructions meet some filters?

use isadex::catalog::{GpuId, MnemonicId};
use isadex::limits;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::names::find_format;
use super::{Error, Explorer, List, Paging, Result, quoted};
use crate::explorer::Reference;
use crate::store::Filter;
use crate::urls::Urls;
use isadex::atlas::{Place, Role};

#[derive(Clone, Debug, Default, PartialEq, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(crate) struct InstructionFilters {
    /// Only this GPU's instructions, with the other filters applied to its encodings.
    #[param(example = "gfx942")]
    pub gpu: Option<String>,
    /// An encoding format, in any letter case.
    #[param(example = "sopk")]
    pub format: Option<String>,
    /// In decimal, or in hex after `0x`.
    pub opcode: Option<String>,
    /// Such as `VReg_64`. A register class stands for its `twins` too.
    pub operand_class: Option<String>,
    /// What `operand_class` is used for: `result`, `source` or `modifier`.
    pub role: Option<String>,
    /// A feature that the instruction needs, such as `mai-insts`, or one that implies such a feature.
    pub feature: Option<String>,
    /// Words that must all be somewhere in the mnemonic.
    pub name: Option<String>,
}

/// A format and an opcode in it.
#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub(crate) struct Opcode {
    pub format: &'static str,
    /// Exports have none.
    pub opcode: Option<u16>,
}

impl From<Place> for Opcode {
    fn from(Place { format, opcode }: Place) -> Self {
        Self { format, opcode }
    }
}

impl Opcode {
    /// Its place in the opcode map of a GPU.
    pub fn url(&self, urls: &Urls, gpu: &str) -> String {
        urls.opcode(gpu, self.format, self.opcode)
    }
}

impl std::fmt::Display for Opcode {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(self.format)?;
        self.opcode.map_or(Ok(()), |opcode| write!(out, " {opcode:#04x}"))
    }
}

/// An instruction in a list.
#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct InstructionItem {
    pub isa: &'static str,
    pub mnemonic: String,
    /// Model-written.
    pub summary: String,
    pub url: String,
    /// The GPUs that have it, in few words: `gfx600–gfx1036`.
    pub availability: String,
    /// Its formats on the chosen GPU, or on any.
    pub formats: Vec<&'static str>,
    /// Empty unless a GPU is chosen.
    pub opcodes: Vec<Opcode>,
}

pub(crate) fn parse_opcode(text: &str) -> Result<u32> {
    let lower = text.trim().to_lowercase();
    let parsed = match (lower.strip_prefix("0x"), lower.strip_prefix("0b")) {
        // Such as `4d`. One that starts with a letter is likelier a word.
        (None, None) if lower.starts_with(|c: char| c.is_ascii_digit()) && lower.contains(char::is_alphabetic) => {
            u32::from_str_radix(&lower, 16)
        }
        (Some(hex), _) => u32::from_str_radix(hex, 16),
        (_, Some(binary)) => u32::from_str_radix(binary, 2),
        _ => lower.parse(),
    };
    parsed.map_err(|_| Error::bad_request(format!("{} is not an opcode: write one like `77` or `0x4d`.", quoted(text))))
}

fn parse_role(text: &str) -> Result<&'static str> {
    let role = Role::ALL.map(Role::name).into_iter().find(|role| role.eq_ignore_ascii_case(text));
    role.ok_or_else(|| {
        Error::bad_request(format!("{} is not a role: use `result`, `source` or `modifier`.", quoted(text)))
    })
}

impl Reference {
    pub fn item(&self, mnemonic: MnemonicId, gpu: Option<GpuId>) -> InstructionItem {
        let isa = self.isa();
        let places = self.places(mnemonic).filter(|(_, gpus)| gpu.is_none_or(|gpu| gpus.contains(gpu)));
        let mut formats: Vec<_> = places.clone().map(|(place, _)| place.format).collect();
        formats.dedup();
        InstructionItem {
            isa: "amdgpu",
            mnemonic: isa.name(mnemonic).to_owned(),
            summary: self.summary(mnemonic, gpu),
            url: self.urls.instruction_on(isa.name(mnemonic), gpu.map(|gpu| self.gpu_name(gpu))),
            availability: isa.gpu_ranges(isa.gpus_with(mnemonic)),
            formats,
            opcodes: places.filter(|_| gpu.is_some()).map(|(place, _)| place.into()).collect(),
        }
    }

    pub(super) fn filter(&self, filters: &InstructionFilters) -> Result<Filter> {
        let gpu = self.find_optional_gpu(filters.gpu.as_deref())?;
        let format = filters.format.as_deref().map(|name| find_format(self.urls, name)).transpose()?;
        let class = filters.operand_class.as_deref().map(|name| self.find_class(name)).transpose()?;
        let fragments = filters.name.iter().flat_map(|name| name.split_whitespace()).take(limits::QUERY_WORDS);
        Ok(Filter {
            gpu,
            formats: format.map(|format| self.formats_on(format, gpu)).unwrap_or_default(),
            opcode: filters.opcode.as_deref().map(parse_opcode).transpose()?,
            operand_classes: class.map(|class| self.twin_classes(class, gpu)).unwrap_or_default(),
            role: filters.role.as_deref().map(parse_role).transpose()?,
            feature: filters.feature.as_deref().map(|name| self.find_feature(name)).transpose()?,
            fragments: fragments.map(str::to_lowercase).collect(),
        })
    }
}

impl Explorer {
    pub async fn instructions(&self, filters: &InstructionFilters, paging: Paging) -> Result<List<InstructionItem>> {
        let filter = self.reference.filter(filters)?;
        Ok(paging.of(self.store.instructions(&filter).await?).map(|id| self.reference.item(id, filter.gpu)))
    }
}
