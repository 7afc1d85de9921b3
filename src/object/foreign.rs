//! Files that hold no AMDGPU machine code, known by how they start.
//!
//! Most magic numbers are instructions too, so each test that is shorter than eight bytes also checks a field after it.

use super::number;

/// What a file is, as a sentence would go on after "this is".
pub(crate) fn kind(data: &[u8]) -> Option<&'static str> {
    let has = |offset: usize, bytes: &[u8]| data.get(offset..).is_some_and(|rest| rest.starts_with(bytes));
    let is_size = |offset| number(data, offset, 4) == Some(data.len() as u64);
    let pointed_at = |offset| number(data, offset, 4).and_then(|value| usize::try_from(value).ok());
    Some(match data {
        _ if has(0, b"\x89PNG\r\n\x1a\n") => "a PNG picture",
        [0xff, 0xd8, 0xff, 0xc0..=0xfe, high, low, ..]
            if matches!(
                data.get(4 + usize::from(u16::from_be_bytes([*high, *low]))..),
                Some([0xff, 0xc0..=0xfe, ..])
            ) =>
        {
            "a JPEG picture"
        }
        _ if has(0, b"GIF87a") || has(0, b"GIF89a") => "a GIF picture",
        _ if has(0, b"BM") && is_size(2) && has(6, &[0; 4]) => "a BMP picture",
        _ if has(0, b"RIFF") && has(8, b"WEBP") => "a WebP picture",
        _ if has(0, b"II*\0") && pointed_at(4).is_some_and(|at| (8..data.len()).contains(&at)) => "a TIFF picture",
        _ if has(0, b"MM\0*\0") => "a TIFF picture",
        [b'%', b'P', b'D', b'F', b'-', b'1' | b'2', b'.', ..] => "a PDF document",

        [b'P', b'K', 3, 4, 10..=63, 0 | 3, _, _, 0..=99, 0, ..] => "a ZIP archive; unpack it first",
        _ if has(257, b"ustar\0") || has(257, b"ustar  \0") => "a tar archive; unpack it first",
        _ if has(0, b"7z\xbc\xaf\x27\x1c") => "a 7-Zip archive; unpack it first",
        _ if has(0, b"Rar!\x1a\x07") => "a RAR archive; unpack it first",
        _ if has(0, b"!<thin>\n") => "a thin archive, which only names its members; give those files",
        _ if has(0, b"\xfd7zXZ\0") => "compressed with xz; unpack it first",
        _ if has(0, b"\x28\xb5\x2f\xfd") && data.len() > 8 => "compressed with zstd; unpack it first",
        _ if has(0, b"BZh") && has(4, b"1AY&SY") => "compressed with bzip2; unpack it first",
        [0x04, 0x22, 0x4d, 0x18, 0x40..=0x7f, 0x40 | 0x50 | 0x60 | 0x70, ..] => "compressed with LZ4; unpack it first",

        _ if has(0, b"MZ") && pointed_at(0x3c).is_some_and(|at| has(at, b"PE\0\0")) => "a Windows program or DLL",
        _ if is_coff(data) => "a COFF object",
        [0xce | 0xcf, 0xfa, 0xed, 0xfe, _, 0, 0, 0..=2, ..] | [0xca, 0xfe, 0xba, 0xbe | 0xbf, 0, 0, 0, 1..32, ..] => {
            "a Mach-O file"
        }
        _ if has(0, b"\0asm\x01\0\0\0") => "a WebAssembly module",
        _ if has(0, b"\x50\xed\x55\xba\x01\0\x10\0") => "a CUDA fat binary, for NVIDIA's GPUs",

        // The first block is the producer's name, or in old files the module. The last is the wrapper of Apple's tools.
        [b'B', b'C', 0xc0, 0xde, 0x35, 0x14, 0, 0, ..]
        | [b'B', b'C', 0xc0, 0xde, 0x21, 0x0c, 0, 0, ..]
        | [0xde, 0xc0, 0x17, 0x0b, 0, 0, 0, 0, 20, 0, 0, 0, ..] => "LLVM bitcode; compile it for a GPU first",
        [0x03, 0x02, 0x23, 0x07, 0, 0..16, 1, 0, ..] | [0x07, 0x23, 0x02, 0x03, 0, 1, 0..16, 0, ..] => {
            "SPIR-V; compile it for a GPU first"
        }
        _ if has(0, b"DXBC") && is_size(24) => "a DirectX shader; compile it for a GPU first",
        [0x10, 0xff, 0x10, 0xad, 1..16, 0, 0, 0, ..] => {
            "an LLVM offload binary; unpack it with llvm-offload-binary first"
        }

        [0xff, 0xfe, 0, 0, 9..127, 0, 0, 0, ..] | [0, 0, 0xfe, 0xff, 0, 0, 0, 9..127, ..] => {
            "text in UTF-32; save it as UTF-8"
        }
        _ if is_unmarked_utf16(data) => "text in UTF-16 without a BOM; save it as UTF-8",
        _ => return None,
    })
}

/// A COFF object starts with nothing but its machine: x86, x86-64, Arm or Arm64.
fn is_coff(data: &[u8]) -> bool {
    let is_machine = |offset| matches!(number(data, offset, 2), Some(0x14c | 0x8664 | 0x1c4 | 0xaa64 | 0xa641));
    let symbols_fit =
        number(data, 8, 4).zip(number(data, 12, 4)).is_some_and(|(at, n)| at + 18 * n <= data.len() as u64);
    let is_plain = is_machine(0) && symbols_fit && matches!(data.get(16..21), Some([0, 0, _, _, b'.' | b'/']));
    is_plain || matches!(data, [0, 0, 0xff, 0xff, 0..=2, 0, ..]) && is_machine(6)
}

fn is_unmarked_utf16(data: &[u8]) -> bool {
    let units = data[..data.len().min(32)].as_chunks().0;
    let all_ascii = |read: fn([u8; 2]) -> u16| units.iter().all(|&unit| matches!(read(unit), 9 | 10 | 13 | 32..127));
    units.len() >= 8 && (all_ascii(u16::from_le_bytes) || all_ascii(u16::from_be_bytes))
}
