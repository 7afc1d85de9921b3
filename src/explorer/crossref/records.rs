//! Records, classes and multiclasses: where each is defined, what it derives from and what derives from it.

use isadex::catalog::records::RecordKind;
use isadex::catalog::sources::{DeclarationKind, References};
use isadex::catalog::{GpuId, GpuSet, Isa, MnemonicId};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::lineage::instruction_link;
use super::places::Location;
use super::{Named, find_isa, fragments, sorted};
use crate::explorer::{Error, Explorer, Link, List, Paging, Result, names, quoted};
use crate::urls::Urls;

/// All that has one name. It can be a record, a class, a multiclass and some `defm`s at once.
#[derive(Serialize, ToSchema)]
pub(crate) struct RecordPage {
    pub isa: &'static str,
    pub name: String,
    /// What it is: `instruction`, `pseudo-instruction`, `record`, `class`, `multiclass`, `def`, `defm`.
    pub kinds: Vec<&'static str>,
    pub record: Option<RecordDetail>,
    /// The `class`, `multiclass` and `defm` statements of this name.
    pub statements: Vec<Statement>,
    /// For a multiclass, the `def`s and `defm`s inside it.
    pub body: Vec<Statement>,
    /// The classes and multiclasses that derive from it directly, or hold a statement that does.
    pub derived: Vec<Link>,
    /// Every instruction that it is, makes, or is a superclass of.
    pub instructions: Vec<Link>,
    /// Any other instructions that are selected by the patterns which it makes.
    pub selects: Vec<Link>,
    /// The records that it makes or is a superclass of.
    pub records: List<RecordRow>,
    /// Other pages about the same thing.
    pub see_also: Vec<Link>,
}

#[derive(Serialize, ToSchema)]
pub(crate) struct RecordDetail {
    #[serde(flatten)]
    pub row: RecordRow,
    /// The most derived first.
    pub superclasses: Vec<Link>,
    /// The `defm`s and multiclasses that made it, outermost first, and last its `def`.
    pub chain: Vec<Statement>,
    /// False when some steps could not be told from the sources, or there are no sources.
    pub chain_is_complete: bool,
    /// Where the dump says that its `def` and `defm`s are.
    pub locations: Vec<Location>,
    /// The pseudo-instructions or the image operation that it encodes.
    pub pseudos: Vec<Link>,
    /// The real records that encode it.
    pub encodings: Vec<RecordRow>,
    /// The intrinsics and nodes that it is selected from.
    pub selected_from: Vec<Link>,
}

/// How a record was made: the part of a [`RecordDetail`] that an instruction's page shows.
pub(crate) struct RecordOrigin<'a> {
    pub record: Option<Link>,
    pub chain: Vec<&'a Statement>,
    pub chain_is_complete: bool,
    /// Only where there is no chain.
    pub locations: Vec<Location>,
    pub pseudos: Vec<Link>,
}

#[derive(Serialize, ToSchema)]
pub(crate) struct RecordRow {
    /// Absent for an anonymous record.
    pub record: Option<Link>,
    pub kind: &'static str,
    pub location: Location,
    pub instructions: Vec<Link>,
    /// The GPUs that have it, in ranges.
    pub gpus: String,
    #[serde(skip)]
    pub gpu_set: GpuSet,
}

#[derive(Serialize, ToSchema)]
pub(crate) struct Statement {
    /// `class`, `multiclass`, `def` or `defm`.
    pub kind: &'static str,
    /// As written, so `_e32` inside a multiclass.
    #[serde(flatten)]
    pub name: Named,
    pub parameters: Vec<String>,
    pub parents: Vec<Named>,
    pub location: Location,
}

#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(crate) struct RecordQuery {
    /// `amdgpu` unless told; or `ptx`.
    pub isa: Option<String>,
    /// Pieces of the record's name.
    pub q: Option<String>,
    /// Only the real records of this AMDGPU instruction.
    #[param(example = "ds_read2_b32")]
    pub mnemonic: Option<String>,
    /// With `mnemonic`, only those on this GPU.
    pub gpu: Option<String>,
}

pub(crate) fn have_gpus(rows: &[RecordRow]) -> bool {
    rows.iter().any(|row| !row.gpus.is_empty())
}

impl Explorer {
    pub(super) fn has_record_page(&self, isa: Isa, name: &str) -> bool {
        let is_plain = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let is_declared = is_plain && !self.lineage().declarations(isa, name).is_empty();
        is_declared || self.named_record(isa, name).is_some() || !self.lineage().of_class(isa, name).is_empty()
    }

    fn named_record(&self, isa: Isa, name: &str) -> Option<u32> {
        let records = self.catalog.records(isa);
        records.find(name).filter(|&record| !records.get(record).is_anonymous())
    }

    pub(super) fn named(&self, isa: Isa, name: &str) -> Named {
        Named { name: name.to_owned(), url: self.has_record_page(isa, name).then(|| self.urls.record(isa, name)) }
    }

    pub(super) fn record_link(&self, isa: Isa, record: u32) -> Option<Link> {
        let record = Some(self.catalog.records(isa).get(record)).filter(|record| !record.is_anonymous())?;
        Some(Link::new(&record.name, self.urls.record(isa, &record.name)))
    }

    fn all_names(&self, isa: Isa) -> impl Iterator<Item = &str> {
        let records = self.catalog.records(isa).records.iter().map(|record| record.name.as_str());
        records.chain(self.lineage().declared_names(isa))
    }

    /// The name that has a page and is `typed`, in its own letter case if need be.
    pub(super) fn record_name<'a>(&'a self, isa: Isa, typed: &'a str) -> Option<&'a str> {
        let in_any_case = || self.all_names(isa).filter(|name| name.eq_ignore_ascii_case(typed));
        let has_page = |name: &&str| self.has_record_page(isa, name);
        Some(typed).filter(has_page).or_else(|| in_any_case().filter(has_page).min())
    }

    pub fn record_page(&self, isa: &str, typed: &str, paging: Paging) -> Result<RecordPage> {
        let (isa, lineage) = (find_isa(isa)?, self.lineage());
        let name = self.record_name(isa, typed.trim()).ok_or_else(|| self.unknown_record(isa, typed.trim()))?;
        let record = self.named_record(isa, name);
        let is_def = |id: &u32| self.declaration(*id).1.kind == DeclarationKind::Def;
        // A record's own `def` is the last step of its chain.
        let own: Vec<u32> =
            lineage.declarations(isa, name).iter().copied().filter(|id| record.is_none() || !is_def(id)).collect();
        let statements: Vec<Statement> = own.iter().map(|&id| self.statement(id)).collect();
        let members = lineage.of_class(isa, name);
        let made = sorted(own.iter().flat_map(|&id| self.records_from(id)).chain(members).copied());

        let mut kinds: Vec<_> =
            record.map(|record| self.catalog.records(isa).get(record).kind.label()).into_iter().collect();
        kinds.extend(sorted(statements.iter().map(|it| it.kind).chain((!members.is_empty()).then_some("class"))));
        let declarations = self.sources().into_iter().flat_map(|sources| (0..).zip(&sources.declarations));
        let body = declarations.filter(|(_, inner)| inner.within.is_some_and(|outer| own.contains(&outer)));
        let derived = lineage
            .children(isa, name)
            .iter()
            .map(|&id| self.declaration(self.declaration(id).1.within.unwrap_or(id)).1);
        let derived =
            derived.filter(|it| it.kind.is_template()).map(|it| Link::new(&it.name, self.urls.record(isa, &it.name)));
        let instructions = self.instruction_names(isa, &[&made[..], record.as_slice()].concat());
        let selected = sorted(own.iter().flat_map(|&id| self.records_selected_by(id)).copied());
        let mut selects = self.instruction_names(isa, &selected);
        selects.retain(|name| instructions.binary_search(name).is_err());
        Ok(RecordPage {
            selects: selects.into_iter().map(|name| instruction_link(self.urls, isa, name)).collect(),
            isa: isa.name(),
            name: name.to_owned(),
            kinds,
            record: record.map(|record| self.record_detail(isa, record)),
            statements,
            body: body.map(|(id, _)| self.statement(id)).collect(),
            derived: sorted(derived),
            instructions: instructions.into_iter().map(|name| instruction_link(self.urls, isa, name)).collect(),
            records: paging.of(made).map(|record| self.record_row(isa, record)),
            see_also: self.see_also(isa, name, record),
        })
    }

    fn unknown_record(&self, isa: Isa, typed: &str) -> Error {
        let start = typed.get(..(typed.len() / 2).max(1)).unwrap_or(typed);
        let alike =
            self.all_names(isa).filter(|name| name.get(..start.len()).is_some_and(|it| it.eq_ignore_ascii_case(start)));
        let near =
            names::nearest(typed, alike.filter(|name| self.has_record_page(isa, name)).take(2000), str::to_owned);
        let near = near.into_iter().map(|link| Link::new(&link.name, self.urls.record(isa, &link.name)));
        Error::not_found(format!("{} has no record, class or multiclass named {}.", isa.title(), quoted(typed)))
            .suggesting(self.pages_named(typed).into_iter().chain(near))
    }

    fn see_also(&self, isa: Isa, name: &str, record: Option<u32>) -> Vec<Link> {
        let mut links = Vec::new();
        let amdgpu = Some(self.reference.isa()).filter(|_| isa == Isa::Amdgpu);
        let real = record.and_then(|record| self.lineage().real(isa, record));
        if real.is_some_and(|real| self.reference.isa().records[real].assembles) {
            links.push(Link::new("Its matcher rows", self.urls.matcher("record", name)));
        }
        if let Some(amdgpu) = amdgpu {
            let feature = amdgpu.features.iter().find(|feature| feature.record == name);
            links.extend(feature.map(|it| Link::new(format!("The feature {}", it.name), self.urls.feature(&it.name))));
            let is_class = amdgpu.classes.iter().any(|class| !class.is_token && class.name == name);
            links.extend(is_class.then(|| Link::new("The operand class", self.urls.operand(name))));
            let is_predicate = amdgpu.predicates.iter().any(|predicate| predicate.name == name);
            links.extend(
                is_predicate.then(|| Link::new("Matcher rows that test it", self.urls.matcher("feature", name))),
            );
        }
        let is_mentioned = self.catalog.section::<References>().is_some_and(|references| references.has(name));
        links.extend(is_mentioned.then(|| Link::new("Lines that mention it", self.urls.references(name))));
        let is_node = self.catalog.selection().find_operator(name).is_some();
        links.extend(is_node.then(|| Link::new("What it is selected as", self.urls.intrinsic(name))));
        links
    }

    /// The classes and multiclasses of one file.
    pub fn outline(&self, file: u32) -> Vec<Statement> {
        let declarations = self.sources().into_iter().flat_map(|sources| (0..).zip(&sources.declarations));
        declarations
            .filter(|(_, it)| it.file == file && it.kind.is_template())
            .map(|(id, _)| self.statement(id))
            .collect()
    }

    fn statement(&self, id: u32) -> Statement {
        let (isa, declaration) = self.declaration(id);
        let file = &self.sources().expect("it has a declaration").files[declaration.file as usize];
        let name = self.named(isa, &declaration.name);
        Statement {
            kind: declaration.kind.keyword(),
            name: Named { url: name.url.filter(|_| declaration.within.is_none()), ..name },
            parameters: declaration.parameters.clone(),
            parents: declaration.parents.iter().map(|parent| self.named(isa, parent)).collect(),
            location: self.location_in(file, declaration.line),
        }
    }

    pub(super) fn record_row(&self, isa: Isa, id: u32) -> RecordRow {
        let record = self.catalog.records(isa).get(id);
        let (names, gpus) = match isa {
            Isa::Ptx => (self.instruction_names(isa, &[id]), GpuSet::default()),
            Isa::Amdgpu => {
                let encoded: Vec<_> = self.lineage().mnemonics(&self.reference, id).collect();
                let gpus = encoded.iter().fold(GpuSet::default(), |all, it| all | it.1);
                (sorted(encoded.iter().map(|it| self.reference.isa().name(it.0))), gpus)
            }
        };
        RecordRow {
            record: self.record_link(isa, id),
            kind: record.kind.label(),
            location: self.location_of(isa, record.places[record.places.len() - 1]),
            instructions: names.into_iter().map(|name| instruction_link(self.urls, isa, name)).collect(),
            gpus: self.reference.isa().gpu_ranges(gpus),
            gpu_set: gpus,
        }
    }

    fn record_detail(&self, isa: Isa, id: u32) -> RecordDetail {
        let records = self.catalog.records(isa);
        let record = records.get(id);
        let superclasses =
            records.lineages[record.lineage as usize].iter().rev().map(|&it| &records.classes[it as usize]);
        let pseudos = self.lineage().pseudos(isa, id);
        let patterns = pseudos.iter().chain([&id]).flat_map(|&record| self.patterns_giving(isa, record));
        let operators = patterns.map(|(_, pattern)| &self.catalog.selection().operator(pattern.operator).name);
        RecordDetail {
            row: self.record_row(isa, id),
            superclasses: superclasses.map(|class| Link::new(class, self.urls.record(isa, class))).collect(),
            chain: record.chain.iter().flat_map(|chain| &chain.steps).map(|&step| self.statement(step)).collect(),
            chain_is_complete: record.chain.as_ref().is_some_and(|chain| chain.is_complete),
            locations: record.places.iter().rev().map(|&place| self.location_of(isa, place)).collect(),
            pseudos: pseudos.iter().filter_map(|&pseudo| self.record_link(isa, pseudo)).collect(),
            encodings: record.encodings.iter().map(|&real| self.record_row(isa, real)).collect(),
            selected_from: sorted(operators).into_iter().map(|name| self.urls.link(name, Urls::intrinsic)).collect(),
        }
    }

    /// The real records of an instruction.
    fn real_records(&self, mnemonic: MnemonicId, gpu: Option<GpuId>) -> impl Iterator<Item = u32> {
        let isa = self.reference.isa();
        let records =
            self.reference.records(mnemonic).filter(move |(_, it)| gpu.is_none_or(|gpu| isa.gpus_of(it).contains(gpu)));
        records.filter_map(|(id, _)| self.lineage().position(id))
    }

    /// The first few real records of an instruction on a GPU, the plainest first.
    pub fn records_of(&self, mnemonic: MnemonicId, gpu: GpuId, paging: Paging) -> List<RecordOrigin<'_>> {
        let mut records: Vec<u32> = self.real_records(mnemonic, Some(gpu)).collect();
        records.sort_by_key(|&record| self.catalog.records(Isa::Amdgpu).get(record).name.len());
        paging.of(records).map(|id| {
            let (isa, lineage) = (Isa::Amdgpu, self.lineage());
            let record = self.catalog.records(isa).get(id);
            let kept =
                |&step: &u32| &**lineage.statements[step as usize].get_or_init(|| Box::new(self.statement(step)));
            let chain = Vec::from_iter(record.chain.iter().flat_map(|chain| &chain.steps).map(kept));
            let places = record.places.iter().rev().filter(|_| chain.is_empty());
            RecordOrigin {
                record: self.record_link(isa, id),
                locations: places.map(|&place| self.location_of(isa, place)).collect(),
                chain,
                chain_is_complete: record.chain.as_ref().is_some_and(|chain| chain.is_complete),
                pseudos: lineage.pseudos(isa, id).iter().filter_map(|&pseudo| self.record_link(isa, pseudo)).collect(),
            }
        })
    }

    /// The records that the compiler selects an instruction as: its real ones and their pseudos.
    pub(super) fn selectable_records(&self, mnemonic: MnemonicId, gpu: Option<GpuId>) -> Vec<u32> {
        let with_pseudos = |real| self.lineage().pseudos(Isa::Amdgpu, real).iter().copied().chain([real]);
        sorted(self.real_records(mnemonic, gpu).flat_map(with_pseudos))
    }

    pub fn record_list(&self, query: &RecordQuery, paging: Paging) -> Result<List<RecordRow>> {
        let isa = query.isa.as_deref().map_or(Ok(Isa::Amdgpu), find_isa)?;
        let records = self.catalog.records(isa);
        let mut found: Vec<u32> = match query.mnemonic.as_deref().filter(|_| isa == Isa::Amdgpu) {
            Some(name) => {
                let gpu = self.reference.find_optional_gpu(query.gpu.as_deref())?;
                let (mnemonic, _) = self.reference.settle(self.reference.find_instruction(name, gpu)?, gpu)?;
                self.real_records(mnemonic, gpu).collect()
            }
            None => (0..records.records.len() as u32).collect(),
        };
        let wanted = fragments(query.q.as_deref());
        let holds = |name: &str, piece: &String| {
            name.as_bytes().windows(piece.len()).any(|it| it.eq_ignore_ascii_case(piece.as_bytes()))
        };
        found.retain(|&id| {
            let record = records.get(id);
            let is_listed = record.kind != RecordKind::Other && wanted.is_empty() || !record.is_anonymous();
            is_listed && wanted.iter().all(|piece| holds(&record.name, piece))
        });
        Ok(paging.of(found).map(|record| self.record_row(isa, record)))
    }
}
