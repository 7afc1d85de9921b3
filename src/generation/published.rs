//! One generation's files, and the manifest that says what they hold.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use isadex::catalog::{Catalog, EMBEDDED};
use serde::{Deserialize, Serialize};

use super::{descriptions, source_text};
use crate::fingerprint;

const MANIFEST_VERSION: u32 = 1;
const FIRST_ATTACHMENT_VERSION: u32 = 1;
pub(crate) const MANIFEST: &str = "manifest.json";

/// Where a generation's catalog came from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", content = "path", rename_all = "snake_case")]
pub(crate) enum Origin {
    /// In this isadex or in an earlier one.
    Embedded,
    Llvm(String),
    Dumps(String),
    /// The manifest that said so was lost, so it counts as the user's own.
    Unknown,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Manifest {
    version: u32,
    build: String,
    pub origin: Origin,
    pub release: Option<String>,
    /// The format version of each attachment, by name.
    pub attachments: BTreeMap<String, u32>,
    /// Of each file, by its path in the generation. The first builds of isadex wrote none.
    #[serde(default)]
    pub checksums: BTreeMap<String, u32>,
    /// The earlier generations whose catalogs and attachments this one kept, or replaced as the user asked.
    #[serde(default)]
    pub(super) succeeds: Vec<u32>,
}

impl Manifest {
    pub fn new(origin: Origin, release: Option<String>, attachments: BTreeMap<String, u32>) -> Self {
        Self {
            version: MANIFEST_VERSION,
            build: fingerprint::GENERATION.clone(),
            origin,
            release,
            attachments,
            checksums: BTreeMap::new(),
            succeeds: Vec::new(),
        }
    }

    /// As much of a lost manifest as the files tell.
    fn inferred(files: &Files) -> Self {
        let is_embedded = fs::read(files.catalog()).is_ok_and(|catalog| catalog == EMBEDDED);
        let origin = if is_embedded { Origin::Embedded } else { Origin::Unknown };
        Self { build: String::new(), ..Self::new(origin, None, BTreeMap::new()) }
    }

    pub fn is_from_this_build(&self) -> bool {
        self.build == *fingerprint::GENERATION
    }
}

/// The files of a generation, finished or not.
pub(crate) struct Files(pub(crate) PathBuf);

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

    fn attached(&self) -> impl Iterator<Item = String> {
        let entries = fs::read_dir(self.0.join("attachments")).into_iter().flatten().flatten();
        let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
        names.filter(|name| [descriptions::ATTACHMENT, source_text::ATTACHMENT].contains(&name.as_str()))
    }
}

#[derive(Debug, thiserror::Error)]
#[error("it has version {0}, and this isadex reads version {MANIFEST_VERSION}")]
pub(crate) struct Newer(u64);

/// A published generation. It is not deleted while this value lives.
pub(crate) struct Generation {
    pub name: String,
    pub manifest: Manifest,
    pub files: Files,
    _in_use: Option<File>,
}

impl Generation {
    pub(crate) fn open(folder: PathBuf, name: &str) -> Result<Self> {
        let path = folder.join(MANIFEST);
        let read = || -> Result<(File, Manifest)> {
            let file = File::open(&path)?;
            file.lock_shared()?;
            let json: serde_json::Value = serde_json::from_reader(io::BufReader::new(&file))?;
            if let Some(version) = json["version"].as_u64().filter(|&version| version > MANIFEST_VERSION.into()) {
                bail!(Newer(version));
            }
            Ok((file, serde_json::from_value(json)?))
        };
        let (_in_use, manifest) = read().with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Self { name: name.to_owned(), manifest, files: Files(folder), _in_use: Some(_in_use) })
    }

    /// Opens it for what the user put there, even without a manifest. Its files outweigh one that lists too few.
    pub(super) fn salvage(folder: PathBuf, name: &str) -> Result<Self> {
        let mut generation = match Self::open(folder.clone(), name) {
            Err(error) if is_damage(&error) => {
                let files = Files(folder);
                Self { name: name.to_owned(), manifest: Manifest::inferred(&files), files, _in_use: None }
            }
            outcome => outcome?,
        };
        for name in generation.files.attached() {
            generation.manifest.attachments.entry(name).or_insert(FIRST_ATTACHMENT_VERSION);
        }
        Ok(generation)
    }

    /// The files that cannot be made again without the user.
    pub(super) fn users_files(&self) -> impl Iterator<Item = PathBuf> {
        let catalog = (self.manifest.origin != Origin::Embedded).then(|| self.files.catalog());
        catalog.into_iter().chain(self.files.attached().map(|name| self.files.attachment(&name)))
    }

    /// A file's bytes as they were published, from another generation if they are damaged here and whole there.
    pub fn read(&self, path: &Path) -> Result<Vec<u8>> {
        let copy = || {
            let name = path.strip_prefix(&self.files.0).ok()?;
            let published = *self.manifest.checksums.get(name.to_str()?)?;
            let mut copies = fs::read_dir(self.files.0.parent()?).ok()?.flatten().map(|other| other.path().join(name));
            copies.find(|copy| checksum(copy).is_ok_and(|found| found == published))
        };
        let whole = self.verify(path).map(|()| path.to_owned()).or_else(|error| copy().ok_or(error))?;
        fs::read(whole).with_context(|| format!("cannot read {}", path.display()))
    }

    pub fn catalog(&self) -> Result<Catalog> {
        let path = self.files.catalog();
        let bytes = self.read(&path)?;
        // A second copy of the embedded one would take 40 MB once it is unpacked.
        let catalog = if bytes == EMBEDDED { Ok(Catalog::embedded()) } else { Catalog::from_bytes(bytes) };
        catalog.with_context(|| format!("cannot read {}", path.display()))
    }

    /// Fails if a file at or below `path` is not as it was published. SQLite and tantivy would just read it wrongly.
    pub fn verify(&self, path: &Path) -> Result<()> {
        let files = self.manifest.checksums.iter().map(|(name, sum)| (self.files.0.join(name), sum));
        for (file, &published) in files.filter(|(file, _)| file.starts_with(path)) {
            let found = checksum(&file).with_context(|| format!("cannot read {}", file.display()))?;
            ensure!(found == published, "{} has changed since it was written", file.display());
        }
        Ok(())
    }

    /// A folder that was emptied starts its numbers again.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.name == other.name && self.manifest.checksums == other.manifest.checksums
    }
}

/// Whether `current` or a manifest is missing or garbled, and not just closed to this user or from a newer isadex.
pub(crate) fn is_damage(error: &anyhow::Error) -> bool {
    match error.downcast_ref::<io::Error>() {
        Some(cause) => matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::InvalidData),
        None => !error.is::<Newer>(),
    }
}

pub(crate) fn checksum(file: &Path) -> io::Result<u32> {
    let mut sum = flate2::CrcWriter::new(io::sink());
    io::copy(&mut io::BufReader::with_capacity(1 << 18, File::open(file)?), &mut sum)?;
    Ok(sum.crc().sum())
}
