//! Reads an opcode, or some of its words, against the table of syntax.

use std::ops::ControlFlow;
use std::sync::LazyLock;

use isadex::catalog::ptx::WordKind;

use super::needs::{Needs, Target};
use super::notation::{Word, choice, expanded};
use super::table::{Name, Syntax, operation_of};

/// More than the longest opcode has.
const MOST_WORDS: usize = 24;

/// The opcode in a line of PTX: what follows a label or a guard, and precedes the operands.
pub(crate) fn opcode_in(line: &str) -> &str {
    let mut words = line.split(|c: char| c.is_whitespace() || "{}[%;,\"`".contains(c)).filter(|it| !it.is_empty());
    let mut is_guard = false;
    let opcode = words.find(|word| {
        // `%` parts a guard from its register.
        let follows_guard = std::mem::replace(&mut is_guard, matches!(*word, "@" | "@!"));
        !follows_guard && !word.starts_with('@') && !word.ends_with(':')
    });
    opcode.unwrap_or_default()
}

/// Words that some syntax of a name has.
#[derive(Clone)]
pub(crate) struct Opcode {
    pub name: &'static Name,
    /// After the name, in the table's spelling and order.
    pub words: Vec<Word>,
    /// Whether nothing is missing.
    pub is_whole: bool,
    /// The syntaxes that have the words. For a whole opcode they differ in operands only.
    pub fits: Vec<Fit>,
    /// If words are missing, the least that any way to finish it needs.
    pub needs: Needs,
}

#[derive(Clone)]
pub(crate) struct Fit {
    pub(super) syntax: &'static Syntax,
    /// By part.
    chosen: Vec<Option<Word>>,
    pub needs: Needs,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Problem {
    pub cause: Cause,
    /// Opcodes that differ in one word and can be read.
    pub nearest: Vec<String>,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Cause {
    /// No syntax of the name has this word.
    Unknown(String),
    /// No syntax has all of these in this order, though one has any fewer.
    Clash(Vec<Word>),
}

/// Most words may come in any order, but not types, the two spaces of a copy, and the like. This is a word's group.
fn ordered_group(word: Word) -> Option<usize> {
    static GROUPS: LazyLock<Vec<Vec<Word>>> = LazyLock::new(|| expanded("$ordered").split(' ').map(choice).collect());
    let is_type = || WordKind::of(word).is_type();
    GROUPS.iter().position(|group| group.contains(&word)).or_else(|| is_type().then_some(GROUPS.len()))
}

type Chosen<'a> = &'a mut [Option<Word>];
type Visit<'a> = &'a mut dyn FnMut(Chosen) -> ControlFlow<()>;

/// Visits each way to give the words a part each.
fn place(syntax: &Syntax, words: &[Word], chosen: Chosen, visit: Visit) -> ControlFlow<()> {
    let Some((&word, rest)) = words.split_first() else { return visit(chosen) };
    for (at, part) in syntax.parts.iter().enumerate() {
        let is_out_of_order = |chosen: &[Option<Word>]| {
            let mut later = chosen[at..].iter().flatten().peekable();
            later.peek().is_some()
                && ordered_group(word).is_some_and(|it| later.any(|other| ordered_group(other) == Some(it)))
        };
        if chosen[at].is_none() && part.words.contains(&word) && !is_out_of_order(chosen) {
            chosen[at] = Some(word);
            let flow = place(syntax, rest, chosen, visit);
            chosen[at] = None;
            flow?;
        }
    }
    ControlFlow::Continue(())
}

/// Visits ways to fill the empty parts from `from` on, the least demanding among them.
fn finish(syntax: &Syntax, from: usize, chosen: Chosen, visit: Visit) -> ControlFlow<()> {
    let Some(at) = (from..chosen.len()).find(|&at| chosen[at].is_none()) else { return visit(chosen) };
    let flow = syntax.parts[at].samples.iter().try_for_each(|&sample| {
        chosen[at] = sample;
        finish(syntax, at + 1, chosen, visit)
    });
    chosen[at] = None;
    flow
}

fn present(chosen: &[Option<Word>]) -> Vec<Word> {
    chosen.iter().flatten().copied().collect()
}

/// The words in the order of the first syntax that can have them on the target.
fn arranged(syntaxes: &[&Syntax], words: &[Word], target: Option<Target>) -> Option<Vec<Word>> {
    let mut found = None;
    let _ = syntaxes.iter().try_for_each(|syntax| {
        place(syntax, words, &mut vec![None; syntax.parts.len()], &mut |chosen| {
            let placed = present(chosen);
            finish(syntax, 0, chosen, &mut |whole| {
                if !syntax.needs_of(&present(whole)).admits(target) {
                    return ControlFlow::Continue(());
                }
                found = Some(placed.clone());
                ControlFlow::Break(())
            })
        })
    });
    found
}

impl Fit {
    fn whole(syntax: &'static Syntax, words: &[Word]) -> Option<Self> {
        let mut fit = None;
        let _ = place(syntax, words, &mut vec![None; syntax.parts.len()], &mut |chosen| {
            if chosen.iter().zip(&syntax.parts).any(|(word, part)| word.is_none() && !part.is_optional) {
                return ControlFlow::Continue(());
            }
            fit = Some(Self { syntax, chosen: chosen.to_vec(), needs: syntax.needs_of(words) });
            ControlFlow::Break(())
        });
        fit.filter(|fit| fit.needs.admits(None))
    }

    /// One for each place that the words can have: `f16` may be either type of a `cvt`.
    fn partial(syntax: &'static Syntax, words: &[Word]) -> Vec<Self> {
        let mut fits = Vec::new();
        let _ = place(syntax, words, &mut vec![None; syntax.parts.len()], &mut |chosen| {
            let mut needs = Needs::never();
            let _ = finish(syntax, 0, chosen, &mut |whole| {
                needs.widen(&syntax.needs_of(&present(whole)));
                ControlFlow::Continue(())
            });
            fits.extend(needs.admits(None).then(|| Self { syntax, chosen: chosen.to_vec(), needs }));
            ControlFlow::Continue(())
        });
        fits
    }

    pub fn operation(&self) -> &'static str {
        self.syntax.operation
    }

    pub fn operands(&self) -> &'static str {
        self.syntax.operands
    }

    /// The words that each part can still be, and whether it may be left out.
    pub fn parts(&self) -> impl Iterator<Item = (&[Word], bool)> {
        self.chosen.iter().zip(&self.syntax.parts).map(|(word, part)| match word {
            Some(word) => (std::slice::from_ref(word), false),
            None => (&part.words[..], part.is_optional),
        })
    }

    /// The words of each empty part that may not be left out.
    pub fn missing(&self) -> impl Iterator<Item = &[Word]> {
        let parts = self.chosen.iter().zip(&self.syntax.parts);
        parts.filter(|(word, part)| word.is_none() && !part.is_optional).map(|(_, part)| &part.words[..])
    }

    pub(super) fn open_words(&self) -> impl Iterator<Item = Word> {
        let open = self.chosen.iter().zip(&self.syntax.parts).filter(|(word, _)| word.is_none());
        open.flat_map(|(_, part)| part.words.iter().copied())
    }
}

impl Name {
    fn spelt(&self, words: &[Word]) -> String {
        words.iter().fold(self.name.to_owned(), |text, word| text + "." + word)
    }

    /// The syntaxes of the operation that the words start with, if it can have them all, or else every syntax.
    fn syntaxes_for(&'static self, words: &[Word]) -> Vec<&'static Syntax> {
        let operation = operation_of(&self.spelt(words)).filter(|_| !words.is_empty());
        let own = Vec::from_iter(self.syntaxes().iter().filter(|it| Some(it.operation) == operation));
        if arranged(&own, words, None).is_some() { own } else { self.syntaxes().iter().collect() }
    }

    fn known(&'static self, typed: &[&str]) -> Result<Vec<Word>, Problem> {
        let words = Vec::from_iter(typed.iter().take(MOST_WORDS).map_while(|word| self.word(word)));
        let Some(unknown) = typed.get(words.len()).filter(|_| words.len() < MOST_WORDS) else { return Ok(words) };
        let rest = Vec::from_iter(typed[words.len() + 1..].iter().take(MOST_WORDS).filter_map(|word| self.word(word)));
        let near = isadex::nearest::slips(unknown, self.words().iter().copied(), 6).into_iter();
        let others = near.map(|word| vec![word]).chain([Vec::new()]).map(|it| [&words[..], &it, &rest].concat());
        Err(Problem { cause: Cause::Unknown((*unknown).to_owned()), nearest: self.readable(others) })
    }

    fn readable(&'static self, opcodes: impl Iterator<Item = Vec<Word>>) -> Vec<String> {
        let all = Vec::from_iter(self.syntaxes());
        let mut found = Vec::from_iter(opcodes.filter_map(|words| Some(self.spelt(&arranged(&all, &words, None)?))));
        found.dedup();
        found
    }

    fn clash(&'static self, words: &[Word]) -> Problem {
        let all = Vec::from_iter(self.syntaxes());
        let without = |words: &[Word], at: usize| [&words[..at], &words[at + 1..]].concat();
        let clashing = (0..words.len()).rev().fold(words.to_vec(), |kept, at| {
            Some(without(&kept, at)).filter(|fewer| arranged(&all, fewer, None).is_none()).unwrap_or(kept)
        });
        let nearest = self.readable((0..words.len()).map(|at| without(words, at)));
        Problem { cause: Cause::Clash(clashing), nearest }
    }

    fn partial(&'static self, syntaxes: &[&'static Syntax], words: Vec<Word>) -> Option<Opcode> {
        let fits = Vec::from_iter(syntaxes.iter().flat_map(|syntax| Fit::partial(syntax, &words)));
        let mut needs = fits.first()?.needs.clone();
        fits.iter().for_each(|fit| needs.widen(&fit.needs));
        Some(Opcode { name: self, words: present(&fits[0].chosen), is_whole: false, fits, needs })
    }

    /// Reads the words that follow the name in an opcode, of which some may be missing.
    pub fn read(&'static self, typed: &[&str]) -> Result<Opcode, Problem> {
        let words = self.known(typed)?;
        let fits = Vec::from_iter(self.syntaxes().iter().filter_map(|syntax| Fit::whole(syntax, &words)));
        match fits.first() {
            Some(first) => {
                let (words, needs) = (present(&first.chosen), first.needs.clone());
                Ok(Opcode { name: self, words, is_whole: true, fits, needs })
            }
            None => self.partial(&self.syntaxes_for(&words), words.clone()).ok_or_else(|| self.clash(&words)),
        }
    }

    /// All of its opcodes that have some words, whatever else they have.
    pub fn having(&'static self, operation: Option<&str>, typed: &[&str]) -> Result<Opcode, Problem> {
        let words = self.known(typed)?;
        let syntaxes =
            Vec::from_iter(self.syntaxes().iter().filter(|it| operation.is_none_or(|own| own == it.operation)));
        self.partial(&syntaxes, words.clone()).ok_or_else(|| self.clash(&words))
    }

    /// The least that its opcodes with these words need, if it has any.
    pub fn needs_with(&'static self, typed: &[&str]) -> Option<Needs> {
        let all = Vec::from_iter(self.syntaxes());
        if typed.is_empty() {
            return self.least.get_or_init(|| Some(self.partial(&all, Vec::new())?.needs)).clone();
        }
        Some(self.partial(&all, typed.iter().map(|word| self.word(word)).collect::<Option<_>>()?)?.needs)
    }
}

impl Opcode {
    pub fn text(&self) -> String {
        self.name.spelt(&self.words)
    }

    /// The operation of all its syntaxes, if they have the same.
    pub fn operation(&self) -> Option<&'static str> {
        Some(self.fits[0].operation()).filter(|&first| self.fits.iter().all(|fit| fit.operation() == first))
    }

    /// What asks for something in a whole opcode: its syntax, with no words, then words alone or together.
    pub fn reasons(&self) -> Vec<(Vec<Word>, &'static Needs)> {
        let Some(syntax) = self.is_whole.then(|| self.fits[0].syntax) else { return Vec::new() };
        let rules = syntax.rules.iter().filter(|rule| rule.condition.holds(&self.words));
        let of_words = rules.map(|rule| {
            let is_named = |word: &Word| rule.condition.terms.iter().any(|term| term.words.contains(word));
            (self.words.iter().copied().filter(is_named).collect(), &rule.needs)
        });
        [(Vec::new(), &syntax.needs)].into_iter().chain(of_words).collect()
    }

    /// Each word that can be added on the target, with the opcode that it makes.
    pub fn longer(&self, target: Option<Target>) -> Vec<(Word, String)> {
        let syntaxes = self.name.syntaxes_for(&self.words);
        let with = |&word: &Word| {
            let words = arranged(&syntaxes, &[&self.words[..], &[word]].concat(), target)?;
            Some((word, self.name.spelt(&words)))
        };
        self.name.words().iter().filter_map(with).collect()
    }
}
