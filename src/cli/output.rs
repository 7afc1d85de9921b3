//! How commands print answers, notes and refusals.

use std::io::{self, BufWriter, StdoutLock, Write};

use anyhow::Result;

use super::WrongCall;
use crate::explorer::{self, ErrorKind};

pub(super) fn output() -> BufWriter<StdoutLock<'static>> {
    BufWriter::with_capacity(1 << 16, io::stdout().lock())
}

pub(super) fn print_json(answer: &impl serde::Serialize) -> Result<()> {
    let mut out = output();
    serde_json::to_writer_pretty(&mut out, answer).map_err(io::Error::from)?;
    writeln!(out)?;
    Ok(out.flush()?)
}

pub(super) fn print_notes(notes: impl IntoIterator<Item = impl std::fmt::Display>) {
    notes.into_iter().for_each(|note| eprintln!("note: {note}"));
}

/// A name from a file, without the characters that would drive a terminal.
pub(super) fn printable(name: &str) -> String {
    name.replace(char::is_control, "\u{fffd}")
}

/// Gives the explorer's refusal its exit status.
pub(super) fn refused(error: explorer::Error) -> anyhow::Error {
    let message = printable(&error.with_hint());
    if error.kind == ErrorKind::BadRequest { WrongCall(message).into() } else { anyhow::anyhow!(message) }
}
