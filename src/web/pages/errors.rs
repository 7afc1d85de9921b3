//! Renders every failure one of two ways: a page, or `application/problem+json` under `/api/` and on request.

use askama::Template;
use axum::Json;
use axum::body::to_bytes;
use axum::extract::{Request, State};
use axum::http::header::{CONTENT_LENGTH, CONTENT_TYPE, VARY};
use axum::http::{HeaderValue, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use headers::{Connection, HeaderMapExt, RetryAfter};
use isadex::amdgpu::Diagnostic;
use serde::Serialize;
use std::time::Duration;
use utoipa::ToSchema;

use crate::explorer::{Error, ErrorKind, Link};
use crate::web::{App, Page, render};

const UNTIL_RETRY: Duration = Duration::from_secs(2);

/// An error, as in RFC 9457.
#[derive(Clone, Serialize, ToSchema)]
pub(in crate::web) struct Problem {
    /// Always `about:blank`.
    r#type: &'static str,
    /// The name of the status.
    title: &'static str,
    /// The response's own.
    status: u16,
    /// What went wrong, in a sentence.
    detail: String,
    /// Near names, when a name is unknown.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schema(required = false)]
    suggestions: Vec<Link>,
    /// One for each bad line.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schema(required = false)]
    errors: Vec<Diagnostic>,
}

impl Problem {
    fn new(status: StatusCode, detail: String) -> Self {
        let title = status.canonical_reason().unwrap_or("Error");
        let detail = match status {
            StatusCode::INTERNAL_SERVER_ERROR => {
                tracing::error!(cause = detail, "a request failed");
                "The server failed to answer. Its log has the cause.".to_owned()
            }
            StatusCode::METHOD_NOT_ALLOWED => "This address takes another method: see the Allow header.".to_owned(),
            _ => detail,
        };
        Self { r#type: "about:blank", title, status: status.as_u16(), detail, suggestions: vec![], errors: vec![] }
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let status = match error.kind {
            ErrorKind::BadRequest => StatusCode::BAD_REQUEST,
            ErrorKind::NotFound => StatusCode::NOT_FOUND,
            ErrorKind::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            ErrorKind::Unprocessable => StatusCode::UNPROCESSABLE_ENTITY,
            ErrorKind::Busy => StatusCode::SERVICE_UNAVAILABLE,
            ErrorKind::TimedOut => StatusCode::REQUEST_TIMEOUT,
            ErrorKind::Internal => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Self { suggestions: error.suggestions, errors: error.errors, ..Self::new(status, error.message) }
    }
}

/// Only marks the response: `dress` knows the request, and so which way to render it.
impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let problem = Problem::from(self);
        (StatusCode::from_u16(problem.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR), axum::Extension(problem))
            .into_response()
    }
}

#[derive(Template)]
#[template(path = "error.html")]
struct ErrorPage {
    page: Page,
    problem: Problem,
}

pub(in crate::web) async fn dress(app: &App, uri: &Uri, as_json: bool, response: Response) -> Response {
    let status = response.status();
    let is_plain = response.headers().get(CONTENT_TYPE).is_none_or(|kind| kind.as_bytes().starts_with(b"text/plain"));
    if status.as_u16() < 400 || !is_plain {
        return response;
    }
    let (mut parts, body) = response.into_parts();
    let problem = match parts.extensions.remove::<Problem>() {
        Some(problem) => problem,
        // One of axum's own rejections, whose body is a sentence.
        None => {
            Problem::new(status, String::from_utf8_lossy(&to_bytes(body, 1 << 16).await.unwrap_or_default()).into())
        }
    };
    let response = if as_json {
        ([(CONTENT_TYPE, "application/problem+json")], Json(problem)).into_response()
    } else {
        let mut page = Page::without_gpu(app, uri);
        page.choose(page.explorer.reference.find_optional_gpu(page.parameter("gpu")).unwrap_or_default());
        render(&ErrorPage { page, problem }).into_response()
    };
    let (rendered, body) = response.into_parts();
    parts.headers.remove(CONTENT_LENGTH);
    parts.headers.extend(rendered.headers);
    parts.headers.append(VARY, HeaderValue::from_static("accept"));
    if status == StatusCode::SERVICE_UNAVAILABLE {
        parts.headers.typed_insert(RetryAfter::delay(UNTIL_RETRY));
    }
    // The request's body may be unread, and then the connection cannot take another.
    if matches!(status, StatusCode::REQUEST_TIMEOUT | StatusCode::PAYLOAD_TOO_LARGE | StatusCode::SERVICE_UNAVAILABLE) {
        parts.headers.typed_insert(Connection::close());
    }
    Response::from_parts(parts, body)
}

/// Takes the last part of an unknown address as a name, since `/v_add_f32` is an easy guess to make.
pub(in crate::web) async fn unknown_address(State(app): State<App>, request: Request) -> Error {
    let path = request.uri().path();
    if path.starts_with("/api/") {
        return Error::not_found("There is no such route.")
            .suggesting([Link::new("The API's reference", app.explorer.urls.at("/api"))]);
    }
    let name = path.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    let name = percent_encoding::percent_decode_str(name).decode_utf8_lossy();
    let near = app.explorer.near(&name, &[]);
    let search = (!name.is_empty()).then(|| Link::new(format!("Search for {name}"), app.explorer.urls.search(&name)));
    Error::not_found("There is no page at this address.").suggesting(near.into_iter().chain(search))
}
