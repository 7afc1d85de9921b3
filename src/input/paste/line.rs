//! Splits one line of a paste into words, and finds its address and its column of characters.

use std::ops::Range;

use super::runs::Run;
use super::surroundings::stamp;
use super::word::Word;
use crate::input::hex::Unit;

const MNEMONIC_PREFIXES: [&str; 12] =
    ["s", "v", "ds", "buffer", "tbuffer", "flat", "global", "scratch", "image", "lds", "tensor", "cluster"];

/// What a hex dump's column of characters says about its groups.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Gutter {
    MemoryOrder,
    LittleEndian,
    EitherOrder,
}

#[derive(Debug)]
pub(super) struct Line<'a> {
    pub number: usize,
    pub text: &'a str,
    pub words: Vec<Word<'a>>,
    /// The index of the word that is this line's address.
    pub address: Option<usize>,
    pub gutter: Option<Gutter>,
    pub runs: Vec<Run>,
}

impl<'a> Line<'a> {
    pub fn new(number: usize, text: &'a str, in_block_comment: &mut bool) -> Self {
        let mut line = Line { number, text, words: Vec::new(), address: None, gutter: None, runs: Vec::new() };
        let mut ends_in_comment = *in_block_comment;
        line.split(&mut ends_in_comment);
        line.find_marked_address();
        // A gutter shows any character, so a comment mark in it means nothing.
        if !line.cut_gutter() {
            *in_block_comment = ends_in_comment;
        }
        // A dump's lines are all in memory at once. Shrinking in place would leave scraps that nothing reuses.
        line.words = line.words.to_vec();
        line
    }

    fn split(&mut self, in_block_comment: &mut bool) {
        let (text, bytes) = (self.text, self.text.as_bytes());
        let is_letter = |at: usize| bytes.get(at).is_some_and(|&c| c.is_ascii_alphanumeric() || c == b'_');
        let (mut at, mut gap_start, mut in_line_comment, mut in_statement) = (0, 0, false, false);
        while at < bytes.len() {
            if let Some(length) = stamp(bytes, at) {
                at += length;
                continue;
            }
            if is_letter(at) {
                let start = at;
                while is_letter(at) || (bytes.get(at) == Some(&b'.') && is_letter(at + 1)) {
                    at += 1;
                }
                let (word, gap) = (&text[start..at], &text[gap_start..start]);
                in_statement |= is_mnemonic(word) && !text[at..].starts_with([':', '[', '(', '=', '>']) && {
                    !text[at..].trim_start().starts_with('=')
                };
                let in_comment = in_line_comment || *in_block_comment;
                self.words.push(Word::new(word, start, gap, in_comment, in_statement).unless_month(&text[at..]));
                gap_start = at;
                continue;
            }
            match &bytes[at..] {
                [b'*', b'/', ..] if *in_block_comment => (*in_block_comment, in_statement, at) = (false, false, at + 1),
                [b'/', b'*', ..] if !in_line_comment => (*in_block_comment, in_statement, at) = (true, false, at + 1),
                [b'/', b'/', ..] | [b';' | b'#', ..] if !*in_block_comment => {
                    (in_line_comment, in_statement) = (true, false);
                }
                // A debugger's `<symbol+16>:` belongs to the address before it.
                [b'<', ..] if self.words.len() == 1 && self.words[0].group().is_some() => {
                    match text[at..].rfind(">:") {
                        Some(length) => at += length,
                        None => break,
                    }
                }
                _ => {}
            }
            at += 1;
        }
    }

    /// What follows a word, from the first character that is no space.
    pub fn after(&self, index: usize) -> &'a str {
        self.text[self.words[index].end()..].trim_start()
    }

    /// Whether a word continues the list of hex before it.
    fn joins(&self, index: usize) -> bool {
        let (before, word) = (&self.words[index - 1], &self.words[index]);
        let byte_pair = matches!(word.gap, "-" | ":") && before.width() == 2 && word.width() == 2;
        let punctuation = |c: char| c.is_whitespace() || ",[]{}\"'".contains(c);
        word.group().is_some()
            && !word.in_statement
            && word.in_comment == before.in_comment
            && (byte_pair || word.gap.chars().all(punctuation))
    }

    pub fn is_marked_address(&self, index: usize) -> bool {
        let continues = index + 1 < self.words.len() && self.joins(index + 1);
        let marked = self.after(index).starts_with(':') || index == 0 && self.after(index).starts_with('<');
        self.words[index].group().is_some() && marked && !continues
    }

    fn find_marked_address(&mut self) {
        self.address = (0..self.words.len())
            .find(|&i| self.is_marked_address(i) && (i == 0 || self.words[i].width() >= 4 && self.words[i].in_comment));
    }

    /// The hex that starts the line, after any address.
    pub fn row(&self) -> Range<usize> {
        let mut start = usize::from(self.address == Some(0));
        while self.words.get(start).is_some_and(|word| word.in_comment) {
            start += 1;
        }
        if self.words.get(start).is_none_or(|word| word.group().is_none() || self.is_marked_address(start)) {
            return start..start;
        }
        start..(start + 1..self.words.len()).find(|&i| !self.joins(i)).unwrap_or(self.words.len())
    }

    /// Drops the column of characters that ends a hex dump's row, which is known by showing the row's own bytes.
    fn cut_gutter(&mut self) -> bool {
        const WIDEST_ROW: usize = 256;
        let row = self.row();
        let unmarked_address = self.address.is_none() && self.words.get(row.start).is_some_and(|w| w.width() >= 4);
        for skip in (0..=usize::from(unmarked_address)).rev() {
            let addressed = skip == 1 || self.address.is_some();
            let (mut in_order, mut swapped) = (Vec::new(), Vec::new());
            for index in (row.start + skip..row.end).take(WIDEST_ROW) {
                let Some(group) = self.words[index].group().filter(|group| !group.prefixed) else { break };
                let start = in_order.len();
                if !group.append(Unit::Bytes, &mut in_order) {
                    break;
                }
                swapped.extend(in_order[start..].iter().rev());
                let rest = self.after(index).trim_end();
                let set_off = self.text[self.words[index].end()..].starts_with("  ");
                if rest.is_empty() || rest.len() > in_order.len() + 2 || !(addressed || in_order.len() >= 4) {
                    continue;
                }
                if !set_off && rest.bytes().all(|c| c.is_ascii_hexdigit() || c == b' ') {
                    continue;
                }
                self.gutter = match (shows(rest, &in_order), shows(rest, &swapped)) {
                    (true, false) => Some(Gutter::MemoryOrder),
                    (false, true) => Some(Gutter::LittleEndian),
                    (true, true) => Some(Gutter::EitherOrder),
                    // The bytes were edited after the dump was made.
                    _ if addressed && set_off && rest.len() >= in_order.len() && rest.contains("..") => {
                        Some(Gutter::EitherOrder)
                    }
                    _ => continue,
                };
                self.words.truncate(index + 1);
                self.address = if skip == 1 { Some(0) } else { self.address };
                return true;
            }
        }
        false
    }

    /// Whether the first group is spelt too unlike the rest of its row to be code.
    pub fn starts_like_an_address(&self) -> bool {
        let [first, second, rest @ ..] = &self.words[self.row()] else { return false };
        let uniform = rest.iter().all(|word| word.width() == second.width());
        let unlike = match (first.is_prefixed(), second.is_prefixed()) {
            (true, false) => true,
            (true, true) => first.width() > 8 && second.width() <= 8,
            (false, _) if first.width() == second.width() => false,
            (false, _) => second.follows_wide_gap() || first.text.starts_with("000") && first.width() != 8,
        };
        self.address.is_none() && first.width() >= 4 && second.gap.trim().is_empty() && uniform && unlike
    }

    pub fn has_statement(&self) -> bool {
        self.words.iter().any(|word| word.in_statement && !word.in_comment)
    }

    pub fn starts_with_statement(&self) -> bool {
        let mut words = self.words.iter().skip(usize::from(self.address == Some(0)));
        words.find(|word| !word.in_comment).is_some_and(|word| word.in_statement)
    }

    /// Whether the line reads as a sentence, which may mention an instruction or a number in passing.
    pub fn is_prose(&self) -> bool {
        let is_plain = |word: &&Word| word.text.bytes().all(|c| c.is_ascii_alphabetic()) && word.group().is_none();
        let before_statement = self.words.iter().take_while(|word| !word.in_statement && !word.in_comment);
        let spaced = before_statement.filter(|word| word.gap.ends_with(' ') || word.start() == 0);
        self.address.is_none() && !self.text.contains('=') && spaced.filter(is_plain).count() >= 2
    }

    /// Whether there are letters outside a comment that make no words here, as those of Chinese or Russian do not.
    pub fn has_other_script(&self) -> bool {
        let outside_comment = self.text.chars().take_while(|c| !matches!(c, ';' | '#' | '/'));
        outside_comment.filter(|c| !c.is_ascii()).any(|c| c.is_alphabetic() || c == char::REPLACEMENT_CHARACTER)
    }

    pub fn is_comment(&self) -> bool {
        self.words.iter().all(|word| word.in_comment)
    }
}

fn is_mnemonic(word: &str) -> bool {
    match word.split_once('_') {
        Some((prefix, _)) => MNEMONIC_PREFIXES.iter().any(|known| prefix.eq_ignore_ascii_case(known)),
        None => word.eq_ignore_ascii_case("exp") || word.eq_ignore_ascii_case("export"),
    }
}

/// Whether `gutter` is `bytes` as characters. Pasting may change its spaces and letter case.
fn shows(gutter: &str, bytes: &[u8]) -> bool {
    let same = |text: &str| {
        let shown = bytes.iter().filter(|&&b| b != b' ').map(|&b| if b.is_ascii_graphic() { b } else { b'.' });
        text.bytes().filter(|&c| c != b' ').map(|c| c.to_ascii_lowercase()).eq(shown.map(|b| b.to_ascii_lowercase()))
    };
    same(gutter) || gutter.strip_prefix(['|', '>']).and_then(|text| text.strip_suffix(['|', '<'])).is_some_and(same)
}
