//! GPUs, and the difference between two.

use std::sync::Arc;

use askama::Template;
use axum::Json;
use axum::extract::{Path, State};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use isadex::catalog::{GpuId, GpuSet};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::explorer::diff::Diff;
use crate::explorer::gpus::{GpuDetail, GpuItem};
use crate::explorer::{Explorer, Link, List, Paging, Result};
use crate::web::{App, Page, Query, render};

pub(in crate::web) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .route("/gpus", get(list_page))
        .route("/gpus/{gpu}", get(gpu_page))
        .route("/diff", get(diff_page))
        .routes(routes!(list))
        .routes(routes!(gpu))
        .routes(routes!(diff))
}

/// Every GPU by architecture, with those of a set linked to this page on that GPU. Write `{{ grid|safe }}`.
#[derive(Template)]
#[template(path = "gpu_grid.html")]
pub(in crate::web) struct GpuGrid<'a> {
    page: &'a Page,
    present: GpuSet,
    /// Those that have the same thing under another name, and its page on each.
    renamed: Vec<(GpuId, Link)>,
    shown: Option<GpuId>,
}

struct GridCell<'a> {
    name: &'a str,
    is_present: bool,
    is_shown: bool,
    renamed: Option<&'a Link>,
}

impl<'a> GpuGrid<'a> {
    pub fn new(page: &'a Page, present: GpuSet, shown: Option<GpuId>) -> Self {
        Self { page, present, renamed: Vec::new(), shown }
    }

    pub fn with_renamed(self, renamed: Vec<(GpuId, Link)>) -> Self {
        Self { renamed, ..self }
    }

    /// Newest first.
    fn rows(&self) -> impl Iterator<Item = (&str, Vec<GridCell<'_>>)> {
        let reference = &self.page.explorer.reference;
        reference.architectures().iter().rev().map(|architecture| {
            let gpus = architecture.gpus.iter().copied();
            let gpus = gpus.filter(|&gpu| !reference.isa().gpus[gpu].is_generic() || self.shown == Some(gpu));
            let cell = |gpu| GridCell {
                name: reference.gpu_name(gpu),
                is_present: self.present.contains(gpu),
                is_shown: self.shown == Some(gpu),
                renamed: self.renamed.iter().find(|(other, _)| *other == gpu).map(|(_, link)| link),
            };
            (architecture.name.as_str(), gpus.map(cell).collect())
        })
    }
}

#[derive(Template)]
#[template(path = "gpus.html")]
struct ListPage {
    page: Page,
    gpus: Vec<GpuItem>,
}

async fn list_page(page: Page) -> Result<Response> {
    let reference = &page.explorer.reference;
    let newest_first = reference.architectures().iter().rev().flat_map(|architecture| &architecture.gpus);
    render(&ListPage { gpus: newest_first.map(|&gpu| reference.gpu_item(gpu)).collect(), page })
}

#[derive(Template)]
#[template(path = "gpu.html")]
struct GpuPage {
    page: Page,
    detail: GpuDetail,
}

async fn gpu_page(mut page: Page, Path(typed): Path<String>) -> Result<Response> {
    if page.follows_switch() {
        let url = page.gpu.as_ref().map_or_else(|| page.urls.at("/gpus"), |gpu| page.urls.gpu(gpu));
        return Ok(Redirect::temporary(&url).into_response());
    }
    let gpu = page.explorer.reference.find_gpu(&typed)?;
    page.take_gpu_from_path(gpu);
    let name = page.explorer.reference.gpu_name(gpu);
    if name != typed {
        return Ok(Redirect::temporary(&page.link(page.urls.gpu(name))).into_response());
    }
    render(&GpuPage { detail: page.explorer.gpu(gpu).await?, page })
}

#[derive(Template)]
#[template(path = "diff.html")]
struct DiffPage {
    page: Page,
    from: Option<String>,
    to: Option<String>,
    diff: Option<Diff>,
    /// From each architecture to the next.
    steps: Vec<Link>,
}

async fn diff_page(page: Page) -> Result<Response> {
    let reference = &page.explorer.reference;
    let (from, to) =
        (reference.find_optional_gpu(page.parameter("from"))?, reference.find_optional_gpu(page.parameter("to"))?);
    let name = |gpu: Option<GpuId>| gpu.map(|gpu| reference.gpu_name(gpu).to_owned());
    let steps = reference.architectures().iter().rev().filter_map(|newer| {
        let older = reference.predecessor(newer)?;
        let (from, to) = (reference.gpu_name(older.representative), reference.gpu_name(newer.representative));
        Some(Link::new(format!("{} → {}", older.name, newer.name), page.urls.diff(from, to)))
    });
    let diff = from.zip(to).map(|(from, to)| reference.diff(from, to));
    render(&DiffPage { from: name(from.or(page.gpu_id)), to: name(to), diff, steps: steps.collect(), page })
}

/// Every GPU, by architecture, oldest first.
#[utoipa::path(get, path = "/api/v1/gpus", params(Paging),
    responses((status = 200, description = "The GPUs", body = List<GpuItem>)))]
async fn list(State(explorer): State<Arc<Explorer>>, Query(paging): Query<Paging>) -> Json<List<GpuItem>> {
    Json(paging.of(explorer.reference.gpu_items()))
}

/// One GPU, with its formats and features.
#[utoipa::path(get, path = "/api/v1/gpus/{gpu}",
    params(("gpu" = String, Path, description = "Any of its names.", example = "MI300X")),
    responses((status = 200, description = "The GPU", body = GpuDetail)))]
async fn gpu(State(explorer): State<Arc<Explorer>>, Path(name): Path<String>) -> Result<Json<GpuDetail>> {
    Ok(Json(explorer.gpu(explorer.reference.find_gpu(&name)?).await?))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(in crate::web) struct Pair {
    /// The GPU that you have code for.
    #[param(example = "gfx942")]
    from: String,
    /// The GPU to compare it with.
    #[param(example = "gfx950")]
    to: String,
}

/// What one GPU adds, removes, renames and re-encodes, compared with another.
#[utoipa::path(get, path = "/api/v1/diff", params(Pair),
    responses((status = 200, description = "The difference", body = Diff)))]
async fn diff(State(explorer): State<Arc<Explorer>>, Query(pair): Query<Pair>) -> Result<Json<Diff>> {
    let reference = &explorer.reference;
    Ok(Json(reference.diff(reference.find_gpu(&pair.from)?, reference.find_gpu(&pair.to)?)))
}
