//! Fingerprints the sources twice: what decides a generation's contents, so that `serve` can tell when to compile it
//! again, and what decides any answer, for ETags. Naming the folders also makes Cargo notice new files in them.

use std::hash::{DefaultHasher, Hasher};
use std::path::Path;
use std::{fs, io};

const GENERATION: [&str; 3] = ["data", "migrations", "src"];
const PRESENTATION: [&str; 5] = ["src/cli", "src/input", "src/web", "static", "templates"];

fn hash_tree(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if path.is_file() {
        hasher.write(&fs::read(path)?);
        return Ok(());
    }
    let mut entries = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    entries.retain(|entry| !PRESENTATION.iter().any(|folder| entry == Path::new(folder)));
    entries.sort();
    entries.iter().try_for_each(|entry| hash_tree(entry, hasher))
}

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    for (variable, folders) in [("ISADEX_BUILD", &GENERATION[..]), ("ISADEX_SOURCES", &PRESENTATION)] {
        for folder in folders {
            println!("cargo::rerun-if-changed={folder}");
            hash_tree(Path::new(folder), &mut hasher)?;
        }
        println!("cargo::rustc-env={variable}={:016x}", hasher.finish());
    }
    Ok(())
}
