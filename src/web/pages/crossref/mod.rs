//! Pages and REST routes for references, source text, records, matcher rows, intrinsics and PTX.

#[cfg(test)]
mod builtin_tests;
mod highlight;
mod intrinsics;
pub(in crate::web) mod matcher;
mod ptx;
#[cfg(test)]
mod ptx_tests;
mod records;
mod references;
mod source;
#[cfg(test)]
mod tests;

use askama::Template;
use isadex::catalog::{GpuId, MnemonicId};
use utoipa_axum::router::OpenApiRouter;

use crate::explorer::crossref::builtins::Emitter;
use crate::explorer::crossref::matcher::MatcherEntry;
use crate::explorer::crossref::records::RecordOrigin;
use crate::explorer::crossref::selection::{Counterpart, Origin};
use crate::explorer::{List, Paging, Result};
use crate::web::{App, Page};

/// The tabs above the pages that are about LLVM.
const TABS: [(&str, &str); 5] = [
    ("References", "/refs"),
    ("Source", "/source"),
    ("Records", "/records"),
    ("Matcher", "/matcher"),
    ("Intrinsics", "/intrinsics"),
];

pub(in crate::web) fn routes() -> OpenApiRouter<App> {
    let families =
        [references::routes, source::routes, records::routes, matcher::routes, intrinsics::routes, ptx::routes];
    families.into_iter().fold(OpenApiRouter::new(), |router, routes| router.merge(routes()))
}

#[derive(Template)]
#[template(path = "crossref/section.html")]
struct Section<'a> {
    page: &'a Page,
    mnemonic: &'a str,
    gpu: &'a str,
    emitters: Vec<Emitter>,
    origins: Vec<Origin>,
    /// Whether a pattern gives the instruction on some other GPU.
    is_selected_elsewhere: bool,
    counterparts: Vec<Counterpart>,
    records: List<RecordOrigin<'a>>,
    rows: List<MatcherEntry>,
}

impl Section<'_> {
    fn first_and_further_emitters(&self) -> [&[Emitter]; 2] {
        const IN_SIGHT: usize = 8;
        self.emitters.split_at(self.emitters.len().min(IN_SIGHT)).into()
    }
}

/// The part of an AMDGPU instruction's page that ties it to source code and to LLVM's records.
pub(in crate::web) fn section(page: &Page, mnemonic: MnemonicId, gpu: GpuId) -> Result<String> {
    let explorer = &page.explorer;
    let origins = explorer.origins(mnemonic, Some(gpu));
    let section = Section {
        page,
        mnemonic: explorer.reference.isa().name(mnemonic),
        gpu: explorer.reference.gpu_name(gpu),
        is_selected_elsewhere: origins.is_empty() && !explorer.origins(mnemonic, None).is_empty(),
        emitters: explorer.emitters(mnemonic, Some(gpu)),
        origins,
        counterparts: explorer.ptx_counterparts(mnemonic, gpu),
        records: explorer.records_of(mnemonic, gpu, Paging::first(4)),
        rows: explorer.rows_of(mnemonic, gpu, Paging::first(6)),
    };
    Ok(section.render()?)
}
