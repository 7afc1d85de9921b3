//! The headers that tell browsers what a page may do, and which other sites may call the API.

use std::time::Duration;

use axum::http::header::{self, HeaderName};
use axum::http::{HeaderMap, HeaderValue, Method};
use tower_http::cors::{AllowHeaders, AllowOrigin, CorsLayer};

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src 'self'; \
                      connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

static PROTECTIONS: [(HeaderName, HeaderValue); 6] = [
    (header::CONTENT_SECURITY_POLICY, HeaderValue::from_static(POLICY)),
    (header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff")),
    (header::X_FRAME_OPTIONS, HeaderValue::from_static("DENY")),
    // An address may hold what a user searched for.
    (header::REFERRER_POLICY, HeaderValue::from_static("same-origin")),
    (HeaderName::from_static("cross-origin-resource-policy"), HeaderValue::from_static("same-origin")),
    (
        HeaderName::from_static("permissions-policy"),
        HeaderValue::from_static("camera=(), geolocation=(), microphone=()"),
    ),
];

pub(super) fn protect(headers: &mut HeaderMap) {
    headers.extend(PROTECTIONS.iter().cloned());
}

pub(super) fn cors(origins: &[HeaderValue]) -> Option<CorsLayer> {
    let origins: Vec<_> = origins.iter().filter(|origin| !origin.is_empty()).cloned().collect();
    let allowed = match &origins[..] {
        [] => return None,
        _ if origins.iter().any(|origin| origin == "*") => AllowOrigin::any(),
        _ => AllowOrigin::list(origins),
    };
    let layer = CorsLayer::new().allow_origin(allowed).allow_methods([Method::GET, Method::POST]);
    let layer = layer.allow_headers(AllowHeaders::any()).expose_headers([header::ETAG, header::RETRY_AFTER]);
    Some(layer.max_age(Duration::from_secs(3600)))
}
