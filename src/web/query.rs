//! Reads an address's parameters.

use axum::extract::FromRequestParts;
use axum::http::Uri;
use axum::http::request::Parts;
use isadex::catalog::GpuId;
use serde::de::DeserializeOwned;

use crate::explorer::{Error, Explorer, Result};

/// Trimmed, and without blank ones.
pub(super) fn parameters(uri: &Uri) -> Vec<(String, String)> {
    let all: Vec<(String, String)> = serde_urlencoded::from_str(uri.query().unwrap_or_default()).unwrap_or_default();
    all.into_iter().map(|(key, value)| (key, value.trim().to_owned())).filter(|(_, value)| !value.is_empty()).collect()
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
