//! What is done to the converted program as a whole: its waits and wait states, and its distances.

use rustc_hash::{FxHashMap, FxHashSet};

use super::distances::{Aim, Layout, aims, edit};
use super::edits::Line;
use super::verdict::Verdict;
use super::{Draft, Job, PortStatus};
use crate::amdgpu::{Program, Target};
use crate::analysis::check::{Finding, Options, Subject, check_unless};
use crate::diagnostic::{Code, Severity};

/// Mending one distance can lengthen its instruction, and so change others.
const ROUNDS: usize = 4;

/// An error of `check`, with its statement.
type Fault = (usize, Finding);

impl<E> Job<'_, E> {
    /// With what was not checked.
    fn faults(&self, target: &Target, program: &Program) -> Result<(Vec<Fault>, Vec<String>), E> {
        let (layout, mut faults, mut unchecked) = (Layout::new(target, program), Vec::new(), Vec::new());
        for subject in Subject::in_program(program) {
            let report = check_unless(target, &subject, Options::default(), self.poll)?;
            let place = |it: Finding| Some((layout.statement_at(subject.address as usize + it.spot.offset)?, it));
            faults.extend(report.findings.into_iter().filter(|it| it.severity == Severity::Error).filter_map(place));
            unchecked.extend(
                report
                    .unchecked
                    .iter()
                    .map(|it| it.split(", first at ").next().unwrap_or(it).trim_end_matches('.').to_owned()),
            );
        }
        unchecked.sort_unstable();
        unchecked.dedup();
        Ok((faults, unchecked))
    }

    /// Adds what the other GPU needs. A wait that the source lacks too is its own fault, and is only pointed out.
    fn add_waits(&mut self, draft: Draft) -> Result<Draft, E> {
        let (faults, unchecked) = self.faults(self.porter.to, &draft.program)?;
        self.notes.extend(unchecked.iter().map(|reason| format!("In the check of the result: {reason}.")));
        let is_hazard = |finding: &Finding| finding.code == Code::Hazard.text();
        let mut known = FxHashSet::default();
        if faults.iter().any(|it| !is_hazard(&it.1)) {
            known.extend(self.faults(self.porter.from, self.source)?.0.into_iter().map(|(at, it)| (at, it.code)));
        }
        // All uses of a macro's line get the same: the strongest of each kind that any of them needs.
        let mut fixes = FxHashMap::<_, Vec<String>>::default();
        let mut own_faults = Vec::new();
        for (at, finding) in faults {
            let Some(ancestor) = draft.ancestors[at] else { continue };
            let verdict = &mut self.verdicts[ancestor];
            match &finding.fix {
                _ if !is_hazard(&finding) && known.contains(&(ancestor, finding.code)) => own_faults.push(ancestor),
                Some(fix) => {
                    let missing = || format!("{} needs a wait here that the source does not", self.porter.to.gpu());
                    verdict.raise(PortStatus::Converted, &finding.help.clone().unwrap_or_else(missing));
                    let lines = fixes.entry(draft.program.statements[at].written).or_default();
                    if is_hazard(&finding) && fix.starts_with("s_nop") {
                        let states = |text: &str| {
                            text.split_whitespace()
                                .filter_map(|it| it.parse::<u32>().ok())
                                .map(|it| it + 1)
                                .sum::<u32>()
                        };
                        lines.retain(|it| !it.starts_with("s_nop") || states(it) > states(fix));
                        lines.extend((!lines.iter().any(|it| it.starts_with("s_nop"))).then(|| fix.clone()));
                    } else if !lines.contains(fix) {
                        lines.push(fix.clone());
                    }
                }
                None => verdict.raise(PortStatus::Review, &finding.message),
            }
        }
        if let Some(&first) = own_faults.first() {
            let (count, line) =
                (crate::wording::counted(own_faults.len(), "error"), self.source.statements[first].line);
            self.notes
                .push(format!("`isadex check` finds {count} in the source too, first at line {line}. They are left."));
        }
        let lines = |fixes: Vec<String>| {
            fixes.iter().flat_map(|it| it.lines()).map(|it| Line::New(it.into())).chain([Line::kept()]).collect()
        };
        let fixes = FxHashMap::<_, Vec<Line>>::from_iter(fixes.into_iter().map(|(place, fixes)| (place, lines(fixes))));
        let changes = draft
            .program
            .statements
            .iter()
            .enumerate()
            .filter_map(|(at, it)| Some((at, fixes.get(&it.written)?.clone())));
        let changes = changes.collect();
        self.revised(draft, changes)
    }

    /// Distances come first too, since the check follows them.
    pub fn mend(&mut self, draft: Draft) -> Result<Draft, E> {
        let old = Layout::new(self.porter.from, self.source);
        let mut wanted = aims(&old, self.source).into_iter().map(|(node, aim)| (old.statements[node], aim)).collect();
        drop(old);
        let draft = self.mend_distances(draft, &mut wanted)?;
        let draft = self.add_waits(draft)?;
        self.mend_distances(draft, &mut wanted)
    }

    /// `wanted` is by the source's statements.
    fn mend_distances(&mut self, mut draft: Draft, wanted: &mut FxHashMap<usize, Aim>) -> Result<Draft, E> {
        let has_gaps = self.verdicts.iter().any(|it| it.status == PortStatus::Unsupported);
        for _ in 0..if wanted.is_empty() { 0 } else { ROUNDS } {
            let (new, mut changes) = (Layout::new(self.porter.to, &draft.program), FxHashMap::default());
            let moves = self.moves(&draft);
            let moved = |offset: i64| {
                let (old, new) =
                    moves[..moves.partition_point(|it| it.0 <= offset)].last().copied().unwrap_or_default();
                offset - old + new
            };
            let has_moved = moves.iter().any(|it| it.0 != it.1);
            for (node, now) in aims(&new, &draft.program) {
                let at = new.statements[node];
                let Some((ancestor, aim)) = draft.ancestors[at].and_then(|it| Some((it, wanted.get_mut(&it)?))) else {
                    continue;
                };
                let (verdict, is_number) =
                    (&mut self.verdicts[ancestor], matches!(aim, Aim::Branch(_) | Aim::Address(_)));
                let goal = match *aim {
                    Aim::Branch(target) => Aim::Branch(moved(target)),
                    Aim::Address(target) => Aim::Address(moved(target)),
                    Aim::Addend(_) => std::mem::replace(aim, now),
                    Aim::Unknown => *aim,
                };
                if has_gaps && is_number {
                    verdict.raise(
                        PortStatus::Review,
                        "its distance is a number, which the lines that are still to be written may change",
                    );
                } else if has_moved && goal == Aim::Unknown {
                    verdict.raise(
                        PortStatus::Review,
                        "the code has moved, and what is added to this address could not be followed",
                    );
                }
                if let Some(edit) = edit(&new.nodes[node], &draft.program.statements[at], now, goal) {
                    verdict.raise(PortStatus::Converted, "its distance has changed");
                    changes.insert(at, vec![Line::Edited(vec![edit])]);
                }
            }
            if changes.is_empty() {
                break;
            }
            draft = self.revised(draft, changes)?;
        }
        Ok(draft)
    }

    /// The old and the new offset of each statement's start, and of the end of the code, in order.
    fn moves(&self, draft: &Draft) -> Vec<(i64, i64)> {
        let mut ranges = vec![None::<std::ops::Range<usize>>; self.source.statements.len()];
        for (statement, ancestor) in draft.program.statements.iter().zip(&draft.ancestors) {
            if let Some((range, ancestor)) = draft.program.range_of(statement).zip(*ancestor) {
                ranges[ancestor].get_or_insert(range.clone()).end = range.end;
            }
        }
        let old =
            self.source.statements.iter().zip(ranges).filter_map(|(it, new)| Some((self.source.range_of(it)?, new)));
        let mut all = Vec::from_iter(old);
        all.sort_by_key(|it| it.0.start);
        let (mut moves, mut end) = (Vec::new(), 0);
        for (old, new) in all {
            let new = new.unwrap_or(end..end);
            moves.extend([(old.start as i64, new.start as i64), (old.end as i64, new.end as i64)]);
            end = new.end;
        }
        moves
    }

    /// A draft with more changes. Those that cannot be made refuse their statements.
    fn revised(&mut self, draft: Draft, mut changes: FxHashMap<usize, Vec<Line>>) -> Result<Draft, E> {
        if changes.is_empty() {
            return Ok(draft);
        }
        loop {
            let (next, clashes) = self.draft(&draft.text, &draft.program, &|at| changes.get(&at).map(Vec::as_slice))?;
            if clashes.is_empty() {
                let ancestors = next.ancestors.iter().map(|it| draft.ancestors[(*it)?]).collect();
                return Ok(Draft { ancestors, ..next });
            }
            for at in clashes {
                let refusal = Verdict::refusal(super::CLASH);
                changes.insert(at, refusal.lines.clone().unwrap_or_default());
                draft.ancestors[at].inspect(|&ancestor| self.verdicts[ancestor] = refusal);
            }
        }
    }
}
