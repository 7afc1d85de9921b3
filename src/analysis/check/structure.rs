//! A kernel's blocks and loops, as a report gives them.

use serde::Serialize;

use crate::analysis::graph::Graph;
use crate::analysis::liveness::Live;
use crate::analysis::mix::{Share, Tally};

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "app", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct BlockSummary {
    /// In bytes from the kernel's start.
    pub offset: usize,
    pub end: usize,
    pub instructions: usize,
    /// Positions in `blocks`.
    pub successors: Vec<usize>,
    /// The position in `loops` of the innermost one that holds it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub in_loop: Option<usize>,
    /// Whether any path leads to it.
    pub reachable: bool,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "app", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct LoopSummary {
    /// Of its first instruction, where each turn starts.
    pub offset: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// The offsets between which all of its blocks lie.
    pub start: usize,
    pub end: usize,
    /// 1 for an outermost loop.
    pub depth: usize,
    /// A position in `loops`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<usize>,
    /// With those of the loops in it.
    pub instructions: usize,
    pub mix: Vec<Share>,
}

/// The registers that are live at one instruction.
#[derive(Clone, Copy, Debug, Serialize)]
#[cfg_attr(feature = "app", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct LiveAt {
    pub offset: usize,
    /// In assembly: the line of the program itself, not of a file that it includes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    #[serde(flatten)]
    pub live: Live,
}

/// The loops are in the order of the code, each before those in it.
pub(super) fn summaries(
    graph: &Graph,
    line_of: impl Fn(usize) -> Option<u32>,
) -> (Vec<BlockSummary>, Vec<LoopSummary>) {
    let extent = |block: usize| {
        (graph.nodes[graph.blocks[block].nodes.start].offset, graph.nodes[graph.blocks[block].nodes.end - 1].end())
    };
    let mut totals = vec![(usize::MAX, 0, Tally::default()); graph.loops.len()];
    for (block, own) in graph.blocks.iter().enumerate() {
        let Some((start, end, tally)) = own.in_loop.map(|at| &mut totals[at]) else { continue };
        (*start, *end) = (extent(block).0.min(*start), extent(block).1.max(*end));
        graph.nodes[own.nodes.clone()].iter().for_each(|node| tally.count(node.instruction.as_ref()));
    }
    for (inner, outer) in graph.loops.iter().enumerate().filter_map(|(at, it)| Some((at, it.parent?))) {
        let ((start, end, tally), outer) = (totals[inner].clone(), &mut totals[outer]);
        (outer.0, outer.1) = (outer.0.min(start), outer.1.max(end));
        outer.2.add(&tally);
    }
    let mut depths = vec![1; graph.loops.len()];
    (0..depths.len()).rev().for_each(|at| depths[at] += graph.loops[at].parent.map_or(0, |outer| depths[outer]));

    let mut order = Vec::from_iter(0..graph.loops.len());
    order.sort_by_key(|&at| (totals[at].0, depths[at]));
    let mut positions = vec![0; order.len()];
    order.iter().enumerate().for_each(|(position, &at)| positions[at] = position);
    let summary = |&at: &usize| {
        let ((start, end, tally), offset) = (&totals[at], extent(graph.loops[at].header).0);
        let (mix, parent) = (tally.shares(), graph.loops[at].parent.map(|outer| positions[outer]));
        let instructions = mix.iter().map(|share| share.count).sum();
        LoopSummary {
            offset,
            line: line_of(offset),
            start: *start,
            end: *end,
            depth: depths[at],
            parent,
            instructions,
            mix,
        }
    };
    let mut blocks = Vec::from_iter(graph.blocks.iter().enumerate().map(|(at, block)| BlockSummary {
        offset: extent(at).0,
        end: extent(at).1,
        instructions: block.nodes.len(),
        successors: block.successors.to_vec(),
        in_loop: block.in_loop.map(|own| positions[own]),
        reachable: false,
    }));
    graph.order.iter().for_each(|&at| blocks[at].reachable = true);
    (blocks, order.iter().map(summary).collect())
}
