//! Two builds of one kernel, side by side.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use serde::Serialize;
use similar::{Algorithm, DiffOp, DiffTag};

use super::addresses::addresses;
use super::check::{Subject, demand_of};
use super::mix::{Share, Tally};
use super::nodes::{node_at, nodes};
use super::occupancy::occupancy;
use crate::amdgpu::Target;

const CONTEXT_LINES: usize = 3;
/// After this a diff is still right, though it may be longer than it need be.
const DIFF_TIME: Duration = Duration::from_millis(250);

/// What one build of a kernel takes. A figure is null where nothing says it.
#[derive(Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "app", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Figures {
    /// As the metadata has them, or else one more than the highest that the code names.
    pub vgprs: u64,
    pub agprs: u64,
    pub sgprs: u64,
    pub vgpr_spills: Option<u64>,
    pub sgpr_spills: Option<u64>,
    pub lds_bytes: Option<u64>,
    pub scratch_bytes: Option<u64>,
    /// Waves for each SIMD.
    pub occupancy: u32,
    /// Bytes of code.
    pub size: usize,
    pub instructions: usize,
    pub mix: Vec<Share>,
}

impl Figures {
    /// Each with its name, and then the mix.
    pub fn rows(&self) -> Vec<(&'static str, Option<u64>)> {
        let mut rows = vec![
            ("VGPRs", Some(self.vgprs)),
            ("AGPRs", Some(self.agprs)),
            ("SGPRs", Some(self.sgprs)),
            ("VGPR spills", self.vgpr_spills),
            ("SGPR spills", self.sgpr_spills),
            ("LDS bytes", self.lds_bytes),
            ("scratch bytes", self.scratch_bytes),
            ("occupancy", Some(self.occupancy.into())),
            ("size", Some(self.size as u64)),
            ("instructions", Some(self.instructions as u64)),
        ];
        rows.extend(self.mix.iter().map(|share| (share.kind, Some(share.count as u64))));
        rows
    }
}

/// A line of a listing that has no address in it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Line {
    /// With `\0` where a label's name goes.
    text: String,
    label: Option<usize>,
}

/// One kernel of one build, kept without its file.
pub struct Profile {
    pub name: String,
    pub gpu: String,
    figures: Figures,
    lines: Vec<Line>,
}

impl Profile {
    pub fn new(target: &Target, subject: &Subject) -> Self {
        let nodes = nodes(target, subject.code, 0);
        let mut reached =
            Vec::from_iter(nodes.iter().map(|node| node.branch_target().map(|offset| node_at(&nodes, offset))));
        for address in addresses(&nodes) {
            let place =
                address.target().and_then(|offset| node_at(&nodes, offset)).filter(|_| !address.jumps.is_empty());
            address.parts.iter().for_each(|&(node, _)| reached[node] = Some(place));
        }
        let mut is_labelled = vec![false; nodes.len()];
        reached.iter().flatten().flatten().for_each(|&node| is_labelled[node] = true);
        let (mut lines, mut tally) = (Vec::new(), Tally::default());
        for (index, node) in nodes.iter().enumerate() {
            tally.count(node.instruction.as_ref());
            lines.extend(is_labelled[index].then(|| Line { text: "\0:".into(), label: Some(index) }));
            let symbolic = reached[index]
                .and_then(|it| node.instruction?.text_with_distance(if it.is_some() { "\0" } else { "<address>" }));
            let text = symbolic.unwrap_or_else(|| {
                node.instruction.map_or_else(|| target.decode(&subject.code[node.offset..]).to_string(), |it| it.text())
            });
            lines.push(Line { text: format!("  {text}"), label: reached[index].flatten() });
        }
        let (stated, (named, demand)) = (subject.resources, demand_of(target, subject));
        let figures = Figures {
            vgprs: stated.vgprs.unwrap_or(named.vgprs.into()),
            agprs: stated.agprs.unwrap_or(named.agprs.into()),
            sgprs: stated.sgprs.unwrap_or(named.sgprs.into()),
            vgpr_spills: stated.vgpr_spills,
            sgpr_spills: stated.sgpr_spills,
            lds_bytes: stated.lds_bytes,
            scratch_bytes: stated.scratch_bytes,
            occupancy: occupancy(target, demand).waves,
            size: subject.code.len(),
            instructions: nodes.len(),
            mix: tally.shares(),
        };
        Self { name: subject.name.clone(), gpu: target.gpu().to_owned(), figures, lines }
    }
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "app", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Comparison {
    /// The new build's, if it has the kernel.
    pub name: String,
    pub gpu: String,
    /// `same`, `changed`, `added` or `removed`.
    pub status: &'static str,
    pub old: Option<Figures>,
    pub new: Option<Figures>,
    /// The lines of a unified diff of the listings, which have no addresses.
    pub diff: Vec<String>,
}

fn operations<T: Eq + Ord + std::hash::Hash>(old: &[T], new: &[T]) -> Vec<DiffOp> {
    similar::capture_diff_slices_deadline(Algorithm::Patience, old, new, Some(Instant::now() + DIFF_TIME))
}

/// Labels that a first diff pairs get one number, so that the second shows a branch that goes elsewhere.
fn diff(old: &[Line], new: &[Line]) -> Vec<String> {
    let [old_texts, new_texts] = [old, new].map(|lines| Vec::from_iter(lines.iter().map(|line| line.text.as_str())));
    let (mut numbers, mut count) = ([FxHashMap::default(), FxHashMap::default()], 0);
    for (tag, before, after) in operations(&old_texts, &new_texts).iter().map(DiffOp::as_tag_tuple) {
        let labels = |lines: &[Line]| {
            Vec::from_iter(lines.iter().filter(|it| it.text.starts_with('\0')).filter_map(|it| it.label))
        };
        let start = count;
        for (side, labels) in [labels(&old[before]), labels(&new[after])].into_iter().enumerate() {
            count = if tag == DiffTag::Equal { start } else { count };
            numbers[side].extend(labels.iter().copied().zip(count..));
            count += labels.len();
        }
    }
    let named = |lines: &[Line], numbers: &FxHashMap<usize, usize>| {
        let name = |line: &Line| {
            line.label
                .map_or_else(|| line.text.clone(), |label| line.text.replace('\0', &format!("L{}", numbers[&label])))
        };
        Vec::from_iter(lines.iter().map(name))
    };
    let (old, new, mut out) = (named(old, &numbers[0]), named(new, &numbers[1]), Vec::new());
    for hunk in similar::group_diff_ops(operations(&old, &new), CONTEXT_LINES) {
        let (first, last) = (&hunk[0], &hunk[hunk.len() - 1]);
        let span = |start: usize, end: usize| format!("{},{}", start + 1, end - start);
        out.push(format!(
            "@@ -{} +{} @@",
            span(first.old_range().start, last.old_range().end),
            span(first.new_range().start, last.new_range().end)
        ));
        for (tag, before, after) in hunk.iter().map(DiffOp::as_tag_tuple) {
            out.extend(
                old[before].iter().map(|line| format!("{}{line}", if tag == DiffTag::Equal { ' ' } else { '-' })),
            );
            out.extend(new[after].iter().filter(|_| tag != DiffTag::Equal).map(|line| format!("+{line}")));
        }
    }
    out
}

/// Pairs kernels by name, and by GPU where a build has several. Two builds of one kernel each are paired whatever
/// their names. It ends with the error of `poll`, which it tells of the lines that it is about to compare.
pub fn compare<E>(
    old: Vec<Profile>,
    new: Vec<Profile>,
    poll: &dyn Fn(usize) -> Result<(), E>,
) -> Result<Vec<Comparison>, E> {
    let has_one_gpu = |build: &[Profile]| build.iter().all(|it| it.gpu == build[0].gpu);
    let (is_single, by_gpu) = (old.len() == 1 && new.len() == 1, !has_one_gpu(&old) || !has_one_gpu(&new));
    let key = |it: &Profile| (if is_single { String::new() } else { it.name.clone() }, by_gpu.then(|| it.gpu.clone()));
    let mut earlier = BTreeMap::<_, Vec<Profile>>::new();
    old.into_iter().rev().for_each(|profile| earlier.entry(key(&profile)).or_default().push(profile));
    let mut all = Vec::new();
    for now in new {
        let before = earlier.get_mut(&key(&now)).and_then(Vec::pop);
        let changed = before.as_ref().filter(|it| it.lines != now.lines);
        poll(changed.map_or(1, |it| 8 * (it.lines.len() + now.lines.len())))?;
        let diff = changed.map(|before| diff(&before.lines, &now.lines)).unwrap_or_default();
        let status = before
            .as_ref()
            .map_or("added", |it| if diff.is_empty() && it.figures == now.figures { "same" } else { "changed" });
        all.push(Comparison {
            name: now.name,
            gpu: now.gpu,
            status,
            old: before.map(|it| it.figures),
            new: Some(now.figures),
            diff,
        });
    }
    let removed = |it: Profile| Comparison {
        name: it.name,
        gpu: it.gpu,
        status: "removed",
        old: Some(it.figures),
        new: None,
        diff: Vec::new(),
    };
    all.extend(earlier.into_values().flatten().map(removed));
    Ok(all)
}
