//! Finds instructions that follow another too closely, on any path.

use rustc_hash::FxHashMap;

use super::finding::Found;
use super::rules::{Relation, Rule, passes};
use crate::amdgpu::Instruction;
use crate::amdgpu::semantics::{Flow, OperandValue, Registers};
use crate::analysis::graph::Graph;
use crate::catalog::{Flag, RecordId};
use crate::diagnostic::{Code, Severity};
use crate::wording::counted;

/// Where only vector instructions count, others are passed over up to this many.
const FARTHEST: u32 = 64;
/// One `s_nop` gives up to this many on every GPU.
const LONGEST_NOP: u32 = 8;

/// A bit for each of the GPU's rules.
type RuleSet = u64;

fn members(mut set: RuleSet) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        lowest
    })
}

/// What the rules make of one node.
#[derive(Clone, Copy, Default)]
struct Part {
    /// The rules of which it can be the first instruction, and the second.
    sides: [RuleSet; 2],
    passes: u32,
    /// The wait states that it gives to others.
    gives: u32,
    /// The most that any rule asks for after it.
    asks: u32,
    is_valu: bool,
    /// The wait states that were found missing before it.
    padded_by: u32,
}

/// How far an earlier instruction lies: in wait states, and in vector instructions.
type Distance = (u32, u32);

struct Checker<'g, 't> {
    graph: &'g Graph<'t>,
    rules: Vec<&'static Rule>,
    parts: Vec<Part>,
}

fn bits_of(instruction: &Instruction, name: &str) -> u32 {
    let bits = instruction.operands().find(|it| it.name == name).map(|it| it.value);
    if let Some(OperandValue::Bits(bits)) = bits { bits } else { 0 }
}

impl<'g, 't> Checker<'g, 't> {
    fn new(graph: &'g Graph<'t>) -> Self {
        let (target, rules) = (graph.target, Vec::from_iter(Rule::on(graph.target)));
        let nop_mask = if target.chip.generation < 9 { 7 } else { 15 };
        // By record: for each side the rules that surely fit and those that may, and its passes.
        let mut known = FxHashMap::<RecordId, ([[RuleSet; 2]; 2], [u32; 2])>::default();
        let part = |(node, uses): (&crate::analysis::nodes::Node, _)| {
            let Some(instruction) = &node.instruction else { return Part::default() };
            let (record, flags) = (instruction.form.record, instruction.flags());
            let (fitting, own_passes) = *known.entry(record).or_insert_with(|| {
                let answers = |side: usize| {
                    rules.iter().map(move |rule| rule.sides[side].selector.fits(instruction.mnemonic(), flags, None))
                };
                let set = |side, answer| {
                    answers(side).enumerate().fold(0, |set, (at, own)| set | RuleSet::from(own == answer) << at)
                };
                let own_passes = flags.has(Flag::Mai).then(|| passes(target, record)).flatten();
                ([0, 1].map(|side| [set(side, Some(true)), set(side, None)]), own_passes.unwrap_or_default())
            });
            let picked = |side: usize| {
                let [sure, open] = fitting[side];
                members(open)
                    .filter(|&at| rules[at].sides[side].selector.picks(instruction))
                    .fold(sure, |set, at| set | 1 << at)
            };
            let mut sides = [picked(0), picked(1)];
            let lacks = |&at: &usize| {
                rules[at].sides[0].names_registers() && rules[at].sides[0].registers(instruction, uses).is_empty()
            };
            sides[0] = members(sides[0]).filter(lacks).fold(sides[0], |set, at| set & !(1 << at));
            // Formats 0 and 1 are the 8-bit ones, which take twice the passes of the narrower.
            let is_wide =
                !flags.has(Flag::ChosenFormats) || ["cbsz", "blgp"].iter().any(|name| bits_of(instruction, name) < 2);
            let passes = own_passes[usize::from(is_wide)];
            let asked = |at: usize| if rules[at].counts_only_valu { FARTHEST } else { rules[at].wait_states(passes) };
            let gives = if flags.has(Flag::Padding) { 1 + (bits_of(instruction, "simm16") & nop_mask) } else { 1 };
            Part {
                sides,
                passes,
                gives,
                asks: members(sides[0]).map(asked).max().unwrap_or(0),
                is_valu: flags.has(Flag::Valu),
                padded_by: 0,
            }
        };
        let parts = graph.nodes.iter().zip(&graph.uses).map(part).collect();
        Self { graph, rules, parts }
    }

    /// The registers in which two instructions meet under a rule, which are none for a rule that names none.
    fn meeting(&self, rule: &Rule, first: usize, second: usize) -> Option<Option<Registers>> {
        let (nodes, uses) = (&self.graph.nodes, &self.graph.uses);
        let (a, b) = (nodes[first].instruction.as_ref()?, nodes[second].instruction.as_ref()?);
        match rule.relation {
            Relation::Always if !rule.sides[0].writes => return Some(None),
            Relation::SameHardwareRegister => {
                return (a.hardware_register().0 == b.hardware_register().0).then_some(None);
            }
            Relation::OtherOperation if a.mnemonic() == b.mnemonic() => return None,
            _ => {}
        }
        // The hazard is with the last writer, and the hardware sees to any other kind of that.
        let between = || {
            uses.get(first + 1..second)
                .filter(|between| between.len() < FARTHEST as usize && self.is_straight(first, second))
        };
        let covers = |it: &Registers, own: Registers| {
            it.overlaps(own) && it.first <= own.first && own.first + own.count <= it.first + it.count
        };
        let is_replaced = |own, other| {
            rule.sides[0].writes
                && between()
                    .into_iter()
                    .flatten()
                    .any(|it| it.writes.iter().any(|it| covers(it, own) || covers(it, other)))
        };
        let theirs = rule.sides[0].registers(a, &uses[first]);
        if rule.relation == Relation::Always {
            return theirs.iter().any(|&it| !is_replaced(it, it)).then_some(None);
        }
        let meets = |&own: &Registers| {
            let fits = |&other: &Registers| match rule.relation {
                Relation::Wholly => own == other,
                Relation::Partly => own != other,
                _ => true,
            };
            theirs.iter().any(|other| other.overlaps(own) && fits(other) && !is_replaced(own, *other))
        };
        rule.sides[1].registers(b, &uses[second]).into_iter().find(meets).map(Some)
    }

    fn is_straight(&self, first: usize, second: usize) -> bool {
        self.graph.uses[first..second].iter().all(|uses| uses.flow == Flow::Next)
    }

    /// For each block, how many wait states into it some rule may still reach.
    fn reach_at_starts(&self) -> Vec<u32> {
        let (graph, mut reach) = (self.graph, vec![0u32; self.graph.blocks.len()]);
        let Ok(()) = graph.settle(&graph.order, |block, again| {
            let after = self.parts[graph.blocks[block].nodes.clone()]
                .iter()
                .fold(reach[block], |reach, it| reach.saturating_sub(it.gives).max(it.asks));
            for &next in &graph.blocks[block].successors {
                if after > reach[next] {
                    reach[next] = after;
                    again(next);
                }
            }
            Ok::<_, std::convert::Infallible>(())
        });
        reach
    }

    /// The rule that lacks the most wait states before a node, of those within `reach`, and how many.
    fn worst(&self, block: usize, second: usize, reach: u32, steps: &mut usize) -> Option<(Found, u32)> {
        let (mut worst, mut seen) =
            (None::<(u32, u32, usize, &Rule, Option<Registers>)>, Vec::<(usize, Distance)>::new());
        let mut work = vec![(block, second, (0, 0))];
        'paths: while let Some((block, end, mut distance)) = work.pop() {
            for first in (self.graph.blocks[block].nodes.start..end).rev() {
                let part = &self.parts[first];
                if distance.0 >= reach || matches!(self.graph.uses[first].flow, Flow::Call(_)) {
                    continue 'paths;
                }
                *steps += 1;
                let shared = if distance.0 < part.asks { part.sides[0] & self.parts[second].sides[1] } else { 0 };
                for rule in members(shared).map(|at| self.rules[at]) {
                    let needed = rule.wait_states(part.passes);
                    let missing = needed.saturating_sub(if rule.counts_only_valu { distance.1 } else { distance.0 });
                    if missing > 0
                        && worst.is_none_or(|it| (!rule.is_disputed, missing) > (!it.3.is_disputed, it.0))
                        && let Some(registers) = self.meeting(rule, first, second)
                    {
                        worst = Some((missing, needed, first, rule, registers));
                    }
                }
                distance = (distance.0 + part.gives + part.padded_by, distance.1 + u32::from(part.is_valu));
            }
            for &earlier in self.graph.blocks[block].predecessors.iter().filter(|_| distance.0 < reach) {
                if !seen
                    .iter()
                    .any(|&(known, nearer)| known == earlier && nearer.0 <= distance.0 && nearer.1 <= distance.1)
                {
                    *steps += seen.len() / 8;
                    seen.push((earlier, distance));
                    work.push((earlier, self.graph.blocks[earlier].nodes.end, distance));
                }
            }
        }
        let (missing, needed, first, rule, registers) = worst?;
        let unit = if rule.filler.is_empty() { "wait state" } else { "vector instruction" };
        let verb = if missing == 1 { "is" } else { "are" };
        let about = registers.map(|it| format!(", for `{it}`")).unwrap_or_default();
        let nops = (0..missing)
            .step_by(LONGEST_NOP as usize)
            .map(|done| format!("s_nop {}", (missing - done).min(LONGEST_NOP) - 1));
        let fix =
            if rule.filler.is_empty() { Vec::from_iter(nops) } else { vec![rule.filler.to_owned(); missing as usize] };
        let found = Found {
            severity: if rule.is_disputed { Severity::Warning } else { Severity::Error },
            cause: Some(first),
            fix: Some(fix.join("\n")),
            rule: Some(format!(
                "{} must pass after {}, before {} ({})",
                counted(needed, unit),
                rule.after,
                rule.before,
                rule.source()
            )),
            ..Found::error(
                Code::Hazard,
                second,
                format!("{} {verb} missing after {{cause}}{about}", counted(missing, unit)),
            )
        };
        Some((found, missing))
    }
}

pub(super) fn check<E>(graph: &Graph, poll: &dyn Fn(usize) -> Result<(), E>) -> Result<Vec<Found>, E> {
    let (mut checker, mut found, mut steps) = (Checker::new(graph), Vec::new(), 0);
    let (at_starts, mut blocks) = (checker.reach_at_starts(), graph.order.clone());
    let farthest = checker.parts.iter().map(|part| part.asks).max().unwrap_or(0);
    let mut disputed = std::collections::BTreeMap::new();
    blocks.sort_unstable();
    for block in blocks {
        let mut reach = at_starts[block];
        for node in graph.blocks[block].nodes.clone() {
            let worst = (reach > 0 && checker.parts[node].sides[1] != 0)
                .then(|| checker.worst(block, node, farthest, &mut steps))
                .flatten();
            // Later instructions are judged as if this one were mended, so that one fault is reported once.
            if let Some((worst, missing)) = worst {
                // A kernel that does not keep a disputed rule breaks it throughout, so that is said once.
                if worst.severity == Severity::Error {
                    checker.parts[node].padded_by = missing;
                    found.push(worst);
                } else {
                    disputed.entry(worst.rule.clone()).or_insert((worst, 0)).1 += 1;
                }
            }
            reach = reach.saturating_sub(checker.parts[node].gives).max(checker.parts[node].asks);
            if steps > 1 << 14 {
                poll(std::mem::take(&mut steps) / 16)?;
            }
        }
    }
    for (mut first, count) in disputed.into_values() {
        first.message.extend((count > 1).then(|| format!(", and in {} after it", counted(count - 1, "such place"))));
        found.push(first);
    }
    Ok(found)
}
