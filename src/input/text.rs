//! Text as people save it.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16LE};

/// UTF-8, or UTF-16 after its BOM. Other bytes, such as those of a comment in GBK, become U+FFFD.
pub fn text(data: &[u8]) -> Cow<'_, str> {
    UTF_8.decode(data).0
}

/// An edited [`text`] of `original`, with the same BOM, encoding and bytes for each U+FFFD. `None` if any would be lost.
pub fn saved_like(original: &[u8], edited: &str) -> Option<Vec<u8>> {
    let (encoding, bom) = Encoding::for_bom(original).unwrap_or((UTF_8, 0));
    let mut saved = original[..bom].to_vec();
    if encoding != UTF_8 {
        saved.extend(edited.encode_utf16().flat_map(if encoding == UTF_16LE {
            u16::to_le_bytes
        } else {
            u16::to_be_bytes
        }));
        return (!UTF_8.decode(original).2).then_some(saved);
    }
    let mut replaced = original.utf8_chunks().flat_map(|chunk| {
        let written = chunk.valid().matches('\u{fffd}').map(str::as_bytes);
        written.chain(Some(chunk.invalid()).filter(|bytes| !bytes.is_empty()))
    });
    for (index, part) in edited.split('\u{fffd}').enumerate() {
        saved.extend(if index == 0 { &[][..] } else { replaced.next()? });
        saved.extend(part.bytes());
    }
    replaced.next().is_none().then_some(saved)
}

/// Whether data is poor in bytes that no text has. Colour codes and other encodings than UTF-8 are still text.
pub(super) fn is_text(data: &[u8]) -> bool {
    let start = &data[..data.len().min(4096)];
    let shown = text(start);
    let count = |is: fn(&char) -> bool| shown.chars().filter(is).count();
    let strays = count(|&c| c < ' ' && !"\t\n\r\x0c\x1a\x1b".contains(c));
    // An instruction with a literal can start as a BOM does.
    if Encoding::for_bom(start).is_some() {
        return strays == 0 && 16 * count(char::is_ascii) >= count(|_| true);
    }
    // One stray NUL or accent does not make a text binary, and machine code is full of both.
    let is_plain = |c: &u8| c.is_ascii_alphanumeric() || b"_ ,.".contains(c);
    16 * strays + 4 * count(|&c| c == '\u{fffd}') < start.len()
        || strays == 0 && data.split(|c| !is_plain(c)).take(1 << 16).any(|run| run.len() >= 8)
}

/// A text without its BOM, and with a line feed for each carriage return that ends a line by itself.
pub fn with_plain_lines(text: &str) -> Cow<'_, str> {
    let text = text.trim_start_matches('\u{feff}');
    let mut returns = memchr::memchr_iter(b'\r', text.as_bytes());
    if returns.all(|at| text.as_bytes().get(at + 1) == Some(&b'\n')) {
        return text.into();
    }
    text.split("\r\n").map(|part| part.replace('\r', "\n")).collect::<Vec<_>>().join("\r\n").into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_keeps_every_other_byte() {
        let edit = |original: &[u8]| saved_like(original, &text(original).replace('a', "bc"));
        assert_eq!(
            edit(b"a ; \xbd\xe1\xca\xf8 \xef\xbf\xbd\xe2\x82").unwrap(),
            b"bc ; \xbd\xe1\xca\xf8 \xef\xbf\xbd\xe2\x82"
        );
        assert_eq!(edit(b"\xef\xbb\xbfa").unwrap(), b"\xef\xbb\xbfbc");
        assert_eq!(edit(b"\xff\xfea\0").unwrap(), b"\xff\xfeb\0c\0");
        assert_eq!((edit(b"\xff\xfea\0\0\xd8"), saved_like(b"a\xff", "a")), (None, None));
    }
}
