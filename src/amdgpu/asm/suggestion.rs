//! Says why a mnemonic cannot be used on a GPU, and finds the nearest that can.

use std::ops::Range;

use crate::amdgpu::isa::Target;
use crate::catalog::{AliasKind, GpuSet, MnemonicId, Record, Suffix};
use crate::diagnostic::{Code, Diagnostic, Refusal};
use crate::nearest;
use crate::wording::listed;

impl Target {
    /// Up to three of this GPU's mnemonics that `name` may be a slip for, the likeliest first.
    pub fn nearest_mnemonics(&self, name: &str) -> Vec<&str> {
        nearest::slips(name, self.mnemonics(), 3)
    }

    pub(crate) fn mnemonics(&self) -> impl Iterator<Item = &str> {
        self.atlas().instructions_on(self.gpu_id()).map(|mnemonic| self.isa().name(mnemonic))
    }

    /// The name that this GPU gives the operation which the nearest GPU that has the name calls `mnemonic`.
    fn same_operation(&self, mnemonic: MnemonicId) -> Option<&str> {
        let (atlas, here) = (self.atlas(), self.gpu_id());
        let there = atlas.nearest_gpu(self.isa().gpus_with(mnemonic), Some(here))?;
        atlas.counterpart(mnemonic, there, here).filter(|&other| other != mnemonic).map(|other| self.isa().name(other))
    }

    #[cold]
    pub(crate) fn refuse_mnemonic(&self, written: &str, span: Range<usize>) -> Refusal {
        let (isa, lower) = (self.isa(), written.to_ascii_lowercase());
        let (name, suffix) = Suffix::split(&lower);
        let with_suffix = |name: &str| [name, suffix.text()].concat();
        let aliases = |id| isa.aliases_from(id).filter(|alias| alias.kind != AliasKind::Internal);
        let gpus_with = |id| aliases(id).fold(isa.gpus_with(id), |gpus: GpuSet, alias| gpus | isa.gpu_sets[alias.gpus]);
        let known = isa
            .mnemonic_named(name)
            .map(|id| (id, gpus_with(id)))
            .filter(|&(id, gpus)| !gpus.is_empty() || !isa.row_range(id).is_empty());
        let nearest = self.nearest_mnemonics(name);
        let Some((id, gpus)) = known else {
            let refusal =
                Diagnostic::new(Code::UnknownMnemonic, span, format!("`{written}` is not an instruction of any GPU"));
            return if nearest.is_empty() {
                refusal
            } else {
                let fix = with_suffix(nearest[0]);
                refusal.with_help(format!("did you mean {}?", listed(nearest, "or"))).with_fix(Some(fix))
            };
        };
        let is_second_half = |(_, record): (_, &Record)| record.mnemonic != id && self.has_record(record);
        if self.atlas().records(id).any(is_second_half) {
            return Diagnostic::new(
                Code::VopdSlot,
                span,
                format!("`{name}` is allowed only in the second slot of a VOPD pair"),
            )
            .with_help("put it after `::`, and an instruction that may come first before it");
        }
        let owners = match isa.gpu_ranges(gpus) {
            ranges if ranges.is_empty() => "no GPU has it by default".to_owned(),
            ranges => format!("it is on {ranges}"),
        };
        let refusal = Diagnostic::new(Code::NotOnGpu, span, format!("{} does not have `{name}`; {owners}", self.gpu()));
        match (self.same_operation(id), nearest.into_iter().find(|other| *other != name)) {
            (Some(other), _) => {
                refusal.with_help(format!("the same operation is `{other}` here")).with_fix(Some(with_suffix(other)))
            }
            (None, Some(other)) => refusal.with_help(format!("the nearest name here is `{other}`")),
            (None, None) => refusal,
        }
    }
}
