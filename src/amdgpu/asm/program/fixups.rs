//! Bytes that hold a symbol's address. Those within the code are filled in, as a linker would; the rest need one.

use std::ops::Range;

use super::pending::Pending;
use super::sections::Place;
use super::symbols::{Lack, Scope, names_in};
use super::{Assembler, Fixup, FixupKind, Flow, Outcome, Product, SectionKind};
use crate::amdgpu::syntax::cursor::Cursor;
use crate::amdgpu::syntax::expr::{self, Value};
use crate::diagnostic::{Code, Diagnostic};

/// A fixup, and where its symbol is in the line.
pub(super) type Found = (Fixup, Range<usize>);

pub(super) struct Wanted<'a> {
    pub fixup: Fixup,
    pub symbol: Range<usize>,
    pub pending: Pending<'a>,
}

impl Pending<'_> {
    fn found(&self, symbol: Range<usize>, kind: FixupKind, at: usize, addend: i64) -> Found {
        let (section, offset) = (self.place.section, (self.place.offset + at) as u32);
        (
            Fixup {
                section,
                offset,
                kind,
                symbol: self.line[symbol.clone()].into(),
                addend,
                is_filled: false,
                place: None,
            },
            symbol,
        )
    }

    /// The instruction was encoded with the addend as its literal, which starts at `literal` and is cleared here.
    pub fn fixup_in_instruction(&self, scope: &Scope, bytes: &mut [u8], literal: usize) -> Outcome<Option<Found>> {
        let Some((symbol, kind)) = scope.fixup() else { return Ok(None) };
        let symbol = self.span.start + symbol.start..self.span.start + symbol.end;
        let addend = match (kind, &bytes[literal..]) {
            (FixupKind::Branch, _) => return Ok(Some(self.found(symbol, kind, 0, 0))),
            (_, &[a, b, c, d]) if kind.size() == 4 => i32::from_le_bytes([a, b, c, d]).into(),
            (_, wide) => wide.try_into().map(i64::from_le_bytes).map_err(|_| {
                let message =
                    format!("this needs a literal of {} bits, which the instruction cannot have", 8 * kind.size());
                Diagnostic::new(Code::Relocation, symbol.clone(), message)
            })?,
        };
        bytes[literal..].fill(0);
        if kind == FixupKind::Relative32 {
            return self.label_in(symbol, scope).map(|(label, addend)| Some(self.found(label, kind, literal, addend)));
        }
        Ok(Some(self.found(symbol, kind, literal, addend)))
    }

    /// The label that an address is counted from, and the rest of it.
    fn label_in(&self, address: Range<usize>, scope: &Scope) -> Outcome<(Range<usize>, i64)> {
        let (text, whole) =
            (&self.line[address.clone()], expr::evaluate(&mut Cursor::within(&self.line, address.clone()), scope)?);
        let label = names_in(text).find_map(|name| {
            let value = scope.value(name).ok().filter(|it| it.labels == 1 && it.section == whole.section)?;
            let start = address.start + text.as_bytes().element_offset(&name.as_bytes()[0])?;
            Some((start..start + name.len(), whole.number.wrapping_sub(value.number)))
        });
        label.ok_or_else(|| Diagnostic::new(Code::Relocation, address, "only a linker can fill this address in"))
    }

    /// For `symbol + number`, and `symbol - label` with a label of this section.
    pub fn fixup_in_data(&self, scope: &Scope) -> Option<Found> {
        let mut cursor = Cursor::within(&self.line, self.span.clone());
        let start = cursor.start();
        let symbol = start..start + cursor.name()?.len();
        let written = if cursor.byte(0) == b'@' { Some(FixupKind::read(&mut cursor)?) } else { None };
        let rest = match cursor.peek() {
            0 => Value::default(),
            b'+' | b'-' => expr::evaluate(&mut cursor, scope).ok()?,
            _ => return None,
        };
        let is_address =
            scope.value(&self.line[symbol.clone()]).map_or_else(|lack| lack != Lack::Formula, |it| it.labels == 1);
        let is_relative = rest.labels == -1 && rest.section == self.place.section;
        let kind = match (written, rest.labels, self.length) {
            (Some(kind), 0, _) => kind,
            (None, 0, 4) if is_address => FixupKind::Absolute32,
            (None, 0, 8) if is_address => FixupKind::Absolute64,
            (None, _, 4) if is_address && is_relative => FixupKind::Relative32,
            (None, _, 8) if is_address && is_relative => FixupKind::Relative64,
            _ => return None,
        };
        let addend = rest.number.wrapping_add(if is_relative { self.place.offset as i64 } else { 0 });
        (kind.size() == self.length).then(|| self.found(symbol, kind, 0, addend))
    }
}

impl Assembler<'_> {
    pub(super) fn fill_fixups(&mut self) {
        for Wanted { mut fixup, symbol, pending } in std::mem::take(&mut self.wanted) {
            if self.flow == Flow::Abort {
                return;
            }
            let label = self.symbols.then(&pending.captured).value(&fixup.symbol).ok().filter(|it| it.labels == 1);
            fixup.place = label.map(|it| Place { section: it.section, offset: it.number as usize });
            let is_lost = label.map_or(fixup.symbol.starts_with(".L") || self.symbols.is_label(&fixup.symbol), |it| {
                self.program.sections[usize::from(it.section)].kind == SectionKind::Unread
            });
            if is_lost && self.allowance.product == Product::Object {
                let message = format!("`{:.80}` is not defined in a section that is loaded", fixup.symbol);
                self.site = pending.site;
                self.refuse(&pending.line, Diagnostic::new(Code::UndefinedSymbol, symbol, message));
                continue;
            }
            self.linkage.mention(&fixup.symbol);
            let section = &self.program.sections[usize::from(fixup.section)];
            if section.kind == SectionKind::Code {
                let at = section.range.start + fixup.offset as usize;
                match self.filling(&fixup, at, &pending) {
                    Ok(value) => {
                        self.program.bytes[at..][..fixup.kind.size()]
                            .copy_from_slice(&value.to_le_bytes()[..fixup.kind.size()]);
                        fixup.is_filled = true;
                    }
                    Err((Code::Relocation | Code::UndefinedSymbol, _)) if self.allowance.product != Product::Code => {}
                    Err((code, why)) => {
                        let refusal = Diagnostic::new(code, symbol, format!("`{:.80}` {why}", fixup.symbol));
                        let help = "the output is code alone: bring the symbol into it, or ask for an object";
                        self.site = pending.site;
                        self.refuse(
                            &pending.line,
                            if code == Code::Relocation { refusal.with_help(help) } else { refusal },
                        );
                    }
                }
            }
            self.program.fixups.push(fixup);
        }
    }

    /// The value of a fixup at this offset in the code, or what to say of its symbol.
    fn filling(&self, fixup: &Fixup, at: usize, pending: &Pending) -> Result<i64, (Code, String)> {
        use FixupKind::*;
        let for_linker = |why: &str| Err((Code::Relocation, why.to_owned()));
        let value = match self.symbols.then(&pending.captured).value(&fixup.symbol) {
            Ok(value) => value,
            Err(Lack::Outside) => return for_linker("is outside the code, so only a linker knows where it is"),
            Err(_) if matches!(fixup.kind, Absolute32 | Absolute64 | Relative32) => {
                return Err((Code::UndefinedSymbol, "is not defined".to_owned()));
            }
            Err(_) => return for_linker("is not defined here, so only a linker knows where it is"),
        };
        let (section, sum) =
            (&self.program.sections[usize::from(value.section)], value.number.wrapping_add(fixup.addend));
        let distance = sum.wrapping_add(section.range.start as i64 - at as i64);
        match (fixup.kind, value.labels) {
            (Absolute32Low | Absolute64, 0) => Ok(sum),
            (Absolute32High, 0) => Ok(sum >> 32),
            (_, 1) if section.kind != SectionKind::Code => {
                for_linker(&format!("is in `{:.80}`, so only a linker knows where it is", section.name))
            }
            (Relative32 | Relative32Low | Relative64, 1) => Ok(distance),
            (Relative32High, 1) => Ok(distance >> 32),
            (Branch, 1) if distance % 4 == 0 && i16::try_from(distance / 4 - 1).is_ok() => Ok(distance / 4 - 1),
            (Branch, 1) => Err((Code::OutOfRange, "is out of a branch's reach".to_owned())),
            _ => for_linker("has an address that only a loader knows"),
        }
    }
}
