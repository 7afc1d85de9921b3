//! What a path knows of its SGPRs from the branches that it took. A kernel that skips its loads when a count is 0, and
//! later skips their wait for the same reason, has no path with the loads and without the wait.

use rustc_hash::FxHashMap;

use crate::amdgpu::semantics::{Flow, OperandValue, RegisterFile, Registers};
use crate::analysis::graph::Graph;
use crate::analysis::selector::Selector;

/// Two bits for each test that several branches make: that the SGPR is its constant, and that it is not.
pub(super) type Facts = u64;

const SCC: Registers = Registers::new(RegisterFile::Scc, 0, 1);

pub(super) struct Conditions {
    /// By block: what holds at its start on every path, what it leaves true, and what its branch being taken says.
    at_start: Vec<Facts>,
    kept: Vec<Facts>,
    taken: Vec<Facts>,
}

fn opposite(facts: Facts) -> Facts {
    const EVEN: Facts = Facts::MAX / 3;
    (facts & EVEN) << 1 | facts >> 1 & EVEN
}

impl Conditions {
    pub fn new<E>(graph: &Graph, poll: &dyn Fn(usize) -> Result<(), E>) -> Result<Self, E> {
        let [equal, unequal, if_set, if_clear] = ["equal", "unequal", "ifset", "ifclear"].map(Selector::parse);
        let writes = |node: usize, registers| graph.uses[node].writes.iter().any(|it| it.overlaps(registers));
        let test = |block: &crate::analysis::graph::Block| {
            let branch =
                graph.nodes[block.nodes.end - 1].instruction.as_ref().filter(|_| block.successors.len() == 2)?;
            let is_set = [&if_set, &if_clear].iter().position(|it| it.picks(branch))? == 0;
            let node = block.nodes.clone().rfind(|&node| writes(node, SCC))?;
            let comparison = graph.nodes[node].instruction.as_ref()?;
            let is_equal = [&equal, &unequal].iter().position(|it| it.picks(comparison))? == 0;
            let [OperandValue::Registers(sgpr), OperandValue::Integer(constant)] =
                Vec::from_iter(comparison.operands().map(|it| it.value))[..]
            else {
                return None;
            };
            (!(node..block.nodes.end).any(|node| writes(node, sgpr))).then_some(((sgpr, constant), is_set == is_equal))
        };
        let tests = Vec::from_iter(graph.blocks.iter().map(test));
        let (mut counts, mut repeated) = (FxHashMap::<_, usize>::default(), Vec::new());
        for &(key, _) in tests.iter().flatten() {
            let count = counts.entry(key).and_modify(|it| *it += 1).or_insert(1);
            repeated.extend((*count == 2 && repeated.len() < 32).then_some(key));
        }
        let fact =
            |(key, is_equal)| Some(1 << (2 * repeated.iter().position(|it| *it == key)? + usize::from(is_equal)));
        let kept = |block: &crate::analysis::graph::Block| {
            let mut lost: Facts = 0;
            for uses in graph.uses[block.nodes.clone()].iter().filter(|_| !repeated.is_empty()) {
                let may_write_any = uses.is_indexed || matches!(uses.flow, Flow::Call(_));
                let is_written = |sgpr| may_write_any || uses.writes.iter().any(|it| it.overlaps(sgpr));
                lost = repeated
                    .iter()
                    .zip(0..)
                    .filter(|it| is_written(it.0.0))
                    .fold(lost, |lost, it| lost | 3 << (2 * it.1));
            }
            !lost
        };
        let is_entry = |at: usize| at == 0 || repeated.is_empty() || graph.blocks[at].predecessors.is_empty();
        let mut own = Self {
            at_start: (0..tests.len()).map(|at| if is_entry(at) { 0 } else { Facts::MAX }).collect(),
            kept: graph.blocks.iter().map(kept).collect(),
            taken: tests.iter().map(|test| test.and_then(fact).unwrap_or(0)).collect(),
        };
        graph.settle(if repeated.is_empty() { &[] } else { &graph.order }, |block, again| {
            for (way, &next) in graph.blocks[block].successors.iter().enumerate() {
                let facts = own.at_start[next] & (own.at_start[block] & own.kept[block] | own.learnt(block, way));
                if std::mem::replace(&mut own.at_start[next], facts) != facts {
                    again(next);
                }
            }
            poll(1)
        })?;
        Ok(own)
    }

    /// A block's first successor is the one that it falls through to.
    fn learnt(&self, block: usize, way: usize) -> Facts {
        if way == 0 { opposite(self.taken[block]) } else { self.taken[block] }
    }

    /// What is known after leaving a block one way, given more than all its paths know; `None` if that way is closed.
    pub fn leaving(&self, block: usize, way: usize, known: Facts) -> Option<Facts> {
        let (known, learnt) = ((known | self.at_start[block]) & self.kept[block], self.learnt(block, way));
        (known & opposite(learnt) == 0).then_some(known | learnt)
    }
}
