//! Any line is encoded, or refused with a span that lies in it.

#![no_main]

mod targets;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((target, rest)) = targets::choose(data) else { return };
    let line = isadex::input::text(rest);
    match target.encode(&line) {
        Ok(encoded) => drop(target.decode(encoded.bytes()).notes()),
        Err(refusal) => assert!(line.get(refusal.span()).is_some()),
    }
});
