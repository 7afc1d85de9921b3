//! Any bytes decode, their exact text encodes back to them, and a listing marks what other text loses.

#![no_main]

mod targets;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((target, code)) = targets::choose(data) else { return };
    let mut source = String::new();
    for decoded in target.decode_all(code) {
        let is_canonical = decoded.is_canonical();
        assert_eq!(decoded.notes().is_empty(), decoded.is_valid() && is_canonical && !decoded.guesses_address_width());
        let assembles_otherwise = !is_canonical && target.try_encode(&decoded.to_string()).is_some();
        assert!(decoded.loses_bits() || !assembles_otherwise, "a listing would not mark {decoded:?}");
        decoded.write_exact_text(&mut source);
        source.push('\n');
    }
    assert_eq!(target.encode_program(&source).unwrap().bytes, code, "{source}");
});
