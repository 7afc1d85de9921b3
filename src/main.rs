//! The `isadex` program: the commands, the ingest job and the server. `docs/architecture.md` has its layers.

mod cli;
mod explorer;
mod fingerprint;
mod generation;
mod ingest;
mod lsp;
mod mcp;
mod progress;
mod ptx;
#[cfg(test)]
#[path = "object/samples.rs"]
#[allow(dead_code, reason = "the library's tests use the rest")]
mod sample_objects;
mod search;
mod store;
mod td_lexer;
mod urls;
mod web;

fn main() -> std::process::ExitCode {
    cli::main()
}
