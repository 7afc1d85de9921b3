//! What a statement's symbols stood for.

use super::Statement;
use crate::amdgpu::syntax::expr::Symbols;

impl Statement {
    /// Of a symbol in its text that is a plain number, and no place in the code.
    pub fn value_of(&self, name: &str) -> Option<i64> {
        self.lookup(name).filter(|value| value.labels == 0).map(|value| value.number)
    }
}
