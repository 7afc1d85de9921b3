//! `isadex show` for a PTX opcode.

use std::io::{Result, Write};

use super::show::hanging;
use crate::explorer::crossref::ptx_answer::PtxAnswer;

pub(super) fn write(out: &mut dyn Write, answer: &PtxAnswer) -> Result<()> {
    writeln!(out, "{} (PTX, which has no binary encoding)", answer.opcode)?;
    hanging(out, "", &format!("{} (Model-written.)", answer.summary))?;
    writeln!(out, "\n{}: {}", if answer.is_whole { "Needs" } else { "Needs at least" }, answer.needs.needs)?;
    answer.reasons.iter().try_for_each(|it| hanging(out, "  ", &format!("{}: {}", it.part, it.needs)))?;
    if let Some(missing) = &answer.missing {
        writeln!(out, "To be whole it lacks {missing}")?;
    }
    if let Some(verdict) = &answer.on_target {
        writeln!(out, "{}", verdict.text)?;
    }
    for alike in answer.syntax.chunk_by(|a, b| a.needs.needs == b.needs.needs) {
        let needs = &alike[0].needs.needs;
        if answer.syntax.len() == alike.len() && *needs == answer.needs.needs {
            writeln!(out, "\nSyntax:")?;
        } else {
            writeln!(out, "\nSyntax for {needs}:")?;
        }
        alike.iter().try_for_each(|it| writeln!(out, "  {};", format!("{} {}", it.text, it.operands).trim_end()))?;
    }
    if !answer.amd_instructions.is_empty() {
        writeln!(out, "\nOn AMD's GPUs:")?;
    }
    for case in &answer.amd_instructions {
        writeln!(
            out,
            "  {}{}",
            case.case.replace('`', ""),
            if case.groups.is_empty() { ": none on this GPU" } else { "" }
        )?;
        for group in &case.groups {
            let names = Vec::from_iter(group.instructions.iter().map(|link| link.name.as_str()));
            hanging(out, "    ", &format!("{} ({})", names.join(", "), group.availability))?;
        }
    }
    if !answer.amd_differences.is_empty() {
        writeln!(out, "\nWhat differs on AMD's GPUs (model-written):")?;
    }
    answer.amd_differences.iter().try_for_each(|text| hanging(out, "  - ", text))
}
