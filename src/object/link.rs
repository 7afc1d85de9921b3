//! Links one module into a code object that a runtime can load. Its addresses are those that `ld.lld -shared` gives,
//! so that the two agree to the byte in code and descriptors.

use std::collections::BTreeMap;

use object::elf;
use object::write::elf::{GnuHashTable, ProgramHeader, SectionHeader};

use super::descriptor::{DESCRIPTOR_SIZE, ENTRY_OFFSET};
use super::module::relocation::{self, *};
use super::module::{Attributes, Home, Module, Reference, Referent, Section, Symbol, is_of_family};
use super::write::{Part, encoder, file, symbol_table, write_relocation};
use crate::limits::PROGRAM_CODE_BYTES;

const PAGE: u64 = 0x1000;
const KERNEL_ALIGNMENT: u64 = 256;
/// Sections whose names start with one of these are joined under it.
const FAMILIES: [&str; 7] = [".text", ".rodata", ".data.rel.ro", ".data", ".bss", ".init_array", ".fini_array"];

/// Why a module cannot be loaded as it is.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct LinkError(String);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Segment {
    ReadOnly,
    Code,
    /// Written by the loader alone.
    Relocated,
    Data,
}

fn segment_of(part: &Part) -> Segment {
    let has = |flag: elf::SectionFlags| part.header.sh_flags.0 & flag.0 != 0;
    match part.name.as_str() {
        _ if has(elf::SHF_EXECINSTR) => Segment::Code,
        ".dynamic" | ".got" | ".data.rel.ro" | ".init_array" | ".fini_array" => Segment::Relocated,
        _ if has(elf::SHF_WRITE) => Segment::Data,
        _ => Segment::ReadOnly,
    }
}

fn is_exported(symbol: &Symbol) -> bool {
    !symbol.is_local() && matches!(symbol.visibility, elf::STV_DEFAULT | elf::STV_PROTECTED)
}

fn uses_table(reference: &Reference) -> bool {
    matches!(reference.kind, GOTPCREL | GOTPCREL32_LO | GOTPCREL32_HI)
}

struct Linker {
    module: Module,
    /// Those that are loaded, in the order of their addresses.
    parts: Vec<Part>,
    /// For each of the module's sections, the name of its part and its offset there.
    places: Vec<(String, u64)>,
    /// The position in `parts` of each name.
    positions: BTreeMap<String, usize>,
    /// The dynamic symbols, by their positions in the module.
    exported: Vec<usize>,
    /// What the global offset table holds, in order.
    table: Vec<Referent>,
}

impl Module {
    /// A shared object for `hipModuleLoad` or the HSA runtime.
    pub fn code_object(&self) -> Result<Vec<u8>, LinkError> {
        let mut linker = Linker::new(self.clone())?;
        linker.add_dynamic_parts();
        let segments = linker.assign_addresses()?;
        linker.check_kernels()?;
        let dynamic_relocations = linker.relocate()?;
        linker.fill_dynamic_parts(dynamic_relocations);
        Ok(linker.finish(&segments))
    }

    fn place_common_symbols(&mut self) {
        let flags = elf::SectionFlags(elf::SHF_ALLOC.0 | elf::SHF_WRITE.0);
        for symbol in self.symbols.iter_mut().filter(|symbol| symbol.home == Home::Common) {
            let attributes = Attributes { kind: elf::SHT_NOBITS, flags, ..Attributes::default() };
            let (alignment, size) = (std::mem::take(&mut symbol.value), symbol.size);
            symbol.home = Home::Section(self.sections.len());
            self.sections.push(Section { name: ".bss".into(), attributes, alignment, size, ..Section::default() });
        }
    }
}

fn too_large() -> LinkError {
    LinkError(format!("its sections take more than {}", crate::wording::readable(PROGRAM_CODE_BYTES)))
}

impl Linker {
    fn new(mut module: Module) -> Result<Self, LinkError> {
        let own_sections = module.sections.len();
        module.place_common_symbols();
        // ld.lld puts common symbols before the object's own zeros.
        let commons = module.sections.len() - own_sections;
        module.sections.rotate_right(commons);
        let (mut parts, mut places, mut positions) = (Vec::<Part>::new(), Vec::new(), BTreeMap::new());
        let mut total = 0u64;
        for section in &mut module.sections {
            let name =
                FAMILIES.into_iter().find(|it| is_of_family(&section.name, it)).unwrap_or(&section.name).to_owned();
            if !section.attributes.is_loaded() {
                places.push((name, 0));
                continue;
            }
            let contents = std::mem::take(&mut section.contents);
            let position = *positions.entry(name.clone()).or_insert(parts.len());
            if position == parts.len() {
                let own = Part::of(section).header;
                let sh_flags = elf::SectionFlags(own.sh_flags.0 & 7);
                parts.push(Part::new(&name, SectionHeader { sh_flags, sh_entsize: 0, ..own }, Vec::new()));
            }
            let Part { header, contents: joined, .. } = &mut parts[position];
            let start = header.sh_size.next_multiple_of(section.alignment.max(1));
            total = total.saturating_add(start - header.sh_size).saturating_add(section.size);
            (total <= PROGRAM_CODE_BYTES as u64).then_some(()).ok_or_else(too_large)?;
            (header.sh_size, header.sh_addralign) = (start + section.size, header.sh_addralign.max(section.alignment));
            if !section.attributes.is_zeros() || header.sh_type != elf::SHT_NOBITS {
                header.sh_type = if header.sh_type == elf::SHT_NOBITS { elf::SHT_PROGBITS } else { header.sh_type };
                joined.resize(start as usize, 0);
                joined.extend(contents);
                joined.resize(header.sh_size as usize, 0);
            }
            places.push((name, start));
        }
        module.sections.rotate_left(commons);
        places.rotate_left(commons);
        let symbols = &module.symbols;
        let mut exported = Vec::from_iter((0..symbols.len()).filter(|&at| is_exported(&symbols[at])));
        let buckets = gnu_table(exported.iter().map(|&at| &symbols[at])).bucket_count;
        let bucket = |it: &Symbol| (it.home != Home::Undefined).then(|| elf::gnu_hash(it.name.as_bytes()) % buckets);
        exported.sort_by_cached_key(|&at| bucket(&symbols[at]));
        let references = module.sections.iter().flat_map(|section| &section.references);
        let mut table = Vec::from_iter(references.filter(|it| uses_table(it)).map(|it| it.to));
        table.sort_unstable();
        table.dedup();
        Ok(Self { module, parts, places, positions, exported, table })
    }

    fn exported(&self) -> impl Iterator<Item = &Symbol> + Clone {
        self.exported.iter().map(|&at| &self.module.symbols[at])
    }

    fn part(&self, name: &str) -> Option<&Part> {
        Some(&self.parts[*self.positions.get(name)?])
    }

    fn address(&self, name: &str) -> u64 {
        self.part(name).map_or(0, |part| part.header.sh_addr)
    }

    /// In the file's table of sections, with the address that the module's section has there.
    fn place(&self, section: usize) -> (u32, u64) {
        let (name, offset) = &self.places[section];
        (self.positions.get(name).map_or(0, |&at| at as u32 + 1), self.address(name) + offset)
    }

    /// The symbol that the loader must look up for a referent, since another object may define it.
    fn preemptible(&self, referent: Referent) -> Option<usize> {
        let Referent::Symbol(at) = referent else { return None };
        Some(at)
            .filter(|_| is_exported(&self.module.symbols[at]) && self.module.symbols[at].visibility == elf::STV_DEFAULT)
    }

    fn is_constant(&self, referent: Referent) -> bool {
        matches!(referent, Referent::Symbol(at) if self.module.symbols[at].home == Home::Absolute)
    }

    /// The referent of each address that the loader fills in.
    fn loaded_addresses(&self) -> impl Iterator<Item = Referent> {
        let whole = self.module.sections.iter().flat_map(|it| &it.references).filter(|it| it.kind == ABS64);
        whole.map(|it| it.to).chain(self.table.iter().copied()).filter(|&to| !self.is_constant(to))
    }

    fn dynamic_entries(&self) -> Vec<(elf::DynamicTag, u64)> {
        let size = |name| self.part(name).map_or(0, |part| part.header.sh_size);
        let relative = self.loaded_addresses().filter(|&to| self.preemptible(to).is_none()).count() as u64;
        let mut entries = Vec::new();
        if self.loaded_addresses().next().is_some() {
            entries.extend([(elf::DT_RELA, self.address(".rela.dyn")), (elf::DT_RELASZ, size(".rela.dyn"))]);
            entries.push((elf::DT_RELAENT, encoder().rel_size(true)));
            entries.extend((relative > 0).then_some((elf::DT_RELACOUNT, relative)));
        }
        entries.extend([(elf::DT_SYMTAB, self.address(".dynsym")), (elf::DT_SYMENT, encoder().sym_size())]);
        entries.extend([(elf::DT_STRTAB, self.address(".dynstr")), (elf::DT_STRSZ, size(".dynstr"))]);
        entries.extend([(elf::DT_GNU_HASH, self.address(".gnu.hash")), (elf::DT_HASH, self.address(".hash"))]);
        for (name, start, length) in [
            (".init_array", elf::DT_INIT_ARRAY, elf::DT_INIT_ARRAYSZ),
            (".fini_array", elf::DT_FINI_ARRAY, elf::DT_FINI_ARRAYSZ),
        ] {
            entries
                .extend(self.part(name).into_iter().flat_map(|_| [(start, self.address(name)), (length, size(name))]));
        }
        entries.push((elf::DT_NULL, 0));
        entries
    }

    /// At their sizes. Those that hold addresses are filled in later.
    fn add_dynamic_parts(&mut self) {
        let (encoder, symbols) = (encoder(), Vec::from_iter(self.exported()));
        let (table, strings) = symbol_table(symbols.iter().copied(), |_| (1, 0));
        let (mut gnu_hash, mut hash, count) = (Vec::new(), Vec::new(), symbols.len() as u32 + 1);
        let layout = gnu_table(symbols.iter().copied());
        let name = |index: u32| symbols[index as usize - 1].name.as_bytes();
        encoder.gnu_hash_table(&mut gnu_hash, &layout, |at| elf::gnu_hash(name(layout.symbol_base + at)));
        encoder.hash_table(&mut hash, count, count, |index| (index > 0).then(|| elf::hash(name(index))));
        let room = |entries: usize, size: u64| vec![0; entries * size as usize];
        let relocations = SectionHeader { sh_flags: elf::SHF_ALLOC, ..encoder.relocation_section_header(true) };
        let dynamic = encoder.dynamic_section_header(0);
        let offsets = SectionHeader { sh_type: elf::SHT_PROGBITS, sh_entsize: 0, ..dynamic.clone() };
        let first = [
            Part::new(".dynsym", encoder.dynsym_section_header(0, 1), table),
            Part::new(".gnu.hash", encoder.gnu_hash_section_header(0), gnu_hash),
            Part::new(".hash", SectionHeader { sh_addralign: 4, ..encoder.hash_section_header(0) }, hash),
            Part::new(".dynstr", encoder.dynstr_section_header(), strings),
            Part::new(".rela.dyn", relocations, room(self.loaded_addresses().count(), encoder.rel_size(true))),
        ];
        let last = [
            Part::new(".dynamic", dynamic, room(self.dynamic_entries().len(), encoder.dyn_size())),
            Part::new(".got", offsets, room(self.table.len(), 8)),
        ];
        let is_needed = |part: &Part| !part.contents.is_empty();
        self.parts.splice(..0, first.into_iter().filter(is_needed));
        self.parts.extend(last.into_iter().filter(is_needed));
        let kind = |part: &Part| part.header.sh_type;
        self.parts.sort_by_key(|it| (segment_of(it), kind(it) != elf::SHT_NOTE, kind(it) == elf::SHT_NOBITS));
        self.positions = self.parts.iter().map(|part| part.name.clone()).zip(0..).collect();
    }

    fn assign_addresses(&mut self) -> Result<Vec<ProgramHeader>, LinkError> {
        let notes = self.parts.iter().take_while(|part| part.header.sh_type == elf::SHT_NOTE).count();
        let loads = self.parts.chunk_by(|a, b| segment_of(a) == segment_of(b)).count();
        // Besides these: the headers' own, the dynamic section's, the relocated segment's and the stack's.
        let header_bytes = (loads + 4 + notes.min(1)) as u64 * encoder().program_header_size();
        let mut address = encoder().file_header_size() + header_bytes;
        let mut offset = address;
        for parts in self.parts.chunk_by_mut(|a, b| segment_of(a) == segment_of(b)) {
            // A segment starts on a page of its own, and in the file where the last one ended.
            if segment_of(&parts[0]) != Segment::ReadOnly {
                address =
                    (address.next_multiple_of(PAGE) + address % PAGE).next_multiple_of(parts[0].header.sh_addralign);
                offset += address.wrapping_sub(offset) % PAGE;
            }
            let distance = address - offset;
            for Part { header, contents, .. } in parts {
                header.sh_addr = address.next_multiple_of(header.sh_addralign);
                header.sh_offset = header.sh_addr - distance;
                address = header.sh_addr + header.sh_size;
                offset = if contents.is_empty() { offset } else { address - distance };
            }
        }
        (address <= 2 * PROGRAM_CODE_BYTES as u64).then_some(()).ok_or_else(too_large)?;

        let span = |p_type, flags: u32, p_align, parts: &[Part]| {
            let (first, end) = (&parts[0].header, |part: &Part| part.header.sh_addr + part.header.sh_size);
            let has_headers = p_type == elf::PT_LOAD && segment_of(&parts[0]) == Segment::ReadOnly;
            let (p_offset, p_vaddr) = if has_headers { (0, 0) } else { (first.sh_offset, first.sh_addr) };
            let length = |last: Option<&Part>| last.map_or(0, |part| end(part) - p_vaddr);
            let (p_filesz, p_memsz) = (length(parts.iter().rfind(|it| !it.contents.is_empty())), length(parts.last()));
            let p_flags = elf::ProgramFlags(flags);
            ProgramHeader { p_type, p_flags, p_offset, p_vaddr, p_paddr: p_vaddr, p_filesz, p_memsz, p_align }
        };
        let at = |p_type, flags: u32, start, size| ProgramHeader {
            p_offset: start,
            p_vaddr: start,
            p_paddr: start,
            p_filesz: size,
            p_memsz: size,
            ..span(p_type, flags, 8, &self.parts)
        };
        let [read, write, run] = [elf::PF_R.0, elf::PF_W.0, elf::PF_X.0];
        let mut segments = vec![at(elf::PT_PHDR, read, encoder().file_header_size(), header_bytes)];
        let mut relocated = None;
        for parts in self.parts.chunk_by(|a, b| segment_of(a) == segment_of(b)) {
            let segment = segment_of(&parts[0]);
            segments.push(span(elf::PT_LOAD, read | [0, run, write, write][segment as usize], PAGE, parts));
            relocated = relocated.or((segment == Segment::Relocated).then(|| span(elf::PT_GNU_RELRO, read, 1, parts)));
        }
        segments.push(span(elf::PT_DYNAMIC, read | write, 8, &self.parts[self.positions[".dynamic"]..][..1]));
        segments.extend(relocated.into_iter().chain([at(elf::PT_GNU_STACK, read | write, 0, 0)]));
        segments.extend((notes > 0).then(|| span(elf::PT_NOTE, read, 4, &self.parts[..notes])));
        Ok(segments)
    }

    fn name_of(&self, referent: Referent) -> &str {
        match referent {
            Referent::Symbol(at) => &self.module.symbols[at].name,
            Referent::Section(at) => &self.module.sections[at].name,
        }
    }

    fn value_of(&self, referent: Referent) -> Result<u64, LinkError> {
        let (home, value) = match referent {
            Referent::Symbol(at) => (self.module.symbols[at].home, self.module.symbols[at].value),
            Referent::Section(at) => (Home::Section(at), 0),
        };
        match home {
            Home::Section(section) => Ok(self.place(section).1.wrapping_add(value)),
            Home::Absolute => Ok(value),
            Home::Lds => {
                Err(LinkError(format!("`{:.80}` is in LDS, which no loader lays out", self.name_of(referent))))
            }
            _ => Err(LinkError(format!("`{:.80}` is not defined", self.name_of(referent)))),
        }
    }

    /// The GPU drops the low bits of these addresses.
    fn check_kernels(&self) -> Result<(), LinkError> {
        for (at, symbol) in self.module.symbols.iter().enumerate() {
            let (Some(kernel), Home::Section(section)) = (symbol.described_kernel(), symbol.home) else { continue };
            let references = &self.module.sections[section].references;
            let entry = references.binary_search_by_key(&(symbol.value + ENTRY_OFFSET as u64), |it| it.offset);
            let Ok(entry) = entry.map(|at| references[at]) else { continue };
            let code = self.value_of(entry.to)?.wrapping_add_signed(entry.addend).wrapping_sub(ENTRY_OFFSET as u64);
            for (what, address, alignment) in [
                ("code", code, KERNEL_ALIGNMENT),
                ("descriptor", self.value_of(Referent::Symbol(at))?, DESCRIPTOR_SIZE as u64),
            ] {
                if address % alignment != 0 {
                    let mend = format!("put `.p2align {}` before it", alignment.ilog2());
                    return Err(LinkError(format!(
                        "the {what} of `{kernel:.80}` is not at a multiple of {alignment}; {mend}"
                    )));
                }
            }
        }
        Ok(())
    }

    /// Fills in what is known now, and gives the entries for what the loader is to fill in.
    fn relocate(&mut self) -> Result<Vec<u8>, LinkError> {
        let numbers = BTreeMap::from_iter(self.exported.iter().copied().zip(1u32..));
        let slot =
            |(slot, &to): (usize, _)| (".got", 0, Reference { offset: 8 * slot as u64, kind: ABS64, to, addend: 0 });
        let sections = self.module.sections.iter().zip(&self.places);
        let written =
            sections.flat_map(|(it, (part, start))| it.references.iter().map(|it| (part.as_str(), *start, *it)));
        let (mut fillings, mut for_loader) = (Vec::new(), Vec::new());
        for (part, start, reference) in written.chain(self.table.iter().enumerate().map(slot)) {
            let Reference { offset, kind, to, addend } = reference;
            let (position, offset) = (self.positions[part], start + offset);
            let place = self.parts[position].header.sh_addr + offset;
            let refusal = |why: &str| Err(LinkError(format!("`{:.80}` {why}", self.name_of(to))));
            let target = || match self.table.binary_search(&to) {
                Ok(slot) if uses_table(&reference) => Ok(self.address(".got") + 8 * slot as u64),
                _ => self.value_of(to),
            };
            let sum = || target().map(|value| (value as i64).wrapping_add(addend));
            let distance = || sum().map(|sum| sum.wrapping_sub(place as i64));
            let value = match kind {
                ABS64 | ABS32 | ABS32_LO if self.is_constant(to) => sum()?,
                ABS32_HI if self.is_constant(to) => sum()? >> 32,
                ABS64 if segment_of(&self.parts[position]) >= Segment::Relocated => {
                    for_loader.push(match self.preemptible(to) {
                        Some(symbol) => (numbers[&symbol], place, ABS64, addend),
                        None => (0, place, RELATIVE64, sum()?),
                    });
                    continue;
                }
                REL32 | REL32_LO | REL64 | GOTPCREL | GOTPCREL32_LO => distance()?,
                REL32_HI | GOTPCREL32_HI => distance()? >> 32,
                REL16 if i16::try_from(distance()? / 4 - 1).is_ok() => distance()? / 4 - 1,
                REL16 => return refusal("is out of a branch's reach"),
                _ => {
                    target()?;
                    return refusal(
                        "has an address that only a loader knows, and that is kept only as a `.quad` in a writable section",
                    );
                }
            };
            fillings.push((position, offset as usize, relocation::size(kind), value));
        }
        for (position, offset, size, value) in fillings {
            self.parts[position].contents[offset..][..size].copy_from_slice(&value.to_le_bytes()[..size]);
        }
        for_loader.sort_unstable();
        let mut entries = Vec::new();
        for_loader
            .into_iter()
            .for_each(|(symbol, at, kind, addend)| write_relocation(&mut entries, at, kind, symbol, addend));
        Ok(entries)
    }

    fn fill_dynamic_parts(&mut self, relocations: Vec<u8>) {
        let (symbols, _) = symbol_table(self.exported(), |section| self.place(section));
        let mut dynamic = Vec::new();
        for (tag, value) in self.dynamic_entries() {
            encoder().dynamic(&mut dynamic, tag, value).expect("a 64-bit file holds any value");
        }
        let [table, strings] = [".dynsym", ".dynstr"].map(|name| self.positions[name] as u32 + 1);
        for (name, link, contents) in [
            (".dynsym", strings, Some(symbols)),
            (".dynamic", strings, Some(dynamic)),
            (".rela.dyn", table, Some(relocations)),
            (".gnu.hash", table, None),
            (".hash", table, None),
        ] {
            let Some(part) = self.positions.get(name).map(|&at| &mut self.parts[at]) else { continue };
            part.header.sh_link = link;
            contents.into_iter().for_each(|contents| part.contents = contents);
        }
    }

    /// Adds the table of all symbols, which debuggers read.
    fn finish(mut self, segments: &[ProgramHeader]) -> Vec<u8> {
        let mut symbols = std::mem::take(&mut self.module.symbols);
        symbols.iter_mut().filter(|it| !is_exported(it)).for_each(|symbol| symbol.binding = elf::STB_LOCAL);
        symbols.sort_by_key(|symbol| !symbol.is_local());
        let (table, strings) = symbol_table(&symbols, |section| self.place(section));
        let locals = 1 + symbols.partition_point(Symbol::is_local) as u32;
        let header = encoder().symtab_section_header(self.parts.len() as u32 + 2, locals);
        self.parts.extend([
            Part::new(".symtab", header, table),
            Part::new(".strtab", encoder().strtab_section_header(), strings),
        ]);
        file(&self.module.platform, self.parts, segments)
    }
}

/// About four names to a bucket, and twelve bits of the filter for each.
fn gnu_table<'s>(exported: impl Iterator<Item = &'s Symbol> + Clone) -> GnuHashTable {
    let defined = exported.clone().filter(|symbol| symbol.home != Home::Undefined).count() as u32;
    GnuHashTable {
        symbol_base: 1 + exported.count() as u32 - defined,
        bloom_shift: 26,
        bloom_count: (defined * 12 / 64 + 1).next_power_of_two(),
        bucket_count: (defined / 4).max(1),
        symbol_count: defined,
    }
}
