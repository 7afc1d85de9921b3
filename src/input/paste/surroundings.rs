//! What comes with a dump and only looks like code: dates, rulers, and the rest of a patch.

use super::line::Line;
use crate::wording::counted;

/// The length of the date or time that starts at `at`: `2026-03-14`, `14/03/2026`, `12:34:56.789`.
pub(super) fn stamp(text: &[u8], at: usize) -> Option<usize> {
    const SHAPES: [&[u8]; 8] =
        [b"0000-00-00", b"0000/00/00", b"00-00-0000", b"00/00/0000", b"0/00/0000", b"00/00/00", b"00:00:00", b"00:00"];
    let rest = &text[at..];
    if !rest[0].is_ascii_digit() || !rest.iter().take(5).any(|c| b"-/:".contains(c)) {
        return None;
    }
    let fits = |shape: &&[u8]| {
        rest.len() >= shape.len()
            && shape.iter().zip(rest).all(|(&s, c)| if s == b'0' { c.is_ascii_digit() } else { s == *c })
    };
    let length = SHAPES.into_iter().find(fits)?.len();
    // Bytes are written with colons and dashes too, but more than three of them.
    let is_in_list = at > 1 && b":-".contains(&text[at - 1]) && text[at - 2].is_ascii_hexdigit();
    match &rest[length..] {
        [b':' | b'-', next, ..] | [next, ..] if next.is_ascii_hexdigit() => None,
        _ if is_in_list => None,
        more => Some(length + more.iter().take_while(|c| c.is_ascii_digit() || b"TZ:.+-".contains(c)).count()),
    }
}

/// Drops the headings that number a dump's columns.
pub(super) fn drop_rulers(lines: &mut Vec<Line>, notes: &mut Vec<String>) {
    let is_ruler = |pair: &&[Line]| {
        let columns = pair[0]
            .words
            .iter()
            .filter(|word| !word.in_comment && word.width() < 16)
            .filter_map(|word| word.group()?.value(16));
        let (mut count, mut step) = (0, 0);
        for value in columns {
            step = if count == 1 { value } else { step };
            if step > 8 || value != count * step {
                return false;
            }
            count += 1;
        }
        let heads_addresses = pair[1].address == Some(0) || pair[1].starts_like_an_address();
        pair[0].address.is_none()
            && !pair[0].starts_like_an_address()
            && step > 0
            && count >= if heads_addresses { 4 } else { 8 }
    };
    let rulers = Vec::from_iter(lines.windows(2).filter(is_ruler).map(|pair| pair[0].number));
    if let Some(first) = rulers.first() {
        notes.push(format!("Line {first} was taken for a ruler."));
        lines.retain(|line| rulers.binary_search(&line.number).is_err());
    }
}

/// Of a patch, keeps the lines that the file has after it.
pub(super) fn apply_patch(lines: &mut Vec<(usize, &str)>, notes: &mut Vec<String>) {
    fn unquoted(line: &str) -> &str {
        line.trim_start_matches(['>', ' ', '\t'])
    }
    let is_hunk = |line: &str| unquoted(line).starts_with("@@ -");
    // `+0x10:` is an offset, and `+0 +1` a ruler.
    let adds_code = |line: &str| {
        let first = unquoted(line).strip_prefix('+').and_then(|rest| rest.split_whitespace().next());
        first.is_some_and(|word| {
            word.len() >= 8 && !word.ends_with(':') && word.starts_with(|c: char| c.is_ascii_alphanumeric())
        })
    };
    let hunks = lines.iter().filter(|(_, line)| is_hunk(line)).count();
    if hunks == 0 && !lines.iter().any(|(_, line)| adds_code(line)) {
        return;
    }
    let mut in_hunk = hunks == 0;
    lines.retain(|(_, line)| {
        let is_header = unquoted(line).get(..5).is_some_and(|start| start.eq_ignore_ascii_case("diff "));
        in_hunk = is_hunk(line) || in_hunk && !is_header && unquoted(line).trim_end() != "--";
        in_hunk && !is_hunk(line) && !unquoted(line).starts_with(['-', '\\']) && !unquoted(line).starts_with("+++")
    });
    let joined = if hunks > 1 { format!(" Its {} were joined.", counted(hunks, "hunk")) } else { String::new() };
    notes.push(format!("The text is a patch, and was read as the code after it.{joined}"));
}
