//! Each question a user can ask, answered once for pages, REST routes and commands.

pub(crate) mod budget;
pub(crate) mod cards;
pub(crate) mod code;
pub(crate) mod crossref;
pub(crate) mod descriptions;
pub(crate) mod diff;
mod documents;
pub(crate) mod editing;
pub(crate) mod editor;
pub(crate) mod encodings;
mod error;
pub(crate) mod examining;
pub(crate) mod features;
pub(crate) mod finding;
mod flipping;
pub(crate) mod folding;
pub(crate) mod formats;
pub(crate) mod gpus;
pub(crate) mod guide;
pub(crate) mod instead;
pub(crate) mod instructions;
pub(crate) mod lanes;
pub(crate) mod limits;
mod list;
pub(crate) mod matrix;
mod memo;
mod names;
mod on_gpu;
pub(crate) mod opening;
pub(crate) mod operands;
pub(crate) mod overview;
mod plain_words;
pub(crate) mod porting;
mod reference;
pub(crate) mod relatives;
pub(crate) mod releases;
pub(crate) mod timing;
pub(crate) mod typed_code;
pub(crate) mod values;

use std::collections::BTreeMap;
use std::fs::File;
use std::sync::Arc;

use anyhow::Context;
use memmap2::Mmap;

pub(crate) use self::documents::documents;
pub(crate) use self::error::{Error, ErrorKind, Result};
pub(crate) use self::list::{List, Paging};
pub(crate) use self::names::{find_format, format_names, quoted};
pub(crate) use self::reference::Reference;
pub(crate) use crate::urls::Link;
use isadex::catalog::{Catalog, ClassId, FeatureId, GpuId, GpuSet, MnemonicId};

use self::memo::Memo;
use crate::generation::Generation;
use crate::search::{self, Hit, Index};
use crate::store::Store;
use crate::urls::Urls;

/// One generation, open for reading.
pub(crate) struct Explorer {
    pub catalog: Catalog,
    pub reference: Reference,
    pub urls: Urls,
    pub store: Store,
    pub generation: Generation,
    pub caches: Caches,
    index: Index,
    attachments: BTreeMap<String, Mmap>,
}

/// What is worked out once for a generation, on first use.
#[derive(Default)]
pub(crate) struct Caches {
    amd_specifications: std::sync::OnceLock<Result<Vec<crate::generation::descriptions::Specification>>>,
    lineage: std::sync::OnceLock<crossref::Lineage>,
    by_format: Counts<String, u32>,
    by_feature: Counts<FeatureId>,
    by_class: Counts<ClassId>,
}

/// How many instructions have each of some things, on a GPU or on any.
struct Counts<T, N = usize>(Memo<Option<GpuId>, Arc<[(T, N)]>>);

impl<T, N> Default for Counts<T, N> {
    fn default() -> Self {
        Self(Memo::new(2 * GpuSet::CAPACITY))
    }
}

impl<T, N> Counts<T, N> {
    async fn on(
        &self,
        gpu: Option<GpuId>,
        query: impl Future<Output = sqlx::Result<Vec<(T, N)>>>,
    ) -> Result<Arc<[(T, N)]>> {
        self.0.ask(gpu, async { Ok(query.await?.into()) }).await
    }
}

impl Explorer {
    pub async fn open(generation: Generation) -> anyhow::Result<Self> {
        let files = &generation.files;
        generation.verify(files.folder())?;
        let unreadable = |path: std::path::PathBuf| move || format!("cannot read {}", path.display());
        let mut attachments = BTreeMap::new();
        for name in generation.manifest.attachments.keys() {
            // SAFETY: the files of a published generation never change.
            let bytes = File::open(files.attachment(name)).and_then(|file| unsafe { Mmap::map(&file) });
            attachments.insert(name.clone(), bytes.with_context(unreadable(files.attachment(name)))?);
        }
        let catalog = generation.catalog()?;
        Ok(Self {
            reference: Reference::new(catalog.clone()),
            catalog,
            urls: Urls::ROOT,
            store: Store::open(&files.database()).await.with_context(unreadable(files.database()))?,
            index: Index::open(&files.index()).with_context(unreadable(files.index()))?,
            caches: Caches::default(),
            attachments,
            generation,
        })
    }

    /// Makes every link of its answers with `urls`. Some answers are kept, so this comes before any question.
    pub fn linking_with(mut self, urls: Urls) -> Self {
        (self.urls, self.reference.urls) = (urls, urls);
        self
    }

    /// Builds what the first pages and searches would otherwise wait for.
    pub fn warm_up(&self) {
        self.lineage();
        for architecture in self.reference.architectures() {
            self.reference.targets.usual(architecture.representative, None).decode(&[0; 4]);
        }
        self.reference.isa().classes.entries().for_each(|(class, _)| _ = self.reference.describe_class(class, None));
        self.near("v_add_f23", &[]);
    }

    /// The bytes that an `ingest::Attachment` of this name packed.
    pub fn attachment(&self, name: &str) -> Option<&[u8]> {
        self.attachments.get(name).map(|bytes| &bytes[..])
    }

    /// Where the facts on every page come from.
    pub fn provenance(&self) -> String {
        match &self.generation.manifest.release {
            Some(release) => format!("From LLVM {release}"),
            None => "From LLVM dumps of an unknown release".to_owned(),
        }
    }

    /// The index knows addresses from the root, so that one generation serves under any base path.
    fn linked(&self, hit: Hit) -> Hit {
        Hit { url: self.urls.at(&hit.url), ..hit }
    }

    /// The pages of some kinds, or with none of any, whose names are nearest to one that is unknown.
    pub fn near(&self, name: &str, kinds: &[&str]) -> Vec<Link> {
        let found = self.index.search(&search::Request { text: name, ..Default::default() }, 0, 60);
        let hits =
            found.into_iter().flat_map(|(_, hits)| hits).filter(|hit| kinds.is_empty() || kinds.contains(&&*hit.kind));
        hits.take(9).map(|hit| self.linked(hit)).map(|hit| Link::new(hit.name, hit.url)).collect()
    }

    /// As `Reference::find_instruction`, with the index's suggestions where no name is a few letters away.
    pub fn find_instruction(&self, name: &str, gpu: Option<GpuId>) -> Result<MnemonicId> {
        self.reference.find_instruction(name, gpu).map_err(|error| match error.suggestions.is_empty() {
            true => error.suggesting(self.near(name, &["instruction"])),
            false => error,
        })
    }
}
