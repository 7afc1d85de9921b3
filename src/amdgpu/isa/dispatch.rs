//! Finds the forms whose fixed bits match some bytes, without a scan: first by the top bits of the first dword, then
//! by the bits of the opcode. Each step is built when some bytes first take it.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::Target;
use super::form::Form;
use super::instruction::Words;
use super::operand::FetchInactive;
use super::slot::Slot;
use crate::catalog::{Amdgpu, BitRun, Decoder, RecordId, Variant};

const MOST_OPCODE_BITS: u32 = 10;

pub(crate) struct Candidate {
    /// Of the first two dwords.
    pub fixed: u64,
    pub bits: u64,
    pub form: Arc<Form>,
}

pub(crate) struct Dispatch(Box<[OnceLock<Group>]>);

/// The target's records under one value of the top bits.
struct Group {
    members: Vec<Decoder>,
    opcode: OpcodeBits,
    by_opcode: Box<[OnceLock<Box<[Candidate]>>]>,
}

/// The bits of the first dword that tell most records of a group apart.
#[derive(Clone, Copy, Default)]
pub(super) struct OpcodeBits {
    /// After the shift.
    mask: u16,
    shift: u8,
}

impl OpcodeBits {
    #[inline(always)]
    pub fn of(self, first: u32) -> usize {
        (first.wrapping_shr(self.shift.into()) as u16 & self.mask).into()
    }

    pub fn count(self) -> usize {
        usize::from(self.mask) + 1
    }
}

impl Dispatch {
    pub fn new(isa: &Amdgpu) -> Self {
        Self((0..isa.decoders.group_count()).map(|_| OnceLock::new()).collect())
    }
}

impl Group {
    fn new(target: &Target, group: usize) -> Self {
        let decoders = &target.isa().decoders;
        let applies =
            |it: &Decoder| target.met[it.requirement.index()] && decoders.gpu_sets[it.gpus].contains(target.gpu_id());
        let members: Vec<Decoder> = decoders.group(group).filter(applies).collect();
        let fixed = members.iter().fold(u32::MAX, |fixed, member| fixed & member.fixed);
        let varying = members.iter().fold(0, |varying, member| varying | member.bits ^ members[0].bits) & fixed;
        let end = u32::BITS - varying.leading_zeros();
        let shift = varying.trailing_zeros().min(end).max(end.saturating_sub(MOST_OPCODE_BITS));
        let opcode = OpcodeBits { mask: (varying >> shift) as u16, shift: shift as u8 };
        Self { members, opcode, by_opcode: (0..opcode.count()).map(|_| OnceLock::new()).collect() }
    }

    #[cold]
    fn candidates(&self, target: &Target, first: u32) -> Box<[Candidate]> {
        let opcode = u32::from(self.opcode.mask) << self.opcode.shift;
        let (isa, mut candidates) = (target.isa(), Vec::new());
        for member in self.members.iter().filter(|member| (member.bits ^ first) & member.fixed & opcode == 0) {
            let record = &isa.records.copy_of(member.record);
            let shape = &isa.shapes[record.shape];
            let with = |fixed: u64, bits: u64| Candidate {
                fixed: shape.fixed as u64 | fixed,
                bits: record.bits as u64 | bits,
                form: target.form_of(member.record, || *record).clone(),
            };
            // What marks DPP8 is not fixed in the record: it is either code of the `fi` operand.
            let is_marker =
                |run: &&BitRun| isa.operands[shape.operands[usize::from(run.operand)]].name == Slot::Fi.name();
            match shape.layout.iter().filter(|_| record.variant == Variant::Dpp8).find(is_marker) {
                Some(BitRun { at, width, .. }) => candidates.extend(
                    FetchInactive::DPP8.codes.map(|code| with(((1 << width) - 1) << at, u64::from(code) << at)),
                ),
                None => candidates.push(with(0, 0)),
            }
        }
        candidates.into()
    }
}

impl Target {
    #[inline(always)]
    fn group(&self, first: u32) -> &Group {
        let position = self.isa().decoders.group_of(first);
        self.dispatch.0[position].get_or_init(|| Group::new(self, position))
    }

    /// Those under the dword's top bits.
    pub(super) fn opcode_bits(&self, first: u32) -> OpcodeBits {
        self.group(first).opcode
    }

    /// The records that the first dword may begin, in order of preference.
    #[inline(always)]
    pub(crate) fn candidates(&self, first: u32) -> &[Candidate] {
        let group = self.group(first);
        group.by_opcode[group.opcode.of(first)].get_or_init(|| group.candidates(self, first))
    }

    #[inline(never)]
    pub(crate) fn fits_later_bits(&self, form: &Form, words: &Words, available_dwords: usize) -> bool {
        let fits = |dword: usize| (words[dword] ^ form.bits[dword]) & form.later_fixed[dword - 2] == 0;
        let bits = || words[..4].iter().rfold(0, |bits, &word| bits << 32 | u128::from(word));
        (2..available_dwords.min(4)).all(fits)
            // An unused src0 may hold anything but the mark of a longer instruction.
            && (form.unused_fields[0] != 0x1ff || self.dwords_by_format(bits()) <= form.dwords.into())
    }
}

pub(crate) type ByOpcode = FxHashMap<u16, Vec<RecordId>>;

pub(crate) fn by_opcode(isa: &Amdgpu) -> ByOpcode {
    let mut records = ByOpcode::default();
    for (id, record) in isa.records.entries().filter(|(_, record)| record.namespace.is_some()) {
        records.entry(record.opcode.unwrap_or(0)).or_default().push(id);
    }
    records
}
