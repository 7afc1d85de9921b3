//! One instruction, as every answer gives it.

use std::ops::Deref;

use isadex::amdgpu::listing::{Step, steps};
use isadex::amdgpu::semantics::Registers;
use isadex::amdgpu::syntax::hex::{as_bytes, as_dwords};
use isadex::amdgpu::{BitField, Decoded, Program, Target};
use isadex::input::Addresses;
use isadex::object::Function;
use serde::ser::SerializeSeq;
use serde::{Serialize, Serializer};
use utoipa::ToSchema;

use super::objects::relocations_in;
use crate::urls::Urls;

#[derive(Clone, Copy, Default)]
pub(crate) struct Detail {
    pub explain: bool,
    pub exact: bool,
    pub urls: Urls,
}

#[derive(Serialize, ToSchema)]
pub(crate) struct Instruction {
    /// In bytes, from the start of the code.
    pub offset: usize,
    /// In hex, where a pasted dump gives addresses.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub address: Option<String>,
    /// Present where a pasted dump marks this instruction as a PC's.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[schema(required = false)]
    pub at_pc: bool,
    /// In memory order: `01 03 00 7e`.
    pub bytes: String,
    /// As little-endian words: `7e000301`.
    pub dwords: String,
    /// As llvm-mc prints it. Bytes that are no instruction are `.long` or `.byte`.
    pub text: String,
    /// Without a suffix such as `_e32`. Of a VOPD pair, the first.
    pub mnemonic: Option<String>,
    /// Both halves of a VOPD pair.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mnemonics: Option<Vec<String>>,
    /// As AMD's manual for the GPU names it: `VOP1`.
    pub format: Option<String>,
    /// `DPP`, `DPP8`, `SDWA` or `NSA`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variant: Option<&'static str>,
    /// The mnemonic's page.
    pub url: Option<String>,
    pub valid: bool,
    /// False when the instruction's text would encode to other bytes.
    pub canonical: bool,
    pub notes: Vec<String>,
    /// The offset that a branch goes to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<i64>,
    /// When encoding: the line of the source that gave it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// With `explain`: every bit, once.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fields: Option<Vec<InstructionField>>,
    /// With `explain`, for a valid instruction.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effects: Option<InstructionEffects>,
}

/// What an instruction does, but for its arithmetic.
#[derive(Serialize, ToSchema)]
pub(crate) struct InstructionEffects {
    /// Registers as in assembly, those without an operand too: `v[2:3]`, `exec`, `scc`.
    pub reads: Vec<String>,
    pub writes: Vec<String>,
    /// The registers that are really used may be others: M0 is added to their numbers, or their high bits are not known.
    pub indexed: bool,
    /// `scalar`, `buffer`, `image`, `tensor`, `global`, `scratch`, `flat`, `lds` or `gds`.
    pub memory: Option<&'static str>,
    pub loads: bool,
    pub stores: bool,
    /// The wait counters that it raises.
    pub counters: Vec<&'static str>,
    /// `next`, `branch` (on a condition), `jump`, `call` or `end`.
    pub flow: &'static str,
}

impl InstructionEffects {
    pub fn of(decoded: &Decoded) -> Option<Self> {
        let effects = decoded.instruction()?.effects();
        let names = |list: &[Registers]| list.iter().map(Registers::to_string).collect();
        Some(Self {
            reads: names(&effects.reads),
            writes: names(&effects.writes),
            indexed: effects.is_indexed,
            memory: effects.memory.map(|access| access.path.name()),
            loads: effects.memory.is_some_and(|access| access.loads),
            stores: effects.memory.is_some_and(|access| access.stores),
            counters: effects.counters,
            flow: effects.flow.name(),
        })
    }
}

#[derive(Serialize, ToSchema)]
pub(crate) struct InstructionField {
    pub name: String,
    /// Runs of `[high, low]`. Bit 0 is the first dword's lowest.
    #[schema(value_type = Vec<Vec<u32>>)]
    pub bits: Vec<(u32, u32)>,
    /// In hex: `0x1f`.
    pub value: String,
    pub meaning: String,
}

impl From<BitField> for InstructionField {
    fn from(field: BitField) -> Self {
        let bits = field.bits.iter().map(|&(high, low)| (high.into(), low.into())).collect();
        Self { name: field.name, bits, value: format!("{:#x}", field.value), meaning: field.meaning }
    }
}

impl Instruction {
    pub fn new(target: &Target, step: &Step, detail: Detail) -> Self {
        let (isa, decoded) = (target.catalog().amdgpu(), &step.decoded);
        let record = decoded.record().map(|record| &isa.records[record]);
        let mnemonic = record.map(|record| isa.name(record.mnemonic));
        let mut text = String::new();
        if detail.exact {
            step.decoded.write_exact_text(&mut text)
        } else {
            decoded.write_text(&mut text)
        }
        Self {
            offset: step.offset,
            address: None,
            at_pc: false,
            bytes: as_bytes(step.bytes),
            dwords: as_dwords(step.bytes),
            text,
            mnemonic: mnemonic.map(str::to_owned),
            mnemonics: record
                .and_then(|record| Some([record.mnemonic, record.second?.0].map(|id| isa.name(id).to_owned()).into())),
            format: record.map(|record| isa.format_of(record).to_owned()),
            variant: record.and_then(|record| record.variant.name()),
            url: page_of(detail.urls, target, step),
            valid: decoded.is_valid(),
            canonical: decoded.is_canonical(),
            notes: decoded.notes(),
            target: step.branch_target(),
            line: None,
            fields: detail.explain.then(|| decoded.fields().into_iter().map(Into::into).collect()),
            effects: detail.explain.then(|| InstructionEffects::of(decoded)).flatten(),
        }
    }
}

/// A list whose items are made as they are written out, since together they take a hundred times their code's memory.
pub(crate) struct Instructions<'a>(Box<dyn Fn(Visit) + 'a>);

/// Takes each instruction in turn, until it answers false.
type Visit<'v> = &'v mut dyn FnMut(Instruction) -> bool;

impl<'a> Instructions<'a> {
    pub fn of_code(
        target: impl Deref<Target = Target> + 'a,
        code: Vec<u8>,
        addresses: Addresses,
        detail: Detail,
    ) -> Self {
        Self(Box::new(move |visit| {
            let placed = |step: Step| Instruction {
                address: addresses.given(step.offset).map(|address| format!("{address:#x}")),
                at_pc: addresses.pcs.binary_search(&step.offset).is_ok(),
                ..Instruction::new(&target, &step, detail)
            };
            steps(&target, &code).map(placed).all(visit);
        }))
    }

    pub fn of_function(target: impl Deref<Target = Target> + 'a, function: &Function, detail: Detail) -> Self {
        let (code, address, relocations) = (function.code.to_vec(), function.address, function.relocations.clone());
        Self(Box::new(move |visit| {
            let noted = |step| {
                let mut instruction = Instruction::new(&target, &step, detail);
                let unlinked = relocations_in(&relocations, address, &step).iter();
                instruction.notes.extend(unlinked.map(|it| format!("Not linked: the value stands for `{it}`.")));
                instruction
            };
            steps(&target, &code).map(noted).all(visit);
        }))
    }

    pub fn of_program(target: &'a Target, program: &'a Program, detail: Detail) -> Self {
        let with_line = move |(line, step)| Instruction { line: Some(line), ..Instruction::new(target, &step, detail) };
        Self(Box::new(move |visit| {
            program.steps(target).map(with_line).all(visit);
        }))
    }
}

impl Serialize for Instructions<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (mut list, mut outcome) = (serializer.serialize_seq(None)?, Ok(()));
        self.0(&mut |instruction| {
            outcome = list.serialize_element(&instruction);
            outcome.is_ok()
        });
        outcome.and_then(|()| list.end())
    }
}

/// A few instructions only decode, and have no page.
fn page_of(urls: Urls, target: &Target, step: &Step) -> Option<String> {
    let isa = target.catalog().amdgpu();
    let mnemonic = isa.records[step.decoded.record()?].mnemonic;
    (!isa.gpus_with(mnemonic).is_empty()).then(|| urls.instruction_on(isa.name(mnemonic), Some(target.gpu())))
}
