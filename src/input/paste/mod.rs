//! Reads hex as people type it and as tools dump it. No tool is known by name; `docs/inputs.md` has the rules.

mod escapes;
mod line;
mod place;
mod reader;
mod runs;
#[cfg(test)]
mod tests;
mod word;

use std::borrow::Cow;

use super::hex::{ReadAs, read_uniform};
use crate::diagnostic::{Code, Diagnostic};
use crate::limits::MAX_PASTE_BYTES;
use line::Line;
use reader::{Reader, no_code};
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
}

impl Pasted {
    /// Bytes that are the code as they stand.
    pub fn binary(code: &[u8]) -> Self {
        Self { bytes: code.to_vec(), read_as: "binary", notes: Vec::new() }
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
        let ellipsis = if word.text.len() > 24 { "…" } else { "" };
        self.refuse_at(word.start()..word.end(), format!("`{:.24}{ellipsis}` {complaint}", word.text))
    }
}

/// Finds the code in typed hex or in a tool's dump. A text with nothing but space and comments gives no bytes.
pub fn read_text(text: &str, read_as: Option<ReadAs>) -> Result<Pasted, TextError> {
    if text.len() > MAX_PASTE_BYTES {
        let message = format!("the text is longer than {} MiB; give the code as a binary file", MAX_PASTE_BYTES >> 20);
        return Err(Diagnostic::new(Code::LimitExceeded, 0..0, message).on_line(1, ""));
    }
    let text = super::with_plain_lines(text);
    let text = without_colours(&text);
    if let Some(pasted) = read_long_plain_text(&text, read_as) {
        return Ok(pasted);
    }
    let mut in_block_comment = false;
    let mut lines: Vec<Line> =
        wanted_lines(&text).map(|(number, text)| Line::new(number, text, &mut in_block_comment)).collect();
    let in_memory_order = keep_code_sections(&mut lines);
    let mut reader = Reader::new(read_as);
    if !reader.read_literals(&lines)? {
        reader.address_radix = place::mark_addresses(&mut lines, in_memory_order);
        lines.iter_mut().for_each(Line::find_runs);
        let ambiguous = "two parts of this line could be the code; paste only the one that is";
        match place::elect(&lines).map_err(|index| lines[index].refuse(ambiguous))? {
            Some(place) => reader.read_place(&lines, &place, in_memory_order)?,
            None => lines.iter().find(|line| !line.is_comment()).map_or(Ok(()), |line| Err(no_code(line)))?,
        }
    }
    reader.finish(lines.last())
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
