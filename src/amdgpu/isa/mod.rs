//! One GPU in one mode: its forms, their operands, and the instruction that fills a form in.

pub(crate) mod dispatch;
pub(crate) mod draft;
pub(crate) mod family;
pub(crate) mod form;
pub(crate) mod instruction;
pub(crate) mod modes;
pub(crate) mod operand;
mod operand_texts;
pub(crate) mod outline;
pub(crate) mod packing;
pub(crate) mod pattern;
pub(crate) mod pieces;
pub(crate) mod slot;
pub(crate) mod stencil;
pub(crate) mod stencil_index;
mod stencil_part;
pub(crate) mod target;
pub(crate) mod targets;
pub(crate) mod widths;

pub(crate) use self::target::Target;
