//! How an instruction is written: the parts of its syntax, and the words that its modifiers take.

use std::ops::Range;

use isadex::amdgpu::{Category, Description, Target};
use isadex::catalog::{MnemonicId, RecordId, Suffix};
use rustc_hash::FxHashSet;

use crate::explorer::Reference;

/// An image instruction has hundreds of records, which differ only in how many registers they take.
const MOST_FORMS: usize = 16;

/// A word that may follow a mnemonic.
pub(super) struct Term {
    /// With the `:` or `(` that a value follows.
    pub text: String,
    /// Of a value: the modifiers that take it.
    pub keys: Vec<String>,
    pub about: String,
}

/// The pieces of `vdst, v[0:1] [glc slc]` between commas and spaces that are outside brackets.
pub(super) fn parts(text: &str) -> Vec<Range<usize>> {
    let (mut parts, mut depth, mut start) = (Vec::new(), 0usize, 0);
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'[' | b'(' => depth += 1,
            b']' | b')' => depth = depth.saturating_sub(1),
            b',' | b' ' | b'\t' if depth == 0 => parts.push(std::mem::replace(&mut start, at + 1)..at),
            _ => {}
        }
    }
    parts.push(start..text.len());
    parts.retain(|part| !matches!(&text[part.clone()], "" | "|" | "::"));
    parts
}

/// A part without the brackets that mark it as optional.
pub(super) fn unbracketed(part: &str) -> &str {
    part.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(part)
}

/// `offset:` of `offset:N`, `vmcnt(` of `vmcnt(0…63)`, `mrt0` of `mrt0…mrt7`, and all of `glc`.
fn stem(spelling: &str) -> &str {
    let end = spelling.find([':', '(']).map(|at| at + 1).or(spelling.find('…'));
    &spelling[..end.unwrap_or(spelling.len())]
}

fn terms_of(operand: &Description) -> Vec<Term> {
    let spellings = parts(&operand.syntax).into_iter().flat_map(|part| operand.syntax[part].split('|'));
    // A bare word is a placeholder, unless it is a flag with no table of values.
    let is_flag = operand.category == Category::Modifier && operand.values.is_empty();
    let keys = spellings.map(stem).filter(|stem| is_flag || stem.ends_with([':', '(']));
    let keys = Vec::from_iter(keys.map(str::to_owned));
    let term =
        |text: &str, keys: Vec<String>, about: &str| Term { text: text.to_owned(), keys, about: about.to_owned() };
    let mut terms = Vec::from_iter(keys.iter().map(|key| term(key, Vec::new(), &operand.about)));
    for row in operand.values.iter().filter(|row| row.text.starts_with(char::is_alphabetic) && !row.text.contains(' '))
    {
        let (key, value) = match row.text.starts_with(char::is_uppercase) {
            true => ("", &row.text[..]),
            false => row.text.split_at(stem(&row.text).len()),
        };
        let value = value.split(',').next().filter(|it| !it.is_empty() && !it.contains(['…', '[']));
        let owners = if key.is_empty() { keys.clone() } else { vec![key.to_owned()] };
        terms.extend((!key.is_empty()).then(|| term(key, Vec::new(), &row.meaning)));
        terms.extend(value.map(|value| term(value, owners, &row.meaning)));
    }
    terms
}

impl Reference {
    /// The instruction that a written mnemonic is on a GPU.
    pub(super) fn mnemonic_on(&self, written: &str, target: &Target) -> Option<MnemonicId> {
        let (named, gpu) = (self.resolve(written, Some(target.gpu_id()))?, target.gpu_id());
        if self.has(gpu, named) { Some(named) } else { self.alias_on(named, gpu) }
    }

    /// One record for each way to write a mnemonic with its suffix, the usual one first.
    pub(super) fn ways_to_write(&self, written: &str, target: &Target) -> Vec<RecordId> {
        let Some(mnemonic) = self.mnemonic_on(written, target) else { return Vec::new() };
        let (suffix, mut seen) = (Suffix::split(&written.to_ascii_lowercase()).1, FxHashSet::default());
        let mut records = self.by_prominence(mnemonic, target.gpu_id());
        if records.iter().any(|(_, record)| record.suffix == suffix) && suffix != Suffix::None {
            records.retain(|(_, record)| record.suffix == suffix);
        }
        records.retain(|(_, record)| seen.insert((record.suffix.text(), &self.isa().shapes[record.shape].syntax)));
        records.into_iter().map(|(id, _)| id).take(MOST_FORMS).collect()
    }

    /// The modifiers of all those ways, with their values.
    pub(super) fn terms(&self, written: &str, target: &Target) -> Vec<Term> {
        let mut terms = Vec::new();
        for record in self.ways_to_write(written, target).into_iter().filter_map(|id| target.describe(id)) {
            let operands = || record.operands.iter().map(|operand| &operand.description);
            let named = operands().filter(|it| matches!(it.category, Category::Modifier | Category::Immediate));
            terms.extend(named.flat_map(terms_of));
            let words = parts(&record.syntax).into_iter().skip(1).map(|part| &record.syntax[part]);
            let fixed = words.filter(|word| !word.contains('[') && operands().all(|it| !it.syntax.contains(word)));
            terms.extend(fixed.filter(|word| self.isa().mnemonic_named(word).is_none()).map(|word| Term {
                text: word.to_owned(),
                keys: Vec::new(),
                about: format!("As in `{}`.", record.syntax),
            }));
        }
        let mut seen = FxHashSet::default();
        terms.retain(|term| seen.insert((term.text.clone(), term.keys.clone())));
        terms
    }
}
