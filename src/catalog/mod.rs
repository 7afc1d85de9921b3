//! The one model of an instruction set, and the file that holds it.
//!
//! A [`Catalog`] holds facts distilled from LLVM's records: names, numbers, bit positions and relations.
//! One for LLVM 23.1.1 is built into the crate.

mod data;
mod decoders;
mod features;
mod file;
mod flags;
mod formats;
mod gfx;
mod gpu_names;
mod gpus;
mod isa;
pub mod matrix_shape;
mod model;
mod origins;
mod pages;
pub mod ptx;
pub mod ptx_targets;
pub mod records;
mod schedule;
pub mod selection;
pub mod sources;
mod table;
pub mod target_id;
pub mod values;

use std::any::Any;
use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

pub use data::*;
pub use decoders::*;
pub use features::*;
pub use file::CatalogError;
use file::Container;
pub use file::{CatalogWriter, Section};
pub use flags::*;
pub use formats::*;
pub use gfx::{Gfx, GfxRanges};
pub use gpu_names::ProductLine;
pub use gpus::*;
pub use isa::Isa;
pub use model::*;
pub use origins::*;
pub use schedule::*;
pub use table::*;

pub static EMBEDDED: &[u8] = include_bytes!("../../data/llvm-23.1.1.catalog");

/// Where a catalog came from.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Release {
    /// LLVM's version, such as `23.1.1`. Dumps alone do not tell it.
    pub llvm: Option<String>,
}

impl Section for Release {
    const NAME: &'static str = "release";
    const VERSION: u32 = 1;
}

/// The instruction sets of one LLVM release. Clones share their data.
#[derive(Clone)]
pub struct Catalog(Arc<Loaded>);

type LoadedSection = Result<Box<dyn Any + Send + Sync>, CatalogError>;

struct Loaded {
    container: Container,
    amdgpu: Amdgpu,
    sections: Vec<OnceLock<LoadedSection>>,
}

impl Catalog {
    /// The catalog that is built into this crate.
    pub fn embedded() -> Self {
        static CATALOG: OnceLock<Catalog> = OnceLock::new();
        CATALOG
            .get_or_init(|| {
                Container::open(Cow::Borrowed(EMBEDDED)).and_then(Self::open).expect("the embedded catalog is sound")
            })
            .clone()
    }

    /// Reads a catalog file, such as `isadex ingest --snapshot-out` writes.
    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self, CatalogError> {
        let container = Container::open(Cow::Owned(bytes))?;
        // Sections load later, where damage could no longer be reported.
        (0..container.section_count()).try_for_each(|position| container.verify(position))?;
        let catalog = Self::open(container)?;
        catalog.try_section::<Origins>()?.ok_or_else(missing::<Origins>)?;
        Ok(catalog)
    }

    fn open(container: Container) -> Result<Self, CatalogError> {
        let amdgpu = container.read(container.position(Amdgpu::NAME).ok_or_else(missing::<Amdgpu>)?)?;
        let sections = (0..container.section_count()).map(|_| OnceLock::new()).collect();
        Ok(Self(Arc::new(Loaded { container, amdgpu, sections })))
    }

    /// The LLVM release that the catalog was made from, if that is known.
    pub fn release(&self) -> Option<&str> {
        self.section::<Release>()?.llvm.as_deref()
    }

    pub fn bytes(&self) -> &[u8] {
        self.0.container.bytes()
    }

    pub fn amdgpu(&self) -> &Amdgpu {
        &self.0.amdgpu
    }

    pub fn origins(&self) -> &Origins {
        self.section().expect("a catalog without origins does not open")
    }

    /// A section, loaded on first use; `None` where the catalog has none that this program reads.
    pub fn section<S: Section>(&self) -> Option<&S> {
        self.try_section().ok()?
    }

    fn try_section<S: Section>(&self) -> Result<Option<&S>, CatalogError> {
        let Some(position) = self.0.container.position(S::NAME) else { return Ok(None) };
        let loaded = self.0.sections[position].get_or_init(|| Ok(Box::new(self.0.container.read::<S>(position)?)));
        loaded.as_ref().map(|section| section.downcast_ref()).map_err(Clone::clone)
    }
}

fn missing<S: Section>() -> CatalogError {
    CatalogError::Damaged(format!("it has no {} section", S::NAME))
}

impl std::fmt::Debug for Catalog {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Catalog").field("release", &self.release()).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_embedded_catalog_holds_every_record_and_row_within_its_budget() {
        let catalog = Catalog::embedded();
        assert_eq!(catalog.release(), Some("23.1.1"));
        assert_eq!(catalog.amdgpu().records.len(), 42_627);
        assert_eq!(catalog.amdgpu().rows.len(), 45_333);
        assert!(EMBEDDED.len() < 6_000_000);
    }

    #[test]
    fn bad_files_are_refused_with_the_cause() {
        let refusal = |bytes: &[u8]| Catalog::from_bytes(bytes.to_vec()).unwrap_err().to_string();
        assert_eq!(refusal(b""), "this is not an isadex catalog");
        assert!(refusal(b"isadex catalog\n\x09").contains("newer isadex (format 9)"));
        assert!(refusal(&EMBEDDED[..EMBEDDED.len() / 2]).contains("it ends before section"));
        let mut altered = EMBEDDED.to_vec();
        *altered.last_mut().unwrap() ^= 1;
        assert!(refusal(&altered).starts_with("the catalog is damaged"));
    }
}
