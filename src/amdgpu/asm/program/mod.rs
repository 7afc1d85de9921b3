//! Whole programs: comments, labels, symbols, directives, macros and conditionals around single instructions.
//!
//! One pass encodes each line. A line that names a symbol not yet known is encoded with a stand-in
//! value, which fixes its size, and again at the end.

mod advice;
mod blocks;
mod code;
mod data;
mod directives;
mod fixups;
mod kernels;
mod linkage;
mod macros;
mod model;
mod pending;
mod report;
mod sections;
mod stated;
mod statements;
mod symbols;
#[cfg(test)]
mod tests;
mod text;
pub mod words;

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use self::blocks::Conditions;
use self::fixups::Wanted;
use self::kernels::OpenDescriptor;
use self::linkage::Linkage;
use self::macros::Macro;
pub use self::model::*;
use self::pending::Pending;
use self::report::{Report, Site, Source};
use self::sections::Sections;
pub use self::stated::Stated;
pub use self::statements::{Kept, Role, Statement};
use self::symbols::{Captured, SymbolTable};
use self::text::Lines;
pub use self::text::statement_in;
pub(crate) use self::text::{with_plain_signs, without_block_comments};
use crate::amdgpu::isa::Target;
use crate::amdgpu::isa::pattern::Spelling;
use crate::amdgpu::syntax::cursor::Cursor;
use crate::amdgpu::syntax::expr::{NoSymbols, Value, evaluate_number};
use crate::diagnostic::{Code, Diagnostic, Refusal};
use crate::limits::{PROGRAM_CODE_BYTES, PROGRAM_EXPANSION_BYTES, PROGRAM_NESTING};
use crate::object::Platform;

pub const STATEMENTS_IN_A_POLL: usize = 256;

/// Reads the file that an `.include` names.
pub type Include<'a> = &'a dyn Fn(&str) -> std::io::Result<String>;

/// Reads `NAME=VALUE` for [`Allowance::defined`].
pub fn definition(text: &str) -> Result<(String, i64), String> {
    let mut cursor = Cursor::new(text);
    let name = cursor.name().filter(|_| cursor.eat(b'=')).ok_or("write a symbol's name, `=` and a number")?;
    let value = evaluate_number(&mut cursor, &NoSymbols).and_then(|value| cursor.expect_end().map(|()| value));
    Ok((name.to_owned(), value.map_err(|refusal| refusal.message)?))
}

/// What a program is assembled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Product {
    /// Code alone, which must be complete without a linker. Descriptors and metadata are passed over.
    Code,
    /// A [`Program::module`] to ask questions of. What no object can hold is passed over.
    Unlinked,
    /// A [`Program::module`] to write.
    Object,
}

/// What a program may do. By default it reads no file, and its code must be complete without a linker.
#[derive(Clone, Copy)]
pub struct Allowance<'a> {
    pub include: Option<Include<'a>>,
    /// Symbols that have a value before the first line, as from `--defsym`.
    pub defined: &'a [(String, i64)],
    pub product: Product,
    pub keeps_statements: Kept,
    /// [`Program::pieces`] take more memory than the code.
    pub keeps_pieces: bool,
    pub expansion_bytes: usize,
    /// Of code and data together.
    pub code_bytes: usize,
    /// Symbols and uses of them that are kept until the end.
    pub symbols: usize,
    /// Asked once in [`STATEMENTS_IN_A_POLL`]. A reason stops the program, as a limit does.
    pub reason_to_stop: &'a dyn Fn() -> Option<String>,
}

impl Default for Allowance<'_> {
    fn default() -> Self {
        Self {
            include: None,
            defined: &[],
            product: Product::Code,
            keeps_statements: Kept::None,
            keeps_pieces: true,
            expansion_bytes: PROGRAM_EXPANSION_BYTES,
            code_bytes: PROGRAM_CODE_BYTES,
            symbols: usize::MAX,
            reason_to_stop: &|| None,
        }
    }
}

impl Target {
    /// Assembles a whole program to the bytes of its code. The error has one entry for each bad line.
    /// `.include` is refused: no file is read.
    pub fn encode_program(&self, source: &str) -> Result<Program, Vec<LineError>> {
        let program = self.assemble(source, Allowance::default());
        if program.errors.is_empty() { Ok(program) } else { Err(program.errors) }
    }

    /// The same with other limits, and with the good lines of a program that has [errors](Program::errors).
    pub fn assemble(&self, source: &str, allowance: Allowance) -> Program {
        let source = Rc::new(Source::new(None, 0, crate::input::with_plain_lines(source)));
        let mut assembler = Assembler {
            target: self,
            allowance,
            symbols_left: allowance.symbols,
            program: Program { files: vec![File::default()], ..Program::default() },
            platform: self.platform(),
            linkage: Linkage::default(),
            descriptors: Vec::new(),
            statement_scopes: Vec::new(),
            counts_registers: code::may_count_registers(&source.text),
            symbols: SymbolTable::new(self.gfx()),
            sections: Sections::new(allowance.product),
            macros: FxHashMap::default(),
            pending: Vec::new(),
            wanted: Vec::new(),
            report: Report::default(),
            site: Site::in_program(source),
            depth: 0,
            expanded: 0,
            steps: 0,
            macro_calls: 0,
            alternate_macros: false,
            flow: Flow::Go,
        };
        allowance.defined.iter().for_each(|(name, value)| assembler.symbols.set(name, Value::constant(*value)));
        assembler.run_file();
        assembler.finish_pending();
        assembler.finish_descriptors();
        assembler.finish_statements();
        assembler.lay_out_sections();
        assembler.fill_fixups();
        if allowance.product != Product::Code && assembler.flow != Flow::Abort {
            assembler.build_module();
        }
        assembler.report.finish(assembler.program)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Flow {
    Go,
    ExitMacro,
    /// `.end`.
    End,
    /// A limit was passed.
    Abort,
}

struct Assembler<'a> {
    target: &'a Target,
    allowance: Allowance<'a>,
    symbols_left: usize,
    program: Program,
    platform: Platform,
    linkage: Linkage<'a>,
    descriptors: Vec<OpenDescriptor<'a>>,
    /// One for each of the program's statements.
    statement_scopes: Vec<Captured>,
    counts_registers: bool,
    symbols: SymbolTable,
    sections: Sections,
    macros: FxHashMap<Box<str>, Rc<Macro>>,
    pending: Vec<Pending<'a>>,
    wanted: Vec<Wanted<'a>>,
    report: Report,
    site: Site<'a>,
    depth: usize,
    expanded: usize,
    steps: usize,
    macro_calls: usize,
    alternate_macros: bool,
    flow: Flow,
}

type Outcome<T = ()> = Result<T, Refusal>;

impl<'a> Assembler<'a> {
    fn run_file(&mut self) {
        let source = self.site.source.clone();
        match text::without_block_comments(&source.text) {
            Ok(text) => self.run(&text, 1),
            Err((line, text, at)) => {
                self.site.line = line;
                self.refuse(text, Diagnostic::new(Code::Syntax, at..at + 2, "this comment has no `*/` to end it"));
            }
        }
    }

    fn run(&mut self, text: &str, first_line: u32) {
        let mut lines = Lines::new(text, first_line);
        let (mut conditions, is_ascii) = (Conditions::default(), text.is_ascii());
        while self.flow == Flow::Go {
            let Some((number, line)) = lines.next() else { return self.close_conditions(conditions) };
            let line = if is_ascii { line.into() } else { with_plain_signs(line) };
            self.site.line = number;
            if let Err(refusal) = self.step().and_then(|()| self.statement(&line, &mut lines, &mut conditions)) {
                self.site.line = number;
                self.record_other(&line);
                self.refuse(&line, refusal);
            }
        }
    }

    fn statement(&mut self, line: &str, lines: &mut Lines, conditions: &mut Conditions) -> Outcome {
        let mut cursor = Cursor::new(line);
        loop {
            let start = cursor.start();
            if start == line.len() || cursor.byte(0) == b'#' {
                return Ok(());
            }
            if let Some(mnemonic) = self.plain_mnemonic(&line[start..]).filter(|_| !conditions.is_skipping()) {
                return self.instruction(line, start, Some(mnemonic));
            }
            let name = text::symbol(&mut cursor);
            let (span, next) = (start..cursor.at, cursor.peek());
            if conditions.is_skipping() {
                return self.conditional(&name.to_ascii_lowercase(), span, &mut cursor, conditions).unwrap_or(Ok(()));
            }
            if next == b':' && cursor.byte(1) != b':' && !name.is_empty() {
                self.label(name, span)?;
                cursor.at += 1;
            } else if next == b'=' && cursor.byte(1) != b'=' && !name.is_empty() {
                cursor.at += 1;
                return self.assign(name, span, &mut cursor);
            } else if let Some(called) = self.macros.get(name).cloned() {
                self.record_other(line);
                return self.call(&called, span, &mut cursor);
            } else if name.starts_with('.') {
                return self.directive(name, span, &mut cursor, lines, conditions);
            } else {
                return self.instruction(line, start, None);
            }
        }
    }

    /// The mnemonic that a statement starts with, unless it is used as a symbol or a macro. Most instructions
    /// are found here, which is quicker than reading a name as a symbol first.
    #[inline]
    fn plain_mnemonic(&self, statement: &str) -> Option<(Spelling<'a>, usize)> {
        self.target.spelling_at(statement, 0).filter(|&(_, end)| {
            !matches!(Cursor { text: statement, at: end }.peek(), b':' | b'=')
                && (self.macros.is_empty() || !self.macros.contains_key(&statement[..end]))
        })
    }

    #[inline]
    fn step(&mut self) -> Outcome {
        self.steps += 1;
        let reason = self.steps.is_multiple_of(STATEMENTS_IN_A_POLL).then(self.allowance.reason_to_stop).flatten();
        reason.map_or(Ok(()), |reason| Err(self.abort(0..0, reason)))
    }

    /// Runs text that a macro, a repetition or a file stands for.
    fn expand(&mut self, length: usize, span: Range<usize>, run: impl FnOnce(&mut Self)) -> Outcome {
        // Even an empty body costs time.
        self.expanded = self.expanded.saturating_add(length.max(16));
        if self.depth >= PROGRAM_NESTING {
            let message = format!("macros, repetitions and includes nest more than {PROGRAM_NESTING} deep");
            return Err(self.abort(span, message).with_help("a macro that calls itself needs an `.if` that stops it"));
        }
        if self.expanded > self.allowance.expansion_bytes {
            return Err(self.too_much_expansion(span));
        }
        self.step()?;
        let site = self.site.clone();
        self.depth += 1;
        run(self);
        self.depth -= 1;
        self.site = site;
        Ok(())
    }

    fn too_much_expansion(&mut self, span: Range<usize>) -> Refusal {
        let limit = crate::wording::readable(self.allowance.expansion_bytes);
        self.abort(span, format!("macros, repetitions and includes expand to more than {limit} of text"))
    }

    fn abort(&mut self, span: Range<usize>, message: String) -> Refusal {
        self.flow = Flow::Abort;
        Diagnostic::new(Code::LimitExceeded, span, message)
    }
}
