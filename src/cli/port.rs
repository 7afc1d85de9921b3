//! `isadex port`

use std::io::Write;
use std::process::ExitCode;

use anyhow::{Context, Result};
use isadex::amdgpu::asm::program::{Allowance, Product};
use isadex::analysis::{Ported, port};
use isadex::input;

use super::code::{Input, target, wave_size};
use super::lookup::Output;
use super::output::{print, print_file, print_json, print_notes};
use crate::explorer::Reference;
use crate::explorer::code;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The GPU that the program is written for
    #[arg(long, value_name = "GPU")]
    from: String,
    /// The GPU to check it on
    #[arg(long, value_name = "GPU")]
    to: String,
    /// The wave size on both GPUs [default: llvm-mc's for each]
    #[arg(long, value_name = "N", value_parser = wave_size())]
    wave: Option<u8>,
    /// Print the program with its renamed lines replaced, not the report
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
    let (from, to) = (target(&reference.catalog, &args.from, &mode)?, target(&reference.catalog, &args.to, &mode)?);
    let contents = args.input.contents()?;
    let source = args.input.source(&contents)?;
    let allowance = Allowance { product: Product::Unlinked, ..Allowance::default() };
    let program = args.assembly.with(&args.input, &source).assemble(&from, allowance)?;
    let report = port(&from, &to, &source, &program);
    if matches!(args.format, Output::Json) {
        print_json(&report)?;
    } else if args.rewrite {
        let rewritten = report.applied_to(&source);
        // The text of a gzip file is not that file's bytes, so there is nothing to restore them from.
        let original = if input::text(&contents) == source { &contents[..] } else { &[] };
        let lost =
            || format!("{} has bytes that are not UTF-8 and could not be kept; save it as UTF-8", args.input.name());
        print_file(&input::saved_like(original, &rewritten).with_context(lost)?)?;
        let left = report.items.iter().filter_map(|item| {
            let in_macro =
                item.replacement.as_ref().filter(|_| !item.is_written).map(|new| format!("it must become `{new}`"));
            Some(format!(
                "Line {} still has `{}`: {}",
                item.line,
                item.text,
                item.reason.as_deref().or(in_macro.as_deref())?
            ))
        });
        print_notes(left.chain(report.notes.iter().cloned()));
    } else {
        print(|out| write_report(out, &report))?;
    }
    Ok(ExitCode::SUCCESS)
}

fn write_report(out: &mut dyn Write, report: &Ported) -> std::io::Result<()> {
    let counts = report.summary.counts().map(|(status, count)| format!("{count} {}", status.name()));
    writeln!(out, "{} to {}: {}", report.from, report.to, counts.join(", "))?;
    report.notes.iter().try_for_each(|note| writeln!(out, "{note}"))?;
    writeln!(out)?;
    for item in &report.items {
        writeln!(out, "{:5}  {:11}  {}", item.line, item.status.name(), item.text)?;
        let nearest = (!item.nearest.is_empty()).then(|| format!("nearest: {}", item.nearest.join(", ")));
        for (mark, remark) in
            [("->", item.replacement.as_deref()), ("", item.reason.as_deref()), ("", nearest.as_deref())]
        {
            remark.iter().try_for_each(|remark| writeln!(out, "{mark:>19} {remark}"))?;
        }
    }
    Ok(())
}
