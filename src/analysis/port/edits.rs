//! Changes to a statement's words. They keep its symbols and spacing, so they can be made in a macro's body too.

use std::ops::Range;

/// Words are counted from the mnemonic, which is 0.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Edit {
    /// With nothing, to drop it.
    Replace(usize, String),
    Swap(usize, usize),
    /// After that word, or at the end.
    Insert(Option<usize>, String),
    /// A register takes `.l` or `.h`, or with nothing, loses it.
    Half(usize, &'static str),
    /// To an expression.
    Add(usize, i64),
}

/// One of the lines that take a statement's place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Line {
    Edited(Vec<Edit>),
    New(String),
    /// This text, with `%` for what the statement has in brackets after a counter's name.
    Counting(String, &'static str),
    /// An `.error` that quotes the statement and gives this reason.
    Refusal(String),
}

pub(super) const REFUSAL: &str = ".error \"cannot port ";

/// The mnemonic, the operands and the modifiers. A space beside an operator does not end an expression.
pub(super) fn words(text: &str) -> Vec<Range<usize>> {
    let (bytes, mut found, mut depth) = (text.as_bytes(), Vec::<Range<usize>>::new(), 0u32);
    let (mut is_open, mut is_after_comma) = (false, false);
    for (at, &byte) in bytes.iter().enumerate() {
        if depth == 0 && (byte == b',' || byte.is_ascii_whitespace()) {
            (is_open, is_after_comma) = (false, is_after_comma || byte == b',');
            continue;
        }
        let is_operator = |byte: u8| b"+-*/%&^<>:=".contains(&byte);
        let is_or = |at: usize| bytes[at] == b'|' && bytes[at - 1] == b' ' && bytes.get(at + 1) == Some(&b' ');
        let goes_on = |last: &Range<usize>| {
            let is_pair = text[at..].starts_with("::") || &text[last.clone()] == "::";
            !is_after_comma && !is_pair && [at, last.end - 1].iter().any(|&at| is_operator(bytes[at]) || is_or(at))
        };
        let count = found.len();
        match found.last_mut() {
            Some(last) if is_open || count > 1 && goes_on(last) => last.end = at + 1,
            _ => found.push(at..at + 1),
        }
        depth = match byte {
            b'(' | b'[' => depth + 1,
            b')' | b']' => depth.saturating_sub(1),
            _ => depth,
        };
        (is_open, is_after_comma) = (true, false);
    }
    found
}

pub(super) fn word_texts(text: &str) -> Vec<&str> {
    words(text).into_iter().map(|word| &text[word]).collect()
}

impl Line {
    pub fn kept() -> Self {
        Self::Edited(Vec::new())
    }

    /// `text` is `written` after a macro has put in its arguments. `None` if the change lies within one of those.
    pub fn made_of(&self, written: &str, text: &str) -> Option<String> {
        match self {
            Self::Edited(edits) if edits.is_empty() => Some(written.to_owned()),
            Self::Edited(edits) => edited(edits, written, text),
            Self::New(line) => Some(line.clone()),
            Self::Counting(line, counter) => {
                let rest = &written[written.find(&format!("{counter}("))? + counter.len()..];
                let mut depth = 0;
                let end = rest.find(|c| {
                    depth += i32::from(c == '(') - i32::from(c == ')');
                    depth == 0
                })?;
                Some(line.replacen('%', rest[1..end].trim(), 1))
            }
            Self::Refusal(reason) => Some(format!("{REFUSAL}{}\"", format!("`{written}`: {reason}").replace('"', "'"))),
        }
    }
}

fn edited(edits: &[Edit], written: &str, text: &str) -> Option<String> {
    let (places, own) = (words(written), word_texts(text));
    let ends = [0].into_iter().chain(places.iter().map(|it| it.end));
    // Each word, with what leads up to it and what is put after it.
    let mut parts = Vec::from_iter(
        ends.zip(&places).map(|(end, it)| (&written[end..it.start], written[it.clone()].to_owned(), String::new())),
    );
    let is_literal = |at: usize| places.get(at).is_some_and(|it| own.get(at) == Some(&&written[it.clone()]));
    let lined_up = |at: usize| (at < places.len() && (places.len() == own.len() || is_literal(at))).then_some(at);
    let mut end = String::new();
    for edit in edits {
        match *edit {
            Edit::Replace(at, ref new) => parts.get_mut(at).filter(|_| is_literal(at))?.1.clone_from(new),
            Edit::Swap(a, b) => {
                let [a, b] = parts.get_disjoint_mut([lined_up(a)?, lined_up(b)?]).ok()?;
                std::mem::swap(&mut a.1, &mut b.1);
            }
            Edit::Insert(Some(at), ref new) => parts[lined_up(at)?].2 += &format!(" {new}"),
            Edit::Insert(None, ref new) => end += &format!(" {new}"),
            Edit::Half(at, "") => {
                let word = &mut parts[lined_up(at)?].1;
                *word = word.replace(".l", "").replace(".h", "");
            }
            Edit::Half(at, half) => {
                let word = &mut parts[lined_up(at)?].1;
                let end = word.trim_end_matches(['|', ')']).len();
                // A dot would go on with the name of a macro's parameter.
                let ends_parameter = word.contains('\\') && !word[..end].ends_with(']');
                word.insert_str(end, &format!("{}{half}", if ends_parameter { "\\()" } else { "" }));
            }
            Edit::Add(at, amount) => {
                let word = &mut parts[lined_up(at)?].1;
                *word = match word.parse::<i64>() {
                    Ok(number) => (number + amount).to_string(),
                    Err(_) if word.contains(['&', '|', '^', '<', '>', '=']) => format!("({word}){amount:+}"),
                    Err(_) => format!("{word}{amount:+}"),
                };
            }
        }
    }
    let (mut line, mut is_first_operand) = (String::new(), true);
    for (at, (lead, word, more)) in parts.iter().enumerate() {
        if !word.is_empty() {
            line.extend([if at > 1 && is_first_operand { " " } else { lead }, word]);
            is_first_operand &= at == 0;
        }
        line += more;
    }
    Some(line + &end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_expression_is_one_word() {
        let text = "op -v0, v[a + 1], -|v2|, b - 4 offset: 2 * c, glc :: op2 x | y";
        let expected = ["op", "-v0", "v[a + 1]", "-|v2|", "b - 4", "offset: 2 * c", "glc", "::", "op2", "x | y"];
        assert_eq!(word_texts(text), expected);
    }

    #[test]
    fn a_macro_s_arguments_can_move_but_not_change() {
        let (written, text) = (r"op  \a, \b \c", "op  v0, v1 glc");
        let made = |edit| Line::Edited(vec![edit]).made_of(written, text);
        assert_eq!(made(Edit::Swap(1, 2)).unwrap(), r"op  \b, \a \c");
        assert_eq!(made(Edit::Half(1, ".l")).unwrap(), r"op  \a\().l, \b \c");
        assert_eq!(made(Edit::Replace(3, "sc0".into())), None);
    }
}
