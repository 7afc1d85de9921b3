//! `isadex decode`

use std::io::{Read, Write};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use isadex::amdgpu::listing::{Style, Writer, steps};
use isadex::amdgpu::syntax::hex::write_data;
use isadex::amdgpu::{Target, Targets};
use isadex::analysis::instruction_mix;
use isadex::catalog::{Catalog, Flag};
use isadex::input;
use isadex::object::{CodeObject, Function};

use super::WrongCall;
use super::code::{Form, Input, ModeArgs, target};
use super::output::{output, print_json, print_notes, printable, refused};
use crate::explorer::Reference;
use crate::explorer::code::{self, Decoding, Detail, Instruction, Kernel, Objects, Selection};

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
        eprintln!(
            "error: {places} no instruction (shown as .long or .byte); `--format json` says why, and `isadex identify` tries other GPUs"
        );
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
    let (catalog, mode) = (args.input.catalog()?, args.mode.mode());
    if let Some(gpu) = args.gpu.as_ref().filter(|_| args.each_line) {
        let (target, mut bytes) = (target(&catalog, gpu, &mode)?, Vec::new());
        return args.input.each_line(|line, out| {
            input::read_line(line, Form::read_as(args.form), &mut bytes).map_err(|error| error.message)?;
            one_instruction(&args, &target, &bytes, out)
        });
    }
    if let (Some(gpu), Some(Form::Binary), Some(style)) = (&args.gpu, args.form, args.style()) {
        let target = target(&catalog, gpu, &mode)?;
        return print(&args, &target, style, "binary", args.input.stream()?);
    }
    let contents = args.input.contents()?;
    if args.form.is_none() && input::is_object_file(&contents) {
        return decode_objects(&args, &catalog, &contents);
    }
    ensure!(args.kernel.is_none(), wrong(NO_KERNELS));
    let named = args.gpu.as_ref().map(|gpu| target(&catalog, gpu, &mode)).transpose()?;
    let Some(pasted) = args.input.plain_code(&contents, args.form) else { return Ok(ExitCode::FAILURE) };
    let (target, guess) = match named {
        Some(target) => (target.into(), None),
        None => code::target_for(&Reference::new(catalog), None, &mode, &pasted.bytes).map_err(refused)?,
    };
    let Some(style) = args.style() else {
        let invalid = steps(&target, &pasted.bytes).filter(|step| !step.decoded.is_valid()).count();
        print_json(&Decoding::new(&target, pasted, guess, args.detail()))?;
        return Ok(if invalid == 0 || args.exact { ExitCode::SUCCESS } else { ExitCode::FAILURE });
    };
    print_notes(&pasted.notes);
    print_notes(guess.map(|guess| guess.verdict() + " `isadex identify` compares the readings."));
    print(&args, &target, style, pasted.read_as, &pasted.bytes[..])
}

fn print(args: &Args, target: &Target, style: Style, read_as: &str, mut code: impl Read) -> Result<ExitCode> {
    let (mut out, mut writer) = (output(), Writer::new(target, style, 0));
    let heading = format!("{}, wave{}; input read as {read_as}", target.gpu(), target.wave());
    if style == Style::Listing {
        writeln!(out, "; {heading}")?
    } else {
        print_notes([heading + "."])
    }
    let (mut buffer, mut held) = (vec![0; 1 << 16], 0);
    loop {
        let read = code.read(&mut buffer[held..])?;
        let used = writer.write(&buffer[..held + read], read == 0, &mut out)?;
        buffer.copy_within(used..held + read, 0);
        held = held + read - used;
        if read == 0 {
            out.flush()?;
            return Ok(args.status(writer.invalid));
        }
    }
}

fn one_instruction(args: &Args, target: &Target, bytes: &[u8], out: &mut String) -> Result<(), String> {
    let step = steps(target, bytes).next().ok_or("there are no bytes on this line")?;
    if !step.decoded.is_valid() && args.exact && args.style().is_some() {
        write_data(bytes, out);
    } else if !step.decoded.is_valid() {
        return Err(step.decoded.notes().join(" "));
    } else if step.bytes.len() < bytes.len() {
        return Err(format!("`{}` takes {} bytes, and the line has {}", step.text(), step.bytes.len(), bytes.len()));
    } else {
        match args.style() {
            None => *out = serde_json::json!(Instruction::new(target, &step, args.detail())).to_string(),
            Some(Style::Exact) => step.decoded.write_exact_text(out),
            Some(_) => step.decoded.write_text(out),
        }
    }
    Ok(())
}

fn decode_objects(args: &Args, catalog: &Catalog, file: &[u8]) -> Result<ExitCode> {
    let decoders = Targets::new(catalog.clone());
    let selection =
        Selection::new(&decoders, file, u64::MAX, args.gpu.as_deref(), args.kernel.as_deref()).map_err(refused)?;
    let mode = args.mode.mode();
    let Some(style) = args.style() else {
        let decode = |object: &CodeObject, function: &Function| {
            Ok(Some((selection.target(object, function, &mode)?, args.detail())))
        };
        print_json(&Objects::read(file, u64::MAX, &selection, decode).map_err(refused)?)?;
        return Ok(ExitCode::SUCCESS);
    };
    // Plain text could not show where one GPU's code ends and the next one's starts.
    let targets = printable(&Vec::from_iter(selection.targets.iter().cloned()).join(", "));
    let flag = if selection.stands_in() { "--gpu ITS_NAME=GPU" } else { "--gpu" };
    ensure!(
        style == Style::Listing || selection.targets.len() <= 1,
        WrongCall(format!("the file has code for {targets}: choose one with {flag}"))
    );
    let (mut out, mut invalid, mut said) = (output(), 0, std::collections::HashSet::new());
    input::read_objects(file, |object| {
        let notes: Vec<_> = selection.notes(&object).iter().map(|note| printable(note)).collect();
        for function in
            object.functions.iter().filter(|function| selection.has_object(&object) && selection.has_function(function))
        {
            if selection.passes_over(&object) {
                print_notes(notes.iter().filter(|note| said.insert(note.to_string())));
                break;
            }
            let target = selection.target(&object, function, &mode).map_err(refused)?;
            let setting =
                format!("{}, wave{}", printable(object.target.as_deref().unwrap_or(target.gpu())), target.wave());
            let heading = (style != Style::Listing).then(|| format!("{setting}; input read as a code object."));
            print_notes(heading.iter().chain(&notes).filter(|note| said.insert(note.to_string())));
            if style == Style::Listing {
                print_heading(&mut out, &target, &setting, function)?;
            }
            // A whole object's text has what lies between functions too, so that it encodes to the whole section.
            let [header, padding] =
                if style != Style::Listing && args.kernel.is_none() { function.around } else { [&[][..]; 2] };
            print_gap(&mut out, &target, header, style)?;
            let mut writer = Writer::new(&target, style, function.address);
            writer.write(function.code, true, &mut out)?;
            invalid += writer.invalid;
            print_gap(&mut out, &target, padding, style)?;
        }
        anyhow::Ok(())
    })?;
    out.flush()?;
    Ok(args.status(invalid))
}

/// What lies between functions. Text has the padding, less runs of zeros, as llvm-objdump has; exact text has every byte.
fn print_gap(out: &mut impl Write, target: &Target, gap: &[u8], style: Style) -> std::io::Result<()> {
    let mut line = String::new();
    let is_zero = |index: usize| gap.chunks(4).nth(index).is_some_and(|dword| dword == [0; 4]);
    for (index, dword) in gap.chunks(4).enumerate() {
        let decoded = target.decode(dword);
        let is_lone_zero = is_zero(index) && !is_zero(index.wrapping_sub(1)) && !is_zero(index + 1);
        match decoded.instruction() {
            Some(it) if it.flags().has(Flag::Padding) && decoded.is_canonical() => decoded.write_text(&mut line),
            _ if style == Style::Exact => write_data(dword, &mut line),
            _ if is_lone_zero => decoded.write_text(&mut line),
            _ => continue,
        }
        writeln!(out, "{line}")?;
        line.clear();
    }
    Ok(())
}

fn print_heading(out: &mut impl Write, target: &Target, setting: &str, function: &Function) -> std::io::Result<()> {
    let kernel = Kernel::new(function);
    let figures = [
        (kernel.vgprs, "VGPRs"),
        (kernel.agprs.filter(|&count| count > 0), "AGPRs"),
        (kernel.sgprs, "SGPRs"),
        (kernel.lds_bytes, "bytes of LDS"),
        (kernel.scratch_bytes, "bytes of scratch"),
    ];
    let figures: String =
        figures.iter().filter_map(|(figure, unit)| Some(format!(", {} {unit}", (*figure)?))).collect();
    let mix: Vec<_> =
        instruction_mix(target, function.code).iter().map(|share| format!("{} {}", share.count, share.kind)).collect();
    writeln!(out, "\n; {}\n; {setting}{figures}\n; {}", printable(&kernel.demangled), mix.join(", "))?;
    writeln!(out, "{}:", printable(&kernel.name))
}
