//! What the commands that take code share: their flags and their input.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::builder::TypedValueParser;
use isadex::amdgpu::asm::program::Allowance;
use isadex::amdgpu::{Diagnostic, Mode, Program, Target};
use isadex::catalog::Catalog;
use isadex::input::{self, Pasted, ReadAs};
use isadex::limits::PROGRAM_EXPANSION_BYTES;
use memmap2::Mmap;

use super::output::{output, print_notes};
use super::{WrongCall, report};
use crate::explorer::code;

#[derive(clap::Args)]
pub(super) struct Input {
    /// The file to read; standard input without it, or with `-`
    file: Option<PathBuf>,
    /// Use the catalog in this state folder, not the embedded one
    #[arg(long, value_name = "DIR")]
    state: Option<PathBuf>,
}

#[derive(clap::Args)]
pub(super) struct ModeArgs {
    /// The wave size [default: llvm-mc's, or a code object's own]
    #[arg(long, value_name = "N", value_parser = wave_size())]
    wave: Option<u8>,
    /// As llvm-mc's -mattr: +real-true16,+wavefrontsize64
    #[arg(long, value_name = "LIST", allow_hyphen_values = true)]
    features: Vec<String>,
}

pub(super) fn wave_size() -> impl TypedValueParser<Value = u8> {
    clap::builder::PossibleValuesParser::new(["32", "64"]).map(|size| if size == "32" { 32 } else { 64 })
}

impl ModeArgs {
    pub fn mode(&self) -> Mode {
        code::mode(self.wave, &self.features.join(","))
    }
}

/// What to take the input for.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum Form {
    /// Hex digits in memory order
    Bytes,
    /// Hex digits as little-endian 32-bit words
    Dwords,
    /// Raw machine code
    Binary,
}

impl Form {
    pub fn read_as(form: Option<Self>) -> Option<ReadAs> {
        match form? {
            Self::Bytes => Some(ReadAs::Bytes),
            Self::Dwords => Some(ReadAs::Dwords),
            Self::Binary => None,
        }
    }
}

pub(super) enum Contents {
    Mapped(Mmap),
    Read(Vec<u8>),
}

impl Deref for Contents {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Mapped(map) => map,
            Self::Read(bytes) => bytes,
        }
    }
}

impl Input {
    pub fn catalog(&self) -> Result<Catalog> {
        crate::ingest::catalog_in(self.state.as_deref())
    }

    fn path(&self) -> Option<&Path> {
        self.file.as_deref().filter(|path| *path != Path::new("-"))
    }

    pub fn name(&self) -> String {
        self.path().map_or("<stdin>".into(), |path| path.display().to_string())
    }

    fn file(&self) -> Result<Option<File>> {
        let open = |path: &Path| {
            File::open(path)
                .and_then(|file| if path.is_dir() { Err(io::ErrorKind::IsADirectory.into()) } else { Ok(file) })
        };
        if self.path().is_none() && io::stdin().is_terminal() {
            eprintln!("Reading standard input; end it with Ctrl-D.");
        }
        let file = self.path().map(open).transpose();
        Ok(file.map_err(|cause| WrongCall(format!("cannot read {}: {cause}", self.name())))?)
    }

    pub fn stream(&self) -> Result<Box<dyn Read>> {
        Ok(match self.file()? {
            Some(file) => Box::new(file),
            None => Box::new(io::stdin().lock()),
        })
    }

    /// A regular file is mapped, so that a library of a gigabyte costs no heap.
    pub fn contents(&self) -> Result<Contents> {
        let is_regular =
            self.path().and_then(|path| path.metadata().ok()).is_some_and(|file| file.is_file() && file.len() > 0);
        if is_regular && let Some(file) = self.file()? {
            // SAFETY: the map is only read. As with any tool that maps its input, the file must not shrink meanwhile.
            return Ok(Contents::Mapped(
                unsafe { Mmap::map(&file) }.with_context(|| format!("cannot read {}", self.name()))?,
            ));
        }
        let mut bytes = Vec::new();
        self.stream()?.read_to_end(&mut bytes).with_context(|| format!("cannot read {}", self.name()))?;
        Ok(Contents::Read(bytes))
    }

    /// Calls `answer` for each line, and prints one line for it.
    pub fn each_line(&self, mut answer: impl FnMut(&str, &mut String) -> Result<(), String>) -> Result<ExitCode> {
        use std::io::BufRead;
        let (mut reader, mut out) = (io::BufReader::with_capacity(1 << 16, self.stream()?), output());
        let (mut line, mut text, mut status) = (Vec::new(), String::new(), ExitCode::SUCCESS);
        while reader.read_until(b'\n', &mut line)? > 0 {
            if let Err(message) =
                answer(String::from_utf8_lossy(&line).trim_start_matches('\u{feff}').trim(), &mut text)
            {
                (text, status) = (format!("error: {}", message.replace(char::is_control, " ")), ExitCode::FAILURE);
            }
            text.push('\n');
            out.write_all(text.as_bytes())?;
            // A program at the other end of two pipes waits for this answer before it asks again.
            if reader.buffer().is_empty() {
                out.flush()?;
            }
            line.clear();
            text.clear();
        }
        Ok(status)
    }

    /// The code in a file that is no code object, or `None` once its fault has been reported.
    pub fn plain_code(&self, contents: &[u8], form: Option<Form>) -> Option<Pasted> {
        if form == Some(Form::Binary) {
            return Some(Pasted::binary(contents));
        }
        let report = |error: input::TextError| self.report(&String::from_utf8_lossy(contents), &[error]);
        input::read_file(contents, Form::read_as(form)).map_err(report).ok()
    }

    pub fn source<'a>(&self, contents: &'a [u8]) -> Result<std::borrow::Cow<'a, str>> {
        input::refuse_utf16(contents).map_err(|error| anyhow::anyhow!("{}: {}", self.name(), error.message))?;
        anyhow::ensure!(!input::is_binary(contents), "{} is not text; `isadex decode` reads machine code", self.name());
        // The strict check is much the faster, and nearly always passes.
        Ok(str::from_utf8(contents).map_or_else(|_| String::from_utf8_lossy(contents), Into::into))
    }

    /// Looks beside the file, then here.
    fn included(&self, name: &str) -> io::Result<String> {
        let beside = self.path().and_then(Path::parent).map(|folder| folder.join(name)).filter(|path| path.exists());
        let mut bytes = Vec::new();
        File::open(beside.unwrap_or(name.into()))?.take(PROGRAM_EXPANSION_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// The program, or `None` once its faults have been reported.
    pub fn assemble(&self, target: &Target, source: &str, allowance: Allowance) -> Option<Program> {
        let program = target.assemble(source, Allowance { include: Some(&|name| self.included(name)), ..allowance });
        if !program.errors.is_empty() {
            self.report(source, &program.errors);
            return None;
        }
        Some(program)
    }

    fn report(&self, source: &str, errors: &[Diagnostic]) {
        report::print(errors, &self.name(), source, &|name| self.included(name));
    }
}

pub(super) fn target(catalog: &Catalog, gpu: &str, mode: &Mode) -> Result<Target> {
    let target = Target::new(catalog, gpu, mode).map_err(|refusal| WrongCall(refusal.to_string()))?;
    if !gpu.trim().to_lowercase().starts_with(target.gpu()) {
        print_notes([format!("{} is {}.", gpu.trim(), target.gpu())]);
    }
    Ok(target)
}
