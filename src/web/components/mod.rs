//! Pieces of HTML that several pages share.

pub(super) mod bits;
pub(super) mod diagnostics;
pub(super) mod samples;
pub(super) mod text;
