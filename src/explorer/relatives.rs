//! How does an instruction relate to others: across generations, by alias, and by name?

use isadex::catalog::{GpuId, GpuSet, MnemonicId};
use serde::Serialize;
use utoipa::ToSchema;

use super::Link;
use super::gpus::GpuNames;
use super::instructions::Opcode;
use crate::explorer::Reference;
use isadex::atlas::merge;

/// GPUs on which an operation has one name, and one set of opcodes and layouts.
#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Era {
    pub mnemonic: String,
    pub url: String,
    #[schema(value_type = Vec<String>)]
    pub gpus: GpuNames,
    /// The same GPUs in few words.
    pub availability: String,
    pub opcodes: Vec<Opcode>,
    #[serde(skip)]
    pub name: MnemonicId,
}

/// A name, and the GPUs on which something is true of it.
#[derive(Debug)]
pub(crate) struct NameOnGpus {
    pub link: Link,
    pub gpus: GpuSet,
    pub availability: String,
}

impl Reference {
    fn link_on(&self, mnemonic: MnemonicId, gpus: GpuSet) -> Link {
        let name = self.isa().name(mnemonic);
        Link::new(name, self.urls.instruction_on(name, self.typical(gpus).map(|gpu| self.gpu_name(gpu))))
    }

    fn name_on(&self, (mnemonic, gpus): (MnemonicId, GpuSet)) -> NameOnGpus {
        NameOnGpus { link: self.link_on(mnemonic, gpus), gpus, availability: self.isa().gpu_ranges(gpus) }
    }

    /// What `mnemonic` does on `gpu`, through all generations, oldest first.
    pub fn generations(&self, mnemonic: MnemonicId, gpu: GpuId) -> Vec<Era> {
        let eras = self.eras(mnemonic, gpu).into_iter().map(|(name, places, set)| {
            let NameOnGpus { link, availability, .. } = self.name_on((name, set));
            let opcodes = places.into_iter().map(Opcode::from).collect();
            Era { mnemonic: link.name, url: link.url, gpus: self.named_gpus(set), availability, opcodes, name }
        });
        eras.filter(|era| !era.availability.is_empty()).collect()
    }

    /// Where the name is an instruction, but not the operation that it is on `gpu`.
    pub fn other_meaning(&self, mnemonic: MnemonicId, gpu: GpuId) -> Option<NameOnGpus> {
        let differs = |other| self.counterpart(mnemonic, gpu, other) != Some(mnemonic);
        let gpus = self.gpus_where(|other| self.has(other, mnemonic) && differs(other));
        (!gpus.is_empty()).then(|| self.name_on((mnemonic, gpus)))
    }

    /// The other names that the assembler takes for it.
    pub fn aliases_of(&self, mnemonic: MnemonicId) -> Vec<NameOnGpus> {
        let aliases = self.aliases_to(mnemonic).map(|(alias, gpus)| (alias.from, gpus));
        merge(aliases).into_iter().map(|alias| self.name_on(alias)).collect()
    }
}
