//! GPUs in the groups that people think of them in.

use crate::catalog::{Amdgpu, GpuId, GpuSet};

use super::Atlas;

pub struct Architecture {
    pub name: String,
    /// Generic targets last.
    pub gpus: Vec<GpuId>,
    /// The GPU that the architecture's name stands for.
    pub representative: GpuId,
    has_products: bool,
}

impl Architecture {
    fn all(isa: &Amdgpu) -> Vec<Self> {
        let mut all: Vec<Self> = Vec::new();
        let (generic, real): (Vec<_>, Vec<_>) = isa.gpus.entries().partition(|(_, gpu)| gpu.is_generic());
        for (id, gpu) in real.into_iter().chain(generic) {
            let name = gpu.architecture();
            match all.iter_mut().find(|known| known.name == name) {
                Some(known) if gpu.represents_architecture() => {
                    known.gpus.push(id);
                    known.representative = id;
                }
                Some(known) => known.gpus.push(id),
                None => {
                    let has_products = !gpu.product_lines().is_empty();
                    all.push(Self { name, gpus: vec![id], representative: id, has_products })
                }
            }
        }
        all
    }

    fn is_cdna(&self) -> bool {
        self.name.starts_with("CDNA")
    }
}

impl Atlas {
    /// Oldest first.
    pub fn architectures(&self) -> &[Architecture] {
        self.tables.architectures.get_or_init(|| Architecture::all(self.isa()))
    }

    /// The GPU to show when none is chosen: the one that stands for the newest Radeon architecture, which has the
    /// widest instruction set, or else for the newest other. LLVM has one without products in part, so it comes last.
    pub fn typical(&self, gpus: GpuSet) -> Option<GpuId> {
        let newest_first = || self.architectures().iter().rev();
        let shipped = newest_first().filter(|architecture| architecture.has_products);
        let radeon = shipped.clone().find(|architecture| !architecture.is_cdna());
        radeon.into_iter().chain(shipped).chain(newest_first()).find_map(|architecture| {
            [&architecture.representative]
                .into_iter()
                .chain(&architecture.gpus)
                .copied()
                .find(|&gpu| gpus.contains(gpu))
        })
    }

    /// The GPU of a set to show for a reader who chose `wanted`: that one, else the last before it, else the first after.
    pub fn nearest_gpu(&self, gpus: GpuSet, wanted: Option<GpuId>) -> Option<GpuId> {
        let Some(wanted) = wanted else { return self.typical(gpus) };
        let older = || self.typical(gpus.iter().filter(|&gpu| gpu < wanted).collect());
        Some(wanted).filter(|&gpu| gpus.contains(gpu)).or_else(older).or_else(|| gpus.iter().next())
    }

    /// The architecture that this one grew out of. CDNA is a branch of its own, which RDNA does not follow from.
    pub fn predecessor(&self, architecture: &Architecture) -> Option<&Architecture> {
        let older = self.architectures().iter().take_while(|other| other.name != architecture.name);
        let last = |is_cdna| older.clone().filter(|other| other.has_products && other.is_cdna() == is_cdna).last();
        last(architecture.is_cdna()).or_else(|| last(false))
    }

    pub fn gpu_name(&self, gpu: GpuId) -> &str {
        &self.isa().gpus[gpu].name
    }

    pub fn gpu_names(&self, gpus: GpuSet) -> Vec<String> {
        gpus.iter().map(|gpu| self.gpu_name(gpu).to_owned()).collect()
    }

    pub fn gpus_where(&self, wanted: impl Fn(GpuId) -> bool) -> GpuSet {
        self.isa().gpus.entries().map(|(id, _)| id).filter(|&id| wanted(id)).collect()
    }
}
