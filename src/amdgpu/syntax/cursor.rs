//! A position in one line of assembly. Every step skips the spaces before it.

use std::ops::Range;

use crate::diagnostic::{Code, Diagnostic, Refusal};

#[derive(Debug, Clone, Copy)]
pub struct Cursor<'a> {
    pub text: &'a str,
    pub at: usize,
}

pub fn starts_name(byte: u8) -> bool {
    byte.is_ascii_alphabetic() || matches!(byte, b'_' | b'.' | b'$')
}

#[inline]
pub fn continues_name(byte: u8) -> bool {
    // A table, because this runs for most bytes of a program.
    const TABLE: [bool; 256] = {
        let mut table = [false; 256];
        let mut byte = 0u8;
        while byte < 128 {
            table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$');
            byte += 1;
        }
        table
    };
    TABLE[usize::from(byte)]
}

#[inline]
pub(crate) fn word_length(bytes: &[u8]) -> usize {
    bytes.iter().position(|&byte| !continues_name(byte)).unwrap_or(bytes.len())
}

/// Letter case is free. Two comparisons that overlap cover a name, and take no call and no loop.
#[inline(always)]
pub(crate) fn is_spelling_of(written: &str, name: &str) -> bool {
    #[inline(always)]
    fn ends<const N: usize>(text: &[u8]) -> Option<(u64, u64)> {
        let folded = |end: &[u8; N]| {
            let mut bytes = [0; 8];
            bytes[..N].copy_from_slice(end);
            u64::from_le_bytes(bytes) | 0x2020_2020_2020_2020
        };
        Some((folded(text.first_chunk()?), folded(text.last_chunk()?)))
    }
    let (written, name) = (written.as_bytes(), name.as_bytes());
    written.len() == name.len()
        && match name.len() {
            2..4 => ends::<2>(written) == ends::<2>(name),
            4..8 => ends::<4>(written) == ends::<4>(name),
            8..=16 => ends::<8>(written) == ends::<8>(name),
            _ => written.eq_ignore_ascii_case(name),
        }
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, at: 0 }
    }

    /// A cursor that sees only part of the line, but keeps the line's positions.
    pub fn within(text: &'a str, span: Range<usize>) -> Self {
        Self { text: &text[..span.end], at: span.start }
    }

    /// The byte `ahead` places on, spaces included; 0 past the end.
    #[inline]
    pub fn byte(&self, ahead: usize) -> u8 {
        self.text.as_bytes().get(self.at + ahead).copied().unwrap_or(0)
    }

    /// The next byte that is no space; 0 at the end.
    #[inline]
    pub fn peek(&mut self) -> u8 {
        loop {
            match self.byte(0) {
                byte @ b'!'..=b'~' => return byte,
                b' ' | b'\t' | b'\r' | b'\n' => self.at += 1,
                // Text copied from a web page has no-break spaces.
                0xc2 if self.byte(1) == 0xa0 => self.at += 2,
                byte => return byte,
            }
        }
    }

    /// Where the next thing starts.
    #[inline]
    pub fn start(&mut self) -> usize {
        self.peek();
        self.at
    }

    #[inline]
    pub fn is_done(&mut self) -> bool {
        self.start() >= self.text.len()
    }

    /// Steps over `byte` if it is next, and otherwise stays put.
    #[inline]
    pub fn eat(&mut self, byte: u8) -> bool {
        let mut ahead = *self;
        let found = ahead.peek() == byte;
        if found {
            self.at = ahead.at + 1;
        }
        found
    }

    pub fn expect(&mut self, byte: u8) -> Result<(), Refusal> {
        if self.eat(byte) { Ok(()) } else { Err(self.expected(&format!("`{}`", char::from(byte)))) }
    }

    pub fn expect_end(&mut self) -> Result<(), Refusal> {
        if self.is_done() { Ok(()) } else { Err(self.expected("nothing more")) }
    }

    /// A run of letters, digits, `_`, `.` and `$`, perhaps empty.
    #[inline]
    pub fn word(&mut self) -> &'a str {
        let start = self.start();
        self.at += word_length(self.text.as_bytes().get(start..).unwrap_or_default());
        &self.text[start..self.at]
    }

    /// A word that does not start with a digit.
    #[inline]
    pub fn name(&mut self) -> Option<&'a str> {
        starts_name(self.peek()).then(|| self.word())
    }

    /// The span of the word or character that comes next.
    pub fn next_span(&self) -> Range<usize> {
        let mut ahead = *self;
        let start = ahead.start();
        let length = ahead.word().len().max(self.text[start..].chars().next().map_or(0, char::len_utf8));
        start..start + length
    }

    #[cold]
    pub fn expected(&self, wanted: &str) -> Refusal {
        let span = self.next_span();
        let message = match &self.text[span.clone()] {
            "" => format!("expected {wanted} here"),
            found => format!("expected {wanted}, found `{}`", found.escape_debug()),
        };
        Diagnostic::new(Code::Syntax, span, message)
    }
}
