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
