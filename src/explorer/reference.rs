//! The questions that need only the catalog, which commands ask without a state folder.

use std::ops::Deref;
use std::sync::OnceLock;

use isadex::amdgpu::{Description, Targets};
use isadex::atlas::Atlas;
use isadex::catalog::{Catalog, ClassId, GpuId};

use super::encodings::Examples;
use crate::urls::Urls;

pub(crate) struct Reference {
    pub targets: Targets,
    pub urls: Urls,
    pub(super) examples: Examples,
    /// By GPU, then by class.
    descriptions: Vec<OnceLock<Vec<OnceLock<Option<Description>>>>>,
}

impl Reference {
    pub fn new(catalog: Catalog) -> Self {
        let descriptions = catalog.amdgpu().gpus.iter().map(|_| OnceLock::new()).collect();
        Self { targets: Targets::new(catalog), urls: Urls::ROOT, examples: Examples::default(), descriptions }
    }

    /// `None` where no instruction of the GPU takes the class.
    pub fn class_description(&self, class: ClassId, gpu: GpuId) -> Option<&Description> {
        let empty = || self.isa().classes.iter().map(|_| OnceLock::new()).collect();
        let describe =
            || self.gpus_naming(class).contains(gpu).then(|| self.targets.usual(gpu, None).describe_class(class))?;
        self.descriptions[gpu.index()].get_or_init(empty)[class.index()].get_or_init(describe).as_ref()
    }
}

impl Deref for Reference {
    type Target = Atlas;

    fn deref(&self) -> &Atlas {
        self.targets.atlas()
    }
}
