//! A sentence or two on what each instruction does, composed from the glossaries in `data/glossary`.

mod glossary;
mod matrix;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use crate::catalog::matrix_shape::Shape;
use crate::catalog::{Catalog, Gfx, GpuSet, MnemonicId};

use super::merge;
use glossary::Glossary;

/// Shown for a name that no rule matches, as a catalog made from a later LLVM may have.
pub(super) const UNKNOWN: &str = "No summary has been written for this instruction.";

static AMDGPU: LazyLock<Glossary> = LazyLock::new(|| {
    Glossary::parse(&[
        include_str!("../../../data/glossary/types.txt"),
        include_str!("../../../data/glossary/scalar.txt"),
        include_str!("../../../data/glossary/vector.txt"),
        include_str!("../../../data/glossary/memory.txt"),
    ])
});

static PTX: LazyLock<Glossary> = LazyLock::new(|| Glossary::parse(&[include_str!("../../../data/glossary/ptx.txt")]));

/// What an AMDGPU mnemonic does on the GPU with this `gfx` name. Without a GPU that has it, the newest that does.
pub fn of(catalog: &Catalog, mnemonic: &str, gpu: Option<&str>) -> String {
    let isa = catalog.amdgpu();
    let gpus = isa.mnemonic_named(mnemonic).map(|id| isa.gpus_with(id)).unwrap_or_default();
    let names = gpus.iter().map(|id| isa.gpus[id].name.as_str());
    let gpu = names.clone().find(|name| Some(*name) == gpu).or_else(|| names.max_by_key(|name| Gfx::of(name)));
    gpu.and_then(|gpu| amdgpu(mnemonic, gpu)).unwrap_or_else(|| UNKNOWN.to_owned())
}

/// Each summary that a mnemonic has, with its GPUs, oldest first.
pub fn meanings(catalog: &Catalog, mnemonic: MnemonicId) -> Vec<(String, GpuSet)> {
    let isa = catalog.amdgpu();
    let mut meanings: Vec<(String, GpuSet)> = Vec::new();
    // A matrix instruction's summary is code, which may tell any two GPUs apart.
    let (name, is_matrix) = (isa.name(mnemonic), Shape::of(isa.name(mnemonic)).is_some());
    let band = |gpu| Gfx::of(&isa.gpus[gpu].name).map(|gfx| if is_matrix { gfx.0.into() } else { AMDGPU.band(gfx) });
    let mut bands = merge(isa.gpus_with(mnemonic).iter().map(|gpu| (band(gpu), GpuSet::from_iter([gpu]))));
    bands.sort_by_key(|(_, gpus)| gpus.iter().next());
    for (_, alike) in bands {
        let Some(text) = alike.iter().next().and_then(|gpu| amdgpu(name, &isa.gpus[gpu].name)) else { continue };
        match meanings.iter_mut().find(|(known, _)| *known == text) {
            Some((_, gpus)) => *gpus = *gpus | alike,
            None => meanings.push((text, alike)),
        }
    }
    meanings
}

/// What the glossary says of `mnemonic` on the GPU with this `gfx` name.
pub fn amdgpu(mnemonic: &str, gpu: &str) -> Option<String> {
    let gfx = Gfx::of(gpu)?;
    match Shape::of(mnemonic) {
        Some(shape) => matrix::describe(&shape, gfx, &AMDGPU),
        None => AMDGPU.describe(mnemonic, gfx),
    }
}

/// What the PTX instructions that begin with this word, such as `fma`, do.
pub fn ptx(name: &str) -> Option<String> {
    // No rule of PTX's depends on an AMD GPU.
    PTX.describe(name, Gfx(0))
}
