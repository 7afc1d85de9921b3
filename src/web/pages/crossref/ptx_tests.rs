use serde_json::{Value, json};

use super::tests::{api, column};
use crate::web::testing::get;

fn amd_instructions(route: &str) -> Vec<String> {
    let found = api(&format!("/instructions/ptx/{route}"));
    let each = |list: &Value| list.as_array().unwrap().clone();
    let groups = each(&found["amd_instructions"]).into_iter().flat_map(|case| each(&case["groups"]));
    groups
        .flat_map(|group| Vec::from_iter(column(&group["instructions"], "name").into_iter().map(String::from)))
        .collect()
}

#[test]
fn page_api_and_box_give_one_answer() {
    const NEEDS: &str = "sm_89 or later; PTX 7.8 (8.1 on sm_89)";
    let route = "/instructions/ptx/cvt.rn.satfinite.e4m3x2.f32";
    let found = api(route);
    assert_eq!(json!([found["needs"], found["least_sm"], found["least_ptx"]]), json!([NEEDS, "sm_89", "8.1"]));
    assert_eq!(api(&format!("{route}?sm=A100"))["on_target"]["text"], "Not on sm_80.");
    assert!(get("/ptx/CVT.rn.satfinite.e4m3x2.f32").body.contains(&format!("id=\"needs\">{NEEDS}<")));
    for typed in ["cvt.rn.satfinite.e4m3x2.f32+H100", "gpu:sm_90a+@%25p+cvt.rn.satfinite.e4m3x2.f32+%25h,%25f,%25f;"] {
        let hit = &api(&format!("/search?q={typed}"))["items"][0];
        assert_eq!(hit["url"], "/ptx/cvt.rn.satfinite.e4m3x2.f32?sm=sm_90a");
        assert!(hit["summary"].as_str().unwrap().starts_with(&format!("On sm_90a from PTX 8.0. Needs: {NEEDS}.")));
    }
}

#[test]
fn a_part_that_is_not_known_is_named_everywhere() {
    const MESSAGE: &str = "`.banana` is not a modifier or type that isadex knows for `fma`.";
    let reply = get("/api/v1/instructions/ptx/fma.banana.f32");
    assert_eq!((reply.status, reply.json()["detail"].as_str()), (404, Some(MESSAGE)));
    assert!(get("/ptx/fma.banana.f32").body.contains("<code>.banana</code> is not"));
    let hit = &api("/search?q=fma.banana.f32")["items"][0];
    assert!(hit["name"] == "fma" && hit["summary"].as_str().unwrap().starts_with(MESSAGE), "{hit}");
    assert_eq!(api("/instructions/ptx/ld.acquire.global.u32")["missing"], ".<cta|cluster|gpu|sys>");
    assert_eq!(api("/ptx?q=glob")["total"], 0);
}

#[test]
fn what_llvm_has_no_record_for_has_a_page() {
    for (opcode, least_sm) in [("wgmma.mma_async", "sm_90a"), ("red.async", "sm_90"), ("createpolicy", "sm_80")] {
        let found = api(&format!("/instructions/ptx/{opcode}"));
        assert_eq!(json!([found["least_sm"], found["forms"]["total"]]), json!([least_sm, 0]), "{opcode}");
        assert!(get(&format!("/ptx/{opcode}")).body.contains("No record of LLVM"));
        assert_eq!(api(&format!("/search?q={opcode}"))["items"][0]["url"], format!("/ptx/{opcode}"));
    }
}

#[test]
fn an_opcode_keeps_only_the_records_that_print_it() {
    let forms = |opcode: &str| api(&format!("/instructions/ptx/{opcode}"))["forms"]["items"].clone();
    assert_eq!(column(&forms("st.global.b32"), "opcode"), ["st{.sem}{.scope}{.space}.b<bits>"]);
    assert!(column(&forms("cvt.rn.f32.s32"), "opcode").iter().all(|it| it.ends_with(".f32.s32")));
    assert!(column(&forms("cp.async"), "opcode").iter().all(|it| it.starts_with("cp.async.c")));
}

#[test]
fn counterparts_follow_the_words_and_the_gpu() {
    for (route, expected) in [
        ("ld.global.v4.f32", &["global_load_dwordx4", "global_load_b128"][..]),
        ("st.shared.v2.b16?gpu=gfx1100", &["ds_store_b32"]),
        ("atom.global.max.s64?gpu=gfx942", &["global_atomic_smax_x2"]),
        ("atom.shared.add.f32?gpu=gfx942", &["ds_add_rtn_f32"]),
        ("red.shared.add.f32?gpu=gfx942", &["ds_add_f32"]),
        ("ldmatrix.sync.aligned.m8n8.x4.trans.b16?gpu=gfx950", &["ds_read_b64_tr_b16"]),
        ("ldmatrix.sync.aligned.m8n8.x4.trans.b16?gpu=gfx942", &[]),
        ("bar.sync?gpu=gfx1201", &["s_barrier_signal", "s_barrier_wait"]),
    ] {
        assert_eq!(amd_instructions(route), expected, "{route}");
    }
    for name in ["ld", "st", "atom", "red", "shfl", "vote", "bar", "fence", "mma", "ldmatrix", "cp.async"] {
        assert!(!amd_instructions(name).is_empty(), "{name}");
        assert_ne!(api(&format!("/instructions/ptx/{name}"))["amd_differences"], json!([]), "{name}");
    }
}
