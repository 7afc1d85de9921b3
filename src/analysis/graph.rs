//! One function's basic blocks, the paths between them, and its loops.

use std::ops::Range;

use smallvec::SmallVec;

use super::addresses::addresses;
use super::nodes::{Node, node_at, nodes};
use super::uses::Uses;
use crate::amdgpu::Target;
use crate::amdgpu::semantics::Flow;

pub(super) struct Block {
    pub nodes: Range<usize>,
    pub successors: SmallVec<[usize; 2]>,
    pub predecessors: SmallVec<[usize; 2]>,
    /// The innermost one that holds it.
    pub in_loop: Option<usize>,
    /// Why some path from it is not in the graph.
    pub exit: Option<Exit>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Exit {
    /// To an address in a register.
    Unknown,
    /// To code before or after this.
    Outside,
    IntoAnInstruction,
    OffTheEnd,
}

pub(super) struct Loop {
    pub header: usize,
    /// It comes later in the list.
    pub parent: Option<usize>,
}

pub(super) struct Graph<'t> {
    pub target: &'t Target,
    pub nodes: Vec<Node<'t>>,
    /// One for each node.
    pub uses: Vec<Uses>,
    pub blocks: Vec<Block>,
    /// The blocks that may run, each before those that only it leads to.
    pub order: Vec<usize>,
    pub loops: Vec<Loop>,
}

impl<'t> Graph<'t> {
    /// `unlinked` are the offsets of bytes that a linker has yet to fill in, in order.
    pub fn new<E>(
        target: &'t Target,
        code: &[u8],
        unlinked: &[usize],
        poll: &dyn Fn(usize) -> Result<(), E>,
    ) -> Result<Self, E> {
        let nodes = nodes(target, code, 0);
        let mut uses = Vec::with_capacity(nodes.len());
        for some in nodes.chunks(1024) {
            poll(some.len())?;
            uses.extend(some.iter().map(Uses::of));
        }
        let is_linked = |node: &Node| {
            unlinked.get(unlinked.partition_point(|&at| at < node.offset)).is_none_or(|&at| at >= node.end())
        };
        let mut reached = Vec::from_iter(nodes.iter().map(|node| node.branch_target().filter(|_| is_linked(node))));
        let mut is_entry = vec![false; nodes.len()];
        for address in addresses(&nodes).iter().filter(|it| it.parts.iter().all(|part| is_linked(&nodes[part.0]))) {
            address.jumps.iter().for_each(|&jump| reached[jump] = address.target());
            let kept = address.target().filter(|_| address.jumps.is_empty()).and_then(|offset| node_at(&nodes, offset));
            kept.inspect(|&node| is_entry[node] = true);
        }

        let mut starts_block = is_entry.clone();
        for (index, (offset, own)) in reached.iter().zip(&uses).enumerate() {
            if let Some(node) = offset.and_then(|offset| node_at(&nodes, offset)) {
                starts_block[node] = true;
                is_entry[node] |= matches!(own.flow, Flow::Call(_));
            }
            starts_block[index] |= index == 0 || !matches!(uses[index - 1].flow, Flow::Next | Flow::Call(_));
        }
        let starts = Vec::from_iter((0..nodes.len()).filter(|&index| starts_block[index]).chain([nodes.len()]));
        let block = |(index, &[start, end]): (usize, &[usize; 2])| {
            let (flow, mut successors, mut exit) = (uses[end - 1].flow, SmallVec::new(), None);
            match flow.goes_on() {
                true if end == nodes.len() => exit = Some(Exit::OffTheEnd),
                true => successors.push(index + 1),
                false => {}
            }
            match reached[end - 1].map(|offset| (offset, node_at(&nodes, offset))) {
                _ if !matches!(flow, Flow::Branch(_) | Flow::Jump(_)) => {}
                Some((_, Some(node))) => successors.extend(starts.binary_search(&node).ok()),
                Some((offset, None)) if offset == code.len() as i64 => exit = Some(Exit::OffTheEnd),
                Some((offset, None)) if (0..code.len() as i64).contains(&offset) => {
                    exit = Some(Exit::IntoAnInstruction)
                }
                None if flow.distance().is_none() => exit = Some(Exit::Unknown),
                _ => exit = Some(Exit::Outside),
            }
            successors.dedup();
            Block { nodes: start..end, successors, predecessors: SmallVec::new(), in_loop: None, exit }
        };
        let blocks = Vec::from_iter(starts.array_windows().enumerate().map(block));
        let entries = Vec::from_iter((0..blocks.len()).filter(|&at| at == 0 || is_entry[blocks[at].nodes.start]));
        let mut graph = Self { target, nodes, uses, blocks, order: Vec::new(), loops: Vec::new() };
        let visits = graph.search(&entries);
        graph.find_loops(&visits);
        Ok(graph)
    }

    /// Depth first. For each block, this gives the numbers of the visits from its own to its last descendant's.
    fn search(&mut self, entries: &[usize]) -> Vec<Range<usize>> {
        let (mut visits, mut count, mut may_go_anywhere) = (vec![0..0; self.blocks.len()], 0, false);
        for (position, start) in entries.iter().copied().chain(0..self.blocks.len()).enumerate() {
            // After a jump through a register any code may run, though its padding will not.
            let is_code = || self.nodes[self.blocks[start].nodes.clone()].iter().all(|node| node.instruction.is_some());
            if visits[start].end > 0 || position >= entries.len() && !(may_go_anywhere && is_code()) {
                continue;
            }
            let (mut path, mut finished) = (vec![(start, 0)], Vec::new());
            while let Some((block, next)) = path.pop() {
                if next == 0 {
                    visits[block] = count..usize::MAX;
                    count += 1;
                    may_go_anywhere |= self.blocks[block].exit == Some(Exit::Unknown);
                }
                let Some(&successor) = self.blocks[block].successors.iter().rev().nth(next) else {
                    visits[block].end = count;
                    finished.push(block);
                    continue;
                };
                self.blocks[successor].predecessors.push(block);
                path.push((block, next + 1));
                path.extend((visits[successor].end == 0).then_some((successor, 0)));
            }
            self.order.extend(finished.into_iter().rev());
        }
        visits
    }

    /// Inner loops first, each of which then stands for all of its blocks, so that no block is walked twice.
    fn find_loops(&mut self, visits: &[Range<usize>]) {
        let mut headers = self.order.clone();
        headers.sort_unstable_by_key(|&block| std::cmp::Reverse(visits[block].start));
        let mut stands_for = Vec::from_iter(0..self.blocks.len());
        for header in headers {
            let descends = |block: &usize| visits[header].contains(&visits[*block].start);
            let mut work = Vec::from_iter(self.blocks[header].predecessors.iter().copied().filter(descends));
            if work.is_empty() {
                continue;
            }
            let own = self.loops.len();
            self.loops.push(Loop { header, parent: None });
            self.blocks[header].in_loop = Some(own);
            while let Some(mut block) = work.pop() {
                while stands_for[block] != block {
                    stands_for[block] = stands_for[stands_for[block]];
                    block = stands_for[block];
                }
                if block != header {
                    stands_for[block] = header;
                    match self.blocks[block].in_loop {
                        Some(inner) => self.loops[inner].parent = Some(own),
                        None => self.blocks[block].in_loop = Some(own),
                    }
                    work.extend(self.blocks[block].predecessors.iter().copied().filter(descends));
                }
            }
        }
    }

    /// The nodes that may run, in the order of the code.
    pub fn reachable(&self) -> impl Iterator<Item = usize> {
        let mut blocks = self.order.clone();
        blocks.sort_unstable();
        blocks.into_iter().flat_map(|block| self.blocks[block].nodes.clone())
    }

    /// Calls `visit` for each block, and again for those that it then names, until it names none. Earlier blocks of
    /// `order` go first, so that a loop settles before the code after it is walked.
    pub fn settle<E>(
        &self,
        order: &[usize],
        mut visit: impl FnMut(usize, &mut dyn FnMut(usize)) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut rank = vec![0; self.blocks.len()];
        order.iter().enumerate().for_each(|(position, &block)| rank[block] = position);
        let mut waiting = std::collections::BTreeSet::from_iter(0..order.len());
        while let Some(position) = waiting.pop_first() {
            visit(order[position], &mut |block| _ = waiting.insert(rank[block]))?;
        }
        Ok(())
    }
}
