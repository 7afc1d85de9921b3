//! Changes one byte of a paste's code, and leaves the rest of the text as it is.

use std::ops::Range;

use super::word::Word;
use super::{read, read_text};
use crate::input::hex::{ReadAs, Unit};

/// The word that a byte was read from.
pub(super) struct Origin {
    line: usize,
    /// Of the word's digits in its line.
    digits: Range<usize>,
    /// The offsets of all its bytes.
    bytes: Range<usize>,
    unit: Unit,
}

impl Origin {
    pub fn new(line: usize, word: &Word, bytes: Range<usize>, unit: Unit) -> Self {
        let start = word.start() + if word.is_prefixed() { 2 } else { 0 };
        Self { line, digits: start..start + word.width(), bytes, unit }
    }
}

/// A text with LF line ends, with the code's byte at `offset` changed. `None` where no digits of it stand for that
/// byte alone, as in a string literal or a row that a `*` repeats.
pub fn with_byte(text: &str, read_as: Option<ReadAs>, offset: usize, byte: u8) -> Option<String> {
    let (pasted, origin) = read(text, read_as, Some(offset)).ok()?;
    let (mut code, origin) = (pasted.bytes, origin?);
    *code.get_mut(offset)? = byte;
    let mut bytes = code[origin.bytes].to_vec();
    if origin.unit != Unit::Bytes {
        bytes.reverse();
    }
    let line_start: usize = text.split_inclusive('\n').take(origin.line - 1).map(str::len).sum();
    let place = line_start + origin.digits.start..line_start + origin.digits.end;
    let mut digits = String::from_iter(bytes.iter().map(|byte| format!("{byte:02x}")));
    if text.get(place.clone())?.contains(|c: char| c.is_ascii_uppercase()) {
        digits.make_ascii_uppercase();
    }
    let digits = format!("{:0>1$}", digits.trim_start_matches('0'), place.len());
    let changed = [&text[..place.start], &digits, &text[place.end..]].concat();
    // Other digits may tip the choice of which column is the code.
    read_text(&changed, read_as).is_ok_and(|again| again.bytes == code).then_some(changed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_digits_of_the_byte_change() {
        for (text, changed) in [
            ("; é\nbf800001 ; wait", Some("; é\nbf800a01 ; wait")),
            ("=> 0x10 <f+0>:\t0xBF800001", Some("=> 0x10 <f+0>:\t0xBF800A01")),
            ("0010: 01 00 80 bf // wait", Some("0010: 01 0a 80 bf // wait")),
            ("{ 0x1u, 0xbf810000u }", Some("{ 0xa01u, 0xbf810000u }")),
            ("b'\\x01\\x00\\x80\\xbf'", None),
        ] {
            assert_eq!(with_byte(text, None, 1, 0x0a).as_deref(), changed);
        }
    }
}
