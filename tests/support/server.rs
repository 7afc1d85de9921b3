//! `isadex serve` as a process, and a plain HTTP client. The benchmarks share them.
#![allow(dead_code, reason = "each user needs a part")]

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use tempfile::NamedTempFile;

pub fn isadex(command: &str, state: &Path) -> Command {
    let mut isadex = Command::new(env!("CARGO_BIN_EXE_isadex"));
    isadex.arg(command).arg("--state").arg(state);
    isadex
}

pub struct Server {
    pub process: Child,
    pub address: String,
    log: NamedTempFile,
}

impl Server {
    pub fn start(state: &Path, flags: &str) -> Self {
        Self::run(isadex("serve", state), flags)
    }

    /// `command` is some isadex's `serve`.
    pub fn run(mut command: Command, flags: &str) -> Self {
        let (log, mut ready) = (NamedTempFile::new().unwrap(), String::new());
        command.args(["--listen", "127.0.0.1:0"]).args(flags.split_whitespace());
        let mut process = command.stdout(Stdio::piped()).stderr(log.reopen().unwrap()).spawn().unwrap();
        BufReader::new(process.stdout.take().unwrap()).read_line(&mut ready).unwrap();
        let server = Self { process, address: ready.trim().rsplit("http://").next().unwrap().to_owned(), log };
        assert!(!ready.is_empty(), "the server did not start: {}", server.log());
        server
    }

    pub fn connect(&self) -> Connection {
        let stream = TcpStream::connect(&self.address).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(120))).and_then(|()| stream.set_nodelay(true)).unwrap();
        Connection(BufReader::new(stream))
    }

    pub fn get(&self, url: &str) -> Reply {
        self.connect().get(url)
    }

    pub fn generation(&self) -> String {
        self.get("/healthz").json()["generation"].as_str().unwrap().to_owned()
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(self.log.path()).unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).unwrap();
    }
}

pub struct Connection(pub BufReader<TcpStream>);

impl Connection {
    pub fn get(&mut self, url: &str) -> Reply {
        self.send(format!("GET {url} HTTP/1.1\r\nHost: test\r\n\r\n").as_bytes()).reply().unwrap()
    }

    /// Sends the whole body before it reads, as most clients do.
    pub fn post(&mut self, url: &str, body: &[u8]) -> Reply {
        self.announce(url, body.len(), "").send(body).reply().unwrap()
    }

    /// The head of a POST. Each of the other `headers` ends in CRLF.
    pub fn announce(&mut self, url: &str, length: usize, headers: &str) -> &mut Self {
        self.send(format!("POST {url} HTTP/1.1\r\nHost: test\r\n{headers}Content-Length: {length}\r\n\r\n").as_bytes())
    }

    pub fn send(&mut self, bytes: &[u8]) -> &mut Self {
        self.0.get_mut().write_all(bytes).unwrap();
        self
    }

    pub fn head(&mut self) -> io::Result<Reply> {
        let mut head = String::new();
        while self.0.read_line(&mut head)? > 2 {}
        let status = head.split(' ').nth(1).and_then(|status| status.parse().ok());
        Ok(Reply { status: status.ok_or(io::ErrorKind::UnexpectedEof)?, head, body: Vec::new() })
    }

    pub fn reply(&mut self) -> io::Result<Reply> {
        let mut reply = self.head()?;
        reply.body = vec![0; reply.length()];
        self.0.read_exact(&mut reply.body).map(|()| reply)
    }
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    head: String,
    pub body: Vec<u8>,
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }

    pub fn length(&self) -> usize {
        self.header("content-length").map_or(0, |length| length.parse().unwrap())
    }

    pub fn text(&self) -> &str {
        str::from_utf8(&self.body).unwrap()
    }

    pub fn json(&self) -> serde_json::Value {
        serde_json::from_slice(&self.body).unwrap()
    }
}

/// Waits for what another process does in its own time.
#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let held = (0..12_000).any(|_| {
        holds() || {
            std::thread::sleep(Duration::from_millis(10));
            false
        }
    });
    assert!(held, "it did not happen in two minutes");
}
