//! One generation as it is served: the way of a request to its route, and of the answer back.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use axum::Router;
use axum::extract::{MatchedPath, Request};
use axum::http::StatusCode;
use axum::http::header::CACHE_CONTROL;
use axum::middleware::{Next, from_fn};
use axum::response::{IntoResponse, Response};
use headers::{CacheControl, ETag, HeaderMapExt};
use tokio::runtime::Handle;
use tower::ServiceExt;
use tower_http::catch_panic::CatchPanicLayer;

use super::Shared;
use super::answer::Answer;
use super::asked::Asked;
use super::cache::{self, Cache};
use crate::explorer::limits::Limits;
use crate::explorer::{Error, Explorer, Result};
use crate::web::pages::errors;
use crate::web::{App, routes};

pub(super) struct Site {
    pub app: App,
    router: Router,
    cache: Option<Cache>,
    tag: ETag,
}

impl Site {
    pub fn new(explorer: Explorer, shared: &Arc<Shared>) -> Arc<Self> {
        let (settings, generation) = (&shared.settings, &explorer.generation);
        // Everything that decides an answer. Replicas that agree on it give the same tag.
        let inputs = (crate::fingerprint::of_answers(), &generation.manifest.checksums, settings.urls, settings.limits);
        let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(inputs);
        let tag = format!("W/\"{}-{hash:016x}\"", generation.name);
        let app = App::new(explorer.linking_with(settings.urls), shared.clone());
        let panicked = |_| Error::internal("a handler panicked").into_response();
        Arc::new(Self {
            router: Router::from(routes())
                .layer(CatchPanicLayer::custom(panicked))
                .layer(from_fn(name_route))
                .with_state(app.clone()),
            cache: cache::with_room_for(settings.page_cache.0),
            tag: tag.parse().expect("a generation's name is a number"),
            app,
        })
    }

    pub async fn respond(&self, mut request: Request) -> Response {
        let asked = Asked::from(&mut request, self.app.settings().urls);
        let room = &self.app.shared.jobs.work;
        match self.answer(&asked, request).await {
            Ok(answer) => answer.into_response(room),
            Err(error) => {
                let response = errors::dress(&self.app, &asked.uri, asked.wants_json, error.into_response()).await;
                Answer::of(response).await.map_or_else(IntoResponse::into_response, |answer| answer.into_response(room))
            }
        }
    }

    async fn answer(&self, asked: &Asked, request: Request) -> Result<Answer> {
        let address = asked.uri.path_and_query().map_or("/", |address| address.as_str());
        let cache = self.cache.as_ref().filter(|_| asked.is_get && !asked.holds_code());
        let answer = match cache.and_then(|cache| cache.get(address)) {
            Some(answer) => {
                self.app.shared.metrics.cache_hits.inc();
                answer
            }
            None => {
                let answer = self.render(asked, request).await?;
                let Some(cache) = cache.filter(|_| answer.is_worth_keeping()) else {
                    return Self::deliver(asked, answer);
                };
                let packed = answer.clone().compressed(true)?;
                cache.insert(address.to_owned(), packed.clone().released());
                if asked.takes_gzip { packed } else { answer }
            }
        };
        Self::deliver(asked, answer)
    }

    fn deliver(asked: &Asked, answer: Answer) -> Result<Answer> {
        if answer.head.headers.typed_get().is_some_and(|tag| asked.knows(&tag)) {
            return Ok(answer.not_modified());
        }
        answer.compressed(asked.takes_gzip)
    }

    async fn render(&self, asked: &Asked, request: Request) -> Result<Answer> {
        let (settings, jobs) = (self.app.settings(), &self.app.shared.jobs);
        let page_size = asked.check(&settings.limits)?;
        let routed = self.router.clone().oneshot(request);
        // A route that takes code has a job of its own, and no turn may be held while its body arrives.
        let Ok(response) = if page_size > Limits::SMALL_PAGE_SIZE && asked.is_get && !asked.holds_code() {
            Ok(jobs.run_small(|| Handle::current().block_on(routed).into_response()).await?)
        } else {
            routed.await
        };
        let mut answer = Answer::of(errors::dress(&self.app, &asked.uri, asked.wants_json, response).await).await?;
        let headers = &mut answer.head.headers;
        if asked.is_get && answer.head.status == StatusCode::OK && !headers.contains_key(CACHE_CONTROL) {
            headers.typed_insert(self.tag.clone());
            headers.typed_insert(CacheControl::new().with_no_cache());
        }
        if answer.body.len() <= Limits::SMALL_ANSWER_BYTES {
            return Ok(answer);
        }
        let takes_gzip = asked.takes_gzip;
        tokio::task::spawn_blocking(move || answer.compressed(takes_gzip)).await?
    }
}

/// Tells the metrics, outside the router, which route answered.
async fn name_route(request: Request, next: Next) -> Response {
    let route = request.extensions().get::<MatchedPath>().cloned();
    let mut response = next.run(request).await;
    route.map(|route| response.extensions_mut().insert(route));
    response
}
