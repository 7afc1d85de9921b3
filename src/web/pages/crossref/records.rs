//! `/records`.

use std::sync::Arc;

use askama::Template;
use axum::Json;
use axum::extract::{Path, State};
use axum::response::Response;
use axum::routing::get;
use isadex::catalog::Isa;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::explorer::crossref::records::{RecordPage, RecordQuery, RecordRow};
use crate::explorer::{Explorer, List, Paging, Result};
use crate::web::{App, Page, Pager, Query, render};

pub(super) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .route("/records", get(list))
        .route("/records/{isa}/{name}", get(show))
        .routes(routes!(records))
        .routes(routes!(record))
}

#[derive(Template)]
#[template(path = "crossref/records.html")]
struct Records {
    page: Page,
    records: List<RecordRow>,
    pager: Pager,
}

async fn list(page: Page, Query(query): Query<RecordQuery>, Query(paging): Query<Paging>) -> Result<Response> {
    let records = page.explorer.record_list(&query, paging)?;
    render(&Records { pager: page.pager(paging, records.total), records, page })
}

#[derive(Template)]
#[template(path = "crossref/record.html")]
struct Show {
    page: Page,
    found: RecordPage,
    pager: Pager,
}

impl Show {
    fn is_for_other_gpus(&self) -> bool {
        let gpus = self.found.record.as_ref().map(|record| record.row.gpu_set).filter(|gpus| !gpus.is_empty());
        self.found.isa == Isa::Ptx.name() || gpus.zip(self.page.gpu_id).is_some_and(|(gpus, gpu)| !gpus.contains(gpu))
    }
}

async fn show(page: Page, Path((isa, name)): Path<(String, String)>, Query(paging): Query<Paging>) -> Result<Response> {
    let found = page.explorer.record_page(&isa, &name, paging)?;
    render(&Show { pager: page.pager(paging, found.records.total), found, page })
}

/// A target's TableGen records, by name.
#[utoipa::path(
    get,
    path = "/api/v1/records",
    params(RecordQuery, Paging),
    responses((status = 200, description = "The records", body = List<RecordRow>)),
)]
async fn records(
    State(explorer): State<Arc<Explorer>>,
    Query(query): Query<RecordQuery>,
    Query(paging): Query<Paging>,
) -> Result<Json<List<RecordRow>>> {
    Ok(Json(explorer.record_list(&query, paging)?))
}

/// A record, class or multiclass: where it is defined, what it derives from and what derives from it.
///
/// `limit` and `offset` page through `records`.
#[utoipa::path(
    get,
    path = "/api/v1/records/{isa}/{name}",
    params(
        ("isa" = String, Path, description = "`amdgpu` or `ptx`", example = "amdgpu"),
        ("name" = String, Path, description = "Its name in TableGen", example = "MUBUF_Pseudo_Atomics"),
        Paging,
    ),
    responses((status = 200, description = "All that has the name", body = RecordPage)),
)]
async fn record(
    State(explorer): State<Arc<Explorer>>,
    Path((isa, name)): Path<(String, String)>,
    Query(paging): Query<Paging>,
) -> Result<Json<RecordPage>> {
    Ok(Json(explorer.record_page(&isa, &name, paging)?))
}
