//! A code object as source that assembles to the same again, and still works with instructions put in or taken out.

mod code;
mod data;
mod names;

use std::collections::BTreeMap;
use std::fmt::Write;

use object::elf;

use self::names::Names;
use crate::amdgpu::{Mode, Target, Targets};
use crate::object::module::{Home, SECTION_FLAGS, SECTION_KINDS, Section};
use crate::object::{FileError, Module};

/// Why a code object has no source.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SourceError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("{0}")]
    Unwritable(String),
}

/// A section and an offset in it.
type Place = (usize, u64);

/// The lines for some bytes of a section.
struct Item {
    offset: u64,
    length: u64,
    text: String,
    /// The dword that it consists of, if that is one that pads code.
    padding: Option<u32>,
}

struct Writer<'a> {
    module: &'a Module,
    target: &'a Target,
    names: Names<'a>,
    /// The directives of each descriptor that has them, by its place.
    descriptors: BTreeMap<Place, String>,
    /// Lines that hold a distance which could not be made a symbol.
    pins: Vec<Place>,
}

/// `image` is a [`CodeObject::image`](crate::object::CodeObject::image).
pub fn source_of(targets: &Targets, image: &[u8]) -> Result<String, SourceError> {
    let mut module = Module::read(image)?;
    data::refer_to_kernels(&mut module);
    let mut names = Names::new(&module)?;
    let (descriptors, wave) = data::descriptors(&module, &mut names);
    let target = targets.named(&module.platform.target_id(), &Mode { wave, ..Mode::default() });
    let target = target.map_err(|error| SourceError::Unwritable(error.to_string()))?;
    let mut writer = Writer { module: &module, target: &target, names, descriptors, pins: Vec::new() };

    // Code comes first, since a descriptor takes after what has been said of its kernel.
    let mut kept = Vec::from_iter(
        module.sections.iter().enumerate().filter(|(_, it)| it.attributes.is_loaded() && it.name != ".got"),
    );
    kept.sort_by_key(|(_, section)| !section.attributes.is_code());
    let mut all = Vec::new();
    for (position, section) in kept {
        all.push((
            position,
            section,
            if section.attributes.is_code() {
                writer.code(position)?
            } else {
                writer.data(position, 0..section.size)?
            },
        ));
    }
    let guard = writer.guard();

    let mut out = format!(".amdgcn_target \"amdgcn-amd-amdhsa--{}\"\n", module.platform.target_id());
    let _ = writeln!(out, ".amdhsa_code_object_version {}", module.platform.version);
    out.extend(
        module.sections.iter().any(|it| it.name.starts_with(".debug")).then_some("; Debug information is left out.\n"),
    );
    out.push_str(&writer.names.declarations());
    for (position, section, items) in all {
        let _ = writeln!(out, "\n{}", opening(section, module.is_linked())?);
        writer.write_section(position, items, &mut out);
    }
    Ok(out + &guard)
}

fn opening(section: &Section, is_linked: bool) -> Result<String, SourceError> {
    let Section { name, attributes, alignment, .. } = section;
    if let Some(odd) = attributes
        .group
        .iter()
        .chain([name])
        .find(|name| name.is_empty() || !name.chars().all(|c| c.is_ascii_graphic() && !",\"\\".contains(c)))
    {
        return Err(SourceError::Unwritable(format!("the name `{odd:.80}` cannot be written in assembly")));
    }
    let applies = |letter: char| match letter {
        'M' | 'S' => !is_linked && attributes.entry_size > 0,
        'G' => attributes.group.is_some(),
        _ => true,
    };
    let letters =
        String::from_iter(SECTION_FLAGS.iter().filter(|it| attributes.has(it.1) && applies(it.0)).map(|it| it.0));
    let kind = SECTION_KINDS.iter().find(|it| it.1 == attributes.kind).map_or("", |it| it.0);
    let size = if letters.contains('M') { format!(", {}", attributes.entry_size) } else { String::new() };
    let group = attributes.group.as_ref().map(|group| format!(", \"{group}\", comdat")).unwrap_or_default();
    Ok(format!(".section \"{name}\", \"{letters}\", @{kind}{size}{group}\n.p2align {}", alignment.ilog2().min(31)))
}

impl Writer<'_> {
    /// The offsets of a section at which the GPU starts a kernel, which must stay multiples of 256.
    fn entries(&self, section: usize) -> Vec<u64> {
        let mut entries =
            Vec::from_iter(data::kernels(self.module).filter(|it| it.code.0 == section).flat_map(|kernel| {
                // Firmware that preloads arguments skips the 256 bytes of code that would load them.
                let preloads = kernel.descriptor.get("user_sgpr_kernarg_preload_length") > 0;
                [Some(kernel.code.1), kernel.code.1.checked_add(256).filter(|_| preloads)].into_iter().flatten()
            }));
        entries.retain(|offset| offset % 256 == 0);
        entries.sort_unstable();
        entries
    }

    fn write_section(&self, section: usize, items: Vec<Item>, out: &mut String) {
        let (entries, size) = (self.entries(section), self.module.sections[section].size);
        let mut index = 0;
        while let Some(Item { offset, length, text, padding }) = items.get(index) {
            self.names.write_ends((section, *offset), out);
            let next_entry =
                entries.get(entries.partition_point(|entry| entry < offset)).filter(|&entry| entry - offset < 256);
            let pads = |entry: &&u64| {
                let run = items[index..].iter().take_while(|item| item.offset < **entry);
                run.clone().all(|item| {
                    item.padding.is_some() && item.padding == *padding && item.offset + item.length <= **entry
                }) && !self.names.has_marks(section, offset + 1..**entry)
            };
            match next_entry.filter(pads) {
                Some(entry) if entry == offset => out.push_str(if *offset == 0 { "" } else { ".p2align 8\n" }),
                Some(entry) => {
                    self.names.write_labels(section, *offset..offset + 1, out);
                    let _ = writeln!(out, ".p2alignl 8, {:#x}", padding.unwrap_or(0));
                    index += items[index..].iter().take_while(|item| item.offset < *entry).count();
                    let Some(Item { offset, length, text, .. }) = items.get(index) else { break };
                    self.names.write_ends((section, *offset), out);
                    self.names.write_labels(section, *offset..offset + length, out);
                    out.extend([text, "\n"]);
                    index += 1;
                    continue;
                }
                None => {}
            }
            self.names.write_labels(section, *offset..offset + length, out);
            out.extend([text, "\n"]);
            index += 1;
        }
        self.names.write_ends((section, size), out);
        self.names.write_labels(section, size..size + 1, out);
    }

    /// Lines that refuse a rebuild in which anything has moved, if some distance would not follow.
    fn guard(&mut self) -> String {
        let mut places = self.pins.clone();
        if places.is_empty() {
            return String::new();
        }
        let sections =
            self.module.sections.iter().enumerate().filter(|(_, it)| it.attributes.is_loaded() && it.name != ".got");
        places.extend(
            sections.filter(|(_, it)| it.attributes.kind != elf::SHT_NOTE).map(|(position, it)| (position, it.size)),
        );
        places.extend(self.module.symbols.iter().filter_map(|symbol| match symbol.home {
            Home::Section(section) if symbol.kind == elf::STT_FUNC => {
                Some((section, symbol.value.saturating_add(symbol.size)))
            }
            _ => None,
        }));
        places.retain(|&(section, offset)| offset <= self.module.sections[section].size);
        places.sort_unstable();
        places.dedup();
        let mut out =
            "\n; A line marked `fixed` holds a distance as a number, so nothing may move.\n.Lmoved = 0\n".to_owned();
        for (section, offset) in places {
            let (here, start) = (self.names.label((section, offset)), self.names.label((section, 0)));
            let _ = writeln!(out, ".Lmoved = .Lmoved || {here} - {start} != {offset:#x}");
        }
        out + ".if .Lmoved\n.error \"code has moved, and the lines marked `fixed` would reach other places\"\n.endif\n"
    }
}
