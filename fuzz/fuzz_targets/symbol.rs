//! Any symbol is demangled within the limit, or left alone.
#![no_main]

use isadex::limits::MAX_DEMANGLED_BYTES;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let name = isadex::object::demangle(&format!("_Z{}", isadex::input::text(data)));
    assert!(name.is_none_or(|name| name.len() <= MAX_DEMANGLED_BYTES));
});
