//! The state folder: finished generations, and a one-line file that names the current one.
//!
//! ```text
//! current                   "000007"
//! ingest.lock               held while a generation is built
//! generations/000007/       manifest.json, catalog, isadex.sqlite, index/, attachments/
//! ```

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use serde::{Deserialize, Serialize};

use crate::catalog::Catalog;

const MANIFEST_VERSION: u32 = 1;
const MANIFEST: &str = "manifest.json";
/// The sources that this binary compiles generations with: see `build.rs`.
const BUILD: &str = env!("ISADEX_BUILD");

/// Where a generation's catalog came from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", content = "path", rename_all = "snake_case")]
pub(crate) enum Origin {
    Embedded,
    Llvm(String),
    Dumps(String),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Manifest {
    version: u32,
    build: String,
    pub origin: Origin,
    pub release: Option<String>,
    /// The format version of each attachment, by name.
    pub attachments: BTreeMap<String, u32>,
}

impl Manifest {
    pub fn new(origin: Origin, release: Option<String>, attachments: BTreeMap<String, u32>) -> Self {
        Self { version: MANIFEST_VERSION, build: BUILD.to_owned(), origin, release, attachments }
    }

    pub fn is_from_this_build(&self) -> bool {
        self.build == BUILD
    }
}

/// The files of a generation, finished or not.
pub(crate) struct Files(PathBuf);

impl Files {
    pub fn folder(&self) -> &Path {
        &self.0
    }

    pub fn catalog(&self) -> PathBuf {
        self.0.join("catalog")
    }

    pub fn database(&self) -> PathBuf {
        self.0.join("isadex.sqlite")
    }

    pub fn index(&self) -> PathBuf {
        self.0.join("index")
    }

    pub fn attachment(&self, name: &str) -> PathBuf {
        self.0.join("attachments").join(name)
    }
}

/// A published generation. It is not deleted while this value lives.
pub(crate) struct Generation {
    pub name: String,
    pub manifest: Manifest,
    pub files: Files,
    _in_use: File,
}

impl Generation {
    fn open(folder: PathBuf, name: &str) -> Result<Self> {
        let path = folder.join(MANIFEST);
        let read = || -> Result<(File, Manifest)> {
            let file = File::open(&path)?;
            file.lock_shared()?;
            let json: serde_json::Value = serde_json::from_reader(std::io::BufReader::new(&file))?;
            if json["version"] != MANIFEST_VERSION {
                bail!("it has version {}, and this isadex reads version {MANIFEST_VERSION}", json["version"]);
            }
            Ok((file, serde_json::from_value(json)?))
        };
        let (_in_use, manifest) = read().with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Self { name: name.to_owned(), manifest, files: Files(folder), _in_use })
    }

    pub fn catalog(&self) -> Result<Catalog> {
        let path = self.files.catalog();
        let read = || anyhow::Ok(Catalog::from_bytes(fs::read(&path)?)?);
        read().with_context(|| format!("cannot read {}", path.display()))
    }
}

#[derive(Clone)]
pub(crate) struct State(PathBuf);

impl State {
    /// The given folder, or `isadex` in the platform's data folder.
    pub fn at(folder: Option<PathBuf>) -> Result<Self> {
        let default = || Some(dirs::data_dir()?.join("isadex"));
        folder
            .or_else(default)
            .map(Self)
            .ok_or_else(|| anyhow!("this system has no data folder: give one with --state"))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    fn generations(&self) -> PathBuf {
        self.0.join("generations")
    }

    pub fn current_name(&self) -> Result<Option<String>> {
        let path = self.0.join("current");
        match fs::read_to_string(&path) {
            Ok(name) => Ok(Some(name.trim().to_owned())),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error).with_context(|| format!("cannot read {}", path.display())),
        }
    }

    pub fn current(&self) -> Result<Option<Generation>> {
        self.current_name()?.map(|name| Generation::open(self.generations().join(&name), &name)).transpose()
    }

    /// Waits for any other ingest, then starts an empty generation that nothing serves yet.
    pub fn draft(&self) -> Result<Draft> {
        let start = || -> std::io::Result<Draft> {
            fs::create_dir_all(self.generations())?;
            let lock = File::create(self.0.join("ingest.lock"))?;
            if let Err(TryLockError::WouldBlock) = lock.try_lock() {
                eprintln!("Waiting for another ingest in {}", self.0.display());
                lock.lock()?;
            }
            // Under the lock, a draft that is already there can only be what a killed ingest left.
            let folder = self.generations().join("draft");
            if folder.exists() {
                fs::remove_dir_all(&folder)?;
            }
            fs::create_dir_all(folder.join("attachments"))?;
            Ok(Draft { state: self.clone(), files: Files(folder), _lock: lock })
        };
        start().with_context(|| format!("cannot write to the state folder {}", self.0.display()))
    }

    fn numbers(&self) -> Result<Vec<u32>> {
        let names = fs::read_dir(self.generations())?.flatten().map(|entry| entry.file_name());
        Ok(names.filter_map(|name| name.to_str()?.parse().ok()).collect())
    }
}

/// A generation being built. Dropping it leaves the published one as it was.
pub(crate) struct Draft {
    state: State,
    pub files: Files,
    _lock: File,
}

impl Draft {
    pub fn publish(self, manifest: &Manifest) -> Result<Generation> {
        fs::write(self.files.0.join(MANIFEST), serde_json::to_string_pretty(manifest)? + "\n")?;
        sync_tree(&self.files.0)?;
        let older = self.state.numbers()?;
        let previous = self.state.current_name()?;
        let name = format!("{:06}", older.iter().max().map_or(1, |last| last + 1));
        let folder = self.state.generations().join(&name);
        fs::rename(&self.files.0, &folder)?;
        let generation = Generation::open(folder, &name)?;

        let pointer = self.state.0.join("current.new");
        fs::write(&pointer, format!("{name}\n"))?;
        sync_tree(&pointer)?;
        fs::rename(&pointer, self.state.0.join("current"))?;

        // The previous one stays: a server may have just read its name, and it may hold attachments left behind.
        for name in older.iter().map(|number| format!("{number:06}")).filter(|name| Some(name) != previous.as_ref()) {
            remove_unless_in_use(&self.state.generations().join(name));
        }
        Ok(generation)
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        // Already gone once published, and the next ingest clears what cannot be removed now.
        let _ = fs::remove_dir_all(&self.files.0);
    }
}

fn remove_unless_in_use(folder: &Path) {
    if File::open(folder.join(MANIFEST)).is_ok_and(|manifest| manifest.try_lock().is_ok())
        && let Err(error) = fs::remove_dir_all(folder)
    {
        eprintln!("warning: cannot remove the old generation {}: {error}", folder.display());
    }
}

/// So that a power cut cannot leave `current` naming half-written files.
fn sync_tree(path: &Path) -> std::io::Result<()> {
    if path.is_dir() {
        fs::read_dir(path)?.try_for_each(|entry| sync_tree(&entry?.path()))
    } else {
        File::options().append(true).open(path)?.sync_all()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn publish(state: &State) -> Generation {
        state.draft().unwrap().publish(&Manifest::new(Origin::Embedded, None, BTreeMap::new())).unwrap()
    }

    fn new_state() -> (tempfile::TempDir, State) {
        let folder = tempfile::tempdir().unwrap();
        let state = State(folder.path().to_owned());
        (folder, state)
    }

    #[test]
    fn an_abandoned_draft_changes_nothing() {
        let (_folder, state) = new_state();
        publish(&state);
        fs::write(state.draft().unwrap().files.catalog(), "half").unwrap();
        assert_eq!(state.current().unwrap().unwrap().name, "000001");
        assert_eq!(fs::read_dir(state.generations()).unwrap().count(), 1);
    }

    #[test]
    fn old_generations_go_unless_a_server_holds_them() {
        let (_folder, state) = new_state();
        let _served = publish(&state);
        for _ in 0..3 {
            publish(&state);
        }
        let mut left = state.numbers().unwrap();
        left.sort();
        assert_eq!(left, [1, 3, 4]);
    }

    #[test]
    fn concurrent_ingests_take_turns() {
        let (_folder, state) = new_state();
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| publish(&state));
            }
        });
        assert_eq!(state.current().unwrap().unwrap().name, "000004");
    }

    #[test]
    fn a_manifest_from_a_newer_isadex_is_refused() {
        let (_folder, state) = new_state();
        fs::write(publish(&state).files.0.join(MANIFEST), r#"{"version": 2}"#).unwrap();
        let error = format!("{:#}", state.current().err().unwrap());
        assert!(error.contains("manifest.json: it has version 2"), "{error}");
    }
}
