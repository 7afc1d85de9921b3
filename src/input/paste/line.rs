//! Splits one line of a paste into words, and finds the runs of hex on it that could be code.

use std::ops::Range;

use smallvec::SmallVec;

use crate::input::hex::{Group, Unit};

const MNEMONIC_PREFIXES: [&str; 12] =
    ["s", "v", "ds", "buffer", "tbuffer", "flat", "global", "scratch", "image", "lds", "tensor", "cluster"];
const ADDRESS_NAMES: [&str; 14] =
    ["pc", "at", "addr", "address", "offset", "off", "va", "base", "exec", "size", "hash", "crc", "status", "mask"];
const CODE_NAMES: [&str; 12] =
    ["raw", "inst", "insn", "instr", "instruction", "encoding", "code", "word", "words", "dword", "dwords", "bytes"];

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
    in_statement: bool,
}

impl<'a> Word<'a> {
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

    fn follows_separator(&self) -> bool {
        self.gap.chars().all(|c| c.is_whitespace() || c == ',')
    }

    fn follows_wide_gap(&self) -> bool {
        self.gap.starts_with("  ") || self.gap.starts_with('\t')
    }
}

/// Where a run stands on its line and how it is spelt. A tool puts its code in the same place on every line.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Place {
    /// First on the line, or straight after its address.
    Row,
    Beside {
        mark: char,
        name: SmallVec<[u8; 16]>,
        in_comment: bool,
        prefixed: bool,
    },
}

impl Place {
    pub fn is_named_as_code(&self) -> bool {
        matches!(self, Place::Beside { name, .. } if CODE_NAMES.iter().any(|known| known.as_bytes() == &name[..]))
    }
}

#[derive(Clone, Debug)]
pub(super) struct Run {
    pub place: Place,
    pub words: Range<usize>,
    /// Too short or too like an operand to be evidence, though it is code if other lines have code there.
    pub weak: bool,
}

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
        // A dump's lines are all in memory at once.
        line.words.shrink_to_fit();
        line
    }

    fn split(&mut self, in_block_comment: &mut bool) {
        let (text, bytes) = (self.text, self.text.as_bytes());
        let is_letter = |at: usize| bytes.get(at).is_some_and(|&c| c.is_ascii_alphanumeric() || c == b'_');
        let (mut at, mut gap_start, mut in_line_comment, mut in_statement) = (0, 0, false, false);
        while at < bytes.len() {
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
                let is_hex = Group::parse(word).is_some();
                self.words.push(Word { text: word, start: start as u32, gap, is_hex, in_comment, in_statement });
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

    fn is_marked_address(&self, index: usize) -> bool {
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

    pub fn is_comment(&self) -> bool {
        self.words.iter().all(|word| word.in_comment)
    }

    pub fn find_runs(&mut self) {
        let row = self.row();
        if !row.is_empty() {
            let weak = self.digits(&row) < 8 && self.stray_after_row().is_some();
            self.runs.push(Run { place: Place::Row, words: row.clone(), weak });
        }
        let mut start = if row.is_empty() { 0 } else { row.end };
        while start < self.words.len() {
            let first = &self.words[start];
            if first.group().is_none() || self.is_marked_address(start) || self.address == Some(start) {
                start += 1;
                continue;
            }
            let alike = |word: &Word| {
                word.follows_separator()
                    && word.is_prefixed() == first.is_prefixed()
                    && (word.width() == first.width() || word.is_prefixed())
            };
            let end = (start + 1..self.words.len()).find(|&i| !alike(&self.words[i])).unwrap_or(self.words.len());
            self.runs.extend(self.run_beside_text(start..end, !row.is_empty()));
            start = end;
        }
        // One small number that starts a line with code further on is its offset.
        let is_offset =
            |word: &Word| word.group().and_then(|group| group.value(16)).is_some_and(|value| value < 1 << 24);
        if row.len() == 1
            && is_offset(&self.words[row.start])
            && self.runs[1..].iter().any(|run| !run.weak)
            && self.has_statement()
        {
            self.runs.remove(0);
        }
        self.runs.shrink_to_fit();
    }

    pub fn digits(&self, words: &Range<usize>) -> usize {
        let digits = |word: &Word| word.width().max(2 * usize::from(word.is_prefixed()));
        self.words[words.clone()].iter().map(digits).sum()
    }

    fn run_beside_text(&self, words: Range<usize>, after_row: bool) -> Option<Run> {
        let first = &self.words[words.start];
        let (prefixed, in_comment) = (first.is_prefixed(), first.in_comment);
        let before = words.start.checked_sub(1).map(|index| &self.words[index]);
        let mark = first.gap.trim_end().chars().next_back().unwrap_or(' ');
        let names_it = !first.gap.contains([';', '/', '#', ',', ']']) && !first.in_statement;
        let name = before.filter(|word| names_it && word.group().is_none()).map_or("", |word| word.text);
        let name = name.trim_end_matches(|c: char| c.is_ascii_digit()).to_ascii_lowercase();

        let is_address = matches!(mark, '@' | '+' | '-' | '<')
            || name.split('_').any(|part| ADDRESS_NAMES.contains(&part))
            || first.width() > 8 && (prefixed || first.text.starts_with("0000") || !first.width().is_multiple_of(8));
        let is_operand = first.in_statement && (prefixed || first.width() != 8);
        // Hex on both sides of a stray word is one broken row, not text with code in it.
        let in_broken_row = (after_row && self.row().len() + words.len() > 2 || self.words[0].is_damaged_hex())
            && first.follows_separator()
            && !first.in_statement;
        if is_address || is_operand || in_broken_row {
            return None;
        }
        let decimal = first.in_statement && words.len() == 1 && first.text.bytes().all(|c| c.is_ascii_digit());
        let weak = self.digits(&words) < 8
            || decimal && first.gap.ends_with(' ') && !first.gap.ends_with("  ")
            || !prefixed && !matches!(first.width(), 2 | 8..);
        // A list that opens or closes here has the rest of its items as rows.
        let opens_list = matches!(mark, '{' | '[' | '(') && self.after(words.end - 1).starts_with(',') && {
            !self.after(words.end - 1).contains(['}', ']', ')'])
        };
        let name = SmallVec::from_slice(name.as_bytes());
        let place =
            if opens_list && !in_comment { Place::Row } else { Place::Beside { mark, name, in_comment, prefixed } };
        Some(Run { place, words, weak })
    }

    /// The first word after a row that is neither a comment nor an instruction's text.
    pub fn stray_after_row(&self) -> Option<&Word<'a>> {
        let next = self.words[self.row().end..].iter().find(|word| !word.in_comment)?;
        let is_text = next.in_statement || next.gap.ends_with('.') || next.gap.contains(['}', ']', '<']);
        let is_remark = self.address.is_some() && next.follows_wide_gap() && !next.is_damaged_hex();
        (!is_text && !is_remark || next.group().is_some()).then_some(next)
    }

    /// A word that touches a run and should have been part of it.
    pub fn stray_beside(&self, words: &Range<usize>) -> Option<&Word<'a>> {
        let first = &self.words[words.start];
        let before = self.words[..words.start].last().filter(|word| first.follows_separator() && word.is_damaged_hex());
        let cut_short = |word: &Word| word.group().is_some() && (first.is_prefixed() || word.gap == " ");
        let after = self.words.get(words.end).filter(|word| word.follows_separator());
        before
            .filter(|word| word.width() > 2 || word.text.len() > 2)
            .or(after.filter(|w| w.is_damaged_hex() || cut_short(w)))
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
