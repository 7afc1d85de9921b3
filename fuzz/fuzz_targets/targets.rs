use std::sync::LazyLock;

use isadex::amdgpu::{Mode, Target};
use isadex::catalog::Catalog;

const GPUS: [&str; 10] =
    ["gfx700", "gfx803", "gfx908", "gfx90a", "gfx950", "gfx1030", "gfx1100", "gfx1151", "gfx1201", "gfx1250"];

/// The first byte picks a GPU, and the rest is the input.
pub fn choose(data: &[u8]) -> Option<(&'static Target, &[u8])> {
    static TARGETS: LazyLock<[Target; GPUS.len()]> =
        LazyLock::new(|| GPUS.map(|gpu| Target::new(&Catalog::embedded(), gpu, &Mode::default()).unwrap()));
    let (&choice, rest) = data.split_first()?;
    Some((&TARGETS[usize::from(choice) % GPUS.len()], rest))
}
