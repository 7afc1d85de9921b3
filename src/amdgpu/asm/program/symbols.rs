//! Labels and `.set` symbols, and what their names meant on a given line.

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::FixupKind;
use super::sections::Place;
use crate::amdgpu::syntax::cursor::Cursor;
use crate::amdgpu::syntax::expr::{self, Symbols, Value};
use crate::catalog::Gfx;
use crate::limits::SYMBOL_DEPTH;

/// One more than the highest VGPR, and SGPR, that an instruction has named since the symbol was last set.
pub(super) const NEXT_FREE: [&str; 2] = [".amdgcn.next_free_vgpr", ".amdgcn.next_free_sgpr"];

#[derive(Clone, Copy)]
enum Binding {
    Known(Value),
    /// An index in `formulas`.
    Formula(usize),
    /// A label in a section that is passed over.
    Outside,
    /// The definition of a numeric label with this index, which is still to come.
    NextNumeric(usize),
}

struct Symbol {
    /// What lines before the symbol's definition mean by it.
    first: Binding,
    current: Binding,
    is_label: bool,
}

/// A `.set` that named something not yet known.
struct Formula {
    text: Box<str>,
    captured: Captured,
    value: Cell<Option<Value>>,
    /// The table's age when it last had no value, and the depth at which it was tried.
    failure: Cell<Option<(usize, usize)>>,
}

/// What the known names of a line meant, since `.set` may change them before the line is read again.
#[derive(Default)]
pub(super) struct Captured(FxHashMap<Box<str>, Binding>);

impl Captured {
    pub fn len(&self) -> usize {
        self.0.len()
    }
}

#[derive(Default)]
pub(super) struct SymbolTable {
    named: FxHashMap<Rc<str>, Symbol>,
    /// Each definition of `1:`, `2:` and so on.
    numeric: FxHashMap<Box<str>, Vec<Binding>>,
    formulas: Vec<Formula>,
    /// Counts new names, since only one of those can give a value to a formula that had none.
    age: usize,
    gfx: Option<Gfx>,
}

fn address(Place { section, offset }: Place) -> Value {
    Value { number: offset as i64, labels: 1, late: true, section, is_relocated: false }
}

fn place(place: Option<Place>) -> Binding {
    place.map_or(Binding::Outside, |place| Binding::Known(address(place)))
}

/// Splits `1f` and `1b` into the label's digits and whether it lies ahead.
fn numeric_reference(name: &str) -> Option<(&str, bool)> {
    let digits = name.strip_suffix(['f', 'b']).filter(|digits| is_numeric(digits))?;
    Some((digits, name.ends_with('f')))
}

/// Whatever in a statement may be a symbol.
pub(super) fn names_in(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !u8::try_from(c).is_ok_and(crate::amdgpu::syntax::cursor::continues_name));
    words.filter(|word| !word.is_empty())
}

pub(super) fn is_numeric(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|c| c.is_ascii_digit())
}

impl SymbolTable {
    pub fn new(gfx @ Gfx(digits): Gfx) -> Self {
        let mut table = Self { gfx: Some(gfx), ..Self::default() };
        NEXT_FREE.iter().for_each(|name| table.set(name, Value::constant(0)));
        let parts = [gfx.generation().into(), digits >> 4 & 15, digits & 15];
        for (name, part) in ["number", "minor", "stepping"].into_iter().zip(parts) {
            table.set(&format!(".amdgcn.gfx_generation_{name}"), Value::constant(part.into()));
        }
        table
    }

    pub fn is_defined(&self, name: &str) -> bool {
        self.named.contains_key(name)
    }

    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.named.keys().map(|name| &**name)
    }

    /// Whether `text` is spelt as a symbol, and there is none of that name.
    pub fn lacks(&self, text: &str) -> bool {
        Cursor::new(text).name() == Some(text) && text != "." && !self.is_defined(text)
    }

    pub fn is_label(&self, name: &str) -> bool {
        self.named.get(name).is_some_and(|symbol| symbol.is_label)
    }

    pub fn label(&mut self, name: Rc<str>, here: Option<Place>) {
        let binding = place(here);
        self.age += 1;
        if is_numeric(&name) {
            self.numeric.entry(name.as_ref().into()).or_default().push(binding);
        } else {
            self.named.insert(name, Symbol { first: binding, current: binding, is_label: true });
        }
    }

    pub fn set(&mut self, name: &str, value: Value) {
        self.bind(name, Binding::Known(value));
    }

    pub fn set_formula(&mut self, name: &str, text: &str, captured: Captured) {
        self.formulas.push(Formula { text: text.into(), captured, value: Cell::new(None), failure: Cell::new(None) });
        self.bind(name, Binding::Formula(self.formulas.len() - 1));
    }

    fn bind(&mut self, name: &str, binding: Binding) {
        match self.named.get_mut(name) {
            Some(symbol) => symbol.current = binding,
            None => {
                self.age += 1;
                self.named.insert(name.into(), Symbol { first: binding, current: binding, is_label: false });
            }
        }
    }

    fn current(&self, name: &str, here: Option<Place>) -> Option<Binding> {
        if let Some(symbol) = self.named.get(name) {
            return Some(symbol.current);
        }
        let Some((digits, ahead)) = numeric_reference(name) else { return (name == ".").then(|| place(here)) };
        let so_far = self.numeric.get(digits).map_or(&[][..], Vec::as_slice);
        if ahead { Some(Binding::NextNumeric(so_far.len())) } else { so_far.last().copied() }
    }

    pub fn capture(&self, text: &str, here: Option<Place>) -> Captured {
        // A branch needs `.` without naming it.
        Captured(
            names_in(text).chain(["."]).filter_map(|name| Some((name.into(), self.current(name, here)?))).collect(),
        )
    }

    /// The symbols as they are now, for a line at `here`.
    #[inline]
    pub fn now(&self, here: Option<Place>) -> Scope<'_> {
        let (stand_in, lacked, fixup) = (StandIn::None, Cell::new(None), Cell::new(None));
        Scope { table: self, captured: None, here, depth: 0, stand_in, lacked, takes_fixups: false, fixup }
    }

    /// The symbols as they were for an earlier line, with those defined since.
    pub fn then<'t>(&'t self, captured: &'t Captured) -> Scope<'t> {
        Scope { captured: Some(captured), ..self.now(None) }
    }
}

/// What a name that is not yet known is taken for, to learn the size of its line.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum StandIn {
    None,
    Label,
    /// Known labels count as numbers too, so that any mixture of the two evaluates.
    Number,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Lack {
    Undefined,
    Outside,
    /// A `.set` that depends on something undefined, on itself or on too long a chain.
    Formula,
}

pub(super) struct Scope<'t> {
    table: &'t SymbolTable,
    captured: Option<&'t Captured>,
    here: Option<Place>,
    depth: usize,
    pub stand_in: StandIn,
    /// Why the last name without a value had none.
    pub lacked: Cell<Option<Lack>>,
    pub takes_fixups: bool,
    fixup: Cell<Option<(u32, u32, FixupKind)>>,
}

impl Scope<'_> {
    /// Where the line's one symbol with a fixup is.
    #[inline]
    pub fn fixup(&self) -> Option<(Range<usize>, FixupKind)> {
        self.fixup.get().map(|(start, end, kind)| (start as usize..end as usize, kind))
    }

    pub fn value(&self, name: &str) -> Result<Value, Lack> {
        let binding = match self.captured {
            None => self.table.current(name, self.here),
            Some(captured) => captured.0.get(name).copied().or_else(|| {
                self.table.named.get(name).map(|symbol| match symbol.first {
                    Binding::Known(value) => Binding::Known(Value { late: true, ..value }),
                    other => other,
                })
            }),
        };
        self.resolve(name, binding.ok_or(Lack::Undefined)?)
    }

    fn resolve(&self, name: &str, binding: Binding) -> Result<Value, Lack> {
        match binding {
            Binding::Known(value) => Ok(value),
            Binding::Outside => Err(Lack::Outside),
            Binding::NextNumeric(index) => {
                let definitions = self.table.numeric.get(&name[..name.len() - 1]);
                self.resolve(name, *definitions.and_then(|all| all.get(index)).ok_or(Lack::Undefined)?)
            }
            Binding::Formula(index) => {
                let formula = &self.table.formulas[index];
                let has_failed =
                    formula.failure.get().is_some_and(|(age, depth)| age == self.table.age && depth <= self.depth);
                if formula.value.get().is_none() && self.depth < SYMBOL_DEPTH && !has_failed {
                    formula.failure.set(Some((self.table.age, self.depth)));
                    let scope = Scope { depth: self.depth + 1, ..self.table.then(&formula.captured) };
                    let mut cursor = Cursor::new(&formula.text);
                    let value = expr::evaluate(&mut cursor, &scope).ok().filter(|_| cursor.is_done());
                    formula.value.set(value.map(|value| Value { late: true, ..value }));
                }
                formula.value.get().ok_or(Lack::Formula)
            }
        }
    }
}

impl Symbols for Scope<'_> {
    fn gfx(&self) -> Option<Gfx> {
        self.table.gfx
    }

    fn relocate(&self, symbol: Range<usize>, kind: FixupKind) -> bool {
        let wanted = (symbol.start as u32, symbol.end as u32, kind);
        self.takes_fixups && self.fixup.replace(Some(wanted)).is_none_or(|other| other == wanted)
    }

    fn lookup(&self, name: &str) -> Option<Value> {
        match (self.value(name), self.stand_in) {
            (Ok(value), StandIn::Number) if name != "." => Some(Value { labels: 0, ..value }),
            (Ok(value), _) => Some(value),
            // A bad number such as `12x` is no symbol.
            (Err(_), _) if name.starts_with(|c: char| c.is_ascii_digit()) && numeric_reference(name).is_none() => None,
            (Err(lack), stand_in) => {
                self.lacked.set(Some(lack));
                match stand_in {
                    StandIn::None => None,
                    StandIn::Label => self.here.map(address),
                    StandIn::Number => Some(Value { late: true, ..Value::constant(1) }),
                }
            }
        }
    }
}
