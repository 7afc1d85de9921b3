//! RDNA4's guards for SGPRs. Once a vector instruction has read part of an aligned pair, a new value in that pair may
//! be read only after an `s_wait_alu` (RDNA4 manual, section 5.7).

use super::finding::Found;
use crate::amdgpu::semantics::{Flow, RegisterFile, Registers};
use crate::analysis::graph::Graph;
use crate::catalog::{Flag, Gfx};
use crate::diagnostic::Code;

/// A bit for each SGPR, and two for VCC.
type Sgprs = u128;
const VCC: Sgprs = 3 << 106;

/// Each kind of write that may be on its way, by the counter that waits for it.
const COUNTERS: [&str; 3] = ["depctr_sa_sdst", "depctr_va_sdst", "depctr_va_vcc"];

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct State {
    /// Both halves of each pair that a vector instruction has read.
    watched: Sgprs,
    /// In the order of [`COUNTERS`].
    fresh: [Sgprs; 3],
}

fn sgprs(registers: &[Registers]) -> Sgprs {
    let one = |it: &Registers| match it.file {
        RegisterFile::Sgpr => ((1 << it.count) - 1) << it.first,
        RegisterFile::Vcc => ((1 << it.count) - 1) << (106 + it.first),
        _ => 0,
    };
    registers.iter().fold(0, |all: Sgprs, it| all | one(it))
}

impl State {
    /// Gives, for each counter, the registers that are read too soon.
    fn step(&mut self, graph: &Graph, node: usize) -> [Sgprs; 3] {
        const LOW_HALVES: Sgprs = Sgprs::MAX / 3;
        let (own, uses) = (&graph.nodes[node], &graph.uses[node]);
        let (reads, writes) = (sgprs(&uses.reads), sgprs(&uses.writes));
        for (counter, count) in own.instruction.iter().filter(|_| own.has(Flag::Wait)).flat_map(|it| it.waits()) {
            COUNTERS
                .iter()
                .zip(&mut self.fresh)
                .filter(|it| *it.0 == counter && count == Some(0))
                .for_each(|it| *it.1 = 0);
        }
        let (is_vector, is_memory) =
            (own.has(Flag::Valu) && uses.counters.is_empty(), !uses.counters.is_empty() && !own.has(Flag::Message));
        let mut early = self.fresh.map(|fresh| fresh & reads);
        // A read waits in hardware for all of a counter's writes, unless it is one of those that need the guard.
        (0..3).filter(|&at| early[at] != 0).for_each(|at| self.fresh[at] = 0);
        match () {
            () if is_vector => self.watched |= ((reads | reads >> 1) & LOW_HALVES) * 3,
            () if is_memory => early = [0; 3],
            () => early[1..].fill(0),
        }
        if is_memory && !own.has(Flag::Ds) || matches!(uses.flow, Flow::Call(_)) {
            self.fresh = [0; 3];
        }
        let written = writes & self.watched;
        if is_vector {
            (self.fresh[1], self.fresh[2]) = (self.fresh[1] | written & !VCC, self.fresh[2] | written & VCC);
        } else if !is_memory {
            self.fresh[0] |= written;
        }
        early
    }
}

pub(super) fn check<E>(graph: &Graph, poll: &dyn Fn(usize) -> Result<(), E>) -> Result<Vec<Found>, E> {
    if !matches!(graph.target.gfx(), Gfx(0x1200..=0x1201)) {
        return Ok(Vec::new());
    }
    let mut at_start = vec![State::default(); graph.blocks.len()];
    graph.settle(&graph.order, |block, again| {
        let (own, mut state) = (&graph.blocks[block], at_start[block]);
        own.nodes.clone().for_each(|node| _ = state.step(graph, node));
        for &next in &own.successors {
            let known = at_start[next];
            at_start[next] = State {
                watched: known.watched | state.watched,
                fresh: [0, 1, 2].map(|at| known.fresh[at] | state.fresh[at]),
            };
            if at_start[next] != known {
                again(next);
            }
        }
        poll(own.nodes.len() / 8 + 1)
    })?;
    let mut found = Vec::new();
    for &block in &graph.order {
        let (nodes, mut state) = (graph.blocks[block].nodes.clone(), at_start[block]);
        for node in nodes.clone() {
            let early = state.step(graph, node);
            let all = early[0] | early[1] | early[2];
            let Some(registers) = graph.uses[node].reads.iter().find(|&&it| sgprs(&[it]) & all != 0) else { continue };
            let waits = COUNTERS.iter().zip(early).filter(|it| it.1 != 0).map(|(counter, _)| format!(" {counter}(0)"));
            let cause = (nodes.start..node).rev().take(256).find(|&it| sgprs(&graph.uses[it].writes) & all != 0);
            let writer = if cause.is_some() { "{cause}" } else { "an earlier instruction" };
            found.push(Found {
                cause,
                fix: Some(format!("s_wait_alu{}", String::from_iter(waits))),
                rule: Some("once a vector instruction has read a pair of SGPRs, a new value in it needs a guard (RDNA4 manual, section 5.7)".into()),
                ..Found::error(Code::Hazard, node, format!("`{registers}` is read with no `s_wait_alu` after {writer} wrote it"))
            });
        }
    }
    Ok(found)
}
