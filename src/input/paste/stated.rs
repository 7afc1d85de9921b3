//! What a paste says about its own code: the GPU and the wave size.

use memchr::memmem;

use super::line::Line;

/// No paste means more, and each is looked up.
const MOST_GPUS: usize = 16;

/// The GPUs and wave sizes that a text names, each once.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stated {
    /// In lower case, and not checked: `gfx1030`, `gfx11`, `mi300`.
    pub gpus: Vec<String>,
    pub waves: Vec<u8>,
}

impl Stated {
    /// `lines` are those of `text` that may have code.
    pub(super) fn read(text: &str, lines: &[Line]) -> Self {
        let (text, mut stated) = (text.to_ascii_lowercase(), Self::default());
        let is_letter = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let places = |word: &'static str| memmem::find_iter(text.as_bytes(), word).map(|at| text.split_at(at));
        let names = places("gfx").filter(|(before, _)| !before.ends_with(is_letter)).map(|(_, rest)| rest);
        for rest in names.chain(places("asic(").map(|(_, rest)| &rest["asic(".len()..])) {
            let length = |is_part: &dyn Fn(char) -> bool| rest.chars().take(32).take_while(|&c| is_part(c)).count();
            let generic = rest[..length(&|c| is_letter(c) || c == '-')].find("-generic");
            let name = &rest[..generic.map_or(length(&is_letter), |at| at + "-generic".len())];
            if stated.gpus.len() < MOST_GPUS && name.len() > 3 && !stated.gpus.iter().any(|known| known == name) {
                stated.gpus.push(name.to_owned());
            }
        }
        stated.waves.extend(places("wave").filter_map(|(before, rest)| wave_size(before, &rest["wave".len()..])));
        if stated.waves.is_empty() {
            stated.waves.extend(lines.iter().filter_map(mask_width));
        }
        stated.waves.sort_unstable();
        stated.waves.dedup();
        stated
    }
}

/// Reads `wave64`, `wave_size(64)`, `Wavefront size: 64`, `+wavefrontsize64` and `.amdhsa_wavefront_size32 0`.
fn wave_size(before: &str, after: &str) -> Option<u8> {
    let (number, is_feature) =
        match after.trim_start_matches("front").trim_start_matches(['_', ' ']).strip_prefix("size") {
            Some(rest) => (rest.trim_start_matches([' ', '\t', ':', '=', '(']), after.starts_with("frontsize")),
            None => (after, false),
        };
    let (size, rest) =
        number.strip_prefix("32").map(|rest| (32, rest)).or(number.strip_prefix("64").map(|rest| (64, rest)))?;
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    if before.ends_with(".amdhsa_") {
        return Some(if rest.trim_start().starts_with('0') { 64 } else { size });
    }
    (!(before.ends_with(is_word) || rest.starts_with(is_word) || is_feature && before.ends_with('-'))).then_some(size)
}

/// A listing's comparisons write `vcc` in wave64, and `vcc_lo` in wave32.
fn mask_width(line: &Line) -> Option<u8> {
    let [mnemonic, result, ..] = &line.words[line.words.iter().position(|word| word.in_statement)?..] else {
        return None;
    };
    let sizes = [("vcc", 64), ("vcc_lo", 32)].into_iter().filter(|(name, _)| result.text.eq_ignore_ascii_case(name));
    sizes
        .map(|(_, size)| size)
        .find(|_| mnemonic.text.get(..5).is_some_and(|start| start.eq_ignore_ascii_case("v_cmp")))
}
