//! What the last release stored opens whole.
//!
//! `tests/stored/79831d8.tar.zst` is a state folder as that commit's binary wrote it, with `ingest --dumps --source
//! --amd-xml` on the records of a dozen instructions of LLVM 21, invented `.td` text and an invented description.

use std::fs;
use std::path::Path;

use isadex::amdgpu::{Mode, Target};
use isadex::catalog::Catalog;
use serde_json::json;

use crate::server::{Server, isadex};
use crate::state::edit_manifest;

const DESCRIPTION: &str = "/api/v1/descriptions/gfx1100/v_add_f32";

pub(crate) fn old_state() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let packed = zstd::Decoder::new(&include_bytes!("../stored/79831d8.tar.zst")[..]).unwrap();
    tar::Archive::new(packed).unpack(&folder).unwrap();
    folder
}

/// As if the catalog were the one that was built into that release.
fn old_state_on_its_embedded_catalog() -> tempfile::TempDir {
    let folder = old_state();
    let first = folder.path().join("generations/000001");
    edit_manifest(&first, |manifest| manifest["origin"] = json!({"kind": "embedded"}));
    folder
}

pub(crate) fn stored_files(generation: &Path) -> [Vec<u8>; 3] {
    ["catalog", "attachments/source", "attachments/amd-xml"].map(|name| fs::read(generation.join(name)).unwrap())
}

fn assert_whole(server: &Server, state: &Path) {
    let served = state.join("generations").join(server.generation());
    assert!(stored_files(&served) == stored_files(&old_state().path().join("generations/000001")));
    for (url, says) in [
        ("/", "From LLVM 21.1.8"),
        ("/source/llvm/lib/Target/AMDGPU/SampleAMDGPU.td", "Invented text"),
        ("/api/v1/refs/S_NOP", "def S_NOP : Sample;"),
        (DESCRIPTION, "An invented description."),
        ("/amdgpu/v_add_f32?gpu=gfx1100", "An invented description."),
        ("/amdgpu/ds_read_b32", "ds_load_b32"),
        ("/gpus/gfx942", "MI300X"),
        ("/records/amdgpu/S_MOV_B32", "S_MOV_B32_vi"),
        ("/matcher?mnemonic=s_nop", "S_NOP_gfx10"),
        ("/ptx/fma?sm=H100", "fma.rn"),
        ("/search?q=endpgm", "/amdgpu/s_endpgm"),
        ("/workbench?gpu=gfx942&asm=s_endpgm", "bf810000"),
    ] {
        let reply = server.get(url);
        assert!(reply.status == 200 && reply.text().to_lowercase().contains(&says.to_lowercase()), "{url}");
    }
}

#[test]
fn a_catalog_file_encodes_and_decodes() {
    let bytes = fs::read(old_state().path().join("generations/000001/catalog")).unwrap();
    let catalog = Catalog::from_bytes(bytes).unwrap();
    assert_eq!(catalog.release(), Some("21.1.8"));
    for (gpu, line, code) in [
        ("gfx942", "ds_read_b32 v0, v1 offset:4", &[0x04, 0x00, 0x6c, 0xd8, 0x01, 0x00, 0x00, 0x00][..]),
        ("gfx1030", "s_load_dword s0, s[2:3], 0x10", &[0x01, 0x00, 0x00, 0xf4, 0x10, 0x00, 0x00, 0xfa]),
        ("gfx1100", "v_add_f32_e32 v0, v1, v2", &[0x01, 0x05, 0x00, 0x06]),
    ] {
        let target = Target::new(&catalog, gpu, &Mode::default()).unwrap();
        assert_eq!(target.encode(line).unwrap().bytes(), code);
        assert_eq!(target.decode(code).to_string(), line);
    }
}

#[test]
fn a_user_s_own_ingest_and_attachments_survive_the_upgrade() {
    let folder = old_state();
    let state = folder.path();
    assert!(isadex("show", state).arg("s_nop").output().unwrap().status.success());
    let server = Server::start(state, "--log-level warn");
    assert_eq!(server.generation(), "000002");
    assert_whole(&server, state);
    assert_eq!(server.log(), "");
}

#[test]
fn text_attached_to_the_old_embedded_catalog_keeps_that_catalog_until_the_user_moves_on() {
    let folder = old_state_on_its_embedded_catalog();
    let state = folder.path();
    for generation in ["000002", "000003"] {
        let server = Server::start(state, "");
        assert_eq!(server.generation(), generation);
        assert_whole(&server, state);
        assert!(server.log().contains("the catalog of LLVM 21.1.8 is kept"), "{}", server.log());
        edit_manifest(&state.join("generations").join(generation), |manifest| manifest["build"] = "older".into());
    }
    let moved = isadex("ingest", state).args(["--detach", "source"]).output().unwrap();
    let expected = format!("(LLVM {}, with amd-xml)\n", Catalog::embedded().release().unwrap());
    assert!(String::from_utf8(moved.stdout).unwrap().ends_with(&expected));
}

#[test]
fn descriptions_alone_move_to_the_new_embedded_catalog() {
    let folder = old_state_on_its_embedded_catalog();
    edit_manifest(&folder.path().join("generations/000001"), |manifest| {
        manifest["attachments"] = json!({"amd-xml": 1})
    });
    fs::remove_file(folder.path().join("generations/000001/attachments/source")).unwrap();
    let server = Server::start(folder.path(), "");
    assert!(server.get("/").text().contains(&format!("From LLVM {}", Catalog::embedded().release().unwrap())));
    assert_eq!(server.get(DESCRIPTION).json()["description"], "An invented description.");
}
