//! The workbench's pages. The server renders every state, and the script only swaps the parts in.

mod check;
pub(super) mod editor;
mod file;
mod flow;
mod inspector;
mod listing;
mod pane;
mod port;
#[cfg(test)]
mod tests;
mod value;

use axum::extract::{FromRequest, Request};
use axum::http::Method;
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{get, post};
use isadex::amdgpu::Mode;
use serde::de::DeserializeOwned;
use utoipa_axum::router::OpenApiRouter;

use crate::explorer::budget::Output;
use crate::explorer::code::{self, Quota};
use crate::explorer::{Error, Result};
use crate::web::App;
use crate::web::choice::Choice;
use crate::web::page::Page;
use crate::web::server::{Expected, Received};

/// Of the code in a link. Longer code lives in the tab's history alone.
const LONGEST_SHARED: usize = 64 << 10;

pub(in crate::web) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .route("/workbench", get(editor::show).post(editor::show))
        .route("/workbench/check", get(check::show).post(check::show))
        .route("/workbench/build", post(check::download))
        .route("/workbench/port", get(port::show).post(port::show))
        .route("/workbench/file", get(file::empty).post(file::open))
        .route("/workbench/instruction", post(inspector::show))
        .merge(value::routes())
}

/// A form's fields, from the body, or from the address of an example or an old link, still encoded: megabytes of them take a while to read.
pub(super) struct Submission {
    app: App,
    fields: Received,
}

impl FromRequest<App> for Submission {
    type Rejection = Error;

    async fn from_request(request: Request, app: &App) -> Result<Self> {
        let fields = match *request.method() {
            Method::GET => crate::web::query::for_shown_gpu(request.uri()).into_owned().into(),
            _ => request.into_body(),
        };
        Ok(Self { fields: app.shared.jobs.receive(fields, Expected::Form).await?, app: app.clone() })
    }
}

impl Submission {
    pub async fn answer<Fields: DeserializeOwned>(
        self,
        work: impl FnOnce(Fields, &Quota) -> Result<Response> + Send + 'static,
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

/// These pages grow with the user's code, so they answer to the job's budget as they are written.
fn render(template: &impl askama::Template) -> Result<Response> {
    render_part(template, None)
}

/// A whole page states its own `choice`.
fn render_part(template: &impl askama::Template, choice: Option<Choice>) -> Result<Response> {
    let mut output = Output::default();
    template.render_into(&mut output)?;
    let html = str::from_utf8(&output.bytes).map_err(Error::internal)?;
    if let Some(choice) = choice.or_else(|| Choice::of_page(html)) {
        let mut carrying = Output::default();
        choice.write_page(&mut carrying, html).map_err(askama::Error::from)?;
        output = carrying;
    }
    Ok(Html(output.bytes).into_response())
}

fn mode(wave: &str, features: &str) -> Result<Mode> {
    let wave = Some(wave.trim()).filter(|wave| !wave.is_empty()).map(str::parse).transpose();
    Ok(code::mode(wave.map_err(|_| Error::bad_request("The wave size is 32 or 64."))?, features))
}

/// A text area's text, with the lines that it shows.
fn with_plain_lines(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")
}

/// The address that holds a form's state.
struct Share {
    url: String,
    /// Without the code, it is no link to pass on.
    has_code: bool,
    is_blank: bool,
}

impl Share {
    fn new(page: &Page, tab: &str, settings: &[(&str, &str)], (key, code): (&str, &str)) -> Self {
        let has_code = code.len() <= LONGEST_SHARED;
        let (url, choice) = (page.urls.shared(tab, settings, (key, if has_code { code } else { "" })), page.choice());
        Self {
            // A reload must not turn a visit into a choice.
            url: if choice.visited.is_some() { choice.carried(&url) } else { url },
            has_code,
            is_blank: code.trim().is_empty(),
        }
    }
}

fn given(value: &str) -> Option<&str> {
    Some(value.trim()).filter(|value| !value.is_empty())
}
