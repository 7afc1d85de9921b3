//! The targets of one catalog, each made on first use and then shared, since a target gets faster with use.

use std::sync::{Arc, PoisonError, RwLock};

use rustc_hash::FxHashMap;

use super::target::{Mode, Target, TargetError, unknown_gpu};
use crate::atlas::Atlas;
use crate::catalog::{Catalog, GpuId};

/// Modes are users' text, so there is no end to them. One past these is made each time.
const MOST_KEPT: usize = 256;

/// Hands out one [`Target`] for each GPU and mode. Threads may share it.
pub struct Targets {
    atlas: Atlas,
    made: RwLock<FxHashMap<(GpuId, Mode), Arc<Target>>>,
}

impl Targets {
    pub fn new(catalog: Catalog) -> Self {
        Self { atlas: Atlas::new(catalog), made: RwLock::default() }
    }

    pub fn atlas(&self) -> &Atlas {
        &self.atlas
    }

    /// Takes the names that [`Target::new`] does.
    pub fn named(&self, gpu: &str, mode: &Mode) -> Result<Arc<Target>, TargetError> {
        let isa = self.atlas.isa();
        self.in_mode(isa.resolve_gpu(gpu).ok_or_else(|| unknown_gpu(isa, gpu))?, &mode.with_settings_of(gpu))
    }

    pub fn in_mode(&self, gpu: GpuId, mode: &Mode) -> Result<Arc<Target>, TargetError> {
        let is_implied = |wave: &u8| mode.features.is_empty() && *wave == self.atlas.isa().gpus[gpu].wave_sizes[0];
        let key = (gpu, Mode { wave: mode.wave.filter(|wave| !is_implied(wave)), features: mode.features.clone() });
        if let Some(target) = self.made.read().unwrap_or_else(PoisonError::into_inner).get(&key) {
            return Ok(target.clone());
        }
        let target = Arc::new(Target::for_gpu(&self.atlas, gpu, mode)?);
        let mut made = self.made.write().unwrap_or_else(PoisonError::into_inner);
        let has_room = mode.features.is_empty() || made.len() < MOST_KEPT;
        Ok(if has_room { made.entry(key).or_insert(target).clone() } else { target })
    }

    /// In the GPU's default mode, or in its other wave size if `wave` is that.
    pub fn usual(&self, gpu: GpuId, wave: Option<u8>) -> Arc<Target> {
        let wave = wave.filter(|wave| self.atlas.isa().gpus[gpu].wave_sizes.contains(wave));
        self.in_mode(gpu, &Mode { wave, ..Mode::default() }).expect("a GPU takes its own wave sizes")
    }

    /// Lets the largest targets start afresh until the rest fit in about `bytes`. Every instruction on every GPU would
    /// take gigabytes. Gives whether it dropped any.
    pub fn trim(&self, bytes: usize) -> bool {
        let mut all = Vec::from_iter(self.made.read().unwrap_or_else(PoisonError::into_inner).clone());
        all.sort_by_cached_key(|(_, target)| target.tables_size());
        let mut total = 0;
        for (key, target) in &all {
            total += target.tables_size() + key.1.features.len();
            if total > bytes {
                self.made.write().unwrap_or_else(PoisonError::into_inner).remove(key);
            }
        }
        total > bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_largest_target_starts_afresh() {
        let targets = Targets::new(Catalog::embedded());
        let target = |name| targets.named(name, &Mode::default()).unwrap();
        let (small, large) = (target("gfx942"), target("gfx1100"));
        small.encode("s_endpgm").and(large.encode("v_add_f32 v0, v1, v2")).unwrap();
        assert!(!targets.trim(small.tables_size() + large.tables_size()));
        assert!(targets.trim(large.tables_size()));
        assert!(Arc::ptr_eq(&small, &target("MI300X")) && !Arc::ptr_eq(&large, &target("gfx1100")));
    }
}
