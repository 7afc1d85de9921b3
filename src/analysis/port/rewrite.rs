//! Puts new lines where statements were written, and leaves every other byte.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::edits::{Line, words};
use crate::amdgpu::Program;
use crate::amdgpu::asm::program::{Role, Statement, statement_in, with_plain_signs, without_block_comments};
use crate::input::with_plain_lines;

/// A position in [`Program::files`], and a line.
type Place = (u16, u32);

pub(super) struct Rewritten {
    pub text: String,
    /// Where each of its lines was.
    origins: Vec<Place>,
    /// The statements that share their text with others that need another change, and no `.if` can tell apart.
    pub clashes: Vec<usize>,
}

struct Writer<'a> {
    program: &'a Program,
    changes: &'a dyn Fn(usize) -> Option<&'a [Line]>,
    /// The statements of each line that changes.
    changed: BTreeMap<Place, Vec<usize>>,
    done: Rewritten,
}

/// `changes` gives the lines for a statement, by its position in the program's.
pub(super) fn rewrite<'a>(
    source: &str,
    program: &'a Program,
    changes: &'a dyn Fn(usize) -> Option<&'a [Line]>,
) -> Rewritten {
    let (mut places, mut inlined) = (FxHashSet::default(), FxHashSet::default());
    // An `.include` comes before its file's statements, or its macros' uses.
    for (at, statement) in program.statements.iter().enumerate().rev() {
        if changes(at).is_some() || matches!(statement.role, Role::Include(file) if inlined.contains(&file)) {
            places.insert(statement.written);
            inlined.insert(statement.written.0);
        }
    }
    let mut changed = BTreeMap::<_, Vec<_>>::new();
    for (at, statement) in program.statements.iter().enumerate().filter(|it| places.contains(&it.1.written)) {
        changed.entry(statement.written).or_default().push(at);
    }
    let done = Rewritten { text: String::with_capacity(source.len()), origins: Vec::new(), clashes: Vec::new() };
    let mut writer = Writer { program, changes, changed, done };
    writer.file(0, source);
    writer.done
}

/// Where a statement lies in its line. `bare` is that line with a space for each character of a block comment.
fn span_in(line: &str, bare: &str, role: Role) -> (Range<usize>, String) {
    let plain = with_plain_signs(bare);
    let span = match role {
        Role::Metadata => plain.len() - plain.trim_start().len()..plain.trim_end().len(),
        _ => statement_in(&plain),
    };
    let same = |at: usize| line.char_indices().nth(plain[..at].chars().count()).map_or(line.len(), |it| it.0);
    (same(span.start)..same(span.end), plain[span].to_owned())
}

impl Writer<'_> {
    fn put(&mut self, text: &str, origin: Place) {
        self.done.origins.extend(with_plain_lines(text).matches('\n').map(|_| origin));
        self.done.text += text;
    }

    fn file(&mut self, file: u16, source: &str) {
        let plain = with_plain_lines(source);
        let bare = without_block_comments(&plain).unwrap_or_default();
        let (mut at, mut bare_lines) = (source.len() - plain.len(), bare.split_inclusive('\n'));
        self.done.text += &source[..at];
        let line_end = if plain.contains("\r\n") {
            "\r\n"
        } else if source.contains('\r') {
            "\r"
        } else {
            "\n"
        };
        for (number, length) in (1..).zip(plain.split_inclusive('\n').map(str::len)) {
            let (line, bare, place) = (&source[at..at + length], bare_lines.next().unwrap_or_default(), (file, number));
            at += length;
            // A file that includes itself is written out once.
            match self.changed.remove(&place) {
                Some(statements) => {
                    self.line(line, bare, line_end, &statements);
                    self.changed.insert(place, statements);
                }
                None => self.put(line, place),
            }
            if at == source.len() && !line.ends_with(['\n', '\r']) {
                self.done.origins.push(place);
                self.done.text += if file > 0 { line_end } else { "" };
            }
        }
    }

    fn line(&mut self, line: &str, bare: &str, line_end: &str, statements: &[usize]) {
        let first = &self.program.statements[statements[0]];
        let (span, written) = span_in(line, bare, first.role);
        let (before, after, place) = (&line[..span.start], &line[span.end..], first.written);
        if let Role::Include(file) = first.role {
            self.put(&format!("{before}// {}{line_end}", &line[span]), place);
            // The bytes that these stand for are those of another file, which cannot be put back.
            self.file(file, &self.program.files[usize::from(file)].text.replace(char::REPLACEMENT_CHARACTER, "?"));
            self.done.clashes.extend(statements.iter().filter(|&&at| self.program.statements[at].role != first.role));
            return self.put(if after.is_empty() { line_end } else { after }, place);
        }
        let lines = self.lines(&written, statements);
        let mut comments =
            line[span].split("/*").skip(1).filter_map(|rest| Some(format!(" /*{}*/", rest.split_once("*/")?.0)));
        if lines.is_empty() && before.trim().is_empty() && after.trim().is_empty() && comments.clone().next().is_none()
        {
            return;
        }
        let indent = &line[..line.len() - line.trim_start().len()];
        let new = lines.join(&format!("{line_end}{indent}")) + &String::from_iter(&mut comments);
        self.put(&format!("{before}{new}{after}"), place);
    }

    /// One text for all uses of a line, if there is one, and else an arm of an `.if` for each use that changes.
    fn lines(&mut self, written: &str, statements: &[usize]) -> Vec<String> {
        let text = |at: usize| &*self.program.statements[at].text;
        let made = |at: usize, written: &str| match (self.changes)(at) {
            Some(lines) => lines.iter().map(|line| line.made_of(written, text(at))).collect::<Option<Vec<_>>>(),
            None => Some(vec![written.to_owned()]),
        };
        let shared = made(statements[0], written);
        if let Some(lines) = shared.clone().filter(|_| statements[1..].iter().all(|&at| made(at, written) == shared)) {
            return lines;
        }
        let (mut arms, mut known, mut clashes) = (Vec::new(), FxHashMap::default(), false);
        for &at in statements {
            let lines = made(at, text(at));
            clashes |= lines.is_none() || text(at).contains('"') || known.get(text(at)).is_some_and(|it| *it != lines);
            if known.insert(text(at), lines.clone()).is_none() && (self.changes)(at).is_some() {
                // Arguments that are empty leave the spaces before them.
                let places = words(written);
                let gaps = places
                    .windows(2)
                    .skip(words(text(at)).len().saturating_sub(1))
                    .map(|it| &written[it[0].end..it[1].start]);
                let condition = format!(".ifeqs \"{written}\", \"{}{}\"", text(at), String::from_iter(gaps));
                arms.push((condition, lines.unwrap_or_default()));
            }
        }
        if clashes {
            self.done.clashes.extend(statements);
            let refused = statements.iter().find(|&&at| matches!((self.changes)(at), Some([Line::Refusal(_)])));
            return refused.and_then(|&at| made(at, written)).unwrap_or_else(|| vec![written.to_owned()]);
        }
        // Nesting has a limit, so the arms stand side by side, and the line as it was serves any other use.
        let mut lines = Vec::from_iter(arms.iter().flat_map(|(condition, lines)| {
            [vec![condition.clone()], lines.clone(), vec![".set .Lported, 1".to_owned(), ".endif".to_owned()]].concat()
        }));
        lines.insert(0, ".set .Lported, 0".to_owned());
        lines.extend([".if .Lported == 0", written, ".endif"].map(str::to_owned));
        lines
    }
}

impl Rewritten {
    /// For each statement of the new program, the one of the old that it came from. `counts` says how many came from
    /// each. There is none where an `.if` now takes another arm.
    pub fn ancestors(&self, old: &Program, new: &Program, counts: impl Fn(usize) -> usize) -> Vec<Option<usize>> {
        let mut waiting = FxHashMap::<Place, VecDeque<usize>>::default();
        for (at, statement) in old.statements.iter().enumerate() {
            waiting.entry(statement.written).or_default().extend(std::iter::repeat_n(at, counts(at)));
        }
        let files = Vec::from_iter(new.files.iter().map(|file| old.files.iter().position(|it| it.name == file.name)));
        let ancestor = |statement: &Statement| {
            let place = match statement.written {
                (0, line) => self.origin(line)?,
                (file, line) => (files[usize::from(file)]? as u16, line),
            };
            waiting.get_mut(&place)?.pop_front()
        };
        new.statements.iter().map(ancestor).collect()
    }

    pub fn origin(&self, line: u32) -> Option<Place> {
        self.origins.get((line as usize).checked_sub(1)?).copied()
    }
}
