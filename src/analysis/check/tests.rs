use super::rules::Rule;
use super::*;
use crate::amdgpu::asm::program::{Allowance, Product};
use crate::amdgpu::{Mode, Targets};
use crate::catalog::{Catalog, fits_pattern};

/// Lines are between `;`.
fn report(gpu: &str, source: &str, options: Options) -> Report {
    let target = Targets::new(Catalog::embedded()).named(gpu, &Mode::default()).unwrap();
    let program =
        target.assemble(&source.replace(';', "\n"), Allowance { product: Product::Unlinked, ..Allowance::default() });
    assert!(program.errors.is_empty(), "{source}: {:?}", program.errors);
    check(&target, &Subject::in_program(&program)[0], options)
}

/// Each finding as its severity, its line and its fix or code.
fn found(gpu: &str, source: &str) -> String {
    let findings = report(gpu, &format!("{source};s_endpgm"), Options::default()).findings;
    let one =
        |it: &Finding| format!("{:?} {} {}", it.severity, it.spot.line.unwrap(), it.fix.as_deref().unwrap_or(it.code));
    Vec::from_iter(findings.iter().map(one)).join(", ")
}

fn holds(table: &str) {
    for row in table.lines() {
        let [gpu, source, expected] = row.split('|').collect::<Vec<_>>()[..] else { panic!("{row}") };
        let source = source.replace("LOAD", "global_load_dword").replace("AT", "v[8:9], off");
        assert_eq!(found(gpu, &source), expected, "{row}");
    }
}

#[test]
fn a_missing_wait_gets_the_weakest_that_mends_it() {
    holds(
        "\
gfx942|LOAD v0, AT;LOAD v1, AT;v_mov_b32 v2, v0|Error 3 s_waitcnt vmcnt(1)
gfx942|LOAD v0, AT;LOAD v1, AT;s_waitcnt vmcnt(1);v_mov_b32 v2, v0|
gfx942|LOAD v0, AT;v_mov_b32 v0, 0|Error 2 s_waitcnt vmcnt(0)
gfx942|LOAD v0, AT;LOAD v0, AT|
gfx942|LOAD v0, AT;s_cbranch_scc0 a;LOAD v1, AT;a: s_waitcnt vmcnt(1);v_mov_b32 v2, v0|Error 5 s_waitcnt vmcnt(0)
gfx942|s_cmp_eq_u32 s0, 0;s_cbranch_scc1 a;LOAD v0, AT;a: s_cmp_lg_u32 s0, 0;s_cbranch_scc0 b;s_waitcnt vmcnt(0);b: v_mov_b32 v2, v0|
gfx942|s_cmp_eq_u32 s0, 0;s_cbranch_scc1 a;LOAD v0, AT;a: s_mov_b32 s0, s1;s_cmp_lg_u32 s0, 0;s_cbranch_scc0 b;s_waitcnt vmcnt(0);b: v_mov_b32 v2, v0|Error 8 s_waitcnt vmcnt(0)
gfx942|LOAD v0, AT;s_cmp_eq_u32 s0, 1;s_cbranch_scc1 a;LOAD v1, AT;a: s_cmp_eq_u32 s0, 1;s_cbranch_scc1 b;s_waitcnt vmcnt(1);v_mov_b32 v2, v0;b: s_nop 0|
gfx942|a: v_mov_b32 v2, v0;LOAD v0, AT;s_cbranch_scc0 a|Error 1 s_waitcnt vmcnt(0)
gfx942|s_load_dword s4, s[0:1], 0;s_load_dword s5, s[0:1], 4;s_waitcnt lgkmcnt(1);s_mov_b32 s6, s4|Error 4 s_waitcnt lgkmcnt(0)
gfx942|flat_load_dword v0, v[8:9];s_waitcnt vmcnt(0);v_mov_b32 v2, v0|Warning 3 s_waitcnt lgkmcnt(0)
gfx1030|LOAD v0, AT;global_store_dword v[8:9], v1, off;s_waitcnt vmcnt(1);v_mov_b32 v2, v0|Error 4 s_waitcnt vmcnt(0)
gfx1201|ds_load_b32 v0, v1;s_wait_loadcnt 0;v_mov_b32 v2, v0|Error 3 s_wait_dscnt 0x0
gfx1201|s_barrier_signal_isfirst -1;s_barrier_wait -1;s_cselect_b32 s0, 1, 0|",
    );
}

#[test]
fn a_hazard_gets_the_wait_states_that_it_lacks() {
    holds(
        "\
gfx942|v_readfirstlane_b32 s4, v0;s_nop 2;buffer_load_dword v1, off, s[0:3], s4|Error 3 s_nop 1
gfx942|v_readfirstlane_b32 s4, v0;s_nop 4;buffer_load_dword v1, off, s[0:3], s4|
gfx900|a: v_mov_b32_dpp v1, v0 row_shr:1;v_mov_b32 v0, 0;s_cbranch_scc0 a|Error 1 s_nop 0
gfx942|v_mfma_f32_16x16x16_f16 v[0:3], v[4:5], v[6:7], 0;v_mov_b32 v8, v0|Error 2 s_nop 6
gfx950|buffer_store_dwordx4 v[0:3], v4, s[0:3], s4 offen;v_mov_b32 v1, 0|Error 2 s_nop 0
gfx950|buffer_store_dwordx4 v[0:3], v4, s[0:3], 0 offen;v_mov_b32 v1, 0|Error 2 s_nop 1
gfx90a|buffer_store_dwordx4 v[0:3], v4, s[0:3], s4 offen;v_mov_b32 v1, 0|
gfx908|v_accvgpr_read_b32 v0, a0;ds_write_b32 v2, v0|
gfx942|v_add_co_u32 v0, vcc, v1, v2;v_addc_co_u32 v1, vcc, 0, v1, vcc|
gfx942|v_cmp_eq_u32 vcc, 0, v0;v_cndmask_b32 v1, v2, v3, vcc;v_cmp_eq_u32 vcc, 1, v0;v_cndmask_b32 v1, v2, v3, vcc|Warning 2 s_nop 1
gfx942|v_cmpx_eq_u32 vcc, 0, v0;s_mov_b64 exec, -1;v_readfirstlane_b32 s0, v1|
gfx1201|v_mov_b32 v0, s0;s_mov_b32 s0, 1;v_mov_b32 v1, s0|Error 3 s_wait_alu depctr_sa_sdst(0)",
    );
}

#[test]
fn a_register_must_be_allotted_and_a_branch_must_meet_an_instruction() {
    let descriptor =
        ".rodata;.amdhsa_kernel k;.amdhsa_next_free_vgpr 4;.amdhsa_next_free_sgpr 8;.end_amdhsa_kernel;.text";
    assert_eq!(found("gfx900", &format!("k: v_mov_b32 v4, 0;{descriptor}")), "Error 1 unallotted-register");
    assert_eq!(found("gfx900", &format!("k: v_mov_b32 v3, 0;{descriptor}")), "");
    assert_eq!(found("gfx900", "s_cbranch_scc0 1;v_mov_b32 v0, 0x1234"), "Error 1 branch-target");
    assert_eq!(found("gfx900", ".long -1"), "Error 1 invalid-code");
    assert_eq!(report("gfx900", "s_nop 0", Options::default()).findings[0].code, "missing-end");
}

#[test]
fn what_cannot_be_followed_never_reads_as_clean() {
    for (gpu, source) in
        [("gfx900", "s_setpc_b64 s[0:1]"), ("gfx1030", "v_movrels_b32 v0, v1;s_endpgm"), ("gfx1250", "s_endpgm")]
    {
        assert!(report(gpu, source, Options::default()).verdict().starts_with("only partly"), "{source}");
    }
    assert_eq!(report("gfx900", "s_endpgm", Options::default()).verdict(), "no fault found");
}

#[test]
fn a_wait_that_is_too_strong_is_advice_when_asked_for() {
    let source = "global_load_dword v0, v[8:9], off;global_load_dword v1, v[8:9], off;s_waitcnt vmcnt(0);v_mov_b32 v2, v0;s_endpgm";
    assert!(report("gfx942", source, Options::default()).findings.is_empty());
    let advice = &report("gfx942", source, Options { advises: true, details: false }).findings[0];
    assert!(advice.code == "early-wait" && advice.message.contains("vmcnt(1)"), "{}", advice.message);
}

#[test]
fn loops_nest_and_registers_live_round_them() {
    let source = "v_mov_b32 v1, 0;a: v_mov_b32 v2, v0;b: v_add_u32 v1, v1, v2;s_cbranch_scc0 b;s_cbranch_vccz a;ds_write_b32 v1, v1;s_endpgm";
    let report = report("gfx900", source, Options { advises: false, details: true });
    assert_eq!(Vec::from_iter(report.loops.iter().map(|it| (it.depth, it.instructions))), [(1, 4), (2, 2)]);
    assert_eq!((report.live.vgprs, report.live_at[5].live.vgprs, report.blocks.len()), (3, 1, 5));
}

#[test]
fn occupancy_names_its_limit_and_what_to_shed() {
    let occupancy = report("gfx942", "v_mov_b32 v131, 0;s_endpgm", Options::default()).occupancy;
    assert_eq!((occupancy.waves, occupancy.limit, occupancy.shed.vgprs), (3, "vgprs", 4));
}

#[test]
fn every_rule_names_instructions_that_exist_and_fits_in_a_set() {
    let catalog = Catalog::embedded();
    let isa = catalog.amdgpu();
    for pattern in Rule::all().iter().flat_map(|rule| &rule.sides).flat_map(|side| side.selector.patterns()) {
        assert!(isa.mnemonics.entries().any(|(id, _)| fits_pattern(pattern, isa.name(id))), "{pattern}");
    }
    for gpu in ["gfx908", "gfx90a", "gfx942", "gfx950"] {
        assert!(Rule::on(&Target::new(&catalog, gpu, &Mode::default()).unwrap()).count() <= 64);
    }
}
