//! What a request's address and headers ask for, read before any route sees it.

use axum::extract::Request;
use axum::http::header::{ACCEPT, ACCEPT_ENCODING};
use axum::http::{Method, Uri};
use headers::{ETag, HeaderMapExt, IfNoneMatch};
use isadex::wording::grouped;
use percent_encoding::percent_decode_str;

use crate::explorer::limits::Limits;
use crate::explorer::{Error, ErrorKind, Result};
use crate::urls::Urls;
use crate::web::query::{check_length, parameters};

pub(super) struct Asked {
    /// Without the base path.
    pub uri: Uri,
    pub is_get: bool,
    pub takes_gzip: bool,
    /// Whether an error is wanted as problem+json and not as a page.
    pub wants_json: bool,
    known_tags: Option<IfNoneMatch>,
}

impl Asked {
    /// Also makes the request what the routes expect.
    pub fn from(request: &mut Request, urls: Urls) -> Self {
        let address = request.uri().path_and_query().map_or("", |address| address.as_str());
        let rest = Some(urls.without_base(address)).filter(|rest| rest.len() < address.len());
        if let Some(Ok(uri)) = rest.map(|rest| format!("/{}", rest.strip_prefix('/').unwrap_or(rest)).parse()) {
            *request.uri_mut() = uri;
        }
        // hyper leaves the body out, and the headers are then those of a GET.
        if request.method() == Method::HEAD {
            *request.method_mut() = Method::GET;
        }
        let header = |name| request.headers().get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
        let is_gzip = |coding: &str| {
            let (name, weight) = coding.split_once(';').unwrap_or((coding, "1"));
            name.trim().eq_ignore_ascii_case("gzip") && weight.contains(|c| matches!(c, '1'..='9'))
        };
        Self {
            uri: request.uri().clone(),
            is_get: request.method() == Method::GET,
            takes_gzip: header(ACCEPT_ENCODING).split(',').any(is_gzip),
            wants_json: request.uri().path().starts_with("/api/")
                || header(ACCEPT).contains("json") && !header(ACCEPT).contains("html"),
            known_tags: request.headers().typed_get(),
        }
    }

    /// Whether the client has the answer with this tag already.
    pub fn knows(&self, tag: &ETag) -> bool {
        self.known_tags.as_ref().is_some_and(|known| !known.precondition_passes(tag))
    }

    /// The workbench's examples and older links have code in their queries.
    pub fn holds_code(&self) -> bool {
        self.uri.path().starts_with("/workbench")
    }

    /// Refuses an address that asks for too much, and gives the size of the page that it asks for, if any.
    pub fn check(&self, limits: &Limits) -> Result<usize> {
        let refuse = |what, flag| Error { kind: ErrorKind::Unprocessable, ..Error::past_limit(what, flag) };
        let (path, parameters) = (self.uri.path(), parameters(&self.uri));
        if path.len() > limits.max_query {
            path.split('/').try_for_each(|name| check_length(&percent_decode_str(name).decode_utf8_lossy(), limits))?;
        }
        let is_code = |key: &str| self.holds_code() && matches!(key, "asm" | "hex" | "source");
        parameters.iter().filter(|(key, _)| !is_code(key)).try_for_each(|(_, value)| check_length(value, limits))?;
        let sizes = parameters.iter().filter(|(key, _)| key == "limit").filter_map(|(_, size)| size.parse().ok());
        let size = sizes.max().unwrap_or(0);
        if size > limits.max_page_size {
            let most = grouped(limits.max_page_size);
            return Err(refuse(format!("`limit` asks for more than {most} items in one page"), "max-page-size"));
        }
        Ok(size)
    }
}
