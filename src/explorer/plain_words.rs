//! Finds the GPUs, the opcode and the format among a query's plain words.

use std::ops::Range;

use isadex::catalog::GpuId;
use isadex::limits;

use super::finding::bare;
use super::instructions::{InstructionFilters, parse_opcode};
use super::{Reference, find_format};

/// `AMD Ryzen AI 9 HX PRO 370`
const MOST_WORDS_IN_A_NAME: usize = 7;
/// What ties a GPU to the rest of a query, and means nothing without it.
const LINKING_WORDS: [&str; 11] = ["on", "for", "in", "of", "to", "from", "and", "vs", "versus", "diff", "compare"];
/// After `ds` or `global`, such a number is likelier a width than an opcode.
const WIDTHS: [u32; 8] = [8, 16, 32, 64, 96, 128, 256, 512];

/// A query less the GPUs that it names.
pub(super) struct GpuWords {
    pub rest: String,
    /// In the order of the query.
    pub gpus: Vec<GpuId>,
    /// A word that is meant as a GPU, but names none or several.
    pub doubtful: Option<String>,
    /// Whether the words that named them could as well be an operand or a piece of hex.
    pub may_be_code: bool,
}

impl Reference {
    /// A generation, such as `gfx11`, stands for its first GPU.
    fn gpu_called(&self, name: &str) -> Option<GpuId> {
        let generation = name.to_lowercase().strip_prefix("gfx").and_then(|number| number.parse::<u8>().ok());
        let first = || self.isa().gpus.find(|gpu| Some(u32::from(gpu.generation)) == generation.map(u32::from));
        self.isa().resolve_gpu(name).or_else(first).or_else(|| self.gpu_of_series(name))
    }

    /// `RX 7900`, whose XT, XTX and GRE are all one GPU.
    fn gpu_of_series(&self, name: &str) -> Option<GpuId> {
        let series = format!(" {} ", Some(name).filter(|it| it.ends_with("00") || it.ends_with("50"))?.to_uppercase());
        let is_member = |product: &String| product.starts_with("Radeon RX") && product.contains(&series);
        let gpus = self.gpus_where(|gpu| self.isa().gpus[gpu].products().iter().any(is_member));
        gpus.iter().next().filter(|_| gpus.len() == 1)
    }

    fn is_doubtful_gpu(&self, word: &str) -> bool {
        let word = bare(word).to_lowercase();
        let is_number = |rest: &str| rest.len() > 2 && rest.chars().all(|c| c.is_ascii_hexdigit());
        let is_shared = || self.isa().may_be_in_gpu_name(&word) && !self.isa().gpus_sharing(&word).is_empty();
        word.strip_prefix("gfx").is_some_and(is_number) || word.len() > 3 && is_shared()
    }

    /// The longest name of a GPU that starts the words, and how many it takes.
    fn gpu_starting(&self, words: &[&str]) -> Option<(GpuId, usize)> {
        let possible = words.iter().take(MOST_WORDS_IN_A_NAME).take_while(|word| self.isa().may_be_in_gpu_name(word));
        // What follows a target id's colon counts as its settings.
        let most = possible.clone().position(|word| word.contains(':')).map_or(possible.count(), |last| last + 1);
        (1..=most).rev().filter(|&count| count == 1 || !are_hex(&words[..count])).find_map(|count| {
            let name = words[..count].join(" ");
            // Radeons have names such as 520 and 610, but so short a number is seldom meant as one.
            Some((self.gpu_called(Some(bare(&name)).filter(|name| name.len() > 3)?)?, count))
        })
    }

    pub(super) fn gpu_words(&self, query: &str) -> GpuWords {
        let words: Vec<&str> = query.split_whitespace().collect();
        let (mut at, mut gpus, mut taken) = (0, Vec::new(), Vec::<Range<usize>>::new());
        while at < words.len().min(limits::QUERY_WORDS) {
            let is_opcode = at > 0 && is_opcode_word(words[at - 1]);
            let Some((gpu, count)) = self.gpu_starting(&words[at..]).filter(|_| !is_opcode) else {
                at += 1;
                continue;
            };
            let is_linked = at > 0 && LINKING_WORDS.contains(&words[at - 1].to_lowercase().as_str());
            // Alone before a GPU, `and` is the instruction.
            let is_linked = is_linked && !(gpus.is_empty() && words[at - 1].eq_ignore_ascii_case("and"));
            gpus.extend((!gpus.contains(&gpu)).then_some(gpu));
            taken.push(at - usize::from(is_linked)..at + count);
            at += count;
        }
        let may_be_code = taken.iter().any(|range| {
            are_hex(&words[range.clone()]) || words[..range.start].last().is_some_and(|it| it.ends_with(','))
        });
        let mut first_words = words.iter().take(limits::QUERY_WORDS);
        let doubtful = first_words.find(|word| gpus.is_empty() && words.len() > 1 && self.is_doubtful_gpu(word));
        let doubtful = doubtful.map(|word| bare(word).to_owned());
        let rest = words.iter().enumerate().filter(|(at, _)| !taken.iter().any(|range| range.contains(at)));
        GpuWords { rest: rest.map(|(_, word)| *word).collect::<Vec<_>>().join(" "), gpus, doubtful, may_be_code }
    }

    /// Moves `opcode 55`, `0x37` or the number of `vop3p 77` into the filters, and with an opcode its format.
    pub(super) fn take_opcode(&self, text: &str, filters: &mut InstructionFilters) -> String {
        let mut words: Vec<&str> = text.split_whitespace().collect();
        let number = |word: &str| parse_opcode(bare(word)).ok();
        let format = |word: &str| find_format(self.urls, bare(word)).ok();
        let named = words.windows(2).position(|pair| is_opcode_word(pair[0]) && number(pair[1]).is_some());
        let in_hex = || words.iter().position(|it| bare(it).to_lowercase().starts_with("0x") && number(it).is_some());
        let after_format = || {
            let [name, value] = words[..] else { return None };
            let value = bare(value).parse().ok()?;
            let start = format!("{}_", name.to_lowercase());
            let is_width =
                WIDTHS.contains(&value) && self.instructions().any(|id| self.isa().name(id).starts_with(&start));
            format(name).filter(|_| !is_width).map(|_| 1..2)
        };
        let found = named.map(|at| at..at + 2).or_else(|| in_hex().map(|at| at..at + 1)).or_else(after_format);
        if let Some(range) = found.filter(|_| filters.opcode.is_none()) {
            filters.opcode = words.drain(range).next_back().map(|word| bare(word).to_owned());
        }
        if filters.opcode.is_some() {
            words.retain(|word| !["format", "encoding", "what", "is"].contains(&word.to_lowercase().as_str()));
            let at = words.iter().position(|word| filters.format.is_none() && format(word).is_some());
            filters.format = at.map(|at| bare(words.remove(at)).to_owned()).or(filters.format.take());
            words.retain(|word| !LINKING_WORDS[..4].contains(&word.to_lowercase().as_str()));
        }
        words.join(" ")
    }
}

fn are_hex(words: &[&str]) -> bool {
    words.iter().all(|word| bare(word).chars().all(|c| c.is_ascii_hexdigit()))
}

fn is_opcode_word(word: &str) -> bool {
    ["opcode", "op"].iter().any(|it| bare(word).eq_ignore_ascii_case(it))
}

#[cfg(test)]
mod tests {
    use isadex::catalog::Catalog;

    use super::*;

    #[test]
    fn gpus_are_taken_out_of_the_words_around_them() {
        let reference = Reference::new(Catalog::embedded());
        for (query, rest, gpus) in [
            ("atomic add MI300X", "atomic add", "gfx942"),
            ("AMD Radeon RX 7900 XTX dot product", "dot product", "gfx1100"),
            ("wmma on RDNA 3.5?", "wmma", "gfx1150"),
            ("max (gfx90a:xnack-) 16", "max 16", "gfx90a"),
            ("and navi31", "and", "gfx1100"),
            ("dot rx 7900", "dot", "gfx1100"),
            ("barrier gfx12", "barrier", "gfx1200"),
            ("gfx942 vs gfx950", "", "gfx942 gfx950"),
            ("vop3 opcode 520", "vop3 opcode 520", ""),
            ("gfx9-insts shift left 64", "gfx9-insts shift left 64", ""),
        ] {
            let found = reference.gpu_words(query);
            let names = Vec::from_iter(found.gpus.iter().map(|&gpu| reference.gpu_name(gpu)));
            assert_eq!((found.rest.as_str(), names.join(" ").as_str()), (rest, gpus), "{query}");
        }
    }

    #[test]
    fn no_part_of_an_instruction_s_name_is_taken_for_a_gpu() {
        let reference = Reference::new(Catalog::embedded());
        for name in reference.instructions().map(|id| reference.isa().name(id).replace('_', " ")) {
            assert_eq!(reference.gpu_words(&name).rest, name);
        }
    }
}
