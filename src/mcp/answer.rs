//! Answers that are short enough for a model's context, and errors that say what to try.

use isadex::amdgpu::Diagnostic;
use isadex::wording::grouped;

use crate::explorer::{Error, ErrorKind};

/// The rows of one answer together, and any one of them.
const ROWS_BYTES: usize = 8000;
const ROW_CHARACTERS: usize = 2000;
const MOST_ERRORS: usize = 20;

/// As many rows from `offset` on as fit, then how to get the rest. Only the rows that are shown are written.
pub(super) fn page<T>(rows: impl IntoIterator<Item = T>, offset: usize, write: impl Fn(T) -> String) -> String {
    let (mut text, mut total, mut shown) = (String::new(), 0, 0);
    for row in rows {
        if total >= offset && text.len() < ROWS_BYTES {
            text += &format!("{:.ROW_CHARACTERS$}\n", write(row));
            shown += 1;
        }
        total += 1;
    }
    let next = offset + shown;
    match shown {
        0 if offset > 0 => format!("There are only {} rows: use a smaller `offset`.", grouped(total)),
        _ if next < total => {
            format!("{text}({} more rows. For the next, call again with `offset` {next}.)", grouped(total - next))
        }
        _ => text.trim_end().to_owned(),
    }
}

/// A few remarks, each on its line.
pub(super) fn notes(notes: impl IntoIterator<Item = String>) -> String {
    const MOST: usize = 8;
    Vec::from_iter(notes.into_iter().take(MOST).map(|note| format!("Note: {note:.400}"))).join("\n")
}

pub(super) fn of_diagnostic(it: &Diagnostic) -> String {
    let file = it.file.as_ref().map(|file| format!("{file:.200} ")).unwrap_or_default();
    let help = it.help().map(|help| format!("; {help}")).unwrap_or_default();
    let fix = it
        .fix
        .as_ref()
        .map(|fix| format!(" Fix: put `{fix}` in place of columns {} to {}.", it.column, it.end_column - 1));
    let stop = if help.ends_with('?') { "" } else { "." };
    format!("{file}line {}:{} [{}] {}{help}{stop}{}", it.line, it.column, it.code, it.message, fix.unwrap_or_default())
}

pub(super) fn of_error(error: &Error) -> String {
    match (error.kind, &error.errors[..]) {
        (ErrorKind::Internal, _) => {
            crate::progress::warn(format!("a tool failed: {error}"));
            "isadex failed to answer. Its log has the cause.".to_owned()
        }
        (ErrorKind::TooLarge, []) => format!("{} Try less code at a time.", error.with_hint()),
        (_, []) => error.with_hint(),
        (_, errors) => {
            let lines = errors.iter().take(MOST_ERRORS).map(|it| format!("{:.600}", of_diagnostic(it)));
            let more =
                errors.len().checked_sub(MOST_ERRORS + 1).map(|more| format!("({} more. Mend these first.)", more + 1));
            Vec::from_iter(lines.chain(more)).join("\n")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn following_the_offsets_gives_each_row_once() {
        let (mut offset, mut seen) = (Some(0), Vec::new());
        while let Some(from) = offset {
            let text = page(0..5000, from, |row| row.to_string());
            assert!(text.len() < ROWS_BYTES + 100);
            seen.extend(text.lines().filter_map(|line| line.parse::<usize>().ok()));
            offset = text.split_once("`offset` ").map(|(_, rest)| rest.trim_end_matches(".)").parse().unwrap());
        }
        assert_eq!(seen, Vec::from_iter(0..5000));
        assert!(page(0..3, usize::MAX, |row| row.to_string()).contains("only 3 rows"));
    }
}
