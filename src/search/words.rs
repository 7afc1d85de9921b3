//! How names and queries are cut into words, and which everyday words stand for which parts of a name.

/// Lower-case runs of letters and digits. Everything else only separates, so no query is a syntax error.
pub(super) fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase)
}

/// A name's words, and the pieces of those that AMD runs together: `16x16x16f16`, `read2`, `dwordx4`.
pub(super) fn name_parts(name: &str) -> Vec<String> {
    let mut parts: Vec<String> = words(name).collect();
    for word in parts.clone() {
        let starts_with_digit = word.starts_with(|c: char| c.is_ascii_digit());
        let cut =
            word.find(|c: char| if starts_with_digit { c.is_alphabetic() && c != 'x' } else { c.is_ascii_digit() });
        match cut {
            Some(cut) if starts_with_digit => parts.extend([word[..cut].to_owned(), word[cut..].to_owned()]),
            // Not `f32` or `bf16`, whose letters mean nothing alone.
            Some(cut) if cut > 2 => parts.push(word[..cut].to_owned()),
            _ => {}
        }
    }
    parts
}

/// Words that say nothing about which page is wanted. `and`, `or` and `not` are instructions.
pub(super) fn is_filler(word: &str) -> bool {
    const FILLERS: &str = "a an the to of from in into on for with by is are how do does i what which instruction \
                           instructions two";
    FILLERS.split(' ').any(|filler| filler == word)
}

/// The parts of names that an everyday word stands for, the likeliest first.
pub(super) fn abbreviations(word: &str) -> impl Iterator<Item = &'static str> {
    let mut lines = include_str!("../../data/search-words.txt").lines().filter_map(|line| line.split_once(':'));
    let found = lines.find(|(words, _)| words.split(' ').any(|known| known == word));
    found.into_iter().flat_map(|(_, parts)| parts.split_whitespace())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn run_together_parts_are_found_alone() {
        assert_eq!(name_parts("v_mfma_f32_16x16x8bf16"), ["v", "mfma", "f32", "16x16x8bf16", "16x16x8", "bf16"]);
        assert_eq!(name_parts("ds_read2_b32"), ["ds", "read2", "b32", "read"]);
    }

    #[test]
    fn everyday_words_lead_to_abbreviations() {
        assert_eq!(abbreviations("multiply").next(), Some("mul"));
        assert_eq!(abbreviations("zebra").count(), 0);
    }
}
