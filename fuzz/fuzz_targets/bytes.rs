//! Any bytes decode, and their exact text encodes back to them.

#![no_main]

mod targets;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((target, code)) = targets::choose(data) else { return };
    let mut source = String::new();
    for decoded in target.decode_all(code) {
        assert_eq!(decoded.notes().is_empty(), decoded.is_valid() && decoded.is_canonical());
        decoded.write_exact_text(&mut source);
        source.push('\n');
    }
    assert_eq!(target.encode_program(&source).unwrap().bytes, code, "{source}");
});
