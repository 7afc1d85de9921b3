//! Tells builds of isadex apart by their sources, of which only names and digests are embedded.

use std::hash::{DefaultHasher, Hasher};
use std::sync::LazyLock;

use rust_embed::{Embed, RustEmbed};

#[derive(Embed)]
#[folder = "src"]
#[metadata_only = true]
struct Code;

#[derive(Embed)]
#[folder = "data"]
#[metadata_only = true]
struct Data;

#[derive(Embed)]
#[folder = "static"]
#[metadata_only = true]
struct Assets;

#[derive(Embed)]
#[folder = "templates"]
#[metadata_only = true]
struct Templates;

/// Folders of `src` that have no say in what a generation holds.
const PRESENTATION: [&str; 5] = ["analysis/", "cli/", "input/", "object/", "web/"];

/// Of what decides a generation's contents, so that `serve` can tell when to compile it again.
pub(crate) static GENERATION: LazyLock<String> = LazyLock::new(|| {
    let code = digest::<Code>(|name| !PRESENTATION.iter().any(|folder| name.starts_with(folder)));
    format!("{:016x}", code ^ digest::<Data>(|_| true))
});

/// Of what else decides an answer, for ETags.
pub(crate) fn of_answers() -> (&'static str, [u64; 3]) {
    (&GENERATION, [digest::<Code>(|_| true), digest::<Assets>(|_| true), digest::<Templates>(|_| true)])
}

fn digest<Folder: RustEmbed>(counts: impl Fn(&str) -> bool) -> u64 {
    let mut hasher = DefaultHasher::new();
    for file in Folder::iter().filter(|name| counts(name)).filter_map(|name| Folder::get(&name)) {
        hasher.write(&file.metadata.sha256_hash());
    }
    hasher.finish()
}
