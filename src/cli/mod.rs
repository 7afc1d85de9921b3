//! The command line: one file for each command.

mod diff;
mod ingest;
mod lookup;
mod serve;

use std::io::ErrorKind;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

#[derive(Parser)]
#[command(version, about)]
struct CommandLine {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Serve the pages and the REST API
    Serve(serve::Args),
    /// Compile a catalog into the state folder
    Ingest(ingest::Args),
    /// List what one GPU adds, removes, renames and re-encodes, compared with another
    Diff(diff::Args),
}

/// Marks an error as a wrong call (exit status 2), where other errors mean wrong input (1).
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct WrongCall(String);

pub fn main() -> ExitCode {
    let outcome: anyhow::Result<ExitCode> = match CommandLine::parse().command {
        Command::Serve(args) => serve::run(args),
        Command::Ingest(args) => ingest::run(args),
        Command::Diff(args) => diff::run(args),
    };
    outcome.unwrap_or_else(|error| {
        // `isadex decode | head` closes the pipe early, which is no failure.
        if error.downcast_ref::<std::io::Error>().is_some_and(|e| e.kind() == ErrorKind::BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        eprintln!("error: {error:#}");
        ExitCode::from(if error.is::<WrongCall>() { 2 } else { 1 })
    })
}
