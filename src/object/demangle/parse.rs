//! From a symbol to its nodes, without ever going back. Each function reads the production that it is named after.

use super::{Id, Node};
use crate::limits::DEMANGLED_DEPTH;

/// The types of one letter, from `a`.
const BUILT_IN: &str = "signed char,bool,char,double,long double,float,__float128,unsigned char,int,unsigned int,,long,\
    unsigned long,__int128,unsigned __int128,,,,short,unsigned short,,void,wchar_t,long long,unsigned long long,...";
const AFTER_D: [(&str, &str); 13] = [
    ("Dh", "half"),
    ("DF16_", "_Float16"),
    ("DF16b", "std::bfloat16_t"),
    ("DF32_", "_Float32"),
    ("DF64_", "_Float64"),
    ("DF128_", "_Float128"),
    ("Dn", "std::nullptr_t"),
    ("Di", "char32_t"),
    ("Ds", "char16_t"),
    ("Du", "char8_t"),
    ("Da", "auto"),
    ("Dc", "decltype(auto)"),
    ("Dd", "decimal64"),
];
const ABBREVIATIONS: [(&str, &str); 6] = [
    ("Sa", "allocator"),
    ("Sb", "basic_string"),
    ("Ss", "string"),
    ("Si", "istream"),
    ("So", "ostream"),
    ("Sd", "iostream"),
];
/// Each operator's two letters and its sign.
const UNARY: &str = "ps+ ng- ad& de* co~ nt! pp++ mm--";
const BINARY: &str = "pl+ mi- ml* dv/ rm% an& or| eo^ aS= pL+= mI-= mL*= dV/= rM%= aN&= oR|= eO^= ls<< rs>> lS<<= rS>>= \
    eq== ne!= lt< gt> le<= ge>= ss<=> aa&& oo|| cm, pm->* ds.*";
const OTHER: &str = "cl() ix[] pt-> nwnew nanew[] dldelete dadelete[]";

pub(super) fn symbol(rest: &str) -> Option<(Vec<Node<'_>>, Id)> {
    let mut parser = Parser { rest, nodes: Vec::with_capacity(rest.len() / 2), seen: Vec::new(), depth: 0 };
    let mut root = parser.encoding()?;
    if !parser.rest.is_empty() {
        let suffix = parser.text(Some(parser.rest).filter(|rest| rest.starts_with('.'))?);
        root = parser.fill("% [clone %]", &[root, suffix]);
    }
    Some((parser.nodes, root))
}

struct Parser<'a> {
    rest: &'a str,
    nodes: Vec<Node<'a>>,
    /// What `S_`, `S0_` and so on refer to.
    seen: Vec<Id>,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn eat(&mut self, start: &str) -> bool {
        self.rest.strip_prefix(start).map(|rest| self.rest = rest).is_some()
    }

    fn ended<T>(&mut self, value: T, end: &str) -> Option<T> {
        self.eat(end).then_some(value)
    }

    fn take(&mut self, length: usize) -> Option<&'a str> {
        let taken;
        (taken, self.rest) = self.rest.split_at_checked(length)?;
        Some(taken)
    }

    fn take_while(&mut self, is: fn(&u8) -> bool) -> &'a str {
        self.take(self.rest.bytes().take_while(is).count()).unwrap_or_default()
    }

    /// `_` is 0, and `0_` is 1.
    fn index(&mut self, radix: u32) -> Option<usize> {
        let digits = self.take_while(u8::is_ascii_alphanumeric);
        let index = if digits.is_empty() { 0 } else { usize::from(u16::from_str_radix(digits, radix).ok()?) + 1 };
        self.ended(index, "_")
    }

    fn operator(&mut self, table: &'static str) -> Option<Id> {
        let sign = table.split(' ').find(|entry| self.eat(&entry[..2]))?;
        Some(self.text(&sign[2..]))
    }

    fn add(&mut self, node: Node<'a>) -> Id {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    fn text(&mut self, text: &'a str) -> Id {
        self.add(Node::Text(text))
    }

    /// A pattern with a part in the place of each `%`.
    fn fill(&mut self, pattern: &'static str, parts: &[Id]) -> Id {
        let pieces = pattern.split('%').enumerate();
        let pieces =
            pieces.flat_map(|(index, text)| [Some(self.text(text)), parts.get(index).copied()]).flatten().collect();
        self.add(Node::Joined(pieces))
    }

    fn wrap(&mut self, pattern: &'static str, read: fn(&mut Self) -> Option<Id>) -> Option<Id> {
        read(self).map(|part| self.fill(pattern, &[part]))
    }

    fn remember(&mut self, id: Id) -> Id {
        self.seen.push(id);
        id
    }

    fn deeper(&mut self, read: impl FnOnce(&mut Self) -> Option<Id>) -> Option<Id> {
        self.depth = Some(self.depth + 1).filter(|&depth| depth <= DEMANGLED_DEPTH)?;
        read(self).inspect(|_| self.depth -= 1)
    }

    fn until_end(&mut self, read: fn(&mut Self) -> Option<Id>) -> Option<Vec<Id>> {
        std::iter::from_fn(|| (!self.eat("E")).then(|| read(self))).collect()
    }

    fn list(&mut self, read: fn(&mut Self) -> Option<Id>) -> Option<Id> {
        self.until_end(read).map(|items| self.add(Node::List(items)))
    }

    fn encoding(&mut self) -> Option<Id> {
        let (name, qualifiers) = self.name()?;
        if self.rest.is_empty() || self.rest.starts_with(['E', '.']) {
            return Some(name);
        }
        // A template's type starts with its result, unless it is a constructor or a conversion.
        let last = |id: Id| if let Node::Scoped(_, last) = self.nodes[id] { last } else { id };
        let has_result = matches!(self.nodes[last(name)], Node::Template(of, _) if !matches!(self.nodes[last(of)], Node::Structor(..)));
        let result = if has_result { Some(self.of_type()?) } else { None };
        let parameters = self.parameters()?;
        Some(self.add(Node::Function { name: Some(name), result, parameters, qualifiers }))
    }

    fn parameters(&mut self) -> Option<Id> {
        let is_end = |rest: &str| rest.is_empty() || ["E", ".", "RE", "OE"].iter().any(|end| rest.starts_with(end));
        self.rest = self.rest.strip_prefix('v').filter(|rest| is_end(rest)).unwrap_or(self.rest);
        let types = std::iter::from_fn(|| (!is_end(self.rest)).then(|| self.of_type())).collect::<Option<_>>()?;
        Some(self.add(Node::List(types)))
    }

    fn qualifiers(&mut self) -> Vec<&'static str> {
        let all = [("r", " restrict"), ("V", " volatile"), ("K", " const")];
        all.into_iter().filter(|(mark, _)| self.eat(mark)).map(|(_, word)| word).collect()
    }

    fn reference(&mut self) -> &'static str {
        [("R", " &"), ("O", " &&")].into_iter().find(|(mark, _)| self.eat(mark)).map_or("", |(_, sign)| sign)
    }

    /// With the qualifiers of a member function.
    fn name(&mut self) -> Option<(Id, String)> {
        if self.eat("Z") {
            let (function, mut qualifiers) =
                (self.deeper(Self::encoding).and_then(|id| self.ended(id, "E"))?, String::new());
            let entity = self.deeper(|this| this.name().map(|(name, own)| (name, qualifiers = own).0))?;
            // The number that tells locals of one name apart is not shown.
            match self.rest.as_bytes() {
                [b'_', b'0'..=b'9', ..] => self.take(2).map(drop)?,
                _ if self.eat("__") => self.index(10).map(drop)?,
                _ => {}
            }
            return Some((self.add(Node::Scoped(function, entity)), qualifiers));
        }
        let is_nested = self.eat("N");
        let qualifiers = if is_nested {
            self.qualifiers().into_iter().rev().collect::<String>() + self.reference()
        } else {
            String::new()
        };
        let mut name = if self.eat("St") {
            let (std, own) = (self.text("std"), self.unqualified_name(None)?);
            self.add(Node::Scoped(std, own))
        } else if self.rest.starts_with('S') {
            let known = self.substitution()?;
            self.next_part(known)?
        } else if self.rest.starts_with('T') || self.rest.starts_with("Dt") || self.rest.starts_with("DT") {
            let scope = self.of_type()?;
            self.next_part(scope)?
        } else {
            self.unqualified_name(None)?
        };
        while if is_nested {
            !self.eat("E")
        } else {
            self.rest.starts_with('I') && !matches!(self.nodes[name], Node::Template(..))
        } {
            self.remember(name);
            name = self.next_part(name)?;
        }
        Some((name, qualifiers))
    }

    fn next_part(&mut self, scope: Id) -> Option<Id> {
        if self.rest.starts_with('I') {
            return self.with_arguments(scope);
        }
        self.eat("M");
        self.unqualified_name(Some(scope)).map(|name| self.add(Node::Scoped(scope, name)))
    }

    fn identifier(&mut self) -> Option<&'a str> {
        let length = self.take_while(u8::is_ascii_digit).parse().ok()?;
        self.take(length).map(|name| if name.starts_with("_GLOBAL__N") { "(anonymous namespace)" } else { name })
    }

    fn unqualified_name(&mut self, scope: Option<Id>) -> Option<Id> {
        self.eat("L");
        let mut name = match self.rest.as_bytes() {
            [b'0'..=b'9', ..] => self.identifier().map(|name| self.text(name))?,
            [b'C' | b'D', b'0'..=b'5', ..] => {
                let mark = if self.take(2)?.starts_with('D') { "~" } else { "" };
                self.add(Node::Structor(mark, scope?))
            }
            _ if self.eat("CI1") || self.eat("CI2") => {
                self.of_type().and(scope).map(|class| self.add(Node::Structor("", class)))?
            }
            _ if self.eat("Ut") => self.wrap("{unnamed type#%}", Self::ordinal)?,
            _ if self.eat("Ul") => {
                let parameters = self.parameters().and_then(|list| self.ended(list, "E"))?;
                let parts = [self.add(Node::Lambda(parameters)), self.ordinal()?];
                self.fill("{lambda(%)#%}", &parts)
            }
            _ if self.eat("cv") => self.of_type().map(|to| self.add(Node::Structor("operator ", to)))?,
            _ => {
                let is_word = ["nw", "na", "dl", "da"].iter().any(|code| self.rest.starts_with(code));
                let sign = [UNARY, BINARY, OTHER].into_iter().find_map(|table| self.operator(table))?;
                self.fill(if is_word { "operator %" } else { "operator%" }, &[sign])
            }
        };
        while self.eat("B") {
            name = self.identifier().map(|tag| self.add(Node::Tagged(name, tag)))?;
        }
        Some(name)
    }

    fn ordinal(&mut self) -> Option<Id> {
        self.index(10).map(|index| self.add(Node::Count(index + 1)))
    }

    fn substitution(&mut self) -> Option<Id> {
        if let Some((_, name)) = ABBREVIATIONS.into_iter().find(|(code, _)| self.eat(code)) {
            let (std, name) = (self.text("std"), self.text(name));
            return Some(self.add(Node::Scoped(std, name)));
        }
        let index = self.take(1).and_then(|_| self.index(36))?;
        self.seen.get(index).copied()
    }

    fn with_arguments(&mut self, name: Id) -> Option<Id> {
        if !self.eat("I") {
            return Some(name);
        }
        self.list(Self::argument).map(|arguments| self.add(Node::Template(name, arguments)))
    }

    fn argument(&mut self) -> Option<Id> {
        self.deeper(|this| match () {
            () if this.eat("X") => this.expression().and_then(|id| this.ended(id, "E")),
            () if this.eat("J") || this.eat("I") => {
                this.until_end(Self::argument).map(|items| this.add(Node::Pack(items)))
            }
            // Since clang 18, an argument may start with the declaration of its parameter.
            () if this.eat("Tn") => this.of_type().and_then(|_| this.argument()),
            () if this.eat("Ty") || this.eat("Tp") => this.argument(),
            () if this.rest.starts_with('L') => this.expression(),
            () => this.of_type(),
        })
    }

    fn of_type(&mut self) -> Option<Id> {
        let letter = self.rest.bytes().next()?.checked_sub(b'a');
        let built_in = letter.and_then(|index| BUILT_IN.split(',').nth(index.into())).filter(|name| !name.is_empty());
        if let Some(name) = built_in
            .inspect(|_| self.rest = &self.rest[1..])
            .or_else(|| Some(AFTER_D.iter().find(|(code, _)| self.eat(code))?.1))
        {
            return Some(self.text(name));
        }
        let whole = if self.rest.starts_with('S') && !self.rest.starts_with("St") {
            let known = self.substitution()?;
            if !self.rest.starts_with('I') {
                return Some(known);
            }
            self.with_arguments(known)?
        } else {
            self.deeper(Self::new_type)?
        };
        Some(self.remember(whole))
    }

    fn new_type(&mut self) -> Option<Id> {
        let qualifiers = self.qualifiers();
        if self.eat("F") || self.eat("DoF") {
            self.eat("Y");
            let (result, parameters) = (Some(self.of_type()?), self.parameters()?);
            let qualifiers = qualifiers.into_iter().rev().collect::<String>() + self.reference();
            return self.eat("E").then(|| self.add(Node::Function { name: None, result, parameters, qualifiers }));
        }
        let marks = [("P", "*"), ("R", "&"), ("O", "&&"), ("C", " _Complex")];
        let sign = if qualifiers.is_empty() { marks.into_iter().find(|(mark, _)| self.eat(mark)) } else { None };
        if sign.is_some() || !qualifiers.is_empty() {
            let (plain, signs) = (self.of_type()?, qualifiers.into_iter().rev().chain(sign.map(|(_, sign)| sign)));
            return Some(signs.fold(plain, |inner, sign| self.add(Node::Modified(inner, sign))));
        }
        match self.rest.as_bytes() {
            [b'U', b'0'..=b'9', ..] => {
                // An address space. With the qualifiers after it, it makes one type to refer back to.
                let space = self.take(1).and_then(|_| self.identifier()).map(|name| self.text(name))?;
                let is_qualified = self.rest.starts_with(['r', 'V', 'K']);
                let inner = if is_qualified { self.deeper(Self::new_type) } else { self.of_type() }?;
                Some(self.fill("% %", &[inner, space]))
            }
            _ if self.eat("u") => {
                self.identifier().map(|name| self.text(name)).and_then(|name| self.with_arguments(name))
            }
            _ if self.eat("A") => {
                self.size().and_then(|size| self.of_type().map(|element| self.add(Node::Array(size, element))))
            }
            _ if self.eat("Dv") => {
                self.size().and_then(|size| self.of_type().map(|element| self.fill("% __vector(%)", &[element, size])))
            }
            _ if self.eat("DB") => self.wrap("_BitInt(%)", Self::size),
            _ if self.eat("DU") => self.wrap("unsigned _BitInt(%)", Self::size),
            _ if self.eat("M") => {
                self.of_type().and_then(|class| self.of_type().map(|member| self.add(Node::Member(class, member))))
            }
            _ if self.eat("Dp") => self.of_type().map(|pattern| self.add(Node::Expansion(pattern))),
            _ if self.eat("Dt") || self.eat("DT") => {
                self.wrap("decltype (%)", Self::expression).and_then(|id| self.ended(id, "E"))
            }
            _ if self.eat("T") => {
                let parameter = self.index(10).map(|index| self.add(Node::Parameter(index)))?;
                self.seen.extend(self.rest.starts_with('I').then_some(parameter));
                self.with_arguments(parameter)
            }
            [b'N' | b'Z' | b'S' | b'0'..=b'9', ..] => self.name().map(|(name, _)| name),
            _ => None,
        }
    }

    fn size(&mut self) -> Option<Id> {
        let digits = self.take_while(u8::is_ascii_digit);
        let size =
            if digits.is_empty() && !self.rest.starts_with('_') { self.expression()? } else { self.text(digits) };
        self.ended(size, "_")
    }

    fn expression(&mut self) -> Option<Id> {
        self.deeper(|this| match () {
            () if this.eat("L_Z") => this.encoding().and_then(|id| this.ended(id, "E")),
            () if this.eat("L") => this.literal(),
            () if this.eat("T") => this.index(10).map(|index| this.add(Node::Parameter(index))),
            () if this.eat("fp") => this.wrap("{parm#%}", |this| (this.qualifiers(), this.ordinal()).1),
            () if this.eat("sp") => this.expression().map(|pattern| this.add(Node::Expansion(pattern))),
            () if this.eat("sZ") => this.wrap("sizeof...(%)", Self::expression),
            () if this.eat("st") => this.wrap("sizeof (%)", Self::of_type),
            () if this.eat("sz") => this.wrap("sizeof (%)", Self::expression),
            () if this.eat("at") => this.wrap("alignof (%)", Self::of_type),
            () if this.eat("il") => this.wrap("{%}", |this| this.list(Self::expression)),
            () if this.eat("tl") => [this.of_type()?, this.list(Self::expression)?].into_pattern(this, "%{%}"),
            () if this.eat("cl") => [this.expression()?, this.list(Self::expression)?].into_pattern(this, "%(%)"),
            () if this.eat("sc") => [this.of_type()?, this.expression()?].into_pattern(this, "static_cast<%>(%)"),
            () if this.eat("cv") => {
                [this.of_type()?, if this.eat("_") { this.list(Self::expression) } else { this.expression() }?]
                    .into_pattern(this, "(%)(%)")
            }
            () if this.eat("dt") => [this.expression()?, this.expression()?].into_pattern(this, "%.%"),
            () if this.eat("pt") => [this.expression()?, this.expression()?].into_pattern(this, "%->%"),
            () if this.eat("ix") => [this.expression()?, this.expression()?].into_pattern(this, "(%)[%]"),
            () if this.eat("qu") => {
                [this.expression()?, this.expression()?, this.expression()?].into_pattern(this, "(%)?(%) : (%)")
            }
            () if this.eat("gs") => this.wrap("::%", Self::expression),
            () if this.eat("sr") => this.unresolved_name(),
            () if this.rest.starts_with(|c: char| c.is_ascii_digit()) || this.rest.starts_with("on") => {
                this.simple_name(None)
            }
            () => match this.operator(UNARY) {
                Some(sign) => [sign, this.expression()?].into_pattern(this, "%(%)"),
                None => this
                    .operator(BINARY)
                    .and_then(|sign| [this.expression()?, sign, this.expression()?].into_pattern(this, "(%)%(%)")),
            },
        })
    }

    fn simple_name(&mut self, scope: Option<Id>) -> Option<Id> {
        self.eat("on");
        let name = self.unqualified_name(scope)?;
        let name = scope.map_or(name, |scope| self.add(Node::Scoped(scope, name)));
        self.with_arguments(name)
    }

    /// After `sr`: a type or some scopes or both, and a name in the last.
    fn unresolved_name(&mut self) -> Option<Id> {
        let has_scopes = self.eat("N") || self.rest.starts_with(|c: char| c.is_ascii_digit());
        let mut scope =
            if self.rest.starts_with(|c: char| c.is_ascii_digit()) { self.simple_name(None) } else { self.of_type() }?;
        while has_scopes && !self.eat("E") {
            scope = self.simple_name(Some(scope))?;
        }
        self.simple_name(Some(scope))
    }

    fn literal(&mut self) -> Option<Id> {
        if let Some((_, word)) = [("b0E", "false"), ("b1E", "true"), ("DnE", "nullptr"), ("Dn0E", "nullptr")]
            .into_iter()
            .find(|(code, _)| self.eat(code))
        {
            return Some(self.text(word));
        }
        let suffixes = [("i", "%"), ("j", "%u"), ("l", "%l"), ("m", "%ul"), ("x", "%ll"), ("y", "%ull")];
        let suffix = suffixes.into_iter().find(|(code, _)| self.eat(code));
        let cast = if suffix.is_none() { Some(self.of_type()?) } else { None };
        let sign = if self.eat("n") { "-%" } else { "%" };
        let digits = self.take_while(|c| matches!(c, b'0'..=b'9' | b'a'..=b'f'));
        let value = [self.text(digits)].into_pattern(self, sign).and_then(|value| self.ended(value, "E"))?;
        Some(match cast {
            Some(cast) => self.fill("(%)%", &[cast, value]),
            None => self.fill(suffix?.1, &[value]),
        })
    }
}

/// Lets the parts be read first, which borrows the parser.
trait Parts {
    fn into_pattern(self, parser: &mut Parser, pattern: &'static str) -> Option<Id>;
}

impl<const N: usize> Parts for [Id; N] {
    fn into_pattern(self, parser: &mut Parser, pattern: &'static str) -> Option<Id> {
        Some(parser.fill(pattern, &self))
    }
}
