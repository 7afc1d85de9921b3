//! Instructions, labels and assignments.

use std::ops::Range;
use std::rc::Rc;

use super::pending::{explain_lack, shifted};
use super::sections::Place;
use super::symbols::{Lack, NEXT_FREE, StandIn, is_numeric, names_in};
use super::{Assembler, Content, Outcome, Piece, Product, Role, SectionKind, Symbol};
use crate::amdgpu::isa::pattern::Spelling;
use crate::amdgpu::syntax::cursor::Cursor;
use crate::amdgpu::syntax::expr::{self, Symbols, Value};
use crate::amdgpu::syntax::register::File;
use crate::diagnostic::{Code, Diagnostic, Refusal};

/// Counting slows each instruction, so it is done only for a program that may ask for the counts.
pub(super) fn may_count_registers(source: &str) -> bool {
    super::text::has_dotted_name(source, &["amdgcn.next_free", "include"])
}

impl Assembler<'_> {
    /// `mnemonic` is the one at `start` with its length, if it has been read.
    #[inline(always)]
    pub(super) fn instruction(&mut self, line: &str, start: usize, mnemonic: Option<(Spelling, usize)>) -> Outcome {
        if self.sections.kind() != SectionKind::Code {
            let message = "this instruction is in a section that holds no code";
            return Err(Diagnostic::new(Code::Directive, start..line.trim_end().len(), message)
                .with_help("put `.text` before it"));
        }
        let (here, bytes) = (self.sections.here(), &mut self.sections.bytes);
        let mut scope = self.symbols.now(Some(here));
        (scope.stand_in, scope.takes_fixups) = (StandIn::Label, true);
        let outcome = self.target.encode_in(&line[start..], mnemonic, &scope, bytes);
        if scope.lacked.get().is_some() || scope.fixup().is_some() {
            if outcome.is_err() {
                scope.stand_in = StandIn::Number;
                // If this fails too, the second reading gives the reason, with the real values.
                self.target.try_encode_in(&line[start..], &scope).inspect(|encoded| bytes.extend(encoded.bytes()));
            }
            if let Some((symbol, _)) = scope.fixup().filter(|(_, kind)| *kind != super::FixupKind::Relative32) {
                self.linkage.mention(&line[start..][symbol]);
            }
            self.defer(line.into(), start..line.len(), here, true)?;
        } else {
            outcome.map_err(|refusal| shifted(refusal, start))?;
        }
        if self.counts_registers {
            self.count_registers(here);
        }
        self.record(Role::Instruction, line, start, Some(here));
        self.close_piece(here, Content::Instruction, start..line.len())
    }

    #[inline(never)]
    fn count_registers(&mut self, start: Place) {
        let decoded = self.target.decode(&self.sections.bytes[start.offset..]);
        let Some(instruction) = decoded.instruction() else { return };
        for (name, file) in NEXT_FREE.into_iter().zip([File::Vgpr, File::Sgpr]) {
            let named = instruction.form.fields.iter().filter_map(|field| instruction.register(field));
            let Some(end) = named.filter(|it| it.file == file).map(|it| i64::from(it.end())).max() else { continue };
            if self.symbols.now(None).value(name).is_ok_and(|so_far| so_far.number < end) {
                self.symbols.set(name, Value::constant(end));
            }
        }
    }

    /// Records the bytes from `start` on as one statement's.
    #[inline(always)]
    pub(super) fn close_piece(&mut self, start: Place, content: Content, span: Range<usize>) -> Outcome {
        self.check_room(0, span)?;
        let (offset, length) = (start.offset as u32, (self.sections.bytes.len() - start.offset) as u32);
        if length > 0 && self.allowance.keeps_pieces && self.sections.kind() == SectionKind::Code {
            let (line, is_expanded) = (self.site.program_line(), self.depth > self.site.depth_of_file);
            let in_file = (self.site.source.position, self.site.source_line());
            self.program.pieces.push(Piece {
                offset,
                length,
                line,
                in_file,
                content,
                is_expanded,
                section: start.section,
            });
        }
        Ok(())
    }

    #[inline]
    pub(super) fn check_room(&mut self, more: u64, span: Range<usize>) -> Outcome {
        let fits = more.saturating_add(self.sections.total_bytes() as u64) <= self.allowance.code_bytes as u64;
        if fits { Ok(()) } else { Err(self.too_much_code(span)) }
    }

    pub(super) fn too_much_code(&mut self, span: Range<usize>) -> Refusal {
        self.abort(span, format!("the code is longer than {}", crate::wording::readable(self.allowance.code_bytes)))
    }

    /// What is kept for later takes far more memory than its text, which the limit on expansion must cover.
    pub(super) fn charge_for_memory(&mut self, span: Range<usize>) -> Outcome {
        self.expanded = self.expanded.saturating_add(128);
        if self.expanded > self.allowance.expansion_bytes { Err(self.too_much_expansion(span)) } else { Ok(()) }
    }

    pub(super) fn keep_symbols(&mut self, count: usize, span: Range<usize>) -> Outcome {
        let Some(left) = self.symbols_left.checked_sub(count) else {
            let most = crate::wording::grouped(self.allowance.symbols);
            return Err(self.abort(span, format!("there are more than {most} symbols and uses of later ones")));
        };
        self.symbols_left = left;
        Ok(())
    }

    pub(super) fn label(&mut self, name: &str, span: Range<usize>) -> Outcome {
        if self.symbols.is_defined(name) || name == "." {
            let help =
                "in a macro or a repetition, use a numeric label (`1:` with `1b` or `1f`) or add `\\@` to the name";
            return Err(
                Diagnostic::new(Code::Redefined, span, format!("`{name:.80}` is already defined")).with_help(help)
            );
        }
        self.keep_symbols(1, span)?;
        let name: Rc<str> = name.into();
        if let Some(Place { section, offset }) = self.sections.known_place().filter(|_| !is_numeric(&name)) {
            self.program.symbols.push(Symbol { name: name.as_ref().into(), section, offset: offset as u32 });
        }
        if self.allowance.product != Product::Code && !name.starts_with(".L") && !is_numeric(&name) {
            self.linkage.mention(&name);
        }
        self.symbols.label(name, self.sections.known_place());
        Ok(())
    }

    /// `name = value`, with the cursor at the value.
    pub(super) fn assign(&mut self, name: &str, span: Range<usize>, cursor: &mut Cursor) -> Outcome {
        if name == "." {
            return self.origin(cursor);
        }
        if self.symbols.is_label(name) {
            return Err(Diagnostic::new(Code::Redefined, span, format!("`{name:.80}` is already a label")));
        }
        let (start, scope) = (cursor.start(), self.symbols.now(self.sections.known_place()));
        let text = cursor.text[start..].trim_end();
        let value = match text.parse::<f64>() {
            // A real number stands for its bits as a double.
            Ok(real) if text.contains('.') => Ok(Value::constant(real.to_bits() as i64)),
            _ => expr::evaluate(cursor, &scope).and_then(|value| cursor.expect_end().map(|()| value)),
        };
        if self.allowance.product != Product::Code
            && !name.starts_with(".L")
            && !value.as_ref().is_ok_and(|it| it.labels == 0)
        {
            self.linkage.mention(name).alias_of = Some(text.into());
            // As in llvm-mc, a name that stays undefined goes into the object even if nothing uses this symbol.
            for other in names_in(text)
                .filter(|other| self.symbols.lacks(other) && !expr::is_function(other) && !other.starts_with(".L"))
            {
                self.linkage.mention(other);
            }
        }
        match value {
            Ok(value) => {
                self.keep_symbols(usize::from(!self.symbols.is_defined(name)), span)?;
                self.symbols.set(name, value);
            }
            Err(_) if scope.lacked.get().is_some() => {
                let captured = self.symbols.capture(text, self.sections.known_place());
                self.charge_for_memory(span.clone())?;
                self.keep_symbols(1 + captured.len(), span)?;
                self.symbols.set_formula(name, text, captured);
            }
            Err(refusal) => return Err(refusal),
        }
        self.record_other(cursor.text);
        Ok(())
    }

    /// Reads an expression whose value is needed now.
    pub(super) fn number(&self, cursor: &mut Cursor) -> Outcome<i64> {
        let scope = self.symbols.now(self.sections.known_place());
        expr::evaluate_number(cursor, &scope as &dyn Symbols).map_err(|refusal| match scope.lacked.get() {
            Some(Lack::Undefined) => refusal.with_help("define it before this line, which needs its value at once"),
            _ => explain_lack(refusal, &scope, cursor.text),
        })
    }
}
