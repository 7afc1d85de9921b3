//! Which encoding formats are there, how is each laid out, and what does each opcode mean?

use std::sync::LazyLock;

use isadex::catalog::{FormatField, FormatLayout, FormatVariant, GpuId, GpuSet, MnemonicId, data_rows};
use serde::Serialize;
use utoipa::ToSchema;

use super::instructions::Opcode;
use super::names::{format_names, related_formats};
use super::{Error, Explorer, Link, Result};
use crate::explorer::Reference;
use crate::store::Filter;
use crate::urls::Urls;
use isadex::atlas::merge;

/// The 32-bit formats whose instructions have a second number in VOP3.
const PROMOTED: [&str; 4] = ["VOP1", "VOP2", "VOPC", "VINTRP"];

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct FormatItem {
    pub name: &'static str,
    pub url: String,
    /// Such as `Vector ALU`.
    pub family: &'static str,
    /// Model-written.
    pub summary: &'static str,
    /// The GPUs that have it, in few words.
    pub availability: String,
    /// How many instructions it has on the chosen GPU, or on any.
    pub instructions: usize,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct FormatDetail {
    pub name: &'static str,
    pub summary: &'static str,
    /// The formats that take its place on other generations.
    pub related: Vec<Link>,
    /// The plain layouts, newest first, and then the variants.
    pub layouts: Vec<Layout>,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Layout {
    pub gpus: Vec<String>,
    pub availability: String,
    /// Set where only some of the format's instructions have this layout.
    pub variant: Option<LayoutVariant>,
    /// Without a literal or a DPP, SDWA or address extension.
    pub bytes: u32,
    pub fields: Vec<LayoutField>,
    /// An opcode map for each architecture that has this layout.
    pub opcode_maps: Vec<Link>,
    pub source: &'static str,
    /// Where the sources disagree.
    pub note: Option<&'static str>,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct LayoutVariant {
    #[schema(example = "VOP3SD")]
    pub name: &'static str,
    /// The field whose `values` select it.
    #[schema(example = "op")]
    pub field: &'static str,
    /// `[first, last]` runs.
    pub values: Vec<(u32, u32)>,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct LayoutField {
    pub name: &'static str,
    /// `[high, low]` runs, the most significant part of the value first.
    pub bits: Vec<(u32, u32)>,
    /// The value that marks the format, in the fields that do.
    pub marker: Option<u32>,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct OpcodeMap {
    pub gpu: String,
    pub format: &'static str,
    /// How many values the opcode field has. Those without an item are holes.
    pub size: u32,
    pub total: usize,
    /// In order of opcode. A few opcodes have two instructions, which other bits tell apart.
    pub items: Vec<MapEntry>,
    /// What the `opcode` that was asked for means on each GPU.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub meanings: Option<Vec<OpcodeMeaning>>,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct MapEntry {
    pub opcode: Option<u16>,
    pub mnemonic: String,
    pub url: String,
    /// Its number in VOP3, or for a VOP3 opcode its number in VOP1, VOP2 or VOPC.
    pub also: Option<Opcode>,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct OpcodeMeaning {
    pub format: &'static str,
    pub mnemonic: String,
    pub url: String,
    pub summary: String,
    pub gpus: Vec<String>,
    pub availability: String,
}

impl FormatItem {
    pub fn same_family(&self, other: &Self) -> bool {
        self.family == other.family
    }
}

/// Family and summary.
pub(super) fn describe_format(name: &str) -> (&'static str, &'static str) {
    static ROWS: LazyLock<Vec<[&str; 3]>> =
        LazyLock::new(|| data_rows(include_str!("../../data/format-summaries.tsv")).collect());
    ROWS.iter()
        .copied()
        .find(|[format, _, _]| *format == name)
        .map_or(("", ""), |[_, family, summary]| (family, summary))
}

impl From<&FormatField> for LayoutField {
    fn from(field: &FormatField) -> Self {
        let bits = field.bits.iter().map(|&(high, low)| (high.into(), low.into())).collect();
        Self { name: field.name, bits, marker: field.marker }
    }
}

impl From<&FormatVariant> for LayoutVariant {
    fn from(variant: &FormatVariant) -> Self {
        let values = variant.values.iter().map(|values| (*values.start(), *values.end())).collect();
        Self { name: variant.name, field: variant.field, values }
    }
}

impl Reference {
    pub fn format(&self, name: &'static str) -> FormatDetail {
        let isa = self.isa();
        let mut layouts: Vec<_> = FormatLayout::all().iter().rev().filter(|layout| layout.name == name).collect();
        layouts.sort_by_key(|layout| layout.variant.is_some());
        let layouts = layouts.into_iter().filter_map(|layout| {
            let gpus = self.gpus_where(|gpu| FormatLayout::all_on(&isa.gpus[gpu]).any(|own| std::ptr::eq(own, layout)));
            let gpus = gpus & self.gpus_with_format(name);
            let fields: Vec<_> = layout.fields.iter().map(LayoutField::from).collect();
            let maps = self.architectures().iter().filter_map(|architecture| {
                let gpu = self.typical(gpus & architecture.gpus.iter().copied().collect())?;
                Some(Link::new(&architecture.name, self.urls.opcodes(self.gpu_name(gpu), name)))
            });
            (!gpus.is_empty()).then(|| Layout {
                gpus: self.gpu_names(gpus),
                availability: isa.gpu_ranges(gpus),
                variant: layout.variant.as_ref().map(LayoutVariant::from),
                bytes: layout.bytes().into(),
                source: layout.source,
                note: layout.note,
                opcode_maps: maps.collect(),
                fields,
            })
        });
        let related = related_formats(name).into_iter().map(|other| self.urls.link(other, Urls::format)).collect();
        FormatDetail { name, summary: describe_format(name).1, related, layouts: layouts.collect() }
    }

    /// The format of `gpu` that goes by this name, or took its place.
    pub fn format_on(&self, format: &'static str, gpu: GpuId) -> Result<&'static str> {
        let own = self.formats_on(format, Some(gpu)).into_iter().find(|own| self.gpus_with_format(own).contains(gpu));
        own.ok_or_else(|| {
            let elsewhere = self.format(format).layouts.into_iter().flat_map(|layout| layout.opcode_maps);
            Error::not_found(format!("{} has no {format} instructions.", self.gpu_name(gpu)))
                .suggesting(elsewhere.map(|map| Link::new(format!("{format} on {}", map.name), map.url)))
        })
    }

    fn map_entries(&self, mnemonic: MnemonicId, gpu: GpuId, format: &'static str) -> impl Iterator<Item = MapEntry> {
        let places = self.places_on(mnemonic, gpu);
        let also = places.clone().find(|other| match format {
            "VOP3" => PROMOTED.contains(&other.format),
            _ => other.format == "VOP3" && PROMOTED.contains(&format),
        });
        let name = self.isa().name(mnemonic);
        places.filter(move |place| place.format == format).map(move |place| MapEntry {
            opcode: place.opcode,
            mnemonic: name.to_owned(),
            url: self.urls.instruction_on(name, Some(self.gpu_name(gpu))),
            also: also.map(Opcode::from),
        })
    }
}

impl Explorer {
    /// By family. With a GPU, only those that it has.
    pub async fn formats(&self, gpu: Option<GpuId>) -> Result<Vec<FormatItem>> {
        let counts = self.caches.by_format.on(gpu, self.store.instructions_by_format(gpu)).await?;
        let item = |name: &'static str| {
            let (family, summary) = describe_format(name);
            let availability = self.reference.isa().gpu_ranges(self.reference.gpus_with_format(name));
            let instructions = counts.iter().find(|(format, _)| format == name)?.1 as usize;
            Some(FormatItem { name, url: self.urls.format(name), family, summary, availability, instructions })
        };
        let mut formats: Vec<_> = format_names().into_iter().filter_map(item).collect();
        formats.sort_by_key(|format| format.family == "Graphics");
        Ok(formats)
    }

    pub async fn opcode_map(&self, gpu: GpuId, format: &'static str, opcode: Option<u32>) -> Result<OpcodeMap> {
        let reference = &self.reference;
        let format = reference.format_on(format, gpu)?;
        let members =
            self.store.instructions(&Filter { gpu: Some(gpu), formats: vec![format], ..Filter::default() }).await?;
        let mut items: Vec<_> = members.into_iter().flat_map(|id| reference.map_entries(id, gpu, format)).collect();
        items.sort_by_key(|entry| entry.opcode);
        let layout = FormatLayout::find(format, &reference.isa().gpus[gpu]);
        let widths = ["op", "opy"].map(|name| layout?.field(name).map(FormatField::width));
        let meanings = match opcode {
            Some(opcode) => Some(self.opcode_meanings(format, opcode).await?),
            None => None,
        };
        let size = widths.into_iter().flatten().max().map_or(0, |width| 1 << width);
        Ok(OpcodeMap { gpu: reference.gpu_name(gpu).to_owned(), format, size, total: items.len(), items, meanings })
    }

    /// Oldest first.
    async fn opcode_meanings(&self, format: &'static str, opcode: u32) -> Result<Vec<OpcodeMeaning>> {
        let (reference, isa) = (&self.reference, self.reference.isa());
        let formats = [vec![format], related_formats(format)].concat();
        let filter = Filter { formats: formats.clone(), opcode: Some(opcode), ..Filter::default() };
        let places = self.store.instructions(&filter).await?.into_iter().flat_map(|id| {
            let here = reference.places(id).filter(|(place, _)| formats.contains(&place.format));
            here.filter(|(place, _)| place.opcode.map(u32::from) == Some(opcode))
                .map(move |(at, gpus)| ((id, at.format), gpus))
        });
        let mut meanings = merge(places);
        meanings.sort_by_key(|(_, gpus)| gpus.iter().next());
        let meaning = |((id, format), gpus): ((MnemonicId, _), GpuSet)| {
            let item = reference.item(id, reference.typical(gpus));
            let (availability, gpus) = (isa.gpu_ranges(gpus), reference.gpu_names(gpus));
            OpcodeMeaning { format, mnemonic: item.mnemonic, url: item.url, summary: item.summary, gpus, availability }
        };
        Ok(meanings.into_iter().map(meaning).collect())
    }
}
