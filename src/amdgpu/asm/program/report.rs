//! Where a statement is in the user's files, and what is said about it there.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::{Assembler, Flow, Program, text};
use crate::diagnostic::{Code, Diagnostic, Refusal, Severity};
use crate::limits::PROGRAM_ERRORS;

/// The program's own text, or a file that it includes.
pub(super) struct Source<'a> {
    name: Option<String>,
    /// In [`Program::files`].
    pub position: u16,
    pub text: Cow<'a, str>,
    line_ends: OnceCell<Vec<usize>>,
}

impl<'a> Source<'a> {
    pub fn new(name: Option<String>, position: u16, text: Cow<'a, str>) -> Self {
        Self { name, position, text, line_ends: OnceCell::new() }
    }

    fn line(&self, number: u32) -> &str {
        let ends = self.line_ends.get_or_init(|| memchr::memchr_iter(b'\n', self.text.as_bytes()).collect());
        let end_of = |number: u32| ends.get(number as usize - 1).copied().unwrap_or(self.text.len());
        let start = if number > 1 { end_of(number - 1) + 1 } else { 0 };
        self.text.get(start..end_of(number)).unwrap_or_default()
    }
}

#[derive(Clone)]
pub(super) struct Site<'a> {
    pub source: Rc<Source<'a>>,
    /// In the file that holds the statement's text, which for a macro may be another.
    pub line: u32,
    /// That file's position.
    pub written_in: u16,
    /// The line of `source` that called a macro, and the innermost macro.
    called_from: Option<(u32, Rc<str>)>,
    /// The line of the program that included `source`.
    included_at: Option<u32>,
    /// The assembler's depth at the top of `source`.
    pub depth_of_file: usize,
}

impl<'a> Site<'a> {
    pub fn in_program(source: Rc<Source<'a>>) -> Self {
        Self { written_in: source.position, source, line: 1, called_from: None, included_at: None, depth_of_file: 0 }
    }

    pub fn enter_macro(&mut self, title: Rc<str>, written_in: u16) {
        self.written_in = written_in;
        self.called_from = Some((self.source_line(), title));
    }

    pub fn enter_file(&mut self, source: Source<'a>, depth_of_file: usize) {
        *self = Self { depth_of_file, included_at: Some(self.program_line()), ..Self::in_program(Rc::new(source)) };
    }

    #[inline]
    pub fn source_line(&self) -> u32 {
        self.called_from.as_ref().map_or(self.line, |(line, _)| *line)
    }

    #[inline]
    pub fn program_line(&self) -> u32 {
        self.included_at.unwrap_or_else(|| self.source_line())
    }

    /// A statement that a macro or a repetition made has no columns of its own, so its whole line stands for it.
    fn locate(&self, mut refusal: Refusal, statement: &str) -> Diagnostic {
        let (line, written) = (self.source_line(), self.source.line(self.source_line()));
        refusal.file.clone_from(&self.source.name);
        if self.called_from.is_none() && text::is_spelt_as(statement, written) {
            return refusal.on_line(line as usize, statement);
        }
        let inside = self.called_from.as_ref().map(|(_, what)| format!("{what}, line {}: ", self.line));
        refusal.message += &format!(" (in {}`{:.120}`)", inside.unwrap_or_default(), statement.trim());
        refusal.fix = None;
        refusal.at(text::statement_in(written)).on_line(line as usize, written)
    }
}

#[derive(Default)]
pub(super) struct Report {
    /// Each with its line of the program.
    errors: Vec<(u32, Diagnostic)>,
    /// By file and line.
    refused: FxHashSet<(Option<String>, u32)>,
    notes: Vec<Diagnostic>,
    noted: FxHashSet<String>,
}

impl Report {
    pub fn error_count(&self) -> usize {
        self.errors.len()
    }

    pub fn has_refused(&self, site: &Site) -> bool {
        !self.refused.is_empty() && self.refused.contains(&(site.source.name.clone(), site.source_line()))
    }

    pub fn finish(mut self, mut program: Program) -> Program {
        self.errors.sort_by_key(|&(line, _)| line);
        if !self.errors.is_empty() {
            program.pieces.retain(|piece| self.errors.binary_search_by_key(&piece.line, |&(line, _)| line).is_err());
        }
        Program { errors: self.errors.into_iter().map(|(_, error)| error).collect(), notes: self.notes, ..program }
    }
}

impl Assembler<'_> {
    /// Records the first refusal of each line, and a limit even on a line that was already refused.
    #[cold]
    pub(super) fn refuse(&mut self, statement: &str, mut refusal: Refusal) {
        let is_first = self.report.refused.insert((self.site.source.name.clone(), self.site.source_line()));
        if !is_first && self.flow != Flow::Abort {
            // Refusals are slow to word, so a repeated bad line uses up the expansion quickly.
            self.expanded = self.expanded.saturating_add(self.allowance.expansion_bytes / PROGRAM_ERRORS / 4);
            return;
        }
        refusal = self.advise(statement, refusal);
        if self.report.errors.len() >= PROGRAM_ERRORS {
            refusal = self
                .abort(refusal.span(), format!("more than {PROGRAM_ERRORS} lines are wrong; the rest were not read"));
        }
        self.report.errors.push((self.site.program_line(), self.site.locate(refusal, statement)));
    }

    /// Says a thing once, at the first statement that calls for it.
    pub(super) fn note(&mut self, severity: Severity, code: Code, message: &str) {
        if self.report.notes.len() < PROGRAM_ERRORS && !self.report.noted.contains(message) {
            self.report.noted.insert(message.to_owned());
            let (line, written) = (self.site.source_line(), self.site.source.line(self.site.source_line()));
            let mut note = Diagnostic::new(code, text::statement_in(written), message).on_line(line as usize, written);
            (note.severity, note.file) = (severity, self.site.source.name.clone());
            self.report.notes.push(note);
        }
    }

    pub(super) fn pass_over(&mut self, message: &str) {
        self.note(Severity::Note, Code::PassedOver, message);
    }
}
