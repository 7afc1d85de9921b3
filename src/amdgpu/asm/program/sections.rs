//! The sections that a program fills, and their layout at the end.

use std::ops::Range;

use object::elf;
use rustc_hash::FxHashMap;

use super::data::padding;
use super::{Assembler, Content, Outcome, Piece, Product, Section, SectionKind};
use crate::amdgpu::syntax::cursor::Cursor;
use crate::diagnostic::{Code, Diagnostic};
use crate::limits::{PROGRAM_NESTING, PROGRAM_SECTIONS};
use crate::object::module::{Attributes, SECTION_FLAGS, SECTION_KINDS, is_of_family};

/// A place in a section.
#[derive(Clone, Copy, Debug)]
pub(super) struct Place {
    pub section: u16,
    pub offset: usize,
}

pub(super) struct Sections {
    /// The current section's bytes, which are in `all` only while another is current.
    pub bytes: Vec<u8>,
    current: u16,
    kind: SectionKind,
    previous: Option<u16>,
    pushed: Vec<(u16, Option<u16>)>,
    all: Vec<(Section, Vec<u8>)>,
    /// By name and group.
    by_name: FxHashMap<(Box<str>, Option<String>), u16>,
    bytes_elsewhere: usize,
    product: Product,
}

/// `written` is what follows the name in `.section name, "flags", @type, size, group`. Some names imply theirs.
fn attributes_of(name: &str, written: &str) -> Attributes {
    let is = |family| is_of_family(name, family);
    let mut letters = match () {
        () if is(".text") || is(".hsatext") => "ax",
        () if is(".rodata") => "a",
        () if [".data", ".bss", ".init_array", ".fini_array"].into_iter().any(is) => "aw",
        () => "",
    }
    .to_owned();
    let implied = [
        (".bss", elf::SHT_NOBITS),
        (".note", elf::SHT_NOTE),
        (".init_array", elf::SHT_INIT_ARRAY),
        (".fini_array", elf::SHT_FINI_ARRAY),
    ];
    let kind = implied.into_iter().find(|it| is(it.0)).map_or(elf::SHT_PROGBITS, |it| it.1);
    let mut attributes = Attributes { kind, ..Attributes::default() };
    for (position, part) in written.split(',').map(|part| part.trim().trim_matches('"')).enumerate() {
        match (part, SECTION_KINDS.iter().find(|it| part.strip_prefix(['@', '%']) == Some(it.0)), part.parse()) {
            ("#alloc", ..) => letters.push('a'),
            ("#write", ..) => letters.push('w'),
            ("#execinstr", ..) => letters.push('x'),
            (_, Some(&(_, kind)), _) => attributes.kind = kind,
            _ if position == 0 => letters.push_str(part),
            (_, _, Ok(size)) if letters.contains('M') && attributes.entry_size == 0 => attributes.entry_size = size,
            _ if letters.contains('G') => _ = attributes.group.get_or_insert_with(|| part.to_owned()),
            _ => {}
        }
    }
    let flags = SECTION_FLAGS.iter().filter(|it| letters.contains(it.0) || it.0 == 'a' && letters.contains('x'));
    Attributes { flags: elf::SectionFlags(flags.map(|it| it.1.0).sum()), ..attributes }
}

impl Sections {
    pub fn new(product: Product) -> Self {
        let mut sections = Self {
            bytes: Vec::new(),
            current: 0,
            kind: SectionKind::Code,
            previous: None,
            pushed: Vec::new(),
            all: Vec::new(),
            by_name: FxHashMap::default(),
            bytes_elsewhere: 0,
            product,
        };
        let _ = sections.enter(".text", "");
        Self { previous: None, ..sections }
    }

    pub fn holds_zeros(&self) -> bool {
        self.all[usize::from(self.current)].0.attributes.is_zeros()
    }

    #[inline]
    pub fn kind(&self) -> SectionKind {
        self.kind
    }

    /// Where the next byte goes.
    #[inline]
    pub fn here(&self) -> Place {
        Place { section: self.current, offset: self.bytes.len() }
    }

    /// The same, unless the section's contents are passed over.
    #[inline]
    pub fn known_place(&self) -> Option<Place> {
        (self.kind != SectionKind::Unread).then(|| self.here())
    }

    #[inline]
    pub fn total_bytes(&self) -> usize {
        self.bytes_elsewhere + self.bytes.len()
    }

    /// For data that is passed over, after which no offset in the section is known.
    pub fn stop_reading_data(&mut self) {
        if self.kind == SectionKind::Data {
            self.kind = SectionKind::Unread;
            self.all[usize::from(self.current)].0.kind = self.kind;
        }
    }

    pub fn align_to(&mut self, alignment: u64) {
        let (section, _) = &mut self.all[usize::from(self.current)];
        section.alignment = section.alignment.max(alignment);
    }

    pub fn switch_to(&mut self, section: u16) {
        self.bytes_elsewhere += self.bytes.len();
        self.all[usize::from(self.current)].1 = std::mem::take(&mut self.bytes);
        let (entered, bytes) = &mut self.all[usize::from(section)];
        (self.bytes, self.kind) = (std::mem::take(bytes), entered.kind);
        self.bytes_elsewhere -= self.bytes.len();
        self.previous = Some(std::mem::replace(&mut self.current, section));
    }

    fn enter(&mut self, name: &str, written: &str) -> Result<(), String> {
        let attributes = attributes_of(name, written);
        let key = (name.into(), attributes.group.clone());
        if !self.by_name.contains_key(&key) {
            if self.all.len() == PROGRAM_SECTIONS {
                return Err(format!("there are more than {} sections", crate::wording::grouped(PROGRAM_SECTIONS)));
            }
            let kind = match attributes.is_zeros() {
                false if attributes.is_code() => SectionKind::Code,
                true if self.product == Product::Code => SectionKind::Unread,
                _ if attributes.is_loaded() => SectionKind::Data,
                _ => SectionKind::Unread,
            };
            self.by_name.insert(key.clone(), self.all.len() as u16);
            self.all.push((Section { name: name.into(), kind, attributes, alignment: 1, range: 0..0 }, Vec::new()));
        }
        self.switch_to(self.by_name[&key]);
        Ok(())
    }
}

impl Assembler<'_> {
    /// Follows a directive if it is one that changes the section.
    pub(super) fn change_section(&mut self, name: &str, span: Range<usize>, cursor: &mut Cursor) -> Option<Outcome> {
        let (sections, misplaced) = (&mut self.sections, |why| Diagnostic::new(Code::Directive, span.clone(), why));
        let entered = match name {
            ".text" | ".hsatext" | ".data" | ".rodata" | ".bss" if !cursor.is_done() => {
                return Some(cursor.expect_end());
            }
            ".text" | ".hsatext" | ".data" | ".rodata" | ".bss" => sections.enter(name, ""),
            ".pushsection" if sections.pushed.len() == PROGRAM_NESTING => {
                Err(format!("more than {PROGRAM_NESTING} sections are pushed"))
            }
            ".section" | ".pushsection" => {
                let rest = &cursor.text[cursor.start()..];
                let (section, attributes) = rest.split_once(',').unwrap_or((rest, ""));
                let Some(section) = Some(section.trim().trim_matches('"')).filter(|section| !section.is_empty()) else {
                    return Some(Err(cursor.expected("a section's name")));
                };
                sections.pushed.extend((name == ".pushsection").then_some((sections.current, sections.previous)));
                sections.enter(section, attributes)
            }
            ".popsection" => {
                let Some((section, previous)) = sections.pushed.pop() else {
                    return Some(Err(misplaced("no section was pushed")));
                };
                sections.switch_to(section);
                sections.previous = previous;
                Ok(())
            }
            ".previous" => {
                let previous = sections.previous.ok_or_else(|| misplaced("there is no previous section"));
                return Some(previous.map(|section| sections.switch_to(section)));
            }
            _ => return None,
        };
        Some(entered.map_err(|limit| self.abort(span, limit)))
    }

    /// Fills another section for a moment, which `.previous` does not notice.
    pub(super) fn in_section(
        &mut self,
        name: &str,
        attributes: &str,
        span: Range<usize>,
        fill: impl FnOnce(&mut Self) -> Outcome,
    ) -> Outcome {
        let (current, previous) = (self.sections.current, self.sections.previous);
        self.sections.enter(name, attributes).map_err(|limit| self.abort(span, limit))?;
        let outcome = fill(self);
        self.sections.switch_to(current);
        self.sections.previous = previous;
        outcome
    }

    /// Joins the code sections, and the data sections, each at its alignment.
    pub(super) fn lay_out_sections(&mut self) {
        let (sections, mut gaps) = (&mut self.sections, Vec::new());
        sections.all[usize::from(sections.current)].1 = std::mem::take(&mut sections.bytes);
        for (position, (section, bytes)) in (0..).zip(std::mem::take(&mut sections.all)) {
            let is_code = section.kind == SectionKind::Code;
            let joined = if is_code { &mut self.program.bytes } else { &mut self.program.data };
            let (end, length) = (joined.len(), bytes.len());
            let start = if length == 0 { end } else { end.next_multiple_of(section.alignment as usize) };
            if start + length > self.allowance.code_bytes {
                let refusal = self.too_much_code(0..0);
                self.refuse("", refusal);
                return self.program = Default::default();
            }
            if start == 0 {
                *joined = bytes;
            } else {
                padding(start - end, is_code, joined);
                joined.extend(bytes);
            }
            gaps.extend((is_code && start > end).then_some((position, end..start)));
            self.program.sections.push(Section { range: start..start + length, ..section });
        }
        let (sections, pieces) = (&self.program.sections, &mut self.program.pieces);
        if pieces.iter().any(|piece| piece.section != 0) {
            pieces.iter_mut().for_each(|piece| piece.offset += sections[usize::from(piece.section)].range.start as u32);
            pieces.sort_by_key(|piece| piece.offset);
            let gap = |(section, gap): (u16, Range<usize>)| {
                let next = *pieces.get(pieces.partition_point(|piece| (piece.offset as usize) < gap.end))?;
                Some(Piece {
                    offset: gap.start as u32,
                    length: gap.len() as u32,
                    content: Content::Padding,
                    section,
                    ..next
                })
            };
            pieces.extend(Vec::from_iter(gaps.into_iter().filter_map(gap)));
            pieces.sort_by_key(|piece| piece.offset);
        }
    }
}
