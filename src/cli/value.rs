//! `isadex value`

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;

use super::WrongCall;
use super::lookup::{Output, gpu_argument};
use super::output::{print, print_json, print_notes};
use super::state::StateArg;
use crate::explorer::values::{Reading, Value};
use crate::explorer::{Error, Reference};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The GPU that the value is from: gfx942, MI300X, cdna3
    #[arg(long)]
    gpu: String,
    /// A register (status, mode, trapsts, hw_id and more), an immediate (waitcnt, depctr, delay_alu, sendmsg, hwreg),
    /// buffer, sampler, or rsrc1 to rsrc3
    name: String,
    /// 0x1f, 31 or 0b11111. A descriptor is four dwords, the lowest first
    #[arg(required = true, allow_negative_numbers = true)]
    number: Vec<String>,
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Output,
    #[command(flatten)]
    state: StateArg,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let reference = Reference::new(args.state.catalog()?);
    let gpu = gpu_argument(&reference, &args.gpu)?;
    let kind = reference.find_value_kind(&args.name, Some(gpu)).map_err(|error| WrongCall(error.with_hint()))?;
    let reading = Reading::new(kind, &args.number.join(" ")).map_err(|error| Error::unprocessable(error.message))?;
    let value = reference.value(&reading, gpu)?;
    match args.format {
        Output::Text => {
            print(|out| write_text(out, &value))?;
            print_notes(&value.notes);
        }
        Output::Json => print_json(&value)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn write_text(out: &mut dyn Write, value: &Value) -> std::io::Result<()> {
    writeln!(out, "{} {} on {}: {}\n", value.name, value.value, value.gpu, value.text)?;
    let shown = || value.bit_fields.iter().filter(|field| !field.is_ignored || field.value != 0);
    let rows = Vec::from_iter(shown().map(|field| [field.bits_text(), field.name.clone(), field.value_text()]));
    let [bits_width, name_width, value_width] =
        [0, 1, 2].map(|it| rows.iter().map(|row| row[it].len()).max().unwrap_or(0));
    for ([bits, name, number], field) in rows.iter().zip(shown()) {
        writeln!(out, "{bits:>bits_width$}  {name:name_width$}  {number:value_width$}  {}", field.meaning)?;
    }
    Ok(())
}
