//! Which LLVM release does an instruction need?

use std::collections::BTreeMap;

use isadex::catalog::{GpuId, GpuSet, MnemonicId};
use serde::Serialize;
use utoipa::ToSchema;

use super::Link;
use super::gpus::GpuNames;
use crate::explorer::Reference;
use crate::urls::Urls;
use isadex::atlas::releases;

/// The GPUs on which an instruction first assembles in one release.
#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct ReleaseGpus {
    /// The first of LLVM 19, 21, 22 and 23 that has the mnemonic on them.
    pub llvm: u32,
    #[schema(value_type = Vec<String>)]
    pub gpus: GpuNames,
    /// The same in few words.
    pub availability: String,
}

/// The instructions that first assemble for a GPU in one release.
#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct ReleaseInstructions {
    /// 19, 21, 22 or 23.
    pub llvm: u32,
    pub instructions: usize,
    /// Empty for the GPU's first release.
    pub added: Vec<Link>,
}

impl Reference {
    pub fn first_release(&self, mnemonic: MnemonicId, gpu: GpuId) -> Option<u32> {
        releases::first(self.isa().name(mnemonic), self.gpu_name(gpu))
    }

    /// Oldest first. A GPU for which no release has the mnemonic is in none.
    pub fn releases_of(&self, mnemonic: MnemonicId) -> Vec<ReleaseGpus> {
        let groups = by_release(self.isa().gpus_with(mnemonic).iter(), |gpu| self.first_release(mnemonic, gpu));
        let item = |(llvm, gpus)| {
            let gpus = GpuSet::from_iter(gpus);
            let ranges = self.isa().gpu_ranges(gpus);
            // Ranges leave out the generic targets, which may be all that a release adds.
            let availability = if ranges.is_empty() { self.gpu_names(gpus).join(", ") } else { ranges };
            ReleaseGpus { llvm, availability, gpus: self.named_gpus(gpus) }
        };
        groups.into_iter().map(item).collect()
    }

    /// Oldest first.
    pub fn releases_on(&self, gpu: GpuId) -> Vec<ReleaseInstructions> {
        let own = self.instructions().filter(|&mnemonic| self.has(gpu, mnemonic));
        let groups = by_release(own, |mnemonic| self.first_release(mnemonic, gpu)).into_iter().enumerate();
        let link = |mnemonic| self.urls.link(self.isa().name(mnemonic), Urls::instruction);
        let items = groups.map(|(order, (llvm, names))| ReleaseInstructions {
            llvm,
            instructions: names.len(),
            added: names.into_iter().filter(|_| order > 0).map(link).collect(),
        });
        items.collect()
    }
}

fn by_release<T: Copy>(items: impl Iterator<Item = T>, release: impl Fn(T) -> Option<u32>) -> BTreeMap<u32, Vec<T>> {
    let mut groups: BTreeMap<u32, Vec<T>> = BTreeMap::new();
    for (release, item) in items.filter_map(|item| Some((release(item)?, item))) {
        groups.entry(release).or_default().push(item);
    }
    groups
}
