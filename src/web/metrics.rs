//! `/metrics` and `/healthz`, for whoever runs the server.

use std::time::Instant;

use axum::extract::{MatchedPath, Request, State};
use axum::http::header::CONTENT_TYPE;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::{Registry, Unit};

use super::App;
use crate::explorer::{Error, Result};

type Labels = Vec<(&'static str, String)>;

pub(super) struct Metrics {
    registry: Registry,
    requests: Family<Labels, Counter>,
    durations: Family<Labels, Histogram>,
}

impl Metrics {
    pub fn new() -> Self {
        let requests = Family::default();
        let durations: Family<Labels, Histogram> =
            Family::new_with_constructor(|| Histogram::new(exponential_buckets(0.0005, 2.0, 14)));
        let mut registry = Registry::with_prefix("isadex");
        registry.register("http_requests", "Requests by route and status", requests.clone());
        registry.register_with_unit("http_request_duration", "Time to answer", Unit::Seconds, durations.clone());
        Self { registry, requests, durations }
    }
}

pub(super) fn routes() -> Router<App> {
    Router::new().route("/metrics", get(metrics)).route("/healthz", get(health))
}

pub(super) async fn measure(State(app): State<App>, request: Request, next: Next) -> Response {
    // The route's pattern, never the path: a client must not be able to make new series.
    let route = request.extensions().get::<MatchedPath>().map_or("unmatched", MatchedPath::as_str);
    let mut labels = vec![("route", route.to_owned())];
    let start = Instant::now();
    let response = next.run(request).await;
    app.metrics.durations.get_or_create(&labels).observe(start.elapsed().as_secs_f64());
    labels.push(("status", response.status().as_str().to_owned()));
    app.metrics.requests.get_or_create(&labels).inc();
    response
}

async fn metrics(State(app): State<App>) -> Result<Response> {
    let mut text = String::new();
    prometheus_client::encoding::text::encode(&mut text, &app.metrics.registry).map_err(Error::internal)?;
    Ok(([(CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], text).into_response())
}

async fn health(State(app): State<App>) -> Result<Json<serde_json::Value>> {
    let explorer = app.explorer();
    explorer.store.count("gpu").await?;
    let generation = &explorer.generation;
    Ok(Json(serde_json::json!({ "status": "ok", "generation": generation.name, "llvm": generation.manifest.release })))
}
