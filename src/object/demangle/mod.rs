//! C++ symbols, as the Itanium C++ ABI mangles them, spelt as c++filt spells them.
//!
//! Demanglers that backtrack take exponential time and memory on a damaged symbol of forty bytes. This one reads each
//! byte once, and gives up on what it does not know.

mod parse;
mod print;
#[cfg(test)]
mod tests;

use crate::limits::{DEMANGLED_GROWTH, MAX_DEMANGLED_BYTES};

/// A C++ symbol as its source spells it, or `None` for any other name.
pub fn demangle(symbol: &str) -> Option<String> {
    let (nodes, root) = parse::symbol(symbol.strip_prefix("_Z").filter(|_| symbol.len() <= MAX_DEMANGLED_BYTES)?)?;
    // Back-references let a short symbol stand for an enormous name.
    print::name(&nodes, root, MAX_DEMANGLED_BYTES.min(DEMANGLED_GROWTH * symbol.len()))
}

/// A position among the nodes of one symbol.
type Id = usize;

enum Node<'a> {
    Text(&'a str),
    Count(usize),
    /// One after another.
    Joined(Vec<Id>),
    /// With commas between them.
    List(Vec<Id>),
    /// A scope and a name in it.
    Scoped(Id, Id),
    /// A name and the list of its arguments.
    Template(Id, Id),
    /// A name and its ABI tag.
    Tagged(Id, &'a str),
    /// The name of this class's constructor, after its mark.
    Structor(&'static str, Id),
    /// The list of a closure's parameters, among which a template parameter is an `auto`.
    Lambda(Id),
    Parameter(usize),
    Pack(Vec<Id>),
    Expansion(Id),
    /// A type and what follows it: `*`, ` const`.
    Modified(Id, &'static str),
    /// A class and the type of its member.
    Member(Id, Id),
    /// The size and the element.
    Array(Id, Id),
    /// A function has a name, and a function's type has none.
    Function {
        name: Option<Id>,
        result: Option<Id>,
        parameters: Id,
        qualifiers: String,
    },
}
