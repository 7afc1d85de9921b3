//! Diagnostics on a terminal: each with its line, and a mark under the cause.

use std::io::{IsTerminal, Write, stderr};

use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};
use isadex::amdgpu::asm::program::Include;
use isadex::amdgpu::{Diagnostic, Severity};
use isadex::input::with_plain_lines;

use super::output::inert;

/// The characters of a line that are shown on each side of the cause's start.
const CONTEXT: usize = 2000;

pub(super) fn print(diagnostics: &[Diagnostic], name: &str, source: &str, include: Include) {
    let is_coloured = stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    let renderer = if is_coloured { Renderer::styled() } else { Renderer::plain() };
    for alike in diagnostics.chunk_by(|a, b| a.file == b.file) {
        let included = alike[0].file.as_deref().map(|file| include(file).unwrap_or_default());
        let text = with_plain_lines(included.as_deref().unwrap_or(source));
        let lines = Vec::from_iter(text.lines().take(alike.iter().map(|it| it.line).max().unwrap_or(0)));
        for diagnostic in alike {
            let line = lines.get(diagnostic.line.wrapping_sub(1)).copied().unwrap_or_default();
            // Its colours are the only escapes that reach a terminal, since all that goes into it is inert.
            let _ = writeln!(stderr(), "{}\n", rendered(&renderer, diagnostic, name, line));
        }
    }
}

/// For standard output.
pub(super) fn plain(diagnostic: &Diagnostic, name: &str, line: &str) -> String {
    rendered(&Renderer::plain(), diagnostic, name, line)
}

fn rendered(renderer: &Renderer, diagnostic: &Diagnostic, name: &str, line: &str) -> String {
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Advice => Level::HELP.with_name(Some("advice")),
        _ => Level::NOTE,
    };
    let line =
        line.chars().take(diagnostic.column + CONTEXT).map(|c| if c.is_control() && c != '\t' { ' ' } else { c });
    let line = String::from_iter(line);
    let offset = |column: usize| line.char_indices().nth(column - 1).map_or(line.len(), |(at, _)| at);
    let cause = AnnotationKind::Primary.span(offset(diagnostic.column)..offset(diagnostic.end_column));
    let path = inert(diagnostic.file.as_deref().unwrap_or(name));
    let help = diagnostic.help().map(|help| Level::HELP.message(inert(help)));
    let title = level.primary_title(inert(&diagnostic.message)).id(diagnostic.code);
    if diagnostic.line == 0 {
        // Code without source has a place but no lines.
        return renderer.render(&[title.element(Origin::path(format!("{path}: {line}"))).elements(help)]);
    }
    let snippet = Snippet::source(&line).path(path).line_start(diagnostic.line).annotation(cause);
    renderer.render(&[title.element(snippet).elements(help)])
}
