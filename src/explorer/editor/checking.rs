//! `check` on an open program: its findings with their fixes, and the registers that are live at each line.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use isadex::amdgpu::asm::program::words::Role;
use isadex::amdgpu::{Code, Program, Severity, Target};
use isadex::analysis::Live;
use isadex::analysis::check::{self, Options, Report, Spot, Subject, check_unless};
use isadex::limits::{EDITED_CHECK_INSTRUCTIONS, EDITED_CHECK_STEPS, PROGRAM_ERRORS};

use super::Editor;
use super::findings::{Finding, Fix};
use super::source::{Place, Source};
use super::unit::Unit;
use crate::explorer::cards::live_registers;

/// By a file's position in the program and a line from 1, where the counts differ from those of the line before.
pub(super) type LiveLines = BTreeMap<(usize, u32), Live>;

/// The piece that holds an offset of a kernel.
fn piece_at(program: &Program, report: &Report, offset: usize) -> usize {
    program.pieces.partition_point(|piece| piece.range().end <= report.address as usize + offset)
}

impl Unit {
    /// For a program without errors.
    pub(super) fn check(&self, target: &Target, program: &Program) -> (Vec<Finding>, LiveLines) {
        let (mut findings, mut live, steps) = (Vec::new(), LiveLines::new(), Cell::new(0));
        let poll = |more: usize| {
            steps.set(steps.get() + more);
            if steps.get() <= EDITED_CHECK_STEPS { Ok(()) } else { Err(()) }
        };
        let too_large = || self.unchecked(program, 0, "This much code, as you type. Run `isadex check` on it.");
        if program.pieces.len() > EDITED_CHECK_INSTRUCTIONS || program.bytes.len() > 8 * EDITED_CHECK_INSTRUCTIONS {
            return (Vec::from_iter(too_large()), live);
        }
        for subject in Subject::in_program(program) {
            let options = Options { advises: self.settings.advice, details: true };
            let Ok(report) = check_unless(target, &subject, options, &poll) else {
                findings.extend(too_large());
                break;
            };
            let room = PROGRAM_ERRORS.saturating_sub(findings.len());
            findings.extend(report.findings.iter().take(room).filter_map(|it| self.found(program, &report, it)));
            let start = piece_at(program, &report, 0);
            findings.extend(report.unchecked.iter().filter_map(|reason| self.unchecked(program, start, reason)));
            note_changes(program, &report, &mut live);
        }
        (findings, live)
    }

    fn statement_at(&self, spot: &Spot) -> Option<Place> {
        let source = self.source_named(spot.file.as_deref())?;
        Some(Place::new(&source, source.statement(spot.line?.saturating_sub(1) as usize)))
    }

    fn unchecked(&self, program: &Program, piece: usize, reason: &str) -> Option<Finding> {
        let place = Place::new(self.root(), self.root().statement(program.pieces.get(piece)?.line as usize - 1));
        Some(Finding {
            severity: Severity::Note,
            ..Finding::error(place, Code::PassedOver, format!("Not checked: {reason}"))
        })
    }

    fn found(&self, program: &Program, report: &Report, found: &check::Finding) -> Option<Finding> {
        let place = self.statement_at(&found.spot)?;
        let (source, line) = (place.source.clone(), place.line());
        // Before a macro's call is before its first instruction alone.
        let at = piece_at(program, report, found.spot.offset);
        let is_first = at == 0 || program.pieces[at - 1].in_file != program.pieces.get(at)?.in_file;
        Some(Finding {
            fix: found.fix.as_deref().filter(|_| is_first).map(|lines| insertion(&place, lines)),
            cause: found.cause.as_ref().and_then(|cause| self.statement_at(cause)),
            place,
            ..self.placed(&found.diagnostic(source.line(line)))?
        })
    }
}

fn insertion(statement: &Place, lines: &str) -> Fix {
    let (source, line) = (&statement.source, statement.line());
    let text = source.line(line);
    let indent = &text[..text.len() - text.trim_start_matches([' ', '\t']).len()];
    // The new lines must follow a label, and the end of a comment that began further up.
    let mut before = source.words_in(source.line_span(line).start..statement.span.start).iter();
    let is_above = before.all(|&word| word.role == Role::Comment && source.spelling(word).starts_with("/*"));
    let at = if is_above && line > 0 { source.line_span(line).start + indent.len() } else { statement.span.start };
    Fix {
        title: format!("Insert `{}`", lines.replace('\n', "` and `")),
        place: Place::new(source, at..at),
        text: String::from_iter(lines.lines().flat_map(|new| [new, source.line_ending(), indent])),
    }
}

/// A line that is assembled more than once keeps the counts of its first time.
fn note_changes(program: &Program, report: &Report, lines: &mut LiveLines) {
    let mut last = BTreeMap::new();
    for at in &report.live_at {
        let Some(piece) = program.pieces.get(piece_at(program, report, at.offset)) else { continue };
        for (file, line) in [(0, piece.line), (piece.in_file.0.into(), piece.in_file.1)] {
            let (last_line, shown) = last.entry(file).or_insert((0, None));
            if std::mem::replace(last_line, line) != line && shown.replace(at.live) != Some(at.live) {
                lines.entry((file, line)).or_insert(at.live);
            }
        }
    }
}

impl Editor {
    /// Each with the end of its statement.
    pub fn live_registers(&self, source: &Rc<Source>, span: Range<usize>) -> Vec<(usize, String)> {
        let unit = self.unit_of(source);
        let Some(&file) = unit.positions_of(source).first() else { return Vec::new() };
        let [first, last] = [span.start, span.end].map(|offset| (file, source.line_at(offset) as u32 + 1));
        let lines = unit.verdict().live.range(first..=last);
        lines
            .map(|(&(_, line), &live)| (source.statement(line as usize - 1).end, live_registers(live) + " live"))
            .collect()
    }
}
