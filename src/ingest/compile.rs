//! Compiles a catalog into the database and the index, and checks both.

use anyhow::{Context, Result, ensure};
use isadex::catalog::Catalog;

use crate::explorer::Reference;
use crate::generation::Files;
use crate::progress::{Step, step};
use crate::search::{self, Document, Index};
use crate::store::{self, Store};
use isadex::atlas::Atlas;

pub(super) async fn compile(catalog: &Catalog, files: &Files) -> Result<()> {
    let reference = Reference::new(catalog.clone());
    let writing = Step::start("Writing the database");
    write_database(&reference, files).await.context("cannot write the database")?;
    writing.done();
    let documents = step("Writing the search index", || {
        let documents = documents(&reference);
        search::write(&files.index(), &documents).context("cannot write the search index")?;
        Ok(documents)
    })?;
    check(catalog, files, &documents).await.context("the new generation failed its checks")
}

async fn write_database(atlas: &Atlas, files: &Files) -> Result<()> {
    let mut database = store::create(&files.database()).await?;
    store::amdgpu::write(&mut database, atlas).await?;
    store::crossref::write(&mut database, &atlas.catalog).await?;
    store::finish(database).await
}

fn documents(reference: &Reference) -> Vec<Document> {
    let sources = [
        crate::explorer::documents(reference),
        crate::explorer::crossref::search::documents(reference),
        crate::explorer::guide::documents(),
    ];
    sources.into_iter().flatten().collect()
}

/// Opens the files as a server would, and asks each a question whose answer is known.
async fn check(catalog: &Catalog, files: &Files, documents: &[Document]) -> Result<()> {
    let store = Store::open(&files.database()).await?;
    let stored = store.count("record").await?;
    store.close().await;
    ensure!(stored == catalog.amdgpu().records.len(), "the database lacks some records");

    let index = Index::open(&files.index())?;
    ensure!(index.document_count() == documents.len(), "the index lacks some pages");
    let Document { name, url, .. } = documents.first().context("the catalog has no instruction")?;
    ensure!(index.named(name)?.iter().any(|hit| hit.url == *url), "the index does not find {name}");
    Ok(())
}
