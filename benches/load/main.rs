//! The server's request rates with wrk, and its memory, idle and under the largest inputs. Linux only.
//!
//! `cargo bench --bench load [-- rates|memory]`. `docs/performance.md` has the method and the figures.

mod largest;
mod memory;
mod rates;
#[path = "../../tests/support/server.rs"]
mod server;

fn main() -> anyhow::Result<()> {
    let state = tempfile::tempdir()?;
    let only = std::env::args().skip(1).find(|argument| argument != "--bench");
    if only.as_deref() != Some("rates") {
        memory::measure(state.path())?;
    }
    if only.as_deref() != Some("memory") {
        rates::measure(state.path())?;
    }
    Ok(())
}
