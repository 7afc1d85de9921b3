//! Decides, from all the lines of a paste together, which hex is addresses and which is code.

use rustc_hash::FxHashMap;

use super::line::Line;
use super::runs::{Place, Run};

/// Marks the first group of each row as its address when no colon says so: it is spelt unlike the
/// rest, or it grows by the length of each row. Returns the addresses' radix, as `od` counts in octal.
pub(super) fn mark_addresses(lines: &mut [Line], is_section_dump: bool) -> u32 {
    let rows: Vec<&Line> =
        lines.iter().filter(|line| line.words.first().is_some_and(|w| w.group().is_some())).collect();
    let steps = |radix| {
        let counts_up = |pair: &&[&Line]| {
            let [from, to] = [pair[0], pair[1]].map(|line| line.words[0].group().and_then(|group| group.value(radix)));
            let length = pair[0].digits(&(1..pair[0].row().end.max(1))) as u64 / 2;
            length > 0 && from.is_some() && from.and_then(|from| from.checked_add(length)) == to
        };
        rows.windows(2).filter(counts_up).count()
    };
    let (hex_steps, octal_steps) = (steps(16), steps(8));
    let counted = 2 * hex_steps.max(octal_steps) >= rows.len().max(2) - 1 && hex_steps.max(octal_steps) > 0;
    let unmarked = |line: &&Line| !line.words.is_empty() && !line.after(0).starts_with([':', '<']);
    let looks_addressed = |line: &Line| line.address == Some(0) || line.starts_like_an_address();
    let shown = rows.iter().copied().filter(unmarked).filter(|line| looks_addressed(line)).count();
    let wide = rows.iter().all(|line| line.words[0].width() >= 4 || line.address.is_some() || line.row().len() < 2);
    let marked = rows.iter().filter(|line| !unmarked(line)).count();
    if marked == 0 && wide && (is_section_dump || counted || shown > 0 && 2 * shown + 1 >= rows.len()) {
        for line in lines.iter_mut().filter(|line| line.words.first().is_some_and(|w| w.width() >= 4 && !w.in_comment))
        {
            line.address = Some(0);
        }
    }
    if octal_steps > hex_steps { 8 } else { 16 }
}

#[derive(Default)]
struct Tally {
    /// Lines by how much they count: with an instruction's text, with other text, in a sentence, only a comment.
    lines: [usize; 4],
    digits: usize,
    first_line: usize,
    last_value: Option<u64>,
    counts_up: bool,
    beside_text: bool,
}

/// The place where most lines have their code. The error is the index of a line with two equally likely places.
pub(super) fn elect(lines: &[Line]) -> Result<Option<Place>, usize> {
    let mut tallies: FxHashMap<&Place, Tally> = FxHashMap::default();
    for (index, line) in lines.iter().enumerate() {
        let weight = match () {
            () if line.is_comment() => 3,
            () if line.is_prose() => 2,
            () => usize::from(!line.has_statement()),
        };
        for run in line.runs.iter().filter(|run| !run.weak) {
            let tally =
                tallies.entry(&run.place).or_insert(Tally { first_line: index, counts_up: true, ..Tally::default() });
            let value = single_value(line, run);
            let step = value.zip(tally.last_value).map(|(value, last)| value.wrapping_sub(last));
            tally.counts_up &= value.is_some() && step.is_none_or(|step| (4..=32).contains(&step) && step % 4 == 0);
            tally.last_value = value;
            tally.beside_text |= line.words.len() > run.words.len();
            tally.lines[weight] += 1;
            tally.digits += line.digits(&run.words);
        }
    }
    let rivals = tallies.len() > 1;
    tallies.retain(|_, tally| {
        let small = tally.last_value.is_some_and(|value| value < 1 << 24);
        !(tally.counts_up && tally.beside_text && tally.lines.iter().sum::<usize>() > 1 && (rivals || small))
    });
    let rank = |(place, tally): &(&Place, Tally)| {
        let outside_comment = !matches!(place, Place::Beside { in_comment: true, .. });
        (tally.lines, place.is_named_as_code(), outside_comment, **place == Place::Row, tally.digits)
    };
    let mut ranked: Vec<_> = tallies.into_iter().collect();
    ranked.sort_by_key(|entry| (std::cmp::Reverse(rank(entry)), entry.1.first_line));
    match &ranked[..] {
        [best, next, ..] if rank(best) == rank(next) => Err(next.1.first_line),
        _ => Ok(ranked.first().map(|(place, _)| (*place).clone())),
    }
}

fn single_value(line: &Line, run: &Run) -> Option<u64> {
    match &line.words[run.words.clone()] {
        [word] => word.group()?.value(16),
        _ => None,
    }
}
