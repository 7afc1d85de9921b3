//! Which lane, register and bits hold each element of a matrix instruction's operands.

mod layout;
mod rules;

use crate::catalog::Gfx;
pub use crate::catalog::matrix_shape::Shape;
use crate::catalog::matrix_shape::bits_of;
use layout::Axis;
pub use layout::{Layout, Place};
use rules::{Family, Input};

/// The layouts of an instruction's operands.
pub struct Layouts {
    pub a: Layout,
    pub b: Layout,
    /// `None` where C is laid out as D.
    pub c: Option<Layout>,
    pub d: Layout,
}

impl Layouts {
    /// `None` when the layout is not known. `shape` is that of an instruction which the GPU has, with
    /// [`Shape::CHOSEN_TYPE`] replaced by the formats in use.
    pub fn of(shape: &Shape, gfx: Gfx, wave: u32) -> Option<Self> {
        let family = Family::of(gfx, wave)?;
        let (rows, columns) = (Axis::Row, Axis::Column);
        let a = Input { outer: rows, width: shape.m, k: columns, bits: bits_of(shape.a)?, sparse: shape.sparse };
        let b = Input { outer: columns, width: shape.n, k: rows, bits: bits_of(shape.b)?, sparse: false };
        // LLVM lets gfx1250 have RDNA4's narrower sparse shapes too. The CDNA5 manual has none of them.
        if family == Family::Cdna5 && shape.sparse && shape.k * b.bits != 1024 {
            return None;
        }
        let (c, d) = (bits_of(shape.c)?, bits_of(shape.d)?);
        let c = (c != d).then(|| family.output(shape, c));
        Some(Self { a: family.input(shape, a), b: family.input(shape, b), c, d: family.output(shape, d) })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::catalog::Catalog;

    fn layouts(mnemonic: &str, gpu: &str, wave: u32) -> Option<Layouts> {
        Layouts::of(&Shape::of(mnemonic).unwrap(), Gfx::of(gpu).unwrap(), wave)
    }

    /// LLVM's operand widths are a check that owes nothing to the rules, and it covers gfx950 and CDNA5.
    #[test]
    fn every_layout_fills_the_registers_that_llvm_gives_its_operand() {
        let catalog = Catalog::embedded();
        let isa = catalog.amdgpu();
        let mut checked = BTreeSet::new();
        for (id, record) in isa.records.entries() {
            let (name, origin) = (isa.name(record.mnemonic), &catalog.origins().of(id).name);
            let (Some(mut shape), Some(gpu)) = (Shape::of(name), isa.gpus_of(record).iter().next()) else { continue };
            if shape.a == Shape::CHOSEN_TYPE {
                let widths = origin
                    .split('_')
                    .filter_map(|part| ["fp8", "fp6", "fp4"].into_iter().find(|f| f.replace('p', "") == part));
                [shape.a, shape.b] = widths.collect::<Vec<_>>().try_into().unwrap();
            }
            let wave = if origin.contains("_w32") { 32 } else { 64 };
            let Some(Layouts { a, b, c, d }) = Layouts::of(&shape, Gfx::of(&isa.gpus[gpu].name).unwrap(), wave) else {
                continue;
            };
            let c = c.unwrap_or_else(|| d.clone());
            let outputs = if shape.sparse { vec![("vdst", c)] } else { vec![("src2", c), ("vdst", d)] };
            for (operand, layout) in [("src0", a), ("src1", b)].into_iter().chain(outputs) {
                let class = isa.operands_of(record).find(|candidate| candidate.name == operand).unwrap().registers;
                assert_eq!(
                    layout.registers() * 32,
                    u32::from(isa.register_classes[class.unwrap()].bits),
                    "{origin} {operand}"
                );
                let places = layout.places();
                let distinct: BTreeSet<_> =
                    places.iter().map(|place| (place.lane, place.register, place.low_bit)).collect();
                let sharers = if shape.sparse && operand == "src0" { 4 } else { 1 };
                assert_eq!(distinct.len() * sharers, places.len(), "{origin} {operand}: elements collide");
                assert!(places.iter().all(|place| place.lane < wave), "{origin} {operand}");
            }
            checked.insert(name);
        }
        assert_eq!(checked.len(), 95 + 24 + 44, "those that AMD's calculator knows, gfx950's and CDNA5's");
    }

    #[test]
    fn formulas_leave_out_what_does_nothing() {
        let d = layouts("v_mfma_f32_32x32x8_f16", "gfx942", 64).unwrap().d;
        assert_eq!(d.place_formulas("i", "j")[..2], ["lane = j + 32 * (i / 4 % 2);", "item = i % 4 + 4 * (i / 8);"]);
        assert_eq!(d.index_formulas("i", "j"), ["i = item % 4 + 4 * (lane / 32) + 8 * (item / 4);", "j = lane % 32;"]);
    }

    /// The lane, register and low bit of an element.
    fn place(layout: &Layout, row: u32, column: u32) -> (u32, u32, u32) {
        let place = layout.places().into_iter().find(|place| (place.row, place.column) == (row, column)).unwrap();
        (place.lane, place.register, place.low_bit)
    }

    /// From the tables in sections 7.12.2 to 7.12.6 of the CDNA5 manual, and 7.5.1.3 of CDNA4's.
    #[test]
    fn inputs_lie_where_the_manuals_put_them() {
        let cdna5 = [
            ("v_wmma_f32_16x16x4_f32", "", [(1, 0, 1, 0), (2, 16, 0, 0), (3, 16, 1, 0)]),
            ("v_wmma_f32_16x16x32_f16", "", [(7, 0, 3, 16), (8, 16, 0, 0), (24, 16, 4, 0)]),
            ("v_wmma_i32_16x16x64_iu8", "", [(11, 16, 0, 24), (20, 0, 3, 0), (40, 16, 4, 0)]),
            ("v_wmma_f16_16x16x128_fp8_bf8", "", [(8, 16, 0, 0), (64, 0, 8, 0), (127, 16, 15, 24)]),
            ("v_wmma_scale_f32_16x16x128_f8f6f4", "fp8", [(12, 0, 3, 0), (48, 16, 4, 0), (96, 0, 12, 0)]),
            ("v_wmma_f32_16x16x128_f8f6f4", "bf8", [(8, 0, 2, 0), (16, 16, 0, 0), (80, 16, 8, 0)]),
            ("v_wmma_scale16_f32_16x16x128_f8f6f4", "fp6", [(31, 0, 5, 26), (32, 16, 0, 0), (96, 16, 6, 0)]),
            ("v_wmma_scale_f32_16x16x128_f8f6f4", "fp4", [(7, 0, 0, 28), (40, 16, 1, 0), (64, 0, 4, 0)]),
            ("v_wmma_f32_32x16x128_f4", "", [(24, 0, 3, 0), (56, 16, 3, 0), (96, 16, 4, 0)]),
            ("v_swmmac_f32_16x16x64_f16", "", [(15, 0, 7, 16), (18, 16, 1, 0), (48, 16, 8, 0)]),
            ("v_swmmac_i32_16x16x128_iu8", "", [(28, 16, 3, 0), (44, 0, 7, 0), (64, 0, 8, 0)]),
        ];
        let cdna4 = [
            ("v_smfmac_f32_16x16x64_bf16", "", [(8, 16, 0, 0), (32, 0, 4, 0), (63, 48, 7, 16)]),
            ("v_smfmac_f32_32x32x32_f16", "", [(8, 32, 0, 0), (16, 0, 4, 0), (30, 32, 7, 0)]),
            ("v_smfmac_i32_16x16x128_i8", "", [(16, 16, 0, 0), (64, 0, 4, 0), (124, 48, 7, 0)]),
            ("v_smfmac_i32_32x32x64_i8", "", [(16, 32, 0, 0), (32, 0, 4, 0), (60, 32, 7, 0)]),
            ("v_mfma_i32_32x32x32_i8", "", [(12, 0, 3, 0), (16, 32, 0, 0), (29, 32, 3, 8)]),
        ];
        let cases = cdna5.map(|case| ("gfx1250", 32, case)).into_iter().chain(cdna4.map(|case| ("gfx950", 64, case)));
        for (gpu, wave, (name, format, places)) in cases {
            let named = Shape::of(name).unwrap();
            let shape = if format.is_empty() { named } else { Shape { a: format, b: format, ..named } };
            let Layouts { a, b, .. } = Layouts::of(&shape, Gfx::of(gpu).unwrap(), wave).unwrap();
            for (k, lane, register, low_bit) in places {
                assert_eq!(place(&b, k, 5), (lane + 5, register, low_bit), "{name}: B[{k}][5]");
                assert!(shape.sparse || place(&a, 5, k) == place(&b, k, 5), "{name}: A[5][{k}]");
            }
        }
    }

    #[test]
    fn results_and_tall_and_sparse_inputs_lie_where_the_cdna5_manual_puts_them() {
        let mixed = layouts("v_wmma_bf16f32_16x16x32_bf16", "gfx1250", 32).unwrap();
        assert_eq!((place(&mixed.c.unwrap(), 11, 2), place(&mixed.d, 11, 2)), ((18, 3, 0), (18, 1, 16)));
        let tall = layouts("v_wmma_scale_f32_32x16x128_f4", "gfx1251", 32).unwrap();
        assert_eq!((place(&tall.a, 17, 32), place(&tall.d, 25, 3)), ((17, 8, 0), (19, 9, 0)));
        // Columns 16 to 19 are the packed columns 8 and 9, and 32 to 35 are 16 and 17.
        let sparse = layouts("v_swmmac_f16_16x16x64_f16", "gfx1250", 32).unwrap().a;
        assert_eq!([16, 19, 32].map(|k| place(&sparse, 1, k)), [(17, 0, 0), (17, 0, 0), (1, 4, 0)]);
    }

    #[test]
    fn no_layout_is_made_up_for_a_gpu_without_rules() {
        for gpu in ["gfx1170", "gfx1172", "gfx11-7-generic", "gfx1310"] {
            assert!(layouts("v_wmma_f32_16x16x16_f16", gpu, 32).is_none(), "{gpu}");
        }
        assert!(layouts("v_swmmac_f32_16x16x32_f16", "gfx1250", 32).is_none());
    }
}
