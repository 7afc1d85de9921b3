//! A file of code that is no code object: raw bytes, or a text with hex in it.

use super::{Pasted, ReadAs, TextError, read_text};

/// Whether data is rich in bytes that no text has. Colour codes and other encodings than UTF-8 are still text.
pub fn is_binary(data: &[u8]) -> bool {
    let start = &data[..data.len().min(4096)];
    let is_control = |&byte: &u8| byte < b' ' && !b"\t\n\r\x0c\x1a\x1b".contains(&byte);
    let strays = start.iter().filter(|byte| is_control(byte)).count();
    // One stray NUL or accent does not make a text binary, and machine code is full of both.
    let undecodable = start.utf8_chunks().filter(|chunk| !chunk.invalid().is_empty()).count();
    !start.is_empty() && 16 * strays + 4 * undecodable >= start.len()
}

/// Refuses UTF-16, which PowerShell's `>` writes, and which would otherwise pass for raw code.
pub fn refuse_utf16(data: &[u8]) -> Result<(), TextError> {
    if !matches!(data, [0xff, 0xfe, 9..127, 0, 9..127, 0, ..] | [0xfe, 0xff, 0, 9..127, 0, 9..127, ..]) {
        return Ok(());
    }
    Err(crate::diagnostic::Diagnostic::new(
        crate::diagnostic::Code::UnreadableInput,
        0..0,
        "the text is in UTF-16; save it as UTF-8",
    )
    .on_line(1, ""))
}

pub fn read_file(data: &[u8], read_as: Option<ReadAs>) -> Result<Pasted, TextError> {
    refuse_utf16(data)?;
    if read_as.is_none() && is_binary(data) {
        return Ok(Pasted::binary(data));
    }
    read_text(&String::from_utf8_lossy(data), read_as)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn raw_code_is_told_from_text() {
        let read_as = |data| read_file(data, None).map(|code| code.read_as);
        assert_eq!(read_as(b"\x00\x00\x81\xbf"), Ok("binary"));
        assert_eq!(read_as(b"\x80\x20\x80\xbe"), Ok("binary"));
        assert_eq!(read_as(b"bf810000 // caf\xe9\r\n"), Ok("dwords"));
        assert_eq!(read_as(b"bf810000 bf810000 bf810000\0"), Ok("dwords"));
        assert!(read_as(b"\xff\xfeb\0f\0").unwrap_err().message.contains("UTF-16"));
    }
}
