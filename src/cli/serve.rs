//! `isadex serve`

use std::io::ErrorKind;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use tokio::net::TcpListener;

use super::WrongCall;
use crate::generation::State;
use crate::ingest;
use crate::web::server::{Server, Settings, log, memory};

#[derive(clap::Args)]
pub(super) struct Listen {
    /// The server's address and port
    #[arg(long = "listen", env = "ISADEX_LISTEN", default_value = "127.0.0.1:8080", value_name = "ADDRESS")]
    pub address: String,
}

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    listen: Listen,
    /// The folder for the database and the index [default: isadex in the platform's data folder]
    #[arg(long, env = "ISADEX_STATE", value_name = "DIR")]
    state: Option<PathBuf>,
    #[command(flatten)]
    log: log::Options,
    #[command(flatten)]
    settings: Settings,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    memory::configure();
    let _log = log::start(&args.log);
    let runtime = tokio::runtime::Runtime::new()?;
    let outcome = runtime.block_on(serve(args));
    // What still runs has no client to answer.
    runtime.shutdown_background();
    outcome.map(|()| ExitCode::SUCCESS)
}

async fn serve(Args { listen: Listen { address }, state, settings, .. }: Args) -> Result<()> {
    let stop = stop_signal()?;
    // Bound first, so that a port in use is reported before the catalog is compiled.
    let listener = match TcpListener::bind(&address).await {
        Err(error) if error.kind() == ErrorKind::InvalidInput => {
            return Err(WrongCall(format!("--listen takes an address such as 127.0.0.1:8080, not {address}")).into());
        }
        outcome => outcome.with_context(|| format!("cannot listen on {address} (choose another with --listen)"))?,
    };
    let (state, url) = (State::at(state)?, format!("http://{}{}", listener.local_addr()?, settings.urls.base_path()));
    let server = Server::new(ingest::ready(&state).await?, settings);
    tokio::spawn(server.clone().follow_ingests(state));
    tokio::spawn(server.clone().trim_tables());
    tracing::info!(url, generation = server.explorer().generation.name, "serving");
    // A server is of use even if nobody reads this.
    let _ = super::output::print(|out| writeln!(out, "isadex is ready at {url}"));
    server.serve(listener, stop).await;
    Ok(())
}

/// Listens for SIGTERM from now on: a container's first process would otherwise never get it.
fn stop_signal() -> Result<impl Future<Output = ()>> {
    #[cfg(unix)]
    let mut terminate = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?;
    #[cfg(windows)]
    let mut terminate = tokio::signal::windows::ctrl_close()?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = tokio::signal::ctrl_c() => {}
        }
    })
}
