//! Times the server's start, and every kind of page and search over loopback HTTP: `cargo bench --bench pages`.
//! Exits with 1 if a budget is missed.

use std::error::Error;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command, ExitCode, Stdio};
use std::time::{Duration, Instant};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const FIRST_START: Duration = Duration::from_secs(15);
const LATER_START: Duration = Duration::from_millis(500);
const MEDIAN: Duration = Duration::from_millis(5);
const HEAVIEST: Duration = Duration::from_millis(25);
const INSTRUCTION_PAGE_BYTES: usize = 150_000;
/// Each address is asked for this often, and its middle time counts.
const REPEATS: usize = 3;

const QUERIES: &str = "v|ds_re|s_waitcnt+vm|add|load|mfma+16x16+bf16|atomic+add+float|ds_raed2_b32|\
    v_mfma_f32_16x16x61_f16|count+leading+zeros|how+do+i+shuffle+values+between+lanes|gpu:gfx942+format:vop3p+opcode:0x4d|\
    operand:VReg_64+load|gpu:gfx1100+add|MI300X|bf810000|01+03+00+7e|v_add_f32+v0,+v1,+v2|fma.rn.f32|llvm.amdgcn.ds.bpermute";
const LISTS: &str = "/ /gpus /formats /operands /features /instructions /instructions?gpu=gfx942&operand_class=VGPR_32 \
    /api /ptx /matcher /intrinsics /refs/opName /refs/vaddr /records/amdgpu/MUBUF_Pseudo_Atomics";
const PAIRS: &str = "gfx942&to=gfx950 gfx803&to=gfx900 gfx1030&to=gfx1100 gfx600&to=gfx1250 gfx950&to=gfx1201";

struct Server {
    process: Child,
    connection: BufReader<TcpStream>,
    start_time: Duration,
}

impl Server {
    fn start(state: &Path) -> Result<Self> {
        let listen = std::env::var("ISADEX_LISTEN").unwrap_or("127.0.0.1:0".into());
        let mut command = Command::new(env!("CARGO_BIN_EXE_isadex"));
        command.args(["serve", "--listen", &listen, "--state"]).arg(state).stdout(Stdio::piped()).stderr(Stdio::null());
        let (start, mut ready) = (Instant::now(), String::new());
        let mut process = command.spawn()?;
        BufReader::new(process.stdout.take().ok_or("no output")?).read_line(&mut ready)?;
        let address = ready.trim().split_once("http://").ok_or("the server did not start")?.1;
        let mut server =
            Self { connection: BufReader::new(TcpStream::connect(address)?), process, start_time: Duration::ZERO };
        server.get("/")?;
        server.start_time = start.elapsed();
        Ok(server)
    }

    fn get(&mut self, url: &str) -> Result<Vec<u8>> {
        self.connection.get_mut().write_all(format!("GET {url} HTTP/1.1\r\nHost: bench\r\n\r\n").as_bytes())?;
        let mut head = String::new();
        while self.connection.read_line(&mut head)? > 2 {}
        if !head.starts_with("HTTP/1.1 200") && !head.starts_with("HTTP/1.1 30") {
            return Err(format!("{url}: {head}").into());
        }
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")).ok_or("no length")?;
        let mut body = vec![0; length.parse()?];
        self.connection.read_exact(&mut body)?;
        Ok(body)
    }

    /// One field of each item of a REST list.
    fn list(&mut self, route: &str, field: &str) -> Result<Vec<String>> {
        let list: serde_json::Value = serde_json::from_slice(&self.get(&format!("/api/v1{route}&limit=5000"))?)?;
        let items = list["items"].as_array().into_iter().flatten();
        Ok(items.filter_map(|item| item[field].as_str().map(str::to_owned)).collect())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

fn kinds_of_page(server: &mut Server) -> Result<Vec<(&'static str, Vec<String>)>> {
    let mut instructions = server.list("/instructions?", "url")?;
    let mut maps = Vec::new();
    for gpu in ["gfx700", "gfx950", "gfx1100", "gfx1250"] {
        instructions.extend(server.list(&format!("/instructions?gpu={gpu}"), "url")?);
        maps.extend(
            server.list(&format!("/formats?gpu={gpu}"), "name")?.iter().map(|name| format!("/opcodes/{gpu}/{name}")),
        );
    }
    let each = |text: &str, separator, start: &str| text.split(separator).map(|end| format!("{start}{end}")).collect();
    Ok(vec![
        ("Instruction", instructions),
        ("GPU", server.list("/gpus?", "url")?),
        ("Format", server.list("/formats?", "url")?),
        ("Opcode map", maps),
        ("Operand class", server.list("/operands?", "url")?),
        ("Feature", server.list("/features?", "url")?),
        ("PTX", server.list("/instructions?isa=ptx", "url")?),
        ("Diff", each(PAIRS, ' ', "/diff?from=")),
        ("Home and lists", each(LISTS, ' ', "")),
        ("Search", each(QUERIES, '|', "/search?q=")),
        ("Suggestions", each(QUERIES, '|', "/api/v1/search?limit=8&q=")),
    ])
}

fn milliseconds(time: Duration) -> String {
    format!("{:.1} ms", time.as_secs_f64() * 1e3)
}

fn main() -> Result<ExitCode> {
    let state = tempfile::tempdir()?;
    let first_start = Server::start(state.path())?.start_time;
    let mut server = Server::start(state.path())?;
    println!("First start {}, later start {}\n", milliseconds(first_start), milliseconds(server.start_time));
    let mut within_budget = first_start < FIRST_START && server.start_time < LATER_START;

    println!("| Kind | Addresses | Median | Heaviest | Slowest first request | Largest | The heaviest |");
    println!("|---|--:|--:|--:|--:|--:|---|");
    for (kind, urls) in kinds_of_page(&mut server)? {
        let (mut times, mut coldest, mut largest) = (Vec::new(), Duration::ZERO, 0);
        for url in &urls {
            let mut runs = [Duration::ZERO; REPEATS];
            for run in &mut runs {
                let start = Instant::now();
                largest = largest.max(server.get(url)?.len());
                *run = start.elapsed();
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
