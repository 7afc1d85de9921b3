//! Everything that a command prints goes through here, so that no input can drive a terminal or fail unseen.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Write, stderr, stdout};
use std::path::Path;

use anyhow::{Context, Result};

/// Runs `write` on standard output, and reports a failure to write any of it.
pub(super) fn print<T, E: Into<anyhow::Error>>(write: impl FnOnce(&mut dyn Write) -> Result<T, E>) -> Result<T> {
    print_from(Words::Any, write)
}

/// Whose words a text has.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Words {
    Any,
    /// None of any input, so it is not read again for control characters.
    Own,
}

pub(super) fn print_from<T, E: Into<anyhow::Error>>(
    words: Words,
    write: impl FnOnce(&mut dyn Write) -> Result<T, E>,
) -> Result<T> {
    // A page of a listing is longer, and so is not copied.
    let mut out = BufWriter::with_capacity(1 << 15, Inert(stdout().lock(), words));
    let answer = write(&mut out).map_err(Into::into)?;
    out.flush()?;
    Ok(answer)
}

/// A file's contents, which only a terminal gets otherwise than as they are.
pub(super) fn print_file(contents: &[u8]) -> Result<()> {
    if stdout().is_terminal() {
        return print(|out| out.write_all(isadex::input::text(contents).as_bytes()));
    }
    let mut out = stdout().lock();
    Ok(out.write_all(contents).and_then(|()| out.flush()).map_err(unwritten)?)
}

pub(super) fn save(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let saved =
        File::create(path).map(BufWriter::new).and_then(|mut file| write(&mut file).and_then(|()| file.flush()));
    saved.with_context(|| format!("cannot write {}", path.display()))
}

pub(super) fn write_json(out: &mut dyn Write, answer: &impl serde::Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, answer).map_err(io::Error::from).and_then(|()| writeln!(out))
}

pub(super) fn print_json(answer: &impl serde::Serialize) -> Result<()> {
    print(|out| write_json(out, answer))
}

/// A line on standard error, about whose own failure nothing can be said.
pub(super) fn say(line: impl Display) {
    let _ = Inert(stderr(), Words::Any).write_all(format!("{line}\n").as_bytes());
}

pub(super) fn print_notes(notes: impl IntoIterator<Item = impl Display>) {
    notes.into_iter().for_each(|note| say(format_args!("note: {note}")));
}

pub(super) fn unwritten(error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot write the output: {error}"))
}

/// Spells out control characters as JSON does, so that JSON keeps its meaning. Tabs and line ends pass.
pub(super) fn inert(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        if c.is_control() && !matches!(c, '\t' | '\n') && !text[at..].starts_with("\r\n") {
            shown += &format!("\\u{:04x}", u32::from(c));
        } else {
            shown.push(c);
        }
    }
    shown
}

/// Takes whole characters in each write, as a `BufWriter` hands on what it was given.
struct Inert<W>(W, Words);

impl<W: Write> Write for Inert<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // Without a branch, so that a listing is checked many bytes at a time.
        let is_plain = || bytes.iter().fold(true, |all, &byte| all & ((b' '..0x7f).contains(&byte) | (byte == b'\n')));
        let outcome = if self.1 == Words::Own || is_plain() {
            self.0.write_all(bytes)
        } else {
            self.0.write_all(inert(&encoding_rs::UTF_8.decode_without_bom_handling(bytes).0).as_bytes())
        };
        outcome.map(|()| bytes.len()).map_err(unwritten)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush().map_err(unwritten)
    }
}
