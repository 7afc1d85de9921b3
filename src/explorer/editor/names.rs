//! Where labels, symbols and macros are defined and used.

use std::ops::Range;
use std::rc::Rc;

use isadex::amdgpu::asm::program::words::{Role, Word, is_name, is_register};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Editor;
use super::source::{BlockKind, Place, Source};
use super::unit::Unit;
use crate::explorer::{Error, Result, quoted};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Label,
    Symbol,
    Macro,
    Parameter,
}

pub(super) struct Definition {
    pub kind: Kind,
    /// Each assignment, or each branch of an `.if` that defines it. One from the settings has none.
    pub places: Vec<Place>,
}

/// What a program's files define. Macros have names of their own, which a symbol may share.
#[derive(Default)]
pub(super) struct Names {
    pub symbols: FxHashMap<Box<str>, Definition>,
    pub macros: FxHashMap<Box<str>, Definition>,
    /// Symbols that a macro may assign anew.
    handed_over: FxHashSet<Box<str>>,
}

/// What a word refers to.
#[derive(PartialEq)]
pub(super) enum Referent<'a> {
    Symbol(&'a str),
    Macro(&'a str),
    /// A parameter or a numeric label, whose name says too little.
    Local(Kind, Place),
}

fn is_numeric(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_digit())
}

fn define(table: &mut FxHashMap<Box<str>, Definition>, kind: Kind, place: Place) {
    table.entry(place.text().into()).or_insert(Definition { kind, places: Vec::new() }).places.push(place);
}

impl Names {
    pub fn of<'a>(sources: &[Rc<Source>], given: impl Iterator<Item = &'a String>) -> Self {
        let mut names = Self::default();
        let given = given.map(|name| (name.as_str().into(), Definition { kind: Kind::Symbol, places: Vec::new() }));
        names.symbols.extend(given);
        for source in sources {
            for &word in source.words() {
                let place = || Place::new(source, word.span());
                match word.role {
                    Role::Label if !is_numeric(source.spelling(word)) => {
                        define(&mut names.symbols, Kind::Label, place())
                    }
                    Role::Assigned => define(&mut names.symbols, Kind::Symbol, place()),
                    Role::Macro => define(&mut names.macros, Kind::Macro, place()),
                    _ => {}
                }
            }
        }
        names.add_those_of_calls(sources);
        names
    }

    /// Macros such as `.macro alloc name` with `\name = next` define what they are given.
    fn add_those_of_calls(&mut self, sources: &[Rc<Source>]) {
        let definers = self.defining_macros();
        for source in sources.iter().filter(|_| !definers.is_empty()) {
            let calls = source.words().iter().filter(|it| it.role == Role::Head);
            for call in calls.filter(|&&call| definers.contains(source.spelling(call))) {
                let arguments = source.words_on(source.line_at(call.span().start));
                for &name in arguments.iter().filter(|word| word.role == Role::Name) {
                    if self.symbols.contains_key(source.spelling(name)) {
                        self.handed_over.insert(source.spelling(name).into());
                    } else if !is_numeric(source.spelling(name)) {
                        define(&mut self.symbols, Kind::Symbol, Place::new(source, name.span()));
                    }
                }
            }
        }
    }

    /// Those that define an argument, themselves or by handing it on.
    fn defining_macros(&self) -> FxHashSet<Box<str>> {
        let (mut found, mut callers) = (Vec::new(), FxHashMap::<&str, Vec<&str>>::default());
        for place in self.macros.values().flat_map(|definition| &definition.places) {
            let source = &place.source;
            let body = source.block_from(place.line()).map_or(&[][..], |block| source.words_in(block.span.clone()));
            // A nested definition ends the search, so that no word is read twice.
            for pair in body.windows(2).skip(2).take_while(|pair| pair[0].role != Role::Macro) {
                match (pair[0].role, pair[1].role) {
                    (_, Role::DefiningArgument) | (Role::DefiningArgument, _) => found.push(place.text()),
                    (Role::Head, Role::Argument) => {
                        callers.entry(source.spelling(pair[0])).or_default().push(place.text())
                    }
                    _ => {}
                }
            }
        }
        let mut definers = FxHashSet::default();
        while let Some(name) = found.pop() {
            definers.insert(name.into());
            found.extend(callers.remove(name).unwrap_or_default());
        }
        definers
    }

    /// With the bytes that spell the name: `kernel.kd` refers to `kernel`, and `\count` to `count`.
    pub fn referent<'a>(&self, source: &'a Rc<Source>, word: Word) -> Option<(Referent<'a>, Range<usize>)> {
        let (name, span) = (source.spelling(word), word.span());
        let local = |kind, word: Word| Referent::Local(kind, Place::new(source, word.span()));
        let is_label = |name: &str| self.symbols.get(name).is_some_and(|it| it.kind == Kind::Label);
        let referent = match word.role {
            Role::Label if is_numeric(name) => local(Kind::Label, word),
            Role::Name if is_numeric(name) => local(Kind::Label, numeric_label(source, word)?),
            Role::Parameter => local(Kind::Parameter, word),
            Role::Argument | Role::DefiningArgument => {
                let parameter = parameters_at(source, span.start).find(|&it| source.spelling(it) == &name[1..])?;
                return Some((local(Kind::Parameter, parameter), span.start + 1..span.end));
            }
            Role::Label | Role::Assigned | Role::Name if self.symbols.contains_key(name) => Referent::Symbol(name),
            Role::Head | Role::Macro | Role::Purged | Role::Name if self.macros.contains_key(name) => {
                Referent::Macro(name)
            }
            Role::Described if is_label(name) => Referent::Symbol(name),
            Role::Name => {
                let kernel = name.strip_suffix(".kd").filter(|kernel| is_label(kernel))?;
                return Some((Referent::Symbol(kernel), span.start..span.start + kernel.len()));
            }
            _ => return None,
        };
        Some((referent, span))
    }

    /// Whether a symbol has one value throughout, as far as the text shows.
    pub fn is_assigned_once(&self, name: &str) -> bool {
        let is_repeated = |place: &Place| place.source.blocks_around(place.span.start).next().is_some();
        let places = self.symbols.get(name).map(|definition| &definition.places[..]);
        matches!(places, Some([only]) if !is_repeated(only)) && !self.handed_over.contains(name)
    }

    pub fn kind(&self, referent: &Referent) -> Kind {
        match referent {
            Referent::Symbol(name) => self.symbols.get(*name).map_or(Kind::Symbol, |it| it.kind),
            Referent::Macro(_) => Kind::Macro,
            Referent::Local(kind, _) => *kind,
        }
    }

    pub fn definitions<'a>(&'a self, referent: &'a Referent) -> &'a [Place] {
        let definition = match referent {
            Referent::Symbol(name) => self.symbols.get(*name),
            Referent::Macro(name) => self.macros.get(*name),
            Referent::Local(_, place) => return std::slice::from_ref(place),
        };
        definition.map_or(&[], |it| &it.places)
    }
}

/// The `1:` that `1b` or `1f` means.
fn numeric_label(source: &Source, word: Word) -> Option<Word> {
    let (digits, direction) = source.spelling(word).split_at(word.span().len() - 1);
    let is_it = |label: &&Word| label.role == Role::Label && source.spelling(**label) == digits;
    match direction {
        "b" => source.words_in(0..word.span().start).iter().rfind(is_it).copied(),
        _ => source.words_in(word.span().end..source.text.len()).iter().find(is_it).copied(),
    }
}

/// Those of the macros and `.irp`s around an offset, innermost first.
pub(super) fn parameters_at(source: &Source, offset: usize) -> impl Iterator<Item = Word> {
    let openers = source.blocks_around(offset).flat_map(|block| source.words_on(source.line_at(block.span.start)));
    openers.filter(|word| word.role == Role::Parameter).copied()
}

/// A name's use or definition.
pub(crate) struct Reference {
    pub place: Place,
    pub is_definition: bool,
}

/// An entry in a file's outline.
pub(crate) struct Heading {
    pub kind: Kind,
    pub name: Range<usize>,
    /// A macro to its end, a label to the next one, or a symbol's line.
    pub extent: Range<usize>,
}

impl Unit {
    fn references(&self, referent: &Referent, name: &str) -> Vec<Reference> {
        let (names, mut found) = (self.names(), Vec::new());
        let definitions =
            FxHashSet::from_iter(names.definitions(referent).iter().map(|it| (&it.source.path, it.span.start)));
        for source in &self.sources {
            for &word in source.words().iter().filter(|&&word| source.spelling(word).contains(name)) {
                if let Some((_, span)) = names.referent(source, word).filter(|(other, _)| other == referent) {
                    let is_definition = definitions.contains(&(&source.path, span.start));
                    found.push(Reference { place: Place::new(source, span), is_definition });
                }
            }
        }
        found
    }
}

impl Editor {
    /// Where the name at an offset is defined, or the start of the file that it includes.
    pub fn definitions(&self, source: &Rc<Source>, offset: usize) -> Vec<Place> {
        let (Some(word), unit) = (source.word_at(offset), self.unit_of(source)) else { return Vec::new() };
        if word.role == Role::File {
            return Vec::from_iter(unit.included(source.spelling(word)).map(|file| Place::new(&file, 0..0)));
        }
        unit.names().referent(source, word).map_or_else(Vec::new, |(it, _)| unit.names().definitions(&it).to_vec())
    }

    /// In every open program that the file is part of.
    pub fn references(&self, source: &Rc<Source>, offset: usize) -> Vec<Reference> {
        let (Some(word), unit) = (source.word_at(offset), self.unit_of(source)) else { return Vec::new() };
        let Some((referent, span)) = unit.names().referent(source, word) else { return Vec::new() };
        let name = if let Referent::Local(_, place) = &referent { place.text() } else { &source.text[span] };
        let units = self.units_sharing(source, unit.names().definitions(&referent));
        let mut found = Vec::from_iter(units.iter().flat_map(|unit| unit.references(&referent, name)));
        found.sort_by(|a, b| {
            (&a.place.source.path, a.place.span.start).cmp(&(&b.place.source.path, b.place.span.start))
        });
        found.dedup_by(|a, b| a.place == b.place);
        found
    }

    /// The programs that have a file or see one of these definitions.
    fn units_sharing(&self, source: &Rc<Source>, definitions: &[Place]) -> Vec<Rc<Unit>> {
        let shares = |unit: &Rc<Unit>| unit.has(source) || definitions.iter().any(|place| unit.has(&place.source));
        self.programs().into_iter().filter(shares).collect()
    }

    /// The name at an offset, if it can be changed.
    pub fn renameable(&self, source: &Rc<Source>, offset: usize) -> Result<Place> {
        let unit = self.unit_of(source);
        match source.word_at(offset).and_then(|word| unit.names().referent(source, word)) {
            Some((Referent::Local(..), _)) | None => Err(Error::bad_request(
                "Only named labels, symbols and macros that the program defines can be renamed.",
            )),
            Some((referent, _)) if unit.names().definitions(&referent).is_empty() => {
                Err(Error::bad_request("This symbol comes from a `defsym` setting, which a rename cannot change."))
            }
            Some((_, span)) => Ok(Place::new(source, span)),
        }
    }

    /// The places that take the new name. Names that macros put together are not among them, so the programs are
    /// assembled to see that none would change.
    pub fn rename(&self, source: &Rc<Source>, offset: usize, name: &str) -> Result<Vec<Place>> {
        let old = self.renameable(source, offset)?;
        if !is_name(name) || is_register(name) {
            let rule = "A name has letters, digits, `_`, `.` and `$`, starts with no digit, and is no register";
            return Err(Error::bad_request(format!("{} cannot be used. {rule}.", quoted(name))));
        }
        let places = Vec::from_iter(self.references(source, offset).into_iter().map(|it| it.place));
        for unit in self.units_sharing(source, &self.definitions(source, offset)).iter().filter(|_| old.text() != name)
        {
            if unit.names().symbols.contains_key(name) || unit.names().macros.contains_key(name) {
                return Err(Error::bad_request(format!("{} is already defined.", quoted(name))));
            }
            if !unit.is_same_with(&places, name) {
                let cause = "a macro puts the old name together from parts, or the new one already means something";
                return Err(Error::bad_request(format!("The rename would change the code: {cause}.")));
            }
        }
        Ok(places)
    }

    /// The file's labels, macros, and the first assignment of each symbol, outside the bodies of macros.
    pub fn outline(&self, source: &Rc<Source>) -> Vec<Heading> {
        let (unit, mut headings) = (self.unit_of(source), Vec::new());
        for definition in unit.names().symbols.values().chain(unit.names().macros.values()) {
            let in_body = |place: &Place| {
                let mut macros = source.blocks_around(place.span.start).filter(|it| it.kind == BlockKind::Macro);
                macros.nth(usize::from(definition.kind == Kind::Macro)).is_some()
            };
            let own = definition.places.iter().filter(|place| place.source.path == source.path && !in_body(place));
            for place in own.take(if definition.kind == Kind::Symbol { 1 } else { usize::MAX }) {
                let block = source.block_from(place.line()).filter(|_| definition.kind == Kind::Macro);
                let line = source.line_span(place.line());
                let extent = line.start..block.map_or(line.end, |block| block.span.end.max(line.end));
                headings.push(Heading { kind: definition.kind, name: place.span.clone(), extent });
            }
        }
        headings.sort_by_key(|heading| heading.name.start);
        let mut next = source.text.len();
        for heading in headings.iter_mut().rev().filter(|heading| heading.kind != Kind::Symbol) {
            if heading.kind == Kind::Label {
                heading.extent.end = source.text[..next].trim_end().len().max(heading.extent.end);
            }
            next = heading.extent.start;
        }
        headings
    }
}
