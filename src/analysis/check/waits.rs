//! Finds registers that are used while a memory instruction may still have them.
//!
//! Instructions of one kind finish in order, so a wait for `n` tells that one has finished if `n` more of its kind
//! were issued after it. The analysis keeps, for each register, the fewest such later ones on any path.

use smallvec::SmallVec;

use super::conditions::{Conditions, Facts};
use super::finding::Found;
use crate::amdgpu::semantics::counters::{most_count, wait_line};
use crate::amdgpu::semantics::{Flow, MemoryPath, RegisterFile, Registers};
use crate::analysis::graph::Graph;
use crate::analysis::uses::{CELLS, cells};
use crate::catalog::{Flag, Gfx};
use crate::diagnostic::{Code, Severity};

/// The kinds of instruction that keep their order among themselves, but for the scalar ones.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Queue {
    Vector,
    Sample,
    Ray,
    Lds,
    Gds,
    Scalar,
    /// These hold the registers that they read.
    Export,
    Parameter,
}

const QUEUES: [Queue; 8] =
    [Queue::Vector, Queue::Sample, Queue::Ray, Queue::Lds, Queue::Gds, Queue::Scalar, Queue::Export, Queue::Parameter];

/// How far past a wait the uses of its loads are looked for.
const ADVICE_WINDOW: usize = 256;

impl Queue {
    fn counter(self, gfx: Gfx) -> &'static str {
        match (self, gfx < Gfx::GFX12) {
            (Self::Export | Self::Parameter, _) => "expcnt",
            (Self::Vector | Self::Sample | Self::Ray, true) => "vmcnt",
            (Self::Lds | Self::Gds | Self::Scalar, true) => "lgkmcnt",
            (Self::Vector, _) => "loadcnt",
            (Self::Sample, _) => "samplecnt",
            (Self::Ray, _) => "bvhcnt",
            (Self::Lds | Self::Gds, _) => "dscnt",
            (Self::Scalar, _) => "kmcnt",
        }
    }
}

/// A cell that an instruction may still have, at a block's edge. They are kept in order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Held {
    queue: Queue,
    cell: u16,
    later: u8,
    node: u32,
    /// What holds on every path on which it is in flight.
    facts: Facts,
}

/// Adds what another path brings, and gives whether that changed anything. A cell keeps two entries: the one with the
/// fewest later instructions, and all others as one. Their facts may yet tell the two apart.
fn join(own: &mut Vec<Held>, other: &[Held]) -> bool {
    let key = |it: &Held| (it.queue, it.cell);
    let is_covered = |held: &Held| {
        let same = own[own.partition_point(|it| key(it) < key(held))..].iter().take_while(|it| key(it) == key(held));
        same.into_iter().any(|it| it.later <= held.later && it.facts & !held.facts == 0)
    };
    if other.iter().all(is_covered) {
        return false;
    }
    own.extend(other);
    own.sort();
    let merged = |all: &[Held]| all.iter().copied().reduce(|a, b| Held { facts: a.facts & b.facts, ..a });
    let kept = own.chunk_by(|a, b| key(a) == key(b)).flat_map(|all| {
        let (nearest, rest) = all.split_at(all.partition_point(|it| it.later == all[0].later));
        [merged(nearest), merged(rest).filter(|_| nearest.iter().all(|it| it.facts != 0))]
    });
    *own = kept.flatten().collect();
    true
}

/// One queue within a block. Its instructions are numbered as they issue, on from one block to the next.
#[derive(Clone, Default)]
struct Progress {
    issued: u64,
    finished: u64,
    /// By cell: the number and the node of the last one that took it.
    takers: Vec<(u64, u32)>,
    taken: Vec<u16>,
}

struct Walker<'g, 't> {
    graph: &'g Graph<'t>,
    gfx: Gfx,
    /// With each queue's counter and the most that it can count.
    queues: [(Progress, &'static str, u64); QUEUES.len()],
    loads_write_in_order: bool,
}

/// A use that comes too soon.
struct Clash {
    queue: Queue,
    later: u64,
    cause: usize,
    registers: Registers,
    is_write: bool,
}

impl<'g, 't> Walker<'g, 't> {
    fn new(graph: &'g Graph<'t>) -> Self {
        let gfx = graph.target.gfx();
        let queues =
            QUEUES.map(|queue| (Progress::default(), queue.counter(gfx), most_count(queue.counter(gfx), gfx).into()));
        Self { graph, gfx, queues, loads_write_in_order: graph.target.has_feature("vmem-write-vgpr-in-order") }
    }

    fn take(&mut self, queue: Queue, cell: usize, number: u64, node: u32) {
        let progress = &mut self.queues[queue as usize].0;
        progress.takers.resize(CELLS, (0, 0));
        progress.taken.extend((progress.takers[cell].0 <= progress.finished).then_some(cell as u16));
        progress.takers[cell] = (number, node);
    }

    fn enter(&mut self, held: &[Held]) {
        for (progress, _, most) in &mut self.queues {
            progress.finished = progress.issued;
            progress.issued += *most;
            progress.taken.clear();
        }
        for it in held.iter().rev() {
            self.take(it.queue, it.cell.into(), self.queues[it.queue as usize].0.issued - u64::from(it.later), it.node);
        }
    }

    fn held(&self) -> Vec<Held> {
        let mut held = Vec::new();
        for (queue, (progress, ..)) in QUEUES.into_iter().zip(&self.queues) {
            held.extend(progress.taken.iter().filter_map(|&cell| {
                let (number, node) = Some(progress.takers[usize::from(cell)]).filter(|it| it.0 > progress.finished)?;
                Some(Held { queue, cell, later: self.later(queue, number) as u8, node, facts: 0 })
            }));
        }
        held.sort_unstable();
        held.dedup();
        held
    }

    fn later(&self, queue: Queue, number: u64) -> u64 {
        if queue == Queue::Scalar { 0 } else { self.queues[queue as usize].0.issued - number }
    }

    fn wait(&mut self, counter: &str, count: u64) {
        for (queue, (progress, own, _)) in QUEUES.into_iter().zip(&mut self.queues) {
            if *own == counter && (count == 0 || queue != Queue::Scalar) {
                progress.finished = progress.finished.max(progress.issued.saturating_sub(count));
            }
        }
    }

    fn queues_of(&self, node: usize) -> SmallVec<[Queue; 2]> {
        let (own, uses) = (&self.graph.nodes[node], &self.graph.uses[node]);
        let queue = |counter: &&str| {
            Some(match *counter {
                "vmcnt" | "loadcnt" => Queue::Vector,
                "samplecnt" => Queue::Sample,
                "bvhcnt" => Queue::Ray,
                "lgkmcnt" | "dscnt" if uses.memory.is_some_and(|it| it.path == MemoryPath::Gds) => Queue::Gds,
                "lgkmcnt" | "dscnt" if own.has(Flag::Ds) || own.has(Flag::Flat) => Queue::Lds,
                "lgkmcnt" | "kmcnt" => Queue::Scalar,
                "expcnt" if own.has(Flag::LdsDirect) => Queue::Parameter,
                "expcnt" => Queue::Export,
                _ => return None,
            })
        };
        uses.counters.iter().filter_map(queue).collect()
    }

    /// Whether a later instruction of the same queue is sure to write its result after an earlier one's.
    fn overwrites_in_order(&self, queue: Queue, earlier: usize, later: usize) -> bool {
        let kind = |node: usize| [Flag::Samples, Flag::TracesRay].map(|flag| self.graph.nodes[node].has(flag));
        match queue {
            Queue::Vector | Queue::Sample | Queue::Ray => self.loads_write_in_order && kind(earlier) == kind(later),
            Queue::Lds | Queue::Gds | Queue::Parameter => true,
            Queue::Scalar | Queue::Export => false,
        }
    }

    /// For each queue, the one that needs the strongest wait.
    fn clashes(&self, node: usize, own_queues: &[Queue]) -> SmallVec<[Clash; 1]> {
        let (uses, mut clashes) = (&self.graph.uses[node], SmallVec::new());
        for (queue, (progress, ..)) in QUEUES.into_iter().zip(&self.queues) {
            if progress.finished == progress.issued || progress.taken.is_empty() {
                continue;
            }
            let reads = uses.reads.iter().filter(|_| queue != Queue::Export).map(|&it| (it, false));
            let mut worst: Option<(u64, Clash)> = None;
            for (registers, is_write) in reads.chain(uses.writes.iter().map(|&it| (it, true))) {
                for &(number, cause) in &progress.takers[cells(registers)] {
                    let is_safe = || {
                        is_write && own_queues.contains(&queue) && self.overwrites_in_order(queue, cause as usize, node)
                    };
                    if number > worst.as_ref().map_or(progress.finished, |it| it.0) && !is_safe() {
                        worst = Some((
                            number,
                            Clash {
                                queue,
                                later: self.later(queue, number),
                                cause: cause as usize,
                                registers,
                                is_write,
                            },
                        ));
                    }
                }
            }
            clashes.extend(worst.map(|(_, clash)| clash));
        }
        clashes
    }

    /// A missing wait is taken as done, so that one fault is reported once.
    fn step(&mut self, node: usize) -> SmallVec<[Clash; 1]> {
        let (uses, queues) = (&self.graph.uses[node], self.queues_of(node));
        for (counter, count) in self.graph.nodes[node].instruction.iter().flat_map(|it| it.waits()) {
            self.wait(counter, count.unwrap_or(0).into());
        }
        // The wait at a barrier ends only after the answer to its signal has come.
        if self.graph.nodes[node].has(Flag::Barrier) && queues.is_empty() {
            let takers = &mut self.queues[Queue::Scalar as usize].0.takers;
            takers.get_mut(cells(Registers::new(RegisterFile::Scc, 0, 1))).unwrap_or_default().fill((0, 0));
        }
        let clashes = self.clashes(node, &queues);
        clashes.iter().for_each(|clash| self.wait(clash.queue.counter(self.gfx), clash.later));
        for queue in queues {
            let (progress, _, most) = &mut self.queues[queue as usize];
            progress.issued += 1;
            // A counter that is full holds the next instruction back.
            if queue != Queue::Scalar {
                progress.finished = progress.finished.max(progress.issued.saturating_sub(*most));
            }
            let is_data = |it: &&Registers| it.file == RegisterFile::Vgpr;
            let store_data = self.graph.nodes[node].instruction.and_then(|it| it.registers_named("vdata"));
            let number = progress.issued;
            let taken: SmallVec<[Registers; 4]> = match queue {
                Queue::Export => store_data.map_or_else(
                    || uses.reads.iter().filter(is_data).copied().collect(),
                    |data| [data].into_iter().collect(),
                ),
                _ => SmallVec::from_slice(&uses.writes),
            };
            taken.into_iter().flat_map(cells).for_each(|cell| self.take(queue, cell, number, node as u32));
        }
        // By the calling convention, a function starts with a wait for everything.
        if matches!(uses.flow, Flow::Call(_)) {
            self.enter(&[]);
        }
        clashes
    }

    fn found(&self, node: usize, clashes: &[Clash]) -> Found {
        let is_doubtful = |clash: &Clash| clash.queue == Queue::Lds && self.graph.nodes[clash.cause].has(Flag::Flat);
        let clash = clashes.iter().find(|clash| !is_doubtful(clash)).unwrap_or(&clashes[0]);
        let verb = if clash.is_write { "overwritten" } else { "read" };
        let state = if clash.queue == Queue::Export { "may not yet have read it" } else { "may still be loading it" };
        let needed = Vec::from_iter(clashes.iter().map(|it| (it.queue.counter(self.gfx), it.later as u32)));
        let doubt = if is_doubtful(clash) { ", if its address is in LDS" } else { "" };
        Found {
            severity: if is_doubtful(clash) { Severity::Warning } else { Severity::Error },
            cause: Some(clash.cause),
            fix: Some(wait_line(&needed, self.gfx)),
            ..Found::error(
                Code::MissingWait,
                node,
                format!("`{}` is {verb} while {{cause}} {state}{doubt}", clash.registers),
            )
        }
    }

    /// Whether the wait at `node` could let more be in flight, judged by what its block does before the next one.
    fn advice(&self, node: usize, block_end: usize) -> Option<Found> {
        let graph = self.graph;
        let waits = |node: usize| graph.nodes[node].instruction.map(|it| it.waits()).unwrap_or_default();
        let mut enough = Vec::new();
        for (counter, count) in waits(node) {
            let count = u64::from(count?);
            let own = QUEUES.into_iter().zip(&self.queues).filter(|(_, it)| it.1 == counter);
            let mut ended = Vec::from_iter(
                self.held()
                    .into_iter()
                    .filter(|it| it.queue.counter(self.gfx) == counter && u64::from(it.later) >= count),
            );
            let (mut needed, is_tracked, mut is_closed) = (u8::MAX, own.count() > 0 && counter != "expcnt", false);
            for next in (node + 1..block_end).take(ADVICE_WINDOW).filter(|_| is_tracked) {
                let (uses, flow) = (&graph.uses[next], graph.uses[next].flow);
                // The wait may be there to order memory.
                if uses.memory.is_some_and(|it| it.stores)
                    || [Flag::Barrier, Flag::Message, Flag::CacheControl].iter().any(|&it| graph.nodes[next].has(it))
                {
                    return None;
                }
                if let Some((_, later_count)) = waits(next).into_iter().find(|it| it.0 == counter) {
                    ended.retain(|it| u32::from(it.later) < later_count.unwrap_or(u32::MAX));
                    break;
                }
                let is_used =
                    |it: &&Held| uses.reads.iter().chain(&uses.writes).any(|&own| cells(own).contains(&it.cell.into()));
                needed = ended.iter().filter(is_used).fold(needed, |needed, it| needed.min(it.later));
                is_closed = flow == Flow::End;
                if matches!(flow, Flow::Call(_)) {
                    break;
                }
            }
            needed = ended.iter().filter(|_| !is_closed).fold(needed, |needed, it| needed.min(it.later));
            enough.push((counter, if is_tracked && needed != u8::MAX { needed.into() } else { count as u32 }));
        }
        let is_weaker = enough.iter().zip(waits(node)).any(|(new, old)| Some(new.1) > old.1);
        let message = format!(
            "this waits for loads that are not needed yet; `{}` would do",
            wait_line(&enough, self.gfx).replace('\n', "` and `")
        );
        is_weaker.then(|| Found { severity: Severity::Advice, ..Found::error(Code::EarlyWait, node, message) })
    }
}

pub(super) fn check<E>(graph: &Graph, advises: bool, poll: &dyn Fn(usize) -> Result<(), E>) -> Result<Vec<Found>, E> {
    let (mut walker, mut at_start) = (Walker::new(graph), vec![Vec::new(); graph.blocks.len()]);
    let conditions = Conditions::new(graph, poll)?;
    graph.settle(&graph.order, |block, again| {
        let own = &graph.blocks[block];
        if own.successors.is_empty() {
            return Ok(());
        }
        walker.enter(&at_start[block]);
        let issued = walker.queues.each_ref().map(|it| it.0.issued);
        own.nodes.clone().for_each(|node| _ = walker.step(node));
        let mut held = walker.held();
        held.retain(|it| own.nodes.contains(&(it.node as usize)));
        let passing = |it: &Held| {
            let (progress, number) =
                (&walker.queues[it.queue as usize].0, issued[it.queue as usize] - u64::from(it.later));
            let is_held = number > progress.finished
                && (1..=issued[it.queue as usize]).contains(&progress.takers[usize::from(it.cell)].0);
            is_held.then(|| Held { later: walker.later(it.queue, number) as u8, ..*it })
        };
        held.extend(at_start[block].iter().filter_map(passing));
        for (way, &next) in own.successors.iter().enumerate() {
            let leaving = |it: &Held| Some(Held { facts: conditions.leaving(block, way, it.facts)?, ..*it });
            if join(&mut at_start[next], &Vec::from_iter(held.iter().filter_map(leaving))) {
                again(next);
            }
        }
        poll((own.nodes.len() + held.len()) / 4 + 1)
    })?;
    // A wait in code that stores may order memory, even for another wave.
    let orders_memory = graph.nodes.iter().any(|node| node.has(Flag::Barrier) || node.has(Flag::CacheControl));
    let mut found = Vec::new();
    for &block in &graph.order {
        let nodes = graph.blocks[block].nodes.clone();
        walker.enter(&at_start[block]);
        let mut follows_store = false;
        for node in nodes.clone() {
            let is_wait = graph.nodes[node].has(Flag::Wait);
            if advises && is_wait && !(orders_memory && follows_store) {
                poll(ADVICE_WINDOW)?;
                found.extend(walker.advice(node, nodes.end));
            }
            follows_store = !is_wait && (follows_store || graph.uses[node].memory.is_some_and(|it| it.stores));
            let clashes = walker.step(node);
            found.extend((!clashes.is_empty()).then(|| walker.found(node, &clashes)));
        }
        poll(nodes.len() / 4 + 1)?;
    }
    Ok(found)
}
