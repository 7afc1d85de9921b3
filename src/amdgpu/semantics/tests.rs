use super::*;
use crate::amdgpu::tests::target;
use crate::amdgpu::{Instruction, Mode, Target};
use crate::catalog::{Catalog, Flag};

fn last<'t>(target: &'t Target, source: &str) -> Instruction<'t> {
    let code = target.encode_program(source).unwrap().bytes;
    *target.decode_all(&code).last().unwrap().instruction().unwrap()
}

fn effects(gpu: &str, source: &str) -> Effects {
    last(&target(gpu), source).effects()
}

fn names(list: &[Registers]) -> String {
    Vec::from_iter(list.iter().map(Registers::to_string)).join(" ")
}

#[test]
fn reads_and_writes_include_what_the_text_leaves_out() {
    #[rustfmt::skip]
    let cases = [
        ("gfx900", "v_addc_co_u32 v0, vcc, v1, v2, vcc", "v1 v2 vcc exec", "v0 vcc"),
        ("gfx1030", "v_cndmask_b32 v0, 0, v2", "v2 vcc_lo exec_lo", "v0"),
        ("gfx1030", "v_cmpx_eq_u32 v0, v1", "v0 v1 exec_lo", "exec_lo"),
        ("gfx1030", "s_and_saveexec_b64 s[0:1], vcc", "vcc exec", "s[0:1] exec scc"),
        ("gfx900", "s_cmov_b32 s0, s1", "s0 s1 scc", "s0"),
        ("gfx900", "s_addk_i32 s0, 1", "s0", "s0 scc"),
        ("gfx900", "s_bitset0_b32 s0, s1", "s0 s1", "s0"),
        ("gfx1201", "global_load_d16_b16 v0, v1, s[2:3]", "v0 v1 s[2:3] exec_lo", "v0"),
        ("gfx900", "s_mov_b32 s0, src_vccz", "vcc", "s0"),
        ("gfx900", "v_swap_b32 v0, v1", "v0 v1 exec", "v0 v1"),
        ("gfx900", "v_mov_b32 v0, v1 row_shl:1", "v0 v1 exec", "v0"),
        ("gfx900", "v_mov_b32_sdwa v0, v1 dst_sel:BYTE_1 dst_unused:UNUSED_PRESERVE", "v0 v1 exec", "v0"),
        ("gfx900", "v_mov_b32_sdwa v0, v1 dst_sel:BYTE_1 dst_unused:UNUSED_PAD", "v1 exec", "v0"),
        ("gfx803", "v_movreld_b32 v0, v1", "v1 m0 exec", "v0"),
        ("gfx900", "exp mrt0 v0, off, v2, off", "v0 v2 exec", ""),
        ("gfx803", "ds_read_b32 v0, v1", "v1 m0 exec", "v0"),
        ("gfx1030", "ds_read_b32 v0, v1", "v1 exec_lo", "v0"),
        ("gfx1030", "ds_read_b32 v0, v1 gds", "v1 exec_lo m0", "v0"),
        ("gfx900", "buffer_atomic_add v1, off, s[4:7], 0", "v1 s[4:7] exec", ""),
        ("gfx900", "buffer_atomic_add v1, off, s[4:7], 0 glc", "v1 s[4:7] exec", "v1"),
        ("gfx900", "image_atomic_add v1, v2, s[0:7] dmask:1", "v1 v2 s[0:7] exec", ""),
        ("gfx900", "image_atomic_add v1, v2, s[0:7] dmask:1 glc", "v1 v2 s[0:7] exec", "v1"),
        ("gfx1100", "v_add_co_u32 v0, null, v1, v2", "v1 v2 exec_lo", "v0"),
        ("gfx1100", "v_mov_b16 v0.h, v1.l", "v1.l exec_lo", "v0.h"),
        ("gfx900", "v_add_f16 v0, v1, v2", "v1 v2 mode exec", "v0"),
        ("gfx900", "v_mad_u16 v0, v1, v2, v3 op_sel:[0,0,0,1]", "v1 v2 v3 exec", "v0.h"),
        ("gfx1030", "v_add_f16 v0, v1, v2", "v1 v2 mode exec_lo", "v0.l"),
        ("gfx1250", "s_set_vgpr_msb 0x41\nv_mov_b32 v0, v1", "v257 exec_lo", "v256"),
    ];
    for (gpu, source, reads, writes) in cases {
        let effects = effects(gpu, source);
        assert_eq!([names(&effects.reads), names(&effects.writes)], [reads, writes], "{source} on {gpu}");
    }
    assert!(effects("gfx803", "v_movreld_b32 v0, v1").is_indexed && !effects("gfx900", "v_mov_b32 v0, v1").is_indexed);
}

#[test]
fn control_flow_comes_with_its_target() {
    for (gpu, source, flow) in [
        ("gfx900", "s_nop 0", Flow::Next),
        ("gfx900", "s_cbranch_scc0 3", Flow::Branch(Some(16))),
        ("gfx900", "top: s_branch top", Flow::Jump(Some(0))),
        ("gfx900", "s_setpc_b64 s[30:31]", Flow::Jump(None)),
        ("gfx900", "s_rfe_b64 s[0:1]", Flow::Jump(None)),
        ("gfx900", "s_call_b64 s[30:31], 1", Flow::Call(Some(8))),
        ("gfx1250", "s_swap_pc_i64 s[30:31], s[0:1]", Flow::Call(None)),
        ("gfx1201", "s_endpgm", Flow::End),
        ("gfx900", "s_endpgm_saved", Flow::End),
    ] {
        assert_eq!(effects(gpu, source).flow, flow, "{source}");
    }
}

#[test]
fn memory_has_a_path_a_direction_and_counters() {
    for (gpu, source, expected) in [
        ("gfx942", "s_load_dword s0, s[2:3], 0", "scalar load lgkmcnt"),
        ("gfx1030", "scratch_store_dword off, v1, s0", "scratch store vscnt"),
        ("gfx1030", "global_atomic_add v[0:1], v2, off", "global load store vscnt"),
        ("gfx1030", "flat_atomic_add v3, v[0:1], v2 glc", "flat load store vmcnt lgkmcnt"),
        ("gfx1030", "ds_write_b32 v0, v1 gds", "gds store lgkmcnt expcnt"),
        ("gfx1201", "image_load v0, v0, s[0:7] dmask:1 dim:1D", "image load loadcnt"),
    ] {
        let Effects { memory, counters, .. } = effects(gpu, source);
        let MemoryAccess { path, loads, stores, .. } = memory.unwrap();
        let words = [path.name()].into_iter().chain(loads.then_some("load")).chain(stores.then_some("store"));
        assert_eq!(Vec::from_iter(words.chain(counters)).join(" "), expected);
    }
    assert_eq!(effects("gfx900", "v_mov_b32 v0, v1").memory, None);
}

#[test]
fn operands_are_typed() {
    use OperandValue::{Bits, Float, Integer, Literal, Special};
    let gfx1100 = target("gfx1100");
    let vgpr = |first| OperandValue::Registers(Registers::new(RegisterFile::Vgpr, first, 1));
    let values = |source| Vec::from_iter(last(&gfx1100, source).operands().map(|operand| operand.value));
    assert_eq!(
        values("v_fma_f32 v0, -|v1|, 0.5, 1.5 clamp"),
        [vgpr(0), vgpr(1), Float(0.5), Literal(0x3fc0_0000), Bits(1), Bits(0)]
    );
    assert_eq!(values("v_fmaak_f32 v0, -3, v1, 0x1234"), [vgpr(0), Integer(-3), vgpr(1), Literal(0x1234)]);
    assert_eq!(values("v_mov_b32 v0, null"), [vgpr(0), Special("null")]);
    let source = last(&gfx1100, "v_fma_f32 v0, -|v1|, 0, 0").operands().nth(1).unwrap();
    assert_eq!((source.name, source.neg, source.abs, source.sext), ("src0", true, true, false));
}

#[test]
fn halves_of_one_register_do_not_overlap() {
    let [whole, low, high] =
        [Half::Whole, Half::Low, Half::High].map(|half| Registers { half, ..Registers::new(RegisterFile::Vgpr, 4, 1) });
    assert!(whole.overlaps(high) && !low.overlaps(high));
    assert!(
        Registers::new(RegisterFile::Vgpr, 3, 2).overlaps(low)
            && !Registers::new(RegisterFile::Agpr, 3, 2).overlaps(low)
    );
}

#[test]
fn a_result_is_half_of_a_register_in_both_spellings_or_in_neither() {
    for gpu in ["gfx1100", "gfx1201"] {
        let spelt =
            |features| Target::new(&Catalog::embedded(), gpu, &Mode::default().with_features(features)).unwrap();
        let (halves, whole) = (spelt("+real-true16"), spelt("-real-true16"));
        let records = halves.isa().records.entries().filter(|(_, it)| halves.has_record(it) && it.second.is_none());
        let mut wrong = Vec::new();
        for example in records.filter_map(|(id, _)| halves.example(id)) {
            let code = halves.encode(&example.text).unwrap();
            let fills_whole = |target: &Target| {
                let effects =
                    target.decode(code.bytes()).instruction().filter(|it| it.flags().has(Flag::Valu))?.effects();
                let keeps_rest = effects.reads.contains(effects.writes.first().filter(|it| it.half == Half::Whole)?);
                (!keeps_rest).then_some(())
            };
            wrong.extend((fills_whole(&halves) != fills_whole(&whole)).then_some(example.text));
        }
        assert_eq!(wrong, [""; 0]);
    }
}

#[test]
fn modes_follow_every_path() {
    let first_move = |gpu, source: &str| {
        let target = target(gpu);
        let code = target.encode_program(&source.replace('|', "\n")).unwrap().bytes;
        let found = target.decode_all(&code).find(|it| it.mnemonic() == Some("v_mov_b32")).unwrap();
        (found.to_string(), found.instruction().unwrap().effects().is_indexed)
    };
    for (source, expected) in [
        ("s_branch b|a: v_mov_b32 v0, 0|s_endpgm|b: s_set_vgpr_msb 0x40|s_branch a", "v0 /*v256*/, 0"),
        ("a: v_mov_b32 v0, v1|s_set_vgpr_msb 0x40|s_cbranch_scc0 a", "v0 /*high bits unknown*/, v1"),
        ("s_setreg_b32 hwreg(1, 14, 2), s0|v_mov_b32 v0, v1", "v0, v1 /*high bits unknown*/"),
        ("s_set_vgpr_msb 0x40|s_endpgm|v_mov_b32 v0, v1", "v0, v1"),
    ] {
        assert_eq!(first_move("gfx1250", source), (format!("v_mov_b32_e32 {expected}"), expected.contains("unknown")));
    }
    assert!(first_move("gfx900", "s_set_gpr_idx_on s0, 1|v_mov_b32 v0, v1|s_set_gpr_idx_off").1);
    assert!(!first_move("gfx900", "s_set_gpr_idx_on s0, 1|s_set_gpr_idx_off|v_mov_b32 v0, v1").1);
}
