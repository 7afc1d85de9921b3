//! Summaries of matrix instructions, whose names hold numbers that no table could list.

use crate::catalog::Gfx;
use crate::catalog::matrix_shape::Shape;

use super::glossary::Glossary;

pub(super) fn describe(shape: &Shape, gfx: Gfx, glossary: &Glossary) -> Option<String> {
    let Shape { m, n, k, blocks, .. } = *shape;
    let [a, b, c, d] = [shape.a, shape.b, shape.c, shape.d].map(|key| glossary.word("matrixtype", key, gfx));
    let (a, b, c, d) = (a?, b?, c?, d?);
    let inputs = if a == b {
        format!("A ({m}×{k}) and B ({k}×{n}) hold {a}s")
    } else {
        format!("A ({m}×{k}) holds {a}s, B ({k}×{n}) {b}s")
    };
    let family = match (gfx < Gfx::GFX10, shape.sparse) {
        (true, false) => "MFMA",
        (true, true) => "SMFMAC",
        (false, false) => "WMMA",
        (false, true) => "SWMMAC",
    };
    let mut text = if shape.sparse {
        format!(
            "Sparse matrix multiply-accumulate across the wave ({family}), D += A × B: {inputs}, and D {d}s. \
             A keeps two of every four values in a row, and an index VGPR says which."
        )
    } else {
        let outputs = if c == d { format!("and C and D {d}s") } else { format!("C {c}s and D {d}s") };
        format!("Matrix multiply-add across the wave ({family}), D = A × B + C: {inputs}, {outputs}.")
    };
    if shape.sparse && c != d {
        text += &format!(" The accumulator is read as {c}s.");
    }
    if blocks > 1 {
        text += &format!(" It computes {blocks} such blocks at once.");
    }
    if let Some(run) = shape.scale_run {
        let kind = if gfx < Gfx::GFX10 { "a power-of-two" } else { "an 8-bit" };
        text += &format!(" Each run of {run} values of A and B has {kind} scale.");
    }
    if shape.has_chosen_formats {
        let [for_a, for_b] = Shape::format_modifiers(gfx);
        text += &format!(" The formats of A and B are chosen by {for_a} and {for_b}.");
    }
    Some(text)
}
