use axum::http::Request;
use axum::http::header::CONTENT_TYPE;

use crate::sample_objects::{END, Sample};
use crate::web::testing::{Reply, file_form, get, send};

fn submit(fields: &[(&str, &str)]) -> Reply {
    submit_to("/workbench", fields)
}

fn submit_to(url: &str, fields: &[(&str, &str)]) -> Reply {
    let request = Request::post(url).header(CONTENT_TYPE, "application/x-www-form-urlencoded");
    send(request.body(serde_urlencoded::to_string(fields).unwrap().into()).unwrap())
}

/// The text of one side on the page that a form leads to.
fn side(reply: &Reply, name: &str) -> String {
    let area = reply.body.split(&format!("<textarea name=\"{name}\"")).nth(1).unwrap();
    area[area.find(">\n").unwrap() + 2..area.find("</textarea>").unwrap()].to_owned()
}

#[test]
fn each_button_makes_the_other_side_and_the_address_has_the_code_in_its_fragment() {
    let both = |go| {
        submit(&[("gpu", "gfx942"), ("asm", "; one\r\ns_nop 1"), ("hex", "bf810000"), ("side", "asm"), ("go", go)])
    };
    assert_eq!(side(&both("asm"), "hex"), "\nbf800001");
    assert_eq!(side(&both("hex"), "asm"), "s_endpgm");
    assert!(both("hex").body.contains("data-url=\"/workbench?gpu=gfx942#hex=bf810000\""));
}

#[test]
fn a_flip_keeps_the_labels_and_comments_around_its_instruction() {
    let flip = |asm, at, bit| side(&submit(&[("gpu", "gfx942"), ("asm", asm), ("at", at), ("flip", bit)]), "asm");
    assert_eq!(flip("s_nop 0\ntop: v_mov_b32 v0, v1 // copy", "4", "17"), "s_nop 0\ntop: v_mov_b32_e32 v1, v1 // copy");
    assert_eq!(flip(".rept 2\ns_nop 0\n.endr", "4", "0"), "s_nop 0\ns_nop 1");
    assert_eq!(flip(".long 0xbf800000 ; by hand", "0", "0"), "s_nop 1 ; by hand");
    assert_eq!(flip("s_nop /* why */ 0 /* and\nmore */", "0", "0"), "s_nop 1 /* why */ /* and\nmore */");
    let with_macro = ".macro two\ns_nop 0\ns_nop 0\n.endm\n  two ; both";
    assert_eq!(flip(with_macro, "4", "0"), with_macro.replace("two ;", "s_nop 0\n  s_nop 1 ;"));
    assert_eq!(flip("; top\n.rept 2\ns_nop 0 ; wait\n.endr", "4", "0"), "; top\ns_nop 0 ; wait\ns_nop 1");
    // Bit 0 of this instruction is in no text, so the line becomes a `.long` and comes back.
    let (line, flipped) = ("s_getpc_b64 s[0:1] ; here", ".long 0xbe801c01 ; s_getpc_b64 s[0:1] ; here");
    assert_eq!([flip(line, "0", "0"), flip(flipped, "0", "0")], [flipped, line]);
}

#[test]
fn faults_are_marked_and_the_users_text_stays_text() {
    let page = get("/workbench?gpu=gfx942&asm=%09s_nope%20%3C/textarea%3E%3Cscript%3E").body;
    assert!(page.contains("\t<mark>s_nope</mark>") && !page.contains("<script>"), "{page}");
    let unknown = submit(&[("gpu", "gfx9999"), ("asm", "s_nop 7")]);
    assert_eq!(side(&unknown, "asm"), "s_nop 7");
    assert!(unknown.body.contains("note bad\">"));
}

#[test]
fn every_example_opens_with_an_answer() {
    let page = get("/workbench").body;
    let examples: Vec<_> =
        page.split("example\" href=\"").skip(1).map(|rest| rest.split('"').next().unwrap()).collect();
    let pages: Vec<_> = examples.iter().map(|url| get(&url.replace("&#38;", "&")).body).collect();
    assert!(pages.iter().all(|page| page.contains("class=\"dword\"")));
    assert_eq!(pages.iter().map(|page| page.matches("<mark>").count()).collect::<Vec<_>>(), [0, 0, 0, 3]);
}

#[test]
fn a_file_lists_its_kernels_and_opens_the_one_that_is_picked() {
    let file = Sample::new(0x4c).kernel("<b>", &END, 64).kernel("spin", &[0xff, 0xff, 0x82, 0xbf], 64).bytes();
    let open = |pick: &str| send(file_form(&[("pick", pick.as_bytes()), ("file", &file)])).body;
    assert!(open("").contains("value=\"0\">&#60;b&#62;</button>"), "{}", open(""));
    let kernel = open("1");
    for part in
        ["<div id=\"o0\">L100:</div>", "href=\"/amdgpu/s_branch?on=gfx942\"", "class=\"arrow back\"", "<dd>1,024</dd>"]
    {
        assert!(kernel.contains(part), "{part} in {kernel}");
    }
}

#[test]
fn a_file_for_an_unknown_gpu_opens_as_the_chosen_one() {
    let file = Sample::new(0xf0).kernel("spin", &END, 64).bytes();
    let open = |gpu: &str| send(file_form(&[("gpu", gpu.as_bytes()), ("file", &file)])).body;
    assert!(open("").contains(">spin</button>") && open("").contains("0xf0"), "{}", open(""));
    assert!(open("gfx942").contains("href=\"/amdgpu/s_endpgm?gpu=gfx942\""));
}

#[test]
fn a_fix_is_offered_and_applied_on_its_line() {
    let source = "; é\n/* é */ s_load_dwordx2 s[1:2], s[4:5], 0\ns_endpgm";
    for (url, key) in [("/workbench", "asm"), ("/workbench/port", "source")] {
        let fields = [("gpu", "gfx942"), (key, source), ("fix", "2")];
        assert!(submit_to(url, &fields[..2]).body.contains("name=\"fix\" value=\"2\">Write <code>s[0:1]</code>"));
        assert_eq!(side(&submit_to(url, &fields), key), source.replace("s[1:2]", "s[0:1]"));
    }
}

#[test]
fn no_address_of_an_answer_has_the_users_code_in_its_query() {
    let (line, hex) = ("v_mov_b32 v0, 0x5ec2e7", "7e0002ff 005ec2e7");
    let file =
        |repeats| send(file_form(&[("gpu", b"gfx942"), ("file", format!("{hex}\n").repeat(repeats).as_bytes())]));
    for reply in [
        submit(&[("asm", line)]),
        submit(&[("hex", &format!("{hex}\n").repeat(2001))]),
        submit_to("/workbench/port", &[("source", line)]),
        submit_to("/workbench/instruction", &[("gpu", "gfx942"), ("hex", hex)]),
        submit_to("/search", &[("q", line)]),
        submit_to("/search", &[("q", hex)]),
        submit_to("/search", &[("q", "zz_qq label5ec2e7"), ("gpu", "gfx942")]),
        file(1),
        file(2001),
    ] {
        assert!(reply.status == 200 && reply.body.contains("5ec2e7"), "{reply:?}");
        let mut addresses = reply.body.split("=\"/").skip(1).filter_map(|rest| rest.split(['"', '#']).next());
        assert_eq!(addresses.find(|address| address.contains("5ec2e7")), None);
    }
    let found = crate::web::testing::post("/api/v1/search", serde_json::json!({ "q": hex })).json();
    assert_eq!(found["direct"], "/workbench#hex=7e0002ff%20005ec2e7");
}

#[test]
fn names_and_phrases_from_the_box_get_an_address() {
    let search = |query| submit_to("/search", &[("q", query), ("gpu", "gfx942")]);
    assert_eq!(search("ds_read2_b32").location(), Some("/amdgpu/ds_read2_b32?gpu=gfx942"));
    assert_eq!(search("atomic add").location(), Some("/search?q=atomic%20add&gpu=gfx942"));
    assert_eq!(submit_to("/search", &[("q", &"a".repeat(2001))]).status, 422);
}

#[test]
fn the_inspector_takes_one_instruction() {
    assert_eq!(submit_to("/workbench/instruction", &[("gpu", "gfx942"), ("hex", &"00 ".repeat(999))]).status, 413);
}

#[test]
fn a_row_is_marked_where_its_text_does_not_say_all() {
    let page = submit(&[("gpu", "gfx900"), ("hex", "7e000301 be810101 f0800f00 00400000"), ("go", "hex")]).body;
    let marks = page.split("<p data-hex").skip(1).map(|row| row.split("</p>").next().unwrap().split_once("> ; "));
    let marks = Vec::from_iter(marks.map(|mark| mark.map(|(_, rest)| rest.split('<').next().unwrap())));
    assert_eq!(marks, [None, Some("loses bits"), Some("address width guessed")]);
}

#[test]
fn a_dump_has_its_addresses_and_pc_in_json() {
    let input = "   0x7f00 <f+0>: 0xbf800000\n=> 0x7f04 <f+4>: 0xbf810000";
    let answer =
        crate::web::testing::post("/api/v1/decode", serde_json::json!({ "gpu": "gfx942", "input": input })).json();
    let [first, second] = [0, 1].map(|index| &answer["instructions"][index]);
    assert!(first["address"] == "0x7f00" && first.get("at_pc").is_none() && second["at_pc"] == true, "{answer}");
}

#[test]
fn a_value_has_fields_as_an_instruction_does_or_an_error_that_leads_on() {
    let value = get("/api/v1/value?gpu=navi21&name=WaitCnt&value=0xC07F").json();
    assert_eq!((&value["gpu"], &value["text"]), (&"gfx1030".into(), &"lgkmcnt(0)".into()));
    assert_eq!(value["fields"][0]["bits"], serde_json::json!([[15, 14], [3, 0]]));
    assert_eq!(value["fields"][0]["value"], "0x3f");
    let successors = get("/api/v1/value?gpu=gfx1100&name=hw_id&value=1");
    assert!(successors.status == 404 && successors.json()["suggestions"][0]["name"] == "hw_id1");
    assert_eq!(get("/api/v1/value?gpu=gfx942&name=trapst&value=1").json()["suggestions"][0]["name"], "trapsts");
    for query in ["name=mode&value=1", "gpu=gfx942&name=mode&value=0x100000000", "gpu=gfx942&name=mode"] {
        assert_eq!(get(&format!("/api/v1/value?{query}")).status, 400, "{query}");
    }
    assert!(get("/workbench/value?gpu=gfx942&name=waitcnt&value=0&flip=200").body.contains("no such bit"));
}

#[test]
fn every_kind_of_value_has_an_example_that_opens() {
    for kind in isadex::catalog::values::ValueKind::all() {
        let page = get(&crate::urls::Urls::ROOT.value(None, kind.name, kind.example)).body;
        assert!(page.contains("id=\"readings\""), "{}", kind.name);
    }
}

#[test]
fn the_box_tells_a_value_from_a_phrase_and_from_assembly() {
    let direct = |query| {
        let found = crate::web::testing::post("/api/v1/search", serde_json::json!({ "q": query })).json();
        found["direct"].as_str().and_then(|url| url.strip_prefix("/workbench/value?")).map(str::to_owned)
    };
    for query in ["mode 0x3f0 gfx1100", "RX 7900 XTX HW_REG_MODE: 0x3f0", "MODE gfx1100 0x3f0", "mode=0x3f0 gpu:navi31"]
    {
        assert_eq!(direct(query).as_deref(), Some("gpu=gfx1100&name=mode&value=0x3f0"), "{query}");
    }
    assert_eq!(direct("COMPUTE_PGM_RSRC2").as_deref(), Some("name=rsrc2"));
    for query in [
        "mode",
        "buffer load 32",
        "buffer 64",
        "buffer add",
        "s_waitcnt 0xc07f",
        "waitcnt",
        "s_getreg_b32 s0, hwreg(1)",
    ] {
        assert_eq!(direct(query), None, "{query}");
    }
}
