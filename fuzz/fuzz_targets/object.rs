//! Any ELF file, bundle or archive gives code objects or an error.
#![no_main]

use std::sync::LazyLock;

use isadex::amdgpu::Targets;
use isadex::catalog::Catalog;
use isadex::object::{FileError, read_objects_within};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    static TARGETS: LazyLock<Targets> = LazyLock::new(|| Targets::new(Catalog::embedded()));
    let _ = isadex::analysis::source_of(&TARGETS, data);
    let _ = read_objects_within(data, 1 << 20, |object| {
        assert_eq!(object.gpu.is_some(), object.target.is_some());
        for (index, function) in object.functions.iter().enumerate() {
            assert!(matches!(function.wave, None | Some(32 | 64)));
            assert!(!function.is_alias || function.shares_code_with(&object.functions[index - 1]));
            assert!(function.relocations.iter().all(|relocation| relocation.to_string().len() < 1000));
        }
        Ok::<_, FileError>(())
    });
});
