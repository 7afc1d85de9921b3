//! What does clang make of a builtin on a GPU, and which builtins give an instruction?

use isadex::catalog::{GpuId, GpuSet, MnemonicId};
use isadex::wording::listed;
use serde::Serialize;
use utoipa::ToSchema;

use super::compiled::{Call, Entry, Outcome};
use crate::explorer::{Explorer, Link, Reference};
use crate::urls::Urls;

/// How many instructions or groups of GPUs a sentence names.
const NAMED: usize = 3;

/// What clang made of calls of a builtin, as HIP at `-O2`.
#[derive(Serialize, ToSchema)]
pub(crate) struct CompiledBuiltin {
    /// Clang's version.
    pub clang: &'static str,
    /// In C, with `constexpr` before each parameter that must be a constant.
    pub declaration: &'static str,
    /// The one intrinsic that a call is, with its types.
    pub intrinsic: Option<&'static str>,
    /// What else decides the instructions. Model-written.
    pub note: Option<&'static str>,
    /// The GPUs that have it in some wave size, in few words.
    pub availability: String,
    #[serde(skip)]
    pub gpus: GpuSet,
    /// The main call, then those that come out differently.
    pub calls: Vec<CompiledCall>,
    /// Where the chosen GPU lacks it: its namesakes for another wave size or generation that the GPU has.
    pub instead: Vec<Link>,
}

#[derive(Serialize, ToSchema)]
pub(crate) struct CompiledCall {
    /// How it differs from the main call.
    pub when: Option<&'static str>,
    /// A function that makes the call, after the types that it needs.
    pub hip: String,
    /// The parameters that were the same in all lanes. The others differed by lane.
    pub uniform: Vec<&'static str>,
    /// Only where they differ from the main call's.
    pub outcomes: Vec<CallOutcome>,
}

#[derive(Serialize, ToSchema)]
pub(crate) struct CallOutcome {
    pub gpus: Vec<String>,
    /// The same in a few words.
    pub availability: String,
    /// True for what `-mwavefrontsize64` changes. The others are for the default wave size.
    pub wave64: bool,
    /// In the order of their first use. Moves, and waits and padding that the surrounding code decides, are left out.
    pub instructions: Vec<Emitted>,
    /// Why there is no code.
    pub refusal: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub(crate) struct Emitted {
    /// As clang prints it, less `_e32` and `_e64`.
    pub name: &'static str,
    pub url: Option<String>,
    pub count: u32,
}

/// A builtin that emits an instruction.
pub(crate) struct Emitter {
    pub builtin: Link,
    /// Empty if the main call does.
    pub when: String,
    /// How many other kinds of instruction come with it.
    pub others: usize,
}

/// Ranges leave out the generic targets, which may be all that there is.
fn in_few_words(reference: &Reference, gpus: GpuSet) -> String {
    Some(reference.isa().gpu_ranges(gpus))
        .filter(|it| !it.is_empty())
        .unwrap_or_else(|| reference.gpu_names(gpus).join(", "))
}

fn reason((kind, subject): (&str, &str)) -> String {
    match kind {
        "needs" => {
            let features = subject.replace(',', "` and `").replace('|', "` or `");
            format!("clang asks for the target feature{} `{features}`", if subject.contains(',') { "s" } else { "" })
        }
        "unselectable" => {
            "clang takes the call, then finds no instruction for it and stops with “Cannot select”".into()
        }
        "foreign" => format!("clang emits `{subject}`, which the GPU does not have"),
        "endless" => "the GPU has no 16-bit image data, and such a call can send clang into an endless loop".into(),
        "error" => format!("clang says “{subject}”"),
        _ => "clang stops with an internal error".into(),
    }
}

/// Why the main call has no code in a GPU's default wave size.
pub(super) fn why_not(entry: &Entry, gpu: GpuId) -> Option<String> {
    let refusal = entry.on(gpu, false)?.refusal?;
    let is_for_wave64 = entry.on(gpu, true).is_some_and(|outcome| outcome.refusal.is_none());
    Some(if is_for_wave64 { "it is for wave64, and needs `-mwavefrontsize64`".into() } else { reason(refusal) })
}

fn in_words(outcome: &Outcome) -> String {
    match outcome.steps.len() {
        0 => "no instruction".into(),
        1..=NAMED => listed(outcome.steps.iter().map(|step| format!("`{}`", step.written)), "and"),
        _ => format!("a sequence of {} instructions", outcome.steps.iter().map(|step| step.count).sum::<u32>()),
    }
}

/// The answer in a sentence or two.
pub(crate) fn summary(reference: &Reference, entry: &Entry, gpu: Option<GpuId>) -> String {
    let caveat = if entry.depends_on_arguments(gpu) { " Other arguments can change that." } else { "" };
    main_call_in_words(reference, entry, gpu) + caveat
}

fn main_call_in_words(reference: &Reference, entry: &Entry, gpu: Option<GpuId>) -> String {
    if let Some((gpu, outcome)) = gpu.and_then(|gpu| Some((gpu, entry.on(gpu, false)?))) {
        return match why_not(entry, gpu) {
            Some(reason) => format!("Not available on {}: {reason}.", reference.gpu_name(gpu)),
            None => format!("Becomes {} on {}.", in_words(outcome), reference.gpu_name(gpu)),
        };
    }
    let described = entry.accepted().map(|(outcome, gpus)| {
        let wave = if outcome.is_wave64 { " in wave64" } else { "" };
        format!("{} on {}{wave}", in_words(outcome), in_few_words(reference, gpus))
    });
    match described.take(NAMED + 1).collect::<Vec<_>>() {
        all if all.is_empty() => "Clang compiles it for none of these GPUs.".into(),
        all if all.len() > NAMED => format!("Becomes {}; and more.", all[..NAMED].join("; ")),
        all => format!("Becomes {}.", all.join("; ")),
    }
}

/// The main call's instructions, each with its GPUs. For one GPU, those of its default wave size.
pub(crate) fn instructions(entry: &Entry, gpu: Option<GpuId>) -> Vec<(MnemonicId, GpuSet)> {
    let outcomes: Vec<_> = match gpu {
        Some(gpu) => entry.on(gpu, false).map(|outcome| (outcome, GpuSet::from_iter([gpu]))).into_iter().collect(),
        None => entry.accepted().collect(),
    };
    let mut found: Vec<(MnemonicId, GpuSet)> = Vec::new();
    for (outcome, gpus) in outcomes {
        for mnemonic in outcome.steps.iter().filter_map(|step| step.mnemonic) {
            match found.iter_mut().find(|known| known.0 == mnemonic) {
                Some(known) => known.1 = known.1 | gpus,
                None => found.push((mnemonic, gpus)),
            }
        }
    }
    found
}

/// A name without what tells the builtins for one operation apart.
fn stem(name: &str) -> &str {
    name.trim_end_matches("_gfx12").trim_end_matches("_w32").trim_end_matches("_w64")
}

impl Explorer {
    pub(super) fn compiled(&self, builtin: &str) -> Option<&Entry> {
        self.lineage().compiled.named(builtin)
    }

    pub fn compiled_builtin(&self, name: &str, gpu: Option<GpuId>) -> Option<CompiledBuiltin> {
        let (table, entry) = (&self.lineage().compiled, self.compiled(name)?);
        let calls = entry.calls.iter().map(|call| self.compiled_call(call, gpu));
        let lacking = gpu.filter(|&gpu| entry.is_available(gpu) == Some(false));
        let instead = table.builtins.iter().filter(|other| {
            lacking.is_some_and(|gpu| stem(other.name) == stem(name) && other.is_available(gpu) == Some(true))
        });
        Some(CompiledBuiltin {
            clang: table.clang,
            declaration: entry.declaration,
            intrinsic: Some(entry.intrinsic).filter(|it| !it.is_empty()),
            note: Some(entry.note).filter(|it| !it.is_empty()),
            availability: in_few_words(&self.reference, entry.gpus()),
            gpus: entry.gpus(),
            calls: calls.filter(|call| call.when.is_none() || !call.outcomes.is_empty()).collect(),
            instead: instead.map(|other| self.urls.link(other.name, Urls::intrinsic)).collect(),
        })
    }

    fn compiled_call(&self, call: &Call, gpu: Option<GpuId>) -> CompiledCall {
        let words: Vec<_> = call.function.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
        let mut types: Vec<_> = self.lineage().compiled.types.iter().collect();
        // A pointer's type is named for what it points to, which has to come first.
        types.retain(|(name, _)| words.iter().any(|word| *word == *name || word.ends_with(&format!("_{name}"))));
        types.sort_by_key(|(_, meaning)| meaning.contains("address_space"));
        let types = types.into_iter().map(|(name, meaning)| format!("using {name} = {meaning};\n"));
        let function = call.function.replacen("{ ", "{\n  ", 1).replace("; }", ";\n}");
        let outcomes = call.outcomes.iter().filter(|outcome| outcome.is_for(gpu));
        CompiledCall {
            when: Some(call.when).filter(|it| !it.is_empty()),
            hip: types.chain([format!("__device__ {function}")]).collect(),
            uniform: call.uniform.split_whitespace().collect(),
            outcomes: outcomes.map(|outcome| self.call_outcome(outcome, gpu)).collect(),
        }
    }

    fn call_outcome(&self, outcome: &Outcome, gpu: Option<GpuId>) -> CallOutcome {
        let gpus = gpu.map_or(outcome.gpus, |gpu| GpuSet::from_iter([gpu]));
        let emitted = outcome.steps.iter().map(|step| Emitted {
            name: step.written,
            url: step.mnemonic.map(|mnemonic| self.urls.instruction(self.reference.isa().name(mnemonic))),
            count: step.count,
        });
        CallOutcome {
            gpus: self.reference.gpu_names(gpus),
            availability: in_few_words(&self.reference, gpus),
            wave64: outcome.is_wave64,
            instructions: emitted.collect(),
            refusal: outcome.refusal.map(reason),
        }
    }

    /// What a builtin becomes on a GPU, in a sentence.
    pub fn builtin_summary(&self, name: &str, gpu: Option<GpuId>) -> Option<String> {
        Some(summary(&self.reference, self.compiled(name)?, gpu))
    }

    /// The builtins that emit an instruction, those that emit the least else first.
    pub fn emitters(&self, mnemonic: MnemonicId, gpu: Option<GpuId>) -> Vec<Emitter> {
        let emitters = self.lineage().compiled.emitters(mnemonic).filter_map(|entry| {
            let mut ways = entry.calls.iter().flat_map(|call| call.outcomes.iter().map(move |outcome| (call, outcome)));
            let (call, outcome) = ways.find(|(_, outcome)| outcome.is_for(gpu) && outcome.emits(mnemonic))?;
            let conditions = [call.when, if outcome.is_wave64 { "the wave size is 64" } else { "" }];
            Some(Emitter {
                builtin: self.urls.link(entry.name, Urls::intrinsic),
                when: listed(conditions.into_iter().filter(|it| !it.is_empty()), "and"),
                others: outcome.steps.len() - 1,
            })
        });
        let mut emitters: Vec<_> = emitters.collect();
        emitters.sort_by_key(|it| (it.others > 0, !it.when.is_empty(), it.others));
        emitters
    }
}
