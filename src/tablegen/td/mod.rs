//! Reads TableGen source text.

pub(crate) mod chains;
pub(crate) mod lexer;
mod names;
pub(crate) mod scanner;
