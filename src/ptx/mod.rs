//! PTX opcodes: how they are spelt, what they need and what stands for them on AMD's GPUs. It is all from `data/ptx`,
//! and none of it from LLVM's records.

pub(crate) mod counterparts;
mod needs;
mod notation;
mod opcode;
mod table;
#[cfg(test)]
mod tests;

pub(crate) use self::needs::{Needs, TARGETS, Target, targets_text};
pub(crate) use self::opcode::{Cause, Fit, Opcode, Problem, opcode_in};
pub(crate) use self::table::{Name, names, operation_of};
