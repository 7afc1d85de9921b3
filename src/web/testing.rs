//! Drives the real router in tests, over one generation of the embedded catalog that all of them share.

use std::sync::{Arc, LazyLock};

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::http::header::{CONTENT_TYPE, LOCATION};
use axum::http::{HeaderMap, Request};
use tokio::runtime::Runtime;
use tower::ServiceExt;

use super::App;
use crate::explorer::Explorer;
use crate::ingest::{self, State};

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());

static SHARED: LazyLock<Site> = LazyLock::new(|| {
    // Beside the test binary, so that it is built once for each change and goes with `cargo clean`.
    let folder = std::env::current_exe().unwrap().with_file_name("isadex-test-state");
    Site::open(&State::at(Some(folder)).unwrap())
});

pub(crate) fn block_on<T>(work: impl Future<Output = T>) -> T {
    RUNTIME.block_on(work)
}

pub(crate) struct Site {
    app: App,
    router: Router,
}

impl Site {
    /// For a test that needs a state folder of its own.
    pub fn open(state: &State) -> Self {
        let app = App::new(block_on(ingest::ready(state)).unwrap());
        Self { router: super::router(app.clone()), app }
    }

    pub fn send(&self, request: Request<Body>) -> Reply {
        block_on(async {
            let (parts, body) = self.router.clone().oneshot(request).await.unwrap().into_parts();
            let body = String::from_utf8_lossy(&to_bytes(body, usize::MAX).await.unwrap()).into_owned();
            Reply { status: parts.status.as_u16(), headers: parts.headers, body }
        })
    }

    pub fn get(&self, url: &str) -> Reply {
        self.send(Request::get(url).body(Body::empty()).unwrap())
    }
}

#[derive(Debug)]
pub(crate) struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: String,
}

impl Reply {
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.body).unwrap_or_else(|error| panic!("{error}: {}", self.body))
    }

    pub fn location(&self) -> Option<&str> {
        self.headers.get(LOCATION).map(|location| location.to_str().unwrap())
    }
}

pub(crate) fn explorer() -> Arc<Explorer> {
    SHARED.app.explorer()
}

pub(crate) fn send(request: Request<Body>) -> Reply {
    SHARED.send(request)
}

pub(crate) fn get(url: &str) -> Reply {
    SHARED.get(url)
}

pub(crate) fn post(url: &str, json: serde_json::Value) -> Reply {
    send(Request::post(url).header(CONTENT_TYPE, "application/json").body(json.to_string().into()).unwrap())
}
