//! Addresses that code works out from its own place: `s_getpc_b64`, and the additions that follow it.

use super::nodes::Node;
use crate::amdgpu::semantics::{Flow, OperandValue, Registers};
use crate::catalog::Flag;

/// How far after the PC was taken its uses are looked for.
const WINDOW: usize = 24;

/// What one instruction's literal is of the distance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Part {
    Low,
    High,
    Whole,
    /// All but this much, which the same instruction adds. A spare register then carries the sum.
    Less(i64),
}

#[derive(Clone, Debug)]
pub(super) struct Address {
    /// The node that takes the PC.
    pub node: usize,
    /// The offset that it gives.
    pub pc: usize,
    /// `None` where the additions could not be followed.
    pub distance: Option<i64>,
    /// The nodes that add a constant.
    pub parts: Vec<(usize, Part)>,
    /// The nodes that go there.
    pub jumps: Vec<usize>,
}

impl Address {
    pub fn target(&self) -> Option<i64> {
        Some((self.pc as i64).wrapping_add(self.distance?))
    }
}

fn constant(value: OperandValue) -> Option<i64> {
    match value {
        OperandValue::Integer(value) => Some(value),
        OperandValue::Literal(bits) => Some(u32::try_from(bits).map_or(bits as i64, |bits| (bits as i32).into())),
        _ => None,
    }
}

pub(super) fn addresses(nodes: &[Node]) -> Vec<Address> {
    let starts = |node: &Node| node.has(Flag::GetsPc) || node.has(Flag::AddsToPc);
    nodes.iter().enumerate().filter(|(_, node)| starts(node)).map(|(index, _)| follow(nodes, index)).collect()
}

fn follow(nodes: &[Node], start: usize) -> Address {
    let mut address =
        Address { node: start, pc: nodes[start].end(), distance: None, parts: Vec::new(), jumps: Vec::new() };
    let values = |node: &Node| Vec::from_iter(node.instruction.iter().flat_map(|it| it.operands()).map(|it| it.value));
    let pair = match values(&nodes[start])[..] {
        [OperandValue::Registers(pair)] if nodes[start].has(Flag::GetsPc) => pair,
        [distance] => {
            return Address {
                distance: constant(distance),
                parts: vec![(start, Part::Whole)],
                jumps: vec![start],
                ..address
            };
        }
        _ => return address,
    };
    let [low, high] = [0, 1].map(|half| Registers::new(pair.file, pair.first + half, 1));
    let (mut low_sum, mut spare, mut has_forked) = (None, None, false);
    for (index, node) in nodes.iter().enumerate().skip(start + 1).take(WINDOW) {
        let Some(effects) = node.instruction.map(|it| it.effects()) else { break };
        let (reads, writes) = (
            |it| effects.reads.iter().any(|own| own.overlaps(it)),
            |it| effects.writes.iter().any(|own| own.overlaps(it)),
        );
        let values = values(node);
        let added_to = |own: Registers, flag| match (&values[..], OperandValue::Registers(own)) {
            (&[result, a, b], own) if node.has(flag) && result == own && (a == own || b == own) => {
                constant(a).or(constant(b))
            }
            _ => None,
        };
        let is_open = address.distance.is_none();
        if let Some(sum) = added_to(low, Flag::AddsScalars).filter(|_| is_open && low_sum.is_none()) {
            low_sum = Some(sum);
            address.parts.push((index, Part::Low));
        } else if let Some((low, high)) = low_sum.zip(added_to(high, Flag::AddsCarry)).filter(|_| is_open) {
            address.distance = Some(high << 32 | low & 0xffff_ffff);
            address.parts.push((index, Part::High));
        } else if let Some(sum) = added_to(pair, Flag::AddsScalars).filter(|_| is_open && low_sum.is_none()) {
            address.distance = Some(sum);
            address.parts.push((index, Part::Whole));
        } else if let [OperandValue::Registers(result), literal @ OperandValue::Literal(_), OperandValue::Integer(more)] =
            values[..]
            && is_open
            && spare.is_none()
            && node.has(Flag::AddsScalars)
            && !writes(pair)
        {
            spare = constant(literal).map(|sum| (result, sum + more, (index, Part::Less(more))));
        } else if let Some((_, sum, part)) =
            spare.filter(|it| is_open && low_sum.is_none() && reads(it.0) && reads(low) && writes(low))
        {
            address.distance = Some(sum);
            address.parts.push(part);
        } else if matches!(effects.flow, Flow::Jump(None) | Flow::Call(None)) && reads(pair) && !is_open {
            address.jumps.push(index);
        } else if writes(pair) {
            // The high half may be sign-extended first, and a spare register's sum is carried into it.
            let carries_on = spare.is_some() && !is_open && reads(pair);
            if !(carries_on || is_open && effects.writes[0] == high && effects.reads == [high]) {
                break;
            }
        } else if is_open && reads(pair) {
            break;
        }
        // Some generators test the sum's sign, and have one jump for each.
        has_forked |= matches!(effects.flow, Flow::Branch(_));
        if !(effects.flow.goes_on() || spare.is_some() && std::mem::take(&mut has_forked)) {
            break;
        }
    }
    address
}
