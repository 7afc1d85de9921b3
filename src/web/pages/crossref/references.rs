//! `/refs`.

use std::sync::Arc;

use askama::Template;
use axum::Json;
use axum::extract::{Path, State};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::explorer::crossref::references::{self, Reference, ReferenceQuery, References, TypedQuery};
use crate::explorer::{Explorer, Link, Paging, Result};
use crate::web::{App, Page, Pager, Query, render};

pub(super) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().route("/refs", get(start)).route("/refs/{identifier}", get(show)).routes(routes!(lines))
}

#[derive(Template)]
#[template(path = "crossref/refs_start.html")]
struct Start {
    page: Page,
}

impl Start {
    /// What to type, the page that it leads to, and what that shows.
    fn examples(&self) -> impl Iterator<Item = (&'static str, String, &'static str)> {
        let examples = [
            ("refs:opName BUFInstructions.td", "A template parameter, in one file"),
            ("refs:vaddr", "An operand, inside assembly strings too"),
            ("defs:baseClass", "Only the lines that introduce a name"),
            ("refs:OpNode", "A name in the NVPTX files"),
        ];
        examples
            .into_iter()
            .filter_map(|(typed, meaning)| Some((typed, references::read_query(typed)?.url(self.page.urls), meaning)))
    }
}

async fn start(page: Page) -> Result<Response> {
    let Some(typed) = page.parameter("q").filter(|typed| !references::bare(typed).is_empty()) else {
        return render(&Start { page });
    };
    let mut query = references::read_query(typed).or_else(|| references::read_query(&format!("refs:{typed}")));
    let query = query.get_or_insert_with(|| TypedQuery { identifier: typed.to_owned(), file: String::new(), role: "" });
    let filter = |typed, key| Some(typed).filter(|typed: &&str| !typed.is_empty()).unwrap_or(page.value(key));
    let url = page.urls.references_where(&query.identifier, filter(&query.file, "file"), filter(query.role, "role"));
    Ok(Redirect::to(&page.link(url)).into_response())
}

#[derive(Template)]
#[template(path = "crossref/refs.html")]
struct Show {
    page: Page,
    found: References,
    pages: Vec<Link>,
    pager: Pager,
}

impl Show {
    fn files(&self) -> impl Iterator<Item = &[Reference]> {
        self.found.items.chunk_by(|a, b| a.path == b.path)
    }

    fn scopes<'a>(&self, lines: &'a [Reference]) -> impl Iterator<Item = &'a [Reference]> {
        lines.chunk_by(|a, b| a.scope == b.scope)
    }
}

async fn show(
    page: Page,
    Path(identifier): Path<String>,
    Query(query): Query<ReferenceQuery>,
    Query(paging): Query<Paging>,
) -> Result<Response> {
    let paging = paging.or_limit(200);
    let found = page.explorer.references(&identifier, &query, paging).await?;
    render(&Show {
        pages: page.explorer.pages_named(&found.identifier),
        pager: page.pager(paging, found.total),
        found,
        page,
    })
}

/// The lines of the AMDGPU and NVPTX `.td` files that mention an identifier.
#[utoipa::path(
    get,
    path = "/api/v1/refs/{identifier}",
    params(("identifier" = String, Path, description = "A whole word, outside comments", example = "opName"), ReferenceQuery, Paging),
    responses((status = 200, description = "The lines, by file", body = References)),
)]
async fn lines(
    State(explorer): State<Arc<Explorer>>,
    Path(identifier): Path<String>,
    Query(query): Query<ReferenceQuery>,
    Query(paging): Query<Paging>,
) -> Result<Json<References>> {
    Ok(Json(explorer.references(&identifier, &query, paging).await?))
}
