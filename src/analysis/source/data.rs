//! Data, descriptors and metadata as directives.

use std::collections::BTreeMap;
use std::ops::Range;

use object::elf;
use rustc_hash::FxHashMap;

use super::names::Names;
use super::{Item, Place, SourceError, Writer};
use crate::object::descriptor::{DESCRIPTOR_SIZE, Descriptor, ENTRY_OFFSET, PREFIX};
use crate::object::module::{Home, Module, Reference, Referent, relocation};
use crate::object::{is_padding, yaml_from_note};

const ON_A_LINE: usize = 16;
/// So many equal dwords are one `.fill`.
const FILLED: usize = 8;

pub(super) struct Kernel {
    /// The descriptor's.
    symbol: usize,
    place: Place,
    pub descriptor: Descriptor,
    pub code: Place,
}

fn described(module: &Module) -> impl Iterator<Item = (usize, Place, Descriptor)> {
    module.symbols.iter().enumerate().filter_map(|(position, symbol)| {
        let (Some(_), Home::Section(section)) = (symbol.described_kernel(), symbol.home) else { return None };
        let bytes = module.sections[section].contents.get(symbol.value as usize..)?;
        Some((position, (section, symbol.value), Descriptor::read(bytes, module.platform.gfx)?))
    })
}

pub(super) fn reference_at(module: &Module, (section, offset): Place) -> Option<&Reference> {
    let references = &module.sections[section].references;
    Some(&references[references.binary_search_by_key(&offset, |it| it.offset).ok()?])
}

pub(super) fn kernels(module: &Module) -> impl Iterator<Item = Kernel> {
    described(module).filter_map(|(symbol, place, descriptor)| {
        let entry =
            reference_at(module, (place.0, place.1 + ENTRY_OFFSET as u64)).filter(|it| it.kind == relocation::REL64)?;
        let code = module.place_of(&Reference { addend: entry.addend.wrapping_sub(ENTRY_OFFSET as i64), ..*entry })?;
        Some(Kernel { symbol, place, descriptor, code })
    })
}

/// A linker has turned each descriptor's reference to its code into a number. This turns it back.
pub(super) fn refer_to_kernels(module: &mut Module) {
    let found = described(module).filter(|_| module.is_linked()).filter_map(|(_, (section, offset), descriptor)| {
        let distance = i64::from_le_bytes(*descriptor.bytes[ENTRY_OFFSET..].first_chunk()?);
        let (code, start) =
            module.place_at((module.sections[section].address.wrapping_add(offset)).wrapping_add_signed(distance))?;
        let (offset, addend) = (offset + ENTRY_OFFSET as u64, (start as i64).wrapping_add(ENTRY_OFFSET as i64));
        Some((section, Reference { offset, kind: relocation::REL64, to: Referent::Section(code), addend }))
    });
    for (section, reference) in Vec::from_iter(found) {
        module.sections[section].references.push(reference);
    }
    module.sections.iter_mut().for_each(|section| section.references.sort_by_key(|it| it.offset));
}

/// Each `.amdhsa_kernel` block that gives its descriptor and symbols exactly, and their wave size if they have one.
pub(super) fn descriptors(module: &Module, names: &mut Names) -> (BTreeMap<Place, String>, Option<u8>) {
    let by_name = FxHashMap::from_iter(module.symbols.iter().map(|symbol| symbol.name.as_str()).zip(0..));
    let (mut blocks, mut waves) = (BTreeMap::new(), Vec::new());
    for Kernel { symbol, place, descriptor, code } in kernels(module) {
        let own = &module.symbols[symbol];
        let kernel = own.described_kernel().and_then(|name| by_name.get(name)).copied().filter(|&at: &usize| {
            let kernel = &module.symbols[at];
            let visibility = if own.visibility == elf::STV_DEFAULT { elf::STV_PROTECTED } else { own.visibility };
            (kernel.home, kernel.value, kernel.binding, kernel.visibility)
                == (Home::Section(code.0), code.1, own.binding, visibility)
                && (own.kind, own.size) == (elf::STT_OBJECT, DESCRIPTOR_SIZE as u64)
                && names.of(at).trim_matches('"') == kernel.name
                && !module.sections[place.0].attributes.is_code()
                && !names.has_marks(place.0, place.1 + 1..place.1 + DESCRIPTOR_SIZE as u64)
                && !blocks.contains_key(&place)
        });
        let Some((kernel, directives)) = kernel.zip(descriptor.directives(&module.platform)) else { continue };
        let lines = String::from_iter(directives.iter().map(|(name, value)| format!("\t{PREFIX}{name} {value}\n")));
        blocks.insert(place, format!(".amdhsa_kernel {}\n{lines}.end_amdhsa_kernel", names.of(kernel)));
        names.leave_to_directive(symbol, kernel);
        waves.push(descriptor.wave());
    }
    waves.dedup();
    (blocks, waves.pop().filter(|_| waves.is_empty()))
}

pub(super) fn signed(addend: i64) -> String {
    if addend == 0 { String::new() } else { format!("{addend:+}") }
}

impl Writer<'_> {
    pub(super) fn data(&mut self, position: usize, range: Range<u64>) -> Result<Vec<Item>, SourceError> {
        let (section, mut items, mut offset) = (&self.module.sections[position], Vec::new(), range.start);
        while offset < range.end {
            let later = &section.references[section.references.partition_point(|it| it.offset < offset)..];
            let mark = self.names.marks_in(position, offset + 1..range.end).next();
            let end = mark.unwrap_or(range.end).min(later.first().map_or(u64::MAX, |it| it.offset));
            let bytes = section.contents.get(offset as usize..end as usize).unwrap_or_default();
            let is_note = section.attributes.kind == elf::SHT_NOTE && section.name == ".note" && offset % 4 == 0;
            let mut padding = None;
            let (text, length) = if let Some(block) = self.descriptors.get(&(position, offset)) {
                (
                    format!("{}{block}", if offset % 64 == 0 && section.alignment >= 64 { ".p2align 6\n" } else { "" }),
                    DESCRIPTOR_SIZE,
                )
            } else if let Some(reference) = later.first().filter(|it| it.offset == offset) {
                (self.reference_in_data(reference)?, relocation::size(reference.kind))
            } else if section.attributes.is_zeros() {
                (format!("\t.zero {}", end - offset), (end - offset) as usize)
            } else if let Some((yaml, length)) =
                is_note.then(|| yaml_from_note(bytes)).flatten().filter(|it| it.1 <= bytes.len())
            {
                (format!(".amdgpu_metadata\n{yaml}.end_amdgpu_metadata"), length)
            } else {
                let (dwords, _) = bytes.as_chunks::<4>();
                let equal = dwords.iter().take_while(|&dword| *dword == dwords[0]).count();
                // Notes are whole dwords, and the next one may be metadata.
                let line = &dwords[..dwords.len().min(if is_note { 1 } else { ON_A_LINE / 4 })];
                let numbers = Vec::from_iter(line.iter().map(|&dword| format!("{:#010x}", u32::from_le_bytes(dword))));
                padding = dwords
                    .first()
                    .filter(|it| is_padding(&it[..]) && section.attributes.is_code())
                    .map(|&it| u32::from_le_bytes(it));
                match equal {
                    0 => (
                        format!(
                            "\t.byte {}",
                            Vec::from_iter(bytes.iter().map(|byte| format!("{byte:#04x}"))).join(", ")
                        ),
                        bytes.len(),
                    ),
                    _ if equal >= FILLED || padding.is_some() => {
                        (format!("\t.fill {equal}, 4, {}", numbers[0]), 4 * equal)
                    }
                    _ => (format!("\t.long {}", numbers.join(", ")), 4 * line.len()),
                }
            };
            items.push(Item { offset, length: length as u64, text, padding });
            offset += length as u64;
        }
        Ok(items)
    }

    fn reference_in_data(&mut self, reference: &Reference) -> Result<String, SourceError> {
        let is_entry =
            reference.kind == relocation::REL64 && reference.offset % DESCRIPTOR_SIZE as u64 == ENTRY_OFFSET as u64;
        let lead = if is_entry { ENTRY_OFFSET as i64 } else { 0 };
        let (symbol, addend) = self.names.target(reference, lead)?;
        let after = match reference.kind {
            relocation::ABS32 | relocation::ABS64 => "",
            relocation::REL32 | relocation::REL64 => "-.",
            kind => Some(relocation::specifier(kind)).filter(|it| !it.is_empty()).ok_or_else(|| unknown_kind(kind))?,
        };
        let directive = if relocation::size(reference.kind) == 8 { ".quad" } else { ".long" };
        Ok(format!("\t{directive} {symbol}{after}{}", signed(addend.wrapping_add(lead))))
    }
}

pub(super) fn unknown_kind(kind: u32) -> SourceError {
    SourceError::Unwritable(format!("a relocation of type {kind} cannot be written where it stands"))
}
