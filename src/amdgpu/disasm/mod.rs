//! Bytes to instructions.

pub(crate) mod decode;
pub(crate) mod mode_plan;
mod unknown;

pub use self::decode::Decoded;
