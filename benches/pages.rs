//! Times the server's start, and every kind of page and search over loopback HTTP: `cargo bench --bench pages`.
//! Exits with 1 if a budget is missed.

#[path = "../tests/support/server.rs"]
mod server;

use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use server::{Connection, Server};

const FIRST_START: Duration = Duration::from_secs(15);
const LATER_START: Duration = Duration::from_millis(500);
const MEDIAN: Duration = Duration::from_millis(2);
const HEAVIEST: Duration = Duration::from_millis(25);
const INSTRUCTION_PAGE_BYTES: usize = 150_000;
/// Each address is asked for this often, and its middle time counts.
const REPEATS: usize = 3;

const QUERIES: &str = "v|ds_re|s_waitcnt+vm|add|load|mfma+16x16+bf16|atomic+add+float|ds_raed2_b32|\
    v_mfma_f32_16x16x61_f16|count+leading+zeros|how+do+i+shuffle+values+between+lanes|gpu:gfx942+format:vop3p+opcode:0x4d|\
    operand:VReg_64+load|gpu:gfx1100+add|MI300X|bf810000|01+03+00+7e|v_add_f32+v0,+v1,+v2|fma.rn.f32|llvm.amdgcn.ds.bpermute";
const LISTS: &str = "/ /gpus /formats /operands /features /instructions /instructions?gpu=gfx942&operand_class=VGPR_32 \
    /api /ptx /matcher /intrinsics /refs/opName /refs/vaddr /matcher?gpu=gfx942 /records /records/amdgpu/MUBUF_Pseudo_Atomics";
const IDENTIFIERS: &str = "opName vaddr baseClass OpNode vdst isGFX10Only SubtargetPredicate VOP3_Real i32 Inst NAME";
const PAIRS: &str = "gfx942&to=gfx950 gfx803&to=gfx900 gfx1030&to=gfx1100 gfx600&to=gfx1250 gfx950&to=gfx1201";

/// Without the page cache, so that every request is rendered.
fn start(state: &Path) -> (Server, Duration) {
    let start = Instant::now();
    let server = Server::start(state, "--page-cache 0");
    server.get("/");
    (server, start.elapsed())
}

fn kinds_of_page(client: &mut Connection) -> Vec<(&'static str, Vec<String>)> {
    let mut list = |route: &str, field: &str| -> Vec<String> {
        let list = client.get(&format!("/api/v1{route}&limit=5000")).json();
        list["items"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|item| Some(item[field].as_str()?.to_owned()))
            .collect()
    };
    let mut instructions = list("/instructions?", "url");
    let mnemonics = list("/instructions?", "mnemonic");
    let matcher = mnemonics.iter().step_by(10).map(|name| format!("/matcher?mnemonic={name}")).collect();
    let records = list("/matcher?mnemonic=add", "record")
        .into_iter()
        .step_by(5)
        .map(|name| format!("/records/amdgpu/{name}"))
        .collect();
    let mut maps = Vec::new();
    for gpu in ["gfx700", "gfx950", "gfx1100", "gfx1250"] {
        instructions.extend(list(&format!("/instructions?gpu={gpu}"), "url"));
        maps.extend(list(&format!("/formats?gpu={gpu}"), "name").iter().map(|name| format!("/opcodes/{gpu}/{name}")));
    }
    let each = |text: &str, separator, start: &str| text.split(separator).map(|end| format!("{start}{end}")).collect();
    vec![
        ("Instruction", instructions),
        ("GPU", list("/gpus?", "url")),
        ("Format", list("/formats?", "url")),
        ("Opcode map", maps),
        ("Operand class", list("/operands?", "url")),
        ("Feature", list("/features?", "url")),
        ("PTX", list("/instructions?isa=ptx", "url")),
        ("Intrinsic", list("/intrinsics?", "url")),
        ("Record", records),
        ("Matcher", matcher),
        ("References", each(IDENTIFIERS, ' ', "/refs/")),
        ("Diff", each(PAIRS, ' ', "/diff?from=")),
        ("Home and lists", each(LISTS, ' ', "")),
        ("Search", each(QUERIES, '|', "/search?q=")),
        ("Suggestions", each(QUERIES, '|', "/api/v1/search?limit=8&q=")),
    ]
}

fn milliseconds(time: Duration) -> String {
    format!("{:.1} ms", time.as_secs_f64() * 1e3)
}

fn main() -> std::io::Result<ExitCode> {
    let state = tempfile::tempdir()?;
    let first_start = start(state.path()).1;
    let (server, later_start) = start(state.path());
    let mut client = server.connect();
    println!("First start {}, later start {}\n", milliseconds(first_start), milliseconds(later_start));
    let mut within_budget = first_start < FIRST_START && later_start < LATER_START;

    println!("| Kind | Addresses | Median | Heaviest | Slowest first request | Largest | The heaviest |");
    println!("|---|--:|--:|--:|--:|--:|---|");
    for (kind, urls) in kinds_of_page(&mut client) {
        let (mut times, mut coldest, mut largest) = (Vec::new(), Duration::ZERO, 0);
        for url in &urls {
            let mut runs = [Duration::ZERO; REPEATS];
            for run in &mut runs {
                let start = Instant::now();
                let reply = client.get(url);
                *run = start.elapsed();
                assert!(reply.status < 400, "{url}");
                largest = largest.max(reply.body.len());
            }
            coldest = coldest.max(runs[0]);
            runs.sort();
            times.push((runs[REPEATS / 2], url));
        }
        times.sort();
        let ((median, _), (heaviest, url)) = (times[times.len() / 2], times[times.len() - 1]);
        within_budget &=
            median < MEDIAN && heaviest < HEAVIEST && (kind != "Instruction" || largest <= INSTRUCTION_PAGE_BYTES);
        let [median, heaviest, coldest] = [median, heaviest, coldest].map(milliseconds);
        println!("| {kind} | {} | {median} | {heaviest} | {coldest} | {} KB | `{url}` |", urls.len(), largest / 1000);
    }
    println!("\n{}", if within_budget { "Every budget holds." } else { "A budget is missed." });
    Ok(if within_budget { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
