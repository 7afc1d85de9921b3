//! Integer expressions, with the operators and precedence of GNU-style assemblers.

use std::ops::Range;

use super::cursor::{Cursor, starts_name};
use super::fixup_kind::FixupKind;
use super::plain_arg;
use crate::catalog::Gfx;
use crate::diagnostic::{Code, Diagnostic, Refusal};
use crate::limits::EXPRESSION_DEPTH;
use crate::object::descriptor::extra_sgprs;

/// What an expression comes to.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub struct Value {
    pub number: i64,
    /// Labels added less labels subtracted: 0 for a plain number, 1 for a place in the code.
    pub labels: i32,
    /// It was not known when the line was first read, so it takes a literal even if it is small.
    pub late: bool,
    /// The section of its labels.
    pub section: u16,
    /// `number` is added to what a linker makes of a symbol, as in `table@rel32@lo+4`.
    pub is_relocated: bool,
}

impl Value {
    pub fn constant(number: i64) -> Self {
        Self { number, ..Self::default() }
    }
}

/// The symbols of the program that a line belongs to.
pub trait Symbols {
    /// A label's number is its offset in the code. `.` is the offset of the line itself.
    fn lookup(&self, name: &str) -> Option<Value>;

    /// Notes that the symbol at these bytes of the line needs a fixup, or answers that it cannot have one.
    fn relocate(&self, _symbol: Range<usize>, _kind: FixupKind) -> bool {
        false
    }

    /// The GPU that the program is for, on which some functions depend.
    fn gfx(&self) -> Option<Gfx> {
        None
    }
}

/// For a line that stands alone.
pub struct NoSymbols;

impl Symbols for NoSymbols {
    fn lookup(&self, _name: &str) -> Option<Value> {
        None
    }
}

/// Two-character operators come before their one-character prefixes.
const OPERATORS: [(&str, u8); 20] = [
    ("||", 1),
    ("&&", 2),
    ("==", 3),
    ("!=", 3),
    ("<>", 3),
    ("<=", 3),
    (">=", 3),
    ("<<", 6),
    (">>", 6),
    ("<", 3),
    (">", 3),
    ("+", 4),
    ("-", 4),
    ("|", 5),
    ("!", 5),
    ("^", 5),
    ("&", 5),
    ("*", 6),
    ("/", 6),
    ("%", 6),
];

/// The binary operator that comes next, with its precedence.
#[inline]
pub(crate) fn next_operator(mut cursor: Cursor) -> Option<(&'static str, u8)> {
    let first = cursor.peek();
    if matches!(first, 0 | b',' | b']' | b')' | b':') || first.is_ascii_alphanumeric() {
        return None;
    }
    OPERATORS.into_iter().find(|(operator, _)| cursor.text[cursor.at..].starts_with(operator))
}

/// Reads one expression and leaves the cursor after it.
pub fn evaluate(cursor: &mut Cursor, symbols: &dyn Symbols) -> Result<Value, Refusal> {
    Evaluator { cursor, symbols, depth: 0 }.binary(1)
}

/// Reads an expression with no binary operator outside brackets, as between the bars of `|x|`.
pub(crate) fn evaluate_term(cursor: &mut Cursor, symbols: &dyn Symbols) -> Result<Value, Refusal> {
    Evaluator { cursor, symbols, depth: 0 }.term()
}

/// Reads an expression that must come to a plain number.
pub fn evaluate_number(cursor: &mut Cursor, symbols: &dyn Symbols) -> Result<i64, Refusal> {
    let start = cursor.start();
    let line = cursor.text.as_bytes();
    if let Some((number, end)) = plain_arg::number(line, start)
        && matches!(line.get(end), None | Some(b',' | b']' | b')' | b':'))
    {
        cursor.at = end;
        return Ok(number);
    }
    plain_number(evaluate(cursor, symbols)?, start..cursor.at)
}

pub(crate) fn plain_number(value: Value, span: Range<usize>) -> Result<i64, Refusal> {
    if value.labels == 0 && !value.is_relocated {
        return Ok(value.number);
    }
    Err(Diagnostic::new(Code::Relocation, span, "this is an address, which only a linker or loader can fill in")
        .with_help("use the distance between two labels, such as `target - start`"))
}

pub(crate) fn undefined_symbol(name: &str, span: Range<usize>) -> Refusal {
    let help = match name.strip_prefix(".option.machine_version_") {
        Some("major") => "for HSA it is `.amdgcn.gfx_generation_number`".to_owned(),
        Some(part @ ("minor" | "stepping")) => format!("for HSA it is `.amdgcn.gfx_generation_{part}`"),
        _ => format!("define it as a label or with `.set {name:.80}, VALUE`"),
    };
    Diagnostic::new(Code::UndefinedSymbol, span, format!("`{name:.80}` is not defined")).with_help(help)
}

/// Reads `12`, `0x1f`, `0b101`, `017` or `0ffh`, and passes over C's suffixes, as in `5UL`.
fn integer(word: &str) -> Option<i64> {
    let word =
        [['l', 'L'], ['l', 'L'], ['u', 'U']].iter().fold(word, |word, last| word.strip_suffix(last).unwrap_or(word));
    let (digits, radix) = match word.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&word[2..], 16),
        [.., b'h' | b'H'] => (&word[..word.len() - 1], 16),
        [b'0', b'b' | b'B', ..] => (&word[2..], 2),
        [b'0', _, ..] => (word, 8),
        _ => (word, 10),
    };
    u64::from_str_radix(digits, radix).ok().map(|number| number as i64)
}

struct Evaluator<'c, 'a> {
    cursor: &'c mut Cursor<'a>,
    symbols: &'c dyn Symbols,
    depth: usize,
}

impl Evaluator<'_, '_> {
    fn binary(&mut self, weakest: u8) -> Result<Value, Refusal> {
        let start = self.cursor.start();
        let mut left = self.term()?;
        while let Some((operator, precedence)) = next_operator(*self.cursor).filter(|&(_, found)| found >= weakest) {
            self.cursor.at = self.cursor.start() + operator.len();
            let right = self.binary(precedence + 1)?;
            left = apply(operator, left, right)
                .map_err(|(code, why)| Diagnostic::new(code, start..self.cursor.at, why))?;
        }
        Ok(left)
    }

    fn term(&mut self) -> Result<Value, Refusal> {
        let (first, start) = (self.cursor.peek(), self.cursor.at);
        if first.is_ascii_digit() {
            let word = self.cursor.word();
            // `1f` and `1b` are the next and the last label `1:`.
            return integer(word).map(Value::constant).or_else(|| self.symbols.lookup(word)).ok_or_else(|| {
                Diagnostic::new(
                    Code::BadExpression,
                    start..self.cursor.at,
                    format!("`{word}` is not an integer of at most 64 bits"),
                )
            });
        }
        self.depth += 1;
        if self.depth > EXPRESSION_DEPTH {
            let message = format!("the expression nests more than {EXPRESSION_DEPTH} deep");
            return Err(Diagnostic::new(Code::LimitExceeded, self.cursor.next_span(), message));
        }
        let value = match first {
            b'(' => {
                self.cursor.at += 1;
                let value = self.binary(1)?;
                self.cursor.expect(b')')?;
                value
            }
            b'+' | b'-' | b'~' | b'!' => {
                self.cursor.at += 1;
                let value = self.term()?;
                match first {
                    b'+' => value,
                    b'-' if !value.is_relocated => {
                        Value { number: value.number.wrapping_neg(), labels: -value.labels, ..value }
                    }
                    b'-' | b'~' => Value { number: !plain_number(value, start..self.cursor.at)?, ..value },
                    _ => Value { number: i64::from(plain_number(value, start..self.cursor.at)? == 0), ..value },
                }
            }
            b'\'' if self.cursor.byte(1).is_ascii() && self.cursor.byte(2) == b'\'' => {
                let character = self.cursor.byte(1);
                self.cursor.at += 3;
                Value::constant(character.into())
            }
            _ if starts_name(first) => self.symbol_or_function()?,
            _ => return Err(self.cursor.expected("a number, a symbol or `(`")),
        };
        self.depth -= 1;
        Ok(value)
    }

    fn symbol_or_function(&mut self) -> Result<Value, Refusal> {
        let start = self.cursor.at;
        let name = self.cursor.word();
        if self.cursor.byte(0) == b'@' {
            let symbol = start..self.cursor.at;
            if FixupKind::read(self.cursor).is_some_and(|kind| self.symbols.relocate(symbol, kind)) {
                return Ok(Value { late: true, is_relocated: true, ..Value::default() });
            }
            let text = &self.cursor.text[start..self.cursor.at];
            return Err(Diagnostic::new(
                Code::Relocation,
                start..self.cursor.at,
                format!("`{text}` needs a linker to fill it in"),
            )
            .with_help("put the number in its place, or assemble and link this file with clang"));
        }
        if !is_function(name) || !self.cursor.eat(b'(') {
            return self.symbols.lookup(name).ok_or_else(|| undefined_symbol(name, start..self.cursor.at));
        }
        let (mut arguments, mut late) = (Vec::new(), false);
        while arguments.is_empty() || self.cursor.eat(b',') {
            let argument = self.binary(1)?;
            late |= argument.late;
            arguments.push(plain_number(argument, start..self.cursor.at)?);
        }
        self.cursor.expect(b')')?;
        let misuse = || {
            Diagnostic::new(
                Code::BadExpression,
                start..self.cursor.at,
                format!("`{name}` cannot take these arguments here"),
            )
        };
        Ok(Value { late, ..Value::constant(call(name, &arguments, self.symbols.gfx()).ok_or_else(misuse)?) })
    }
}

/// The functions that AMDGPU assembly adds to expressions. Compilers write the last three in descriptors.
pub(crate) fn is_function(name: &str) -> bool {
    matches!(name, "max" | "min" | "or" | "alignto" | "totalnumvgprs" | "extrasgprs" | "instprefsize")
}

fn call(name: &str, arguments: &[i64], gfx: Option<Gfx>) -> Option<i64> {
    const PREFETCH_UNIT: u64 = 128;
    let aligned =
        |value: i64, step: i64| (value as u64).checked_next_multiple_of(step as u64).map_or(value, |next| next as i64);
    Some(match (name, arguments) {
        ("max", _) => *arguments.iter().max()?,
        ("min", _) => *arguments.iter().min()?,
        ("or", _) => arguments.iter().fold(0, |all, next| all | next),
        ("alignto", &[value, step]) => aligned(value, step),
        ("totalnumvgprs", &[agprs, vgprs]) if gfx?.has_one_vector_file() && agprs > 0 => {
            aligned(vgprs, 4).wrapping_add(agprs)
        }
        ("totalnumvgprs", &[agprs, vgprs]) => agprs.max(vgprs),
        ("extrasgprs", &[vcc, flat_scratch, xnack]) => {
            extra_sgprs(gfx?, vcc != 0, flat_scratch != 0, xnack != 0).into()
        }
        ("instprefsize", &[bytes]) => {
            (bytes as u64).div_ceil(PREFETCH_UNIT).min(if gfx? < Gfx::GFX12 { 63 } else { 255 }) as i64
        }
        _ => return None,
    })
}

fn sum(left: Value, right: Value, sign: i32) -> Result<Value, (Code, &'static str)> {
    let (labels, is_relocated) =
        (left.labels.saturating_add(sign * right.labels), left.is_relocated || right.is_relocated);
    if is_relocated && (labels != 0 || right.is_relocated && (left.is_relocated || sign < 0)) {
        return Err((Code::Relocation, "only a number can be added to what a linker fills in"));
    }
    if left.labels != 0 && right.labels != 0 && left.section != right.section {
        return Err((Code::Relocation, "these labels are in different sections, so only a linker knows how far apart"));
    }
    let number = left.number.wrapping_add(right.number.wrapping_mul(sign.into()));
    let section = if left.labels != 0 { left.section } else { right.section };
    Ok(Value { number, labels, late: left.late || right.late, section, is_relocated })
}

fn apply(operator: &str, left: Value, right: Value) -> Result<Value, (Code, &'static str)> {
    let (a, b, bad) = (left.number, right.number, |why| Err((Code::BadExpression, why)));
    // A comparison that holds gives all ones.
    let truth = |holds: bool| -i64::from(holds);
    let number = match operator {
        "+" => return sum(left, right, 1),
        "-" => return sum(left, right, -1),
        _ if [left, right].iter().any(|it| it.labels != 0 || it.is_relocated) => {
            return bad("an address can only be added or subtracted");
        }
        "/" | "%" if b == 0 => return bad("division by zero"),
        "<<" | ">>" if !(0..64).contains(&b) => return bad("a shift must be by 0 to 63 bits"),
        "*" => a.wrapping_mul(b),
        "/" => a.wrapping_div(b),
        "%" => a.wrapping_rem(b),
        "<<" => a << b,
        ">>" => (a as u64 >> b) as i64,
        "|" => a | b,
        "!" => a | !b,
        "^" => a ^ b,
        "&" => a & b,
        "||" => i64::from(a != 0 || b != 0),
        "&&" => i64::from(a != 0 && b != 0),
        "==" => truth(a == b),
        "<" => truth(a < b),
        "<=" => truth(a <= b),
        ">" => truth(a > b),
        ">=" => truth(a >= b),
        _ => truth(a != b),
    };
    Ok(Value { late: left.late || right.late, ..Value::constant(number) })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn number(text: &str) -> Result<i64, &'static str> {
        evaluate_number(&mut Cursor::new(text), &NoSymbols).map_err(|refusal| refusal.code())
    }

    #[test]
    fn precedence_is_the_assemblers_and_not_that_of_c() {
        assert_eq!(number("1 + 2 << 3"), Ok(17));
        assert_eq!(number("2 + 1 | 4"), Ok(7));
        assert_eq!(number("5UL + 1L + 0x10ull + min(2u, 3)"), Ok(24));
        assert_eq!(number("-(2 < 3) + max(1, 0x10, 0b11) + 010 + 0ffh"), Ok(280));
    }

    #[test]
    fn faults_have_their_own_codes() {
        assert_eq!(number("1 / 0"), Err("bad-expression"));
        assert_eq!(number("99999999999999999999"), Err("bad-expression"));
        assert_eq!(number("size + 1"), Err("undefined-symbol"));
        assert_eq!(number("table@rel32@lo + 4"), Err("relocation"));
        assert_eq!(number(&"(".repeat(100_000)), Err("limit-exceeded"));
    }
}
