//! Which lane each lane reads under a DPP control or a `ds_swizzle_b32` offset.

use serde::Serialize;

use crate::amdgpu::isa::instruction::Instruction;
use crate::amdgpu::isa::slot::Slot;
use crate::catalog::{Flag, Gfx, Variant};

/// A cross-lane pattern, as the fields of an instruction hold it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pattern {
    Dpp { control: u32, row_mask: u32, bank_mask: u32, bound_ctrl: bool },
    Dpp8 { selectors: u32 },
    Swizzle { offset: u32 },
}

/// What one lane gets, when every lane is active.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "app", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case", tag = "gets", content = "lane")]
pub enum Source {
    /// The value of this lane.
    Lane(u32),
    /// Zero, since the source is out of range and `bound_ctrl` is set.
    Zero,
    /// Nothing: the lane is not written.
    Unwritten,
    /// AMD's manuals define no source for this lane.
    Undefined,
}

impl Instruction<'_> {
    /// `None` unless it has a DPP control or is `ds_swizzle_b32`.
    pub fn lane_pattern(&self) -> Option<Pattern> {
        match self.form.variant {
            Variant::Dpp => Some(Pattern::Dpp {
                control: self.get(Slot::DppCtrl),
                row_mask: self.get(Slot::RowMask),
                bank_mask: self.get(Slot::BankMask),
                bound_ctrl: self.get(Slot::BoundCtrl) != 0,
            }),
            Variant::Dpp8 => Some(Pattern::Dpp8 { selectors: self.get(Slot::Dpp8) }),
            _ => self.form.has(Flag::Swizzle).then(|| Pattern::Swizzle { offset: self.get(Slot::Offset) }),
        }
    }
}

impl Pattern {
    pub fn source(self, lane: u32, gfx: Gfx) -> Source {
        match self {
            Self::Dpp { row_mask, bank_mask, .. } if row_mask >> (lane / 16) & bank_mask >> (lane / 4 % 4) & 1 == 0 => {
                Source::Unwritten
            }
            Self::Dpp { control, bound_ctrl, .. } => {
                dpp(control, lane).unwrap_or(if bound_ctrl { Source::Zero } else { Source::Unwritten })
            }
            Self::Dpp8 { selectors } => Source::Lane(lane & !7 | selectors >> (3 * (lane % 8)) & 7),
            Self::Swizzle { offset } => Source::Lane(lane & 32 | swizzle(offset, lane % 32, gfx)),
        }
    }
}

/// `None` when a shift runs off the end of its row or wave.
fn dpp(control: u32, lane: u32) -> Option<Source> {
    let (row, place, amount) = (lane & !15, lane % 16, control % 16);
    Some(Source::Lane(match control {
        0..=0xff => quad(control, lane),
        0x101..=0x10f => (place + amount < 16).then_some(lane + amount)?,
        0x111..=0x11f => row + place.checked_sub(amount)?,
        0x121..=0x12f => row + (place + 16 - amount) % 16,
        0x130 => (lane < 63).then_some(lane + 1)?,
        0x134 => (lane + 1) % 64,
        0x138 => lane.checked_sub(1)?,
        0x13c => (lane + 63) % 64,
        0x140 => lane ^ 15,
        0x141 => lane ^ 7,
        0x142 if lane >= 16 => row - 1,
        0x143 if lane >= 32 => 31,
        0x150..=0x15f => row + amount,
        0x160..=0x16f => lane ^ amount,
        _ => return Some(Source::Undefined),
    }))
}

fn quad(selectors: u32, lane: u32) -> u32 {
    lane & !3 | selectors >> (2 * (lane % 4)) & 3
}

/// Within 32 lanes. The FFT and rotate modes came with gfx9.
fn swizzle(offset: u32, lane: u32, gfx: Gfx) -> u32 {
    let (mask, middle) = (offset & 31, offset >> 5 & 31);
    match offset {
        0xe000.. if gfx >= Gfx::GFX9 => lane.reverse_bits() >> 27 >> mask.count_ones() | lane & mask,
        0xc000.. if gfx >= Gfx::GFX9 => {
            let step = if offset & 0x400 == 0 { middle } else { 32 - middle };
            lane & mask | ((lane + step) % 32) & !mask
        }
        0x8000.. => quad(offset, lane),
        _ => (lane & mask | middle) ^ (offset >> 10 & 31),
    }
}

#[cfg(test)]
mod tests {
    use super::Source::{Lane, Undefined, Unwritten, Zero};
    use super::*;

    fn sources<const N: usize>(pattern: Pattern, lanes: [u32; N]) -> [Source; N] {
        lanes.map(|lane| pattern.source(lane, Gfx::GFX9))
    }

    fn dpp(control: u32, bound_ctrl: bool) -> Pattern {
        Pattern::Dpp { control, row_mask: 15, bank_mask: 15, bound_ctrl }
    }

    #[test]
    fn a_right_shift_reads_lower_lanes_and_stops_at_the_row() {
        assert_eq!(sources(dpp(0x111, false), [0, 1, 16, 31]), [Unwritten, Lane(0), Unwritten, Lane(30)]);
        assert_eq!(sources(dpp(0x102, true), [0, 13, 14]), [Lane(2), Lane(15), Zero]);
        assert_eq!(sources(dpp(0x121, false), [16, 17]), [Lane(31), Lane(16)]);
    }

    #[test]
    fn masks_turn_off_rows_and_banks() {
        let broadcast = Pattern::Dpp { control: 0x142, row_mask: 0xb, bank_mask: 0xd, bound_ctrl: true };
        assert_eq!(sources(broadcast, [0, 16, 20, 32, 63]), [Undefined, Lane(15), Unwritten, Unwritten, Lane(47)]);
    }

    #[test]
    fn swizzles_stay_within_32_lanes() {
        let swizzle = |offset| sources(Pattern::Swizzle { offset }, [0, 1, 31, 63]);
        assert_eq!(swizzle(0x401f), [16, 17, 15, 47].map(Lane), "swap 16");
        assert_eq!(swizzle(0xc020), [1, 2, 0, 32].map(Lane), "rotate left");
        assert_eq!(swizzle(0xe000), [0, 16, 31, 63].map(Lane), "bit reversal");
        assert_eq!(swizzle(0x801b), [3, 2, 28, 60].map(Lane), "reversed quads");
    }
}
