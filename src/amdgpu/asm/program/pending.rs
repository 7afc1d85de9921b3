//! The second reading of lines that named something not yet known.

use std::ops::Range;
use std::rc::Rc;

use super::report::Site;
use super::sections::Place;
use super::symbols::{Captured, Lack, Scope};
use super::{Assembler, Flow, Outcome, data};
use crate::amdgpu::syntax::cursor::Cursor;
use crate::amdgpu::syntax::expr;
use crate::diagnostic::{Code, Diagnostic, Refusal};

/// What to read again at the end.
pub(super) struct Pending<'a> {
    pub site: Site<'a>,
    /// Shared by the values of one data directive.
    pub line: Rc<str>,
    pub span: Range<usize>,
    pub place: Place,
    pub length: usize,
    is_instruction: bool,
    pub captured: Captured,
}

/// A number that a directive needs only at the end.
pub(super) struct Later<'a> {
    site: Site<'a>,
    line: Box<str>,
    start: usize,
    captured: Captured,
}

impl Later<'_> {
    pub fn span(&self) -> Range<usize> {
        self.start..self.line.trim_end().len().max(self.start)
    }
}

pub(super) fn shifted(refusal: Refusal, by: usize) -> Refusal {
    let span = refusal.span();
    refusal.at(span.start + by..span.end + by)
}

impl<'a> Assembler<'a> {
    /// Takes the rest of the line.
    pub(super) fn later(&mut self, cursor: &mut Cursor) -> Outcome<Later<'a>> {
        let (start, span) = (cursor.start(), cursor.at..cursor.text.len());
        let captured = self.symbols.capture(super::blocks::take_rest(cursor), self.sections.known_place());
        self.charge_for_memory(span.clone())?;
        self.keep_symbols(captured.len(), span)?;
        Ok(Later { site: self.site.clone(), line: cursor.text.into(), start, captured })
    }

    /// `None` once it has been refused.
    pub(super) fn evaluate(&mut self, later: &Later<'a>) -> Option<i64> {
        let (scope, mut cursor) = (self.symbols.then(&later.captured), Cursor { text: &later.line, at: later.start });
        let number = expr::evaluate_number(&mut cursor, &scope).and_then(|number| cursor.expect_end().map(|()| number));
        number
            .map_err(|refusal| explain_lack(refusal, &scope, &later.line))
            .map_err(|it| self.refuse_later(later, it))
            .ok()
    }

    pub(super) fn refuse_later(&mut self, later: &Later<'a>, refusal: Refusal) {
        if self.flow != Flow::Abort {
            self.site = later.site.clone();
            self.refuse(&later.line, refusal);
        }
    }

    /// Has the bytes from `place` on made again at the end, from `span` of `line`.
    pub(super) fn defer(&mut self, line: Rc<str>, span: Range<usize>, place: Place, is_instruction: bool) -> Outcome {
        if self.depth > 0 {
            self.charge_for_memory(span.clone())?;
        }
        let captured = self.symbols.capture(&line[span.clone()], Some(place));
        self.keep_symbols(1 + captured.len(), span.clone())?;
        let (site, length) = (self.site.clone(), self.sections.bytes.len() - place.offset);
        self.pending.push(Pending { site, line, span, place, length, is_instruction, captured });
        Ok(())
    }

    pub(super) fn finish_pending(&mut self) {
        let mut bytes = Vec::new();
        for pending in std::mem::take(&mut self.pending) {
            if self.flow == Flow::Abort || self.report.has_refused(&pending.site) {
                continue;
            }
            if let Err(stopped) = self.step() {
                self.site = pending.site;
                return self.refuse(&pending.line, stopped);
            }
            bytes.clear();
            let mut scope = self.symbols.then(&pending.captured);
            scope.takes_fixups = pending.is_instruction;
            let outcome = match pending.is_instruction {
                true => self.encode_again(&pending, &scope, &mut bytes),
                false => {
                    let mut cursor = Cursor::within(&pending.line, pending.span.clone());
                    let number = data::integer(&mut cursor, &scope, pending.length, &mut bytes);
                    number.map(|()| None).or_else(|refusal| pending.fixup_in_data(&scope).map(Some).ok_or(refusal))
                }
            };
            match outcome.map_err(|refusal| explain_lack(refusal, &scope, &pending.line)) {
                Ok(wanted) => {
                    self.sections.switch_to(pending.place.section);
                    self.sections.bytes[pending.place.offset..][..bytes.len()].copy_from_slice(&bytes);
                    self.wanted.extend(wanted.map(|(fixup, symbol)| super::Wanted { fixup, symbol, pending }));
                }
                Err(refusal) => {
                    self.site = pending.site;
                    self.refuse(&pending.line, refusal);
                }
            }
        }
    }

    fn encode_again(
        &self,
        pending: &Pending,
        scope: &Scope,
        bytes: &mut Vec<u8>,
    ) -> Outcome<Option<super::fixups::Found>> {
        let start = pending.span.start;
        let literal =
            self.target.encode_in(&pending.line[start..], None, scope, bytes).map_err(|it| shifted(it, start))?;
        if bytes.len() != pending.length {
            let message = "this line needs its symbols' values when it is read";
            return Err(Diagnostic::new(Code::UndefinedSymbol, pending.span.clone(), message)
                .with_help("define them before this line"));
        }
        pending.fixup_in_instruction(scope, bytes, literal)
    }
}

/// Corrects "is not defined" for a name that is defined but has no value.
pub(super) fn explain_lack(refusal: Refusal, scope: &Scope, line: &str) -> Refusal {
    let name = line.get(refusal.span()).unwrap_or_default();
    match scope.lacked.get() {
        Some(Lack::Outside) => {
            let message =
                format!("`{name:.80}` is in a section that is passed over, so only a linker knows where it is");
            Diagnostic::new(Code::Relocation, refusal.span(), message)
        }
        Some(Lack::Formula) => {
            Diagnostic::new(Code::UndefinedSymbol, refusal.span(), format!("`{name:.80}` has no value")).with_help(
                "its `.set` depends on an undefined symbol, on itself, or on too long a chain of later symbols",
            )
        }
        Some(Lack::Undefined) if name.starts_with(|c: char| c.is_ascii_digit()) => Diagnostic::new(
            Code::UndefinedSymbol,
            refusal.span(),
            format!("there is no label for `{name:.80}` to reach"),
        ),
        _ => refusal,
    }
}
