//! What text is made of, whatever the instruction: tokens, expressions, registers and constants.

pub(crate) mod constant;
pub(crate) mod cursor;
pub(crate) mod expr;
pub(crate) mod fixup_kind;
pub mod hex;
pub(crate) mod line;
pub(crate) mod plain_arg;
pub(crate) mod plain_codes;
pub(crate) mod register;
pub(crate) mod register_syntax;
pub(crate) mod spellings;
pub(crate) mod text;
pub(crate) mod window;
