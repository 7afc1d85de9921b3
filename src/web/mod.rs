//! The server: axum routes and askama pages, thin over `explorer`.

mod api;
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
mod operands;
mod page;
mod query;
mod samples;
mod search;
pub(crate) mod server;
#[cfg(test)]
pub(crate) mod testing;
#[cfg(test)]
mod tests;
mod text;
mod workbench;

use std::ops::Deref;
use std::sync::Arc;

use axum::Router;
use axum::extract::FromRef;
use tokio::sync::OnceCell;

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
        .merge(server::metrics::routes())
        .merge(api::routes())
        .fallback(errors::unknown_address)
}
