//! The reverse of the catalog's links between statements, records, patterns and instructions.

use std::sync::OnceLock;

use isadex::catalog::ptx::{Form, PtxName};
use isadex::catalog::records::RecordKind;
use isadex::catalog::selection::Pattern;
use isadex::catalog::sources::{Declaration, DeclarationKind, Sources};
use isadex::catalog::{GpuSet, Isa, MnemonicId, RecordId};
use rustc_hash::FxHashMap;

use super::compiled::Compiled;
use super::ptx_records::Survey;
use super::records::Statement;
use super::references::Scope;
use crate::explorer::Reference;
use crate::explorer::{Explorer, Link};
use crate::urls::Urls;

#[derive(Default)]
pub(crate) struct Lineage {
    targets: [Target; 2],
    /// By declaration: the records whose chain passes through it.
    made_by: Vec<Vec<u32>>,
    /// By declaration, on first use: a class such as `InstSI` has tens of thousands of records to go through.
    pub(super) scopes: Vec<OnceLock<Scope>>,
    /// By declaration, on first use: those that make instructions are on many pages.
    pub(super) statements: Vec<OnceLock<Box<Statement>>>,
    /// By AMDGPU record: its encoding, if it is a real one.
    real: Vec<Option<RecordId>>,
    /// By real record: its position among the AMDGPU records.
    position: FxHashMap<RecordId, u32>,
    /// By PTX record: its name, and its position under that.
    forms: FxHashMap<u32, (usize, usize)>,
    /// By PTX name, on first use.
    pub(super) surveys: Vec<OnceLock<Survey>>,
    /// By pattern: the GPUs that have its instruction and meet its conditions.
    pattern_gpus: Vec<GpuSet>,
    /// By operator: the builtins that give it.
    builtins: FxHashMap<u32, Vec<u32>>,
    pub(super) compiled: Compiled,
}

#[derive(Default)]
struct Target {
    of_class: FxHashMap<String, Vec<u32>>,
    /// The top-level statements of each name.
    declarations: FxHashMap<String, Vec<u32>>,
    /// The statements that name each parent.
    children: FxHashMap<String, Vec<u32>>,
    pseudos: FxHashMap<u32, Vec<u32>>,
    patterns: FxHashMap<u32, Vec<u32>>,
}

fn list<'a, K: std::hash::Hash + Eq + std::borrow::Borrow<Q>, Q: std::hash::Hash + Eq + ?Sized>(
    lists: &'a FxHashMap<K, Vec<u32>>,
    key: &Q,
) -> &'a [u32] {
    lists.get(key).map_or(&[], Vec::as_slice)
}

impl Lineage {
    pub fn new(reference: &Reference) -> Self {
        let catalog = &reference.catalog;
        let mut lineage = Self { compiled: Compiled::new(reference), ..Self::default() };
        if let Some(sources) = catalog.section::<Sources>() {
            lineage.made_by = vec![Vec::new(); sources.declarations.len()];
            lineage.statements = sources.declarations.iter().map(|_| OnceLock::new()).collect();
            lineage.scopes = vec![OnceLock::new(); sources.declarations.len()];
            for (id, declaration) in (0..).zip(&sources.declarations) {
                let target = &mut lineage.targets[sources.files[declaration.file as usize].isa as usize];
                if declaration.within.is_none() && !declaration.name.is_empty() {
                    target.declarations.entry(declaration.name.clone()).or_default().push(id);
                }
                declaration
                    .parents
                    .iter()
                    .for_each(|parent| target.children.entry(parent.clone()).or_default().push(id));
            }
        }
        for isa in Isa::ALL {
            let (records, target) = (catalog.records(isa), &mut lineage.targets[isa as usize]);
            let mut of_class = vec![Vec::new(); records.classes.len()];
            for (id, record) in (0..).zip(&records.records) {
                records.lineages[record.lineage as usize].iter().for_each(|&class| of_class[class as usize].push(id));
                record
                    .chain
                    .iter()
                    .flat_map(|chain| &chain.steps)
                    .for_each(|&step| lineage.made_by[step as usize].push(id));
                record.encodings.iter().for_each(|&real| target.pseudos.entry(real).or_default().push(id));
            }
            target.of_class = records.classes.iter().cloned().zip(of_class).collect();
        }
        let records = catalog.records(Isa::Amdgpu).records.iter();
        let real =
            records.map(|it| (it.kind == RecordKind::Instruction).then(|| catalog.origins().record_named(&it.name))?);
        lineage.real = real.collect();
        lineage.position = (0..).zip(&lineage.real).filter_map(|(position, &real)| Some((real?, position))).collect();
        for (name, ptx_name) in catalog.ptx().names.iter().enumerate() {
            lineage.forms.extend(ptx_name.forms.iter().enumerate().map(|(at, form)| (form.record, (name, at))));
        }
        for (id, builtin) in (0..).zip(&catalog.selection().builtins) {
            let intrinsic = super::constructs::intrinsic_of(catalog.selection(), &lineage, builtin).0;
            intrinsic.into_iter().for_each(|intrinsic| lineage.builtins.entry(intrinsic).or_default().push(id));
        }
        lineage.surveys = vec![OnceLock::new(); catalog.ptx().names.len()];
        lineage.add_patterns(reference);
        lineage
    }

    fn add_patterns(&mut self, reference: &Reference) {
        let isa = reference.isa();
        let modes = |(gpu, _)| super::modes(reference, gpu).map(move |features| (gpu, features));
        let modes: Vec<_> = isa.gpus.entries().flat_map(modes).collect();
        let passing = isa.predicates.iter().map(|predicate| {
            let gpus = modes.iter().filter(|(_, features)| predicate.condition.holds(features)).map(|mode| mode.0);
            (predicate.name.as_str(), gpus.collect())
        });
        let passing: FxHashMap<&str, GpuSet> = passing.collect();
        let everywhere = reference.gpus_where(|_| true);
        for (id, pattern) in (0..).zip(&reference.catalog.selection().patterns) {
            self.targets[pattern.isa as usize].patterns.entry(pattern.record).or_default().push(id);
            // A condition that the assembler does not know, such as a floating-point mode, rules out no GPU.
            let known = pattern.conditions.iter().filter_map(|name| passing.get(name.as_str()));
            self.pattern_gpus.push(known.fold(everywhere, |gpus, &passing| gpus & passing));
        }
    }

    pub fn of_class(&self, isa: Isa, class: &str) -> &[u32] {
        list(&self.targets[isa as usize].of_class, class)
    }

    pub fn declarations(&self, isa: Isa, name: &str) -> &[u32] {
        list(&self.targets[isa as usize].declarations, name)
    }

    pub fn children(&self, isa: Isa, parent: &str) -> &[u32] {
        list(&self.targets[isa as usize].children, parent)
    }

    pub fn pseudos(&self, isa: Isa, record: u32) -> &[u32] {
        list(&self.targets[isa as usize].pseudos, &record)
    }

    pub fn builtins(&self, operator: u32) -> &[u32] {
        list(&self.builtins, &operator)
    }

    pub fn position(&self, real: RecordId) -> Option<u32> {
        self.position.get(&real).copied()
    }

    pub fn real(&self, isa: Isa, record: u32) -> Option<RecordId> {
        self.real.get(record as usize).copied().flatten().filter(|_| isa == Isa::Amdgpu)
    }

    /// The names of the classes, multiclasses and top-level `def`s and `defm`s.
    pub fn declared_names(&self, isa: Isa) -> impl Iterator<Item = &str> {
        let target = &self.targets[isa as usize];
        target.declarations.keys().chain(target.of_class.keys()).map(String::as_str)
    }

    /// The AMDGPU instructions that encode a record, each with the GPUs on which it does.
    pub fn mnemonics<'a>(
        &'a self,
        reference: &'a Reference,
        record: u32,
    ) -> impl Iterator<Item = (MnemonicId, GpuSet)> + 'a {
        let encodings = reference.catalog.records(Isa::Amdgpu).get(record).encodings.iter().copied();
        let reals = encodings.chain([record]).filter_map(|record| self.real[record as usize]);
        let reals = reals.map(|real| &reference.isa().records[real]).filter(|real| real.assembles);
        let halves = reals.flat_map(|real| {
            let mnemonics = [Some(real.mnemonic), real.second.map(|second| second.0)];
            mnemonics.into_iter().flatten().map(|mnemonic| (mnemonic, reference.isa().gpus_of(real)))
        });
        halves.filter(|(_, gpus)| !gpus.is_empty())
    }

    pub fn pattern_gpus(&self, pattern: u32) -> GpuSet {
        self.pattern_gpus[pattern as usize]
    }

    pub fn form<'a>(&self, reference: &'a Reference, record: u32) -> Option<(&'a PtxName, &'a Form)> {
        let &(name, at) = self.forms.get(&record)?;
        let name = &reference.catalog.ptx().names[name];
        Some((name, &name.forms[at]))
    }
}

impl Explorer {
    pub(crate) fn lineage(&self) -> &Lineage {
        self.caches.lineage.get_or_init(|| Lineage::new(&self.reference))
    }

    pub(super) fn declaration(&self, id: u32) -> (Isa, &Declaration) {
        let sources = self.sources().expect("a declaration's number comes from the sources");
        let declaration = &sources.declarations[id as usize];
        (sources.files[declaration.file as usize].isa, declaration)
    }

    /// The records that a statement makes, or for a class those that derive from it.
    pub(super) fn records_from(&self, id: u32) -> &[u32] {
        match self.declaration(id) {
            (isa, class) if class.kind == DeclarationKind::Class => self.lineage().of_class(isa, &class.name),
            _ => &self.lineage().made_by[id as usize],
        }
    }

    /// The records that the patterns which a statement makes select.
    pub(super) fn records_selected_by(&self, id: u32) -> &[u32] {
        self.catalog.selection().selected_by.get(&id).map_or(&[], Vec::as_slice)
    }

    /// The patterns that give a record, with their positions.
    pub(super) fn patterns_giving(&self, isa: Isa, record: u32) -> impl Iterator<Item = (u32, &Pattern)> {
        let ids = list(&self.lineage().targets[isa as usize].patterns, &record);
        ids.iter().map(|&id| (id, &self.catalog.selection().patterns[id as usize]))
    }

    /// The names of the instructions that some records are, or are encoded as, in order.
    pub(super) fn instruction_names(&self, isa: Isa, records: &[u32]) -> Vec<&str> {
        let (lineage, reference) = (self.lineage(), &self.reference);
        if isa == Isa::Ptx {
            return super::sorted(records.iter().filter_map(|&it| Some(lineage.form(reference, it)?.0.name.as_str())));
        }
        let mut is_made = vec![false; reference.isa().mnemonics.len()];
        for (mnemonic, _) in records.iter().flat_map(|&record| lineage.mnemonics(reference, record)) {
            is_made[mnemonic.index()] = true;
        }
        reference.isa().mnemonics.iter().zip(is_made).filter(|made| made.1).map(|made| made.0.name.as_str()).collect()
    }
}

pub(super) fn instruction_link(urls: Urls, isa: Isa, name: &str) -> Link {
    urls.link(name, if isa == Isa::Ptx { Urls::ptx } else { Urls::instruction })
}
