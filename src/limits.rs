//! Every fixed cap on input, in one place. `docs/limits.md` states them for users.

// cargo-fuzz sets `fuzzing`.
#![allow(unexpected_cfgs)]

/// A text that is searched for hex.
pub const MAX_PASTE_BYTES: usize = 64 << 20;
/// The code that a paste's repeat marks may expand to.
pub const MAX_PASTED_CODE_BYTES: usize = 16 << 20;
/// What one compressed offload bundle, or a gzip file, may inflate to.
pub const MAX_INFLATED_BUNDLE_BYTES: u64 = 1 << 30;
/// A C++ name that is longer is shown mangled.
pub const MAX_DEMANGLED_BYTES: usize = 16 << 10;
/// So is one that is this many times as long as its symbol, or nested deeper than this.
pub const DEMANGLED_GROWTH: usize = 64;
pub const DEMANGLED_DEPTH: usize = 128;
/// The code and data that one program assembles to.
pub const PROGRAM_CODE_BYTES: usize = if cfg!(fuzzing) { 1 << 18 } else { 256 << 20 };
/// The text that a program's macros, repetitions and includes expand to, together.
/// A fuzzer has less of both, or it would spend its time reaching them.
pub const PROGRAM_EXPANSION_BYTES: usize = if cfg!(fuzzing) { 1 << 16 } else { 64 << 20 };
/// Macros, repetitions and includes within each other, and pushed sections.
pub const PROGRAM_NESTING: usize = 100;
/// The sections of one program. With their relocations and groups, they must fit ELF's 16-bit indices.
pub const PROGRAM_SECTIONS: usize = 20_000;
/// The different files that one program includes.
pub const PROGRAM_FILES: usize = 1000;
/// Bad lines after which a program is read no further.
pub const PROGRAM_ERRORS: usize = 1000;
/// The parameters of one macro.
pub const MACRO_PARAMETERS: usize = 256;
/// A chain of `.set`s, each of which names a symbol that is defined later.
pub const SYMBOL_DEPTH: usize = 16;
/// The code that is read on every GPU to tell which one it is for.
pub const IDENTIFY_BYTES: usize = 32 << 10;
/// Lists and maps within each other in a kernel's metadata.
pub const METADATA_DEPTH: usize = 32;
/// The different PCs of one dump that are looked up.
pub const DUMP_STOPS: usize = 64;
/// The functions in one code object.
pub const OBJECT_FUNCTIONS: usize = 250_000;

/// The files that are read from an LLVM tree or tarball, and the size of each.
pub const SOURCE_FILES: usize = 256;
pub const SOURCE_FILE_BYTES: u64 = 4 << 20;
/// `defm`s and multiclasses within each other, and the statements that all of them expand to.
pub const MULTICLASS_DEPTH: usize = 64;
pub const MULTICLASS_EXPANSIONS: usize = 5_000_000;
/// The nodes of one selection pattern that are read, with its fragments expanded.
pub const PATTERN_STEPS: usize = 2_000;

/// One section of a catalog file, unpacked.
pub const CATALOG_SECTION_BYTES: usize = 256 << 20;
/// Brackets and signs within each other in one expression.
pub const EXPRESSION_DEPTH: usize = 64;
/// One line of assembly, and the operands and modifiers on it.
pub const LINE_BYTES: usize = 64 << 10;
pub const LINE_OPERANDS: usize = 48;

/// One of AMD's XML files.
pub const AMD_XML_BYTES: u64 = 256 << 20;
/// The names of XML elements within each other, joined.
pub const XML_PATH_BYTES: usize = 4096;

/// In the language server: one file, what a program expands to, its code, the files that it names, and one message.
pub const EDITED_FILE_BYTES: usize = 16 << 20;
pub const EDITED_CODE_BYTES: usize = 8 << 20;
pub const EDITED_INCLUDES: usize = 256;
pub const EDITOR_MESSAGE_BYTES: usize = 64 << 20;
/// The statements for which it keeps the code and the symbols' values.
pub const EDITED_STATEMENTS: usize = 200_000;
/// The code that it checks, and the steps that this may take.
pub const EDITED_CHECK_INSTRUCTIONS: usize = 200_000;
pub const EDITED_CHECK_STEPS: usize = 5_000_000;

/// Words of a search that are looked up; later ones are passed over.
pub const QUERY_WORDS: usize = 12;
/// How far a search can be paged.
pub const SEARCH_DEPTH: usize = 10_000;
