//! The tools that look things up.

use isadex::catalog::{GpuId, MnemonicId, ptx};
use isadex::wording::listed;
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;

use super::answer::{notes, page};
use super::tools::{Desk, Tool};
use crate::explorer::cards::{bullets, card, fenced, field_list, ptx_card};
use crate::explorer::crossref::compiled::Compiled;
use crate::explorer::crossref::ptx_answer::{find_name, find_opcode, find_target};
use crate::explorer::diff::Change;
use crate::explorer::values::Reading;
use crate::explorer::{Error, Paging, Reference, Result, quoted};
use crate::urls::Urls;

/// Adds what to try to an error that suggests nothing.
fn or_try(advice: &'static str) -> impl Fn(Error) -> Error {
    move |error| match error.suggestions.is_empty() {
        true => Error { message: format!("{} {advice}", error.message), ..error },
        false => error,
    }
}

fn find_gpu(reference: &Reference, name: &str) -> Result<GpuId> {
    reference.find_gpu(name).map_err(or_try("Try a name such as gfx942, MI300X or rdna4."))
}

/// Find AMD GPU instructions, PTX opcodes, clang builtins, LLVM intrinsics and GPUs by name, by part of a name, or by
/// what they do. Use it when you do not know the exact mnemonic, then call `instruction`.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Search {
    /// Such as `count leading zeros`, `mfma 16x16 bf16` or `format:vop3p opcode:0x4d`.
    query: String,
    /// Only what this AMD GPU has: gfx942, MI300X, rdna4.
    gpu: Option<String>,
    /// How many results to give. The default is 10.
    #[schemars(range(min = 1, max = 40))]
    limit: Option<u32>,
}

impl Tool for Search {
    fn answer(self, desk: &Desk) -> Result<String> {
        let explorer = (desk.explorer)()?;
        let gpu = self.gpu.map(|name| find_gpu(&explorer.reference, &name)).transpose()?;
        let paging = Paging::first(self.limit.unwrap_or(10).clamp(1, 40));
        let find = |query: &str| desk.runtime.block_on(explorer.find(query, gpu, paging));
        let mut found = find(&self.query)?;
        // A chosen GPU only ranks the results. A filter narrows them, but would spoil a line of code.
        if let Some(gpu) = gpu.filter(|_| found.code.is_none()) {
            found = find(&format!("{} gpu:{}", self.query, explorer.reference.gpu_name(gpu)))?;
        }
        let heading = match (found.hits.total, found.hits.items.len()) {
            (0, _) => "Nothing was found. Try fewer or other words, or no GPU.".to_owned(),
            (total, shown) => format!("The first {shown} of {total}. Summaries are model-written."),
        };
        let rows =
            found.hits.items.iter().map(|hit| format!("`{:.200}` ({}): {:.200}", hit.name, hit.kind, hit.summary));
        Ok(card([heading, bullets(rows), notes(found.notes)]))
    }
}

/// Look up one instruction: what it does, which GPUs have it, its syntax, operands, opcodes, an example with its bytes,
/// and its names on other generations. It also takes a PTX opcode, or a clang builtin for AMD GPUs.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Instruction {
    /// Such as `v_fma_f32`, `fma.rn.f32` or `__builtin_amdgcn_ds_bpermute`.
    name: String,
    /// gfx942, MI300X or rdna4; for PTX, also a target such as sm_90. The default is a recent GPU that has it.
    gpu: Option<String>,
}

impl Tool for Instruction {
    fn answer(self, desk: &Desk) -> Result<String> {
        let (reference, name) = (desk.reference, self.name.trim());
        let (target, gpu) = match self.gpu.as_deref() {
            Some(target) if ptx::is_ptx_target(target) => (Some(find_target(Urls::ROOT, target)?), None),
            gpu => (None, gpu.map(|gpu| find_gpu(reference, gpu)).transpose()?),
        };
        let advice = or_try("Try the `search` tool with what it should do.");
        if name.starts_with("__builtin") {
            let unknown = || advice(Error::not_found(format!("There is no builtin named {}.", quoted(name))));
            return reference.builtin_card(&Compiled::new(reference), name, gpu).ok_or_else(unknown);
        }
        if target.is_some() || reference.resolve(name, None).is_none() && find_name(Urls::ROOT, name).is_ok() {
            let answer = reference.ptx_answer(Urls::ROOT, &find_opcode(Urls::ROOT, name).map_err(advice)?, target, gpu);
            return Ok(card([ptx_card(&answer), bullets(answer.amd_differences.iter().map(|&it| it.to_owned()))]));
        }
        let (mnemonic, gpu) = reference.settle(reference.find_instruction(name, gpu).map_err(advice)?, gpu)?;
        Ok(instruction_card(reference, mnemonic, gpu))
    }
}

fn instruction_card(reference: &Reference, mnemonic: MnemonicId, gpu: GpuId) -> String {
    const MOST_FORMS: usize = 6;
    let (encodings, name) = (reference.fold(mnemonic, gpu, None), reference.gpu_name(gpu));
    let ways = encodings.iter().map(|it| {
        let forms = it.forms.iter().skip(1).map(|form| &form.sample).take(MOST_FORMS);
        let examples = it.sample.iter().chain(forms).map(|sample| {
            let wave = sample.wave.map(|wave| format!(" (wave{wave})")).unwrap_or_default();
            format!("\n{}  ; {}{wave}", sample.text, sample.dwords())
        });
        let variant = it.variant.map(|variant| format!(" with {variant}")).unwrap_or_default();
        format!("; {}{variant}: {}{}", it.opcode, it.usage.syntax, String::from_iter(examples))
    });
    let first = encodings.first().map(|it| {
        let implicit =
            [("reads", &it.usage.reads), ("writes", &it.usage.writes)].into_iter().filter(|it| !it.1.is_empty());
        let implicit =
            String::from_iter(implicit.map(|(verb, names)| format!("\nIt also {verb} {}.", listed(names, "and"))));
        format!("Operands of the first:\n{}{implicit}", reference.operand_list(it.record, gpu))
    });
    let eras = reference.generations(mnemonic, gpu).into_iter().map(|era| {
        format!(
            "{}: `{}`, {}",
            era.availability,
            era.mnemonic,
            listed(era.opcodes.iter().map(ToString::to_string), "and")
        )
    });
    let other = reference
        .other_meaning(mnemonic, gpu)
        .map(|it| format!("The name means something else on {}.", it.availability));
    card([
        reference.instruction_heading(mnemonic, Some(gpu)),
        other.unwrap_or_default(),
        format!(
            "Encodings on {name}, with examples and their dwords:\n{}",
            fenced("asm", &Vec::from_iter(ways).join("\n"))
        ),
        first.unwrap_or_default(),
        format!("Across generations:\n{}", bullets(eras)),
    ])
}

/// List the instructions that one AMD GPU removes, renames, adds and encodes differently, compared with another.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Diff {
    /// The GPU that you have code for: gfx90a, MI250, cdna2.
    from: String,
    /// The GPU to compare it with.
    to: String,
    /// Only mnemonics that contain this, such as `mfma`.
    filter: Option<String>,
    /// Rows to pass over, when an earlier answer was cut short.
    #[serde(default)]
    offset: usize,
}

impl Tool for Diff {
    fn answer(self, desk: &Desk) -> Result<String> {
        let diff = desk.reference.diff(find_gpu(desk.reference, &self.from)?, find_gpu(desk.reference, &self.to)?);
        let kinds = [
            ("removed", &diff.removed),
            ("renamed", &diff.renamed),
            ("added", &diff.added),
            ("re-encoded", &diff.reencoded),
        ];
        let counts = kinds.map(|(kind, changes)| format!("{} {kind}", changes.len())).join(", ");
        let filter = self.filter.unwrap_or_default().trim().to_lowercase();
        let is_wanted = |change: &Change| change.to.iter().chain([&change.mnemonic]).any(|name| name.contains(&filter));
        let rows = kinds.iter().flat_map(|&(kind, changes)| changes.iter().map(move |change| (kind, change)));
        let rows = page(rows.filter(|(_, change)| is_wanted(change)), self.offset, |(kind, change)| {
            let detail = match (&change.to, change.opcodes()) {
                (Some(name), _) => format!(" -> {name}"),
                _ if !change.replacements.is_empty() => format!("; see {}", listed(&change.replacements, "and")),
                (_, (before, after)) if !before.is_empty() && !after.is_empty() && before != after => {
                    format!(": {before} -> {after}")
                }
                _ => String::new(),
            };
            let note = change.note.as_ref().map(|note| format!(" ({note})")).unwrap_or_default();
            format!("{kind} {}{detail}{note}", change.mnemonic)
        });
        let rows = if rows.is_empty() && !filter.is_empty() { "No change matches the filter.".into() } else { rows };
        Ok(card([format!("{} -> {}: {counts}, {} unchanged", diff.from, diff.to, diff.unchanged), rows]))
    }
}

/// Explain a number field by field, as an AMD GPU's hardware register, an instruction's immediate, a resource descriptor
/// or a kernel's COMPUTE_PGM_RSRC word.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Number {
    /// gfx942, MI300X, rdna4.
    gpu: String,
    /// status, mode, trapsts, hw_id and other registers; waitcnt, depctr, delay_alu, sendmsg, hwreg; buffer, sampler; rsrc1 to rsrc3.
    name: String,
    /// Such as `0x1f` or `31`. A descriptor is four dwords with spaces between, the lowest first.
    value: Spelt,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "`value` is a string or a whole number")]
#[schemars(inline)]
enum Spelt {
    Text(String),
    Number(i64),
}

impl Tool for Number {
    fn answer(self, desk: &Desk) -> Result<String> {
        let gpu = find_gpu(desk.reference, &self.gpu)?;
        let text = match self.value {
            Spelt::Text(text) => text,
            Spelt::Number(number) => format!("{number:#x}"),
        };
        let reading = Reading::new(desk.reference.find_value_kind(&self.name, Some(gpu))?, &text)?;
        let value = desk.reference.value(&reading, gpu)?;
        let heading = format!("{} {} on {}: {}", value.name, value.value, value.gpu, value.text);
        Ok(card([heading, field_list(&value.bit_fields), notes(value.notes)]))
    }
}
