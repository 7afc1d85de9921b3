//! The workbench's pages. The server renders every state, and the script only swaps the parts in.

mod editor;
mod file;
mod inspector;
mod listing;
mod pane;
mod port;
#[cfg(test)]
mod tests;

use axum::Router;
use axum::routing::get;

use super::App;
use super::code::limited;
use crate::amdgpu::Mode;
use crate::explorer::{Error, Result, code, urls};
use crate::limits::{REQUEST_TEXT_BYTES, UPLOAD_BYTES};

/// Proxies commonly refuse addresses of 8 KB.
const LONGEST_ADDRESS: usize = 7000;

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/workbench", limited(get(editor::show).post(editor::show), 2 * REQUEST_TEXT_BYTES))
        .route("/workbench/port", limited(get(port::show).post(port::show), 2 * REQUEST_TEXT_BYTES))
        .route("/workbench/file", limited(get(file::empty).post(file::open), UPLOAD_BYTES + (1 << 20)))
        .route("/workbench/instruction", get(inspector::show))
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
