//! What the tables of `data/ptx` share: named sets, choices of words, and conditions on an opcode.

use std::sync::LazyLock;

use isadex::catalog::{data_rows, fits_pattern};
use rustc_hash::FxHashMap;

pub(super) type Word = &'static str;

static SETS: LazyLock<FxHashMap<&str, &str>> =
    LazyLock::new(|| data_rows(include_str!("../../data/ptx/sets.tsv")).map(|[name, text]| (name, text)).collect());

/// A cell with each `$name` replaced by its text. The tables are read once and kept.
pub(super) fn expanded(cell: &'static str) -> &'static str {
    let Some((before, rest)) = cell.split_once('$') else { return if cell == "-" { "" } else { cell } };
    let (name, after) = rest.split_at(rest.find(['|', ' ', '?', ',']).unwrap_or(rest.len()));
    [before, expanded(SETS[name]), expanded(after)].concat().leak()
}

/// The words of `a|b|c{8,24,8}`.
pub(super) fn choice(text: &'static str) -> Vec<Word> {
    let words = |word: Word| match word.split(['{', ',', '}']).collect::<Vec<_>>()[..] {
        [before, first, last, step, after] => {
            let [first, last, step] = [first, last, step].map(|it| it.parse::<usize>().expect("a range has numbers"));
            (first..=last).step_by(step).map(|number| &*format!("{before}{number}{after}").leak()).collect()
        }
        _ => vec![word],
    };
    text.split('|').flat_map(words).collect()
}

pub(super) struct Term {
    pub words: Vec<Word>,
    /// Whether an opcode must have one of the words, or must have none.
    pub is_wanted: bool,
}

impl Term {
    pub fn found_in(&self, words: &[Word]) -> Option<Word> {
        words.iter().copied().find(|word| self.words.contains(word))
    }
}

/// The first two cells of a row: the opcodes that it is about.
pub(super) struct Condition {
    operations: &'static str,
    pub terms: Vec<Term>,
}

impl Condition {
    pub fn new(operations: &'static str, words: &'static str) -> Self {
        let term = |text: &'static str| Term {
            words: choice(text.trim_start_matches('!')),
            is_wanted: !text.starts_with('!'),
        };
        Self { operations, terms: expanded(words).split_whitespace().map(term).collect() }
    }

    pub fn is_about(&self, operation: &str) -> bool {
        self.operations.split(' ').any(|pattern| fits_pattern(pattern, operation))
    }

    pub fn holds(&self, words: &[Word]) -> bool {
        self.terms.iter().all(|term| term.found_in(words).is_some() == term.is_wanted)
    }
}
