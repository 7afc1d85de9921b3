//! Names the program's own labels, symbols and macros that a mistyped name may stand for.

use super::Assembler;
use crate::diagnostic::{Code, Refusal};
use crate::limits::PROGRAM_ERRORS;
use crate::nearest;
use crate::wording::listed;

/// Each refusal compares its name with all that the program has, so advice ends after this many comparisons.
const MOST_COMPARISONS: usize = 500_000;

/// A program's names are often so short that any is two edits from any other.
fn near<'a>(typed: &str, names: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let lower = typed.to_ascii_lowercase();
    let is_alike = |name: &&str| {
        let name = name.to_ascii_lowercase();
        name.contains(&lower) || 2 * strsim::osa_distance(&lower, &name) <= lower.len().max(name.len())
    };
    let mut slips = nearest::slips(typed, names.filter(|name| *name != typed && name.len() <= 256), 3);
    slips.retain(is_alike);
    slips
}

/// Offers the likeliest of `names` as the fix for `typed`, which the refusal points at.
pub(super) fn suggesting<'a>(refusal: Refusal, typed: &str, names: impl Iterator<Item = &'a str>) -> Refusal {
    match &near(typed, names)[..] {
        [] => refusal,
        names => {
            let shown = listed(names.iter().map(|name| format!("`{name:.80}`")), "or");
            refusal.with_help(format!("did you mean {shown}?")).with_fix(names.first())
        }
    }
}

impl Assembler<'_> {
    pub(super) fn macro_names(&self) -> impl Iterator<Item = &str> {
        self.macros.keys().map(|name| &**name).take(MOST_COMPARISONS / PROGRAM_ERRORS)
    }

    pub(super) fn advise(&self, statement: &str, mut refusal: Refusal) -> Refusal {
        let name = statement.get(refusal.span()).unwrap_or_default();
        let comparisons = self.report.error_count() * self.symbols.names().len();
        if name.is_empty() || name.len() > 256 || comparisons > MOST_COMPARISONS {
            return refusal;
        }
        match refusal.kind() {
            Code::UndefinedSymbol | Code::Relocation if self.symbols.lacks(name) => {
                suggesting(refusal, name, self.symbols.names())
            }
            Code::UnknownMnemonic if !near(name, self.macro_names()).is_empty() => {
                refusal.message = format!("`{name:.80}` is neither a macro nor an instruction of any GPU");
                let mnemonic = refusal.fix.clone();
                suggesting(refusal, name, self.macro_names().chain(mnemonic.as_deref()))
            }
            _ => refusal,
        }
    }
}
