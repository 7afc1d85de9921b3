//! Finds machine code in what people have: typed hex, pasted dumps, code objects and bundles.
//!
//! ```
//! let code = isadex::input::read_text("0010: bf810000  s_endpgm", None)?;
//! assert_eq!(code.bytes, [0x00, 0x00, 0x81, 0xbf]);
//! # Ok::<(), isadex::input::TextError>(())
//! ```

mod file;
mod hex;
mod paste;
mod text;
pub mod wave_dump;

pub use file::{Opened, open};
pub use hex::ReadAs;
pub use hex::read_line;
pub use paste::{Addresses, Pasted, Stated, TextError, read_text, with_byte};
pub use text::{saved_like, text, with_plain_lines};

pub use crate::object::{CodeObject, FileError, Function, Resources, is_object_file, read_objects};
