//! `isadex locate`

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use isadex::analysis::Located;
use isadex::input::Opened;
use isadex::object::FileError;

use super::WrongCall;
use super::assembly::KernelArgs;
use super::code::Input;
use super::lookup::Output;
use super::output::{print, print_json, print_notes};
use super::state::StateArg;
use crate::explorer::Reference;
use crate::explorer::code::checking;
use crate::explorer::code::text::one_line;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A code object, a bundle, a library or a program
    object: PathBuf,
    /// An address in hex, in the file or as the GPU ran it, or a name and an offset such as gemm+0x1c
    #[arg(required_unless_present = "dump", conflicts_with = "dump")]
    pc: Option<String>,
    /// What rocgdb, the ROCr debug agent or umr printed; `-` is standard input
    #[arg(long, value_name = "FILE")]
    dump: Option<PathBuf>,
    /// Where the code object was loaded [default: the dump's, or the only one that fits]
    #[arg(long, value_name = "ADDRESS")]
    load_address: Option<String>,
    #[command(flatten)]
    kernels: KernelArgs,
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Output,
    #[command(flatten)]
    state: StateArg,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let (object, dump) =
        (Input::at(&args.object, &args.state), args.dump.as_ref().map(|path| Input::at(path, &args.state)));
    ensure!(
        object.path().is_some() || dump.as_ref().is_none_or(|it| it.path().is_some()),
        WrongCall("only one file can be standard input".into())
    );
    let dump =
        dump.map(|dump| dump.contents().and_then(|contents| Ok(dump.source(&contents)?.into_owned()))).transpose()?;
    let stops = checking::stops(args.pc.as_deref(), dump.as_deref(), args.load_address.as_deref())?;
    let (reference, contents, mode) = (Reference::new(object.catalog()?), object.contents()?, args.kernels.mode.mode());
    let Opened::Objects(file) = object.open(&contents, None)? else {
        return Err(FileError::UnknownFormat).with_context(|| format!("cannot read {}", object.name()));
    };
    let found = checking::locate(args.kernels.choice(&reference, &mode), &file, &stops)?;
    if matches!(args.format, Output::Json) {
        print_json(&found)?;
    } else {
        print(|out| found.locations.iter().enumerate().try_for_each(|(index, it)| write_location(out, it, index > 0)))?;
        print_notes(&found.notes);
    }
    Ok(ExitCode::SUCCESS)
}

fn write_location(out: &mut dyn Write, found: &Located, follows_another: bool) -> io::Result<()> {
    let pc = found.pc.as_ref().map(|pc| format!("{pc} is ")).unwrap_or_default();
    let gap = if follows_another { "\n" } else { "" };
    writeln!(out, "{gap}{pc}{} + {:#x} ({})", one_line(&found.demangled), found.offset, found.gpu)?;
    for (index, frame) in found.source.iter().enumerate() {
        let numbers = String::from_iter(frame.line.into_iter().chain(frame.column).map(|number| format!(":{number}")));
        let function = frame.function.as_ref().map(|name| format!(" in {name}")).unwrap_or_default();
        let place = format!("{}{numbers}{function}", frame.file.as_deref().unwrap_or("a file that is not named"));
        writeln!(out, "  {} {}", if index == 0 { "at" } else { "inlined at" }, one_line(&place))?;
    }
    writeln!(out)?;
    for line in &found.context {
        writeln!(
            out,
            "{} {:06x}: {:27} {}",
            if line.at_pc { "=>" } else { "  " },
            line.address,
            line.dwords,
            line.text
        )?;
    }
    found.notes.iter().try_for_each(|note| writeln!(out, "note: {note}"))
}
