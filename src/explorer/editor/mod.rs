//! Questions about the files that are open in an editor. Places are byte offsets, and nothing here knows of LSP.
//!
//! An open file that no other open file includes is a program. A file that is included is read as part of its program.

mod assembled;
mod checking;
mod colours;
mod completion;
mod files;
mod findings;
mod foreign;
mod hover;
mod names;
mod settings;
mod source;
mod syntax;
#[cfg(test)]
mod tests;
mod unit;

use std::cell::{OnceCell, RefCell};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use isadex::catalog::Catalog;
use rustc_hash::FxHashMap;

pub(crate) use self::colours::Class;
use self::files::Files;
pub(crate) use self::files::real_path;
pub(crate) use self::findings::Finding;
pub(crate) use self::names::Kind;
pub(crate) use self::settings::Settings;
pub(crate) use self::source::{Language, Place, Source};
use self::unit::Unit;
use super::Reference;
use super::crossref::compiled::Compiled;
use super::limits::Limits;

pub(crate) struct Editor {
    reference: Reference,
    settings: Settings,
    files: Rc<Files>,
    /// By open file. One that is out of date is replaced when it is next asked for.
    units: RefCell<FxHashMap<PathBuf, Rc<Unit>>>,
    builtins: OnceCell<Compiled>,
}

impl Editor {
    pub fn new(catalog: Catalog) -> Self {
        let (settings, files, units, builtins) = Default::default();
        Self { reference: Reference::new(catalog), settings, files, units, builtins }
    }

    pub fn configure(&mut self, settings: Settings) {
        if settings != self.settings {
            (self.settings, self.units) = (settings, RefCell::default());
        }
    }

    /// Opens a file, or gives it its new text.
    pub fn put(&mut self, source: Source) {
        self.files.open.borrow_mut().insert(source.path.clone(), Rc::new(source));
    }

    pub fn close(&mut self, path: &Path) {
        self.files.open.borrow_mut().remove(path);
        self.units.get_mut().remove(path);
        self.files.forget_unused();
        self.reference.targets.trim(Limits::TABLES_BYTES);
    }

    pub fn source(&self, path: &Path) -> Option<Rc<Source>> {
        self.files.open.borrow().get(path).cloned()
    }

    /// Whether some assembly is open for which nothing names a GPU.
    pub fn lacks_gpu(&self) -> bool {
        let lacks = |unit: &Rc<Unit>| unit.target.is_none() && unit.faults.is_empty();
        self.programs().iter().any(|unit| unit.root().language == Language::Assembly && lacks(unit))
    }

    /// Builds what the first hovers and completions would otherwise wait for.
    pub fn warm_up(&self) {
        for unit in self.programs() {
            if unit.root().language == Language::Kernel {
                self.builtins();
            }
            let gpu = unit.target.as_ref().map(|target| target.gpu_id());
            self.reference.resolve("", gpu);
            self.reference.instructions().next().map(|any| self.reference.summary(any, gpu));
        }
    }

    /// Works out what a hover may ask for, so is best called in a pause.
    pub fn look_ahead(&self) {
        self.programs().iter().for_each(|unit| _ = (unit.names(), unit.program_in_detail()));
    }

    fn builtins(&self) -> &Compiled {
        self.builtins.get_or_init(|| Compiled::new(&self.reference))
    }

    fn unit_rooted_at(&self, root: &Rc<Source>) -> Rc<Unit> {
        let known = self.units.borrow().get(&root.path).filter(|unit| unit.is_current(root)).cloned();
        known.unwrap_or_else(|| {
            let unit = Rc::new(Unit::new(&self.reference, &self.files, root, &self.settings));
            self.units.borrow_mut().insert(root.path.clone(), unit.clone());
            unit
        })
    }

    fn programs(&self) -> Vec<Rc<Unit>> {
        let units = Vec::from_iter(self.files.open.borrow().values().map(|source| self.unit_rooted_at(source)));
        // Files that include each other both count.
        let is_part = |unit: &Unit| units.iter().any(|other| other.has(unit.root()) && !unit.has(other.root()));
        units.iter().filter(|unit| !is_part(unit)).cloned().collect()
    }

    /// The first program that a file is part of.
    fn unit_of(&self, source: &Rc<Source>) -> Rc<Unit> {
        self.programs().into_iter().find(|unit| unit.has(source)).unwrap_or_else(|| self.unit_rooted_at(source))
    }
}
