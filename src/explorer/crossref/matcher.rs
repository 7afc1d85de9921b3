//! The assembler's match tables, filtered.

use isadex::catalog::{Amdgpu, GpuId, Id, Isa, MatchTable, MatcherRow, MnemonicId, PredicateId, RequirementId, Suffix};
use isadex::limits;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::sorted;
use crate::explorer::Reference;
use crate::explorer::{Error, Explorer, Link, List, Paging, Result, names, quoted};
use crate::store::matcher::RowFilter;
use crate::urls::Urls;

#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(crate) struct MatcherQuery {
    /// A mnemonic or an alias, or else a piece of some mnemonics.
    pub mnemonic: Option<String>,
    /// A converter, with or without the generated table's prefix, or else a piece of some.
    #[param(example = "cvtMubufAtomic")]
    pub converter: Option<String>,
    /// One or more operand classes or tokens, with spaces between.
    pub operand_class: Option<String>,
    /// One or more predicates (`isGFX10Only`) or features (`mai-insts`), or a feature set's generated name.
    pub feature: Option<String>,
    /// The name of a real record.
    pub record: Option<String>,
    /// Only the rows that this GPU can use.
    pub gpu: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub(crate) struct MatcherEntry {
    pub mnemonic: String,
    /// The instruction's page. A row that no GPU can use may have none.
    pub url: Option<String>,
    pub record: String,
    /// Absent for a record that isadex adds to LLVM's.
    pub record_url: Option<String>,
    /// Without the generated table's `ConvertCustom_` or `Convert__`.
    pub converter: String,
    /// The predicates that must all hold.
    pub features: Vec<String>,
    /// A token is given as its text.
    pub operand_classes: Vec<String>,
    /// `default`, `VOP3`, `SDWA`, `SDWA9`, `DPP` or `VOP3 DPP`.
    pub table: &'static str,
}

/// What a filter's value means.
pub(crate) struct Gloss {
    pub name: String,
    pub text: String,
    pub links: Vec<Link>,
}

fn words(typed: Option<&str>) -> impl Iterator<Item = &str> {
    typed.unwrap_or_default().split_whitespace().take(limits::QUERY_WORDS)
}

fn feature_words(typed: Option<&str>) -> impl Iterator<Item = &str> {
    words(typed).flat_map(|word| word.split(',')).filter(|word| !word.is_empty()).take(limits::QUERY_WORDS)
}

fn converters(isa: &Amdgpu, typed: &str) -> Vec<Id<String>> {
    let prefixes = ["convertcustom_", "convert__", "convert_"];
    let typed = typed.to_lowercase();
    let typed = prefixes.iter().find_map(|prefix| typed.strip_prefix(prefix)).unwrap_or(&typed);
    let exact: Vec<_> =
        isa.words.entries().filter(|(_, word)| word.eq_ignore_ascii_case(typed)).map(|it| it.0).collect();
    let holding =
        || isa.words.entries().filter(|(_, word)| word.to_lowercase().contains(typed)).map(|it| it.0).collect();
    if exact.is_empty() { holding() } else { exact }
}

/// The predicates in a generated feature set's name, which joins theirs with `_`, as some of them have one too.
fn predicates_in_set(isa: &Amdgpu, name: &str) -> Option<Vec<PredicateId>> {
    let mut rest = name.strip_prefix("AMFBS_")?;
    let mut found = Vec::new();
    while !rest.is_empty() {
        let starts =
            |name: &str| rest.strip_prefix(name).is_some_and(|after| after.is_empty() || after.starts_with('_'));
        let (id, predicate) =
            isa.predicates.entries().filter(|it| starts(&it.1.name)).max_by_key(|it| it.1.name.len())?;
        found.push(id);
        rest = rest[predicate.name.len()..].trim_start_matches('_');
    }
    Some(sorted(found))
}

fn requirements_met(reference: &Reference, gpu: GpuId) -> Vec<RequirementId> {
    let met = super::modes(reference, gpu)
        .flat_map(|features| features.requirements_met(reference.isa()).into_iter().enumerate());
    sorted(met.filter(|&(_, is_met)| is_met).map(|(index, _)| Id::new(index)))
}

impl Explorer {
    pub async fn matcher(&self, query: &MatcherQuery, paging: Paging) -> Result<List<MatcherEntry>> {
        let (reference, isa) = (&self.reference, self.reference.isa());
        let find_record = |name: &str| {
            reference
                .record_named(name)
                .ok_or_else(|| Error::not_found(format!("There is no real record named {}.", quoted(name))))
        };
        let gpu = reference.find_optional_gpu(query.gpu.as_deref())?;
        let mut filter = RowFilter {
            mnemonics: query.mnemonic.as_deref().map(|typed| self.row_mnemonics(typed, gpu)),
            converters: query.converter.as_deref().map(|typed| converters(isa, typed)),
            classes: words(query.operand_class.as_deref())
                .map(|name| reference.find_class(name))
                .collect::<Result<_>>()?,
            record: query.record.as_deref().map(find_record).transpose()?,
            requirements: gpu.map(|gpu| requirements_met(reference, gpu)),
            predicates: Vec::new(),
        };
        for word in feature_words(query.feature.as_deref()) {
            match predicates_in_set(isa, word) {
                Some(all) => filter.predicates.extend(all.into_iter().map(|predicate| vec![predicate])),
                None => filter.predicates.push(self.predicates(word)?),
            }
        }
        let (total, rows) = self.store.matcher_rows(&filter, paging.limit(), paging.offset()).await?;
        Ok(List { total, items: rows.into_iter().map(|row| self.matcher_entry(&isa.rows[row])).collect() })
    }

    fn row_mnemonics(&self, typed: &str, gpu: Option<GpuId>) -> Vec<MnemonicId> {
        let (isa, typed) = (self.reference.isa(), typed.to_lowercase());
        let with_rows = |name: &str| isa.mnemonic_named(name).filter(|&id| !isa.row_range(id).is_empty());
        let exact = with_rows(&typed)
            .or_else(|| with_rows(Suffix::split(&typed).0))
            .or_else(|| self.reference.resolve(&typed, gpu));
        let holding = isa.mnemonics.entries().filter(|(_, mnemonic)| mnemonic.name.contains(typed.trim_matches('*')));
        let meant = gpu.and_then(|gpu| self.alias_in_matcher(&typed, gpu));
        exact.map_or_else(|| holding.map(|it| it.0).collect(), |id| [id].into_iter().chain(meant).collect())
    }

    /// What the assembler renames a mnemonic to before it looks for rows.
    fn alias_in_matcher(&self, typed: &str, gpu: GpuId) -> Option<MnemonicId> {
        let named = self.reference.isa().mnemonic_named(Suffix::split(&typed.to_lowercase()).0)?;
        self.reference.alias_on(named, gpu).filter(|_| !self.reference.has(gpu, named))
    }

    /// Says why the rows have another mnemonic than was typed, or why a GPU has none.
    fn mnemonic_gloss(&self, query: &MatcherQuery) -> Option<Gloss> {
        let (reference, typed) = (&self.reference, query.mnemonic.as_deref()?);
        let gpu = reference.find_gpu(query.gpu.as_deref()?).ok()?;
        let gpu_name = reference.gpu_name(gpu);
        let (text, links) = match self.alias_in_matcher(typed, gpu) {
            Some(meant) => (
                format!("an alias on {gpu_name}"),
                vec![self.urls.link(reference.isa().name(meant), Urls::instruction)],
            ),
            None => (format!("not on {gpu_name}"), reference.instead(reference.resolve(typed, Some(gpu))?, gpu)?.links),
        };
        Some(Gloss { name: typed.to_owned(), text, links })
    }

    /// The predicate of this name, or else those that ask for the feature of this name.
    fn predicates(&self, name: &str) -> Result<Vec<PredicateId>> {
        let isa = self.reference.isa();
        if let Some(id) = isa.predicates.find(|predicate| predicate.name.eq_ignore_ascii_case(name)) {
            return Ok(vec![id]);
        }
        let feature = self.reference.find_feature(name).map_err(|_| {
            let known =
                isa.predicates.iter().map(|it| it.name.as_str()).chain(isa.features.iter().map(|it| it.name.as_str()));
            Error::not_found(format!("There is no predicate or feature named {}.", quoted(name)))
                .suggesting(names::nearest(name, known, |name| self.urls.matcher("feature", name)))
        })?;
        let asking = isa.predicates.entries().filter(|(_, it)| it.condition.features().contains(&(feature, false)));
        Ok(asking.map(|it| it.0).collect())
    }

    /// Says what the predicates among a query's filters test, and where its operand classes are described.
    pub fn matcher_glosses(&self, query: &MatcherQuery) -> Vec<Gloss> {
        let isa = self.reference.isa();
        let predicates = feature_words(query.feature.as_deref());
        let predicates =
            predicates.filter_map(|name| isa.predicates.iter().find(|it| it.name.eq_ignore_ascii_case(name)));
        let predicates = predicates.map(|predicate| {
            let features = predicate.condition.features().into_iter().map(|(feature, _)| &isa.features[feature].name);
            let links = sorted(features).into_iter().map(|name| self.urls.link(name, Urls::feature)).collect();
            Gloss { name: predicate.name.clone(), text: predicate.condition.in_words(isa), links }
        });
        let classes = words(query.operand_class.as_deref()).flat_map(|name| self.reference.find_class(name));
        let classes = classes.map(|class| &isa.classes[class]).filter(|class| !class.is_token).map(|class| Gloss {
            name: class.name.clone(),
            text: if class.is_optional { "an optional operand" } else { "an operand" }.to_owned(),
            links: vec![Link::new("what it takes", self.urls.operand(&class.name))],
        });
        self.mnemonic_gloss(query).into_iter().chain(predicates).chain(classes).collect()
    }

    /// A mnemonic's first rows, those of one GPU before the rest.
    pub fn rows_of(&self, mnemonic: MnemonicId, gpu: GpuId, paging: Paging) -> List<MatcherEntry> {
        let isa = self.reference.isa();
        let mut rows: Vec<&MatcherRow> = isa.rows_of(mnemonic).collect();
        rows.sort_by_key(|row| !isa.gpus_of(&isa.records[row.record]).contains(gpu));
        paging.of(rows).map(|row| self.matcher_entry(row))
    }

    fn matcher_entry(&self, row: &MatcherRow) -> MatcherEntry {
        let isa = self.reference.isa();
        let page =
            [row.mnemonic, isa.records[row.record].mnemonic].into_iter().find(|&it| !isa.gpus_with(it).is_empty());
        let record = self.named(Isa::Amdgpu, &self.catalog.origins().of(row.record).name);
        MatcherEntry {
            mnemonic: isa.name(row.mnemonic).to_owned(),
            url: page.map(|mnemonic| self.urls.instruction(isa.name(mnemonic))),
            record: record.name,
            record_url: record.url,
            converter: isa.words[row.converter].clone(),
            features: isa.requirements[row.requirement].0.iter().map(|&id| isa.predicates[id].name.clone()).collect(),
            operand_classes: isa.signatures[row.signature].0.iter().map(|&id| isa.classes[id].name.clone()).collect(),
            table: match row.table {
                MatchTable::Default => "default",
                MatchTable::Vop3 => "VOP3",
                MatchTable::Sdwa => "SDWA",
                MatchTable::Sdwa9 => "SDWA9",
                MatchTable::Dpp => "DPP",
                MatchTable::Vop3Dpp => "VOP3 DPP",
            },
        }
    }
}
