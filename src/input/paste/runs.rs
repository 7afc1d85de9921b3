//! Finds the runs of hex on a line that could be code.

use std::ops::Range;

use smallvec::SmallVec;

use super::line::Line;
use super::word::Word;

const ADDRESS_NAMES: [&str; 14] =
    ["pc", "at", "addr", "address", "offset", "off", "va", "base", "exec", "size", "hash", "crc", "status", "mask"];
const CODE_NAMES: [&str; 12] =
    ["raw", "inst", "insn", "instr", "instruction", "encoding", "code", "word", "words", "dword", "dwords", "bytes"];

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

impl<'a> Line<'a> {
    /// In a dump, a small number with no address before it is that of a line of source, as debuggers show them.
    pub fn find_runs(&mut self, is_dump: bool) {
        let row = self.row();
        let starts_damaged = self.words.first().is_some_and(Word::is_damaged_hex);
        let last_bracket = self.text.rfind(['}', ']', ')']);
        if !row.is_empty() {
            let weak = self.digits(&row) < 8
                && (self.stray_after_row().is_some()
                    || self.address.is_none() && row.len() == 1 && (is_dump || self.has_other_script()));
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
            self.runs.extend(self.run_beside_text(start..end, row.len(), starts_damaged, last_bracket));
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
        self.runs = self.runs.to_vec();
    }

    pub fn digits(&self, words: &Range<usize>) -> usize {
        let digits = |word: &Word| word.width().max(2 * usize::from(word.is_prefixed()));
        self.words[words.clone()].iter().map(digits).sum()
    }

    fn run_beside_text(
        &self,
        words: Range<usize>,
        row: usize,
        starts_damaged: bool,
        last_bracket: Option<usize>,
    ) -> Option<Run> {
        let first = &self.words[words.start];
        let (prefixed, in_comment) = (first.is_prefixed(), first.in_comment);
        let before = words.start.checked_sub(1).map(|index| &self.words[index]);
        let mark = first.gap.trim_end().chars().next_back().filter(|c| !c.is_ascii_alphanumeric()).unwrap_or(' ');
        let names_it = !first.gap.contains([';', '/', '#', ',', ']']) && !first.in_statement;
        let name = before.filter(|word| names_it && word.group().is_none()).map_or("", |word| word.text);
        let name = name.trim_end_matches(|c: char| c.is_ascii_digit()).to_ascii_lowercase();

        let is_address = matches!(mark, '@' | '+' | '-' | '<')
            || name.split('_').any(|part| ADDRESS_NAMES.contains(&part))
            || first.width() > 8 && (prefixed || first.text.starts_with("0000") || !first.width().is_multiple_of(8));
        let is_operand = first.in_statement && (prefixed || first.width() != 8);
        // Hex on both sides of a stray word is one broken row, not text with code in it.
        let in_broken_row =
            (row > 0 && row + words.len() > 2 || starts_damaged) && first.follows_separator() && !first.in_statement;
        if is_address || is_operand || in_broken_row {
            return None;
        }
        let decimal = first.in_statement && words.len() == 1 && first.text.bytes().all(|c| c.is_ascii_digit());
        let weak = self.digits(&words) < 8
            || decimal && first.gap.ends_with(' ') && !first.gap.ends_with("  ")
            || !prefixed && !matches!(first.width(), 2 | 8..);
        // A list that opens or closes here has the rest of its items as rows.
        let opens_list = matches!(mark, '{' | '[' | '(')
            && self.after(words.end - 1).starts_with(',')
            && last_bracket < Some(self.words[words.end - 1].end());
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
