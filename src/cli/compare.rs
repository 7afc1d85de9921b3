//! `isadex compare`

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use isadex::analysis::{Comparison, Figures};
use isadex::object::demangle;

use super::WrongCall;
use super::assembly::{AssemblyArgs, KernelArgs};
use super::code::Input;
use super::lookup::Output;
use super::output::{print, print_json, print_notes};
use super::state::StateArg;
use crate::explorer::Reference;
use crate::explorer::code::checking;
use crate::explorer::code::text::one_line;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Assembly, or whatever `decode` reads; `-` is standard input
    old: PathBuf,
    new: PathBuf,
    #[command(flatten)]
    kernels: KernelArgs,
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Output,
    #[command(flatten)]
    assembly: AssemblyArgs,
    #[command(flatten)]
    state: StateArg,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let [old, new] = [&args.old, &args.new].map(|path| Input::at(path, &args.state));
    ensure!(old.path().or(new.path()).is_some(), WrongCall("only one file can be standard input".into()));
    let (reference, mode) = (Reference::new(old.catalog()?), args.kernels.mode.mode());
    let (choice, contents) = (args.kernels.choice(&reference, &mode), [old.contents()?, new.contents()?]);
    let builds =
        [args.assembly.build(&old, &contents[0], choice)?.0, args.assembly.build(&new, &contents[1], choice)?.0];
    let compared = checking::compare(choice, builds.each_ref())?;
    if matches!(args.format, Output::Json) {
        return print_json(&compared).map(|()| ExitCode::SUCCESS);
    }
    print_notes(&compared.notes);
    print(|out| {
        compared.kernels.iter().filter(|it| it.status != "same").try_for_each(|kernel| write_kernel(out, kernel))?;
        let count = |status| format!("{} {status}", compared.kernels.iter().filter(|it| it.status == status).count());
        writeln!(out, "{}", ["changed", "added", "removed", "same"].map(count).join(", "))
    })?;
    Ok(ExitCode::SUCCESS)
}

fn write_kernel(out: &mut dyn Write, kernel: &Comparison) -> io::Result<()> {
    let name = one_line(&demangle(&kernel.name).unwrap_or_else(|| kernel.name.clone()));
    writeln!(out, "{name} ({}): {}", kernel.gpu, kernel.status)?;
    if let [Some(old), Some(new)] = [&kernel.old, &kernel.new].map(|side| side.as_ref().map(Figures::rows)) {
        let only_new = new.iter().filter(|row| old.iter().all(|known| known.0 != row.0));
        for &(name, _) in old.iter().chain(only_new) {
            let [before, after] =
                [&old, &new].map(|rows| rows.iter().find(|row| row.0 == name).map_or(Some(0), |row| row.1));
            let change = before
                .zip(after)
                .filter(|(a, b)| a != b)
                .map(|(a, b)| format!("  {:+}", i128::from(b) - i128::from(a)));
            let shown = |figure: Option<u64>| figure.map_or("-".into(), |figure| figure.to_string());
            if before.max(after) > Some(0) {
                writeln!(out, "  {name:25}{:>8}{:>8}{}", shown(before), shown(after), change.unwrap_or_default())?;
            }
        }
    }
    kernel.diff.iter().try_for_each(|line| writeln!(out, "{line}"))?;
    writeln!(out)
}
