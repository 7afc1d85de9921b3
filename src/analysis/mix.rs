//! How many instructions of each kind some code has.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use crate::amdgpu::semantics::Unit;
use crate::amdgpu::{Instruction, Target};

/// The instructions of one kind.
#[derive(Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "app", derive(utoipa::ToSchema))]
pub struct Share {
    pub kind: &'static str,
    pub count: usize,
    /// `None` for bytes that are no instruction.
    #[serde(skip)]
    pub unit: Option<Unit>,
}

/// Counts by unit, with `None` for bytes that are no instruction.
#[derive(Clone, Default)]
pub(super) struct Tally(BTreeMap<Option<Unit>, usize>);

impl Tally {
    pub fn count(&mut self, instruction: Option<&Instruction>) {
        *self.0.entry(instruction.map(Instruction::unit)).or_default() += 1;
    }

    pub fn add(&mut self, other: &Self) {
        other.0.iter().for_each(|(&unit, count)| *self.0.entry(unit).or_default() += count);
    }

    pub fn shares(&self) -> Vec<Share> {
        let share =
            |(&unit, &count): (&Option<Unit>, _)| Share { kind: unit.map_or("invalid", Unit::name), count, unit };
        let mut mix = Vec::from_iter(self.0.iter().map(share));
        mix.sort_by_key(|share| (Reverse(share.count), share.unit.is_none()));
        mix
    }
}

/// The commonest kind first.
pub fn instruction_mix(target: &Target, code: &[u8]) -> Vec<Share> {
    let mut tally = Tally::default();
    target.decode_all(code).for_each(|decoded| tally.count(decoded.instruction()));
    tally.shares()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::amdgpu::Mode;
    use crate::catalog::Catalog;

    #[test]
    fn each_instruction_counts_for_its_unit() {
        let target = Target::new(&Catalog::embedded(), "gfx90a", &Mode::default()).unwrap();
        for (line, kind) in [
            ("v_mfma_f32_4x4x1f32 a[0:3], v0, v1, a[0:3]", "matrix"),
            ("v_accvgpr_read_b32 v0, a0", "vector ALU"),
            ("s_barrier", "waits"),
            ("s_setpc_b64 s[0:1]", "control flow"),
            ("ds_read_b32 v0, v1", "LDS"),
            ("s_memtime s[0:1]", "scalar memory"),
            ("s_getpc_b64 s[0:1]", "scalar ALU"),
            ("buffer_wbl2", "vector memory and export"),
            (".long -1", "invalid"),
        ] {
            assert_eq!(instruction_mix(&target, &target.encode_program(line).unwrap().bytes)[0].kind, kind, "{line}");
        }
    }
}
