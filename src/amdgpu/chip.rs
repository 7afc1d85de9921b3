//! The few facts about a GPU and its mode that operand kinds and rules ask for.

use std::sync::OnceLock;

use crate::catalog::{Amdgpu, FeatureSet, Gfx, GpuId};

#[derive(Debug, Clone)]
pub struct Chip {
    pub gpu: GpuId,
    pub name: String,
    /// The number in its name, or 0.
    pub gfx: Gfx,
    pub generation: u8,
    pub wave: u8,
    pub gfx90a: bool,
    pub gfx940: bool,
    pub gfx1030: bool,
    /// gfx1250 and what follows it.
    pub gfx1250: bool,
    pub gfx1170: bool,
    /// Tuples of vector registers must start at an even number.
    pub aligns_vector_tuples: bool,
    pub global_scratch: bool,
    pub has_1024_vgprs: bool,
    pub has_index_mode: bool,
    pub setreg_writes_msbs: bool,
    pub a16: bool,
    pub a16_in_r128: bool,
    pub r128: bool,
    pub g16: bool,
    pub packed_d16: bool,
    pub partial_nsa: bool,
    pub flat_offsets: bool,
    pub gds: bool,
    pub xnack: bool,
    pub integer_clamp: bool,
    pub inverse_two_pi: bool,
    pub literals_64: bool,
    pub vop3_literal: bool,
    pub dpp_scalar_src1: bool,
    pub mfma_inline_constant_bug: bool,
    pub sext_bit: u32,
    /// By register class: which of the named registers it holds. Every operand of every form asks.
    pub named_registers: Vec<OnceLock<u64>>,
}

impl Chip {
    pub fn new(isa: &Amdgpu, id: GpuId, features: &FeatureSet) -> Self {
        let gpu = &isa.gpus[id];
        let has = |name| features.has_named(isa, name);
        Self {
            gpu: id,
            name: gpu.name.clone(),
            gfx: Gfx::of(&gpu.name).unwrap_or(Gfx(0)),
            generation: gpu.generation,
            wave: if has("wavefrontsize64") { 64 } else { 32 },
            gfx90a: has("gfx90a-insts"),
            gfx940: has("gfx940-insts"),
            gfx1030: has("gfx10_b-encoding"),
            gfx1250: has("gfx1250-insts"),
            gfx1170: has("gfx11-7-insts"),
            aligns_vector_tuples: has("vgpr-align2") || has("gfx90a-insts"),
            global_scratch: has("globally-addressable-scratch"),
            has_1024_vgprs: has("1024-addressable-vgprs"),
            has_index_mode: has("vgpr-index-mode"),
            setreg_writes_msbs: has("setreg-vgpr-msb-fixup"),
            a16: has("a16"),
            a16_in_r128: has("r128-a16"),
            r128: has("mimg-r128"),
            g16: has("g16"),
            packed_d16: gpu.generation >= 8 && !has("unpacked-d16-vmem"),
            partial_nsa: has("partial-nsa-encoding"),
            flat_offsets: has("flat-inst-offsets"),
            gds: has("gds"),
            xnack: has("xnack-support"),
            integer_clamp: has("int-clamp-insts"),
            inverse_two_pi: has("inv-2pi-inline-imm"),
            literals_64: has("64-bit-literals"),
            vop3_literal: has("vop3-literal"),
            dpp_scalar_src1: has("dpp-src1-sgpr"),
            mfma_inline_constant_bug: has("mfma-inline-literal-bug"),
            sext_bit: isa.sext_bit,
            named_registers: vec![OnceLock::new(); isa.register_classes.len()],
        }
    }

    /// The register that holds one bit for each lane of this wave size.
    pub fn vcc(&self) -> &'static str {
        if self.wave == 64 { "vcc" } else { "vcc_lo" }
    }
}
