//! Which lane reads which, for a DPP or swizzle pattern as people type it.

use isadex::amdgpu::semantics::lanes::Source;
use isadex::catalog::GpuId;
use serde::Serialize;
use utoipa::ToSchema;

use super::{Error, Explorer, Result};

/// Tried in turn when no GPU is chosen. Between them they take every kind of pattern.
const USUAL_GPUS: [&str; 2] = ["gfx942", "gfx1201"];

#[derive(Serialize, ToSchema)]
pub(crate) struct Lanes {
    pub gpu: String,
    /// The instruction that the pattern was read as.
    pub text: String,
    /// What each lane of the wave gets, when every lane is active.
    pub sources: Vec<Source>,
}

impl Explorer {
    /// `typed` is a DPP control, a swizzle, or a whole instruction that has one.
    pub fn lanes(&self, typed: &str, gpu: Option<GpuId>) -> Result<Lanes> {
        let line = as_instruction(typed);
        let on = |name| self.lanes_on(&line, self.reference.find_gpu(name)?);
        match gpu {
            Some(gpu) => self.lanes_on(&line, gpu),
            None => {
                let is_rdna =
                    ["dpp8", "row_share", "row_xmask", "fi:"].iter().any(|word| line.to_lowercase().contains(word));
                let (first, second) = (USUAL_GPUS[usize::from(is_rdna)], USUAL_GPUS[usize::from(!is_rdna)]);
                on(first).or_else(|error| on(second).map_err(|_| error))
            }
        }
    }

    fn lanes_on(&self, line: &str, gpu: GpuId) -> Result<Lanes> {
        let target = self.reference.targets.usual(gpu, None);
        let instruction = target.parse(line).map_err(|refusal| {
            let help = refusal.help().map(|help| format!(" ({help})")).unwrap_or_default();
            Error::unprocessable(format!("The assembler refuses this: {}{help}.", refusal.message()))
        })?;
        let text = instruction.text();
        let lacking = || Error::unprocessable(format!("`{text}` has no DPP control and is no `ds_swizzle_b32`."));
        let pattern = instruction.lane_pattern().ok_or_else(lacking)?;
        let gfx = target.gfx();
        let sources = (0..target.wave().into()).map(|lane| pattern.source(lane, gfx)).collect();
        Ok(Lanes { gpu: target.gpu().to_owned(), text, sources })
    }
}

/// Puts a bare pattern into an instruction, so that the assembler reads it.
fn as_instruction(typed: &str) -> String {
    let typed = typed.trim();
    let lower = typed.to_lowercase();
    if lower.starts_with("v_") || lower.starts_with("ds_") {
        typed.to_owned()
    } else if lower.starts_with("offset") {
        format!("ds_swizzle_b32 v0, v1 {typed}")
    } else if lower.starts_with("swizzle") || typed.starts_with(|c: char| c.is_ascii_digit()) {
        format!("ds_swizzle_b32 v0, v1 offset:{typed}")
    } else {
        format!("v_mov_b32_dpp v0, v1 {typed}")
    }
}
