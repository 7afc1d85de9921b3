//! What the assembler and `check` say of the open programs, placed in their files.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;

use isadex::amdgpu::{Code, Diagnostic, Severity};
use isadex::limits::EDITED_FILE_BYTES;
use isadex::wording::{counted, readable};

use super::Editor;
use super::checking::LiveLines;
use super::source::{Place, Source};
use super::unit::Unit;

#[derive(Clone, PartialEq)]
pub(crate) struct Finding {
    pub place: Place,
    pub severity: Severity,
    pub code: &'static str,
    /// With its help.
    pub message: String,
    pub fix: Option<Fix>,
    /// The earlier instruction that it is about.
    pub cause: Option<Place>,
}

#[derive(Clone, PartialEq)]
pub(crate) struct Fix {
    pub title: String,
    pub place: Place,
    pub text: String,
}

#[derive(Default)]
pub(super) struct Verdict {
    findings: Vec<Finding>,
    pub live: LiveLines,
}

impl Finding {
    pub(super) fn error(place: Place, code: Code, message: String) -> Self {
        Self { place, severity: Severity::Error, code: code.text(), message, fix: None, cause: None }
    }
}

impl Unit {
    pub(super) fn verdict(&self) -> &Verdict {
        self.verdict.get_or_init(|| {
            let (root, mut verdict) = (self.root(), Verdict::default());
            let whole_line = |line| Place::new(root, root.line_span(line));
            let faults = self
                .faults
                .iter()
                .map(|(line, fault)| Finding::error(whole_line(*line), Code::WrongTarget, fault.clone()));
            verdict.findings.extend(faults);
            if root.is_too_long() {
                let message = format!("the file is longer than {}, and is not read", readable(EDITED_FILE_BYTES));
                verdict.findings.push(Finding::error(Place::new(root, 0..0), Code::LimitExceeded, message));
            }
            if let Some((target, program)) = self.target.as_ref().zip(self.program()) {
                let notes = program.notes.iter().filter(|note| note.kind() != Code::PassedOver);
                verdict.findings.extend(program.errors.iter().chain(notes).filter_map(|it| self.placed(it)));
                if program.errors.is_empty() {
                    let (findings, live) = self.check(target, program);
                    verdict.findings.extend(findings);
                    verdict.live = live;
                }
            }
            verdict.findings.extend(self.errors_behind_includes(&verdict.findings));
            verdict
        })
    }

    pub(super) fn placed(&self, diagnostic: &Diagnostic) -> Option<Finding> {
        let source = self.source_named(diagnostic.file.as_deref())?;
        let line = source.line_span(diagnostic.line.saturating_sub(1));
        // The assembler counts characters, from after a BOM.
        let text = source.text[line.clone()].trim_start_matches(|c| c == '\u{feff}' && line.start == 0);
        let offset = |column: usize| {
            text.char_indices().nth(column.saturating_sub(1)).map_or(line.end, |(at, _)| line.end - text.len() + at)
        };
        let place = Place::new(&source, offset(diagnostic.column)..offset(diagnostic.end_column));
        let fix = diagnostic.fix.as_ref().map(|text| {
            let title = match (place.text().trim(), text.trim()) {
                ("", new) => format!("Add `{new}`"),
                (old, "") => format!("Remove `{old}`"),
                (_, new) => format!("Change to `{new}`"),
            };
            Fix { title, place: place.clone(), text: text.clone() }
        });
        let help = diagnostic.help().map(|help| format!("\n{help}")).unwrap_or_default();
        let (severity, code) = (diagnostic.severity, diagnostic.code);
        Some(Finding { place, severity, code, message: diagnostic.message.clone() + &help, fix, cause: None })
    }

    /// The file that they are in may not be open, so its `.include` says that there are some.
    fn errors_behind_includes(&self, findings: &[Finding]) -> Vec<Finding> {
        let summaries = self.sources[1..].iter().filter_map(|source| {
            let mut errors =
                findings.iter().filter(|it| it.severity == Severity::Error && it.place.source.path == source.path);
            let (count, first) = (errors.clone().count(), errors.next()?);
            let include = self.includes.iter().find(|it| it.found.as_ref().is_some_and(|it| Rc::ptr_eq(it, source)))?;
            let (file, line) = (source.path.file_name()?.display(), first.place.line() + 1);
            let message = format!("{} in {file}. Line {line}: {}", counted(count, "error"), first.message);
            Some(Finding::error(include.through.clone(), Code::Include, message))
        });
        summaries.collect()
    }
}

impl Editor {
    /// For each file that is open or has any.
    pub fn findings(&self) -> BTreeMap<PathBuf, Vec<Finding>> {
        let mut by_file: BTreeMap<_, Vec<Finding>> =
            BTreeMap::from_iter(self.files.open.borrow().keys().map(|path| (path.clone(), Vec::new())));
        for unit in self.programs() {
            // Programs that share a file may find the same in it.
            let is_new = |it: &&Finding| by_file.get(&it.place.source.path).is_none_or(|known| !known.contains(it));
            for finding in Vec::from_iter(unit.verdict().findings.iter().filter(is_new)) {
                by_file.entry(finding.place.source.path.clone()).or_default().push(finding.clone());
            }
        }
        by_file
    }

    pub fn findings_in(&self, source: &Source) -> Vec<Finding> {
        self.findings().remove(&source.path).unwrap_or_default()
    }
}
