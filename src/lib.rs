//! isadex: a GPU instruction set explorer with an exact AMDGPU assembler and disassembler.
//!
//! The library is the core: synchronous, with no LLVM, database or server. `default-features = false` leaves out what
//! only the `isadex` program needs.
//!
//! | Module | Job |
//! |---|---|
//! | [`catalog`] | The instruction sets of one LLVM release; one is built in |
//! | [`amdgpu`] | Assembles and disassembles for any GPU in a catalog |
//! | [`atlas`] | Which GPUs have an instruction, under which name, and what it does |
//! | [`analysis`] | Checks, compares and ports kernels, and tells which GPU some code is for |
//! | [`object`] | Reads and writes code objects, and reads bundles |
//! | [`input`] | Finds the code in pasted dumps and in files |
//!
//! ```
//! use isadex::amdgpu::{Mode, Target};
//! use isadex::catalog::Catalog;
//!
//! let target = Target::new(&Catalog::embedded(), "MI300X", &Mode::default())?;
//! assert_eq!(target.gpu(), "gfx942");
//!
//! let encoded = target.encode("v_mov_b32 v0, v1")?;
//! assert_eq!(encoded.bytes(), [0x01, 0x03, 0x00, 0x7e]);
//! assert_eq!(target.decode(encoded.bytes()).to_string(), "v_mov_b32_e32 v0, v1");
//!
//! let refusal = target.encode("v_add3_u32 v2, v2, s0, s1").unwrap_err();
//! assert_eq!((refusal.code(), refusal.span()), ("constant-bus", 23..25));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod amdgpu;
pub mod analysis;
pub mod atlas;
pub mod catalog;
pub mod diagnostic;
pub mod input;
pub mod limits;
pub mod nearest;
pub mod object;
pub mod wording;
