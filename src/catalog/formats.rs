//! The encoding formats' fields on each generation. LLVM's records fold the opcode and the other
//! fixed fields into nameless constants; `data/formats.tsv` gives those bits their names.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

const FORMATS: &str = include_str!("../../data/formats.tsv");

/// One format on the generations that lay it out alike.
#[derive(Debug)]
pub(crate) struct FormatLayout {
    pub name: &'static str,
    pub generations: RangeInclusive<u8>,
    pub fields: Vec<FormatField>,
}

#[derive(Debug)]
pub(crate) struct FormatField {
    pub name: &'static str,
    /// `(high, low)` ranges, the most significant part of the value first.
    pub bits: Vec<(u8, u8)>,
    /// The value that marks the format, in `encoding` and `seg`.
    pub marker: Option<u32>,
}

/// The rows of a tab-separated file in `data/`.
pub(crate) fn data_rows<const N: usize>(text: &'static str) -> impl Iterator<Item = [&'static str; N]> {
    text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(|line| {
        let mut columns = line.split('\t');
        std::array::from_fn(|_| columns.next().unwrap_or_default())
    })
}

fn number_pair(text: &str, separator: char) -> (u8, u8) {
    let (first, second) = text.split_once(separator).unwrap_or((text, text));
    let number = |text: &str| text.parse().expect("formats.tsv has numbers here");
    (number(first), number(second))
}

impl FormatField {
    fn parse(text: &'static str) -> Self {
        let parts: Vec<_> = text.split('=').collect();
        let marker = |text: &&str| u32::from_str_radix(text.trim_start_matches("0x"), 16).expect("a marker is hex");
        let bits = parts[1].split(',').map(|range| number_pair(range, ':')).collect();
        Self { name: parts[0], bits, marker: parts.get(2).map(marker) }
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

impl FormatLayout {
    pub fn all() -> &'static [Self] {
        static LAYOUTS: LazyLock<Vec<FormatLayout>> = LazyLock::new(|| {
            let layout = |[name, generations, fields]: [&'static str; 3]| {
                let (first, last) = number_pair(generations, '-');
                let fields = fields.split(' ').map(FormatField::parse).collect();
                FormatLayout { name, generations: first..=last, fields }
            };
            data_rows(FORMATS).map(layout).collect()
        });
        &LAYOUTS
    }

    pub fn find(name: &str, generation: u8) -> Option<&'static Self> {
        let named = |layout: &&Self| layout.name.eq_ignore_ascii_case(name);
        Self::all().iter().filter(named).find(|layout| layout.generations.contains(&generation))
    }

    /// The format that an instruction's bits mark; the longest marker wins.
    pub fn identify(instruction: u128, generation: u8) -> Option<&'static Self> {
        Self::all()
            .iter()
            .filter(|layout| layout.generations.contains(&generation))
            .filter(|layout| layout.markers().all(|field| field.marker == Some(field.read(instruction))))
            .max_by_key(|layout| layout.markers().map(FormatField::width).sum::<u8>())
    }

    fn markers(&self) -> impl Iterator<Item = &FormatField> {
        self.fields.iter().filter(|field| field.marker.is_some())
    }

    /// The opcode is `op`, and `opy` in the second half of a VOPD pair. Exports have none.
    pub fn field(&self, name: &str) -> Option<&FormatField> {
        self.fields.iter().find(|field| field.name == name)
    }
}
