use super::*;
use crate::amdgpu::Mode;
use crate::catalog::Catalog;

fn explain(gpu: &str, name: &str, value: u128) -> Option<ExplainedValue> {
    Target::new(&Catalog::embedded(), gpu, &Mode::default())
        .unwrap()
        .explain_value(ValueKind::named(name).unwrap(), value)
}

#[test]
fn every_layout_covers_each_bit_once_and_has_a_meaning_for_each_field() {
    let catalog = Catalog::embedded();
    for gpu in catalog.amdgpu().gpus.iter() {
        let target = Target::new(&catalog, &gpu.name, &Mode::default()).unwrap();
        for kind in ValueKind::all() {
            for (field, ..) in kind.layouts(&gpu.name).flat_map(|layout| &layout.fields) {
                assert!(kind.meaning(field, &gpu.name).is_some(), "{} {} {field}", gpu.name, kind.name);
            }
            let [none, all] = [0, u128::MAX].map(|value| target.explain_value(kind, value));
            assert_eq!(none.is_some(), all.is_some(), "{} {}", gpu.name, kind.name);
            for explained in none.into_iter().chain(all) {
                let mut bits = Vec::from_iter(explained.fields.iter().flat_map(BitField::each_bit));
                bits.sort_unstable();
                assert_eq!(bits, Vec::from_iter(0..kind.width), "{} {}", gpu.name, kind.name);
                assert!(
                    explained.fields.iter().all(|it| it.each_bit().count() <= 64 && !it.meaning.contains(['{', '|']))
                );
                assert!(!explained.sources.contains(&""));
            }
        }
    }
}

#[test]
fn a_field_reads_as_its_gpu_has_it() {
    const WORD3: u32 = 96;
    for (gpu, name, value, field, meaning) in [
        ("gfx942", "TRAPSTS", 0x104, "excp", "division by zero and memory violation"),
        ("gfx942", "trapsts", 1 << 22, "host_trap", "the host asked"),
        ("gfx1100", "SQ_WAVE_TRAPSTS", 1 << 16, "host_trap", "the host asked"),
        ("gfx1201", "HW_REG_WAVE_EXCP_FLAG_PRIV", 0xc000_0010, "first_memviol_source", "vector memory"),
        ("gfx900", "status", 1, "scc", "is 1"),
        ("gfx1201", "state_priv", 0x200, "scc", "is 1"),
        ("gfx942", "mode", 0x3c3, "fp_round_32", "toward zero"),
        ("gfx942", "mode", 0x3d0, "fp_denorm_32", "kept in inputs, flushed in results"),
        ("gfx1250", "mode", 2 << 14, "src0_vgpr_msb", "512"),
        ("gfx942", "hw_id", 0xa000, "se_id", "engine 5"),
        ("gfx900", "ib_sts", 0x40_0002, "vm_cnt", "18 "),
        ("gfx942", "buffer", 0x0002_0000 << WORD3, "data_format", "BUF_DATA_FORMAT_32"),
        ("gfx1030", "V#", 0x3101_6000 << WORD3, "format", "BUF_FMT_32_FLOAT"),
        ("gfx1100", "buffer", 0x3003_f000 << WORD3, "format", "BUF_FMT_32_32_32_32_FLOAT"),
        ("gfx1250", "buffer", 4096 << 57, "num_records", "4,096 bytes"),
        ("gfx1100", "sampler", 0x3e80 << 64, "lod_bias", "-1.5"),
        ("gfx1201", "sampler", 0x180 << 45, "max_lod", "1.5"),
        ("gfx900", "COMPUTE_PGM_RSRC1", 0xaf0043, "vgprs", "16 VGPRs"),
        ("gfx942", "rsrc1", 0xaf0043, "vgprs", "32 VGPRs"),
        ("gfx1100", "rsrc1", 3, "vgprs", "32 VGPRs in wave32, or 16 in wave64"),
        ("gfx1250", "rsrc1", 3, "vgprs", "64 VGPRs"),
        ("gfx950", "rsrc2", 2 << 15, "lds_size", "2,560 bytes"),
        ("gfx1250", "rsrc2", 32 << 1, "user_sgpr", "32 "),
        ("gfx90a", "rsrc3", 1, "accum_offset", "register 8 "),
        ("gfx1030", "waitcnt", 0xc07f, "lgkmcnt", "at most 0"),
        ("gfx900", "waitcnt", 0x4f71, "vmcnt", "at most 17"),
        ("gfx1201", "waitcnt", 0xfc07, "ignored", "waits for everything"),
        ("gfx1201", "s_wait_loadcnt_dscnt", 0x302, "loadcnt", "at most 3"),
        ("gfx1201", "wait_alu", 0xfffe, "depctr_sa_sdst", "at most 0"),
        ("gfx1100", "delay_alu", 0x91, "instid1", "the vector ALU result from 1 back"),
        ("gfx900", "sendmsg", 0x122, "operation", "GS_OP_EMIT"),
        ("gfx1100", "sendmsg", 131, "message", "MSG_RTN_GET_REALTIME"),
        ("gfx942", "hwreg", 0x1901, "size", "4 bits, 7:4"),
    ] {
        let fields = explain(gpu, name, value).unwrap().fields;
        let found = &fields.iter().find(|found| found.name == field).unwrap().meaning;
        assert!(found.contains(meaning) && !found.starts_with("off;"), "{gpu} {name}: {found}");
    }
}

#[test]
fn the_text_is_an_immediates_assembly_or_what_is_not_zero() {
    assert_eq!(explain("gfx1030", "waitcnt", 0xc07f).unwrap().text, "lgkmcnt(0)");
    assert_eq!(explain("gfx942", "trapsts", 0x900).unwrap().text, "excp (memory violation), illegal_inst");
}

#[test]
fn bits_of_no_field_are_pointed_out_and_no_layout_is_guessed() {
    assert!(explain("gfx1201", "status", 0x10001).unwrap().notes[0].contains("bit 0,"));
    for (gpu, name) in [("gfx1201", "trapsts"), ("gfx1310", "status"), ("gfx900", "rsrc3"), ("gfx942", "delay_alu")] {
        assert!(explain(gpu, name, 0).is_none(), "{gpu} {name}");
    }
}
