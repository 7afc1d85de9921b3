//! Numbers that are no instruction but have fields: registers, immediates and descriptors, from `data/values/`.

use std::sync::LazyLock;

use super::{GfxRanges, data_rows};

const NAMES: &str = include_str!("../../data/values/names.tsv");
const LAYOUTS: &str = include_str!("../../data/values/layouts.tsv");
const MEANINGS: &str = include_str!("../../data/values/meanings.tsv");

/// What tools and manuals put before a name.
const PREFIXES: [&str; 10] = ["ix", "mm", "reg", "hw_reg_", "hwreg_", "sq_", "wave_", "compute_", "pgm_", "s_"];

/// Something that a number can be read as.
#[derive(Debug)]
pub struct ValueKind {
    /// In lower case: `trapsts`.
    pub name: &'static str,
    aliases: &'static str,
    /// `Wave registers`, `Immediates`, `Descriptors` or `Kernel settings`.
    pub group: &'static str,
    pub width: u8,
    pub about: &'static str,
    /// A typical value, as a user would give it.
    pub example: &'static str,
    /// For an immediate that an operand kind knows: the line of assembly that it ends.
    pub line: Option<&'static str>,
    relatives: &'static str,
}

/// Some of a value's fields on some GPUs, from one set of sources.
#[derive(Debug)]
pub struct ValueLayout {
    name: &'static str,
    gpus: GfxRanges,
    /// Each with its highest and lowest bit.
    pub fields: Vec<(&'static str, u8, u8)>,
    pub source: &'static str,
    /// Where the sources disagree.
    pub note: Option<&'static str>,
}

impl ValueKind {
    pub fn all() -> &'static [Self] {
        static KINDS: LazyLock<Vec<ValueKind>> = LazyLock::new(|| {
            let kind = |[name, aliases, group, width, example, line, relatives, about]: [&'static str; 8]| {
                let (width, line) = (width.parse().expect("a width is a number"), Some(line).filter(|&it| it != "-"));
                ValueKind { name, aliases, group, width, about, example, line, relatives }
            };
            data_rows(NAMES).map(kind).collect()
        });
        &KINDS
    }

    /// Takes any letter case, and `HW_REG_MODE`, `SQ_WAVE_MODE` or `COMPUTE_PGM_RSRC1` too.
    pub fn named(name: &str) -> Option<&'static Self> {
        let lower = name.trim().trim_start_matches(['$', '.']).to_ascii_lowercase().replace(['-', ' '], "_");
        let mut rest = lower.as_str();
        PREFIXES.iter().chain([&""]).find_map(|prefix| {
            let name = rest;
            rest = rest.strip_prefix(prefix).unwrap_or(rest);
            Self::all().iter().find(|kind| kind.name == name || words(kind.aliases).any(|alias| alias == name))
        })
    }

    pub fn is_immediate(&self) -> bool {
        self.width < 32
    }

    /// What holds the same facts on other generations.
    pub fn relatives(&self) -> impl Iterator<Item = &'static Self> + use<> {
        words(self.relatives).filter_map(Self::named)
    }

    /// Together they are its layout on the GPU. A generic target counts as its first member.
    pub fn layouts(&self, gpu: &str) -> impl Iterator<Item = &'static ValueLayout> {
        static ALL: LazyLock<Vec<ValueLayout>> = LazyLock::new(|| {
            let field = |text: &'static str| {
                let (name, bits) = text.split_once('=')?;
                let (high, low) = bits.split_once(':').unwrap_or((bits, bits));
                Some((name, high.parse().ok()?, low.parse().ok()?))
            };
            let layout = |[name, gpus, fields, source, note]: [&'static str; 5]| ValueLayout {
                name,
                gpus: GfxRanges::parse(gpus),
                fields: words(fields).map(|text| field(text).expect("a field is name=high:low")).collect(),
                source,
                note: Some(note).filter(|note| !note.is_empty()),
            };
            data_rows(LAYOUTS).map(layout).collect()
        });
        ALL.iter().filter(move |layout| layout.name == self.name && layout.gpus.contains(gpu))
    }

    /// The sentence for a field, with the places for its value that `meanings.tsv` describes.
    pub fn meaning(&self, field: &str, gpu: &str) -> Option<&'static str> {
        static ALL: LazyLock<Vec<(&str, &str, GfxRanges, &str)>> = LazyLock::new(|| {
            let each = |[fields, kinds, gpus, text]: [&'static str; 4]| {
                words(fields).map(move |field| (field, kinds, GfxRanges::parse(gpus), text))
            };
            data_rows(MEANINGS).flat_map(each).collect()
        });
        let is_of_kind = |kinds| kinds == "*" || words(kinds).any(|kind| kind == self.name);
        ALL.iter()
            .find(|(name, kinds, gpus, _)| *name == field && is_of_kind(kinds) && gpus.contains(gpu))
            .map(|it| it.3)
    }
}

fn words(list: &'static str) -> impl Iterator<Item = &'static str> {
    list.split(' ').filter(|&word| word != "-")
}
