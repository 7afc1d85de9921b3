//! Instructions in words: which bits each token is, what an operand takes, and examples.

pub(crate) mod bits;
pub(crate) mod describe;
mod example;
pub(crate) mod notes;
mod register;
pub(crate) mod value;
