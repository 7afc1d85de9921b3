use serde_json::Value;

use super::tests::{api, column};
use crate::urls::Urls;
use crate::web::testing::{explorer, get};

fn on(builtin: &str, gpu: &str) -> Value {
    api(&format!("/intrinsics/__builtin_amdgcn_{builtin}?gpu={gpu}"))
}

fn emitted(builtin: &str, gpu: &str) -> String {
    column(&on(builtin, gpu)["instructions"], "mnemonic").join(" ")
}

/// The outcome of a call other than the main one.
fn when(builtin: &str, gpu: &str, condition: &str) -> Value {
    let calls = on(builtin, gpu)["compiled"]["calls"].take();
    calls.as_array().unwrap().iter().find(|call| call["when"] == condition).unwrap()["outcomes"][0].clone()
}

#[test]
fn a_builtin_names_what_clang_emits_for_the_gpu() {
    for (builtin, gpu, instructions) in [
        ("mfma_f32_32x32x8f16", "gfx942", "v_mfma_f32_32x32x8_f16"),
        ("mfma_f32_32x32x8f16", "MI250X", "v_mfma_f32_32x32x8f16"),
        ("rcpf", "gfx942", "v_rcp_f32"),
        ("rcp", "gfx942", "v_rcp_f64"),
        ("raw_buffer_load_b128", "gfx950", "buffer_load_dwordx4"),
        ("raw_buffer_load_b128", "gfx1100", "buffer_load_b128"),
        ("update_dpp", "gfx942", "v_mov_b32"),
        ("s_barrier", "gfx942", "s_barrier"),
        ("s_barrier", "gfx1201", "s_barrier_signal s_barrier_wait"),
        ("sched_barrier", "gfx942", ""),
    ] {
        assert_eq!(emitted(builtin, gpu), instructions, "{builtin} on {gpu}");
        assert_eq!(on(builtin, gpu)["available"], true, "{builtin} on {gpu}");
    }
}

#[test]
fn other_arguments_give_other_instructions() {
    for (builtin, gpu, condition, instruction) in [
        ("rcpf", "gfx1201", "all arguments are uniform", "v_s_rcp_f32"),
        ("global_load_lds", "gfx950", "the size is 16", "global_load_lds_dwordx4"),
        ("ds_faddf", "gfx942", "the result is unused", "ds_add_f32"),
        ("atomic_inc32", "gfx1100", "the pointer is to LDS", "ds_inc_rtn_u32"),
    ] {
        assert_eq!(column(&when(builtin, gpu, condition)["instructions"], "name"), [instruction]);
    }
    assert!(when("global_load_lds", "gfx942", "the size is 16")["refusal"].is_string());
    assert!(!on("rcpf", "gfx942").to_string().contains("v_s_rcp_f32"));
}

#[test]
fn what_clang_refuses_is_not_available_and_says_why() {
    for (builtin, gpu, reason) in [
        ("mfma_f32_32x32x8f16", "gfx1100", "`mai-insts`"),
        ("mfma_f32_16x16x8_xf32", "gfx950", "Cannot select"),
        ("wmma_f32_16x16x16_f16_w64", "gfx1100", "-mwavefrontsize64"),
    ] {
        let found = on(builtin, gpu);
        assert!(found["available"] == false && emitted(builtin, gpu).is_empty(), "{builtin}");
        assert!(found["refusal"].as_str().unwrap().contains(reason), "{builtin}: {}", found["refusal"]);
    }
    let instead = &on("wmma_f32_16x16x16_f16_w32", "gfx1201")["compiled"]["instead"];
    assert_eq!(column(instead, "name"), ["__builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12"]);
    assert_eq!(api("/intrinsics/__nvvm_shfl_sync_idx_i32?gpu=gfx942")["available"], false);
    assert_eq!(api("/intrinsics/__builtin_amdgcn_rcpf")["available"], Value::Null);
    assert_eq!(get("/api/v1/intrinsics/__builtin_amdgcn_rcpf?gpu=gfx943").status, 404);
}

#[test]
fn every_builtin_has_an_answer_for_every_gpu_in_instructions_that_the_gpu_has() {
    let explorer = explorer();
    let reference = &explorer.reference;
    let builtins = explorer.catalog.selection().builtins.iter().filter(|it| it.isa == isadex::catalog::Isa::Amdgpu);
    for name in builtins.map(|builtin| &builtin.name) {
        let compiled = explorer.compiled_builtin(name, None).expect(name);
        let usual = compiled.calls[0].outcomes.iter().filter(|outcome| !outcome.wave64);
        assert_eq!(usual.map(|it| it.gpus.len()).sum::<usize>(), reference.isa().gpus.iter().count(), "{name}");
        for outcome in compiled.calls.iter().flat_map(|call| &call.outcomes) {
            for gpu in outcome.gpus.iter().map(|gpu| reference.isa().gpus.find(|it| it.name == *gpu).unwrap()) {
                for step in &outcome.instructions {
                    let mnemonic = reference.resolve(step.name, Some(gpu)).filter(|&it| reference.has(gpu, it));
                    let url = mnemonic.map(|it| Urls::ROOT.instruction(reference.isa().name(it)));
                    assert!(url.is_some() && url == step.url, "{name}: {} on {}", step.name, reference.gpu_name(gpu));
                }
            }
        }
    }
}

#[test]
fn every_matrix_builtin_and_its_intrinsic_lead_to_an_instruction() {
    let found = api("/intrinsics?q=mfma&isa=amdgpu&limit=1000");
    let rows = found["items"].as_array().unwrap().iter().filter(|row| row["kind"] != "target node");
    let (linked, unlinked): (Vec<_>, Vec<_>) = rows.partition(|row| row["instructions"][0].is_object());
    assert!(linked.len() > 2 * 47 && unlinked.is_empty(), "{unlinked:?}");
    let intrinsic = api("/intrinsics/llvm.amdgcn.mfma.f32.32x32x8f16?gpu=gfx942");
    assert_eq!(column(&intrinsic["instructions"], "mnemonic"), ["v_mfma_f32_32x32x8_f16"]);
}

#[test]
fn an_instruction_lists_the_builtins_that_emit_it_and_no_other_overload() {
    let builtins = |route: &str| api(&format!("/instructions/amdgpu/{route}"))["builtins"].clone();
    assert_eq!(builtins("v_rcp_f32?gpu=gfx942"), serde_json::json!(["__builtin_amdgcn_rcpf"]));
    assert_eq!(builtins("buffer_load_dwordx4?gpu=gfx942")[0], "__builtin_amdgcn_raw_buffer_load_b128");
    assert!(get("/amdgpu/v_s_rcp_f32?gpu=gfx1201").body.contains("alone, when all arguments are uniform"));
}

#[test]
fn the_list_and_the_box_answer_for_the_gpu() {
    let names = |query: &str| column(&api(&format!("/intrinsics?{query}"))["items"], "name").join(" ");
    assert_eq!(
        names("q=ballot+w&gpu=gfx942&available=true"),
        "__builtin_amdgcn_ballot_w64 __builtin_amdgcn_inverse_ballot_w64"
    );
    assert_eq!(names("q=xf32&gpu=gfx942&available=false"), "");

    let search = |query: &str, gpu: &str| api(&format!("{}&gpu={gpu}", Urls::ROOT.search(query)))["items"].take();
    for query in ["__builtin_amdgcn_rcpf", "float r = __builtin_amdgcn_rcpf(x);", " __BUILTIN_AMDGCN_RCPF "] {
        let found = search(query, "gfx942");
        assert_eq!(found[0]["summary"], "Becomes `v_rcp_f32` on gfx942.", "{query}");
        assert_eq!(
            column(&found, "url")[..2],
            ["/intrinsics/__builtin_amdgcn_rcpf?gpu=gfx942", "/amdgpu/v_rcp_f32?gpu=gfx942"]
        );
    }
    let found = search("builtin amdgcn mfma 32x32x8f16", "gfx1100");
    assert!(found[0]["summary"].as_str().unwrap().starts_with("Not available on gfx1100"), "{found}");
}
