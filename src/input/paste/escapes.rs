//! String literals with `\x` escapes, as Python and C write bytes.

/// The bytes in a line's string literals, or `None` when it has none with a `\x` escape.
/// The error is the offset of an escape that cannot be read.
pub(super) fn read(line: &str, continues_literals: bool) -> Option<Result<Vec<u8>, usize>> {
    let text = line.as_bytes();
    let has_escape = line.contains("\\x") || line.contains("\\X");
    let mut quote = line.trim_start().starts_with('\\').then_some(b'\n');
    let is_literal = line.trim_start().trim_start_matches(['b', 'B']).starts_with(['"', '\'']);
    if !(has_escape && (quote.is_some() || line.contains(['"', '\''])) || continues_literals && is_literal) {
        return None;
    }
    let (mut bytes, mut at) = (Vec::new(), 0);
    while let Some(&c) = text.get(at) {
        at += 1;
        match (quote, c) {
            (None, b'"' | b'\'') => quote = Some(c),
            (None, b'#') => break,
            (None, b'/') if matches!(text.get(at), Some(b'/' | b'*')) => break,
            (None, _) | (Some(b'\n'), b' ' | b'\t') => {}
            (Some(open), _) if c == open => quote = None,
            (Some(_), b'\\') => match escape(&text[at..]) {
                Some((byte, length)) => {
                    bytes.push(byte);
                    at += length;
                }
                None => return Some(Err(at - 1)),
            },
            (Some(_), _) if c.is_ascii() => bytes.push(c),
            (Some(_), _) => return Some(Err(at - 1)),
        }
    }
    (!bytes.is_empty()).then_some(Ok(bytes))
}

/// The byte that the text after a backslash stands for, and that text's length.
fn escape(text: &[u8]) -> Option<(u8, usize)> {
    let number = |digits: &[u8], radix| {
        let value = digits.iter().try_fold(0, |sum, &c| Some(sum * radix + char::from(c).to_digit(radix)?))?;
        u8::try_from(value).ok()
    };
    let byte = match *text.first()? {
        b'x' | b'X' => return Some((number(text.get(1..3)?, 16)?, 3)),
        b'0'..=b'7' => {
            let length = text.iter().take(3).take_while(|c| matches!(c, b'0'..=b'7')).count();
            return Some((number(&text[..length], 8)?, length));
        }
        b'a' => 7,
        b'b' => 8,
        b't' => b'\t',
        b'n' => b'\n',
        b'v' => 11,
        b'f' => 12,
        b'r' => b'\r',
        c @ (b'\\' | b'\'' | b'"') => c,
        _ => return None,
    };
    Some((byte, 1))
}
