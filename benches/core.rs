//! The encoder core beside LLVM, as whole processes.
//!
//! `taskset -c 0 cargo bench --bench core -- LLVM_BIN… [GPU=FILE…]`. A FILE has one instruction's bytes in hex on each
//! line, and anything after a tab is ignored. `docs/performance.md` has the method and the figures.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use isadex::amdgpu::asm::program::{Allowance, Product};
use isadex::amdgpu::{Mode, Target};
use isadex::catalog::Catalog;

const ISADEX: &str = env!("CARGO_BIN_EXE_isadex");
const KERNELS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/kernels/kernels.cl");
const GPUS: [&str; 3] = ["gfx942", "gfx1030", "gfx1201"];
const INSTRUCTIONS: usize = 400_000;

fn command(line: &str, folder: &Path) -> Command {
    let mut words = line.split(' ');
    let mut command = Command::new(words.next().unwrap_or_default());
    command.args(words).current_dir(folder);
    command
}

/// The median time of each command, in milliseconds. They take turns, so that all meet the same load.
fn race(folder: &Path, runs: usize, lines: &[String]) -> Result<Vec<f64>> {
    let mut times = vec![Vec::new(); lines.len()];
    for _ in 0..runs {
        for (line, times) in lines.iter().zip(&mut times) {
            let start = Instant::now();
            let status = command(line, folder).stdout(Stdio::null()).stderr(Stdio::null()).status()?;
            times.push(start.elapsed());
            ensure!(status.success(), "`{line}` failed");
        }
    }
    Ok(times.iter_mut().map(|times| times.select_nth_unstable(runs / 2).1.as_secs_f64() * 1000.0).collect())
}

fn compiled(llvm: &str, target: &Target) -> Result<Vec<String>> {
    let clang = format!("{llvm}/clang --target=amdgcn-amd-amdhsa -mcpu={} -nogpulib -O2 -S -o -", target.gpu());
    let source = String::from_utf8(command(&clang, Path::new(".")).arg(KERNELS).output()?.stdout)?;
    let program = target.assemble(&source, Allowance { product: Product::Unlinked, ..Allowance::default() });
    let instructions = target.decode_all(&program.bytes).map(|decoded| decoded.to_string());
    Ok(instructions.filter(|text| text != "s_nop 0" && text != "s_code_end").collect())
}

fn every_form(target: &Target) -> Vec<String> {
    let records = target.catalog().amdgpu().records.entries().filter(|(_, record)| target.has_record(record));
    records.filter_map(|(id, _)| target.example(id)).map(|example| example.text).collect()
}

fn listed(file: &str, target: &Target) -> Result<Vec<String>> {
    let instruction = |line: &str| {
        let hex = line.split('\t').next().unwrap_or_default().split_whitespace();
        let bytes = hex.map(|byte| u8::from_str_radix(byte, 16)).collect::<Result<Vec<_>, _>>()?;
        Ok(target.decode(&bytes).to_string())
    };
    fs::read_to_string(file).with_context(|| format!("cannot read {file}"))?.lines().map(instruction).collect()
}

/// `llvms` are the folders of LLVM's tools. The fastest of them counts.
fn measure(llvms: &[&str], target: &Target, name: &str, mut lines: Vec<String>) -> Result<()> {
    let (folder, gpu) = (tempfile::tempdir()?, target.gpu());
    let folder = folder.path();
    let llvm_mc = format!("llvm-mc -triple=amdgcn -mcpu={gpu}");

    lines.retain(|line| target.try_encode(line).is_some());
    for llvm in llvms {
        fs::write(folder.join("each.s"), lines.join("\n") + "\n")?;
        let errors = String::from_utf8(command(&format!("{llvm}/{llvm_mc} each.s"), folder).output()?.stderr)?;
        let line_number = |error: &str| error.strip_prefix("each.s:")?.split(':').next()?.parse().ok();
        let refused: BTreeSet<usize> = errors.lines().filter_map(line_number).collect();
        lines = (1..).zip(lines).filter(|(number, _)| !refused.contains(number)).map(|(_, line)| line).collect();
    }
    ensure!(!lines.is_empty(), "{name} has no instruction that every assembler takes");
    for (file, count) in [("one", 1), ("all", INSTRUCTIONS)] {
        let source: String = lines.iter().cycle().take(count).flat_map(|line| [line, "\n"]).collect();
        let code = target.encode_program(&source).map_err(|mut errors| errors.remove(0))?.bytes;
        fs::write(folder.join(format!("{file}.s")), source)?;
        fs::write(folder.join(format!("{file}.bin")), code)?;
    }
    let one = fs::read(folder.join("one.bin"))?;
    fs::write(folder.join("one.hex"), Vec::from_iter(one.iter().map(|byte| format!("{byte:#x}"))).join(" "))?;

    print!("| {gpu} | {name} | {} |", lines.len());
    for (runs, ours, theirs) in [
        (5, "encode --format binary all.s", format!("{llvm_mc} -filetype=obj all.s -o all.o")),
        (5, "decode --as binary all.bin", format!("llvm-objdump -d --mcpu={gpu} all.o")),
        (31, "encode --format binary one.s", format!("{llvm_mc} -show-encoding one.s")),
        (31, "decode --as binary one.bin", format!("{llvm_mc} -disassemble one.hex")),
    ] {
        let mut commands = vec![format!("{ISADEX} {ours} --gpu {gpu}")];
        commands.extend(llvms.iter().map(|llvm| format!("{llvm}/{theirs}")));
        let times = race(folder, runs, &commands)?;
        let fastest = times[1..].iter().copied().fold(f64::MAX, f64::min);
        print!(" {:.1} ms, {:.1}× |", times[0], fastest / times[0]);
    }
    println!();
    Ok(())
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let (samples, llvms): (Vec<_>, Vec<_>) = arguments.iter().map(String::as_str).partition(|it| it.contains('='));
    let Some(with_clang) = llvms.first() else {
        eprintln!("usage: cargo bench --bench core -- LLVM_BIN… [GPU=FILE…]");
        return Ok(());
    };
    let target = |gpu| Target::new(&Catalog::embedded(), gpu, &Mode::default());
    println!("| GPU | Input | Lines | Encode | Decode | Encode one | Decode one |\n|---|---|--:|--:|--:|--:|--:|");
    for gpu in GPUS.into_iter().filter(|_| samples.is_empty()) {
        let target = target(gpu)?;
        measure(&llvms, &target, "Compiled kernels", compiled(with_clang, &target)?)?;
        measure(&llvms, &target, "Every form", every_form(&target))?;
    }
    for (gpu, file) in samples.iter().filter_map(|sample| sample.split_once('=')) {
        let target = target(gpu)?;
        measure(&llvms, &target, file, listed(file, &target)?)?;
    }
    Ok(())
}
