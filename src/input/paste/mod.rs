//! Reads hex as people type it and as tools dump it. No tool is known by name; `docs/inputs.md` has the rules.

mod addresses;
mod escapes;
mod line;
mod place;
mod reader;
mod rewrite;
mod runs;
mod stated;
mod surroundings;
#[cfg(test)]
mod tests;
mod word;

use std::borrow::Cow;

use super::hex::{ReadAs, read_uniform};
use crate::diagnostic::{Code, Diagnostic};
use crate::limits::MAX_PASTE_BYTES;
pub use addresses::Addresses;
use line::Line;
use reader::{Reader, no_code};
use rewrite::Origin;
pub use rewrite::with_byte;
pub use stated::Stated;
use word::Word;

/// The code found in a text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pasted {
    /// In memory order.
    pub bytes: Vec<u8>,
    /// What the groups of digits were taken for: `bytes`, `dwords`, `bytes and dwords`, `16-bit words` or `64-bit words`.
    pub read_as: &'static str,
    /// Where the code was found, and what was expanded or passed over.
    pub notes: Vec<String>,
    pub stated: Stated,
    pub addresses: Addresses,
}

impl Pasted {
    /// Bytes that are the code as they stand.
    pub fn binary(code: impl Into<Vec<u8>>) -> Self {
        Self { bytes: code.into(), read_as: "binary", ..Self::default() }
    }
}

/// Why a text could not be read as code.
pub type TextError = Diagnostic;

impl Line<'_> {
    fn refuse_at(&self, span: std::ops::Range<usize>, message: impl Into<String>) -> TextError {
        Diagnostic::new(Code::UnreadableInput, span, message).on_line(self.number, self.text)
    }

    fn refuse(&self, message: impl Into<String>) -> TextError {
        self.refuse_at(self.text.len() - self.text.trim_start().len()..self.text.trim_end().len(), message)
    }

    fn refuse_word(&self, word: &Word, complaint: &str) -> TextError {
        let is_after_unknown = word.gap.contains(char::REPLACEMENT_CHARACTER);
        let complaint =
            if is_after_unknown { "follows a character that is not UTF-8; save the text as UTF-8" } else { complaint };
        let ellipsis = if word.text.len() > 24 { "…" } else { "" };
        self.refuse_at(word.start()..word.end(), format!("`{:.24}{ellipsis}` {complaint}", word.text))
    }
}

/// Finds the code in typed hex or in a tool's dump. A text with nothing but space and comments gives no bytes.
pub fn read_text(text: &str, read_as: Option<ReadAs>) -> Result<Pasted, TextError> {
    Ok(read(text, read_as, None)?.0)
}

/// Also finds the word that the byte at the offset `sought` is in.
fn read(text: &str, read_as: Option<ReadAs>, sought: Option<usize>) -> Result<(Pasted, Option<Origin>), TextError> {
    if text.len() > MAX_PASTE_BYTES {
        let message = format!("the text is longer than {} MiB; give the code as a binary file", MAX_PASTE_BYTES >> 20);
        return Err(Diagnostic::new(Code::LimitExceeded, 0..0, message).on_line(1, ""));
    }
    let text = super::with_plain_lines(text);
    let text = without_colours(&text);
    let text = if text.is_ascii() { text } else { text.chars().map(as_typed).collect() };
    if let Some(pasted) = read_long_plain_text(&text, read_as) {
        return Ok((pasted, None));
    }
    let (mut wanted, mut notes, mut in_block_comment) = (wanted_lines(&text).collect(), Vec::new(), false);
    surroundings::apply_patch(&mut wanted, &mut notes);
    let mut lines =
        Vec::from_iter(wanted.into_iter().map(|(number, text)| Line::new(number, text, &mut in_block_comment)));
    surroundings::drop_rulers(&mut lines, &mut notes);
    let in_memory_order = keep_code_sections(&mut lines);
    let mut reader = Reader::new(read_as, notes, sought);
    if !reader.read_literals(&lines)? {
        reader.address_radix = place::mark_addresses(&mut lines, in_memory_order);
        let is_dump = lines.iter().any(|line| line.address == Some(0) && line.digits(&line.row()) >= 8);
        lines.iter_mut().for_each(|line| line.find_runs(is_dump));
        let ambiguous = "two parts of this line could be the code; paste only the one that is";
        match place::elect(&lines).map_err(|index| lines[index].refuse(ambiguous))? {
            Some(place) => reader.read_place(&lines, &place, in_memory_order)?,
            None => {
                let telling = lines.iter().find(|line| line.starts_with_statement());
                telling.or(lines.iter().find(|line| !line.is_comment())).map_or(Ok(()), |line| Err(no_code(line)))?
            }
        }
    }
    let origin = reader.origin.take();
    Ok((Pasted { stated: Stated::read(&text, &lines), ..reader.finish(lines.last())? }, origin))
}

/// Megabytes of plain hex need not be taken apart line by line, once their start shows no column of addresses.
fn read_long_plain_text(text: &str, read_as: Option<ReadAs>) -> Option<Pasted> {
    const START: usize = 4096;
    let start = text.get(..START).filter(|_| text.len() > 4 * START)?;
    let mut bytes = Vec::new();
    read_uniform(text, read_as, &mut bytes)?;
    let whole_dwords = read_as != Some(ReadAs::Dwords) || bytes.len().is_multiple_of(4);
    let start = read_text(start.rsplit_once('\n').or(start.rsplit_once([' ', ',']))?.0, read_as).ok()?;
    (start.notes.is_empty() && whole_dwords && bytes.starts_with(&start.bytes)).then_some(Pasted { bytes, ..start })
}

/// A character as it was before a word processor, a web page or an input method changed it.
fn as_typed(c: char) -> char {
    match c {
        '\u{2010}'..='\u{2013}' | '\u{2212}' => '-',
        '\u{2018}' | '\u{2019}' => '\'',
        '\u{201c}' | '\u{201d}' => '"',
        '\u{d7}' => 'x',
        '\u{200b}' | '\u{feff}' => ' ',
        '\u{ff01}'..='\u{ff5e}' => char::from((u32::from(c) - 0xfee0) as u8),
        _ if c.is_whitespace() && !c.is_ascii() => ' ',
        _ => c,
    }
}

fn without_colours(text: &str) -> Cow<'_, str> {
    if !text.contains('\x1b') {
        return Cow::Borrowed(text);
    }
    let mut pieces = text.split('\x1b');
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let rest = piece.trim_start_matches(['[', '(']).trim_start_matches(|c| matches!(c, '0'..='?'));
        plain.push_str(rest.strip_prefix(|c: char| c.is_ascii_alphabetic()).unwrap_or(rest));
    }
    Cow::Owned(plain)
}

/// The numbered lines that are not blank; with Markdown fences, only those inside.
fn wanted_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let is_fence = |line: &str| {
        let line = line.trim_start_matches(['>', ' ', '\t']);
        (line.starts_with("```") || line.starts_with("~~~")) && !line.trim_start_matches('`').contains('`')
    };
    let fenced = text.lines().filter(|line| is_fence(line)).count() >= 2;
    let mut inside = false;
    (1..).zip(text.lines()).filter(move |(_, line)| {
        inside ^= is_fence(line);
        !is_fence(line) && (inside || !fenced) && !line.trim().is_empty()
    })
}

/// Of a dump of several sections, keeps those with code. Returns whether it is such a dump, whose groups are bytes.
fn keep_code_sections(lines: &mut Vec<Line>) -> bool {
    let heading = |line: &Line| {
        let is_heading = line.text.trim_end().ends_with(':') && line.words.len() <= 6;
        let text = is_heading.then(|| line.text.to_ascii_lowercase())?;
        (text.contains("contents of section") || text.contains("dump of section")).then(|| text.contains("text"))
    };
    let headings: Vec<bool> = lines.iter().filter_map(heading).collect();
    if headings.contains(&true) {
        let mut in_code = false;
        lines.retain(|line| {
            in_code = heading(line).unwrap_or(in_code);
            in_code
        });
    }
    !headings.is_empty()
}
