//! An instruction's latency and functional units in LLVM's scheduling model, and its wait counters.

use isadex::amdgpu::semantics::counters::{Counter, counters};
use isadex::amdgpu::semantics::matrix::Shape;
use isadex::analysis::check::{Hazard, hazards_of};
use isadex::catalog::{self, Amdgpu, Gfx, GpuId, MnemonicId, Record, Schedule};
use serde::Serialize;
use utoipa::ToSchema;

use super::Explorer;

/// What the compiler assumes of an instruction on one GPU. It is a model, not a measurement.
#[derive(Serialize, ToSchema)]
pub(crate) struct Timing {
    pub gpu: String,
    pub mnemonic: String,
    /// LLVM's name for the scheduling model.
    pub model: String,
    /// Clocks in one of the model's cycles: 4 up to gfx9, where a wave issues every fourth clock, and 1 since.
    pub clocks_per_cycle: u8,
    /// Several where the encodings differ, or the operands decide.
    pub costs: Vec<Cost>,
    pub counters: Vec<Counter>,
    /// The rules for wait states that may touch it. Null for a GPU that has no public table of them.
    pub hazards: Option<Vec<Hazard>>,
}

#[derive(Serialize, ToSchema)]
pub(crate) struct Cost {
    /// In the model's cycles, `read_delay` included, as llvm-mca reports it.
    pub latency: u16,
    /// How much earlier than usual the operands must be ready.
    pub read_delay: u16,
    pub units: Vec<Unit>,
    /// LLVM's scheduling classes.
    pub classes: Vec<String>,
    /// The operands with which this cost applies, where it depends on them.
    pub when: Option<String>,
    /// The encodings that have this cost.
    pub forms: Vec<String>,
    /// LLVM's records that have this cost.
    pub records: Vec<String>,
}

#[derive(Serialize, ToSchema)]
pub(crate) struct Unit {
    #[schema(example = "HWVALU")]
    pub name: String,
    #[schema(example = "vector ALU")]
    pub description: String,
    /// For how long the instruction holds it.
    pub cycles: u16,
}

impl Cost {
    fn new(cost: &catalog::Cost, has_alternatives: bool) -> Self {
        let when = has_alternatives.then(|| match cost.predicate.as_deref() {
            Some("PredIsF8_MFMA_SCALE") => "A or B is 8-bit: `cbsz` or `blgp` is 0 or 1".to_owned(),
            Some("PredIsF8_WMMA_SCALE") => "A or B is 8-bit: `matrix_a_fmt` or `matrix_b_fmt` is FP8 or BF8".to_owned(),
            Some("PredIsFP4_WMMA_SCALE") => "A is 4-bit: `matrix_a_fmt` is FP4".to_owned(),
            Some(predicate) => format!("Operands for which LLVM's `{predicate}` holds"),
            None => "Other operands".to_owned(),
        });
        Self {
            latency: cost.latency + cost.read_delay,
            read_delay: cost.read_delay,
            units: cost.units.iter().filter_map(|(name, cycles)| Unit::new(name, *cycles)).collect(),
            classes: cost.classes.clone(),
            when,
            forms: Vec::new(),
            records: Vec::new(),
        }
    }
}

impl Unit {
    fn new(name: &str, cycles: u16) -> Option<Self> {
        let description = match name {
            "HWVALU" => "vector ALU",
            "HWTransVALU" => "transcendental unit",
            "HWSALU" => "scalar ALU",
            "HWXDL" => "matrix core",
            "HWVMEM" => "vector memory",
            "HWLGKM" => "LDS and scalar memory",
            "HWBranch" => "branch unit",
            "HWExport" => "export unit",
            // The register cache, which nearly every result passes through, is no functional unit.
            "HWRC" => return None,
            other => other,
        };
        Some(Self { name: name.to_owned(), description: description.to_owned(), cycles })
    }
}

impl Timing {
    /// The RDNA models have no class for matrix instructions, which makes them look far cheaper than they are.
    pub fn ignores_matrix_work(&self) -> bool {
        Shape::of(&self.mnemonic).is_some() && self.costs.iter().all(|cost| cost.classes == ["Write32Bit"])
    }

    pub fn depends_on_operands(&self) -> bool {
        self.costs.iter().any(|cost| cost.when.is_some())
    }
}

impl Explorer {
    pub fn timing(&self, mnemonic: MnemonicId, gpu_id: GpuId) -> Timing {
        let isa = self.catalog.amdgpu();
        let (gpu, name) = (&isa.gpus[gpu_id], isa.name(mnemonic));
        let schedule = self.catalog.section::<Schedule>();
        let mut costs: Vec<(&catalog::Cost, Cost)> = Vec::new();
        for (id, record) in self.reference.records_on(mnemonic, gpu_id) {
            let alternatives = schedule.map_or(&[][..], |schedule| schedule.costs(gpu, id));
            for modelled in alternatives {
                let index = costs.iter().position(|(known, _)| *known == modelled).unwrap_or_else(|| {
                    costs.push((modelled, Cost::new(modelled, alternatives.len() > 1)));
                    costs.len() - 1
                });
                let (cost, form) = (&mut costs[index].1, form(isa, record, mnemonic));
                if !cost.forms.contains(&form) {
                    cost.forms.push(form);
                }
                cost.records.push(self.catalog.origins().of(id).name.clone());
            }
        }
        let target = self.reference.targets.usual(gpu_id, None);
        let may_use_gds = self.reference.records_on(mnemonic, gpu_id).any(|(id, _)| target.may_use_gds(id));
        Timing {
            gpu: gpu.name.clone(),
            mnemonic: name.to_owned(),
            model: gpu.schedule.clone(),
            clocks_per_cycle: if gpu.generation < 10 { 4 } else { 1 },
            costs: costs.into_iter().map(|(_, cost)| cost).collect(),
            counters: Gfx::of(&gpu.name)
                .map(|gfx| counters(self.reference.flags_on(mnemonic, gpu_id), gfx, may_use_gds))
                .unwrap_or_default(),
            hazards: hazards_of(&target, &Vec::from_iter(self.reference.records_on(mnemonic, gpu_id).map(|it| it.0))),
        }
    }
}

/// What tells one record of a mnemonic from another, in a user's terms.
fn form(isa: &Amdgpu, record: &Record, mnemonic: MnemonicId) -> String {
    match (record.second, record.variant.name()) {
        (Some((second, _)), _) => {
            format!("with {}", isa.name(if second == mnemonic { record.mnemonic } else { second }))
        }
        (None, Some(variant)) => format!("{} {variant}", isa.format_of(record)),
        (None, None) => isa.format_of(record).to_owned(),
    }
}
