//! What a program tells a linker about its symbols, and the module that comes of it all.

use std::ops::Range;
use std::rc::Rc;

use object::elf;
use rustc_hash::FxHashMap;

use super::pending::Later;
use super::sections::Place;
use super::symbols::{is_numeric, names_in};
use super::{Assembler, Fixup, FixupKind, Outcome, SectionKind, text};
use crate::amdgpu::syntax::cursor::Cursor;
use crate::diagnostic::{Code, Diagnostic};
use crate::object::module::{self, Home, Module, Reference, Referent, Symbol};

/// Symbols that start with this are the assembler's own, and go into no object.
const PRIVATE: &str = ".L";

/// The symbols that an object may need, in the order of their first mention.
#[derive(Default)]
pub(super) struct Linkage<'a> {
    entries: Vec<Entry<'a>>,
    positions: FxHashMap<Rc<str>, usize>,
}

#[derive(Default)]
pub(super) struct Entry<'a> {
    /// Its binding is settled at the end.
    pub symbol: Symbol,
    pub binding: Option<elf::SymbolBind>,
    size: Option<Later<'a>>,
    /// What `.set` gave it, if that may be a label, whose type and size it then takes.
    pub alias_of: Option<Box<str>>,
}

impl<'a> Linkage<'a> {
    pub fn mention(&mut self, name: &str) -> &mut Entry<'a> {
        let position = self.positions.get(name).copied().unwrap_or(self.entries.len());
        if position == self.entries.len() {
            self.positions.insert(name.into(), position);
            self.entries.push(Entry { symbol: Symbol { name: name.into(), ..Symbol::default() }, ..Entry::default() });
        }
        &mut self.entries[position]
    }
}

pub(super) fn symbol_name<'t>(cursor: &mut Cursor<'t>) -> Outcome<&'t str> {
    Some(text::symbol(cursor)).filter(|name| !name.is_empty()).ok_or_else(|| cursor.expected("a symbol's name"))
}

impl Assembler<'_> {
    /// Follows a directive if it is about a symbol's linkage.
    pub(super) fn link(&mut self, name: &str, span: Range<usize>, cursor: &mut Cursor) -> Option<Outcome> {
        let (binding, visibility) = match name {
            ".globl" | ".global" => (Some(elf::STB_GLOBAL), None),
            ".weak" => (Some(elf::STB_WEAK), None),
            ".local" => (Some(elf::STB_LOCAL), None),
            ".hidden" => (None, Some(elf::STV_HIDDEN)),
            ".protected" => (None, Some(elf::STV_PROTECTED)),
            ".internal" => (None, Some(elf::STV_INTERNAL)),
            ".type" | ".size" | ".comm" | ".lcomm" | ".amdgpu_lds" => {
                return Some(self.describe(name, span, cursor).and_then(|()| cursor.expect_end()));
            }
            _ => return None,
        };
        let each = super::data::each_item(cursor, |cursor| {
            self.keep_symbols(1, span.clone())?;
            let entry = self.linkage.mention(symbol_name(cursor)?);
            entry.binding = binding.or(entry.binding);
            entry.symbol.visibility = visibility.unwrap_or(entry.symbol.visibility);
            Ok(())
        });
        Some(each.and_then(|()| cursor.expect_end()))
    }

    fn describe(&mut self, directive: &str, span: Range<usize>, cursor: &mut Cursor) -> Outcome {
        self.keep_symbols(1, span.clone())?;
        let name = symbol_name(cursor)?;
        if !cursor.eat(b',') && directive != ".type" {
            return Err(cursor.expected("`,`"));
        }
        match directive {
            ".size" => self.linkage.mention(name).size = Some(self.later(cursor)?),
            ".type" => {
                let _ = cursor.eat(b'@') || cursor.eat(b'%') || cursor.eat(b'#');
                let unknown = cursor.expected("`@function`, `@object` or `@notype`");
                self.linkage.mention(name).symbol.kind = match text::symbol(cursor) {
                    "function" | "STT_FUNC" => elf::STT_FUNC,
                    "object" | "STT_OBJECT" => elf::STT_OBJECT,
                    "notype" | "STT_NOTYPE" => elf::STT_NOTYPE,
                    _ => return Err(unknown),
                };
            }
            _ => return self.reserve(directive, name, span, cursor),
        }
        Ok(())
    }

    /// `.comm`, `.lcomm` and `.amdgpu_lds`: a size, and perhaps an alignment, which the first two give as an exponent.
    fn reserve(&mut self, directive: &str, name: &str, span: Range<usize>, cursor: &mut Cursor) -> Outcome {
        let (size, size_span) = self.count(cursor)?;
        let is_lds = directive == ".amdgpu_lds";
        let (written, at) = if cursor.eat(b',') { self.count(cursor)? } else { (if is_lds { 4 } else { 0 }, 0..0) };
        let alignment = if is_lds { written } else { 1 << written.min(32) };
        if !alignment.is_power_of_two() || alignment >> 32 != 0 {
            let rule = if is_lds { "an alignment is a power of two" } else { "the alignment's exponent is 0 to 31" };
            return Err(Diagnostic::new(Code::OutOfRange, at, rule));
        }
        let entry = self.linkage.mention(name);
        (entry.symbol.kind, entry.symbol.size) = (elf::STT_OBJECT, size);
        if directive != ".lcomm" && entry.binding != Some(elf::STB_LOCAL) {
            (entry.symbol.home, entry.symbol.value) = (if is_lds { Home::Lds } else { Home::Common }, alignment);
            return Ok(());
        }
        self.in_section(".bss", "", span.clone(), |this| {
            let padding =
                (this.sections.bytes.len() as u64).next_multiple_of(alignment) - this.sections.bytes.len() as u64;
            this.sections.align_to(alignment);
            this.repeat(&[0], padding, size_span.clone())?;
            this.label(name, span)?;
            this.repeat(&[0], size, size_span)
        })
    }

    /// Gives each symbol its place and size, and leaves out those that no object needs.
    fn settled_symbols(&mut self) -> Vec<Symbol> {
        let mut symbols = Vec::new();
        let mut aliases = Vec::new();
        for Entry { mut symbol, binding, size, alias_of } in std::mem::take(&mut self.linkage.entries) {
            if let Some(size) = size.filter(|_| self.symbols.is_defined(&symbol.name)) {
                symbol.size = self.evaluate(&size).unwrap_or(0) as u64;
            }
            match self.symbols.now(None).value(&symbol.name) {
                Ok(value) if value.labels == 1 => {
                    (symbol.home, symbol.value) = (Home::Section(value.section.into()), value.number as u64)
                }
                Ok(value) if value.labels == 0 => (symbol.home, symbol.value) = (Home::Absolute, value.number as u64),
                _ if self.symbols.is_defined(&symbol.name) => continue,
                _ => {}
            }
            let is_here = matches!(symbol.home, Home::Section(_) | Home::Absolute);
            symbol.binding = binding.filter(|_| is_here || binding != Some(elf::STB_LOCAL)).unwrap_or(if is_here {
                elf::STB_LOCAL
            } else {
                elf::STB_GLOBAL
            });
            let is_unread =
                matches!(symbol.home, Home::Section(at) if self.program.sections[at].kind == SectionKind::Unread);
            let is_private = symbol.is_local() && symbol.name.starts_with(PRIVATE) || symbol.name == ".";
            let is_numbered = is_numeric(symbol.name.trim_end_matches(['b', 'f']));
            if !is_unread && !is_private && !is_numbered {
                aliases.extend(alias_of.map(|text| (symbols.len(), text)));
                symbols.push(symbol);
            }
        }
        let facts = FxHashMap::from_iter(symbols.iter().map(|it| (it.name.clone(), (it.home, it.kind, it.size))));
        for (position, text) in aliases {
            let alias = &mut symbols[position];
            if let Some(&(_, kind, size)) =
                names_in(&text).filter_map(|name| facts.get(name)).find(|it| it.0 == alias.home)
            {
                alias.kind = if alias.kind == elf::STT_NOTYPE { kind } else { alias.kind };
                alias.size = if alias.size == 0 { size } else { alias.size };
            }
        }
        symbols
    }

    pub(super) fn build_module(&mut self) {
        let symbols = self.settled_symbols();
        let program = &self.program;
        let sections = program.sections.iter().map(|it| module::Section {
            name: it.name.to_string(),
            attributes: if it.kind == SectionKind::Unread { <_>::default() } else { it.attributes.clone() },
            alignment: it.alignment.max(if it.kind == SectionKind::Code { 4 } else { 1 }),
            size: it.range.len() as u64,
            contents: if it.attributes.is_zeros() { Vec::new() } else { program.contents(it).to_vec() },
            ..module::Section::default()
        });
        let mut sections = Vec::from_iter(sections);
        let positions = FxHashMap::from_iter(symbols.iter().map(|symbol| symbol.name.as_str()).zip(0..));
        for fixup in &program.fixups {
            let named = positions.get(&*fixup.symbol).map(|&position: &usize| (position, &symbols[position]));
            let section = &mut sections[usize::from(fixup.section)];
            let Some(reference) = reference_for(fixup, named) else { continue };
            let Some(bytes) = section.contents.get_mut(fixup.offset as usize..) else { continue };
            // A branch that waits for a linker goes to itself.
            bytes[..fixup.kind.size()].fill(if fixup.kind == FixupKind::Branch { 0xff } else { 0 });
            section.references.push(reference);
        }
        sections.iter_mut().for_each(|section| section.references.sort_by_key(|reference| reference.offset));
        self.program.module = Some(Module { platform: self.platform, sections, symbols });
    }
}

/// `None` where no linker can change the bytes.
fn reference_for(fixup: &Fixup, named: Option<(usize, &Symbol)>) -> Option<Reference> {
    let is_global = named.is_some_and(|(_, symbol)| !symbol.is_local());
    let uses_table = matches!(fixup.kind, FixupKind::Table | FixupKind::TableLow | FixupKind::TableHigh);
    let (to, start) = match (fixup.place, named) {
        (None, _) if fixup.is_filled => return None,
        (Some(Place { section, offset }), _) if !(is_global || uses_table && named.is_some()) => {
            (fixup.kind != FixupKind::Relative32 || section != fixup.section).then_some(())?;
            (Referent::Section(section.into()), offset as i64)
        }
        _ => (Referent::Symbol(named?.0), 0),
    };
    Some(Reference {
        offset: fixup.offset.into(),
        kind: fixup.kind.relocation(),
        to,
        addend: fixup.addend.wrapping_add(start),
    })
}
