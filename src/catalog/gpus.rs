//! GPUs, and sets of them.

use std::sync::{LazyLock, OnceLock};

use serde::{Deserialize, Serialize};

use super::{Amdgpu, FeatureId, FeatureSet, Id, data_rows};

const ARCHITECTURES: &str = include_str!("../../data/gpus.tsv");

pub type GpuId = Id<Gpu>;

#[derive(Debug, Serialize, Deserialize)]
pub struct Gpu {
    pub name: String,
    /// LLVM's other names for it: `tonga`.
    pub other_names: Vec<String>,
    /// 6 for gfx600 … 12 for gfx1250.
    pub generation: u8,
    /// Those that LLVM lists; [`Gpu::feature_set`] adds what they imply.
    pub features: Vec<FeatureId>,
    /// The default first.
    pub wave_sizes: Vec<u8>,
    /// LLVM's scheduling model: `GFX11SpeedModel`.
    pub schedule: String,
    /// Kept, because it is asked for each record.
    #[serde(skip)]
    pub has_gfx90a_encodings: OnceLock<bool>,
}

impl Gpu {
    /// Its features in the default mode.
    pub fn feature_set(&self, isa: &Amdgpu) -> FeatureSet {
        let mut features = FeatureSet::new(isa, &self.features);
        features.set_wave(isa, self.wave_sizes[0]);
        features
    }

    pub fn has_gfx90a_encodings(&self, isa: &Amdgpu) -> bool {
        *self.has_gfx90a_encodings.get_or_init(|| self.feature_set(isa).has_named(isa, "gfx90a-insts"))
    }

    /// A target for code that runs on several GPUs, such as `gfx11-generic`.
    pub fn is_generic(&self) -> bool {
        self.name.ends_with("-generic")
    }

    /// `CDNA3`, or `GFX14` for a GPU that is newer than our list.
    pub fn architecture(&self) -> String {
        self.listing().map_or_else(|| format!("GFX{}", self.generation), |row| row[1].trim_end_matches('*').to_owned())
    }

    /// Whether the architecture's name stands for this GPU.
    pub fn represents_architecture(&self) -> bool {
        self.listing().is_some_and(|row| row[1].ends_with('*'))
    }

    fn listing(&self) -> Option<[&'static str; 2]> {
        static ROWS: LazyLock<Vec<[&str; 2]>> = LazyLock::new(|| data_rows(ARCHITECTURES).collect());
        ROWS.iter().copied().find(|row| row[0] == self.name)
    }
}

/// A set of the catalog's GPUs.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct GpuSet(u128);

impl GpuSet {
    pub const CAPACITY: usize = u128::BITS as usize;

    pub fn contains(self, gpu: GpuId) -> bool {
        self.0 >> gpu.index() & 1 != 0
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    /// In the catalog's order, oldest first.
    pub fn iter(self) -> impl DoubleEndedIterator<Item = GpuId> + Clone {
        (0..Self::CAPACITY - self.0.leading_zeros() as usize).map(Id::new).filter(move |&gpu| self.contains(gpu))
    }
}

impl FromIterator<GpuId> for GpuSet {
    fn from_iter<I: IntoIterator<Item = GpuId>>(gpus: I) -> Self {
        Self(gpus.into_iter().fold(0, |set, gpu| set | 1 << gpu.index()))
    }
}

impl std::ops::BitOr for GpuSet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl std::ops::BitAnd for GpuSet {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Amdgpu {
    /// A set in few words, with runs of neighbours joined: `gfx600–gfx90c, gfx1010`.
    pub fn gpu_ranges(&self, set: GpuSet) -> String {
        let mut real = self.gpus.entries().filter(|(_, gpu)| !gpu.is_generic());
        let mut text = String::new();
        while let Some((_, first)) = real.find(|&(id, _)| set.contains(id)) {
            text.extend([if text.is_empty() { "" } else { ", " }, &first.name]);
            if let Some((between, (_, last))) = real.by_ref().take_while(|&(id, _)| set.contains(id)).enumerate().last()
            {
                text.extend([if between == 0 { ", " } else { "–" }, &last.name]);
            }
        }
        text
    }
}
