//! A text area with line numbers, and its faults underlined behind it.

use std::collections::BTreeMap;

use askama::Template;
use isadex::amdgpu::Diagnostic;

const WIDEST: usize = 400;

#[derive(Template)]
#[template(path = "workbench/pane.html")]
pub(super) struct Pane {
    name: &'static str,
    placeholder: &'static str,
    pub text: String,
    marks: Vec<Mark>,
}

/// A line split around its fault.
struct Mark {
    /// Since the mark before it.
    lines_above: usize,
    before: String,
    fault: String,
    after: String,
    message: String,
}

impl Pane {
    pub fn new(name: &'static str, placeholder: &'static str, text: String, errors: &[Diagnostic]) -> Self {
        let lines: Vec<&str> = if errors.is_empty() { Vec::new() } else { text.lines().collect() };
        let by_line: BTreeMap<usize, &Diagnostic> =
            errors.iter().rev().filter(|error| error.line > 0).map(|error| (error.line, error)).collect();
        let mut last_line = 0;
        let marks = by_line.values().map(|error| {
            let lines_above = error.line - std::mem::replace(&mut last_line, error.line) - 1;
            let mut line = lines.get(error.line - 1).unwrap_or(&"").chars().take(WIDEST);
            let before = line.by_ref().take(error.column - 1).collect();
            let fault: String = line.by_ref().take(error.end_column - error.column).collect();
            // What is missing at the end of a line still needs something to underline.
            let fault = if fault.trim().is_empty() { "\u{a0}\u{a0}".into() } else { fault };
            Mark { lines_above, before, fault, after: line.collect(), message: error.message.replace('`', "") }
        });
        Self { name, placeholder, marks: marks.collect(), text }
    }

    fn lines(&self) -> usize {
        self.text.split('\n').count()
    }

    fn columns(&self) -> usize {
        let width = |line: &str| line.chars().map(|c| if c == '\t' { 4 } else { 1 }).sum::<usize>();
        WIDEST.min(self.text.lines().map(width).max().unwrap_or(0) + 4)
    }
}
