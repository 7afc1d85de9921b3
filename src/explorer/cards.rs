//! A few lines of Markdown on an instruction, a PTX opcode or a builtin, for a hover or a model's context.

use isadex::amdgpu::syntax::hex::{as_bytes, as_dwords};
use isadex::amdgpu::{BitField, Decoded};
use isadex::analysis::Live;
use isadex::catalog::{GpuId, MnemonicId, RecordId};
use isadex::wording::{counted, listed};

use super::Reference;
use super::code::InstructionEffects;
use super::crossref::builtins;
use super::crossref::compiled::Compiled;
use super::crossref::ptx_answer::PtxAnswer;

/// How many syntaxes or counterparts a PTX opcode lists.
const MOST_LISTED: usize = 6;

/// A fence that no backticks in the text can close.
pub(crate) fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{text}\n{fence}")
}

/// Paragraphs, without the empty ones.
pub(crate) fn card(paragraphs: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(paragraphs.into_iter().filter(|it| !it.is_empty())).join("\n\n")
}

pub(crate) fn bullets(items: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(items.into_iter().map(|item| format!("- {item}"))).join("\n")
}

/// Without those that are unused and 0.
pub(crate) fn field_list(fields: &[BitField]) -> String {
    let shown = fields.iter().filter(|field| !field.is_ignored || field.value != 0);
    bullets(shown.map(|it| format!("`{}[{}]` = {}: {}", it.name, it.bits_text(), it.value_text(), it.meaning)))
}

/// `Reads v1, exec. Writes v0. Counts in vmcnt.`
pub(crate) fn effects(decoded: &Decoded) -> String {
    let Some(InstructionEffects { reads, writes, counters, .. }) = InstructionEffects::of(decoded) else {
        return String::new();
    };
    let lists = [("Reads", reads.join(", ")), ("Writes", writes.join(", ")), ("Counts in", counters.join(", "))];
    let sentences = lists.iter().filter(|(_, list)| !list.is_empty()).map(|(verb, list)| format!("{verb} `{list}`."));
    Vec::from_iter(sentences).join(" ")
}

/// `12 VGPRs, 4 SGPRs`, with AGPRs if there are any.
pub(crate) fn live_registers(live: Live) -> String {
    let agprs = if live.agprs > 0 { format!(", {}", counted(live.agprs, "AGPR")) } else { String::new() };
    format!("{}{agprs}, {}", counted(live.vgprs, "VGPR"), counted(live.sgprs, "SGPR"))
}

/// The words, and the bytes in memory order.
pub(crate) fn encoding(code: &[u8]) -> String {
    format!("`{}` (bytes `{}`)", as_dwords(code), as_bytes(code))
}

impl Reference {
    /// What an instruction does, and which GPUs have it.
    pub fn instruction_heading(&self, mnemonic: MnemonicId, gpu: Option<GpuId>) -> String {
        let (isa, summary) = (self.isa(), self.summary(mnemonic, gpu));
        let gpus = isa.gpu_ranges(isa.gpus_with(mnemonic));
        format!("**{}** ({gpus})\n\n{summary} (Model-written.)", isa.name(mnemonic))
    }

    pub fn operand_list(&self, record: RecordId, gpu: GpuId) -> String {
        let usage = self.usage(record, gpu);
        bullets(usage.operands.iter().map(|it| format!("`{}`, {}: {}", it.name, it.role, it.takes)))
    }

    pub fn builtin_card(&self, compiled: &Compiled, name: &str, gpu: Option<GpuId>) -> Option<String> {
        let entry = compiled.named(name)?;
        let emitted = builtins::instructions(entry, gpu).into_iter().map(|(mnemonic, _)| mnemonic).take(3);
        Some(card([
            fenced("c", entry.declaration),
            builtins::summary(self, entry, gpu),
            bullets(emitted.map(|id| format!("`{}`: {}", self.isa().name(id), self.summary(id, gpu)))),
            entry.note.to_owned(),
            format!("As clang {} compiles it. The descriptions are model-written.", compiled.clang),
        ]))
    }
}

pub(crate) fn ptx_card(answer: &PtxAnswer) -> String {
    let mut syntax = Vec::from_iter(answer.syntax.iter().map(|it| format!("{} {}", it.text, it.operands)));
    if syntax.len() > MOST_LISTED {
        syntax.splice(MOST_LISTED.., [format!("// and {} more", syntax.len() - MOST_LISTED)]);
    }
    let counterparts = answer.amd_instructions.iter().flat_map(|case| {
        case.groups.iter().map(|group| {
            let names = listed(group.instructions.iter().map(|link| format!("`{}`", link.name)), "and");
            format!("{}: {names} ({})", case.case, group.availability)
        })
    });
    let counterparts = bullets(counterparts.take(MOST_LISTED));
    card([
        format!("**{}** (PTX)\n\n{} (Model-written.)", answer.opcode, answer.summary),
        fenced("ptx", &syntax.join("\n")),
        format!("{}: {}.", if answer.is_whole { "Needs" } else { "Needs at least" }, answer.needs.needs),
        answer.on_target.as_ref().map(|verdict| verdict.text.clone()).unwrap_or_default(),
        if counterparts.is_empty() { counterparts } else { format!("On AMD's GPUs:\n{counterparts}") },
    ])
}
