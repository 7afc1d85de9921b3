//! The server's log. It holds no body and no query string, since both can hold a user's code.

use std::io::{IsTerminal, stderr};
use std::time::Duration;

use axum::http::{Method, StatusCode};
use tracing::level_filters::LevelFilter;
use tracing_appender::non_blocking::{NonBlockingBuilder, WorkerGuard};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

const WAITING_LINES: usize = 8192;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// How the log on standard error is written [default: text on a terminal, otherwise json]
    #[arg(long, env = "ISADEX_LOG_FORMAT", value_enum, ignore_case = true, value_name = "FORMAT")]
    log_format: Option<Format>,
    /// What is logged: off, error, warn, or info, which adds a line for each request
    #[arg(long, env = "ISADEX_LOG_LEVEL", default_value = "info", value_name = "LEVEL")]
    log_level: LevelFilter,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

/// The last lines are written when the guard is dropped.
pub(crate) fn start(options: &Options) -> WorkerGuard {
    // A log that nobody reads loses lines, and does not hold requests up.
    let (writer, guard) = NonBlockingBuilder::default().buffered_lines_limit(WAITING_LINES).finish(stderr());
    let lines = tracing_subscriber::fmt::layer().with_writer(writer).with_target(false);
    // Libraries log what they work on.
    let levels = Targets::new().with_target("isadex", options.log_level).with_target("rmcp", LevelFilter::OFF);
    let log = tracing_subscriber::registry().with(levels.with_default(options.log_level.min(LevelFilter::WARN)));
    match options.log_format.unwrap_or(if stderr().is_terminal() { Format::Text } else { Format::Json }) {
        Format::Text => log.with(lines).init(),
        Format::Json => log.with(lines.json().flatten_event(true)).init(),
    }
    // A panic's message can quote the text that it failed on.
    std::panic::set_hook(Box::new(|panic| tracing::error!(at = panic.location().map(ToString::to_string), "panic")));
    guard
}

pub(super) fn request(method: &Method, path: &str, status: StatusCode, bytes: u64, time: Duration) {
    let (method, status, ms) = (method.as_str(), status.as_u16(), time.as_micros() as f64 / 1000.0);
    tracing::info!(method, path = &path[..path.floor_char_boundary(200)], status, bytes, ms, "request");
}
