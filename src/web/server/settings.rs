//! The server's flags.

use std::time::Duration;

use axum::http::{HeaderValue, Uri};

use crate::explorer::limits::{self, Limits};
use crate::urls::Urls;

#[derive(Clone, clap::Parser)]
#[command(about = None, long_about = None)]
pub(crate) struct Settings {
    /// The path that a proxy serves isadex under, such as /isadex
    #[arg(long = "base-path", env = "ISADEX_BASE_PATH", default_value = "/", value_name = "PATH")]
    pub urls: Urls,
    /// Let scripts from this origin call the API, or * for any; repeat it or use commas [default: none]
    #[arg(long = "cors-origin", env = "ISADEX_CORS_ORIGIN", value_name = "ORIGIN")]
    #[arg(value_delimiter = ',', value_parser = origin)]
    pub cors_origins: Vec<HeaderValue>,
    /// Memory for pages that were already rendered; 0 keeps none
    #[arg(long, env = "ISADEX_PAGE_CACHE", default_value = "24MiB", value_name = "SIZE")]
    pub page_cache: bytesize::ByteSize,
    /// How long running requests may take to finish after SIGTERM or Ctrl-C
    #[arg(long, env = "ISADEX_SHUTDOWN_TIMEOUT", default_value = "25", value_name = "SECONDS")]
    #[arg(value_parser = limits::seconds)]
    pub shutdown_timeout: Duration,
    #[command(flatten)]
    pub limits: Limits,
}

/// As browsers send it: in lower case and without a path. A blank one, as from an empty variable, allows nothing.
fn origin(text: &str) -> Result<HeaderValue, &'static str> {
    let text = text.trim().trim_end_matches('/').to_ascii_lowercase();
    let is_origin = |uri: Uri| uri.scheme().is_some() && uri.path_and_query().is_none_or(|path| path == "/");
    let is_good = matches!(text.as_str(), "" | "*") || text.parse().is_ok_and(is_origin);
    text.try_into().ok().filter(|_| is_good).ok_or("give * or an origin such as https://tools.example.com")
}
