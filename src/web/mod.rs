//! The server: axum routes and askama pages, thin over `explorer`.

mod api;
mod assets;
mod choice;
mod components;
mod mcp;
mod page;
mod pages;
mod query;
pub(crate) mod server;
#[cfg(test)]
pub(crate) mod testing;
#[cfg(test)]
mod tests;

use std::ops::Deref;
use std::sync::Arc;

use axum::extract::FromRef;
use tokio::sync::OnceCell;
use utoipa_axum::router::OpenApiRouter;

use self::page::{Page, Pager, render};
use self::query::Query;
use self::server::{Settings, Shared};
use crate::explorer::Explorer;

/// What the handlers of one generation share. Most ask for a `Page`, or for `State<Arc<Explorer>>`.
#[derive(Clone)]
struct App(Arc<Parts>);

struct Parts {
    explorer: Arc<Explorer>,
    shared: Arc<Shared>,
    specification: OnceCell<serde_json::Value>,
}

impl App {
    fn new(explorer: Explorer, shared: Arc<Shared>) -> Self {
        Self(Arc::new(Parts { explorer: Arc::new(explorer), shared, specification: OnceCell::new() }))
    }

    fn settings(&self) -> &Settings {
        &self.shared.settings
    }
}

impl Deref for App {
    type Target = Parts;

    fn deref(&self) -> &Parts {
        &self.0
    }
}

impl FromRef<App> for Arc<Explorer> {
    fn from_ref(app: &App) -> Self {
        app.explorer.clone()
    }
}

fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .merge(assets::routes())
        .merge(pages::routes())
        .merge(api::code::routes())
        .merge(server::metrics::routes().into())
        .merge(mcp::routes().into())
        .merge(api::routes())
        .fallback(pages::errors::unknown_address)
}
