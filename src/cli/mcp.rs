//! `isadex mcp`

use std::cell::OnceCell;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Result;
use isadex::catalog::Catalog;

use crate::explorer::code::Quota;
use crate::explorer::limits::Limits;
use crate::explorer::{Error, Reference};
use crate::generation::State;
use crate::ingest;
use crate::mcp::{Desk, Reach, drive, stdio};

/// The others are about connections and jobs, which only a server has.
const LIMITS_THAT_APPLY: [&str; 7] =
    ["max_text", "max_expansion", "max_upload", "max_inflated", "max_instructions", "max_functions", "max_query"];

fn hide_unless_it_applies(flag: clap::Arg) -> clap::Arg {
    let applies = flag.get_id() == "state" || LIMITS_THAT_APPLY.contains(&flag.get_id().as_str());
    flag.hide(!applies)
}

#[derive(clap::Args)]
#[command(mut_args = hide_unless_it_applies)]
pub(super) struct Args {
    /// The folder for the index, which the first search makes [default: isadex in the platform's data folder]
    #[arg(long, env = "ISADEX_STATE", value_name = "DIR")]
    state: Option<PathBuf>,
    #[command(flatten)]
    limits: Limits,
}

pub(super) fn run(Args { state, limits }: Args) -> Result<ExitCode> {
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
    let ingested = State::at(state.clone()).ok().map(|state| ingest::catalog_in(state.path())).transpose()?;
    let (reference, opened) = (&Reference::new(ingested.flatten().unwrap_or_else(Catalog::embedded)), OnceCell::new());
    let explorer = &|| {
        if let Some(explorer) = opened.get() {
            return Ok(Arc::clone(explorer));
        }
        let explorer =
            State::at(state.clone()).and_then(|state| runtime.block_on(ingest::ready(&state))).map_err(|cause| {
                Error::unprocessable(format!(
                    "There is no index: {cause:#}. Start `isadex mcp` with a `--state` that it can write to."
                ))
            })?;
        Ok(opened.get_or_init(|| Arc::new(explorer)).clone())
    };
    let desk = Desk {
        reference,
        explorer,
        runtime: runtime.handle(),
        quota: &Quota::new(limits),
        limits,
        reach: Reach::Files,
    };
    let outcome = drive(runtime.handle(), &desk, stdio::serve);
    // A read of standard input cannot be called off.
    runtime.shutdown_background();
    outcome.map(|()| ExitCode::SUCCESS)
}
