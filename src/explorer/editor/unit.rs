//! An open file as a program: what it includes, and its GPU.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use isadex::amdgpu::asm::program::Stated;
use isadex::amdgpu::asm::program::words::Role;
use isadex::amdgpu::{Program, Target};
use isadex::limits::EDITED_INCLUDES;

use super::files::Files;
use super::findings::Verdict;
use super::names::Names;
use super::settings::{Settings, comment_in};
use super::source::{Place, Source};
use crate::explorer::Reference;
use crate::explorer::code::{self, Includes};

/// It never changes, and each part is worked out when first asked for.
pub(super) struct Unit {
    /// The open file, then all that it includes in any branch.
    pub sources: Vec<Rc<Source>>,
    pub includes: Vec<Include>,
    pub target: Option<Arc<Target>>,
    pub settings: Settings,
    /// What is wrong with the choice of GPU or with the comment, and on which line.
    pub faults: Vec<(usize, String)>,
    files: Rc<Files>,
    search: Includes,
    names: OnceCell<Names>,
    pub program: OnceCell<Option<Program>>,
    pub program_in_detail: OnceCell<Option<Program>>,
    pub verdict: OnceCell<Verdict>,
}

pub(super) struct Include {
    name: String,
    pub found: Option<Rc<Source>>,
    /// The `.include` of the open file that leads to it.
    pub through: Place,
}

/// From the directives alone, since a comment that is not yet closed would otherwise hide them all.
fn stated_in(source: &Source) -> Stated {
    let is_about_gpu = |name: &str| name.get(..4).is_some_and(|start| start.eq_ignore_ascii_case(".amd"));
    let heads = source.words().iter().filter(|&&word| word.role == Role::Head && is_about_gpu(source.spelling(word)));
    let lines = BTreeSet::from_iter(heads.map(|word| source.line_at(word.span().start)));
    Stated::of(&Vec::from_iter(lines.into_iter().map(|line| &source.text[source.statement(line)])).join("\n"))
}

impl Unit {
    pub fn new(reference: &Reference, files: &Rc<Files>, root: &Rc<Source>, settings: &Settings) -> Self {
        let (mut settings, mut faults) = (settings.clone(), Vec::new());
        let (comment_line, comment) = comment_in(root).unwrap_or_default();
        for word in comment.split_whitespace() {
            faults.extend(settings.apply(word, root).err().map(|fault| (comment_line, fault)));
        }
        let mut unit = Self {
            search: Includes::new(&settings.include_dirs, Some(&root.path)),
            sources: vec![root.clone()],
            includes: Vec::new(),
            target: None,
            settings,
            faults,
            files: files.clone(),
            names: OnceCell::new(),
            program: OnceCell::new(),
            program_in_detail: OnceCell::new(),
            verdict: OnceCell::new(),
        };
        unit.follow_includes();
        unit.choose_target(reference, comment_line);
        unit
    }

    fn follow_includes(&mut self) {
        let mut pending = vec![(self.root().clone(), None::<Place>)];
        while let Some((source, through)) = pending.pop() {
            for &word in source.words().iter().filter(|word| word.role == Role::File) {
                let name = source.spelling(word);
                if self.includes.len() == EDITED_INCLUDES || self.includes.iter().any(|known| known.name == name) {
                    continue;
                }
                let through = through.clone().unwrap_or_else(|| Place::new(&source, word.span()));
                let found = self.included(name);
                if let Some(new) = found.clone().filter(|found| !self.has(found)) {
                    self.sources.push(new.clone());
                    pending.push((new, Some(through.clone())));
                }
                self.includes.push(Include { name: name.to_owned(), found, through });
            }
        }
    }

    fn choose_target(&mut self, reference: &Reference, comment_line: usize) {
        let stated = Vec::from_iter(self.sources.iter().map(|source| stated_in(source)));
        let (own_gpu, own_wave) = (stated.iter().find_map(|it| it.gpu.as_ref()), stated.iter().find_map(|it| it.wave));
        let Some(gpu) = own_gpu.or(self.settings.gpu.as_ref()).filter(|gpu| !gpu.trim().is_empty()) else { return };
        let in_wave = |wave| code::target(reference, gpu, &code::mode(wave, &self.settings.features));
        // A descriptor that is wrong for the GPU is for the assembler to point at, and a setting may be for other files.
        let target = in_wave(own_wave.or(self.settings.wave))
            .or_else(|error| if own_gpu.is_some() || own_wave.is_some() { in_wave(None) } else { Err(error) });
        let directive = || self.root().text.find(".amdgcn_target").filter(|_| own_gpu.is_some());
        match target {
            Ok(target) => self.target = Some(target),
            Err(error) => {
                self.faults.push((directive().map_or(comment_line, |at| self.root().line_at(at)), error.message))
            }
        }
    }

    pub fn root(&self) -> &Rc<Source> {
        &self.sources[0]
    }

    pub fn has(&self, source: &Source) -> bool {
        self.sources.iter().any(|own| own.path == source.path)
    }

    pub fn find(&self, name: &str) -> std::io::Result<Rc<Source>> {
        self.files.find(name, &self.search)
    }

    pub fn included(&self, name: &str) -> Option<Rc<Source>> {
        self.find(name).ok()
    }

    /// As a diagnostic names it: the open file has no name.
    pub fn source_named(&self, name: Option<&str>) -> Option<Rc<Source>> {
        let known = |name| self.includes.iter().find(|it| it.name == name).and_then(|it| it.found.clone());
        name.map_or(Some(self.root().clone()), |name| known(name).or_else(|| self.included(name)))
    }

    /// Whether none of its files has changed, in the editor or on disk.
    pub fn is_current(&self, root: &Rc<Source>) -> bool {
        let address = |source: &Option<Rc<Source>>| source.as_ref().map(Rc::as_ptr);
        Rc::ptr_eq(root, self.root())
            && self.includes.iter().all(|it| address(&self.included(&it.name)) == address(&it.found))
    }

    pub fn names(&self) -> &Names {
        self.names.get_or_init(|| Names::of(&self.sources, self.settings.defsyms.keys()))
    }
}
