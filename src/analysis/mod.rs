//! Questions about whole runs of code: which GPU it is for, what it is made of, and what becomes of it on another GPU.
//!
//! ```
//! use isadex::amdgpu::{Mode, Targets};
//!
//! let targets = Targets::new(isadex::catalog::Catalog::embedded());
//! let gfx803 = targets.named("gfx803", &Mode::default())?;
//! let gfx900 = targets.named("gfx900", &Mode::default())?;
//! let ported = isadex::analysis::port(&gfx803, &gfx900, "v_add_u32 v0, vcc, v1, v2", Default::default());
//! assert_eq!(ported.rewritten, "v_add_co_u32 v0, vcc, v1, v2");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod addresses;
pub mod check;
mod compare;
mod graph;
mod identify;
mod liveness;
mod locate;
mod mix;
mod nodes;
mod occupancy;
mod port;
mod selector;
mod source;
mod uses;

pub use self::compare::{Comparison, Figures, Profile, compare};
pub use self::identify::{Candidate, Identified, IdentifyError, ReadingDifference, identify, identify_unless};
pub use self::liveness::Live;
pub use self::locate::{ContextLine, Evidence, Located, candidates, locate};
pub use self::mix::{Share, instruction_mix};
pub use self::occupancy::{Demand, Occupancy, Shed, occupancy};
pub use self::port::{PortItem, PortStatus, PortSummary, Ported, port, port_unless};
pub use self::source::{SourceError, source_of};
