//! Assembly or hex in the box: a link to the workbench, then the instruction's own page.

use isadex::amdgpu::syntax::hex::as_bytes;
use isadex::catalog::{GpuId, GpuSet};
use isadex::input;

use super::Explorer;
use super::editing::Side;
use super::finding::hit;
use crate::search::Hit;
use isadex::atlas::merge;

/// `v1`, `s[0:3]`, `vmcnt(0)`: what an operand has and a phrase does not.
fn looks_like_operands(text: &str) -> bool {
    let is_register =
        |word: &str| word.strip_prefix(['v', 's', 'a']).is_some_and(|number| number.parse::<u8>().is_ok());
    text.contains([',', '[', '(']) || text.split_whitespace().any(is_register)
}

/// The paste reader finds code among other words, but in the box `mfma 16 16 16 16` is a phrase.
fn looks_like_hex(text: &str) -> bool {
    let words = || {
        text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
            .map(|word| word.trim_start_matches(['0', 'x', 'X']))
    };
    let is_hex = |word: &str| word.chars().all(|c| c.is_ascii_hexdigit());
    let has_dword = text.split(|c: char| !c.is_ascii_hexdigit()).any(|run| run.len() >= 8);
    text.contains(|c: char| c.is_ascii_digit()) && (has_dword || words().all(is_hex))
}

/// Whether a query may be a piece of its user's code, even one that is wrong or for another ISA.
pub(crate) fn may_be_code(text: &str) -> bool {
    let follows_a_name =
        text.trim().split_once(char::is_whitespace).is_some_and(|(first, _)| first.contains(['_', '.']));
    follows_a_name || looks_like_operands(text) || looks_like_hex(text)
}

/// A query that is assembly or hex.
#[derive(Debug)]
pub(crate) struct TypedCode {
    pub side: Side,
    pub text: String,
    pub gpu: Option<String>,
}

impl Explorer {
    fn typed(&self, side: Side, text: &str, gpu: Option<GpuId>) -> (TypedCode, String) {
        let gpu = gpu.map(|gpu| self.reference.gpu_name(gpu));
        let url = self.urls.typed_code(gpu, side.name(), text);
        (TypedCode { side, text: text.to_owned(), gpu: gpu.map(str::to_owned) }, url)
    }

    pub(super) fn as_code(&self, text: &str, gpu: Option<GpuId>) -> Option<(TypedCode, Vec<Hit>)> {
        self.as_assembly(text.trim_matches(['`', '"', '\'']), gpu).or_else(|| self.as_hex(text, gpu))
    }

    /// The chosen GPU, or else one of each architecture, the likeliest first.
    fn gpus_to_try(&self, among: GpuSet, chosen: Option<GpuId>) -> Vec<GpuId> {
        let reference = &self.reference;
        let each = reference
            .architectures()
            .iter()
            .rev()
            .filter_map(|it| reference.typical(among & it.gpus.iter().copied().collect()));
        let likeliest = reference.typical(among);
        chosen.map_or_else(
            || likeliest.into_iter().chain(each.filter(|&gpu| Some(gpu) != likeliest)).collect(),
            |gpu| vec![gpu],
        )
    }

    fn as_assembly(&self, line: &str, chosen: Option<GpuId>) -> Option<(TypedCode, Vec<Hit>)> {
        let reference = &self.reference;
        let (name, operands) = line.split_once(char::is_whitespace)?;
        let mnemonic = reference.resolve(name, chosen)?;
        let gpus = self.gpus_to_try(reference.isa().gpus_with(mnemonic), chosen);
        let encoded = gpus.iter().find_map(|&gpu| Some((gpu, reference.targets.usual(gpu, None).try_encode(line)?)));
        let (gpu, summary) = match encoded {
            Some((gpu, encoded)) => (gpu, format!("`{}` on {}", as_bytes(encoded.bytes()), reference.gpu_name(gpu))),
            None if looks_like_operands(operands) => {
                let gpu = *gpus.first()?;
                (gpu, reference.targets.usual(gpu, None).encode(line).err()?.message().to_owned())
            }
            None => return None,
        };
        let (typed, url) = self.typed(Side::Asm, line, Some(gpu));
        Some((typed, vec![hit("assembly", line, url, summary), self.instruction_hit(mnemonic, Some(gpu))]))
    }

    fn as_hex(&self, text: &str, chosen: Option<GpuId>) -> Option<(TypedCode, Vec<Hit>)> {
        let (reference, isa) = (&self.reference, self.reference.isa());
        let code =
            input::read_text(text, None).ok().filter(|code| looks_like_hex(text) && code.bytes.len() >= 4)?.bytes;
        let readings = self.gpus_to_try(reference.gpus_where(|_| true), chosen).into_iter().filter_map(|gpu| {
            let target = reference.targets.usual(gpu, None);
            let decoded = target.decode(&code);
            Some(((decoded.to_string(), isa.mnemonic_named(decoded.mnemonic()?)?), GpuSet::from_iter([gpu])))
        });
        let mut readings = merge(readings);
        readings.sort_by_key(|(_, gpus)| std::cmp::Reverse(gpus.len()));

        let (typed, url) = self.typed(Side::Hex, text, chosen);
        let Some(((first, _), gpus)) = readings.first() else {
            return Some((
                typed,
                vec![hit("hex", text, url, "It starts with no valid instruction. The workbench says why.")],
            ));
        };
        let others = if readings.len() > 1 { "; other GPUs read it otherwise" } else { "" };
        let on = reference.typical(*gpus).map(|gpu| reference.gpu_name(gpu))?;
        let mut hits = vec![hit("hex", first, url, format!("As {on} reads it{others}"))];
        for ((_, mnemonic), gpus) in &readings {
            if hits.iter().all(|hit| hit.name != isa.name(*mnemonic) || hit.kind == "hex") {
                hits.push(self.instruction_hit(*mnemonic, reference.typical(*gpus)));
            }
        }
        Some((typed, hits))
    }
}
