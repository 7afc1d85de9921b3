//! Reads `data/ptx/syntax.tsv` and `rules.tsv`.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{LazyLock, OnceLock};

use isadex::catalog::data_rows;

use super::needs::Needs;
use super::notation::{Condition, Word, choice, expanded};

/// All that begins with one word, such as `cp`.
pub(crate) struct Name {
    pub name: Word,
    rows: Vec<[&'static str; 4]>,
    prepared: OnceLock<(Vec<Syntax>, Vec<Word>)>,
    /// What its least demanding opcode needs, which the list of names asks of them all.
    pub(super) least: OnceLock<Option<Needs>>,
}

pub(super) struct Syntax {
    /// The words that name the instruction in NVIDIA's manual: `cp.async.bulk`.
    pub operation: &'static str,
    /// What follows the name, the rest of the operation included.
    pub parts: Vec<Part>,
    pub operands: &'static str,
    pub needs: Needs,
    /// Those that some opcode of it can meet.
    pub rules: Vec<&'static Rule>,
}

pub(super) struct Part {
    pub words: Vec<Word>,
    pub is_optional: bool,
    /// Enough ways to fill or leave it for finding the least that an opcode without it can need.
    pub samples: Vec<Option<Word>>,
}

pub(super) struct Rule {
    pub condition: Condition,
    pub needs: Needs,
}

static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| {
    let rule = |[operations, words, needs]: [&'static str; 3]| Rule {
        condition: Condition::new(operations, words),
        needs: Needs::parse(needs),
    };
    data_rows(include_str!("../../data/ptx/rules.tsv")).map(rule).collect()
});

static NAMES: LazyLock<Vec<Name>> = LazyLock::new(|| {
    let mut rows: BTreeMap<Word, Vec<_>> = BTreeMap::new();
    for [operations, parts, operands, needs] in data_rows(include_str!("../../data/ptx/syntax.tsv")) {
        for operation in operations.split(' ') {
            let name = operation.split('.').next().unwrap_or_default();
            rows.entry(name).or_default().push([operation, parts, operands, needs]);
        }
    }
    rows.into_iter()
        .map(|(name, rows)| Name { name, rows, prepared: OnceLock::new(), least: OnceLock::new() })
        .collect()
});

/// In order.
pub(crate) fn names() -> &'static [Name] {
    &NAMES
}

/// The longest operation that an opcode starts with. Its spelling may go on with one of LLVM's placeholders.
pub(crate) fn operation_of(opcode: &str) -> Option<&'static str> {
    let name = Name::find(opcode.split(['.', '{']).next()?)?;
    let starts =
        |it: &&str| opcode.strip_prefix(it).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '{']));
    name.rows.iter().map(|row| row[0]).filter(starts).max_by_key(|operation| operation.len())
}

impl Name {
    pub fn find(typed: &str) -> Option<&'static Self> {
        let lower = typed.to_ascii_lowercase();
        NAMES.binary_search_by_key(&lower.as_str(), |it| it.name).ok().map(|at| &NAMES[at])
    }

    fn prepared(&self) -> &(Vec<Syntax>, Vec<Word>) {
        self.prepared.get_or_init(|| {
            let syntaxes = Vec::from_iter(self.rows.iter().copied().map(Syntax::new));
            let mut words = Vec::from_iter(syntaxes.iter().flat_map(|it| &it.parts).flat_map(|it| it.words.clone()));
            words.sort_unstable();
            words.dedup();
            (syntaxes, words)
        })
    }

    pub fn operations(&self) -> BTreeSet<&'static str> {
        self.rows.iter().map(|row| row[0]).collect()
    }

    pub(super) fn syntaxes(&self) -> &[Syntax] {
        &self.prepared().0
    }

    /// Every modifier and type that can follow it.
    pub fn words(&self) -> &[Word] {
        &self.prepared().1
    }

    /// One of its words, in any letter case.
    pub fn word(&self, typed: &str) -> Option<Word> {
        self.words().iter().copied().find(|word| word.eq_ignore_ascii_case(typed))
    }
}

impl Syntax {
    fn new([operation, parts, operands, needs]: [&'static str; 4]) -> Self {
        let parts = operation.split('.').skip(1).chain(expanded(parts).split_whitespace());
        let parts = Vec::from_iter(parts.map(|text| (choice(text.trim_end_matches('?')), text.ends_with('?'))));
        let can_hold = |rule: &&Rule| {
            let mut wanted = rule.condition.terms.iter().filter(|term| term.is_wanted);
            rule.condition.is_about(operation)
                && wanted.all(|term| parts.iter().any(|it| term.found_in(&it.0).is_some()))
        };
        let rules = Vec::from_iter(RULES.iter().filter(can_hold));
        let parts = parts.into_iter().map(|(words, is_optional)| Part::new(words, is_optional, &rules)).collect();
        Self { operation, parts, operands: expanded(operands), needs: Needs::parse(needs), rules }
    }

    /// What a whole opcode of this syntax needs.
    pub fn needs_of(&self, words: &[Word]) -> Needs {
        let mut needs = self.needs.clone();
        self.rules.iter().filter(|rule| rule.condition.holds(words)).for_each(|rule| needs.narrow(&rule.needs));
        needs
    }
}

impl Part {
    /// Words that no rule tells apart need the same, and a word that may be left out can only help by escaping a rule.
    fn new(words: Vec<Word>, is_optional: bool, rules: &[&Rule]) -> Self {
        let terms = || rules.iter().flat_map(|rule| &rule.condition.terms);
        let (mut samples, mut seen) = (Vec::from_iter(is_optional.then_some(None)), Vec::new());
        for word in &words {
            let marks = Vec::from_iter(terms().map(|term| term.words.contains(word)));
            let escapes = terms().any(|term| !term.is_wanted && term.words.contains(word));
            if (!is_optional || escapes) && !seen.contains(&marks) {
                samples.push(Some(*word));
                seen.push(marks);
            }
        }
        Self { words, is_optional, samples }
    }
}
