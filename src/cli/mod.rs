//! The command line: one file for each command.

mod code;
mod completions;
mod decode;
mod diff;
mod encode;
mod health;
mod identify;
mod ingest;
mod kernels;
mod lookup;
mod output;
mod port;
mod report;
mod serve;
mod show;
mod show_ptx;

use std::io::ErrorKind;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use isadex::catalog::Catalog;

#[derive(Parser)]
#[command(version = version(), about)]
struct CommandLine {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Serve the pages and the REST API
    Serve(Box<serve::Args>),
    /// Compile a catalog into the state folder
    Ingest(ingest::Args),
    /// Assemble instructions or a whole program
    Encode(encode::Args),
    /// Disassemble hex, a pasted dump, raw code or a code object
    Decode(decode::Args),
    /// Rank the GPUs by how well some code decodes on each
    Identify(identify::Args),
    /// List the kernels in a code object, a bundle or a library
    Kernels(kernels::Args),
    /// Say what becomes of each line of a kernel on another GPU
    Port(port::Args),
    /// Show an instruction: what it does, its GPUs, syntax, operands and bits
    Show(show::Args),
    /// List what one GPU adds, removes, renames and re-encodes, compared with another
    Diff(diff::Args),
    /// Ask a running server whether it is well; the exit status says
    Health(serve::Listen),
    /// Print the script that makes a shell complete commands, flags and GPUs
    Completions(completions::Args),
}

/// `0.1.0 (LLVM 23.1.1)`
fn version() -> &'static str {
    format!("{} (LLVM {})", env!("CARGO_PKG_VERSION"), Catalog::embedded().release().unwrap_or("not known")).leak()
}

/// Marks an error as a wrong call (exit status 2), where other errors mean wrong input (1).
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct WrongCall(String);

pub fn main() -> ExitCode {
    let outcome: anyhow::Result<ExitCode> = match CommandLine::parse().command {
        Command::Serve(args) => serve::run(*args),
        Command::Ingest(args) => ingest::run(args),
        Command::Encode(args) => encode::run(args),
        Command::Decode(args) => decode::run(args),
        Command::Identify(args) => identify::run(args),
        Command::Kernels(args) => kernels::run(args),
        Command::Port(args) => port::run(args),
        Command::Show(args) => show::run(args),
        Command::Diff(args) => diff::run(args),
        Command::Health(args) => health::run(args),
        Command::Completions(args) => completions::run(args),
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
