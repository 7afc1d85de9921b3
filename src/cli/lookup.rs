//! What the commands that look things up share.

use anyhow::Result;
use isadex::catalog::GpuId;

use super::WrongCall;
use crate::explorer::Reference;

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub(super) enum Output {
    #[default]
    Text,
    /// As the REST API gives it
    Json,
}

pub(super) fn gpu_argument(reference: &Reference, name: &str) -> Result<GpuId> {
    Ok(reference.find_gpu(name).map_err(|error| WrongCall(error.with_hint()))?)
}
