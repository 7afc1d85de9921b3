//! One word of a paste.

use crate::input::hex::Group;

/// A dump can have millions, so it is kept small.
#[derive(Clone, Debug)]
pub(super) struct Word<'a> {
    pub text: &'a str,
    start: u32,
    /// The punctuation and space before the word.
    pub gap: &'a str,
    is_hex: bool,
    pub in_comment: bool,
    /// A mnemonic or what follows it, up to the next comment mark.
    pub in_statement: bool,
}

impl<'a> Word<'a> {
    pub fn new(text: &'a str, start: usize, gap: &'a str, in_comment: bool, in_statement: bool) -> Self {
        Self { text, start: start as u32, gap, is_hex: Group::parse(text).is_some(), in_comment, in_statement }
    }

    /// Two months are spelt with hex digits.
    pub fn unless_month(self, after: &str) -> Self {
        let is_month = after.starts_with(' ') && ["feb", "dec"].iter().any(|name| self.text.eq_ignore_ascii_case(name));
        Self { is_hex: self.is_hex && !is_month, ..self }
    }

    pub fn group(&self) -> Option<Group<'a>> {
        self.is_hex.then(|| Group::of(self.text))
    }

    pub fn start(&self) -> usize {
        self.start as usize
    }

    pub fn end(&self) -> usize {
        self.start() + self.text.len()
    }

    pub fn width(&self) -> usize {
        self.group().map_or(0, Group::width)
    }

    pub fn is_prefixed(&self) -> bool {
        self.group().is_some_and(|group| group.prefixed)
    }

    /// Whether this looks like a byte or a dword with a slip in it.
    pub fn is_damaged_hex(&self) -> bool {
        let text = self.text.as_bytes();
        let strays = text.iter().filter(|c| !c.is_ascii_hexdigit()).count();
        let slip = matches!(text.len(), 2 | 7..) && strays == 1 && text.iter().any(u8::is_ascii_digit);
        self.group().is_none() && (slip || matches!(text, [b'0', b'x' | b'X', ..]))
    }

    pub fn follows_separator(&self) -> bool {
        self.gap.chars().all(|c| c.is_whitespace() || c == ',')
    }

    pub fn follows_wide_gap(&self) -> bool {
        self.gap.starts_with("  ") || self.gap.starts_with('\t')
    }
}
