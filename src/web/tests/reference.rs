use super::{api, each};
use crate::web::testing::get;

fn mnemonics(filters: &str) -> Vec<String> {
    each(&api(&format!("/instructions?limit=5000&{filters}"))["items"], "mnemonic")
        .into_iter()
        .map(str::to_owned)
        .collect()
}

#[test]
fn other_spellings_lead_to_the_page_and_keep_the_gpu() {
    for (url, target) in [
        ("/amdgpu/V_ADD_F32_e64?gpu=rdna3", "/amdgpu/v_add_f32?gpu=gfx1100"),
        ("/amdgpu/DS_READ2_B32_gfx10", "/amdgpu/ds_read2_b32"),
        ("/amdgpu/v_mfma_f32_16x16x16f16_e64", "/amdgpu/v_mfma_f32_16x16x16f16"),
        ("/gpus/MI300X", "/gpus/gfx942"),
        ("/gpus/MI300X?gpu=gfx900", "/gpus/gfx942?gpu=gfx900"),
        ("/gpus/gfx942?gpu=gfx900&follow=1", "/gpus/gfx900"),
        ("/opcodes/gfx1100/vopd?gpu=gfx900&follow=1", "/formats/VOPD?gpu=gfx900"),
        ("/opcodes/gfx942/ds?opcode=55&gpu=gfx1201&follow=1", "/opcodes/gfx1201/VDS?opcode=55"),
    ] {
        assert_eq!(get(url).location(), Some(target), "{url}");
    }
}

#[test]
fn a_real_mnemonic_keeps_its_page_where_it_is_an_alias() {
    let page = get("/amdgpu/v_add_u32?gpu=gfx1100");
    assert_eq!(page.status, 200);
    assert!(page.body.contains("On gfx1100 this is <a href=\"/amdgpu/v_add_nc_u32?gpu=gfx1100\">"));
    assert!(page.body.contains("something else on gfx801–gfx810"));
}

#[test]
fn filters_apply_to_the_chosen_gpu_s_encodings() {
    assert_eq!(mnemonics("gpu=gfx942&format=vop3p&opcode=0x4d"), ["v_mfma_f32_16x16x16_f16"]);
    assert_eq!(mnemonics("gpu=gfx900&format=vop2&opcode=1"), ["v_add_f32"]);
    assert_eq!(mnemonics("gpu=gfx900&format=vop3&opcode=0x101"), ["v_add_f32"]);
    assert_eq!(mnemonics("gpu=gfx1201&format=ds&opcode=55"), ["ds_load_2addr_b32"]);
    assert_eq!(mnemonics("feature=xf32-insts"), ["v_mfma_f32_16x16x8_xf32", "v_mfma_f32_32x32x4_xf32"]);
    assert_eq!(mnemonics("name=B32+read2st"), ["ds_read2st64_b32"]);
    let (results, sources) =
        ["result", "source"].map(|role| mnemonics(&format!("gpu=gfx900&operand_class=vreg_64&role={role}"))).into();
    let has = |names: &[String], name| names.iter().any(|it| it == name);
    assert!(has(&results, "v_cvt_f64_f32") && !has(&results, "flat_load_dword") && has(&sources, "flat_load_dword"));
}

#[test]
fn a_gfx9_record_that_names_no_generation_is_not_shown_on_later_gpus() {
    let records =
        |gpu| each(&api(&format!("/instructions/amdgpu/v_dot2_f32_f16?gpu={gpu}"))["encodings"], "record").join(" ");
    assert_eq!(records("gfx906"), "V_DOT2_F32_F16_vi");
    assert!(!records("gfx1201").contains("_vi"));
    assert!(!mnemonics("gpu=gfx1201&format=vop3p&opcode=35").contains(&"v_dot2_f32_f16".to_owned()));
}

#[test]
fn an_opcode_map_has_its_holes_and_the_other_numbering() {
    let map = api("/opcodes/gfx900/vop1?opcode=0x1b");
    let mov = map["items"].as_array().unwrap().iter().find(|entry| entry["opcode"] == 1).unwrap();
    assert_eq!(
        (&mov["mnemonic"], &mov["also"]["opcode"], &map["size"]),
        (&"v_mov_b32".into(), &0x141.into(), &256.into())
    );
    assert_eq!(each(&map["meanings"], "mnemonic"), ["v_fract_f32", "v_pipeflush"]);
    assert!(get("/opcodes/gfx900/vop1").body.contains("unused"));
}

#[test]
fn ds_read2_b32_shows_every_generation_its_later_name_and_its_matcher_rows() {
    let page = get("/amdgpu/ds_read2_b32").body;
    for wanted in
        ["gfx600–gfx705", "gfx801–gfx909", "gfx1010–gfx1036", "ds_load_2addr_b32", "/matcher?mnemonic=ds_read2_b32"]
    {
        assert!(page.contains(wanted), "{wanted}");
    }
    // What llvm-mc gives for `ds_read2_b32 v[0:1], v2` starts so on gfx7 and gfx10, and on gfx8 and gfx9.
    assert!(page.contains("dc d8") && page.contains("6e d8"));
}

#[test]
fn lds_instructions_read_m0_only_where_they_need_it() {
    let reads = |route: &str| api(&format!("/instructions/amdgpu/{route}"))["encodings"][0]["reads"].to_string();
    assert_eq!(reads("ds_read_b32?gpu=gfx803"), r#"["m0","exec"]"#);
    assert_eq!(reads("ds_read_b32?gpu=gfx1030"), r#"["m0 with gds","exec"]"#);
    assert_eq!(reads("ds_read_b32?gpu=gfx942"), r#"["exec"]"#);
    assert_eq!(reads("ds_append?gpu=gfx942"), r#"["m0","exec"]"#);
}

#[test]
fn hundreds_of_records_read_as_one_instruction() {
    for url in [
        "/amdgpu/image_sample?gpu=gfx1030",
        "/amdgpu/buffer_atomic_add?gpu=gfx700",
        "/amdgpu/v_dual_mov_b32?gpu=gfx1100",
    ] {
        let page = get(url).body;
        assert!((1..=2).contains(&page.matches("class=\"card encoding").count()), "{url}");
        assert!(page.split("<table").all(|table| table.matches("class=\"form\"").count() <= 12), "{url}");
    }
    let atomic = get("/amdgpu/buffer_atomic_add?gpu=gfx700").body;
    assert!(["offen", "idxen", "addr64"].iter().all(|mode| atomic.contains(mode)));
}

#[test]
fn an_instruction_s_json_has_what_scripts_rely_on() {
    let found = api("/instructions/amdgpu/V_MFMA_F32_16X16X16_F16?gpu=gfx942");
    assert_eq!(found["mnemonic"], "v_mfma_f32_16x16x16_f16");
    assert_eq!(found["builtins"][0], "__builtin_amdgcn_mfma_f32_16x16x16f16");
    assert!(found["aliases"].as_array().unwrap().contains(&"v_mfma_f32_16x16x16f16".into()));
    let encoding = &found["encodings"][0];
    assert_eq!((&encoding["format"], &encoding["opcode"]), (&"VOP3P".into(), &0x4d.into()));
    assert_eq!(each(&encoding["operands"], "name")[..4], ["vdst", "src0", "src1", "src2"]);
    let runs = encoding["fields"].as_array().unwrap().iter().flat_map(|field| field["bits"].as_array().unwrap());
    assert_eq!(runs.map(|run| run[0].as_u64().unwrap() - run[1].as_u64().unwrap() + 1).sum::<u64>(), 64);

    let everywhere = api("/instructions/amdgpu/ds_read2_b32");
    assert_eq!(
        each(&everywhere["encodings"], "record"),
        ["DS_READ2_B32_gfx6_gfx7", "DS_READ2_B32_vi", "DS_READ2_B32_vi_gfx9", "DS_READ2_B32_gfx10"]
    );
    assert_eq!(get("/api/v1/instructions/amdgpu/v_mac_f32?gpu=gfx1030").status, 404);
}

#[test]
fn a_record_that_llvm_lacks_has_no_link() {
    let page = get("/matcher?mnemonic=buffer_atomic_rsub").body;
    assert!(page.contains("BUFFER_ATOMIC_RSUB_ADDR64_gfx6, not in LLVM") && !page.contains("/records/amdgpu/BUFFER"));
}

#[test]
fn classes_that_take_the_same_registers_list_their_instructions_together() {
    let both = mnemonics("operand_class=SReg_256");
    assert_eq!(both, mnemonics("operand_class=SReg_256_XNULL"));
    assert!(["image_load", "s_load_dwordx8"].iter().all(|name| both.iter().any(|it| it == name)));
    let listed = api("/operands?limit=999");
    let class = listed["items"].as_array().unwrap().iter().find(|class| class["name"] == "SReg_256").unwrap();
    assert_eq!(class["instructions"], both.len());
    // Only where there are no AGPRs is a VGPR-or-AGPR operand a VGPR operand.
    let is_twin = |gpu| each(&api(&format!("/operands/VReg_64?gpu={gpu}"))["twins"], "name").contains(&"AV_64");
    assert!(is_twin("gfx1100") && !is_twin("gfx942"));
}

#[test]
fn a_feature_brings_the_instructions_of_those_that_it_implies_on_its_own_gpus() {
    let brought = mnemonics("feature=gfx950-insts");
    assert!(mnemonics("feature=permlane32-swap").iter().all(|name| brought.contains(name)));
    assert!(brought.contains(&"v_permlane32_swap_b32".to_owned()));
    let (brought, own) = (mnemonics("feature=gfx11"), [mnemonics("gpu=gfx1151"), mnemonics("gpu=gfx1170")].concat());
    assert!(brought.len() > 500 && brought.iter().all(|name| own.contains(name)), "{}", brought.len());
}
