//! `/source`.

use askama::Template;
use axum::extract::Path;
use axum::response::Response;
use axum::routing::get;
use isadex::catalog::sources::SourceFile;
use utoipa_axum::router::OpenApiRouter;

use super::highlight::Listing;
use crate::explorer::Result;
use crate::explorer::crossref::records::Statement;
use crate::web::{App, Page, render};

pub(super) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().route("/source", get(list)).route("/source/{*path}", get(show))
}

#[derive(Template)]
#[template(path = "crossref/sources.html")]
struct Files<'a> {
    page: &'a Page,
    targets: Vec<&'a [SourceFile]>,
}

async fn list(page: Page) -> Result<Response> {
    let files = page.explorer.sources().map_or(&[][..], |sources| &sources.files);
    render(&Files { page: &page, targets: files.chunk_by(|a, b| a.isa == b.isa).collect() })
}

#[derive(Template)]
#[template(path = "crossref/source.html")]
struct Show<'a> {
    page: &'a Page,
    file: &'a SourceFile,
    listing: Option<Listing<'a>>,
    /// Stands in for the text where that is not attached.
    outline: Vec<Statement>,
}

async fn show(page: Page, Path(path): Path<String>) -> Result<Response> {
    let (id, file) = page.explorer.find_source_file(&path)?;
    let listing = page.explorer.source_text(file).map(|text| Listing(page.urls, text));
    let outline = if listing.is_none() { page.explorer.outline(id) } else { Vec::new() };
    render(&Show { page: &page, file, listing, outline })
}
