//! The port check of a text that is still being typed.

use isadex::amdgpu::{Diagnostic, Mode};
use isadex::analysis::Ported;

use super::code::{self, Quota};
use super::editing::fixed;
use super::{Reference, Result};

/// A source for one GPU, to be tried on another.
pub(crate) struct Porting {
    pub from: String,
    pub to: String,
    pub source: String,
}

impl Porting {
    /// The GPUs default to a common move.
    pub fn new(from: Option<&str>, to: Option<&str>, source: String) -> Self {
        let from = from.unwrap_or("gfx90a");
        let to = to.unwrap_or(if from == "gfx942" { "gfx950" } else { "gfx942" });
        Self { from: from.to_owned(), to: to.to_owned(), source }
    }

    /// What becomes of the good lines, and what is wrong with the others. It first applies the fix that is offered
    /// for the line `fix`, and gives the GPUs their own names.
    pub fn check(
        &mut self,
        reference: &Reference,
        quota: &Quota,
        mode: &Mode,
        fix: Option<usize>,
    ) -> Result<(Ported, Vec<Diagnostic>)> {
        let (from, to) = code::port_targets(reference, &self.from, &self.to, mode, &self.source)?;
        (self.from, self.to) = (from.gpu().to_owned(), to.gpu().to_owned());
        if let Some(line) = fix {
            self.source = fixed(&self.source, &quota.assemble_unlinked(&from, &self.source)?.errors, line);
        }
        let mut ported = quota.port(&from, &to, &self.source)?;
        let errors = std::mem::take(&mut ported.errors);
        Ok((ported, errors))
    }
}
