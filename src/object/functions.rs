//! Divides a code object's code sections into functions, by its symbols.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

use object::read::elf::{SectionHeader, Sym};
use object::{LittleEndian as LE, SectionIndex, elf};
use rustc_hash::FxHashMap;

use super::descriptor::DESCRIPTOR_SIZE;
use super::elf::{Cause, Sections, contents, is_code};
use super::metadata::Metadata;
use super::resources::{self, V2_HEADER_SIZE};
use super::{Function, NameBudget, Relocation, Resources, name, number};
use crate::limits::OBJECT_FUNCTIONS;

const V2_KERNEL: elf::SymbolType = elf::SymbolType(10);

struct Symbol<'a> {
    name: &'a [u8],
    section: usize,
    /// From the start of the section.
    offset: usize,
    size: usize,
    kind: elf::SymbolType,
    is_local: bool,
}

/// The symbols that are wanted. A library of assembly kernels has millions of labels besides.
fn symbols<'a>(
    data: &'a [u8],
    sections: &Sections<'a>,
    is_wanted: impl Fn(&Symbol) -> bool,
) -> Result<Vec<Symbol<'a>>, Cause> {
    let mut table = sections.symbols(LE, data, elf::SHT_SYMTAB)?;
    if table.is_empty() {
        table = sections.symbols(LE, data, elf::SHT_DYNSYM)?;
    }
    let (mut symbols, mut names) = (Vec::new(), NameBudget::of(data));
    for (index, symbol) in table.enumerate() {
        let Some(section) = table.symbol_section(LE, symbol, index)? else { continue };
        let name = names.take(table.symbol_name(LE, symbol)?)?;
        let offset = symbol.st_value(LE).wrapping_sub(sections.section(section)?.sh_addr(LE));
        let [offset, size] = [offset, symbol.st_size(LE)].map(|value| usize::try_from(value).unwrap_or(usize::MAX));
        let symbol =
            Symbol { name, section: section.0, offset, size, kind: symbol.st_type(), is_local: symbol.is_local() };
        symbols.extend(Some(symbol).filter(&is_wanted));
        if symbols.len() > OBJECT_FUNCTIONS {
            return Err(Cause(format!("it has more functions than the limit of {OBJECT_FUNCTIONS}")));
        }
    }
    Ok(symbols)
}

/// The kernel descriptors, by their kernels' symbols.
fn descriptors<'a>(data: &'a [u8], sections: &Sections<'a>) -> Result<FxHashMap<&'a [u8], &'a [u8]>, Cause> {
    let descriptor = |symbol: Symbol<'a>| {
        let section = contents(sections.section(SectionIndex(symbol.section))?, data, "descriptors'")?;
        let bytes = section.get(symbol.offset..).and_then(|rest| rest.get(..DESCRIPTOR_SIZE));
        Ok((&symbol.name[..symbol.name.len() - ".kd".len()], bytes.ok_or_else(|| symbol.lies_outside())?))
    };
    symbols(data, sections, |symbol| symbol.name.ends_with(b".kd"))?.into_iter().map(descriptor).collect()
}

impl Symbol<'_> {
    fn lies_outside(&self) -> Cause {
        Cause(format!("the symbol {:.80} lies outside its section", name(self.name)))
    }
}

pub(super) fn read<'a>(
    data: &'a [u8],
    sections: &Sections<'a>,
    metadata: &Metadata,
    gpu: &str,
    relocations: &FxHashMap<usize, Vec<Relocation>>,
) -> Result<Vec<Function<'a>>, Cause> {
    let descriptors = descriptors(data, sections)?;
    let is_kernel = |symbol: &Symbol| {
        let is_stage = || metadata.functions.get(symbol.name).is_some_and(|described| described.is_stage);
        symbol.kind == V2_KERNEL || descriptors.contains_key(symbol.name) || is_stage()
    };
    let described = |symbol: &Symbol| {
        let noted = metadata.functions.get(symbol.name).copied().unwrap_or_default();
        let descriptor = descriptors.get(symbol.name).copied();
        let stated = descriptor.map(|descriptor| resources::from_descriptor(descriptor, noted.resources));
        let (resources, wave) = stated.map_or((noted.resources, noted.wave), |(used, wave)| (used, Some(wave)));
        (resources.with_agprs_apart(gpu, descriptor), wave)
    };
    // Assembly written by people often leaves the type out.
    let starts_function = |symbol: &Symbol| {
        symbol.kind == elf::STT_FUNC || symbol.kind == elf::STT_NOTYPE && !symbol.is_local || is_kernel(symbol)
    };
    let mut starts = symbols(data, sections, starts_function)?;
    starts.sort_by_cached_key(|it| (it.section, it.offset, !is_kernel(it), it.kind != elf::STT_FUNC, Reverse(it.size)));

    let (mut functions, mut names) = (Vec::new(), NameBudget::of(data));
    for (index, section) in sections.enumerate().filter(|(_, section)| is_code(section)) {
        let (contents, base) = (contents(section, data, "code")?, section.sh_addr(LE));
        let relocations = relocations.get(&index.0).map_or(&[][..], Vec::as_slice);
        let function = |name, range: Range<usize>| {
            let [from, to] = [range.start, range.end].map(|offset| base.wrapping_add(offset as u64));
            let [first, last] = [from, to].map(|address| relocations.partition_point(|it| it.address < address));
            Function {
                name,
                address: from,
                code: &contents[range],
                around: [&[], &[]],
                is_kernel: false,
                is_alias: false,
                descriptor: None,
                wave: None,
                resources: Resources::default(),
                relocations: relocations
                    .get(first..last)
                    .filter(|it| !it.is_empty())
                    .map(Arc::from)
                    .unwrap_or_default(),
            }
        };
        let section_name = names.take(sections.section_name(LE, section)?)?;
        let section_name = name(&section_name[..section_name.len().min(64)]);
        let unnamed = |range: Range<usize>| {
            let code = &contents[range.clone()];
            let name = if range.start == 0 {
                section_name.clone()
            } else {
                format!("{section_name}+{:#x}", range.start).into()
            };
            (!code.chunks(4).all(is_padding)).then(|| function(name, range.start..range.start + without_padding(code)))
        };
        let [from, to] = [index.0, index.0 + 1].map(|index| starts.partition_point(|symbol| symbol.section < index));
        let (first, mut covered) = (functions.len(), 0);
        let mut places = starts[from..to].chunk_by(|a, b| a.offset == b.offset).peekable();
        while let Some([symbol, aliases @ ..]) = places.next() {
            if symbol.offset > contents.len() || symbol.size > contents.len() - symbol.offset {
                return Err(symbol.lies_outside());
            }
            if symbol.offset < covered || symbol.offset == contents.len() {
                continue;
            }
            functions.extend(unnamed(covered..symbol.offset));
            let next = places.peek().map_or(contents.len(), |next| next[0].offset.min(contents.len()));
            covered = if symbol.size == 0 { next } else { symbol.offset + symbol.size };
            let (mut start, (mut resources, mut wave)) = (symbol.offset, described(symbol));
            if symbol.kind == V2_KERNEL {
                let header = contents[start..].get(..V2_HEADER_SIZE);
                let header = header.ok_or_else(|| Cause("a kernel's 256-byte header is cut short".into()))?;
                let (used, lanes, entry) = resources::from_v2_header(header);
                start = start.saturating_add(entry).min(next);
                // Some compilers gave the symbol the size of the header alone.
                covered = if covered <= start { next } else { covered };
                (resources, wave) = (used, Some(lanes));
            }
            let is_sized = symbol.size > 0 && covered == symbol.offset + symbol.size;
            let end = if is_sized { covered } else { start + without_padding(&contents[start..covered]) };
            let own = Function {
                is_kernel: is_kernel(symbol),
                wave,
                resources,
                descriptor: descriptors.get(symbol.name).copied(),
                ..function(name(symbol.name), start..end)
            };
            functions.push(own.clone());
            let own = Function { name: "".into(), is_alias: true, ..own };
            functions.extend(aliases.iter().map(|alias| {
                // Kernels that a linker folded into one keep their own descriptors.
                let (resources, wave) =
                    if descriptors.contains_key(alias.name) { described(alias) } else { (resources, wave) };
                Function {
                    name: name(alias.name),
                    is_kernel: is_kernel(alias),
                    wave,
                    resources,
                    descriptor: descriptors.get(alias.name).copied(),
                    ..own.clone()
                }
            }));
        }
        functions.extend(unnamed(covered..contents.len()));
        share_gaps(&mut Vec::from_iter(functions[first..].iter_mut().filter(|it| !it.is_alias)), contents, base);
    }
    share_wave_size(&mut functions);
    Ok(functions)
}

/// Gives each function the padding after it, and the rest of the gap, which is a header, to the next.
fn share_gaps<'a>(functions: &mut [&mut Function<'a>], section: &'a [u8], address: u64) {
    let start = |function: &Function| function.address.wrapping_sub(address) as usize;
    let mut covered = 0;
    for index in 0..functions.len() {
        let (from, next) =
            (start(functions[index]), functions.get(index + 1).map_or(section.len(), |next| start(next)));
        let gap = section.get(from + functions[index].code.len()..next).unwrap_or_default();
        let padding: usize = gap.chunks(4).take_while(|dword| is_padding(dword)).map(<[u8]>::len).sum();
        functions[index].around = [section.get(covered..from).unwrap_or_default(), &gap[..padding]];
        covered = from + functions[index].code.len() + padding;
    }
}

/// A function that is no kernel runs at the wave size of the kernels that call it.
fn share_wave_size(functions: &mut [Function]) {
    let mut waves = functions.iter().filter_map(|function| function.wave);
    if let Some(wave) = waves.next().filter(|&first| waves.all(|wave| wave == first)) {
        functions.iter_mut().for_each(|function| function.wave = Some(wave));
    }
}

/// Zeros, `s_nop 0` or `s_code_end`.
pub(crate) fn is_padding(dword: &[u8]) -> bool {
    dword.iter().all(|&byte| byte == 0) || matches!(number(dword, 0, 4), Some(0xbf80_0000 | 0xbf9f_0000))
}

/// The length of code with no stated size. What looks like padding may be an instruction's second dword,
/// so it is dropped only after an instruction of the formats that end a function, SOPP and SOP1 with no literal.
fn without_padding(code: &[u8]) -> usize {
    let last = code.chunks(4).rposition(|dword| !is_padding(dword));
    let is_end = |dword: u64| dword >> 23 == 0x17f || dword >> 23 == 0x17d && dword & 0xff != 0xff;
    last.filter(|index| number(code, 4 * index, 4).is_some_and(is_end)).map_or(code.len(), |index| 4 * index + 4)
}
