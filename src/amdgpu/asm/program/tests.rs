use proptest::prelude::*;

use super::*;
use crate::amdgpu::Mode;
use crate::catalog::Catalog;

fn target() -> Target {
    Target::new(&Catalog::embedded(), "gfx942", &Mode::default()).unwrap()
}

fn assemble(source: &str) -> Program {
    target().encode_program(source).unwrap_or_else(|errors| panic!("{errors:?} in\n{source}"))
}

fn dwords(source: &str) -> Vec<u32> {
    assemble(source).bytes.chunks(4).map(|dword| u32::from_le_bytes(dword.try_into().unwrap())).collect()
}

#[test]
fn a_mnemonic_may_name_a_label_a_symbol_or_a_macro() {
    let source = "s_nop : s_endpgm\ns_sleep = 3\n.macro s_trap n\ns_sleep \\n\n.endm\ns_trap s_sleep\ns_branch s_nop";
    let words = target().encode_program(source).unwrap().bytes;
    assert_eq!(words, target().encode_program("s_endpgm\ns_sleep 3\ns_branch -3").unwrap().bytes);
}

#[test]
fn branches_reach_labels_before_and_after() {
    assert_eq!(dwords("top: s_branch end\ns_nop 0\n  end:\ns_branch top"), [0xbf82_0001, 0xbf80_0000, 0xbf82_fffd]);
    assert_eq!(dwords("1: s_branch 1f\n1: s_branch 1b\ns_branch ."), [0xbf82_0000, 0xbf82_ffff, 0xbf82_ffff]);
}

#[test]
fn a_distance_between_labels_takes_a_literal_even_when_it_is_small() {
    assert_eq!(dwords("a: s_mov_b32 s0, b - a\nb: s_mov_b32 s0, b - a"), [0xbe80_00ff, 8, 0xbe80_00ff, 8]);
    assert_eq!(dwords("size = (b - a) / 4\na: .long size, b - .\nb:"), [2, 4]);
}

#[test]
fn a_line_that_is_read_again_keeps_the_values_that_it_saw() {
    assert_eq!(dwords("n = 1\na: s_mov_b32 s[n], b - a + n\nn = 2\nb:"), [0xbe81_00ff, 9]);
}

#[test]
fn each_program_means_the_same_as_its_plain_form() {
    for (program, plain) in [
        ("s_nop 1 ; one\rs_nop 2\r", "s_nop 1\ns_nop 2"),
        ("; k\rs_nop 1\r\ns_nop 2\n", "s_nop 1\ns_nop 2"),
        ("v_mov_b32\u{202f}v0, \u{2212}1\n.ascii \"\u{2212}a\"", "v_mov_b32 v0, -1\n.long 0x619288e2"),
        ("s_mov_b32 s0, end - t\n.rodata\nt: .long 1, 2\nend:", ".long 0xbe8000ff, 8"),
        (
            "s_branch b\n.section .text.b\n.p2align 4\nb: s_endpgm\n.text\ns_nop 1",
            "s_branch 3\ns_nop 1\ns_nop 0\ns_nop 0\ns_endpgm",
        ),
        (
            "f: s_getpc_b64 s[0:1]\ns_add_u32 s0, s0, f@rel32@lo+4\ns_addc_u32 s1, s1, f@rel32@hi+12",
            "s_getpc_b64 s[0:1]\ns_add_u32 s0, s0, lit(-4)\ns_addc_u32 s1, s1, lit(-1)",
        ),
        ("a: s_add_i32 s0, b + 8, 4\nb: s_mov_b32 s0, a", "s_add_i32 s0, lit(12), 4\ns_mov_b32 s0, lit(-12)"),
        ("v_mov_b32 v7, s3\n.long .amdgcn.next_free_vgpr, .amdgcn.next_free_sgpr", "v_mov_b32 v7, s3\n.long 8, 4"),
        (".set acc, 4\nflat_load_dwordx3 v[acc+2:acc+4], v[0:1]", "flat_load_dwordx3 v[6:8], v[0:1]"),
        ("\u{feff}# one\r\ns_nop /* two ; */ 1 // three\r\n/* s_nop 2\r\n*/ .LONG ';' ; /*", "s_nop 1\n.long 59"),
        (".macro m a, b=7\n.long \\a, \\b\n.endm\nm 1\nm 2 3\nm b=4, a=5\nm 1 + 1 (2 * 3)", ".long 1,7,2,3,5,4,2,6"),
        (".macro m op:req, rest:vararg\ns_\\op\\()_b32 \\rest\n.endm\nm mov, s0, s1", "s_mov_b32 s0, s1"),
        (".macro down n\n.if \\n == 0\n.exitm\n.endif\n.long \\n\ndown \\n-1\n.endm\ndown 3", ".long 3, 2, 1"),
        (".macro m\nl\\@: s_branch l\\@\n.endm\nm\nm", "s_branch -1\ns_branch -1"),
        ("i = 0\n.rept 2\n.irp r, 1, 2\n.long \\r + i\n.endr\ni = i + 10\n.endr", ".long 1, 2, 11, 12"),
        (".irpc c, 123\n.long \\c\n.endr\n.rept 2\n.long \\+\n.endr", ".long 1, 2, 3, 0, 1"),
        (".altmacro\n.macro m n\nv_mov_b32 v\\n, n\n.endm\nx = 2\nm %x+1", "v_mov_b32 v3, 3"),
        (".if 0\n.if junk\nx\n.else\ny\n.endif\n.elseif 2 > 1\n.long 1\n.else\n.long 2\n.endif", ".long 1"),
        (".ifdef x\n.long 1\n.endif\n.ifnc a, b\n.long 2\n.endif\n.ifb\n.long 3\n.endif\n.end\nx", ".long 2, 3"),
        (".long .amdgcn.gfx_generation_number, .amdgcn.gfx_generation_minor", ".long 9, 4"),
        ("s_endpgm\n.p2align 4\n.fill 2, 4, 7\n.p2alignl 5, 9", "s_endpgm\ns_nop 0\ns_nop 0\ns_nop 0\n.long 7,7,9,9"),
        (".ascii \"a;\\n\"\n.byte -1\n.float 1.0\n.zero 2\n.short 1", ".long 0xff0a3b61, 0x3f800000, 0x10000"),
        (".long 1\n.section .rodata,\"a\"\nx: .long 2\n.uleb128 x\n.previous\n.long 3", ".long 1, 3"),
    ] {
        assert_eq!(dwords(program), dwords(plain), "{program}");
    }
}

#[test]
fn what_a_compiler_adds_is_passed_over_with_notes() {
    let program = assemble(
        ".globl k\nk: s_endpgm\n.set k.vgprs, max(3, f.vgprs)\n.section .rodata\n\
         .amdhsa_kernel k\n.amdhsa_next_free_vgpr 3\n.end_amdhsa_kernel\n.amdgpu_metadata\n--- x: [\n.end_amdgpu_metadata",
    );
    assert_eq!(program.bytes, [0x00, 0x00, 0x81, 0xbf]);
    assert_eq!(program.notes.iter().map(|note| note.line).collect::<Vec<_>>(), [5, 8]);
}

#[test]
fn a_program_for_a_linker_has_its_sections_symbols_and_fixups() {
    let source =
        "s_nop 0\nk: s_add_u32 s0, s0, t@rel32@lo+4\n.rodata\n.byte 7\n.p2align 3\nt: .quad k + 8\n.long f - t";
    let program = target().assemble(source, Allowance { product: Product::Unlinked, ..Allowance::default() });
    assert_eq!(program.errors, []);
    let sections = program.sections.iter().map(|it| (&*it.name, it.alignment, program.contents(it).len()));
    assert_eq!(Vec::from_iter(sections), [(".text", 1, 12), (".rodata", 8, 20)]);
    let symbols = program.symbols.iter().map(|it| (&*it.name, it.section, it.offset));
    assert_eq!(Vec::from_iter(symbols), [("k", 0, 4), ("t", 1, 8)]);
    let fixups = program.fixups.iter().map(|it| (it.section, it.offset, it.kind, &*it.symbol, it.addend));
    use FixupKind::{Absolute64, Relative32, Relative32Low};
    assert_eq!(
        Vec::from_iter(fixups),
        [(0, 8, Relative32Low, "t", 4), (1, 8, Absolute64, "k", 8), (1, 16, Relative32, "f", 8)]
    );
    assert_eq!(program.bytes[8..], [0; 4]);
}

#[test]
fn a_fix_is_offered_only_where_it_mends_the_line() {
    for (source, fix) in [
        ("v_mov_b23_e64 v0, v1", Some("v_mov_b32_e64")),
        ("v_mov_b23 v0", None),
        ("v_add_nc_u32 v0, v1, v2", Some("v_add_u32")),
        ("s_mov_b64 s[1:2], 0", Some("s[0:1]")),
        ("s_nop_e64 0", Some("")),
    ] {
        assert_eq!(target().encode_program(source).unwrap_err()[0].fix.as_deref(), fix, "{source}");
    }
}

#[test]
fn a_reason_stops_a_long_program() {
    let allowance = Allowance { reason_to_stop: &|| Some("enough".into()), ..Allowance::default() };
    let program = target().assemble(".rept 100000\ns_nop 0\n.endr", allowance);
    assert!(program.bytes.len() < 4096 && program.errors[0].message.starts_with("enough"), "{:?}", program.errors);
}

#[test]
fn each_fault_has_its_code_and_place() {
    for (source, code, line, column) in [
        ("s_nop 0\n  s_branch nowhere", "undefined-symbol", 2, 12),
        ("s_mov_b32 s0, missing", "undefined-symbol", 1, 15),
        ("s_branch 1f", "undefined-symbol", 1, 10),
        ("a = b\nb = a\n.long a", "undefined-symbol", 3, 7),
        (".if later\n.endif\nlater = 1", "undefined-symbol", 1, 5),
        ("v_mov_b32 v[later], 0\nlater = 300", "bad-register", 1, 11),
        ("a: s_movk_i32 s0, a", "relocation", 1, 19),
        ("s_add_u32 s0, s0, t@rel32@lo+4\n.rodata\nt: .long 1", "relocation", 1, 19),
        ("f: s_mov_b32 s0, f@gotpcrel32@lo", "relocation", 1, 18),
        ("f: s_mov_b32 s0, f@abs32@lo", "relocation", 1, 18),
        ("f: s_load_dword s0, s[0:1], f@rel32@lo", "relocation", 1, 29),
        ("f: s_add_u32 s0, f@rel32@lo, f@rel32@hi", "relocation", 1, 30),
        ("f: .quad f", "relocation", 1, 10),
        (".long missing", "undefined-symbol", 1, 7),
        ("a: s_mov_b32 s0, b - a\n.data\nb:", "relocation", 1, 18),
        ("v_add_u16 v0, big, v1\nbig = 0x12345", "out-of-range", 1, 15),
        (".space 4, 256", "out-of-range", 1, 10),
        (".fill 1, 8, -1", "out-of-range", 1, 11),
        (".fill 1, 2, 0x10000", "out-of-range", 1, 12),
        (".float 1e39", "out-of-range", 1, 8),
        (".ascii \"\\x100\"", "out-of-range", 1, 8),
        (".ascii \"\u{fffd}\"", "unreadable-input", 1, 8),
        (".amdgcn_target \"amdgcn-amd-amdhsa--gfx90a\"", "wrong-target", 1, 16),
        (".long .option.machine_version_major", "undefined-symbol", 1, 7),
        (".rept 200\n.pushsection .a\n.endr", "limit-exceeded", 2, 1),
        ("s_branch x\n.data\nx:", "relocation", 1, 10),
        ("a:\n/* é */ a:", "redefined", 2, 9),
        ("s_branch far\n.zero 0x20000\nfar:", "out-of-range", 1, 10),
        (".byte 256", "out-of-range", 1, 7),
        (".macro m a\n.endm\nm 1, 2", "macro", 3, 6),
        (".macro m\ns_nop 0", "macro", 1, 1),
        (".macro m\ns_nope 0\n.endm\n  m ; here", "unknown-mnemonic", 4, 3),
        (".rept 3\ns_nope 0\n.endr", "unknown-mnemonic", 2, 1),
        ("s_nop 0\n.if 1", "directive", 2, 1),
        (".word 1", "directive", 1, 1),
        (".error \"no\"", "directive", 1, 1),
        (".include \"Cargo.toml\"", "include", 1, 1),
        ("s_nop 0 /* open", "syntax", 1, 9),
        (".macro m\nm\nm\n.endm\nm", "limit-exceeded", 5, 1),
        (".rept 1 << 40\n.endr", "limit-exceeded", 1, 1),
        (".macro m a\nm \\a\\a\n.endm\nm x", "limit-exceeded", 4, 1),
        (".zero 1 << 40", "limit-exceeded", 1, 7),
    ] {
        let errors = target().assemble(source, Allowance { expansion_bytes: 1 << 20, ..Allowance::default() }).errors;
        let found: Vec<_> = errors.iter().map(|error| (error.code, error.line, error.column)).collect();
        assert_eq!(found, [(code, line, column)], "{source}: {errors:?}");
    }
}

#[test]
fn a_mistyped_name_gets_the_programs_own_that_is_near() {
    let macros = ".macro accumulate count\n.endm\n.macro .pad\n.endm\n.macro s_nip\n.endm\n";
    for (line, fix) in [
        ("s_branch lopo\nloop:", Some("s_branch loop")),
        ("s_branch .lbb0_1\n.LBB0_1:\n.LBB0_2:", Some("s_branch .LBB0_1")),
        ("s_add_u32 s0, s0, tabel@rel32@lo\ntable:", Some("s_add_u32 s0, s0, table@rel32@lo")),
        (".long strid\nstride = 4", Some(".long stride")),
        ("v_mov_b32 v[acum], 0\naccum = 4", Some("v_mov_b32 v[accum], 0")),
        ("acumulate 1", Some("accumulate 1")),
        ("ACCUMULATE 1", Some("accumulate 1")),
        ("accumulate cuont=1", Some("accumulate count=1")),
        (".purgem acumulate", Some(".purgem accumulate")),
        (".padd", Some(".pad")),
        ("s_nopp 0", Some("s_nop 0")),
        ("s_branch end\ntop:", None),
    ] {
        let error = &target().assemble(&[macros, line].concat(), Allowance::default()).errors[0];
        let (before, after) = (&line[..error.column - 1], &line.lines().next().unwrap()[error.end_column - 1..]);
        assert_eq!(error.fix.as_ref().map(|fix| [before, fix, after].concat()).as_deref(), fix, "{error:?}");
    }
}

#[test]
fn registers_are_counted_for_an_included_file_in_any_letter_case() {
    let include = |_: &str| Ok(".long .amdgcn.next_free_vgpr".to_owned());
    let allowance = Allowance { include: Some(&include), ..Allowance::default() };
    assert_eq!(target().assemble("v_mov_b32 v7, 0\n.Include \"m.inc\"", allowance).bytes[4..], [8, 0, 0, 0]);
}

#[test]
fn an_included_file_shares_its_macros_and_is_named_in_errors() {
    let include = |_: &str| Ok(".macro one\n.long 1\n.endm\ns_nope".to_owned());
    let program =
        target().assemble(".include \"m.inc\"\none", Allowance { include: Some(&include), ..Allowance::default() });
    assert_eq!(program.bytes, [1, 0, 0, 0]);
    let error = &program.errors[0];
    assert_eq!((error.file.as_deref(), error.line, error.end_column), (Some("m.inc"), 4, 7));
}

#[test]
fn a_statement_is_found_between_labels_and_comments() {
    for line in ["s_nop 1", " a: b:\ts_nop 1 ; x", "/* x */ s_nop 1 /* y */ /* z", "x */ a: s_nop 1\r"] {
        assert_eq!(&line[statement_in(line)], "s_nop 1");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_mixture_of_statements_gives_pieces_that_cover_the_code_or_errors_on_real_lines(
        source in r#"((\.macro m a|\.endm|m [a1é"(]{0,3}|\.rept [0-3]|\.irp a,1,é|\.endr|\.if [a01]|\.else|\.endif|[ab1]:|a = [b1.]|s_branch (a|b|1f|1b)|\.long (\\a|a-b|a@x)|\.p2align 3|/\*|\*/|\.altmacro) ?\n){0,14}"#
    ) {
        let program = target().assemble(&source, Allowance { expansion_bytes: 1 << 14, ..Allowance::default() });
        prop_assert!(program.errors.iter().all(|error| (1..=source.lines().count()).contains(&error.line) && error.column < error.end_column));
        let covered: u32 = program.pieces.iter().map(|piece| piece.length).sum();
        prop_assert!(!program.errors.is_empty() || covered as usize == program.bytes.len());
    }
}
