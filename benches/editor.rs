//! Times `isadex lsp` on a 10,000-line kernel with macros: `cargo bench --bench editor`.
//! Exits with 1 if a budget is missed.

use std::io::{BufReader, BufWriter};
use std::process::{Child, ChildStdin, ChildStdout, Command, ExitCode, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

const LINES: usize = 10_000;
const DIAGNOSTICS: Duration = Duration::from_millis(100);
const HOVER: Duration = Duration::from_millis(10);
const MEGABYTES: u64 = 150;
const ROUNDS: usize = 100;
const URI: &str = "file:///kernel.s";

const START: &str = r#".amdgcn_target "amdgcn-amd-amdhsa--gfx942"
.set v_address, 2
.set v_a, 8
.set v_b, 16
.set v_sum, 32
.set turn, 0
.macro fetch tile, offset
  global_load_dwordx4 v[\tile:\tile+3], v[v_address:v_address+1], off offset:\offset
.endm
.macro accumulate sum, a, b
  .irp lane, 0, 1, 2, 3
    v_fmac_f32 v[\sum+\lane], v[\a+\lane], v[\b+\lane]
  .endr
  .set turn, turn + 1
.endm
kernel:
  s_load_dwordx2 s[4:5], s[0:1], 0
  s_waitcnt lgkmcnt(0)
  v_mov_b64 v[v_address:v_address+1], s[4:5]
  .irp sum, 0, 1, 2, 3
    v_mov_b32 v[v_sum+\sum], 0
  .endr
"#;

/// A loop, which is repeated with another number for `#`.
const TILE: &str = "\
.set stride#, 16 * (# % 64) ; größe
  s_movk_i32 s8, 8
tile#:
  fetch v_a, stride#
  fetch v_b, stride#+16
  s_waitcnt vmcnt(0)
  accumulate v_sum, v_a, v_b
  v_mul_f32 v[v_a], 0x3f8ccccd, v[v_sum]
  v_lshlrev_b32 v4, 2, v0
  ds_write_b32 v4, v[v_a] offset:stride#
  ds_read_b32 v[v_b], v4 offset:4
  s_waitcnt lgkmcnt(0)
  v_fma_f32 v[v_sum+1], v[v_b], 0.5, v[v_sum+1]
  s_sub_u32 s8, s8, 1
  s_cmp_lg_u32 s8, 0
  s_cbranch_scc1 tile#
";

/// What is hovered on: a line of the loop, and the word in it.
const HOVERS: [(&str, usize, &str); 7] = [
    ("mnemonic", 12, "v_fma_f32"),
    ("modifier", 10, "offset"),
    ("register", 7, "v[v_a]"),
    ("symbol", 9, "stride"),
    ("label", 15, "tile"),
    ("macro", 6, "accumulate"),
    ("hex word", 7, "0x3f8"),
];

struct Client {
    process: Child,
    input: BufWriter<ChildStdin>,
    output: BufReader<ChildStdout>,
    version: i32,
}

impl Client {
    fn start() -> Result<Self> {
        let mut command = Command::new(std::env::var_os("ISADEX").unwrap_or(env!("CARGO_BIN_EXE_isadex").into()));
        let mut process = command.arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (input, output) = process.stdin.take().zip(process.stdout.take()).context("no pipes")?;
        let mut client = Self { process, input: BufWriter::new(input), output: BufReader::new(output), version: 0 };
        client.ask("initialize", json!({ "processId": null, "rootUri": null, "capabilities": {} }))?;
        Ok(client)
    }

    fn exchange(&mut self, message: Message) -> Result<Message> {
        message.write(&mut self.input)?;
        Message::read(&mut self.output)?.context("the server ended")
    }

    fn ask(&mut self, method: &str, params: Value) -> Result<Value> {
        match self.exchange(Request::new(0.into(), method.into(), params).into())? {
            Message::Response(response) => response.response_result.ok().context("the request was refused"),
            other => anyhow::bail!("{other:?} is no answer"),
        }
    }

    /// Gives the number of diagnostics that follow.
    fn tell(&mut self, method: &str, params: Value) -> Result<usize> {
        match self.exchange(Notification::new(method.into(), params).into())? {
            Message::Notification(it) if it.params["version"] == self.version => {
                it.params["diagnostics"].as_array().map(Vec::len).context("no diagnostics")
            }
            other => anyhow::bail!("{other:?} is not the diagnostics"),
        }
    }

    fn replace_line(&mut self, line: usize, text: &str) -> Result<usize> {
        self.version += 1;
        let range = json!({ "start": { "line": line, "character": 0 }, "end": { "line": line, "character": 999 } });
        let (document, changes) =
            (json!({ "uri": URI, "version": self.version }), json!([{ "range": range, "text": text }]));
        self.tell("textDocument/didChange", json!({ "textDocument": document, "contentChanges": changes }))
    }

    fn ask_at(&mut self, method: &str, line: usize, character: usize) -> Result<Value> {
        let position = json!({ "line": line, "character": character });
        let range = json!({ "start": position, "end": { "line": line + 60, "character": 0 } });
        let params =
            json!({ "textDocument": { "uri": URI }, "position": position, "range": range, "newName": "renamed" });
        self.ask(&format!("textDocument/{method}"), params)
    }

    fn peak_megabytes(&self) -> Result<u64> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.process.id()))?;
        let figure = status.lines().find_map(|line| line.strip_prefix("VmHWM")?.split_whitespace().nth(1));
        Ok(figure.context("no such figure")?.parse::<u64>()? * 1024 / 1_000_000)
    }
}

/// Prints a row, and says whether 95 rounds of 100 were within the budget.
fn measure(name: &str, budget: Option<Duration>, mut round: impl FnMut(usize) -> Result<bool>) -> Result<bool> {
    let mut times = Vec::new();
    for number in 0..if budget.is_some() { ROUNDS } else { ROUNDS / 10 } {
        let start = Instant::now();
        ensure!(round(number)?, "{name}: round {number} had a wrong answer");
        times.push(start.elapsed());
    }
    times.sort();
    let [median, slow, slowest] = [50, 95, 100].map(|percent| times[(times.len() - 1) * percent / 100]);
    println!(
        "| {name} | {median:.1?} | {slow:.1?} | {slowest:.1?} | {} |",
        budget.map_or("".into(), |it| format!("{it:?}"))
    );
    Ok(budget.is_none_or(|budget| slow < budget))
}

fn main() -> Result<ExitCode> {
    let (head, tile) = (START.lines().count(), Vec::from_iter(TILE.lines()));
    let tiles = (LINES - head).div_ceil(tile.len());
    let body = String::from_iter((0..tiles).map(|number| TILE.replace('#', &number.to_string())));
    let text = format!("{START}{body}  s_endpgm\n");
    let line_in = |round: usize, line: usize| head + round * tiles / ROUNDS * tile.len() + line;

    let (start, mut client) = (Instant::now(), Client::start()?);
    let document = json!({ "uri": URI, "languageId": "asm", "version": 0, "text": text });
    ensure!(client.tell("textDocument/didOpen", json!({ "textDocument": document }))? == 0, "the kernel has faults");
    println!("{} lines; {:.1?} from the start to the first diagnostics\n", text.lines().count(), start.elapsed());
    println!("| What | Median | 95th percentile | Slowest | Budget |\n|---|--:|--:|--:|--:|");

    let mut is_met = true;
    for (name, line, wrong) in [("a half-typed line", 8, "  v_lshlrev_b32 v4,"), ("a wait taken out", 5, "")] {
        // Every second edit mends the one before.
        is_met &= measure(&format!("Diagnostics after {name}"), Some(DIAGNOSTICS), |round| {
            let is_mended = round % 2 == 1;
            let count =
                client.replace_line(line_in(round / 2 * 2, line), if is_mended { tile[line] } else { wrong })?;
            Ok(is_mended == (count == 0))
        })?;
    }
    // As a hand moves from the keys to the mouse.
    std::thread::sleep(Duration::from_millis(500));
    let in_macro = START.lines().position(|line| line.contains("global_load")).context("no macro")?;
    let is_encoded = |hover: Value| hover["contents"]["value"].as_str().is_some_and(|text| text.contains("On gfx942"));
    for (name, line, word) in HOVERS {
        let character = tile[line].find(word).context("no such word")?;
        is_met &= measure(&format!("Hover on a {name}"), Some(HOVER), |round| {
            client.ask_at("hover", line_in(round, line), character).map(is_encoded)
        })?;
    }
    is_met &= measure("Hover in a macro's body", Some(HOVER), |_| client.ask_at("hover", in_macro, 4).map(is_encoded))?;
    let counter = START.lines().position(|line| line.contains("turn")).context("no counter")?;
    is_met &= measure("Hover where a symbol is assigned anew", Some(HOVER), |_| {
        Ok(client.ask_at("hover", counter, 6)?["contents"]["value"]
            .as_str()
            .is_some_and(|it| it.starts_with("`turn` = 0")))
    })?;
    let (_, line, word) = HOVERS[3];
    let character = tile[line].find(word).context("no such word")?;
    is_met &= measure("An edit, its diagnostics, and at once a symbol's hover", Some(DIAGNOSTICS), |round| {
        client.replace_line(line_in(round, 8), &format!("  v_lshlrev_b32 v4, {}, v0", round % 32))?;
        client.ask_at("hover", line_in(round, line), character).map(is_encoded)
    })?;
    for method in ["completion", "rename", "documentSymbol", "semanticTokens/full", "inlayHint"] {
        let has_items = |answer: Value| answer.is_object() || answer.as_array().is_some_and(|items| !items.is_empty());
        measure(&format!("`{method}`"), None, |round| client.ask_at(method, line_in(round, 6), 4).map(has_items))?;
    }
    let peak = client.peak_megabytes()?;
    is_met &= peak < MEGABYTES;
    println!(
        "\nThe peak was {peak} MB resident. {}",
        if is_met { "Every budget holds." } else { "A budget is missed." }
    );
    drop(client.input);
    client.process.wait()?;
    Ok(if is_met { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
