//! What a file is: code objects, a text, or raw code.

use std::borrow::Cow;

use super::text::{is_text, text};
use crate::object::{FileError, is_object_file, unpacked};

/// A file, out of its gzip if it had any.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Opened<'a> {
    /// For [`read_objects`](super::read_objects).
    Objects(Cow<'a, [u8]>),
    /// Assembly, or something for [`read_text`](super::read_text).
    Text(Cow<'a, str>),
    /// Raw machine code, for all that its bytes tell.
    Code(Cow<'a, [u8]>),
}

/// Says what a file holds. One that is empty, or is a picture, bitcode or the like, is refused by that name.
pub fn open(data: &[u8], max_inflated: u64) -> Result<Opened<'_>, FileError> {
    Ok(match unpacked(data, max_inflated)? {
        file if is_object_file(&file) => Opened::Objects(file),
        file if !is_text(&file) => Opened::Code(file),
        Cow::Borrowed(file) => Opened::Text(text(file)),
        Cow::Owned(file) => Opened::Text(text(&file).into_owned().into()),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::object::samples::{Sample, gzip};

    fn kind(data: &[u8]) -> String {
        match open(data, 1000) {
            Ok(Opened::Objects(_)) => "objects".into(),
            Ok(Opened::Text(text)) => text.into(),
            Ok(Opened::Code(_)) => "code".into(),
            Err(error) => error.to_string(),
        }
    }

    #[test]
    fn raw_code_is_told_from_text() {
        for (data, wanted) in [
            (&b"\x00\x00\x81\xbf"[..], "code"),
            (b"\x80\x20\x80\xbe", "code"),
            // `v_mul_f32 v1, 0x41424344, v127` starts as UTF-16's BOM does.
            (b"\xff\xfe\x02\x10DCBA", "code"),
            (b"bf810000 bf810000 bf810000\0", "bf810000 bf810000 bf810000\0"),
            (b"\xff\xfeb\0f\0", "bf"),
            (b"\xfe\xff\0b\0f", "bf"),
            (b"\xef\xbb\xbfbf", "bf"),
            // GBK, Shift-JIS and CP1251.
            (b"s_endpgm ; \xbd\xe1\xca\xf8", "s_endpgm ; ����"),
            (b"s_nop 0 ;\x95\\\x8e\xa6", "s_nop 0 ;�\\��"),
            (b"\xea\xee\xed\xe5\xf6\nbf810000", "�����\nbf810000"),
            (b"", "the file is empty"),
        ] {
            assert_eq!(kind(data), wanted);
        }
    }

    #[test]
    fn gzip_holds_any_of_them_within_the_limit() {
        assert_eq!(kind(&[gzip(b"bf81"), gzip(b"0000")].concat()), "bf810000");
        assert_eq!(kind(&gzip(&[0, 0, 0x81, 0xbf])), "code");
        assert_eq!(kind(&gzip(&Sample::new(0x36).bytes())), "objects");
        assert!(kind(&gzip(&[0; 1001])).contains("limit of 1 kB"));
        assert!(kind(&gzip(b"bf810000")[..20]).contains("gzip stream"));
        assert!(kind(&gzip(&gzip(b"bf810000"))).contains("gzip within gzip"));
    }

    #[test]
    fn other_files_are_named_and_code_that_starts_like_them_is_code() {
        let padded = |start: &[u8], at: usize, more: &[u8]| [start, &vec![0; at - start.len()], more].concat();
        for (file, name) in [
            (b"\x89PNG\r\n\x1a\n".to_vec(), "PNG"),
            (padded(b"\xff\xd8\xff\xe0\0\x10JFIF", 20, b"\xff\xdb"), "JPEG"),
            (b"GIF89a\x01\0\x01\0".to_vec(), "GIF"),
            (padded(b"BM\x20", 32, b""), "BMP"),
            (padded(b"II*\0\x08", 32, b""), "TIFF"),
            (b"%PDF-1.7\n".to_vec(), "PDF"),
            (b"PK\x03\x04\x14\0\0\0\x08\0".to_vec(), "ZIP"),
            (padded(b"k.co", 257, b"ustar  \0"), "tar"),
            (b"\xfd7zXZ\0\0\x04".to_vec(), "xz"),
            (b"BZh91AY&SY".to_vec(), "bzip2"),
            (b"!<thin>\n".to_vec(), "thin archive"),
            (padded(b"MZ\x90", 60, b"\x40\0\0\0PE\0\0"), "DLL"),
            (padded(b"\x64\x86\x01", 20, b".text"), "COFF"),
            (b"\xcf\xfa\xed\xfe\x0c\0\0\x01".to_vec(), "Mach-O"),
            (b"BC\xc0\xde\x35\x14\0\0".to_vec(), "bitcode"),
            (b"\x03\x02\x23\x07\0\x06\x01\0".to_vec(), "SPIR-V"),
            (b"bf810000".iter().flat_map(|&c| [c, 0]).collect(), "UTF-16"),
        ] {
            assert!(kind(&file).contains(name), "{name}: {}", kind(&file));
            assert_eq!(kind(&[&file[..4], &[0, 0, 0x81, 0xbf].repeat(20)].concat()), "code", "{name}");
        }
    }
}
