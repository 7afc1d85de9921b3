//! Whether a kernel stays within its registers and its code, and where the analyses could not follow it.

use super::Subject;
use super::finding::Found;
use crate::amdgpu::semantics::{Flow, RegisterFile, Registers};
use crate::analysis::graph::{Exit, Graph};
use crate::analysis::liveness::Live;
use crate::catalog::Flag;
use crate::diagnostic::{Code, Severity};

fn all_of<'g>(graph: &'g Graph) -> impl Iterator<Item = (usize, Registers)> + 'g {
    graph
        .reachable()
        .flat_map(|node| graph.uses[node].reads.iter().chain(&graph.uses[node].writes).map(move |&it| (node, it)))
}

/// One more than the highest of each kind that the code names, and whether it uses VCC.
pub(super) fn highest(graph: &Graph) -> (Live, bool) {
    all_of(graph).fold((Live::default(), false), |(most, vcc), (_, it)| {
        let end = |file| if it.file == file { it.first + it.count } else { 0 };
        let own =
            Live { vgprs: end(RegisterFile::Vgpr), agprs: end(RegisterFile::Agpr), sgprs: end(RegisterFile::Sgpr) };
        (most.max(own), vcc || it.file == RegisterFile::Vcc)
    })
}

/// The first register of each file that lies beyond what the descriptor allots.
pub(super) fn registers(graph: &Graph, subject: &Subject, uses_vcc: bool) -> Vec<Found> {
    let (Some(descriptor), mut found) = (subject.descriptor, Vec::new()) else { return Vec::new() };
    let (all, first_agpr) = (descriptor.vgprs(), descriptor.accum_offset());
    // VGPRs past the offset are the AGPRs, under other names, which is sound in a kernel that names no AGPR.
    let has_agprs = all_of(graph).any(|(_, it)| it.file == RegisterFile::Agpr);
    let vgprs = first_agpr.filter(|_| has_agprs).unwrap_or(all).min(all) + 8 * descriptor.get("shared_vgpr_count");
    let sgprs = descriptor.sgprs().map_or(u32::MAX, |all| all - 2 * u32::from(uses_vcc));
    let (stated_vgprs, stated_sgprs) = subject.stated.unwrap_or((u32::MAX, u32::MAX));
    let vector_directive = if vgprs < all { "accum_offset" } else { "next_free_vgpr" };
    let agprs = |all: u32| all.saturating_sub(first_agpr.unwrap_or(0));
    // With dynamic VGPRs a wave asks for more as it runs.
    let may_grow = graph.nodes.iter().any(|node| node.has(Flag::AllotsVgprs));
    for (file, noun, allotted, stated, directive) in [
        (RegisterFile::Vgpr, "VGPRs", vgprs, stated_vgprs, vector_directive),
        (RegisterFile::Agpr, "AGPRs", agprs(all), agprs(stated_vgprs), "next_free_vgpr"),
        (RegisterFile::Sgpr, "SGPRs", sgprs, stated_sgprs, "next_free_sgpr"),
    ] {
        let beyond = |most: u32| all_of(graph).find(|(_, it)| it.file == file && u32::from(it.first + it.count) > most);
        let rule = Some(format!("raise `.amdhsa_{directive}`"));
        if may_grow && file == RegisterFile::Vgpr {
            continue;
        } else if let Some((node, it)) = beyond(allotted) {
            let message = format!("`{it}` is beyond the {allotted} {noun} that the descriptor allots");
            found.push(Found { rule, ..Found::error(Code::UnallottedRegister, node, message) });
        } else if let Some((node, it)) = (stated < allotted && allotted < u32::MAX).then(|| beyond(stated)).flatten() {
            let message = format!(
                "`{it}` is beyond the {stated} {noun} that the descriptor asks for, and is there only by rounding"
            );
            found.push(Found { severity: Severity::Warning, ..Found::error(Code::UnallottedRegister, node, message) });
        }
    }
    found
}

pub(super) fn paths(graph: &Graph) -> Vec<Found> {
    let mut found = Vec::new();
    for block in graph.order.iter().map(|&block| &graph.blocks[block]) {
        let last = block.nodes.end - 1;
        found.extend(match block.exit {
            _ if graph.nodes[last].instruction.is_none() => Some(Found::error(
                Code::InvalidCode,
                last,
                format!("a path reaches bytes that are no instruction on {}", graph.target.gpu()),
            )),
            Some(Exit::IntoAnInstruction) => {
                Some(Found::error(Code::BranchTarget, last, "this goes to the middle of an instruction".into()))
            }
            Some(Exit::OffTheEnd) => Some(Found {
                severity: Severity::Warning,
                ..Found::error(Code::MissingEnd, last, "a path runs off the end of the code here".into())
            }),
            _ => None,
        });
    }
    found
}

/// Each reason once, with the first node that it applies to.
pub(super) fn unchecked(graph: &Graph, subject: &Subject) -> Vec<(Option<usize>, String)> {
    let gpu = graph.target.gpu();
    let first = |holds: &dyn Fn(usize) -> bool| graph.reachable().find(|&node| holds(node));
    let exit = |exit| {
        graph
            .order
            .iter()
            .map(|&it| &graph.blocks[it])
            .filter(|it| it.exit == Some(exit))
            .map(|it| it.nodes.end - 1)
            .min()
    };
    let instruction = |node: usize| graph.nodes[node].instruction;
    let reasons = [
        // A function's jump through a register is its return.
        (exit(Exit::Unknown).filter(|_| subject.is_kernel), "Paths through a jump to an address in a register"),
        (exit(Exit::Outside), "Paths that leave this code"),
        (
            first(&|it| matches!(graph.uses[it].flow, Flow::Call(_))),
            "What is in flight across a call, and what the called code uses",
        ),
        (first(&|it| graph.uses[it].is_indexed), "Registers that are chosen as the code runs"),
        (
            first(&|it| {
                graph.nodes[it].has(Flag::CounterWait)
                    && instruction(it).is_some_and(|it| it.waits().iter().any(|it| it.1.is_none()))
            }),
            "Waits whose count is in a register",
        ),
        (
            first(&|it| {
                instruction(it).is_some_and(|it| {
                    it.moves_through_lds()
                        || it.flags().any([Flag::AsyncCount, Flag::Tensor]) && !it.flags().has(Flag::Wait)
                })
            }),
            "Waits for data that moves straight between memory and LDS",
        ),
    ];
    let mut all =
        Vec::from_iter(reasons.into_iter().filter_map(|(node, reason)| Some((Some(node?), reason.to_owned()))));
    all.extend(
        (!super::rules::has_table(graph.target))
            .then(|| (None, format!("Hazards, since there is no table of them for {gpu}"))),
    );
    all.extend(
        graph
            .target
            .gfx()
            .is_cdna5()
            .then(|| (None, "`xcnt`, which guards addresses against a page fault's replay".into())),
    );
    all
}
