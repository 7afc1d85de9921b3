//! Which features give a GPU an instruction.

use std::collections::BTreeSet;

use super::{Atlas, merge};
use crate::catalog::{Amdgpu, Condition, Feature, FeatureId, FeatureSet, GpuId, GpuSet, MnemonicId, RequirementId};

impl Condition {
    /// Each feature that it tests, and whether it wants that feature off.
    pub fn features(&self) -> Vec<(FeatureId, bool)> {
        match self {
            Self::Has(feature) => vec![(*feature, false)],
            Self::Not(inner) => inner.features().into_iter().map(|(feature, negated)| (feature, !negated)).collect(),
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(Self::features).collect(),
        }
    }

    /// `gfx10-insts and not gfx11-insts`
    pub fn in_words(&self, isa: &Amdgpu) -> String {
        let part = |part: &Self| match part {
            Self::All(parts) | Self::Any(parts) if parts.len() > 1 => format!("({})", part.in_words(isa)),
            _ => part.in_words(isa),
        };
        match self {
            Self::Has(feature) => isa.features[*feature].name.clone(),
            Self::Not(inner) => format!("not {}", part(inner)),
            Self::All(parts) => parts.iter().map(part).collect::<Vec<_>>().join(" and "),
            Self::Any(parts) => parts.iter().map(part).collect::<Vec<_>>().join(" or "),
        }
    }
}

fn holds(isa: &Amdgpu, requirement: RequirementId, features: &FeatureSet) -> bool {
    isa.requirements[requirement].0.iter().all(|&predicate| isa.predicates[predicate].condition.holds(features))
}

impl Atlas {
    /// In the GPU's default mode.
    pub fn meets(&self, gpu: GpuId, requirement: RequirementId) -> bool {
        holds(self.isa(), requirement, self.features_of(gpu))
    }

    /// All but LLVM's nameless placeholder.
    pub fn features(&self) -> impl Iterator<Item = (FeatureId, &Feature)> {
        self.isa().features.entries().filter(|(_, feature)| !feature.name.is_empty())
    }

    /// In the GPU's default mode.
    pub fn features_of(&self, gpu: GpuId) -> &FeatureSet {
        &self.features[gpu.index()]
    }

    /// Whether a GPU that lacks an instruction in its default mode has it when registers are written in halves.
    pub fn has_with_true16(&self, gpu: GpuId, mnemonic: MnemonicId) -> bool {
        let (isa, mut features) = (self.isa(), self.features_of(gpu).clone());
        let Some(true16) = isa.feature_named("real-true16").filter(|_| features.has_named(isa, "true16")) else {
            return false;
        };
        features.enable(isa, true16);
        isa.rows_of(mnemonic)
            .iter()
            .any(|row| holds(isa, row.requirement, &features) && isa.records[row.record].mnemonic == mnemonic)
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
