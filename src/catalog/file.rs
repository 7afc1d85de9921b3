//! The catalog's file format: named sections, each with its own version and compressed on its own,
//! so that a command pays only for the sections it reads.

use std::borrow::Cow;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::limits::CATALOG_SECTION_BYTES;

const MAGIC: &[u8] = b"isadex catalog\n";
const FORMAT_VERSION: u8 = 1;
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
pub(crate) trait Section: Serialize + DeserializeOwned + Send + Sync + 'static {
    const NAME: &'static str;
    const VERSION: u32;

    fn upgrade(version: u32, _bytes: &[u8]) -> Result<Self, CatalogError> {
        Err(CatalogError::TooNew(format!("section {} has version {version}", Self::NAME)))
    }
}

#[derive(Serialize, Deserialize)]
struct Entry {
    name: String,
    version: u32,
    start: usize,
    packed_len: usize,
    len: usize,
}

pub(super) struct Container {
    bytes: Cow<'static, [u8]>,
    entries: Vec<Entry>,
    body_start: usize,
}

fn damaged(cause: impl ToString) -> CatalogError {
    CatalogError::Damaged(cause.to_string())
}

impl Container {
    pub fn open(bytes: Cow<'static, [u8]>) -> Result<Self, CatalogError> {
        let (&version, directory) =
            bytes.strip_prefix(MAGIC).and_then(<[u8]>::split_first).ok_or(CatalogError::NotACatalog)?;
        if version != FORMAT_VERSION {
            return Err(CatalogError::TooNew(format!("format {version}")));
        }
        let (entries, body): (Vec<Entry>, _) = postcard::take_from_bytes(directory).map_err(damaged)?;
        if let Some(entry) = entries.iter().find(|entry| entry.start.saturating_add(entry.packed_len) > body.len()) {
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
        self.entries.iter().position(|entry| entry.name == name)
    }

    /// Decompresses a section, which also verifies its checksum.
    pub fn unpack(&self, position: usize) -> Result<Vec<u8>, CatalogError> {
        let entry = &self.entries[position];
        if entry.len > CATALOG_SECTION_BYTES {
            return Err(damaged(format!("section {} claims {} bytes", entry.name, entry.len)));
        }
        let packed = &self.bytes[self.body_start + entry.start..][..entry.packed_len];
        zstd::bulk::decompress(packed, entry.len).map_err(|cause| damaged(format!("section {}: {cause}", entry.name)))
    }

    pub fn read<S: Section>(&self, position: usize) -> Result<S, CatalogError> {
        let bytes = self.unpack(position)?;
        match self.entries[position].version {
            version if version == S::VERSION => postcard::from_bytes(&bytes).map_err(damaged),
            version => S::upgrade(version, &bytes),
        }
    }
}

/// Builds a catalog file. The same sections in the same order give the same bytes.
#[derive(Default)]
pub(crate) struct CatalogWriter {
    entries: Vec<Entry>,
    body: Vec<u8>,
}

impl CatalogWriter {
    pub fn add<S: Section>(&mut self, section: &S) -> std::io::Result<()> {
        let bytes = postcard::to_stdvec(section).map_err(std::io::Error::other)?;
        let mut compressor = zstd::bulk::Compressor::new(COMPRESSION_LEVEL)?;
        compressor.include_checksum(true)?;
        let packed = compressor.compress(&bytes)?;
        let (name, start) = (S::NAME.to_owned(), self.body.len());
        self.entries.push(Entry { name, version: S::VERSION, start, packed_len: packed.len(), len: bytes.len() });
        self.body.extend(packed);
        Ok(())
    }

    pub fn finish(self) -> std::io::Result<Vec<u8>> {
        let directory = postcard::to_stdvec(&self.entries).map_err(std::io::Error::other)?;
        Ok([MAGIC, &[FORMAT_VERSION], &directory, &self.body].concat())
    }
}
