//! How do two GPUs' instructions differ?

use isadex::atlas::{Difference, Differences};
use isadex::catalog::{GpuId, MnemonicId};
use serde::Serialize;
use std::fmt::Write;
use utoipa::ToSchema;

use super::instructions::Opcode;
use crate::explorer::Reference;

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Diff {
    pub from: String,
    pub to: String,
    /// Operations that only `to` has.
    pub added: Vec<Change>,
    /// Operations that only `from` has.
    pub removed: Vec<Change>,
    /// The same operation under another name. Its encoding may differ as well.
    pub renamed: Vec<Change>,
    /// The same name and operation, in other bits.
    pub reencoded: Vec<Change>,
    /// How many have the same name and bits on both.
    pub unchanged: usize,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Change {
    pub mnemonic: String,
    pub url: String,
    /// The new name of a renamed instruction.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<String>,
    /// What does the work of a removed instruction. The removed one's page on `to` says what differs.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schema(required = false)]
    pub replacements: Vec<String>,
    /// Whether `mnemonic` names one operation on `from` and another on `to`.
    pub name_reused: bool,
    /// Its opcodes on `from`.
    pub before: Vec<Opcode>,
    /// Its opcodes on `to`.
    pub after: Vec<Opcode>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

impl Change {
    /// `VOP2 0x01 → VOP2 0x03`, without the opcodes that stayed.
    pub fn opcodes(&self) -> (String, String) {
        let only = |these: &[Opcode], those: &[Opcode]| {
            let shown = these.iter().filter(|opcode| self.before == self.after || !those.contains(opcode));
            shown.fold(String::with_capacity(32), |mut text, opcode| {
                let _ = write!(text, "{}{opcode}", if text.is_empty() { "" } else { ", " });
                text
            })
        };
        (only(&self.before, &self.after), only(&self.after, &self.before))
    }
}

impl Reference {
    pub fn diff(&self, from: GpuId, to: GpuId) -> Diff {
        let Differences { changes, unchanged } = self.differences(from, to);
        let (mut added, mut removed, mut renamed, mut reencoded) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let opcodes = |mnemonic, gpu| Vec::from_iter(self.places_on(mnemonic, gpu).map(Opcode::from));
        for change in changes {
            match change {
                Difference::Added(new) => added.push(Change { after: opcodes(new, to), ..self.change(new, to, from) }),
                Difference::Removed(old) => {
                    let others = self.replacement(old, from, to).into_iter().flat_map(|it| it.instructions);
                    let replacements = others.map(|id| self.isa().name(id).to_owned()).collect();
                    removed.push(Change { before: opcodes(old, from), replacements, ..self.change(old, from, to) })
                }
                Difference::Renamed(old, new) => {
                    let (before, after, change) = (opcodes(old, from), opcodes(new, to), self.change(old, from, to));
                    let note = change.note.clone().filter(|_| change.name_reused);
                    renamed.push(Change { to: Some(self.isa().name(new).to_owned()), before, after, note, ..change });
                }
                Difference::Reencoded(name) => {
                    let (before, after) = (opcodes(name, from), opcodes(name, to));
                    let note = (before == after).then(|| "The format's bits differ.".to_owned());
                    reencoded.push(Change { before, after, note, ..self.plain_change(name, from) });
                }
            }
        }
        let name = |gpu| self.gpu_name(gpu).to_owned();
        Diff { from: name(from), to: name(to), added, removed, renamed, reencoded, unchanged }
    }

    /// For an operation of `gpu` that does not have this name on `other`.
    fn change(&self, mnemonic: MnemonicId, gpu: GpuId, other: GpuId) -> Change {
        let (other_name, name_reused) = (self.gpu_name(other), self.has(other, mnemonic));
        let note = match name_reused {
            true => Some(format!("On {other_name} this name means something else.")),
            false => self.has_with_true16(other, mnemonic).then(|| format!("{other_name} has it with `+real-true16`.")),
        };
        Change { name_reused, note, ..self.plain_change(mnemonic, gpu) }
    }

    fn plain_change(&self, mnemonic: MnemonicId, gpu: GpuId) -> Change {
        let name = self.isa().name(mnemonic);
        let url = self.urls.instruction_on(name, Some(self.gpu_name(gpu)));
        Change {
            mnemonic: name.to_owned(),
            url,
            to: None,
            replacements: Vec::new(),
            name_reused: false,
            before: Vec::new(),
            after: Vec::new(),
            note: None,
        }
    }
}

#[cfg(test)]
mod tests {
    use isadex::catalog::Catalog;

    use super::*;

    fn diff(from: &str, to: &str) -> Diff {
        let reference = Reference::new(Catalog::embedded());
        reference.diff(reference.find_gpu(from).unwrap(), reference.find_gpu(to).unwrap())
    }

    fn find<'a>(changes: &'a [Change], mnemonic: &str) -> Option<&'a Change> {
        changes.iter().find(|change| change.mnemonic == mnemonic)
    }

    #[test]
    fn gfx950_removes_only_the_xf32_products() {
        let removed: Vec<_> = diff("gfx942", "gfx950").removed.into_iter().map(|change| change.mnemonic).collect();
        assert_eq!(removed, ["v_mfma_f32_16x16x8_xf32", "v_mfma_f32_32x32x4_xf32"]);
    }

    #[test]
    fn a_renamed_instruction_is_neither_removed_nor_added() {
        let diff = diff("gfx1030", "gfx1100");
        assert_eq!(find(&diff.renamed, "ds_read2_b32").unwrap().to.as_deref(), Some("ds_load_2addr_b32"));
        assert!(find(&diff.removed, "ds_read2_b32").is_none() && find(&diff.added, "ds_load_2addr_b32").is_none());
    }

    #[test]
    fn a_name_that_changes_its_meaning_is_flagged() {
        let diff = diff("gfx803", "gfx900");
        let renamed = find(&diff.renamed, "v_add_u32").unwrap();
        assert_eq!((renamed.to.as_deref(), renamed.name_reused), (Some("v_add_co_u32"), true));
        assert!(find(&diff.added, "v_add_u32").unwrap().name_reused);
    }

    #[test]
    fn moved_fields_count_as_reencoded_but_a_renamed_format_does_not() {
        assert!(find(&diff("gfx900", "gfx1010").reencoded, "ds_read2_b32").is_some());
        assert!(find(&diff("gfx1100", "gfx1201").reencoded, "ds_load_2addr_b32").is_none());
    }

    #[test]
    fn a_gpu_does_not_differ_from_itself() {
        let same = diff("gfx1201", "RDNA4");
        assert!([same.added, same.removed, same.renamed, same.reencoded].iter().all(Vec::is_empty));
    }
}
