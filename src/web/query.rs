//! Reads a request's parameters.

use std::borrow::Cow;

use axum::extract::FromRequestParts;
use axum::http::Uri;
use axum::http::request::Parts;
use isadex::catalog::GpuId;
use isadex::wording::grouped;
use serde::de::DeserializeOwned;

use crate::explorer::limits::Limits;
use crate::explorer::{Error, ErrorKind, Explorer, Result};

/// Trimmed, and without blank ones. `gpu` is the GPU to answer for.
pub(super) fn parameters(uri: &Uri) -> Vec<(String, String)> {
    parse(&for_shown_gpu(uri))
}

fn parse(query: &str) -> Vec<(String, String)> {
    let all: Vec<(String, String)> = serde_urlencoded::from_str(query).unwrap_or_default();
    all.into_iter().map(|(key, value)| (key, value.trim().to_owned())).filter(|(_, value)| !value.is_empty()).collect()
}

/// The query with a visit's `on=` as its `gpu=`, so that no handler needs to know of visits.
pub(super) fn for_shown_gpu(uri: &Uri) -> Cow<'_, str> {
    let query = uri.query().unwrap_or_default();
    let Some(visited) = query.split('&').find_map(|pair| pair.strip_prefix("on=").filter(|gpu| !gpu.is_empty())) else {
        return query.into();
    };
    let others = query.split('&').filter(|pair| !pair.starts_with("on=") && !pair.starts_with("gpu="));
    (others.flat_map(|pair| [pair, "&"]).collect::<String>() + "gpu=" + visited).into()
}

/// `gpu` and `on` as the address has them.
pub(super) fn chosen_and_visited(uri: &Uri) -> [Option<String>; 2] {
    let all = parse(uri.query().unwrap_or_default());
    ["gpu", "on"].map(|key| all.iter().find(|(name, _)| name == key).map(|(_, gpu)| gpu.clone()))
}

/// Of a search, a filter or a name.
pub(super) fn check_length(text: &str, limits: &Limits) -> Result<()> {
    if text.len() <= limits.max_query || text.chars().count() <= limits.max_query {
        return Ok(());
    }
    let what = format!("A search, a filter or a name has more than {} characters", grouped(limits.max_query));
    Err(Error { kind: ErrorKind::Unprocessable, ..Error::past_limit(what, "max-query") })
}

/// Whatever the content type says, since `curl -d` calls everything a form.
pub(super) fn read_json<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    serde_json::from_slice(body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body)).map_err(|cause| {
        Error::bad_request(format!("The body is not the JSON that this route takes: {:.300}.", cause.to_string()))
    })
}

/// The `gpu` parameter of a REST route.
#[derive(serde::Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct OnGpu {
    /// Answer for this GPU alone.
    gpu: Option<String>,
}

impl OnGpu {
    pub fn resolve(&self, explorer: &Explorer) -> Result<Option<GpuId>> {
        explorer.reference.find_optional_gpu(self.gpu.as_deref())
    }
}

/// Like axum's, but a blank value, which is what a form sends for an unused filter, counts as absent.
pub(super) struct Query<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Query<T> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        let query = serde_urlencoded::to_string(parameters(&parts.uri)).map_err(Error::internal)?;
        let uri = format!("/?{query}").parse().map_err(|_| Error::too_large("The address is too long."))?;
        match axum::extract::Query::try_from_uri(&uri) {
            Ok(axum::extract::Query(value)) => Ok(Self(value)),
            Err(rejection) => {
                let cause = std::error::Error::source(&rejection).map_or(rejection.body_text(), ToString::to_string);
                Err(Error::bad_request(format!("A parameter is wrong: {cause}.")))
            }
        }
    }
}
