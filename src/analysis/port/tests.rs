use super::conversions::Conversion;
use super::*;
use crate::amdgpu::{Mode, Targets};
use crate::catalog::{Catalog, fits_pattern};

fn ported_with(gpus: &str, source: &str, allowance: Allowance) -> Ported {
    let targets = Targets::new(Catalog::embedded());
    let (from, to) = gpus.split_once(' ').unwrap();
    let mode = if from < "gfx6" && to < "gfx6" { Mode::default() } else { Mode::default().with_wave(64) };
    let ported = port(&targets.named(from, &mode).unwrap(), &targets.named(to, &mode).unwrap(), source, allowance);
    assert!(ported.errors.is_empty(), "{source}: {:?}", ported.errors);
    ported
}

fn ported(gpus: &str, source: &str) -> Ported {
    ported_with(gpus, source, Allowance::default())
}

#[test]
fn each_kind_of_line_becomes_what_does_the_same() {
    let table = "\
gfx90a gfx942|global_atomic_add v0, v[2:3], v4, off glc|converted|global_atomic_add v0, v[2:3], v4, off sc0
gfx90a gfx942|buffer_load_dword v0, v1, s[0:3], 0 offen glc slc|review|buffer_load_dword v0, v1, s[0:3], 0 offen sc0 sc1 nt
gfx90a gfx942|s_load_dword s0, s[0:1], 0 glc|same|
gfx90a gfx942|global_load_dword v[0:1], off lds|converted|global_load_lds_dword v[0:1], off
gfx942 gfx90a|global_load_lds_dword v[0:1], off|converted|global_load_dword v[0:1], off lds
gfx90a gfx942|buffer_wbl2|review|buffer_wbl2 sc0 sc1
gfx90a gfx942|v_mac_f32 v0, v1, v2|review|v_fmac_f32 v0, v1, v2
gfx942 gfx950|v_cvt_f32_fp8 v0, v1|review|
gfx900 gfx1030|v_add_u16 v0, v1, v2|review|v_add_nc_u16 v0, v1, v2
gfx900 gfx1030|v_mul_f16 v0, v1, v2|review|
gfx900 gfx1030|v_cmpx_eq_u32 vcc, v0, v1|converted|v_cmp_eq_u32 vcc, v0, v1;v_cmpx_eq_u32 v0, v1
gfx1030 gfx900|v_cmpx_eq_u32 v0, v1|converted|v_cmpx_eq_u32 exec, v0, v1
gfx900 gfx1030|s_waitcnt vmcnt(0) lgkmcnt(1)|review|s_waitcnt vmcnt(0) lgkmcnt(1);s_waitcnt_vscnt null, 0
gfx900 gfx1030|s_waitcnt lgkmcnt(0)|same|
gfx900 gfx1030|ds_bpermute_b32 v0, v1, v2|review|
gfx900 gfx1100|s_getreg_b32 s0, hwreg(4)|review|
gfx1030 gfx1100|ds_cmpst_rtn_b32 v0, v1, v2, v3 offset:4|converted|ds_cmpstore_rtn_b32 v0, v1, v3, v2 offset:4
gfx1030 gfx1100|v_add_f16 v0, -v1, v2|renamed|v_add_f16 v0.l, -v1.l, v2.l
gfx1100 gfx1030|v_add_f16 v0.l, v1.l, v2.l|renamed|v_add_f16 v0, v1, v2
gfx1030 gfx1100|v_dot4_i32_i8 v0, v1, v2, v3|converted|v_dot4_i32_iu8 v0, v1, v2, v3 neg_lo:[1,1,0]
gfx1100 gfx1201|buffer_load_b32 v0, off, s[0:3], 0 offset:4|converted|buffer_load_b32 v0, off, s[0:3], null offset:4
gfx1100 gfx1201|global_atomic_add_u32 v0, v1, v2, s[0:1] glc|converted|global_atomic_add_u32 v0, v1, v2, s[0:1] th:TH_ATOMIC_RETURN scope:SCOPE_DEV
gfx1100 gfx1201|global_store_b32 v0, v1, s[0:1] glc slc|review|global_store_b32 v0, v1, s[0:1] th:TH_STORE_NT scope:SCOPE_SYS
gfx1100 gfx1201|s_waitcnt vmcnt(1 + 1) lgkmcnt(0)|converted|s_wait_loadcnt 1 + 1;s_wait_dscnt 0;s_wait_kmcnt 0
gfx1201 gfx1100|s_wait_loadcnt_dscnt 0x100|converted|s_waitcnt vmcnt(1) lgkmcnt(0)
gfx1100 gfx1201|s_barrier|converted|s_barrier_signal -1;s_barrier_wait -1
gfx1100 gfx1201|s_cmpk_lt_i32 s0, 0xfff0|converted|s_cmp_lt_i32 s0, -16
gfx1100 gfx1201|v_dual_max_f32 v0, v1, v2 :: v_dual_min_f32 v1, v2, v3|renamed|v_dual_max_num_f32 v0, v1, v2 :: v_dual_min_num_f32 v1, v2, v3
gfx900 gfx1030|.long 0x68000501|converted|v_add_nc_u32 v0, v1, v2";
    for row in table.lines() {
        let [gpus, line, status, new] = row.split('|').collect::<Vec<_>>()[..] else { panic!("{row}") };
        let (ported, new) = (ported(gpus, line), if new.is_empty() { line.to_owned() } else { new.replace(';', "\n") });
        assert_eq!((ported.items[0].status.name(), ported.rewritten.replace("_e32", "")), (status, new), "{row}");
        assert_eq!(ported.summary.is_settled(), status != "review", "{row}");
    }
}

#[test]
fn only_what_must_change_does() {
    let source = "a: /* ds_read_b32 */ ds_read_b32  v0,v1 ; ds_read_b32\r\n.if 0\r\nds_read_b32 v0, v1\r\n.endif\r\n\ts_waitcnt 0xc07f";
    let expected = source.replacen("ds_read_b32  ", "ds_load_b32  ", 1).replace("0xc07f", "lgkmcnt(0)");
    assert_eq!(ported("gfx1030 gfx1100", source).rewritten, expected);
}

#[test]
fn a_macro_is_changed_in_its_body_and_split_only_where_its_uses_differ() {
    let source = ".macro get op, to, more\nds_read_b32 \\to, v9 \\more\n\\op \\to, v9 \\more\n.endm\nget ds_read_u8, v0\nget ds_read_i8, v1, offset:4\n";
    let ported = ported("gfx1030 gfx1100", source);
    assert!(ported.rewritten.contains("\nds_load_b32 \\to, v9 \\more\n"), "{}", ported.rewritten);
    let new = Vec::from_iter(ported.items.iter().map(|it| it.replacement.as_deref().unwrap()));
    assert_eq!(
        new,
        ["ds_load_b32 v0, v9", "ds_load_u8 v0, v9", "ds_load_b32 v1, v9 offset:4", "ds_load_i8 v1, v9 offset:4"]
    );
}

#[test]
fn an_included_file_is_written_out_only_if_it_changes() {
    let include = |name: &str| Ok(if name == "a" { "ds_read_b32 v0, v1" } else { "s_nop 0" }.to_owned());
    let allowance = Allowance { include: Some(&include), ..Allowance::default() };
    let ported = ported_with("gfx1030 gfx1100", ".include \"a\"\n.include \"b\"\n", allowance);
    assert_eq!(ported.rewritten, "// .include \"a\"\nds_load_b32 v0, v1\n\n.include \"b\"\n");
}

#[test]
fn numbers_that_are_distances_follow_their_targets() {
    let load = "global_store_b32 v[2:3], v0, off";
    let source = format!(
        "s_cbranch_scc0 2\n{load}\ns_branch -4\ns_getpc_b64 s[0:1]\ns_add_u32 s0, s0, 20\ns_addc_u32 s1, s1, 0\n{load}\ns_setpc_b64 s[0:1]\ns_endpgm"
    );
    let expected = source.replace("scc0 2", "scc0 3").replace("-4", "-5").replace("20", "24");
    assert_eq!(
        ported("gfx1100 gfx1201", &source).rewritten,
        expected.replace("addc", "add_co_ci").replace("add_u", "add_co_u")
    );
}

#[test]
fn the_other_gpu_s_wait_states_are_added_and_addends_allow_for_them() {
    let added = ported("gfx90a gfx942", "v_rcp_f32 v0, v1\nv_add_f32 v2, v0, v0\ns_endpgm");
    assert_eq!(added.rewritten, "v_rcp_f32 v0, v1\ns_nop 0\nv_add_f32 v2, v0, v0\ns_endpgm");
    assert!(added.summary.is_settled());
    let source = "v_mov_b32 v0, s0\ns_getpc_b64 s[0:1]\ns_add_u32 s0, s0, x@rel32@lo+4\ns_addc_u32 s1, s1, x@rel32@hi+12\ns_endpgm";
    let guarded = ported("gfx1100 gfx1201", source).rewritten;
    assert!(guarded.contains("s_wait_alu depctr_sa_sdst(0)\ns_add_co_u32 s0, s0, x@rel32@lo+4+4\n"), "{guarded}");
}

#[test]
fn an_addend_allows_once_for_a_line_that_is_dropped() {
    let source = "s_getpc_b64 s[0:1]\ns_delay_alu 0\ns_add_u32 s0, s0, x@rel32@lo+8\ns_addc_u32 s1, s1, x@rel32@hi+16";
    let expected = source.replace("s_delay_alu 0\n", "").replace("+8", "+8-4").replace("+16", "+16-4");
    assert_eq!(ported("gfx1100 gfx1030", source).rewritten, expected);
}

#[test]
fn a_line_whose_uses_fail_for_different_reasons_is_still_an_error() {
    let source = "n = 2048\n.rept 2\nglobal_load_dword v0, v[2:3], off offset:n\nn = n + 4\n.endr";
    assert!(ported("gfx900 gfx1030", source).rewritten.contains(".rept 2\n.error"));
}

#[test]
fn a_descriptor_is_converted_and_says_where_its_registers_move() {
    let source = ".amdgcn_target \"amdgcn-amd-amdhsa--gfx90a:xnack-\"\nk:\ns_endpgm\n.rodata\n.p2align 6\n.amdhsa_kernel k\n\
                  .amdhsa_user_sgpr_private_segment_buffer 1\n.amdhsa_user_sgpr_kernarg_segment_ptr 1\n\
                  .amdhsa_next_free_vgpr 4\n.amdhsa_next_free_sgpr 8\n.amdhsa_accum_offset 4\n.end_amdhsa_kernel\n";
    let ported = ported("gfx90a gfx942", source);
    assert_eq!(
        ported.rewritten,
        source.replace("gfx90a", "gfx942").replace(".amdhsa_user_sgpr_private_segment_buffer 1\n", "")
    );
    let reason =
        ported.items.iter().find(|it| it.status == PortStatus::Review).and_then(|it| it.reason.clone()).unwrap();
    assert!(reason.contains("kernarg_segment_ptr in `s[4:5]` moves to `s[0:1]`"), "{reason}");
}

#[test]
fn what_cannot_be_converted_cannot_be_built() {
    let ported = ported("gfx942 gfx1100", "v_mfma_f32_4x4x1_16b_f32 a[0:3], v0, v1, a[0:3] ; sum");
    assert!(ported.rewritten.starts_with(".error \"cannot port `v_mfma") && ported.rewritten.ends_with("\" ; sum"));
    assert!(!ported.summary.is_settled());
}

#[test]
fn a_program_that_fails_only_in_the_other_gpu_s_arm_is_refused_as_a_whole() {
    let ported = ported("gfx900 gfx1030", ".if .amdgcn.gfx_generation_number == 10\ns_nope\n.endif\ns_endpgm");
    assert!(!ported.summary.is_settled() && ported.rewritten.contains("\n.error"), "{}", ported.rewritten);
}

#[test]
fn every_conversion_names_instructions_that_exist() {
    let catalog = Catalog::embedded();
    for pattern in Conversion::all().iter().flat_map(|row| row.selector.patterns()).filter(|it| !it.starts_with('.')) {
        let isa = catalog.amdgpu();
        assert!(isa.mnemonics.entries().any(|(id, _)| fits_pattern(pattern, isa.name(id))), "{pattern}");
    }
}
