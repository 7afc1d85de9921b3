//! Progress on long steps: a spinner on a terminal, and a plain line for each step in a log.

use std::io::{IsTerminal, Write, stderr};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

/// To the log in a server, which compiles a generation on its first start, and otherwise to standard error.
pub(crate) fn say(line: String) {
    if tracing::dispatcher::has_been_set() { tracing::info!("{line}") } else { drop(writeln!(stderr(), "{line}")) }
}

pub(crate) fn warn(line: String) {
    if tracing::dispatcher::has_been_set() {
        tracing::warn!("{line}")
    } else {
        drop(writeln!(stderr(), "warning: {line}"))
    }
}

/// A step under way. It reports its time when `done`, and nothing if it fails.
pub(crate) struct Step {
    title: String,
    spinner: ProgressBar,
    start: Instant,
}

impl Step {
    pub fn start(title: impl Into<String>) -> Self {
        let title = title.into();
        let style = ProgressStyle::with_template("{spinner} {msg} {elapsed}").expect("the template is valid");
        let spinner = ProgressBar::new_spinner().with_style(style).with_message(title.clone());
        spinner.enable_steady_tick(Duration::from_millis(100));
        if !stderr().is_terminal() {
            say(format!("{title} ..."));
        }
        Self { title, spinner, start: Instant::now() }
    }

    pub fn done(self) {
        self.spinner.finish_and_clear();
        say(format!("{}: {:.1} s", self.title, self.start.elapsed().as_secs_f32()));
    }
}

impl Drop for Step {
    fn drop(&mut self) {
        self.spinner.finish_and_clear();
    }
}

pub(crate) fn step<T>(title: impl Into<String>, work: impl FnOnce() -> anyhow::Result<T>) -> anyhow::Result<T> {
    let step = Step::start(title);
    let result = work()?;
    step.done();
    Ok(result)
}
