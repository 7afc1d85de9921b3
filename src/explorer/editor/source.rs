//! The text of one file, with its lines, words and blocks.

use std::cell::OnceCell;
use std::ops::Range;
use std::path::PathBuf;
use std::rc::Rc;

use isadex::amdgpu::asm::program::words::{Role, Word, words};
use isadex::limits::{EDITED_FILE_BYTES, PROGRAM_NESTING};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Language {
    Assembly,
    Ptx,
    /// HIP, CUDA, OpenCL, C or C++.
    Kernel,
}

/// It never changes: an edit makes a new one.
pub(crate) struct Source {
    pub path: PathBuf,
    pub language: Language,
    pub text: String,
    line_starts: Vec<usize>,
    words: OnceCell<Vec<Word>>,
    blocks: OnceCell<Vec<Block>>,
}

/// Some bytes of a file.
#[derive(Clone)]
pub(crate) struct Place {
    pub source: Rc<Source>,
    pub span: Range<usize>,
}

impl Place {
    pub fn new(source: &Rc<Source>, span: Range<usize>) -> Self {
        Self { source: source.clone(), span }
    }

    pub fn text(&self) -> &str {
        &self.source.text[self.span.clone()]
    }

    pub fn line(&self) -> usize {
        self.source.line_at(self.span.start)
    }
}

impl PartialEq for Place {
    fn eq(&self, other: &Self) -> bool {
        self.span == other.span && self.source.path == other.source.path
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum BlockKind {
    Macro,
    Repetition,
}

/// From an opening directive to its closing one, or to the end of the text.
pub(super) struct Block {
    pub kind: BlockKind,
    pub span: Range<usize>,
    parent: Option<usize>,
}

impl Source {
    pub fn new(path: PathBuf, language: Language, text: String) -> Self {
        let bytes = text.as_bytes();
        let ends = memchr::memchr2_iter(b'\n', b'\r', bytes).filter(|&at| !bytes[at..].starts_with(b"\r\n"));
        let line_starts = [0].into_iter().chain(ends.map(|end| end + 1)).collect();
        Self { path, language, text, line_starts, words: OnceCell::new(), blocks: OnceCell::new() }
    }

    pub fn is_too_long(&self) -> bool {
        self.text.len() > EDITED_FILE_BYTES
    }

    /// Lines count from 0.
    pub fn line_at(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset) - 1
    }

    /// Without its ending. A line past the last is empty, at the end of the text.
    pub fn line_span(&self, line: usize) -> Range<usize> {
        let start_of = |line: usize| self.line_starts.get(line).copied().unwrap_or(self.text.len());
        let start = start_of(line);
        start..start + self.text[start..start_of(line.saturating_add(1))].trim_end_matches(['\r', '\n']).len()
    }

    pub fn line(&self, line: usize) -> &str {
        &self.text[self.line_span(line)]
    }

    pub(super) fn line_ending(&self) -> &'static str {
        if self.text[self.line_span(0).end..].starts_with("\r\n") { "\r\n" } else { "\n" }
    }

    pub(super) fn words(&self) -> &[Word] {
        let is_read = self.language == Language::Assembly && !self.is_too_long();
        self.words.get_or_init(|| if is_read { words(&self.text) } else { Vec::new() })
    }

    pub(super) fn spelling(&self, word: Word) -> &str {
        &self.text[word.span()]
    }

    /// Those that start in a span.
    pub(super) fn words_in(&self, span: Range<usize>) -> &[Word] {
        let [first, end] = [span.start, span.end].map(|at| self.words().partition_point(|it| it.span().start < at));
        &self.words()[first..end.max(first)]
    }

    pub(super) fn words_on(&self, line: usize) -> &[Word] {
        self.words_in(self.line_span(line))
    }

    /// The word that a cursor is in, or else just after.
    pub(super) fn word_at(&self, offset: usize) -> Option<Word> {
        self.words_in(0..offset + 1).last().copied().filter(|word| offset <= word.span().end)
    }

    /// The mnemonic, directive or macro whose operands a cursor is among.
    pub(super) fn head_before(&self, offset: usize) -> Option<Word> {
        const MOST_WORDS: usize = 1024;
        let before = self.words_in(self.line_span(self.line_at(offset)).start..offset);
        before.iter().rev().take(MOST_WORDS).find(|word| word.role == Role::Head).copied()
    }

    /// A line without its labels, comments and outer spaces.
    pub(super) fn statement(&self, line: usize) -> Range<usize> {
        let words = self.words_on(line);
        let is_code = |word: &&Word| !matches!(word.role, Role::Comment | Role::Label);
        let (Some(first), Some(last)) = (words.iter().find(is_code), words.iter().rfind(is_code)) else {
            return self.line_span(line).end..self.line_span(line).end;
        };
        let comment = words.iter().find(|word| word.span().start >= last.span().end);
        let (start, end) = (first.span().start, comment.map_or(self.line_span(line).end, |it| it.span().start));
        start..start + self.text[start..end].trim_end().len()
    }

    /// In the order of their starts.
    pub(super) fn blocks(&self) -> &[Block] {
        self.blocks.get_or_init(|| {
            let (mut blocks, mut open) = (Vec::<Block>::new(), Vec::<usize>::new());
            for &word in self.words().iter().filter(|it| it.role == Role::Head) {
                let Some(name) = self.spelling(word).strip_prefix('.') else { continue };
                let (kind, opens) = match name.to_ascii_lowercase().as_str() {
                    "macro" => (BlockKind::Macro, true),
                    "endm" | "endmacro" => (BlockKind::Macro, false),
                    "rept" | "rep" | "irp" | "irpc" => (BlockKind::Repetition, true),
                    "endr" => (BlockKind::Repetition, false),
                    _ => continue,
                };
                if opens {
                    blocks.push(Block { kind, span: word.span().start..self.text.len(), parent: open.last().copied() });
                    open.push(blocks.len() - 1);
                } else if let Some(last) = open.pop_if(|last| blocks[*last].kind == kind) {
                    blocks[last].span.end = word.span().end;
                }
            }
            blocks
        })
    }

    /// Innermost first.
    pub(super) fn blocks_around(&self, offset: usize) -> impl Iterator<Item = &Block> {
        let before = self.blocks().partition_point(|block| block.span.start <= offset);
        let chain = std::iter::successors(before.checked_sub(1), |&position| self.blocks()[position].parent);
        chain
            .take(PROGRAM_NESTING)
            .map(|position| &self.blocks()[position])
            .filter(move |block| offset < block.span.end)
    }

    /// The block that a line opens.
    pub(super) fn block_from(&self, line: usize) -> Option<&Block> {
        let line = self.line_span(line);
        let first = self.blocks().partition_point(|block| block.span.start < line.start);
        self.blocks().get(first).filter(|block| block.span.start < line.end)
    }

    /// The comment that ends a line, or else those on the lines just above it, without their marks.
    pub(super) fn comment_on(&self, line: usize) -> String {
        const MOST_LINES: usize = 8;
        let comment = |word: &Word| {
            let text = self.spelling(*word).trim_matches([';', '/', '*', '#', ' ', '\t']);
            (word.role == Role::Comment).then_some(text)
        };
        if let Some(own) = self.words_on(line).last().and_then(comment) {
            return own.to_owned();
        }
        let above = (0..line).rev().map_while(|line| <&[Word; 1]>::try_from(self.words_on(line)).ok());
        let mut lines = Vec::from_iter(above.map_while(|[only]| comment(only)).take(MOST_LINES));
        lines.retain(|line| !line.starts_with("isadex:"));
        lines.reverse();
        lines.join("\n").trim().to_owned()
    }
}
