//! Turns the runs of hex that are a paste's code into bytes.

use super::addresses::Sightings;
use super::line::{Gutter, Line};
use super::rewrite::Origin;
use super::runs::{Place, Run};
use super::word::Word;
use super::{Pasted, TextError, escapes};
use crate::input::hex::{DWORD, ReadAs, Unit};
use crate::limits::MAX_PASTED_CODE_BYTES;
use crate::wording::counted;

pub(super) fn no_code(line: &Line) -> TextError {
    if line.has_statement() {
        return line.refuse("this is assembly with no machine code beside it; encode it instead");
    }
    let is_row = !line.row().is_empty() || line.words.first().is_some_and(Word::is_damaged_hex);
    match line.stray_after_row().filter(|_| is_row) {
        Some(word) => line.refuse_word(word, "is not hex"),
        None => line.refuse("no machine code found: expected bytes (01 03 00 7e) or dwords (7e000301)"),
    }
}

#[derive(Default)]
pub(super) struct Reader {
    read_as: Option<ReadAs>,
    pub address_radix: u32,
    bytes: Vec<u8>,
    units: Vec<Unit>,
    notes: Vec<String>,
    /// Where the last line's bytes start, and its address.
    last_line: (usize, Option<u64>),
    has_jumped: bool,
    sightings: Sightings,
    /// The offset of the byte whose `origin` is wanted.
    sought: Option<usize>,
    pub origin: Option<Origin>,
}

/// How a whole paste spells its groups.
struct Spelling {
    /// Whether bare groups are little-endian numbers: those of 4 or 16 digits, and those of 8.
    numbers: [bool; 2],
    has_prefixed_dwords: bool,
    is_dump: bool,
}

impl Reader {
    pub fn new(read_as: Option<ReadAs>, notes: Vec<String>, sought: Option<usize>) -> Self {
        Self { read_as, notes, sought, ..Self::default() }
    }

    pub fn read_literals(&mut self, lines: &[Line]) -> Result<bool, TextError> {
        for line in lines.iter().filter(|line| line.gutter.is_none()) {
            match escapes::read(line.text, !self.bytes.is_empty()) {
                Some(Ok(bytes)) => self.bytes.extend(bytes),
                Some(Err(at)) => {
                    return Err(line.refuse_at(at..at + 2, "this is not a byte or an escape for one"));
                }
                None => {}
            }
        }
        if !self.bytes.is_empty() {
            self.units.push(Unit::Bytes);
            self.notes.push("The code was taken from string literals.".into());
        }
        Ok(!self.bytes.is_empty())
    }

    pub fn read_place(&mut self, lines: &[Line], place: &Place, in_memory_order: bool) -> Result<(), TextError> {
        let spelling = Spelling::of(lines, place, in_memory_order);
        let is_listing = lines.iter().any(|line| line.has_statement() && code_runs(line, place).next().is_some());
        let (mut passed_over, mut elided) = (Vec::new(), None);
        let has_code = |line: &Line| code_runs(line, place).next().is_some();
        let code_lines = lines.iter().position(has_code).unwrap_or(0)..lines.iter().rposition(has_code).unwrap_or(0);
        for (index, line) in lines.iter().enumerate() {
            let start = self.bytes.len();
            let address = line.address.and_then(|index| line.words[index].group()?.value(self.address_radix));
            if !has_code(line) {
                self.sightings.line_without_code(line);
            }
            if has_code(line) || line.words.len() == 1 && address.is_some() && elided.is_some() {
                self.reach(line, address, elided.take())?;
                let (start, row) = (self.bytes.len(), line.row());
                if let Some(first) = code_runs(line, place).next() {
                    self.sightings.row(line, &first.words, address, start);
                }
                for run in code_runs(line, place) {
                    self.read_run(line, run, run.words == row, &spelling)?;
                }
                self.last_line = (start, address);
            } else if let Some(count) = repeat_count(line) {
                let length = (start - self.last_line.0).saturating_mul(count);
                self.repeat(line, self.last_line.0, length)?;
                self.notes.push(format!("Line {} was expanded to {count} more copies.", line.number));
            } else if matches!(line.text.trim(), "*" | "...") {
                elided = Some(line.text.trim());
            } else if line.starts_with_statement() {
                if !is_listing && !code_lines.contains(&index) && line.text.trim_end().ends_with([':', '.', '?']) {
                    continue;
                }
                // A long instruction may have its code in a comment on the next line.
                if lines.get(index + 1).is_some_and(|next| {
                    next.is_comment() && !next.words.iter().any(|word| word.in_statement) && has_code(next)
                }) {
                    continue;
                }
                let complaint = "this instruction has no complete machine code beside it, as the other lines have";
                return Err(line.refuse(complaint));
            } else if *place == Place::Row
                && !is_listing
                && is_unreadable_row(line, !spelling.is_dump && code_lines.contains(&index))
            {
                return Err(no_code(line));
            } else if line.runs.iter().any(|run| !run.weak) && !line.is_comment() {
                passed_over.push(line.number);
            }
        }
        if *place != Place::Row || is_listing {
            let beside = if is_listing { "each instruction's text" } else { "other text" };
            self.notes.insert(0, format!("The code was taken from beside {beside}."));
        } else if spelling.is_dump {
            self.notes.insert(0, "The first column was taken for addresses.".into());
        }
        match passed_over[..] {
            [] => {}
            [only] => self.notes.push(format!("The hex on line {only} is not where the code is, and was passed over.")),
            [first, ..] => self.notes.push(format!(
                "The hex on {} lines, from line {first}, is not where the code is, and was passed over.",
                passed_over.len()
            )),
        }
        Ok(())
    }

    /// Fills what a dump left out before `address`: `*` stands for copies of the last row, and `...` for zeros.
    fn reach(&mut self, line: &Line, address: Option<u64>, elided: Option<&str>) -> Result<(), TextError> {
        let (start, last_address) = self.last_line;
        let expected = last_address.map(|last| last.wrapping_add((self.bytes.len() - start) as u64));
        let Some((address, expected)) = address.zip(expected).filter(|(address, expected)| address != expected) else {
            return Ok(());
        };
        let missing = address.checked_sub(expected).and_then(|missing| usize::try_from(missing).ok());
        match (elided, missing) {
            (Some("*"), Some(missing)) => self.repeat(line, start, missing),
            (Some(_), Some(missing)) => {
                self.bytes.push(0);
                self.repeat(line, self.bytes.len() - 1, missing - 1)
            }
            _ => {
                if !std::mem::replace(&mut self.has_jumped, true) {
                    self.notes.push(format!("The addresses jump at line {}; the pieces were joined.", line.number));
                }
                Ok(())
            }
        }
    }

    /// Appends `length` bytes by repeating those from `start` on.
    fn repeat(&mut self, line: &Line, start: usize, length: usize) -> Result<(), TextError> {
        if start == self.bytes.len() {
            return Err(line.refuse("there is no code before this line to repeat"));
        }
        if length > MAX_PASTED_CODE_BYTES.saturating_sub(self.bytes.len()) {
            let limit = MAX_PASTED_CODE_BYTES >> 20;
            return Err(line.refuse(format!("this repeats the code past the limit of {limit} MiB")));
        }
        for index in start..start + length {
            self.bytes.push(self.bytes[index]);
        }
        Ok(())
    }

    fn read_run(&mut self, line: &Line, run: &Run, is_row: bool, spelling: &Spelling) -> Result<(), TextError> {
        if let Some(word) = if is_row { line.stray_after_row() } else { line.stray_beside(&run.words) } {
            let complaint = if word.group().is_some() { "is not spelt like the code beside it" } else { "is not hex" };
            return Err(line.refuse_word(word, complaint));
        }
        let words = &line.words[run.words.clone()];
        let all_bytes = words.iter().all(|word| word.width() == 2) && words.len().is_multiple_of(4);
        for (word, group) in words.iter().filter_map(|word| Some((word, word.group()?))) {
            let unit = match (self.read_as, group.width(), group.prefixed) {
                (Some(ReadAs::Bytes), ..) => Unit::Bytes,
                (Some(ReadAs::Dwords), 1 | 3 | 5..=8, _) => DWORD,
                (Some(ReadAs::Dwords), 2 | 4, true) if !all_bytes => DWORD,
                (Some(ReadAs::Dwords), ..) => Unit::Bytes,
                (None, 16, true) if spelling.is_dump || !word.text.ends_with(group.digits) => Unit::Number(8),
                (None, 1..=8, true) if spelling.has_prefixed_dwords && !all_bytes => DWORD,
                (None, 4, true) if spelling.is_dump => Unit::Number(2),
                (None, 3..=6, true) => return Err(line.refuse_word(word, "is neither a byte nor a dword")),
                (None, width @ (4 | 16), false) if spelling.numbers[0] => Unit::Number(width / 2),
                (None, 8, false) if spelling.numbers[1] => DWORD,
                (None, ..) => Unit::Bytes,
            };
            let start = self.bytes.len();
            if !group.append(unit, &mut self.bytes) {
                let complaint = format!("has {} digits; a byte has 2 and a dword has 8", group.width());
                return Err(line.refuse_word(word, &complaint));
            }
            if self.sought.is_some_and(|sought| (start..self.bytes.len()).contains(&sought)) {
                self.origin = Some(Origin::new(line.number, word, start..self.bytes.len(), unit));
            }
            if self.read_as == Some(ReadAs::Dwords) && unit == Unit::Bytes {
                // Digits in smaller or larger groups: turn each dword that they have completed.
                let from = start - start % 4;
                self.bytes[from..].chunks_exact_mut(4).for_each(<[u8]>::reverse);
            }
            if !self.units.contains(&unit) {
                self.units.push(unit);
            }
        }
        Ok(())
    }

    pub fn finish(mut self, last: Option<&Line>) -> Result<Pasted, TextError> {
        let read_as = match (self.read_as, &self.units[..]) {
            (Some(ReadAs::Dwords), _) | (None, [DWORD]) => "dwords",
            (_, [] | [Unit::Bytes]) => "bytes",
            (_, [Unit::Number(2)]) => "16-bit words",
            (_, [Unit::Number(8)]) => "64-bit words",
            _ => "bytes and dwords",
        };
        match last {
            Some(line) if read_as == "dwords" && !self.bytes.len().is_multiple_of(4) => {
                Err(line.refuse("the digits do not make whole dwords, which have 8 each"))
            }
            _ => {
                let addresses = self.sightings.finish(self.bytes.len());
                if let Some(&first) = addresses.pcs.first() {
                    let more = addresses.pcs.len() - 1;
                    let more =
                        if more > 0 { format!(", and at {}", counted(more, "more place")) } else { String::new() };
                    let address = addresses.given(first).map(|address| format!("{address:#x}, ")).unwrap_or_default();
                    self.notes.push(format!("The text has a PC at {address}offset {first:#x} of the code{more}."));
                }
                Ok(Pasted { bytes: self.bytes, read_as, notes: self.notes, addresses, ..Pasted::default() })
            }
        }
    }
}

impl Spelling {
    fn of(lines: &[Line], place: &Place, in_memory_order: bool) -> Self {
        let code = || lines.iter().filter(|line| code_runs(line, place).next().is_some());
        let gutters = |kind| code().filter(|line| line.gutter == Some(kind)).count();
        let swapped = gutters(Gutter::LittleEndian) > gutters(Gutter::MemoryOrder);
        let shown = in_memory_order || code().any(|line| line.gutter.is_some());
        let is_dump = code().any(|line| line.address.is_some());
        // `hexdump` and `od` print 16-bit numbers after a bare address; `xxd` prints bytes after a colon.
        let bare_address = code().any(|line| line.address == Some(0) && !line.after(0).starts_with(':'));
        let is_dword = |word: &Word| word.is_prefixed() && matches!(word.width(), 7 | 8);
        Self {
            numbers: [swapped || !shown && bare_address, swapped || !shown],
            has_prefixed_dwords: code()
                .any(|line| code_runs(line, place).any(|run| line.words[run.words.clone()].iter().any(is_dword))),
            is_dump,
        }
    }
}

fn code_runs<'l>(line: &'l Line, place: &'l Place) -> impl Iterator<Item = &'l Run> {
    // A few digits are code only as the end of a dump; elsewhere they are a count or a word such as "add".
    let fits = move |run: &Run| !run.weak || line.digits(&run.words) >= 8;
    line.runs.iter().filter(move |run| run.place == *place && fits(run))
}

/// The count in Mesa's `(then repeated 3 times)`.
fn repeat_count(line: &Line) -> Option<usize> {
    line.words.windows(3).find_map(|words| {
        let is_phrase = words[0].text.eq_ignore_ascii_case("repeated") && words[2].text.eq_ignore_ascii_case("times");
        let is_count = words[1].text.bytes().all(|c| c.is_ascii_digit());
        (is_phrase && is_count && !words[0].in_comment).then(|| words[1].text.parse().unwrap_or(usize::MAX))
    })
}

/// Whether a line without code is a mistake, and not a title, a sentence, a label or a declaration.
/// Between rows that have no addresses to show that nothing is missing, only the last two may stand.
fn is_unreadable_row(line: &Line, is_between_bare_rows: bool) -> bool {
    let mut words = line.words.iter().skip(usize::from(line.address == Some(0))).filter(|word| !word.in_comment);
    let Some(first) = words.next() else { return false };
    let is_frame = line.text.contains(['{', '}', '[', ']', '(', ')', ':', '=', '$']);
    let digits = first.text.bytes().filter(u8::is_ascii_hexdigit).count();
    let is_mostly_hex = first.group().is_none()
        && first.text.len() == 8
        && digits >= 4
        && first.text.contains(char::is_numeric)
        && first.text.starts_with(|c: char| c.is_ascii_hexdigit());
    let starts_as_code = (first.is_damaged_hex() || is_mostly_hex) && !is_frame || line.row().len() > 1;
    starts_as_code && !line.is_prose() || is_between_bare_rows && !is_frame
}
