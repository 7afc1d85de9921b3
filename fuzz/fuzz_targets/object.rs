//! Any ELF file or bundle gives code objects or an error.
#![no_main]

use isadex::input::{FileError, read_objects};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let _ = read_objects(data, |object| {
        assert_eq!(object.gpu.is_some(), object.target.is_some());
        assert!(object.functions.iter().all(|function| matches!(function.wave, None | Some(32 | 64))));
        Ok::<_, FileError>(())
    });
});
