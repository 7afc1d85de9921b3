//! Which features give a GPU an instruction.

use std::collections::BTreeSet;

use crate::catalog::{Feature, FeatureId, FeatureSet, GpuId, GpuSet, MnemonicId, RequirementId};

use super::{Atlas, merge};

impl Atlas {
    /// In the GPU's default mode.
    pub fn meets(&self, gpu: GpuId, requirement: RequirementId) -> bool {
        let (isa, features) = (self.isa(), self.features_of(gpu));
        isa.requirements[requirement].0.iter().all(|&predicate| isa.predicates[predicate].condition.holds(features))
    }

    /// All but LLVM's nameless placeholder.
    pub fn features(&self) -> impl Iterator<Item = (FeatureId, &Feature)> {
        self.isa().features.entries().filter(|(_, feature)| !feature.name.is_empty())
    }

    /// In the GPU's default mode.
    pub fn features_of(&self, gpu: GpuId) -> &FeatureSet {
        let isa = self.isa();
        &self.tables.features.get_or_init(|| isa.gpus.iter().map(|gpu| gpu.feature_set(isa)).collect())[gpu.index()]
    }

    /// Whether a GPU that lacks an instruction in its default mode has it when registers are written in halves.
    pub fn has_with_true16(&self, gpu: GpuId, mnemonic: MnemonicId) -> bool {
        self.tables.with_true16.get_or_init(|| self.gpus_with_true16())[mnemonic.index()].contains(gpu)
    }

    fn gpus_with_true16(&self) -> Vec<GpuSet> {
        let isa = self.isa();
        let met = |(gpu, _)| {
            let mut features = Some(self.features_of(gpu)).filter(|it| it.has_named(isa, "true16"))?.clone();
            features.enable(isa, isa.feature_named("real-true16")?);
            Some((gpu, features.requirements_met(isa)))
        };
        let met = Vec::from_iter(isa.gpus.entries().filter_map(met));
        let meeting =
            |requirement: usize| met.iter().filter(|(_, met)| met[requirement]).map(|&(gpu, _)| gpu).collect();
        let meeting: Vec<GpuSet> = (0..isa.requirements.len()).map(meeting).collect();
        let mut gpus = vec![GpuSet::default(); isa.mnemonics.len()];
        for row in isa.rows.iter().filter(|row| isa.records[row.record].mnemonic == row.mnemonic) {
            gpus[row.mnemonic.index()] = gpus[row.mnemonic.index()] | meeting[row.requirement.index()];
        }
        gpus
    }

    /// A feature and all that imply it, in any number of steps.
    pub fn features_implying(&self, feature: FeatureId) -> &[FeatureId] {
        let isa = self.isa();
        let all = self.tables.implying.get_or_init(|| {
            let mut implying = vec![Vec::new(); isa.features.len()];
            for (id, _) in isa.features.entries() {
                FeatureSet::new(isa, &[id]).iter().for_each(|implied| implying[implied.index()].push(id));
            }
            implying
        });
        &all[feature.index()]
    }

    /// The features that an instruction needs and those that imply them, each with the GPUs on which it brings it.
    pub fn bringing_features(&self, mnemonic: MnemonicId) -> Vec<(FeatureId, GpuSet)> {
        merge(self.needed_features(mnemonic).into_iter().flat_map(|(needed, gpus)| {
            let having = move |feature| gpus.iter().filter(|&gpu| self.features_of(gpu).has(feature)).collect();
            self.features_implying(needed).iter().map(move |&feature| (feature, having(feature)))
        }))
    }

    /// The features that an instruction needs, each with the GPUs on which every encoding of it does.
    pub fn needed_features(&self, mnemonic: MnemonicId) -> Vec<(FeatureId, GpuSet)> {
        let isa = self.isa();
        let wanted = |requirement: RequirementId| -> BTreeSet<FeatureId> {
            let tested = isa.requirements[requirement].0.iter().flat_map(|&id| isa.predicates[id].condition.features());
            tested.filter(|&(_, negated)| !negated).map(|(feature, _)| feature).collect()
        };
        let requirements = merge(self.records(mnemonic).map(|(_, record)| (record.requirement, isa.gpus_of(record))));
        let requirements: Vec<_> =
            requirements.into_iter().map(|(requirement, gpus)| (wanted(requirement), gpus)).collect();
        let candidates: BTreeSet<_> = requirements.iter().flat_map(|(features, _)| features).collect();
        merge(candidates.into_iter().map(|&feature| {
            let needs_it = |&gpu: &GpuId| {
                self.features_of(gpu).has(feature)
                    && requirements.iter().all(|(features, gpus)| !gpus.contains(gpu) || features.contains(&feature))
            };
            (feature, isa.gpus_with(mnemonic).iter().filter(needs_it).collect())
        }))
    }
}
