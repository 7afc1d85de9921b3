//! Reads a code object, linked or not, back into a [`Module`].

use object::read::elf::{FileHeader, Rela, SectionHeader, Sym, SymbolTable};
use object::{LittleEndian as LE, SymbolIndex, elf};
use rustc_hash::FxHashMap;

use super::elf::{Cause, HSA_ABI, Header, Sections, contents};
use super::header::Platform;
use super::module::relocation::{self, ABS64, RELATIVE64};
use super::module::{Attributes, Home, Module, Reference, Referent, SECTION_KINDS, Section, Symbol};
use super::write::LDS_SECTION;
use super::{FileError, NameBudget, name};

impl Module {
    /// `image` is a [`CodeObject::image`](super::CodeObject::image). Sections keep their positions in the file, and
    /// those that are not loaded, or that only a linker makes, have no attributes. The global offset table stays.
    pub fn read(image: &[u8]) -> Result<Self, FileError> {
        let header = Header::parse(image).map_err(|error| Cause::from(error).at("code object", 0))?;
        let ident = header.e_ident();
        let version = Some(ident.abi_version.saturating_add(2)).filter(|&it| ident.os_abi == HSA_ABI && it >= 4);
        let platform = version.and_then(|version| Platform::from_flags(header.e_flags(LE).0, version));
        let platform =
            platform.ok_or(FileError::Foreign("not an HSA code object of version 4 or later for a known GPU"))?;
        read(image, header, platform).map_err(|cause| cause.at("code object", 0))
    }

    /// The loaded section that holds an address of a linked object, or ends there, and the offset in it.
    pub fn place_at(&self, address: u64) -> Option<(usize, u64)> {
        let offset =
            |it: &Section| address.checked_sub(it.address).filter(|&at| at <= it.size && it.attributes.is_loaded());
        let holders = self.sections.iter().enumerate().filter_map(|(position, it)| Some((position, offset(it)?)));
        holders.min_by_key(|&(position, offset)| offset == self.sections[position].size)
    }

    pub fn is_linked(&self) -> bool {
        self.sections.iter().any(|section| section.address != 0)
    }
}

fn read(image: &[u8], header: &Header, platform: Platform) -> Result<Module, Cause> {
    let (sections, mut names) = (header.sections(LE, image)?, NameBudget::of(image));
    let mut module = Module { platform, sections: Vec::new(), symbols: Vec::new() };
    for section in sections.iter() {
        let name = name(names.take(sections.section_name(LE, section)?)?).into_owned();
        let (kind, flags) = (section.sh_type(LE), section.sh_flags(LE));
        let attributes = Attributes { kind, flags, entry_size: section.sh_entsize(LE), group: None };
        let is_own =
            SECTION_KINDS.iter().any(|it| it.1 == kind) && !name.starts_with(".eh_frame") && name != ".relro_padding";
        if !is_own || !attributes.is_loaded() {
            module.sections.push(Section { name, ..Section::default() });
            continue;
        }
        let contents = if attributes.is_zeros() { Vec::new() } else { contents(section, image, &name)?.to_vec() };
        let (alignment, address, size) = (section.sh_addralign(LE).max(1), section.sh_addr(LE), section.sh_size(LE));
        module.sections.push(Section { name, attributes, alignment, address, size, contents, references: Vec::new() });
    }

    let mut table = sections.symbols(LE, image, elf::SHT_SYMTAB)?;
    if table.is_empty() {
        table = sections.symbols(LE, image, elf::SHT_DYNSYM)?;
    }
    let mut referents = Vec::new();
    for (index, entry) in table.enumerate() {
        let (home, start) = match (table.symbol_section(LE, entry, index)?, entry.st_shndx(LE)) {
            (Some(section), _) => (Home::Section(section.0), sections.section(section)?.sh_addr(LE)),
            (_, elf::SHN_ABS) => (Home::Absolute, 0),
            (_, elf::SHN_COMMON) => (Home::Common, 0),
            (_, LDS_SECTION) => (Home::Lds, 0),
            _ => (Home::Undefined, 0),
        };
        let (kind, value) = (entry.st_type(), entry.st_value(LE).wrapping_sub(start));
        let name = name(names.take(table.symbol_name(LE, entry)?)?).into_owned();
        referents.push(match home {
            Home::Section(at) if !module.sections[at].attributes.is_loaded() || value > module.sections[at].size => {
                None
            }
            Home::Section(at) if kind == elf::STT_SECTION => Some(Referent::Section(at)),
            _ if name.is_empty() || kind == elf::STT_FILE => None,
            _ => {
                let (binding, visibility, size) = (entry.st_bind(), entry.st_visibility(), entry.st_size(LE));
                module.symbols.push(Symbol { name, binding, kind, visibility, home, value, size });
                Some(Referent::Symbol(module.symbols.len() - 1))
            }
        });
    }
    read_groups(&mut module, image, &sections, &table)?;
    read_references(&mut module, image, &sections, &referents)?;
    Ok(module)
}

fn read_groups(
    module: &mut Module,
    image: &[u8],
    sections: &Sections,
    table: &SymbolTable<Header>,
) -> Result<(), Cause> {
    let mut names = NameBudget::of(image);
    for section in sections.iter() {
        let Some((_, members)) = section.group(LE, image)? else { continue };
        let signature = table.symbol_name(LE, table.symbol(SymbolIndex(section.sh_info(LE) as usize))?)?;
        for member in members {
            if let Some(member) = module.sections.get_mut(member.get(LE) as usize) {
                member.attributes.group = Some(name(names.take(signature)?).into_owned());
            }
        }
    }
    Ok(())
}

fn read_references(
    module: &mut Module,
    image: &[u8],
    sections: &Sections,
    referents: &[Option<Referent>],
) -> Result<(), Cause> {
    let global = module.symbols.iter().enumerate().filter(|(_, symbol)| !symbol.is_local());
    let by_name = FxHashMap::from_iter(global.map(|(at, symbol)| (symbol.name.clone(), Referent::Symbol(at))));
    let (dynamic, is_linked) = (sections.symbols(LE, image, elf::SHT_DYNSYM)?, module.is_linked());
    let (stray, mut names) = (|| Cause("a relocation names a place that is not loaded".into()), NameBudget::of(image));
    for section in sections.iter() {
        if matches!(section.sh_type(LE), elf::SHT_REL | elf::SHT_CREL | elf::SHT_RELR) {
            return Err(Cause("its relocations are not of the kind RELA".into()));
        }
        let own = Some(section.sh_info(LE) as usize)
            .filter(|&at| module.sections.get(at).is_some_and(|it| it.attributes.is_loaded()));
        let applies = if is_linked { section.sh_flags(LE).0 & elf::SHF_ALLOC.0 != 0 } else { own.is_some() };
        for entry in section.rela(LE, image)?.iter().filter(|_| applies).flat_map(|(entries, _)| *entries) {
            let (kind, symbol, addend) =
                (entry.r_type(LE, false).0, entry.r_sym(LE, false) as usize, entry.r_addend(LE));
            let (kind, to, addend) = match kind {
                0 => continue,
                _ if !is_linked => (kind, referents.get(symbol).copied().flatten(), addend),
                RELATIVE64 => {
                    let (section, offset) = module.place_at(addend as u64).ok_or_else(stray)?;
                    (ABS64, Some(Referent::Section(section)), offset as i64)
                }
                _ => {
                    let wanted = names.take(dynamic.symbol_name(LE, dynamic.symbol(SymbolIndex(symbol))?)?)?;
                    (kind, by_name.get(&*name(wanted)).copied(), addend)
                }
            };
            let place = if is_linked { module.place_at(entry.r_offset(LE)) } else { own.zip(Some(entry.r_offset(LE))) };
            let fits = |&(at, offset): &(usize, u64)| {
                offset.saturating_add(relocation::size(kind) as u64) <= module.sections[at].contents.len() as u64
            };
            let ((at, offset), to) = place.filter(fits).zip(to).ok_or_else(stray)?;
            module.sections[at].references.push(Reference { offset, kind, to, addend });
        }
    }
    module.sections.iter_mut().for_each(|section| section.references.sort_by_key(|reference| reference.offset));
    Ok(())
}
