//! ELF files: finds a host's bundles, and reads a code object.

use std::ops::Range;

use object::read::elf::{FileHeader, SectionHeader, SectionTable};
use object::{LittleEndian as LE, elf};

use super::metadata::Metadata;
use super::{CodeObject, FileError, NameBudget, functions, header, relocations};
use crate::catalog::{Gfx, target_id};

pub(super) const MAGIC: &[u8] = b"\x7fELF";
pub(super) const HSA_ABI: elf::OsAbi = elf::OsAbi(64);
const ISA_VERSION_NOTE: u32 = 3;
pub(super) const METADATA_NOTE: u32 = 32;
pub(super) const METADATA_OWNER: &[u8] = b"AMDGPU";

pub(super) type Header = elf::FileHeader64<LE>;
type Section = elf::SectionHeader64<LE>;
pub(super) type Sections<'a> = SectionTable<'a, Header>;

/// A cause of failure, before it is given its place in the file.
pub(super) struct Cause(pub String);

impl From<object::Error> for Cause {
    fn from(error: object::Error) -> Self {
        Self(error.to_string().replacen("Invalid", "invalid", 1))
    }
}

impl Cause {
    pub fn at(self, what: &'static str, offset: usize) -> FileError {
        FileError::Corrupt { what, offset, cause: self.0 }
    }
}

/// Whether an ELF file is a host for code objects.
pub(super) enum Host {
    /// It is one itself.
    None,
    Bundles(Range<usize>),
    /// It has no code for an AMD GPU, for this reason.
    Other(&'static str),
}

pub(super) fn host(data: &[u8]) -> Result<Host, Cause> {
    if data.get(4..6).is_some_and(|class_and_order| class_and_order != [2, 1]) {
        return Ok(Host::Other("this ELF file is not 64-bit and little-endian, as AMDGPU code is"));
    }
    let header = Header::parse(data)?;
    match header.e_machine(LE) {
        elf::EM_AMDGPU => return Ok(Host::None),
        elf::EM_CUDA => return Ok(Host::Other("this is a cubin, with code for an NVIDIA GPU")),
        _ => {}
    }
    let (sections, mut names) = (header.sections(LE, data)?, NameBudget::of(data));
    let mut lack = "this ELF file is not for an AMD GPU and has no .hip_fatbin section";
    for section in sections.iter() {
        match names.take(sections.section_name(LE, section)?)? {
            b".hip_fatbin" => {
                let length = contents(section, data, ".hip_fatbin")?.len();
                let start = if length == 0 { 0 } else { section.sh_offset(LE) as usize };
                return Ok(Host::Bundles(start..start + length));
            }
            b".nv_fatbin" => lack = "this ELF file's GPU code is CUDA's, for NVIDIA's GPUs",
            b".llvm.offloading" => lack = "this ELF file's GPU code is in .llvm.offloading; link it first",
            [b'_', b'_', rest @ ..] if rest.starts_with(b"CLANG_OFFLOAD_BUNDLE__") => {
                lack = "this ELF file's GPU code is relocatable (-fgpu-rdc); link it first";
            }
            _ => {}
        }
    }
    Ok(Host::Other(lack))
}

/// A section's bytes, where they are needed as they stand.
pub(super) fn contents<'a>(section: &Section, data: &'a [u8], what: &str) -> Result<&'a [u8], Cause> {
    if section.sh_type(LE) == elf::SHT_NOBITS && section.sh_size(LE) > 0 {
        return Err(Cause(format!("its {what} section is not stored, as in a file of debug information alone")));
    }
    if section.sh_flags(LE).0 & elf::SHF_COMPRESSED.0 != 0 {
        return Err(Cause(format!("its {what} section is compressed")));
    }
    Ok(section.data(LE, data)?)
}

/// Reads the code object at `offset` in its file. Its id in a bundle fills in for a blank header.
pub(super) fn read<'a>(data: &'a [u8], offset: usize, entry_id: Option<&str>) -> Result<CodeObject<'a>, FileError> {
    parse(data, entry_id).map_err(|cause| cause.at("code object", offset))
}

fn parse<'a>(data: &'a [u8], entry_id: Option<&str>) -> Result<CodeObject<'a>, Cause> {
    let header = Header::parse(data)?;
    header.endian()?;
    let sections = header.sections(LE, data)?;
    if sections.is_empty() {
        return Err(Cause("it has no section headers".into()));
    }
    let stored = sections.iter().filter_map(|section| section.file_range(LE));
    if stored.fold(0u64, |total, (_, size)| total.saturating_add(size)) > data.len() as u64 {
        return Err(Cause("its sections are larger than the file".into()));
    }
    let ident = header.e_ident();
    let version = (ident.os_abi == HSA_ABI).then(|| ident.abi_version.saturating_add(2));
    let (mut notes, mut metadata, mut noted_target) = (Vec::new(), Metadata::default(), None);
    for section in sections.iter() {
        let Some(mut list) = section.notes(LE, data)? else { continue };
        // Some version 2 objects end their notes badly, after the only one that is needed.
        while let Some(note) = list.next().or_else(|error| noted_target.as_ref().map(|_| None).ok_or(error))? {
            match (note.name(), note.n_type(LE).0) {
                (b"AMD", ISA_VERSION_NOTE) => noted_target = header::target_from_isa_note(note.desc()),
                (METADATA_OWNER, METADATA_NOTE) => metadata.add(note.desc())?,
                _ => {}
            }
        }
    }
    let flags = header.e_flags(LE).0;
    let named = metadata.target.into_iter().chain(entry_id).find_map(target_id::after_triple);
    let target = header::target_from_flags(flags, version).or(noted_target).or(named.map(|id| format!("{id:.64}")));
    if target.is_none() && flags & 0xff != 0 {
        notes.push(format!("The header's GPU number, {:#x}, is not one that LLVM 23 knows.", flags & 0xff));
    }
    let gpu = target.as_deref().map(|target| header::gpu_for(target, &mut notes));
    let relocations =
        if header.e_type(LE) == elf::ET_REL { relocations::read(data, &sections)? } else { <_>::default() };
    let mut functions = functions::read(data, &sections, &metadata, gpu.as_deref().unwrap_or_default(), &relocations)?;
    // CDNA5 runs only wave32, whatever a descriptor says.
    if gpu.as_deref().and_then(Gfx::of).is_some_and(Gfx::is_cdna5) {
        functions.iter_mut().for_each(|function| function.wave = Some(32));
    }
    Ok(CodeObject { gpu, target, version, functions, notes, member: None, image: data })
}

pub(super) fn is_code(section: &Section) -> bool {
    section.sh_flags(LE).0 & elf::SHF_EXECINSTR.0 != 0
}
