//! `isadex show` for a PTX instruction.

use std::collections::BTreeSet;
use std::io::Write;

use anyhow::{Result, anyhow, ensure};
use isadex::catalog::ptx::{Form, Ptx};

use super::show::hanging;
use crate::explorer::Error;
use crate::explorer::crossref::ptx_text;

/// Prints the forms that have each word of `opcode`, and that `target` has if one is given.
pub(super) fn write(out: &mut dyn Write, ptx: &Ptx, opcode: &str, target: Option<&str>) -> Result<()> {
    let explained = |error: Error| anyhow!(error.with_hint());
    let number = target
        .map(|name| crate::explorer::crossref::ptx::find_target(crate::urls::Urls::ROOT, ptx, name))
        .transpose()
        .map_err(explained)?;
    let (position, name) =
        crate::explorer::crossref::ptx::find_name(crate::urls::Urls::ROOT, ptx, opcode).map_err(explained)?;
    let has_words = |form: &Form| {
        let words = ptx.words(form);
        opcode.trim().split('.').skip(1).all(|typed| words.iter().any(|word| word.eq_ignore_ascii_case(typed)))
    };
    let is_allowed = |form: &Form| number.is_none_or(|number| ptx.requirement(form).targets.contains(&number));
    let forms: Vec<&Form> =
        ptx.names[position as usize].forms.iter().filter(|it| has_words(it) && is_allowed(it)).collect();
    let on = number.map(|number| format!(" on {}", ptx.targets[number as usize].name)).unwrap_or_default();
    ensure!(!forms.is_empty(), "LLVM has no such form of `{name}`{on}; `isadex show {name}` lists them all");

    writeln!(out, "{name}{on} (PTX, which has no binary encoding)")?;
    hanging(out, "", &format!("{} (Model-written.)", ptx_text::summary(name)))?;
    for (operation, summary) in ptx_text::operations(&forms) {
        hanging(out, "  ", &format!("{operation}: {summary}"))?;
    }
    let rows = forms.iter().map(|form| (form.requirement, &form.opcode, ptx_text::shortened(&form.arguments)));
    let mut rows = Vec::from_iter(BTreeSet::from_iter(rows));
    rows.sort_by_key(|row| std::cmp::Reverse(ptx.requirements[row.0 as usize].targets.len()));
    for alike in rows.chunk_by(|a, b| a.0 == b.0) {
        writeln!(out, "\nNeeds: {}", ptx_text::needs(ptx, &ptx.requirements[alike[0].0 as usize]))?;
        for (_, opcode, arguments) in alike {
            writeln!(out, "  {};", format!("{opcode} {arguments}").trim_end())?;
        }
    }
    let modifiers = BTreeSet::from_iter(forms.iter().flat_map(|form| &form.modifiers));
    let modifiers = modifiers.into_iter().map(|&it| &ptx.modifiers[it as usize]).filter(|it| it.has_choices());
    for (index, modifier) in modifiers.enumerate() {
        let gap = if index == 0 { "\n" } else { "" };
        writeln!(out, "{gap}{:14}{}", modifier.placeholder, modifier.spellings.join(" "))?;
    }
    Ok(())
}
