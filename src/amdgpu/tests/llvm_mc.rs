//! Asks llvm-mc, which `ISADEX_LLVM_MC` names, about many cases in one run.

use std::io::Write;
use std::process::{Command, Output, Stdio};

/// `s_movk_i32 s0, 0x7a7a` on every GPU, which parts one case's output from the next.
const SEPARATOR_TEXT: &str = "s_movk_i32 s0, 0x7a7a";
const BATCH: usize = 4000;

struct Action {
    flag: &'static str,
    separator: &'static str,
    /// A line that always draws a complaint.
    junk: &'static str,
}

const ASSEMBLE: Action = Action { flag: "-show-encoding", separator: SEPARATOR_TEXT, junk: ".err" };
const DISASSEMBLE: Action = Action { flag: "-disassemble", separator: "[0x7a,0x7a,0x00,0xb0]", junk: "[0xff]" };

/// A case's lines of output and its first complaint.
type Answer = (Vec<String>, Option<String>);

pub(super) enum Assembled {
    /// The bytes, and the text that llvm-mc prints for what it read.
    Accepted(Vec<u8>, String),
    Refused(String),
    /// It crashed, or left a relocation.
    NoAnswer,
}

impl Assembled {
    pub fn bytes(&self) -> Option<&[u8]> {
        if let Self::Accepted(bytes, _) = self { Some(bytes) } else { None }
    }
}

fn run(profile: &str, action: &Action, cases: &[&str], separator: &str) -> Output {
    let input: String = cases.iter().flat_map(|case| [case, "\n", separator, "\n"]).collect();
    let program = std::env::var("ISADEX_LLVM_MC").expect("ISADEX_LLVM_MC must name llvm-mc");
    let (gpu, features) = profile.split_once(',').unwrap_or((profile, ""));
    let mut command = Command::new(program);
    command
        .args(["-triple=amdgcn", &format!("-mcpu={gpu}"), &format!("-mattr={features}"), action.flag])
        .env("LLVM_DISABLE_SYMBOLIZATION", "1");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // llvm-mc reads all of its input before it writes.
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    child.wait_with_output().unwrap()
}

/// Each complaint with its line, counted from 0.
fn complaints_in(output: &Output) -> Vec<(usize, String)> {
    let complaint = |line: &str| {
        let ["<stdin>", number, column, severity, message] = line.splitn(5, ':').collect::<Vec<_>>()[..] else {
            return None;
        };
        (severity == " error" || column == "2" && message.contains("invalid instruction encoding"))
            .then(|| (number.parse::<usize>().unwrap() - 1, message.trim().to_owned()))
    };
    String::from_utf8_lossy(&output.stderr).lines().filter_map(complaint).collect()
}

/// The first case that llvm-mc does not get past. A crash loses its output, but not its complaints.
fn first_crash(profile: &str, action: &Action, cases: &[&str]) -> Option<usize> {
    let output = Some(run(profile, action, cases, action.junk)).filter(|output| output.status.code().is_none())?;
    let passed = complaints_in(&output).iter().rfind(|(line, _)| line % 2 == 1).map_or(0, |(line, _)| line / 2 + 1);
    (passed < cases.len()).then_some(passed)
}

/// `None` for a case that crashes llvm-mc.
fn ask(profile: &str, action: &Action, cases: &[String]) -> Vec<Option<Answer>> {
    let ask_batch = |batch: &[String]| {
        let mut cases: Vec<&str> = batch.iter().map(String::as_str).collect();
        if let Some(answers) = ask_at_once(profile, action, &cases) {
            return answers.into_iter().map(Some).collect();
        }
        let (mut crashes, mut start) = (Vec::new(), 0);
        while let Some(crash) = first_crash(profile, action, &cases[start..]) {
            start += crash;
            cases.remove(start);
            crashes.push(start + crashes.len());
        }
        let mut answers = ask_in_parts(profile, action, &cases);
        crashes.into_iter().for_each(|crash| answers.insert(crash, None));
        answers
    };
    cases.chunks(BATCH).flat_map(ask_batch).collect()
}

/// Finds by halving the cases that swallow a separator.
fn ask_in_parts(profile: &str, action: &Action, cases: &[&str]) -> Vec<Option<Answer>> {
    match ask_at_once(profile, action, cases) {
        Some(answers) => answers.into_iter().map(Some).collect(),
        None if cases.len() == 1 => vec![None],
        None => cases.chunks(cases.len().div_ceil(2)).flat_map(|half| ask_in_parts(profile, action, half)).collect(),
    }
}

fn ask_at_once(profile: &str, action: &Action, cases: &[&str]) -> Option<Vec<Answer>> {
    let output = run(profile, action, cases, action.separator);
    let stdout = String::from_utf8_lossy(&output.stdout);
    let lines: Vec<_> = stdout
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty() && *line != ".text" && !line.starts_with([';', '.']))
        .collect();
    let groups: Vec<_> = lines.split(|line| line.starts_with(SEPARATOR_TEXT)).collect();
    if output.status.code().is_none() || groups.len() != cases.len() + 1 {
        return None;
    }
    let mut complaints = vec![None; cases.len()];
    for (line, complaint) in complaints_in(&output).into_iter().rev() {
        complaints[line / 2] = Some(complaint);
    }
    Some(groups.into_iter().map(|lines| lines.iter().map(|line| line.to_string()).collect()).zip(complaints).collect())
}

pub(super) fn assemble(profile: &str, lines: &[String]) -> Vec<Assembled> {
    let answer = |(lines, complaint): Answer| {
        if let Some(complaint) = complaint {
            return Some(Assembled::Refused(complaint));
        }
        let (text, encoding) = lines.first()?.split_once("; encoding: [")?;
        let bytes =
            encoding.trim_end_matches(']').split(',').map(|byte| u8::from_str_radix(byte.strip_prefix("0x")?, 16).ok());
        Some(Assembled::Accepted(bytes.collect::<Option<_>>()?, text.trim().to_owned()))
    };
    ask(profile, &ASSEMBLE, lines)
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
    let texts = |(lines, complaint): Answer| {
        lines
            .iter()
            .filter(|_| complaint.is_none())
            .map(|line| line.split(';').next().unwrap().trim().to_owned())
            .collect()
    };
    ask(profile, &DISASSEMBLE, &lines).into_iter().map(|found| found.map(texts)).collect()
}
