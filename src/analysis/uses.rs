//! What each instruction does, in the form in which the analyses ask for it again and again.

use std::ops::Range;

use smallvec::SmallVec;

use super::nodes::Node;
use crate::amdgpu::semantics::{Flow, Half, MemoryAccess, RegisterFile, Registers};
use crate::catalog::Flag;

/// A vector register is two cells, one for each half, and any other is one.
const FIRST_AGPR: usize = 2 * 1024;
const FIRST_SGPR: usize = FIRST_AGPR + 2 * 256;
const FIRST_NAMED: usize = FIRST_SGPR + 128;
pub(super) const CELLS: usize = FIRST_NAMED + 64;
/// Those of the VGPRs, the AGPRs and the SGPRs.
pub(super) const FILES: [Range<usize>; 3] = [0..FIRST_AGPR, FIRST_AGPR..FIRST_SGPR, FIRST_SGPR..FIRST_NAMED];

pub(super) fn cells(registers: Registers) -> Range<usize> {
    let (first, count) = (usize::from(registers.first), usize::from(registers.count));
    let (start, end) = match registers.file {
        RegisterFile::Vgpr | RegisterFile::Agpr => {
            let start = 2 * first + if registers.file == RegisterFile::Agpr { FIRST_AGPR } else { 0 };
            (
                start + usize::from(registers.half == Half::High),
                start + 2 * count - usize::from(registers.half == Half::Low),
            )
        }
        RegisterFile::Sgpr => (FIRST_SGPR + first, FIRST_SGPR + first + count),
        RegisterFile::Ttmp => (FIRST_NAMED + first, FIRST_NAMED + first + count),
        named => {
            let start = FIRST_NAMED + 16 + 2 * named as usize + first;
            (start, start + count)
        }
    };
    start.min(CELLS)..end.min(CELLS)
}

pub(super) struct Uses {
    pub reads: SmallVec<[Registers; 6]>,
    pub writes: SmallVec<[Registers; 2]>,
    pub counters: SmallVec<[&'static str; 2]>,
    pub memory: Option<MemoryAccess>,
    pub flow: Flow,
    /// Its vector registers are then left out, since they are not known.
    pub is_indexed: bool,
}

impl Uses {
    pub fn of(node: &Node) -> Self {
        let Some((instruction, effects)) = node.instruction.as_ref().map(|it| (it, it.effects())) else {
            let (reads, writes, counters) = Default::default();
            return Self { reads, writes, counters, memory: None, flow: Flow::End, is_indexed: false };
        };
        let (mut reads, mut writes) = (SmallVec::from_slice(&effects.reads), SmallVec::from_slice(&effects.writes));
        if effects.memory.is_some_and(|access| !access.is_atomic) {
            // A load's record may say that it reads its result, of which it only leaves a part alone.
            let result = writes.first().copied().filter(|_| instruction.form.fields.iter().any(|field| field.is_tied));
            let as_source =
                |it: &Registers| instruction.operands().filter(|own| own.value.registers() == Some(*it)).count() > 1;
            reads.retain(|it| Some(*it) != result || as_source(it));
            let half = [(Flag::HighData, Half::High), (Flag::LowData, Half::Low)].into_iter().find(|it| node.has(it.0));
            if let Some((_, half)) = half {
                let data = ["vdata", "data0"]
                    .into_iter()
                    .find_map(|name| instruction.registers_named(name))
                    .filter(|it| !as_source(it));
                let narrowed =
                    if writes.is_empty() { reads.iter_mut().find(|it| Some(**it) == data) } else { writes.first_mut() };
                narrowed.into_iter().filter(|it| it.count == 1).for_each(|it: &mut Registers| it.half = half);
            }
        }
        if effects.is_indexed {
            let is_known = |it: &mut Registers| {
                !(matches!(it.file, RegisterFile::Vgpr | RegisterFile::Agpr)
                    || node.has(Flag::Salu) && it.file == RegisterFile::Sgpr)
            };
            reads.retain(is_known);
            writes.retain(is_known);
        }
        Self {
            reads,
            writes,
            counters: effects.counters.into(),
            memory: effects.memory,
            flow: effects.flow,
            is_indexed: effects.is_indexed,
        }
    }
}
