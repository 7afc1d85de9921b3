//! The bit diagram: a row for each dword, with bit 31 at the left as in AMD's manuals.

use std::borrow::Cow;
use std::cell::RefCell;
use std::fmt::{self, Display, Formatter};

use askama::filters::{Escaper, Html, HtmlSafe};

/// On a phone, so narrow a field has no room for its bits' numbers on one line.
const FEW_BITS: u32 = 3;

/// A named part of an instruction.
pub(in crate::web) struct Field<'a> {
    pub name: Cow<'a, str>,
    /// Inclusive `(high, low)` runs. Bit 0 is the first dword's lowest.
    pub bits: Vec<(u32, u32)>,
    /// Which of the style sheet's eight hues; constants and unused bits have none.
    pub hue: Option<usize>,
    /// Shown on hover, without its backquotes.
    pub meaning: Cow<'a, str>,
}

/// Hands out hues in turn, so that a field keeps its own in every diagram of a page.
#[derive(Default)]
pub(in crate::web) struct Hues(RefCell<Vec<String>>);

impl Hues {
    pub fn of(&self, field: &str) -> usize {
        let mut known = self.0.borrow_mut();
        let position = known.iter().position(|name| name == field).unwrap_or_else(|| {
            known.push(field.to_owned());
            known.len() - 1
        });
        position % 8
    }
}

/// Renders as HTML: write `{{ diagram }}` in a template.
pub(in crate::web) struct Diagram<'a> {
    fields: Vec<Field<'a>>,
    bytes: Vec<u8>,
    flippable: bool,
}

impl<'a> Diagram<'a> {
    /// With no `bytes`, it shows a layout without values.
    pub fn new(fields: Vec<Field<'a>>, bytes: &[u8]) -> Self {
        Self { fields, bytes: bytes.to_vec(), flippable: false }
    }

    /// Makes each bit a `<button name="flip" value="N" data-bit="N">`.
    pub fn flippable(self) -> Self {
        Self { flippable: true, ..self }
    }

    fn write_run(&self, out: &mut Formatter, field: &Field, high: u32, low: u32) -> fmt::Result {
        let width = high - low + 1;
        out.write_str("<div class=\"field")?;
        if let Some(hue) = field.hue {
            write!(out, " c{}", hue % 8)?;
        }
        out.write_str(if width <= FEW_BITS { " few" } else { "" })?;
        // Letters for each bit decide at which widths the name must turn upright.
        out.write_str(match field.name.len() as f32 / width as f32 {
            5.1.. => " tight",
            3.6.. => " firm",
            2.1.. => " snug",
            1.6.. => " close",
            _ => "",
        })?;
        let name = Escaped(&field.name);
        write!(out, " h{} l{}\" data-field=\"{name}\"", high % 32, low % 32)?;
        if !field.meaning.is_empty() {
            write!(out, " title=\"{name}: ")?;
            field.meaning.split('`').try_for_each(|part| Escaped(part).fmt(out))?;
            out.write_str("\"")?;
        }
        let number = |bit: u32| if width <= FEW_BITS && bit % 2 == 1 { "<span class=\"odd\">" } else { "<span>" };
        match width {
            1 => write!(out, "><small>{}{high}</span></small><span>", number(high))?,
            _ => write!(out, "><small>{}{high}</span>{}{low}</span></small><span>", number(high), number(low))?,
        }
        for bit in (low..=high).rev() {
            let Some(value) = self.bytes.get(bit as usize / 8).map(|byte| byte >> (bit % 8) & 1) else { continue };
            if self.flippable {
                let label = format_args!("aria-label=\"Bit {bit} of {name} is {value}: flip it\"");
                write!(out, "<button name=\"flip\" value=\"{bit}\" data-bit=\"{bit}\" {label}>{value}</button>")?;
            } else {
                out.write_str(if value == 0 { "<i>0</i>" } else { "<i>1</i>" })?;
            }
        }
        write!(out, "</span><b>{name}</b></div>")
    }
}

impl Display for Diagram<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let mut runs: Vec<_> = self
            .fields
            .iter()
            .flat_map(|field| field.bits.iter().map(move |&(high, low)| (field, high, low)))
            .collect();
        runs.sort_by_key(|&(_, high, _)| std::cmp::Reverse(high));
        let dwords = runs.first().map_or(0, |&(_, high, _)| high / 32 + 1);
        write!(out, "<div class=\"bits{}\">", if self.bytes.is_empty() { " layout" } else { "" })?;
        for first in (0..dwords).map(|dword| dword * 32) {
            out.write_str("<div class=\"dword\">")?;
            for &(field, high, low) in runs.iter().filter(|&&(_, high, low)| high >= first && low < first + 32) {
                self.write_run(out, field, high.min(first + 31), low.max(first))?;
            }
            out.write_str("</div>")?;
        }
        out.write_str("</div>")
    }
}

impl HtmlSafe for Diagram<'_> {}

/// Text made safe for HTML, for the few components that are written without a template.
pub(in crate::web) struct Escaped<'a>(pub &'a str);

impl Display for Escaped<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        Html.write_escaped_str(out, self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn field(name: &str, high: u32, low: u32) -> Field<'_> {
        Field { name: name.into(), bits: vec![(high, low)], hue: Some(0), meaning: "a <b>".into() }
    }

    #[test]
    fn a_field_that_crosses_dwords_is_drawn_in_both() {
        let html =
            Diagram::new(vec![field("low", 29, 0), field("wide", 63, 30)], &[0, 0, 0, 0x80, 1, 0, 0, 0]).to_string();
        assert_eq!(html.matches("data-field=\"wide\"").count(), 2);
        assert!(html.contains("31</span><span>30</span></small><span><i>1</i><i>0</i></span>"), "{html}");
        assert_eq!(html.matches("<i>").count(), 64);
        assert!(!html.contains("a <b>"));
    }
}
