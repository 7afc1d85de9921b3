//! A form's text, as the steps that print it.

use std::ops::Range;

use super::family::{Family, Field};
use super::instruction::Instruction;
use super::operand::Kind;
use super::slot::Slot;
use crate::amdgpu::syntax::text::Text;

/// Some fixed text, and the operand that follows it.
pub(crate) struct Piece {
    pub lead: Box<str>,
    pub position: Option<u8>,
    /// The operand has a space of its own before it, which goes when it prints nothing.
    pub has_space: bool,
    hides_zero: bool,
}

/// Some text of a record's syntax, and the position of the operand that follows it.
pub(crate) type Phrase<'a> = (&'a str, Option<u8>);

/// The form's operands must have their kinds.
pub(crate) fn of(form: &Family, phrases: &[Phrase]) -> Vec<Piece> {
    let (mut pieces, mut lead) = (Vec::with_capacity(phrases.len()), String::new());
    for &(text, position) in phrases {
        lead.push_str(text);
        let Some(field) = position.map(|it| &form.fields[usize::from(it)]) else { continue };
        let wants_space = field.slot == Slot::Cpol || !text.ends_with([' ', '[']);
        let (has_space, hides_zero) = match field.kind {
            Kind::Source(_) => (false, false),
            Kind::Other(kind) => (wants_space, kind.hides_zero(form, field)),
            Kind::Hidden => continue,
        };
        lead.extend((wants_space && !has_space).then_some(' '));
        pieces.push(Piece { lead: lead.as_str().into(), position, has_space, hides_zero });
        lead.clear();
    }
    if !lead.is_empty() {
        pieces.push(Piece { lead: lead.into(), position: None, has_space: false, hides_zero: false });
    }
    pieces
}

impl Family {
    /// Whether its text always ends with this, as with a modifier that is part of the record.
    pub fn pieces_end_with(&self, end: &str) -> bool {
        self.pieces.last().is_some_and(|piece| piece.position.is_none() && piece.lead.ends_with(end))
    }
}

impl<'t> Instruction<'t> {
    /// Prints the text, and tells `mark` where in `out` each operand went.
    #[inline]
    pub(crate) fn print(&self, out: &mut Text, mut mark: impl FnMut(&'t Field, Range<usize>)) {
        self.form.print_name(out);
        for piece in &self.form.pieces {
            if let Some((field, start)) = self.print_piece(piece, out) {
                mark(field, start..out.len());
            }
        }
        out.drop_last_space();
    }

    /// Gives the piece's operand and where its text starts, unless it has none.
    #[inline]
    pub(crate) fn print_piece(&self, piece: &Piece, out: &mut Text) -> Option<(&'t Field, usize)> {
        out.push_str(&piece.lead);
        let position = piece.position.filter(|&position| !piece.hides_zero || self.value_at(position) != 0)?;
        let (field, before) = (&self.form.fields[usize::from(position)], out.len());
        out.push_padded(b" ", piece.has_space.into());
        let start = out.len();
        match &field.kind {
            Kind::Source(source) => source.print(self, field, out),
            Kind::Other(kind) => kind.print(self, field, out),
            Kind::Hidden => {}
        }
        if out.len() == start {
            out.set_len(before);
            return None;
        }
        Some((field, start))
    }

    /// As `llvm-mc` prints it.
    pub fn text(&self) -> String {
        Text::of(|text| self.print(text, |_, _| {}))
    }
}
