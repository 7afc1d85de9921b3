//! The rough shape of a line, and what a pattern asks of that.

use super::operand::Accepts;
use super::pattern::Step;
use crate::amdgpu::syntax::line::{Arg, ArgKind};
use crate::amdgpu::syntax::register::{File, Register};

/// A byte for each of the first eight arguments, by which most patterns are passed over without being read.
#[derive(Clone, Copy, Default)]
pub(crate) struct Outline {
    /// Of a line, the one kind that each is. Of a pattern, the kinds that each cannot be.
    kinds: u64,
    /// The dwords of a numbered register, and all ones in `has_width` where there is one.
    widths: u64,
    has_width: u64,
}

impl Outline {
    const VGPR: u8 = 1;
    const AGPR: u8 = 2;
    const SGPR: u8 = 4;
    const ABSENT: u8 = 8;
    const MARK: u8 = 16;
    const NAMED_VALUE: u8 = 32;

    fn add(&mut self, position: usize, kinds: u8, width: Option<u8>) {
        self.kinds |= u64::from(kinds) << (8 * position);
        self.widths |= u64::from(width.unwrap_or(0)) << (8 * position);
        self.has_width |= width.map_or(0, |_| 0xff) << (8 * position);
    }

    pub fn of_line(args: &[Arg]) -> Self {
        let mut outline = Self {
            kinds: u64::from_le_bytes([Self::ABSENT; 8]).unbounded_shl(8 * args.len() as u32),
            ..Self::default()
        };
        for (position, arg) in args.iter().take(8).enumerate() {
            match arg.kind {
                ArgKind::Register(Register { file: File::Vgpr, dwords, .. }) => {
                    outline.add(position, Self::VGPR, Some(dwords))
                }
                ArgKind::Register(Register { file: File::Agpr, dwords, .. }) => {
                    outline.add(position, Self::AGPR, Some(dwords))
                }
                ArgKind::Register(Register { file: File::Sgpr, dwords, .. }) => {
                    outline.add(position, Self::SGPR, Some(dwords))
                }
                ArgKind::Mark => outline.add(position, Self::MARK, None),
                ArgKind::Named { .. } => outline.add(position, Self::NAMED_VALUE, None),
                _ => {}
            }
        }
        outline
    }

    #[inline]
    pub fn allows(&self, line: &Self) -> bool {
        self.kinds & line.kinds | (self.widths ^ line.widths) & self.has_width & line.has_width == 0
    }

    /// As far as each step takes one argument.
    pub fn of_steps(steps: &[Step]) -> Self {
        let (mut outline, no_operand) = (Self::default(), Self::ABSENT | Self::NAMED_VALUE);
        for (position, step) in steps.iter().take(8).enumerate() {
            match step {
                Step::Source { accepts: Accepts { registers, .. }, .. } => {
                    let files = [
                        (registers.vgprs > 0, Self::VGPR),
                        (registers.agprs, Self::AGPR),
                        (registers.sgprs, Self::SGPR),
                    ];
                    let lacking: u8 = files.into_iter().filter(|&(is_taken, _)| !is_taken).map(|(_, file)| file).sum();
                    outline.add(position, lacking | no_operand | Self::MARK, Some(registers.dwords));
                }
                Step::Token(_) | Step::Register(_) => {
                    outline.add(position, Self::VGPR | Self::AGPR | Self::SGPR | no_operand, None)
                }
                Step::Other { .. } => break,
            }
        }
        outline
    }
}
