//! Diagnostics as HTML, wherever they are shown.

use askama::Template;
use isadex::amdgpu::Diagnostic;
use isadex::diagnostic::Severity;

const MOST_SHOWN: usize = 20;

/// Write `{{ diagnostics|safe }}`.
#[derive(Template)]
#[template(path = "diagnostics.html")]
pub(in crate::web) struct Diagnostics<'a> {
    all: &'a [Diagnostic],
    /// The id of the text area that they are about, whose form then gets a button for each fix. It may be empty.
    editor: &'a str,
}

pub(in crate::web) fn list<'a>(all: &'a [Diagnostic], editor: &'a str) -> Diagnostics<'a> {
    Diagnostics { all, editor }
}

fn tone(diagnostic: &Diagnostic) -> &'static str {
    if diagnostic.severity == Severity::Error { "bad" } else { "warn" }
}
