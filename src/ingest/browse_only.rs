//! Tells the user which instructions of a new catalog the encoder core cannot handle.

use std::collections::{BTreeMap, BTreeSet};

use isadex::amdgpu::Targets;
use isadex::catalog::Catalog;

use crate::progress::warn;

/// Prints a warning for each unknown operand kind, and one for the records whose bits could not be read.
pub(super) fn report(catalog: &Catalog) {
    let isa = catalog.amdgpu();
    let all = Targets::new(catalog.clone());
    let targets = Vec::from_iter(isa.gpus.entries().map(|(gpu, _)| all.usual(gpu, None)));
    let mut by_cause: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for (id, record) in isa.records.entries().filter(|(_, record)| record.assembles) {
        if let Some(cause) = isa.gpus_of(record).iter().next().and_then(|gpu| targets[gpu.index()].unknown_part(id)) {
            by_cause.entry(cause).or_default().insert(isa.name(record.mnemonic));
        }
    }
    for (cause, mnemonics) in by_cause {
        let mnemonics = Vec::from_iter(mnemonics).join(", ");
        warn(format!("browse-only, where they have {cause} that this isadex does not know: {mnemonics}"));
    }
}
