//! What a matrix instruction's name says: dimensions, blocks and element types.

use super::Gfx;

/// The dimensions and types of `D = A × B + C`, where A is `m × k` and B is `k × n`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape<'a> {
    pub m: u32,
    pub n: u32,
    pub k: u32,
    /// Independent products that one instruction computes.
    pub blocks: u32,
    /// A keeps two of every four elements along `k`, and C is D's old value.
    pub sparse: bool,
    /// How many elements along `k` share a scale factor, where A and B come with those.
    pub scale_run: Option<u32>,
    /// A and B are named as [`Shape::CHOSEN_TYPE`], whatever has since been put in its place.
    pub has_chosen_formats: bool,
    pub a: &'a str,
    pub b: &'a str,
    pub c: &'a str,
    pub d: &'a str,
}

impl<'a> Shape<'a> {
    /// The type of inputs whose format a field of the instruction chooses.
    pub const CHOSEN_TYPE: &'static str = "f8f6f4";

    /// Reads an MFMA, SMFMAC, WMMA or SWMMAC mnemonic.
    pub fn of(mnemonic: &'a str) -> Option<Self> {
        let (family, rest) = mnemonic.strip_prefix("v_")?.split_once('_')?;
        let sparse = match family {
            "mfma" | "wmma" => false,
            "smfmac" | "swmmac" => true,
            _ => return None,
        };
        let (scale_run, rest) = match rest.split_once('_')? {
            ("scale", rest) => (Some(32), rest),
            ("scale16", rest) => (Some(16), rest),
            _ => (None, rest),
        };
        let (output, rest) = rest.split_once('_')?;
        let (m, rest) = number(rest)?;
        let (n, rest) = number(rest.strip_prefix('x')?)?;
        let (k, rest) = number(rest.strip_prefix('x')?)?;
        let (blocks, inputs) = match rest.strip_prefix('_') {
            Some(rest) => {
                number(rest).and_then(|(blocks, rest)| Some((blocks, rest.strip_prefix("b_")?))).unwrap_or((1, rest))
            }
            None => (implied_blocks(m, k, rest)?, rest.trim_end_matches("_1k")),
        };
        let (a, b) = inputs.split_once('_').unwrap_or((inputs, inputs));
        let (d, c) = if output == "bf16f32" { ("bf16", "f32") } else { (output, output) };
        Some(Self { m, n, k, blocks, sparse, scale_run, has_chosen_formats: a == Self::CHOSEN_TYPE, a, b, c, d })
    }

    /// The modifiers that choose the formats of A and B, for inputs of [`Shape::CHOSEN_TYPE`].
    pub fn format_modifiers(gfx: Gfx) -> [&'static str; 2] {
        if gfx < Gfx::GFX10 { ["cbsz", "blgp"] } else { ["matrix_a_fmt", "matrix_b_fmt"] }
    }
}

/// The width of an element type, as names spell it.
pub(crate) fn bits_of(element: &str) -> Option<u32> {
    Some(match element {
        "f64" => 64,
        "f32" | "i32" | "xf32" => 32,
        "f16" | "bf16" => 16,
        "i8" | "iu8" | "fp8" | "bf8" => 8,
        "fp6" | "bf6" => 6,
        "iu4" | "fp4" | "f4" => 4,
        _ => return None,
    })
}

/// Names before gfx942 leave the blocks out: they are as many as it takes to fill 64 lanes with A.
fn implied_blocks(m: u32, k: u32, input: &str) -> Option<u32> {
    let elements_per_lane = match input {
        "f32" | "f64" => 1,
        "bf16" | "xf32" => 2,
        "f16" | "i8" | "bf16_1k" => 4,
        _ => return None,
    };
    Some((64 * elements_per_lane / (m * k)).max(1))
}

fn number(text: &str) -> Option<(u32, &str)> {
    let (digits, rest) = text.split_at(text.find(|c: char| !c.is_ascii_digit())?);
    Some((digits.parse::<std::num::NonZeroU8>().ok()?.get().into(), rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_old_and_new_names_alike() {
        assert_eq!(Shape::of("v_mfma_f32_32x32x4bf16_1k"), Shape::of("v_mfma_f32_32x32x4_2b_bf16"));
        assert_eq!(Shape::of("v_mfma_f32_32x32x4bf16").unwrap().blocks, 1);
        assert_eq!(Shape::of("v_mfma_f64_4x4x4f64").unwrap().blocks, 4);
        let mixed = Shape::of("v_smfmac_f32_16x16x64_bf8_fp8").unwrap();
        assert_eq!((mixed.k, mixed.a, mixed.b, mixed.sparse), (64, "bf8", "fp8", true));
        let scaled = Shape::of("v_wmma_scale16_f32_32x16x128_f4").unwrap();
        assert_eq!((scaled.m, scaled.a, scaled.d, scaled.scale_run), (32, "f4", "f32", Some(16)));
    }

    #[test]
    fn refuses_other_names() {
        for name in [
            "v_add_f32",
            "v_mfma_ld_scale_b32",
            "v_wmma_ld_scale16_paired_b64",
            "v_mfma_f32_0x0x0f32",
            "v_wmma_f32_16x16",
        ] {
            assert_eq!(Shape::of(name), None, "{name}");
        }
    }
}
