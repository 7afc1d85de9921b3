//! Whether slow readers, slow uploaders and over-budget jobs, each outnumbering the lanes, hold anyone else up.

use std::array::from_fn;
use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::path::Path;
use std::process::Command;
use std::thread::{scope, sleep};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::json;

use crate::largest::{self, Input};
use crate::memory::{megabytes, send};
use crate::samples::{self, Sample};
use crate::server::Server;

/// Of each kind. The lanes have four turns together.
const CLIENTS: usize = 5;
const LENGTH: Duration = Duration::from_secs(25);
/// A cap on addresses, which is stricter than one on resident memory.
const CAP_IN_KIB: usize = 1_000_000_000 / 1024;
const PROBE_BUDGET: Duration = Duration::from_millis(100);
const REFUSAL_BUDGET: Duration = Duration::from_secs(1);
const LARGEST_BUDGET: Duration = Duration::from_secs(20);
const TRICKLE: Duration = Duration::from_millis(100);

fn encode(name: &'static str, source: &str) -> Input {
    Input { name, url: "/api/v1/encode", body: json!({ "gpu": "gfx942", "source": source }).to_string().into() }
}

fn packed(name: &'static str, object: &[u8]) -> Input {
    let plain = samples::bundle(&[("hipv4-amdgcn-amd-amdhsa--gfx942", object)]);
    Input { name, url: "/api/v1/objects", body: samples::compressed(3, &plain, plain.len() as u64) }
}

fn over_budget() -> Vec<Input> {
    let typo = ".rept 1000\n.rept 1000\nv_add_f32 v0, v1, v2\n.endr\n.endr\n";
    let halves = ".macro half n\n.if \\n\nhalf \\n-1\nhalf \\n-1\n.endif\n.endm\nhalf 40";
    let sections = format!(".rept 100000\n.pushsection .{}\n.endr", "a".repeat(8000));
    // Each argument names the one before it twice.
    let arguments: String = (0..9).map(|n| format!("S_IS{n}_S{n}_E")).collect();
    let named = |object: Sample, n| object.kernel(&format!("_Z6k{n:05}1AIiiE{arguments}"), &samples::END, 64);
    let form = serde_urlencoded::to_string([("gpu", "gfx942"), ("live", "1"), ("asm", typo)]).unwrap_or_default();
    vec![
        encode("A `.rept` typo", typo),
        encode("The same after 100 KB of code", &("v_mov_b32 v0, v1\n".repeat(6000) + typo)),
        Input { name: "The same in the workbench", url: "/workbench", body: form.into() },
        encode("A macro that calls itself twice", halves),
        encode("`.pushsection` with a long name", &sections),
        encode("A mistyped `.space`", ".space 9000000"),
        packed("C++ names that multiply", &(0..10_000).fold(Sample::new(0x4c), named).bytes()),
        packed("A bundle that inflates too far", &vec![0; 300 << 20]),
    ]
}

/// Asks for 10 MB and takes a little now and then, and asks again if it is cut off. Gives how often it was answered.
fn read_slowly(server: &Server, end: Instant, number: u32) -> usize {
    let (input, mut answers) = (encode("", &"v_add_f32 v0, v1, v2\n".repeat(40_000)), 0);
    // One after the other, since their work is real and would queue.
    sleep(number * Duration::from_secs(1));
    while Instant::now() < end {
        let mut connection = server.connect();
        if connection
            .announce(input.url, input.body.len(), "")
            .send(&input.body)
            .head()
            .is_ok_and(|it| it.status == 200)
        {
            answers += 1;
            let turn_end = end.min(Instant::now() + Duration::from_secs(8));
            while Instant::now() < turn_end && connection.0.read_exact(&mut [0; 4096]).is_ok() {
                sleep(TRICKLE);
            }
            // Left open, so that unread answers pile up.
            std::mem::forget(connection);
        }
        sleep(TRICKLE);
    }
    answers
}

/// Announces the largest upload, sends a third of it at once and then trickles. Gives how often it began.
fn upload_slowly(server: &Server, end: Instant, burst: &[u8]) -> usize {
    let mut uploads = 0;
    while Instant::now() < end {
        let (mut connection, turn_end) = (server.connect(), end.min(Instant::now() + Duration::from_secs(8)));
        let stream = connection.announce("/api/v1/objects", 128 << 20, "").0.get_mut();
        let mut sent = stream.write_all(burst);
        while Instant::now() < turn_end && sent.is_ok() {
            sleep(TRICKLE);
            sent = stream.write_all(&burst[..4096]);
        }
        uploads += 1;
    }
    uploads
}

/// Each request's status and time.
fn repeat(end: Instant, pause: Duration, mut request: impl FnMut(usize) -> io::Result<u16>) -> Vec<(u16, Duration)> {
    let timed = |number| {
        let start = Instant::now();
        let outcome = (request(number).unwrap_or(0), start.elapsed());
        sleep(pause);
        outcome
    };
    (0..).take_while(|_| Instant::now() < end).map(timed).collect()
}

fn post(server: &Server, input: &Input) -> io::Result<u16> {
    Ok(server.connect().announce(input.url, input.body.len(), "").send(&input.body).reply()?.status)
}

/// Prints a row, and gives whether its figure is within the budget and each status is as it should be.
fn report(name: &str, mut outcomes: Vec<(u16, Duration)>, percent: usize, budget: Duration, good: &[u16]) -> bool {
    outcomes.sort_by_key(|outcome| outcome.1);
    let (mut statuses, time) = (BTreeMap::<u16, usize>::new(), outcomes[(outcomes.len() - 1) * percent / 100].1);
    outcomes.iter().for_each(|outcome| *statuses.entry(outcome.0).or_default() += 1);
    let counts = Vec::from_iter(statuses.iter().map(|(status, count)| format!("{count} × {status}"))).join(", ");
    let figure = if percent == 100 { "Slowest".to_owned() } else { format!("{percent}th percentile") };
    println!("| {name} | {counts} | {figure} | {} ms | {} ms |", time.as_millis(), budget.as_millis());
    time < budget && statuses.keys().all(|status| good.contains(status))
}

pub fn measure(state: &Path) -> Result<()> {
    drop(Server::start(state, ""));
    let mut capped = Command::new("sh");
    capped.args(["-c", &format!("ulimit -v {CAP_IN_KIB} && exec \"$@\""), "sh"]);
    capped.arg(std::env::var_os("ISADEX").unwrap_or(env!("CARGO_BIN_EXE_isadex").into())).arg("serve");
    capped.arg("--state").arg(state);
    let (server, inputs, burst) = (&Server::run(capped, "--log-level warn"), over_budget(), &vec![0; 40 << 20]);
    let (line, kernel) = (encode("", "v_mov_b32 v0, v1"), encode("", &"v_add_f32 v0, v1, v2\n".repeat(5000)));

    println!("| Requests | Answers | Figure | Time | Budget |\n|---|---|---|--:|--:|");
    // A crowd mostly gets 503, which would hide a refusal that is slow when it has the lane.
    let mut is_met = true;
    for input in &inputs {
        let start = Instant::now();
        let outcome = (post(server, input)?, start.elapsed());
        is_met &= report(&format!("{}, alone", input.name), vec![outcome], 100, REFUSAL_BUDGET, &[200, 413, 422]);
        // The workbench shows some refusals on its page.
        is_met &= outcome.0 != 200 || input.url == "/workbench";
    }
    let end = Instant::now() + LENGTH;
    let (readers, uploaders) = scope(|scope| {
        let readers = from_fn(|number| scope.spawn(move || read_slowly(server, end, number as u32)));
        let uploaders = [(); CLIENTS].map(|()| scope.spawn(move || upload_slowly(server, end, burst)));
        let pause = Duration::from_millis(500);
        let crowd = |input| [(); CLIENTS].map(|()| scope.spawn(move || repeat(end, pause, |_| post(server, input))));
        let crowds = Vec::from_iter(inputs.iter().map(crowd));
        let pause = Duration::from_millis(20);
        // A new address each time, so that the page is rendered.
        let page = move |number| Ok(server.get(&format!("/amdgpu/v_add_f32?n={number}")).status);
        let (line, kernel) = (&line, &kernel);
        let probes = [
            ("A page", PROBE_BUDGET, scope.spawn(move || repeat(end, pause, page))),
            ("Encode one line", PROBE_BUDGET, scope.spawn(move || repeat(end, pause, |_| post(server, line)))),
            ("Encode 100 KB", REFUSAL_BUDGET, scope.spawn(move || repeat(end, 10 * pause, |_| post(server, kernel)))),
        ];
        for (name, budget, probe) in probes {
            is_met &= report(name, probe.join().expect("a probe failed"), 99, budget, &[200]);
        }
        for (input, crowd) in inputs.iter().zip(crowds) {
            let outcomes = crowd.into_iter().flat_map(|client| client.join().expect("a client failed")).collect();
            let good = [413, 422, 503, if input.url == "/workbench" { 200 } else { 503 }];
            is_met &= report(input.name, outcomes, 100, REFUSAL_BUDGET, &good);
        }
        [readers, uploaders].map(|all| all.into_iter().flat_map(|client| client.join()).sum::<usize>()).into()
    });
    let (readers, uploaders): (usize, usize) = (readers, uploaders);
    // Uploads first and stray words last: small blocks keep addresses, for lack of which a later job may get 503.
    let (largest, mut afterwards) = (largest::inputs(), |when: &str, input: &Input, good: &[u16]| {
        let (start, status) = (Instant::now(), send(server, input));
        is_met &=
            report(&format!("{when}: {}", input.name), vec![(status, start.elapsed())], 100, LARGEST_BUDGET, good);
    });
    let (no_code, sound): (Vec<_>, Vec<_>) = largest.iter().rev().partition(|input| input.name == largest::NO_CODE);
    for input in sound.into_iter().chain(no_code) {
        afterwards("Afterwards", input, &[if input.name == largest::NO_CODE { 422 } else { 200 }]);
    }
    afterwards("Again", &largest[largest.len() - 1], &[200, 503]);
    let [resident, addresses] = [megabytes(server, "VmHWM")?, megabytes(server, "VmPeak")?];
    println!("\n{readers} answers were read slowly, and {uploaders} uploads sent slowly.");
    println!("The server's peak was {resident} MB resident, and {addresses} MB of addresses.");
    ensure!(readers >= CLIENTS, "too few slow readers were answered to outnumber the lanes");
    ensure!(is_met && server.log().is_empty(), "a budget was missed, or a status was wrong. {}", server.log());
    Ok(())
}
