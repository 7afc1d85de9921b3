//! Where the core goes beyond one release of LLVM: older spellings, other compilers' bytes, and AMD's manuals.

use super::{bytes, hex, target};
use crate::amdgpu::asm::program::{Allowance, Product};

fn encoded(profile: &str, line: &str) -> String {
    target(profile).encode(line).map_or_else(|refusal| refusal.code().to_owned(), |encoded| hex(encoded.bytes()))
}

fn dwords(text: &str) -> Vec<u8> {
    text.split_whitespace().flat_map(|dword| u32::from_str_radix(dword, 16).unwrap().to_le_bytes()).collect()
}

fn listing(profile: &str, code: &[u8]) -> Vec<String> {
    target(profile).decode_all(code).map(|decoded| decoded.to_string()).collect()
}

#[test]
fn a_16_bit_operand_has_two_spellings_unless_the_mode_names_one() {
    for gpu in ["gfx1100", "gfx1151", "gfx1170", "gfx1201", "gfx1250"] {
        assert_eq!(encoded(gpu, "v_add_f16 v0, v1, v2"), "01 05 00 64");
        assert_eq!(encoded(gpu, "v_add_f16 v0.h, v1.h, v2.l"), "81 05 00 65");
        assert_eq!(encoded(gpu, "v_add_f16 v0.l, v1, v2"), "invalid-operand");
        assert_eq!(encoded(&format!("{gpu},+real-true16"), "v_add_f16 v0, v1, v2"), "wrong-mode");
    }
    assert_eq!(encoded("gfx1310", "v_mov_b16 v0.h, v1.l"), encoded("gfx1310,+real-true16", "v_mov_b16 v0.h, v1.l"));
}

#[test]
fn high_halves_decode_on_every_gpu_that_has_them() {
    for gpu in ["gfx1100", "gfx1151", "gfx1170", "gfx1201", "gfx1250", "gfx1310"] {
        let (target, line) = (target(gpu), "v_add_f16_e32 v0.h, v1.h, v2.l");
        assert_eq!(target.decode(target.encode(line).unwrap().bytes()).to_string(), line, "{gpu}");
    }
}

#[test]
fn former_names_are_taken() {
    for (gpu, former, current) in [
        ("gfx1201", "s_getreg_b32 s0, hwreg(HW_REG_STATE_PRIV)", "s_getreg_b32 s0, hwreg(HW_REG_WAVE_STATE_PRIV)"),
        ("gfx1201", "exp mrt0 v0, off, off, off", "export mrt0, v0, off, off, off"),
        ("gfx1201", "flat_store_b32 v[0:1], v2 th:TH_STORE_RT_WB", "flat_store_b32 v[0:1], v2 th:TH_STORE_WB"),
        ("gfx1250", "s_mov_b64 s[0:1], lit64(0x123456789)", "s_mov_b64 s[0:1], 0x123456789"),
    ] {
        let target = target(gpu);
        assert_eq!(target.decode(target.encode(former).unwrap().bytes()).to_string(), current);
    }
}

#[test]
fn an_unused_source_decodes_whatever_it_holds() {
    let gfx1100 = target("gfx1100");
    for (code, text, is_marked) in [
        ("d72c0000 02020501", "v_mul_lo_u32 v0, v1, v2", false),
        ("d72c0000 00020501", "v_mul_lo_u32 v0, v1, v2", false),
        ("d72c0000 07fe0501", "v_mul_lo_u32 v0, v1, v2", true),
        ("d8d80000 00070701", "ds_load_b32 v0, v1", true),
        ("7e000080", "v_nop", true),
    ] {
        let (code, mut exact) = (dwords(code), String::new());
        let decoded = gfx1100.decode(&code);
        assert_eq!((decoded.to_string().as_str(), !decoded.notes().is_empty()), (text, is_marked));
        decoded.write_exact_text(&mut exact);
        assert_eq!(gfx1100.encode_program(&exact).unwrap().bytes, code);
    }
}

#[test]
fn an_unknown_instruction_is_passed_over_whole() {
    for (gpu, code) in [
        ("gfx1100", "d7ff0000 02020501"),
        ("gfx1100", "d7ff0000 020204ff 7e000301"),
        ("gfx1100", "d7ff0000 020204fa ff00e401"),
        ("gfx900", "7e01fef9 00061601"),
        ("gfx900", "be80feff 7e000301"),
        ("gfx1030", "f1fc0004 00000000 7e000301 7e000301"),
        ("gfx1250", "be80fefe 7e000301 7e000301"),
        ("gfx1201", "ee3fc000 7e000301 7e000301"),
        // A known opcode with an operand that it cannot have.
        ("gfx942", "dc548000 017f0000"),
    ] {
        let target = target(gpu);
        let end = target.encode("s_endpgm").unwrap();
        let lines = listing(gpu, &[&dwords(code), end.bytes()].concat());
        assert_eq!(lines, [format!(".long 0x{}", code.replace(' ', ", 0x")), "s_endpgm".to_owned()], "{gpu}");
    }
}

#[test]
fn what_is_known_of_an_unknown_word_is_said() {
    let note = |gpu, code| target(gpu).decode(&dwords(code)).notes().concat();
    assert_eq!(
        note("gfx1100", "d7ff0000 02020501"),
        "gfx1100 has no VOP3 opcode 1023 (0x3ff). No other GPU has these bits either."
    );
    assert_eq!(
        note("gfx1100", "cc464000 1c021508"),
        "gfx1100 has no VOP3P opcode 70 (0x46). It is v_wmma_f32_16x16x16_fp8_fp8 on gfx1170–gfx1201."
    );
    assert_eq!(
        note("gfx1100", "d72c0000 82020501"),
        "This has the VOP3 opcode of v_mul_lo_u32, but the wrong value in bit 63."
    );
    assert_eq!(note("gfx1100", "ffffffff"), "No encoding format of gfx1100 has these bits.");
}

#[test]
fn registers_follow_their_high_bits() {
    let lines = [
        "s_set_vgpr_msb 0xb9",
        "v_fma_f32 v0 /*v512*/, -v1 /*v257*/, |v2 /*v514*/|, v3 /*v771*/",
        "v_fmamk_f32 v0 /*v512*/, v1 /*v257*/, 0x3fc00000, v3 /*v771*/",
        "global_store_b32 v[2:3] /*v[258:259]*/, v1 /*v513*/, off",
        "v_wmma_ld_scale_paired_b32 v1, v2",
        "s_cbranch_scc0 3",
        "v_mov_b16_e32 v0.h /*v512.h*/, s0",
        "s_set_vgpr_msb 0",
        "s_endpgm",
        // Only the branch leads here.
        "v_mov_b64_e32 v[254:255] /*v[766:767]*/, 0",
        "s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE), 0x4000",
        "v_mov_b32_e32 v0, v1 /*v257*/",
    ];
    let gfx1250 = target("gfx1250");
    let code: Vec<u8> = lines.iter().flat_map(|line| gfx1250.encode(line).unwrap().bytes().to_vec()).collect();
    assert_eq!(listing("gfx1250", &code), lines);
    assert!(gfx1250.decode_all(&code).all(|decoded| decoded.is_canonical()));
}

#[test]
fn gfx6_and_gfx7_have_what_llvm_lacks() {
    for (gpu, line, code) in [
        ("gfx600", "buffer_atomic_rsub v1, off, s[4:7], s2", "00 00 d0 e0 00 01 01 02"),
        ("gfx600", "buffer_atomic_rsub_x2 v[1:2], v3, s[4:7], s2 offen glc", "00 50 50 e1 03 01 01 02"),
        ("gfx600", "v_qsad_u8 v[0:1], v[2:3], v4, v[6:7]", "00 00 e4 d2 02 09 1a 04"),
        ("gfx700", "v_readlane_b32_e64 s1, v2, s3", "01 00 02 d2 02 07 00 00"),
        ("gfx700", "v_writelane_b32_e64 v1, s2, 3", "01 00 04 d2 02 06 01 00"),
        ("gfx600", "v_readfirstlane_b32_e64 s1, v2", "01 00 04 d3 02 01 00 00"),
        ("gfx700", "tbuffer_load_format_x v[1:2], off, s[4:7], s2 tfe", "00 00 08 e8 00 01 81 02"),
    ] {
        assert_eq!(encoded(gpu, line), code, "{line}");
        assert_eq!(listing(gpu, &bytes(code)), [line]);
    }
    assert_eq!(encoded("gfx700", "buffer_atomic_rsub v1, off, s[4:7], s2"), "not-on-gpu");
    assert_eq!(encoded("gfx700", "v_readlane_b32 s1, v2, s3").len(), "00 00 00 00".len());
}

#[test]
fn bits_that_amds_kernels_fill_otherwise_are_ignored() {
    assert_eq!(
        listing("gfx1250", &dwords("d0310000 00500000 7c7c2420")).concat().split(' ').next(),
        Some("tensor_load_to_lds")
    );
    assert!(target("gfx1250").decode(&dwords("cc352000 0402a55c cc880064 1a021108")).is_valid());
    for (code, name) in
        [("cc880064 1a021108", "v_wmma_f32_32x16x128_f4"), ("cc600010 04421100", "v_wmma_f32_16x16x32_f16")]
    {
        assert_eq!(target("gfx1250").decode(&dwords(code)).mnemonic(), Some(name));
    }
}

#[test]
fn what_llvm_mc_would_encode_wrongly_is_refused() {
    for (gpu, line, code) in [
        ("gfx942", "buffer_load_dword v0, off, s[0:3], 0 offset:5000", "out-of-range"),
        ("gfx1201", "s_atc_probe 32, s[0:1], 0", "out-of-range"),
        ("gfx942", "v_sqrt_f64 v[0:1], 0.1", "out-of-range"),
        ("gfx1250", "v_sqrt_f64 v[0:1], 0.1 mul:2", "out-of-range"),
        ("gfx1201", "buffer_load_b32 v0, off, s[0:3], scc", "invalid-operand"),
        ("gfx1250", "s_cmp_eq_u64 0xea26, lit64(0xea26)", "too-many-literals"),
        ("gfx1201", "export_sdwa mrt0, v1, v2, v3, v4", "no-such-variant"),
        ("gfx900", "s_mov_b32 src_scc, s0", "invalid-operand"),
        ("gfx900", "v_cvt_f64_f32_dpp v[0:1], v2 row_shl:1", "invalid-value"),
        ("gfx1250", "v_lshrrev_b64 v[0:1], s0, s[2:3]", "constant-bus"),
        ("gfx1250", "v_dual_add_f32 v0, v4, v1 :: v_dual_dot2acc_f32_bf16 v2, v8, v2", "vopd-registers"),
        ("gfx950", "v_mfma_f32_32x32x64_f8f6f4 v[0:15], v[32:39], v[40:47], v[4:19]", "register-overlap"),
    ] {
        assert_eq!(encoded(gpu, line), code, "{line}");
    }
    assert_eq!(encoded("gfx1201", "s_wait_event { export_ready: 1 }"), "02 00 8b bf");
}

#[test]
fn a_later_value_or_a_relocation_in_64_bits_takes_a_wide_literal() {
    let program = "s_add_nc_u64 s[0:1], s[0:1], table@rel64+4\ns_add_pc_i64 end - start\nstart: s_nop 0\nend:";
    let expected = "a980fe00 00000000 00000000 be804bfe 00000004 00000000 bf800000";
    let program = target("gfx1250").assemble(program, Allowance { product: Product::Unlinked, ..Allowance::default() });
    assert_eq!((program.bytes, program.errors), (dwords(expected), vec![]));
}

#[test]
fn gfx12_ignores_the_counts_of_s_waitcnt() {
    let meanings = |gpu| {
        let target = target(gpu);
        let fields = target.decode(target.encode("s_waitcnt vmcnt(3)").unwrap().bytes()).fields();
        String::from_iter(fields.into_iter().map(|field| field.meaning))
    };
    assert!(meanings("gfx1201").contains("waits for everything"), "{}", meanings("gfx1201"));
    assert!(meanings("gfx1100").contains("is at most 3"), "{}", meanings("gfx1100"));
}
