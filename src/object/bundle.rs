//! clang's offload bundles, plain and compressed, one after another as in a .hip_fatbin section.

use std::io::Read;

use super::{FileError, number};
use crate::limits::MAX_INFLATED_BUNDLE_BYTES;

const PLAIN: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
const COMPRESSED: &[u8] = b"CCOB";

pub(super) struct Entry<'a> {
    /// The offload kind, triple and target id: `hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-`.
    pub id: &'a str,
    pub data: &'a [u8],
    /// Where the entry is in the file, or the compressed bundle that holds it.
    pub offset: usize,
}

/// The bytes that all of a file's compressed parts have inflated to, and may.
pub(super) struct Inflation {
    pub used: u64,
    pub most: u64,
}

pub(super) fn is_bundle(data: &[u8]) -> bool {
    data.starts_with(PLAIN) || data.starts_with(COMPRESSED)
}

pub(super) fn for_each_entry<E: From<FileError>>(
    file: &[u8],
    mut offset: usize,
    inflation: &mut Inflation,
    mut visit: impl FnMut(Entry<'_>) -> Result<(), E>,
) -> Result<(), E> {
    // Zeros align each bundle.
    while let Some(padding) = file[offset..].iter().position(|&byte| byte != 0) {
        offset += padding;
        let data = &file[offset..];
        let corrupt = |cause: &str| FileError::Corrupt { what: "offload bundle", offset, cause: cause.into() };
        if data.starts_with(COMPRESSED) {
            let header = CompressedHeader::read(data).map_err(corrupt)?;
            if header.inflated_size > MAX_INFLATED_BUNDLE_BYTES.min(inflation.most - inflation.used) {
                return Err(FileError::TooLarge { offset, limit: MAX_INFLATED_BUNDLE_BYTES.min(inflation.most) }.into());
            }
            inflation.used += header.inflated_size;
            let (inflated, length) = header.inflate().map_err(|cause| corrupt(&cause))?;
            for entry in entries(&inflated).map_err(corrupt)?.0 {
                visit(Entry { offset, ..entry })?;
            }
            offset += length;
        } else {
            let (entries, length) = entries(data).map_err(corrupt)?;
            for entry in entries {
                visit(Entry { offset: offset + entry.offset, ..entry })?;
            }
            offset += length;
        }
    }
    Ok(())
}

/// A plain bundle's entries and its length.
fn entries(data: &[u8]) -> Result<(Vec<Entry<'_>>, usize), &'static str> {
    const SHORT: &str = "its table of entries is cut short";
    if !data.starts_with(PLAIN) {
        return Err("it does not start with a bundle's magic string");
    }
    let size_at = |at| number(data, at, 8).and_then(|value| usize::try_from(value).ok()).ok_or(SHORT);
    let (mut entries, mut at, mut end, mut total) = (Vec::new(), PLAIN.len() + 8, 0, 0);
    for _ in 0..size_at(PLAIN.len())? {
        let (offset, size, id_length) = (size_at(at)?, size_at(at + 8)?, size_at(at + 16)?);
        let id = data[at + 24..].get(..id_length).ok_or(SHORT)?;
        let id = str::from_utf8(id).map_err(|_| "an entry's name is not text")?;
        at += 24 + id_length;
        if size > 0 {
            let contents = data.get(offset..).and_then(|rest| rest.get(..size)).ok_or("an entry runs past its end")?;
            entries.push(Entry { id, data: contents, offset });
            (end, total) = (end.max(offset + size), total + size);
        }
        if total > end {
            return Err("its entries overlap");
        }
    }
    Ok((entries, end.max(at)))
}

struct CompressedHeader<'a> {
    method: u64,
    inflated_size: u64,
    header_size: usize,
    /// Version 1 has no size of its own, so its stream runs on into whatever follows.
    total_size: Option<usize>,
    stream: &'a [u8],
}

impl<'a> CompressedHeader<'a> {
    fn read(data: &'a [u8]) -> Result<Self, &'static str> {
        const HASH_SIZE: usize = 8;
        let field = |at, size| number(data, at, size).ok_or("its header is cut short");
        let (total_size, inflated_size, header_size) = match field(4, 2)? {
            1 => (None, field(8, 4)?, 12 + HASH_SIZE),
            2 => (Some(field(8, 4)?), field(12, 4)?, 16 + HASH_SIZE),
            3 => (Some(field(8, 8)?), field(16, 8)?, 24 + HASH_SIZE),
            _ => return Err("its version is not 1, 2 or 3"),
        };
        let total_size = total_size.map(|size| usize::try_from(size).unwrap_or(usize::MAX));
        let stream = data.get(header_size..total_size.unwrap_or(data.len())).ok_or("it is shorter than it says")?;
        Ok(Self { method: field(6, 2)?, inflated_size, header_size, total_size, stream })
    }

    /// The plain bundle inside, and the compressed bundle's length.
    fn inflate(&self) -> Result<(Vec<u8>, usize), String> {
        // One byte more than is promised shows a header that understates the size.
        let most = self.inflated_size + 1;
        let (mut inflated, mut stream) = (Vec::with_capacity(most as usize), self.stream);
        let outcome = match self.method {
            0 => flate2::bufread::ZlibDecoder::new(&mut stream).take(most).read_to_end(&mut inflated),
            // In one call: clang's window is as large as the bundle, so a stream would hold the bundle twice.
            1 => {
                let length = zstd::zstd_safe::find_frame_compressed_size(stream).unwrap_or(stream.len());
                let frame = stream.split_off(..length).unwrap_or_default();
                zstd::bulk::Decompressor::new().and_then(|mut zstd| zstd.decompress_to_buffer(frame, &mut inflated))
            }
            _ => return Err("it is compressed with neither zlib nor zstd".into()),
        };
        let broken = || format!("it does not inflate to the {} bytes that its header promises", self.inflated_size);
        if outcome.map_err(|error| format!("{} ({error})", broken()))? as u64 != self.inflated_size {
            return Err(broken());
        }
        Ok((inflated, self.total_size.unwrap_or(self.header_size + self.stream.len() - stream.len())))
    }
}
