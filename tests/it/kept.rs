//! Nothing that a user ingested or attached goes unless they ask for just that.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::server::{Server, isadex};
use crate::state::{current, edit_manifest, refusal};
use crate::stored::{old_state, stored_files};

fn served(state: &Path) -> PathBuf {
    state.join("generations").join(current(state))
}

#[track_caller]
fn ingest(state: &Path, flags: &[&str]) -> String {
    let output = isadex("ingest", state).args(flags).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
fn assert_refused(state: &Path, flags: &[&str], says: &str) {
    let before = current(state);
    let message = refusal(isadex("ingest", state).args(flags).output().unwrap());
    assert!(message.contains(says) && current(state) == before, "{message}");
}

#[test]
fn plain_ingests_keep_the_catalog_and_the_attachments() {
    let folder = old_state();
    let (state, snapshot) = (folder.path(), folder.path().join("snapshot"));
    let whole = stored_files(&served(state));
    for flags in [&[][..], &["--snapshot-out", snapshot.to_str().unwrap()], &[]] {
        assert!(ingest(state, flags).ends_with("(LLVM 21.1.8, with amd-xml, with source)\n"));
        assert!(stored_files(&served(state)) == whole);
    }
    assert!(fs::read(snapshot).unwrap() == whole[0]);
    assert_eq!(fs::read_dir(state.join("generations")).unwrap().count(), 2);
}

#[test]
fn each_goes_only_by_its_own_flag() {
    let folder = old_state();
    let state = folder.path();
    assert_refused(state, &["--embedded"], "drop it with --detach source");
    assert!(ingest(state, &["--detach", "amd-xml"]).ends_with("(LLVM 21.1.8, with source)\n"));

    let folder = old_state();
    let expected = format!("(LLVM {}, with amd-xml)\n", isadex::catalog::Catalog::embedded().release().unwrap());
    assert!(ingest(folder.path(), &["--embedded", "--detach", "source"]).ends_with(&expected));
}

#[test]
fn descriptions_replace_only_those_of_their_architecture() {
    let folder = old_state();
    let (state, file) = (folder.path(), folder.path().join("isa.xml"));
    let attach = |words: &str, flags: &[&str]| {
        let xml = format!(
            "<Spec><ISA><Architecture><ArchitectureName>AMD CDNA 3</ArchitectureName></Architecture><Instructions>\
             <Instruction><InstructionName>V_ADD_F32</InstructionName><Description>{words}</Description></Instruction>\
             </Instructions></ISA></Spec>"
        );
        fs::write(&file, xml).unwrap();
        ingest(state, &[&["--amd-xml", file.to_str().unwrap()], flags].concat());
        let server = Server::start(state, "");
        let on = |gpu| server.get(&format!("/api/v1/descriptions/{gpu}/v_add_f32")).json()["description"].take();
        json!([on("gfx1100"), on("gfx942")])
    };
    assert_eq!(attach("First.", &[]), json!(["An invented description.", "First."]));
    assert_eq!(attach("Second.", &[]), json!(["An invented description.", "Second."]));
    assert_eq!(attach("Third.", &["--detach", "amd-xml"]), json!([null, "Third."]));
}

#[test]
fn a_lost_name_or_manifest_is_mended_by_ingest_and_by_serve() {
    let whole = stored_files(&served(old_state().path()));
    for name in ["current", "generations/000001/manifest.json"] {
        for damaged in [None, Some(&b""[..]), Some(b"\xff{"), Some(b"7")] {
            for by_serve in [false, true] {
                let folder = old_state();
                let (state, path) = (folder.path(), folder.path().join(name));
                damaged.map_or_else(|| fs::remove_file(&path), |bytes| fs::write(&path, bytes)).unwrap();
                if by_serve {
                    let server = Server::start(state, "");
                    assert_eq!(server.get("/healthz").json()["llvm"], "21.1.8");
                }
                // The second deletes the damaged generation.
                (0..2 - usize::from(by_serve)).for_each(|_| drop(ingest(state, &[])));
                assert!(stored_files(&served(state)) == whole, "{name} as {damaged:?}");
            }
        }
    }
}

#[test]
fn an_attachment_that_the_manifest_omits_is_kept() {
    let folder = old_state();
    edit_manifest(&served(folder.path()), |manifest| manifest["attachments"] = json!({}));
    assert!(ingest(folder.path(), &[]).ends_with("with amd-xml, with source)\n"));
}

#[test]
fn a_damaged_file_is_restored_from_a_copy_and_never_dropped() {
    let whole = stored_files(&served(old_state().path()));
    for (name, advice) in [("catalog", "or give --embedded"), ("attachments/amd-xml", "--detach amd-xml")] {
        let folder = old_state();
        let state = folder.path();
        ingest(state, &[]);
        fs::write(served(state).join(name), "damaged").unwrap();
        ingest(state, &[]);
        assert!(stored_files(&served(state)) == whole);

        fs::write(served(state).join(name), "damaged").unwrap();
        assert_refused(state, &[], advice);
    }
}
