//! A form's text, as the steps that print it.

use super::form::{Field, Form};
use super::operand::Kind;
use super::slot::Slot;
use crate::amdgpu::syntax::text::Padded;

pub(crate) enum Piece {
    Text(Padded),
    /// A register or constant, which always prints something.
    Source {
        position: u8,
        after_comma: bool,
    },
    /// A spaced operand brings its own space, and drops it when it prints nothing.
    Other {
        position: u8,
        spaced: bool,
        hides_zero: bool,
    },
}

/// Some text of a record's syntax, and the position of the operand that follows it.
pub(crate) type Phrase<'a> = (&'a str, Option<u8>);

/// The form's operands must have their kinds.
pub(crate) fn of(form: &Form, phrases: &[Phrase]) -> Vec<Piece> {
    let mut pieces = Vec::new();
    for &(text, position) in phrases {
        let field = position.map(|position| (position, &form.fields[usize::from(position)]));
        let spaced = field.is_some_and(|(_, field)| field.slot == Slot::Cpol || !text.ends_with([' ', '[']));
        let (text, operand) = match field {
            Some((position, Field { kind: Kind::Source(_), .. })) => {
                let after_comma = text == ", ";
                let text = if after_comma { String::new() } else { [text, if spaced { " " } else { "" }].concat() };
                (text, Some(Piece::Source { position, after_comma }))
            }
            Some((position, field @ Field { kind: Kind::Other(kind), .. })) => {
                (text.to_owned(), Some(Piece::Other { position, spaced, hides_zero: kind.hides_zero(form, field) }))
            }
            _ => (text.to_owned(), None),
        };
        pieces.extend((!text.is_empty()).then(|| Piece::Text(Padded::new(text))));
        pieces.extend(operand);
    }
    pieces
}
