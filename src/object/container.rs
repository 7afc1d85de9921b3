//! Finds the code objects in what holds them: gzip, static archives, host programs and bundles.

use std::borrow::Cow;
use std::io::Read;

use flate2::bufread::MultiGzDecoder;
use object::read::archive::ArchiveFile;

use super::elf::{self, Host};
use super::{CodeObject, FileError, NameBudget, bundle, foreign};
use crate::limits::MAX_INFLATED_BUNDLE_BYTES;

/// The magic number, the method, the flags that exist, and a compressor's effort and system (RFC 1952).
fn is_gzip(data: &[u8]) -> bool {
    matches!(data, [0x1f, 0x8b, 8, 0..32, _, _, _, _, 0 | 2 | 4, 0..=19 | 255, ..])
}

fn is_archive(data: &[u8]) -> bool {
    data.starts_with(&object::archive::MAGIC)
}

fn is_member(data: &[u8]) -> bool {
    data.starts_with(elf::MAGIC) || bundle::is_bundle(data)
}

/// Whether `data` starts as an ELF file, an offload bundle or a static archive does, or is one of them in gzip.
pub fn is_object_file(data: &[u8]) -> bool {
    let mut start = [0; 32];
    let is_packed = is_gzip(data) && MultiGzDecoder::new(data).read_exact(&mut start).is_ok();
    let data = if is_packed { &start } else { data };
    is_member(data) || is_archive(data)
}

/// A file out of its gzip, if it has any. One that is empty, or known for something else than code or text, is refused.
pub(crate) fn unpacked(data: &[u8], max_inflated: u64) -> Result<Cow<'_, [u8]>, FileError> {
    let mut file = Cow::Borrowed(data);
    if is_gzip(data) {
        let (limit, mut inflated) = (max_inflated.min(MAX_INFLATED_BUNDLE_BYTES), Vec::new());
        let corrupt =
            |error: std::io::Error| FileError::Corrupt { what: "gzip stream", offset: 0, cause: error.to_string() };
        // Measured first, so that a stream that is refused takes no memory, and another no more than its size.
        let size =
            std::io::copy(&mut MultiGzDecoder::new(data).take(limit + 1), &mut std::io::sink()).map_err(corrupt)?;
        if size > limit {
            return Err(FileError::TooLarge { offset: 0, limit });
        }
        inflated.reserve_exact(size as usize);
        MultiGzDecoder::new(data).read_to_end(&mut inflated).map_err(corrupt)?;
        file = inflated.into();
    }
    match foreign::kind(&file) {
        Some(kind) => Err(FileError::Foreign(kind)),
        None if is_gzip(&file) => Err(FileError::Foreign("gzip within gzip; unpack it first")),
        None if file.is_empty() => Err(FileError::Empty),
        None => Ok(file),
    }
}

pub(super) fn read<E: From<FileError>>(
    data: &[u8],
    max_inflated: u64,
    visit: &mut dyn FnMut(CodeObject<'_>) -> Result<(), E>,
) -> Result<(), E> {
    let file = unpacked(data, max_inflated)?;
    let used = if is_gzip(data) { file.len() as u64 } else { 0 };
    let mut search =
        Search { visit, inflation: bundle::Inflation { used, most: max_inflated }, found: false, lack: None };
    if is_archive(&file) {
        search.archive(&file)?;
    } else if is_member(&file) {
        search.file(&file, 0, None)?;
    } else {
        return Err(FileError::UnknownFormat.into());
    }
    let lack = || search.lack.unwrap_or("the archive holds no code for an AMD GPU".into());
    if search.found { Ok(()) } else { Err(FileError::NoGpuCode(lack()).into()) }
}

struct Search<'v, E> {
    visit: &'v mut dyn FnMut(CodeObject<'_>) -> Result<(), E>,
    inflation: bundle::Inflation,
    found: bool,
    /// What to say if nothing is found.
    lack: Option<String>,
}

impl<E: From<FileError>> Search<'_, E> {
    fn archive(&mut self, data: &[u8]) -> Result<(), E> {
        let (mut offset, mut names) = (0, NameBudget::of(data));
        let corrupt = |offset, cause: elf::Cause| cause.at("archive", offset);
        for member in ArchiveFile::parse(data).map_err(|error| corrupt(0, error.into()))?.members() {
            let member = member.map_err(|error| corrupt(offset, error.into()))?;
            let start = member.file_range().0 as usize;
            let contents = member.data(data).map_err(|error| corrupt(start, error.into()))?;
            let name = names.take(member.name()).map_err(|cause| corrupt(start, cause))?;
            let name = format!("{:.200}", crate::object::name(name));
            offset = start + contents.len();
            if is_member(contents) {
                self.file(&data[..offset], start, Some(&name))?;
            } else if is_archive(contents) || is_gzip(contents) {
                return Err(FileError::NoGpuCode(format!(
                    "the archive's member {name} is packed too; unpack it first"
                ))
                .into());
            } else if let Some(kind) = foreign::kind(contents) {
                self.lack = Some(format!("the archive's member {name} is {kind}"));
            }
        }
        Ok(())
    }

    /// Reads the ELF file or the bundles from `start` to the end of `data`.
    fn file(&mut self, data: &[u8], start: usize, member: Option<&str>) -> Result<(), E> {
        let Self { visit, inflation, found, lack } = self;
        let mut read = |data: &[u8], offset, id: Option<&str>| {
            *found = true;
            visit(CodeObject { member: member.map(str::to_owned), ..elf::read(data, offset, id)? })
        };
        let mut bundles = start..data.len();
        if data[start..].starts_with(elf::MAGIC) {
            match elf::host(&data[start..]).map_err(|cause| cause.at("ELF file", start))? {
                Host::None => return read(&data[start..], start, None),
                Host::Bundles(section) => bundles = start + section.start..start + section.end,
                Host::Other(what) => {
                    *lack = lack.take().or(member.is_none().then(|| what.into()));
                    return Ok(());
                }
            }
        }
        lack.get_or_insert_with(|| "the bundle holds no code for an AMD GPU".into());
        bundle::for_each_entry(&data[..bundles.end], bundles.start, inflation, |entry| {
            if !["amdgcn", "amdgpu"].iter().any(|name| entry.id.contains(name)) {
                return Ok(());
            }
            if entry.data.starts_with(elf::MAGIC) {
                return read(entry.data, entry.offset, Some(entry.id));
            }
            let Some(kind) = foreign::kind(entry.data) else {
                let cause = format!("its entry {:.80} is no ELF file", entry.id);
                return Err(FileError::Corrupt { what: "offload bundle", offset: entry.offset, cause }.into());
            };
            *lack = Some(format!("the bundle's entry {:.80} is {kind}", entry.id));
            Ok(())
        })
    }
}
