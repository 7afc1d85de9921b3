//! Directives that put data or padding in a section.

use std::ops::Range;
use std::rc::Rc;

use super::symbols::StandIn;
use super::{Assembler, Content, Outcome, Role, SectionKind, text};
use crate::amdgpu::syntax::cursor::Cursor;
use crate::amdgpu::syntax::expr::{self, Symbols};
use crate::diagnostic::{Code, Diagnostic, Refusal};

/// `s_nop 0`, which is the same on every GPU and pads code.
const NO_OPERATION: [u8; 4] = 0xbf80_0000u32.to_le_bytes();

#[derive(Clone, Copy)]
pub(super) enum Data {
    Integers(usize),
    Reals(usize),
    Strings { terminated: bool },
    Space,
    Fill,
    Origin,
    Align { power_of_two: bool, fill_size: usize },
}

impl Data {
    pub fn named(directive: &str) -> Option<Self> {
        let align = |power_of_two, fill_size| Self::Align { power_of_two, fill_size };
        Some(match directive {
            ".byte" => Self::Integers(1),
            ".short" | ".2byte" | ".value" => Self::Integers(2),
            ".long" | ".int" | ".4byte" => Self::Integers(4),
            ".quad" | ".8byte" => Self::Integers(8),
            ".float" | ".single" => Self::Reals(4),
            ".double" => Self::Reals(8),
            ".ascii" => Self::Strings { terminated: false },
            ".asciz" | ".string" => Self::Strings { terminated: true },
            ".zero" | ".space" | ".skip" => Self::Space,
            ".fill" => Self::Fill,
            ".org" => Self::Origin,
            ".align" | ".balign" => align(false, 1),
            ".balignw" => align(false, 2),
            ".balignl" => align(false, 4),
            ".p2align" => align(true, 1),
            ".p2alignw" => align(true, 2),
            ".p2alignl" => align(true, 4),
            _ => return None,
        })
    }
}

/// Appends one expression as `size` bytes.
pub(super) fn integer(cursor: &mut Cursor, symbols: &dyn Symbols, size: usize, out: &mut Vec<u8>) -> Outcome {
    let start = cursor.start();
    let value = expr::evaluate_number(cursor, symbols)?;
    out.extend(&fitted(value, size, start..cursor.at)?[..size]);
    Ok(())
}

fn fitted(value: i64, size: usize, span: Range<usize>) -> Outcome<[u8; 8]> {
    if (1..8).contains(&size) && !(-1 << (8 * size - 1)..1 << (8 * size)).contains(&value) {
        return Err(out_of_range(span, format!("{value} does not fit in {} bits", 8 * size)));
    }
    Ok(value.to_le_bytes())
}

/// Appends what fills a gap where the program does not say.
pub(super) fn padding(length: usize, is_code: bool, out: &mut Vec<u8>) {
    out.resize(out.len() + if is_code { length % 4 } else { length }, 0);
    out.extend(NO_OPERATION.repeat(if is_code { length / 4 } else { 0 }));
}

fn out_of_range(span: Range<usize>, message: impl Into<String>) -> Refusal {
    Diagnostic::new(Code::OutOfRange, span, message)
}

impl Assembler<'_> {
    pub(super) fn data(&mut self, kind: Data, cursor: &mut Cursor) -> Outcome {
        let (start, waiting, span) = (self.sections.here(), self.pending.len(), cursor.start()..cursor.text.len());
        let outcome = match kind {
            Data::Integers(size) => self.integers(size, cursor),
            Data::Reals(size) => each_item(cursor, |cursor| real(cursor, size, &mut self.sections.bytes)),
            Data::Strings { terminated } => each_item(cursor, |cursor| {
                self.sections.bytes.extend(text::string(cursor)?.into_iter().chain(terminated.then_some(0)));
                Ok(())
            }),
            Data::Space => self.space(cursor),
            Data::Fill => self.fill(cursor),
            Data::Origin => self.advance_to(cursor),
            Data::Align { power_of_two, fill_size } => self.align(power_of_two, fill_size, cursor),
        };
        let mut outcome = outcome.and_then(|()| cursor.expect_end());
        let is_set =
            || self.pending.len() > waiting || self.sections.bytes[start.offset..].iter().any(|&byte| byte != 0);
        if outcome.is_ok() && self.sections.holds_zeros() && is_set() {
            outcome = Err(Diagnostic::new(Code::Directive, span.clone(), "this section can hold only zeros"));
        }
        if outcome.is_err() {
            self.sections.bytes.truncate(start.offset);
            self.pending.truncate(waiting);
        }
        let is_padding = matches!(kind, Data::Space | Data::Fill | Data::Origin | Data::Align { .. });
        if outcome.is_ok() && !is_padding && self.sections.kind() == SectionKind::Code {
            self.record(Role::Data, cursor.text, text::statement_in(cursor.text).start, Some(start));
        }
        outcome.and_then(|()| self.close_piece(start, if is_padding { Content::Padding } else { Content::Data }, span))
    }

    /// `. = value`.
    pub(super) fn origin(&mut self, cursor: &mut Cursor) -> Outcome {
        if self.sections.kind() != SectionKind::Unread { self.data(Data::Origin, cursor) } else { Ok(()) }
    }

    fn integers(&mut self, size: usize, cursor: &mut Cursor) -> Outcome {
        let mut line: Option<Rc<str>> = None;
        each_item(cursor, |cursor| {
            let (start, here) = (cursor.start(), self.sections.here());
            let mut scope = self.symbols.now(Some(here));
            let outcome = integer(cursor, &scope, size, &mut self.sections.bytes);
            if scope.lacked.get().is_none()
                && !outcome.as_ref().is_err_and(|refusal| refusal.kind() == Code::Relocation)
            {
                return outcome;
            }
            // Only to find where the expression ends.
            (cursor.at, scope.stand_in) = (start, StandIn::Number);
            if expr::evaluate(cursor, &scope).is_err() {
                cursor.at = cursor.text[start..].find(',').map_or(cursor.text.len(), |length| start + length);
            }
            self.sections.bytes.resize(here.offset + size, 0);
            self.defer(line.get_or_insert_with(|| cursor.text.into()).clone(), start..cursor.at, here, false)
        })
    }

    /// `, value`, where the value may be left out.
    fn optional(&self, cursor: &mut Cursor) -> Outcome<Option<i64>> {
        if cursor.eat(b',') && !matches!(cursor.peek(), b',' | 0) { self.number(cursor).map(Some) } else { Ok(None) }
    }

    /// The same as an item of `size` bytes.
    fn filler(&self, size: usize, cursor: &mut Cursor) -> Outcome<Option<[u8; 8]>> {
        let start = cursor.start() + 1;
        self.optional(cursor)?.map(|value| fitted(value, size, start..cursor.at)).transpose()
    }

    pub(super) fn count(&self, cursor: &mut Cursor) -> Outcome<(u64, Range<usize>)> {
        let start = cursor.start();
        let count = self.number(cursor)?;
        let count = u64::try_from(count).map_err(|_| out_of_range(start..cursor.at, format!("{count} is negative")))?;
        Ok((count, start..cursor.at))
    }

    pub(super) fn repeat(&mut self, pattern: &[u8], times: u64, span: Range<usize>) -> Outcome {
        let length = times.saturating_mul(pattern.len() as u64);
        self.check_room(length, span)?;
        self.sections.bytes.extend(pattern.repeat(times as usize));
        Ok(())
    }

    fn space(&mut self, cursor: &mut Cursor) -> Outcome {
        let (count, span) = self.count(cursor)?;
        let fill = self.filler(1, cursor)?.unwrap_or_default();
        self.repeat(&fill[..1], count, span)
    }

    fn fill(&mut self, cursor: &mut Cursor) -> Outcome {
        let (count, span) = self.count(cursor)?;
        let size = self.optional(cursor)?.unwrap_or(1);
        if !(0..=8).contains(&size) {
            return Err(out_of_range(span.start..cursor.at, "each item of a `.fill` has 0 to 8 bytes"));
        }
        // Other assemblers keep 32 bits of the value, and zeros above them.
        let (start, mut value) = (cursor.start(), self.filler(size.min(4) as usize, cursor)?.unwrap_or_default());
        if value[4..][..(size as usize).saturating_sub(4)].iter().any(|&byte| byte != 0) {
            return Err(out_of_range(start..cursor.at, "a `.fill` of more than 4 bytes cannot be negative"));
        }
        value[4..].fill(0);
        self.repeat(&value[..size as usize], count, span)
    }

    fn advance_to(&mut self, cursor: &mut Cursor) -> Outcome {
        let start = cursor.start();
        let place = expr::evaluate(cursor, &self.symbols.now(self.sections.known_place()))?.number;
        let (span, here) = (start..cursor.at, self.sections.bytes.len());
        let count = u64::try_from(place.saturating_sub(here as i64)).map_err(|_| {
            out_of_range(span.clone(), format!("the section is already at offset {here}, past {place}"))
        })?;
        let fill = self.filler(1, cursor)?.unwrap_or_default();
        self.repeat(&fill[..1], count, span)
    }

    fn align(&mut self, power_of_two: bool, fill_size: usize, cursor: &mut Cursor) -> Outcome {
        let (amount, span) = self.count(cursor)?;
        let alignment = match amount {
            0..32 if power_of_two => 1 << amount,
            _ if power_of_two => return Err(out_of_range(span, "the alignment's exponent is 0 to 31")),
            _ if amount == 0 || amount.is_power_of_two() => amount.max(1),
            _ => return Err(out_of_range(span, "an alignment is a power of two")),
        };
        self.sections.align_to(alignment);
        let (fill, most) = (self.filler(fill_size, cursor)?, self.optional(cursor)?);
        let here = self.sections.bytes.len() as u64;
        let missing = here.next_multiple_of(alignment) - here;
        if most.is_some_and(|most| most > 0 && missing > most as u64) {
            return Ok(());
        }
        let Some(fill) = fill else {
            self.check_room(missing, span)?;
            padding(missing as usize, self.sections.kind() == SectionKind::Code, &mut self.sections.bytes);
            return Ok(());
        };
        if !missing.is_multiple_of(fill_size as u64) {
            return Err(out_of_range(span, format!("{missing} bytes of padding are not whole items of {fill_size}")));
        }
        self.repeat(&fill[..fill_size], missing / fill_size as u64, span)
    }
}

pub(super) fn each_item(cursor: &mut Cursor, mut item: impl FnMut(&mut Cursor) -> Outcome) -> Outcome {
    let mut more = !cursor.is_done();
    while more {
        item(cursor)?;
        more = cursor.eat(b',');
    }
    Ok(())
}

fn real(cursor: &mut Cursor, size: usize, out: &mut Vec<u8>) -> Outcome {
    let start = cursor.start();
    let text = cursor.text[start..].split(',').next().unwrap_or_default().trim_end();
    let is_finite = text.starts_with(|c: char| !c.is_alphabetic()) && text.ends_with(|c: char| !c.is_alphabetic());
    let is_zero = !text.split(['e', 'E']).next().unwrap_or_default().contains(|c| matches!(c, '1'..='9'));
    let is_lost = |value: f64| is_finite && (value.is_infinite() || value == 0.0 && !is_zero);
    match (size, text.parse::<f32>(), text.parse::<f64>()) {
        (_, Ok(single), Ok(double)) if is_lost(if size == 4 { single.into() } else { double }) => {
            return Err(out_of_range(
                start..start + text.len(),
                format!("{text:.40} does not fit a float of {} bits", 8 * size),
            ));
        }
        (4, Ok(value), _) => out.extend(value.to_le_bytes()),
        (_, _, Ok(value)) => out.extend(value.to_le_bytes()),
        _ => return Err(cursor.expected("a decimal number")),
    }
    cursor.at += text.len();
    Ok(())
}
