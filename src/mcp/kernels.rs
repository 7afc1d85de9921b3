//! The tools that judge a whole kernel.

use isadex::analysis::PortStatus;
use isadex::analysis::check::{Finding, Options, Report};
use isadex::wording::counted;
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;

use super::answer::{notes, page};
use super::assembly::{Assembly, sound};
use super::tools::{Desk, Tool};
use crate::explorer::Result;
use crate::explorer::cards::{card, live_registers};
use crate::explorer::code::{self, Choice, checking};

/// Check an AMD GPU kernel for what the assembler lets through: missing waits for memory, hazards that need wait states,
/// and registers that it was not given. Each finding has its line and its fix. It also gives the occupancy, the most
/// live registers, and what could not be checked.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Check {
    /// gfx942, MI300X, rdna4. The default is the one that the code names.
    gpu: Option<String>,
    #[serde(flatten)]
    assembly: Assembly,
    /// Only the kernels whose name has this in it.
    kernel: Option<String>,
    /// Also says which waits are stronger than they need be.
    #[serde(default)]
    advice: bool,
    /// Rows to pass over, when an earlier answer was cut short.
    #[serde(default)]
    offset: usize,
}

impl Tool for Check {
    fn answer(mut self, desk: &Desk) -> Result<String> {
        let (contents, mode) = (self.assembly.contents(desk)?, &self.assembly.mode());
        let (gpu, kernel) = (self.gpu.as_deref(), self.kernel.as_deref());
        let choice = Choice { reference: desk.reference, quota: Some(desk.quota), gpu, kernel, mode };
        let build = choice.read(contents, &|target, text| self.assembly.assemble(desk, target, text))?;
        let checked = checking::check(choice, &build, Options { advises: self.advice, details: false })?;
        let rows = checked
            .kernels
            .iter()
            .flat_map(|it| [(it, None)].into_iter().chain(it.findings.iter().map(move |own| (it, Some(own)))));
        let rows = page(rows, self.offset, |(report, finding)| finding.map_or_else(|| summary(report), finding_row));
        let found = counted(checked.kernels.iter().map(|report| report.findings.len()).sum::<usize>(), "finding");
        Ok(card([format!("{found} in {}.", counted(checked.kernels.len(), "kernel")), rows, notes(checked.notes)]))
    }
}

fn summary(report: &Report) -> String {
    let occupancy = if report.kernel { format!(" Occupancy: {}.", report.occupancy) } else { String::new() };
    let unchecked = String::from_iter(report.unchecked.iter().map(|reason| format!("\n- Not checked: {reason}")));
    let (name, live) = (code::text::one_line(&report.name), live_registers(report.live));
    format!("{name:.200} ({}, wave{}). Most live: {live}.{occupancy}{unchecked}", report.gpu, report.wave)
}

fn finding_row(finding: &Finding) -> String {
    let (severity, spot) = (format!("{:?}", finding.severity).to_lowercase(), &finding.spot);
    let fix = finding.fix.as_ref().map(|fix| format!(" Fix: put `{}` before it.", fix.replace('\n', "` and `")));
    let rule = finding.help.as_ref().map(|rule| format!(" ({rule})")).unwrap_or_default();
    let what = format!("[{}] {}{rule}.{}", finding.code, finding.message, fix.unwrap_or_default());
    format!("- {severity} at {}, `{}`: {what}", spot.place(), spot.instruction)
}

/// Say what becomes of each line of AMD GPU assembly on another GPU: the lines that must be written differently, with
/// their new text, and those that need review or have no counterpart, with the reason. Lines that need no change are only counted.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Port {
    /// The GPU that the program is for: gfx90a, MI250, cdna2.
    from: String,
    /// The GPU to move it to.
    to: String,
    #[serde(flatten)]
    assembly: Assembly,
    /// Rows to pass over, when an earlier answer was cut short.
    #[serde(default)]
    offset: usize,
}

impl Tool for Port {
    fn answer(mut self, desk: &Desk) -> Result<String> {
        let text = self.assembly.text(desk)?;
        let (from, to) = code::port_targets(desk.reference, &self.from, &self.to, &self.assembly.mode(), &text)?;
        let program = sound(self.assembly.assemble(desk, &from, &text)?)?;
        let ported =
            self.assembly.allowing(desk, |allowance| desk.quota.port_with(&from, &to, &text, program, allowance))?;
        let counts = ported.summary.counts().map(|(status, count)| format!("{count} {}", status.title())).join(", ");
        let changed =
            ported.items.iter().filter(|item| !matches!(item.status, PortStatus::Same | PortStatus::Reencoded));
        let rows = page(changed, self.offset, |item| {
            let new = item
                .replacement
                .as_ref()
                .map(|new| format!(" -> `{}`", new.replace('\n', "` and `")))
                .unwrap_or_default();
            let reason = item.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
            let near = if item.nearest.is_empty() {
                String::new()
            } else {
                format!(" (nearest names: {})", item.nearest.join(", "))
            };
            format!("line {} {} `{}`{new}{reason}{near}", item.line, item.status.name(), item.text)
        });
        Ok(card([format!("{} -> {}: {counts}", ported.from, ported.to), rows, notes(ported.notes)]))
    }
}
