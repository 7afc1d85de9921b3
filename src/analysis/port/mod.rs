//! Carries a program over to another GPU: each statement as it was assembled, and then the program as a whole.
//! `docs/port.md` says what is converted.

mod conversions;
mod directives;
mod distances;
mod edits;
mod instructions;
mod judging;
mod mending;
mod report;
mod rewrite;
#[cfg(test)]
mod tests;
mod verdict;
mod waits;

use rustc_hash::{FxHashMap, FxHashSet};

use self::directives::kernel_of;
use self::edits::{Line, REFUSAL};
use self::instructions::Porter;
pub use self::report::{PortItem, PortStatus, PortSummary, Ported};
use self::verdict::Verdict;
use super::check::Subject;
use crate::amdgpu::asm::program::{Allowance, Kept, Product, Role};
use crate::amdgpu::syntax::hex::as_dwords;
use crate::amdgpu::{Program, Target};

const SCOPE: &str = "Nothing was run on a GPU. What the kernel is given, such as its arguments and its buffers' \
                     descriptors, is not looked at.";
const CLASH: &str = "the uses of this line need different changes, so it must be split by hand";

/// `allowance` gives the included files, the defined symbols and the limits.
pub fn port(from: &Target, to: &Target, source: &str, allowance: Allowance) -> Ported {
    let Ok(ported) = port_unless(from, to, source, allowance, &|_| Ok::<_, std::convert::Infallible>(()));
    ported
}

/// The same, but it ends with the error of `poll`, which it tells of its work as it goes.
pub fn port_unless<E>(
    from: &Target,
    to: &Target,
    source: &str,
    allowance: Allowance,
    poll: &dyn Fn(usize) -> Result<(), E>,
) -> Result<Ported, E> {
    let allowance =
        Allowance { product: Product::Unlinked, keeps_statements: Kept::WithRoles, keeps_pieces: true, ..allowance };
    let program = from.assemble(source, allowance);
    let notes = vec![SCOPE.to_owned()];
    let mut job = Job { porter: Porter::new(from, to), allowance, poll, source: &program, verdicts: Vec::new(), notes };
    job.judge()?;
    let mut draft = job.convert(source)?;
    job.review_starts(&draft);
    // The offsets of a program with errors mean little.
    if program.errors.is_empty() {
        draft = job.mend(draft)?;
    }
    let items = job.items(&draft);
    if program.errors.is_empty() && !draft.program.errors.is_empty() {
        let line_end = if source.contains("\r\n") { "\r\n" } else { "\n" };
        draft.text += &format!("{line_end}{REFUSAL}this program: it does not assemble for {}\"{line_end}", to.gpu());
    }
    let notes = job.notes.into_iter().chain(job.porter.notes.iter().map(|note| format!("{note}.")));
    Ok(Ported {
        from: from.gpu().to_owned(),
        to: to.gpu().to_owned(),
        summary: PortSummary::of(&items),
        total: items.len(),
        items,
        notes: notes.chain(program.note_sentences()).collect(),
        rewritten: draft.text,
        errors: program.errors.clone(),
    })
}

struct Job<'a, E> {
    porter: Porter<'a>,
    allowance: Allowance<'a>,
    poll: &'a dyn Fn(usize) -> Result<(), E>,
    source: &'a Program,
    /// One for each of its statements.
    verdicts: Vec<Verdict>,
    notes: Vec<String>,
}

/// The program for the other GPU so far.
struct Draft {
    text: String,
    program: Program,
    /// For each statement, the one that it came from.
    ancestors: Vec<Option<usize>>,
}

impl<E> Job<'_, E> {
    /// Rewrites and assembles. It gives the statements whose changes clash, too.
    fn draft<'c>(
        &self,
        text: &str,
        old: &'c Program,
        changes: &'c dyn Fn(usize) -> Option<&'c [Line]>,
    ) -> Result<(Draft, Vec<usize>), E> {
        (self.poll)(4 * old.statements.len())?;
        let mut done = rewrite::rewrite(text, old, changes);
        let program = self.porter.to.assemble(&done.text.replace(REFUSAL, ".ident \""), self.allowance);
        let count =
            |at| changes(at).map_or(1, |lines| lines.iter().filter(|it| !matches!(it, Line::Refusal(_))).count());
        let (ancestors, clashes) = (done.ancestors(old, &program, count), std::mem::take(&mut done.clashes));
        let is_refusal = |at: usize| matches!(changes(at), Some([Line::Refusal(_)]));
        let clashes = if clashes.iter().all(|&at| is_refusal(at)) { Vec::new() } else { clashes };
        Ok((Draft { text: done.text, program, ancestors }, clashes))
    }

    /// Makes the statements' own changes, and holds the result against what each was meant to give.
    fn convert(&mut self, source: &str) -> Result<Draft, E> {
        let (draft, mut failed) = self.draft(source, self.source, &|at| self.verdicts[at].lines.as_deref())?;
        let given = self.given(&draft);
        let differs = |at: &usize| {
            self.verdicts[*at].bytes.as_ref().is_some_and(|it| !given[*at].0.is_empty() && given[*at].1 != *it)
        };
        if draft.ancestors.contains(&None) {
            let to = self.porter.to.gpu();
            self.notes.push(format!(
                "An `.if` takes another arm on {to}. The lines that only {to} assembles are left as they are."
            ));
        } else {
            failed.extend((0..given.len()).filter(differs));
        }
        if failed.is_empty() {
            return Ok(draft);
        }
        let places = FxHashSet::from_iter(failed.iter().map(|&at| self.source.statements[at].written));
        for (verdict, _) in
            self.verdicts.iter_mut().zip(&self.source.statements).filter(|it| places.contains(&it.1.written))
        {
            if verdict.status != PortStatus::Unsupported {
                *verdict = Verdict::refusal(CLASH);
            }
        }
        Ok(self.draft(source, self.source, &|at| self.verdicts[at].lines.as_deref())?.0)
    }

    /// For each statement of the source, the lines and the bytes that it has become.
    fn given<'d>(&self, draft: &'d Draft) -> Vec<(Vec<&'d str>, Vec<u8>)> {
        let mut given = vec![(Vec::new(), Vec::new()); self.verdicts.len()];
        for (statement, ancestor) in draft.program.statements.iter().zip(&draft.ancestors) {
            if let Some((lines, bytes)) = ancestor.map(|at| &mut given[at]) {
                lines.push(&*statement.text);
                bytes.extend(
                    draft.program.range_of(statement).and_then(|it| draft.program.bytes.get(it)).unwrap_or_default(),
                );
            }
        }
        given
    }

    fn review_starts(&mut self, draft: &Draft) {
        let descriptors = |program| {
            FxHashMap::from_iter(
                Subject::in_program(program).into_iter().filter_map(|it| Some((it.name, it.descriptor?))),
            )
        };
        let [old, new] = [self.source, &draft.program].map(descriptors);
        for (statement, verdict) in
            self.source.statements.iter().zip(&mut self.verdicts).filter(|it| it.0.role == Role::Descriptor)
        {
            if let Some((old, new)) = old.get(kernel_of(statement)).zip(new.get(kernel_of(statement))) {
                self.porter.review_start(old, new, verdict);
            }
        }
    }

    fn items(&self, draft: &Draft) -> Vec<PortItem> {
        let (mut items, mut seen, none) = (Vec::new(), FxHashSet::default(), std::rc::Rc::<[String]>::default());
        let mut add = |line, text: &str, verdict: &Verdict, replacement: Option<String>, from: &[u8], to: &[u8]| {
            if seen.insert((line, text.to_owned(), from.to_vec(), verdict.status, replacement.clone())) {
                let to_dwords = (!to.is_empty()).then(|| as_dwords(to));
                let (status, reason, nearest) =
                    (verdict.status, verdict.reason.clone(), verdict.nearest.clone().unwrap_or(none.clone()));
                items.push(PortItem {
                    line,
                    status,
                    text: text.to_owned(),
                    replacement,
                    reason,
                    nearest,
                    from_dwords: as_dwords(from),
                    to_dwords,
                });
            }
        };
        for ((statement, verdict), (lines, bytes)) in
            self.source.statements.iter().zip(&self.verdicts).zip(self.given(draft))
        {
            let own = self.source.range_of(statement).and_then(|it| self.source.bytes.get(it)).unwrap_or_default();
            let is_changed = verdict.status != PortStatus::Unsupported
                && lines != [&*statement.text]
                && (verdict.lines.is_some() || !lines.is_empty());
            let mut verdict = verdict.clone();
            verdict.raise(if is_changed { PortStatus::Renamed } else { PortStatus::Same }, "");
            // A label's distance may change the bytes of a line that stays.
            verdict.raise(if bytes == own || bytes.is_empty() { PortStatus::Same } else { PortStatus::Reencoded }, "");
            if statement.role == Role::Instruction || verdict.status != PortStatus::Same {
                add(statement.line, &statement.text, &verdict, is_changed.then(|| lines.join("\n")), own, &bytes);
            }
        }
        // Such as a descriptor that asks for more registers than the other GPU has.
        for error in draft.program.errors.iter().filter(|_| self.source.errors.is_empty()) {
            let mut earlier = draft
                .program
                .statements
                .iter()
                .zip(&draft.ancestors)
                .rev()
                .filter(|it| it.0.line as usize <= error.line);
            let line = earlier.find_map(|it| *it.1).map_or(1, |at| self.source.statements[at].line);
            let refusal =
                Verdict::refusal(format!("line {} of the result does not assemble: {}", error.line, error.message));
            add(
                line,
                draft.text.lines().nth(error.line.saturating_sub(1)).unwrap_or_default().trim(),
                &refusal,
                None,
                &[],
                &[],
            );
        }
        items
    }
}
