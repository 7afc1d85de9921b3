//! `isadex identify`

use std::io::Write;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use isadex::amdgpu::{Mode, Targets};
use isadex::analysis::{Identified, identify};
use isadex::input;
use isadex::limits::IDENTIFY_BYTES;

use super::code::{Form, Input};
use super::lookup::Output;
use super::output::{output, print_json, print_notes, printable};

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
    let (targets, contents) = (Targets::new(args.input.catalog()?), args.input.contents()?);
    let (code, notes) = if args.form.is_none() && input::is_object_file(&contents) {
        first_object(&contents)?
    } else {
        let Some(pasted) = args.input.plain_code(&contents, args.form) else { return Ok(ExitCode::FAILURE) };
        (pasted.bytes, [format!("The input was read as {}.", pasted.read_as)].into_iter().chain(pasted.notes).collect())
    };
    ensure!(!code.is_empty(), "{} holds no code", args.input.name());
    let mut ranking = identify(&targets, &code, &Mode::default())?;
    ranking.notes.splice(..0, notes);
    if matches!(args.format, Output::Json) {
        print_json(&ranking)?
    } else {
        print(&ranking)?
    }
    Ok(ExitCode::SUCCESS)
}

/// The start of the first code object's code, and what the headers say.
fn first_object(file: &[u8]) -> Result<(Vec<u8>, Vec<String>)> {
    let (mut code, mut targets) = (Vec::new(), Vec::new());
    input::read_objects(file, |object| {
        if code.is_empty() {
            code.extend(object.functions.iter().flat_map(|function| function.code).take(2 * IDENTIFY_BYTES));
        }
        let target = printable(object.target.as_deref().unwrap_or("no GPU"));
        targets.extend((!targets.contains(&target)).then_some(target));
        anyhow::Ok(())
    })?;
    Ok((code, vec![format!("The file's headers name {}. Its first code object is ranked here.", targets.join(", "))]))
}

fn print(ranking: &Identified) -> std::io::Result<()> {
    const WITH_DIFFERENCES: usize = 5;
    print_notes(&ranking.notes);
    let mut out = output();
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
    out.flush()
}
