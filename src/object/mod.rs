//! Code objects, alone or inside clang's offload bundles, host programs, static archives and gzip.
//! A [`Module`] is one of them taken apart, to be written or rebuilt.

mod bundle;
mod container;
mod demangle;
pub mod descriptor;
mod elf;
mod foreign;
mod functions;
mod header;
mod lines;
mod link;
mod metadata;
pub mod module;
mod relocations;
mod resources;
#[cfg(test)]
pub(crate) mod samples;
#[cfg(test)]
mod tests;
mod unlink;
mod write;
mod yaml;

use std::borrow::Cow;
use std::sync::Arc;

pub use container::is_object_file;
pub(crate) use container::unpacked;
pub use demangle::demangle;
pub(crate) use functions::is_padding;
pub use header::{Platform, Setting};
pub use lines::Frame;
pub use link::LinkError;
pub use module::Module;
pub use relocations::Relocation;
pub use resources::Resources;
pub use yaml::{YamlError, note_from_yaml, yaml_from_note};

/// One GPU's code in a file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CodeObject<'a> {
    /// The GPU to decode for, or `None` when the file does not say.
    pub gpu: Option<String>,
    /// The target id as the file gives it, such as `gfx90a:xnack-`.
    pub target: Option<String>,
    /// The HSA code object version, 2 to 6.
    pub version: Option<u8>,
    /// In the order of their addresses.
    pub functions: Vec<Function<'a>>,
    pub notes: Vec<String>,
    /// In a static archive, the name of the member that holds it.
    pub member: Option<String>,
    /// Its own ELF file.
    pub image: &'a [u8],
}

/// A kernel, or a function that kernels call.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Function<'a> {
    /// The symbol, mangled as in the file.
    pub name: Cow<'a, str>,
    /// The address of the first instruction.
    pub address: u64,
    /// Without the header before it and the padding after it.
    pub code: &'a [u8],
    /// What lies before the code and after it. With these, a section's functions cover it exactly.
    pub around: [&'a [u8]; 2],
    /// A kernel, or a shader that PAL launches.
    pub is_kernel: bool,
    /// Another name for the code of the function before it. It has nothing `around` it.
    pub is_alias: bool,
    /// 32 or 64, when the file says.
    pub wave: Option<u8>,
    pub resources: Resources,
    /// A kernel's 64 bytes.
    pub descriptor: Option<&'a [u8]>,
    /// In a file that is not linked, the places whose bytes are not their final value, in order.
    pub relocations: Arc<[Relocation]>,
}

impl Function<'_> {
    /// Whether the two are names for the same code.
    pub fn shares_code_with(&self, other: &Self) -> bool {
        (self.is_alias || other.is_alias) && std::ptr::eq(self.code, other.code)
    }
}

/// Why a file could not be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FileError {
    #[error("this is not a code object, an offload bundle, a static archive or a program with a .hip_fatbin section")]
    UnknownFormat,
    #[error("the file is empty")]
    Empty,
    /// A picture, say.
    #[error("this is {0}")]
    Foreign(&'static str),
    #[error("{0}")]
    NoGpuCode(String),
    #[error("the {what} at offset {offset:#x} is truncated or corrupt: {cause}")]
    Corrupt { what: &'static str, offset: usize, cause: String },
    #[error("the compressed data at offset {offset:#x} inflates past the limit of {}", crate::wording::readable(*limit as usize))]
    TooLarge { offset: usize, limit: u64 },
}

/// Calls `visit` for each code object in a file. One compressed bundle at a time is held in memory.
pub fn read_objects<E: From<FileError>>(
    data: &[u8],
    visit: impl FnMut(CodeObject<'_>) -> Result<(), E>,
) -> Result<(), E> {
    read_objects_within(data, u64::MAX, visit)
}

/// As [`read_objects`], with a cap on what the file's gzip and compressed bundles together may inflate to.
pub fn read_objects_within<E: From<FileError>>(
    data: &[u8],
    max_inflated: u64,
    mut visit: impl FnMut(CodeObject<'_>) -> Result<(), E>,
) -> Result<(), E> {
    container::read(data, max_inflated, &mut visit)
}

/// Names may share their bytes, so those of a small file could take any time to read.
struct NameBudget(usize);

impl NameBudget {
    fn of(file: &[u8]) -> Self {
        Self(4 * file.len())
    }

    fn take<'a>(&mut self, name: &'a [u8]) -> Result<&'a [u8], elf::Cause> {
        self.0 =
            self.0.checked_sub(name.len()).ok_or_else(|| elf::Cause("its names are larger than the file".into()))?;
        Ok(name)
    }
}

/// A name in a file, which may be any bytes.
fn name(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode_without_bom_handling(bytes).0
}

/// The little-endian number of `size` bytes at `offset`.
fn number(data: &[u8], offset: usize, size: usize) -> Option<u64> {
    let bytes = data.get(offset..)?.get(..size)?;
    Some(bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte)))
}
