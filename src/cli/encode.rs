//! `isadex encode`

use std::io::{IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use isadex::amdgpu::asm::program::{Allowance, Content, Product, statement_in};
use isadex::amdgpu::listing::steps;
use isadex::amdgpu::syntax::hex::{write_bytes, write_dwords};
use isadex::amdgpu::{Program, Target};

use super::WrongCall;
use super::assembly::AssemblyArgs;
use super::code::{Input, ModeArgs, kept, target};
use super::output::{print, print_file, save, write_json};
use crate::explorer::Reference;
use crate::explorer::code::{self, Detail, Encoding, Instruction};

#[derive(clap::Args)]
pub(super) struct Args {
    /// A name such as gfx942, a target id, a product or an architecture [default: the program's .amdgcn_target]
    #[arg(long)]
    gpu: Option<String>,
    #[command(flatten)]
    mode: ModeArgs,
    #[arg(long, value_enum, default_value = "bytes", ignore_case = true)]
    format: Format,
    /// Take each line as one instruction on its own, and print exactly one line for it
    #[arg(long, requires = "gpu", conflicts_with_all = ["output", "defined"])]
    each_line: bool,
    /// With JSON, give each instruction's fields
    #[arg(long)]
    explain: bool,
    /// Write to this file, not to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    assembly: AssemblyArgs,
    #[command(flatten)]
    input: Input,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// A line of hex bytes for each instruction: 01 03 00 7e
    Bytes,
    /// A line of little-endian words for each instruction: 7e000301
    Dwords,
    /// Raw machine code
    Binary,
    /// As the REST API answers
    Json,
    /// A relocatable ELF file, for a linker
    Object,
    /// An ELF file that the HIP or HSA runtime can load
    CodeObject,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let wrong = |message: &str| WrongCall(message.into());
    ensure!(!args.explain || args.format == Format::Json, wrong("--explain needs --format json"));
    let is_object = matches!(args.format, Format::Object | Format::CodeObject);
    let (is_file, output) =
        (is_object || args.format == Format::Binary, args.output.as_ref().filter(|path| *path != "-"));
    ensure!(!is_file || !args.each_line, wrong("--each-line prints lines, which this format has none of"));
    ensure!(
        !is_file || output.is_some() || !std::io::stdout().is_terminal(),
        wrong("this format is not for a terminal: give -o FILE, or redirect it")
    );
    let is_input = |path: &PathBuf| {
        path.canonicalize().is_ok_and(|path| args.input.path().and_then(|it| it.canonicalize().ok()) == Some(path))
    };
    ensure!(!output.is_some_and(is_input), wrong("-o names the input, which would be lost"));
    let (catalog, mode) = (args.input.catalog()?, args.mode.mode());
    let detail = Detail { explain: args.explain, ..Detail::default() };
    if let Some(gpu) = args.gpu.as_ref().filter(|_| args.each_line) {
        let target = target(&catalog, gpu, &mode)?;
        return args.input.each_line(|line, out| one_line(&target, line, args.format, detail, out));
    }
    let (reference, gpu) = (kept(Reference::new(catalog)), args.gpu.as_deref());
    // A wrong name is refused before standard input is waited for.
    gpu.map(|gpu| code::target(reference, gpu, &mode)).transpose()?;
    let contents = args.input.contents()?;
    let source = args.input.source(&contents)?;
    let assembly = args.assembly.with(&args.input, &source);
    let target = assembly.target(reference, gpu, &mode)?;
    let product = if is_object { Product::Object } else { Product::Code };
    let program = assembly.assemble(&target, Allowance { keeps_pieces: !is_file, product, ..Allowance::default() })?;
    if args.format != Format::Json {
        assembly.report(&program.notes);
    }
    let object = is_object.then(|| code::object_file(&program, args.format == Format::CodeObject)).transpose()?;
    let write = |out: &mut dyn Write| match args.format {
        Format::Json => write_json(out, &Encoding::new(&target, &program, detail)),
        Format::Bytes | Format::Dwords => write_code(out, &program, args.format),
        _ => out.write_all(object.as_ref().unwrap_or(&program.bytes)),
    };
    match output {
        Some(path) => save(path, write),
        None if is_file => print_file(object.as_ref().unwrap_or(&program.bytes)),
        None => print(write),
    }?;
    Ok(ExitCode::SUCCESS)
}

fn write_hex(bytes: &[u8], format: Format, out: &mut String) {
    if format == Format::Dwords { write_dwords(bytes, out) } else { write_bytes(bytes, out) }
}

fn write_code(out: &mut dyn Write, program: &Program, format: Format) -> std::io::Result<()> {
    const DATA_ON_A_LINE: usize = 16;
    let mut line = String::new();
    for piece in &program.pieces {
        let most = if piece.content == Content::Instruction { usize::MAX } else { DATA_ON_A_LINE };
        for bytes in program.bytes[piece.range()].chunks(most) {
            line.clear();
            write_hex(bytes, format, &mut line);
            line.push('\n');
            out.write_all(line.as_bytes())?;
        }
    }
    Ok(())
}

fn one_line(
    target: &Target,
    line: &str,
    format: Format,
    detail: Detail,
    out: &mut String,
) -> Result<Vec<String>, String> {
    let mut write = |bytes: &[u8]| {
        let first = steps(target, bytes).take(usize::from(format == Format::Json)).next();
        match first {
            Some(step) => *out = serde_json::json!(Instruction::new(target, &step, detail)).to_string(),
            None => write_hex(bytes, format, out),
        }
    };
    let statement = if line.contains([';', '/']) { &line[statement_in(line)] } else { line };
    // Data is what `decode --exact` writes for bytes that text would not give back.
    if statement.starts_with(".long ") || statement.starts_with(".byte ") {
        return target
            .encode_program(statement)
            .map(|program| {
                write(&program.bytes);
                program.notes.into_iter().map(|note| note.message).collect()
            })
            .map_err(|errors| errors[0].message.clone());
    }
    target.encode(statement).map(|encoded| write(encoded.bytes())).map_err(|refusal| refusal.to_string())?;
    Ok(Vec::new())
}
