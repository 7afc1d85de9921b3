//! The server's request rates with wrk, its memory under the largest inputs, and its speed under abuse. Linux only.
//!
//! `cargo bench --bench load [-- rates [OTHER_ISADEX] | memory | stalls]`. `docs/performance.md` has the method and
//! the figures.

mod largest;
mod memory;
mod rates;
#[path = "../../src/object/samples.rs"]
#[allow(dead_code, reason = "the library's tests use the rest")]
mod samples;
#[path = "../../tests/support/server.rs"]
mod server;
mod stalls;

fn main() -> anyhow::Result<()> {
    let folder = tempfile::tempdir()?;
    let (state, arguments) = (folder.path(), Vec::from_iter(std::env::args().skip(1).filter(|it| it != "--bench")));
    match Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        [] => memory::measure(state).and_then(|()| rates::measure(state, None)).and_then(|()| stalls::measure(state)),
        ["memory"] => memory::measure(state),
        ["rates"] => rates::measure(state, None),
        ["rates", other] => rates::measure(state, Some(other)),
        ["stalls"] => stalls::measure(state),
        _ => anyhow::bail!("give `memory`, `stalls`, or `rates` with or without the path of another isadex"),
    }
}
