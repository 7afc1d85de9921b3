//! The names that are spelt most like a typed one. Letter case does not count.

/// The rest of a longer text is not compared, which bounds the work.
const LONGEST_COMPARED: usize = 64;

struct Typed {
    text: String,
    letters: [u8; 64],
}

impl Typed {
    fn new(typed: &str) -> Self {
        let typed = typed.trim();
        let (text, mut letters) = (typed[..typed.floor_char_boundary(LONGEST_COMPARED)].to_ascii_lowercase(), [0; 64]);
        text.bytes().for_each(|letter| letters[usize::from(letter) % 64] += 1);
        Self { text, letters }
    }

    /// No edit distance is less than the letters that one name has and the other lacks, which are far quicker to count.
    fn shared_letters(&self, name: &str) -> usize {
        let mut letters = self.letters;
        let take = |letter: &u8| {
            let left = &mut letters[usize::from(letter.to_ascii_lowercase()) % 64];
            std::mem::replace(left, left.saturating_sub(1)) > 0
        };
        name.bytes().filter(take).count()
    }

    /// Those within `limit`, with their distances. A name that holds all of the text is two edits away at most.
    fn ranked<'a>(&self, names: impl IntoIterator<Item = &'a str>, limit: usize) -> Vec<(usize, &'a str)> {
        let typed = self.text.as_str();
        let ranks = names.into_iter().enumerate().filter_map(|(place, name)| {
            let shared = self.shared_letters(name);
            let lower = (shared == typed.len() || typed.len().max(name.len()) - shared <= limit)
                .then(|| name.to_ascii_lowercase())?;
            let edits = strsim::osa_distance(typed, &lower);
            let distance = if typed.len() > 2 && lower.contains(typed) { edits.min(2) } else { edits };
            // Among equals, a name that keeps every letter is the likelier: mac and fmac, not mac and max.
            let mut letters = lower.bytes();
            let drops_letters = !typed.bytes().all(|letter| letters.any(|found| found == letter));
            (distance <= limit).then_some((distance, drops_letters, edits, place, name))
        });
        let (mut ranks, mut seen) = (Vec::from_iter(ranks), rustc_hash::FxHashSet::default());
        ranks.sort_unstable();
        ranks.into_iter().filter(|&(.., name)| seen.insert(name)).map(|(distance, .., name)| (distance, name)).collect()
    }
}

/// Up to `most` names, the nearest first, however far they are.
pub fn closest<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>, most: usize) -> Vec<&'a str> {
    Typed::new(typed).ranked(names, usize::MAX).into_iter().take(most).map(|(_, name)| name).collect()
}

/// Up to `most` names that the text may be a slip for, the likeliest first.
pub fn slips<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>, most: usize) -> Vec<&'a str> {
    let typed = Typed::new(typed);
    let ranked = typed.ranked(names, 2 + typed.text.len() / 8);
    let best = ranked.first().map_or(0, |&(distance, _)| distance);
    ranked.into_iter().take_while(|&(distance, _)| distance <= best + 1).take(most).map(|(_, name)| name).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const NAMES: [&str; 5] = ["v_max_f32", "v_fmac_f32", "VReg_64", "s_endpgm", "v_max_f32"];

    #[test]
    fn a_name_that_keeps_the_letters_comes_first_and_each_comes_once() {
        assert_eq!(slips("V_MAC_F32", NAMES, 3), ["v_fmac_f32", "v_max_f32"]);
        assert_eq!(slips("vreg", NAMES, 3), ["VReg_64"]);
    }

    #[test]
    fn only_closest_offers_what_is_far() {
        assert_eq!((slips("s_exit_now", NAMES, 3), closest("s_exit_now", NAMES, 1)), (vec![], vec!["s_endpgm"]));
    }
}
