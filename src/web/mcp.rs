//! `/mcp`: the tools of `isadex mcp` over Streamable HTTP. Each request stands alone, and is one job.

use std::sync::Arc;

use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::{Request, State};
use axum::http::header::ORIGIN;
use axum::http::request::Parts;
use axum::http::{HeaderValue, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use tokio::runtime::Handle;
use tokio::sync::oneshot;

use super::App;
use super::server::Expected;
use crate::explorer::code::Quota;
use crate::explorer::limits::Limits;
use crate::explorer::{Error, Result, budget};
use crate::mcp::{self, Desk, Reach};

/// A message is parsed into a tree, whose values take far more memory than their text.
const MOST_VALUES: usize = 10_000;
/// How often parsing copies a text.
const COPIES: usize = 6;

pub(super) fn routes() -> Router<App> {
    Router::new().route("/mcp", post(answer))
}

/// A page that reaches this server by rebinding its own name still sends that name as its origin. So the origin is never
/// compared with `Host`.
fn is_allowed(origin: &HeaderValue, listed: &[HeaderValue]) -> bool {
    let uri = Uri::try_from(origin.as_bytes()).ok().filter(|uri| uri.scheme().is_some());
    uri.is_some_and(|uri| matches!(uri.host(), Some("localhost" | "127.0.0.1" | "[::1]")))
        || listed.iter().any(|allowed| allowed == "*" || allowed == origin && !allowed.is_empty())
}

async fn answer(State(app): State<App>, request: Request) -> Result<Response> {
    let (head, body) = request.into_parts();
    if !head.headers.get_all(ORIGIN).iter().all(|origin| is_allowed(origin, &app.settings().cors_origins)) {
        return Ok((StatusCode::FORBIDDEN, "Pages of this origin may not call /mcp (`--cors-origin`).").into_response());
    }
    let (jobs, (past_budget, refusal)) = (app.shared.jobs.clone(), oneshot::channel());
    let body = jobs.receive(body, Expected::Json).await?;
    let job = jobs.run(body, move |body, quota| {
        let response = exchange(&app, head, body, quota)?;
        // The job's own answer would give way to a status, and a model only reads the tool's error.
        if let Err(error) = budget::check() {
            drop(past_budget.send(response));
            return Err(error);
        }
        Ok(response)
    });
    let response = job.await?;
    Ok(refusal.await.unwrap_or(response))
}

fn exchange(app: &App, head: Parts, body: Bytes, quota: &Quota) -> Result<Response> {
    if body.len() > MOST_VALUES && count_values(&body) > MOST_VALUES {
        return Err(Error::too_large(format!("The message has more than {MOST_VALUES} JSON values.")));
    }
    budget::announce(0, COPIES * body.len())?;
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(body.len().max(Limits::SMALL_BODY_BYTES))
        .disable_allowed_hosts();
    let (runtime, explorer, limits) = (&Handle::current(), &|| Ok(app.explorer.clone()), app.settings().limits);
    let desk = Desk { reference: &app.explorer.reference, explorer, runtime, quota, limits, reach: Reach::Arguments };
    Ok(mcp::drive(runtime, &desk, |handler| async {
        let service =
            StreamableHttpService::new(move || Ok(handler.clone()), Arc::new(NeverSessionManager::default()), config);
        service.handle(Request::from_parts(head, Body::from(body))).await.map(Body::new)
    }))
}

/// About how many, without parsing: the commas and opening brackets outside strings.
fn count_values(json: &[u8]) -> usize {
    let (mut is_in_string, mut is_escaped) = (false, false);
    let starts_value = |&&byte: &&u8| {
        is_in_string ^= byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        !is_in_string && matches!(byte, b',' | b'[' | b'{')
    };
    json.iter().filter(starts_value).count()
}
