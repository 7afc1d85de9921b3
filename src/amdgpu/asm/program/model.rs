//! What a program assembles to.

use std::ops::Range;

use super::Statement;
use super::sections::Place;
pub use crate::amdgpu::syntax::fixup_kind::FixupKind;
use crate::diagnostic::Diagnostic;
use crate::object::module::{Attributes, Module};

/// Why one line of a program was refused.
pub type LineError = Diagnostic;
/// A remark on one line of a program.
pub type LineNote = Diagnostic;

/// An assembled program.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Program {
    /// The code sections, one after another, with the fixups among them filled in.
    pub bytes: Vec<u8>,
    /// The data sections likewise.
    pub data: Vec<u8>,
    /// In the order of their first use, from `.text`.
    pub sections: Vec<Section>,
    /// The labels that have names.
    pub symbols: Vec<Symbol>,
    pub fixups: Vec<Fixup>,
    /// Of the code, in the order of their bytes.
    pub pieces: Vec<Piece>,
    /// All of it as an object, unless the [product](super::Product) is code alone. Its sections are those above.
    pub module: Option<Module>,
    /// Each kernel's `.amdhsa_next_free_vgpr` and `.amdhsa_next_free_sgpr`, which its descriptor rounds up.
    pub stated_registers: Vec<(Box<str>, (u32, u32))>,
    /// The program itself, with no name or text, and then each file that it includes.
    pub files: Vec<File>,
    /// In the order in which they were assembled, if the allowance keeps them.
    pub statements: Vec<Statement>,
    /// What was passed over, and what the program itself says.
    pub notes: Vec<Diagnostic>,
    /// When there are any, only the good lines have pieces, and offsets mean little.
    pub errors: Vec<Diagnostic>,
}

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct File {
    /// As `.include` has it.
    pub name: String,
    pub text: String,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Section {
    pub name: Box<str>,
    pub kind: SectionKind,
    pub attributes: Attributes,
    /// In bytes.
    pub alignment: u64,
    /// Where it lies in [`Program::bytes`] or [`Program::data`].
    pub range: Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SectionKind {
    Code,
    Data,
    /// Its contents are passed over: debug information, and for code alone, zeros that a loader supplies or data
    /// that has a descriptor among it.
    Unread,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Symbol {
    pub name: Box<str>,
    /// A position in [`Program::sections`].
    pub section: u16,
    pub offset: u32,
}

/// Bytes that hold a symbol's address, or a distance to it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fixup {
    /// A position in [`Program::sections`].
    pub section: u16,
    pub offset: u32,
    pub kind: FixupKind,
    pub symbol: Box<str>,
    pub addend: i64,
    /// False where the bytes are zeros that only a linker can fill in.
    pub is_filled: bool,
    /// Where the symbol is, if it is a label.
    pub(super) place: Option<Place>,
}

/// The bytes that one statement gave.
#[derive(Clone, Copy, Debug)]
pub struct Piece {
    pub offset: u32,
    pub length: u32,
    /// For a statement in a macro, the line that called the macro.
    pub line: u32,
    /// The position in [`Program::files`] of the innermost file on the way to it, and the same line in that.
    pub in_file: (u16, u32),
    pub content: Content,
    /// It came from a macro or a repetition, so the text of its line in that file is not its own alone.
    pub is_expanded: bool,
    pub(super) section: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    Instruction,
    Data,
    Padding,
}

impl From<Vec<u8>> for Program {
    /// Code with no source.
    fn from(bytes: Vec<u8>) -> Self {
        Self { bytes, ..Self::default() }
    }
}

impl Piece {
    pub fn range(self) -> Range<usize> {
        self.offset as usize..(self.offset + self.length) as usize
    }
}

impl Program {
    pub fn contents(&self, section: &Section) -> &[u8] {
        &(if section.kind == SectionKind::Code { &self.bytes } else { &self.data })[section.range.clone()]
    }

    /// The symbols of the code, each with its offset in [`Program::bytes`].
    pub fn labels(&self) -> impl Iterator<Item = (usize, &str)> {
        self.symbols.iter().filter_map(|symbol| {
            let section = &self.sections[usize::from(symbol.section)];
            (section.kind == SectionKind::Code).then(|| (section.range.start + symbol.offset as usize, &*symbol.name))
        })
    }

    /// The notes as answers list them: `Line 3: …`.
    pub fn note_sentences(&self) -> Vec<String> {
        self.notes.iter().map(|note| format!("Line {}: {}", note.line, note.message)).collect()
    }
}
