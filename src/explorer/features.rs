//! Which features are there, who has each, and what does it unlock?

use isadex::catalog::{FeatureId, FeatureSet, GpuId, GpuSet};
use serde::Serialize;
use utoipa::ToSchema;

use super::gpus::FeatureItem;
use super::{Explorer, Link, Result};
use crate::explorer::Reference;
use crate::urls::Urls;

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct FeatureDetail {
    pub name: String,
    /// LLVM's record.
    pub record: String,
    /// Those that have it in their default mode.
    pub gpus: Vec<String>,
    pub implies: Vec<Link>,
    /// What those imply in turn, in any number of steps.
    pub implies_in_turn: Vec<Link>,
    pub implied_by: Vec<Link>,
    /// The assembler's conditions that test it.
    pub predicates: Vec<PredicateItem>,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct PredicateItem {
    pub name: String,
    pub condition: String,
}

impl Reference {
    pub fn gpus_with_feature(&self, feature: FeatureId) -> GpuSet {
        self.gpus_where(|gpu| self.features_of(gpu).has(feature))
    }

    pub fn feature_link(&self, feature: FeatureId) -> Link {
        self.urls.link(&self.isa().features[feature].name, Urls::feature)
    }

    pub fn feature(&self, id: FeatureId) -> FeatureDetail {
        let isa = self.isa();
        let feature = &isa.features[id];
        let implying = isa.features.entries().filter(|(_, other)| other.implies.contains(&id));
        let testing =
            isa.predicates.iter().filter(|predicate| predicate.condition.features().iter().any(|it| it.0 == id));
        let all_implied = FeatureSet::new(isa, &feature.implies);
        let in_turn = all_implied.iter().filter(|implied| !feature.implies.contains(implied));
        FeatureDetail {
            name: feature.name.clone(),
            record: feature.record.clone(),
            gpus: self.gpu_names(self.gpus_with_feature(id)),
            implies: feature.implies.iter().map(|&implied| self.feature_link(implied)).collect(),
            implies_in_turn: in_turn.map(|implied| self.feature_link(implied)).collect(),
            implied_by: implying.map(|(other, _)| self.feature_link(other)).collect(),
            predicates: testing
                .map(|it| PredicateItem { name: it.name.clone(), condition: it.condition.in_words(isa) })
                .collect(),
        }
    }
}

impl Explorer {
    /// In order of name.
    pub async fn features(&self, gpu: Option<GpuId>) -> Result<Vec<FeatureItem>> {
        let (reference, isa) = (&self.reference, self.reference.isa());
        let counts = self.caches.by_feature.on(gpu, self.store.instructions_by_feature(gpu)).await?;
        let held = reference.features().filter(|(id, _)| gpu.is_none_or(|gpu| reference.features_of(gpu).has(*id)));
        let item = |(id, _)| {
            let Link { name, url } = reference.feature_link(id);
            let instructions = counts.iter().find(|(feature, _)| *feature == id).map_or(0, |&(_, count)| count);
            FeatureItem { name, url, availability: isa.gpu_ranges(reference.gpus_with_feature(id)), instructions }
        };
        let mut features: Vec<_> = held.map(item).collect();
        features.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(features)
    }
}
