//! A value in the box: `trapsts 0x100`, `SQ_WAVE_MODE = 000003f0 on MI300X`, or a register's name alone.

use isadex::catalog::GpuId;
use isadex::catalog::values::ValueKind;

use super::{Reading, numbers};
use crate::explorer::Explorer;
use crate::explorer::finding::hit;
use crate::search::Hit;

/// Alone, these and the immediates' names are more likely to mean instructions.
const SEARCHED_FOR: [&str; 4] = ["mode", "status", "buffer", "sampler"];

impl Explorer {
    pub(in crate::explorer) fn as_value(&self, query: &str, chosen: Option<GpuId>) -> Option<Hit> {
        let (reference, isa) = (&self.reference, self.reference.isa());
        let query = query.replace(['=', ':'], " ");
        let words = Vec::from_iter(numbers::words(&query));
        let (at, kind) = words.iter().enumerate().find_map(|(at, word)| Some((at, ValueKind::named(word)?)))?;
        // `s_waitcnt 0` is assembly.
        if reference.resolve(words[at], None).is_some() {
            return None;
        }
        let is_filler = |word: &&&str| ["on", "for", "gpu", "descriptor", "register"].contains(&&*word.to_lowercase());
        let after = Vec::from_iter(words[at + 1..].iter().filter(|word| !is_filler(word)).copied());
        // A GPU's name may come before the numbers too, and one such as `RX 7900 XTX` has a number in it.
        let start = usize::from(after.first().is_some_and(|word| !numbers::is_number(word)));
        let end = start + after[start..].iter().take_while(|word| numbers::is_number(word)).count();
        let others = words[..at].iter().filter(|word| !is_filler(word)).chain(&after[..start]).chain(&after[end..]);
        let (others, number) = (Vec::from_iter(others.copied()).join(" "), after[start..end].join(" "));
        let gpu = if others.is_empty() { chosen } else { Some(isa.resolve_gpu(&others)?) };
        let url = self.urls.value(gpu.map(|gpu| reference.gpu_name(gpu)), kind.name, &number);

        if number.is_empty() {
            let is_word = kind.is_immediate() || SEARCHED_FOR.contains(&&*words[at].to_lowercase());
            return (!is_word).then(|| hit("value", kind.name, url, kind.about));
        }
        let summary = match (Reading::new(kind, &number), gpu) {
            (Err(_), _) if !number.to_lowercase().starts_with("0x") => return None,
            (Err(error), _) => error.message,
            (Ok(_), None) => "Its fields on each architecture".to_owned(),
            (Ok(reading), Some(gpu)) => reference
                .value(&reading, gpu)
                .map_or_else(|error| error.with_hint(), |value| format!("{} on {}", value.text, value.gpu)),
        };
        Some(hit("value", format!("{} {number}", kind.name), url, summary))
    }
}
