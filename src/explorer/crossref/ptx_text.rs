//! PTX's summaries, and LLVM's requirements and operand lists, in words.

use isadex::catalog::ptx::{Ptx, Requirement, version_text};

use super::sorted;
use crate::explorer::Link;
use crate::ptx::{Opcode, targets_text};
use crate::urls::Urls;

fn first_word(opcode: &str) -> &str {
    opcode.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next().unwrap_or_default()
}

/// Of the longest start of an opcode that has one: `tcgen05.mma.sp`, or else `tcgen05`.
pub(crate) fn opcode_summary(opcode: &str) -> String {
    let ends = opcode.match_indices(['.', ':', '{']).map(|(end, _)| end).chain([opcode.len()]);
    let summary = ends.rev().find_map(|end| isadex::atlas::summary::ptx(&opcode[..end]));
    summary.unwrap_or_else(|| "No summary has been written for this instruction.".to_owned())
}

pub(super) fn summary_of(opcode: &Opcode) -> String {
    opcode_summary(opcode.operation().unwrap_or(opcode.name.name))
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

/// `sm_80 or later; PTX 7.0`.
pub(crate) fn needs(ptx: &Ptx, requirement: &Requirement) -> String {
    let name = |target: u32| ptx.targets[target as usize].name.as_str();
    let names = Vec::from_iter(requirement.targets.iter().copied().map(name));
    let mut parts =
        Vec::from_iter(targets_text(&names, &Vec::from_iter(ptx.targets.iter().map(|it| it.name.as_str()))));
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
