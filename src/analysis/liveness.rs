//! How many registers hold a value that is still needed, at each instruction and as one lane sees it.

use serde::Serialize;

use super::graph::Graph;
use super::uses::{CELLS, FILES, Uses, cells};

/// Counts of registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "app", derive(utoipa::ToSchema))]
pub struct Live {
    pub vgprs: u16,
    pub agprs: u16,
    pub sgprs: u16,
}

impl Live {
    /// The larger of each count.
    pub fn max(self, other: Self) -> Self {
        Self {
            vgprs: self.vgprs.max(other.vgprs),
            agprs: self.agprs.max(other.agprs),
            sgprs: self.sgprs.max(other.sgprs),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Cells([u64; CELLS / 64]);

impl Cells {
    fn add<'r>(&mut self, registers: impl IntoIterator<Item = &'r crate::amdgpu::semantics::Registers>) {
        registers.into_iter().flat_map(|&it| cells(it)).for_each(|cell| self.0[cell / 64] |= 1 << (cell % 64));
    }

    /// From after an instruction to before it.
    fn step_back(&mut self, uses: &Uses) {
        uses.writes.iter().flat_map(|&it| cells(it)).for_each(|cell| self.0[cell / 64] &= !(1 << (cell % 64)));
        self.add(&uses.reads);
    }

    fn counts(&self) -> Live {
        const LOW_HALVES: u64 = u64::MAX / 3;
        let words =
            |file: usize| self.0[FILES[file].start / 64..FILES[file].end / 64].iter().filter(|&&word| word != 0);
        let vector = |file| words(file).map(|word| ((word | word >> 1) & LOW_HALVES).count_ones() as u16).sum();
        Live { vgprs: vector(0), agprs: vector(1), sgprs: words(2).map(|word| word.count_ones() as u16).sum() }
    }
}

/// For each node, the larger of what is live before it and after it, its results included.
pub(super) fn liveness<E>(graph: &Graph, poll: &dyn Fn(usize) -> Result<(), E>) -> Result<Vec<Live>, E> {
    let mut at_start = vec![Cells([0; _]); graph.blocks.len()];
    let at_end = |at_start: &[Cells], block: usize| {
        let successors = graph.blocks[block].successors.iter().map(|&next| &at_start[next]);
        successors.fold(Cells([0; _]), |all, next| Cells(std::array::from_fn(|word| all.0[word] | next.0[word])))
    };
    graph.settle(&Vec::from_iter(graph.order.iter().rev().copied()), |block, again| {
        let (own, mut live) = (&graph.blocks[block], at_end(&at_start, block));
        graph.uses[own.nodes.clone()].iter().rev().for_each(|uses| live.step_back(uses));
        if std::mem::replace(&mut at_start[block], live) != live {
            own.predecessors.iter().for_each(|&earlier| again(earlier));
        }
        poll(own.nodes.len() / 4 + 1)
    })?;
    let mut counts = vec![Live::default(); graph.nodes.len()];
    for &block in &graph.order {
        let mut live = at_end(&at_start, block);
        for node in graph.blocks[block].nodes.clone().rev() {
            live.add(&graph.uses[node].writes);
            let after = live.counts();
            live.step_back(&graph.uses[node]);
            counts[node] = after.max(live.counts());
        }
    }
    Ok(counts)
}
