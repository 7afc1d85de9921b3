//! Resident memory when idle, and its peak while many clients send the largest inputs.

use std::collections::BTreeMap;
use std::io::{Read, sink};
use std::path::Path;
use std::thread::{scope, sleep};
use std::time::{Duration, Instant};
use std::{fs, io};

use anyhow::{Context, Result};

use crate::largest::{self, Input};
use crate::server::Server;

const CLIENTS: usize = 32;

/// A figure of the server's in /proc, in MB.
pub fn megabytes(server: &Server, name: &str) -> Result<u64> {
    let status = fs::read_to_string(format!("/proc/{}/status", server.process.id()))?;
    let figure = status.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().nth(1));
    Ok(figure.context("no such figure")?.parse::<u64>()? * 1024 / 1_000_000)
}

/// Asks for no compression, so that answers are at their largest.
pub fn send(server: &Server, input: &Input) -> u16 {
    let mut connection = server.connect();
    let kind = "Content-Type: multipart/form-data; boundary=cut\r\n";
    let reply = connection.announce(input.url, input.body.len(), kind).send(&input.body).head().expect("a reply");
    io::copy(&mut connection.0.take(reply.length() as u64), &mut sink()).expect("its body");
    reply.status
}

/// The clients go through the inputs, each from its own start, and wait as `Retry-After` says.
fn crowd(server: &Server, name: &str, inputs: &[Input], seconds: u64) -> Result<()> {
    fs::write(format!("/proc/{}/clear_refs", server.process.id()), "5")?;
    let end = Instant::now() + Duration::from_secs(seconds);
    let client = |first: usize| -> Vec<u16> {
        let inputs = inputs.iter().cycle().skip(first).take_while(|_| Instant::now() < end);
        let pause = |status: &u16| sleep(Duration::from_secs(if *status == 503 { 2 } else { 0 }));
        inputs.map(|input| send(server, input)).inspect(pause).collect()
    };
    let (mut statuses, mut page_times) = (BTreeMap::<u16, usize>::new(), Vec::new());
    scope(|scope| {
        let clients: Vec<_> = (0..CLIENTS).map(|first| scope.spawn(move || client(first))).collect();
        while !clients.iter().all(|client| client.is_finished()) {
            // A new address each time, so that the page is rendered.
            let (start, url) =
                (Instant::now(), format!("/amdgpu/v_add_f32?{}={}", name.replace(' ', "+"), page_times.len()));
            assert_eq!(server.get(&url).status, 200);
            page_times.push(start.elapsed().as_secs_f64() * 1000.0);
            sleep(Duration::from_millis(50));
        }
        let all = clients.into_iter().flat_map(|client| client.join().expect("a client failed"));
        all.for_each(|status| *statuses.entry(status).or_default() += 1);
    });
    page_times.sort_by(f64::total_cmp);
    let [median, slow] = [50, 99].map(|percent| page_times[page_times.len() * percent / 100]);
    let statuses: Vec<_> = statuses.iter().map(|(status, count)| format!("{count} × {status}")).collect();
    let peak = megabytes(server, "VmHWM")?;
    println!("| {name} | {peak} MB | {} | {median:.0} ms | {slow:.0} ms |", statuses.join(", "));
    Ok(())
}

pub fn measure(state: &Path) -> Result<()> {
    let idle = |server: &Server, when: &str| {
        sleep(Duration::from_secs(3));
        megabytes(server, "VmRSS").map(|resident| println!("Idle {when}: {resident} MB"))
    };
    idle(&Server::start(state, ""), "after the first start")?;
    let server = Server::start(state, "");
    idle(&server, "after a later start")?;
    let mut client = server.connect();
    for item in client.get("/api/v1/instructions?limit=5000").json()["items"].as_array().into_iter().flatten() {
        client.get(item["url"].as_str().unwrap_or_default());
    }
    idle(&server, "after every instruction's page")?;

    let inputs = largest::inputs();
    println!("\n| {CLIENTS} clients | Peak | Answers | A page meanwhile: median | 99th percentile |");
    println!("|---|--:|---|--:|--:|");
    for input in inputs.chunks(1) {
        crowd(&server, input[0].name, input, 2)?;
    }
    crowd(&server, "All of these, mixed", &inputs, 40)?;
    println!();
    idle(&server, "after all that")
}
