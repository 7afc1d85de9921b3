//! Writes ELF: what both kinds of file share, and the relocatable one.

use object::write::elf::{Encoder, FileHeader, FileHeaderLayout, ProgramHeader, Rel, SectionHeader, Sym};
use object::{Endianness, elf};
use rustc_hash::FxHashMap;

use super::elf::HSA_ABI;
use super::header::Platform;
use super::module::{Home, Module, Referent, Section, Symbol};

pub(super) const LDS_SECTION: elf::SymbolSection = elf::SymbolSection(0xff00);

pub(super) fn encoder() -> Encoder<Endianness> {
    Encoder::new(Endianness::Little, true, elf::EM_AMDGPU)
}

/// A section of the file that is being written.
pub(super) struct Part {
    pub name: String,
    pub header: SectionHeader,
    pub contents: Vec<u8>,
}

impl Part {
    pub fn new(name: &str, header: SectionHeader, contents: Vec<u8>) -> Self {
        Self { name: name.to_owned(), header: SectionHeader { sh_size: contents.len() as u64, ..header }, contents }
    }

    pub fn of(section: &Section) -> Self {
        let header = SectionHeader {
            sh_type: section.attributes.kind,
            sh_flags: section.attributes.flags,
            sh_addr: section.address,
            sh_size: section.size,
            sh_addralign: section.alignment.max(1),
            sh_entsize: section.attributes.entry_size,
            ..SectionHeader::default()
        };
        Self { name: section.name.clone(), header, contents: section.contents.clone() }
    }
}

/// Appends a name to a table of strings, and gives its offset.
pub(super) fn add_string(table: &mut Vec<u8>, name: &str) -> u32 {
    table.extend(table.is_empty().then_some(0));
    let start = table.len() as u32;
    table.extend(name.bytes().chain([0]));
    start
}

/// A table of symbols and its strings. `place` gives the index and the address of one of the module's sections.
pub(super) fn symbol_table<'s>(
    symbols: impl IntoIterator<Item = &'s Symbol>,
    place: impl Fn(usize) -> (u32, u64),
) -> (Vec<u8>, Vec<u8>) {
    let (mut table, mut strings) = (Vec::new(), vec![0]);
    encoder().null_symbol(&mut table);
    for symbol in symbols {
        let (section, start, st_shndx) = match symbol.home {
            Home::Section(section) => (Some(place(section).0), place(section).1, elf::SHN_UNDEF),
            Home::Undefined => (None, 0, elf::SHN_UNDEF),
            Home::Absolute => (None, 0, elf::SHN_ABS),
            Home::Common => (None, 0, elf::SHN_COMMON),
            Home::Lds => (None, 0, LDS_SECTION),
        };
        let entry = Sym {
            section,
            st_name: if symbol.name.is_empty() { 0 } else { add_string(&mut strings, &symbol.name) },
            st_info: elf::SymbolInfo(symbol.binding.0 << 4 | symbol.kind.0),
            st_other: elf::SymbolOther(symbol.visibility.0),
            st_shndx,
            st_value: start.wrapping_add(symbol.value),
            st_size: symbol.size,
        };
        encoder().symbol(&mut table, &entry);
    }
    (table, strings)
}

pub(super) fn write_relocation(out: &mut Vec<u8>, r_offset: u64, kind: u32, r_sym: u32, r_addend: i64) {
    encoder().relocation(out, true, &Rel { r_offset, r_sym, r_type: elf::RelocationType(kind), r_addend });
}

/// The file. Parts count from 1, and one whose offset is 0 follows those before it.
pub(super) fn file(platform: &Platform, mut parts: Vec<Part>, segments: &[ProgramHeader]) -> Vec<u8> {
    let (encoder, mut names) = (encoder(), Vec::new());
    parts.push(Part::new(".shstrtab", encoder.strtab_section_header(), Vec::new()));
    parts.iter_mut().for_each(|part| part.header.sh_name = add_string(&mut names, &part.name));
    parts.last_mut().into_iter().for_each(|last| *last = Part::new("", last.header.clone(), names.clone()));

    let mut out = vec![0; encoder.file_header_size() as usize];
    segments.iter().for_each(|segment| encoder.program_header(&mut out, segment));
    for part in &mut parts {
        // A linker reads a section wherever it lies, so a large alignment need not take room here.
        let next = (out.len() as u64).next_multiple_of(part.header.sh_addralign.clamp(1, 256));
        part.header.sh_offset = if part.header.sh_offset == 0 { next } else { part.header.sh_offset };
        out.resize(out.len().max(if part.contents.is_empty() { 0 } else { part.header.sh_offset as usize }), 0);
        out.extend(&part.contents);
    }
    out.resize(out.len().next_multiple_of(8), 0);
    let layout = FileHeaderLayout {
        e_phoff: if segments.is_empty() { 0 } else { encoder.file_header_size() },
        segment_num: segments.len() as u32,
        e_shoff: out.len() as u64,
        section_num: parts.len() as u32 + 1,
        shstrtab_index: parts.len() as u32,
    };
    encoder.null_section_header(&mut out, &layout);
    parts.iter().for_each(|part| encoder.section_header(&mut out, &part.header));

    let header = FileHeader {
        os_abi: HSA_ABI,
        abi_version: platform.version - 2,
        e_type: if segments.is_empty() { elf::ET_REL } else { elf::ET_DYN },
        e_machine: elf::EM_AMDGPU,
        e_entry: 0,
        e_flags: elf::FileFlags(platform.flags()),
    };
    let mut start = Vec::new();
    encoder.file_header(&mut start, &header, &layout).expect("the counts of sections and segments fit");
    out[..start.len()].copy_from_slice(&start);
    out
}

impl Module {
    /// An object for a linker, with the sections that are loaded.
    pub fn relocatable(&self) -> Vec<u8> {
        let kept = Vec::from_iter(self.sections.iter().enumerate().filter(|(_, it)| it.attributes.is_loaded()));
        let mut groups = Vec::<(&str, Vec<usize>)>::new();
        let mut group_of = FxHashMap::default();
        for (position, name) in kept.iter().filter_map(|(at, it)| Some((*at, it.attributes.group.as_deref()?))) {
            let group = *group_of.entry(name).or_insert(groups.len());
            groups.extend((group == groups.len()).then_some((name, Vec::new())));
            groups[group].1.push(position);
        }
        // The symbols and their strings come first, then groups, then each section with its relocations after it.
        let (mut index_of, mut next) = (vec![0; self.sections.len()], 3 + groups.len() as u32);
        for &(position, section) in &kept {
            index_of[position] = next;
            next += 1 + u32::from(!section.references.is_empty());
        }

        let own = |position| Symbol { kind: elf::STT_SECTION, home: Home::Section(position), ..Symbol::default() };
        let sections = Vec::from_iter(kept.iter().map(|&(position, _)| (Referent::Section(position), own(position))));
        let named = self.symbols.iter().enumerate().map(|(position, symbol)| (Referent::Symbol(position), symbol));
        let mut symbols = Vec::from_iter(sections.iter().map(|(referent, symbol)| (*referent, symbol)).chain(named));
        symbols.sort_by_key(|(_, symbol)| !symbol.is_local());
        let number_of = std::collections::BTreeMap::from_iter(symbols.iter().map(|it| it.0).zip(1u32..));
        let by_name = FxHashMap::from_iter(symbols.iter().map(|it| it.1.name.as_str()).zip(1u32..));
        let locals = 1 + symbols.partition_point(|(_, symbol)| symbol.is_local()) as u32;
        let (table, strings) =
            symbol_table(symbols.iter().map(|it| it.1), |section| (index_of[section], self.sections[section].address));

        let encoder = encoder();
        let mut parts = vec![
            Part::new(".symtab", encoder.symtab_section_header(2, locals), table),
            Part::new(".strtab", encoder.strtab_section_header(), strings),
        ];
        for (name, members) in groups {
            let indices =
                |&at: &usize| index_of[at]..=index_of[at] + u32::from(!self.sections[at].references.is_empty());
            let words = [elf::GRP_COMDAT.0].into_iter().chain(members.iter().flat_map(indices));
            let sh_info = by_name.get(name).copied().unwrap_or(number_of[&Referent::Section(members[0])]);
            let header = SectionHeader { sh_link: 1, sh_info, ..encoder.comdat_section_header() };
            parts.push(Part::new(".group", header, words.flat_map(u32::to_le_bytes).collect()));
        }
        for (position, section) in kept {
            parts.push(Part::of(section));
            let mut entries = Vec::new();
            for it in &section.references {
                write_relocation(&mut entries, it.offset, it.kind, number_of[&it.to], it.addend);
            }
            let sh_flags = elf::SectionFlags(elf::SHF_INFO_LINK.0 | section.attributes.flags.0 & elf::SHF_GROUP.0);
            let header = SectionHeader {
                sh_flags,
                sh_link: 1,
                sh_info: index_of[position],
                ..encoder.relocation_section_header(true)
            };
            parts.extend((!entries.is_empty()).then(|| Part::new(&format!(".rela{}", section.name), header, entries)));
        }
        file(&self.platform, parts, &[])
    }
}
