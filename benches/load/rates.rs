//! Requests a second, with wrk on the same machine.

use std::collections::BTreeSet;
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

/// A build's servers, with a page cache and without.
fn servers(program: &str, state: &Path) -> [Server; 2] {
    ["", "--page-cache 0"].map(|flags| {
        let mut command = Command::new(program);
        command.arg("serve").arg("--state").arg(state);
        Server::run(command, flags)
    })
}

/// The instructions' pages that every build has.
fn addresses(builds: &[[Server; 2]]) -> Vec<String> {
    let of_build = |[server, _]: &[Server; 2]| {
        let list = server.get("/api/v1/instructions?limit=5000").json();
        list["items"].as_array().into_iter().flatten().map(|item| item["url"].to_string()).collect::<BTreeSet<_>>()
    };
    builds.iter().map(of_build).reduce(|all, own| &all & &own).into_iter().flatten().collect()
}

pub fn measure(state: &Path, other: Option<&str>) -> Result<()> {
    let other_state = tempfile::tempdir()?;
    let mut builds = vec![servers(env!("CARGO_BIN_EXE_isadex"), state)];
    builds.extend(other.map(|program| servers(program, other_state.path())));
    let addresses = addresses(&builds);
    let pages =
        |headers: &str| -> Requests { addresses.iter().map(|url| format!("'GET', {url}, {headers}")).collect() };
    let posts = |route: &str, key: &str, texts: [&str; 4]| -> Requests {
        texts.map(|text| format!("'POST', '/api/v1/{route}', {{}}, '{}'", json!({ "gpu": "gfx942", key: text }))).into()
    };
    let lines =
        ["v_mov_b32 v0, v1", "s_waitcnt lgkmcnt(0)", "v_fma_f32 v0, -v1, s2, 1.0", "global_load_dword v1, v0, s[0:1]"];
    let words = ["7e000301", "bf8cc07f", "d1cb0000 23c80501", "dc508000 01000000"];
    let (cached, uncached) = (0, 1);
    let runs = [
        ("`/healthz`", cached, vec!["'GET', '/healthz'".to_owned()]),
        ("Encode one instruction", cached, posts("encode", "source", lines)),
        ("Decode one instruction", cached, posts("decode", "input", words)),
        ("Every instruction's page in turn, with gzip", cached, pages(GZIP)),
        ("The same without gzip", cached, pages("{}")),
        ("The same with `--page-cache 0`", uncached, pages("{}")),
    ];
    // They take turns, so that all meet the same noise.
    let mut rates = runs.each_ref().map(|_| vec![Vec::new(); builds.len()]);
    for _ in 0..ROUNDS {
        for ((_, server, requests), rates) in runs.iter().zip(&mut rates) {
            for (build, rates) in builds.iter().zip(rates) {
                rates.push(rate(&build[*server], requests, 5)?);
            }
        }
    }
    rates.iter_mut().flatten().for_each(|rates| rates.sort_by(f64::total_cmp));
    let (titles, rules) = other.map_or(("", ""), |_| (" The other build | Times that |", "--:|--:|"));
    println!("| Requests | A second | Of `/healthz` | Slowest round |{titles}\n|---|--:|--:|--:|{rules}");
    for ((name, ..), by_build) in runs.iter().zip(&rates) {
        let (median, slowest) = (by_build[0][ROUNDS / 2], by_build[0][0]);
        let other = by_build.get(1).map(|rates| rates[ROUNDS / 2]);
        let beside = other.map(|other| format!(" {other:.0} | {:.1} |", median / other)).unwrap_or_default();
        println!("| {name} | {median:.0} | {:.0}% | {slowest:.0} |{beside}", 100.0 * median / rates[0][0][ROUNDS / 2]);
    }
    Ok(())
}
