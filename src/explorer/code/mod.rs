//! Questions about a user's own code. They need only the catalog, so commands ask them without a state folder.

mod build;
pub(crate) mod checking;
mod includes;
mod instruction;
mod objects;
mod pasted;
mod quota;
mod selection;
pub(crate) mod text;

use std::sync::Arc;

use serde::Serialize;
use utoipa::ToSchema;

pub(crate) use self::build::{Build, Choice};
pub(crate) use self::includes::Includes;
use self::instruction::Instructions;
pub(crate) use self::instruction::{Detail, Instruction, InstructionEffects, InstructionField};
pub(crate) use self::objects::{Kernel, Objects, objects, relocation_summary, source};
pub(crate) use self::pasted::{first_code, may_be_for, target_for};
pub(crate) use self::quota::Quota;
pub(crate) use self::selection::Selection;
use isadex::amdgpu::asm::program::Stated;
use isadex::amdgpu::syntax::hex::{as_bytes, as_dwords};
use isadex::amdgpu::{Diagnostic, Mode, Program, Target};
use isadex::analysis::{Candidate, Identified, IdentifyError, identify_unless};
use isadex::input::{Pasted, TextError};
use isadex::object::FileError;

use super::{Error, Result, budget};
use crate::explorer::Reference;

pub(crate) fn target(reference: &Reference, gpu: &str, mode: &Mode) -> Result<Arc<Target>> {
    reference.targets.named(gpu, mode).map_err(Error::bad_request)
}

/// The target for a program. What is not given comes from its own directives.
pub(crate) fn target_of(reference: &Reference, gpu: Option<&str>, mode: &Mode, source: &str) -> Result<Arc<Target>> {
    let stated = Stated::of(source);
    let gpu = gpu
        .or(stated.gpu.as_deref())
        .ok_or_else(|| Error::bad_request("Choose a GPU: the program has no one `.amdgcn_target` to name it."))?;
    // A descriptor that is wrong for this GPU is for the assembler to point at.
    target(reference, gpu, &stated.mode(mode)).or_else(|_| target(reference, gpu, mode))
}

/// The file for a program that was assembled as an object.
pub(crate) fn object_file(program: &Program, is_loadable: bool) -> Result<Vec<u8>> {
    let module =
        program.module.as_ref().filter(|_| program.errors.is_empty()).ok_or_else(|| refusal(&program.errors))?;
    budget::announce(0, 4 * (program.bytes.len() + program.data.len()))?;
    let unlinked = |error| Error::unprocessable(format!("The program cannot be loaded by itself: {error}."));
    if is_loadable { module.code_object().map_err(unlinked) } else { Ok(module.relocatable()) }
}

pub(crate) fn mode(wave: Option<u8>, features: &str) -> Mode {
    let mut mode = Mode::default();
    (mode.wave, mode.features) = (wave, features.trim().to_owned());
    mode
}

impl From<TextError> for Error {
    fn from(error: TextError) -> Self {
        refusal(&[error])
    }
}

impl From<IdentifyError> for Error {
    fn from(error: IdentifyError) -> Self {
        match error {
            IdentifyError::NoCode => Error::unprocessable(error),
            IdentifyError::Mode(_) => Error::bad_request(error),
        }
    }
}

impl From<FileError> for Error {
    fn from(error: FileError) -> Self {
        let message = format!("The file was refused: {error}.");
        if matches!(error, FileError::TooLarge { .. }) {
            Error::too_large(message)
        } else {
            Error::unprocessable(message)
        }
    }
}

pub(crate) fn refusal(errors: &[Diagnostic]) -> Error {
    let message = match errors {
        [] => "The input was refused.".into(),
        [only] => format!("Line {}: {}.", only.line, only.message),
        [first, ..] => format!("{} lines are wrong. Line {}: {}.", errors.len(), first.line, first.message),
    };
    Error::unprocessable(message).with_errors(errors)
}

/// An assembled program.
#[derive(Serialize, ToSchema)]
pub(crate) struct Encoding<'a> {
    /// The GPU that the request's name stands for.
    gpu: String,
    wave: u8,
    /// All the code, in memory order: `01 03 00 7e`.
    bytes: String,
    /// The same as little-endian words: `7e000301`.
    dwords: String,
    /// What the bytes decode to. Data and padding are here too, so these cover every byte.
    #[schema(value_type = Vec<Instruction>)]
    instructions: Instructions<'a>,
    /// What was passed over, and each relocation.
    notes: Vec<String>,
}

impl<'a> Encoding<'a> {
    pub fn new(target: &'a Target, program: &'a Program, detail: Detail) -> Self {
        Self {
            gpu: target.gpu().to_owned(),
            wave: target.wave(),
            bytes: as_bytes(&program.bytes),
            dwords: as_dwords(&program.bytes),
            instructions: Instructions::of_program(target, program, detail),
            notes: program.note_sentences(),
        }
    }
}

/// Decoded code.
#[derive(Serialize, ToSchema)]
pub(crate) struct Decoding<'a> {
    /// The GPU that was asked for, or else the likeliest.
    gpu: String,
    wave: u8,
    /// What the input's groups of digits were taken for: `bytes`, `dwords`, `bytes and dwords`, `16-bit words` or `64-bit words`.
    read_as: &'static str,
    #[schema(value_type = Vec<Instruction>)]
    instructions: Instructions<'a>,
    /// Where the code was found in the input, and how the GPU was chosen.
    notes: Vec<String>,
    /// When no GPU was given: every reading, likeliest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schema(required = false)]
    candidates: Vec<Candidate>,
}

impl<'a> Decoding<'a> {
    pub fn new(target: &'a Target, code: Pasted, guess: Option<Identified>, detail: Detail) -> Self {
        let (mut notes, mut candidates) = (code.notes, Vec::new());
        if let Some(guess) = guess {
            notes.push(guess.verdict());
            candidates = guess.items;
        }
        let instructions = Instructions::of_code(target, code.bytes, code.addresses, detail);
        Self {
            gpu: target.gpu().to_owned(),
            wave: target.wave(),
            read_as: code.read_as,
            instructions,
            notes,
            candidates,
        }
    }
}

pub(crate) fn identify(reference: &Reference, code: &[u8], mode: &Mode) -> Result<Identified> {
    budget::announce(code.len().min(isadex::limits::IDENTIFY_BYTES) / 4 * reference.isa().gpus.len(), 0)?;
    identify_unless(&reference.targets, code, mode, budget::check)
}

/// The other GPU takes the program's wave size, if it has that.
pub(crate) fn port_targets(
    reference: &Reference,
    from: &str,
    to: &str,
    mode: &Mode,
    source: &str,
) -> Result<(Arc<Target>, Arc<Target>)> {
    let from = target_of(reference, Some(from), mode, source)?;
    let to = target(reference, to, &mode.clone().with_wave(from.wave())).or_else(|_| target(reference, to, mode))?;
    Ok((from, to))
}
