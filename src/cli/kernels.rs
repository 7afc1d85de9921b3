//! `isadex kernels`

use std::collections::HashSet;
use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use isadex::object::{CodeObject, Function, Module, demangle, read_objects};
use rustc_hash::FxHashMap;

use super::assembly::{AssemblyArgs, KernelArgs};
use super::code::Input;
use super::lookup::Output;
use super::output::{print, print_json, print_notes};
use crate::explorer::Reference;
use crate::explorer::code::text::one_line;
use crate::explorer::code::{Build, Objects, object_file};

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    kernels: KernelArgs,
    /// Print symbols as the file has them
    #[arg(long)]
    mangled: bool,
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Output,
    #[command(flatten)]
    assembly: AssemblyArgs,
    #[command(flatten)]
    input: Input,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let (reference, contents) = (Reference::new(args.input.catalog()?), args.input.contents()?);
    let mode = args.kernels.mode.mode();
    let choice = args.kernels.choice(&reference, &mode);
    let file = match args.assembly.build(&args.input, &contents, choice)?.0 {
        Build::Objects(file) => file,
        Build::Program(_, program) => object_file(&program, false)?.into(),
        Build::Bare(target, code, notes) => {
            print_notes(notes);
            Module::of_code(target.platform(), code).relocatable().into()
        }
    };
    let (selection, _) = choice.select(&file)?;
    if matches!(args.format, Output::Json) {
        print_json(&Objects::read(&file, u64::MAX, &selection, |_, _| Ok(None))?)?;
        return Ok(ExitCode::SUCCESS);
    }
    let (mut said, mut gap) = (HashSet::new(), "");
    let mut names = Names { mangled: args.mangled, known: FxHashMap::default() };
    print(|out| {
        read_objects(&file, |object| {
            let functions = selection.functions(&object);
            if !functions.is_empty() {
                print_notes(selection.notes(&object).iter().filter(|note| said.insert(note.to_string())));
                write!(out, "{}", std::mem::replace(&mut gap, "\n"))?;
                print_object(out, &object, &functions, &mut names)?;
            }
            anyhow::Ok(())
        })
    })?;
    print_notes(gap.is_empty().then(|| format!("{} has no kernels.", args.input.name())));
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
            self.known.insert(symbol.to_owned(), one_line(readable.as_deref().unwrap_or(symbol)));
        }
        &self.known[symbol]
    }
}

fn print_object(
    out: &mut dyn Write,
    object: &CodeObject,
    functions: &[&Function],
    names: &mut Names,
) -> std::io::Result<()> {
    let count = functions.iter().filter(|function| function.is_kernel).count();
    let version = object.version.map(|version| format!(", code object v{version}")).unwrap_or_default();
    let target = one_line(object.target.as_deref().unwrap_or("no GPU named"));
    let member = object.member.as_ref().map(|member| format!(", in {}", one_line(member))).unwrap_or_default();
    writeln!(out, "{target}{version}{member}, {count} kernel{}", if count == 1 { "" } else { "s" })?;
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
        let alias = if function.is_alias { "  (alias)" } else { "" };
        writeln!(out, "  {name}{alias}{}", if function.is_kernel { "" } else { "  (not a kernel)" })?;
    }
    Ok(())
}
