//! PTX's requirements and operand lists in words.

use isadex::catalog::ptx::{Form, Ptx, Requirement, version_text};
use isadex::catalog::ptx_targets::is_in_family;

use super::sorted;
use crate::explorer::Link;
use crate::urls::Urls;

pub(super) fn first_word(opcode: &str) -> &str {
    opcode.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next().unwrap_or_default()
}

pub(crate) fn summary(name: &str) -> String {
    isadex::atlas::summary::ptx(name).unwrap_or_else(|| "No summary has been written for this instruction.".to_owned())
}

/// The longest start of an opcode, past its name, that has a summary of its own: `tcgen05.mma.sp`. With that summary.
pub(crate) fn operation(opcode: &str) -> Option<(&str, String)> {
    let ends = opcode.match_indices(['.', ':', '{']).map(|(end, _)| end).chain([opcode.len()]);
    let mut starts = ends.rev().map(|end| &opcode[..end]).filter(|start| start.contains('.'));
    starts.find_map(|start| Some((start, isadex::atlas::summary::ptx(start)?)))
}

/// The operations that some forms are of, each once, with their summaries.
pub(crate) fn operations<'a>(forms: &[&'a Form]) -> Vec<(&'a str, String)> {
    sorted(sorted(forms.iter().map(|form| &form.opcode)).into_iter().filter_map(|opcode| operation(opcode)))
}

pub(super) fn operation_url(urls: Urls, operation: &str) -> String {
    urls.ptx_where(first_word(operation), "operation", operation)
}

/// The summary of an opcode's operation, or else of its name.
pub(super) fn opcode_summary(opcode: &str) -> String {
    operation(opcode).map_or_else(|| summary(first_word(opcode)), |(_, summary)| summary)
}

/// A link to an opcode's rows on its name's page.
pub(super) fn opcode_link(urls: Urls, opcode: &str) -> Link {
    let name = first_word(opcode);
    Link::new(opcode, if name == opcode { urls.ptx(name) } else { urls.ptx_where(name, "opcode", opcode) })
}

/// What at least one of some requirements admits.
pub(super) fn weakest<'a>(requirements: impl Iterator<Item = &'a Requirement>) -> Requirement {
    let all: Vec<&Requirement> = requirements.collect();
    let all_have = |has: fn(&Requirement) -> bool| all.first().filter(|_| all.iter().all(|it| has(it)));
    Requirement {
        targets: sorted(all.iter().flat_map(|it| &it.targets).copied()),
        least_ptx: all.iter().map(|it| it.least_ptx).min().flatten(),
        withdrawn: all_have(|it| it.withdrawn.is_some()).and_then(|it| it.withdrawn),
        unknown: all_have(|it| !it.unknown.is_empty()).map(|it| it.unknown.clone()).unwrap_or_default(),
    }
}

pub(super) fn target_names(ptx: &Ptx, requirement: &Requirement) -> Vec<String> {
    requirement.targets.iter().map(|&target| ptx.targets[target as usize].name.clone()).collect()
}

/// `sm_90a, and the sm_100f and sm_120f families`.
fn listed(ptx: &Ptx, requirement: &Requirement) -> String {
    let names = target_names(ptx, requirement);
    let is_whole = |head: &&String| {
        head.ends_with('f') && ptx.targets.iter().all(|it| !is_in_family(&it.name, head) || names.contains(&it.name))
    };
    let whole: Vec<&String> = names.iter().filter(is_whole).collect();
    let own = names.iter().filter(|&name| !whole.iter().any(|&head| head != name && is_in_family(name, head)));
    let (families, alone): (Vec<&str>, Vec<&str>) =
        own.map(String::as_str).partition(|name| whole.iter().any(|head| head == name));
    let families = match &families[..] {
        [] => return alone.join(", "),
        [one] => format!("the {one} family"),
        [others @ .., last] => format!("the {} and {last} families", others.join(", ")),
    };
    if alone.is_empty() { families } else { format!("{}, and {families}", alone.join(", ")) }
}

/// `sm_80 or later, PTX 7.0`.
pub(crate) fn needs(ptx: &Ptx, requirement: &Requirement) -> String {
    let name = |target: u32| ptx.targets[target as usize].name.as_str();
    let mut parts = Vec::new();
    match requirement.targets[..] {
        [] => parts.push("no target".to_owned()),
        _ if requirement.targets.len() == ptx.targets.len() => {}
        [first, .., last]
            if (last - first) as usize + 1 == requirement.targets.len() && !name(first).ends_with(['a', 'f']) =>
        {
            let is_open = last as usize + 1 == ptx.targets.len();
            parts.push(format!(
                "{} {}",
                name(first),
                if is_open { "or later".into() } else { format!("to {}", name(last)) }
            ));
        }
        _ => parts.push(listed(ptx, requirement)),
    }
    parts.extend(requirement.least_ptx.map(|version| format!("PTX {}", version_text(version))));
    let withdrawn = |(target, version)| format!("from {} only up to PTX {}", name(target), version_text(version));
    parts.extend(requirement.withdrawn.map(withdrawn));
    if !requirement.unknown.is_empty() {
        parts.push(format!("requirement not known ({})", requirement.unknown.join(", ")));
    }
    if parts.is_empty() { "none stated".to_owned() } else { parts.join("; ") }
}

/// A key that puts `b8` before `b16`.
pub(super) fn natural_order(word: &str) -> Vec<(usize, Vec<u8>)> {
    let runs = word.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    runs.map(|run| (if run[0].is_ascii_digit() { run.len() } else { 0 }, run.to_ascii_lowercase())).collect()
}

/// Shortens each long list in braces to its ends: `{r0, …, r7}`.
pub(crate) fn shortened(arguments: &str) -> String {
    let pieces = arguments.split_inclusive(['{', '}']).map(|piece| {
        let items: Vec<&str> = piece.split(',').collect();
        match items[..] {
            [first, _, _, _, .., last] if last.ends_with('}') && first.ends_with(['0', '1']) => {
                format!("{first}, …,{last}")
            }
            _ => piece.to_owned(),
        }
    });
    pieces.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_long_numbered_lists_are_shortened() {
        let arguments = "{r0, r1, r2, r3, r4}, [t, {l, x, y, z, z}], {a0, a1}";
        assert_eq!(shortened(arguments), "{r0, …, r4}, [t, {l, x, y, z, z}], {a0, a1}");
    }
}
