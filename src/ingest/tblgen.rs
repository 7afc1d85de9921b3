//! Runs llvm-tblgen on an llvm-project tree.

use std::io::ErrorKind;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use super::progress::step;

/// Target, action and output file. The quick runs come first, so that a wrong tree or tool fails early.
const RUNS: [(&str, &str, &str); 3] = [
    ("NVPTX", "-dump-json", "NVPTX.json"),
    ("AMDGPU", "-gen-asm-matcher", "AMDGPUGenAsmMatcher.inc"),
    ("AMDGPU", "-dump-json", "AMDGPU.json"),
];

pub(super) fn dump(tree: &Path, tblgen: &Path, dumps: &Path) -> Result<()> {
    let folder_of = |target: &str| tree.join("llvm/lib/Target").join(target);
    let root_of = |target: &str| folder_of(target).join(format!("{target}.td"));
    for root in RUNS.map(|(target, ..)| root_of(target)) {
        ensure!(root.is_file(), "{} is not an llvm-project tree: {} is missing", tree.display(), root.display());
    }
    match Command::new(tblgen).arg("--version").output() {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            bail!(
                "cannot find {}: install the llvm-tblgen of the tree's release, or name it with --tblgen",
                tblgen.display()
            )
        }
        outcome => outcome.with_context(|| format!("cannot run {}", tblgen.display()))?,
    };
    eprintln!(
        "warning: llvm-tblgen needs about 17 GB of memory and two minutes for AMDGPU's records.\n\
         On a smaller machine, make the dumps elsewhere and use --dumps."
    );
    for (target, action, file) in RUNS {
        step(format!("Running llvm-tblgen {action} on {target}.td"), || {
            let mut command = Command::new(tblgen);
            command.arg(action).arg("-I").arg(tree.join("llvm/include")).arg("-I").arg(folder_of(target));
            let output = command.arg(root_of(target)).arg("-o").arg(dumps.join(file)).output()?;
            if output.status.success() {
                return Ok(());
            }
            let cause = match output.status.code() {
                Some(_) => "the tool and the tree must be of the same LLVM release",
                None => "it may have run out of memory",
            };
            let said: Vec<_> = String::from_utf8_lossy(&output.stderr).lines().take(8).map(str::to_owned).collect();
            let root = root_of(target);
            bail!("{} failed on {} ({}): {cause}\n{}", tblgen.display(), root.display(), output.status, said.join("\n"))
        })?;
    }
    Ok(())
}
