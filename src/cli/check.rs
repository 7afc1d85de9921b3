//! `isadex check`

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use isadex::amdgpu::Severity;
use isadex::analysis::check::{Options, Report};
use isadex::object::demangle;
use isadex::wording::grouped;

use super::assembly::{AssemblyArgs, KernelArgs};
use super::code::Input;
use super::lookup::Output;
use super::output::{print, print_json, print_notes};
use super::report;
use crate::explorer::Reference;
use crate::explorer::cards::live_registers;
use crate::explorer::code::text::one_line;
use crate::explorer::code::{Build, checking};

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    kernels: KernelArgs,
    /// Also say which waits are stronger than they need be
    #[arg(long)]
    advice: bool,
    /// With JSON, also give the basic blocks and the live registers at each instruction
    #[arg(long)]
    details: bool,
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Output,
    #[command(flatten)]
    assembly: AssemblyArgs,
    #[command(flatten)]
    input: Input,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let (reference, contents, mode) =
        (Reference::new(args.input.catalog()?), args.input.contents()?, args.kernels.mode.mode());
    let (choice, options) =
        (args.kernels.choice(&reference, &mode), Options { advises: args.advice, details: args.details });
    let (build, source) = args.assembly.build(&args.input, &contents, choice)?;
    let mut errors = 0;
    if matches!(args.format, Output::Json) {
        let checked = checking::check(choice, &build, options)?;
        errors = checked.kernels.iter().map(|report| report.count(Severity::Error)).sum();
        print_json(&checked)?;
    } else {
        let source = isadex::input::with_plain_lines(&source);
        let files = if let Build::Program(_, program) = &build { &program.files[..] } else { &[] };
        let texts = files.iter().map(|file| {
            (
                Some(&*file.name).filter(|name| !name.is_empty()),
                if file.name.is_empty() { &*source } else { &file.text },
            )
        });
        let lines = Vec::from_iter(texts.map(|(name, text)| (name, Vec::from_iter(text.lines()))));
        let line_of =
            |file: Option<&str>, line: u32| lines.iter().find(|it| it.0 == file)?.1.get(line as usize - 1).copied();
        let (name, mut gap) = (args.input.name(), "");
        print_notes(print(|out| {
            choice.each(&build, |target, subject| {
                let report = checking::report(target, subject, options)?;
                errors += report.count(Severity::Error);
                write!(out, "{}", std::mem::replace(&mut gap, "\n"))?;
                for finding in &report.findings {
                    let spot = &finding.spot;
                    let line = spot.line.and_then(|line| line_of(spot.file.as_deref(), line));
                    let place =
                        line.map_or_else(|| format!("{}+{:#x}", one_line(&report.name), spot.offset), |_| name.clone());
                    let line = line.unwrap_or(&spot.instruction);
                    writeln!(out, "{}\n", report::plain(&finding.diagnostic(line), &place, line))?;
                }
                anyhow::Ok(write_summary(out, &report)?)
            })
        })?);
    }
    Ok(if errors > 0 { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn write_summary(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    let name = one_line(&demangle(&report.name).unwrap_or_else(|| report.name.clone()));
    writeln!(out, "{name} ({}, wave{}): {}", report.gpu, report.wave, report.verdict())?;
    report.unchecked.iter().try_for_each(|reason| writeln!(out, "  not checked  {reason}"))?;
    if report.kernel {
        writeln!(out, "  occupancy    {}", report.occupancy)?;
    }
    let peak = report.peak.as_ref().map(|it| format!(" (the VGPRs at {})", it.place())).unwrap_or_default();
    writeln!(out, "  most live    {}{peak}", live_registers(report.live))?;
    for own in &report.loops {
        let place = own.line.map_or_else(|| format!("offset {:#x}", own.offset), |line| format!("line {line}"));
        let mix = Vec::from_iter(own.mix.iter().map(|share| format!("{} {}", grouped(share.count), share.kind)));
        writeln!(out, "  loop         {}at {place}: {}", "  ".repeat(own.depth.min(16) - 1), mix.join(", "))?;
    }
    Ok(())
}
