//! The layout rules of each family of matrix cores, over shape and element width alone.

use super::layout::{Axis, Layout};
use crate::catalog::Gfx;
use crate::catalog::matrix_shape::Shape;

/// GPUs that share layout rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Family {
    Cdna,
    Rdna3 { wave: u32 },
    Rdna4 { wave: u32 },
    Cdna5,
}

/// A or B. The two are laid out alike, with A's rows in the part of B's columns.
#[derive(Clone, Copy)]
pub(super) struct Input {
    pub outer: Axis,
    pub width: u32,
    pub k: Axis,
    pub bits: u32,
    pub sparse: bool,
}

impl Family {
    /// `None` where no public source gives the rules.
    pub(super) fn of(gfx: Gfx, wave: u32) -> Option<Self> {
        match gfx.0 >> 4 {
            0x90 | 0x94 | 0x95 => Some(Self::Cdna),
            0x110 | 0x115 => Some(Self::Rdna3 { wave }),
            0x120 => Some(Self::Rdna4 { wave }),
            0x125 => Some(Self::Cdna5),
            _ => None,
        }
    }

    pub(super) fn input(self, shape: &Shape, input: Input) -> Layout {
        let Input { outer, width, k, bits, sparse } = input;
        // A lane holds `run` consecutive values of k, the next `groups - 1` groups of lanes hold the runs that follow,
        // and any that are left start again at the first group.
        let (groups, run) = match self {
            Self::Cdna => {
                let groups = 64 / (width * shape.blocks);
                let per_lane = shape.k / groups;
                (groups, if sparse || bits < 8 { per_lane } else { per_lane.min(128 / bits) })
            }
            Self::Rdna3 { .. } => (1, shape.k),
            Self::Rdna4 { .. } => (2, (shape.k / 2).min(if shape.sparse { 128 } else { 64 } / bits)),
            Self::Cdna5 if bits < 8 => (2, 32),
            Self::Cdna5 if shape.sparse || shape.has_chosen_formats => (2, 16),
            Self::Cdna5 => (2, (shape.k / 2).min(8)),
        };
        // Four columns of a sparse matrix share one item, which holds the two values that are kept.
        let (shared, bits) = if sparse { (4, 2 * bits) } else { (1, bits) };
        let mut layout = Layout {
            lane: vec![outer.digit(1, width), Axis::Block.digit(1, shape.blocks), k.digit(run, groups)],
            item: vec![k.digit(shared, run / shared), k.digit(run * groups, shape.k / (run * groups))],
            stride: bits,
            bits,
        };
        match self {
            Self::Rdna3 { wave } => layout.lane.push(Axis::Copy.digit(1, wave / 16)),
            Self::Rdna4 { wave: 64 } => fold_into_upper_lanes(&mut layout),
            Self::Cdna5 => stack_in_registers(&mut layout, outer, width),
            _ => {}
        }
        layout
    }

    /// C and D.
    pub(super) fn output(self, shape: &Shape, bits: u32) -> Layout {
        let Shape { m, n, blocks, .. } = *shape;
        let (block, row, columns) = (Axis::Block, Axis::Row, Axis::Column.digit(1, n));
        let layout = |lane, item, stride| Layout { lane, item, stride, bits };
        match self {
            Self::Cdna if bits == 64 => {
                layout(vec![columns, block.digit(1, blocks), row.digit(1, 4)], vec![row.digit(4, m / 4)], bits)
            }
            // Strips of four rows go across the lanes first, then down the registers.
            Self::Cdna => {
                let strips = (64 / n).min(m / 4);
                let blocks_across = 64 / (n * strips);
                let lane = vec![columns, row.digit(4, strips), block.digit(1, blocks_across)];
                let further_rows = row.digit(4 * strips, m / (4 * strips));
                layout(
                    lane,
                    vec![row.digit(1, 4), further_rows, block.digit(blocks_across, blocks / blocks_across)],
                    bits,
                )
            }
            // Even a 16-bit element has a register to itself.
            Self::Rdna3 { wave } => {
                let rows_across = wave / n;
                layout(vec![columns, row.digit(1, rows_across)], vec![row.digit(rows_across, m / rows_across)], 32)
            }
            Self::Rdna4 { wave } => {
                let mut layout = layout(vec![columns, row.digit(m / 2, 2)], vec![row.digit(1, m / 2)], bits);
                if wave == 64 {
                    fold_into_upper_lanes(&mut layout);
                }
                layout
            }
            Self::Cdna5 => layout(vec![columns, row.digit(8, 2)], vec![row.digit(1, 8), row.digit(16, m / 16)], bits),
        }
    }
}

/// RDNA4's wave64 layout is its wave32 layout with the second half of the registers moved to lanes 32 to 63.
fn fold_into_upper_lanes(layout: &mut Layout) {
    if layout.registers() > 1
        && let Some(top) = layout.item.iter_mut().rfind(|digit| digit.size > 1)
    {
        top.size /= 2;
        layout.lane.push(top.axis.digit(top.unit * top.size, 2));
    }
}

/// An input of CDNA5 with 32 rows is two of 16 rows, in consecutive registers.
fn stack_in_registers(layout: &mut Layout, outer: Axis, width: u32) {
    layout.lane[0] = outer.digit(1, 16);
    layout.item.push(outer.digit(16, width / 16));
}
