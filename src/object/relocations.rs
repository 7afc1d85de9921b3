//! The places in an unlinked object's code that a linker has yet to fill in.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use object::read::elf::{Crel, SectionHeader};
use object::{LittleEndian as LE, SymbolIndex, elf};
use rustc_hash::FxHashMap;

use super::elf::{Cause, Sections, is_code};
use super::{NameBudget, name};

/// Bytes of code that stand for a symbol's address, or a distance to it, and do not hold it yet.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Relocation {
    /// In the terms of [`Function::address`](super::Function::address).
    pub address: u64,
    /// The number of its `R_AMDGPU_` type.
    pub kind: u32,
    /// A local symbol is often given as its section and an addend.
    pub symbol: Arc<str>,
    pub addend: i64,
}

/// As assembly writes it: `table@rel32@lo+4`.
impl fmt::Display for Relocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let specifier = super::module::relocation::specifier(self.kind);
        let ellipsis = if self.symbol.chars().nth(200).is_some() { "…" } else { "" };
        write!(f, "{:.200}{ellipsis}{specifier}", self.symbol)?;
        if self.addend == 0 { Ok(()) } else { write!(f, "{:+}", self.addend) }
    }
}

/// The relocations of each code section, by its index, in the order of their addresses.
pub(super) fn read(data: &[u8], sections: &Sections) -> Result<FxHashMap<usize, Vec<Relocation>>, Cause> {
    let (mut all, mut names) = (FxHashMap::<usize, Vec<Relocation>>::default(), FxHashMap::<u32, Arc<str>>::default());
    let (table, mut budget) = (sections.symbols(LE, data, elf::SHT_SYMTAB)?, NameBudget::of(data));
    let mut name_of = |index: u32| -> Result<Cow<str>, Cause> {
        let index = SymbolIndex(index as usize);
        if index.0 == 0 {
            return Ok("0".into());
        }
        let symbol = table.symbol(index)?;
        Ok(name(budget.take(match table.symbol_section(LE, symbol, index)? {
            Some(section) if symbol.st_type() == elf::STT_SECTION => {
                sections.section_name(LE, sections.section(section)?)?
            }
            _ => table.symbol_name(LE, symbol)?,
        })?))
    };
    for section in sections.iter().filter(|it| matches!(it.sh_type(LE), elf::SHT_RELA | elf::SHT_REL | elf::SHT_CREL)) {
        let code = sections.section(section.info_link(LE))?;
        if !is_code(code) {
            continue;
        }
        let mut entries = Vec::new();
        entries.extend(
            section.rela(LE, data)?.iter().flat_map(|(list, _)| *list).map(|it| Crel::from_rela(it, LE, false)),
        );
        entries.extend(section.rel(LE, data)?.iter().flat_map(|(list, _)| *list).map(|it| Crel::from_rel(it, LE)));
        for entry in section.crel(LE, data)?.into_iter().flat_map(|(list, _)| list) {
            entries.push(entry?);
        }
        for entry in entries.into_iter().filter(|entry| entry.r_type.0 != 0) {
            let symbol = match names.get(&entry.r_sym) {
                Some(symbol) => symbol.clone(),
                None => names.entry(entry.r_sym).insert_entry(name_of(entry.r_sym)?.into()).get().clone(),
            };
            let address = code.sh_addr(LE).wrapping_add(entry.r_offset);
            let relocation = Relocation { address, kind: entry.r_type.0, symbol, addend: entry.r_addend };
            all.entry(section.info_link(LE).0).or_default().push(relocation);
        }
    }
    all.values_mut().for_each(|list| list.sort_by_key(|relocation| relocation.address));
    Ok(all)
}
