//! What the commands that take code share: their flags and their input.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufRead, IsTerminal, Read};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use clap::builder::TypedValueParser;
use isadex::amdgpu::{Mode, Target};
use isadex::catalog::Catalog;
use isadex::input::{self, Opened, Pasted, ReadAs};
use memmap2::Mmap;

use super::output::{print, print_notes, say};
use super::state::StateArg;
use super::{Reported, WrongCall, report};
use crate::explorer::code::{self, text::one_line};

#[derive(clap::Args)]
pub(super) struct Input {
    /// The file to read; standard input without it, or with `-`
    file: Option<PathBuf>,
    #[command(flatten)]
    state: StateArg,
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
    /// For a command that takes several files.
    pub fn at(path: &Path, state: &StateArg) -> Self {
        Self { file: Some(path.to_owned()), state: state.clone() }
    }

    pub fn catalog(&self) -> Result<Catalog> {
        self.state.catalog()
    }

    pub fn path(&self) -> Option<&Path> {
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
            say("Reading standard input; end it with Ctrl-D.");
        }
        let file = self.path().map(open).transpose();
        Ok(file.map_err(|cause| WrongCall(format!("cannot read {}: {cause}", self.name())))?)
    }

    fn reader(&self) -> Result<impl BufRead> {
        let source: Box<dyn Read> = match self.file()? {
            Some(file) => Box::new(file),
            None => Box::new(io::stdin().lock()),
        };
        Ok(io::BufReader::with_capacity(1 << 16, source))
    }

    /// Input of any length but none.
    pub fn stream(&self) -> Result<impl Read> {
        let mut reader = self.reader()?;
        ensure!(!reader.fill_buf()?.is_empty(), "{} is empty", self.name());
        Ok(reader)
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

    /// Calls `answer` for each line that is not blank, and prints one line for each. What it gives back are notes on that line.
    pub fn each_line(
        &self,
        mut answer: impl FnMut(&str, &mut String) -> Result<Vec<String>, String>,
    ) -> Result<ExitCode> {
        let (mut reader, mut decoder) = (self.reader()?, encoding_rs::UTF_8.new_decoder());
        let (mut held, mut text, mut number, mut status) = (String::new(), String::new(), 0, ExitCode::SUCCESS);
        let mut follows_return = false;
        print(|out| {
            loop {
                let (bytes, searched) = (reader.fill_buf()?, held.len());
                let is_last = bytes.is_empty();
                held.reserve(decoder.max_utf8_buffer_length(bytes.len()).unwrap_or(0));
                let (_, read, _) = decoder.decode_to_string(bytes, &mut held, is_last);
                reader.consume(read);
                held.extend((is_last && !held.is_empty()).then_some('\n'));
                let mut start = 0;
                for end in memchr::memchr2_iter(b'\n', b'\r', &held.as_bytes()[searched..]).map(|at| searched + at) {
                    let (line, is_return) =
                        (&held[std::mem::replace(&mut start, end + 1)..end], held.as_bytes()[end] == b'\r');
                    if std::mem::replace(&mut follows_return, is_return) && line.is_empty() && !is_return {
                        continue;
                    }
                    number += 1;
                    text.clear();
                    match Some(line.trim())
                        .filter(|line| !line.is_empty())
                        .map_or(Ok(Vec::new()), |line| answer(line, &mut text))
                    {
                        Ok(notes) => print_notes(notes.iter().map(|note| format!("Line {number}: {note}"))),
                        Err(message) => (text, status) = (format!("error: {}", one_line(&message)), ExitCode::FAILURE),
                    }
                    text.push('\n');
                    out.write_all(text.as_bytes())?;
                }
                held.drain(..start);
                // A program at the other end of two pipes waits for these answers before it asks again.
                out.flush()?;
                if is_last {
                    return io::Result::Ok(status);
                }
            }
        })
    }

    /// What the input is, or what `--as` says that it is.
    pub fn open<'a>(&self, contents: &'a [u8], form: Option<Form>) -> Result<Opened<'a>> {
        if form == Some(Form::Binary) {
            return Ok(Opened::Code(contents.into()));
        }
        match input::open(contents, u64::MAX).with_context(|| format!("cannot read {}", self.name()))? {
            Opened::Objects(_) | Opened::Code(_) if form.is_some() => {
                bail!("{} is not text, so it has no hex digits", self.name())
            }
            opened => Ok(opened),
        }
    }

    /// The code in a file that is no code object.
    pub fn plain_code(&self, file: Opened, form: Option<Form>) -> Result<Pasted> {
        let pasted = match file {
            Opened::Code(code) | Opened::Objects(code) => Pasted::binary(code),
            Opened::Text(text) => input::read_text(&text, Form::read_as(form)).map_err(|error| {
                report::print(&[error], &self.name(), &text, &|_| Ok(String::new()));
                Reported
            })?,
        };
        ensure!(!pasted.bytes.is_empty(), "{} holds no code", self.name());
        Ok(pasted)
    }

    pub fn source<'a>(&self, contents: &'a [u8]) -> Result<Cow<'a, str>> {
        let Opened::Text(text) = self.open(contents, None)? else {
            bail!("{} is not text; `isadex decode` reads machine code", self.name());
        };
        Ok(text)
    }
}

pub(super) fn target(catalog: &Catalog, gpu: &str, mode: &Mode) -> Result<Target> {
    let target = Target::new(catalog, gpu, mode).map_err(|refusal| WrongCall(refusal.to_string()))?;
    note_own_name(gpu, &target);
    Ok(target)
}

/// Says which GPU a product or an architecture stands for.
pub(super) fn note_own_name(gpu: &str, target: &Target) {
    if !gpu.trim().to_lowercase().starts_with(target.gpu()) {
        print_notes([format!("{} is {}.", gpu.trim(), target.gpu())]);
    }
}

/// For tables, which the end of the process frees far sooner than their destructors would.
pub(super) fn kept<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}
