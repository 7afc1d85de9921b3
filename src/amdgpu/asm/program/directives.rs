//! Sorts directives.

use std::ops::Range;

use super::advice::suggesting;
use super::blocks::Conditions;
use super::data::Data;
use super::kernels::not_in_objects;
use super::text::{self, Lines};
use super::{Assembler, File, Flow, Outcome, Product, Role, SectionKind, Source};
use crate::amdgpu::syntax::cursor::Cursor;
use crate::diagnostic::{Code, Diagnostic, Refusal, Severity};
use crate::limits::PROGRAM_FILES;

/// Directives for the linker and the debugger, which change no byte of the code.
const FOR_OTHER_TOOLS: &str = ".globl .global .local .weak .hidden .protected .internal .extern .type .size .comm .lcomm \
    .ident .file .loc .loc_label .line .addrsig .addrsig_sym .cg_profile .amdgpu_lds .amdhsa_code_object_version";
/// The same, but an object would be wrong without them.
const NOT_IN_OBJECTS: &str = ".symver .weakref .amdgpu_hsa_kernel .hsa_code_object_version .hsa_code_object_isa \
    .amd_amdgpu_isa .amd_amdgpu_pal_metadata";

const NOT_LOADED: &str = "Debug information, and other sections that are not loaded, are left out.";
const OUTSIDE_THE_CODE: &str = "The output is the code alone, without the data in other sections.";

impl Assembler<'_> {
    pub(super) fn directive(
        &mut self,
        written: &str,
        span: Range<usize>,
        cursor: &mut Cursor,
        lines: &mut Lines,
        conditions: &mut Conditions,
    ) -> Outcome {
        let name = &written.to_ascii_lowercase()[..];
        let product = self.allowance.product;
        let misplaced = |message: String| Diagnostic::new(Code::Directive, span.clone(), message);
        let is_assignment = matches!(name, ".set" | ".equ" | ".equiv");
        if !is_assignment {
            self.record_other(cursor.text);
        }
        if let Some(kind) = Data::named(name) {
            match (self.sections.kind(), product) {
                _ if matches!(kind, Data::Align { .. }) => {}
                (SectionKind::Data | SectionKind::Unread, Product::Code) => self.pass_over(OUTSIDE_THE_CODE),
                (SectionKind::Unread, Product::Object) => self.pass_over(NOT_LOADED),
                _ => {}
            }
            return if self.sections.kind() == SectionKind::Unread { Ok(()) } else { self.data(kind, cursor) };
        }
        if let Some(outcome) = self.change_section(name, span.clone(), cursor) {
            return outcome;
        }
        if let Some(outcome) = self.conditional(name, span.clone(), cursor, conditions) {
            return outcome;
        }
        if let Some(outcome) = self.kernel_block(name, span.clone(), cursor, lines) {
            return outcome;
        }
        if let Some(outcome) = (product != Product::Code).then(|| self.link(name, span.clone(), cursor)).flatten() {
            return outcome;
        }
        match name {
            _ if is_assignment => {
                let (start, symbol) = (cursor.start(), text::symbol(cursor));
                let symbol_span = start..cursor.at;
                if symbol.is_empty() {
                    return Err(cursor.expected("a symbol's name"));
                }
                if name == ".equiv" && self.symbols.is_defined(symbol) {
                    return Err(Diagnostic::new(
                        Code::Redefined,
                        symbol_span,
                        format!("`{symbol:.80}` is already defined"),
                    ));
                }
                cursor.expect(b',')?;
                return self.assign(symbol, symbol_span, cursor);
            }
            ".macro" => return self.define_macro(span, cursor, lines),
            ".rept" | ".rep" | ".irp" | ".irpc" => return self.repetition(name, span, cursor, lines),
            ".include" => return self.include(span, cursor),
            ".purgem" => {
                let (start, purged) = (cursor.start(), cursor.word());
                if self.macros.remove(purged).is_none() {
                    let refusal = misplaced(format!("there is no macro `{purged:.80}`"));
                    return Err(suggesting(refusal.at(start..cursor.at), purged, self.macro_names()));
                }
            }
            ".exitm" if self.depth > 0 => self.flow = Flow::ExitMacro,
            ".exitm" | ".endm" | ".endmacro" | ".endr" => {
                return Err(misplaced(format!("this `{name}` has no block to end")));
            }
            ".altmacro" | ".noaltmacro" => self.alternate_macros = name == ".altmacro",
            ".end" => self.flow = Flow::End,
            ".err" | ".error" | ".abort" | ".warning" | ".print" => {
                let said = if cursor.peek() == b'"' { text::string(cursor)? } else { name.into() };
                let said = format!("the program says: {:.200}", String::from_utf8_lossy(&said));
                if !matches!(name, ".warning" | ".print") {
                    return Err(misplaced(said));
                }
                let severity = if name == ".warning" { Severity::Warning } else { Severity::Note };
                self.note(severity, Code::Directive, &said.replacen('t', "T", 1));
            }
            ".amdgcn_target" => return self.take_target(span, cursor),
            ".amdhsa_code_object_version" if product == Product::Object => return self.take_version(cursor),
            ".uleb128" | ".sleb128" | ".octa" | ".incbin" if self.sections.kind() == SectionKind::Unread => {}
            ".uleb128" | ".sleb128" | ".octa" | ".incbin"
                if self.sections.kind() == SectionKind::Data && product != Product::Object =>
            {
                self.sections.stop_reading_data();
                self.pass_over(OUTSIDE_THE_CODE);
            }
            ".loc" if product == Product::Object => self.pass_over(NOT_LOADED),
            _ if name.starts_with(".cfi_") || FOR_OTHER_TOOLS.split(' ').any(|known| known == name) => {}
            _ if !NOT_IN_OBJECTS.split(' ').any(|known| known == name) => {
                return Err(suggesting(unknown(name, span), written, self.macro_names()));
            }
            _ if product == Product::Object => return Err(not_in_objects(name, span)),
            _ => {}
        }
        Ok(())
    }

    fn include(&mut self, span: Range<usize>, cursor: &mut Cursor) -> Outcome {
        let path = String::from_utf8_lossy(&text::string(cursor)?).into_owned();
        let span = span.start..cursor.at;
        let refusal = |message: String| Diagnostic::new(Code::Include, span.clone(), message);
        let read = self.allowance.include.ok_or_else(|| {
            refusal("files are not read here".into()).with_help("paste the file in its place, or use `isadex encode`")
        })?;
        let source = read(&path).map_err(|cause| refusal(format!("cannot read {path:.200}: {cause}")))?;
        let (text, files) = (crate::input::with_plain_lines(&source).into_owned(), &mut self.program.files);
        let position = files.iter().position(|file| file.name == path).unwrap_or(files.len());
        let position = u16::try_from(position).ok().filter(|_| position <= PROGRAM_FILES);
        let position = position.ok_or_else(|| refusal(format!("more than {PROGRAM_FILES} files are included")))?;
        files.extend((usize::from(position) == files.len()).then(|| File { name: path.clone(), text: text.clone() }));
        self.record(Role::Include(position), cursor.text, span.start, None);
        self.expand(source.len(), span, |this| {
            this.site.enter_file(Source::new(Some(path), position, text.into()), this.depth);
            this.run_file();
        })
    }
}

fn unknown(name: &str, span: Range<usize>) -> Refusal {
    let refusal = Diagnostic::new(
        Code::Directive,
        span,
        format!("`{name:.80}` is neither a directive that is supported nor a macro"),
    );
    match name {
        ".word" | ".dword" | ".hword" => {
            refusal.with_help("write `.short` for 16 bits, `.long` for 32 or `.quad` for 64")
        }
        _ => refusal,
    }
}
