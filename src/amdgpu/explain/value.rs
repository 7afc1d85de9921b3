//! A register's, an immediate's or a descriptor's value as fields.

use super::bits::BitField;
use crate::amdgpu::chip::Chip;
use crate::amdgpu::isa::Target;
use crate::amdgpu::isa::operand::{Kind, buffer_format_names};
use crate::amdgpu::syntax::text::{Text, bit_ranges, ranges_text, sign_extend};
use crate::catalog::values::ValueKind;
use crate::wording::{grouped, listed};

/// A number taken apart for one GPU.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ExplainedValue {
    /// An immediate as assembly writes it. Of anything else, the fields that are not 0.
    pub text: String,
    /// They cover each bit once, lowest first.
    pub fields: Vec<BitField>,
    pub notes: Vec<String>,
    /// Where the layout is from.
    pub sources: Vec<&'static str>,
}

impl Target {
    /// `None` where no layout of this kind is known for the GPU. Bits past the kind's width do not count.
    pub fn explain_value(&self, kind: &ValueKind, value: u128) -> Option<ExplainedValue> {
        let value = value & u128::MAX >> (128 - kind.width);
        let mut explained = self.by_layout(kind, value).or_else(|| self.by_operand(kind.line?, value as u32))?;
        let known = explained.fields.iter().flat_map(BitField::each_bit).fold(0u128, |known, bit| known | 1 << bit);
        let unknown = Vec::from_iter((0..kind.width).rev().filter(|bit| known >> bit & 1 == 0));
        let stray = Vec::from_iter(unknown.iter().copied().filter(|bit| value >> bit & 1 != 0));
        if !stray.is_empty() {
            let (bits, gpu) = (ranges_text(&stray), self.gpu());
            explained.notes.insert(0, format!("The value sets {bits}, where {gpu} has no known field."));
        }
        if !unknown.is_empty() {
            let meaning = "reserved, or not in the sources".to_owned();
            explained.fields.push(BitField { is_ignored: true, meaning, ..field("unused", unknown, value) });
        }
        explained.fields.sort_by_key(|field| field.each_bit().min());
        Some(explained)
    }

    fn by_layout(&self, kind: &ValueKind, value: u128) -> Option<ExplainedValue> {
        let layouts = Vec::from_iter(kind.layouts(self.gpu()));
        let places = Vec::from_iter(layouts.iter().flat_map(|layout| &layout.fields));
        let (mut fields, mut brief): (Vec<BitField>, _) = (Vec::new(), Vec::new());
        for (index, &&(name, ..)) in places.iter().enumerate() {
            // A name that comes again is the same field's higher bits.
            if places[..index].iter().any(|place| place.0 == name) {
                continue;
            }
            let runs = places.iter().rev().filter(|place| place.0 == name);
            let field = field(name, runs.flat_map(|&&(_, high, low)| (low..=high).rev()), value);
            let (meaning, words) = filled(kind.meaning(name, self.gpu())?, &field, &self.chip);
            let text = match (words, field.each_bit().count(), field.value) {
                (_, 1, _) => name.to_owned(),
                (_, bits, _) if bits == usize::from(kind.width) => meaning.clone(),
                (Some(words), ..) => format!("{name} ({words})"),
                (None, _, number @ ..0x10000) => format!("{name}={number}"),
                (None, _, number) => format!("{name}={number:#x}"),
            };
            // An immediate's 0 says as much as any other value.
            brief.extend((field.value != 0 || kind.is_immediate()).then_some((field.each_bit().min(), text)));
            fields.push(BitField { meaning, ..field });
        }
        brief.sort();
        let brief = Vec::from_iter(brief.into_iter().map(|(_, text)| text));
        let is_set = |&(_, high, low): &(&str, u8, u8)| (low..=high).any(|bit| value >> bit & 1 != 0);
        let disputed = layouts.iter().filter(|layout| layout.fields.iter().any(is_set));
        let mut sources = Vec::from_iter(layouts.iter().flat_map(|layout| layout.source.split("; ")));
        sources.sort_unstable();
        sources.dedup();
        (!layouts.is_empty()).then(|| ExplainedValue {
            text: if brief.is_empty() { "every field is 0".to_owned() } else { brief.join(", ") },
            fields,
            notes: disputed.filter_map(|layout| layout.note).map(str::to_owned).collect(),
            sources,
        })
    }

    /// Has the operand kind that ends `line` take the value apart.
    fn by_operand(&self, line: &str, value: u32) -> Option<ExplainedValue> {
        let decoded = self.decode(self.try_encode(&format!("{line} {value}"))?.bytes());
        let instruction = decoded.instruction()?;
        instruction.form.fields.iter().find_map(|operand| {
            let Kind::Other(kind) = operand.kind else { return None };
            let part = |(name, mask, meaning): (&str, u32, String)| BitField {
                meaning,
                ..field(name, (0..32).rev().filter(|bit| mask >> bit & 1 != 0), value.into())
            };
            let fields = Vec::from_iter(kind.parts(instruction, operand).into_iter().map(part));
            (!fields.is_empty()).then(|| ExplainedValue {
                text: Text::of(|out| kind.print(instruction, operand, out)),
                fields,
                notes: Vec::new(),
                sources: vec!["The assembler's own operand, which is tested against llvm-mc"],
            })
        })
    }
}

/// `bits` come highest first.
fn field(name: &str, bits: impl IntoIterator<Item = u8>, whole: u128) -> BitField {
    let bits = bit_ranges(bits);
    let field = BitField { name: name.to_owned(), bits, value: 0, meaning: String::new(), is_ignored: false };
    BitField { value: field.each_bit().fold(0, |value, bit| value << 1 | (whole >> bit) as u64 & 1), ..field }
}

/// A sentence of `meanings.tsv` with a field's value in its places, and what went there if that is words.
fn filled(sentence: &str, field: &BitField, chip: &Chip) -> (String, Option<String>) {
    let (value, width) = (field.value, field.each_bit().count() as u32);
    let mut parts = sentence.split(['{', '}']);
    let (mut text, mut words) = (parts.next().unwrap_or_default().to_owned(), None);
    if text.len() == sentence.len() && width == 1 && value == 0 {
        text.insert_str(0, "off; when set: ");
    }
    while let Some((place, after)) = parts.next().zip(parts.next()) {
        text += &as_number(place, value, width).unwrap_or_else(|| words.insert(as_words(place, value, chip)).clone());
        text += after;
    }
    (text, words)
}

fn as_number(place: &str, value: u64, width: u32) -> Option<String> {
    let fraction = |number: f64, bits: &str| Some((number / f64::from(1 << bits.parse::<u8>().ok()?)).to_string());
    match place.split_once(' ').unwrap_or((place, "")) {
        ("", "") => Some(grouped(value)),
        ("hex", "") => Some(format!("{value:#x}")),
        ("times", factor) => Some(grouped(value * factor.parse::<u64>().ok()?)),
        ("blocks", size) => Some(grouped((value + 1) * size.parse::<u64>().ok()?)),
        ("fixed", bits) => fraction(value as f64, bits),
        ("signed", bits) => fraction(sign_extend(value as u32, width).into(), bits),
        _ => None,
    }
}

fn as_words(place: &str, value: u64, chip: &Chip) -> String {
    let word = if place.contains('|') {
        place.split('|').nth(value as usize).filter(|word| !word.is_empty()).map(str::to_owned)
    } else if place.contains('&') {
        let set = place.split('&').enumerate().filter(|(bit, _)| value >> bit & 1 != 0).map(|(_, name)| name);
        Some(if value == 0 { "none".to_owned() } else { listed(set, "and") })
    } else {
        buffer_format_names(place, chip).get(value as usize).map(|&name| name.to_owned())
    };
    word.unwrap_or_else(|| format!("reserved code {value}"))
}

#[cfg(test)]
mod tests;
