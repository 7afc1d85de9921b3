//! The commands that take code, run as a script runs them.

use std::io::Write;
use std::process::{Command, Stdio};

#[path = "../../src/object/samples.rs"]
#[allow(dead_code, reason = "the library's tests use the rest")]
mod samples;

use samples::{END, Sample, archive, gzip};

struct Answer {
    status: i32,
    bytes: Vec<u8>,
    text: String,
    errors: String,
}

fn command(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_isadex"));
    command.args(arguments.split(' ')).env_remove("ISADEX_STATE");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

fn isadex(arguments: &str, input: impl AsRef<[u8]>) -> Answer {
    run(&mut command(arguments), input)
}

fn run(command: &mut Command, input: impl AsRef<[u8]>) -> Answer {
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
    let report = "error[undefined-symbol]: `nowhere` is not defined\n --> <stdin>:2:11\n  |\n2 |     s_branch nowhere\n  |              ^^^^^^^\n";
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
    assert_eq!(kinds(encoded), (1, "00 00 81 bf||error|07 00 00 00".into()));
    let decoded = isadex("decode --gpu gfx942 --each-line", "bf810000\n00 00 81\nbf810000 bf810000\nzz\n\n");
    assert_eq!(kinds(decoded), (1, "s_endpgm|error|error|error|".into()));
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
    std::fs::write(folder.path().join("end.inc"), utf16("s_endpgm")).unwrap();
    std::fs::write(folder.path().join("main.s"), ".include \"end.inc\"").unwrap();
    assert_eq!(run(command("encode --gpu gfx942").arg(folder.path().join("main.s")), "").text, "00 00 81 bf\n");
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
        ("encode", "s_endpgm", 2),
        ("encode --gpu gfx9999", "", 2),
        ("encode --gpu gfx942 --wave 32", "", 2),
        ("decode --gpu gfx942 --kernel k", "bf810000", 2),
    ] {
        let answer = isadex(arguments, input);
        assert_eq!(answer.status, status, "{arguments}: {}", answer.errors);
    }
}

fn utf16(text: &str) -> Vec<u8> {
    [0xfeff].into_iter().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect()
}

#[test]
fn every_reader_takes_text_as_people_save_it() {
    for (arguments, line, answer) in [
        ("encode --gpu gfx942", "s_endpgm", "00 00 81 bf\n"),
        ("encode --gpu gfx942 --each-line", "s_endpgm", "00 00 81 bf\n"),
        ("decode --gpu gfx942 --format text", "bf810000", "s_endpgm\n"),
        ("decode --gpu gfx942 --each-line", "bf810000", "s_endpgm\n"),
    ] {
        for file in [
            utf16(&format!("{line} ; 结束\r\n{line}\r\n")),
            [line.as_bytes(), b" ; \xbd\xe1\xca\xf8\xb3\xcc\xd0\xf2\r", line.as_bytes(), b" ; \x95\\"].concat(),
            format!("\u{feff}\u{a0}{line}\u{a0}\n{line}").into(),
        ] {
            assert_eq!(isadex(arguments, &file).text, answer.repeat(2), "{arguments}: {file:x?}");
        }
    }
}

#[test]
fn a_rewrite_keeps_the_bytes_of_other_encodings() {
    let rewrite = |source: &[u8]| isadex("port --from gfx803 --to gfx900 --rewrite", source).bytes;
    assert_eq!(rewrite(b"v_add_u32 v0, vcc, v1, v2 ; \xba\xcd\r\n"), b"v_add_co_u32 v0, vcc, v1, v2 ; \xba\xcd\r\n");
    assert_eq!(rewrite(&utf16("v_add_u32 v0, vcc, v1, v2")), utf16("v_add_co_u32 v0, vcc, v1, v2"));
}

#[test]
fn a_file_that_is_no_code_is_named_unless_binary_is_forced() {
    let picture = b"\x89PNG\r\n\x1a\n";
    for arguments in ["decode --gpu gfx942", "identify", "kernels", "encode --gpu gfx942"] {
        for (file, name) in [(&picture[..], "PNG"), (&gzip(picture), "PNG"), (b"", "is empty")] {
            let answer = isadex(arguments, file);
            assert!(answer.status == 1 && answer.errors.contains(name), "{arguments}: {}", answer.errors);
        }
    }
    assert_eq!(isadex("decode --gpu gfx942 --as binary --format text", picture).text.lines().count(), 2);
}

#[test]
fn a_paste_is_read_for_what_it_states_unless_told_otherwise() {
    let text =
        |flags: &str, heading: &str| isadex(&format!("decode --format text{flags}"), format!("{heading}\n7d840300"));
    let (wide, narrow) = ("v_cmp_eq_u32_e32 vcc, v0, v1\n", "v_cmp_eq_u32_e32 vcc_lo, v0, v1\n");
    assert_eq!(text("", "; gfx1030, wave64").text, wide);
    assert_eq!(text("", "asic(GFX10) wave_size(64)").text, wide);
    assert_eq!(text(" --gpu gfx1030", "; wave64").text, wide);
    assert_eq!(text(" --wave 32", "; gfx1030, wave64").text, narrow);
    assert!(text(" --gpu gfx900", "; gfx1030, wave32").errors.contains("read for gfx900"));
    assert!(text("", "; gfx1030: wave32 or wave64").errors.contains("choose the wave size"));
}

#[test]
fn a_listing_has_every_name_and_marks_what_a_linker_fills_in() {
    let mut sample = Sample::new(0x4c).kernel("k", &[&0xbe80_00ffu64.to_le_bytes()[..], &END].concat(), 64);
    sample.symbols.extend([("table".into(), 0x10, 0, 0, 0), ("other".into(), 0x12, 1, 0, 0)]);
    sample.relocations.push([4, 3, 10, 4]);
    let file = gzip(&archive(&[("k.o", &sample.bytes())]));
    let listing = isadex("decode", &file).text;
    assert!(
        listing.contains("\nk:\nother:\n000000: ") && listing.contains("; not linked: table@rel32@lo+4\n000008: "),
        "{listing}"
    );
    let text = isadex("decode --format text", &file);
    assert!(text.text.matches("s_endpgm").count() == 1 && text.errors.contains("table@rel32@lo+4"), "{}", text.errors);
    assert_eq!(isadex("decode --format text --kernel other", &file).text.lines().count(), 2);
}

#[test]
fn invalid_code_in_an_object_fails_in_every_format() {
    let file = Sample::new(0x4c).kernel("k", &[[0xff; 4], END].concat(), 64).bytes();
    assert_eq!(
        ["listing", "text", "json"].map(|format| isadex(&format!("decode --format {format}"), &file).status),
        [1; 3]
    );
}

#[test]
fn each_line_says_what_a_text_loses() {
    let answer = isadex("decode --gpu gfx1030 --each-line", "bf810000\nd761000b 042d4001");
    assert!(answer.text.lines().count() == 2 && answer.errors.starts_with("note: Line 2: "), "{}", answer.errors);
}

#[test]
fn no_input_drives_the_terminal() {
    let escapes = "\x1b[2J\u{9b}2J\x07";
    let object = Sample::new(0x4c).kernel(escapes, &END, 64).bytes();
    let with = |pattern: &str| pattern.replace('%', escapes).into_bytes();
    let padding = "s_nop 0\n".repeat(10);
    for (arguments, input) in [
        ("encode --gpu gfx942", with(&format!("{padding}.print \"%\""))),
        ("encode --gpu gfx942", with(&format!("{padding}.error \"%\""))),
        ("encode --gpu gfx942 --format json", with(&format!("{padding}.print \"%\""))),
        ("port --from gfx942 --to gfx950", with(&format!("{padding}.print \"%\""))),
        ("decode", object.clone()),
        ("kernels", object.clone()),
        ("kernels --format json", object),
        (&format!("kernels {escapes}"), Vec::new()),
    ] {
        let answer = isadex(arguments, input);
        let all = answer.text + &answer.errors;
        assert!(all.contains("\\u001b[2") && !all.contains(['\x1b', '\u{9b}', '\x07']), "{arguments}: {all:?}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_a_failure_and_a_closed_pipe_is_none() {
    let closed = || std::io::pipe().unwrap().1;
    for (arguments, input) in [
        ("encode --gpu MI300X", "s_endpgm"),
        ("encode --gpu gfx942 --format binary", "s_endpgm"),
        ("encode --gpu gfx942 --each-line", "s_endpgm"),
        ("port --from gfx942 --to gfx950 --rewrite", "s_endpgm"),
        ("decode --gpu gfx942 --format json", "bf810000"),
        ("show s_endpgm", ""),
        ("completions fish", ""),
        ("--version", ""),
    ] {
        let answer = run(command(arguments).stdout(std::fs::File::create("/dev/full").unwrap()), input);
        assert!(answer.status == 1 && answer.errors.contains("cannot write"), "{arguments}: {}", answer.errors);
        assert_eq!(run(command(arguments).stdout(closed()).stderr(closed()), input).status, 0, "{arguments}");
    }
}

#[test]
fn the_variable_names_the_state_folder_which_may_still_be_empty() {
    let folder = tempfile::tempdir().unwrap();
    let status = |arguments| run(command(arguments).env("ISADEX_STATE", folder.path()), "s_endpgm").status;
    let commands = ["encode --gpu gfx942", "show s_endpgm", "diff gfx942 gfx950"];
    assert_eq!(commands.map(status), [0; 3]);
    assert_eq!(run(command("show s_endpgm --state").arg(folder.path()), "").status, 1);
    std::fs::create_dir_all(folder.path().join("generations/000001")).unwrap();
    std::fs::write(folder.path().join("generations/000001/catalog"), "damaged").unwrap();
    std::fs::write(folder.path().join("current"), "000001").unwrap();
    assert_eq!(commands.map(status), [1; 3]);
}

const KERNEL: &str = r#".amdgcn_target "amdgcn-amd-amdhsa--gfx942:xnack-"
.globl k
.p2align 8
.type k, @function
k:
  s_getpc_b64 s[0:1]
  s_add_u32 s0, s0, table@rel32@lo+4
  s_addc_u32 s1, s1, table@rel32@hi+12
again:
  s_load_dword s2, s[0:1], 0
  s_waitcnt lgkmcnt(0)
  s_cbranch_scc0 again
  s_endpgm
.size k, . - k
.rodata
table: .long 7
.p2align 6
.amdhsa_kernel k
  .amdhsa_next_free_vgpr 20
  .amdhsa_next_free_sgpr 8
  .amdhsa_accum_offset 20
  .amdhsa_group_segment_fixed_size 4096
.end_amdhsa_kernel
.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - { .name: k, .symbol: k.kd, .vgpr_count: 20, .sgpr_count: 8, .kernarg_segment_size: 0, .kernarg_segment_align: 4,
      .group_segment_fixed_size: 4096, .private_segment_fixed_size: 0, .wavefront_size: 64, .max_flat_workgroup_size: 256 }
.end_amdgpu_metadata
"#;

fn built(source: &str) -> Vec<u8> {
    let answer = isadex("encode --format code-object", source);
    assert_eq!(answer.status, 0, "{}", answer.errors);
    answer.bytes
}

fn json(answer: &Answer) -> serde_json::Value {
    serde_json::from_str(&answer.text).unwrap_or_else(|_| panic!("{}", answer.errors))
}

#[test]
fn a_code_object_is_built_taken_apart_and_built_again() {
    let object = built(KERNEL);
    let listed = isadex("kernels -", &object).text;
    assert!(listed.contains("gfx942:xnack-") && listed.replace(',', "").contains("4096"), "{listed}");
    let source = isadex("decode --format source", &object).text;
    assert_eq!(built(&source), object, "{source}");
    let longer =
        isadex("decode --format text", built(&source.replacen("\ts_waitcnt", "\ts_nop 0\n\ts_waitcnt", 1))).text;
    assert!(longer.contains("s_cbranch_scc0 65531"), "{longer}");
}

#[test]
fn an_object_keeps_what_only_a_linker_can_fill_in() {
    let source = KERNEL.replace("table: ", "");
    assert!(isadex("decode", isadex("encode --format object", &source).bytes).text.contains("table"));
    let refused = isadex("encode --format code-object", &source);
    assert!(refused.status == 1 && refused.bytes.is_empty() && refused.errors.contains("table"), "{}", refused.errors);
}

#[test]
fn check_gives_the_same_for_a_source_and_its_object() {
    let source = KERNEL.replace("s_waitcnt lgkmcnt(0)", "s_mov_b32 s3, s2");
    for input in [source.clone().into_bytes(), built(&source)] {
        let answer = isadex("check --format json", input);
        let kernel = &json(&answer)["kernels"][0];
        assert_eq!((answer.status, kernel["findings"][0]["offset"].as_u64()), (1, Some(28)));
        assert_eq!(
            (kernel["occupancy"]["waves"].as_u64(), kernel["loops"].as_array().map(Vec::len)),
            (Some(8), Some(1))
        );
    }
}

#[test]
fn locate_finds_a_pc_and_compare_finds_a_change() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("old.co"), built(KERNEL)).unwrap();
    std::fs::write(folder.path().join("new.s"), KERNEL.replace("again:", "s_nop 1\nagain:")).unwrap();
    let asked =
        |arguments: &str| json(&run(command(&format!("{arguments} --format json")).current_dir(folder.path()), ""));
    let place = &asked("locate old.co k+0x1c")["locations"][0];
    assert_eq!(place["instruction"], "s_waitcnt lgkmcnt(0)");
    let pc = 0x7f00_0000_0000 + place["address"].as_u64().unwrap();
    assert_eq!(asked(&format!("locate old.co {pc:#x} --load-address 0x7f0000000000"))["locations"][0]["offset"], 0x1c);
    let compared = asked("compare old.co new.s");
    let lines = compared["kernels"][0]["diff"].as_array().unwrap().iter().filter_map(|line| line.as_str());
    let changed = Vec::from_iter(lines.filter(|line| line.starts_with(['+', '-'])));
    assert!(matches!(changed[..], [only] if only.contains("s_nop 1")), "{changed:?}");
}

#[test]
fn port_fails_when_a_line_needs_review_and_keeps_other_encodings() {
    assert_eq!(isadex("port --from gfx942 --to gfx950", "v_cvt_f32_fp8 v0, v1").status, 1);
    let answer = isadex("port --from gfx1030 --to gfx1100 --rewrite", b"ds_read_b32 v0, v1 ; caf\xe9\rs_endpgm\r");
    assert_eq!((answer.status, &answer.bytes[..]), (0, &b"ds_load_b32 v0, v1 ; caf\xe9\rs_endpgm\r"[..]));
}
