//! A program's words and what each is, read without assembling it: every branch and macro body counts, and no text is
//! refused. Editors need this of a text that is half typed or has no GPU.

use std::ops::Range;

use super::text::string_end;
use crate::amdgpu::syntax::cursor::{continues_name, word_length};
use crate::amdgpu::syntax::register::NAMED;

/// What a word's place says of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Never more than one line.
    Comment,
    String,
    /// Between the quotes of an `.include`.
    File,
    Number,
    /// It starts a statement or the second half of a pair: a mnemonic, a directive or the call of a macro.
    Head,
    /// Before its colon.
    Label,
    /// What `=` or `.set` gives a value.
    Assigned,
    /// After `.macro`.
    Macro,
    /// After `.purgem`.
    Purged,
    /// After a macro's name, or after `.irp`.
    Parameter,
    /// A parameter's use, with its backslash.
    Argument,
    /// The same where it is the whole name of a label or of an assigned symbol.
    DefiningArgument,
    /// Touches an argument, so it is only part of a word.
    Fragment,
    /// Of `v[…]`, only the letter.
    Register,
    /// Never a symbol: the first word of `offset:4`, `vmcnt(0)` or `count=4`, or what follows `@`.
    Key,
    /// Any other name.
    Name,
    /// In metadata, what may be a kernel's name.
    Described,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Word {
    start: u32,
    end: u32,
    pub role: Role,
}

impl Word {
    /// In bytes of the whole text.
    pub fn span(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// Whether a word is a register on some GPU, in the lower case that no symbol can override.
pub fn is_register(word: &str) -> bool {
    let whole = word.strip_suffix(".l").or(word.strip_suffix(".h")).unwrap_or(word);
    let file = whole.trim_end_matches(|c: char| c.is_ascii_digit());
    file.len() < whole.len() && is_register_file(file) || NAMED.iter().any(|it| it.name == word) || word == "scc"
}

fn is_register_file(word: &str) -> bool {
    matches!(word, "v" | "s" | "a" | "acc" | "ttmp")
}

/// Whether a label, a symbol or a macro can have this name without quotes.
pub fn is_name(text: &str) -> bool {
    word_length(text.as_bytes()) == text.len() && text.starts_with(|c: char| !c.is_ascii_digit()) && text != "."
}

/// In the order of the text, which must be under 4 GiB.
pub fn words(text: &str) -> Vec<Word> {
    let mut reader = Reader { text, words: Vec::new(), is_in_comment: false, is_in_metadata: false };
    let mut start = if text.starts_with('\u{feff}') { '\u{feff}'.len_utf8() } else { 0 };
    for end in memchr::memchr2_iter(b'\n', b'\r', text.as_bytes()).chain([text.len()]) {
        reader.line(start..end);
        start = end + 1;
    }
    reader.words
}

struct Reader<'t> {
    text: &'t str,
    words: Vec<Word>,
    is_in_comment: bool,
    is_in_metadata: bool,
}

/// How far a line has been read.
#[derive(Default)]
struct Statement<'t> {
    head: Option<&'t str>,
    /// Words since the head.
    count: usize,
    /// Open `[`s, within which a colon parts numbers.
    depth: usize,
    /// The last sign, if no word has come since.
    sign: u8,
}

impl Statement<'_> {
    fn is(&self, directives: &[&str]) -> bool {
        let head = self.head.filter(|head| head.starts_with('.'));
        head.is_some_and(|head| directives.iter().any(|name| name.eq_ignore_ascii_case(head)))
    }
}

impl<'t> Reader<'t> {
    fn push(&mut self, span: Range<usize>, role: Role) {
        if !span.is_empty() {
            self.words.push(Word { start: span.start as u32, end: span.end as u32, role });
        }
    }

    fn line(&mut self, line: Range<usize>) {
        if self.is_in_metadata && !self.text[line.clone()].trim_start().starts_with(".end_") {
            return self.metadata(line);
        }
        let (bytes, mut at, mut statement) = (&self.text.as_bytes()[..line.end], line.start, Statement::default());
        if self.is_in_comment {
            at = self.block_comment(at, at..line.end);
        }
        while at < line.end {
            at = match bytes[at..] {
                [b' ' | b'\t', ..] => at + 1,
                [b'/', b'*', ..] => self.block_comment(at, at + 2..line.end),
                [b';', ..] | [b'/', b'/', ..] => break,
                [b'#', ..] if statement.head.is_none() => break,
                [b'\'', _, b'\'', ..] => at + 3,
                [b':', b':', ..] => {
                    statement = Statement::default();
                    at + 2
                }
                [b'"', ..] => self.string(at, bytes, &mut statement),
                [first, ..] if first == b'\\' || continues_name(first) => self.word(at, bytes, &mut statement),
                _ => {
                    statement.sign = bytes[at];
                    statement.depth += usize::from(bytes[at] == b'[');
                    statement.depth = statement.depth.saturating_sub(usize::from(bytes[at] == b']'));
                    at + 1
                }
            };
        }
        self.push(at..line.end, Role::Comment);
        self.is_in_metadata = statement.is(&[".amdgpu_metadata", ".amd_amdgpu_hsa_metadata", ".amdgpu_pal_metadata"]);
    }

    fn block_comment(&mut self, start: usize, rest: Range<usize>) -> usize {
        let end = self.text[rest.clone()].find("*/").map(|end| rest.start + end + 2);
        self.is_in_comment = end.is_none();
        self.push(start..end.unwrap_or(rest.end), Role::Comment);
        end.unwrap_or(rest.end)
    }

    fn string(&mut self, start: usize, line: &[u8], statement: &mut Statement) -> usize {
        let end = string_end(line, start);
        match end {
            Some(end) if statement.is(&[".include"]) => self.push(start + 1..end - 1, Role::File),
            Some(end) if statement.head.is_none() && line.get(end) == Some(&b':') => {
                self.push(start + 1..end - 1, Role::Label)
            }
            _ => self.push(start..end.unwrap_or(line.len()), Role::String),
        }
        end.unwrap_or(line.len())
    }

    /// YAML, of which only `.name: kernel` and `.symbol: kernel.kd` refer to the program.
    fn metadata(&mut self, line: Range<usize>) {
        let text = &self.text[line.clone()];
        let entry = text.trim_start_matches([' ', '\t', '-']);
        if let Some(value) = entry.strip_prefix(".name:").or(entry.strip_prefix(".symbol:")) {
            let value = value.trim_start_matches([' ', '\t', '\'', '"']);
            let (start, name) = (line.end - value.len(), &value[..word_length(value.as_bytes())]);
            self.push(start..start + name.strip_suffix(".kd").unwrap_or(name).len(), Role::Described);
        }
    }

    /// Reads a word, or the arguments and fragments that expand to one.
    fn word(&mut self, start: usize, line: &[u8], statement: &mut Statement<'t>) -> usize {
        let part_end = |at: usize| match line[at..] {
            [b'\\', b'(', b')', ..] => at + 3,
            [b'\\', b'@' | b'+', ..] => at + 2,
            [b'\\', ..] => at + 1 + word_length(&line[at + 1..]),
            _ => at + word_length(&line[at..]),
        };
        let mut end = part_end(start);
        let is_whole = line.get(end).is_none_or(|&next| next != b'\\' && !continues_name(next));
        while line.get(end).is_some_and(|&next| next == b'\\' || continues_name(next)) {
            end = part_end(end);
        }
        let role = role_of(&self.text[start..end], &line[end..], statement);
        if is_whole && line[start] != b'\\' {
            self.push(start..end, role);
            return end;
        }
        let mut at = start;
        while at < end {
            let role = match role {
                _ if line[at] != b'\\' => Role::Fragment,
                Role::Label | Role::Assigned if is_whole => Role::DefiningArgument,
                _ => Role::Argument,
            };
            self.push(at..part_end(at), role);
            at = part_end(at);
        }
        end
    }
}

fn role_of<'t>(word: &'t str, rest: &[u8], statement: &mut Statement<'t>) -> Role {
    let (sign, after_spaces) = (std::mem::take(&mut statement.sign), rest.trim_ascii_start());
    let is_before = |text: &[u8], sign: u8| text.first() == Some(&sign) && text.get(1) != Some(&sign);
    if statement.head.is_none() {
        if is_before(after_spaces, b':') {
            return Role::Label;
        }
        let is_assigned = is_before(after_spaces, b'=');
        statement.head = Some(if is_assigned { "=" } else { word });
        return if is_assigned { Role::Assigned } else { Role::Head };
    }
    statement.count += 1;
    let is_first = statement.count == 1;
    match word.as_bytes() {
        [digits @ .., b'b' | b'f'] if !digits.is_empty() && digits.iter().all(u8::is_ascii_digit) => Role::Name,
        [b'0'..=b'9', ..] => Role::Number,
        _ if statement.is(&[".macro"]) => match sign {
            _ if is_first => Role::Macro,
            b':' => Role::Key,
            0 | b',' => Role::Parameter,
            _ => Role::Name,
        },
        _ if is_first && statement.is(&[".set", ".equ", ".equiv"]) => Role::Assigned,
        _ if is_first && statement.is(&[".irp", ".irpc"]) => Role::Parameter,
        _ if is_first && statement.is(&[".purgem"]) => Role::Purged,
        _ if sign == b'@' || rest.starts_with(b"(") || is_before(after_spaces, b'=') => Role::Key,
        _ if statement.depth == 0 && is_before(rest, b':') => Role::Key,
        _ if is_register(word) || is_register_file(word) && after_spaces.starts_with(b"[") => Role::Register,
        _ => Role::Name,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> String {
        Vec::from_iter(words(text).iter().map(|word| format!("{}={:?}", &text[word.span()], word.role))).join(" ")
    }

    #[test]
    fn a_word_has_the_role_that_its_place_gives_it() {
        for (text, expected) in [
            ("top: ds_read_b32 v[a:b], v1.h", "top=Label ds_read_b32=Head v=Register a=Name b=Name v1.h=Register"),
            ("x offset:offset vmcnt(0) 1b", "x=Head offset=Key offset=Name vmcnt=Key 0=Number 1b=Name"),
            ("n = m == t@rel32 ; é", "n=Assigned m=Name t=Name rel32=Key ; é=Comment"),
            (".SET n, ';'\r.purgem m", ".SET=Head n=Assigned .purgem=Head m=Purged"),
            (".macro m a:req, b=n c", ".macro=Head m=Macro a=Parameter req=Key b=Parameter n=Name c=Parameter"),
            ("\\a = x\\b\\()y", "\\a=DefiningArgument x=Fragment \\b=Argument \\()=Argument y=Fragment"),
            ("/* é\n*/ a vcc :: b", "/* é=Comment */=Comment a=Head vcc=Register b=Head"),
            ("\u{feff}.include \"a;b\"\n.ascii \"c", ".include=Head a;b=File .ascii=Head \"c=String"),
            (".amdgpu_metadata\n - .symbol: k.kd\nk: 1\n.end_x", ".amdgpu_metadata=Head k=Described .end_x=Head"),
        ] {
            assert_eq!(read(text), expected, "{text}");
        }
    }

    proptest::proptest! {
        #[test]
        fn words_are_whole_characters_in_order(text in r#"([a1.v:=;#@()\[\]\\'"/* \r\né😀]|\.macro |\.include ){0,40}"#) {
            let spans = Vec::from_iter(words(&text).into_iter().map(Word::span));
            assert!(spans.iter().all(|span| text.get(span.clone()).is_some_and(|word| !word.contains(['\r', '\n']))));
            assert!(spans.is_sorted_by(|a, b| a.end <= b.start));
        }
    }
}
