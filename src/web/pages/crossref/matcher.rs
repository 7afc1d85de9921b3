//! `/matcher`.

use std::sync::Arc;

use askama::Template;
use axum::Json;
use axum::extract::State;
use axum::response::Response;
use axum::routing::get;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::explorer::crossref::matcher::{Gloss, MatcherEntry, MatcherQuery};
use crate::explorer::{Explorer, List, Paging, Result};
use crate::web::{App, Page, Pager, Query, render};

pub(super) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().route("/matcher", get(browse)).routes(routes!(rows))
}

#[derive(Template)]
#[template(path = "crossref/matcher.html")]
struct Browse {
    page: Page,
    rows: List<MatcherEntry>,
    glosses: Vec<Gloss>,
    pager: Pager,
}

/// The browser's address with one more filter. From any other page, it is the only one.
pub(super) fn narrowed(page: &Page, key: &str, value: &str) -> String {
    if page.path != "/matcher" {
        return page.urls.matcher(key, value);
    }
    let others = page.value(key).split_whitespace().filter(|&other| other != value && key != "converter");
    page.with(key, others.chain([value]).collect::<Vec<_>>().join(" "))
}

async fn browse(page: Page, Query(query): Query<MatcherQuery>, Query(paging): Query<Paging>) -> Result<Response> {
    let paging = paging.or_limit(50);
    let rows = page.explorer.matcher(&query, paging).await?;
    render(&Browse {
        glosses: page.explorer.matcher_glosses(&query),
        pager: page.pager(paging, rows.total),
        rows,
        page,
    })
}

/// The rows of the assembler's six match tables: the forms that each mnemonic accepts.
#[utoipa::path(
    get,
    path = "/api/v1/matcher",
    params(MatcherQuery, Paging),
    responses((status = 200, description = "By mnemonic, then in order of preference", body = List<MatcherEntry>)),
)]
async fn rows(
    State(explorer): State<Arc<Explorer>>,
    Query(query): Query<MatcherQuery>,
    Query(paging): Query<Paging>,
) -> Result<Json<List<MatcherEntry>>> {
    Ok(Json(explorer.matcher(&query, paging).await?))
}
