//! `ingest` and `serve` as processes, on state folders of their own.

use std::fs;
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};

use crate::server::{Server, eventually, isadex};

pub(crate) fn current(state: &Path) -> String {
    fs::read_to_string(state.join("current")).unwrap().trim().to_owned()
}

pub(crate) fn refusal(output: Output) -> String {
    let message = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(1), "{message}");
    message
}

fn ingest(state: &Path) {
    assert!(isadex("ingest", state).output().unwrap().status.success());
}

pub(crate) fn edit_manifest(generation: &Path, edit: impl FnOnce(&mut serde_json::Value)) {
    let path = generation.join("manifest.json");
    let mut manifest = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    edit(&mut manifest);
    fs::write(path, manifest.to_string()).unwrap();
}

#[test]
fn a_failed_ingest_names_the_cause_and_leaves_the_generation() {
    let folder = tempfile::tempdir().unwrap();
    let (state, dumps, tree) = (folder.path().join("state"), folder.path().join("dumps"), folder.path().join("tree"));
    let snapshot = folder.path().join("snapshot");
    assert!(isadex("ingest", &state).arg("--snapshot-out").arg(&snapshot).output().unwrap().status.success());
    assert_eq!(fs::read(&snapshot).unwrap(), fs::read(state.join("generations/000001/catalog")).unwrap());

    let with = |flag: &str, path: &Path| refusal(isadex("ingest", &state).arg(flag).arg(path).output().unwrap());
    assert!(with("--dumps", &dumps).contains("dumps is not a folder"));
    fs::create_dir(&dumps).unwrap();
    for name in ["AMDGPU.json", "AMDGPUGenAsmMatcher.inc", "NVPTX.json"] {
        fs::write(dumps.join(name), "{}").unwrap();
    }
    let message = with("--dumps", &dumps);
    assert!(message.contains("-dump-json, which isadex no longer reads") && !message.contains("-gen-asm-matcher"));
    let command = "llvm-tblgen --print-detailed-records -Iinclude -Ilib/Target/AMDGPU lib/Target/AMDGPU/AMDGPU.td -o";
    assert!(message.contains(&format!("{command} '{}'", dumps.join("AMDGPU.txt").display())), "{message}");
    for (content, cause) in [("", "empty"), ("DETAILED RECORDS for file", "cannot read"), ("<html>", "cannot read")] {
        for name in ["AMDGPU.txt", "AMDGPUGenAsmMatcher.inc", "NVPTX.txt"] {
            fs::write(dumps.join(name), content).unwrap();
        }
        let message = with("--dumps", &dumps);
        assert!(message.contains(cause) && message.contains("dumps/"), "{message}");
    }
    assert!(with("--llvm", &dumps).contains("is not an llvm-project tree"));
    assert!(with("--source", &tree).contains("tree: No such file"));
    assert!(with("--snapshot-out", &tree.join("file")).contains("cannot write"));
    for target in ["AMDGPU", "NVPTX"] {
        let sources = tree.join("llvm/lib/Target").join(target);
        fs::create_dir_all(&sources).and_then(|()| fs::write(sources.join(format!("{target}.td")), "")).unwrap();
    }
    let no_tool = refusal(isadex("ingest", &state).arg("--llvm").arg(&tree).env("PATH", "").output().unwrap());
    assert!(no_tool.contains("cannot find llvm-tblgen"), "{no_tool}");

    assert_eq!(current(&state), "000001");
    assert_eq!(fs::read_dir(state.join("generations")).unwrap().count(), 1);
}

#[test]
fn serve_compiles_once_and_keeps_a_user_s_catalog_over_an_upgrade() {
    let folder = tempfile::tempdir().unwrap();
    let state = folder.path();
    assert_eq!([(); 2].map(|()| Server::start(state, "").generation()), ["000001"; 2]);

    // As if the first isadex had ingested the user's own dumps. Bytes after the last section tell the file apart.
    let (old, new) = (state.join("generations/000001"), state.join("generations/000002"));
    let manifest = r#"{"version": 1, "build": "older", "origin": {"kind": "dumps", "path": "/mine"}, "release": null,
        "attachments": {}}"#;
    fs::write(old.join("manifest.json"), manifest).unwrap();
    let catalog = [fs::read(old.join("catalog")).unwrap(), b"mine".to_vec()].concat();
    fs::write(old.join("catalog"), &catalog).unwrap();

    assert_eq!(Server::start(state, "").generation(), "000002");
    assert!(fs::read(new.join("catalog")).unwrap() == catalog);
    let manifest = fs::read_to_string(new.join("manifest.json")).unwrap();
    assert!(manifest.contains("/mine"), "{manifest}");
}

#[test]
fn two_ingests_at_once_switch_a_server_under_load_and_no_request_fails() {
    let folder = tempfile::tempdir().unwrap();
    let (state, is_done) = (folder.path(), AtomicBool::new(false));
    let server = Server::start(state, "--log-level warn --page-cache 0");
    let client = |url: &str| {
        let (mut connection, mut tags) = (server.connect(), Vec::new());
        let first = connection.get(url);
        loop {
            let (is_last, reply) = (is_done.load(Ordering::SeqCst), connection.get(url));
            assert!(reply.status == 200 && reply.body == first.body, "{url}");
            tags.push(reply.header("etag").unwrap()[3..9].to_owned());
            if is_last {
                return tags;
            }
            // Leaves the ingests some of a small machine.
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
    };
    let urls =
        ["/amdgpu/s_nop", "/workbench?gpu=gfx942&asm=s_endpgm", "/api/v1/matcher?mnemonic=s_nop", "/search?q=add"];
    std::thread::scope(|scope| {
        let clients = urls.map(|url| scope.spawn(move || client(url)));
        let switched = scope.spawn(|| {
            std::thread::scope(|scope| [(); 2].map(|()| drop(scope.spawn(|| ingest(state)))));
            eventually(|| server.generation() == "000003");
        });
        let switched = switched.join();
        is_done.store(true, Ordering::SeqCst);
        switched.unwrap();
        for tags in clients.map(|client| client.join().unwrap()) {
            assert!(tags.is_sorted() && tags[0] == "000001" && tags[tags.len() - 1] == "000003");
        }
    });
    assert_eq!(server.log(), "");
}

#[cfg(unix)]
#[test]
fn an_ingest_that_is_killed_or_out_of_room_leaves_the_old_generation_serving() {
    let folder = tempfile::tempdir().unwrap();
    let (state, draft) = (folder.path(), folder.path().join("generations/draft"));
    let server = Server::start(state, "");
    let assert_unharmed = || {
        let restarted = Server::start(state, "");
        assert_eq!([server.generation(), restarted.generation()], ["000001"; 2]);
        assert_eq!([server.get("/search?q=add").status, restarted.get("/api/v1/matcher").status], [200; 2]);
    };
    for written in ["attachments", "isadex.sqlite", "index"] {
        let _ = fs::remove_dir_all(draft.join(written)).or_else(|_| fs::remove_file(draft.join(written)));
        let mut ingest = isadex("ingest", state).stderr(Stdio::null()).spawn().unwrap();
        eventually(|| draft.join(written).exists());
        ingest.kill().unwrap();
        assert_eq!(ingest.wait().unwrap().code(), None, "it was not killed while writing {written}");
        assert_unharmed();
    }
    // Killed between its two renames, which are too close to aim at.
    fs::rename(&draft, state.join("generations/000002"))
        .and_then(|()| fs::write(state.join("current.new"), "00"))
        .unwrap();
    assert_unharmed();

    // A cap on a file's size, in blocks, fails writes as a full disk does: first the catalog's, then the database's.
    for blocks in [100, 10_000] {
        let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" ingest --state \"$1\"");
        let output = Command::new("sh").args(["-c", &script, env!("CARGO_BIN_EXE_isadex")]).arg(state).output();
        assert!(refusal(output.unwrap()).contains("nothing was published") && !draft.exists());
        assert_unharmed();
    }
    ingest(state);
    eventually(|| server.generation() == "000003");
    assert_eq!(fs::read_dir(state.join("generations")).unwrap().count(), 2);
}

#[test]
fn a_damaged_or_newer_state_folder_gets_a_message_that_says_what_to_do() {
    let folder = tempfile::tempdir().unwrap();
    let (state, generation) = (folder.path(), folder.path().join("generations/000001"));
    ingest(state);
    let serve = || refusal(isadex("serve", state).args(["--listen", "127.0.0.1:0"]).output().unwrap());
    for name in ["catalog", "isadex.sqlite", "index/meta.json"] {
        let (path, whole) = (generation.join(name), fs::read(generation.join(name)).unwrap());
        let mut flipped = whole.clone();
        flipped[whole.len() / 2] ^= 0x40;
        for damaged in [&flipped[..], &[]] {
            fs::write(&path, damaged).unwrap();
            let message = serve();
            assert!(message.contains("is damaged; `isadex ingest`"), "{message}");
            assert!(message.contains(name), "{message}");
        }
        fs::write(&path, whole).unwrap();
    }

    edit_manifest(&generation, |manifest| manifest["version"] = 2.into());
    for message in [serve(), refusal(isadex("ingest", state).output().unwrap())] {
        assert!(message.contains("a newer isadex wrote the state folder"), "{message}");
    }
    fs::write(state.join("current"), [0xff]).unwrap();
    assert!(refusal(isadex("ingest", state).output().unwrap()).contains("a newer isadex wrote the state folder"));

    edit_manifest(&generation, |manifest| manifest["version"] = 1.into());
    fs::write(generation.join("catalog"), "").unwrap();
    ingest(state);
    assert_eq!(Server::start(state, "").generation(), "000002");
}
