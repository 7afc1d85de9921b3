//! The home page, and what the box finds.

use std::sync::Arc;

use askama::Template;
use axum::Json;
use axum::extract::State;
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::explorer::finding::Found;
use crate::explorer::formats::FormatItem;
use crate::explorer::gpus::GpuItem;
use crate::explorer::{Explorer, Paging, Result};
use crate::web::{App, Page, Pager, Query, render};

const RESULTS_ON_A_PAGE: u32 = 40;

/// What the box takes, each with a query to try.
const EXAMPLES: &[(&str, &str)] = &[
    ("A name", "ds_read2_b32"),
    ("Parts of a name", "mfma 16x16 bf16"),
    ("A phrase", "atomic add float"),
    ("Filters", "gpu:gfx942 format:vop3p opcode:0x4d"),
    ("Hex", "7e000301"),
    ("Assembly", "v_fma_f32 v0, v1, s2, 1.0"),
    ("A GPU", "RX 7900 XTX"),
];

pub(in crate::web) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().route("/", get(home)).route("/search", get(search_page)).routes(routes!(search))
}

#[derive(Template)]
#[template(path = "home.html")]
struct Home {
    page: Page,
    instructions: usize,
    /// The GPU that stands for each architecture, newest first.
    gpus: Vec<GpuItem>,
    formats: Vec<FormatItem>,
}

async fn home(page: Page) -> Result<Response> {
    let reference = &page.explorer.reference;
    render(&Home {
        instructions: reference.instructions().count(),
        gpus: reference
            .architectures()
            .iter()
            .rev()
            .map(|architecture| reference.gpu_item(architecture.representative))
            .collect(),
        formats: page.explorer.formats(page.gpu_id).await?,
        page,
    })
}

#[derive(Template)]
#[template(path = "search.html")]
struct SearchPage {
    page: Page,
    found: Found,
    pager: Pager,
}

async fn search_page(page: Page, Query(paging): Query<Paging>) -> Result<Response> {
    let Some(query) = page.parameter("q") else { return home(page).await };
    let paging = paging.or_limit(RESULTS_ON_A_PAGE);
    let found = page.explorer.find(query, page.gpu_id, paging).await?;
    if let Some(url) = &found.direct {
        return Ok(Redirect::to(&page.link(url)).into_response());
    }
    render(&SearchPage { pager: page.pager(paging, found.hits.total), found, page })
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(in crate::web) struct Question {
    /// Anything that the box takes: a name, a phrase, filters such as `format:vop3p`, hex or assembly.
    #[param(example = "atomic add float")]
    #[serde(default)]
    q: String,
    /// Ranks this GPU's instructions first, and applies filters to it.
    gpu: Option<String>,
}

/// The pages that match a query, best first.
#[utoipa::path(get, path = "/api/v1/search", params(Question, Paging),
    responses((status = 200, description = "The pages", body = Found)))]
async fn search(
    State(explorer): State<Arc<Explorer>>,
    Query(question): Query<Question>,
    Query(paging): Query<Paging>,
) -> Result<Json<Found>> {
    let gpu = explorer.reference.find_optional_gpu(question.gpu.as_deref())?;
    Ok(Json(explorer.find(&question.q, gpu, paging).await?))
}
