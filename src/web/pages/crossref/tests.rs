use std::collections::{BTreeMap, BTreeSet, VecDeque};

use isadex::catalog::Isa;
use serde_json::Value;

use crate::web::components::bits::Escaped;
use crate::web::testing::{explorer, get};

pub(super) fn api(route: &str) -> Value {
    let reply = get(&format!("/api/v1{route}"));
    assert_eq!(reply.status, 200, "{route}: {}", reply.body);
    reply.json()
}

pub(super) fn column<'a>(list: &'a Value, key: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|item| item[key].as_str().unwrap()).collect()
}

fn own_links(html: &str) -> impl Iterator<Item = String> {
    let addresses = html.split(" href=\"/").skip(1).filter_map(|rest| rest.split(['"', '#']).next());
    addresses.map(|address| format!("/{address}"))
}

fn unescaped(html: &str) -> String {
    html.replace("&#38;", "&").replace("&amp;", "&")
}

#[test]
fn references_have_role_scope_and_the_instructions_produced() {
    let found = api("/refs/opName?file=bufinstructions&limit=5000");
    let line = found["items"].as_array().unwrap().iter().find(|item| item["line"] == 897).unwrap();
    assert_eq!(line["role"], "template parameter");
    assert_eq!(line["scope"]["name"], "MUBUF_Pseudo_Atomics");
    assert!(column(&line["scope"]["instructions"], "name").contains(&"buffer_atomic_add"));
    assert!(
        line["upstream"].as_str().unwrap().ends_with("llvmorg-23.1.1/llvm/lib/Target/AMDGPU/BUFInstructions.td#L897")
    );
    assert!(line.get("text").is_none());

    let pattern = &api("/records/amdgpu/FlatLoadPat")["selects"];
    assert!(column(pattern, "name").contains(&"flat_load_dword"));

    let definitions = api("/refs/defs:vaddr?file=FLATInstructions.td");
    assert_eq!(BTreeSet::from_iter(column(&definitions["items"], "role")), BTreeSet::from(["field"]));
    assert!(api("/refs/$vaddr?file=FLATInstructions.td")["total"].as_u64() > definitions["total"].as_u64());
}

#[test]
fn a_name_that_no_line_has_gets_a_way_on() {
    for (name, hint) in [
        ("OPNAME", "/refs/OpName"),
        ("BUFFER_ATOMIC_ADD_OFFSET_RTN_gfx10", "/records/amdgpu/"),
        ("baseClas", "/refs/baseClass"),
    ] {
        let reply = get(&format!("/refs/{name}"));
        assert!(reply.status == 404 && reply.body.contains(hint), "{name}: {}", reply.body);
    }
    assert_eq!(get("/api/v1/refs/opName?role=boss").status, 400);
    assert_eq!(get("/source/../../etc/passwd").status, 404);
}

#[test]
fn without_the_text_a_source_page_gives_the_command() {
    let page = get("/source/llvm/lib/Target/AMDGPU/BUFInstructions.td").body;
    assert!(page.contains("isadex ingest --source") && page.contains("/records/amdgpu/MUBUF_Pseudo_Atomics"));
}

#[test]
fn records_lead_from_a_multiclass_to_its_instructions_and_back() {
    let multiclass = api("/records/amdgpu/MUBUF_Pseudo_Atomics");
    let instructions = column(&multiclass["instructions"], "name");
    assert!(
        ["buffer_atomic_add", "buffer_atomic_add_u32", "buffer_atomic_xor_x2"]
            .iter()
            .all(|it| instructions.contains(it))
    );
    assert!(instructions.iter().all(|name| name.starts_with("buffer_atomic_")));

    let pseudo = &api("/records/amdgpu/buffer_atomic_add_offset_rtn")["record"];
    let chain = ["BUFFER_ATOMIC_ADD", "MUBUF_Pseudo_Atomics", "MUBUF_Pseudo_Atomics_RTN", "_OFFSET_RTN"];
    assert_eq!(column(&pseudo["chain"], "name"), chain);
    let encodings = pseudo["encodings"].as_array().unwrap();
    assert!(encodings.iter().any(|real| real["record"]["name"] == "BUFFER_ATOMIC_ADD_OFFSET_RTN_gfx10"));
    assert_eq!(api("/records/amdgpu/DS_READ2_B32")["kinds"], serde_json::json!(["pseudo-instruction", "defm"]));
}

#[test]
fn matcher_filters_agree_with_the_rows() {
    let explorer = explorer();
    let isa = explorer.catalog.amdgpu();
    assert_eq!(api("/matcher?limit=0")["total"], isa.rows.len());
    let atomic = isa.rows.iter().filter(|row| isa.words[row.converter] == "cvtMubufAtomic").count();
    assert_eq!(api("/matcher?converter=ConvertCustom_cvtMubufAtomic")["total"], atomic);

    let found = api("/matcher?mnemonic=BUFFER_ATOMIC_ADD&operand_class=offen+idxen&feature=isGFX10Only");
    assert_eq!(
        column(&found["items"], "record"),
        ["BUFFER_ATOMIC_ADD_BOTHEN_RTN_gfx10", "BUFFER_ATOMIC_ADD_BOTHEN_gfx10"]
    );
    assert_eq!(api("/matcher?feature=AMFBS_isGFX10Only_isWave32"), api("/matcher?feature=isWave32,isGFX10Only"));
    assert!(column(&api("/matcher?feature=mai-insts&gpu=gfx908")["items"], "mnemonic").contains(&"v_accvgpr_read_b32"));
}

#[test]
fn a_builtin_leads_to_its_instructions_and_their_gpus() {
    let found = api("/intrinsics/__builtin_amdgcn_mfma_f32_16x16x16f16");
    assert_eq!(found["operator"]["name"], "llvm.amdgcn.mfma.f32.16x16x16f16");
    assert_eq!(column(&found["instructions"], "mnemonic"), ["v_mfma_f32_16x16x16_f16", "v_mfma_f32_16x16x16f16"]);
    assert_eq!(column(&found["instructions"], "availability"), ["gfx942, gfx950", "gfx908, gfx90a"]);

    assert_eq!(api("/intrinsics/__builtin_amdgcn_rcpf")["builtins"][0]["matched_by_name"], false);
    assert_eq!(api("/intrinsics/@llvm.amdgcn.rcp.f32")["name"], "llvm.amdgcn.rcp");
    assert_eq!(column(&api("/intrinsics/llvm.amdgcn.image.sample.2d")["instructions"], "mnemonic"), ["image_sample"]);
    assert!(get("/intrinsics/llvm.amdgcn.raw.buffer.load").body.contains("in C++"));
}

#[test]
fn new_instructions_have_their_builtins() {
    for (mnemonic, builtin) in [
        ("v_wmma_f32_16x16x32_f16", "wmma_f32_16x16x32_f16"),
        ("v_wmma_f64_16x16x4_f64", "wmma_f64_16x16x4_f64"),
        ("v_cvt_scale_pk8_f32_fp4", "cvt_scale_pk8_f32_fp4"),
        ("v_bitop3_b32", "bitop3_b32"),
        ("cluster_load_b64", "cluster_load_b64"),
        ("global_load_tr8_b64", "global_load_tr8_b64_v2i32"),
        ("global_load_monitor_b32", "global_load_monitor_b32"),
        ("tensor_load_to_lds", "tensor_load_to_lds"),
        ("v_mfma_f32_32x32x16_f16", "mfma_f32_32x32x16_f16"),
    ] {
        let builtins = &api(&format!("/instructions/amdgpu/{mnemonic}"))["builtins"];
        assert!(builtins.as_array().unwrap().contains(&format!("__builtin_amdgcn_{builtin}").into()), "{mnemonic}");
    }
    let found = api("/intrinsics/__builtin_amdgcn_tensor_load_to_lds");
    assert_eq!(found["instructions"][0]["how"], "compiled");
    assert_eq!(found["builtins"][0]["requires"], "gfx1250-insts");
    assert_eq!(api("/intrinsics/__builtin_amdgcn_rcph")["builtins"][0]["signature"], "half (half)");
    assert_eq!(api("/intrinsics/llvm.amdgcn.rcp")["operator"]["signature"], "T0 (T0) for T0: any float");
}

#[test]
fn pages_say_since_which_release_an_instruction_assembles() {
    let first = |route: &str| api(&format!("/instructions/amdgpu/{route}"))["first_llvm"].clone();
    assert_eq!(["v_add_f32?gpu=gfx942", "v_add_f32?gpu=gfx950", "v_pk_add_f32?gpu=gfx1250"].map(first), [19, 21, 22]);
    assert!(get("/amdgpu/s_set_vgpr_msb?gpu=gfx1250").body.contains("<p>LLVM 22</p>"));
    let releases = &api("/gpus/gfx1250")["llvm_releases"];
    assert_eq!([&releases[0]["llvm"], &releases[1]["llvm"]], [21, 22]);
    assert!(column(&releases[1]["added"], "name").contains(&"s_set_vgpr_msb"));

    // Only what the catalog takes from the manuals, all for gfx6 and gfx7, is in no release.
    let reference = &explorer().reference;
    for mnemonic in reference.instructions() {
        for gpu in reference.isa().gpus_with(mnemonic).iter().filter(|&gpu| reference.isa().gpus[gpu].generation > 7) {
            let (name, on) = (reference.isa().name(mnemonic), reference.gpu_name(gpu));
            assert!(reference.first_release(mnemonic, gpu).is_some(), "{name} on {on}");
        }
    }
}

#[test]
fn the_box_finds_each_kind_of_name() {
    for (typed, first) in [
        ("defs:opName", "/refs/opName?role=defs"),
        ("opName", "/refs/opName"),
        ("MUBUF_Pseudo_Atomics", "/records/amdgpu/MUBUF_Pseudo_Atomics"),
        ("cvtMubufAtomic", "/matcher?converter=cvtMubufAtomic"),
        ("ld.global.v4.f32+%25f1,[%25rd1];", "/ptx/ld.global.v4.f32"),
        ("mma+gpu:sm_90a", "/ptx?sm=sm_90a&q=mma"),
        ("tcgen05.mma", "/ptx/tcgen05.mma"),
        ("NVIDIA+H100+80GB+HBM3", "/ptx?sm=sm_90a"),
        ("b200", "/ptx?sm=sm_100a"),
        ("sm_110a", "/ptx?sm=sm_110a"),
    ] {
        assert_eq!(api(&format!("/search?q={typed}"))["items"][0]["url"], first, "{typed}");
    }
    let found = api("/search?q=llvm.amdgcn.ds.bpermute");
    assert_eq!(found["items"][0]["summary"], "Becomes `ds_bpermute_b32` on gfx801–gfx1310.");
    assert_eq!(found["items"][1]["url"], "/amdgpu/ds_bpermute_b32");
}

#[test]
fn ptx_forms_filter_by_target_and_type() {
    let opcodes = |route: &str| {
        BTreeSet::from_iter(column(&api(route)["forms"]["items"], "opcode").into_iter().map(String::from))
    };
    assert!(opcodes("/instructions/ptx/fma?type=f16x2&sm=sm_53").contains("fma.rn.f16x2"));
    assert!(opcodes("/instructions/ptx/fma?type=f16x2&gpu=SM52").is_empty());
    assert!(opcodes("/instructions/ptx/ld?modifier=.v4&q=shared").contains("ld{.sem}{.scope}{.space}.v4.<kind><bits>"));
    assert_eq!(get("/api/v1/instructions/ptx/ld?modifier=release").status, 404);
    let has_wgmma = |sm: &str| column(&api(&format!("/ptx?sm={sm}&limit=200"))["items"], "mnemonic").contains(&"wgmma");
    assert_eq!(["sm_90", "sm_90a", "sm_100f"].map(has_wgmma), [false, true, false]);
    assert!(get("/ptx/FMA.rn.f32?gpu=sm_90a").body.contains("On sm_90a from PTX 8.0."));
}

#[test]
fn tcgen05_mma_has_its_summary_and_its_targets() {
    let on = |sm: &str| api(&format!("/instructions/ptx/tcgen05?operation=tcgen05.mma&sm={sm}"));
    let found = on("B200");
    assert_eq!(column(&found["operations"], "name"), ["tcgen05.mma"]);
    assert!(column(&found["operations"], "summary")[0].contains("D = A × B + D"));
    let has_integers = |sm| column(&on(sm)["forms"]["items"], "opcode").iter().any(|it| it.contains("kind::i8"));
    assert_eq!(["sm_100a", "sm_100f", "B300", "sm_110a"].map(has_integers), [true, false, false, true]);
    assert_eq!(["H100", "sm_100", "RTX+5090"].map(|sm| on(sm)["forms"]["total"].clone()), [0; 3]);
    let needs = column(&found["forms"]["items"], "needs");
    assert!(needs.contains(&"the sm_100f, sm_101f and sm_110f families; PTX 8.6"), "{needs:?}");
}

#[test]
fn every_ptx_requirement_and_modifier_is_understood() {
    let explorer = explorer();
    let ptx = explorer.catalog.ptx();
    assert_eq!(ptx.requirements.iter().find(|it| !it.unknown.is_empty() || it.targets.is_empty()), None);
    assert_eq!(ptx.modifiers.iter().find(|it| it.spellings.is_empty()), None);
    assert_eq!(ptx.targets.iter().find(|it| it.least_ptx == 0), None);
}

#[test]
fn ptx_and_amdgpu_meet_at_a_generic_node() {
    let found = api("/instructions/ptx/fma");
    let single = found["counterparts"].as_array().unwrap().iter().find(|it| it["types"] == "f32").unwrap();
    assert_eq!(column(&single["ptx"], "name"), ["fma.rn{.ftz}.f32"]);
    assert!(column(&single["amdgpu"], "name").contains(&"v_fma_f32"));
}

#[test]
fn every_ptx_record_is_on_a_page_that_links_reach() {
    let index = get("/ptx").body;
    let mut shown: BTreeMap<String, String> = BTreeMap::new();
    for first in own_links(&index).filter(|url| url.starts_with("/ptx/")) {
        let mut next = Some(first.clone());
        while let Some(url) = next {
            let page = get(&url).body;
            next = page.split_once("rel=\"next\"").and_then(|(_, rest)| own_links(&unescaped(rest)).next());
            shown.entry(first.clone()).or_default().push_str(&page);
        }
    }
    let explorer = explorer();
    let (ptx, records) = (explorer.catalog.ptx(), explorer.catalog.records(Isa::Ptx));
    let named =
        ptx.names.iter().flat_map(|name| name.forms.iter().map(|form| (&shown[&format!("/ptx/{}", name.name)], form)));
    let all: Vec<_> = named.chain(ptx.fragments.iter().map(|form| (&index, form))).collect();
    // 6,268 records, of which eight print `multimem.st.async` too.
    assert_eq!(all.len(), 6276);
    for (page, form) in all {
        let record = records.get(form.record);
        let mention = match record.is_anonymous() {
            true => format!(".td:{}<", record.places.last().unwrap().line),
            false => format!("/records/ptx/{}\"", record.name),
        };
        assert!(page.contains(&mention) && page.contains(&Escaped(&form.opcode).to_string()), "{}", record.name);
    }
}

/// The whole site of these pages is too large for a quick test, so this takes the first of each family that it meets.
#[test]
fn links_between_the_pages_hold() {
    const PAGES_OF_A_FAMILY: usize = 150;
    let families =
        ["/refs", "/source", "/records/amdgpu", "/records/ptx", "/records", "/matcher", "/intrinsics", "/ptx"];
    let mut queue = VecDeque::from(["/refs".to_owned()]);
    let (mut seen, mut counts) = (BTreeSet::new(), [0; 8]);
    while let Some(url) = queue.pop_front() {
        let reply = get(&url);
        assert_eq!(reply.status, 200, "{url}");
        assert!(!reply.body.contains("anonymous_"), "{url}");
        for link in own_links(&unescaped(&reply.body)) {
            let Some(family) = families.iter().position(|family| link.starts_with(family)) else { continue };
            if counts[family] < PAGES_OF_A_FAMILY && seen.insert(link.clone()) {
                counts[family] += 1;
                queue.push_back(link);
            }
        }
    }
    assert!(counts.iter().all(|&count| count > 1), "{counts:?}");
}
