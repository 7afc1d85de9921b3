//! Between the protocol's lines and characters and the explorer's byte offsets.

use std::ops::Range as Span;

use gen_lsp_types::{Position, PositionEncodingKind, Range};

use crate::explorer::editor::Source;

/// What a position's `character` counts.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Encoding {
    Utf8,
    #[default]
    Utf16,
    Utf32,
}

impl Encoding {
    /// The client lists them by preference, and must take UTF-16 even if it lists none.
    pub fn first_of(offered: &[PositionEncodingKind]) -> Self {
        let known = |kind: &PositionEncodingKind| {
            [Self::Utf8, Self::Utf16, Self::Utf32].into_iter().find(|it| it.kind() == *kind)
        };
        offered.iter().find_map(known).unwrap_or_default()
    }

    pub fn kind(self) -> PositionEncodingKind {
        match self {
            Self::Utf8 => PositionEncodingKind::UTF8,
            Self::Utf16 => PositionEncodingKind::UTF16,
            Self::Utf32 => PositionEncodingKind::UTF32,
        }
    }

    fn width(self, character: char) -> u32 {
        match self {
            Self::Utf8 => character.len_utf8() as u32,
            Self::Utf16 => character.len_utf16() as u32,
            Self::Utf32 => 1,
        }
    }

    pub fn length(self, text: &str) -> u32 {
        if text.is_ascii() { text.len() as u32 } else { text.chars().map(|it| self.width(it)).sum() }
    }

    /// A position past the end of its line is at that end, and one within a character is at its start.
    pub fn offset(self, source: &Source, position: Position) -> usize {
        let (line, mut passed) = (source.line_span(position.line as usize), 0);
        let mut characters = source.text[line.clone()].char_indices();
        let found = characters.find(|&(_, character)| {
            passed += self.width(character);
            passed > position.character
        });
        found.map_or(line.end, |(at, _)| line.start + at)
    }

    pub fn span(self, source: &Source, range: Range) -> Span<usize> {
        let [start, end] = [range.start, range.end].map(|position| self.offset(source, position));
        start.min(end)..end.max(start)
    }

    pub fn position(self, source: &Source, offset: usize) -> Position {
        let line = source.line_at(offset);
        Position { line: line as u32, character: self.length(&source.text[source.line_span(line).start..offset]) }
    }

    pub fn range(self, source: &Source, span: &Span<usize>) -> Range {
        Range { start: self.position(source, span.start), end: self.position(source, span.end) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::explorer::editor::Language;

    #[test]
    fn each_encoding_counts_its_own_units_on_lines_with_any_ending() {
        let source = Source::new("a.s".into(), Language::Assembly, "a\r\nb\ré😀x\n".into());
        let x = source.text.find('x').unwrap();
        for (encoding, character) in [(Encoding::Utf8, 6), (Encoding::Utf16, 3), (Encoding::Utf32, 2)] {
            assert_eq!(encoding.position(&source, x), Position { line: 2, character });
            assert_eq!(encoding.offset(&source, Position { line: 2, character }), x);
        }
        let offset = |line, character| Encoding::Utf16.offset(&source, Position { line, character });
        assert_eq!([offset(0, 99), offset(2, 2), offset(u32::MAX, u32::MAX)], [1, x - 4, source.text.len()]);
    }
}
