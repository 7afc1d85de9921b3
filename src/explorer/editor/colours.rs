//! What each word of a file is, for an editor to colour it by.

use std::ops::Range;
use std::rc::Rc;

use isadex::amdgpu::asm::program::words::{Role, Word};
use isadex::catalog::Suffix;

use super::Editor;
use super::names::Kind;
use super::source::Source;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Class {
    Comment,
    String,
    Number,
    Directive,
    Mnemonic,
    Register,
    Modifier,
    Defined(Kind),
}

impl Editor {
    /// In order, each within a line. A word that means nothing, such as a mistyped mnemonic, has no class.
    pub fn classes(&self, source: &Rc<Source>, span: Range<usize>) -> Vec<(Range<usize>, Class)> {
        let unit = self.unit_of(source);
        let is_mnemonic =
            |name: &str| self.reference.isa().mnemonic_named(Suffix::split(&name.to_ascii_lowercase()).0).is_some();
        let follows_mnemonic =
            |word: Word| source.head_before(word.span().start).is_some_and(|head| is_mnemonic(source.spelling(head)));
        let class = |word: Word| {
            let (names, name) = (unit.names(), source.spelling(word));
            Some(match word.role {
                Role::Comment => Class::Comment,
                Role::String | Role::File => Class::String,
                Role::Number => Class::Number,
                Role::Register => Class::Register,
                Role::Key => Class::Modifier,
                Role::Argument | Role::DefiningArgument => Class::Defined(Kind::Parameter),
                Role::Name if name.starts_with(|c: char| c.is_ascii_digit()) => Class::Defined(Kind::Label),
                _ => match names.referent(source, word) {
                    Some((referent, _)) => Class::Defined(names.kind(&referent)),
                    None if word.role == Role::Head && name.starts_with('.') => Class::Directive,
                    None if word.role == Role::Head && is_mnemonic(name) => Class::Mnemonic,
                    None if word.role == Role::Name && follows_mnemonic(word) => Class::Modifier,
                    None => return None,
                },
            })
        };
        source.words_in(span).iter().filter_map(|&word| Some((word.span(), class(word)?))).collect()
    }
}
