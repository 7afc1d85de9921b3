use super::{api, each};
use crate::urls::{self, Urls};
use crate::web::testing::get;

/// A query as a user would word it, and the pages of which one must be among the first three.
const QUERIES: &[(&str, &str)] = &[
    ("ds_read2_b32", "/amdgpu/ds_read2_b32"),
    ("V_ADD_F32", "/amdgpu/v_add_f32"),
    ("v_fma_f32_e64", "/amdgpu/v_fma_f32"),
    ("\"s_waitcnt\"", "/amdgpu/s_waitcnt"),
    ("`v_perm_b32`:", "/amdgpu/v_perm_b32"),
    ("(v_readlane_b32", "/amdgpu/v_readlane_b32"),
    ("ds_read2", "/amdgpu/ds_read2_b32"),
    ("readfirstlane", "/amdgpu/v_readfirstlane_b32"),
    ("bpermute", "/amdgpu/ds_bpermute_b32"),
    ("ds_raed2_b32", "/amdgpu/ds_read2_b32"),
    ("s_waitcount", "/amdgpu/s_waitcnt"),
    ("v_cndmsk_b32", "/amdgpu/v_cndmask_b32"),
    ("globl load dwordx4", "/amdgpu/global_load_dwordx4"),
    ("v_cvt_pk_rtz_f16_f32", "/amdgpu/v_cvt_pk_rtz_f16_f32"),
    ("v_nop_e32", "/amdgpu/v_nop"),
    ("BUFFER_ATOMIC_ADD_OFFEN_RTN_gfx10", "/amdgpu/buffer_atomic_add"),
    ("mfma 16x16 bf16", "/amdgpu/v_mfma_f32_16x16x16_bf16 /amdgpu/v_mfma_f32_16x16x32_bf16"),
    ("mfma 32x32x8 f16", "/amdgpu/v_mfma_f32_32x32x8_f16"),
    ("wmma iu8", "/amdgpu/v_wmma_i32_16x16x16_iu8"),
    ("atomic add float", "/amdgpu/global_atomic_add_f32 /amdgpu/flat_atomic_add_f32"),
    ("global atomic compare and swap", "/amdgpu/global_atomic_cmpswap /amdgpu/global_atomic_cmpswap_b32"),
    ("fused multiply add double", "/amdgpu/v_fma_f64"),
    ("square root", "/amdgpu/v_sqrt_f32"),
    ("reciprocal square root", "/amdgpu/v_rsq_f32"),
    ("count leading zeros", "/amdgpu/v_clz_i32_u32 /amdgpu/v_ffbh_u32"),
    ("popcount", "/amdgpu/v_bcnt_u32_b32"),
    ("shift left 64", "/amdgpu/v_lshlrev_b64"),
    ("convert float to half", "/amdgpu/v_cvt_f16_f32"),
    ("packed fp16 add", "/amdgpu/v_pk_add_f16"),
    ("load 128 bits from lds", "/amdgpu/ds_read_b128 /amdgpu/ds_load_b128"),
    ("shuffle", "/amdgpu/ds_bpermute_b32"),
    ("barrier", "/amdgpu/s_barrier"),
    ("end program", "/amdgpu/s_endpgm"),
    ("texture sample", "/amdgpu/image_sample"),
    ("bit reverse", "/amdgpu/v_bfrev_b32"),
    ("dot product int8", "/amdgpu/v_dot4_i32_i8"),
    ("ray tracing", "/amdgpu/image_bvh_intersect_ray"),
    ("gpu:gfx942 format:vop3p opcode:0x4d", "/amdgpu/v_mfma_f32_16x16x16_f16"),
    ("gpu:rdna3 load dwordx4 global", "/amdgpu/global_load_b128"),
    ("format:sopp opcode:1 gpu:\"RX 580\"", "/amdgpu/s_endpgm"),
    ("operand:VReg_64 mov gpu:gfx942", "/amdgpu/v_mov_b64"),
    ("MI300X", "/gpus/gfx942"),
    ("rx 7900 xtx", "/gpus/gfx1100"),
    ("rdna4", "/gpus/gfx1201"),
    ("7900", "/gpus/gfx1100"),
    ("vop3p", "/formats/VOP3P"),
    ("mubuf encoding", "/formats/MUBUF"),
    ("mai-insts", "/features/mai-insts"),
    ("VReg_64", "/operands/VReg_64"),
    ("op_sel", "/operands/OpSel"),
    ("row_shr", "/operands/DPPCtrl"),
    ("glc", "/operands/CPol"),
    ("__builtin_amdgcn_mfma_f32_16x16x16f16", "/amdgpu/v_mfma_f32_16x16x16_f16 /amdgpu/v_mfma_f32_16x16x16f16"),
    ("llvm.amdgcn.ds.bpermute", "/amdgpu/ds_bpermute_b32"),
    ("fma.rn.f32", "/ptx/fma.rn.f32"),
    ("bf810000", "/amdgpu/s_endpgm"),
    ("01 03 00 7e", "/amdgpu/v_mov_b32"),
    ("v_add_f32 v0, v1, v2", "/amdgpu/v_add_f32"),
    ("s_waitcnt vmcnt(0)", "/amdgpu/s_waitcnt"),
];

fn search(query: &str) -> serde_json::Value {
    api(&format!("/search?limit=3&q={}", urls::escape(query)))
}

#[test]
fn queries_find_the_wanted_page_in_the_first_three() {
    let misses = QUERIES.iter().filter_map(|(query, wanted)| {
        let found = search(query);
        let pages: Vec<_> = each(&found["items"], "url").into_iter().filter_map(|url| url.split('?').next()).collect();
        (!wanted.split(' ').any(|page| pages.contains(&page))).then(|| format!("{query}: {pages:?}"))
    });
    assert_eq!(misses.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn the_box_goes_straight_to_what_was_plainly_meant() {
    for (query, start) in [
        (" DS_READ2_B32 ", "/amdgpu/ds_read2_b32"),
        ("MI300X", "/gpus/gfx942"),
        ("refs:opName", "/refs/opName"),
        ("0xbf810000", "/workbench?"),
        ("v_mov_b32 v0, v1", "/workbench?"),
        ("tbuffer_load_format_x v0, off, s[0:3], 0 format:[BUF_FMT_8_UNORM]", "/workbench?"),
    ] {
        let reply = get(&Urls::ROOT.search(query));
        assert!(reply.location().is_some_and(|url| url.starts_with(start)), "{query}: {:?}", reply.location());
    }
    for query in ["exp", "add f32", "v_add_f32 dpp", "fade", "mfma 16 16 16 16"] {
        assert_eq!(get(&Urls::ROOT.search(query)).status, 200, "{query}");
    }
}

#[test]
fn stray_punctuation_and_unknown_filters_are_no_errors() {
    let long = "a ".repeat(900);
    for query in [
        "\"",
        "(((",
        "a:b:c",
        ":",
        "gpu:",
        "gpu:\"",
        "[0 TO",
        "*",
        "AND OR",
        "-",
        "é😀",
        "\0",
        "opcode:99999999999",
        &long,
    ] {
        assert!(search(query)["items"].is_array());
        assert_eq!(get(&Urls::ROOT.search(query)).status, 200, "{query}");
    }
    assert!(search("gpu:gfx943 add")["notes"][0].as_str().unwrap().contains("Did you mean `gfx942`"));
}

#[test]
fn paging_neither_repeats_nor_skips_the_exact_name() {
    let names = |paging: &str| each(&api(&format!("/search?q=image_sample&{paging}"))["items"], "name").join(" ");
    assert!(names("limit=6").starts_with("image_sample "));
    assert_eq!(names("limit=6"), [names("limit=1"), names("limit=2&offset=1"), names("limit=3&offset=3")].join(" "));
}

#[test]
fn a_gpu_or_an_opcode_among_the_words_narrows_the_results() {
    for (query, gpu, first) in [
        ("ds opcode 55 gfx942", "gfx942", "ds_read2_b32"),
        ("MI300X opcode 0x37 in DS", "gfx942", "ds_read2_b32"),
        ("ds 55 rdna4", "gfx1201", "ds_load_2addr_b32"),
        ("vop3p op 4d on Instinct MI300X", "gfx942", "v_mfma_f32_16x16x16_f16"),
        ("load 128 bits from lds RX 7900 XTX", "gfx1100", "ds_load_b128"),
        ("vop3p gfx90a", "gfx90a", "VOP3P"),
        ("ds_read_b32 gfx11", "gfx1100", "ds_load_b32"),
        ("what replaces v_mac_f32 on gfx1030?", "gfx1030", "v_fmac_f32"),
        ("shuffle H100", "H100", "shfl"),
    ] {
        let found = search(query);
        assert_eq!((found["gpu"].as_str(), found["items"][0]["name"].as_str()), (Some(gpu), Some(first)), "{query}");
    }
    let own = api("/instructions?gpu=gfx942&limit=5000");
    let found = api("/search?q=atomic+add+MI300X&gpu=gfx1100&limit=500");
    let instructions = found["items"].as_array().unwrap().iter().filter(|hit| hit["kind"] == "instruction");
    let names = Vec::from_iter(instructions.map(|hit| hit["name"].as_str().unwrap()));
    assert!(names.len() > 10 && names.iter().all(|name| each(&own["items"], "mnemonic").contains(name)), "{names:?}");
    assert_eq!(search("7e000301 MI300X")["direct"], "/workbench?gpu=gfx942#hex=7e000301");
    assert_eq!(search("AMD Ryzen 7 PRO 7840U w/ Radeon 780M Graphics")["direct"], "/gpus/gfx1103");
    assert_eq!(search("__builtin_amdgcn_rcpf gfx942")["direct"], "/intrinsics/__builtin_amdgcn_rcpf?gpu=gfx942");
    assert!(search("atomic add gfx943")["notes"][0].as_str().unwrap().contains("Did you mean `gfx942`"));
    assert_eq!(search("MI300X vs gfx950")["direct"], "/diff?from=gfx942&to=gfx950");
}

#[test]
fn words_that_match_only_on_other_gpus_lead_to_replacements_or_say_that_there_are_none() {
    let found = search("mfma gfx1100");
    assert!(found["items"][0]["name"].as_str().unwrap().starts_with("v_wmma_"), "{found}");
    assert!(found["notes"][0].as_str().unwrap().starts_with("gfx1100 lacks"));
    let found = search("image gather4 MI300X");
    assert!(found["total"] == 0 && found["notes"][0].as_str().unwrap().contains("Nothing there"), "{found}");
}
