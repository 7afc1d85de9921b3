//! The commands that take code, run as a script runs them.

use std::io::Write;
use std::process::{Command, Stdio};

struct Answer {
    status: i32,
    bytes: Vec<u8>,
    text: String,
    errors: String,
}

fn isadex(arguments: &str, input: impl AsRef<[u8]>) -> Answer {
    let mut command = Command::new(env!("CARGO_BIN_EXE_isadex"));
    command.args(arguments.split(' ')).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref().to_vec());
    // A wrong call ends before it reads anything.
    std::thread::spawn(move || stdin.write_all(&input).ok());
    let output = child.wait_with_output().unwrap();
    let [text, errors] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes).into_owned());
    Answer { status: output.status.code().unwrap(), bytes: output.stdout, text, errors }
}

#[test]
fn encode_prints_each_format() {
    let source = "v_mov_b32 v0, v1\ns_endpgm\n";
    assert_eq!(isadex("encode --gpu gfx942", source).text, "01 03 00 7e\n00 00 81 bf\n");
    assert_eq!(isadex("encode --gpu gfx942 --format dwords -", source).text, "7e000301\nbf810000\n");
    assert_eq!(isadex("encode --gpu gfx942 --format binary", source).bytes, [1, 3, 0, 0x7e, 0, 0, 0x81, 0xbf]);
    assert!(isadex("encode --gpu MI300X --format json", source).text.contains("\"gpu\": \"gfx942\""));
}

#[test]
fn a_bad_line_gets_a_caret_and_no_bytes_are_printed() {
    let answer = isadex("encode --gpu gfx942", "s_nop 0\n\ts_branch nowhere\n");
    assert_eq!((answer.status, answer.text.as_str()), (1, ""));
    let report =
        "<stdin>:2:11: error[undefined-symbol]: `nowhere` is not defined\n   s_branch nowhere\n            ^^^^^^^\n";
    assert!(answer.errors.starts_with(report), "{}", answer.errors);
}

#[test]
fn each_line_gets_exactly_one_line() {
    let kinds = |answer: Answer| {
        (
            answer.status,
            Vec::from_iter(answer.text.lines().map(|line| line.split(':').next().unwrap().to_owned())).join("|"),
        )
    };
    let encoded = isadex("encode --gpu gfx942 --each-line", "\u{feff}s_endpgm ; done\r\n\ns_nope\n.long 7");
    assert_eq!(kinds(encoded), (1, "00 00 81 bf|error|error|07 00 00 00".into()));
    let decoded = isadex("decode --gpu gfx942 --each-line", "bf810000\n00 00 81\nbf810000 bf810000\nzz\n\n");
    assert_eq!(kinds(decoded), (1, "s_endpgm|error|error|error|error".into()));
}

#[test]
fn a_listing_can_be_pasted_back() {
    let listing = isadex("decode --gpu gfx942", "80828102 bf84fffe be8000ff 12345678").text;
    assert!(listing.starts_with("; gfx942, wave64; input read as dwords\nL0:\n000000: 80828102 "), "{listing}");
    let text = isadex("decode --gpu gfx942 --format text", listing).text;
    assert_eq!(text, "s_sub_u32 s2, s2, 1\ns_cbranch_scc0 65534\ns_mov_b32 s0, 0x12345678\n");
}

#[test]
fn exact_text_gives_back_any_bytes_across_the_reads_of_a_stream() {
    let noise: Vec<u8> =
        (0..150_003u32).map(|index| (index.wrapping_mul(0x9e37_79b9).wrapping_pow(3) >> 24) as u8).collect();
    let text = isadex("decode --gpu gfx1100 --as binary --exact", &noise);
    assert_eq!(text.status, 0);
    assert!(isadex("encode --gpu gfx1100 --format binary", text.text).bytes == noise);
}

#[test]
fn include_looks_beside_the_file() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("end.inc"), "s_endpgm").unwrap();
    std::fs::write(folder.path().join("main.s"), ".include \"end.inc\"").unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_isadex"));
    let output = command.args(["encode", "--gpu", "gfx942"]).arg(folder.path().join("main.s")).output().unwrap();
    assert_eq!(output.stdout, b"00 00 81 bf\n");
}

#[test]
fn port_rewrites_only_what_was_renamed() {
    let answer = isadex("port --from gfx803 --to gfx900 --rewrite", "a: v_add_u32 v0, vcc, v1, v2 ; sum\ns_branch a\n");
    assert_eq!(answer.text, "a: v_add_co_u32 v0, vcc, v1, v2 ; sum\ns_branch a\n");
}

#[test]
fn the_status_tells_wrong_input_from_a_wrong_call() {
    for (arguments, input, status) in [
        ("decode", "bf810000", 0),
        ("identify", "bf810000", 0),
        ("decode --gpu gfx942", "ffffffff", 1),
        ("decode --gpu gfx942", "hello", 1),
        ("kernels", "hello", 1),
        ("identify", "", 1),
        ("encode", "", 2),
        ("encode --gpu gfx9999", "", 2),
        ("encode --gpu gfx942 --wave 32", "", 2),
        ("decode --gpu gfx942 --kernel k", "bf810000", 2),
    ] {
        let answer = isadex(arguments, input);
        assert_eq!(answer.status, status, "{arguments}: {}", answer.errors);
    }
}
