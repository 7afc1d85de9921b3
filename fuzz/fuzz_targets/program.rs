//! Any program gives bytes, or errors on its own lines.
#![no_main]

use std::sync::LazyLock;

use isadex::amdgpu::{Mode, Target};
use isadex::catalog::Catalog;

static TARGET: LazyLock<Target> =
    LazyLock::new(|| Target::new(&Catalog::embedded(), "gfx942", &Mode::default()).unwrap());

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let source = String::from_utf8_lossy(data);
    for error in TARGET.encode_program(&source).err().unwrap_or_default() {
        assert!(
            (1..=source.split(['\n', '\r']).count()).contains(&error.line)
                && (1..error.end_column).contains(&error.column)
        );
    }
});
