//! The type that the hardware reads a source as. LLVM's type only decides which constants it takes and how they
//! are spelled, and `data/operand-types.tsv` lists where the two differ.

use std::sync::LazyLock;

use crate::amdgpu::isa::form::{Field, Form};
use crate::amdgpu::syntax::constant;
use crate::catalog::{ValueType, data_rows, fits_pattern};

const OPERAND_TYPES: &str = include_str!("../../../../data/operand-types.tsv");

pub(crate) struct SourceType {
    pub value_type: ValueType,
    pub words: &'static str,
}

impl SourceType {
    pub fn of(form: &Form, field: &Field, in_llvm: ValueType) -> Self {
        static ROWS: LazyLock<Vec<[&str; 4]>> = LazyLock::new(|| data_rows(OPERAND_TYPES).collect());
        let row = ROWS.iter().copied().find(|[instructions, operands, _, _]| {
            operands.split(' ').any(|operand| operand == field.name)
                && instructions.split(' ').any(|pattern| fits_pattern(pattern, &form.mnemonic))
        });
        let (value_type, words) = row.map_or((in_llvm, ""), |[_, _, name, words]| (value_type(name), words));
        Self { value_type, words: if words.is_empty() { constant::type_name(value_type) } else { words } }
    }
}

fn value_type(name: &str) -> ValueType {
    match name {
        "i16" => ValueType::I16,
        "f16" => ValueType::F16,
        "bf16" => ValueType::Bf16,
        "i32" => ValueType::I32,
        "f32" => ValueType::F32,
        "i64" => ValueType::I64,
        "f64" => ValueType::F64,
        "2i16" => ValueType::V2I16,
        "2f16" => ValueType::V2F16,
        _ => unreachable!("operand-types.tsv has a type named {name}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::amdgpu::Mode;
    use crate::amdgpu::isa::Target;
    use crate::catalog::Catalog;

    #[test]
    fn every_pattern_names_an_instruction_and_every_row_a_type_and_a_source() {
        let catalog = Catalog::embedded();
        for [instructions, _, name, _, source] in data_rows(OPERAND_TYPES) {
            for pattern in instructions.split(' ') {
                assert!(
                    catalog.amdgpu().mnemonics.iter().any(|mnemonic| fits_pattern(pattern, &mnemonic.name)),
                    "{pattern}"
                );
            }
            assert!(!constant::type_name(value_type(name)).is_empty() && !source.is_empty(), "{instructions}");
        }
    }

    #[test]
    fn a_source_is_read_as_the_manual_says() {
        let catalog = Catalog::embedded();
        for (gpu, line, operand, words) in [
            ("gfx942", "v_mfma_f32_16x16x16_f16 v[0:3], v[4:5], v[6:7], 1.0", "src2", "C, of 32-bit floats"),
            ("gfx908", "v_mfma_i32_32x32x8i8 a[0:15], v0, v1, a[0:15]", "src2", "C, of 32-bit integers"),
            ("gfx1100", "v_wmma_f16_16x16x16_f16 v[0:7], v[8:15], v[16:23], 1.0", "src2", "C, of 16-bit floats"),
            ("gfx1201", "v_wmma_bf16_16x16x16_bf16 v[0:3], v[4:7], v[8:11], v[0:3]", "src2", "C, of bfloat16s"),
            ("gfx1201", "s_ceil_f32 s0, s1", "src0", "as a 32-bit float"),
            ("gfx1201", "s_cmp_lt_f16 s0, s1", "src1", "as a 16-bit float"),
            ("gfx1201", "v_mad_u32_u24 v0, v1, v2, v3", "src1", "as a 24-bit integer"),
            ("gfx1201", "v_mad_u32_u24 v0, v1, v2, v3", "src2", "as a 32-bit integer"),
        ] {
            let target = Target::new(&catalog, gpu, &Mode::default()).unwrap();
            let form = target.form(target.encode(line).unwrap().record());
            let field = form.field_named(operand).unwrap();
            let found = SourceType::of(form, field, field.source().unwrap().constants.unwrap().value_type).words;
            assert!(format!("as {found}").ends_with(words), "{line}: {found}");
        }
    }
}
