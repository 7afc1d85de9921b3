//! The questions that cross from instructions to LLVM's sources, records, matcher tables, intrinsics and PTX.

pub(crate) mod builtins;
pub(crate) mod compiled;
pub(crate) mod constructs;
mod lineage;
pub(crate) mod matcher;
pub(crate) mod places;
pub(crate) mod ptx;
pub(crate) mod ptx_answer;
pub(crate) mod ptx_records;
mod ptx_search;
pub(crate) mod ptx_text;
pub(crate) mod records;
pub(crate) mod references;
pub(crate) mod search;
pub(crate) mod selection;

use serde::Serialize;
use utoipa::ToSchema;

pub(crate) use self::lineage::Lineage;
use isadex::catalog::{FeatureSet, GpuId, Isa};
use isadex::limits;

use super::{Error, Result, quoted};
use crate::explorer::Reference;

/// A name, and its page if it has one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, ToSchema)]
pub(crate) struct Named {
    pub name: String,
    pub url: Option<String>,
}

pub(crate) fn find_isa(name: &str) -> Result<Isa> {
    Isa::named(name).ok_or_else(|| Error::not_found(format!("The ISAs are `amdgpu` and `ptx`, not {}.", quoted(name))))
}

/// The pieces of a typed filter, each of which a name must hold.
fn fragments(typed: Option<&str>) -> Vec<String> {
    let pieces = typed.unwrap_or_default().split(|c: char| c.is_whitespace() || ".*,;".contains(c));
    pieces.filter(|piece| !piece.is_empty()).take(limits::QUERY_WORDS).map(str::to_lowercase).collect()
}

fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items: Vec<T> = items.into_iter().collect();
    items.sort();
    items.dedup();
    items
}

/// A GPU's features in each of its wave sizes.
fn modes(reference: &Reference, gpu: GpuId) -> impl Iterator<Item = FeatureSet> {
    reference.isa().gpus[gpu].wave_sizes.iter().map(move |&wave| {
        let mut features = reference.features_of(gpu).clone();
        features.set_wave(reference.isa(), wave);
        features
    })
}
