//! `.macro`: definitions, arguments and substitution.

use std::borrow::Cow;
use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;

use super::advice::suggesting;
use super::blocks::take_rest;
use super::text::{self, Lines};
use super::{Assembler, Flow, Outcome};
use crate::amdgpu::syntax::cursor::{Cursor, continues_name};
use crate::diagnostic::{Code, Diagnostic, Refusal};
use crate::limits::MACRO_PARAMETERS;

pub(super) struct Macro {
    /// ``macro `name` ``, for messages.
    title: Rc<str>,
    parameters: Vec<Parameter>,
    body: Box<str>,
    file: u16,
    first_line: u32,
    calls: Cell<usize>,
}

struct Parameter {
    name: Box<str>,
    default: String,
    is_required: bool,
    takes_the_rest: bool,
}

fn misuse(span: Range<usize>, message: String) -> Refusal {
    Diagnostic::new(Code::Macro, span, message)
}

impl Assembler<'_> {
    pub(super) fn define_macro(&mut self, span: Range<usize>, cursor: &mut Cursor, lines: &mut Lines) -> Outcome {
        let (body, first_line) = (lines.block(&[".macro"], &[".endm", ".endmacro"]))
            .ok_or_else(|| misuse(span.clone(), "this `.macro` has no `.endm`".into()))?;
        let name_span = cursor.next_span();
        let name = cursor.name().ok_or_else(|| cursor.expected("the macro's name"))?;
        if self.macros.contains_key(name) {
            let refusal =
                Diagnostic::new(Code::Redefined, name_span, format!("the macro `{name:.80}` is already defined"));
            return Err(refusal.with_help(format!("remove the first with `.purgem {name:.80}`")));
        }
        let mut parameters: Vec<Parameter> = Vec::new();
        cursor.eat(b',');
        while !cursor.is_done() {
            let span = cursor.next_span();
            let name = cursor.name().ok_or_else(|| cursor.expected("a parameter's name"))?;
            let qualifier = if cursor.eat(b':') { cursor.word() } else { "" };
            let fault = if parameters.iter().any(|earlier| *earlier.name == *name) {
                format!("there are two parameters named `{name:.80}`")
            } else if parameters.last().is_some_and(|last| last.takes_the_rest) {
                "no parameter can follow one that is `:vararg`".into()
            } else if !matches!(qualifier, "" | "req" | "vararg") {
                "a parameter can be `:req` or `:vararg`".into()
            } else if parameters.len() == MACRO_PARAMETERS {
                format!("a macro has at most {MACRO_PARAMETERS} parameters")
            } else {
                String::new()
            };
            if !fault.is_empty() {
                return Err(misuse(span, fault));
            }
            let default = if cursor.eat(b'=') { self.argument(cursor)? } else { String::new() };
            let (is_required, takes_the_rest) = (qualifier == "req", qualifier == "vararg");
            parameters.push(Parameter { name: name.into(), default, is_required, takes_the_rest });
            cursor.eat(b',');
        }
        let title = format!("macro `{name:.80}`").into();
        self.macros.insert(
            name.into(),
            Rc::new(Macro {
                title,
                parameters,
                body: body.into(),
                file: self.site.written_in,
                first_line,
                calls: Cell::new(0),
            }),
        );
        Ok(())
    }

    pub(super) fn call(&mut self, called: &Macro, span: Range<usize>, cursor: &mut Cursor) -> Outcome {
        let Macro { title, parameters, .. } = called;
        let position_of = |name: &str| parameters.iter().position(|parameter| *parameter.name == *name);
        let mut arguments = vec![String::new(); parameters.len()];
        let mut next = 0;
        while !cursor.is_done() {
            let (start, mut ahead) = (cursor.at, *cursor);
            if let Some(name) = ahead.name().filter(|_| ahead.eat(b'=') && ahead.byte(0) != b'=') {
                let unknown = || {
                    let refusal = misuse(start..start + name.len(), format!("{title} has no parameter `{name:.80}`"));
                    suggesting(refusal, name, parameters.iter().map(|parameter| &*parameter.name))
                };
                (next, *cursor) = (position_of(name).ok_or_else(unknown)?, ahead);
            }
            let surplus =
                || misuse(start..cursor.text.trim_end().len(), format!("{title} takes {} arguments", parameters.len()));
            let takes_the_rest = parameters.get(next).ok_or_else(surplus)?.takes_the_rest;
            arguments[next] = if takes_the_rest { take_rest(cursor).into() } else { self.argument(cursor)? };
            next += 1;
            cursor.eat(b',');
        }
        if let Some((missing, _)) =
            parameters.iter().zip(&arguments).find(|(p, given)| p.is_required && given.is_empty())
        {
            return Err(misuse(span, format!("{title} needs a value for `{}`", missing.name)));
        }
        let find = |name: &str| {
            position_of(name).map(|index| {
                if arguments[index].is_empty() { &parameters[index].default } else { &arguments[index] }.as_str()
            })
        };
        let turn = called.calls.replace(called.calls.get() + 1);
        let substitution =
            Substitution { find: &find, calls: Some(self.macro_calls), turn, bare: self.alternate_macros };
        let text = substitute(&called.body, &substitution, self.allowance.expansion_bytes);
        self.macro_calls += 1;
        self.expand(text.len().max(called.body.len()) + parameters.len(), span, |this| {
            this.site.enter_macro(title.clone(), called.file);
            this.run(&text, called.first_line);
        })?;
        self.end_of_macro();
        Ok(())
    }

    pub(super) fn end_of_macro(&mut self) {
        if self.flow == Flow::ExitMacro {
            self.flow = Flow::Go;
        }
    }

    /// One argument. It ends at a comma, or at a space that no operator follows, outside parentheses.
    pub(super) fn argument(&self, cursor: &mut Cursor) -> Outcome<String> {
        let (start, text) = (cursor.start(), cursor.text);
        if self.alternate_macros && cursor.eat(b'%') {
            return Ok(self.number(cursor)?.to_string());
        }
        if self.alternate_macros
            && let Some((inside, _)) = text[start..].strip_prefix('<').and_then(|rest| rest.split_once('>'))
        {
            cursor.at += inside.len() + 2;
            return Ok(inside.into());
        }
        let (mut value, mut depth) = (String::new(), 0usize);
        while let Some(next) = text[cursor.at..].chars().next() {
            match next {
                ',' if depth == 0 => break,
                ' ' | '\t' | '\r' | '\u{a0}' if depth == 0 => {
                    let rest = &text[cursor.start()..];
                    let Some(operator) = leading_operator(rest) else { break };
                    value.push_str(operator);
                    cursor.at += operator.len();
                    cursor.peek();
                    continue;
                }
                '"' => {
                    let end = text::string_end(text.as_bytes(), cursor.at).ok_or_else(|| {
                        misuse(cursor.at..text.len(), "this argument has a `\"` that is never closed".into())
                    })?;
                    value.push_str(&text[cursor.at + 1..end - 1]);
                    cursor.at = end;
                    continue;
                }
                '(' => depth += 1,
                ')' => depth = depth.saturating_sub(1),
                _ => {}
            }
            value.push(next);
            cursor.at += next.len_utf8();
        }
        if depth > 0 {
            return Err(misuse(start..cursor.at, "this argument has a `(` without a `)`".into()));
        }
        Ok(value)
    }
}

fn leading_operator(text: &str) -> Option<&str> {
    let doubled =
        ["||", "&&", "==", "!=", "<=", ">=", "<<", ">>", "<>"].into_iter().find(|operator| text.starts_with(operator));
    doubled.or_else(|| text.starts_with(['+', '-', '~', '/', '*', '|', '^', '&', '!', '<', '>']).then(|| &text[..1]))
}

pub(super) struct Substitution<'a, 'v> {
    pub find: &'a dyn Fn(&str) -> Option<&'v str>,
    /// `\@`: how many macros have been called.
    pub calls: Option<usize>,
    /// `\+`: how often this body has been expanded.
    pub turn: usize,
    /// After `.altmacro`, parameters need no backslash.
    pub bare: bool,
}

/// A body with its parameters replaced. It stops once it is longer than `most`.
pub(super) fn substitute<'b>(body: &'b str, with: &Substitution, most: usize) -> Cow<'b, str> {
    if !with.bare && !body.contains('\\') {
        return Cow::Borrowed(body);
    }
    let (mut out, mut rest) = (String::with_capacity(body.len()), body);
    let name_length = |text: &str| text.bytes().take_while(|&c| continues_name(c)).count();
    while out.len() <= most {
        let Some(at) = rest.bytes().position(|c| c == b'\\' || with.bare && continues_name(c)) else { break };
        out.push_str(&rest[..at]);
        rest = &rest[at..];
        let used = match (rest.as_bytes(), with.calls) {
            ([b'\\', b'+', ..], _) => {
                out.push_str(&with.turn.to_string());
                2
            }
            ([b'\\', b'@', ..], Some(calls)) => {
                out.push_str(&calls.to_string());
                2
            }
            // It only ends a parameter's name. A `.rept` has none, and leaves it for the macro or `.irp` inside.
            ([b'\\', b'(', b')', ..], Some(_)) => 3,
            _ => {
                let start = usize::from(rest.starts_with('\\'));
                let end = start + name_length(&rest[start..]);
                let value = (with.find)(&rest[start..end]);
                out.push_str(value.unwrap_or(&rest[..end]));
                end + usize::from(with.bare && value.is_some() && rest[end..].starts_with('&'))
            }
        };
        rest = &rest[used..];
    }
    out.push_str(rest);
    Cow::Owned(out)
}
