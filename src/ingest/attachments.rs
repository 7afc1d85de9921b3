//! What users attach to a catalog: text that is not ours to ship.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use isadex::catalog::Catalog;

use super::Plan;
use crate::generation::{Files, Generation};
use crate::progress::step;

/// A kind of attachment. A generation stores it as one file.
pub(crate) struct Attachment {
    /// The file's name, and the `ingest` flag that adds it.
    pub name: &'static str,
    /// Of the stored format.
    pub version: u32,
    /// Reads what the user named into the stored format, or says why it cannot be attached to this catalog.
    pub pack: fn(&Path, &Catalog) -> Result<Vec<u8>>,
    /// Puts what was stored together with what was just packed.
    pub join: fn(&[u8], Vec<u8>) -> Result<Vec<u8>>,
    /// Says why stored bytes cannot be carried forward to this catalog, if they cannot.
    pub fits: fn(&[u8], &Catalog) -> Result<()>,
}

const KINDS: &[&Attachment] = &[&super::source::SOURCE, &crate::ingest::amd_spec::ATTACHMENT];

fn kind_named(name: &str) -> Result<&'static Attachment> {
    let kind = KINDS.iter().copied().find(|kind| kind.name == name);
    kind.with_context(|| format!("this isadex cannot attach --{name}"))
}

fn stored(previous: &Generation, name: &str) -> Result<Vec<u8>> {
    let is_readable = previous.manifest.attachments[name] == kind_named(name)?.version;
    ensure!(is_readable, "it was stored by another version of isadex");
    previous.read(&previous.files.attachment(name))
}

/// The bytes of a generation's attachment, if they can be carried to `catalog`.
fn carried(previous: &Generation, name: &str, catalog: &Catalog) -> Result<Vec<u8>> {
    let bytes = stored(previous, name)?;
    (kind_named(name)?.fits)(&bytes, catalog)?;
    Ok(bytes)
}

/// The attachments that the user neither gives anew nor detaches.
fn untouched<'a>(previous: &'a Generation, plan: &Plan) -> impl Iterator<Item = &'a str> {
    let names = previous.manifest.attachments.keys().map(String::as_str);
    names.filter(|name| !plan.detaches(name) && !plan.attachments().iter().any(|given| given.0 == *name))
}

/// An attachment that has to stay, and is whole, but does not suit `catalog`.
pub(super) fn unsuited_to<'a>(catalog: &Catalog, previous: &'a Generation, plan: &Plan) -> Option<&'a str> {
    untouched(previous, plan).find(|name| stored(previous, name).is_ok() && carried(previous, name, catalog).is_err())
}

/// Writes the given attachments and those of the previous generation, or fails. Gives their versions by name.
pub(super) fn write(
    files: &Files,
    catalog: &Catalog,
    plan: &Plan,
    previous: Option<&Generation>,
) -> Result<BTreeMap<String, u32>> {
    let mut all = Vec::new();
    for (name, path) in plan.attachments() {
        let kind = kind_named(name)?;
        let mut bytes = step(format!("Reading {}", path.display()), || (kind.pack)(path, catalog))
            .with_context(|| format!("cannot attach {}", path.display()))?;
        if let Some(previous) = previous.filter(|it| it.manifest.attachments.contains_key(name) && !plan.detaches(name))
            && let Ok(earlier) = stored(previous, name)
        {
            bytes = (kind.join)(&earlier, bytes)?;
        }
        all.push((name, bytes));
    }
    if let Some(previous) = previous {
        for name in untouched(previous, plan) {
            let advice = || {
                format!("what --{name} attached cannot be kept (give --{name} anew, or drop it with --detach {name})")
            };
            all.push((name, carried(previous, name, catalog).with_context(advice)?));
        }
    }
    let write = |(name, bytes): (&str, Vec<u8>)| {
        fs::write(files.attachment(name), bytes)?;
        Ok((name.to_owned(), kind_named(name)?.version))
    };
    all.into_iter().map(write).collect()
}
