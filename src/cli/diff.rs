//! `isadex diff`

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;

use super::lookup::{Output, gpu_argument};
use super::output::{print, print_json};
use super::state::StateArg;
use crate::explorer::Reference;
use crate::explorer::diff::{Change, Diff};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The GPU that you have code for: gfx942, MI300X, cdna3
    from: String,
    /// The GPU to compare it with
    to: String,
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Output,
    #[command(flatten)]
    state: StateArg,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let reference = Reference::new(args.state.catalog()?);
    let diff = reference.diff(gpu_argument(&reference, &args.from)?, gpu_argument(&reference, &args.to)?);
    match args.format {
        Output::Text => print(|out| write_text(out, &diff))?,
        Output::Json => print_json(&diff)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn write_text(out: &mut dyn Write, diff: &Diff) -> std::io::Result<()> {
    let kinds = [
        ("removed", &diff.removed),
        ("renamed", &diff.renamed),
        ("added", &diff.added),
        ("re-encoded", &diff.reencoded),
    ];
    let counts = kinds.map(|(kind, changes)| format!("{} {kind}", changes.len()));
    writeln!(out, "{} -> {}: {}, {} unchanged", diff.from, diff.to, counts.join(", "), diff.unchanged)?;
    for (kind, changes) in kinds.into_iter().filter(|(_, changes)| !changes.is_empty()) {
        writeln!(out)?;
        let width = changes.iter().map(|change| change.mnemonic.len()).max().unwrap_or(0);
        for change in changes {
            let note = change.note.as_ref().map(|note| format!("  ({})", note.replace('`', ""))).unwrap_or_default();
            // The kind is on every line, for grep.
            writeln!(out, "{kind}  {:width$}  {}{note}", change.mnemonic, detail(change))?;
        }
    }
    Ok(())
}

fn detail(change: &Change) -> String {
    match (&change.to, change.opcodes()) {
        (Some(name), _) => format!("-> {name}"),
        (None, (before, _)) if change.after.is_empty() || change.before == change.after => before,
        (None, (_, after)) if change.before.is_empty() => after,
        (None, (before, after)) if after.is_empty() => format!("{before} is gone"),
        (None, (before, after)) => format!("{before} -> {after}"),
    }
}
