//! Times `isadex check` beside llvm-mc on a generated kernel: `cargo bench --bench check -- LLVM_BIN`.
//! Exits with 1 if it is the slower at 50,000 instructions, or takes more than 15 times as long for ten times as many.

use std::path::Path;
use std::process::{Command, ExitCode, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

const RUNS: usize = 5;

/// Loops of 50 instructions, which load, wait and multiply matrices.
fn kernel(instructions: usize) -> String {
    let tile = |turn: usize| {
        let (a, b, sum) = (8 + 8 * (turn % 4), 12 + 8 * (turn % 4), 4 * turn);
        format!(
            "global_load_dwordx4 v[{a}:{}], v0, s[0:1]\nds_read_b128 v[{b}:{}], v1\nv_add_u32 v0, 64, v0\nv_add_u32 v1, 16, v1\n\
             s_waitcnt vmcnt(0) lgkmcnt(0)\nv_mfma_f32_16x16x16_f16 a[{sum}:{}], v[{a}:{}], v[{b}:{}], a[{sum}:{2}]\n",
            a + 3,
            b + 3,
            sum + 3,
            a + 1,
            b + 1
        )
    };
    let body = format!("1:\n{}s_cmp_lg_u32 s4, 0\ns_cbranch_scc1 1b\n", String::from_iter((0..8).map(tile)));
    body.repeat(instructions / 50) + "s_endpgm\n"
}

fn median(program: &Path, arguments: &str, file: &Path) -> Result<Duration> {
    let once = |_| {
        let start = Instant::now();
        let status = Command::new(program).args(arguments.split(' ')).arg(file).stdout(Stdio::null()).status()?;
        ensure!(status.success(), "{} failed", program.display());
        Ok(start.elapsed())
    };
    let mut times = (0..RUNS).map(once).collect::<Result<Vec<_>>>()?;
    times.sort();
    Ok(times[RUNS / 2])
}

fn main() -> Result<ExitCode> {
    let tools = std::env::args().skip(1).find(|it| !it.starts_with('-')).context("name the folder that has llvm-mc")?;
    let isadex = std::env::var("ISADEX").unwrap_or(env!("CARGO_BIN_EXE_isadex").into());
    let (file, mut rows) = (tempfile::NamedTempFile::new()?, Vec::new());
    println!("| Instructions | `isadex check` | `llvm-mc` |\n|--:|--:|--:|");
    for size in [50_000, 500_000] {
        std::fs::write(&file, kernel(size))?;
        let own = median(isadex.as_ref(), "check --gpu gfx942", file.path())?;
        let arguments = "-triple=amdgcn-amd-amdhsa -mcpu=gfx942 -filetype=obj";
        let peer = median(&Path::new(&tools).join("llvm-mc"), arguments, file.path())?;
        println!("| {size} | {} ms | {} ms |", own.as_millis(), peer.as_millis());
        rows.push((own, peer));
    }
    Ok(if rows[0].0 < rows[0].1 && rows[1].0 <= 15 * rows[0].0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
