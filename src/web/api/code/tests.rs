use axum::body::Body;
use axum::http::Request;
use serde_json::{Value, json};

use crate::sample_objects::{END, Sample, archive, bundle, compressed, gzip};
use crate::web::testing::{Reply, post, send};

fn answer(route: &str, body: Value) -> Value {
    let reply = post(&format!("/api/v1/{route}"), body);
    assert_eq!(reply.status, 200, "{}", reply.body);
    reply.json()
}

fn column(list: &Value, key: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[key].clone()).collect()
}

fn upload(query: &str, file: Vec<u8>) -> Reply {
    send(Request::post(format!("/api/v1/objects{query}")).body(Body::from(file)).unwrap())
}

#[test]
fn encode_names_the_gpu_and_describes_each_instruction() {
    let code = answer("encode", json!({ "gpu": "MI300X", "source": "a: v_mov_b32 v0, v1\n\ns_branch a" }));
    assert_eq!((&code["gpu"], &code["bytes"]), (&json!("gfx942"), &json!("01 03 00 7e fe ff 82 bf")));
    let first = json!({
        "offset": 0, "bytes": "01 03 00 7e", "dwords": "7e000301", "text": "v_mov_b32_e32 v0, v1", "mnemonic": "v_mov_b32",
        "format": "VOP1", "url": "/amdgpu/v_mov_b32?gpu=gfx942", "valid": true, "canonical": true, "notes": [], "line": 1,
    });
    assert_eq!(code["instructions"][0], first);
    assert_eq!((&code["instructions"][1]["target"], &code["instructions"][1]["line"]), (&json!(0), &json!(3)));
}

#[test]
fn encode_gives_one_error_for_each_bad_line_and_reads_no_file() {
    let reply = post(
        "/api/v1/encode",
        json!({ "gpu": "gfx942", "source": "s_nop 0\n/* é */ s_nope 0\n.include \"Cargo.toml\"" }),
    );
    let errors = &reply.json()["errors"];
    assert_eq!((reply.status, column(errors, "code")), (422, json!(["unknown-mnemonic", "include"])));
    assert_eq!(["line", "column", "end_column"].map(|key| errors[0][key].as_u64().unwrap()), [2, 9, 15]);
}

#[test]
fn wrong_calls_are_told_from_wrong_code() {
    for (route, body, status) in [
        ("encode", json!({ "source": "s_nop 0" }), 400),
        ("encode", json!({ "gpu": "gfx9999", "source": "" }), 400),
        ("encode", json!({ "gpu": "gfx1100", "wave": 48, "source": "" }), 400),
        ("encode", json!({ "gpu": "gfx942", "source": ".macro m\nm\n.endm\nm" }), 422),
        ("encode", json!({ "gpu": "gfx942", "source": ".zero 100000", "explain": true }), 413),
        ("encode", json!({ "gpu": "gfx942", "source": " ".repeat(17 << 20) }), 413),
        ("decode", json!({ "input": "00", "as": "octal" }), 400),
        ("decode", json!({ "input": "7e00030g" }), 422),
        ("identify", json!({ "input": " " }), 422),
        ("port", json!({ "from": "gfx900", "to": "gfx942", "source": "s_nope" }), 422),
    ] {
        let reply = post(&format!("/api/v1/{route}"), body);
        assert_eq!((reply.status, reply.json()["status"].as_u64()), (status, Some(status.into())), "{}", reply.body);
    }
}

#[test]
fn decode_explains_every_bit_once_even_of_junk() {
    let input = "d1cb0000 040a0300 7e000080 ffffffff 01 02";
    let code = answer("decode", json!({ "gpu": "gfx942", "input": input, "explain": true }));
    assert_eq!(column(&code["instructions"], "valid"), json!([true, true, false, false]));
    assert_eq!(
        (&code["instructions"][1]["canonical"], &code["instructions"][3]["text"]),
        (&json!(false), &json!(".byte 0x01, 0x02"))
    );
    for instruction in code["instructions"].as_array().unwrap() {
        let runs: Vec<Vec<[usize; 2]>> = serde_json::from_value(column(&instruction["fields"], "bits")).unwrap();
        let mut bits: Vec<usize> = runs.concat().into_iter().flat_map(|[high, low]| low..=high).collect();
        bits.sort();
        assert_eq!(bits, Vec::from_iter(0..8 * instruction["bytes"].as_str().unwrap().split(' ').count()));
    }
}

#[test]
fn the_gpu_is_worked_out_when_none_is_given() {
    let source = "s_load_b64 s[0:1], s[4:5], 0x8\ns_wait_kmcnt 0\nglobal_load_b32 v1, v0, s[0:1]\ns_endpgm";
    let input = &answer("encode", json!({ "gpu": "gfx1201", "source": source }))["dwords"];
    assert_eq!(answer("decode", json!({ "input": input }))["gpu"], "gfx1201");
    let items = &answer("identify", json!({ "input": input }))["items"];
    assert!(items[0]["gpus"].as_array().unwrap().contains(&json!("gfx1200")));
    assert_eq!((&items[0]["valid"], &items[0]["invalid"]), (&json!(4), &json!(0)));
    assert!(items[1]["differences"][0]["text"].is_string());
}

#[test]
fn port_follows_the_operation_and_not_the_name() {
    for (from, to, line, status, replacement) in [
        ("gfx803", "gfx900", "v_add_u32 v0, vcc, v1, v2 ; carry", "renamed", Some("v_add_co_u32 v0, vcc, v1, v2")),
        ("gfx900", "gfx803", "v_add_u32 v0, v1, v2", "unsupported", None),
        ("gfx900", "gfx1030", "V_ADD_U32_e32 v0, v1, v2", "renamed", Some("v_add_nc_u32_e32 v0, v1, v2")),
        ("gfx1030", "gfx1100", "n = 4\nds_read2_b32 v[n:n+1], v0", "renamed", Some("ds_load_2addr_b32 v[n:n+1], v0")),
        ("gfx1030", "gfx1100", "s_waitcnt 0xc07f", "renamed", Some("s_waitcnt lgkmcnt(0)")),
        ("gfx1030", "gfx1100", "s_waitcnt lgkmcnt(0)", "reencoded", None),
        ("gfx700", "gfx803", "s_load_dword s0, s[0:1], 4", "renamed", Some("s_load_dword s0, s[0:1], 0x10")),
        ("gfx803", "gfx700", "s_load_dword s0, s[0:1], 6", "unsupported", None),
        ("gfx1030", "gfx1100", "a: s_branch a", "reencoded", None),
        ("gfx900", "gfx942", "s_add_u32 s0, s0, f@rel32@lo+4", "same", None),
        ("gfx900", "gfx942", "flat_load_dwordx2 v[1:2], v[4:5]", "unsupported", None),
    ] {
        let item = &answer("port", json!({ "from": from, "to": to, "source": line }))["items"][0];
        assert_eq!((item["status"].as_str(), item["replacement"].as_str()), (Some(status), replacement), "{item}");
        assert_eq!(item["reason"].is_string(), status == "unsupported");
    }
    let report = answer("port", json!({ "from": "gfx900", "to": "gfx1030", "source": "v_exp_legacy_f32 v0, v1" }));
    assert_eq!(report["items"][0]["nearest"][0], "v_exp_f32");
    assert_eq!(report["summary"]["unsupported"], 1);
    assert!(report["notes"][0].as_str().unwrap().contains("Nothing was run on a GPU"));
}

#[test]
fn objects_lists_kernels_and_decodes_one_at_its_own_wave_size() {
    let compare = [&0x7d84_0300u32.to_le_bytes()[..], &END].concat();
    let rdna = Sample::new(0x36).kernel("_Z5saxpyPfi", &compare, 64).kernel("saxpy2", &compare, 32).bytes();
    let cdna = Sample::new(0x4c).kernel("_Z5saxpyPfi", &END, 64).bytes();
    let file = bundle(&[("hipv4-amdgcn-amd-amdhsa--gfx1030", &rdna), ("hipv4-amdgcn-amd-amdhsa--gfx942", &cdna)]);
    let all = upload("", file.clone()).json();
    assert_eq!(column(&all["objects"], "gpu"), json!(["gfx1030", "gfx942"]));
    assert_eq!(column(&all["objects"][0]["kernels"], "demangled"), json!(["saxpy(float*, int)", "saxpy2"]));
    assert!(all["objects"][0]["kernels"][0].get("instructions").is_none());

    let first_lines = |query| {
        let kernels = upload(query, file.clone()).json()["objects"][0]["kernels"].take();
        Vec::from_iter(kernels.as_array().unwrap().iter().map(|kernel| kernel["instructions"][0]["text"].clone()))
    };
    assert_eq!(first_lines("?gpu=gfx1030&kernel=saxpy"), ["v_cmp_eq_u32_e32 vcc, v0, v1"]);
    assert_eq!(first_lines("?gpu=gfx1030&kernel=py2"), ["v_cmp_eq_u32_e32 vcc_lo, v0, v1"]);
    assert_eq!(
        [upload("?gpu=gfx900", file.clone()), upload("?kernel=gemm", file.clone())].map(|reply| reply.status),
        [404, 404]
    );
    assert_eq!(upload("", file[..file.len() - 9].to_vec()).status, 422);
    assert_eq!(upload("", compressed(3, &file, 300 << 20)).status, 413);
}

#[test]
fn objects_reads_archives_and_gzip_and_names_what_it_does_not_read() {
    let mut sample = Sample::new(0x4c).kernel("k", &[&0xbe80_00ffu64.to_le_bytes()[..], &END].concat(), 64);
    sample.symbols.extend([("table".into(), 0x10, 0, 0, 0), ("k2".into(), 0x12, 1, 0, 0)]);
    sample.relocations.push([4, 3, 1, 0]);
    let object = upload("?kernel=k2", gzip(&archive(&[("k.o", &sample.bytes())]))).json()["objects"][0].take();
    assert_eq!((&object["member"], &object["functions"][0]["alias"]), (&json!("k.o"), &json!(true)));
    assert!(object["functions"][0]["instructions"][0]["notes"].to_string().contains("table@abs32@lo"));
    for (file, name) in [(&b"\x89PNG\r\n\x1a\n"[..], "PNG"), (b"", "empty")] {
        let reply = upload("", file.to_vec());
        assert!(reply.status == 422 && reply.body.contains(name), "{}", reply.body);
    }
}

#[test]
fn decode_takes_the_gpu_and_wave_size_that_a_paste_states() {
    let code = answer("decode", json!({ "input": "; gfx1030, wave64\n7d840300" }));
    assert_eq!((&code["gpu"], &code["wave"]), (&json!("gfx1030"), &json!(64)));
}

#[test]
fn a_blank_header_needs_a_gpu_only_to_decode() {
    let file = Sample::new(0).kernel("k", &END, 64).bytes();
    assert_eq!(upload("", file.clone()).json()["objects"][0]["gpu"], Value::Null);
    assert_eq!(upload("?kernel=k", file.clone()).status, 400);
    assert_eq!(
        upload("?kernel=k&gpu=gfx900", file).json()["objects"][0]["kernels"][0]["instructions"][0]["text"],
        "s_endpgm"
    );
}

#[test]
fn an_unknown_gpu_blocks_no_other_and_can_be_read_as_a_known_one() {
    let [known, unknown] = [0x4c, 0xf0].map(|flags| Sample::new(flags).kernel("k", &END, 32).bytes());
    let file = bundle(&[("hip-amdgpu99.00-amd-amdhsa--gfx9900", &unknown), ("hip-amdgcn-amd-amdhsa--gfx942", &known)]);
    let decoded = |gpu: &str| {
        let objects = upload(&format!("?kernel=k{gpu}"), file.clone()).json()["objects"].take();
        let row = |it: &Value| json!([it["target"], it["gpu"], it["kernels"][0]["instructions"][0]["text"]]);
        Value::from_iter(objects.as_array().unwrap().iter().map(row))
    };
    assert_eq!(decoded(""), json!([["gfx9900", "gfx9900", null], ["gfx942", "gfx942", "s_endpgm"]]));
    assert_eq!(decoded("&gpu=gfx942"), json!([["gfx942", "gfx942", "s_endpgm"]]));
    assert_eq!(decoded("&gpu=gfx1030"), json!([["gfx9900", "gfx1030", "s_endpgm"]]));
    assert_eq!(decoded("&gpu=GFX9900%3DMI300X"), json!([["gfx9900", "gfx942", "s_endpgm"]]));
    let notes = upload("", file.clone()).json()["objects"][0]["notes"].to_string();
    assert!(notes.contains("gfx9900 is not a known GPU"), "{notes}");
    assert_eq!(upload("?kernel=k", unknown).status, 400);
}

#[test]
fn a_kernel_is_built_checked_and_compared() {
    let source = "ds_read_b32 v0, v1\nv_mov_b32 v2, v0\ns_endpgm";
    let checked = answer("check", json!({ "gpu": "gfx942", "source": source }));
    assert_eq!(column(&checked["kernels"][0]["findings"], "fix"), json!(["s_waitcnt lgkmcnt(0)"]));
    let compared = answer("compare", json!({ "gpu": "gfx942", "old": source, "new": source }));
    assert_eq!(column(&compared["kernels"], "diff"), json!([[]]));
    assert_eq!(post("/api/v1/build", json!({ "gpu": "gfx942", "source": ".include \"Cargo.toml\"" })).status, 422);
    assert_eq!(post("/api/v1/locate", json!({ "pc": "0x1000" })).status, 400);
}
