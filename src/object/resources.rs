//! What a kernel uses, from its descriptor or its version 2 header.

use serde::Serialize;

use super::number;
use crate::catalog::Gfx;

/// What a kernel asks of the GPU. A field is `None` when the file does not say.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Resources {
    pub sgprs: Option<u64>,
    /// Without the AGPRs. Where those follow them in one file, this is rounded up to a multiple of 4.
    pub vgprs: Option<u64>,
    pub agprs: Option<u64>,
    pub sgpr_spills: Option<u64>,
    pub vgpr_spills: Option<u64>,
    /// For each workgroup.
    pub lds_bytes: Option<u64>,
    /// For each lane.
    pub scratch_bytes: Option<u64>,
    pub kernarg_bytes: Option<u64>,
    /// The most lanes that a workgroup may have.
    pub workgroup_size: Option<u64>,
}

pub(super) const V2_HEADER_SIZE: usize = 256;

/// What a kernel descriptor adds to the metadata, and its wave size. Its register counts are rounded up.
pub(super) fn from_descriptor(descriptor: &[u8], noted: Resources) -> (Resources, u8) {
    const WAVE32: u64 = 1 << 10;
    let resources = Resources {
        lds_bytes: number(descriptor, 0, 4),
        scratch_bytes: number(descriptor, 4, 4),
        // Version 3 descriptors leave the size of the arguments at zero.
        kernarg_bytes: noted.kernarg_bytes.or(number(descriptor, 8, 4)),
        ..noted
    };
    (resources, if number(descriptor, 56, 2).is_some_and(|properties| properties & WAVE32 != 0) { 32 } else { 64 })
}

/// The resources and wave size in an `amd_kernel_code_t`, and the offset from it to the code.
pub(super) fn from_v2_header(header: &[u8]) -> (Resources, u8, usize) {
    let resources = Resources {
        scratch_bytes: number(header, 60, 4),
        lds_bytes: number(header, 64, 4),
        kernarg_bytes: number(header, 72, 8),
        sgprs: number(header, 84, 2),
        vgprs: number(header, 86, 2),
        ..Resources::default()
    };
    let entry = number(header, 16, 8).and_then(|entry| usize::try_from(entry).ok()).unwrap_or(0);
    (resources, if number(header, 103, 1) == Some(5) { 32 } else { 64 }, entry.max(V2_HEADER_SIZE))
}

impl Resources {
    /// Takes the AGPRs out of `vgprs`, which the metadata gives as the size of the whole allocation.
    pub(super) fn with_agprs_apart(self, gpu: &str, descriptor: Option<&[u8]>) -> Self {
        let has_one_file = Gfx::of(gpu).is_some_and(Gfx::has_one_vector_file);
        if !has_one_file {
            // gfx908 has two files and gives the larger count, which hides the VGPRs when there are no fewer AGPRs.
            let is_hidden = self.agprs.is_some_and(|agprs| agprs > 0 && Some(agprs) >= self.vgprs);
            return Self { vgprs: self.vgprs.filter(|_| !is_hidden), ..self };
        }
        // ACCUM_OFFSET in COMPUTE_PGM_RSRC3, and GRANULATED_WORKITEM_VGPR_COUNT in COMPUTE_PGM_RSRC1.
        let field = |offset, granule| Some(((number(descriptor?, offset, 1)? & 63) + 1) * granule);
        let (Some(first_agpr), Some(allocated)) = (field(44, 4), field(48, 8)) else {
            return Self { vgprs: self.vgprs.map(|all| all.saturating_sub(self.agprs.unwrap_or(0))), ..self };
        };
        let agprs = self.agprs.unwrap_or(match self.vgprs {
            Some(all) if all > first_agpr => all - first_agpr,
            // Metadata that people write often counts the VGPRs alone. Four spare registers are only rounding.
            _ if allocated > first_agpr + 4 => allocated - first_agpr,
            _ => 0,
        });
        let vgprs = if agprs > 0 { Some(self.vgprs.unwrap_or(first_agpr).min(first_agpr)) } else { self.vgprs };
        Self { vgprs, agprs: Some(agprs), ..self }
    }
}
