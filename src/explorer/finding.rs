//! The one box: works out what was typed, and finds the pages for it.

use std::collections::BTreeSet;

use isadex::atlas::merge;
use isadex::catalog::ptx::is_ptx_target;
use isadex::catalog::{GpuId, MnemonicId};
use serde::Serialize;
use utoipa::ToSchema;

use super::crossref::ptx::PtxQuery;
use super::instructions::{InstructionFilters, Opcode};
use super::plain_words::GpuWords;
use super::typed_code::TypedCode;
use super::{Explorer, List, Paging, Result};
use crate::search::{Hit, Request};
use crate::store::Filter;
use crate::urls::{self, Urls};

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Found {
    #[serde(flatten)]
    #[schema(inline)]
    pub hits: List<Hit>,
    /// The one page that was plainly meant, if there is one. The box goes straight there.
    pub direct: Option<String>,
    /// The GPU or PTX target that the results are narrowed to.
    pub gpu: Option<String>,
    /// Why a filter could not be applied, or found nothing.
    pub notes: Vec<String>,
    #[serde(skip)]
    pub code: Option<TypedCode>,
}

impl From<List<Hit>> for Found {
    fn from(hits: List<Hit>) -> Self {
        Self { hits, direct: None, gpu: None, notes: Vec::new(), code: None }
    }
}

/// How many matches on other GPUs are followed to what replaces them.
const MOST_FOLLOWED: usize = 40;

/// Takes the `key:value` words out of a query. A value may be quoted, or follow a space.
fn split_filters(query: &str) -> (String, InstructionFilters) {
    let (mut text, mut filters) = (Vec::new(), InstructionFilters::default());
    let mut words = query.split_whitespace();
    while let Some(word) = words.next() {
        let (key, value) = word.split_once([':', '=']).unwrap_or_default();
        let filter = match key.to_lowercase().as_str() {
            "gpu" | "arch" => &mut filters.gpu,
            "format" | "encoding" => &mut filters.format,
            "opcode" | "op" => &mut filters.opcode,
            "operand" | "operand_class" => &mut filters.operand_class,
            "role" => &mut filters.role,
            "feature" => &mut filters.feature,
            _ => {
                text.push(word);
                continue;
            }
        };
        let mut value = if value.is_empty() { words.next().unwrap_or_default() } else { value }.to_owned();
        while value.matches(['"', '\'']).count() == 1
            && value.starts_with(['"', '\''])
            && words.clone().any(|word| word.ends_with(['"', '\'']))
        {
            value.extend([" ", words.next().unwrap_or_default()]);
        }
        *filter = Some(bare(&value).to_owned()).filter(|value| !value.is_empty());
    }
    (text.join(" "), filters)
}

/// Without the quotes, brackets and stops that come along when a name is copied.
pub(super) fn bare(text: &str) -> &str {
    text.trim_matches(|c: char| !c.is_alphanumeric() && c != '_')
}

pub(super) fn hit(kind: &str, name: impl Into<String>, url: String, summary: impl Into<String>) -> Hit {
    Hit { kind: kind.to_owned(), name: name.into(), url, summary: summary.into() }
}

impl Explorer {
    pub async fn find(&self, query: &str, gpu: Option<GpuId>, paging: Paging) -> Result<Found> {
        let opening =
            |code, hits: Vec<Hit>| Found { direct: Some(hits[0].url.clone()), code, ..paging.of(hits).into() };
        if let Some(hit) = self.filtered_page(query.trim()).or_else(|| self.as_value(query, gpu)) {
            return Ok(opening(None, vec![hit]));
        }
        // Before the filters, since a line of assembly can say `format:[BUF_FMT_8_UNORM]`.
        let plain = self.reference.gpu_words(query);
        let named = plain.gpus.last().filter(|_| !plain.may_be_code);
        let on_named = named.and_then(|&named| self.as_code(&plain.rest, Some(named)));
        if let Some((code, hits)) = on_named.or_else(|| self.as_code(query.trim(), gpu)) {
            return Ok(opening(Some(code), hits));
        }
        if let ([from, to], "") = (&plain.gpus[..], plain.rest.as_str()) {
            let (from, to) = (self.reference.gpu_name(*from), self.reference.gpu_name(*to));
            let about = "What is added, removed, renamed and re-encoded.";
            return Ok(opening(None, vec![hit("diff", format!("{from} → {to}"), self.urls.diff(from, to), about)]));
        }
        match self.find_narrowed(query, plain, gpu, paging).await {
            Err(error) if error.kind != super::ErrorKind::Internal => {
                Ok(Found { notes: vec![error.with_hint()], ..paging.of([]).into() })
            }
            found => found,
        }
    }

    async fn find_narrowed(
        &self,
        query: &str,
        plain: GpuWords,
        chosen: Option<GpuId>,
        paging: Paging,
    ) -> Result<Found> {
        let (mut text, mut filters) = split_filters(query);
        // A GPU alone is a name to look up, even with the words that a driver prints after it.
        let is_printed = || text.to_lowercase().starts_with("amd ") && self.reference.find_gpu(&text).is_ok();
        let is_alone = filters == InstructionFilters::default() && (bare(&plain.rest).is_empty() || is_printed());
        let named = plain.gpus.last().map(|&gpu| self.reference.gpu_name(gpu).to_owned()).or(plain.doubtful);
        if named.is_some() && filters.gpu.is_none() && !is_alone {
            (text, filters) = split_filters(&plain.rest);
            filters.gpu = named;
            text = if ["instructions", "isa"].contains(&text.to_lowercase().as_str()) { String::new() } else { text };
        }
        let text = self.reference.take_opcode(&text, &mut filters);
        let named = self.reference.find_optional_gpu(filters.gpu.take().as_deref())?;
        let is_unfiltered = filters == InstructionFilters::default();
        let (gpu, found) = match named {
            None if is_unfiltered => {
                let for_nvidia = self.find_on_ptx_target(&text, paging).await?;
                return for_nvidia.map_or_else(|| self.find_words(&text, chosen, false, paging), Ok);
            }
            Some(_) if is_unfiltered && !bare(&text).is_empty() => {
                (named, self.find_words(&text, named, true, paging)?)
            }
            _ => (named.or(chosen), self.find_filtered(&text, filters, named.or(chosen), paging).await?),
        };
        Ok(Found { gpu: gpu.map(|gpu| self.reference.gpu_name(gpu).to_owned()), ..found })
    }

    /// For words beside an SM target or one of NVIDIA's products.
    async fn find_on_ptx_target(&self, text: &str, paging: Paging) -> Result<Option<Found>> {
        // A product with a shorter name, such as the A16, could be a modifier or a register.
        let is_target = |word: &&str| word.len() > 3 && !word.to_lowercase().contains("ptx") && is_ptx_target(word);
        let (targets, words): (Vec<_>, Vec<_>) = text.split_whitespace().partition(is_target);
        let (Some(&target), false) = (targets.last(), words.is_empty() || text.contains('.')) else { return Ok(None) };
        let names = self.ptx_names(&PtxQuery { sm: Some(target.to_owned()), ..PtxQuery::default() }).await?;
        let among = Vec::from_iter(names.iter().map(|row| Urls::ROOT.ptx(&row.mnemonic)));
        let request = Request { text: &words.join(" "), among: Some(&among), ..Request::default() };
        // The words may be the rest of the product's name.
        if self.cross_references(text).iter().any(|hit| hit.kind == "ptx target") {
            return Ok(None);
        }
        let (total, items) = self.index.search(&request, paging.offset() as usize, paging.limit() as usize)?;
        let hits = List { total, items }.map(|it| self.linked(Hit { url: urls::with(&it.url, "sm", target), ..it }));
        Ok(Some(Found { gpu: Some(target.to_owned()), ..hits.into() }))
    }

    pub(super) fn instruction_hit(&self, mnemonic: MnemonicId, gpu: Option<GpuId>) -> Hit {
        let name = self.reference.isa().name(mnemonic);
        let url = self.urls.instruction_on(name, gpu.map(|gpu| self.reference.gpu_name(gpu)));
        let summary =
            match gpu.and_then(|gpu| Some((self.reference.gpu_name(gpu), self.reference.instead(mnemonic, gpu)?))) {
                Some((gpu, it)) if it.is_lacking => format!("Not on {gpu}. {}", it.advice()),
                Some((_, it)) => it.advice(),
                None => self.reference.summary(mnemonic, gpu),
            };
        hit("instruction", name, url, summary)
    }

    /// The page that the whole text names, by the rules that addresses and commands use.
    fn as_name(&self, name: &str, gpu: Option<GpuId>) -> Option<Hit> {
        let reference = &self.reference;
        if let Some(mnemonic) = reference.resolve(name, gpu) {
            // A record is on some GPUs only, and its page should open on one of them.
            let record = reference.record_named(name).filter(|_| name != reference.isa().name(mnemonic));
            let gpus = record.map(|id| reference.isa().gpus_of(&reference.isa().records[id]));
            let gpus = gpus.filter(|gpus| !gpu.is_some_and(|gpu| gpus.contains(gpu)));
            return Some(self.instruction_hit(mnemonic, gpus.and_then(|gpus| reference.typical(gpus)).or(gpu)));
        }
        // Before the record of the same name.
        if let Some(class) = reference.isa().classes.find(|class| class.name == name && !class.is_token)
            && let Some(description) = reference.describe_class(class, None)
        {
            return Some(self.on_gpu(hit("operand", name, self.urls.operand(name), &description.about), gpu));
        }
        let named = reference.isa().resolve_gpu(name)?;
        let name = reference.gpu_name(named);
        Some(hit("gpu", name, self.urls.gpu(name), super::documents::gpu_summary(&reference.isa().gpus[named])))
    }

    /// Gives a hit the chosen GPU, and that GPU's meaning of the name.
    fn on_gpu(&self, found: Hit, gpu: Option<GpuId>) -> Hit {
        let Some(gpu) = gpu else { return found };
        let found = Hit { summary: self.builtin_summary(&found.name, Some(gpu)).unwrap_or(found.summary), ..found };
        match self.reference.isa().mnemonic_named(&found.name).filter(|_| found.kind == "instruction") {
            Some(mnemonic) => self.instruction_hit(mnemonic, Some(gpu)),
            None => Hit { url: self.urls.on_gpu(&found.url, Some(self.reference.gpu_name(gpu))), ..found },
        }
    }

    /// What `gpu` has in place of those of some instructions that it lacks.
    fn replacement_hits<'a>(&self, names: impl Iterator<Item = &'a str>, gpu: Option<GpuId>) -> Vec<Hit> {
        let insteads =
            names.filter_map(|name| self.reference.instead(self.reference.isa().mnemonic_named(name)?, gpu?));
        let mut seen = BTreeSet::new();
        let new = insteads.flat_map(|it| it.instructions).filter(|&id| seen.insert(id));
        new.map(|id| self.instruction_hit(id, gpu)).collect()
    }

    /// For words that match only on other GPUs, where a looser reading would find something unrelated.
    fn find_in_place_of(&self, request: &Request, gpu: Option<GpuId>, paging: Paging) -> Result<Option<Found>> {
        let strict = Request { is_strict: true, ..*request };
        let is_instruction = |found: &Hit| found.kind == "instruction";
        if self.index.search(&strict, 0, 3)?.1.iter().any(is_instruction) {
            return Ok(None);
        }
        let (_, elsewhere) = self.index.search(&Request { gpu: None, ..strict }, 0, MOST_FOLLOWED)?;
        let lacks = |found: &&Hit| {
            let named = self.reference.isa().mnemonic_named(&found.name).filter(|_| is_instruction(found));
            named.zip(gpu).is_some_and(|(id, gpu)| !self.reference.has(gpu, id))
        };
        let (Some(first), Some(name)) = (elsewhere.first().filter(lacks), request.gpu) else { return Ok(None) };
        let hits = self.replacement_hits(elsewhere.iter().map(|it| it.name.as_str()), gpu);
        let outcome = if hits.is_empty() { "Nothing there is known to replace them" } else { "These take their place" };
        let note = format!("{name} lacks the instructions that match, such as `{}`. {outcome}.", first.name);
        Ok(Some(Found { notes: vec![note], ..paging.of(hits).into() }))
    }

    fn find_words(&self, text: &str, gpu: Option<GpuId>, only_on_gpu: bool, paging: Paging) -> Result<Found> {
        let name = bare(text);
        let named = self.as_name(name, gpu);
        let typed = text.trim_matches(['"', '\'', '`', '(', ')', ';', ',']);
        let referred = self.construct_hits(typed.trim(), gpu).unwrap_or_else(|| self.cross_references(typed));
        // A short word such as `exp` is a name, but may as well be the start of a search. A class is a record too.
        let direct = named.as_ref().filter(|hit| name.contains('_') || hit.kind == "gpu" && name.len() > 4);
        let direct = direct.filter(|hit| referred.is_empty() || hit.kind == "instruction");
        let direct = direct.or(referred.first().filter(|_| name.starts_with("__") || name.starts_with("llvm.")));
        let direct = direct.map(|hit| self.urls.on_gpu(&hit.url, gpu.map(|gpu| self.reference.gpu_name(gpu))));

        let mut exact: Vec<Hit> =
            named.into_iter().chain(referred.into_iter().map(|hit| self.on_gpu(hit, gpu))).collect();
        if exact.is_empty() && only_on_gpu {
            let names = text.split_whitespace().map(bare).filter(|word| word.contains('_'));
            exact.extend(names.take(1).filter_map(|name| self.as_name(name, gpu)));
        }
        let replacements = self.replacement_hits(exact.iter().take(1).map(|it| it.name.as_str()), gpu);
        let at = if only_on_gpu { 0 } else { exact.len().min(1) };
        exact.splice(at..at, replacements);
        let except: Vec<_> = exact.iter().flat_map(|hit| self.urls.as_indexed(&hit.url)).collect();
        let gpu_name = gpu.map(|gpu| self.reference.gpu_name(gpu));
        let request = Request { text, gpu: gpu_name, only_on_gpu, except: &except, ..Request::default() };
        if only_on_gpu
            && exact.is_empty()
            && let Some(found) = self.find_in_place_of(&request, gpu, paging)?
        {
            return Ok(found);
        }
        let mut hits = paging.of(exact.iter().cloned());
        let offset = (paging.offset() as usize).saturating_sub(exact.len());
        let (total, rest) = self.index.search(&request, offset, paging.limit() as usize - hits.items.len())?;
        hits.items.extend(rest.into_iter().map(|found| self.on_gpu(self.linked(found), gpu)));
        hits.total += total;
        Ok(Found { direct, ..hits.into() })
    }

    async fn find_filtered(
        &self,
        text: &str,
        filters: InstructionFilters,
        gpu: Option<GpuId>,
        paging: Paging,
    ) -> Result<Found> {
        let gpu_name = gpu.map(|gpu| self.reference.gpu_name(gpu).to_owned());
        let filter = self.reference.filter(&InstructionFilters { gpu: gpu_name, ..filters })?;
        let (isa, members) = (self.reference.isa(), self.store.instructions(&filter).await?);
        if bare(text).is_empty() {
            return Ok(paging.of(members).map(|id| self.filtered_hit(id, &filter)).into());
        }
        let among = Vec::from_iter(members.into_iter().map(|id| Urls::ROOT.instruction(isa.name(id))));
        let request = Request { text, among: Some(&among), ..Request::default() };
        let (total, items) = self.index.search(&request, paging.offset() as usize, paging.limit() as usize)?;
        let items = items.iter().filter_map(|it| isa.mnemonic_named(&it.name)).map(|id| self.filtered_hit(id, &filter));
        Ok(List { total, items: items.collect() }.into())
    }

    /// Says where an instruction has the opcode that was asked for.
    fn filtered_hit(&self, mnemonic: MnemonicId, filter: &Filter) -> Hit {
        let mut found = self.instruction_hit(mnemonic, filter.gpu);
        let places = self.reference.places(mnemonic).filter(|(place, gpus)| {
            filter.opcode.is_some_and(|opcode| place.opcode.map(u32::from) == Some(opcode))
                && (filter.formats.is_empty() || filter.formats.contains(&place.format))
                && filter.gpu.is_none_or(|gpu| gpus.contains(gpu))
        });
        let places = merge(places).into_iter().map(|(place, gpus)| match filter.gpu {
            Some(_) => format!("`{}`. ", Opcode::from(place)),
            None => format!("`{}` on {}. ", Opcode::from(place), self.reference.isa().gpu_ranges(gpus)),
        });
        found.summary.insert_str(0, &places.collect::<String>());
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn filters_are_taken_out_however_they_are_written() {
        let (text, filters) = split_filters("add GPU:\"RX 7900 XTX\" format: vop3 (f32) op=0x4d, offset:4 feature:");
        assert_eq!(text, "add (f32) offset:4");
        let expected = InstructionFilters {
            gpu: Some("RX 7900 XTX".into()),
            format: Some("vop3".into()),
            opcode: Some("0x4d".into()),
            ..InstructionFilters::default()
        };
        assert_eq!(filters, expected);
    }
}
