//! Fingerprints everything that decides what a generation holds, so that `serve` can tell when to compile it again.
//! Naming the folders also makes Cargo notice new migrations and static files.

use std::hash::{DefaultHasher, Hasher};
use std::path::Path;
use std::{fs, io};

const PRESENTATION_ONLY: [&str; 3] = ["src/cli", "src/input", "src/web"];

fn hash_tree(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if path.is_file() {
        hasher.write(&fs::read(path)?);
    } else if path.is_dir() && !PRESENTATION_ONLY.iter().any(|folder| path == Path::new(folder)) {
        let mut entries = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        entries.sort();
        entries.iter().try_for_each(|entry| hash_tree(entry, hasher))?;
    }
    Ok(())
}

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    for folder in ["data", "migrations", "src"] {
        println!("cargo::rerun-if-changed={folder}");
        hash_tree(Path::new(folder), &mut hasher)?;
    }
    println!("cargo::rerun-if-changed=static");
    println!("cargo::rustc-env=ISADEX_BUILD={:016x}", hasher.finish());
    Ok(())
}
