//! What a PTX opcode needs, and what stands for it on AMD's GPUs. The page, the API, the box and `show` all say this.

use isadex::catalog::ptx::{WordKind, version_text};
use isadex::catalog::ptx_targets::TargetFacts;
use isadex::catalog::{AliasKind, GpuId, GpuSet, MnemonicId, fits_pattern};
use isadex::wording::listed;
use serde::Serialize;
use utoipa::ToSchema;

use super::ptx_text;
use crate::explorer::{Error, Link, Reference, Result, names, quoted};
use crate::ptx::{self, Cause, Fit, Name, Needs, Opcode, Problem, TARGETS, Target};
use crate::urls::Urls;

#[derive(Serialize, ToSchema)]
pub(crate) struct PtxAnswer {
    /// What was asked, in the manual's spelling and order.
    pub opcode: String,
    /// If not, the needs are the least of any opcode that has these words.
    pub is_whole: bool,
    /// What the shortest way to make it whole adds, where that is plain: `.<rn|rz|rm|rp>`.
    pub missing: Option<String>,
    /// Model-written.
    pub summary: String,
    #[serde(flatten)]
    pub needs: PtxNeeds,
    /// The names of its `targets`.
    pub gpus: Vec<String>,
    /// The parts of a whole opcode that ask for something, if any of its words does.
    pub reasons: Vec<PtxReason>,
    /// On the target that was asked about.
    pub on_target: Option<PtxVerdict>,
    /// The ways to write it. For a whole opcode they differ in operands, and `needs` is of the first.
    pub syntax: Vec<PtxSyntax>,
    /// What does its job on AMD's GPUs.
    pub amd_instructions: Vec<AmdCase>,
    /// What to know when porting it. Model-written.
    pub amd_differences: Vec<&'static str>,
}

#[derive(Serialize, ToSchema)]
pub(crate) struct PtxNeeds {
    /// In words: `sm_80 or later; PTX 7.4`.
    pub needs: String,
    pub least_sm: Option<&'static str>,
    /// On `least_sm`.
    pub least_ptx: Option<String>,
    /// Every target that has it.
    pub targets: Vec<PtxVersions>,
}

#[derive(Serialize, ToSchema)]
pub(crate) struct PtxVersions {
    pub name: &'static str,
    pub least_ptx: String,
    /// Where a later version withdrew it.
    pub last_ptx: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub(crate) struct PtxReason {
    /// The operation, or some modifiers and types together.
    pub part: String,
    pub needs: String,
}

#[derive(Serialize, ToSchema)]
pub(crate) struct PtxVerdict {
    pub target: &'static str,
    /// `Hopper: H100, H200`.
    pub hardware: Option<String>,
    pub is_available: bool,
    pub text: String,
}

#[derive(Serialize, ToSchema)]
pub(crate) struct PtxSyntax {
    pub operation: &'static str,
    /// Braces hold what may be left out, and angle brackets a choice: `fma.<rn|rz|rm|rp>{.ftz}.f32`.
    pub text: String,
    /// What follows the first word.
    pub parts: Vec<PtxPart>,
    pub operands: &'static str,
    #[serde(flatten)]
    pub needs: PtxNeeds,
}

#[derive(Serialize, ToSchema)]
pub(crate) struct PtxPart {
    pub words: Vec<&'static str>,
    pub is_optional: bool,
}

#[derive(Serialize, ToSchema)]
pub(crate) struct AmdCase {
    pub case: &'static str,
    /// Empty when the GPU that was asked about has none.
    pub groups: Vec<AmdGroup>,
}

/// Instructions that the same GPUs have.
#[derive(Serialize, ToSchema)]
pub(crate) struct AmdGroup {
    pub instructions: Vec<Link>,
    pub availability: String,
}

/// `sm_90a`, also as `SM90A`, `compute_90a`, `90a`, `H100` or `Hopper`.
pub(crate) fn find_target(urls: Urls, typed: &str) -> Result<Target> {
    let lower = TargetFacts::of_product(typed).map_or(typed, |facts| facts.name).trim().to_lowercase();
    let number = lower.trim_start_matches("compute").trim_start_matches("sm").trim_start_matches(['_', '-', ' ']);
    let found = TARGETS.iter().position(|target| target.name.strip_prefix("sm_") == Some(&number.replace('.', "")));
    found.ok_or_else(|| {
        let near = names::nearest(typed, TARGETS.iter().map(|target| target.name), |name| urls.ptx_target(name));
        Error::not_found(format!("There is no PTX target named {}.", quoted(typed))).suggesting(near)
    })
}

/// The name that an opcode or a line of PTX is under, and the opcode's other words.
pub(crate) fn find_name(urls: Urls, typed: &str) -> Result<(&'static Name, Vec<&str>)> {
    let mut words = ptx::opcode_in(typed).split('.').filter(|word| !word.is_empty());
    let first = words.next().unwrap_or(typed);
    let name = Name::find(first).ok_or_else(|| {
        let near = names::nearest(first, ptx::names().iter().map(|it| it.name), |name| urls.ptx(name));
        Error::not_found(format!("isadex knows no PTX instruction named {}.", quoted(first))).suggesting(near)
    })?;
    Ok((name, words.collect()))
}

pub(crate) fn find_opcode(urls: Urls, typed: &str) -> Result<Opcode> {
    let (name, words) = find_name(urls, typed)?;
    name.read(&words).map_err(|problem| not_known(urls, name, problem))
}

pub(super) fn not_known(urls: Urls, name: &Name, problem: Problem) -> Error {
    let name = name.name;
    let message = match problem.cause {
        Cause::Unknown(word) => {
            format!("{} is not a modifier or type that isadex knows for `{name}`.", quoted(&format!(".{word}")))
        }
        Cause::Clash(words) if words.is_empty() => format!("isadex knows no such operation of `{name}`."),
        Cause::Clash(words) => {
            let types = words.iter().filter(|word| WordKind::of(word).is_type());
            let order = if types.count() > 1 { ", in that order" } else { "" };
            format!(
                "isadex knows no `{name}` with {}{order}.",
                listed(words.iter().map(|it| format!("`.{it}`")), "and")
            )
        }
    };
    let nearest = if problem.nearest.is_empty() { vec![name.to_owned()] } else { problem.nearest };
    Error::not_found(message).suggesting(nearest.iter().map(|opcode| urls.link(opcode, Urls::ptx)))
}

impl From<&Needs> for PtxNeeds {
    fn from(needs: &Needs) -> Self {
        let targets = needs.targets().map(|(target, versions)| PtxVersions {
            name: target.name,
            least_ptx: version_text(versions.first),
            last_ptx: versions.last().map(version_text),
        });
        let (least_sm, least_ptx) = needs.least().unzip();
        Self { needs: needs.text(), least_sm, least_ptx: least_ptx.map(version_text), targets: targets.collect() }
    }
}

impl PtxPart {
    /// Only the evenly spaced shapes of `wgmma` are so many that they are given by their ends.
    fn text(&self) -> String {
        const MOST_LISTED: usize = 20;
        let choices = match self.words[..] {
            [first, second, .., last] if self.words.len() > MOST_LISTED => format!("{first}|{second}|…|{last}"),
            _ => self.words.join("|"),
        };
        match self.words.len() {
            _ if self.is_optional => format!("{{.{choices}}}"),
            1 => format!(".{choices}"),
            _ => format!(".<{choices}>"),
        }
    }
}

fn syntax(opcode: &Opcode, fit: &Fit) -> PtxSyntax {
    let parts = fit.parts().filter(|&(_, is_optional)| !(opcode.is_whole && is_optional));
    let parts = Vec::from_iter(parts.map(|(words, is_optional)| PtxPart { words: words.to_vec(), is_optional }));
    PtxSyntax {
        operation: fit.operation(),
        text: parts.iter().fold(opcode.name.name.to_owned(), |text, part| text + &part.text()),
        parts,
        operands: fit.operands(),
        needs: (&fit.needs).into(),
    }
}

fn missing(opcode: &Opcode) -> Option<String> {
    let each = Vec::from_iter(opcode.fits.iter().map(|fit| Vec::from_iter(fit.missing())));
    let fewest = each.iter().map(Vec::len).min()?;
    let mut shortest = each.iter().filter(|parts| parts.len() == fewest);
    let first = shortest.next().filter(|first| (1..=2).contains(&fewest) && shortest.all(|other| other == *first))?;
    Some(first.iter().map(|words| PtxPart { words: words.to_vec(), is_optional: false }.text()).collect())
}

pub(super) fn verdict(needs: &Needs, target: Target) -> PtxVerdict {
    let (name, versions) = (TARGETS[target].name, needs.on(target));
    let text = versions.map_or(format!("Not on {name}."), |versions| {
        let last = versions.last().map(|last| format!(" to {}", version_text(last))).unwrap_or_default();
        format!("On {name} from PTX {}{last}.", version_text(versions.first))
    });
    PtxVerdict { target: name, hardware: TARGETS[target].hardware(), is_available: versions.is_some(), text }
}

fn reasons(opcode: &Opcode) -> Vec<PtxReason> {
    let mut reasons = opcode.reasons();
    reasons.retain(|(_, needs)| !needs.is_nothing());
    if reasons.iter().all(|(words, _)| words.is_empty()) {
        return Vec::new();
    }
    let reason = |(words, needs): (Vec<&str>, &Needs)| PtxReason {
        part: match words[..] {
            [] => format!("this form of `{}`", opcode.fits[0].operation()),
            _ => listed(words.iter().map(|word| format!("`.{word}`")), "with"),
        },
        needs: needs.text(),
    };
    reasons.into_iter().map(reason).collect()
}

impl Reference {
    /// `target` narrows the syntax of an opcode that is not whole, and `gpu` AMD's instructions.
    pub fn ptx_answer(&self, urls: Urls, opcode: &Opcode, target: Option<Target>, gpu: Option<GpuId>) -> PtxAnswer {
        let fits = opcode.fits.iter().filter(|fit| opcode.is_whole || fit.needs.admits(target));
        let rows = Vec::from_iter(opcode.counterparts());
        let cases = rows.chunk_by(|a, b| a.case == b.case).map(|alike| AmdCase {
            case: alike[0].case,
            groups: self.amd_groups(urls, alike.iter().flat_map(|row| row.instructions.iter().copied()), gpu),
        });
        PtxAnswer {
            opcode: opcode.text(),
            is_whole: opcode.is_whole,
            missing: missing(opcode),
            summary: ptx_text::summary_of(opcode),
            needs: (&opcode.needs).into(),
            gpus: opcode.needs.targets().map(|(target, _)| target.name.to_owned()).collect(),
            reasons: reasons(opcode),
            on_target: target.map(|target| verdict(&opcode.needs, target)),
            syntax: fits.map(|fit| syntax(opcode, fit)).collect(),
            amd_instructions: cases.collect(),
            amd_differences: opcode.differences().collect(),
        }
    }

    /// The instructions that a pattern names. One name also stands for what later GPUs renamed it to.
    pub(crate) fn amd_instructions_like(&self, pattern: &str) -> Vec<MnemonicId> {
        let isa = self.isa();
        let Some(named) = isa.mnemonic_named(pattern) else {
            return self.instructions().filter(|&id| fits_pattern(pattern, isa.name(id))).collect();
        };
        let renamed = isa.aliases_from(named).filter(|alias| alias.kind == AliasKind::Rename);
        [named].into_iter().chain(renamed.map(|alias| alias.to)).filter(|&id| !isa.gpus_with(id).is_empty()).collect()
    }

    fn amd_groups<'a>(&self, urls: Urls, patterns: impl Iterator<Item = &'a str>, gpu: Option<GpuId>) -> Vec<AmdGroup> {
        let isa = self.isa();
        let mut groups: Vec<(GpuSet, Vec<Link>)> = Vec::new();
        for id in patterns.flat_map(|pattern| self.amd_instructions_like(pattern)) {
            let gpus = gpu.map_or(isa.gpus_with(id), |gpu| isa.gpus_with(id) & GpuSet::from_iter([gpu]));
            let link = urls.link(isa.name(id), Urls::instruction);
            match groups.iter_mut().find(|(known, _)| *known == gpus) {
                Some((_, links)) if links.contains(&link) => {}
                Some((_, links)) => links.push(link),
                None => groups.extend((!gpus.is_empty()).then(|| (gpus, vec![link]))),
            }
        }
        groups
            .into_iter()
            .map(|(gpus, instructions)| AmdGroup { instructions, availability: isa.gpu_ranges(gpus) })
            .collect()
    }
}
