//! Asks llvm-mc, which `ISADEX_LLVM_MC` names, about many cases in one run.

use std::io::Write;
use std::process::{Command, Output, Stdio};

/// `s_movk_i32 s0, 0x7a7a` on every GPU, which parts one case's output from the next.
const SEPARATOR_TEXT: &str = "s_movk_i32 s0, 0x7a7a";
const SEPARATOR_BYTES: &str = "[0x7a,0x7a,0x00,0xb0]";

pub(super) enum Assembled {
    /// The bytes, and the text that llvm-mc prints for what it read.
    Accepted(Vec<u8>, String),
    Refused(String),
    /// It crashed, or left a relocation.
    NoAnswer,
}

fn run(profile: &str, action: &str, input: String) -> Output {
    let program = std::env::var("ISADEX_LLVM_MC").expect("ISADEX_LLVM_MC must name llvm-mc");
    let (gpu, features) = profile.split_once(',').unwrap_or((profile, ""));
    let mut command = Command::new(program);
    command
        .args(["-triple=amdgcn", &format!("-mcpu={gpu}"), &format!("-mattr={features}"), action])
        .env("LLVM_DISABLE_SYMBOLIZATION", "1");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // llvm-mc reads all of its input before it writes.
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    child.wait_with_output().unwrap()
}

/// For each case, its lines of output and its first complaint; `None` for one that crashes llvm-mc.
fn ask(profile: &str, action: &str, cases: &[String], separator: &str) -> Vec<Option<(Vec<String>, Option<String>)>> {
    const BATCH: usize = 2000;
    if cases.len() > BATCH {
        return cases.chunks(BATCH).flat_map(|batch| ask(profile, action, batch, separator)).collect();
    }
    let output = run(profile, action, cases.iter().map(|case| format!("{case}\n{separator}\n")).collect());
    let stdout = String::from_utf8_lossy(&output.stdout);
    let lines: Vec<_> = stdout
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty() && *line != ".text" && !line.starts_with([';', '.']))
        .collect();
    let groups: Vec<_> = lines.split(|line| line.starts_with(SEPARATOR_TEXT)).collect();
    if output.status.code().is_none() || groups.len() != cases.len() + 1 {
        let parts = cases.chunks(cases.len().div_ceil(8));
        return if cases.len() == 1 {
            vec![None]
        } else {
            parts.flat_map(|part| ask(profile, action, part, separator)).collect()
        };
    }
    let mut complaints = vec![None; cases.len()];
    for line in String::from_utf8_lossy(&output.stderr).lines().rev() {
        if let ["<stdin>", number, column, severity, message] = line.splitn(5, ':').collect::<Vec<_>>()[..]
            && (severity == " error" || column == "2" && message.contains("invalid instruction encoding"))
        {
            complaints[(number.parse::<usize>().unwrap() - 1) / 2] = Some(message.trim().to_owned());
        }
    }
    groups
        .into_iter()
        .zip(complaints)
        .map(|(lines, complaint)| Some((lines.iter().map(|line| line.to_string()).collect(), complaint)))
        .collect()
}

pub(super) fn assemble(profile: &str, lines: &[String]) -> Vec<Assembled> {
    let answer = |(lines, complaint): (Vec<String>, Option<String>)| {
        if let Some(complaint) = complaint {
            return Some(Assembled::Refused(complaint));
        }
        let (text, encoding) = lines.first()?.split_once("; encoding: [")?;
        let bytes =
            encoding.trim_end_matches(']').split(',').map(|byte| u8::from_str_radix(byte.strip_prefix("0x")?, 16).ok());
        Some(Assembled::Accepted(bytes.collect::<Option<_>>()?, text.trim().to_owned()))
    };
    ask(profile, "-show-encoding", lines, SEPARATOR_TEXT)
        .into_iter()
        .map(|found| found.and_then(answer).unwrap_or(Assembled::NoAnswer))
        .collect()
}

/// For each case, the instructions that llvm-mc reads from it, without its remarks; none where the first
/// bytes are no instruction, and `None` where it crashes.
pub(super) fn disassemble(profile: &str, cases: &[Vec<u8>]) -> Vec<Option<Vec<String>>> {
    let lines: Vec<_> = cases
        .iter()
        .map(|bytes| format!("[{}]", bytes.iter().map(|byte| format!("{byte:#04x}")).collect::<Vec<_>>().join(",")))
        .collect();
    let texts = |(lines, complaint): (Vec<String>, Option<String>)| {
        lines
            .iter()
            .filter(|_| complaint.is_none())
            .map(|line| line.split(';').next().unwrap().trim().to_owned())
            .collect()
    };
    ask(profile, "-disassemble", &lines, SEPARATOR_BYTES).into_iter().map(|found| found.map(texts)).collect()
}
