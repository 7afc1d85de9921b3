//! Any text gives code, or an error on one of its lines.
#![no_main]

use isadex::input::{ReadAs, read_text};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let text = isadex::input::text(data);
    isadex::input::wave_dump::stops(&text);
    let read_as = [None, None, Some(ReadAs::Bytes), Some(ReadAs::Dwords)][data.len() % 4];
    if let Err(error) = read_text(&text, read_as) {
        assert!(
            (1..=text.split(['\n', '\r']).count()).contains(&error.line)
                && (1..=error.end_column).contains(&error.column)
        );
    }
});
