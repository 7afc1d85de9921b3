//! `isadex kernels`

use std::collections::HashSet;
use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use isadex::amdgpu::Targets;
use isadex::input;
use isadex::object::{CodeObject, Function, demangle};
use rustc_hash::FxHashMap;

use super::code::Input;
use super::lookup::Output;
use super::output::{output, print_json, print_notes, printable, refused};
use crate::explorer::code::{Objects, Selection};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Only this GPU's code objects
    #[arg(long)]
    gpu: Option<String>,
    /// Only this kernel: its symbol, its demangled name, or else part of one
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// Print symbols as the file has them
    #[arg(long)]
    mangled: bool,
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Output,
    #[command(flatten)]
    input: Input,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let (targets, file) = (Targets::new(args.input.catalog()?), args.input.contents()?);
    let selection =
        Selection::new(&targets, &file, u64::MAX, args.gpu.as_deref(), args.kernel.as_deref()).map_err(refused)?;
    if matches!(args.format, Output::Json) {
        print_json(&Objects::read(&file, u64::MAX, &selection, |_, _| Ok(None)).map_err(refused)?)?;
        return Ok(ExitCode::SUCCESS);
    }
    let (mut out, mut said, mut gap) = (output(), HashSet::new(), "");
    let mut names = Names { mangled: args.mangled, known: FxHashMap::default() };
    input::read_objects(&file, |object| {
        let is_wanted = |function: &&Function| selection.has_object(&object) && selection.has_function(function);
        let functions: Vec<_> = object.functions.iter().filter(is_wanted).collect();
        if !functions.is_empty() {
            print_notes(
                selection
                    .notes(&object)
                    .iter()
                    .filter(|note| said.insert(note.to_string()))
                    .map(|note| printable(note)),
            );
            write!(out, "{}", std::mem::replace(&mut gap, "\n"))?;
            print_object(&mut out, &object, &functions, &mut names)?;
        }
        anyhow::Ok(())
    })?;
    print_notes(gap.is_empty().then(|| format!("{} has no kernels.", args.input.name())));
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

/// A library repeats its symbols for each GPU, and demangling is most of the work.
struct Names {
    mangled: bool,
    known: FxHashMap<String, String>,
}

impl Names {
    fn shown(&mut self, symbol: &str) -> &str {
        const REMEMBERED: usize = 8192;
        if !self.known.contains_key(symbol) {
            if self.known.len() == REMEMBERED {
                self.known.clear();
            }
            let readable = if self.mangled { None } else { demangle(symbol) };
            self.known.insert(symbol.to_owned(), printable(readable.as_deref().unwrap_or(symbol)));
        }
        &self.known[symbol]
    }
}

fn print_object(
    out: &mut impl Write,
    object: &CodeObject,
    functions: &[&Function],
    names: &mut Names,
) -> std::io::Result<()> {
    let count = functions.iter().filter(|function| function.is_kernel).count();
    let version = object.version.map(|version| format!(", code object v{version}")).unwrap_or_default();
    let target = printable(object.target.as_deref().unwrap_or("no GPU named"));
    writeln!(out, "{target}{version}, {count} kernel{}", if count == 1 { "" } else { "s" })?;
    writeln!(out, "   bytes    wave   VGPRs   AGPRs   SGPRs     LDS scratch  name")?;
    for function in functions {
        let (used, size, wave) = (function.resources, Some(function.code.len() as u64), function.wave.map(u64::from));
        for figure in [size, wave, used.vgprs, used.agprs, used.sgprs, used.lds_bytes, used.scratch_bytes] {
            match figure {
                Some(figure) => write!(out, " {figure:7}")?,
                None => write!(out, "       -")?,
            }
        }
        let name = names.shown(&function.name);
        writeln!(out, "  {name}{}", if function.is_kernel { "" } else { "  (not a kernel)" })?;
    }
    Ok(())
}
