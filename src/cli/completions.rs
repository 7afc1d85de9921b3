//! `isadex completions`

use std::process::ExitCode;

use anyhow::Result;
use clap::builder::PossibleValuesParser;
use clap::{Arg, Command, CommandFactory};
use clap_complete::Shell;
use isadex::catalog::Catalog;

use super::CommandLine;

#[derive(clap::Args)]
pub(super) struct Args {
    #[arg(value_enum, ignore_case = true)]
    shell: Shell,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let catalog: &'static Catalog = Box::leak(Catalog::embedded().into());
    // Offered only: the real flags take products and target ids too.
    let offer_gpus = |flag: Arg| match flag.get_id().as_str() {
        "gpu" | "from" | "to" => {
            flag.value_parser(PossibleValuesParser::new(catalog.amdgpu().gpus.iter().map(|gpu| gpu.name.as_str())))
        }
        _ => flag,
    };
    let mut command = CommandLine::command().mut_subcommands(|command: Command| command.mut_args(offer_gpus));
    // clap_complete panics if it cannot write, as when `head` closes the pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "isadex", &mut script);
    super::output::print(|out| out.write_all(&script))?;
    Ok(ExitCode::SUCCESS)
}
