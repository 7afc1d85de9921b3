//! Keeps branches and PC-relative addresses on their targets when the code between them changes size. Labels see to
//! themselves, so this is about numbers, and about the addends that allow for the distance from `s_getpc_b64`.

use super::edits::{Edit, word_texts};
use super::instructions::word_of;
use crate::amdgpu::asm::program::{Role, Statement};
use crate::amdgpu::semantics::OperandValue;
use crate::amdgpu::{Program, Target};
use crate::analysis::addresses::{Part, addresses};
use crate::analysis::nodes::{Node, nodes};

/// A program's instructions in the order of their bytes, each with the position of its statement.
pub(super) struct Layout<'t> {
    pub nodes: Vec<Node<'t>>,
    pub statements: Vec<usize>,
}

impl<'t> Layout<'t> {
    pub fn new(target: &'t Target, program: &Program) -> Self {
        let own = |(at, statement): (usize, &Statement)| {
            let range = program.range_of(statement).filter(|_| statement.role == Role::Instruction)?;
            Some((nodes(target, program.bytes.get(range.clone())?, range.start).into_iter().next()?, at))
        };
        let mut all = Vec::from_iter(program.statements.iter().enumerate().filter_map(own));
        all.sort_by_key(|it| it.0.offset);
        let (nodes, statements) = all.into_iter().unzip();
        Self { nodes, statements }
    }

    pub fn statement_at(&self, offset: usize) -> Option<usize> {
        self.nodes.binary_search_by_key(&offset, |node| node.offset).ok().map(|node| self.statements[node])
    }
}

/// What one statement's operand is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Aim {
    /// It is a number, which leads to this offset.
    Branch(i64),
    Address(i64),
    /// A linker works it out from the place of its literal, which lies this far after the PC that was taken.
    Addend(i64),
    /// It takes the PC, and what is added to that could not be followed.
    Unknown,
}

/// Each with its node.
pub(super) fn aims(layout: &Layout, program: &Program) -> Vec<(usize, Aim)> {
    let is_number = |node: usize| !program.statements[layout.statements[node]].depends_on_labels();
    let branch = |(at, node): (usize, &Node)| Some((at, Aim::Branch(node.branch_target().filter(|_| is_number(at))?)));
    let mut found = Vec::from_iter(layout.nodes.iter().enumerate().filter_map(branch));
    let start = |section: u16| program.sections[usize::from(section)].range.start;
    let mut fixups = Vec::from_iter(program.fixups.iter().map(|it| start(it.section) + it.offset as usize));
    fixups.sort_unstable();
    for address in addresses(&layout.nodes) {
        found.extend(address.distance.is_none().then_some((address.node, Aim::Unknown)));
        for &(node, part) in &address.parts {
            let literal = layout.nodes[node].end() - layout.nodes[node].instruction.map_or(0, |it| it.literal_bytes());
            if !is_number(node) && fixups.binary_search(&literal).is_ok() {
                found.push((node, Aim::Addend(literal as i64 - address.pc as i64)));
            } else if is_number(node) && part != Part::High {
                found.extend(address.target().map(|target| (node, Aim::Address(target))));
            }
        }
    }
    found
}

/// The change that takes a statement from one aim to another.
pub(super) fn edit(node: &Node, statement: &Statement, now: Aim, wanted: Aim) -> Option<Edit> {
    let is_constant = |_: &str, value| matches!(value, OperandValue::Literal(_) | OperandValue::Integer(_));
    let constant = || word_of(node.instruction.as_ref()?, is_constant);
    match (now, wanted) {
        _ if now == wanted => None,
        (Aim::Branch(_), Aim::Branch(target)) => {
            let dwords = (target - node.end() as i64) / 4;
            Some(Edit::Replace(word_texts(&statement.text).len() - 1, dwords.to_string()))
        }
        (Aim::Address(now), Aim::Address(target)) => Some(Edit::Add(constant()?, target - now)),
        // `wanted` is the distance that the addend allows for so far.
        (Aim::Addend(now), Aim::Addend(allowed)) => Some(Edit::Add(constant()?, now - allowed)),
        _ => None,
    }
}
