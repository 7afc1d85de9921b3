//! Each statement as it was assembled and where it was written, for tools that rewrite a program.

use std::ops::Range;

use super::sections::Place;
use super::symbols::names_in;
use super::{Assembler, FixupKind, Program};
use crate::amdgpu::syntax::expr::{Symbols, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    Instruction,
    /// Data among the code.
    Data,
    Target,
    Descriptor,
    DescriptorField,
    /// A line of metadata that depends on the GPU.
    Metadata,
    /// With the position of its file in [`Program::files`].
    Include(u16),
    /// Any directive, a macro's call or a line that was refused. An assignment has the values that it leaves.
    Other,
}

/// Which [`Program::statements`] are wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kept {
    None,
    /// All but those of [`Role::Other`].
    WithRoles,
    All,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Statement {
    pub role: Role,
    /// After macros have put in their arguments, and without labels or comments.
    pub text: Box<str>,
    /// The position in [`Program::files`] and the line at which its own text stands, as in a macro's body.
    pub written: (u16, u32),
    /// The line of the program that led to it.
    pub line: u32,
    code: Option<(Place, usize)>,
    /// What the symbols in its text stood for.
    values: Vec<(Box<str>, Value)>,
    here: Option<Value>,
}

impl Symbols for Statement {
    fn lookup(&self, name: &str) -> Option<Value> {
        self.values
            .iter()
            .find(|(known, _)| **known == *name)
            .map(|&(_, value)| value)
            .or(self.here.filter(|_| name == "."))
    }

    fn relocate(&self, _: Range<usize>, _: FixupKind) -> bool {
        true
    }
}

impl Statement {
    /// Of a symbol in its text that is a plain number, and no place in the code.
    pub fn value_of(&self, name: &str) -> Option<i64> {
        self.lookup(name).filter(|value| value.labels == 0).map(|value| value.number)
    }

    /// Whether its bytes may change with the places of labels, or are left to a linker.
    pub fn depends_on_labels(&self) -> bool {
        self.values.iter().any(|it| it.1.labels != 0) || self.text.contains('@')
    }
}

impl Program {
    /// Where a statement's bytes lie in [`Program::bytes`].
    pub fn range_of(&self, statement: &Statement) -> Option<Range<usize>> {
        let (place, length) = statement.code?;
        let start = self.sections.get(usize::from(place.section))?.range.start + place.offset;
        Some(start..start + length)
    }
}

impl Assembler<'_> {
    /// `code` is where its bytes start, which end here.
    #[inline(always)]
    pub(super) fn record(&mut self, role: Role, line: &str, start: usize, code: Option<Place>) {
        if self.allowance.keeps_statements != Kept::None {
            let text = line[start..].trim();
            self.statement_scopes.push(self.symbols.capture(text, code));
            self.program.statements.push(Statement {
                role,
                text: text.into(),
                written: (self.site.written_in, self.site.line),
                line: self.site.program_line(),
                code: code.map(|place| (place, self.sections.bytes.len() - place.offset)),
                values: Vec::new(),
                here: None,
            });
        }
    }

    pub(super) fn record_other(&mut self, line: &str) {
        if self.allowance.keeps_statements == Kept::All {
            self.record(Role::Other, line, 0, None);
        }
    }

    pub(super) fn finish_statements(&mut self) {
        for (statement, captured) in self.program.statements.iter_mut().zip(std::mem::take(&mut self.statement_scopes))
        {
            let scope = self.symbols.then(&captured);
            statement.here = scope.value(".").ok();
            statement.values =
                names_in(&statement.text).filter_map(|name| Some((name.into(), scope.value(name).ok()?))).collect();
        }
    }
}
