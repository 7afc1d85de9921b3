//! What a program says of its kernels: the target, descriptors and metadata.

use std::ops::Range;

use object::elf;

use super::advice::suggesting;
use super::linkage::symbol_name;
use super::pending::Later;
use super::report::Site;
use super::sections::Place;
use super::statements::Role;
use super::text::{self, Lines};
use super::{Assembler, Fixup, FixupKind, Flow, Outcome, Product};
use crate::amdgpu::syntax::cursor::Cursor;
use crate::catalog::target_id;
use crate::diagnostic::{Code, Diagnostic, Refusal};
use crate::object::descriptor::{DESCRIPTOR_SIZE, Descriptor, Directive, ENTRY_OFFSET, PREFIX};
use crate::object::note_from_yaml;

/// Each closes with `.end_` and its own name.
const BLOCKS: [(&str, &str); 5] = [
    (".amdhsa_kernel", "Kernel descriptors are passed over."),
    (".amd_kernel_code_t", "The 256-byte headers of version 2 kernels are passed over."),
    (".amdgpu_metadata", "Metadata is passed over."),
    (".amd_amdgpu_hsa_metadata", "Metadata is passed over."),
    (".amdgpu_pal_metadata", "Metadata is passed over."),
];

/// A descriptor's values may name symbols that are defined later.
pub(super) struct OpenDescriptor<'a> {
    name: Box<str>,
    place: Place,
    site: Site<'a>,
    statement: Box<str>,
    values: Vec<(&'static str, Later<'a>)>,
}

pub(super) fn not_in_objects(name: &str, span: Range<usize>) -> Refusal {
    Diagnostic::new(Code::Directive, span, format!("`{name}` cannot go into an object"))
        .with_help("objects are HSA's, of version 4 to 6, with `.amdhsa_kernel` and `.amdgpu_metadata`")
}

impl<'a> Assembler<'a> {
    /// Follows a directive if it opens a descriptor or metadata.
    pub(super) fn kernel_block(
        &mut self,
        name: &str,
        span: Range<usize>,
        cursor: &mut Cursor,
        lines: &mut Lines,
    ) -> Option<Outcome> {
        let (_, note) = BLOCKS.iter().find(|(opener, _)| *opener == name)?;
        let closer = format!(".end_{}", &name[1..]);
        let Some((body, first_line)) = lines.block(&[], &[&closer]) else {
            return Some(Err(Diagnostic::new(Code::Directive, span, format!("this `{name}` has no `{closer}`"))));
        };
        let body = Lines::new(body, first_line);
        Some(match (name, self.allowance.product) {
            (".amdhsa_kernel", Product::Unlinked | Product::Object) => self.descriptor(span, cursor, body),
            (".amdgpu_metadata", Product::Unlinked | Product::Object) => self.metadata(span, body),
            (_, Product::Object) => Err(not_in_objects(name, span)),
            _ => {
                self.sections.stop_reading_data();
                self.pass_over(note);
                Ok(())
            }
        })
    }

    fn descriptor(&mut self, span: Range<usize>, cursor: &mut Cursor, body: Lines) -> Outcome {
        let name = symbol_name(cursor)?;
        cursor.expect_end()?;
        let place = self.sections.known_place().filter(|_| !self.sections.holds_zeros()).ok_or_else(|| {
            Diagnostic::new(Code::Directive, span.clone(), "this descriptor is in a section that is not loaded")
                .with_help("put `.rodata` before it")
        })?;
        self.record(Role::Descriptor, cursor.text, span.start, None);
        let (site, statement, mut values) = (self.site.clone(), cursor.text.into(), Vec::new());
        let mut is_sound = true;
        for (number, line) in body.filter(|(_, line)| !line.trim().is_empty() && !line.trim_start().starts_with('#')) {
            self.site.line = number;
            match self.descriptor_value(line, &values) {
                Ok(value) => values.push(value),
                Err(refusal) => {
                    is_sound = false;
                    self.refuse(line, refusal);
                }
            }
            if self.flow == Flow::Abort {
                return Ok(());
            }
        }
        self.site = site.clone();

        // The descriptor is seen as its kernel is, and the kernel cannot be replaced at load time.
        let kernel = self.linkage.mention(name);
        let (binding, visibility) = (kernel.binding, kernel.symbol.visibility);
        kernel.symbol.visibility = if visibility == elf::STV_DEFAULT { elf::STV_PROTECTED } else { visibility };
        let own_name = format!("{name}.kd");
        let own = self.linkage.mention(&own_name);
        own.binding = binding.or(own.binding);
        (own.symbol.visibility, own.symbol.kind, own.symbol.size) =
            (visibility, elf::STT_OBJECT, DESCRIPTOR_SIZE as u64);
        self.label(&own_name, span.clone())?;
        self.repeat(&[0], DESCRIPTOR_SIZE as u64, span.clone())?;
        self.descriptors.extend(is_sound.then_some(OpenDescriptor {
            name: name.into(),
            place,
            site,
            statement,
            values,
        }));
        self.close_piece(place, super::Content::Padding, span)
    }

    fn descriptor_value(&mut self, line: &str, earlier: &[(&str, Later)]) -> Outcome<(&'static str, Later<'a>)> {
        let (mut cursor, gfx) = (Cursor::new(line), self.platform.gfx);
        let (span, written) = (cursor.next_span(), cursor.word());
        let lower = written.to_ascii_lowercase();
        let name = lower.strip_prefix(PREFIX).unwrap_or_default();
        let refusal = |why: String| Diagnostic::new(Code::Descriptor, span.clone(), format!("`{written:.80}` {why}"));
        let Some(directive) = Directive::named(name, gfx) else {
            let known = Directive::all().iter().find(|it| it.name == name);
            let own = Vec::from_iter(Directive::on(gfx).map(|it| format!("{PREFIX}{}", it.name)));
            return Err(match known.map(|it| it.counterpart(gfx).map(|it| format!("{PREFIX}{}", it.name))) {
                Some(Some(other)) => refusal(format!("is `{other}` on {}", self.target.gpu())).with_fix(Some(other)),
                Some(None) => refusal(format!("is not on {}", self.target.gpu())),
                None => {
                    suggesting(refusal("is no field of a descriptor".into()), written, own.iter().map(String::as_str))
                }
            });
        };
        if earlier.iter().any(|(name, _)| *name == directive.name) {
            return Err(refusal("is given twice".into()));
        }
        self.record(Role::DescriptorField, line, span.start, None);
        Ok((directive.name, self.later(&mut cursor)?))
    }

    pub(super) fn finish_descriptors(&mut self) {
        for OpenDescriptor { name, place, site, statement, values } in std::mem::take(&mut self.descriptors) {
            let given = Vec::from_iter(values.iter().map(|(name, value)| Some((*name, self.evaluate(value)?))));
            let Some(given) = Option::<Vec<_>>::from_iter(given) else { continue };
            // Such a program is built with `xnack-`, which a question about it need not repeat.
            if self.allowance.product == Product::Unlinked && given.contains(&("reserve_xnack_mask", 0)) {
                self.platform = self.platform.with_settings(["xnack-"]).unwrap_or(self.platform);
            }
            match Descriptor::build(&self.platform, &given) {
                Ok(descriptor) => {
                    self.sections.switch_to(place.section);
                    self.sections.bytes[place.offset..][..DESCRIPTOR_SIZE].copy_from_slice(&descriptor.bytes);
                }
                Err(fault) => match values.iter().find(|(name, _)| *name == fault.directive) {
                    Some((_, value)) => {
                        self.refuse_later(value, Diagnostic::new(Code::Descriptor, value.span(), fault.message))
                    }
                    None => {
                        self.site = site;
                        self.refuse(
                            &statement,
                            Diagnostic::new(Code::Descriptor, text::statement_in(&statement), fault.message),
                        );
                    }
                },
            }
            let code = self.symbols.now(None).value(&name).ok().filter(|value| value.labels == 1);
            let stated = |wanted| given.iter().find(|it| it.0 == wanted).map(|it| it.1 as u32);
            self.program
                .stated_registers
                .push((name.clone(), stated("next_free_vgpr").zip(stated("next_free_sgpr")).unwrap_or_default()));
            self.program.fixups.push(Fixup {
                section: place.section,
                offset: (place.offset + ENTRY_OFFSET) as u32,
                kind: FixupKind::Relative64,
                symbol: name,
                addend: ENTRY_OFFSET as i64,
                is_filled: false,
                place: code.map(|value| Place { section: value.section, offset: value.number as usize }),
            });
        }
    }

    fn metadata(&mut self, span: Range<usize>, body: Lines) -> Outcome {
        let (lines, opening) = (Vec::from_iter(body), self.site.line);
        for &(number, line) in
            lines.iter().filter(|(_, line)| line.contains("amdhsa.target") || line.contains(".wavefront_size"))
        {
            self.site.line = number;
            self.record(Role::Metadata, line, 0, None);
        }
        self.site.line = opening;
        match note_from_yaml(&String::from_iter(lines.iter().flat_map(|(_, line)| [line.trim_end(), "\n"]))) {
            Ok(note) => self.in_section(".note", "\"a\", @note", span.clone(), |this| {
                this.sections.align_to(4);
                this.sections.bytes.resize(this.sections.bytes.len().next_multiple_of(4), 0);
                this.repeat(&note, 1, span)
            }),
            Err(error) => {
                let Some(&(number, line)) = lines.get(error.line.clamp(1, lines.len().max(1)) - 1) else {
                    return Err(Diagnostic::new(Code::Metadata, span, error.message));
                };
                self.site.line = number;
                let written = line.len() - line.trim_start().len()
                    ..line.trim_end().len().max(line.len() - line.trim_start().len());
                self.refuse(line, Diagnostic::new(Code::Metadata, written, error.message));
                Ok(())
            }
        }
    }

    /// `.amdgcn_target`.
    pub(super) fn take_target(&mut self, directive: Range<usize>, cursor: &mut Cursor) -> Outcome {
        let (start, id) = (cursor.start(), text::string(cursor)?);
        self.record(Role::Target, cursor.text, directive.start, None);
        let id = target_id::after_triple(&String::from_utf8_lossy(&id)).unwrap_or_default();
        let (named, own) = (target_id::gpu(&id), self.target.gpu());
        let refusal = |message| Diagnostic::new(Code::WrongTarget, start..cursor.at, message);
        if !named.is_empty() && self.target.isa().resolve_gpu(named) != Some(self.target.gpu_id()) {
            return Err(refusal(format!("the program is for {named:.40}, not {own}"))
                .with_help(format!("choose {named:.40}, or see what `isadex port` says of moving it to {own}")));
        }
        match self.platform.with_settings(id.split(':').skip(1)) {
            Ok(platform) => self.platform = platform,
            Err(why) if self.allowance.product == Product::Object => return Err(refusal(why)),
            Err(_) => {}
        }
        Ok(())
    }

    /// `.amdhsa_code_object_version`.
    pub(super) fn take_version(&mut self, cursor: &mut Cursor) -> Outcome {
        let (version, span) = self.count(cursor)?;
        let oldest = if self.platform.is_generic() { 6 } else { 4 };
        if !(oldest..=6).contains(&version) {
            let message = format!("code objects for {} have a version from {oldest} to 6", self.target.gpu());
            return Err(Diagnostic::new(Code::OutOfRange, span, message));
        }
        self.platform.version = version as u8;
        cursor.expect_end()
    }
}
