//! A form's text, as the steps that print it.

use std::ops::Range;

use super::family::{Family, Field};
use super::instruction::{ALWAYS_ZERO, Instruction};
use super::operand::{Kind, OperandKind, WRAPPER_BITS};
use super::slot::Slot;
use crate::amdgpu::syntax::plain_codes::PlainNames;
use crate::amdgpu::syntax::text::Text;

const LEAD_BYTES: usize = 4;
const TEXT_BYTES: usize = 16;

/// Some fixed text, or an operand. It has all that most operands need, so printing them reads no `Field`.
pub(crate) struct Piece {
    /// What stands before an operand: a comma, a space.
    lead: [u8; LEAD_BYTES],
    /// That of the lead, or of the fixed text.
    length: u8,
    position: u8,
    printed: Printed,
}

enum Printed {
    Text([u8; TEXT_BYTES]),
    /// A register or constant, with the position of its modifiers.
    Source(u8, &'static PlainNames),
    /// The lead is its own space, if it has any, which goes when it prints nothing.
    Other {
        kind: &'static dyn OperandKind,
        hides_zero: bool,
    },
}

fn padded<const N: usize>(text: &[u8]) -> [u8; N] {
    std::array::from_fn(|index| text.get(index).copied().unwrap_or(0))
}

impl Piece {
    fn new(lead: &[u8], position: u8, printed: Printed) -> Self {
        Self { lead: padded(lead), length: lead.len() as u8, position, printed }
    }
}

/// Some text of a record's syntax, and the position of the operand that follows it.
pub(crate) type Phrase<'a> = (&'a str, Option<u8>);

/// The form's operands must have their kinds.
pub(crate) fn of(form: &Family, phrases: &[Phrase]) -> Vec<Piece> {
    let (mut pieces, mut fixed) = (Vec::with_capacity(phrases.len() + 1), Vec::new());
    let plain_text = |text: &[u8]| Piece::new(text, 0, Printed::Text(padded(text)));
    for &(text, position) in phrases {
        fixed.extend_from_slice(text.as_bytes());
        let Some((position, field)) = position.map(|it| (it, &form.fields[usize::from(it)])) else { continue };
        let space: &[u8] = if field.slot == Slot::Cpol || !text.ends_with([' ', '[']) { b" " } else { b"" };
        match field.kind {
            Kind::Source(ref source) => {
                fixed.extend_from_slice(space);
                let (early, own) = fixed.split_at(fixed.len().saturating_sub(LEAD_BYTES));
                let names = PlainNames::of(&source.registers);
                let operand = Printed::Source(source.modifiers.unwrap_or(ALWAYS_ZERO), names);
                pieces.extend(early.chunks(TEXT_BYTES).map(plain_text).chain([Piece::new(own, position, operand)]));
            }
            Kind::Other(kind) => {
                let operand = Printed::Other { kind, hides_zero: kind.hides_zero(form, field) };
                pieces.extend(fixed.chunks(TEXT_BYTES).map(plain_text).chain([Piece::new(space, position, operand)]));
            }
            Kind::Hidden => continue,
        }
        fixed.clear();
    }
    pieces.extend(fixed.chunks(TEXT_BYTES).map(plain_text));
    pieces
}

impl Family {
    /// Whether its text always ends with this, as with a modifier that is part of the record.
    pub fn pieces_end_with(&self, end: &str) -> bool {
        let texts = self.pieces.iter().rev().map_while(|piece| match &piece.printed {
            Printed::Text(text) => Some(text[..piece.length.into()].iter().rev().copied()),
            _ => None,
        });
        texts.flatten().take(end.len()).eq(end.bytes().rev())
    }
}

impl<'t> Instruction<'t> {
    /// Prints the text, and tells `mark` where in `out` each operand went.
    #[inline]
    pub(crate) fn print(&self, out: &mut Text, mut mark: impl FnMut(&'t Field, Range<usize>)) {
        let field = |piece: &Piece| self.form.fields.get(usize::from(piece.position));
        self.form.print_name(out);
        for piece in &self.form.pieces {
            let (value, before) = (self.value_at(piece.position), out.len());
            let start = before + usize::from(piece.length);
            match piece.printed {
                Printed::Other { hides_zero: true, .. } if value == 0 => continue,
                Printed::Source(modifiers, names) => {
                    out.push_padded(&piece.lead, piece.length.into());
                    let is_bare = self.value_at(modifiers) & WRAPPER_BITS | u32::from(self.vgpr_msbs) == 0;
                    if !(is_bare && names.print(value, out))
                        && let Some((source, field)) = field(piece).and_then(|it| Some((it.source()?, it)))
                    {
                        source.print(self, field, out);
                    }
                }
                Printed::Other { kind, .. } => {
                    out.push_padded(b" ", piece.length.into());
                    field(piece).inspect(|field| kind.print(self, field, out));
                    if out.len() == start {
                        out.set_len(before);
                        continue;
                    }
                }
                Printed::Text(ref text) => {
                    out.push_padded(text, piece.length.into());
                    continue;
                }
            }
            field(piece).inspect(|field| mark(field, start..out.len()));
        }
        out.set_len(out.len() - usize::from(out.as_bytes().ends_with(b" ")));
    }

    /// As `llvm-mc` prints it.
    pub fn text(&self) -> String {
        Text::of(|text| self.print(text, |_, _| {}))
    }
}
