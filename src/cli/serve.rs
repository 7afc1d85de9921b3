//! `isadex serve`

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::net::TcpListener;

use super::WrongCall;
use crate::explorer::Explorer;
use crate::ingest::{self, State};
use crate::web::{self, App};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The address and port to listen on
    #[arg(long, env = "ISADEX_LISTEN", default_value = "127.0.0.1:8080", value_name = "ADDRESS")]
    listen: String,
    /// The folder for the database and the index [default: isadex in the platform's data folder]
    #[arg(long, env = "ISADEX_STATE", value_name = "DIR")]
    state: Option<PathBuf>,
}

#[tokio::main]
pub(super) async fn run(args: Args) -> Result<ExitCode> {
    tracing_subscriber::fmt().with_writer(std::io::stderr).with_max_level(tracing::Level::WARN).init();
    // Bound first, so that a port in use is reported before the catalog is compiled.
    let listener = match TcpListener::bind(&args.listen).await {
        Err(error) if error.kind() == std::io::ErrorKind::InvalidInput => {
            return Err(
                WrongCall(format!("--listen takes an address such as 127.0.0.1:8080, not {}", args.listen)).into()
            );
        }
        outcome => {
            outcome.with_context(|| format!("cannot listen on {} (choose another with --listen)", args.listen))?
        }
    };
    let state = State::at(args.state)?;
    let app = App::new(ingest::ready(&state).await?);
    warm_up(&app);
    tokio::spawn(follow_ingests(state, app.clone()));
    println!("isadex is ready at http://{}", listener.local_addr()?);
    axum::serve(listener, web::router(app)).with_graceful_shutdown(stop_signal()).await?;
    Ok(ExitCode::SUCCESS)
}

fn warm_up(app: &App) {
    let explorer = app.explorer();
    std::thread::spawn(move || explorer.warm_up());
}

/// Serves each new generation once it is published, with no restart.
async fn follow_ingests(state: State, app: App) {
    let mut seen = app.explorer().generation.name.clone();
    loop {
        tokio::time::sleep(Duration::from_secs(1)).await;
        let Some(generation) = state.current().ok().flatten().filter(|current| current.name != seen) else { continue };
        seen.clone_from(&generation.name);
        if !generation.manifest.is_from_this_build() {
            tracing::warn!("generation {seen} is from another build of isadex: restart with that build to serve it");
            continue;
        }
        match Explorer::open(generation).await {
            Ok(explorer) => {
                app.switch_to(explorer);
                warm_up(&app);
                eprintln!("Now serving generation {seen}");
            }
            Err(error) => tracing::error!("generation {seen} is not served: {error:#}"),
        }
    }
}

async fn stop_signal() {
    #[cfg(unix)]
    if let Ok(mut terminate) = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate()) {
        tokio::select! {
            _ = terminate.recv() => return,
            _ = tokio::signal::ctrl_c() => return,
        }
    }
    let _ = tokio::signal::ctrl_c().await;
}
