use proptest::prelude::*;

use super::*;
use crate::input::read_line;

/// `v_mul_f32 v1, 0x41424344, v1` and `s_endpgm`.
const CODE: [u8; 12] = [0xff, 0x02, 0x02, 0x10, 0x44, 0x43, 0x42, 0x41, 0x00, 0x00, 0x81, 0xbf];

const SHAPES: &[&str] = &[
    "ff 02 02 10 44 43 42 41 00 00 81 bf",
    "ff-02-02-10-44-43-42-41-00-00-81-bf",
    "[0xff,0x2,0x2,0x10,0x44,0x43,0x42,0x41]\n[0x0,0x0,0x81,0xbf]",
    "100202ff 41424344\nbf810000",
    "100202ff 44 43 42 41 bf810000",
    "ff0202104443424100\n0081bf",
    "// crc 0x12345678\nuint32_t v_code[] = { 0x100202ffu,\n  0x41424344, /* was\n 0xdeadbeef */\n  0xbf810000 };",
    "0x100202ff, 0x41424344, // v_mul_f32 v1, 0x41424344, v1\n0xbf810000, // s_endpgm",
    ".long 0x100202ff, 0x41424344\n.long 0xbf810000",
    "code = b'\\xff\\x02\\x02\\x10DCBA'\n  b'\\x00\\x00\\x81\\xbf'",
    "bytes.fromhex('ff02021044434241000081bf')",
    "00000100  ff 02 02 10 44 43 42 41  00 00 81 bf   |....DCBA....|\n0000010c",
    "00000000: ff02 0210 4443 4241 0000 81bf   ....DCBA....",
    "00000000: 100202ff 41424344 bf810000   ....DCBA....",
    "0000000 02ff 1002 4344 4142 0000 bf81\n000000c",
    "0000000 100202ff 41424344\n0000010 bf810000\n0000014",
    "00001000 100202ff 41424344\n00001008 bf810000",
    " 1600 ff020210 44434241 000081bf   ....DCBA....",
    "  0x00001600 ff020210 44434241 000081bf ....DCBA....",
    "Contents of section .note:\n 0000 07000000  ....\nContents of section .text:\n 0100 ff020210 44434241 000081bf",
    "(gdb) x/3wx $pc\n=> 0x7f00 <f<int>(int)+0>:\t0x100202ff\t0x41424344\n0x7f08 <f<int>(int)+8>:\t0xbf810000",
    "0000000000001000 <f>:\n v_mul_f32 v1, 0x41424344, v1 // 000000001000: 100202FF 41424344\n s_endpgm // 000000001008: BF810000 <f+0x8>",
    "BB0:\n v_mul_f32 v1, 0x41424344, v1 ; 100202ff 41424344\n ^ WAVE0 EXEC=ffffffffffffffff INST32=BF810000\n s_endpgm ; bf810000",
    "/*000000000100: 100202ff 41424344*/ v_mul_f32 v1, 0x41424344, v1\n/*000000000108: bf810000 */ s_endpgm",
    "000000: 100202ff 41424344  v_mul_f32 v1, 0x41424344, v1\nL8:\n000008: bf810000           s_endpgm",
    "0x00000010 v_mul_f32 v1, 0x41424344, v1 ; 100202ff 41424344 bf810000",
    "0x00000000,v_mul_f32,\"v1, 0x41424344, v1\",VALU,4,100202FF 41424344,\n0x00000008,s_endpgm,\"\",Flow,1,BF810000,",
    "m[1@0x7e00 + 0x0 ] = 0x100202ff  v_mul_f32 v1, 0x41424344, v1\nm[1@0x7e00 + 0x4 ] = 0x41424344 ;;\nm[1@0x7e00 + 0x8 ] = 0xbf810000  s_endpgm",
    "The wave hangs on 2026-03-14 at 12:34:56, in s_endpgm of build 20260314\n100202ff 41424344 bf810000\nA bad sign. Any idea why?",
    "Dump\n14/03/2026 10:20:30\n100202ff 41424344 bf810000\nThanks",
    "2026-03-14 12:30\n14 Dec 2026\nFeb 14 2026\n第 12 行\ns_endpgm hangs here:\n100202ff 41424344 bf810000",
    "It hangs with the words 100202ff 41424344 bf810000, since 2026-03-14.",
    "2026-03-14T12:34:56.789Z 100202ff 41424344\n2026-03-14T12:34:57.001Z bf810000",
    "[12:34:56] code: 100202ff 41424344\n[12:34:57] code: bf810000",
    "ff:02:02:10:44:43:42:41:00:00:81:bf",
    "          00 01 02 03 04 05 06 07\n00000000: ff 02 02 10 44 43 42 41\n00000008: 00 00 81 bf",
    "Offset(h) 00 01 02 03 04 05 06 07 08 09 0A 0B  Decoded text\n00000000  ff 02 02 10 44 43 42 41 00 00 81 bf  ....DCBA....",
    "- offset -   0 1  2 3  4 5  6 7  8 9  A B  0123456789AB\n0x00000000  ff02 0210 4443 4241 0000 81bf  ....DCBA....",
    "      +0       +4       +8       +c\n      --------\n0100: 100202ff 41424344 bf810000",
    "Fix 0xdeadbeef\ndiff --git a/h b/h\nindex 0123abcd..4567ef01 100644\n--- a/h\n+++ b/h\n@@ -10,2 +10,2 @@ uint32_t h[] = {\n \t0x100202ff,\n-\t0xbf800000,\n+\t0x41424344,\n \t0xbf810000,\n-- \n2.43.0",
    "-0xbf800000, 0xbf800001,\n+0x100202ff, 0x41424344,\n+0xbf810000,",
    "-0x8: 100202ff 41424344\n+0x0: bf810000",
    "Thread 3 hit Breakpoint 1, with lanes [0-63], f () at a.cpp:12\n(gdb) disassemble /rs\nDump of assembler code for function f(int*):\n12\t  a = b;\n   0x00007ffff608e200 <+0>:\tff 02 02 10 44 43 42 41\tv_mul_f32_e32 v1, 0x41424344, v1\n13\t}\n=> 0x00007ffff608e208 <+8>:\t00 00 81 bf\ts_endpgm\nEnd of assembler dump.",
    "Dump of assembler code from 0x7ffff608e200 to 0x7ffff608e20c:\n   0x00007ffff608e200 <f()+0>:\t100202ff 41424344\tv_mul_f32 v1, 0x41424344, v1 # 0x7ffff608e230 <f()+48>\n   0x00007ffff608e208 <f()+8>:\tbf810000\ts_endpgm",
    "; Shader Hash 0x46f0bbb15b95e2453380ad3c9765222a\nshader main\n  asic(GFX11)\n  type(PS)\n  sgpr_count(14)\n   // s_ps_state in s0\n  v_mul_f32 v1, lit(0x41424344), v1 // 000000000000: 100202FF 41424344\nlabel_0008:\n  s_endpgm\n      // 000000000008: BF810000\nend\nCodeLenInByte = 12;\nRSRC2 = 0x00000098",
    "/*000000*/ 0x100202ff, 0x41424344, // v_mul_f32 v1, 0x41424344, v1\n/*000008*/ 0xbf810000, // s_endpgm",
    "pc=0x00001000 op=0x8 word0=0x100202ff word1=0x41424344\npc=0x00001008 op=0x1 word0=0xbf810000",
];

fn bytes(text: &str) -> Vec<u8> {
    read_text(text, None).unwrap_or_else(|error| panic!("{error} in\n{text}")).bytes
}

#[test]
fn every_shape_gives_the_same_code_however_it_was_copied() {
    for shape in SHAPES {
        let each_line = |wrap: &dyn Fn(&str) -> String| shape.lines().map(wrap).collect::<String>();
        for text in [
            shape.to_string(),
            format!("\u{feff}{}", each_line(&|line| format!("{line}\r\n"))),
            shape.to_uppercase(),
            shape.replace(' ', "\u{a0}").replace('-', "\u{2212}"),
            format!("My kernel\n\n{shape}"),
            shape.replace('\n', "\r"),
            each_line(&|line| format!("\x1b[1;32m{line}\x1b[0m\n")),
            each_line(&|line| format!("  \t{line}  \n\n")),
            each_line(&|line| format!("> {line}\n")),
            format!("It hangs at 0x00001234:\n```text\n{shape}\n```\nAny idea?"),
        ] {
            assert_eq!(bytes(&text), CODE, "{text}");
        }
    }
}

#[test]
fn the_answer_says_how_the_text_was_read() {
    let read_as = |text| read_text(text, None).unwrap().read_as;
    assert_eq!(read_as("7e000301"), "dwords");
    assert_eq!(read_as("01 03 00 7e"), "bytes");
    assert_eq!(read_as("7e000301 01 03 00 7e"), "bytes and dwords");
    assert_eq!(read_as("0x1000: 0xbf8100007e000301"), "64-bit words");
    let stray = read_text("s_nop 0 ; bf800000\nstate: 00000001", None).unwrap();
    assert_eq!(stray.bytes.len(), 4);
    assert!(stray.notes[1].contains("line 2"), "{:?}", stray.notes);
}

#[test]
fn a_paste_states_its_gpu_and_wave_size() {
    for (heading, gpus, waves) in [
        ("; gfx1030, wave64; input read as dwords", "gfx1030", &[64][..]),
        ("asic(MI300)\nwave_size(64)", "mi300", &[64]),
        ("llvm-mc -mcpu=GFX10-3-generic -mattr=-wavefrontsize32,+wavefrontsize64", "gfx10-3-generic", &[64]),
        ("Wave Size: 32", "", &[32]),
        ("; .amdhsa_wavefront_size32 0", "", &[64]),
        ("v_cmp_eq_u32 vcc, v0, v1 ; 7d840300", "", &[64]),
        ("Fine on gfx1030 in wave32, but not on gfx1100 in wave64", "gfx1030 gfx1100", &[32, 64]),
        ("; add_gfx942_wave64, WAVE640", "", &[]),
    ] {
        let stated = read_text(&format!("{heading}\ns_endpgm ; bf810000"), None).unwrap().stated;
        assert_eq!((stated.gpus.join(" ").as_str(), &stated.waves[..]), (gpus, waves), "{heading}");
    }
}

#[test]
fn a_long_text_reads_as_a_short_one_does() {
    assert_eq!(bytes(&"100202ff 41424344\nbf810000\n".repeat(2000)), CODE.repeat(2000));
    let addressed: String = (0..2000).map(|row| format!("{:08x} 100202ff 41424344 bf810000\n", 12 * row)).collect();
    assert_eq!(bytes(&addressed), CODE.repeat(2000));
}

#[test]
fn the_guess_can_be_overridden() {
    let read = |text, unit| read_text(text, Some(unit)).map(|code| code.bytes);
    assert_eq!(read("0103007e", ReadAs::Bytes).unwrap(), [1, 3, 0, 0x7e]);
    assert_eq!(read("7e 00 03 01", ReadAs::Dwords).unwrap(), [1, 3, 0, 0x7e]);
    assert_eq!(read("7e000301bf810000", ReadAs::Dwords).unwrap(), [1, 3, 0, 0x7e, 0, 0, 0x81, 0xbf]);
    assert_eq!(read("0x120", ReadAs::Dwords).unwrap(), [0x20, 1, 0, 0]);
    assert!(read("7e 00 03", ReadAs::Dwords).is_err());
}

#[test]
fn what_a_tool_left_out_is_put_back() {
    let nop = [0, 0, 0x80, 0xbf];
    assert_eq!(bytes("s_nop 0 ; bf800000\n\t(then repeated 3 times)"), nop.repeat(4));
    assert_eq!(bytes("00000000  00 00 80 bf  |....|\n*\n00000010"), nop.repeat(4));
    assert_eq!(
        bytes("s_nop 0 // 0000: BF800000\n ...\ns_nop 0 // 000C: BF800000"),
        [nop, [0; 4], [0; 4], nop].concat()
    );
}

#[test]
fn what_cannot_be_read_is_refused_with_its_place() {
    for (text, line, column, part) in [
        ("7e000301\n7e00030g", 2, 1, "not hex"),
        ("01 0g 00 7e 01 03 00 7e", 1, 4, "not hex"),
        ("7e000301 zz 7e000301", 1, 10, "not hex"),
        ("7e000301\nhello there\n7e000301", 2, 1, "no machine code"),
        ("7e000301\n7eOO0301", 2, 1, "no machine code"),
        ("Dump of assembler code:\n 0x7f00 <+0>:\ts_endpgm", 2, 2, "assembly"),
        ("7e000301\nbf81zzzz", 2, 1, "no machine code"),
        ("7e000301\u{fffd}bf810000", 1, 10, "not UTF-8"),
        ("7e00030", 1, 1, "7 digits"),
        ("v_mov_b32 v0, 0x12345678\nv_mov_b32 v0, 16777216", 1, 1, "assembly"),
        ("0x00001000 s_nop 0\n0x00001004 s_endpgm", 1, 1, "assembly"),
        ("s_nop 0 ; bf800000\ns_load_dword s0, s[0:1], 0 ; f4000000 fa00", 2, 39, "not spelt like"),
        ("s_nop 0 ; encoding: [0x00,0x00,0x80,0xbf]\ns_branch a ; encoding: [A,A,0x82,0xbf]", 2, 1, "no complete"),
        ("left=0x7e000301 right=0xbf810000", 1, 1, "two parts"),
        ("s_nop 0 ; bf800000\n(then repeated 99999999999 times)", 2, 1, "limit"),
        ("b'\\x00\\xg0'", 1, 7, "escape"),
    ] {
        let error = read_text(text, None).expect_err(text);
        assert_eq!((error.line, error.column), (line, column), "{text}: {error}");
        assert!(error.message.contains(part), "{text}: {error}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_bytes_survive_a_hex_dump(code in prop::collection::vec(prop_oneof![any::<u8>(), 32..127u8], 4..80)) {
        let rows = code.chunks(16).enumerate().map(|(index, row)| {
            let hex: String = row.iter().map(|byte| format!("{byte:02x} ")).collect();
            let shown: String = row.iter().map(|&b| if (32..127).contains(&b) { b as char } else { '.' }).collect();
            format!("{:08x}  {hex:49} |{shown}|\n", index * 16)
        });
        prop_assert_eq!(bytes(&rows.collect::<String>()), code);
    }

    #[test]
    fn one_line_reads_as_it_does_in_a_text(line in "((0x)?([0-9a-f]{2}|[0-9a-f]{8})[ ,]{1,2}){1,5}|[ -~é]{0,30}") {
        let mut fast = Vec::new();
        let fast = read_line(&line, None, &mut fast).map(|()| fast);
        prop_assert_eq!(fast, read_text(&line, None).map(|code| code.bytes));
    }
}
