//! Finds machine code in what people have: typed hex, pasted dumps, code objects and bundles.
//!
//! ```
//! let code = isadex::input::read_text("0010: bf810000  s_endpgm", None)?;
//! assert_eq!(code.bytes, [0x00, 0x00, 0x81, 0xbf]);
//! # Ok::<(), isadex::input::TextError>(())
//! ```

mod file;
mod hex;
mod object;
mod paste;

pub(crate) use file::{is_binary, read_file, refuse_utf16};
pub use hex::ReadAs;
pub(crate) use hex::read_line;
#[cfg(test)]
pub(crate) use object::samples;
pub use object::{CodeObject, FileError, Function, Resources, is_object_file, read_objects};
pub(crate) use object::{demangle, read_objects_within};
pub use paste::{Pasted, TextError, read_text};
