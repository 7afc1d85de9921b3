//! `isadex decode`

use std::io::Read;
use std::num::NonZeroUsize;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use isadex::amdgpu::Target;
use isadex::amdgpu::listing::{Style, steps};
use isadex::catalog::EMBEDDED;
use isadex::input::{self, Opened};
use isadex::object::{CodeObject, Function};

use super::WrongCall;
use super::code::{Form, Input, ModeArgs, kept, target};
use super::output::{Words, print, print_from, print_json, print_notes, say};
use crate::explorer::Reference;
use crate::explorer::code::{self, Decoding, Detail, Instruction, Objects, Selection, text};

#[derive(clap::Args)]
pub(super) struct Args {
    /// A name such as gfx942, a target id, a product or an architecture; `A=B` reads a file's code for A as B's [default: the file's, or the likeliest]
    #[arg(long)]
    gpu: Option<String>,
    #[command(flatten)]
    mode: ModeArgs,
    /// What the input is [default: worked out from it]
    #[arg(long = "as", value_name = "FORM", value_enum, ignore_case = true)]
    form: Option<Form>,
    /// [default: listing]
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<Format>,
    /// Print text that encodes back to the very bytes that came in
    #[arg(long)]
    exact: bool,
    /// Take each line as one instruction on its own, and print exactly one line for it
    #[arg(long, requires = "gpu", conflicts_with = "kernel")]
    each_line: bool,
    /// Of a code object, only this kernel: its symbol, its demangled name, or else part of one
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// With `--format source`, which of a file's code objects, counted from 1 among those that are chosen
    #[arg(long, value_name = "N")]
    object: Option<NonZeroUsize>,
    /// With JSON, give each instruction's fields
    #[arg(long)]
    explain: bool,
    #[command(flatten)]
    input: Input,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// Offsets, dwords, labels and text
    Listing,
    /// Only instructions, one a line
    Text,
    /// As the REST API answers
    Json,
    /// A whole code object as assembly that `encode` builds again
    Source,
}

impl Args {
    /// `None` for JSON.
    fn style(&self) -> Option<Style> {
        match self.format {
            Some(Format::Json) => None,
            _ if self.exact => Some(Style::Exact),
            Some(Format::Text) => Some(Style::Text),
            _ => Some(Style::Listing),
        }
    }

    fn detail(&self) -> Detail {
        Detail { explain: self.explain, exact: self.exact, ..Detail::default() }
    }

    /// Junk is wrong input, unless the caller asked for whatever the bytes are.
    fn status(&self, invalid: usize) -> ExitCode {
        if invalid == 0 || self.exact {
            return ExitCode::SUCCESS;
        }
        let places = if invalid == 1 { "1 place holds".into() } else { format!("{invalid} places hold") };
        let why = if self.style().is_some() { "`--format json` says why" } else { "`notes` say why" };
        say(format_args!(
            "error: {places} no instruction (shown as .long or .byte); {why}, and `isadex identify` tries other GPUs"
        ));
        ExitCode::FAILURE
    }
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let wrong = |message: &str| WrongCall(message.into());
    ensure!(!args.explain || args.style().is_none(), wrong("--explain needs --format json"));
    ensure!(!args.exact || args.format != Some(Format::Listing), wrong("--exact prints text, not a listing"));
    ensure!(!args.each_line || args.form != Some(Form::Binary), wrong("--each-line reads lines of hex, not binary"));
    const NO_KERNELS: &str = "--kernel needs a code object, a bundle or a library, read without --as";
    ensure!(args.kernel.is_none() || args.form.is_none(), wrong(NO_KERNELS));
    let is_source = args.format == Some(Format::Source);
    const NO_SOURCE: &str =
        "--format source needs a code object, a bundle or a library, read without --as or --each-line";
    ensure!(!is_source || args.form.is_none() && !args.each_line, wrong(NO_SOURCE));
    ensure!(is_source || args.object.is_none(), wrong("--object needs --format source"));
    let (catalog, mode) = (args.input.catalog()?, args.mode.mode());
    if let Some(gpu) = args.gpu.as_ref().filter(|_| args.each_line) {
        let (target, mut bytes) = (target(&catalog, gpu, &mode)?, Vec::new());
        return args.input.each_line(|line, out| {
            input::read_line(line, Form::read_as(args.form), &mut bytes).map_err(|error| error.message)?;
            let notes = text::write_instruction(out, &target, args.style().unwrap_or(Style::Text), &bytes)?;
            let Some(step) = args.style().is_none().then(|| steps(&target, &bytes).next()).flatten() else {
                return Ok(notes);
            };
            *out = serde_json::json!(Instruction::new(&target, &step, args.detail())).to_string();
            Ok(Vec::new())
        });
    }
    if let (Some(gpu), Some(Form::Binary), Some(style)) = (&args.gpu, args.form, args.style()) {
        return print_code(&args, kept(target(&catalog, gpu, &mode)?), style, "binary", args.input.stream()?);
    }
    let (contents, reference) = (args.input.contents()?, kept(Reference::new(catalog)));
    let file = match args.input.open(&contents, args.form)? {
        Opened::Objects(file) => return decode_objects(&args, reference, &file),
        file => file,
    };
    ensure!(args.kernel.is_none(), wrong(NO_KERNELS));
    ensure!(!is_source, wrong(NO_SOURCE));
    let mut pasted = args.input.plain_code(file, args.form)?;
    let (target, guess) = code::target_for(reference, args.gpu.as_deref(), &mode, &mut pasted)?;
    args.gpu.iter().for_each(|gpu| super::code::note_own_name(gpu, &target));
    let Some(style) = args.style() else {
        let invalid = invalid_in(&target, &pasted.bytes);
        print_json(&Decoding::new(&target, pasted, guess, args.detail()))?;
        return Ok(args.status(invalid));
    };
    print_notes(&pasted.notes);
    print_notes(guess.map(|guess| guess.verdict() + " `isadex identify` compares the readings."));
    print_code(&args, &target, style, pasted.read_as, &pasted.bytes[..])
}

fn invalid_in(target: &Target, code: &[u8]) -> usize {
    target.decode_all(code).filter(|decoded| !decoded.is_valid()).count()
}

fn print_code(args: &Args, target: &Target, style: Style, read_as: &str, code: impl Read) -> Result<ExitCode> {
    let heading = format!("{}, wave{}; input read as {read_as}", target.gpu(), target.wave());
    // Bare code has no names but the catalog's.
    let words = if std::ptr::eq(target.catalog().bytes(), EMBEDDED) { Words::Own } else { Words::Any };
    let invalid = print_from(words, |out| {
        if style == Style::Listing {
            writeln!(out, "; {heading}")?
        } else {
            print_notes([heading + "."])
        }
        text::write_code(out, target, style, code)
    })?;
    Ok(args.status(invalid))
}

fn decode_objects(args: &Args, reference: &Reference, file: &[u8]) -> Result<ExitCode> {
    let selection = Selection::new(&reference.targets, file, u64::MAX, args.gpu.as_deref(), args.kernel.as_deref())?;
    if args.format == Some(Format::Source) {
        let source = code::source(reference, file, &selection, args.object)?;
        print_notes(
            source
                .contains("; fixed: ")
                .then_some("Some distances stay numbers, so a rebuild that moves anything is refused."),
        );
        return print(|out| out.write_all(source.as_bytes())).map(|()| ExitCode::SUCCESS);
    }
    let mode = args.mode.mode();
    let Some(style) = args.style() else {
        let mut invalid = 0;
        let decode = |object: &CodeObject, function: &Function| {
            let target = selection.target(object, function, &mode)?;
            invalid += invalid_in(&target, function.code);
            Ok(Some((target, args.detail())))
        };
        print_json(&Objects::read(file, u64::MAX, &selection, decode)?)?;
        return Ok(args.status(invalid));
    };
    // Plain text could not show where one GPU's code ends and the next one's starts.
    let targets = Vec::from_iter(selection.targets.iter().cloned()).join(", ");
    let flag = if selection.stands_in() { "--gpu ITS_NAME=GPU" } else { "--gpu" };
    ensure!(
        style == Style::Listing || selection.targets.len() <= 1,
        WrongCall(format!("the file has code for {targets}: choose one with {flag}"))
    );
    let note = |note: &str| print_notes([note]);
    Ok(args.status(print(|out| text::write_objects::<anyhow::Error>(out, file, &selection, &mode, style, &note))?))
}
