//! The encoder core: an assembler and disassembler for every AMDGPU in a [`Catalog`](crate::catalog::Catalog).
//!
//! A [`Target`] is one GPU in one [`Mode`]. [`Target::encode`] gives [`Encoded`] bytes or a [`Diagnostic`];
//! [`Target::decode`] gives a [`Decoded`] instruction, which prints as `llvm-mc` prints it.
//! Its [`Instruction`] has typed operands and says what it reads and writes: see [`semantics`].
//!
//! Instructions are data and operand kinds are code: layouts come from the catalog's records and
//! accepted spellings from its matcher rows, while each kind of operand and each legality rule is written here.

pub mod asm;
mod chip;
mod disasm;
mod explain;
mod isa;
pub mod listing;
pub mod semantics;
pub mod syntax;
#[cfg(test)]
mod tests;

pub use self::asm::encode::Encoded;
pub use self::asm::program::{LineError, LineNote, Program};
pub use self::disasm::Decoded;
pub use self::explain::bits::{BitField, Token, TokenKind};
pub use self::explain::describe::OperandDescription;
pub use self::explain::value::ExplainedValue;
pub use self::isa::instruction::Instruction;
pub use self::isa::operand::{Category, Description};
pub use self::isa::target::{Mode, Target, TargetError, unknown_gpu};
pub use self::isa::targets::Targets;
pub use crate::diagnostic::{Code, Diagnostic, Severity};
