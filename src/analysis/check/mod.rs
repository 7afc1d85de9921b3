//! What is wrong with a kernel: missing waits, hazards, and registers that it does not have. A [`Report`] also has its
//! loops, live registers and occupancy. `docs/check.md` says what is modelled.
//!
//! ```
//! use isadex::amdgpu::asm::program::{Allowance, Product};
//! use isadex::amdgpu::{Mode, Target};
//! use isadex::analysis::check::{Options, Subject, check};
//!
//! let target = Target::new(&isadex::catalog::Catalog::embedded(), "gfx942", &Mode::default())?;
//! let source = "global_load_dword v0, v[2:3], off\nv_add_f32 v1, v0, v0\ns_endpgm";
//! let program = target.assemble(source, Allowance { product: Product::Unlinked, ..Allowance::default() });
//! let report = check(&target, &Subject::in_program(&program)[0], Options::default());
//! let finding = &report.findings[0];
//! assert_eq!((finding.spot.line, finding.fix.as_deref()), (Some(2), Some("s_waitcnt vmcnt(0)")));
//! assert_eq!(finding.diagnostic("v_add_f32 v1, v0, v0").code(), "missing-wait");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bounds;
mod conditions;
mod finding;
mod guards;
mod hazards;
mod rules;
mod structure;
mod subject;
#[cfg(test)]
mod tests;
mod waits;

use serde::Serialize;

use self::finding::Found;
pub use self::finding::{Finding, Spot};
pub use self::rules::{Hazard, hazards_of};
pub use self::structure::{BlockSummary, LiveAt, LoopSummary};
pub use self::subject::Subject;
use super::graph::Graph;
use super::liveness::{Live, liveness};
use super::occupancy::{Demand, Occupancy, occupancy};
use crate::amdgpu::Target;
use crate::diagnostic::Severity;
use crate::object::descriptor::extra_sgprs;

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Also finds waits that are stronger than they need be.
    pub advises: bool,
    /// Also gives [`Report::blocks`] and [`Report::live_at`].
    pub details: bool,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "app", derive(utoipa::ToSchema), schema(as = KernelReport))]
#[non_exhaustive]
pub struct Report {
    /// The symbol.
    pub name: String,
    /// False for a function that kernels call.
    pub kernel: bool,
    pub gpu: String,
    pub wave: u8,
    /// Of its first instruction, from which offsets count.
    pub address: u64,
    pub instructions: usize,
    /// In the order of the code.
    pub findings: Vec<Finding>,
    /// What could not be checked. Only a report with none of these, and no finding, is clean.
    pub unchecked: Vec<String>,
    /// By the descriptor, or without one, by the highest registers that the code names.
    pub occupancy: Occupancy,
    /// The most that are live at once.
    pub live: Live,
    /// Where the most VGPRs are live.
    pub peak: Option<Spot>,
    /// One more than the highest that the code names.
    pub named: Live,
    pub loops: Vec<LoopSummary>,
    /// With `details`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(feature = "app", schema(required = false))]
    pub blocks: Vec<BlockSummary>,
    /// With `details`: one for each instruction.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(feature = "app", schema(required = false))]
    pub live_at: Vec<LiveAt>,
}

impl Report {
    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.severity == severity).count()
    }

    /// `2 errors, 1 warning`. A report with a part that was not checked never reads as clean.
    pub fn verdict(&self) -> String {
        let kinds = [(Severity::Error, "error"), (Severity::Warning, "warning"), (Severity::Advice, "suggestion")];
        let counts = kinds.into_iter().map(|(severity, noun)| (self.count(severity), noun)).filter(|it| it.0 > 0);
        match Vec::from_iter(counts.map(|(count, noun)| crate::wording::counted(count, noun))).join(", ") {
            found if !found.is_empty() => found,
            _ if self.unchecked.is_empty() => "no fault found".to_owned(),
            _ => "only partly checked, with no fault in that part".to_owned(),
        }
    }
}

pub fn check(target: &Target, subject: &Subject, options: Options) -> Report {
    let Ok(report) = check_unless(target, subject, options, &|_| Ok::<_, std::convert::Infallible>(()));
    report
}

/// The same, but it ends with the error of `poll`, which it tells of its work as it goes. A unit is about one instruction's.
pub fn check_unless<E>(
    target: &Target,
    subject: &Subject,
    options: Options,
    poll: &dyn Fn(usize) -> Result<(), E>,
) -> Result<Report, E> {
    let graph = Graph::new(target, subject.code, &subject.unlinked, poll)?;
    let (named, uses_vcc) = bounds::highest(&graph);
    let mut found = waits::check(&graph, options.advises, poll)?;
    found.extend(hazards::check(&graph, poll)?.into_iter().chain(guards::check(&graph, poll)?));
    found.extend(bounds::registers(&graph, subject, uses_vcc).into_iter().chain(bounds::paths(&graph)));
    found.sort_by_key(|it| it.node);
    poll(8 * found.len())?;

    let spot = |node: usize| subject.spot(graph.nodes[node].offset, graph.nodes[node].text());
    let finding = |Found { severity, code, node, cause, message, rule, fix }| {
        let cause = cause.map(spot);
        let named = cause.as_ref().map(|it| format!("`{}` ({})", it.instruction, it.place())).unwrap_or_default();
        let is_written = subject.piece(graph.nodes[node].offset).is_none_or(|piece| !piece.is_expanded);
        let message = message.replacen("{cause}", &named, 1);
        Finding {
            severity,
            code: code.text(),
            message,
            help: rule,
            spot: spot(node),
            cause,
            fix,
            kind: code,
            is_written,
        }
    };
    let reason = |(node, reason): (Option<usize>, String)| match node {
        Some(node) => format!("{reason}, first at {}.", spot(node).place()),
        None => reason + ".",
    };
    let live = liveness(&graph, poll)?;
    let most = live.iter().copied().fold(Live::default(), Live::max);
    let line_of = |offset| subject.piece(offset).map(|piece| piece.line);
    let (blocks, loops) = structure::summaries(&graph, line_of);
    let live_at = graph.nodes.iter().zip(&live).map(|(node, &live)| LiveAt {
        offset: node.offset,
        line: line_of(node.offset),
        live,
    });
    Ok(Report {
        name: subject.name.clone(),
        kernel: subject.is_kernel,
        gpu: target.gpu().to_owned(),
        wave: target.wave(),
        address: subject.address,
        instructions: graph.nodes.len(),
        findings: found.into_iter().map(finding).collect(),
        unchecked: bounds::unchecked(&graph, subject).into_iter().map(reason).collect(),
        occupancy: occupancy(target, demand(target, subject, named, uses_vcc)),
        live: most,
        peak: live.iter().position(|it| it.vgprs == most.vgprs && most.vgprs > 0).map(spot),
        named,
        loops,
        blocks: if options.details { blocks } else { Vec::new() },
        live_at: if options.details { live_at.collect() } else { Vec::new() },
    })
}

/// One more than the highest registers that a kernel names, and what it holds on to.
pub(super) fn demand_of(target: &Target, subject: &Subject) -> (Live, Demand) {
    let Ok(graph) = Graph::new(target, subject.code, &subject.unlinked, &|_| Ok::<_, std::convert::Infallible>(()));
    let (named, uses_vcc) = bounds::highest(&graph);
    (named, demand(target, subject, named, uses_vcc))
}

fn demand(target: &Target, subject: &Subject, named: Live, uses_vcc: bool) -> Demand {
    let (gfx, descriptor) = (target.gfx(), subject.descriptor);
    let vector = match gfx.has_one_vector_file() && named.agprs > 0 {
        true => named.vgprs.next_multiple_of(4) + named.agprs,
        false => named.vgprs.max(named.agprs),
    };
    let small = |figure: Option<u64>| figure.map(|figure| figure.min(u32::MAX.into()) as u32);
    Demand {
        vgprs: descriptor.map(|it| it.vgprs()).or(small(subject.resources.vgprs)).unwrap_or(0).max(vector.into()),
        sgprs: descriptor
            .and_then(|it| it.sgprs())
            .unwrap_or(u32::from(named.sgprs) + extra_sgprs(gfx, uses_vcc, false, false)),
        lds_bytes: small(subject.resources.lds_bytes).unwrap_or(0),
        workgroup_size: small(subject.resources.workgroup_size),
        spans_two_units: descriptor.is_none_or(|it| it.get("workgroup_processor_mode") == 1),
    }
}
