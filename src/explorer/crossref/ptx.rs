//! The list of PTX's names, and the page of a name or an opcode.

use isadex::catalog::ptx::{NO_ENCODING, WordKind};
use isadex::catalog::ptx_targets::TargetFacts;
use isadex::catalog::{GpuId, Isa};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::ptx_answer::{PtxAnswer, find_name, find_target, not_known};
use super::ptx_records::{PtxRecords, fixed_words};
use super::{fragments, ptx_text, sorted};
use crate::explorer::{Error, Explorer, Link, Paging, Result, quoted};
use crate::ptx::{self, Name, Opcode, Target};
use crate::store::crossref::FormFilter;
use crate::urls::Urls;

#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(crate) struct PtxQuery {
    /// Only what this target has, or the target of a product such as `H100`.
    #[param(example = "sm_90a")]
    pub sm: Option<String>,
    /// The same as `sm`, or an AMD GPU whose counterparts to give.
    pub gpu: Option<String>,
    /// Only opcodes with this type, such as `f16x2`.
    #[serde(rename = "type")]
    #[param(rename = "type")]
    pub value_type: Option<String>,
    /// Only opcodes with this modifier, such as `v4` or `global`.
    pub modifier: Option<String>,
    /// Only opcodes with each of these words. A name may be cut short.
    pub q: Option<String>,
    /// Only the forms that LLVM writes just so, placeholders included.
    pub opcode: Option<String>,
    /// Only one of an instruction's `operations`, such as `tcgen05.mma`.
    pub operation: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub(crate) struct PtxRow {
    pub isa: &'static str,
    pub mnemonic: String,
    pub summary: String,
    pub url: String,
    /// How many of LLVM's records pass the filters.
    pub records: usize,
    /// What its least demanding opcode that passes them needs.
    pub needs: String,
}

#[derive(Serialize, ToSchema)]
pub(crate) struct PtxInstruction {
    pub isa: &'static str,
    /// The opcode's first word.
    pub mnemonic: &'static str,
    #[serde(flatten)]
    pub answer: PtxAnswer,
    /// Always empty.
    pub aliases: Vec<String>,
    /// Always empty: PTX has no binary encoding.
    pub encodings: Vec<String>,
    /// This and the next three are of the name, whatever else was asked.
    pub types: Vec<&'static str>,
    /// Types that hold several values in one register: `f16x2`.
    pub packed_types: Vec<&'static str>,
    /// `v2`, `v4`, `v8`.
    pub vectors: Vec<&'static str>,
    /// The other words of its opcodes.
    pub modifiers: Vec<&'static str>,
    /// Each word that can be added, with the page of the longer opcode.
    pub further_words: Vec<Link>,
    pub operations: Vec<PtxOperation>,
    #[serde(flatten)]
    pub llvm: PtxRecords,
}

/// One of the instructions that share a name, such as `tcgen05.mma`.
#[derive(Serialize, ToSchema)]
pub(crate) struct PtxOperation {
    pub name: &'static str,
    pub url: String,
    /// Model-written.
    pub summary: String,
}

/// The answer when a PTX target is given for an AMD GPU.
pub(crate) fn not_an_amd_gpu(urls: Urls, name: &str) -> Error {
    let target = TargetFacts::of_product(name).map(|facts| urls.link(facts.name, Urls::ptx_target));
    let list = urls.ptx_names("", "");
    Error::bad_request(format!("{} is not an AMD GPU. {NO_ENCODING} Its instructions are at {list}.", quoted(name)))
        .suggesting(target)
}

impl PtxQuery {
    fn type_and_modifier(&self) -> Vec<String> {
        self.value_type.iter().chain(&self.modifier).flat_map(|typed| fragments(Some(typed))).collect()
    }

    /// The words that an opcode of `name` must have after it.
    fn words_after(&self, name: &Name) -> Vec<String> {
        let mut words = fragments(self.q.as_deref());
        words.retain(|word| !name.name.starts_with(word.as_str()) || name.word(word).is_some());
        [words, self.type_and_modifier()].concat()
    }

    /// Without a filter, the words are an opcode. With one, they are more words to filter by.
    fn opcode(&self, urls: Urls, typed: &str) -> Result<Opcode> {
        let (name, words) = find_name(urls, typed)?;
        let (filters, operation) = (self.words_after(name), self.operation.as_deref().map(str::to_lowercase));
        let opcode = if filters.is_empty() && operation.is_none() {
            let spelt = self.opcode.as_deref().and_then(|spelling| name.read(&fixed_words(spelling)).ok());
            spelt.filter(|_| words.is_empty()).map_or_else(|| name.read(&words), Ok)
        } else {
            let words = Vec::from_iter(words.into_iter().chain(filters.iter().map(String::as_str)));
            name.having(operation.as_deref(), &words)
        };
        opcode.map_err(|problem| not_known(urls, name, problem))
    }
}

impl Explorer {
    fn ptx_target_and_gpu(&self, query: &PtxQuery) -> Result<(Option<Target>, Option<GpuId>)> {
        let gpu = query.gpu.as_deref().and_then(|name| self.reference.isa().resolve_gpu(name));
        let typed = query.sm.as_ref().or(query.gpu.as_ref().filter(|_| gpu.is_none()));
        Ok((typed.map(|typed| find_target(self.urls, typed)).transpose()?, gpu))
    }

    /// The names that have an opcode which passes the filters.
    pub async fn ptx_names(&self, query: &PtxQuery) -> Result<Vec<PtxRow>> {
        let (target, _) = self.ptx_target_and_gpu(query)?;
        let filter = FormFilter {
            words: query.type_and_modifier(),
            fragments: fragments(query.q.as_deref()),
            ..FormFilter::default()
        };
        let forms = self.ptx_forms(filter, target).await?;
        let counts = Vec::from_iter(
            forms.chunk_by(|a, b| a.0 == b.0).map(|alike| (&self.catalog.ptx().names[alike[0].0].name, alike.len())),
        );
        let rows = ptx::names().iter().filter_map(|name| {
            let words = query.words_after(name);
            let needs = name.needs_with(&Vec::from_iter(words.iter().map(String::as_str)))?;
            needs.admits(target).then(|| PtxRow {
                isa: Isa::Ptx.name(),
                mnemonic: name.name.to_owned(),
                summary: ptx_text::opcode_summary(name.name),
                url: self.urls.ptx(name.name),
                records: counts.iter().find(|it| it.0 == name.name).map_or(0, |it| it.1),
                needs: needs.text(),
            })
        });
        Ok(rows.collect())
    }

    pub async fn ptx_instruction(&self, typed: &str, query: &PtxQuery, paging: Paging) -> Result<PtxInstruction> {
        let (target, gpu) = self.ptx_target_and_gpu(query)?;
        let opcode = query.opcode(self.urls, typed)?;
        let answer = self.reference.ptx_answer(self.urls, &opcode, target, gpu);
        let of_kind = |kind| {
            let mut words =
                Vec::from_iter(opcode.name.words().iter().copied().filter(|word| WordKind::of(word) == kind));
            words.sort_by_cached_key(|word| ptx_text::natural_order(word));
            words
        };
        let mut further = opcode.longer(target);
        further.sort_by_cached_key(|(word, _)| ptx_text::natural_order(word));
        let operations = sorted(answer.syntax.iter().map(|it| it.operation).filter(|it| it.contains('.')));
        let operations = operations.into_iter().map(|name| PtxOperation {
            name,
            url: self.urls.ptx(name),
            summary: ptx_text::opcode_summary(name),
        });
        Ok(PtxInstruction {
            isa: Isa::Ptx.name(),
            mnemonic: opcode.name.name,
            aliases: Vec::new(),
            encodings: Vec::new(),
            types: of_kind(WordKind::Type),
            packed_types: of_kind(WordKind::PackedType),
            vectors: of_kind(WordKind::Vector),
            modifiers: of_kind(WordKind::Modifier),
            further_words: further.into_iter().map(|(word, longer)| Link::new(word, self.urls.ptx(&longer))).collect(),
            operations: operations.collect(),
            llvm: self.ptx_records(&opcode, target, query.opcode.as_deref(), paging).await?,
            answer,
        })
    }
}
