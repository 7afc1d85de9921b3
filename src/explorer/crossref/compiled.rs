//! What clang makes of calls of each AMDGPU builtin, from `data/builtins.tsv`.

use isadex::catalog::{GpuId, GpuSet, MnemonicId};
use rustc_hash::FxHashMap;

use crate::explorer::Reference;

const TABLE: &str = include_str!("../../../data/builtins.tsv");

/// The table, for the builtins and GPUs that a catalog has.
#[derive(Default)]
pub(crate) struct Compiled {
    pub clang: &'static str,
    /// The names that calls have for vectors and address spaces, and what each stands for.
    pub types: Vec<(&'static str, &'static str)>,
    /// Sorted by name.
    pub builtins: Vec<Entry>,
    /// The builtins, by position, of which some call emits an instruction.
    emitters: FxHashMap<MnemonicId, Vec<usize>>,
}

pub(crate) struct Entry {
    pub name: &'static str,
    /// As in IR, with its types. Empty where clang makes more of a call than one intrinsic, or something else.
    pub intrinsic: &'static str,
    pub declaration: &'static str,
    pub note: &'static str,
    /// The main call, then those that some GPU compiles differently.
    pub calls: Vec<Call>,
}

pub(crate) struct Call {
    /// How it differs from the main call.
    pub when: &'static str,
    pub function: &'static str,
    /// The parameters that were the same in all lanes, with spaces between.
    pub uniform: &'static str,
    pub outcomes: Vec<Outcome>,
}

pub(crate) struct Outcome {
    pub gpus: GpuSet,
    /// It is what `-mwavefrontsize64` changes.
    pub is_wave64: bool,
    pub steps: Vec<Step>,
    /// Why there is no code: a word, and what it is about.
    pub refusal: Option<(&'static str, &'static str)>,
}

pub(crate) struct Step {
    /// With `_dpp` or `_sdwa`.
    pub written: &'static str,
    /// A catalog of another release may lack it.
    pub mnemonic: Option<MnemonicId>,
    pub count: u32,
}

impl Outcome {
    fn parse(reference: &Reference, gpus: GpuSet, is_wave64: bool, text: &'static str) -> Self {
        let refusal = text.strip_prefix('!').map(|reason| reason.split_once(' ').unwrap_or((reason, "")));
        let steps = text.split_whitespace().filter(|_| refusal.is_none()).map(|word| {
            let (written, count) = word.split_once('*').unwrap_or((word, ""));
            Step {
                written,
                mnemonic: reference.resolve(written, gpus.iter().next()),
                count: count.parse().unwrap_or(1),
            }
        });
        Self { gpus, is_wave64, steps: steps.collect(), refusal }
    }

    pub fn is_for(&self, gpu: Option<GpuId>) -> bool {
        gpu.is_none_or(|gpu| self.gpus.contains(gpu))
    }

    pub fn emits(&self, mnemonic: MnemonicId) -> bool {
        self.steps.iter().any(|step| step.mnemonic == Some(mnemonic))
    }
}

impl Entry {
    /// What becomes of the main call. `None` for a GPU that it was not compiled for.
    pub fn on(&self, gpu: GpuId, is_wave64: bool) -> Option<&Outcome> {
        self.calls[0].outcomes.iter().find(|it| it.is_wave64 == is_wave64 && it.gpus.contains(gpu))
    }

    /// In the GPU's default wave size.
    pub fn is_available(&self, gpu: GpuId) -> Option<bool> {
        self.on(gpu, false).map(|outcome| outcome.refusal.is_none())
    }

    /// The outcomes of the main call that are code, each with the GPUs on which no default wave size comes before it.
    pub fn accepted(&self) -> impl Iterator<Item = (&Outcome, GpuSet)> {
        let accepted = self.calls[0].outcomes.iter().filter(|outcome| outcome.refusal.is_none());
        let first_choices = accepted.map(|outcome| {
            let is_first = |&gpu: &GpuId| !outcome.is_wave64 || self.is_available(gpu) == Some(false);
            (outcome, outcome.gpus.iter().filter(is_first).collect::<GpuSet>())
        });
        first_choices.filter(|(_, gpus)| !gpus.is_empty())
    }

    /// Whether another call than the main one gives other code.
    pub fn depends_on_arguments(&self, gpu: Option<GpuId>) -> bool {
        let mut others = self.calls.iter().skip(1).flat_map(|call| &call.outcomes);
        others.any(|outcome| outcome.is_for(gpu) && outcome.refusal.is_none())
    }

    /// The GPUs that have it in some wave size.
    pub fn gpus(&self) -> GpuSet {
        self.accepted().fold(GpuSet::default(), |all, (_, gpus)| all | gpus)
    }
}

impl Compiled {
    pub fn new(reference: &Reference) -> Self {
        let mut table = Self::default();
        let mut order: Vec<(&str, Option<GpuId>)> = Vec::new();
        for line in TABLE.lines() {
            let mut columns = line.split('\t');
            let [kind, first, second, third, fourth] = std::array::from_fn(|_| columns.next().unwrap_or_default());
            let calls = table.builtins.last_mut().map(|entry| &mut entry.calls);
            match (kind, calls) {
                ("clang", _) => table.clang = first,
                ("gpus", _) => {
                    order.extend(first.split(' ').map(|name| (name, reference.isa().gpus.find(|gpu| gpu.name == name))))
                }
                ("type", _) => table.types.push((first, second)),
                ("builtin", _) => {
                    let calls = Vec::new();
                    table.builtins.push(Entry {
                        name: first,
                        intrinsic: second,
                        declaration: third,
                        note: fourth,
                        calls,
                    })
                }
                ("call", Some(calls)) => {
                    calls.push(Call { when: first, function: second, uniform: third, outcomes: Vec::new() })
                }
                ("on" | "wave64", Some(calls)) => {
                    let outcome = Outcome::parse(reference, in_ranges(&order, first), kind == "wave64", second);
                    if let Some(call) = calls.last_mut().filter(|_| !outcome.gpus.is_empty()) {
                        call.outcomes.push(outcome);
                    }
                }
                _ => {}
            }
        }
        let listed = &reference.catalog.selection().builtins;
        table.builtins.retain(|entry| listed.binary_search_by(|it| it.name.as_str().cmp(entry.name)).is_ok());
        for (position, entry) in table.builtins.iter_mut().enumerate() {
            for call in &mut entry.calls {
                // Code before refusals, and the newest GPUs first.
                call.outcomes.sort_by_key(|it| (it.refusal.is_some(), it.is_wave64, std::cmp::Reverse(it.gpus)));
                for mnemonic in call.outcomes.iter().flat_map(|it| &it.steps).filter_map(|step| step.mnemonic) {
                    let emitters = table.emitters.entry(mnemonic).or_default();
                    emitters.extend(Some(position).filter(|it| emitters.last() != Some(it)));
                }
            }
        }
        table
    }

    pub fn named(&self, name: &str) -> Option<&Entry> {
        self.builtins.binary_search_by_key(&name, |entry| entry.name).ok().map(|position| &self.builtins[position])
    }

    pub fn emitters(&self, mnemonic: MnemonicId) -> impl Iterator<Item = &Entry> {
        self.emitters.get(&mnemonic).into_iter().flatten().map(|&position| &self.builtins[position])
    }
}

/// `gfx600..gfx705 gfx942`.
fn in_ranges(order: &[(&str, Option<GpuId>)], ranges: &str) -> GpuSet {
    let position = |name: &str| order.iter().position(|gpu| gpu.0 == name);
    let ranges = ranges.split(' ').filter_map(|range| {
        let (first, last) = range.split_once("..").unwrap_or((range, range));
        order.get(position(first)?..=position(last)?)
    });
    ranges.flatten().filter_map(|gpu| gpu.1).collect()
}
