//! Carries a wait over to a GPU that has other counters.

use super::edits::Line;
use super::instructions::Porter;
use super::verdict::Verdict;
use crate::amdgpu::Instruction;
use crate::amdgpu::asm::program::Statement;
use crate::amdgpu::semantics::counters::{most_count, wait_line};
use crate::catalog::Flag;

impl Porter<'_> {
    /// `None` for an instruction that waits for no counter that changes.
    pub fn wait(&self, instruction: &Instruction, statement: Option<&Statement>) -> Option<Verdict> {
        let ([from, to], waits) = (self.gfx, Some(instruction).filter(|it| it.flags().has(Flag::Wait))?.waits());
        let change = |counter: &str| self.counters.iter().find(|row| row.counter == counter);
        let text = statement.map_or("", |it| &it.text);
        // A count that an expression gives must stay one, even where it now says not to wait.
        let is_symbolic = |counter: &str| {
            let count = Line::Counting("%".into(), change(counter)?.counter).made_of(text, text)?;
            Some(count.parse::<u32>().is_err())
        };
        let is_needed =
            |it: &(&'static str, Option<u32>)| it.1 != Some(most_count(it.0, from)) || is_symbolic(it.0) == Some(true);
        let needed = Vec::from_iter(waits.iter().copied().filter(is_needed));
        // A wait for nothing is dropped, where the other GPU has no such instruction.
        let is_idle = needed.is_empty() && waits.iter().any(|it| change(it.0).is_some()) && to.generation() >= 12;
        if !is_idle && !needed.iter().any(|it| change(it.0).is_some()) {
            return None;
        }
        let (mut verdict, mut counts) = (Verdict::default(), Vec::new());
        for (counter, count) in needed {
            let Some(count) = count else { return Some(Verdict::refusal("the count is in a register")) };
            change(counter).inspect(|row| verdict.raise(row.status, row.reason));
            for new in change(counter).map_or(counter, |row| row.becomes).split_whitespace() {
                let rare = new.strip_suffix('?');
                if rare.is_none_or(|rare| self.rare_counters.contains(&rare)) {
                    counts.push((rare.unwrap_or(new), count, counter));
                }
            }
        }
        verdict.raise(super::PortStatus::Converted, "");
        let plain = wait_line(&Vec::from_iter(counts.iter().map(|it| (it.0, it.1.min(most_count(it.0, to))))), to);
        let is_packed = |new: &str| to.generation() < 12 && new != "vscnt";
        let line = |&(new, count, old): &(&'static str, u32, &'static str)| {
            let form = wait_line(&[(new, 0)], to).replace("0x0", "%");
            let kept = Line::Counting(form.clone(), old);
            if kept.made_of(text, text).is_some() { kept } else { Line::New(form.replace('%', &count.to_string())) }
        };
        let encoded = |lines: &[Line]| {
            let one = |line: &Line| self.to.try_encode_in(&line.made_of(text, text)?, statement?);
            lines
                .iter()
                .map(|line| Some(one(line)?.bytes().to_vec()))
                .collect::<Option<Vec<_>>>()
                .map(|all| all.concat())
        };
        let keeps_text = counts.iter().all(|it| !is_packed(it.0) || it.0 == it.2) && text.contains("cnt(");
        let kept = counts.iter().any(|it| is_packed(it.0)).then(Line::kept);
        let own = Vec::from_iter(kept.into_iter().chain(counts.iter().filter(|it| !is_packed(it.0)).map(line)));
        let keeps_text = keeps_text || !counts.iter().any(|it| is_packed(it.0));
        verdict.bytes = encoded(&own).filter(|_| keeps_text);
        let fallback = || plain.lines().map(|line| Line::New(line.to_owned())).collect();
        verdict.lines = Some(if verdict.bytes.is_some() { own } else { fallback() });
        Some(verdict)
    }
}
