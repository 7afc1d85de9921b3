//! Splits the operands of a line into arguments. It knows no instruction: registers and numbers
//! are read here once, and everything else is left as text for the operand kind that claims it.

use std::ops::Range;

use smallvec::SmallVec;

use super::constant::Number;
use super::cursor::{Cursor, continues_name, starts_name};
use super::expr::{self, Symbols, Value};
use super::fixup_kind::FixupKind;
use super::plain_arg::Padded;
use super::plain_codes::PlainCodes;
use super::register::Register;
use super::register_syntax::{parse_register, parse_register_list};
use crate::amdgpu::chip::Chip;
use crate::diagnostic::{Code, Diagnostic, Refusal};
use crate::limits::LINE_OPERANDS;

pub(crate) const NEG: u8 = 1;
pub(crate) const ABS: u8 = 2;
pub(crate) const SEXT: u8 = 4;
pub(crate) const LIT: u8 = 8;
pub(crate) const LIT64: u8 = 16;

#[derive(Debug, Clone, Copy)]
pub(crate) enum ArgKind {
    Register(Register),
    Integer(Value),
    Float(f64),
    /// A keyword, or a symbol on its own.
    Word,
    /// `name:value`.
    Named {
        name_end: u32,
        value: u32,
    },
    /// `name(…)`; or `{…}`, whose name is empty.
    Call {
        name_end: u32,
        inside: u32,
    },
    /// `[`, `]` or `::`.
    Mark,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Arg {
    pub kind: ArgKind,
    /// Any of [`NEG`], [`ABS`], [`SEXT`], [`LIT`] and [`LIT64`].
    pub modifiers: u8,
    /// For a register or an inline integer that is written plainly: its code, and its dwords (0 for any).
    plain_code: u16,
    plain_dwords: u8,
    start: u32,
    end: u32,
}

pub(crate) type Args = SmallVec<[Arg; 16]>;

impl Arg {
    #[inline]
    pub fn new(kind: ArgKind, modifiers: u8, span: Range<usize>) -> Self {
        Self {
            kind,
            modifiers,
            plain_code: PlainCodes::NONE,
            plain_dwords: 0,
            start: span.start as u32,
            end: span.end as u32,
        }
    }

    #[inline]
    pub fn with_plain_code(self, code: u32, dwords: u8) -> Self {
        Self { plain_code: code as u16, plain_dwords: dwords, ..self }
    }

    #[inline]
    pub fn plain_code(&self) -> (u32, u8) {
        (self.plain_code.into(), self.plain_dwords)
    }

    #[inline]
    pub fn span(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

pub(crate) struct Splitter<'a> {
    pub cursor: Cursor<'a>,
    pub symbols: &'a dyn Symbols,
    pub chip: &'a Chip,
}

/// Reads `1.5`, `.5`, `1e3` or `0x1.8p1`, if that is what comes next.
fn float(cursor: &mut Cursor) -> Result<Option<f64>, Refusal> {
    let mut ahead = *cursor;
    let start = ahead.start();
    let word = ahead.word();
    let hex = word.strip_prefix("0x").or_else(|| word.strip_prefix("0X"));
    let is_exponent = |byte: u8| byte | 0x20 == if hex.is_some() { b'p' } else { b'e' };
    if !word.bytes().any(|byte| byte == b'.' || is_exponent(byte)) || word.ends_with(['h', 'H']) {
        return Ok(None);
    }
    if word.bytes().last().is_some_and(is_exponent) && matches!(ahead.byte(0), b'+' | b'-') {
        ahead.at += 1;
        ahead.word();
    }
    *cursor = ahead;
    let text = &cursor.text[start..cursor.at];
    let value = if hex.is_some() { hex_float(&text[2..]) } else { text.parse().ok() };
    value.map(Some).ok_or_else(|| Diagnostic::new(Code::Syntax, start..cursor.at, format!("`{text}` is not a number")))
}

fn hex_float(text: &str) -> Option<f64> {
    let (digits, exponent) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let mantissa = u128::from_str_radix(&format!("{whole}{fraction}"), 16).ok()?;
    Some(mantissa as f64 * 2f64.powi(exponent.parse::<i32>().ok()?.saturating_sub(4 * fraction.len() as i32)))
}

impl Splitter<'_> {
    /// `address_list` is the position at which brackets hold an image's separate addresses, not one tuple.
    #[inline]
    pub fn split(&mut self, address_list: Option<usize>, args: &mut Args) -> Result<(), Refusal> {
        Padded::read(self.cursor.text, |line| self.split_padded(line, address_list, args))
    }

    #[inline(always)]
    fn split_padded(&mut self, line: &Padded, address_list: Option<usize>, args: &mut Args) -> Result<(), Refusal> {
        loop {
            let (length, mut at) = (self.cursor.text.len(), self.cursor.start());
            while at < length
                && let Some(end) = line.add_arg(at, self.chip, args)
            {
                at = line.after(end);
            }
            self.cursor.at = at.min(length);
            if self.cursor.is_done() {
                return Ok(());
            }
            if args.len() >= LINE_OPERANDS {
                let message = format!("the line has more than {LINE_OPERANDS} operands");
                return Err(Diagnostic::new(Code::LimitExceeded, self.cursor.next_span(), message));
            }
            if address_list == Some(args.len()) && self.cursor.byte(0) == b'[' {
                self.addresses(args)?;
            } else {
                let arg = self.arg()?;
                args.push(arg);
                // `vmcnt(0) & lgkmcnt(0)`, `instid0(A) | instskip(B)`
                if let ArgKind::Call { .. } = arg.kind
                    && (self.cursor.eat(b'&') || self.cursor.eat(b'|'))
                    && !self.at_call()
                {
                    return Err(self.cursor.expected("another term"));
                }
            }
            self.cursor.eat(b',');
        }
    }

    fn finish(&self, start: usize, kind: ArgKind, modifiers: u8) -> Arg {
        Arg::new(kind, modifiers, start..self.cursor.at)
    }

    fn mark(&mut self, length: usize) -> Arg {
        let start = self.cursor.start();
        self.cursor.at += length;
        self.finish(start, ArgKind::Mark, 0)
    }

    #[inline(never)]
    fn addresses(&mut self, args: &mut Args) -> Result<(), Refusal> {
        let first = args.len();
        args.push(self.mark(1));
        loop {
            let start = self.cursor.start();
            let register = self.register()?.ok_or_else(|| self.cursor.expected("a register"))?;
            args.push(self.finish(start, ArgKind::Register(register), 0));
            if args.len() >= LINE_OPERANDS || !self.cursor.eat(b',') {
                break;
            }
        }
        if self.cursor.peek() != b']' {
            return Err(self.cursor.expected("`,` or `]`"));
        }
        let close = self.mark(1);
        if args.len() == first + 2 {
            args.remove(first);
        } else {
            args.push(close);
        }
        Ok(())
    }

    #[inline(always)]
    fn register(&mut self) -> Result<Option<Register>, Refusal> {
        if self.cursor.peek() == b'[' {
            return parse_register_list(&mut self.cursor, self.symbols, self.chip).map(Some);
        }
        parse_register(&mut self.cursor, self.symbols, self.chip)
    }

    #[inline(never)]
    pub(crate) fn arg(&mut self) -> Result<Arg, Refusal> {
        let start = self.cursor.start();
        if let Some(register) = self.register()? {
            return Ok(self.finish(start, ArgKind::Register(register), 0));
        }
        match self.cursor.byte(0) {
            b':' if self.cursor.byte(1) == b':' => return Ok(self.mark(2)),
            b'{' => return self.call(start),
            first if starts_name(first) && !self.at_float() => {
                let mut ahead = self.cursor;
                let name = ahead.word();
                let name_end = ahead.at;
                match ahead.peek() {
                    b':' if ahead.byte(1) != b':' => {
                        self.cursor.at = ahead.at + 1;
                        let value = self.cursor.start() as u32;
                        self.skip_value()?;
                        return Ok(self.finish(start, ArgKind::Named { name_end: name_end as u32, value }, 0));
                    }
                    b'(' if !is_wrapper(name) && !expr::is_function(name) => {
                        self.cursor.at = name_end;
                        return self.call(start);
                    }
                    b'(' | b'@' => {}
                    _ if expr::next_operator(ahead).is_some() => {}
                    _ => {
                        self.cursor.at = name_end;
                        return Ok(self.finish(start, ArgKind::Word, 0));
                    }
                }
            }
            _ => {}
        }
        let (kind, modifiers) = self.modified()?;
        Ok(self.finish(start, kind, modifiers))
    }

    fn call(&mut self, start: usize) -> Result<Arg, Refusal> {
        let name_end = self.cursor.at as u32;
        let inside = self.cursor.start() as u32 + 1;
        self.skip_brackets()?;
        Ok(self.finish(start, ArgKind::Call { name_end, inside }, 0))
    }

    fn skip_brackets(&mut self) -> Result<(), Refusal> {
        let (open, close) = match self.cursor.peek() {
            b'[' => (b'[', b']'),
            b'{' => (b'{', b'}'),
            _ => (b'(', b')'),
        };
        let mut depth = 0;
        for (offset, &byte) in self.cursor.text.as_bytes()[self.cursor.at..].iter().enumerate() {
            depth += i32::from(byte == open) - i32::from(byte == close);
            if depth == 0 {
                self.cursor.at += offset + 1;
                return Ok(());
            }
        }
        let message = format!("this `{}` is never closed", char::from(open));
        Err(Diagnostic::new(Code::Syntax, self.cursor.next_span(), message)
            .with_help(format!("add `{}`", char::from(close))))
    }

    /// Finds the end of what follows `name:`, which only the modifier's own kind can read.
    fn skip_value(&mut self) -> Result<(), Refusal> {
        loop {
            while matches!(self.cursor.peek(), b'-' | b'+' | b'~' | b'!') {
                self.cursor.at += 1;
            }
            let has_word = !self.cursor.word().is_empty();
            let mut ahead = self.cursor;
            if ahead.peek() == b'(' || !has_word && ahead.peek() == b'[' {
                self.skip_brackets()?;
            } else if !has_word {
                return Err(self.cursor.expected("a value"));
            }
            let Some((operator, _)) = expr::next_operator(self.cursor) else { return Ok(()) };
            self.cursor.at = self.cursor.start() + operator.len();
        }
    }

    fn at_call(&self) -> bool {
        let mut ahead = self.cursor;
        ahead.name().is_some() && ahead.peek() == b'('
    }

    fn at_float(&self) -> bool {
        self.cursor.byte(0).is_ascii_digit() || self.cursor.byte(0) == b'.' && self.cursor.byte(1).is_ascii_digit()
    }

    fn eat_wrapper(&mut self, name: &str) -> bool {
        let mut ahead = self.cursor;
        let found =
            ahead.peek() | 0x20 == name.as_bytes()[0] && ahead.word().eq_ignore_ascii_case(name) && ahead.eat(b'(');
        if found {
            self.cursor = ahead;
        }
        found
    }

    /// A minus is the neg modifier before a register, an absolute value or `lit()`, and a sign before anything else.
    fn eat_neg_sign(&mut self) -> Result<bool, Refusal> {
        let before = self.cursor;
        if !self.cursor.eat(b'-') {
            return Ok(false);
        }
        let after = self.cursor;
        if self.cursor.peek() == b'-' {
            return Err(Diagnostic::new(Code::Syntax, before.at..self.cursor.at + 1, "two minus signs are ambiguous")
                .with_help("write `neg(-…)` to negate a negative number"));
        }
        let is_modifier = self.cursor.peek() == b'|'
            || ["abs", "lit", "lit64"].into_iter().any(|wrapper| self.eat_wrapper(wrapper))
            || self.register()?.is_some();
        self.cursor = if is_modifier { after } else { before };
        Ok(is_modifier)
    }

    /// A register or number inside `sext()`, `neg()` or `-`, `abs()` or bars, and `lit()`, in that order.
    fn modified(&mut self) -> Result<(ArgKind, u8), Refusal> {
        if self.at_float() {
            return Ok((self.number(false)?, 0));
        }
        let sext = self.eat_wrapper("sext");
        let neg_sign = !sext && self.eat_neg_sign()?;
        let neg = !sext && !neg_sign && self.eat_wrapper("neg");
        let abs = !sext && self.eat_wrapper("abs");
        let bars = !sext && !abs && self.cursor.eat(b'|');
        let lit64 = self.eat_wrapper("lit64");
        let lit = lit64 || self.eat_wrapper("lit");
        let register = if lit { None } else { self.register()? };
        let kind = register.map_or_else(|| self.number(bars && !lit), |register| Ok(ArgKind::Register(register)))?;
        for (is_open, close) in [(lit, b')'), (bars, b'|'), (abs, b')'), (neg, b')'), (sext, b')')] {
            if is_open {
                self.cursor.expect(close)?;
            }
        }
        let flags = [(neg || neg_sign, NEG), (abs || bars, ABS), (sext, SEXT), (lit && !lit64, LIT), (lit64, LIT64)];
        Ok((kind, flags.into_iter().filter(|&(is_set, _)| is_set).map(|(_, flag)| flag).sum()))
    }

    fn number(&mut self, between_bars: bool) -> Result<ArgKind, Refusal> {
        let before = self.cursor;
        let sign = if self.cursor.eat(b'-') { -1.0 } else { 1.0 };
        self.cursor.peek();
        if self.at_float()
            && let Some(value) = float(&mut self.cursor)?
        {
            return Ok(ArgKind::Float(sign * value));
        }
        self.cursor = before;
        let first = self.cursor.peek();
        if !continues_name(first) && !b"(+-~!'".contains(&first) {
            return Err(self.cursor.expected("an operand"));
        }
        let evaluate = if between_bars { expr::evaluate_term } else { expr::evaluate };
        evaluate(&mut self.cursor, self.symbols).map(ArgKind::Integer)
    }
}

fn is_wrapper(name: &str) -> bool {
    ["abs", "neg", "sext", "lit", "lit64"].iter().any(|wrapper| wrapper.eq_ignore_ascii_case(name))
}

/// A number argument, or a symbol that stands for one. The flag is [`Value::late`].
/// Only a literal can hold what a linker fills in.
pub(crate) fn number_of(
    arg: &Arg,
    line: &str,
    symbols: &dyn Symbols,
    is_literal: bool,
) -> Result<Option<(Number, bool)>, Refusal> {
    let value = match arg.kind {
        ArgKind::Float(float) => return Ok(Some((Number::Float(float), false))),
        ArgKind::Integer(value) => Some(Value { is_relocated: value.is_relocated && !is_literal, ..value }),
        ArgKind::Word => symbols.lookup(&line[arg.span()]),
        _ => None,
    };
    // A label's address, as a literal, is its distance from that literal.
    if is_literal && value.is_some_and(|it| it.labels == 1) && symbols.relocate(arg.span(), FixupKind::Relative32) {
        return Ok(Some((Number::Integer(0), true)));
    }
    value.map(|value| Ok((Number::Integer(expr::plain_number(value, arg.span())?), value.late))).transpose()
}
