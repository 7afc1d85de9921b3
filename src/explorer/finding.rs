//! The one box: works out what was typed, and finds the pages for it.

use isadex::catalog::{GpuId, MnemonicId};
use serde::Serialize;
use utoipa::ToSchema;

use super::instructions::{InstructionFilters, parse_opcode};
use super::typed_code::TypedCode;
use super::{Explorer, List, Paging, Result};
use crate::search::{Hit, Request};
use crate::store::Filter;
use crate::urls::Urls;

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Found {
    #[serde(flatten)]
    #[schema(inline)]
    pub hits: List<Hit>,
    /// The one page that was plainly meant, if there is one. The box goes straight there.
    pub direct: Option<String>,
    /// Why a filter could not be applied.
    pub notes: Vec<String>,
    #[serde(skip)]
    pub code: Option<TypedCode>,
}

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
fn bare(text: &str) -> &str {
    text.trim_matches(|c: char| !c.is_alphanumeric() && c != '_')
}

pub(super) fn hit(kind: &str, name: impl Into<String>, url: String, summary: impl Into<String>) -> Hit {
    Hit { kind: kind.to_owned(), name: name.into(), url, summary: summary.into() }
}

impl Explorer {
    pub async fn find(&self, query: &str, gpu: Option<GpuId>, paging: Paging) -> Result<Found> {
        // Before the filters, since a line of assembly can say `format:[BUF_FMT_8_UNORM]`.
        let references = self.filtered_page(query.trim()).map(|hit| (None, vec![hit]));
        if let Some((code, hits)) =
            references.or_else(|| self.as_code(query.trim(), gpu).map(|(code, hits)| (Some(code), hits)))
        {
            return Ok(Found { direct: Some(hits[0].url.clone()), hits: paging.of(hits), notes: Vec::new(), code });
        }
        let (mut text, mut filters) = split_filters(query);
        if filters.opcode.is_none() && text.to_lowercase().starts_with("0x") && parse_opcode(&text).is_ok() {
            filters.opcode = Some(std::mem::take(&mut text));
        }
        let found = if filters == InstructionFilters::default() {
            self.find_words(&text, gpu, paging)
        } else {
            self.find_filtered(&text, filters, gpu, paging).await
        };
        match found {
            Err(error) if error.kind != super::ErrorKind::Internal => {
                Ok(Found { hits: paging.of([]), direct: None, notes: vec![error.with_hint()], code: None })
            }
            found => found,
        }
    }

    pub(super) fn instruction_hit(&self, mnemonic: MnemonicId, gpu: Option<GpuId>) -> Hit {
        let name = self.reference.isa().name(mnemonic);
        let url = self.urls.instruction_on(name, gpu.map(|gpu| self.reference.gpu_name(gpu)));
        hit("instruction", name, url, self.reference.summary(mnemonic, gpu))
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

    fn find_words(&self, text: &str, gpu: Option<GpuId>, paging: Paging) -> Result<Found> {
        let name = bare(text);
        let named = self.as_name(name, gpu);
        let typed = text.trim_matches(['"', '\'', '`', '(', ')', ';', ',']);
        let referred = self.construct_hits(typed.trim(), gpu).unwrap_or_else(|| self.cross_references(typed));
        // A short word such as `exp` is a name, but may as well be the start of a search. A class is a record too.
        let direct = named.as_ref().filter(|hit| name.contains('_') || hit.kind == "gpu" && name.len() > 4);
        let direct = direct.filter(|hit| referred.is_empty() || hit.kind == "instruction");
        let direct = direct.or(referred.first().filter(|_| name.starts_with("__") || name.starts_with("llvm.")));
        let direct = direct.map(|hit| hit.url.clone());

        let exact: Vec<Hit> = named.into_iter().chain(referred.into_iter().map(|hit| self.on_gpu(hit, gpu))).collect();
        let except: Vec<_> = exact.iter().flat_map(|hit| self.urls.as_indexed(&hit.url)).collect();
        let request =
            Request { text, gpu: gpu.map(|gpu| self.reference.gpu_name(gpu)), except: &except, ..Request::default() };
        let mut hits = paging.of(exact.iter().cloned());
        let offset = (paging.offset() as usize).saturating_sub(exact.len());
        let (total, rest) = self.index.search(&request, offset, paging.limit() as usize - hits.items.len())?;
        hits.items.extend(rest.into_iter().map(|found| self.on_gpu(self.linked(found), gpu)));
        hits.total += total;
        Ok(Found { hits, direct, notes: Vec::new(), code: None })
    }

    async fn find_filtered(
        &self,
        text: &str,
        filters: InstructionFilters,
        gpu: Option<GpuId>,
        paging: Paging,
    ) -> Result<Found> {
        let mut filter = self.reference.filter(&filters)?;
        if let (None, Some(gpu)) = (filter.gpu, gpu) {
            filter = self
                .reference
                .filter(&InstructionFilters { gpu: Some(self.reference.gpu_name(gpu).to_owned()), ..filters })?;
        }

        let hits = if bare(text).is_empty() {
            paging.of(self.store.instructions(&filter).await?).map(|id| self.instruction_hit(id, filter.gpu))
        } else {
            // The index knows each GPU's instructions, and a list of that many addresses is slow to look up.
            let alone = filter.gpu.filter(|_| filter == Filter { gpu: filter.gpu, ..Filter::default() });
            let members = if alone.is_some() { None } else { Some(self.store.instructions(&filter).await?) };
            let address = |id| Urls::ROOT.instruction(self.reference.isa().name(id));
            let among = members.map(|members| Vec::from_iter(members.into_iter().map(address)));
            let gpu = alone.map(|gpu| self.reference.gpu_name(gpu));
            let request = Request { text, gpu, only_on_gpu: true, among: among.as_deref(), except: &[] };
            let (total, items) = self.index.search(&request, paging.offset() as usize, paging.limit() as usize)?;
            List { total, items }.map(|found| self.on_gpu(self.linked(found), filter.gpu))
        };
        Ok(Found { hits, direct: None, notes: Vec::new(), code: None })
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
