//! Which 256 of a wave's 1024 VGPRs each decoded instruction names.

use std::collections::BTreeMap;

use super::decode::{Decoded, Reading};
use crate::amdgpu::isa::high_vgprs::Msbs;
use crate::amdgpu::semantics::Flow;

/// Follows the bits down a run of code, which starts with all of them clear.
#[derive(Default)]
pub(crate) struct MsbTracker {
    current: Msbs,
    /// The bits at each forward branch's target, for code that only a branch leads to.
    ahead: BTreeMap<u64, Msbs>,
    is_after_jump: bool,
}

impl MsbTracker {
    /// Gives the instruction at `address` the bits that hold there.
    #[inline]
    pub fn follow(&mut self, decoded: &mut Decoded, address: u64) {
        if decoded.target.chip.has_1024_vgprs {
            self.step(decoded, address);
        }
    }

    /// Whether an instruction that is not a scalar one has clear bits, and changes nothing here.
    #[inline]
    pub fn is_idle(&self) -> bool {
        self.current == 0 && !self.is_after_jump && self.ahead.is_empty()
    }

    fn step(&mut self, decoded: &mut Decoded, address: u64) {
        let by_branch = self.ahead.remove(&address);
        if self.is_after_jump {
            self.current = by_branch.unwrap_or(0);
        }
        if let Some(offset) = decoded.branch_offset().filter(|&offset| offset > 0 && self.current != 0) {
            self.ahead.insert(address.wrapping_add_signed(offset), self.current);
        }
        let Reading::Valid(instruction) = &mut decoded.reading else { return };
        instruction.vgpr_msbs = self.current;
        self.current = instruction.msbs_after();
        self.is_after_jump = matches!(instruction.flow(), Flow::Jump(_) | Flow::End);
    }
}
