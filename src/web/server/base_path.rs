//! Serving under a path prefix. Routes, templates and the index know only addresses from the root: the prefix comes
//! off each request and goes onto each answer here.

use std::str::FromStr;
use std::sync::Arc;

use axum::http::Uri;

/// The attributes and JSON keys that hold addresses. A user's text cannot pass for one, since its quotes are escaped.
const ATTRIBUTES: [&str; 5] = [" href=", " src=", "action=", " data-url=", " data-inspect="];
const KEYS: [&str; 3] = ["\"url\":", "_url\":", "\"direct\":"];

/// Marks a response whose addresses have the prefix already.
#[derive(Clone)]
pub(in crate::web) struct HasBasePath;

/// Empty, or such as `/tools/isadex`.
#[derive(Clone, Debug, Hash)]
pub(crate) struct BasePath(Arc<str>);

impl FromStr for BasePath {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let segments = || text.trim().split('/').filter(|segment| !segment.is_empty());
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-._~".contains(c);
        if segments().any(|segment| !segment.chars().all(is_plain) || matches!(segment, "." | "..")) {
            return Err("give a path of letters, digits and -._~, such as /isadex, with no scheme or host");
        }
        Ok(Self(segments().flat_map(|segment| ["/", segment]).collect::<String>().into()))
    }
}

impl BasePath {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// `None` for an address without the prefix, which is served as it is: some proxies take the prefix off.
    pub(super) fn strip(&self, uri: &Uri) -> Option<Uri> {
        let rest = uri.path_and_query().filter(|_| !self.0.is_empty())?.as_str().strip_prefix(&*self.0)?;
        match rest.bytes().next() {
            Some(b'/') => rest.parse().ok(),
            None | Some(b'?') => format!("/{rest}").parse().ok(),
            Some(_) => None,
        }
    }

    /// `None` where there is nothing to change.
    pub fn apply(&self, content_type: &str, body: &[u8]) -> Option<Vec<u8>> {
        let holders: &[&str] = match content_type {
            _ if self.0.is_empty() => return None,
            html if html.starts_with("text/html") => &ATTRIBUTES,
            json if json.ends_with("json") => &KEYS,
            _ => return None,
        };
        let (mut out, mut copied) = (Vec::with_capacity(body.len() + body.len() / 4), 0);
        for quote in memchr::memmem::find_iter(body, b"\"/") {
            if holders.iter().any(|holder| body[..quote].ends_with(holder.as_bytes())) {
                out.extend_from_slice(&body[copied..=quote]);
                out.extend_from_slice(self.0.as_bytes());
                copied = quote + 1;
            }
        }
        out.extend_from_slice(&body[copied..]);
        Some(out)
    }
}
