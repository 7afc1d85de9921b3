//! Requests a second, with wrk on the same machine.

use std::io::Write;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use crate::server::Server;

const ROUNDS: usize = 3;
const GZIP: &str = r#"{["Accept-Encoding"] = "gzip"}"#;

/// Requests as wrk's Lua makes them. They are sent in turn.
type Requests = Vec<String>;

fn rate(server: &Server, requests: &Requests, seconds: u32) -> Result<f64> {
    let mut script = tempfile::NamedTempFile::new()?;
    let list = requests.iter().map(|request| format!("wrk.format({request}),\n")).collect::<String>();
    writeln!(script, "local all, at\nfunction init() all = {{{list}}} at = 0 end")?;
    writeln!(script, "function request() at = at % #all + 1 return all[at] end")?;
    let mut wrk = Command::new("wrk");
    wrk.args(["-t1", "-c32", &format!("-d{seconds}"), "-s"]).arg(script.path());
    let report = String::from_utf8(wrk.arg(format!("http://{}", server.address)).output().context("no wrk")?.stdout)?;
    ensure!(!report.contains("Non-2xx") && !report.contains("Socket errors"), "{report}");
    Ok(report.lines().find_map(|line| line.strip_prefix("Requests/sec:")).context(report.clone())?.trim().parse()?)
}

pub fn measure(state: &Path) -> Result<()> {
    let (server, uncached) = (Server::start(state, ""), Server::start(state, "--page-cache 0"));
    let list = server.get("/api/v1/instructions?limit=5000").json();
    let pages = |headers: &str| -> Requests {
        list["items"]
            .as_array()
            .into_iter()
            .flatten()
            .map(|item| format!("'GET', {}, {headers}", item["url"]))
            .collect()
    };
    let posts = |route: &str, key: &str, texts: [&str; 4]| -> Requests {
        texts.map(|text| format!("'POST', '/api/v1/{route}', {{}}, '{}'", json!({ "gpu": "gfx942", key: text }))).into()
    };
    let lines =
        ["v_mov_b32 v0, v1", "s_waitcnt lgkmcnt(0)", "v_fma_f32 v0, -v1, s2, 1.0", "global_load_dword v1, v0, s[0:1]"];
    let words = ["7e000301", "bf8cc07f", "d1cb0000 23c80501", "dc508000 01000000"];
    let runs = [
        ("`/healthz`", &server, vec!["'GET', '/healthz'".to_owned()]),
        ("Encode one instruction", &server, posts("encode", "source", lines)),
        ("Decode one instruction", &server, posts("decode", "input", words)),
        ("Every instruction's page in turn, with gzip", &server, pages(GZIP)),
        ("The same without gzip", &server, pages("{}")),
        ("The same with `--page-cache 0`", &uncached, pages("{}")),
    ];
    // They take turns, so that all meet the same noise.
    let mut rates = runs.each_ref().map(|_| Vec::new());
    for _ in 0..ROUNDS {
        for ((_, server, requests), rates) in runs.iter().zip(&mut rates) {
            rates.push(rate(server, requests, 5)?);
        }
    }
    rates.iter_mut().for_each(|rates| rates.sort_by(f64::total_cmp));
    println!("| Requests | A second | Of `/healthz` | Slowest round |\n|---|--:|--:|--:|");
    for ((name, ..), own) in runs.iter().zip(&rates) {
        let median = own[ROUNDS / 2];
        println!("| {name} | {median:.0} | {:.0}% | {:.0} |", 100.0 * median / rates[0][ROUNDS / 2], own[0]);
    }
    Ok(())
}
