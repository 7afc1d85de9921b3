//! Which catalog a command answers from.

use std::path::PathBuf;

use anyhow::{Context, Result};
use isadex::catalog::Catalog;

use crate::ingest::catalog_in;

#[derive(Clone, clap::Args)]
pub(super) struct StateArg {
    /// Use the catalog in this state folder [default: that of $ISADEX_STATE if it has one, else the embedded one]
    #[arg(long, value_name = "DIR")]
    state: Option<PathBuf>,
}

impl StateArg {
    pub fn catalog(&self) -> Result<Catalog> {
        if let Some(folder) = &self.state {
            let none = || format!("{} holds no catalog: run `isadex ingest --state` on it first", folder.display());
            return catalog_in(folder)?.with_context(none);
        }
        // An image sets the variable before anything has filled the folder, which a server then fills from the embedded one.
        let folder = std::env::var_os("ISADEX_STATE").filter(|folder| !folder.is_empty());
        Ok(folder.map(|folder| catalog_in(folder.as_ref())).transpose()?.flatten().unwrap_or_else(Catalog::embedded))
    }
}
