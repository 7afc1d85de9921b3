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
use crate::explorer::encodings::InstructionDetail;
use crate::explorer::folding::Folded;
use crate::explorer::overview::Overview;
use crate::explorer::relatives::Era;
use crate::explorer::{Explorer, Result};
use crate::urls;
use crate::web::components::samples::Painter;
use crate::web::query::OnGpu;
use crate::web::{App, Page, Query, render};

/// Gives HTML that starts with an `<h2 id>`, or nothing when it has nothing to say.
type Section = fn(&Page, MnemonicId, GpuId) -> Result<String>;

/// What follows the encodings, in order.
const SECTIONS: &[Section] = &[super::meaning::sections, super::crossref::section];

pub(in crate::web) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().route("/amdgpu/{mnemonic}", get(instruction)).routes(routes!(detail))
}

#[derive(Template)]
#[template(path = "instruction.html")]
struct InstructionPage<'a> {
    page: &'a Page,
    name: &'a str,
    overview: Overview<'a>,
    /// The GPU whose encodings are shown.
    shown: &'a str,
    grid: GpuGrid<'a>,
    architecture: String,
    /// The record that `?record=` picks from a table of forms.
    chosen: Option<RecordId>,
    painter: Painter,
    twin: String,
    sections: Vec<String>,
}

impl InstructionPage<'_> {
    fn is_chosen(&self, encoding: &Folded) -> bool {
        self.chosen == Some(encoding.record)
    }

    /// A link from the part of the page that is about the shown GPU. With none chosen, it names none.
    fn on_shown(&self, url: &str) -> String {
        self.page.urls.on_gpu(url, self.page.gpu.as_ref().map(|_| self.shown))
    }

    fn is_shown(&self, era: &Era) -> bool {
        era.gpus.1.contains(self.overview.gpu)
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
    let chosen = page.parameter("record").and_then(|record| reference.record_named(record));
    let overview = reference.overview(id, page.gpu_id, chosen)?;
    let (gpu, twin) = (overview.gpu, page.urls.api(&format!("/instructions{}", page.path)));
    render(&InstructionPage {
        page: &page,
        name,
        shown: reference.gpu_name(gpu),
        grid: GpuGrid::new(&page, isa.gpus_with(id), Some(gpu)).with_renamed(overview.renamed.clone()),
        overview,
        architecture: isa.gpus[gpu].architecture(),
        chosen,
        painter: Painter::default(),
        twin: page.urls.on_gpu(&twin, page.gpu.as_ref().map(|_| reference.gpu_name(gpu))),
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
