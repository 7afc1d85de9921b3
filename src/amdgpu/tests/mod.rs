//! Tests of the core as a whole. `differential` needs llvm-mc; the rest need nothing.

mod cases;
mod corpus;
mod differential;
mod isa;
mod llvm_mc;
mod properties;
mod quirks;
mod refusals;
mod set_aside;

use super::Mode;
use super::isa::Target;
use super::syntax::hex::as_bytes as hex;
use crate::catalog::Catalog;

/// Each way of encoding that some GPU has: a GPU, then any features. Naming true16 keeps us to llvm-mc's one spelling.
const PROFILES: [&str; 26] = [
    "gfx600",
    "gfx700",
    "gfx803",
    "gfx810",
    "gfx900",
    "gfx906",
    "gfx908",
    "gfx90a",
    "gfx942",
    "gfx950",
    "gfx1010",
    "gfx1013",
    "gfx1030",
    "gfx1030,+wavefrontsize64",
    "gfx1100,+real-true16",
    "gfx1100,+real-true16,+wavefrontsize64",
    "gfx1151,-real-true16",
    "gfx1170,+real-true16",
    "gfx1201,+real-true16",
    "gfx1201,-real-true16",
    "gfx1201,+real-true16,+wavefrontsize64",
    "gfx1250,+real-true16",
    "gfx1250,-real-true16",
    "gfx1251,+real-true16",
    "gfx1310,+real-true16",
    "gfx1310,-real-true16",
];

pub(super) fn target(profile: &str) -> Target {
    let (gpu, features) = profile.split_once(',').unwrap_or((profile, ""));
    Target::new(&Catalog::embedded(), gpu, &Mode::default().with_features(features)).unwrap()
}

fn bytes(hex: &str) -> Vec<u8> {
    hex.split_whitespace().map(|byte| u8::from_str_radix(byte, 16).unwrap()).collect()
}
