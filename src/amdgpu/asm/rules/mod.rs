//! Legality rules: what a line must satisfy beyond each operand being of its class.
//! Each is a small function, and a form keeps only those that can apply to it.

mod image;
mod matrix;
mod memory;
mod pair;
mod scalar_reads;
mod vector;

pub(crate) use image::sizes_fit as image_sizes_fit;

use smallvec::SmallVec;

use crate::amdgpu::chip::Chip;
use crate::amdgpu::isa::draft::{Draft, Rule};
use crate::amdgpu::isa::form::{Field, Form};
use crate::amdgpu::isa::slot::Slot;
use crate::amdgpu::syntax::register::Register;
use crate::catalog::Flag;
use crate::diagnostic::{Code, Diagnostic, Refusal};

/// The rules of a form, in the order that their refusals are most useful.
pub(crate) fn for_form(form: &Form, chip: &Chip) -> SmallVec<[Rule; 4]> {
    let traits = &form.traits;
    let has_field = |slot| form.field(slot).is_some_and(|field| field.is_written);
    let is_vector_alu = form.has(Flag::Valu) && !form.has(Flag::LdsDirect) && !form.has(Flag::Vintrp) || traits.is_vop3;
    let takes_literals = form.fields.iter().filter_map(Field::source).any(|source| source.constants.is_some());
    let is_matrix = form.has(Flag::Mai) && has_field(Slot::Src2);
    let image = form.image.as_ref();
    let rules: [(bool, Rule); _] = [
        (is_vector_alu, scalar_reads::vector_alu_sources),
        (!is_vector_alu && takes_literals, scalar_reads::literals),
        (traits.is_pair, pair::banks),
        (chip.generation < 8 && traits.is_vop3, vector::no_half_float_constant),
        (form.has(Flag::IntegerClamp) && !chip.integer_clamp && has_field(Slot::Clamp), vector::no_integer_clamp),
        (traits.has_selects, vector::selects),
        (chip.gfx1250 && traits.is_packed && !traits.is_wmma, vector::scalar_has_one_half),
        (form.has(Flag::Dpp) && has_field(Slot::Src1), vector::dpp_second_source),
        (form.has(Flag::Sdwa) && form.has(Flag::IndexedSource), vector::indexed_source_is_vgpr),
        (form.has(Flag::Sdwa) && form.has(Flag::Mac), vector::accumulator_is_whole),
        (form.has(Flag::AccumulatorWrite) && !chip.gfx90a, matrix::accumulator_write_source),
        (is_matrix && chip.mfma_inline_constant_bug, matrix::no_constant_accumulator),
        (traits.picks_widths && image.is_none(), matrix::widths_match_types),
        (has_field(Slot::MatrixAScaleFmt) && has_field(Slot::Vdst), matrix::scales_match_types),
        (is_matrix, matrix::no_partial_overlap),
        (image.is_some() && has_field(Slot::Dim), image::has_dimension),
        (image.is_some_and(|image| image.msaa) && has_field(Slot::Dim), image::is_multisampled),
        (image.is_some_and(|image| !image.bvh), image::data_size),
        (image.is_some_and(|image| !image.bvh) && has_field(Slot::Dim), image::address_size),
        (image.is_some_and(|image| image.bvh) && has_field(Slot::A16), image::ray_precision),
        (image.is_some_and(|image| image.atomic || image.no_return && form.has(Flag::Samples)), image::atomic_mask),
        (image.is_some_and(|image| image.gather4), image::gather_mask),
        (form.has(Flag::Tensor) && has_field(Slot::R128), image::tensor_descriptor),
        (traits.is_atomic && has_field(Slot::Cpol), memory::atomic_return),
        (
            form.fields.iter().filter_map(Field::source).any(|source| source.registers.agprs)
                && !form.has(Flag::Mai)
                && !is_vector_alu,
            memory::data_file,
        ),
        (form.fields.iter().filter_map(Field::source).any(|source| source.is_aligned), vector::aligned_tuples),
        (chip.gfx90a && form.has(Flag::Gws) && has_field(Slot::Data0), memory::even_wave_sync_data),
        (
            !chip.gds
                && form.has(Flag::Ds)
                && !form.has(Flag::Gws)
                && !has_field(Slot::Gds)
                && form.pieces_end_with(" gds"),
            memory::no_global_data_share,
        ),
        (
            form.has(Flag::Mubuf) && form.has(Flag::Stores) && !form.has(Flag::Loads) && form.pieces_end_with(" tfe"),
            memory::no_status_for_stores,
        ),
        (chip.generation == 11 && form.has(Flag::CounterWait) && has_field(Slot::Sdst), memory::wait_register_is_null),
    ];
    rules.into_iter().filter(|&(applies, _)| applies).map(|(_, rule)| rule).collect()
}

impl<'a> Draft<'a> {
    /// An operand with the register that it holds, if it holds one.
    fn register_in(&self, slot: Slot) -> Option<(&'a Field, Register)> {
        let field = self.instruction.form.field(slot)?;
        Some((field, self.instruction.register(field)?))
    }

    /// A refusal that points at an operand, or at the mnemonic if the line leaves it out.
    fn refuse_at(&self, code: Code, slot: Slot, message: impl Into<String>) -> Refusal {
        let span = self.instruction.form.field(slot).map_or(self.line.mnemonic.clone(), |field| self.span(field));
        Diagnostic::new(code, span, message)
    }
}
