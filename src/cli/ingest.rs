//! `isadex ingest`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use crate::generation::{State, descriptions, source_text};
use crate::ingest::{self, Input, Plan};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The folder for the database and the index [default: isadex in the platform's data folder]
    #[arg(long, env = "ISADEX_STATE", value_name = "DIR")]
    state: Option<PathBuf>,
    /// Run llvm-tblgen on this llvm-project tree (a few minutes, and 4 GB of memory); implies --source
    #[arg(long, value_name = "DIR", conflicts_with = "dumps")]
    llvm: Option<PathBuf>,
    /// The llvm-tblgen of the tree's release [default: the one on PATH]
    #[arg(long, value_name = "PATH", requires = "llvm", conflicts_with = "dumps")]
    tblgen: Option<PathBuf>,
    /// Read llvm-tblgen's saved output: AMDGPU.txt, AMDGPUGenAsmMatcher.inc and NVPTX.txt
    #[arg(long, value_name = "DIR")]
    dumps: Option<PathBuf>,
    /// Go back to the catalog that is built into isadex, in place of one that you ingested
    #[arg(long, conflicts_with_all = ["llvm", "dumps"])]
    embedded: bool,
    /// Attach the text of LLVM's .td files, from an llvm-project tree or a release tarball
    #[arg(long, value_name = "PATH")]
    source: Option<PathBuf>,
    /// Attach AMD's descriptions, from a machine-readable ISA file or a folder of them
    #[arg(long, value_name = "PATH")]
    amd_xml: Option<PathBuf>,
    /// Drop what --source or --amd-xml attached earlier
    #[arg(long, value_name = "ATTACHMENT", value_delimiter = ',')]
    #[arg(value_parser = [source_text::ATTACHMENT, descriptions::ATTACHMENT])]
    detach: Vec<String>,
    /// Also write the catalog to this file
    #[arg(long, value_name = "FILE")]
    snapshot_out: Option<PathBuf>,
}

#[tokio::main]
pub(super) async fn run(args: Args) -> Result<ExitCode> {
    let Args { state, llvm, tblgen, dumps, embedded, source, amd_xml, detach, snapshot_out } = args;
    let input = match (llvm, dumps) {
        (Some(tree), _) => Input::Llvm { tree, tblgen: tblgen.unwrap_or("llvm-tblgen".into()) },
        (_, Some(dumps)) => Input::Dumps(dumps),
        _ if embedded => Input::Embedded,
        _ => Input::Current,
    };
    let state = State::at(state)?;
    let generation = ingest::run(&state, &Plan { input, source, amd_xml, detach, snapshot_out }).await?;
    let manifest = &generation.manifest;
    let release = manifest.release.as_ref().map_or("release not known".to_owned(), |release| format!("LLVM {release}"));
    let attached: String = manifest.attachments.keys().map(|name| format!(", with {name}")).collect();
    let folder = state.path().display();
    super::output::print(|out| {
        writeln!(out, "Published generation {} in {folder} ({release}{attached})", generation.name)
    })?;
    Ok(ExitCode::SUCCESS)
}
