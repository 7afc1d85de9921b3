//! The metadata note, as HSA and PAL each lay it out. The keys are those of LLVM's "User Guide for AMDGPU Backend".

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::Resources;
use super::elf::Cause;
use crate::limits::{METADATA_DEPTH, OBJECT_FUNCTIONS};

/// What all of an object's notes say.
#[derive(Default)]
pub(super) struct Metadata<'a> {
    pub target: Option<&'a str>,
    /// By the symbol of the code.
    pub functions: FxHashMap<Box<[u8]>, Described>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Described {
    /// Its `vgprs` are as the note has them, which may count AGPRs too.
    pub resources: Resources,
    pub wave: Option<u8>,
    /// A pipeline's shader, which PAL launches without a descriptor.
    pub is_stage: bool,
}

#[derive(Deserialize)]
struct Note<'a> {
    #[serde(rename = "amdhsa.kernels", default, borrow, deserialize_with = "capped")]
    kernels: Vec<Entry<'a>>,
    #[serde(rename = "amdhsa.target")]
    target: Option<&'a str>,
    #[serde(rename = "amdpal.pipelines", default, deserialize_with = "capped")]
    pipelines: Vec<Pipeline<'a>>,
}

#[derive(Deserialize)]
struct Pipeline<'a> {
    #[serde(rename = ".hardware_stages", default, borrow)]
    stages: BTreeMap<&'a str, Entry<'a>>,
    #[serde(rename = ".shader_functions", default)]
    functions: BTreeMap<&'a str, Entry<'a>>,
    #[serde(rename = ".registers")]
    registers: Option<BTreeMap<Number, Number>>,
}

/// Some tools write a register by its name.
#[derive(Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(untagged)]
enum Number {
    Known(u64),
    Other(#[serde(deserialize_with = "ignore")] ()),
}

fn ignore<'de, D: serde::Deserializer<'de>>(value: D) -> Result<(), D::Error> {
    IgnoredAny::deserialize(value).map(drop)
}

/// An empty entry is one byte in the note and two hundred here, so a list is read no further than the limit.
fn capped<'de, D: serde::Deserializer<'de>, T: Deserialize<'de>>(list: D) -> Result<Vec<T>, D::Error> {
    struct List<T>(Vec<T>);
    impl<'de, T: Deserialize<'de>> serde::de::Visitor<'de> for List<T> {
        type Value = Vec<T>;

        fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
            write!(f, "a list of at most {OBJECT_FUNCTIONS}")
        }

        fn visit_seq<A: serde::de::SeqAccess<'de>>(mut self, mut items: A) -> Result<Vec<T>, A::Error> {
            if let Some(length) = items.size_hint().filter(|&length| length > OBJECT_FUNCTIONS) {
                return Err(serde::de::Error::invalid_length(length, &self));
            }
            while let Some(item) = items.next_element()? {
                self.0.push(item);
            }
            Ok(self.0)
        }
    }
    list.deserialize_seq(List(Vec::new()))
}

/// A kernel, a hardware stage or a shader function.
#[derive(Deserialize)]
struct Entry<'a> {
    /// A kernel's descriptor.
    #[serde(rename = ".symbol")]
    symbol: Option<&'a str>,
    #[serde(rename = ".entry_point")]
    entry_point: Option<&'a str>,
    #[serde(rename = ".entry_point_symbol")]
    entry_point_symbol: Option<&'a str>,
    #[serde(rename = ".wavefront_size")]
    wave: Option<u64>,
    #[serde(rename = ".sgpr_count")]
    sgprs: Option<u64>,
    #[serde(rename = ".vgpr_count")]
    vgprs: Option<u64>,
    #[serde(rename = ".agpr_count")]
    agprs: Option<u64>,
    #[serde(rename = ".sgpr_spill_count")]
    sgpr_spills: Option<u64>,
    #[serde(rename = ".vgpr_spill_count")]
    vgpr_spills: Option<u64>,
    #[serde(rename = ".kernarg_segment_size")]
    kernarg_bytes: Option<u64>,
    #[serde(rename = ".max_flat_workgroup_size")]
    workgroup_size: Option<u64>,
    #[serde(rename = ".lds_size")]
    lds_bytes: Option<u64>,
    #[serde(rename = ".scratch_memory_size")]
    scratch_bytes: Option<u64>,
    #[serde(rename = ".stack_frame_size_in_bytes")]
    stack_bytes: Option<u64>,
}

impl<'a> Metadata<'a> {
    pub fn add(&mut self, note: &'a [u8]) -> Result<(), Cause> {
        let mut reader = rmp_serde::Deserializer::from_read_ref(note);
        reader.set_max_depth(METADATA_DEPTH);
        let unreadable = |error: rmp_serde::decode::Error| {
            Cause(format!("its metadata cannot be read ({:.100})", error.to_string()))
        };
        let note = Note::deserialize(&mut reader).map_err(unreadable)?;
        self.target = self.target.or(note.target);
        let mut add = |symbol: &str, described| self.functions.insert(symbol.as_bytes().into(), described);
        for kernel in &note.kernels {
            add(kernel.symbol.unwrap_or_default().trim_end_matches(".kd"), kernel.described());
        }
        for pipeline in &note.pipelines {
            for (symbol, function) in &pipeline.functions {
                add(symbol, function.described());
            }
            for (key, stage) in &pipeline.stages {
                let (usual, own) = (format!("_amdgpu_{}_main", key.trim_start_matches('.')), stage.described());
                let described = Described { wave: own.wave.or(pipeline.wave_in_registers(key)), is_stage: true, ..own };
                add(stage.entry_point_symbol.or(stage.entry_point).unwrap_or(&usual), described);
            }
        }
        Ok(())
    }
}

impl Pipeline<'_> {
    /// Before version 3, a stage is wave64 unless its `W32_EN` bit is set.
    fn wave_in_registers(&self, stage: &str) -> Option<u8> {
        const COMPUTE_DISPATCH_INITIATOR: u64 = 0x2e00;
        const SPI_PS_IN_CONTROL: u64 = 0xa1b6;
        const VGT_SHADER_STAGES_EN: u64 = 0xa2d5;
        let (register, bit) = match stage {
            ".cs" => (COMPUTE_DISPATCH_INITIATOR, 15),
            ".ps" => (SPI_PS_IN_CONTROL, 15),
            ".hs" => (VGT_SHADER_STAGES_EN, 21),
            ".gs" => (VGT_SHADER_STAGES_EN, 22),
            ".vs" => (VGT_SHADER_STAGES_EN, 23),
            _ => return None,
        };
        let value = self.registers.as_ref()?.get(&Number::Known(register));
        Some(if matches!(value, Some(Number::Known(value)) if value >> bit & 1 == 1) { 32 } else { 64 })
    }
}

impl Entry<'_> {
    fn described(&self) -> Described {
        let Self { sgprs, vgprs, agprs, sgpr_spills, vgpr_spills, kernarg_bytes, lds_bytes, .. } = *self;
        let scratch_bytes = self.scratch_bytes.or(self.stack_bytes);
        Described {
            resources: Resources {
                sgprs,
                vgprs,
                agprs,
                sgpr_spills,
                vgpr_spills,
                lds_bytes,
                scratch_bytes,
                kernarg_bytes,
                workgroup_size: self.workgroup_size,
            },
            wave: self.wave.filter(|wave| matches!(wave, 32 | 64)).map(|wave| wave as u8),
            is_stage: false,
        }
    }
}
