//! `ingest` and `serve` as processes, on state folders of their own.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command, Output, Stdio};
use std::time::Duration;

fn isadex(command: &str, state: &Path) -> Command {
    let mut isadex = Command::new(env!("CARGO_BIN_EXE_isadex"));
    isadex.arg(command).arg("--state").arg(state);
    isadex
}

fn current(state: &Path) -> String {
    fs::read_to_string(state.join("current")).unwrap().trim().to_owned()
}

fn refusal(output: Output) -> String {
    let message = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(1), "{message}");
    message
}

struct Server {
    process: Child,
    address: String,
}

impl Server {
    fn start(state: &Path) -> Self {
        let listen = std::env::var("ISADEX_LISTEN").unwrap_or("127.0.0.1:0".into());
        let mut process = isadex("serve", state)
            .args(["--listen", &listen])
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let mut ready = String::new();
        BufReader::new(process.stdout.take().unwrap()).read_line(&mut ready).unwrap();
        Self { process, address: ready.trim().rsplit("http://").next().unwrap().to_owned() }
    }

    fn serves(&self, generation: &str) -> bool {
        let (mut connection, mut reply) = (TcpStream::connect(&self.address).unwrap(), String::new());
        connection.write_all(b"GET /healthz HTTP/1.0\r\n\r\n").unwrap();
        connection.read_to_string(&mut reply).unwrap();
        reply.contains(&format!("\"generation\":\"{generation}\""))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).unwrap();
    }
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
    for (content, cause) in [("", "empty"), ("{\"!instanceof\": {\"Instr", "cannot read"), ("<html>", "cannot read")] {
        for name in ["AMDGPU.json", "AMDGPUGenAsmMatcher.inc", "NVPTX.json"] {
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
fn serve_compiles_once_follows_ingests_and_keeps_a_user_s_catalog() {
    let folder = tempfile::tempdir().unwrap();
    let state = folder.path();
    assert!(Server::start(state).serves("000001"));
    let server = Server::start(state);
    assert!(server.serves("000001"));

    assert!(isadex("ingest", state).output().unwrap().status.success());
    let switched = (0..600).any(|_| {
        std::thread::sleep(Duration::from_millis(100));
        server.serves("000002")
    });
    assert!(switched);
    drop(server);

    // As if an older isadex had ingested the user's own dumps. Bytes after the last section tell the file apart.
    let (old, new) = (state.join("generations/000002"), state.join("generations/000003"));
    let mut manifest: serde_json::Value =
        serde_json::from_slice(&fs::read(old.join("manifest.json")).unwrap()).unwrap();
    manifest["build"] = "older".into();
    manifest["origin"] = serde_json::json!({ "kind": "dumps", "path": "/mine" });
    manifest["attachments"] = serde_json::json!({ "source": 0 });
    fs::write(old.join("manifest.json"), manifest.to_string()).unwrap();
    let catalog = [fs::read(old.join("catalog")).unwrap(), b"mine".to_vec()].concat();
    fs::write(old.join("catalog"), &catalog).unwrap();

    assert!(Server::start(state).serves("000003"));
    assert!(fs::read(new.join("catalog")).unwrap() == catalog);
    let manifest = fs::read_to_string(new.join("manifest.json")).unwrap();
    assert!(manifest.contains("/mine") && !manifest.contains("source"), "{manifest}");
}
