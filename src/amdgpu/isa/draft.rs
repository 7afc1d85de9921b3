//! An instruction while its line is being read: what operand kinds fill in and rules then judge.

use std::ops::{Range, RangeInclusive};

use super::form::Field;
use super::instruction::{Instruction, MOST_OPERANDS};
use crate::amdgpu::syntax::constant::Number;
use crate::amdgpu::syntax::cursor::{Cursor, is_spelling_of};
use crate::amdgpu::syntax::expr::{Symbols, evaluate_number};
use crate::amdgpu::syntax::line::{Arg, ArgKind, LIT, LIT64, number_of};
use crate::amdgpu::syntax::plain_arg;
use crate::diagnostic::{Code, Diagnostic, Refusal};
use crate::nearest;
use crate::wording::listed;

pub(crate) type Parsed<T = bool> = Result<T, Refusal>;

/// One thing that a finished draft must satisfy.
pub(crate) type Rule = fn(&Draft) -> Parsed<()>;

/// A line split into its parts.
pub(crate) struct Line<'a> {
    pub text: &'a str,
    pub mnemonic: Range<usize>,
    pub args: &'a [Arg],
    pub symbols: &'a dyn Symbols,
    /// A bit for each argument position at which some form of the mnemonic takes neg and abs on a constant.
    /// There, and only there, the assembler folds those modifiers into a constant.
    pub float_modifiers: u64,
}

impl Line<'_> {
    pub fn takes_signs_at(&self, position: usize) -> bool {
        position < 64 && self.float_modifiers >> position & 1 != 0
    }
}

pub(crate) struct Draft<'a> {
    pub line: &'a Line<'a>,
    pub instruction: Instruction<'a>,
    /// The argument that is read next.
    pub next: usize,
    /// For each operand, one more than the argument that it was read from; 0 if it was left out.
    pub arg_of: [u8; MOST_OPERANDS],
    /// `op_sel`, `op_sel_hi`, `neg_lo` and `neg_hi` as they were written, one bit for each element.
    pub selects: [Option<u8>; 4],
    /// The operands that hold the first literal, and one that differs from it.
    pub first_literal: Option<&'a Field>,
    pub other_literal: Option<&'a Field>,
    /// A fault that is told only if the rest of the line is of this form.
    pub refusal: Option<Refusal>,
}

impl<'a> Draft<'a> {
    pub fn new(line: &'a Line<'a>, instruction: Instruction<'a>) -> Self {
        let arg_of = [0; MOST_OPERANDS];
        Self {
            line,
            instruction,
            next: 0,
            arg_of,
            selects: [None; 4],
            first_literal: None,
            other_literal: None,
            refusal: None,
        }
    }

    #[inline]
    pub fn peek(&self) -> Option<&'a Arg> {
        self.line.args.get(self.next)
    }

    /// The text of the next argument; empty at the end.
    #[inline]
    pub fn peek_text(&self) -> &'a str {
        self.peek().map_or("", |arg| &self.line.text[arg.span()])
    }

    /// The span of the argument that was read last.
    pub fn last_span(&self) -> Range<usize> {
        self.line.args[self.next - 1].span()
    }

    /// What stands between the argument that was read last and the next, or the end of the line.
    pub fn separator(&self) -> Range<usize> {
        let (text, end) = (self.line.text, self.peek().map_or(self.line.text.len(), |arg| arg.span().start));
        let between = text[self.last_span().end..end].trim_start();
        end - between.len()..end - between.len() + between.trim_end().len()
    }

    pub fn was_written(&self, field: &Field) -> bool {
        self.arg_of[field.position()] != 0
    }

    /// Where an operand is in the line; the mnemonic for one that was left out.
    pub fn span(&self, field: &Field) -> Range<usize> {
        self.arg(field).map_or(self.line.mnemonic.clone(), Arg::span)
    }

    pub fn arg(&self, field: &Field) -> Option<&'a Arg> {
        self.line.args.get(usize::from(self.arg_of[field.position()]).checked_sub(1)?)
    }

    pub fn text(&self, field: &Field) -> &'a str {
        &self.line.text[self.span(field)]
    }

    pub fn refuse(&self, code: Code, field: &Field, message: impl Into<String>) -> Refusal {
        Diagnostic::new(code, self.span(field), message)
    }

    /// Sets an operand and reports success, as most kinds end.
    pub fn fill(&mut self, field: &Field, value: u32) -> Parsed {
        self.instruction.set(field, value);
        Ok(true)
    }

    #[inline(always)]
    pub fn take_word(&mut self, word: &str) -> bool {
        let found =
            self.peek().is_some_and(|arg| arg.span().len() == word.len()) && is_spelling_of(self.peek_text(), word);
        self.next += usize::from(found);
        found
    }

    /// Takes `name` as true or `noname` as false.
    #[inline]
    pub fn take_flag(&mut self, name: &str) -> Option<bool> {
        let (_, is_set) = self.peek_flag().filter(|&(flag, _)| is_spelling_of(flag, name))?;
        self.next += 1;
        Some(is_set)
    }

    /// The next argument as a flag: its name, and whether that is not negated.
    #[inline(always)]
    pub fn peek_flag(&self) -> Option<(&'a str, bool)> {
        let arg = self.peek().filter(|arg| matches!(arg.kind, ArgKind::Word | ArgKind::Register(_)))?;
        let text = &self.line.text[arg.span()];
        Some(
            text.split_at_checked(2)
                .filter(|(no, _)| is_spelling_of(no, "no"))
                .map_or((text, true), |it| (it.1, false)),
        )
    }

    /// The name of the next argument, if that is `name:value` or `name(…)`.
    #[inline]
    pub fn peek_name(&self) -> Option<&'a str> {
        let arg = self.peek()?;
        let (ArgKind::Named { name_end, .. } | ArgKind::Call { name_end, .. }) = arg.kind else { return None };
        Some(&self.line.text[arg.span().start..name_end as usize])
    }

    /// Takes `name:value`, and gives the value to read.
    #[inline(always)]
    pub fn take_named(&mut self, name: &str) -> Option<Inside<'a>> {
        let arg = self.peek()?;
        let ArgKind::Named { name_end, value } = arg.kind else { return None };
        self.take_inside(name, arg.span().start..name_end as usize, value as usize..arg.span().end)
    }

    /// Takes `name(…)`, and gives what is between the brackets.
    pub fn take_call(&mut self, name: &str) -> Option<Inside<'a>> {
        let arg = self.peek()?;
        let ArgKind::Call { name_end, inside } = arg.kind else { return None };
        self.take_inside(name, arg.span().start..name_end as usize, inside as usize..arg.span().end - 1)
    }

    #[inline(always)]
    fn take_inside(&mut self, name: &str, written: Range<usize>, inside: Range<usize>) -> Option<Inside<'a>> {
        if written.len() != name.len() || !is_spelling_of(&self.line.text[written], name) {
            return None;
        }
        self.next += 1;
        Some(Inside { cursor: Cursor::within(self.line.text, inside), symbols: self.line.symbols })
    }

    /// Takes a plain integer.
    pub fn take_integer(&mut self, what: &str, range: RangeInclusive<i64>) -> Parsed<Option<u32>> {
        let Some(arg) = self.peek().filter(|arg| arg.modifiers & !(LIT | LIT64) == 0) else { return Ok(None) };
        let Some((Number::Integer(number), _)) = number_of(arg, self.line.text, self.line.symbols, false)? else {
            return Ok(None);
        };
        self.next += 1;
        in_range(number, what, range, arg.span()).map(Some)
    }

    /// Fills an operand from a plain integer, as every symbolic operand may be written.
    pub fn fill_from_integer(&mut self, field: &Field, range: RangeInclusive<i64>) -> Parsed {
        let number = self.take_integer("the operand", range)?;
        number.map_or(Ok(false), |number| self.fill(field, number & field.placed))
    }
}

#[inline]
pub(crate) fn in_range(number: i64, what: &str, range: RangeInclusive<i64>, span: Range<usize>) -> Parsed<u32> {
    if range.contains(&number) {
        return Ok(number as u32);
    }
    Err(out_of_range(number, what, range, span))
}

#[cold]
fn out_of_range(number: i64, what: &str, range: RangeInclusive<i64>, span: Range<usize>) -> Refusal {
    let help = format!("the range is {} to {}", range.start(), range.end());
    Diagnostic::new(Code::OutOfRange, span, format!("{what} cannot be {number}")).with_help(help)
}

/// The value of a modifier, or the inside of a call.
pub(crate) struct Inside<'a> {
    pub cursor: Cursor<'a>,
    pub symbols: &'a dyn Symbols,
}

impl Inside<'_> {
    pub fn number(&mut self, what: &str, range: RangeInclusive<i64>) -> Parsed<u32> {
        let start = self.cursor.start();
        let number = evaluate_number(&mut self.cursor, self.symbols)?;
        in_range(number, what, range, start..self.cursor.at)
    }

    /// A number that is all there is.
    #[inline]
    pub fn only_number(self, what: &str, range: RangeInclusive<i64>) -> Parsed<u32> {
        match plain_arg::number(self.cursor.text.as_bytes(), self.cursor.at) {
            Some((number, end)) if end == self.cursor.text.len() && range.contains(&number) => Ok(number as u32),
            _ => self.only_expression(what, range),
        }
    }

    #[inline(never)]
    fn only_expression(mut self, what: &str, range: RangeInclusive<i64>) -> Parsed<u32> {
        let number = self.number(what, range)?;
        self.cursor.expect_end().map(|()| number)
    }

    /// Takes one of some names if one comes next, and gives its value.
    pub fn try_choice<S: AsRef<str>>(&mut self, choices: impl IntoIterator<Item = (S, u32)>) -> Option<u32> {
        let mut ahead = self.cursor;
        let word = ahead.word();
        let (_, value) = choices.into_iter().find(|(name, _)| is_spelling_of(word, name.as_ref()))?;
        self.cursor = ahead;
        Some(value)
    }

    pub fn choice<S: AsRef<str>>(
        &mut self,
        what: &str,
        choices: impl IntoIterator<Item = (S, u32)> + Clone,
    ) -> Parsed<u32> {
        self.try_choice(choices.clone())
            .ok_or_else(|| self.not_a_choice(what, choices.into_iter().map(|(name, _)| name)))
    }

    /// One of some names, or a number in its place.
    pub fn choice_or_number<S: AsRef<str>>(
        &mut self,
        what: &str,
        choices: impl IntoIterator<Item = (S, u32)> + Clone,
        range: RangeInclusive<i64>,
    ) -> Parsed<u32> {
        // A placeholder for a symbol that is not yet known must not hide a name.
        if let Some(value) = self.try_choice(choices.clone()) {
            return Ok(value);
        }
        let mut ahead = self.cursor;
        let is_name = ahead.name().is_some_and(|name| self.symbols.lookup(name).is_none()) && ahead.peek() != b'(';
        if is_name { self.choice(what, choices) } else { self.number(what, range) }
    }

    pub fn not_a_choice<S: AsRef<str>>(&self, what: &str, names: impl Iterator<Item = S>) -> Refusal {
        const MOST_LISTED: usize = 8;
        let (span, all) = (self.cursor.next_span(), Vec::from_iter(names));
        let (found, names) = (&self.cursor.text[span.clone()], || all.iter().map(S::as_ref));
        let help = match all.len() {
            ..=MOST_LISTED => format!("use {}", listed(names(), "or")),
            _ => format!("the nearest are {}", listed(nearest::closest(found, names(), 3), "and")),
        };
        Diagnostic::new(Code::InvalidValue, span, format!("`{found}` is not {what}"))
            .with_help(help)
            .with_fix(nearest::slips(found, names(), 1).first())
    }

    /// Reads `[a,b,…]` into `bits` bits for each element, the first lowest.
    pub fn list(mut self, what: &str, count: RangeInclusive<u32>, bits: u32) -> Parsed<u32> {
        let start = self.cursor.start();
        self.cursor.expect(b'[')?;
        let (mut packed, mut length) = (0, 0);
        while length == 0 || length < *count.end() && self.cursor.eat(b',') {
            packed |= self.number("an element", 0..=(1 << bits) - 1)? << (length * bits);
            length += 1;
        }
        if length < *count.start() || !self.cursor.eat(b']') {
            let amount = if count.start() == count.end() { "exactly" } else { "at most" };
            let message = format!("{what} takes {amount} {} elements, with commas between them", count.end());
            return Err(Diagnostic::new(Code::InvalidValue, start..self.cursor.text.len(), message));
        }
        self.cursor.expect_end().map(|()| packed)
    }
}

/// Names with their positions as values.
pub(crate) fn numbered<'a>(names: &'a [&'a str]) -> impl Iterator<Item = (&'a str, u32)> + Clone {
    names.iter().copied().zip(0..)
}
