//! The targets that have an opcode, and the PTX versions in which each has it.

use std::sync::LazyLock;

use isadex::catalog::ptx::version_text;
use isadex::catalog::ptx_targets::{TargetFacts, is_in_family, number};
use isadex::wording::listed;

use super::notation::expanded;

/// Oldest first.
pub(crate) static TARGETS: LazyLock<Vec<TargetFacts>> = LazyLock::new(|| TargetFacts::all().collect());

/// A position in [`TARGETS`].
pub(crate) type Target = usize;

/// PTX versions, times ten.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Versions {
    pub first: u32,
    last: u32,
}

impl Versions {
    fn between(first: u32, last: u32) -> Option<Self> {
        (first <= last).then_some(Self { first, last })
    }

    /// If PTX withdrew the opcode.
    pub fn last(self) -> Option<u32> {
        Some(self.last).filter(|&last| last != u32::MAX)
    }
}

/// By target.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Needs(Vec<Option<Versions>>);

/// Whether `head`, as the tables write a target, stands for `target` too.
fn covers(head: &str, target: &str) -> bool {
    match head.as_bytes().last() {
        Some(b'a') => head == target,
        Some(b'f') => is_in_family(target, head),
        _ => number(target) >= number(head),
    }
}

impl Needs {
    pub(super) fn never() -> Self {
        Self(vec![None; TARGETS.len()])
    }

    /// As `data/ptx/rules.tsv` writes them. An empty cell asks for nothing.
    pub(super) fn parse(cell: &'static str) -> Self {
        let mut needs = Self::never();
        for alternative in expanded(cell).split(", ").filter(|&it| it != "never") {
            let mut heads = Vec::from_iter(alternative.split_whitespace());
            let version = heads.pop().map_or(0, |it| it.replace('.', "").parse().expect("needs end in a version"));
            for (target, versions) in TARGETS.iter().zip(&mut needs.0) {
                match heads[..] {
                    ["not", head] if covers(head, target.name) => {
                        *versions = versions.and_then(|it| Versions::between(it.first, version - 1));
                    }
                    ["not", _] => {}
                    _ if heads.is_empty() || heads.iter().any(|head| covers(head, target.name)) => {
                        let first = versions.map_or(version, |it| it.first.min(version));
                        *versions = Versions::between(first.max(target.least_ptx), u32::MAX);
                    }
                    _ => {}
                }
            }
        }
        needs
    }

    /// Keeps what `other` admits too.
    pub(super) fn narrow(&mut self, other: &Self) {
        for (own, &other) in self.0.iter_mut().zip(&other.0) {
            *own = own.zip(other).and_then(|(a, b)| Versions::between(a.first.max(b.first), a.last.min(b.last)));
        }
    }

    /// Adds what `other` admits.
    pub(super) fn widen(&mut self, other: &Self) {
        for (own, &other) in self.0.iter_mut().zip(&other.0) {
            let both = own.zip(other).and_then(|(a, b)| Versions::between(a.first.min(b.first), a.last.max(b.last)));
            *own = both.or(*own).or(other);
        }
    }

    /// Whether it asks for no more than isadex's oldest target and PTX version.
    pub fn is_nothing(&self) -> bool {
        *self == Self::parse("")
    }

    pub fn on(&self, target: Target) -> Option<Versions> {
        self.0[target]
    }

    /// Whether `target` is admitted, or without one, any.
    pub fn admits(&self, target: Option<Target>) -> bool {
        target.map_or_else(|| self.targets().next().is_some(), |target| self.0[target].is_some())
    }

    pub fn targets(&self) -> impl Iterator<Item = (&'static TargetFacts, Versions)> {
        TARGETS.iter().zip(&self.0).filter_map(|(target, versions)| Some((target, (*versions)?)))
    }

    /// The oldest target, and the first version on it. Of `sm_100f` and `sm_100a`, that is the one that PTX knew first.
    pub fn least(&self) -> Option<(&'static str, u32)> {
        let least = self.targets().min_by_key(|(target, versions)| (number(target.name), versions.first));
        least.map(|(target, versions)| (target.name, versions.first))
    }

    /// `sm_89 or later; PTX 7.8 (8.1 on sm_89)`.
    pub fn text(&self) -> String {
        let targets = Vec::from_iter(self.targets());
        let Some(least) = targets.iter().map(|it| it.1.first).min() else { return "not known".to_owned() };
        let names = Vec::from_iter(targets.iter().map(|it| it.0.name));
        let all = Vec::from_iter(TARGETS.iter().map(|it| it.name));
        let mut text = targets_text(&names, &all).unwrap_or_else(|| "any target".to_owned());
        if least == TARGETS[0].least_ptx {
            text += "; any PTX version";
        } else {
            text += &format!("; PTX {}", version_text(least));
        }
        // That a later target needs the version which introduced it goes without saying, but for the one named first.
        let later = targets.iter().enumerate().filter(|&(at, (target, versions))| {
            versions.first > least && (at == 0 || versions.first > target.least_ptx)
        });
        let later = Vec::from_iter(later.map(|(_, &(target, versions))| (versions.first, target)));
        let later = Vec::from_iter(later.chunk_by(|a, b| a.0 == b.0).map(|alike| {
            let names = match alike {
                [(version, only)] if only.name.ends_with('f') && *version == only.least_ptx => "f targets".to_owned(),
                _ => listed(alike.iter().map(|it| it.1.name), "and"),
            };
            format!("{} on {names}", version_text(alike[0].0))
        }));
        if !later.is_empty() {
            text += &format!(" ({})", later.join(", "));
        }
        if let Some((target, last)) = targets.iter().find_map(|(target, versions)| Some((target, versions.last()?))) {
            text += &format!("; from {} only up to PTX {}", target.name, version_text(last));
        }
        text
    }
}

/// Some of `all` targets in words: `sm_80 or later`, or `sm_90a, and the sm_100f family`. Nothing if they are all.
pub(crate) fn targets_text(names: &[&str], all: &[&str]) -> Option<String> {
    let is_run = || all.windows(names.len()).any(|run| run == names);
    match *names {
        [] => Some("no target".to_owned()),
        _ if names.len() == all.len() => None,
        [first, .., last] if !first.ends_with(['a', 'f']) && is_run() => {
            Some(if all.ends_with(&[last]) { format!("{first} or later") } else { format!("{first} to {last}") })
        }
        _ => Some(families_text(names, all)),
    }
}

fn families_text(names: &[&str], all: &[&str]) -> String {
    let is_whole =
        |head: &&str| head.ends_with('f') && all.iter().all(|it| !is_in_family(it, head) || names.contains(it));
    let whole = Vec::from_iter(names.iter().copied().filter(is_whole));
    let own = names.iter().filter(|&name| !whole.iter().any(|head| head != name && is_in_family(name, head)));
    let (families, alone): (Vec<&str>, Vec<&str>) = own.copied().partition(|name| whole.contains(name));
    let families = match families[..] {
        [] => return alone.join(", "),
        [one] => format!("the {one} family"),
        _ => format!("the {} families", listed(families, "and")),
    };
    if alone.is_empty() { families } else { format!("{}, and {families}", alone.join(", ")) }
}
