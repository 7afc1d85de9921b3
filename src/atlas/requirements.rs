//! Which features give a GPU an instruction.

use std::collections::BTreeSet;

use super::{Atlas, merge};
use crate::catalog::{Amdgpu, Condition, FeatureId, FeatureSet, GpuId, GpuSet, MnemonicId, RequirementId};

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

impl Atlas {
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
        let met =
            |id: RequirementId| isa.requirements[id].0.iter().all(|&id| isa.predicates[id].condition.holds(&features));
        isa.rows_of(mnemonic).iter().any(|row| met(row.requirement) && isa.records[row.record].mnemonic == mnemonic)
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
