//! The encoding formats' fields on each family of GPUs. LLVM's records fold the opcode and the other
//! fixed fields into nameless constants; `data/formats.tsv` gives those bits their names.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use super::{Gfx, Gpu, data_rows};

const FORMATS: &str = include_str!("../../data/formats.tsv");

/// GPUs that lay out every format alike, with the generation of each, oldest first.
const FAMILIES: [(&str, u8); 13] = [
    ("gfx6", 6),
    ("gfx7", 7),
    ("gfx8", 8),
    ("gfx9", 9),
    ("cdna1", 9),
    ("cdna2", 9),
    ("cdna3", 9),
    ("cdna4", 9),
    ("gfx10", 10),
    ("gfx11", 11),
    ("gfx12", 12),
    ("cdna5", 12),
    ("gfx13", 13),
];

/// One format, or one variant of it, on the families that lay it out alike.
#[derive(Debug)]
pub struct FormatLayout {
    pub name: &'static str,
    /// A bit for each position in [`FAMILIES`].
    families: u16,
    pub variant: Option<FormatVariant>,
    pub fields: Vec<FormatField>,
    pub source: &'static str,
    /// Where the sources disagree.
    pub note: Option<&'static str>,
}

/// Some of a format's instructions, which divide its bits in their own way.
#[derive(Debug)]
pub struct FormatVariant {
    /// `VOP3SD`.
    pub name: &'static str,
    /// The field whose `values` tell them from the rest.
    pub field: &'static str,
    pub values: Vec<RangeInclusive<u32>>,
}

#[derive(Debug)]
pub struct FormatField {
    pub name: &'static str,
    /// `(high, low)` ranges, the most significant part of the value first.
    pub bits: Vec<(u8, u8)>,
    /// The value that marks the format, in `encoding`, `seg` and `prefix`.
    pub marker: Option<u32>,
}

/// Reads `first-last,only`, with any separator within a pair.
fn pairs<T>(text: &str, separator: char, read: fn(&str) -> Option<T>) -> impl Iterator<Item = (T, T)> {
    text.split(',').map(move |pair| {
        let (first, second) = pair.split_once(separator).unwrap_or((pair, pair));
        read(first).zip(read(second)).expect("formats.tsv is well formed")
    })
}

fn hex(text: &str) -> Option<u32> {
    u32::from_str_radix(text.trim_start_matches("0x"), 16).ok()
}

fn family_named(name: &str) -> Option<usize> {
    FAMILIES.iter().position(|family| family.0 == name)
}

/// `None` for a generation that is newer than the table.
fn family_of(gpu: &Gpu) -> Option<usize> {
    match Gfx::of(&gpu.name).map_or(0, |gfx| gfx.0) {
        0x908 => family_named("cdna1"),
        0x90a => family_named("cdna2"),
        0x940..0x950 => family_named("cdna3"),
        0x950..0x1000 => family_named("cdna4"),
        0x1250..0x1300 => family_named("cdna5"),
        _ => FAMILIES.iter().position(|family| family.1 == gpu.generation),
    }
}

impl FormatField {
    fn parse(text: &'static str) -> Self {
        let parts: Vec<_> = text.split('=').collect();
        let bits = pairs(parts[1], ':', |bit| bit.parse().ok()).collect();
        Self { name: parts[0], bits, marker: parts.get(2).map(|text| hex(text).expect("a marker is hex")) }
    }

    pub fn width(&self) -> u8 {
        self.bits.iter().map(|(high, low)| high - low + 1).sum()
    }

    pub fn read(&self, instruction: u128) -> u32 {
        self.bits.iter().fold(0, |value, &(high, low)| {
            let width = high - low + 1;
            value << width | (instruction >> low) as u32 & ((1 << width) - 1)
        })
    }
}

impl FormatVariant {
    fn parse(text: &'static str) -> Option<Self> {
        let (name, condition) = text.split_once(' ')?;
        let (field, values) = condition.split_once('=')?;
        Some(Self { name, field, values: pairs(values, '-', hex).map(|(first, last)| first..=last).collect() })
    }
}

impl FormatLayout {
    pub fn all() -> &'static [Self] {
        static LAYOUTS: LazyLock<Vec<FormatLayout>> = LazyLock::new(|| {
            let layout = |[name, families, variant, fields, source, note]: [&'static str; 6]| FormatLayout {
                name,
                families: pairs(families, '-', family_named).map(|(first, last)| (2 << last) - (1 << first)).sum(),
                variant: FormatVariant::parse(variant),
                fields: fields.split(' ').map(FormatField::parse).collect(),
                source,
                note: Some(note).filter(|note| !note.is_empty()),
            };
            data_rows(FORMATS).map(layout).collect()
        });
        &LAYOUTS
    }

    pub fn all_on(gpu: &Gpu) -> impl Iterator<Item = &'static Self> + use<> {
        let family = family_of(gpu).map_or(0, |family| 1 << family);
        Self::all().iter().filter(move |layout| layout.families & family != 0)
    }

    /// A format's plain layout.
    pub fn find(name: &str, gpu: &Gpu) -> Option<&'static Self> {
        Self::all_on(gpu).find(|layout| layout.variant.is_none() && layout.name.eq_ignore_ascii_case(name))
    }

    /// The layout that an instruction's first four dwords mark. The longest marker wins, and then a variant.
    pub fn identify(instruction: u128, gpu: &Gpu) -> Option<&'static Self> {
        Self::all_on(gpu)
            .filter(|layout| layout.is_marked_by(instruction))
            .max_by_key(|layout| (layout.markers().map(FormatField::width).sum::<u8>(), layout.variant.is_some()))
    }

    fn is_marked_by(&self, instruction: u128) -> bool {
        let is_chosen = |variant: &FormatVariant| {
            let value = self.field(variant.field).map(|field| field.read(instruction));
            value.is_some_and(|value| variant.values.iter().any(|values| values.contains(&value)))
        };
        self.markers().all(|field| field.marker == Some(field.read(instruction)))
            && self.variant.as_ref().is_none_or(is_chosen)
    }

    fn markers(&self) -> impl Iterator<Item = &FormatField> {
        self.fields.iter().filter(|field| field.marker.is_some())
    }

    /// The opcode is `op`, and `opy` in the second half of a VOPD pair. Exports have none.
    pub fn field(&self, name: &str) -> Option<&FormatField> {
        self.fields.iter().find(|field| field.name == name)
    }

    /// An instruction's length without a literal, or a DPP, SDWA or NSA extension.
    pub fn bytes(&self) -> u8 {
        self.fields.iter().flat_map(|field| &field.bits).map(|(high, _)| high / 32 * 4 + 4).max().unwrap_or(4)
    }

    /// The first generation that has it.
    pub fn since(&self) -> u8 {
        FAMILIES[self.families.trailing_zeros() as usize].1
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::catalog::{Amdgpu, Catalog, Flag, Variant};

    fn gpu<'a>(isa: &'a Amdgpu, name: &str) -> &'a Gpu {
        isa.gpus.iter().find(|gpu| gpu.name == name).unwrap()
    }

    #[test]
    fn no_two_fields_share_a_bit_and_every_row_has_a_source() {
        for layout in FormatLayout::all() {
            let ranges = layout.fields.iter().flat_map(|field| &field.bits);
            let bits: Vec<_> = ranges.flat_map(|&(high, low)| low..=high).collect();
            assert_eq!(bits.iter().collect::<BTreeSet<_>>().len(), bits.len(), "{layout:?}");
            assert!(!layout.source.is_empty(), "{layout:?}");
        }
    }

    /// LLVM's records are a second witness to the tables.
    #[test]
    fn every_record_fits_its_layout_on_every_gpu() {
        let catalog = Catalog::embedded();
        let isa = catalog.amdgpu();
        let mut faults = BTreeSet::new();
        for (id, record) in isa.records.entries() {
            let (shape, flags) = (&isa.shapes[record.shape], isa.flags_of(record));
            let name = |operand: u8| isa.operands[shape.operands[usize::from(operand)]].name.as_str();
            let mut gpus: Vec<_> = isa.gpus_of(record).iter().filter(|&gpu| isa.is_native(record, gpu)).collect();
            gpus.dedup_by_key(|gpu| family_of(&isa.gpus[*gpu]));
            for gpu in gpus.into_iter().map(|gpu| &isa.gpus[gpu]) {
                let mut check = |holds: bool, what: &str| {
                    faults.extend((!holds).then(|| format!("{} {what} {}", gpu.name, catalog.origins().of(id).name)));
                };
                let Some(layout) = FormatLayout::identify(record.bits, gpu) else {
                    check(false, "no layout");
                    continue;
                };
                check(layout.name == isa.format_of(record), "format");
                check(layout.field("op").map(|op| op.read(record.bits) as u16) == record.opcode, "opcode");
                let has_literal = shape.operands.iter().any(|&operand| isa.operands[operand].name.starts_with("imm"));
                let is_extended = record.variant != Variant::Plain || has_literal || layout.name == "SMRD";
                check(layout.bytes() == shape.size || is_extended && layout.bytes() < shape.size, "length");
                let has =
                    |operand, at| shape.layout.iter().any(|run| name(run.operand) == operand && run.at % 64 == at);
                if layout.name == "VOP3" {
                    check(has("sdst", 8) == layout.field("sdst").is_some(), "sdst");
                }
                check((flags.has(Flag::Mai) && has("cbsz", 8)) <= layout.field("cbsz").is_some(), "cbsz");
                check(layout.field("cbsz").is_some() <= flags.has(Flag::Mai), "no matrix product");
            }
        }
        assert!(faults.is_empty(), "{} faults: {:#?}", faults.len(), faults.iter().take(200).collect::<Vec<_>>());
    }

    #[test]
    fn bits_are_named_as_the_manual_of_each_gpu_names_them() {
        let catalog = Catalog::embedded();
        for (name, instruction, bit, field) in [
            ("gfx908", 0xe050_0000, 55, "tfe"),
            ("gfx90a", 0xe050_0000, 55, "acc"),
            ("gfx90a", 0xe050_0000, 14, "glc"),
            ("gfx90c", 0xe050_0000, 55, "tfe"),
            ("gfx942", 0xe050_0000, 14, "sc0"),
            ("gfx942", 0xe050_0000, 15, "sc1"),
            ("gfx950", 0xe050_0000, 17, "nt"),
            ("gfx950", 0xe800_0000, 53, "sc1"),
            ("gfx942", 0xdc50_4000, 13, "sve"),
            ("gfx942", 0xdc50_8000, 25, "sc1"),
            ("gfx90a", 0xd86c_0000, 25, "acc"),
            ("gfx942", 0xd3cc_0000, 15, "acc_cd"),
            ("gfx942", 0xd3cc_0000, 61, "blgp"),
            ("gfx942", 0xd38f_0000, 15, "clamp"),
            ("gfx950", 0xd3ad_0800_0000_0000_d3ac_0000, 79, "acc_cd"),
            ("gfx1100", 0xd700_0000, 8, "sdst"),
            ("gfx1100", 0xd72c_0000, 8, "abs"),
            ("gfx1250", 0xee05_0000, 7, "nv"),
            ("gfx1250", 0xf400_0000, 56, "scale_offset"),
            ("gfx1250", 0xcc33_0000_0000_0000_cc3a_0000, 80, "op"),
        ] {
            let layout = FormatLayout::identify(instruction, gpu(catalog.amdgpu(), name)).unwrap();
            let found = layout.fields.iter().find(|field| field.read(1 << bit) != 0).map(|field| field.name);
            assert_eq!(found, Some(field), "bit {bit} of {instruction:#x} on {name}");
        }
    }

    #[test]
    fn a_format_that_a_gpu_lacks_is_not_identified() {
        let catalog = Catalog::embedded();
        for (name, instruction, expected) in [
            ("gfx1250", 0xcf00_0000, Some(("VOPD3", 12))),
            ("gfx1201", 0xcf00_0000, None),
            ("gfx1201", 0xe400_0000, Some(("VSAMPLE", 12))),
            ("gfx1250", 0xe400_0000, None),
            ("gfx90a", 0xf000_0000, Some(("MIMG", 8))),
            ("gfx942", 0xf000_0000, None),
            ("gfx900", 0xdc00_c000, None),
            ("gfx1250", 0xcc35_0000, Some(("VOP3P", 8))),
            ("gfx1250", 0xcc33_0000_0000_0000_cc35_0000, Some(("VOP3P", 16))),
        ] {
            let layout = FormatLayout::identify(instruction, gpu(catalog.amdgpu(), name));
            assert_eq!(layout.map(|layout| (layout.name, layout.bytes())), expected, "{instruction:#x} on {name}");
        }
    }
}
