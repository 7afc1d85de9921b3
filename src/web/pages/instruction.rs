//! The page of one AMDGPU instruction.

use std::sync::Arc;

use askama::Template;
use axum::Json;
use axum::extract::{Path, State};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use isadex::catalog::{GpuId, MnemonicId, RecordId};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::gpus::GpuGrid;
use crate::explorer::crossref::ptx::PtxInstruction;
use crate::explorer::encodings::{InstructionDetail, Sample};
use crate::explorer::folding::Folded;
use crate::explorer::relatives::{Era, NameOnGpus};
use crate::explorer::releases::ReleaseGpus;
use crate::explorer::{Error, Explorer, Link, Result};
use crate::urls::{self, Urls};
use crate::web::components::samples::Painter;
use crate::web::query::OnGpu;
use crate::web::{App, Page, Query, render};

const MOST_SIBLINGS: usize = 24;

/// Gives HTML that starts with an `<h2 id>`, or nothing when it has nothing to say.
type Section = fn(&Page, MnemonicId, GpuId) -> Result<String>;

/// What follows the encodings, in order.
const SECTIONS: &[Section] = &[super::meaning::sections, super::crossref::section];

pub(in crate::web) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().route("/amdgpu/{mnemonic}", get(instruction)).routes(routes!(detail))
}

/// What the chosen GPU has in place of an instruction that it lacks.
enum Instead {
    Renamed(Link),
    /// The assembler takes the name, but for another operation.
    Alias(Link),
    True16,
    Nothing,
}

#[derive(Template)]
#[template(path = "instruction.html")]
struct InstructionPage<'a> {
    page: &'a Page,
    name: &'a str,
    summary: String,
    /// The GPU whose encodings are shown.
    shown: &'a str,
    instead: Option<Instead>,
    other_meaning: Option<NameOnGpus>,
    aliases: Vec<NameOnGpus>,
    formats: Vec<&'static str>,
    grid: GpuGrid<'a>,
    features: Vec<Link>,
    first_release: Option<u32>,
    llvm_lacks: bool,
    releases: Vec<ReleaseGpus>,
    architecture: String,
    encodings: Vec<Folded<'a>>,
    /// The record that `?record=` picks from a table of forms.
    chosen: Option<RecordId>,
    eras: Vec<(Era, Option<Sample>)>,
    painter: Painter,
    twin: String,
    stem: &'a str,
    siblings: Vec<Link>,
    more_siblings: bool,
    sections: Vec<String>,
}

impl InstructionPage<'_> {
    fn is_chosen(&self, encoding: &Folded) -> bool {
        self.chosen == Some(encoding.record)
    }

    fn is_shown(&self, era: &Era) -> bool {
        era.gpus.iter().any(|gpu| gpu == self.shown)
    }
}

async fn instruction(page: Page, Path(typed): Path<String>) -> Result<Response> {
    let (explorer, reference) = (&page.explorer, &page.explorer.reference);
    let isa = reference.isa();
    let id = explorer.find_instruction(&typed, page.gpu_id)?;
    let name = isa.name(id);
    if name != typed {
        return Ok(Redirect::temporary(&page.link(page.urls.instruction(name))).into_response());
    }
    let gpu =
        reference.nearest_gpu(isa.gpus_with(id), page.gpu_id).ok_or_else(|| Error::internal("a page without a GPU"))?;
    let link = |id| page.urls.link(isa.name(id), Urls::instruction);
    let instead = page.gpu_id.filter(|&chosen| chosen != gpu).map(|chosen| {
        match (reference.counterpart(id, gpu, chosen), reference.alias_on(id, chosen)) {
            (Some(renamed), _) => Instead::Renamed(link(renamed)),
            (None, Some(alias)) => Instead::Alias(link(alias)),
            (None, None) if reference.has_with_true16(chosen, id) => Instead::True16,
            (None, None) => Instead::Nothing,
        }
    });
    let features = reference.needed_features(id).into_iter().filter(|(_, gpus)| gpus.contains(gpu));
    let chosen = page.parameter("record").and_then(|record| reference.record_named(record));
    let with_sample = |era: Era| {
        // The oldest GPU of an era has the bits that all of them have.
        let on = Some(gpu).filter(|&gpu| era.set.contains(gpu)).or(era.set.iter().next());
        let sample = on.and_then(|on| reference.first_sample(era.name, on));
        (era, sample)
    };
    let counterparts =
        isa.gpus.entries().filter_map(|(other, _)| Some((other, reference.counterpart(id, gpu, other)?)));
    let renamed = counterparts.filter(|&(_, name)| name != id).map(|(other, name)| (other, link(name)));
    let (stem, siblings) = reference.siblings(id, gpu);
    render(&InstructionPage {
        page: &page,
        name,
        summary: reference.summary(id, Some(gpu)),
        shown: reference.gpu_name(gpu),
        instead,
        other_meaning: reference.other_meaning(id, gpu),
        aliases: reference.aliases_of(id),
        formats: reference.item(id, Some(gpu)).formats,
        grid: GpuGrid::new(&page, isa.gpus_with(id), Some(gpu)).with_renamed(renamed.collect()),
        features: features.map(|(feature, _)| reference.feature_link(feature)).collect(),
        first_release: reference.first_release(id, gpu),
        llvm_lacks: reference.isa().llvm_lacks(id),
        releases: reference.releases_of(id),
        architecture: isa.gpus[gpu].architecture(),
        encodings: reference.fold(id, gpu, chosen),
        chosen,
        eras: reference.generations(id, gpu).into_iter().map(with_sample).collect(),
        painter: Painter::default(),
        twin: page.urls.on_gpu(
            &page.urls.api(&format!("/instructions{}", page.path)),
            page.gpu.as_ref().map(|_| reference.gpu_name(gpu)),
        ),
        stem,
        more_siblings: siblings.len() > MOST_SIBLINGS,
        siblings: siblings.into_iter().take(MOST_SIBLINGS).map(link).collect(),
        sections: SECTIONS.iter().map(|section| section(&page, id, gpu)).collect::<Result<_>>()?,
    })
}

#[derive(serde::Serialize, utoipa::ToSchema)]
#[serde(untagged)]
#[expect(dead_code, reason = "only its schema is used: a PTX name is redirected to its own route")]
enum AnyInstruction {
    Amdgpu(Box<InstructionDetail>),
    Ptx(Box<PtxInstruction>),
}

/// One instruction with its encodings.
///
/// With a `gpu`, the name is taken as that GPU's assembler takes it, and only that GPU's encodings are given.
#[utoipa::path(get, path = "/api/v1/instructions/{isa}/{mnemonic}",
    params(("isa" = String, Path, description = "`amdgpu`. PTX names have a route of their own.", example = "amdgpu"),
        ("mnemonic" = String, Path, description = "Or an alias, or a record's name.", example = "ds_read2_b32"), OnGpu),
    responses((status = 200, description = "The instruction", body = AnyInstruction),
        (status = 307, description = "To the route for PTX names")))]
async fn detail(
    State(explorer): State<Arc<Explorer>>,
    Path((isa, name)): Path<(String, String)>,
    Query(on): Query<OnGpu>,
) -> Result<Response> {
    if crate::explorer::crossref::find_isa(&isa)? != isadex::catalog::Isa::Amdgpu {
        return Ok(Redirect::temporary(&explorer.urls.api(&format!("/instructions/ptx/{}", urls::escape(&name))))
            .into_response());
    }
    let gpu = on.resolve(&explorer)?;
    let named = explorer.find_instruction(&name, gpu)?;
    Ok(Json(explorer.instruction(named, gpu)?).into_response())
}
