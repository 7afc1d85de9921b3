//! The server: axum routes and askama pages, thin over `explorer`.

mod assets;
mod bits;
mod code;
mod crossref;
mod errors;
mod features;
mod formats;
mod gpus;
mod guide;
mod instruction;
mod instructions;
mod matrix;
mod meaning;
mod metrics;
mod openapi;
mod operands;
mod page;
mod samples;
mod search;
#[cfg(test)]
pub(crate) mod testing;
#[cfg(test)]
mod tests;
mod text;
mod workbench;

use std::sync::{Arc, PoisonError, RwLock};

use axum::Router;
use axum::extract::FromRef;
use axum::http::{HeaderValue, header};
use axum::middleware::{from_fn_with_state, map_response};
use axum::response::Response;
use tower_http::CompressionLevel;
use tower_http::catch_panic::CatchPanicLayer;
use tower_http::compression::CompressionLayer;

use self::page::{Page, Pager, Query, render};
use crate::explorer::Explorer;

/// What the handlers share. They ask for a `Page`, or for `State<Arc<Explorer>>`.
#[derive(Clone)]
pub(crate) struct App {
    explorer: Arc<RwLock<Arc<Explorer>>>,
    metrics: Arc<metrics::Metrics>,
}

impl App {
    pub fn new(explorer: Explorer) -> Self {
        Self { explorer: Arc::new(RwLock::new(Arc::new(explorer))), metrics: Arc::new(metrics::Metrics::new()) }
    }

    pub fn explorer(&self) -> Arc<Explorer> {
        self.explorer.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Requests under way finish on the generation that they began with.
    pub fn switch_to(&self, explorer: Explorer) {
        *self.explorer.write().unwrap_or_else(PoisonError::into_inner) = Arc::new(explorer);
    }
}

impl FromRef<App> for Arc<Explorer> {
    fn from_ref(app: &App) -> Self {
        app.explorer()
    }
}

fn routes() -> Router<App> {
    Router::new()
        .merge(assets::routes())
        .merge(guide::routes())
        .merge(matrix::routes())
        .merge(meaning::routes())
        .merge(crossref::routes())
        .merge(features::routes())
        .merge(formats::routes())
        .merge(gpus::routes())
        .merge(instruction::routes())
        .merge(instructions::routes())
        .merge(operands::routes())
        .merge(search::routes())
        .merge(code::routes())
        .merge(workbench::routes())
        .merge(metrics::routes())
        .merge(openapi::routes())
        .fallback(errors::unknown_address)
}

pub(crate) fn router(app: App) -> Router {
    let routes = routes().layer(CatchPanicLayer::new()).layer(from_fn_with_state(app.clone(), metrics::measure));
    // Wrapped whole, since a layer on a router runs before axum adds the Allow header of a 405.
    Router::new()
        .fallback_service(routes.with_state(app.clone()))
        .layer(from_fn_with_state(app, errors::dress))
        .layer(map_response(protect))
        .layer(CompressionLayer::new().quality(CompressionLevel::Fastest))
}

async fn protect(mut response: Response) -> Response {
    const POLICY: &str = "default-src 'self'; style-src-attr 'unsafe-inline'; base-uri 'none'; object-src 'none'; \
                          form-action 'self'; frame-ancestors 'none'";
    let headers = response.headers_mut();
    headers.insert(header::CONTENT_SECURITY_POLICY, HeaderValue::from_static(POLICY));
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    // The workbench keeps the user's code in its address.
    headers.insert(header::REFERRER_POLICY, HeaderValue::from_static("same-origin"));
    response
}
