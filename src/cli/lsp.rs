//! `isadex lsp`

use std::io::{BufWriter, stdin, stdout};
use std::process::ExitCode;

use anyhow::Result;

use super::state::StateArg;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Some clients add it, and there is no other transport
    #[arg(long, hide = true)]
    stdio: bool,
    #[command(flatten)]
    state: StateArg,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let was_shut_down = crate::lsp::serve(args.state.catalog()?, stdin(), &mut BufWriter::new(stdout().lock()))?;
    Ok(if was_shut_down { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
