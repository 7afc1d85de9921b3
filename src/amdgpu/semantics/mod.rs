//! What instructions do: their operands, the registers and memory that they use, and where control goes.
//!
//! ```
//! use isadex::amdgpu::{Mode, Target};
//!
//! let target = Target::new(&isadex::catalog::Catalog::embedded(), "gfx942", &Mode::default())?;
//! let kernel = target.encode_program("global_load_dword v1, v0, s[2:3]\n v_fmac_f32 v2, s4, v1").unwrap();
//! let mut lines = Vec::new();
//! for decoded in target.decode_all(&kernel.bytes) {
//!     let effects = decoded.instruction().ok_or("no instruction")?.effects();
//!     let [reads, writes] = [effects.reads, effects.writes].map(|all| Vec::from_iter(all.iter().map(|it| it.to_string())));
//!     lines.push(format!("reads {}; writes {}", reads.join(" "), writes.join(" ")));
//! }
//! assert_eq!(lines, ["reads v0 s[2:3] exec; writes v1", "reads v2 s4 v1 mode exec; writes v2"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod counters;
mod effects;
pub mod lanes;
pub mod matrix;
mod operands;
mod registers;
#[cfg(test)]
mod tests;
mod unit;

pub use self::effects::{Effects, Flow, MemoryAccess, MemoryPath};
pub use self::operands::{Operand, OperandValue};
pub use self::registers::{RegisterFile, Registers};
pub use self::unit::Unit;
pub use crate::amdgpu::syntax::register::Half;
