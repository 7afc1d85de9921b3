//! Which [`Modes`] hold at each instruction of some code, whichever way control comes there.

use super::decode::{Decoded, Reading};
use crate::amdgpu::isa::Target;
use crate::amdgpu::isa::modes::{ModeChange, Modes};
use crate::amdgpu::semantics::Flow;

/// Each offset from which other modes hold, in order. They start clear.
#[derive(Default)]
pub(crate) struct ModePlan(Vec<(usize, Modes)>);

struct Node {
    offset: usize,
    flow: Flow,
    change: ModeChange,
    /// `None` until a path has led here.
    modes: Option<Modes>,
    is_target: bool,
}

/// Most code sets no mode, and this tells so without decoding it.
fn may_set_modes(target: &Target, code: &[u8]) -> bool {
    const SCALAR_ALU: u32 = 0xb;
    let dwords = code.as_chunks().0.iter().map(|&dword| u32::from_le_bytes(dword));
    let mut forms = dwords.filter(|dword| dword >> 28 == SCALAR_ALU).flat_map(|dword| target.candidates(dword));
    (target.chip.has_1024_vgprs || target.chip.has_index_mode) && forms.any(|it| it.form.may_change_modes())
}

fn nodes_of(target: &Target, code: &[u8]) -> Vec<Node> {
    let (mut nodes, mut offset) = (Vec::new(), 0);
    while offset < code.len() {
        let decoded = target.decode(&code[offset..]);
        let (flow, change) =
            decoded.instruction().map_or((Flow::Next, ModeChange::default()), |it| (it.flow(), it.mode_change()));
        nodes.push(Node { offset, flow, change, modes: None, is_target: false });
        offset += decoded.bytes().len();
    }
    nodes
}

fn target_of(nodes: &[Node], index: usize) -> Option<usize> {
    let offset = nodes[index].offset.checked_add_signed(nodes[index].flow.distance()? as isize)?;
    nodes.binary_search_by_key(&offset, |node| node.offset).ok()
}

impl ModePlan {
    pub fn new(target: &Target, code: &[u8]) -> Self {
        if !may_set_modes(target, code) {
            return Self::default();
        }
        let mut nodes = nodes_of(target, code);
        for index in 0..nodes.len() {
            target_of(&nodes, index).inspect(|&reached| nodes[reached].is_target = true);
        }
        // Code that no branch names is a function's start, or where a jump through a register goes.
        let (mut from_outside, mut work) = (Modes::default(), Vec::new());
        for takes_targets in [false, true] {
            for start in 0..nodes.len() {
                let is_start = nodes[start].modes.is_none() && (takes_targets || start == 0 || !nodes[start].is_target);
                work.extend(is_start.then_some((start, from_outside)));
                while let Some((index, arriving)) = work.pop() {
                    let Some(node) = nodes.get_mut(index) else { continue };
                    let modes = node.modes.map_or(arriving, |known| known.or(arriving));
                    if node.modes.replace(modes) == Some(modes) {
                        continue;
                    }
                    let (after, flow) = (node.change.applied_to(modes), node.flow);
                    from_outside = if flow == Flow::Jump(None) { from_outside.or(after) } else { from_outside };
                    work.extend(target_of(&nodes, index).map(|reached| (reached, after)));
                    work.extend(flow.goes_on().then_some((index + 1, after)));
                }
            }
        }
        let mut changes = Vec::from_iter(nodes.iter().map(|node| (node.offset, node.modes.unwrap_or_default())));
        changes.dedup_by_key(|&mut (_, modes)| modes);
        Self(changes)
    }

    /// The modes at an offset, and the offset up to which they hold.
    #[inline]
    fn stretch(&self, offset: usize) -> (Modes, usize) {
        let next = self.0.partition_point(|&(start, _)| start <= offset);
        let modes = self.0.get(next.wrapping_sub(1)).map_or_else(Modes::default, |&(_, modes)| modes);
        (modes, self.0.get(next).map_or(usize::MAX, |&(start, _)| start))
    }

    /// How far from an offset on the modes are clear.
    #[inline]
    pub fn clear_until(&self, offset: usize) -> usize {
        let (modes, end) = self.stretch(offset);
        if modes == Modes::default() { end } else { offset }
    }

    #[inline]
    pub fn apply(&self, decoded: &mut Decoded, offset: usize) {
        if let Reading::Valid(instruction) = &mut decoded.reading {
            instruction.modes = self.stretch(offset).0;
        }
    }
}
