//! The catalog's file format: named sections, each with its own version and packed on its own,
//! so that a command pays only for the sections it reads.

use std::borrow::Cow;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::limits::CATALOG_SECTION_BYTES;

const MAGIC: &[u8] = b"isadex catalog\n";
/// Version 1 compresses every section, and its directory does not say so.
const FORMAT_VERSION: u8 = 2;
const COMPRESSION_LEVEL: i32 = 15;

/// Why some bytes are not a catalog that this program can read.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum CatalogError {
    /// The file does not start as a catalog does.
    #[error("this is not an isadex catalog")]
    NotACatalog,
    /// A later release of isadex wrote the file.
    #[error("the catalog was written by a newer isadex ({0}); upgrade isadex or ingest again")]
    TooNew(String),
    /// The file is cut short or altered.
    #[error("the catalog is damaged: {0}")]
    Damaged(String),
}

/// A part of the catalog. Its fields are stored in order and without names, so any change to a
/// released section takes a new `VERSION` and an `upgrade` from the old one.
pub trait Section: Serialize + DeserializeOwned + Send + Sync + 'static {
    const NAME: &'static str;
    const VERSION: u32;
    /// False for a section that every command reads, where decompressing would be much of a cold start.
    const IS_COMPRESSED: bool = true;

    fn upgrade(version: u32, _bytes: &[u8]) -> Result<Self, CatalogError> {
        Err(too_new::<Self>(version))
    }
}

pub(super) fn too_new<S: Section>(version: u32) -> CatalogError {
    CatalogError::TooNew(format!("section {} has version {version}", S::NAME))
}

pub(super) fn read_section<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, CatalogError> {
    postcard::from_bytes(bytes).map_err(damaged)
}

#[derive(Serialize, Deserialize)]
struct Entry {
    name: String,
    version: u32,
    start: usize,
    packed_len: usize,
    len: usize,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
enum Packing {
    /// With its own checksum.
    Zstd,
    Plain {
        crc32: u32,
    },
}

type Directory = Vec<(Entry, Packing)>;

pub(super) struct Container {
    bytes: Cow<'static, [u8]>,
    entries: Directory,
    body_start: usize,
}

pub(super) fn damaged(cause: impl ToString) -> CatalogError {
    CatalogError::Damaged(cause.to_string())
}

fn crc32_of(bytes: &[u8]) -> u32 {
    let mut crc = flate2::Crc::new();
    crc.update(bytes);
    crc.sum()
}

/// The directory, and the body after it.
fn read_directory(version: u8, bytes: &[u8]) -> Result<(Directory, &[u8]), CatalogError> {
    match version {
        1 => {
            let (entries, body): (Vec<Entry>, _) = postcard::take_from_bytes(bytes).map_err(damaged)?;
            Ok((entries.into_iter().map(|entry| (entry, Packing::Zstd)).collect(), body))
        }
        FORMAT_VERSION => postcard::take_from_bytes(bytes).map_err(damaged),
        _ => Err(CatalogError::TooNew(format!("format {version}"))),
    }
}

impl Container {
    pub fn open(bytes: Cow<'static, [u8]>) -> Result<Self, CatalogError> {
        let (&version, directory) =
            bytes.strip_prefix(MAGIC).and_then(<[u8]>::split_first).ok_or(CatalogError::NotACatalog)?;
        let (entries, body) = read_directory(version, directory)?;
        if let Some((entry, _)) =
            entries.iter().find(|(entry, _)| entry.start.saturating_add(entry.packed_len) > body.len())
        {
            return Err(damaged(format!("it ends before section {} does", entry.name)));
        }
        let body_start = bytes.len() - body.len();
        Ok(Self { bytes, entries, body_start })
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn section_count(&self) -> usize {
        self.entries.len()
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.entries.iter().position(|(entry, _)| entry.name == name)
    }

    pub fn verify(&self, position: usize) -> Result<(), CatalogError> {
        let bytes = self.unpack(position)?;
        match &self.entries[position] {
            (entry, Packing::Plain { crc32 }) if *crc32 != crc32_of(&bytes) => {
                Err(damaged(format!("section {} does not match its checksum", entry.name)))
            }
            _ => Ok(()),
        }
    }

    fn unpack(&self, position: usize) -> Result<Cow<'_, [u8]>, CatalogError> {
        let (entry, packing) = &self.entries[position];
        if entry.len.max(entry.packed_len) > CATALOG_SECTION_BYTES {
            return Err(damaged(format!("section {} claims {} bytes", entry.name, entry.len.max(entry.packed_len))));
        }
        let packed = &self.bytes[self.body_start + entry.start..][..entry.packed_len];
        match packing {
            Packing::Plain { .. } => Ok(packed.into()),
            Packing::Zstd => zstd::bulk::decompress(packed, entry.len)
                .map(Cow::Owned)
                .map_err(|cause| damaged(format!("section {}: {cause}", entry.name))),
        }
    }

    pub fn read<S: Section>(&self, position: usize) -> Result<S, CatalogError> {
        let bytes = self.unpack(position)?;
        match self.entries[position].0.version {
            version if version == S::VERSION => read_section(&bytes),
            version => S::upgrade(version, &bytes),
        }
    }
}

fn compress(bytes: &[u8]) -> std::io::Result<Vec<u8>> {
    let mut compressor = zstd::bulk::Compressor::new(COMPRESSION_LEVEL)?;
    compressor.include_checksum(true)?;
    compressor.compress(bytes)
}

/// Builds a catalog file. The same sections in the same order give the same bytes.
#[derive(Default)]
pub struct CatalogWriter {
    entries: Directory,
    body: Vec<u8>,
}

impl CatalogWriter {
    pub fn add<S: Section>(&mut self, section: &S) -> std::io::Result<()> {
        let bytes = postcard::to_stdvec(section).map_err(std::io::Error::other)?;
        let len = bytes.len();
        let (packing, packed) = if S::IS_COMPRESSED {
            (Packing::Zstd, compress(&bytes)?)
        } else {
            (Packing::Plain { crc32: crc32_of(&bytes) }, bytes)
        };
        let (name, start) = (S::NAME.to_owned(), self.body.len());
        self.entries.push((Entry { name, version: S::VERSION, start, packed_len: packed.len(), len }, packing));
        self.body.extend(packed);
        Ok(())
    }

    pub fn finish(self) -> std::io::Result<Vec<u8>> {
        let directory = postcard::to_stdvec(&self.entries).map_err(std::io::Error::other)?;
        Ok([MAGIC, &[FORMAT_VERSION], &directory, &self.body].concat())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::{Amdgpu, Catalog, EMBEDDED};

    #[test]
    fn a_file_of_version_1_opens_with_every_section() {
        let current = Container::open(EMBEDDED.into()).unwrap();
        let (mut directory, mut body) = (Vec::new(), Vec::new());
        for (position, (entry, _)) in current.entries.iter().enumerate() {
            let packed = zstd::bulk::compress(&current.unpack(position).unwrap(), 1).unwrap();
            // Name, version, start, packed length and length.
            directory.push((&entry.name, entry.version, body.len(), packed.len(), entry.len));
            body.extend(packed);
        }
        let file = [b"isadex catalog\n\x01".to_vec(), postcard::to_stdvec(&directory).unwrap(), body].concat();
        let old = Catalog::from_bytes(file).unwrap();
        assert_eq!(old.amdgpu().records.len(), Catalog::embedded().amdgpu().records.len());
        for position in 0..current.section_count() {
            assert!(old.0.container.unpack(position).unwrap() == current.unpack(position).unwrap());
        }
    }

    #[test]
    fn damage_to_a_section_that_is_not_compressed_is_found() {
        let current = Container::open(EMBEDDED.into()).unwrap();
        let (entry, _) = &current.entries[current.position(Amdgpu::NAME).unwrap()];
        let mut altered = EMBEDDED.to_vec();
        altered[current.body_start + entry.start + entry.len / 2] ^= 1;
        let refusal = Catalog::from_bytes(altered).unwrap_err().to_string();
        assert_eq!(refusal, "the catalog is damaged: section amdgpu does not match its checksum");
    }
}
