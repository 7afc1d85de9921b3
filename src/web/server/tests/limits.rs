use axum::body::{Body, Bytes};
use clap::Parser;
use http_body_util::{BodyExt, Full};
use serde_json::json;

use super::{submit, upload};
use crate::sample_objects::{END, Sample, bundle, compressed};
use crate::urls;
use crate::web::server::Settings;
use crate::web::testing::{Reply, Site, file_form, get, post};

#[track_caller]
pub(super) fn assert_refused(reply: &Reply, status: u16, says: &str) {
    assert!(reply.status == status && reply.json()["detail"].as_str().unwrap().contains(says), "{:.500}", reply.body);
    assert_eq!(reply.headers["content-type"], "application/problem+json");
}

pub(super) fn nops(count: usize) -> String {
    format!(".rept {count}\ns_nop 0\n.endr")
}

/// With blank lines, since one line has a limit of its own.
pub(super) fn padded(line: &str, length: usize) -> String {
    line.chars().chain(format!("\n{:99}", "").chars().cycle()).take(length).collect()
}

pub(super) fn encode(site: &Site, source: &str) -> Reply {
    site.post("/api/v1/encode", json!({ "gpu": "gfx942", "source": source }))
}

#[test]
fn text_is_taken_up_to_its_limit_on_every_route() {
    let site = Site::with("--max-text 100KiB");
    for (route, key, start) in [
        ("encode", "source", "s_nop 0"),
        ("port", "source", "s_nop 0"),
        ("decode", "input", "bf800000"),
        ("identify", "input", "bf800000"),
    ] {
        let with = |length: usize| {
            let text = padded(start, length);
            site.post(
                &format!("/api/v1/{route}"),
                json!({ "gpu": "gfx942", "from": "gfx900", "to": "gfx942", key: text }),
            )
        };
        assert_eq!(with(100 << 10).status, 200);
        assert_refused(&with((100 << 10) + 1), 413, "longer than 100 KiB, which is this server's limit (`--max-text`)");
        assert_refused(&with(200 << 10), 413, "too large for a text of 100 KiB");
    }
    let long = "s".repeat(101 << 10);
    for (url, key) in [("/workbench", "asm"), ("/workbench", "hex"), ("/workbench/port", "source")] {
        let page = submit(&site, url, &[(key, &long)]);
        assert!(page.status == 413 && page.body.contains("--max-text"), "{url} {key}");
    }
}

#[test]
fn a_text_may_not_be_all_short_lines_words_or_symbols() {
    let lines = post("/api/v1/encode", json!({ "gpu": "gfx942", "source": "\n".repeat((1 << 20) + 1) }));
    assert_refused(&lines, 413, "more than 1,048,576 lines");
    let words = post("/api/v1/decode", json!({ "input": "x ".repeat((5 << 20) + 1) }));
    assert_refused(&words, 413, "more than 5,242,880 words");
    // Each is kept until the symbol is defined.
    let references = format!(".byte later{}\n", ",later".repeat(999)).repeat(600);
    assert_refused(&post("/api/v1/encode", json!({ "gpu": "gfx942", "source": references })), 422, "1,048,576 symbols");
}

#[test]
fn uploads_have_caps_on_size_inflation_and_functions() {
    let object =
        |kernels: usize| (0..kernels).fold(Sample::new(0x4c), |it, n| it.kernel(&format!("k{n}"), &END, 64)).bytes();
    let plain = bundle(&[("hipv4-amdgcn-amd-amdhsa--gfx942", &object(2))]);
    let site = Site::with(&format!("--max-upload 100KiB --max-functions 2 --max-inflated {}", plain.len()));
    let objects = |file: Vec<u8>| upload(&site, "/api/v1/objects", file);
    let padded = |length: usize| [plain.clone(), vec![0; length - plain.len()]].concat();

    assert_eq!(objects(padded(100 << 10)).status, 200);
    assert_refused(
        &objects(padded((100 << 10) + 1)),
        413,
        "larger than 100 KiB, which is this server's limit (`--max-upload`)",
    );
    assert!(site.send(file_form(&[("file", &padded(100 << 10))])).body.contains("k1</button>"));
    assert!(site.send(file_form(&[("file", &padded((100 << 10) + 1))])).body.contains("--max-upload"));
    assert_eq!(site.send(file_form(&[("file", &padded(200 << 10))])).status, 413);

    let packed = compressed(3, &plain, plain.len() as u64);
    assert_eq!(objects(packed.clone()).status, 200);
    assert_refused(&objects(packed.repeat(2)), 413, "--max-inflated");
    assert_refused(&objects(object(3)), 413, "more than 2 functions");
}

#[test]
fn a_body_of_unknown_length_is_held_to_the_limit_too() {
    let site = Site::with("--max-upload 100KiB");
    // Mapping a body's frames hides its length.
    let chunked = |length| Body::new(Full::<Bytes>::from(vec![0; length]).map_frame(|frame| frame));
    assert_refused(&upload(&site, "/api/v1/objects", chunked(100 << 10)), 422, "not a code object");
    assert_refused(&upload(&site, "/api/v1/objects", chunked((100 << 10) + 1)), 413, "--max-upload");
}

#[test]
fn an_answer_has_a_cap_on_instructions_and_a_lower_one_when_explained() {
    let site = Site::with("--max-instructions 20 --max-explained 10");
    for (explain, most, flag) in [(false, 20, "--max-instructions"), (true, 10, "--max-explained")] {
        // Of two dwords each, so that instructions are counted and not bytes.
        let [fits, too_many] = [most, most + 1].map(|count| {
            let code = [0xff, 0, 0x80, 0xbe, 0x55, 0x55, 0, 0].repeat(count - 1);
            let file = Sample::new(0x4c).kernel("k1", &[code, END.into()].concat(), 64).bytes();
            [
                site.post("/api/v1/encode", json!({ "gpu": "gfx942", "source": nops(count), "explain": explain })),
                site.post(
                    "/api/v1/decode",
                    json!({ "gpu": "gfx942", "input": "be8000ff 00005555 ".repeat(count), "explain": explain }),
                ),
                upload(&site, &format!("/api/v1/objects?kernel=k1&explain={explain}"), file),
            ]
        });
        assert_eq!(fits.map(|reply| reply.body.matches("\"canonical\"").count()), [most; 3]);
        too_many.iter().for_each(|reply| assert_refused(reply, 413, flag));
    }
    for (side, text) in [("asm", nops(21)), ("hex", "bf800000 ".repeat(21))] {
        let page = submit(&site, "/workbench", &[("gpu", "gfx942"), (side, &text)]).body;
        assert!(page.contains("--max-instructions") && page.contains(&text), "{side}");
    }
    assert_refused(&encode(&site, ".zero 1000000000"), 422, "the code is longer than 400 bytes");
}

#[test]
fn expansion_has_a_cap() {
    let site = Site::with("--max-expansion 10KiB");
    assert_eq!(encode(&site, &nops(200)).status, 200);
    assert_refused(&encode(&site, &nops(2000)), 422, "expand to more than 10 KiB");
}

#[test]
fn work_has_a_cap_that_the_body_raises() {
    let site = Site::with("--max-work 10000");
    let idle = |count| format!(".rept {count}\na = 1\n.endr\ns_endpgm");
    assert_eq!(encode(&site, &idle(2000)).status, 200);
    assert_refused(&encode(&site, &idle(20_000)), 413, "--max-work");
    assert_eq!(encode(&site, &padded(&idle(20_000), 20_000)).status, 200);
    let page = submit(&site, "/workbench", &[("gpu", "gfx942"), ("asm", &idle(20_000))]);
    assert!(page.status == 413 && page.body.contains("--max-work"));

    // Each argument names the one before it twice.
    let arguments: String = (0..7).map(|n| format!("S_IS{n}_S{n}_E")).collect();
    let with = |object: Sample, n| object.kernel(&format!("_Z4k{n:03}1AIiiE{arguments}"), &END, 64);
    let file =
        |kernels| bundle(&[("hipv4-amdgcn-amd-amdhsa--gfx942", &(0..kernels).fold(Sample::new(0x4c), with).bytes())]);
    let [few, many] = [2, 200].map(file).map(|plain| compressed(3, &plain, plain.len() as u64));
    assert!(upload(&site, "/api/v1/objects", few).body.len() > 8000);
    for url in ["/api/v1/objects", "/api/v1/objects?kernel=other"] {
        assert_refused(&upload(&site, url, many.clone()), 413, "--max-work");
    }
}

#[test]
fn memory_has_a_cap_whatever_takes_it() {
    let site = Site::with("--max-memory 8MiB");
    assert_eq!(encode(&site, &nops(1000)).status, 200);
    let labels = ".macro label\na_long_name_for_a_label_\\@:\n.endm\n.rept 200000\nlabel\n.endr";
    let counted = "n = 0\n.rept 60000\ns_mov_b32 s0, n\nn = n + 1\n.endr";
    let zeros = bundle(&[("hipv4-amdgcn-amd-amdhsa--gfx942", &vec![0; 9 << 20])]);
    for reply in [
        encode(&site, labels),
        encode(&site, &nops(100_000)),
        site.post("/api/v1/decode", json!({ "gpu": "gfx942", "input": "bf800000 ".repeat(5000), "explain": true })),
        site.post("/api/v1/port", json!({ "from": "gfx900", "to": "gfx942", "source": counted })),
        upload(&site, "/api/v1/objects", compressed(3, &zeros, zeros.len() as u64)),
    ] {
        assert_refused(&reply, 413, "more than 8 MiB of memory");
    }
}

#[test]
fn a_small_request_that_asks_for_much_is_answered_in_full() {
    let answer = post("/api/v1/encode", json!({ "gpu": "gfx942", "source": nops(1001), "explain": true })).json();
    assert_eq!(answer["instructions"].as_array().unwrap().len(), 1001);
    let page = get(&urls::with("/workbench?gpu=gfx942", "asm", ".zero 80004")).body;
    assert!(page.contains("20,001 instructions"));
}

#[test]
fn queries_and_page_sizes_have_caps() {
    let site = Site::with("--max-query 12 --max-page-size 1500");
    let twelve = urls::escape("éééééééééééé").to_string();
    assert_eq!(site.get(&format!("/api/v1/search?q={twelve}")).status, 200);
    for route in ["search?q=", "instructions?name=", "lanes?pattern=", "refs/"] {
        assert_refused(&site.get(&format!("/api/v1/{route}{twelve}x")), 422, "more than 12 characters");
    }
    assert_eq!(site.get("/workbench?asm=s_waitcnt+vmcnt(0)").status, 200);
    assert_eq!(site.get("/api/v1/matcher?limit=1500").json()["items"].as_array().unwrap().len(), 1500);
    assert_refused(&site.get("/api/v1/matcher?limit=1501"), 422, "more than 1,500 items");
    assert_eq!(site.get("/matcher?limit=1501").status, 422);
}

#[test]
fn settings_are_read_as_people_write_them() {
    let parse = |flags: &[&str]| Settings::try_parse_from(["serve"].iter().chain(flags));
    let settings =
        parse(&["--max-text", " 2 mb", "--max-instructions", "1,000", "--base-path", "tools//isadex/"]).unwrap();
    assert_eq!((settings.limits.max_text, settings.limits.max_instructions), (2_000_000, 1000));
    assert_eq!(settings.urls.base_path(), "/tools/isadex");
    for wrong in [
        ["--max-jobs", "0"],
        ["--max-upload", "lots"],
        ["--client-timeout", "nan"],
        ["--base-path", "https://host/x"],
        ["--base-path", "/a\"b"],
        ["--cors-origin", "example.com"],
        ["--cors-origin", "https://example.com/page"],
    ] {
        assert!(parse(&wrong).is_err(), "{wrong:?}");
    }
}
