//! What only the assembler knows of an open program: the code of a line, and the value of a symbol there.

use std::cell::Cell;

use isadex::amdgpu::Program;
use isadex::amdgpu::asm::program::{Allowance, Content, Kept, Piece, Product, STATEMENTS_IN_A_POLL, Statement};
use isadex::limits::{EDITED_CODE_BYTES, EDITED_FILE_BYTES, EDITED_STATEMENTS};

use super::source::{BlockKind, Place, Source};
use super::unit::Unit;

impl Unit {
    /// `None` without a GPU.
    pub fn program(&self) -> Option<&Program> {
        self.program.get_or_init(|| self.assemble(&[], "", Allowance::default())).as_ref()
    }

    /// The same with its statements. They take twice the time, which diagnostics should not wait for, and far more
    /// memory than code, so a very long program has none.
    pub fn program_in_detail(&self) -> Option<&Program> {
        let assemble = || {
            let polls = Cell::new(0);
            let is_too_long = || polls.get() * STATEMENTS_IN_A_POLL > EDITED_STATEMENTS;
            let reason_to_stop = &|| {
                polls.set(polls.get() + 1);
                is_too_long().then(String::new)
            };
            let allowance = Allowance { keeps_statements: Kept::All, reason_to_stop, ..Allowance::default() };
            self.assemble(&[], "", allowance).filter(|_| !is_too_long())
        };
        self.program_in_detail.get_or_init(assemble).as_ref()
    }

    /// With `text` in each of some places, which are in order.
    fn assemble(&self, places: &[Place], text: &str, allowance: Allowance) -> Option<Program> {
        let target = self.target.as_ref().filter(|_| !self.root().words().is_empty())?;
        let edited = |source: &Source| {
            let (mut edited, mut done) = (String::with_capacity(source.text.len() + text.len()), 0);
            for place in places.iter().filter(|place| place.source.path == source.path) {
                edited.extend([&source.text[done..place.span.start], text]);
                done = place.span.end;
            }
            edited + &source.text[done..]
        };
        let allowance = Allowance {
            include: Some(&|name| Ok(edited(&*self.find(name)?))),
            defined: &Vec::from_iter(self.settings.defsyms.clone()),
            product: Product::Unlinked,
            expansion_bytes: EDITED_FILE_BYTES,
            code_bytes: EDITED_CODE_BYTES,
            ..allowance
        };
        Some(target.assemble(&edited(self.root()), allowance))
    }

    /// Whether the program gives the same code and no more errors with another name in some places.
    pub fn is_same_with(&self, places: &[Place], name: &str) -> bool {
        let both = self.program().zip(self.assemble(places, name, Allowance::default()));
        both.is_none_or(|(old, new)| old.bytes == new.bytes && new.errors.len() <= old.errors.len())
    }

    /// Among the files of the program, which has one for each name that leads to it.
    pub fn positions_of(&self, source: &Source) -> Vec<usize> {
        let files = self.program().into_iter().flat_map(|program| program.files.iter().enumerate().skip(1));
        let included = files.filter(|(_, file)| self.included(&file.name).is_some_and(|it| it.path == source.path));
        included.map(|(position, _)| position).chain((source.path == self.root().path).then_some(0)).collect()
    }

    fn statements(&self) -> &[Statement] {
        self.program_in_detail().map_or(&[], |program| &program.statements)
    }

    /// Those that are written on a line, and in the open file, those that it leads to.
    fn statements_on(&self, source: &Source, line: usize) -> impl Iterator<Item = &Statement> {
        let (files, number) = (self.positions_of(source), line as u32 + 1);
        self.statements().iter().filter(move |it| {
            it.written.1 == number && files.contains(&it.written.0.into()) || it.line == number && files.contains(&0)
        })
    }

    /// A symbol's values on a line, or after it if the line assigns it.
    pub fn values_at(&self, source: &Source, line: usize, name: &str) -> Vec<i64> {
        let on_line = Vec::from_iter(self.statements_on(source, line).filter_map(|it| it.value_of(name)));
        if on_line.is_empty() && self.names().is_assigned_once(name) {
            return Vec::from_iter(self.statements().iter().find_map(|it| it.value_of(name)));
        }
        on_line
    }

    /// Picks the pieces that a line outside macros gives.
    fn is_on(&self, source: &Source, line: usize) -> impl Fn(&Piece) -> bool {
        let (files, number) = (self.positions_of(source), line as u32 + 1);
        move |piece| match files.contains(&0) {
            true => piece.line == number,
            false => piece.in_file.1 == number && files.contains(&piece.in_file.0.into()),
        }
    }

    /// The run of data among the code that a line is part of, and where in it the line starts.
    pub fn data_around(&self, source: &Source, line: usize) -> Option<(&[u8], usize)> {
        let (program, is_on_line) = (self.program()?, self.is_on(source, line));
        let mut runs = program.pieces.chunk_by(|a, b| a.content == b.content && a.range().end == b.range().start);
        runs.find_map(|run| {
            let own = run.iter().take_while(|it| it.content == Content::Data).find(|it| is_on_line(it))?;
            let (start, end) = (run[0].range().start, run[run.len() - 1].range().end);
            Some((&program.bytes[start..end], own.range().start - start))
        })
    }

    /// The code that a line gives, or in a macro or a repetition, each time in turn.
    pub fn code_on(&self, source: &Source, line: usize) -> Option<Vec<u8>> {
        let (program, is_on_line) = (self.program()?, self.is_on(source, line));
        // A piece has only the line that called its macro.
        let ranges = if source.blocks_around(source.line_span(line).start).any(|block| block.kind == BlockKind::Macro) {
            Vec::from_iter(self.statements_on(source, line).filter_map(|it| self.program_in_detail()?.range_of(it)))
        } else {
            let pieces = program.pieces.iter().filter(|it| is_on_line(it) && it.content != Content::Padding);
            pieces.map(|it| it.range()).collect()
        };
        Some(ranges.into_iter().filter_map(|range| program.bytes.get(range)).flatten().copied().collect())
    }
}
