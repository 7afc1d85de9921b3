//! The encoder core for each GPU, made on first use, and what it says of operand classes.

use std::sync::OnceLock;

use super::Atlas;
use crate::amdgpu::{Description, Mode, Target};
use crate::catalog::{Amdgpu, ClassId, GpuId};

/// What is kept for one GPU.
pub(super) struct Cache {
    /// In the order of its wave sizes.
    targets: [OnceLock<Target>; 2],
    /// By class.
    descriptions: OnceLock<Vec<OnceLock<Option<Description>>>>,
}

impl Cache {
    pub fn for_each_gpu(isa: &Amdgpu) -> Vec<Self> {
        isa.gpus.iter().map(|_| Self { targets: Default::default(), descriptions: OnceLock::new() }).collect()
    }
}

impl Atlas {
    /// In the GPU's default mode, or in its other wave size if `wave` is that.
    pub fn target(&self, gpu: GpuId, wave: Option<u8>) -> &Target {
        let other = self.isa().gpus[gpu].wave_sizes.get(1).copied().filter(|&other| Some(other) == wave);
        self.caches[gpu.index()].targets[usize::from(other.is_some())].get_or_init(|| {
            let mode = other.map_or_else(Mode::default, |wave| Mode::default().with_wave(wave));
            Target::for_gpu(&self.catalog, gpu, &mode).expect("a GPU takes its own wave sizes")
        })
    }

    /// `None` where no instruction of the GPU takes the class.
    pub fn class_description(&self, class: ClassId, gpu: GpuId) -> Option<&Description> {
        let empty = || self.isa().classes.iter().map(|_| OnceLock::new()).collect();
        let slot = &self.caches[gpu.index()].descriptions.get_or_init(empty)[class.index()];
        let describe =
            || self.gpus_naming(class).contains(gpu).then(|| self.target(gpu, None).describe_class(class))?;
        slot.get_or_init(describe).as_ref()
    }
}
