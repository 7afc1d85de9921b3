//! `/ptx`.

use std::sync::Arc;

use askama::Template;
use axum::Json;
use axum::extract::{FromRequestParts, Path, State};
use axum::http::request::Parts;
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::explorer::crossref::ptx::{PtxForm, PtxInstruction, PtxQuery, PtxRow};
use crate::explorer::{Error, Explorer, List, Paging, Result};
use crate::urls;
use crate::web::{App, Page, Pager, Query, render};

pub(super) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .route("/ptx", get(list))
        .route("/ptx/{name}", get(show))
        .routes(routes!(names))
        .routes(routes!(instruction))
}

/// A request for a PTX page, where `?gpu=` may name an SM target, or the AMD GPU that follows the reader about.
struct PtxPage(Page);

impl FromRequestParts<App> for PtxPage {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        let mut page = Page::without_gpu(app, &parts.uri);
        let explorer = page.explorer.clone();
        page.choose(page.parameter("gpu").and_then(|name| explorer.reference.isa().resolve_gpu(name)));
        for (key, value) in &mut page.parameters {
            if key == "sm" || key == "gpu" && page.gpu.is_none() {
                let target = &explorer.catalog.ptx().targets[crate::explorer::crossref::ptx::find_target(
                    explorer.urls,
                    explorer.catalog.ptx(),
                    value,
                )? as usize];
                (*key, *value) = ("sm".to_owned(), target.name.clone());
            }
        }
        Ok(Self(page))
    }
}

fn for_page(query: PtxQuery, page: &Page) -> PtxQuery {
    PtxQuery { sm: page.parameter("sm").map(String::from), gpu: None, ..query }
}

#[derive(Template)]
#[template(path = "crossref/ptx_names.html")]
struct Names {
    page: Page,
    names: Vec<PtxRow>,
    fragments: Vec<PtxForm>,
}

/// An address with the filters of this page that PTX pages share.
fn with_filters(page: &Page, url: &str) -> String {
    let filters = ["sm", "type", "modifier", "q"].into_iter().filter_map(|key| Some((key, page.parameter(key)?)));
    page.link(filters.fold(url.to_owned(), |url, (key, value)| urls::with(&url, key, value)))
}

fn with_target(page: &Page, url: &str) -> String {
    page.link(page.parameter("sm").map_or_else(|| url.to_owned(), |sm| urls::with(url, "sm", sm)))
}

/// Without the AMD GPU that follows the reader about, which the API would take for an SM target.
fn twin(page: &Page, route: impl AsRef<str>) -> String {
    let mut page = page.clone();
    page.parameters.retain(|(key, _)| key != "gpu");
    page.twin(route)
}

async fn list(PtxPage(page): PtxPage, Query(query): Query<PtxQuery>) -> Result<Response> {
    let names = page.explorer.ptx_names(&for_page(query, &page)).await?;
    render(&Names { names, fragments: page.explorer.ptx_fragments(), page })
}

#[derive(Template)]
#[template(path = "crossref/ptx.html")]
struct Show {
    page: Page,
    found: PtxInstruction,
    pager: Pager,
}

impl Show {
    /// Each row of chips: its title, the parameter that its words set, and the words.
    fn facets(&self) -> [(&'static str, &'static str, &[String]); 4] {
        [
            ("Types", "type", &self.found.types),
            ("Packed", "type", &self.found.packed_types),
            ("Vectors", "modifier", &self.found.vectors),
            ("Modifiers", "modifier", &self.found.modifiers),
        ]
    }

    fn is_filtered(&self) -> bool {
        ["sm", "type", "modifier", "q", "opcode", "operation"].into_iter().any(|key| self.page.parameter(key).is_some())
    }
}

async fn show(
    PtxPage(page): PtxPage,
    Path(typed): Path<String>,
    Query(query): Query<PtxQuery>,
    Query(paging): Query<Paging>,
) -> Result<Response> {
    let (_, name) = crate::explorer::crossref::ptx::find_name(page.urls, page.explorer.catalog.ptx(), &typed)?;
    if let Some((_, rest)) = typed.split_once('.').filter(|_| page.parameter("q").is_none()) {
        return Ok(Redirect::to(&with_filters(&page, &page.urls.ptx_where(name, "q", rest))).into_response());
    }
    let paging = paging.or_limit(60);
    let found = page.explorer.ptx_instruction(name, &for_page(query, &page), paging).await?;
    render(&Show { pager: page.pager(paging, found.forms.total), found, page })
}

/// PTX's instructions, by the first word of their opcodes.
#[utoipa::path(
    get,
    path = "/api/v1/ptx",
    params(PtxQuery, Paging),
    responses((status = 200, description = "The names that have a form which passes", body = List<PtxRow>)),
)]
async fn names(
    State(explorer): State<Arc<Explorer>>,
    Query(query): Query<PtxQuery>,
    Query(paging): Query<Paging>,
) -> Result<Json<List<PtxRow>>> {
    Ok(Json(paging.of(explorer.ptx_names(&query).await?)))
}

/// A PTX instruction with its forms.
///
/// All forms are given unless `limit` says otherwise. PTX has no binary encoding, so `encodings` is empty.
#[utoipa::path(
    get,
    path = "/api/v1/instructions/ptx/{name}",
    params(("name" = String, Path, description = "An opcode's first word", example = "fma"), PtxQuery, Paging),
    responses((status = 200, description = "The instruction", body = PtxInstruction)),
)]
async fn instruction(
    State(explorer): State<Arc<Explorer>>,
    Path(name): Path<String>,
    Query(mut query): Query<PtxQuery>,
    Query(paging): Query<Paging>,
) -> Result<Json<PtxInstruction>> {
    query.q = query.q.or_else(|| Some(name.split_once('.')?.1.to_owned()));
    Ok(Json(explorer.ptx_instruction(&name, &query, paging.or_limit(u32::MAX)).await?))
}
