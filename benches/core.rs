//! The encoder core beside LLVM, as whole processes on one thread.
//!
//! `cargo bench --bench core -- LLVM_BIN GPU=FILE…`, where FILE has one instruction's bytes in hex on
//! each line (anything after a tab is ignored). `docs/performance.md` has the method and the figures.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use isadex::amdgpu::{Mode, Target};
use isadex::catalog::Catalog;

const ISADEX: &str = env!("CARGO_BIN_EXE_isadex");
const INSTRUCTIONS: usize = 400_000;

/// The median time of several runs of each command. They take turns, so that both meet the same load.
fn race<const N: usize>(folder: &Path, runs: usize, commands: [&str; N]) -> Result<[f64; N]> {
    let mut times = [(); N].map(|()| Vec::<Duration>::new());
    for _ in 0..runs {
        for (line, times) in commands.iter().zip(&mut times) {
            let mut words = line.split(' ');
            let mut command = Command::new(words.next().context("a command is empty")?);
            let start = Instant::now();
            let status =
                command.args(words).current_dir(folder).stdout(Stdio::null()).stderr(Stdio::null()).status()?;
            times.push(start.elapsed());
            ensure!(status.success(), "`{line}` failed");
        }
    }
    Ok(times.map(|mut times| {
        times.sort();
        times[runs / 2].as_secs_f64() * 1000.0
    }))
}

/// The text of each instruction that both assemblers take, which is nearly all.
fn sample_lines(gpu: &str, file: &str) -> Result<Vec<String>> {
    let target = Target::new(&Catalog::embedded(), gpu, &Mode::default())?;
    let mut lines = Vec::new();
    for line in fs::read_to_string(file).with_context(|| format!("cannot read {file}"))?.lines() {
        let hex = line.split('\t').next().unwrap_or_default().split_whitespace();
        let bytes = hex.map(|byte| u8::from_str_radix(byte, 16)).collect::<Result<Vec<_>, _>>()?;
        lines.extend(
            Some(target.decode(&bytes).to_string()).filter(|text| target.encode(text).is_ok()).map(|text| text + "\n"),
        );
    }
    ensure!(!lines.is_empty(), "{file} has no instructions");
    Ok(lines)
}

fn measure(llvm: &str, gpu: &str, file: &str) -> Result<()> {
    let (folder, lines) = (tempfile::tempdir()?, sample_lines(gpu, file)?);
    let folder = folder.path();
    let target = Target::new(&Catalog::embedded(), gpu, &Mode::default())?;
    for (name, count) in [("one", 1), ("all", INSTRUCTIONS), ("tenfold", 10 * INSTRUCTIONS)] {
        let source: String = lines.iter().cycle().take(count).map(String::as_str).collect();
        let program = target.encode_program(&source).map_err(|errors| anyhow::anyhow!("{}", errors[0].message))?;
        fs::write(folder.join(format!("{name}.bin")), program.bytes)?;
        fs::write(folder.join(format!("{name}.s")), source)?;
    }
    fs::write(folder.join("one.hex"), "0x01 0x03 0x00 0x7e\n")?;

    let llvm_mc = format!("{llvm}/llvm-mc -triple=amdgcn -mcpu={gpu}");
    let encode = |name: &str| format!("{ISADEX} encode --gpu {gpu} --format binary {name}.s");
    let decode = |name: &str| format!("{ISADEX} decode --gpu {gpu} --as binary {name}.bin");
    let report = |task: &str, [ours, theirs]: [f64; 2]| {
        println!("| {gpu} | {task} | {ours:.1} ms | {theirs:.1} ms | {:.1}× |", theirs / ours)
    };
    report("encode 400,000", race(folder, 5, [&encode("all"), &format!("{llvm_mc} -filetype=obj all.s -o all.o")])?);
    report("decode 400,000", race(folder, 5, [&decode("all"), &format!("{llvm}/llvm-objdump -d --mcpu={gpu} all.o")])?);
    report("encode one", race(folder, 31, [&encode("one"), &format!("{llvm_mc} -show-encoding one.s")])?);
    report("decode one", race(folder, 31, [&decode("one"), &format!("{llvm_mc} -disassemble one.hex")])?);
    for (task, command) in [("encode", &encode as &dyn Fn(&str) -> String), ("decode", &decode)] {
        let [once, tenfold] = race(folder, 3, [&command("all"), &command("tenfold")])?;
        println!("| {gpu} | {task} 4,000,000 | {tenfold:.1} ms | | {:.1}× the time of 400,000 |", tenfold / once);
    }
    Ok(())
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let Some((llvm, samples)) = arguments.split_first() else {
        eprintln!("usage: cargo bench --bench core -- LLVM_BIN GPU=FILE…");
        return Ok(());
    };
    println!("| GPU | Task | isadex | LLVM | Ratio |\n|---|---|---|---|---|");
    for sample in samples {
        let (gpu, file) = sample.split_once('=').context("give each sample as GPU=FILE")?;
        measure(llvm, gpu, file)?;
    }
    Ok(())
}
