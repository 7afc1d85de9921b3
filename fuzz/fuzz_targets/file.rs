//! Any file is of one kind, with or without gzip, and a text can be saved again as it was.
#![no_main]

use std::io::Write;

use flate2::{Compression, write::GzEncoder};
use isadex::input::{Opened, is_object_file, open, saved_like, text};

const MOST_INFLATED: u64 = 1 << 20;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let opened = open(data, MOST_INFLATED);
    if let Ok(Opened::Objects(file)) = &opened {
        assert!(is_object_file(file));
    }
    if !data.starts_with(b"\x1f\x8b") {
        let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
        packed.write_all(data).unwrap();
        assert_eq!(open(&packed.finish().unwrap(), MOST_INFLATED), opened);
    }
    let is_utf16 = matches!(data, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
    assert!(saved_like(data, &text(data)).map_or(is_utf16, |saved| saved == data));
});
