//! What may be typed at a cursor, and the syntax of the statement that it is in.

use std::collections::HashSet;
use std::ops::Range;
use std::rc::Rc;

use isadex::amdgpu::Target;
use isadex::amdgpu::asm::program::words::{Role, Word};
use isadex::catalog::RecordId;

use super::Editor;
use super::colours::Class;
use super::names::{Kind, parameters_at};
use super::source::{Language, Place, Source};
use super::syntax::{parts, unbracketed};
use super::unit::Unit;

pub(crate) struct Completion {
    pub text: String,
    pub class: Class,
    pub about: String,
}

/// One way to write a statement.
pub(crate) struct Signature {
    pub syntax: String,
    pub about: String,
    /// Bytes of `syntax`, and what may stand there.
    pub parameters: Vec<(Range<usize>, String)>,
    /// The one that the cursor is at.
    pub active: Option<usize>,
}

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || "_.$".contains(c)
}

/// The `dim:` or `hwreg(` that a value after this text belongs to.
fn open_key(before: &str) -> Option<&str> {
    let is_open = |&(at, _): &(usize, &str)| !before[at..].contains(')');
    let call = before.rmatch_indices('(').next().filter(is_open).map(|(at, _)| &before[..=at]);
    let list = before.rfind(":[").filter(|&at| !before[at..].contains(']')).map(|at| &before[..=at]);
    let through = Some(before).filter(|text| text.ends_with(':')).or(call).or(list)?;
    Some(&through[through[..through.len() - 1].trim_end_matches(is_in_name).len()..])
}

fn is_in_prose(source: &Source, offset: usize) -> bool {
    let is_closed = |word: Word| offset == word.span().end && source.spelling(word).ends_with("*/");
    let word = source.word_at(offset).filter(|&word| offset > word.span().start && !is_closed(word));
    source.language != Language::Assembly
        || source.is_too_long()
        || word.is_some_and(|it| matches!(it.role, Role::Comment | Role::String | Role::File))
}

impl Editor {
    /// With the bytes that a choice replaces.
    pub fn completions(&self, source: &Rc<Source>, offset: usize) -> (Range<usize>, Vec<Completion>) {
        let line_start = source.line_span(source.line_at(offset)).start;
        let before = source.text[line_start..offset].trim_end_matches(is_in_name);
        let (start, unit) = (line_start + before.len(), self.unit_of(source));
        let is_assignment = source.words_in(line_start..start).iter().any(|word| word.role == Role::Assigned);
        let head = source.head_before(start).filter(|_| !before.trim_end().ends_with("::"));
        let completions = if is_in_prose(source, offset) {
            Vec::new()
        } else if before.ends_with('\\') {
            let text = |word| source.spelling(word).to_owned();
            let class = Class::Defined(Kind::Parameter);
            parameters_at(source, start).map(|it| Completion { text: text(it), class, about: String::new() }).collect()
        } else if head.is_some() || is_assignment {
            self.operands(&unit, head.map_or("", |head| source.spelling(head)), before)
        } else {
            self.heads(&unit)
        };
        (start..offset, completions)
    }

    /// The program's macros, and the GPU's mnemonics.
    fn heads(&self, unit: &Unit) -> Vec<Completion> {
        let macros = unit.names().macros.iter().map(|(name, it)| defined(name, it.kind, &it.places));
        let mnemonics = unit.target.iter().flat_map(|target| {
            self.reference.instructions_on(target.gpu_id()).map(|id| Completion {
                text: self.reference.isa().name(id).to_owned(),
                class: Class::Mnemonic,
                about: self.reference.summary(id, Some(target.gpu_id())),
            })
        });
        macros.chain(mnemonics).collect()
    }

    /// The instruction's modifiers or the values of one, and the program's labels and symbols.
    fn operands(&self, unit: &Unit, head: &str, before: &str) -> Vec<Completion> {
        let terms = unit.target.iter().flat_map(|target| self.reference.terms(head, target));
        let key = open_key(before);
        let fitting = terms.filter(|term| key.map_or(term.keys.is_empty(), |key| term.keys.iter().any(|it| it == key)));
        let modifiers = fitting.map(|term| Completion { text: term.text, class: Class::Modifier, about: term.about });
        modifiers.chain(unit.names().symbols.iter().map(|(name, it)| defined(name, it.kind, &it.places))).collect()
    }

    /// With the position of the one that fits the text best.
    pub fn signatures(&self, source: &Rc<Source>, offset: usize) -> Option<(Vec<Signature>, usize)> {
        let head =
            source.head_before(offset).filter(|head| head.span().end < offset && !is_in_prose(source, offset))?;
        let (unit, name, typed) = (self.unit_of(source), source.spelling(head), &source.text[head.span().end..offset]);
        if let Some(called) = unit.names().macros.get(name) {
            return Some((called.places.iter().map(|place| macro_signature(place, typed)).collect(), 0));
        }
        let (target, line) = (unit.target.as_ref()?, source.line_at(offset));
        let assembled = unit.code_on(source, line).and_then(|code| target.decode(&code).record());
        let (mut records, typed_words) = (self.reference.ways_to_write(name, target), parts(typed));
        records.splice(..0, assembled);
        let mut signatures = Vec::from_iter(records.iter().map(|&id| self.signature(target, id, name, typed)));
        let mut seen = HashSet::new();
        signatures.retain(|it| seen.insert(it.syntax.clone()));
        let fit = |signature: &Signature| {
            let keys = typed_words.iter().filter_map(|part| typed[part.clone()].split(':').next());
            (keys.filter(|key| modifier_in(signature, key).is_some()).count(), signature.active.is_some())
        };
        let best = (0..signatures.len()).rev().max_by_key(|&position| fit(&signatures[position]))?;
        Some((signatures, if assembled.is_some() { 0 } else { best }))
    }

    fn signature(&self, target: &Target, record: RecordId, name: &str, typed: &str) -> Signature {
        let (usage, mnemonic) =
            (self.reference.usage(record, target.gpu_id()), self.reference.mnemonic_on(name, target));
        // Of a pair, the half that is being typed.
        let half = usage.syntax.split(" :: ").find(|half| half.starts_with(name)).unwrap_or(&usage.syntax);
        let about = |part: &str| {
            let operand = usage.operands.iter().find(|it| it.syntax == unbracketed(part));
            let operand = operand.or_else(|| usage.operands.iter().find(|it| it.syntax.contains(part)));
            operand.map_or_else(String::new, |it| format!("{}: {}", it.role, it.takes))
        };
        let mut signature = Signature {
            syntax: half.to_owned(),
            about: mnemonic.map(|id| self.reference.summary(id, Some(target.gpu_id()))).unwrap_or_default(),
            parameters: parts(half).into_iter().skip(1).map(|part| (part.clone(), about(&half[part]))).collect(),
            active: None,
        };
        let last = typed.rsplit([' ', '\t', ',']).next().and_then(|word| word.split([':', '(']).next());
        let by_name = last.and_then(|key| modifier_in(&signature, key));
        signature.active = by_name.or(Some(position_after(typed)).filter(|&it| it < signature.parameters.len()));
        signature
    }
}

fn defined(name: &str, kind: Kind, places: &[Place]) -> Completion {
    let line = places.first().map_or("", |place| place.source.line(place.line()).trim());
    Completion { text: name.to_owned(), class: Class::Defined(kind), about: format!("{line:.120}") }
}

/// The parameter that has a word, such as `offset` or `glc`.
fn modifier_in(signature: &Signature, key: &str) -> Option<usize> {
    let has_key = |part: &str| !key.is_empty() && part.split(|c| !is_in_name(c)).any(|word| word == key);
    signature.parameters.iter().position(|(part, _)| has_key(&signature.syntax[part.clone()]))
}

/// Which operand the end of a text is in. Spaces part operands, but for those around an operator.
fn position_after(typed: &str) -> usize {
    const OPERATORS: [char; 8] = ['+', '-', '*', '/', '<', '>', '&', '%'];
    let text = format!("{typed}x");
    let parts = parts(&text);
    let is_joined = |pair: &[Range<usize>]| {
        let (left, right) = (&text[pair[0].clone()], &text[pair[1].clone()]);
        !text[pair[0].end..pair[1].start].contains(',') && (left.ends_with(OPERATORS) || right.starts_with(OPERATORS))
    };
    parts.windows(2).filter(|pair| !is_joined(pair)).count()
}

fn macro_signature(name: &Place, typed: &str) -> Signature {
    let (source, line) = (&name.source, name.line());
    let (start, end) = (name.span.start, source.statement(line).end);
    let parameters = Vec::from_iter(source.words_in(start..end).iter().filter(|word| word.role == Role::Parameter));
    let keyword = typed.rsplit([' ', '\t', ',']).next().and_then(|word| Some(word.split_once('=')?.0));
    let by_name = parameters.iter().position(|&&word| Some(source.spelling(word)) == keyword);
    Signature {
        syntax: source.text[start..end].to_owned(),
        about: source.comment_on(line),
        active: by_name.or(Some(position_after(typed)).filter(|&position| position < parameters.len())),
        parameters: parameters
            .iter()
            .map(|it| (it.span().start - start..it.span().end - start, String::new()))
            .collect(),
    }
}
