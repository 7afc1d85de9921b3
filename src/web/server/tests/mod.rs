//! The server without sockets. What needs them, or a process, is in `tests/it`.

mod delivery;
mod limits;
mod overload;

use axum::body::Body;
use axum::http::Request;

use crate::web::testing::{Reply, Site};

fn upload(site: &Site, url: &str, file: impl Into<Body>) -> Reply {
    site.send(Request::post(url).body(file.into()).unwrap())
}

fn submit(site: &Site, url: &str, fields: &[(&str, &str)]) -> Reply {
    upload(site, url, serde_urlencoded::to_string(fields).unwrap())
}
