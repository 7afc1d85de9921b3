//! How is one instruction written and encoded?

use isadex::amdgpu::syntax::hex::{as_bytes, as_dwords};
use isadex::amdgpu::{BitField, Category, OperandDescription, Token};
use isadex::catalog::{GpuId, MnemonicId, RecordId};
use serde::Serialize;
use std::sync::Arc;
use utoipa::ToSchema;

use super::memo::{Memo, Shared};
use super::relatives::Era;
use super::releases::ReleaseGpus;
use super::{Error, Explorer, Link, Result};
use crate::explorer::Reference;
use crate::urls::Urls;
use isadex::atlas::Place;

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct InstructionDetail {
    pub isa: &'static str,
    pub mnemonic: String,
    pub url: String,
    /// Model-written.
    pub summary: String,
    /// The GPU that was asked for, by its LLVM name.
    pub gpu: Option<String>,
    /// All that have an instruction of this name.
    pub gpus: Vec<String>,
    /// With a `gpu`, the first of LLVM 19, 21, 22 and 23 that has this mnemonic on it, if any does.
    pub first_llvm: Option<u32>,
    /// The same for all of its GPUs, oldest release first.
    pub llvm_releases: Vec<ReleaseGpus>,
    /// Other names that the assembler takes for it.
    pub aliases: Vec<String>,
    /// The LLVM intrinsics that are selected to it.
    pub intrinsics: Vec<String>,
    /// The clang builtins that emit it, those that emit nothing else first.
    pub builtins: Vec<String>,
    /// The operation's names and opcodes through the generations, oldest first.
    pub generations: Vec<Era>,
    /// One for each of LLVM's records, oldest first.
    pub encodings: Vec<RecordEncoding>,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct RecordEncoding {
    /// LLVM's name for it.
    pub record: String,
    pub format: &'static str,
    /// `DPP`, `DPP8`, `SDWA` or `NSA`.
    pub variant: Option<&'static str>,
    pub opcode: Option<u16>,
    pub gpus: Vec<String>,
    /// The one of those that the operands, fields and example are for.
    pub gpu: String,
    pub syntax: String,
    pub operands: Vec<OperandItem>,
    /// Registers that it reads without an operand.
    pub reads: Vec<String>,
    /// Registers that it writes without an operand.
    pub writes: Vec<String>,
    /// Each bit of the example, once.
    pub fields: Vec<ExampleField>,
    /// A line that assembles to it. LLVM has some image records that no line can ask for.
    pub example: Option<String>,
    /// The example's machine code.
    pub bytes: Option<String>,
    /// The example's wave size, if it needs one that is not the GPU's default.
    pub wave: Option<u8>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, ToSchema)]
pub(crate) struct OperandItem {
    pub name: String,
    /// How it is written.
    pub syntax: String,
    /// `result`, `source`, `source and result` or `modifier`.
    pub role: &'static str,
    pub optional: bool,
    pub class: String,
    /// The class's page.
    pub url: String,
    /// What it takes, with its range.
    pub takes: String,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct ExampleField {
    pub name: String,
    /// `[high, low]` runs, the most significant part of the value first.
    pub bits: Vec<(u8, u8)>,
    /// In hex.
    pub value: String,
    pub meaning: String,
}

/// A valid line, taken apart.
pub(crate) struct Sample {
    pub text: String,
    pub code: Vec<u8>,
    /// Only if it is not the GPU's default.
    pub wave: Option<u8>,
    /// Opens it in the workbench.
    pub url: String,
    pub fields: Box<[Arc<BitField>]>,
    pub tokens: Box<[Arc<Token>]>,
}

/// How a record is written on a GPU.
pub(crate) struct Usage {
    pub syntax: String,
    pub operands: Box<[Arc<OperandItem>]>,
    /// Registers that it uses without an operand.
    pub reads: Vec<String>,
    pub writes: Vec<String>,
}

/// What was found out about records on GPUs. Finding it takes the assembler's tables for the whole mnemonic, which
/// are fifty times as large and so cannot all be kept.
pub(super) struct Examples {
    samples: Memo<(RecordId, GpuId), Option<Arc<Sample>>>,
    usages: Memo<(RecordId, GpuId), Arc<Usage>>,
    fields: Shared<BitField>,
    tokens: Shared<Token>,
    operands: Shared<OperandItem>,
}

impl Default for Examples {
    fn default() -> Self {
        let (fields, tokens, operands) = Default::default();
        Self { samples: Memo::new(24_000), usages: Memo::new(12_000), fields, tokens, operands }
    }
}

impl Sample {
    pub fn bytes(&self) -> String {
        as_bytes(&self.code)
    }

    pub fn dwords(&self) -> String {
        as_dwords(&self.code)
    }
}

impl Reference {
    pub fn sample(&self, record: RecordId, gpu: GpuId) -> Option<Arc<Sample>> {
        self.examples.samples.get((record, gpu), || self.find_sample(record, gpu).map(Arc::new))
    }

    pub fn usage(&self, record: RecordId, gpu: GpuId) -> Arc<Usage> {
        self.examples.usages.get((record, gpu), || {
            let (syntax, operands) = self.syntax(record, gpu);
            let [reads, writes] = self.targets.usual(gpu, None).implicit_registers(record);
            Arc::new(Usage { syntax, operands: self.examples.operands.all(operands), reads, writes })
        })
    }

    fn find_sample(&self, record: RecordId, gpu: GpuId) -> Option<Sample> {
        let example = self.targets.usual(gpu, None).example(record)?;
        let wave = Some(example.wave).filter(|&wave| wave != self.isa().gpus[gpu].wave_sizes[0]);
        let target = self.targets.usual(gpu, wave);
        let decoded = target.decode(example.encoded.bytes());
        // Where two lines have the same bits, the decoder's tokens are those of the other line.
        let tokens = if decoded.to_string() == example.text { decoded.tokens() } else { Vec::new() };

        Some(Sample {
            url: self.urls.example(self.gpu_name(gpu), &example.text, wave),
            code: example.encoded.bytes().to_vec(),
            text: example.text,
            fields: self.examples.fields.all(decoded.fields()),
            tokens: self.examples.tokens.all(tokens),
            wave,
        })
    }

    /// The syntax and the operands. A record with an operand that the core does not know has only LLVM's template.
    fn syntax(&self, record: RecordId, gpu: GpuId) -> (String, Vec<OperandItem>) {
        let (isa, target) = (self.isa(), self.targets.usual(gpu, None));
        let item = |operand: OperandDescription| {
            let Link { name: class, url } = self.urls.link(&isa.classes[operand.class].name, Urls::operand);
            let role = match (operand.description.category, operand.is_read, operand.is_written_to) {
                (Category::Modifier, ..) => "modifier",
                (_, true, true) => "source and result",
                (_, _, true) => "result",
                _ => "source",
            };
            let (syntax, takes) = (operand.description.syntax, operand.description.about);
            OperandItem { name: operand.name, syntax, role, optional: operand.is_optional, class, url, takes }
        };
        let Some(described) = target.describe(record).filter(|_| target.unknown_part(record).is_none()) else {
            let record = &isa.records[record];
            let operands = isa.shapes[record.shape].syntax.replace('$', " ").replace("  ", " ");
            return (format!("{}{}{operands}", isa.name(record.mnemonic), record.suffix.text()), Vec::new());
        };
        (described.syntax, described.operands.into_iter().map(item).collect())
    }

    fn encoding(&self, mnemonic: MnemonicId, id: RecordId, gpu: GpuId) -> RecordEncoding {
        let (isa, record) = (self.isa(), &self.isa().records[id]);
        let Place { format, opcode } = Place::of(isa, record, mnemonic);

        let (sample, usage) = (self.sample(id, gpu), self.usage(id, gpu));
        let field = |field: &Arc<BitField>| ExampleField {
            name: field.name.clone(),
            bits: field.bits.clone(),
            value: format!("{:#x}", field.value),
            meaning: field.meaning.clone(),
        };
        RecordEncoding {
            record: self.catalog.origins().of(id).name.clone(),
            format,
            variant: record.variant.name(),
            opcode,
            gpus: self.gpu_names(isa.gpus_of(record)),
            gpu: self.gpu_name(gpu).to_owned(),
            syntax: usage.syntax.clone(),
            operands: usage.operands.iter().map(|operand| OperandItem::clone(operand)).collect(),
            reads: usage.reads.clone(),
            writes: usage.writes.clone(),
            fields: sample.iter().flat_map(|sample| &sample.fields).map(field).collect(),
            bytes: sample.as_ref().map(|sample| sample.bytes()),
            wave: sample.as_ref().and_then(|sample| sample.wave),
            example: sample.map(|sample| sample.text.clone()),
        }
    }

    /// The instruction that a name means on `gpu`, and the GPU to show it on. The assembler's aliases count, so
    /// `ds_read2_b32` on gfx1100 is `ds_load_2addr_b32`.
    pub fn settle(&self, mnemonic: MnemonicId, gpu: Option<GpuId>) -> Result<(MnemonicId, GpuId)> {
        let (isa, gpus) = (self.isa(), self.isa().gpus_with(mnemonic));
        let nearest = self.nearest_gpu(gpus, gpu).ok_or_else(|| Error::internal("an instruction without a GPU"))?;
        let Some(gpu) = gpu.filter(|&gpu| gpu != nearest) else { return Ok((mnemonic, nearest)) };
        self.alias_on(mnemonic, gpu).map(|meant| (meant, gpu)).ok_or_else(|| {
            let lack =
                format!("{} has no {}, which is on {}.", self.gpu_name(gpu), isa.name(mnemonic), isa.gpu_ranges(gpus));
            let instead = self.instead(mnemonic, gpu);
            let advice = instead.iter().map(|it| format!(" {}", it.advice())).collect::<String>();
            Error::not_found(lack + &advice).suggesting(instead.into_iter().flat_map(|it| it.links))
        })
    }
}

impl Explorer {
    pub fn instruction(&self, named: MnemonicId, gpu: Option<GpuId>) -> Result<InstructionDetail> {
        let (reference, isa) = (&self.reference, self.reference.isa());
        let (mnemonic, shown) = reference.settle(named, gpu)?;
        let mut records: Vec<_> = reference.records(mnemonic).map(|(id, record)| (id, isa.gpus_of(record))).collect();
        records.retain(|(_, gpus)| gpu.is_none_or(|gpu| gpus.contains(gpu)));
        records
            .sort_by_cached_key(|&(id, gpus)| (gpu.or(gpus.iter().next()), reference.prominence(mnemonic, id, shown)));
        let encodings = records
            .into_iter()
            .filter_map(|(id, gpus)| Some(reference.encoding(mnemonic, id, gpu.or(reference.typical(gpus))?)));
        let (item, (intrinsics, builtins)) = (reference.item(mnemonic, gpu), self.source_names(mnemonic, gpu));
        Ok(InstructionDetail {
            isa: item.isa,
            mnemonic: item.mnemonic,
            url: item.url,
            summary: item.summary,
            gpu: gpu.map(|gpu| reference.gpu_name(gpu).to_owned()),
            gpus: reference.gpu_names(isa.gpus_with(mnemonic)),
            first_llvm: gpu.and_then(|gpu| reference.first_release(mnemonic, gpu)),
            llvm_releases: reference.releases_of(mnemonic),
            aliases: reference.aliases_of(mnemonic).into_iter().map(|alias| alias.link.name).collect(),
            intrinsics,
            builtins,
            generations: reference.generations(mnemonic, shown),
            encodings: encodings.collect(),
        })
    }
}
