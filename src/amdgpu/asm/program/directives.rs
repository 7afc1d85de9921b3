//! Sorts directives.

use std::ops::Range;

use super::advice::suggesting;
use super::blocks::Conditions;
use super::data::Data;
use super::text::{self, Lines};
use super::{Assembler, Flow, Outcome, SectionKind, Source};
use crate::amdgpu::syntax::cursor::Cursor;
use crate::catalog::target_id;
use crate::diagnostic::{Code, Diagnostic, Refusal, Severity};

/// Directives for the linker and the debugger, which change no byte of the code.
const FOR_OTHER_TOOLS: &str = ".globl .global .local .weak .hidden .protected .internal .extern .type .size .comm .lcomm \
    .ident .file .loc .loc_label .line .addrsig .addrsig_sym .symver .weakref .cg_profile .amdgpu_lds .amdgpu_hsa_kernel \
    .amdhsa_code_object_version .hsa_code_object_version .hsa_code_object_isa .amd_amdgpu_isa .amd_amdgpu_pal_metadata";

/// Each closes with `.end_` and its own name.
const DESCRIPTIONS: [(&str, &str); 5] = [
    (".amdhsa_kernel", "Kernel descriptors are passed over."),
    (".amd_kernel_code_t", "The 256-byte headers of version 2 kernels are passed over."),
    (".amdgpu_metadata", "Metadata is passed over."),
    (".amd_amdgpu_hsa_metadata", "Metadata is passed over."),
    (".amdgpu_pal_metadata", "Metadata is passed over."),
];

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
        let misplaced = |message: String| Diagnostic::new(Code::Directive, span.clone(), message);
        if let Some(kind) = Data::named(name) {
            if self.sections.kind() != SectionKind::Code && !matches!(kind, Data::Align { .. }) {
                self.pass_over(OUTSIDE_THE_CODE);
            }
            return if self.sections.kind() == SectionKind::Unread { Ok(()) } else { self.data(kind, cursor) };
        }
        if let Some(outcome) = self.change_section(name, span.clone(), cursor) {
            return outcome;
        }
        if let Some(outcome) = self.conditional(name, span.clone(), cursor, conditions) {
            return outcome;
        }
        match name {
            ".set" | ".equ" | ".equiv" => {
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
            ".amdgcn_target" => return self.check_target(cursor),
            ".uleb128" | ".sleb128" | ".octa" | ".incbin" if self.sections.kind() != SectionKind::Code => {
                self.sections.stop_reading_data();
                self.pass_over(OUTSIDE_THE_CODE);
            }
            _ if name.starts_with(".cfi_") || FOR_OTHER_TOOLS.split(' ').any(|known| known == name) => {}
            _ => {
                let (_, note) = DESCRIPTIONS
                    .iter()
                    .find(|(opener, _)| *opener == name)
                    .ok_or_else(|| suggesting(unknown(name, span.clone()), written, self.macro_names()))?;
                let closer = format!(".end_{}", &name[1..]);
                lines.block(&[], &[&closer]).ok_or_else(|| misplaced(format!("this `{name}` has no `{closer}`")))?;
                self.sections.stop_reading_data();
                self.pass_over(note);
            }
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
        self.expand(source.len(), span, |this| {
            this.site.enter_file(Source::new(Some(path), crate::input::with_plain_lines(&source).into_owned().into()));
            this.run_file();
        })
    }

    fn check_target(&self, cursor: &mut Cursor) -> Outcome {
        let (start, id) = (cursor.start(), text::string(cursor)?);
        let named = target_id::after_triple(&String::from_utf8_lossy(&id)).unwrap_or_default();
        let (named, own) = (target_id::gpu(&named), self.target.gpu());
        if named.is_empty() || self.target.isa().resolve_gpu(named) == Some(self.target.gpu_id()) {
            return Ok(());
        }
        Err(Diagnostic::new(Code::WrongTarget, start..cursor.at, format!("the program is for {named:.40}, not {own}"))
            .with_help(format!("choose {named:.40}, or see what `isadex port` says of moving it to {own}")))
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
