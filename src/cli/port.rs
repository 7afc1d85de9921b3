//! `isadex port`

use std::io::Write;
use std::process::ExitCode;

use anyhow::{Context, Result};
use isadex::amdgpu::asm::program::Allowance;
use isadex::analysis::{PortStatus, Ported, port};
use isadex::input;

use super::code::{Input, note_own_name, wave_size};
use super::lookup::Output;
use super::output::{print, print_file, print_json, print_notes};
use crate::explorer::Reference;
use crate::explorer::code;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The GPU that the program is written for
    #[arg(long, value_name = "GPU")]
    from: String,
    /// The GPU to carry it over to
    #[arg(long, value_name = "GPU")]
    to: String,
    /// The wave size on both GPUs [default: the program's own, where both have it]
    #[arg(long, value_name = "N", value_parser = wave_size())]
    wave: Option<u8>,
    /// Print the program for the other GPU, not the report
    #[arg(long, conflicts_with = "format")]
    rewrite: bool,
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Output,
    #[command(flatten)]
    assembly: super::assembly::AssemblyArgs,
    #[command(flatten)]
    input: Input,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let (reference, mode) = (Reference::new(args.input.catalog()?), code::mode(args.wave, ""));
    let contents = args.input.contents()?;
    let source = args.input.source(&contents)?;
    let assembly = args.assembly.with(&args.input, &source);
    let (from, to) = code::port_targets(&reference, &args.from, &args.to, &mode, &source)?;
    [(&args.from, &from), (&args.to, &to)].into_iter().for_each(|(name, target)| note_own_name(name, target));
    let report = assembly.allowing(Allowance::default(), |allowance| port(&from, &to, &source, allowance));
    assembly.refuse(&report.errors)?;
    if matches!(args.format, Output::Json) {
        print_json(&report)?;
    } else if args.rewrite {
        // The text of a gzip file is not that file's bytes, so there is nothing to restore them from.
        let original = if input::text(&contents) == source { &contents[..] } else { &[] };
        let lost =
            || format!("{} has bytes that are not UTF-8 and could not be kept; save it as UTF-8", args.input.name());
        print_file(&input::saved_like(original, &report.rewritten).with_context(lost)?)?;
        let left = report.items.iter().filter(|item| item.status >= PortStatus::Review).map(|item| {
            let verb = if item.status == PortStatus::Review { "needs review" } else { "is unsupported" };
            format!("Line {}, `{}`, {verb}: {}", item.line, item.text, item.reason.as_deref().unwrap_or_default())
        });
        print_notes(left.chain(report.notes.iter().cloned()));
    } else {
        print(|out| write_report(out, &report))?;
    }
    Ok(if report.summary.is_settled() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn write_report(out: &mut dyn Write, report: &Ported) -> std::io::Result<()> {
    let counts = report.summary.counts().map(|(status, count)| format!("{count} {}", status.name()));
    writeln!(out, "{} to {}: {}", report.from, report.to, counts.join(", "))?;
    report.notes.iter().try_for_each(|note| writeln!(out, "{note}"))?;
    writeln!(out)?;
    for item in &report.items {
        writeln!(out, "{:5}  {:11}  {}", item.line, item.status.name(), item.text)?;
        let nearest = (!item.nearest.is_empty()).then(|| format!("nearest: {}", item.nearest.join(", ")));
        let replacement = item.replacement.as_deref().map(|lines| if lines.is_empty() { "(nothing)" } else { lines });
        for (mark, remark) in [("->", replacement), ("", item.reason.as_deref()), ("", nearest.as_deref())] {
            remark.iter().flat_map(|it| it.lines()).try_for_each(|remark| writeln!(out, "{mark:>19} {remark}"))?;
        }
    }
    Ok(())
}
