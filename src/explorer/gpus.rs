//! Which GPUs are there, and what does each have?

use isadex::catalog::{Catalog, GpuId, GpuSet, ProductLine};
use serde::{Serialize, Serializer};
use utoipa::ToSchema;

use super::formats::FormatItem;
use super::releases::ReleaseInstructions;
use super::{Explorer, Link, Result};
use crate::explorer::Reference;
use crate::urls::Urls;
use isadex::atlas::Architecture;

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct GpuItem {
    pub name: String,
    pub url: String,
    pub architecture: String,
    /// The products that have it, the best known first.
    pub products: Vec<String>,
    #[serde(skip)]
    pub product_lines: Vec<ProductLine>,
    /// AMD's code names for the chips that have it.
    pub chips: Vec<&'static str>,
    /// LLVM's other names for it.
    pub other_names: Vec<String>,
    /// The default first.
    pub wave_sizes: Vec<u8>,
    /// Whether it is a target for code that runs on several GPUs.
    pub generic: bool,
    /// How many mnemonics it has.
    pub instructions: usize,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct GpuDetail {
    #[serde(flatten)]
    pub gpu: GpuItem,
    /// The LLVM releases in which its instructions first assemble, oldest first.
    pub llvm_releases: Vec<ReleaseInstructions>,
    pub formats: Vec<FormatItem>,
    /// In its default mode.
    pub features: Vec<FeatureItem>,
    /// Other GPUs that have the very same mnemonics.
    pub same_instructions: Vec<Link>,
    /// GPUs that it is often compared with, each linked to the difference.
    pub neighbours: Vec<Link>,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct FeatureItem {
    /// As `llvm-mc -mattr` spells it.
    pub name: String,
    pub url: String,
    /// The GPUs that have it in their default mode, in few words.
    pub availability: String,
    /// How many instructions need it, or a feature that it implies.
    pub instructions: usize,
}

/// The first few of some products: `Radeon RX 580, Radeon RX 480, Radeon RX 590 and 50 more`.
pub(super) fn few_products(products: &[String]) -> String {
    const FEW: usize = 3;
    match products.len() {
        count if count <= FEW + 1 => products.join(", "),
        count => format!("{} and {} more", products[..FEW].join(", "), count - FEW),
    }
}

/// Some GPUs, which JSON lists by name. Pages need no names, so none is copied for them.
#[derive(Debug)]
pub(crate) struct GpuNames(Catalog, pub GpuSet);

impl Serialize for GpuNames {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.collect_seq(self.1.iter().map(|gpu| &self.0.amdgpu().gpus[gpu].name))
    }
}

impl GpuItem {
    pub fn few_products(&self) -> String {
        few_products(&self.products)
    }

    pub fn same_architecture(&self, other: &Self) -> bool {
        self.architecture == other.architecture
    }
}

impl Reference {
    pub(super) fn named_gpus(&self, gpus: GpuSet) -> GpuNames {
        GpuNames(self.catalog.clone(), gpus)
    }

    pub fn gpu_item(&self, id: GpuId) -> GpuItem {
        let gpu = &self.isa().gpus[id];
        GpuItem {
            name: gpu.name.clone(),
            url: self.urls.gpu(&gpu.name),
            architecture: gpu.architecture(),
            products: gpu.products(),
            product_lines: gpu.product_lines(),
            chips: gpu.chips(),
            other_names: gpu.other_names.clone(),
            wave_sizes: gpu.wave_sizes.clone(),
            generic: gpu.is_generic(),
            instructions: self.instruction_count(id),
        }
    }

    /// By architecture, oldest first.
    pub fn gpu_items(&self) -> Vec<GpuItem> {
        self.architectures().iter().flat_map(|architecture| &architecture.gpus).map(|&gpu| self.gpu_item(gpu)).collect()
    }

    /// The diffs with the architectures before and after this GPU's.
    fn neighbours(&self, gpu: GpuId) -> Vec<Link> {
        let has_it = |architecture: &Architecture| architecture.gpus.contains(&gpu);
        let pairs = self.architectures().iter().filter_map(|newer| match self.predecessor(newer)? {
            older if has_it(newer) => Some((older.representative, gpu)),
            older => has_it(older).then_some((gpu, newer.representative)),
        });
        let names = pairs.map(|(from, to)| (self.gpu_name(from), self.gpu_name(to)));
        names.map(|(from, to)| Link::new(format!("{from} → {to}"), self.urls.diff(from, to))).collect()
    }
}

impl Explorer {
    pub async fn gpu(&self, gpu: GpuId) -> Result<GpuDetail> {
        let reference = &self.reference;
        let agrees = |other| {
            reference.instruction_count(gpu) == reference.instruction_count(other)
                && reference.isa().mnemonics.entries().all(|(id, _)| reference.has(gpu, id) == reference.has(other, id))
        };
        let same = reference.gpus_where(|other| other != gpu && agrees(other));
        Ok(GpuDetail {
            gpu: reference.gpu_item(gpu),
            llvm_releases: reference.releases_on(gpu),
            formats: self.formats(Some(gpu)).await?,
            features: self.features(Some(gpu)).await?,
            same_instructions: same.iter().map(|other| self.urls.link(reference.gpu_name(other), Urls::gpu)).collect(),
            neighbours: reference.neighbours(gpu),
        })
    }
}
