//! A sentence or two on what each instruction does, composed from the glossaries in `data/glossary`.

mod glossary;
mod matrix;

use std::sync::LazyLock;

use glossary::Glossary;

use crate::gfx::Gfx;
use crate::matrix::Shape;

static AMDGPU: LazyLock<Glossary> = LazyLock::new(|| {
    Glossary::parse(&[
        include_str!("../../data/glossary/types.txt"),
        include_str!("../../data/glossary/scalar.txt"),
        include_str!("../../data/glossary/vector.txt"),
        include_str!("../../data/glossary/memory.txt"),
    ])
});

static PTX: LazyLock<Glossary> = LazyLock::new(|| Glossary::parse(&[include_str!("../../data/glossary/ptx.txt")]));

/// What the PTX instructions that begin with this word, such as `fma`, do.
pub(crate) fn ptx(name: &str) -> Option<String> {
    // No rule of PTX's depends on an AMD GPU.
    PTX.describe(name, Gfx(0))
}

/// What `mnemonic` does on the GPU with this `gfx` name. `None` if the glossary has no rule for the name, as may
/// happen with a catalog made from a later LLVM.
pub(crate) fn amdgpu(mnemonic: &str, gpu: &str) -> Option<String> {
    let gfx = Gfx::of(gpu)?;
    match Shape::of(mnemonic) {
        Some(shape) => matrix::describe(&shape, gfx, &AMDGPU),
        None => AMDGPU.describe(mnemonic, gfx),
    }
}
