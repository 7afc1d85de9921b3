//! From a symbol's nodes to its name, within a budget.

use super::{Id, Node};
use crate::limits::DEMANGLED_DEPTH;

/// `None` if the name is longer than `most_bytes`.
pub(super) fn name(nodes: &[Node], root: Id, most_bytes: usize) -> Option<String> {
    let (out, steps) = (String::new(), 4 * most_bytes);
    let mut printer =
        Printer { nodes, out, most_bytes, steps, depth: 0, scopes: Vec::new(), pack: None, in_lambda: false };
    printer.node(root)?;
    Some(printer.out)
}

struct Printer<'n, 'a> {
    nodes: &'n [Node<'a>],
    out: String,
    most_bytes: usize,
    /// Those that are left. Empty packs take steps and write nothing.
    steps: usize,
    depth: usize,
    /// The template arguments of the functions that are being written, innermost last.
    scopes: Vec<&'n [Id]>,
    /// In an expansion: the item to write, and how many there are, once a pack has been met.
    pack: Option<(usize, Option<usize>)>,
    in_lambda: bool,
}

impl Printer<'_, '_> {
    fn text(&mut self, text: &str) -> Option<()> {
        (self.out.len() + text.len() <= self.most_bytes).then(|| self.out.push_str(text))
    }

    fn node(&mut self, id: Id) -> Option<()> {
        self.declare(id, "")
    }

    fn apart(&mut self, id: Id) -> Option<String> {
        let start = self.out.len();
        self.node(id).map(|()| self.out.split_off(start))
    }

    /// Writes an item of the list that began at `start`, unless it comes to nothing.
    fn item(&mut self, start: usize, id: Id) -> Option<()> {
        let before = self.out.len();
        self.text(if before > start { ", " } else { "" })?;
        let after = self.out.len();
        self.node(id).map(|()| self.out.truncate(if self.out.len() == after { before } else { usize::MAX }))
    }

    /// A type around its declarator, as C has it: `*` and `void ()` give `void (*)()`.
    fn declare(&mut self, id: Id, declarator: &str) -> Option<()> {
        self.steps = self.steps.checked_sub(1 + declarator.len() / 16)?;
        self.depth = Some(self.depth + 1).filter(|&depth| depth <= 2 * DEMANGLED_DEPTH)?;
        let bracketed = || if declarator.is_empty() { String::new() } else { format!("({})", declarator.trim_start()) };
        match self.nodes[id] {
            // A reference to a reference is one reference.
            Node::Modified(inner, "&&") if declarator.starts_with('&') => self.declare(inner, declarator),
            Node::Modified(inner, "&") => self.declare(inner, &format!("&{}", declarator.trim_start_matches('&'))),
            Node::Modified(inner, sign) => self.declare(inner, &format!("{sign}{declarator}")),
            Node::Member(class, member) => {
                self.apart(class).and_then(|class| self.declare(member, &format!(" {class}::*{declarator}")))
            }
            Node::Array(size, element) => {
                let before = if declarator.ends_with(']') || declarator.is_empty() {
                    format!(" {}", declarator.trim_start())
                } else {
                    format!(" {} ", bracketed())
                };
                self.apart(size).and_then(|size| self.declare(element, &format!("{before}[{size}]")))
            }
            Node::Function { name, result, parameters, ref qualifiers } => {
                let own = name.map_or(Some(bracketed()), |name| self.apart(name))?;
                let last = name.map(|id| if let Node::Scoped(_, last) = self.nodes[id] { last } else { id });
                let outer = (self.scopes.len(), self.in_lambda);
                if let Some(Node::Template(_, list)) = last.map(|id| &self.nodes[id])
                    && let Node::List(arguments) = &self.nodes[*list]
                {
                    self.scopes.push(arguments);
                    self.in_lambda = false;
                }
                let own = format!("{own}({}){qualifiers}", self.apart(parameters)?);
                match result {
                    Some(result) => self.declare(result, &format!(" {own}"))?,
                    None => self.text(&own)?,
                }
                self.scopes.truncate(outer.0);
                self.in_lambda = outer.1;
                Some(())
            }
            Node::Parameter(index) if self.in_lambda => self.text(&format!("auto:{}{declarator}", index + 1)),
            Node::Parameter(index) => {
                // An argument was written outside its own function.
                let (arguments, pack) = (self.scopes.pop()?, self.pack.take());
                let (mut argument, mut after) = (Some(*arguments.get(index)?), pack);
                if let (Node::Pack(items), Some((item, _))) = (&self.nodes[arguments[index]], pack) {
                    (argument, after) = (items.get(item).copied(), Some((item, Some(items.len()))));
                }
                argument.map_or(Some(()), |argument| self.declare(argument, declarator))?;
                self.scopes.push(arguments);
                self.pack = after;
                Some(())
            }
            _ => self.plain(id).and_then(|()| self.text(declarator)),
        }?;
        self.depth -= 1;
        Some(())
    }

    fn plain(&mut self, id: Id) -> Option<()> {
        let start = self.out.len();
        match self.nodes[id] {
            Node::Text(text) => self.text(text),
            Node::Count(count) => self.text(&count.to_string()),
            Node::Joined(ref parts) => parts.iter().try_for_each(|&part| self.node(part)),
            Node::List(ref items) | Node::Pack(ref items) => items.iter().try_for_each(|&item| self.item(start, item)),
            Node::Scoped(scope, name) => self.node(scope).and_then(|()| self.text("::")).and_then(|()| self.node(name)),
            Node::Tagged(name, tag) => self.node(name).and_then(|()| self.text(&format!("[abi:{tag}]"))),
            Node::Template(name, arguments) => {
                self.node(name)?;
                self.text(if self.out.ends_with('<') { " <" } else { "<" })?;
                self.node(arguments)?;
                self.text(if self.out.ends_with('>') { " >" } else { ">" })
            }
            Node::Structor(mark, mut class) => {
                while let (Node::Scoped(_, inner) | Node::Template(inner, _) | Node::Tagged(inner, _), "" | "~") =
                    (&self.nodes[class], mark)
                {
                    (class, self.steps) = (*inner, self.steps.checked_sub(1)?);
                }
                self.text(mark).and_then(|()| self.node(class))
            }
            Node::Lambda(parameters) => {
                let outer = std::mem::replace(&mut self.in_lambda, true);
                self.node(parameters).map(|()| self.in_lambda = outer)
            }
            Node::Expansion(pattern) => {
                let outer = self.pack.replace((0, None));
                self.node(pattern)?;
                match self.pack?.1 {
                    None => self.text("...")?,
                    Some(0) => self.out.truncate(start),
                    Some(count) => {
                        (1..count).try_for_each(|item| (self.pack = Some((item, None)), self.item(start, pattern)).1)?
                    }
                }
                self.pack = outer;
                Some(())
            }
            _ => self.node(id),
        }
    }
}
