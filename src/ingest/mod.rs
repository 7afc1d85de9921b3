//! Builds a generation (catalog, database, index) beside the current one, checks it, and publishes it.

mod amd_spec;
mod attachments;
mod browse_only;
mod compile;
mod source;
mod tablegen;
mod tblgen;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use isadex::catalog::Catalog;

#[cfg(test)]
pub(crate) use self::amd_spec::tests::SAMPLE as AMD_XML_SAMPLE;
use self::attachments::Attachment;
use crate::explorer::Explorer;
use crate::generation::{Draft, Generation, Manifest, Newer, Origin, State, is_damage};
use crate::progress::{step, warn};

/// Where the new generation's catalog comes from.
pub(crate) enum Input {
    Embedded,
    /// The catalog that the user last ingested or attached text to, or else the embedded one.
    Current,
    Llvm {
        tree: PathBuf,
        tblgen: PathBuf,
    },
    Dumps(PathBuf),
}

pub(crate) struct Plan {
    pub input: Input,
    pub source: Option<PathBuf>,
    pub amd_xml: Option<PathBuf>,
    /// The attachments to drop, by name.
    pub detach: Vec<String>,
    pub snapshot_out: Option<PathBuf>,
}

impl Plan {
    pub fn of(input: Input) -> Self {
        Self { input, source: None, amd_xml: None, detach: Vec::new(), snapshot_out: None }
    }

    fn detaches(&self, name: &str) -> bool {
        self.detach.iter().any(|detached| detached == name)
    }

    fn source(&self) -> Option<&Path> {
        match &self.input {
            Input::Llvm { tree, .. } => Some(self.source.as_ref().unwrap_or(tree)),
            _ => self.source.as_deref(),
        }
    }

    fn attachments(&self) -> Vec<(&'static str, &Path)> {
        let given = [("source", self.source()), ("amd-xml", self.amd_xml.as_deref())];
        given.into_iter().filter_map(|(name, path)| Some((name, path?))).collect()
    }
}

pub(crate) async fn run(state: &State, plan: &Plan) -> Result<Generation> {
    // A mistyped path should not cost minutes of llvm-tblgen first.
    for (_, path) in plan.attachments() {
        fs::metadata(path).with_context(|| format!("cannot read {}", path.display()))?;
    }
    let draft = state.draft()?;
    let previous = previous(state)?;
    let unchanged = || format!("nothing was published, and {} is as it was", state.path().display());
    build(draft, plan, previous).await.with_context(unchanged)
}

/// Opens the current generation, first compiling one if there is none, it is lost, or another build of isadex made it.
pub(crate) async fn ready(state: &State) -> Result<Explorer> {
    let usable = || state.current().ok().flatten().filter(|current| current.manifest.is_from_this_build());
    let generation = match usable() {
        Some(generation) => generation,
        None => {
            // What cannot be mended is reported before anything is written.
            state.latest().map_err(|error| unusable(state, error))?;
            let draft = state.draft()?;
            // Another server may have done the work while this one waited for the draft.
            match usable() {
                Some(generation) => generation,
                None => build(draft, &Plan::of(Input::Current), previous(state)?)
                    .await
                    .with_context(|| format!("cannot compile a generation in {}", state.path().display()))?,
            }
        }
    };
    Explorer::open(generation).await.map_err(|error| unusable(state, error))
}

/// The generation that a new one takes the user's catalog and attachments from.
fn previous(state: &State) -> Result<Option<Generation>> {
    let Some(latest) = state.latest().map_err(|error| unusable(state, error))? else { return Ok(None) };
    let fault = match state.current() {
        Ok(Some(_)) => return Ok(Some(latest)),
        Ok(None) => "`current` is missing".to_owned(),
        Err(error) if is_damage(&error) => format!("{error:#}"),
        Err(error) => return Err(unusable(state, error)),
    };
    warn(format!("the state folder is mended from generation {}: {fault}", latest.name));
    Ok(Some(latest))
}

/// Says what to do about a published generation that cannot be opened.
fn unusable(state: &State, error: anyhow::Error) -> anyhow::Error {
    let folder = state.path().display();
    let is_denied = |cause: &std::io::Error| cause.kind() == std::io::ErrorKind::PermissionDenied;
    let advice = if error.is::<Newer>() {
        format!("a newer isadex wrote the state folder {folder}; upgrade, or choose another with --state")
    } else if error.downcast_ref().is_some_and(is_denied) {
        format!("this user may not read the state folder {folder}")
    } else {
        format!("the state folder {folder} is damaged; `isadex ingest` mends it, and keeps what you ingested")
    };
    error.context(advice)
}

/// The catalog in a state folder, or `None` if nothing has been published there.
pub(crate) fn catalog_in(folder: &Path) -> Result<Option<Catalog>> {
    let state = State::at(Some(folder.to_owned()))?;
    let catalog = state.latest().and_then(|latest| latest.as_ref().map(Generation::catalog).transpose());
    catalog.map_err(|error| unusable(&state, error))
}

async fn build(draft: Draft, plan: &Plan, previous: Option<Generation>) -> Result<Generation> {
    // Opened first, so that a folder that does not exist is reported at once.
    let snapshot = plan.snapshot_out.as_deref().map(Snapshot::beside).transpose()?;
    let (catalog, origin) = obtain(plan, previous.as_ref(), &draft)?;
    fs::write(draft.files.catalog(), catalog.bytes())?;
    let attached = attachments::write(&draft.files, &catalog, plan, previous.as_ref())?;
    if matches!(plan.input, Input::Llvm { .. } | Input::Dumps(_)) {
        browse_only::report(&catalog);
    }
    compile::compile(&catalog, &draft.files).await?;
    if let Some(snapshot) = snapshot {
        snapshot.write(catalog.bytes())?;
    }
    draft.publish(Manifest::new(origin, catalog.release().map(str::to_owned), attached), previous.as_ref())
}

fn obtain(plan: &Plan, previous: Option<&Generation>, draft: &Draft) -> Result<(Catalog, Origin)> {
    let named = |path: &Path| std::path::absolute(path).map(|path| path.display().to_string());
    let distil = |dumps: &Path| {
        step("Distilling the catalog", || {
            Ok(Catalog::from_bytes(crate::ingest::tablegen::distil(dumps, plan.source())?)?)
        })
    };
    let kept = |previous: &Generation| {
        previous
            .catalog()
            .context("the catalog cannot be kept (make it anew with --llvm or --dumps, or give --embedded)")
    };
    Ok(match (&plan.input, previous) {
        (Input::Current, Some(previous)) if previous.manifest.origin != Origin::Embedded => {
            (kept(previous)?, previous.manifest.origin.clone())
        }
        (Input::Current, Some(previous))
            if let Some(name) = attachments::unsuited_to(&Catalog::embedded(), previous, plan) =>
        {
            let (kept, embedded) = (kept(previous)?, Catalog::embedded());
            let [old, new] = [&kept, &embedded].map(|catalog| catalog.release().unwrap_or_default().to_owned());
            warn(format!(
                "the catalog of LLVM {old} is kept, since what --{name} attached belongs to it. To move to LLVM {new}, \
                 run `isadex ingest --{name}` with that release, or `isadex ingest --detach {name}` to do without"
            ));
            (kept, Origin::Embedded)
        }
        (Input::Current | Input::Embedded, _) => (Catalog::embedded(), Origin::Embedded),
        (Input::Dumps(dumps), _) => {
            tblgen::check_saved(dumps)?;
            (distil(dumps)?, Origin::Dumps(named(dumps)?))
        }
        (Input::Llvm { tree, tblgen }, _) => {
            // In the draft, since the system's temporary folder is often memory, which llvm-tblgen needs.
            let dumps = tempfile::tempdir_in(draft.files.folder())?;
            tblgen::dump(tree, tblgen, dumps.path())?;
            (distil(dumps.path())?, Origin::Llvm(named(tree)?))
        }
    })
}

/// The file of `--snapshot-out`, which is replaced whole or not at all.
struct Snapshot<'a> {
    path: &'a Path,
    file: tempfile::NamedTempFile,
}

impl<'a> Snapshot<'a> {
    fn beside(path: &'a Path) -> Result<Self> {
        ensure!(!path.is_dir(), "{} is a folder: --snapshot-out takes a file's name", path.display());
        // Not tempfile's own way of creating it, which only the owner could read.
        let file = tempfile::Builder::new().make_in(path.with_file_name("."), |path| fs::File::create_new(path));
        Ok(Self { path, file: file.with_context(|| format!("cannot write {}", path.display()))? })
    }

    fn write(mut self, catalog: &[u8]) -> Result<()> {
        let written = self.file.write_all(catalog).and_then(|()| Ok(self.file.persist(self.path)?));
        written.map(drop).with_context(|| format!("cannot write {}", self.path.display()))
    }
}
