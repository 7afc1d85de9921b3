//! What stands for a PTX opcode on AMD's GPUs, and what differs there.

use std::sync::LazyLock;

use isadex::catalog::data_rows;
use isadex::catalog::ptx::WordKind;

use super::notation::{Condition, Term, Word};
use super::opcode::Opcode;

/// A row of `data/ptx/amd-instructions.tsv`.
pub(crate) struct Counterparts {
    pub(super) condition: Condition,
    /// Rows with the same are shown together.
    pub case: &'static str,
    /// Mnemonics, in which `*` is any text.
    pub instructions: Vec<&'static str>,
}

pub(super) static COUNTERPARTS: LazyLock<Vec<Counterparts>> = LazyLock::new(|| {
    let row = |[operations, words, case, instructions]: [&'static str; 4]| Counterparts {
        condition: Condition::new(operations, words),
        case,
        instructions: instructions.split(' ').collect(),
    };
    data_rows(include_str!("../../data/ptx/amd-instructions.tsv")).map(row).collect()
});

pub(super) static DIFFERENCES: LazyLock<Vec<(Condition, &str)>> = LazyLock::new(|| {
    let rows = data_rows(include_str!("../../data/ptx/amd-differences.tsv"));
    rows.map(|[operations, words, text]| (Condition::new(operations, words), text)).collect()
});

/// How much a whole opcode moves: its last type, times its vector.
fn bytes(words: &[Word]) -> Option<u32> {
    let product = |word: Word| word.split(|c: char| !c.is_ascii_digit()).flat_map(str::parse::<u32>).product::<u32>();
    let last =
        |kinds: &[WordKind]| words.iter().copied().rfind(|word| kinds.contains(&WordKind::of(word))).map(product);
    Some(last(&[WordKind::Type, WordKind::PackedType])? * last(&[WordKind::Vector]).unwrap_or(1) / 8)
}

impl Opcode {
    /// Whether it meets the condition, or can once it is whole.
    fn may_meet(&self, condition: &Condition) -> bool {
        let size = |word: &Word| word.strip_suffix('B')?.parse::<u32>().ok();
        self.fits.iter().filter(|fit| condition.is_about(fit.operation())).any(|fit| {
            let may_hold = |term: &Term| match term.found_in(&self.words) {
                Some(_) => term.is_wanted,
                None if !term.is_wanted => true,
                None if self.is_whole => term.words.iter().filter_map(size).any(|it| Some(it) == bytes(&self.words)),
                None => size(&term.words[0]).is_some() || fit.open_words().any(|word| term.words.contains(&word)),
            };
            condition.terms.iter().all(may_hold)
        })
    }

    pub fn counterparts(&self) -> impl Iterator<Item = &'static Counterparts> {
        COUNTERPARTS.iter().filter(|row| self.may_meet(&row.condition))
    }

    pub fn differences(&self) -> impl Iterator<Item = &'static str> {
        DIFFERENCES.iter().filter(|(condition, _)| self.may_meet(condition)).map(|it| it.1)
    }
}
