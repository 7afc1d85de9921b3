//! Folds an instruction's many records into a few encodings, each with a small table of forms.
//!
//! Records of one encoding differ along two axes: the addressing mode, and options such as returning the old value.
//! The table shows each mode with the usual options, then each other option in the usual mode.

use isadex::catalog::{Amdgpu, Flag, GpuId, MnemonicId, Record, RecordId, Variant};
use isadex::wording::counted;
use std::sync::Arc;

use super::Link;
use super::encodings::{Sample, Usage};
use super::instructions::Opcode;
use crate::explorer::Reference;
use crate::urls::Urls;
use isadex::atlas::Place;

/// One format, opcode and variant of an instruction.
pub(crate) struct Folded<'a> {
    pub opcode: Opcode,
    pub variant: Option<&'static str>,
    /// What picks this encoding in assembly: `_e64`.
    pub suffix: &'static str,
    /// The record that the syntax, the sample and the operands are of.
    pub record: RecordId,
    pub usage: Arc<Usage>,
    pub sample: Option<Arc<Sample>>,

    /// Empty where there is only one.
    pub forms: Vec<Form<'a>>,
    /// For half of a VOPD pair: what may follow it, and what may come before it.
    pub partners: [Vec<Link>; 2],
}

pub(crate) struct Form<'a> {
    pub label: String,
    pub record: RecordId,
    pub record_name: &'a str,
    pub sample: Arc<Sample>,
}

/// A rank among the modes of an encoding, the usual one lowest, and the mode in words.
fn addressing(isa: &Amdgpu, record: &Record, mnemonic: MnemonicId) -> (u16, String) {
    let (syntax, flags) = (&isa.shapes[record.shape].syntax, isa.flags_of(record));
    let says = |word: &str| syntax.contains(word);
    let operand = |name: &str| isa.operands_of(record).find(|operand| operand.name == name);
    let dwords =
        |name: &str| operand(name).and_then(|it| it.registers).map_or(0, |id| isa.register_classes[id].bits / 32);
    let (rank, words) = match isa.format_of(record) {
        "MUBUF" | "MTBUF" | "VBUFFER" => match (says(" idxen"), says(" offen")) {
            (false, true) => (0, "Offset in a VGPR"),
            (true, false) => (1, "Index in a VGPR"),
            (true, true) => (2, "Index and offset in VGPRs"),
            _ if says(" addr64") => (3, "64-bit address in VGPRs"),
            _ => (4, "No address in VGPRs"),
        },
        _ if flags.has(Flag::Flat) => match (says("$vaddr"), says("$saddr")) {
            (true, false) => (0, "Address in VGPRs"),
            (true, true) => (1, "Base in SGPRs, offset in a VGPR"),
            (false, true) => (2, "Address in SGPRs"),
            (false, false) => (3, "Constant offset only"),
        },
        "SMRD" | "SMEM" => match (says("$soffset"), operand("offset")) {
            (false, Some(offset)) if isa.classes[offset.class].name.contains("Literal") => (3, "Offset in a literal"),
            (false, _) => (0, "Constant offset"),
            (true, None) => (1, "Offset in an SGPR"),
            (true, Some(_)) => (2, "SGPR plus constant offset"),
        },
        _ if record.second.is_some() && record.mnemonic == mnemonic => (0, "First of a pair"),
        _ if record.second.is_some() => (1, "Second of a pair"),
        _ if flags.has(Flag::ChosenFormats) => {
            let (a, b) = (dwords("src0"), dwords("src1"));
            return (200 - a * 10 - b, format!("A in {a} registers, B in {b}"));
        }
        _ => match record.image {
            Some(image) => return (image.address_dwords.into(), counted(image.address_dwords, "address dword")),
            None => (0, ""),
        },
    };
    (rank, words.to_owned())
}

/// A rank among the options of an encoding, the usual ones lowest, and the options in words.
fn options(reference: &Reference, record: &Record, gpu: GpuId) -> (u16, Vec<String>) {
    let isa = reference.isa();
    let syntax = &isa.shapes[record.shape].syntax;
    let result = isa.operands_of(record).find(|operand| operand.is_result).and_then(|operand| operand.registers);
    let result = result.map(|id| &isa.register_classes[id]);
    let image = record.image.map(|image| (image.data_dwords, &isa.images[image.operation]));

    let flags = [
        (isa.flags_of(record).has(Flag::ReturningAtomic) && image.is_none(), "returning the old value"),
        (syntax.contains(" lds"), "into LDS"),
        (syntax.contains(" tfe"), "with a status dword"),
        (syntax.contains(" done"), "last of its kind"),
        (syntax.contains(" row_en"), "with the row in M0"),
        (result.is_some_and(|class| class.agprs && class.vgprs == 0), "result in AGPRs"),
        (image.is_some_and(|(_, operation)| operation.no_return), "without a result"),
        (!reference.meets(gpu, record.requirement), "in wave64"),
    ];
    let set = || flags.iter().zip(1..).filter(|((is_set, _), _)| *is_set);
    let mut rank = set().map(|(_, position)| 10 * position).sum();
    let mut words: Vec<_> = set().map(|((_, words), _)| (*words).to_owned()).collect();
    if let Some((dwords, operation)) = image.filter(|(_, operation)| !operation.no_return) {
        // All four channels are the usual thing, but an atomic's narrowest data is.
        rank += if dwords == 4 && !operation.atomic { 0 } else { u16::from(dwords) };
        words.push(counted(dwords, "data dword"));
    }
    (rank, words)
}

fn label(mode: &str, options: &[String]) -> String {
    let parts: Vec<_> =
        [mode].into_iter().chain(options.iter().map(String::as_str)).filter(|it| !it.is_empty()).collect();
    let mut label = if parts.is_empty() { "Plain".to_owned() } else { parts.join(", ") };
    label[..1].make_ascii_uppercase();
    label
}

impl Reference {
    /// What makes an encoding of its own: short formats first, and each before its variants.
    fn encoding_key(&self, mnemonic: MnemonicId, record: &Record) -> (Variant, bool, Place) {
        let place = Place::of(self.isa(), record, mnemonic);
        (record.variant, place.format.starts_with("VOP3"), place)
    }

    /// Orders an instruction's records on a GPU, with the one to show first lowest.
    pub(super) fn prominence(&self, mnemonic: MnemonicId, id: RecordId, gpu: GpuId) -> impl Ord + use<> {
        let (isa, record) = (self.isa(), &self.isa().records[id]);
        // A move is the plainest partner for half of a pair.
        let moves = |half: MnemonicId| isa.mnemonics[half].flags().has(Flag::PairedMove);
        let busy_pair = record
            .second
            .is_some_and(|(second, _)| !moves(if record.mnemonic == mnemonic { second } else { record.mnemonic }));
        (
            self.encoding_key(mnemonic, record),
            options(self, record, gpu).0,
            addressing(isa, record, mnemonic).0,
            busy_pair,
            id,
        )
    }

    pub(super) fn by_prominence(&self, mnemonic: MnemonicId, gpu: GpuId) -> Vec<(RecordId, &Record)> {
        let mut records: Vec<_> = self.records_on(mnemonic, gpu).collect();
        records.sort_by_cached_key(|&(id, _)| self.prominence(mnemonic, id, gpu));
        records
    }

    /// The plainest line for an instruction.
    pub fn first_sample(&self, mnemonic: MnemonicId, gpu: GpuId) -> Option<Arc<Sample>> {
        self.by_prominence(mnemonic, gpu).into_iter().find_map(|(id, _)| self.sample(id, gpu))
    }

    /// Each encoding is shown by its usual form, or by `chosen` if that is one of its records.
    pub fn fold(&self, mnemonic: MnemonicId, gpu: GpuId, chosen: Option<RecordId>) -> Vec<Folded<'_>> {
        let records = self.by_prominence(mnemonic, gpu);
        let groups = records.chunk_by(|a, b| self.encoding_key(mnemonic, a.1) == self.encoding_key(mnemonic, b.1));
        groups.map(|group| self.fold_group(mnemonic, gpu, group, chosen)).collect()
    }

    fn forms(&self, mnemonic: MnemonicId, gpu: GpuId, group: &[(RecordId, &Record)]) -> Vec<Form<'_>> {
        let (mut forms, mut usual) = (Vec::<Form>::new(), None);
        for &(id, record) in group {
            let (mode, options) = (addressing(self.isa(), record, mnemonic).1, options(self, record, gpu).1);
            let on_an_axis = usual
                .as_ref()
                .is_none_or(|(usual_mode, usual_options)| *usual_mode == mode || *usual_options == options);
            let label = label(&mode, &options);
            if on_an_axis
                && forms.iter().all(|form| form.label != label)
                && let Some(sample) = self.sample(id, gpu)
            {
                usual.get_or_insert((mode, options));
                forms.push(Form { label, record: id, record_name: &self.catalog.origins().of(id).name, sample });
            }
        }
        forms
    }

    fn fold_group(
        &self,
        mnemonic: MnemonicId,
        gpu: GpuId,
        group: &[(RecordId, &Record)],
        chosen: Option<RecordId>,
    ) -> Folded<'_> {
        let isa = self.isa();
        let mut forms = self.forms(mnemonic, gpu, group);
        let chosen = chosen.filter(|&chosen| group.iter().any(|&(id, _)| id == chosen));
        let id = chosen.or(forms.first().map(|form| form.record)).unwrap_or(group[0].0);
        let record = &isa.records[id];
        if forms.len() == 1 {
            forms.clear();
        }
        let partners = [true, false].map(|as_first| {
            let pairs = group.iter().filter_map(|(_, record)| Some((record.mnemonic, record.second?.0)));
            let others =
                pairs.filter_map(
                    |(x, y)| if as_first { (x == mnemonic).then_some(y) } else { (y == mnemonic).then_some(x) },
                );
            let others: std::collections::BTreeSet<_> = others.collect();
            others.into_iter().map(|other| self.urls.link(isa.name(other), Urls::instruction)).collect()
        });

        Folded {
            opcode: Place::of(isa, record, mnemonic).into(),
            variant: record.variant.name(),
            suffix: record.suffix.text(),
            record: id,
            usage: self.usage(id, gpu),
            sample: self.sample(id, gpu),
            forms,
            partners,
        }
    }
}

impl Folded<'_> {
    /// `VOP3 with DPP8`
    pub fn title(&self) -> String {
        self.variant
            .map_or_else(|| self.opcode.format.to_owned(), |variant| format!("{} with {variant}", self.opcode.format))
    }
}
