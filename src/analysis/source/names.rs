//! The names of a module's places, and the lines that define them.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::Range;

use object::elf;
use rustc_hash::FxHashSet;

use super::{Place, SourceError};
use crate::amdgpu::syntax::cursor::Cursor;
use crate::object::module::{Home, Module, Reference, Referent, Symbol};

#[derive(Default)]
struct Marks {
    /// Symbols, by their positions.
    starting: Vec<usize>,
    ending: Vec<usize>,
    has_own_label: bool,
}

pub(super) struct Names<'a> {
    module: &'a Module,
    /// As assembly writes each symbol; empty for one that is left out.
    written: Vec<String>,
    /// Where it differs from the symbol's own.
    stated_visibility: BTreeMap<usize, elf::SymbolVisibility>,
    marks: BTreeMap<Place, Marks>,
}

/// Whether an operand can have it. A short name may be a register's or a modifier's.
fn is_plain(name: &str) -> bool {
    let is_register = ["v", "s", "a", "acc", "ttmp"]
        .iter()
        .any(|file| name.strip_prefix(file).is_some_and(|it| it.parse::<u16>().is_ok()));
    let is_reserved = crate::amdgpu::syntax::register::NAMED.iter().any(|it| it.name.eq_ignore_ascii_case(name));
    Cursor::new(name).name() == Some(name) && name != "." && !is_register && !is_reserved
}

fn own_label((section, offset): Place) -> String {
    format!(".L{section}_{offset:x}")
}

impl<'a> Names<'a> {
    pub fn new(module: &'a Module) -> Result<Self, SourceError> {
        let mut names =
            Self { module, written: Vec::new(), stated_visibility: BTreeMap::new(), marks: BTreeMap::new() };
        let mut taken =
            FxHashSet::from_iter(module.symbols.iter().filter(|it| !it.is_local()).map(|it| it.name.clone()));
        for (position, symbol) in module.symbols.iter().enumerate() {
            let is_kept = match symbol.home {
                Home::Section(section) => module.sections[section].name != ".got",
                _ => !symbol.is_local(),
            };
            if is_kept && symbol.name.contains(|c: char| c.is_control() || "\"\\".contains(c)) {
                return Err(SourceError::Unwritable(format!(
                    "the symbol {:.80} cannot be written in assembly",
                    format!("{:?}", symbol.name)
                )));
            }
            // The objects that were linked may each have had a local symbol of one name.
            let is_repeated =
                symbol.is_local() && (!taken.insert(symbol.name.clone()) || symbol.name.starts_with(".L"));
            let name = if is_repeated { format!("{}.{position}", symbol.name) } else { symbol.name.clone() };
            names.written.push(if !is_kept {
                String::new()
            } else if Cursor::new(&name).name() == Some(&name) {
                name
            } else {
                format!("\"{name}\"")
            });
            if let (Home::Section(section), true) = (symbol.home, is_kept) {
                names.marks.entry((section, symbol.value)).or_default().starting.push(position);
                let end = symbol.value.saturating_add(symbol.size);
                if symbol.size > 0 && end <= module.sections[section].size {
                    names.marks.entry((section, end)).or_default().ending.push(position);
                    names.marks.entry((section, symbol.value)).or_default().has_own_label |=
                        !is_plain(&names.written[position]);
                }
            }
        }
        Ok(names)
    }

    pub fn of(&self, symbol: usize) -> &str {
        &self.written[symbol]
    }

    /// Leaves a descriptor's symbol to `.amdhsa_kernel`, which gives it what has been said of the kernel.
    pub fn leave_to_directive(&mut self, descriptor: usize, kernel: usize) {
        self.written[descriptor].clear();
        self.stated_visibility.insert(kernel, self.module.symbols[descriptor].visibility);
    }

    /// A name for a place that no other object can take over.
    pub fn label(&mut self, place: Place) -> String {
        let marks = self.marks.entry(place).or_default();
        let suits = |&&at: &&usize| is_plain(&self.written[at]) && self.module.symbols[at].is_local();
        let named = marks.starting.iter().find(suits).map(|&at| self.written[at].clone());
        marks.has_own_label |= named.is_none();
        named.unwrap_or_else(|| own_label(place))
    }

    /// A symbol, and what is to be added to it. `lead` is the part of the addend that is no distance into the symbol.
    pub fn target(&mut self, reference: &Reference, lead: i64) -> Result<(String, i64), SourceError> {
        let addend = reference.addend.wrapping_sub(lead);
        match (reference.to, self.module.place_of(&Reference { addend, ..*reference })) {
            (Referent::Symbol(at), _) if is_plain(&self.written[at]) => Ok((self.written[at].clone(), addend)),
            (_, Some((section, offset))) if offset <= self.module.sections[section].size => {
                Ok((self.label((section, offset)), 0))
            }
            (_, Some((section, offset))) => Ok((self.label((section, 0)), offset as i64)),
            (Referent::Symbol(at) | Referent::Section(at), None) => Err(SourceError::Unwritable(format!(
                "an operand cannot name the symbol `{:.80}`",
                self.module.symbols[at].name
            ))),
        }
    }

    pub fn marks_in(&self, section: usize, offsets: Range<u64>) -> impl Iterator<Item = u64> {
        self.marks.range((section, offsets.start)..(section, offsets.end.max(offsets.start))).map(|(place, _)| place.1)
    }

    pub fn has_marks(&self, section: usize, offsets: Range<u64>) -> bool {
        self.marks_in(section, offsets).next().is_some()
    }

    fn attributes(&self, position: usize) -> String {
        let (symbol, name) = (&self.module.symbols[position], &self.written[position]);
        let binding =
            [(elf::STB_GLOBAL, ".globl"), (elf::STB_WEAK, ".weak")].into_iter().find(|it| it.0 == symbol.binding);
        let visibility = self.stated_visibility.get(&position).unwrap_or(&symbol.visibility);
        let visibilities =
            [(elf::STV_HIDDEN, ".hidden"), (elf::STV_PROTECTED, ".protected"), (elf::STV_INTERNAL, ".internal")];
        let directives =
            binding.map(|it| it.1).into_iter().chain(visibilities.iter().find(|it| it.0 == *visibility).map(|it| it.1));
        let kind =
            [(elf::STT_FUNC, "function"), (elf::STT_OBJECT, "object")].into_iter().find(|it| it.0 == symbol.kind);
        directives
            .map(|directive| format!("{directive} {name}\n"))
            .chain(kind.map(|it| format!(".type {name}, @{}\n", it.1)))
            .collect()
    }

    /// The symbols that are in no section. A linker lays out its tables in the order of the symbols' first mention,
    /// so where there is such a table, the others are named here too.
    pub fn declarations(&self) -> String {
        let has_table = self.module.sections.iter().any(|section| section.name == ".got");
        let mut out = String::new();
        for (position, Symbol { home, value, size, binding, .. }) in
            self.module.symbols.iter().enumerate().filter(|it| !self.written[it.0].is_empty())
        {
            let name = &self.written[position];
            let _ = match home {
                Home::Section(_) if has_table && *binding == elf::STB_GLOBAL => writeln!(out, ".globl {name}"),
                Home::Section(_) if has_table && *binding == elf::STB_WEAK => writeln!(out, ".weak {name}"),
                Home::Section(_) => Ok(()),
                Home::Undefined => write!(out, "{}", self.attributes(position)),
                Home::Absolute => writeln!(out, "{}.set {name}, {value:#x}", self.attributes(position)),
                Home::Common => {
                    writeln!(out, "{}.comm {name}, {size}, {}", self.attributes(position), value.max(&1).ilog2())
                }
                Home::Lds => writeln!(out, "{}.amdgpu_lds {name}, {size}, {value}", self.attributes(position)),
            };
        }
        out
    }

    /// The sizes of the symbols that end at a place.
    pub fn write_ends(&self, place: Place, out: &mut String) {
        self.write_sizes(place, ".", out);
    }

    fn write_sizes(&self, place: Place, end: &str, out: &mut String) {
        for &at in self.marks.get(&place).iter().flat_map(|it| &it.ending).filter(|&&at| !self.written[at].is_empty()) {
            let start = if is_plain(&self.written[at]) {
                self.written[at].clone()
            } else {
                own_label((place.0, self.module.symbols[at].value))
            };
            let _ = writeln!(out, ".size {}, {end} - {start}", self.written[at]);
        }
    }

    /// Those of an item's bytes, before the item. One that lies inside it is counted from its start.
    pub fn write_labels(&self, section: usize, offsets: Range<u64>, out: &mut String) {
        for (&place, marks) in self.marks.range((section, offsets.start)..(section, offsets.end)) {
            let within = place.1 - offsets.start;
            let define =
                |name: &str| if within == 0 { format!("{name}:\n") } else { format!(".set {name}, . + {within}\n") };
            for &at in marks.starting.iter().filter(|&&at| !self.written[at].is_empty()) {
                let symbol = &self.module.symbols[at];
                out.extend((symbol.kind == elf::STT_FUNC).then_some('\n'));
                out.extend(crate::object::demangle(&symbol.name).map(|name| format!("; {name}\n")));
                out.extend([self.attributes(at), define(&self.written[at])]);
            }
            out.extend(marks.has_own_label.then(|| define(&own_label(place))));
            if within > 0 {
                self.write_sizes(place, &format!(". + {within}"), out);
            }
        }
    }
}
