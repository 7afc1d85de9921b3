//! Holds one request to the server's limits. Commands have no quota.

use std::cell::Cell;

use isadex::amdgpu::asm::program::Allowance;
use isadex::amdgpu::listing::{LONGEST_INSTRUCTION, steps};
use isadex::amdgpu::{Code, Program, Target, Targets};
use isadex::input::{self, Opened, Pasted, ReadAs};
use isadex::wording::{grouped, readable};

use super::{Detail, Selection};
use crate::explorer::limits::Limits;
use crate::explorer::{Error, ErrorKind, Result};

pub(crate) struct Quota {
    limits: Limits,
    was_passed: Cell<bool>,
}

impl Quota {
    pub fn new(limits: Limits) -> Self {
        Self { limits, was_passed: Cell::new(false) }
    }

    /// Whether the work met a limit, even if its answer is a page that says so.
    pub fn was_passed(&self) -> bool {
        self.was_passed.get()
    }

    fn refuse(&self, what: String, flag: &str) -> Error {
        self.was_passed.set(true);
        Error::past_limit(what, flag)
    }

    pub fn check_text(&self, text: &str) -> Result<()> {
        let (bytes, lines) = (self.limits.max_text, self.limits.max_lines());
        if text.len() > bytes {
            return Err(self.refuse(format!("The text is longer than {}", readable(bytes)), "max-text"));
        }
        if text.len() > lines && ["\n", "\r"].into_iter().any(|end| text.matches(end).nth(lines).is_some()) {
            return Err(self.refuse(format!("The text has more than {} lines", grouped(lines)), "max-text"));
        }
        Ok(())
    }

    /// The program, with its errors if it has any. It reads no file.
    pub fn assemble(&self, target: &Target, source: &str, detail: Detail) -> Result<Program> {
        self.assemble_for(target, source, detail, false)
    }

    /// The same for a question about its instructions, to which fixups do not matter.
    pub fn assemble_unlinked(&self, target: &Target, source: &str) -> Result<Program> {
        self.assemble_for(target, source, Detail::default(), true)
    }

    fn assemble_for(&self, target: &Target, source: &str, detail: Detail, needs_linker: bool) -> Result<Program> {
        self.check_text(source)?;
        let allowance = Allowance {
            expansion_bytes: self.limits.max_expansion,
            code_bytes: LONGEST_INSTRUCTION * self.limits.max_instructions,
            symbols: self.limits.max_lines(),
            needs_linker,
            ..Allowance::default()
        };
        let program = target.assemble(source, allowance);
        if program.errors.iter().any(|error| error.code == Code::LimitExceeded.text()) {
            self.was_passed.set(true);
        } else if program.bytes.len() > self.most_instructions(detail) {
            self.count_instructions(0, program.steps(target), detail)?;
        }
        Ok(program)
    }

    pub fn read_text(&self, text: &str, read_as: Option<ReadAs>) -> Result<Pasted> {
        self.check_text(text)?;
        let most = self.limits.max_words();
        let mut words = text.as_bytes().split(|c| !c.is_ascii_alphanumeric() && *c != b'_').filter(|w| !w.is_empty());
        if text.len() > most && words.nth(most).is_some() {
            return Err(self.refuse(format!("The text has more than {} words", grouped(most)), "max-text"));
        }
        Ok(input::read_text(text, read_as)?)
    }

    /// An uploaded file that is no code object: raw code, or a text with hex in it.
    pub fn read_file(&self, file: &[u8]) -> Result<Pasted> {
        // What is larger once inflated would pass the limit on text or on instructions.
        let most = self.limits.max_text.max(LONGEST_INSTRUCTION * self.limits.max_instructions);
        match input::open(file, most.min(self.limits.max_inflated) as u64)? {
            Opened::Text(text) => self.read_text(&text, None),
            Opened::Code(code) | Opened::Objects(code) => Ok(Pasted::binary(code)),
        }
    }

    pub fn check_code(&self, target: &Target, code: &[u8], detail: Detail) -> Result<()> {
        if code.len() / 4 >= self.most_instructions(detail) {
            self.count_instructions(0, steps(target, code), detail)?;
        }
        Ok(())
    }

    fn most_instructions(&self, detail: Detail) -> usize {
        self.limits.max_instructions.min(if detail.explain { self.limits.max_explained } else { usize::MAX })
    }

    /// Counts instructions that join `so_far` others in one answer.
    pub(super) fn count_instructions(&self, so_far: usize, more: impl Iterator, detail: Detail) -> Result<usize> {
        let most = self.most_instructions(detail);
        let count = more.take(most - so_far + 1).count();
        if so_far + count <= most {
            Ok(count)
        } else if most < self.limits.max_instructions {
            Err(self.refuse(format!("There are more than {} instructions to explain", grouped(most)), "max-explained"))
        } else {
            Err(self.refuse(format!("The code has more than {} instructions", grouped(most)), "max-instructions"))
        }
    }

    pub(super) fn check_functions(&self, count: usize) -> Result<()> {
        let most = self.limits.max_functions;
        if count > most {
            return Err(self.refuse(format!("The file has more than {} functions", grouped(most)), "max-functions"));
        }
        Ok(())
    }

    pub fn max_inflated(&self) -> u64 {
        self.limits.max_inflated as u64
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
            return Err(self.refuse(format!("The file is larger than {most}"), "max-upload"));
        }
        Selection::new(targets, file, most as u64, gpu, kernel).map_err(|error| match error.kind {
            ErrorKind::TooLarge if most as u64 <= isadex::limits::MAX_INFLATED_BUNDLE_BYTES => {
                self.refuse(format!("The file inflates to more than {}", readable(most)), "max-inflated")
            }
            _ => error,
        })
    }
}
