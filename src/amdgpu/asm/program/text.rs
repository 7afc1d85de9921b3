//! Lines, comments and quoted strings.

use std::borrow::Cow;
use std::ops::Range;

use crate::amdgpu::syntax::cursor::Cursor;
use crate::diagnostic::{Code, Diagnostic, Refusal};

/// Numbered lines, each without its comment.
pub(super) struct Lines<'t> {
    text: &'t str,
    at: usize,
    number: u32,
    /// No comment starts between `at` and this.
    plain_end: usize,
}

impl<'t> Lines<'t> {
    pub fn new(text: &'t str, first_number: u32) -> Self {
        Self { text, at: 0, number: first_number, plain_end: 0 }
    }

    /// The text up to the directive that closes the block just opened, and the number of its first line.
    pub fn block(&mut self, openers: &[&str], closers: &[&str]) -> Option<(&'t str, u32)> {
        let (start, first_number, mut depth) = (self.at, self.number, 0);
        loop {
            let end = self.at;
            let word = Cursor::new(self.next()?.1).word();
            let is_among = |names: &[&str]| names.iter().any(|name| name.eq_ignore_ascii_case(word));
            if is_among(openers) {
                depth += 1;
            } else if is_among(closers) {
                if depth == 0 {
                    return Some((&self.text[start..end], first_number));
                }
                depth -= 1;
            }
        }
    }
}

impl<'t> Iterator for Lines<'t> {
    type Item = (u32, &'t str);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let rest = self.text.get(self.at..).filter(|rest| !rest.is_empty())?;
        let length = memchr::memchr(b'\n', rest.as_bytes()).unwrap_or(rest.len());
        if self.plain_end <= self.at {
            self.plain_end = self.at + memchr::memchr2(b';', b'/', rest.as_bytes()).unwrap_or(rest.len());
        }
        let line = &rest[..length];
        let line = if self.at + length <= self.plain_end { line } else { before_comment(line) };
        self.at += length + 1;
        self.number = self.number.saturating_add(1);
        Some((self.number - 1, line))
    }
}

/// A line up to its `;` or `//`.
#[inline]
pub(super) fn before_comment(line: &str) -> &str {
    let (bytes, mut at) = (line.as_bytes(), 0);
    while let Some(found) = memchr::memchr3(b';', b'/', b'"', &bytes[at..]) {
        at += found;
        let is_character = at > 0 && bytes[at - 1] == b'\'' && bytes.get(at + 1) == Some(&b'\'');
        match bytes[at..] {
            _ if is_character => at += 1,
            [b';', ..] | [b'/', b'/', ..] => return &line[..at],
            // A string that is never closed takes the rest of the line, which is then refused.
            [b'"', ..] => at = string_end(bytes, at).unwrap_or(bytes.len()),
            _ => at += 1,
        }
    }
    line
}

/// The part of a line that is its statement: after any labels, and without the comments and spaces around it.
pub fn statement_in(line: &str) -> Range<usize> {
    let code = before_comment(line);
    let mut start = code.find("*/").filter(|&end| !code[..end].contains("/*")).map_or(0, |end| end + 2);
    loop {
        let mut cursor = Cursor { text: code, at: start };
        start = cursor.start();
        match code[start..].strip_prefix("/*") {
            Some(comment) => start += comment.find("*/").map_or(comment.len(), |end| end + 2) + 2,
            None if !symbol(&mut cursor).is_empty() && cursor.eat(b':') && cursor.byte(0) != b':' => start = cursor.at,
            None => break,
        }
    }
    let mut statement = code[start..].trim_end();
    while let Some(open) = statement
        .rfind("/*")
        .filter(|&open| statement[open..].find("*/").is_none_or(|end| open + end + 2 == statement.len()))
    {
        statement = statement[..open].trim_end();
    }
    start..start + statement.len()
}

/// The offset after the closing quote of the string that opens at `start`, if it closes on its line.
pub(super) fn string_end(bytes: &[u8], start: usize) -> Option<usize> {
    let mut at = start + 1;
    loop {
        match bytes.get(at)? {
            b'"' => return Some(at + 1),
            b'\n' => return None,
            b'\\' => at += 2,
            _ => at += 1,
        }
    }
}

/// Whether some dot is followed by one of these, in any letter case.
pub(super) fn has_dotted_name(source: &str, starts: &[&str]) -> bool {
    let bytes = source.as_bytes();
    let is_at = |at: usize, start: &str| {
        bytes.get(at..at + start.len()).is_some_and(|it| it.eq_ignore_ascii_case(start.as_bytes()))
    };
    memchr::memchr_iter(b'.', bytes).any(|dot| starts.iter().any(|start| is_at(dot + 1, start)))
}

/// Turns each `/* */` into spaces, so that lines and columns stay. The error is an unclosed one's line number,
/// line and offset.
pub(crate) fn without_block_comments(source: &str) -> Result<Cow<'_, str>, (u32, &str, usize)> {
    if memchr::memmem::find(source.as_bytes(), b"/*").is_none() {
        return Ok(Cow::Borrowed(source));
    }
    let (mut out, mut open) = (String::with_capacity(source.len()), None);
    for (number, line) in (1..).zip(source.split_inclusive('\n')) {
        let (bytes, mut at) = (line.as_bytes(), 0);
        while at < line.len() {
            let rest = &line[at..];
            let length = match (open, &bytes[at..]) {
                (Some(_), _) => {
                    let end = rest.find("*/").map(|end| end + 2);
                    out.extend(rest[..end.unwrap_or(rest.len())].chars().map(|c| if c == '\n' { c } else { ' ' }));
                    open = open.filter(|_| end.is_none());
                    at += end.unwrap_or(rest.len());
                    continue;
                }
                (None, [b'/', b'*', ..]) => {
                    open = Some((number, line, at));
                    out.push_str("  ");
                    at += 2;
                    continue;
                }
                (None, [b';', ..] | [b'/', b'/', ..]) => rest.len(),
                (None, [b'#', ..]) if line.len() - line.trim_start().len() == at => rest.len(),
                (None, [b'"', ..]) => string_end(bytes, at).map_or(rest.len(), |end| end - at),
                (None, _) => (1..rest.len()).find(|&i| b"/;#\"".contains(&bytes[at + i])).unwrap_or(rest.len()),
            };
            out.push_str(&rest[..length]);
            at += length;
        }
    }
    open.map_or(Ok(Cow::Owned(out)), Err)
}

/// A line as it was before a word processor or a web page typeset its minus signs and spaces. Strings keep theirs.
pub(crate) fn with_plain_signs(line: &str) -> Cow<'_, str> {
    if line.is_ascii() {
        return line.into();
    }
    let (code, string) = line.split_at(line.find('"').unwrap_or(line.len()));
    let plain = |c| match c {
        '\u{2010}'..='\u{2013}' | '\u{2212}' => '-',
        '\u{200b}' | '\u{feff}' => ' ',
        space if space.is_whitespace() => ' ',
        other => other,
    };
    code.chars().map(plain).chain(string.chars()).collect()
}

/// Whether a statement stands in the source as it is, but for comments and typeset signs.
pub(super) fn is_spelt_as(statement: &str, written: &str) -> bool {
    let mut written = written.chars();
    statement.chars().all(|c| written.next().is_some_and(|original| c == original || c == ' ' || !original.is_ascii()))
}

/// A name, bare or in quotes; empty if there is none.
#[inline(always)]
pub(super) fn symbol<'t>(cursor: &mut Cursor<'t>) -> &'t str {
    if cursor.peek() == b'"'
        && let Some(end) = string_end(cursor.text.as_bytes(), cursor.at)
    {
        let start = std::mem::replace(&mut cursor.at, end);
        return &cursor.text[start + 1..end - 1];
    }
    cursor.word()
}

/// The bytes of a quoted string.
pub(super) fn string(cursor: &mut Cursor) -> Result<Vec<u8>, Refusal> {
    let start = cursor.start();
    let end = string_end(cursor.text.as_bytes(), start).filter(|_| cursor.byte(0) == b'"');
    cursor.at = end.ok_or_else(|| cursor.expected("a string in double quotes"))?;
    let refusal = |code, message| Err(Diagnostic::new(code, start..cursor.at, message));
    if cursor.text[start..cursor.at].contains(char::REPLACEMENT_CHARACTER) {
        return refusal(Code::UnreadableInput, "this string is not UTF-8; write its bytes as escapes such as `\\xe9`");
    }
    let (mut rest, mut bytes) = (&cursor.text.as_bytes()[start + 1..cursor.at - 1], Vec::new());
    while let [first, tail @ ..] = rest {
        let number = |digits: &[u8], radix: u32, most: usize| {
            let values = digits.iter().take(most).map_while(|&digit| char::from(digit).to_digit(radix));
            values.fold((0u32, 0), |(sum, count), value| (sum.saturating_mul(radix).saturating_add(value), count + 1))
        };
        let (byte, used) = match (first, tail) {
            (b'\\', [b'x' | b'X', digit, ..]) if digit.is_ascii_hexdigit() => {
                let (byte, count) = number(&tail[1..], 16, usize::MAX);
                (byte, count + 1)
            }
            (b'\\', [b'0'..=b'7', ..]) => number(tail, 8, 3),
            (b'\\', [escape, ..]) => match b"bfnrt\"\\".iter().position(|known| known == escape) {
                Some(index) => (b"\x08\x0c\n\r\t\"\\"[index].into(), 1),
                None => return refusal(Code::Syntax, "this string has an unknown escape"),
            },
            _ => ((*first).into(), 0),
        };
        let Ok(byte) = byte.try_into() else {
            return refusal(Code::OutOfRange, "an escape in this string is more than a byte");
        };
        bytes.push(byte);
        rest = &tail[used..];
    }
    Ok(bytes)
}
