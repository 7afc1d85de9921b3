//! The server over real sockets: slow clients, its log, and stopping.

use std::io::Read;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use crate::server::{Server, eventually};

const ENCODE: &[u8] = br#"{"gpu": "gfx942", "source": "s_endpgm"}"#;

/// One folder for all of these, since none of them changes it.
fn start(flags: &str) -> Server {
    Server::start(&PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("serving"), flags)
}

fn has_metric(server: &Server, line: &str) -> bool {
    server.get("/metrics").text().lines().any(|metric| metric == line)
}

#[test]
fn a_body_past_its_limit_is_refused_unread_and_the_refusal_arrives() {
    let server = start("--max-upload 1MiB");
    let unsent = server.connect().announce("/api/v1/objects", 1 << 40, "Expect: 100-continue\r\n").reply().unwrap();
    let sent = server.connect().post("/api/v1/objects", &vec![0; 64 << 20]);
    for reply in [unsent, sent] {
        assert!(reply.status == 413 && reply.text().contains("--max-upload"), "{reply:?}");
    }
}

#[test]
fn clients_that_stall_are_cut_off_and_give_back_what_they_held() {
    let server = start("--client-timeout 0.5");
    let (mut silent, mut half_a_head, mut half_a_body, mut deaf) =
        (server.connect(), server.connect(), server.connect(), server.connect());
    half_a_head.send(b"GET / HTTP/1.1\r\nHost: te");
    half_a_body.announce("/api/v1/objects", 1 << 20, "").send(b"\x7fELF");
    let long_answer = br#"{"gpu": "gfx942", "source": ".zero 400000"}"#;
    let length = deaf.announce("/api/v1/encode", long_answer.len(), "").send(long_answer).head().unwrap().length();

    assert!(silent.reply().is_err() && half_a_head.reply().is_err());
    let reply = half_a_body.reply().unwrap();
    assert!(reply.status == 408 && reply.json()["detail"].as_str().unwrap().contains("--client-timeout"));
    eventually(|| has_metric(&server, "isadex_held_bytes{of=\"answers\"} 0"));
    assert!(has_metric(&server, "isadex_held_bytes{of=\"bodies\"} 0"));
    assert!(deaf.0.bytes().map_while(Result::ok).count() < length);
}

#[test]
fn slow_uploaders_hold_only_what_has_arrived_and_make_way() {
    let server = start("--max-upload 3MiB --max-text 1MiB --max-queue 1 --client-timeout 600");
    let mut announcers = [(); 8].map(|()| server.connect());
    for announcer in &mut announcers {
        let head = announcer.announce("/api/v1/objects?limit=5000", 3 << 20, "Expect: 100-continue\r\n").head();
        assert_eq!(head.unwrap().status, 100);
    }
    assert!(has_metric(&server, "isadex_held_bytes{of=\"bodies\"} 0"));

    let mut hoarder = server.connect();
    hoarder.announce("/api/v1/objects", 3 << 20, "").send(&vec![1; (3 << 20) - 1]);
    eventually(|| has_metric(&server, "isadex_held_bytes{of=\"bodies\"} 3145728"));
    for lane in ["small", "large"] {
        assert!(has_metric(&server, &format!("isadex_jobs_running{{lane=\"{lane}\"}} 0")));
    }
    assert_eq!(server.connect().post("/api/v1/objects", &vec![1; 3 << 20]).status, 422);
    let reply = hoarder.send(&[1]).reply().unwrap();
    assert!(reply.status == 503 && reply.text().contains("the slowest"), "{reply:?}");
}

#[test]
fn a_job_ends_when_its_connection_closes() {
    let server = start("--max-instructions 100000000 --max-memory 4GiB --max-expansion 4GiB");
    let endless = br#"{"gpu": "gfx942", "source": ".rept 10000\n.rept 10000\na = 1\n.endr\n.endr"}"#;
    let mut client = server.connect();
    client.announce("/api/v1/encode", endless.len(), "").send(endless);
    eventually(|| has_metric(&server, "isadex_jobs_running{lane=\"spare\"} 1"));
    drop(client);
    eventually(|| has_metric(&server, "isadex_jobs_running{lane=\"spare\"} 0"));
    assert!(!server.log().contains("/api/v1/encode"), "it was answered");
}

#[test]
fn a_connection_past_the_limit_waits_for_another_to_close() {
    let server = start("--max-connections 1");
    let (mut first, mut second) = (server.connect(), server.connect());
    assert_eq!(first.get("/healthz").status, 200);
    second
        .send(b"GET /healthz HTTP/1.1\r\n\r\n")
        .0
        .get_ref()
        .set_read_timeout(Some(Duration::from_millis(200)))
        .unwrap();
    assert!(second.reply().is_err());
    drop(first);
    eventually(|| second.reply().is_ok_and(|reply| reply.status == 200));
}

#[test]
fn the_log_is_json_and_holds_nobody_s_code() {
    let server = start("");
    server.connect().post("/api/v1/encode", br#"{"gpu": "gfx942", "source": "s_secret"}"#);
    server.connect().post("/api/v1/decode", br#"{"gpu": ["secret"]}"#);
    server.get("/workbench?asm=s_secret");
    eventually(|| server.log().contains("/workbench") && server.log().ends_with('\n'));
    let lines: Vec<serde_json::Value> = server.log().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(
        lines.iter().any(|line| line["path"] == "/api/v1/encode" && line["status"] == 422 && line["ms"].is_number())
    );
    assert!(!server.log().contains("secret"), "{}", server.log());
}

#[cfg(unix)]
#[test]
fn sigterm_lets_a_running_request_finish_and_health_tells() {
    let mut server = start("");
    let health =
        || Command::new(env!("CARGO_BIN_EXE_isadex")).args(["health", "--listen", &server.address]).output().unwrap();
    assert!(health().status.success());
    let (mut idle, mut busy) = (server.connect(), server.connect());
    idle.get("/healthz");
    assert_eq!(busy.announce("/api/v1/encode", ENCODE.len(), "Expect: 100-continue\r\n").head().unwrap().status, 100);

    assert!(Command::new("sh").arg("-c").arg(format!("kill {}", server.process.id())).status().unwrap().success());
    assert!(idle.reply().is_err());
    assert_eq!(health().status.code(), Some(1));
    assert_eq!(busy.send(ENCODE).reply().unwrap().json()["bytes"], "00 00 81 bf");
    assert!(server.process.wait().unwrap().success());
}

#[test]
fn head_has_a_get_s_headers_and_no_body() {
    let server = start("");
    let mut connection = server.connect();
    let head = connection.send(b"HEAD /gpus HTTP/1.1\r\n\r\n").head().unwrap();
    assert_eq!(head.length(), connection.get("/gpus").body.len());
}
