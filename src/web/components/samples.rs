//! Draws examples: a line whose tokens are tied to the fields of its bit diagram.

use std::sync::Arc;

use askama::filters::{Escaper, Html, Safe};
use isadex::amdgpu::{BitField, Token, TokenKind};

use super::bits::{Diagram, Field, Hues};
use crate::explorer::encodings::{OperandItem, Sample};

/// The colours of one page's fields.
#[derive(Default)]
pub(in crate::web) struct Painter(Hues);

/// An operand's own field, as against a bit such as `acc` or `neg` that also bears on it.
fn main_field<'a>(sample: &'a Sample, token: &'a Token) -> Option<&'a str> {
    let fields = sample.fields.iter().filter(|field| token.fields.contains(&field.name));
    let width = |field: &BitField| field.bits.iter().map(|(high, low)| high - low + 1).sum::<u8>();
    Some(&fields.max_by_key(|field| (field.name != "literal", width(field)))?.name)
}

/// The fields that the text spells, each with the one whose colour it has. Only these get a colour, so that the eye
/// goes from an operand to its bits.
struct Spelt<'a>(Vec<(&'a str, &'a str)>);

impl<'a> Spelt<'a> {
    fn of(sample: &'a Sample) -> Self {
        let mut spelt = Vec::with_capacity(sample.tokens.len());
        for token in sample.tokens.iter().filter(|token| token.kind != TokenKind::Mnemonic) {
            let Some(main) = main_field(sample, token) else { continue };
            spelt.push((main, main));
            spelt.extend(token.fields.iter().any(|name| name == "literal").then_some(("literal", main)));
        }
        Self(spelt)
    }

    fn hue(&self, hues: &Hues, field: &str) -> Option<usize> {
        Some(hues.of(self.0.iter().find(|(name, _)| *name == field)?.1))
    }
}

const CLASSES: [&str; 8] = [" c0", " c1", " c2", " c3", " c4", " c5", " c6", " c7"];

fn push_escaped<'a>(html: &mut String, texts: impl IntoIterator<Item = &'a str>) {
    for (index, text) in texts.into_iter().enumerate() {
        html.push_str(if index == 0 { "" } else { " " });
        let _ = Html.write_escaped_str(&mut *html, text);
    }
}

impl Painter {
    pub fn line(&self, sample: &Sample) -> Safe<String> {
        let (mut html, mut end, spelt) = (String::with_capacity(64 * sample.tokens.len()), 0, Spelt::of(sample));
        for token in &sample.tokens {
            let hue = main_field(sample, token).and_then(|field| spelt.hue(&self.0, field));
            push_escaped(&mut html, [&sample.text[end..token.span.start]]);
            html.extend(["<span class=\"token", hue.map_or("", |hue| CLASSES[hue]), "\" data-field=\""]);
            push_escaped(&mut html, token.fields.iter().map(String::as_str));
            html.push_str("\">");
            push_escaped(&mut html, [&sample.text[token.span.clone()]]);
            html.push_str("</span>");
            end = token.span.end;
        }
        push_escaped(&mut html, [&sample.text[end..]]);
        Safe(html)
    }

    pub fn diagram<'a>(&self, sample: &'a Sample) -> Diagram<'a> {
        let spelt = Spelt::of(sample);
        let fields = sample.fields.iter().map(|field| Field {
            name: if field.is_ignored { "" } else { &field.name }.into(),
            bits: field.bits.iter().map(|&(high, low)| (high.into(), low.into())).collect(),
            hue: spelt.hue(&self.0, &field.name),
            meaning: if field.is_ignored { "" } else { &field.meaning }.into(),
        });
        Diagram::new(fields.collect(), &sample.code)
    }

    /// The attributes that tie a row of the operand table to the example's fields.
    pub fn row(&self, sample: &Option<Arc<Sample>>, operand: &OperandItem) -> Safe<String> {
        let hue = sample.as_ref().and_then(|sample| Spelt::of(sample).hue(&self.0, &operand.name));
        let mut html = String::with_capacity(64);
        html.extend(hue.into_iter().flat_map(|hue| [" class=\"", CLASSES[hue].trim_start(), "\""]));
        // A modifier such as `[glc] [slc]` stands for fields of its own names.
        let words = operand.syntax.split(|c: char| !c.is_alphanumeric() && c != '_');
        let is_field = |word: &&str| sample.iter().flat_map(|sample| &sample.fields).any(|field| field.name == *word);
        let mut fields: Vec<_> = [operand.name.as_str()].into_iter().chain(words.filter(is_field)).collect();
        fields.dedup();
        html.push_str(" data-field=\"");
        push_escaped(&mut html, fields);
        Safe(html + "\"")
    }
}
