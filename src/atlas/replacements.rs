//! What does an instruction's work on a GPU that lacks it. `data/replacements.tsv` has the relations.

use std::sync::{LazyLock, OnceLock};

use super::Atlas;
use crate::catalog::matrix_shape::Shape;
use crate::catalog::{GpuId, MnemonicId, data_rows};

const MOST_MATRIX_SHAPES: usize = 3;
const MATRIX_DIFFERENCE: &str = "Compare the shapes and types: the elements lie in other lanes and registers.";

/// Instructions, replacements, what differs, and whether that is said of a renamed instruction.
type Row = [&'static str; 4];

#[derive(Debug, PartialEq, Eq)]
pub struct Replacement {
    /// Never empty.
    pub instructions: Vec<MnemonicId>,
    /// Whether it is the same operation under another name.
    pub is_renamed: bool,
    /// Model-written. Only a renamed instruction can have none.
    pub difference: Option<&'static str>,
}

/// What may replace one instruction, whatever the GPU.
#[derive(Clone)]
pub(super) struct Candidates {
    rows: Vec<(Vec<MnemonicId>, &'static Row)>,
    /// The likest first.
    matrix: Vec<MnemonicId>,
}

/// The text that each `*` of a pattern stands for, if the name fits.
fn captures<'a>(pattern: &str, name: &'a str) -> Option<Vec<&'a str>> {
    let Some((start, pattern)) = pattern.split_once('*') else { return (pattern == name).then(Vec::new) };
    let rest = name.strip_prefix(start)?;
    (0..=rest.len()).find_map(|end| captures(pattern, &rest[end..]).map(|later| [vec![&rest[..end]], later].concat()))
}

fn filled(pattern: &str, captures: &[&str]) -> String {
    let stars = captures.iter().take(pattern.matches('*').count()).chain(&[""]);
    pattern.split('*').zip(stars).flat_map(|(text, star)| [text, star]).collect()
}

/// Whether a matrix instruction with inputs of type `offered` can multiply those of type `wanted`.
fn takes(offered: &str, wanted: &str) -> bool {
    let alike = [("iu8", "i8"), ("i8", "iu8"), ("f32", "xf32"), (Shape::CHOSEN_TYPE, "f4")];
    offered == wanted || alike.contains(&(offered, wanted))
}

fn rows() -> &'static [Row] {
    static ROWS: LazyLock<Vec<Row>> =
        LazyLock::new(|| data_rows(include_str!("../../data/replacements.tsv")).collect());
    &ROWS
}

impl Atlas {
    fn candidates(&self, mnemonic: MnemonicId) -> &Candidates {
        let (isa, name) = (self.isa(), self.isa().name(mnemonic));
        let row = |row @ [patterns, replacements, ..]: &'static Row| {
            let captures = patterns.split(' ').find_map(|pattern| captures(pattern, name))?;
            let named = replacements.split(' ').filter_map(|pattern| isa.mnemonic_named(&filled(pattern, &captures)));
            Some((named.filter(|&other| other != mnemonic).collect(), row))
        };
        let all = self.tables.replacements.get_or_init(|| vec![OnceLock::new(); isa.mnemonics.len()]);
        all[mnemonic.index()].get_or_init(|| Candidates {
            rows: rows().iter().filter_map(row).collect(),
            matrix: Shape::of(name).map(|shape| self.matrix_instructions_like(shape)).unwrap_or_default(),
        })
    }

    fn matrix_instructions_like(&self, own: Shape) -> Vec<MnemonicId> {
        let shapes = self.instructions().filter_map(|id| Some((id, Shape::of(self.isa().name(id))?)));
        let mut alike: Vec<_> =
            shapes.filter(|(_, it)| it.sparse == own.sparse && takes(it.a, own.a) && takes(it.b, own.b)).collect();
        let scaled = |shape: &Shape| shape.scale_run.is_some();
        alike.sort_by_key(|(_, it)| {
            let size = (it.m.abs_diff(own.m) + it.n.abs_diff(own.n), it.k.abs_diff(own.k));
            (it.d != own.d, scaled(it) != scaled(&own), it.blocks != own.blocks, size)
        });
        alike.into_iter().map(|(id, _)| id).collect()
    }

    /// What does on `to` the work that `mnemonic` does on `from`, or `None` if nothing is known to.
    pub fn replacement(&self, mnemonic: MnemonicId, from: GpuId, to: GpuId) -> Option<Replacement> {
        let candidates = self.candidates(mnemonic);
        let name_there = |&id: &MnemonicId| match self.has(to, id) {
            true => Some(id),
            false => self.counterpart(id, self.nearest_gpu(self.isa().gpus_with(id), Some(to))?, to),
        };
        let renamed = self.counterpart(mnemonic, from, to);
        let rows = candidates.rows.iter().filter(|(_, row)| row[3].is_empty() == renamed.is_none());
        let mut rows = rows.map(|(named, row)| (Vec::from_iter(named.iter().filter_map(name_there)), row[2]));
        if let Some(renamed) = renamed {
            let difference = rows.find(|(there, _)| there.contains(&renamed)).map(|(_, words)| words);
            return Some(Replacement { instructions: vec![renamed], is_renamed: true, difference });
        }
        let matrix = candidates.matrix.iter().copied().filter(|&id| self.has(to, id)).take(MOST_MATRIX_SHAPES);
        let (instructions, words) =
            rows.chain([(matrix.collect(), MATRIX_DIFFERENCE)]).find(|row| !row.0.is_empty())?;
        Some(Replacement { instructions, is_renamed: false, difference: Some(words) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::Catalog;

    #[test]
    fn a_lacking_instruction_leads_to_what_does_its_work() {
        let atlas = Atlas::new(Catalog::embedded());
        let isa = atlas.isa();
        for (name, gpu, expected, says) in [
            ("ds_read_b32", "gfx1100", "ds_load_b32", ""),
            ("v_mac_f32", "gfx1030", "v_fmac_f32", "fused"),
            ("v_mad_legacy_f32", "gfx1100", "v_fma_dx9_zero_f32", "fused"),
            ("ds_cmpst_rtn_b32", "gfx1100", "ds_cmpstore_rtn_b32", "Swap"),
            ("s_barrier", "gfx1201", "s_barrier_signal s_barrier_wait", "split"),
            ("s_wait_storecnt", "gfx1100", "s_waitcnt_vscnt", "SGPR"),
            ("s_wait_storecnt", "gfx942", "s_waitcnt", "vmcnt"),
            ("global_load_b128", "gfx803", "flat_load_dwordx4", "flat"),
            ("global_load_lds_dword", "gfx90a", "global_load_dword", "`lds` modifier"),
            ("global_atomic_add_f64", "gfx1100", "global_atomic_cmpswap_b64", "loop"),
            ("v_add_nc_u32", "gfx803", "v_add_u32", "carry"),
            ("v_add_nc_u32", "gfx900", "v_add_u32", ""),
            ("v_mad_legacy_i16", "gfx803", "v_mad_i16", ""),
            ("v_mad_legacy_i16", "gfx1030", "v_mad_i16", "other half"),
            ("v_max_f32", "gfx1201", "v_max_num_f32", "NaN"),
            ("v_mfma_f32_32x32x8_f16", "gfx1100", "v_wmma_f32_16x16x16_f16 v_wmma_f16_16x16x16_f16", "shapes"),
            ("v_mfma_f64_16x16x4_f64", "gfx1100", "", ""),
            ("image_sample", "gfx942", "", ""),
        ] {
            let (id, to) = (isa.mnemonic_named(name).unwrap(), isa.resolve_gpu(gpu).unwrap());
            let found = atlas.replacement(id, atlas.nearest_gpu(isa.gpus_with(id), Some(to)).unwrap(), to);
            let names = Vec::from_iter(found.iter().flat_map(|it| &it.instructions).map(|&id| isa.name(id)));
            let difference = found.and_then(|it| it.difference).unwrap_or_default();
            assert_eq!(names.join(" "), expected, "{name} on {gpu}");
            assert!(difference.contains(says) && difference.is_empty() == says.is_empty(), "{name}: {difference}");
        }
    }

    #[test]
    fn every_row_applies_to_some_instruction() {
        let atlas = Atlas::new(Catalog::embedded());
        let gpus = Vec::from_iter(atlas.architectures().iter().map(|it| it.representative));
        let mut unused = Vec::from_iter(rows());
        for (id, &to) in atlas.instructions().flat_map(|id| gpus.iter().map(move |gpu| (id, gpu))) {
            let from = atlas.nearest_gpu(atlas.isa().gpus_with(id), Some(to)).unwrap();
            let words = (from != to).then(|| atlas.replacement(id, from, to)?.difference).flatten();
            unused.retain(|row| words.is_none_or(|words| !std::ptr::eq(words, row[2])));
        }
        assert_eq!(unused, [&[""; 4]; 0]);
    }
}
