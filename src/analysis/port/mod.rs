//! Carries a program over to another GPU: each statement as it was assembled, and then the program as a whole.
//! `docs/port.md` says what is converted.

mod conversions;
mod directives;
mod distances;
mod edits;
mod instructions;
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
use super::graph::Graph;
use super::nodes::nodes;
use crate::amdgpu::asm::program::{Allowance, Product, Role};
use crate::amdgpu::semantics::RegisterFile;
use crate::amdgpu::syntax::hex::as_dwords;
use crate::amdgpu::{Instruction, Program, Target};
use crate::catalog::Flag;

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
    let allowance = Allowance { product: Product::Unlinked, keeps_statements: true, keeps_pieces: true, ..allowance };
    let program = from.assemble(source, allowance);
    let notes = vec![SCOPE.to_owned()];
    let mut job = Job { porter: Porter::new(from, to), allowance, poll, source: &program, verdicts: Vec::new(), notes };
    job.judge()?;
    let mut draft = job.convert(source)?;
    job.review_starts(&draft);
    // The offsets of a program with errors mean little.
    if program.errors.is_empty() {
        draft = job.mend_distances(draft)?;
        draft = job.add_waits(draft)?;
        draft = job.mend_distances(draft)?;
    }
    let items = job.items(&draft);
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

/// Whether it would do something else in a wave of another size.
fn counts_lanes(instruction: &Instruction) -> bool {
    let effects = instruction.effects();
    let is_mask = |file| matches!(file, RegisterFile::Vcc | RegisterFile::Exec);
    instruction.flags().has(Flag::Valu) && effects.writes.iter().any(|it| it.file == RegisterFile::Sgpr)
        || effects.writes.iter().any(|it| is_mask(it.file))
        || instruction.operands().any(|it| it.value.registers().is_some_and(|it| is_mask(it.file)))
}

impl<E> Job<'_, E> {
    fn judge(&mut self) -> Result<(), E> {
        let (program, from, to) = (self.source, self.porter.from, self.porter.to);
        let layout = distances::Layout::new(from, program);
        let all = || {
            layout.nodes.iter().zip(&layout.statements).filter_map(|(node, &at)| Some((node.instruction.as_ref()?, at)))
        };
        let uses = |flag| all().any(|it| it.0.flags().has(flag));
        let rare = [(Flag::Samples, "samplecnt"), (Flag::TracesRay, "bvhcnt")];
        self.porter.rare_counters = rare.into_iter().filter(|it| uses(it.0)).map(|it| it.1).collect();
        let mut kernel = (0, uses(Flag::Mai));
        let stated = FxHashMap::from_iter(program.stated_registers.iter().map(|(name, counts)| (&**name, counts.0)));
        for statement in &program.statements {
            if statement.role == Role::Descriptor {
                kernel.0 = stated.get(kernel_of(statement)).copied().unwrap_or(0);
            }
            self.verdicts.push(match statement.role {
                Role::Instruction => Verdict::default(),
                _ => self.porter.directive(statement, kernel),
            });
        }
        for (node, &at) in layout.nodes.iter().zip(&layout.statements) {
            (self.poll)(16)?;
            self.verdicts[at] = match &node.instruction {
                Some(instruction) => self.porter.instruction(instruction, Some(&program.statements[at])),
                None => Verdict::refusal("its bytes do not decode, so the operation is not known"),
            };
        }
        self.judge_data()?;

        let (wave, is_usual) = (to.wave(), to.isa().gpus[to.gpu_id()].wave_sizes[0] == to.wave());
        let is_said = !stated.is_empty() || from.mode().sets_wave();
        let first = all().find(|it| counts_lanes(it.0)).map(|it| &mut self.verdicts[it.1]);
        if from.wave() != wave {
            let reason = format!(
                "the wave size goes from {} to {wave}, which changes the width of every lane mask",
                from.wave()
            );
            first
                .map(|it| it.raise(PortStatus::Review, &reason))
                .unwrap_or_else(|| self.notes.push(format!("Here {reason}.")));
        } else if !is_usual {
            let reason = format!(
                "the wave size stays {wave}, which is not {}'s default, so the kernel must be launched with it",
                to.gpu()
            );
            first.filter(|_| !is_said).into_iter().for_each(|it| it.raise(PortStatus::Review, &reason));
            self.notes.push(format!("The result is for wave{wave}: give llvm-mc `-mattr=+wavefrontsize{wave}`."));
        }
        Ok(())
    }

    /// Data that runs is instructions. A run of it is written as such if any of them changes.
    fn judge_data(&mut self) -> Result<(), E> {
        let (program, from) = (self.source, self.porter.from);
        let data = program.statements.iter().enumerate().filter(|it| it.1.role == Role::Data);
        let mut data = Vec::from_iter(data.filter_map(|(at, it)| Some((program.range_of(it)?, at))));
        let mut running = FxHashSet::default();
        for subject in Subject::in_program(program).iter().filter(|_| !data.is_empty()) {
            let graph = Graph::new(from, subject.code, &subject.unlinked, self.poll)?;
            running.extend(graph.reachable().map(|node| subject.address as usize + graph.nodes[node].offset));
        }
        data.sort_by_key(|it| it.0.start);
        for run in data.chunk_by(|a, b| a.0.end == b.0.start).filter(|run| running.contains(&run[0].0.start)) {
            let bytes = run[0].0.start..run[run.len() - 1].0.end;
            let mut changes = false;
            run.iter().for_each(|it| self.verdicts[it.1].lines = Some(Vec::new()));
            for node in nodes(from, &program.bytes[bytes.clone()], bytes.start) {
                (self.poll)(16)?;
                let own = match node.instruction {
                    Some(instruction) => self.porter.instruction(&instruction, None),
                    None => Verdict::refusal("this data runs as code, and is no instruction"),
                };
                changes |= own.bytes.as_deref() != Some(&program.bytes[node.offset..node.end()]);
                let verdict = &mut self.verdicts[run[run.partition_point(|it| it.0.end <= node.offset)].1];
                let status = if own.status <= PortStatus::Renamed { PortStatus::Same } else { own.status };
                verdict.raise(status, own.reason.as_deref().unwrap_or_default());
                verdict.lines.get_or_insert_default().extend(own.lines.unwrap_or_default());
            }
            for (_, at) in run {
                match changes {
                    true => self.verdicts[*at]
                        .raise(PortStatus::Converted, "this data is an instruction, whose bits change"),
                    false => self.verdicts[*at].lines = None,
                }
            }
        }
        Ok(())
    }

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
            *verdict = Verdict::refusal(CLASH);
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
