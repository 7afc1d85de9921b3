//! Turns what was typed into a ranked query. No query language is parsed, so no input is an error.

use isadex::limits;
use tantivy::Term;
use tantivy::query::{
    BooleanQuery, BoostQuery, ConstScoreQuery, DisjunctionMaxQuery, FuzzyTermQuery, Occur, Query, TermQuery,
    TermSetQuery,
};
use tantivy::schema::{Field, IndexRecordOption};
use tantivy::tokenizer::TextAnalyzer;

use super::{Fields, whole, words};

#[derive(Clone, Copy, Default)]
pub(crate) struct Request<'a> {
    pub text: &'a str,
    /// Ranks what this GPU has above the rest.
    pub gpu: Option<&'a str>,
    /// Leaves out all that this GPU lacks.
    pub only_on_gpu: bool,
    /// Takes no word as a typo, and leaves none out.
    pub is_strict: bool,
    /// Leaves out every page whose address is not here.
    pub among: Option<&'a [String]>,
    /// Leaves out the pages at these addresses.
    pub except: &'a [&'a str],
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Looseness {
    EveryWord,
    Typos,
    AnyWord,
}

impl Looseness {
    pub const IN_ORDER: [Self; 3] = [Self::EveryWord, Self::Typos, Self::AnyWord];
}

/// No name is longer, and the automaton that finds typos grows with the text.
const LONGEST_NAME: usize = 80;

fn scored(query: impl Query, score: f32) -> Box<dyn Query> {
    Box::new(ConstScoreQuery::new(Box::new(query), score))
}

fn is(field: Field, text: &str, score: f32) -> Box<dyn Query> {
    scored(TermQuery::new(Term::from_field_text(field, text), IndexRecordOption::Basic), score)
}

fn starts_with(field: Field, text: &str, score: f32) -> Box<dyn Query> {
    scored(FuzzyTermQuery::new_prefix(Term::from_field_text(field, text), 0, true), score)
}

fn is_near(field: Field, text: &str, edits: u8, score: f32) -> Box<dyn Query> {
    scored(FuzzyTermQuery::new(Term::from_field_text(field, text), edits, true), score)
}

/// The gaps are wide enough that no document's weight lifts a partial match above a whole name.
pub(super) fn named(fields: &Fields, name: &str) -> Box<dyn Query> {
    let name = whole(name);
    Box::new(DisjunctionMaxQuery::new(vec![is(fields.whole_name, &name, 1e5), is(fields.other_name, &name, 1e3)]))
}

fn one_word(fields: &Fields, stemmer: &mut TextAnalyzer, word: &str, looseness: Looseness) -> Box<dyn Query> {
    let mut in_name = vec![is(fields.part, word, 4.0), is(fields.other_part, word, 1.2)];
    let abbreviations = words::abbreviations(word).zip(0u8..);
    in_name.extend(abbreviations.map(|(part, rank)| is(fields.part, part, 3.8 - 0.1 * f32::from(rank))));
    in_name.push(starts_with(fields.part, word, if word.len() > 1 { 2.5 } else { 0.5 }));
    if looseness != Looseness::EveryWord && word.len() > 3 {
        in_name.push(is_near(fields.part, word, 1, 1.5));
    }
    let mut anywhere: Vec<Box<dyn Query>> = vec![Box::new(DisjunctionMaxQuery::new(in_name))];
    stemmer.token_stream(word).process(&mut |stem| {
        let in_text = TermQuery::new(Term::from_field_text(fields.text, &stem.text), IndexRecordOption::WithFreqs);
        anywhere.push(Box::new(BoostQuery::new(Box::new(in_text), 0.35)));
        if looseness != Looseness::EveryWord && word.len() > 4 {
            anywhere.push(is_near(fields.text, &stem.text, 1, 0.8));
        }
    });
    Box::new(DisjunctionMaxQuery::with_tie_breaker(anywhere, 0.1))
}

pub(super) fn build(
    fields: &Fields,
    mut stemmer: TextAnalyzer,
    request: &Request,
    looseness: Looseness,
) -> Box<dyn Query> {
    let all = words::words(request.text).filter(|word| word.len() <= LONGEST_NAME);
    let (mut words, fillers): (Vec<_>, Vec<_>) = all.partition(|word| !words::is_filler(word));
    if words.is_empty() {
        words = fillers;
    }
    let occur = if looseness == Looseness::AnyWord { Occur::Should } else { Occur::Must };
    let each_word =
        words.iter().take(limits::QUERY_WORDS).map(|word| (occur, one_word(fields, &mut stemmer, word, looseness)));
    let mut ways: Vec<Box<dyn Query>> =
        vec![Box::new(BooleanQuery::new(each_word.collect())), named(fields, request.text)];

    let name = whole(request.text);
    if (2..=LONGEST_NAME).contains(&name.len()) {
        // `ds_re` is the start of a name, where `atomic add` only happens to be one.
        ways.push(starts_with(fields.whole_name, &name, if request.text.contains('_') { 6.0 } else { 0.3 }));
        if looseness == Looseness::Typos && name.len() > 3 {
            ways.push(is_near(fields.whole_name, &name, 1, 30.0));
            ways.push(is_near(fields.other_name, &name, 1, 12.0));
            ways.extend((name.len() > 6).then(|| is_near(fields.whole_name, &name, 2, 10.0)));
        }
    }

    let mut clauses: Vec<(Occur, Box<dyn Query>)> = vec![(Occur::Must, Box::new(BooleanQuery::union(ways)))];
    let (occur, score) = if request.only_on_gpu { (Occur::Must, 0.0) } else { (Occur::Should, 1.5) };
    clauses.extend(request.gpu.map(|gpu| (occur, is(fields.gpu, gpu, score))));
    clauses.extend(request.except.iter().map(|url| (Occur::MustNot, is(fields.url, url, 0.0))));
    if let Some(urls) = request.among {
        let urls = urls.iter().map(|url| Term::from_field_text(fields.url, url));
        clauses.push((Occur::Must, scored(TermSetQuery::new(urls), 0.0)));
    }
    Box::new(BooleanQuery::new(clauses))
}
