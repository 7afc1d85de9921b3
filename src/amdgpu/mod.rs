//! The encoder core.

pub(crate) mod cursor;
mod diagnostic;
pub(crate) mod expr;

pub(crate) use diagnostic::Code;
pub use diagnostic::Diagnostic;
