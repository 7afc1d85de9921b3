//! Which lane, register and bits hold each element of a matrix instruction's operands.

mod layout;
mod rules;
mod shape;

use layout::Axis;
pub(crate) use layout::{Layout, Place};
use rules::{Family, Input};
pub(crate) use shape::Shape;
use shape::bits_of;

use crate::gfx::Gfx;

/// The layouts of an instruction's operands. C is laid out as D.
pub(crate) struct Layouts {
    pub a: Layout,
    pub b: Layout,
    pub d: Layout,
}

impl Layouts {
    /// `None` when the layout is not known. `shape` is that of an instruction which the GPU has, with
    /// [`Shape::CHOSEN_TYPE`] replaced by the formats in use.
    pub(crate) fn of(shape: &Shape, gfx: Gfx, wave: u32) -> Option<Self> {
        let family = Family::of(gfx, wave)?;
        let (rows, columns) = (Axis::Row, Axis::Column);
        let a = Input { outer: rows, width: shape.m, k: columns, bits: bits_of(shape.a)?, sparse: shape.sparse };
        let b = Input { outer: columns, width: shape.n, k: rows, bits: bits_of(shape.b)?, sparse: false };
        Some(Self { a: family.input(shape, a), b: family.input(shape, b), d: family.output(shape, bits_of(shape.d)?) })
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

    /// LLVM's operand widths are a check that owes nothing to the rules, and it covers gfx950.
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
            let Some(Layouts { a, b, d }) = Layouts::of(&shape, Gfx::of(&isa.gpus[gpu].name).unwrap(), wave) else {
                continue;
            };
            for (operand, layout) in [("src0", a), ("src1", b), ("vdst", d)] {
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
        assert_eq!(checked.len(), 95 + 24, "the names that AMD's calculator knows, and those that gfx950 added");
    }

    #[test]
    fn formulas_leave_out_what_does_nothing() {
        let d = layouts("v_mfma_f32_32x32x8_f16", "gfx942", 64).unwrap().d;
        assert_eq!(d.place_formulas("i", "j")[..2], ["lane = j + 32 * (i / 4 % 2);", "item = i % 4 + 4 * (i / 8);"]);
        assert_eq!(d.index_formulas("i", "j"), ["i = item % 4 + 4 * (lane / 32) + 8 * (item / 4);", "j = lane % 32;"]);
    }

    #[test]
    fn no_layout_is_made_up_for_a_gpu_without_rules() {
        assert!(layouts("v_wmma_f32_16x16x32_f16", "gfx1250", 32).is_none());
    }
}
