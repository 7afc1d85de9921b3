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

pub use file::{is_binary, read_file, refuse_utf16};
pub use hex::ReadAs;
pub use hex::read_line;
pub use paste::{Pasted, TextError, read_text};

pub use crate::object::{CodeObject, FileError, Function, Resources, is_object_file, read_objects};

/// A text without its BOM, and with a line feed for each carriage return that ends a line by itself.
pub fn with_plain_lines(text: &str) -> std::borrow::Cow<'_, str> {
    let text = text.trim_start_matches('\u{feff}');
    let mut returns = memchr::memchr_iter(b'\r', text.as_bytes());
    if returns.all(|at| text.as_bytes().get(at + 1) == Some(&b'\n')) {
        return text.into();
    }
    text.split("\r\n").map(|part| part.replace('\r', "\n")).collect::<Vec<_>>().join("\r\n").into()
}
