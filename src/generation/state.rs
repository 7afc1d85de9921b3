//! The state folder: finished generations, and a one-line file that names the current one.
//!
//! ```text
//! current                   "000007"
//! ingest.lock               held while a generation is built
//! generations/000007/       manifest.json, catalog, isadex.sqlite, index/, attachments/
//! ```

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};

use super::published::{MANIFEST, checksum};
use super::{Files, Generation, Manifest, is_damage};
use crate::progress::{say, warn};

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

    fn current_name(&self) -> Result<Option<String>> {
        let path = self.0.join("current");
        match fs::read_to_string(&path) {
            Ok(name) => Ok(Some(name.trim().to_owned())),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error).with_context(|| format!("cannot read {}", path.display())),
        }
    }

    pub fn current(&self) -> Result<Option<Generation>> {
        let Some(name) = self.current_name()? else { return Ok(None) };
        ensure!(name.parse::<u32>().is_ok(), "{} does not name a generation", self.0.join("current").display());
        Generation::open(self.generations().join(&name), &name).map(Some)
    }

    /// The generation that holds the user's catalog and attachments: the current one, or the newest if that is lost.
    pub fn latest(&self) -> Result<Option<Generation>> {
        let named = self.current_name().or_else(|error| if is_damage(&error) { Ok(None) } else { Err(error) })?;
        let mut numbers = self.numbers()?;
        numbers.retain(|&number| fs::read_dir(self.folder_of(number)).map_or(true, |mut files| files.next().is_some()));
        let named = named.and_then(|name| name.parse().ok()).filter(|number| numbers.contains(number));
        named.or(numbers.into_iter().max()).map(|number| self.salvage(number)).transpose()
    }

    fn folder_of(&self, number: u32) -> PathBuf {
        self.generations().join(name_of(number))
    }

    fn salvage(&self, number: u32) -> Result<Generation> {
        Generation::salvage(self.folder_of(number), &name_of(number))
    }

    /// Whether a generation has a catalog or an attachment of the user's that `other` has no copy of.
    fn holds_more(&self, number: u32, other: Option<&Generation>) -> bool {
        let copies = Vec::from_iter(other.into_iter().flat_map(Generation::users_files).flat_map(|it| checksum(&it)));
        let is_unique = |file: PathBuf| file.exists() && !checksum(&file).is_ok_and(|sum| copies.contains(&sum));
        self.salvage(number).map_or(true, |generation| generation.users_files().any(is_unique))
    }

    /// Waits for any other ingest, then starts an empty generation that nothing serves yet.
    pub fn draft(&self) -> Result<Draft> {
        let start = || -> io::Result<Draft> {
            fs::create_dir_all(self.generations())?;
            let lock = File::create(self.0.join("ingest.lock"))?;
            if let Err(TryLockError::WouldBlock) = lock.try_lock() {
                say(format!("Waiting for another ingest in {}", self.0.display()));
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
        let entries = match fs::read_dir(self.generations()) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.with_context(|| format!("cannot read {}", self.generations().display()))?,
        };
        let names = entries.flatten().map(|entry| entry.file_name());
        Ok(names.filter_map(|name| name.to_str()?.parse().ok()).collect())
    }
}

fn name_of(number: u32) -> String {
    format!("{number:06}")
}

/// A generation being built. Dropping it leaves the published one as it was.
pub(crate) struct Draft {
    state: State,
    pub files: Files,
    _lock: File,
}

impl Draft {
    /// `previous` is the generation whose catalog and attachments this one took over.
    pub fn publish(self, mut manifest: Manifest, previous: Option<&Generation>) -> Result<Generation> {
        let (older, previous_number) = (self.state.numbers()?, previous.and_then(|it| it.name.parse().ok()));
        let succeeded = previous.map_or(&[][..], |previous| &previous.manifest.succeeds);
        let (succeeds, strays): (_, Vec<u32>) = older.iter().partition(|&&number| {
            Some(number) == previous_number || succeeded.contains(&number) || !self.state.holds_more(number, previous)
        });
        manifest.succeeds = succeeds;
        for file in files_in(&self.files.0)? {
            sync(&file)?;
            let name = file.strip_prefix(&self.files.0)?.to_string_lossy().into_owned();
            manifest.checksums.insert(name, checksum(&file)?);
        }
        fs::write(self.files.0.join(MANIFEST), serde_json::to_string_pretty(&manifest)? + "\n")?;
        sync(&self.files.0.join(MANIFEST))?;
        let name = name_of(older.iter().max().map_or(1, |last| last + 1));
        let folder = self.state.generations().join(&name);
        fs::rename(&self.files.0, &folder)?;
        let generation = Generation::open(folder, &name)?;

        let pointer = self.state.0.join("current.new");
        fs::write(&pointer, format!("{name}\n"))?;
        sync(&pointer)?;
        fs::rename(&pointer, self.state.0.join("current"))?;

        // The previous one stays, since a server may have just read its name.
        for &number in generation.manifest.succeeds.iter().filter(|&&number| Some(number) != previous_number) {
            remove_unless_in_use(&self.state.folder_of(number));
        }
        for number in strays {
            say(format!(
                "{} is kept, since it has a catalog or an attachment that the new generation lacks. To go back to it, \
                 write its name to `current` and run `isadex ingest`; or delete it",
                self.state.folder_of(number).display()
            ));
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
    // One with no manifest was half removed when an ingest was killed.
    let is_free = match File::open(folder.join(MANIFEST)) {
        Ok(manifest) => manifest.try_lock().is_ok(),
        Err(error) => error.kind() == ErrorKind::NotFound,
    };
    if is_free && let Err(error) = fs::remove_dir_all(folder) {
        warn(format!("cannot remove the old generation {}: {error}", folder.display()));
    }
}

fn files_in(path: &Path) -> io::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    fs::read_dir(path)?.try_fold(Vec::new(), |files, entry| Ok([files, files_in(&entry?.path())?].concat()))
}

/// So that a power cut cannot leave `current` naming half-written files.
fn sync(file: &Path) -> io::Result<()> {
    File::options().append(true).open(file)?.sync_all()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;
    use crate::generation::Origin;

    fn publish(state: &State) -> Generation {
        publish_with(state, None)
    }

    fn publish_with(state: &State, own_catalog: Option<&str>) -> Generation {
        let (draft, previous) = (state.draft().unwrap(), state.latest().unwrap());
        fs::write(draft.files.catalog(), own_catalog.unwrap_or_default()).unwrap();
        let origin = own_catalog.map_or(Origin::Embedded, |name| Origin::Dumps(name.into()));
        draft.publish(Manifest::new(origin, None, BTreeMap::new()), previous.as_ref()).unwrap()
    }

    fn left(state: &State) -> Vec<u32> {
        let mut left = state.numbers().unwrap();
        left.sort();
        left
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
        let served = publish_with(&state, Some("replaced as asked"));
        for _ in 0..3 {
            publish(&state);
        }
        assert_eq!(left(&state), [1, 3, 4]);
        drop(served);
        publish(&state);
        assert_eq!(left(&state), [4, 5]);
    }

    #[test]
    fn a_generation_stays_while_it_alone_holds_a_catalog_that_nobody_asked_to_replace() {
        let (_folder, state) = new_state();
        publish(&state);
        publish_with(&state, Some("mine"));
        // As if an ingest was killed just before it renamed `current`.
        fs::write(state.0.join("current"), "000001").unwrap();
        for _ in 0..3 {
            publish(&state);
        }
        assert_eq!(left(&state), [2, 4, 5]);
    }

    #[test]
    fn the_newest_generation_stands_in_for_a_lost_name() {
        let (_folder, state) = new_state();
        assert!(state.latest().unwrap().is_none());
        publish(&state);
        publish(&state);
        let (current, latest) = (state.0.join("current"), || state.latest().unwrap().unwrap().name);
        for garbled in [&b""[..], b"\xff", b"000009", b"../x"] {
            fs::write(&current, garbled).unwrap();
            assert_eq!(latest(), "000002");
        }
        fs::remove_file(current).unwrap();
        assert_eq!(latest(), "000002");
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
