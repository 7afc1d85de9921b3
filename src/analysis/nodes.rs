//! Decoded code that can be walked in any direction.

use crate::amdgpu::{Instruction, Target};
use crate::catalog::Flag;

/// An instruction at its offset, or bytes that are none.
#[derive(Clone, Copy)]
pub struct Node<'t> {
    pub offset: usize,
    pub length: usize,
    pub instruction: Option<Instruction<'t>>,
}

impl Node<'_> {
    pub fn end(&self) -> usize {
        self.offset + self.length
    }

    pub fn has(&self, flag: Flag) -> bool {
        self.instruction.is_some_and(|it| it.flags().has(flag))
    }

    /// The offset that its own bits branch to.
    pub fn branch_target(&self) -> Option<i64> {
        Some(self.offset as i64 + self.instruction.as_ref()?.branch_offset()?)
    }

    pub fn text(&self) -> String {
        self.instruction.as_ref().map_or_else(|| "bytes that are no instruction".to_owned(), Instruction::text)
    }
}

/// Offsets count from `start`.
pub(super) fn nodes<'t>(target: &'t Target, code: &[u8], start: usize) -> Vec<Node<'t>> {
    let node = |next: &mut usize, decoded: crate::amdgpu::Decoded<'t>| {
        let (length, instruction) = (decoded.bytes().len(), decoded.instruction().copied());
        Some(Node { offset: std::mem::replace(next, *next + length), length, instruction })
    };
    target.decode_all(code).scan(start, node).collect()
}

/// The one that starts at an offset.
pub(super) fn node_at(nodes: &[Node], offset: i64) -> Option<usize> {
    nodes.binary_search_by_key(&offset, |node| node.offset as i64).ok()
}
