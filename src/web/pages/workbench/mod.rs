//! The workbench's pages. The server renders every state, and the script only swaps the parts in.

mod editor;
mod editor_form;
mod file;
mod inspector;
mod listing;
mod pane;
mod port;
#[cfg(test)]
mod tests;

use axum::extract::{FromRequest, Request};
use axum::http::Method;
use axum::response::Response;
use axum::routing::get;
use isadex::amdgpu::Mode;
use serde::de::DeserializeOwned;
use utoipa_axum::router::OpenApiRouter;

use crate::explorer::code::{self, Quota};
use crate::explorer::{Error, Result};
use crate::urls;
use crate::web::App;
use crate::web::server::{Expected, Received};

/// Proxies commonly refuse addresses of 8 KB.
const LONGEST_ADDRESS: usize = 7000;

pub(in crate::web) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .route("/workbench", get(editor::show).post(editor::show))
        .route("/workbench/port", get(port::show).post(port::show))
        .route("/workbench/file", get(file::empty).post(file::open))
        .route("/workbench/instruction", get(inspector::show))
}

/// A form's fields, from the address or from the body, still encoded: megabytes of them take a while to read.
struct Submission {
    app: App,
    fields: Received,
}

impl FromRequest<App> for Submission {
    type Rejection = Error;

    async fn from_request(request: Request, app: &App) -> Result<Self> {
        let fields = match *request.method() {
            Method::GET => request.uri().query().unwrap_or_default().to_owned().into(),
            _ => request.into_body(),
        };
        Ok(Self { fields: app.shared.jobs.receive(fields, Expected::Form).await?, app: app.clone() })
    }
}

impl Submission {
    async fn answer<Fields: DeserializeOwned>(
        self,
        work: impl Fn(Fields, &Quota) -> Result<Response> + Send + Sync + 'static,
    ) -> Result<Response> {
        let unreadable = |cause| Error::bad_request(format!("The form cannot be read: {cause}."));
        let jobs = &self.app.shared.jobs;
        jobs.run(self.fields, move |body, quota| {
            let fields = serde_urlencoded::from_bytes(&body).map_err(unreadable)?;
            drop(body);
            work(fields, quota)
        })
        .await
    }
}

fn mode(wave: &str, features: &str) -> Result<Mode> {
    let wave = Some(wave.trim()).filter(|wave| !wave.is_empty()).map(str::parse).transpose();
    Ok(code::mode(wave.map_err(|_| Error::bad_request("The wave size is 32 or 64."))?, features))
}

/// An address with the parameters that are not empty, unless it would be too long.
fn address(path: &str, parameters: &[(&str, &str)]) -> Option<String> {
    let fits = parameters.iter().all(|(_, value)| value.len() <= LONGEST_ADDRESS);
    let given = parameters.iter().filter(|(_, value)| fits && !value.is_empty());
    let url = given.fold(path.to_owned(), |url, (key, value)| urls::with(&url, key, value));
    (fits && url.len() <= LONGEST_ADDRESS).then_some(url)
}

fn given(value: &str) -> Option<&str> {
    Some(value.trim()).filter(|value| !value.is_empty())
}
