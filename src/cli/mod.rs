//! The command line: one file for each command.

#![deny(clippy::print_stdout, clippy::print_stderr, reason = "they panic on a closed pipe, and pass escapes on")]

mod assembly;
mod check;
mod code;
mod compare;
mod completions;
mod decode;
mod diff;
mod encode;
mod health;
mod identify;
mod ingest;
mod kernels;
mod locate;
mod lookup;
mod lsp;
mod mcp;
mod output;
mod port;
mod report;
mod serve;
mod show;
mod show_ptx;
mod state;
mod value;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use isadex::catalog::Catalog;

use crate::explorer::{self, ErrorKind};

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
    /// List the kernels in a code object, a bundle, a library or assembly
    Kernels(kernels::Args),
    /// Find missing waits, hazards and other faults in kernels, with their loops, live registers and occupancy
    Check(check::Args),
    /// Find the kernel, the instruction and the source line at a PC
    Locate(locate::Args),
    /// Compare two builds, kernel by kernel
    Compare(compare::Args),
    /// Say what becomes of each line of a kernel on another GPU
    Port(port::Args),
    /// Show an instruction: what it does, its GPUs, syntax, operands and bits
    Show(show::Args),
    /// List what one GPU adds, removes, renames and re-encodes, compared with another
    Diff(diff::Args),
    /// Explain a number as a hardware register, an immediate, a descriptor or COMPUTE_PGM_RSRC1 to 3
    Value(value::Args),
    /// Be a language server for an editor, on standard input and output
    Lsp(lsp::Args),
    /// Be an MCP server for a coding agent, on standard input and output
    Mcp(Box<mcp::Args>),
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

/// Wrong input, whose diagnostics have been printed.
#[derive(Debug, thiserror::Error)]
#[error("the input was refused")]
struct Reported;

fn run() -> anyhow::Result<ExitCode> {
    let command = match CommandLine::try_parse() {
        Ok(line) => line.command,
        Err(wrong) if wrong.use_stderr() => {
            output::say(wrong.to_string().trim_end());
            return Ok(ExitCode::from(2));
        }
        Err(help) => {
            help.print().and_then(|()| io::stdout().flush()).map_err(output::unwritten)?;
            return Ok(ExitCode::SUCCESS);
        }
    };
    match command {
        Command::Serve(args) => serve::run(*args),
        Command::Ingest(args) => ingest::run(args),
        Command::Encode(args) => encode::run(args),
        Command::Decode(args) => decode::run(args),
        Command::Identify(args) => identify::run(args),
        Command::Kernels(args) => kernels::run(args),
        Command::Check(args) => check::run(args),
        Command::Locate(args) => locate::run(args),
        Command::Compare(args) => compare::run(args),
        Command::Port(args) => port::run(args),
        Command::Show(args) => show::run(args),
        Command::Diff(args) => diff::run(args),
        Command::Value(args) => value::run(args),
        Command::Lsp(args) => lsp::run(args),
        Command::Mcp(args) => mcp::run(*args),
        Command::Health(args) => health::run(args),
        Command::Completions(args) => completions::run(args),
    }
}

pub fn main() -> ExitCode {
    run().unwrap_or_else(|error| {
        // `isadex decode | head` closes the pipe early, which is no failure.
        if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        let refusal = error.downcast_ref::<explorer::Error>().filter(|_| error.chain().count() == 1);
        if !error.is::<Reported>() {
            output::say(format_args!("error: {}", refusal.map_or_else(|| format!("{error:#}"), |it| it.with_hint())));
        }
        let is_wrong_call = error.is::<WrongCall>() || refusal.is_some_and(|it| it.kind == ErrorKind::BadRequest);
        ExitCode::from(if is_wrong_call { 2 } else { 1 })
    })
}
