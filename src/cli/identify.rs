//! `isadex identify`

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use isadex::amdgpu::Mode;
use isadex::analysis::Identified;
use isadex::input::Opened;

use super::code::{Form, Input};
use super::lookup::Output;
use super::output::{print, print_json, print_notes};
use crate::explorer::{Reference, code};

#[derive(clap::Args)]
pub(super) struct Args {
    /// What the input is [default: worked out from it]
    #[arg(long = "as", value_name = "FORM", value_enum, ignore_case = true)]
    form: Option<Form>,
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Output,
    #[command(flatten)]
    input: Input,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let (reference, contents) = (Reference::new(args.input.catalog()?), args.input.contents()?);
    let pasted = match args.input.open(&contents, args.form)? {
        Opened::Objects(file) => code::first_code(&file)?,
        file => {
            let mut pasted = args.input.plain_code(file, args.form)?;
            pasted.notes.insert(0, format!("The input was read as {}.", pasted.read_as));
            pasted
        }
    };
    let mut ranking = code::identify(&reference, &pasted.bytes, &Mode::default())?;
    ranking.notes.splice(..0, pasted.notes);
    if matches!(args.format, Output::Json) {
        print_json(&ranking)?
    } else {
        print_notes(&ranking.notes);
        print(|out| write_ranking(out, &ranking))?
    }
    Ok(ExitCode::SUCCESS)
}

fn write_ranking(out: &mut dyn Write, ranking: &Identified) -> std::io::Result<()> {
    const WITH_DIFFERENCES: usize = 5;
    writeln!(out, " valid  invalid  unusual  GPUs, likeliest first")?;
    for (rank, candidate) in ranking.items.iter().enumerate() {
        writeln!(
            out,
            "{:6}  {:7}  {:7}  {}",
            candidate.valid,
            candidate.invalid,
            candidate.unusual,
            candidate.gpus.join(" ")
        )?;
        for difference in candidate.differences.iter().take(if rank < WITH_DIFFERENCES { 2 } else { 0 }) {
            let instead = difference.instead_of.as_ref().map(|text| format!("  ; not {text}")).unwrap_or_default();
            writeln!(out, "{:28}{:06x}: {}{instead}", "", difference.offset, difference.text)?;
        }
    }
    Ok(())
}
