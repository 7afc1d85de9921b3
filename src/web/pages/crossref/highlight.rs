//! TableGen text as HTML.

use std::fmt::{self, Display, Formatter};

use askama::filters::HtmlSafe;

use crate::td_lexer as lexer;
use crate::td_lexer::TokenKind;
use crate::urls::Urls;
use crate::web::components::bits::Escaped;

const KEYWORDS: [&str; 24] = [
    "assert",
    "bit",
    "bits",
    "class",
    "code",
    "dag",
    "def",
    "defm",
    "defset",
    "deftype",
    "defvar",
    "else",
    "false",
    "field",
    "foreach",
    "if",
    "in",
    "include",
    "int",
    "let",
    "list",
    "multiclass",
    "string",
    "true",
];

/// A whole file: a row for each line, with its anchor, and each identifier a link to its references.
pub(super) struct Listing<'a>(pub Urls, pub &'a str);

fn start_line(out: &mut Formatter, line: u32) -> fmt::Result {
    write!(out, "<div id=\"L{line}\"><a href=\"#L{line}\">{line}</a>")
}

fn linked(out: &mut Formatter, urls: Urls, text: &str) -> fmt::Result {
    // An identifier is letters, digits and `_`, which neither an address nor HTML needs escaped.
    lexer::runs(text).try_for_each(|run| match lexer::is_identifier(run) {
        true => ["<a href=\"", &urls.references(run), "\">", run, "</a>"]
            .into_iter()
            .try_for_each(|part| out.write_str(part)),
        false => Escaped(run).fmt(out),
    })
}

impl Display for Listing<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        start_line(out, 1)?;
        let mut previous = "";
        for token in lexer::tokens(self.1.strip_suffix('\n').unwrap_or(self.1)) {
            let (tag, has_links) = match token.kind {
                TokenKind::Comment => ("i", false),
                TokenKind::Text => ("q", true),
                TokenKind::Word if previous == "!" || token.text == "then" || KEYWORDS.contains(&token.text) => {
                    ("b", false)
                }
                TokenKind::Word if !lexer::is_identifier(token.text) => ("var", false),
                _ => ("", true),
            };
            for (line, piece) in (token.line..).zip(token.text.split('\n')) {
                if line > token.line {
                    out.write_str("</div>")?;
                    start_line(out, line)?;
                }
                if !tag.is_empty() {
                    write!(out, "<{tag}>")?;
                }
                if has_links { linked(out, self.0, piece) } else { Escaped(piece).fmt(out) }?;
                if !tag.is_empty() {
                    write!(out, "</{tag}>")?;
                }
            }
            previous = token.text;
        }
        out.write_str("</div>")
    }
}

impl HtmlSafe for Listing<'_> {}

/// One line without its indentation, and one word in it marked.
pub(super) struct Marked<'a>(&'a str, &'a str);

pub(super) fn marked<'a>(line: &'a str, word: &'a str) -> Marked<'a> {
    Marked(line.trim(), word)
}

impl Display for Marked<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        lexer::runs(self.0).try_for_each(|run| match run == self.1 {
            true => write!(out, "<mark>{}</mark>", Escaped(run)),
            false => Escaped(run).fmt(out),
        })
    }
}

impl HtmlSafe for Marked<'_> {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tags_close_on_their_line_and_text_stays_text() {
        assert_eq!(
            Listing(Urls::ROOT, "/* <a\nb */ def X<\"$y\", 4>\n").to_string(),
            "<div id=\"L1\"><a href=\"#L1\">1</a><i>/* &#60;a</i></div>\
             <div id=\"L2\"><a href=\"#L2\">2</a><i>b */</i> <b>def</b> <a href=\"/refs/X\">X</a>&#60;\
             <q>&#34;$<a href=\"/refs/y\">y</a>&#34;</q>, <var>4</var>&#62;</div>"
        );
    }

    #[test]
    fn only_the_whole_word_is_marked() {
        assert_eq!(marked("  a<ab, a", "a").to_string(), "<mark>a</mark>&#60;ab, <mark>a</mark>");
    }
}
