//! `/metrics` and `/healthz`, for whoever runs the server.

use std::time::Duration;

use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::response::IntoResponse;
use axum::routing::get;
use axum::{Json, Router};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::metrics::info::Info;
use prometheus_client::registry::{Registry, Unit};

use crate::explorer::{Error, Result};
use crate::web::App;

type Labels = Vec<(&'static str, String)>;

pub(super) struct Metrics {
    requests: Family<Labels, Counter>,
    durations: Family<Labels, Histogram>,
    pub cache_hits: Counter,
    pub connections: Gauge,
    pub is_behind: Gauge,
}

impl Metrics {
    pub fn new() -> Self {
        Self {
            requests: Family::default(),
            durations: Family::new_with_constructor(|| Histogram::new(exponential_buckets(0.0005, 2.0, 17))),
            cache_hits: Counter::default(),
            connections: Gauge::default(),
            is_behind: Gauge::default(),
        }
    }

    pub fn count(&self, route: &str, status: StatusCode, time: Duration) {
        let mut labels = vec![("route", route.to_owned())];
        self.durations.get_or_create(&labels).observe(time.as_secs_f64());
        labels.push(("status", status.as_str().to_owned()));
        self.requests.get_or_create(&labels).inc();
    }
}

pub(in crate::web) fn routes() -> Router<App> {
    Router::new().route("/metrics", get(metrics)).route("/healthz", get(health))
}

fn gauges(label: &'static str, values: [(&'static str, usize); 3]) -> Family<Labels, Gauge> {
    let family = Family::<Labels, Gauge>::default();
    for (name, value) in values {
        family.get_or_create(&vec![(label, name.to_owned())]).set(value as i64);
    }
    family
}

async fn metrics(State(app): State<App>) -> Result<impl IntoResponse> {
    let (metrics, jobs, generation) = (&app.shared.metrics, &app.shared.jobs, &app.explorer.generation);
    let served = vec![
        ("version", env!("CARGO_PKG_VERSION").to_owned()),
        ("generation", generation.name.clone()),
        ("llvm", generation.manifest.release.clone().unwrap_or_default()),
    ];
    let lanes = [("small", &jobs.small), ("large", &jobs.large), ("spare", &jobs.spare)];
    let running = gauges("lane", lanes.map(|(name, lane)| (name, lane.turns.taken())));
    let waiting = gauges("lane", lanes.map(|(name, lane)| (name, lane.places.taken())));
    let (answers, work) = (jobs.work.taken_by_clients(), jobs.work.taken());
    let held =
        gauges("of", [("bodies", jobs.bodies.taken()), ("jobs", work.saturating_sub(answers)), ("answers", answers)]);

    let mut all = Registry::with_prefix("isadex");
    all.register("build", "What is served", Info::new(served));
    all.register("generation_behind", "1 while the newest generation cannot be served", metrics.is_behind.clone());
    all.register("http_requests", "Requests by route and status", metrics.requests.clone());
    all.register_with_unit("http_request_duration", "Time to answer", Unit::Seconds, metrics.durations.clone());
    all.register("http_connections", "Open connections", metrics.connections.clone());
    all.register("page_cache_hits", "Answers that were already rendered", metrics.cache_hits.clone());
    all.register("jobs_running", "Requests that are worked on", running);
    all.register("jobs_waiting", "Requests that wait for their turn", waiting);
    all.register_with_unit("held", "Memory set aside for large bodies, jobs and answers", Unit::Bytes, held);
    let mut text = String::new();
    prometheus_client::encoding::text::encode(&mut text, &all).map_err(Error::internal)?;
    let kind = "application/openmetrics-text; version=1.0.0; charset=utf-8";
    Ok(([(CONTENT_TYPE, kind), (CACHE_CONTROL, "no-store")], text))
}

/// A generation is checked whole before it is served, so there is nothing to ask it here.
async fn health(State(app): State<App>) -> impl IntoResponse {
    let generation = &app.explorer.generation;
    let health =
        serde_json::json!({ "status": "ok", "generation": generation.name, "llvm": generation.manifest.release });
    ([(CACHE_CONTROL, "no-store")], Json(health))
}
