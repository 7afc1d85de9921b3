//! `isadex encode`

use std::io::{IsTerminal, Write};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use isadex::amdgpu::asm::program::{Allowance, Content, statement_in};
use isadex::amdgpu::listing::steps;
use isadex::amdgpu::syntax::hex::{write_bytes, write_dwords};
use isadex::amdgpu::{Program, Target};

use super::WrongCall;
use super::code::{Input, ModeArgs, target};
use super::output::{print, print_file, print_json};
use crate::explorer::code::{Detail, Encoding, Instruction};

#[derive(clap::Args)]
pub(super) struct Args {
    /// A name such as gfx942, a target id, a product or an architecture
    #[arg(long)]
    gpu: String,
    #[command(flatten)]
    mode: ModeArgs,
    #[arg(long, value_enum, default_value = "bytes", ignore_case = true)]
    format: Format,
    /// Take each line as one instruction on its own, and print exactly one line for it
    #[arg(long)]
    each_line: bool,
    /// With JSON, give each instruction's fields
    #[arg(long)]
    explain: bool,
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
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let wrong = |message: &str| WrongCall(message.into());
    ensure!(!args.explain || args.format == Format::Json, wrong("--explain needs --format json"));
    if args.format == Format::Binary {
        ensure!(!args.each_line, wrong("--each-line prints lines, which --format binary has none of"));
        ensure!(
            !std::io::stdout().is_terminal(),
            wrong("--format binary is not for a terminal: redirect it to a file")
        );
    }
    let target = target(&args.input.catalog()?, &args.gpu, &args.mode.mode())?;
    let detail = Detail { explain: args.explain, ..Detail::default() };
    if args.each_line {
        return args.input.each_line(|line, out| one_line(&target, line, args.format, detail, out));
    }
    let contents = args.input.contents()?;
    let allowance = Allowance { keeps_pieces: args.format != Format::Binary, ..Allowance::default() };
    let source = args.input.source(&contents)?;
    let program = args.input.assemble(&target, &source, allowance)?;
    if args.format == Format::Json {
        print_json(&Encoding::new(&target, &program, detail))?;
    } else {
        args.input.report(&source, &program.notes);
        if args.format == Format::Binary {
            print_file(&program.bytes)
        } else {
            print(|out| write_code(out, &program, args.format))
        }?;
    }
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
