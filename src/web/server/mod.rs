//! Everything between a socket and the routes: what makes the server safe to leave running.

mod answer;
mod asked;
mod body;
mod cache;
mod connections;
mod generations;
mod headers;
mod jobs;
pub(crate) mod log;
pub(crate) mod memory;
mod meter;
pub(super) mod metrics;
mod patience;
mod room;
mod settings;
mod site;
#[cfg(test)]
mod tests;

use std::convert::Infallible;
use std::sync::{Arc, PoisonError, RwLock};
use std::time::Instant;

use axum::body::HttpBody;
use axum::extract::{MatchedPath, Request};
use axum::response::Response;
use tower::{Layer, ServiceExt, service_fn};
use tower_http::cors::CorsLayer;

pub(super) use self::body::{Expected, Received};
use self::jobs::Jobs;
use self::metrics::Metrics;
pub(crate) use self::settings::Settings;
use self::site::Site;
use crate::explorer::Explorer;

/// What outlives a generation.
pub(super) struct Shared {
    pub settings: Settings,
    pub jobs: Jobs,
    metrics: Metrics,
}

pub(crate) struct Server {
    shared: Arc<Shared>,
    site: RwLock<Arc<Site>>,
    cors: Option<CorsLayer>,
}

impl Server {
    pub fn new(explorer: Explorer, settings: Settings) -> Arc<Self> {
        let cors = headers::cors(&settings.cors_origins);
        let shared = Arc::new(Shared { jobs: Jobs::new(settings.limits), metrics: Metrics::new(), settings });
        Arc::new(Self { site: RwLock::new(Site::new(explorer, &shared)), shared, cors })
    }

    fn site(&self) -> Arc<Site> {
        self.site.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub fn explorer(&self) -> Arc<Explorer> {
        self.site().app.explorer.clone()
    }

    /// Requests under way finish on the generation that they began with.
    fn switch_to(&self, explorer: Explorer) {
        let site = Site::new(explorer, &self.shared);
        let _old = std::mem::replace(&mut *self.site.write().unwrap_or_else(PoisonError::into_inner), site);
    }

    pub async fn respond(&self, request: Request) -> Response {
        let (start, method, uri) = (Instant::now(), request.method().clone(), request.uri().clone());
        let site = self.site();
        let mut response = match &self.cors {
            None => site.respond(request).await,
            Some(cors) => {
                let respond = |request| async { Ok::<_, Infallible>(site.respond(request).await) };
                let Ok(response) = cors.layer(service_fn(respond)).oneshot(request).await;
                response
            }
        };
        headers::protect(response.headers_mut());
        // The route's pattern, never the path: a client must not be able to make new series.
        let route = response.extensions().get::<MatchedPath>().map_or("unmatched", MatchedPath::as_str);
        let time = start.elapsed();
        self.shared.metrics.count(route, response.status(), time);
        log::request(&method, uri.path(), response.status(), response.body().size_hint().lower(), time);
        response
    }
}
