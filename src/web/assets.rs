//! The files of `static/`, embedded in the binary.

use axum::extract::{Path, RawQuery, State};
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE, ETAG};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use rust_embed::{Embed, EmbeddedFile};
use rustc_hash::FxHashMap;
use std::sync::LazyLock;
use utoipa_axum::router::OpenApiRouter;

use super::App;
use crate::explorer::{Error, Result};
use crate::urls::Urls;

#[derive(Embed)]
#[folder = "static"]
struct Files;

pub(super) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().route("/static/{*name}", get(file)).route(
        "/favicon.ico",
        get(async |State(app): State<App>| Redirect::permanent(&app.settings().urls.at("/static/icon.svg"))),
    )
}

fn version(file: &EmbeddedFile) -> String {
    file.metadata.sha256_hash()[..6].iter().map(|byte| format!("{byte:02x}")).collect()
}

/// An address that changes with the file's content, so that browsers can keep it for ever.
pub(super) fn url(urls: Urls, name: &str) -> String {
    static PATHS: LazyLock<FxHashMap<String, String>> = LazyLock::new(|| {
        let path = |name: &str| Some((name.to_owned(), format!("/static/{name}?v={}", version(&Files::get(name)?))));
        Files::iter().filter_map(|name| path(&name)).collect()
    });
    urls.at(PATHS.get(name).map_or("/static/", String::as_str))
}

async fn file(Path(name): Path<String>, RawQuery(query): RawQuery) -> Result<Response> {
    let file = Files::get(&name).ok_or_else(|| Error::not_found("There is no such file."))?;
    let version = version(&file);
    // Fonts are named by the style sheet, which cannot know their versions; a new font gets a new name.
    let pinned = query.is_some_and(|query| query.strip_prefix("v=") == Some(&version)) || name.ends_with(".woff2");
    let cache = if pinned { "public, max-age=31536000, immutable" } else { "no-cache" };
    let tag = format!("W/\"{version}\"");
    let headers = [(CONTENT_TYPE, file.metadata.mimetype().to_owned()), (CACHE_CONTROL, cache.to_owned()), (ETAG, tag)];
    Ok((headers, file.data).into_response())
}
