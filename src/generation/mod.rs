//! The state folder and its generations: opening them, and publishing a new one.

pub(crate) mod descriptions;
mod published;
pub(crate) mod source_text;
mod state;

pub(crate) use self::published::{Files, Generation, Manifest, Newer, Origin, is_damage};
pub(crate) use self::state::{Draft, State};
