//! Holds one request to the server's limits. Commands have no quota.

use std::cell::Cell;

use isadex::amdgpu::asm::program::{Allowance, Content, Product, STATEMENTS_IN_A_POLL};
use isadex::amdgpu::listing::{LONGEST_INSTRUCTION, steps};
use isadex::amdgpu::{Code, Program, Target, Targets};
use isadex::input::{self, Opened, Pasted, ReadAs};
use isadex::limits::{DEMANGLED_GROWTH, MAX_DEMANGLED_BYTES};
use isadex::wording::{grouped, readable};

use super::{Detail, Selection};
use crate::explorer::budget::Demand;
use crate::explorer::limits::Limits;
use crate::explorer::{Error, ErrorKind, Result, budget};

/// For each instruction of a graph, with the room that its lists grow into.
const ANALYSIS_BYTES: usize = 640;

pub(crate) struct Quota {
    limits: Limits,
    /// What the upload may inflate to, with room set aside.
    inflated: Cell<usize>,
}

impl Quota {
    pub fn new(limits: Limits) -> Self {
        Self { limits, inflated: Cell::new(0) }
    }

    pub fn check_text(&self, text: &str) -> Result<()> {
        let (bytes, lines) = (self.limits.max_text, self.limits.max_lines());
        if text.len() > bytes {
            return Err(Error::past_limit(format!("The text is longer than {}", readable(bytes)), "max-text"));
        }
        if text.len() > lines && ["\n", "\r"].into_iter().any(|end| text.matches(end).nth(lines).is_some()) {
            return Err(Error::past_limit(format!("The text has more than {} lines", grouped(lines)), "max-text"));
        }
        Ok(())
    }

    /// The program, with its errors if it has any. It reads no file.
    pub fn assemble(&self, target: &Target, source: &str, detail: Detail) -> Result<Program> {
        self.assemble_for(target, source, detail, Product::Code)
    }

    /// The same for a question about its instructions, to which fixups do not matter.
    pub fn assemble_unlinked(&self, target: &Target, source: &str) -> Result<Program> {
        self.assemble_for(target, source, Detail::default(), Product::Unlinked)
    }

    pub fn allowance(&self) -> Allowance<'static> {
        Allowance {
            expansion_bytes: self.limits.max_expansion,
            code_bytes: LONGEST_INSTRUCTION * self.limits.max_instructions,
            symbols: self.limits.max_lines(),
            reason_to_stop: &|| budget::spend(STATEMENTS_IN_A_POLL).err().map(|error| error.message),
            ..Allowance::default()
        }
    }

    /// The source's own errors are in the answer.
    pub fn port(&self, from: &Target, to: &Target, source: &str) -> Result<isadex::analysis::Ported> {
        self.port_with(from, to, source, self.assemble_unlinked(from, source)?, self.allowance())
    }

    /// `program` is what the allowance makes of the source.
    pub fn port_with(
        &self,
        from: &Target,
        to: &Target,
        source: &str,
        program: Program,
        allowance: Allowance,
    ) -> Result<isadex::analysis::Ported> {
        if program.errors.iter().any(|error| error.code == Code::LimitExceeded.text()) {
            return Err(super::refusal(&program.errors));
        }
        // A port holds the program twice, with the text of each statement, and checks it.
        let count = program.pieces.len();
        drop(program);
        budget::announce(32 * count, 3 * ANALYSIS_BYTES * count)?;
        let ported = isadex::analysis::port_unless(from, to, source, allowance, &budget::spend)?;
        budget::check().map(|()| ported)
    }

    pub fn assemble_for(&self, target: &Target, source: &str, detail: Detail, product: Product) -> Result<Program> {
        self.check_text(source)?;
        let mut program = target.assemble(source, Allowance { product, ..self.allowance() });
        budget::check()?;
        if program.errors.iter().any(|error| error.code == Code::LimitExceeded.text()) {
            // Listing the code up to the limit would cost as much as the largest answer.
            let errors = std::mem::take(&mut program.errors);
            program = Program::default();
            program.errors = errors;
        } else {
            // Counted without decoding where that can be, since a refusal should not cost what the answer would.
            let written = program.pieces.iter().filter(|piece| piece.content == Content::Instruction).count();
            self.check_count(written, detail)?;
            if written == program.pieces.len() {
                announce_instructions(written, detail)?;
            } else {
                self.admit(program.bytes.len(), program.steps(target), detail)?;
            }
        }
        Ok(program)
    }

    pub fn read_text(&self, text: &str, read_as: Option<ReadAs>) -> Result<Pasted> {
        self.admit_paste(text)?;
        Ok(input::read_text(text, read_as)?)
    }

    /// Before a text is searched for hex.
    pub fn admit_paste(&self, text: &str) -> Result<()> {
        self.check_text(text)?;
        let most = self.limits.max_words();
        let mut words = text.as_bytes().split(|c| !c.is_ascii_alphanumeric() && *c != b'_').filter(|w| !w.is_empty());
        if text.len() > most && words.nth(most).is_some() {
            return Err(Error::past_limit(format!("The text has more than {} words", grouped(most)), "max-text"));
        }
        budget::announce(text.len() / 16, 20 * text.len())
    }

    /// What an upload holds.
    pub fn open<'f>(&self, file: &'f [u8]) -> Result<Opened<'f>> {
        // What is larger once inflated would pass the limit on text or on instructions.
        let most = self.limits.max_text.max(LONGEST_INSTRUCTION * self.limits.max_instructions);
        Ok(input::open(file, most.min(self.limits.max_inflated) as u64)?)
    }

    /// Counts the instructions of a kernel that join `so_far` others, and makes room for its graph.
    pub(super) fn admit_for_analysis(&self, so_far: usize, target: &Target, code: &[u8]) -> Result<usize> {
        let count = self.count_instructions(so_far, steps(target, code), Detail::default())?;
        budget::announce(4 * count, ANALYSIS_BYTES * count).map(|()| count)
    }

    /// An uploaded file that is no code object: raw code, or a text with hex in it.
    pub fn read_file(&self, file: &[u8]) -> Result<Pasted> {
        match self.open(file)? {
            Opened::Text(text) => self.read_text(&text, None),
            Opened::Code(code) | Opened::Objects(code) => Ok(Pasted::binary(code)),
        }
    }

    pub fn check_code(&self, target: &Target, code: &[u8], detail: Detail) -> Result<()> {
        self.admit(code.len(), steps(target, code), detail)
    }

    fn admit(&self, code_bytes: usize, instructions: impl Iterator, detail: Detail) -> Result<()> {
        match code_bytes / 4 {
            at_most if at_most < self.most_instructions(detail) => announce_instructions(at_most, detail),
            _ => self.count_instructions(0, instructions, detail).map(drop),
        }
    }

    fn most_instructions(&self, detail: Detail) -> usize {
        self.limits.max_instructions.min(if detail.explain { self.limits.max_explained } else { usize::MAX })
    }

    /// Counts instructions that join `so_far` others in one answer.
    pub(super) fn count_instructions(&self, so_far: usize, more: impl Iterator, detail: Detail) -> Result<usize> {
        const IN_A_POLL: usize = 1024;
        let mut count = 0;
        for _ in more {
            count += 1;
            self.check_count(so_far + count, detail)?;
            if count % IN_A_POLL == 0 {
                budget::spend(IN_A_POLL / 2)?;
            }
        }
        announce_instructions(count, detail).map(|()| count)
    }

    fn check_count(&self, count: usize, detail: Detail) -> Result<()> {
        let most = self.most_instructions(detail);
        if count <= most {
            Ok(())
        } else if most < self.limits.max_instructions {
            let what = format!("There are more than {} instructions to explain", grouped(most));
            Err(Error::past_limit(what, "max-explained"))
        } else {
            Err(Error::past_limit(format!("The code has more than {} instructions", grouped(most)), "max-instructions"))
        }
    }

    pub(super) fn check_functions(&self, count: usize) -> Result<()> {
        let most = self.limits.max_functions;
        if count > most {
            return Err(Error::past_limit(
                format!("The file has more than {} functions", grouped(most)),
                "max-functions",
            ));
        }
        Ok(())
    }

    /// For reading the upload again, after [`select`](Self::select).
    pub fn max_inflated(&self) -> u64 {
        self.inflated.get() as u64
    }

    /// The first reading of an upload, which is where one that inflates too far is refused.
    pub fn select<'a>(
        &self,
        targets: &'a Targets,
        file: &[u8],
        gpu: Option<&str>,
        kernel: Option<&'a str>,
    ) -> Result<Selection<'a>> {
        let most = self.limits.max_inflated;
        if file.len() > self.limits.max_upload {
            let most = readable(self.limits.max_upload);
            return Err(Error::past_limit(format!("The file is larger than {most}"), "max-upload"));
        }
        // Inflating cannot be paused, so its room is taken first: what is usual, and all only if the file needs more.
        let within = |inflated: usize, demand: Demand| {
            budget::demand(demand)?;
            self.inflated.set(inflated);
            Selection::new(targets, file, inflated as u64, gpu, kernel)
        };
        let usual = most.min((1 << 20) + 32 * file.len());
        let selection = match within(usual, Demand { bytes: usual, ..Demand::default() }) {
            Err(error) if error.kind == ErrorKind::TooLarge && usual < most => budget::check()
                .and_then(|()| within(most, Demand { steps: most / 1024, bytes: most, is_open_ended: true })),
            selection => selection,
        };
        selection.map_err(|error| match error.kind {
            ErrorKind::TooLarge if most as u64 <= isadex::limits::MAX_INFLATED_BUNDLE_BYTES => {
                Error::past_limit(format!("The file inflates to more than {}", readable(most)), "max-inflated")
            }
            _ => error,
        })
    }
}

/// Before they are decoded and written out.
fn announce_instructions(count: usize, detail: Detail) -> Result<()> {
    let (steps, bytes) = if detail.explain { (50, 2048) } else { (4, 256) };
    budget::announce(count * steps, count * bytes)
}

/// A short symbol can stand for a long name. One that has none may have been given up at the longest.
pub(super) fn demangle(symbol: &str) -> Option<String> {
    budget::spend(1).ok()?;
    let name = isadex::object::demangle(symbol);
    let longest = if symbol.starts_with("_Z") { MAX_DEMANGLED_BYTES.min(DEMANGLED_GROWTH * symbol.len()) } else { 0 };
    budget::spend(name.as_ref().map_or(longest, String::len) / 8).ok().and(name)
}
