//! A build, in whatever form a user has it: assembly, code objects, or bare code.

use std::borrow::Cow;
use std::sync::Arc;

use isadex::amdgpu::{Mode, Program, Target};
use isadex::analysis::check::Subject;
use isadex::input::{self, Opened, Pasted};
use isadex::object::read_objects_within;

use super::selection::has_name;
use super::{Quota, Selection, refusal, target_for, target_of};
use crate::explorer::{Error, Reference, Result};

/// What a request asks about a build.
#[derive(Clone, Copy)]
pub(crate) struct Choice<'a> {
    pub reference: &'a Reference,
    /// Commands have none.
    pub quota: Option<&'a Quota>,
    pub gpu: Option<&'a str>,
    pub kernel: Option<&'a str>,
    pub mode: &'a Mode,
}

pub(crate) enum Build<'a> {
    /// It may have errors.
    Program(Arc<Target>, Box<Program>),
    Objects(Cow<'a, [u8]>),
    /// With notes on how it was read.
    Bare(Arc<Target>, Vec<u8>, Vec<String>),
}

impl<'a> Choice<'a> {
    /// `assemble` gives a program for questions, with its module.
    pub fn read<'f>(self, file: Opened<'f>, assemble: &dyn Fn(&Target, &str) -> Result<Program>) -> Result<Build<'f>> {
        let text = match file {
            Opened::Objects(file) => return Ok(Build::Objects(file)),
            Opened::Code(code) => return self.bare(Pasted::binary(code)),
            Opened::Text(text) => text,
        };
        let program = match target_of(self.reference, self.gpu, self.mode, &text) {
            Ok(target) => Ok((assemble(&target, &text)?, target)),
            Err(error) if self.gpu.is_none() => Err(Error::unprocessable(error.message)),
            Err(error) => Err(error),
        };
        if !program.as_ref().is_ok_and(|(program, _)| program.errors.is_empty()) {
            // A dump has hex for every instruction, and a program with a slip in it has far less.
            let pasted =
                self.quota.map_or_else(|| Ok(input::read_text(&text, None)?), |quota| quota.read_text(&text, None));
            if let Ok(Build::Bare(target, code, notes)) = pasted.and_then(|pasted| self.bare(pasted))
                && target.decode_all(&code).filter(|it| it.is_valid()).count()
                    >= assemble(&target, &text)?.pieces.len().max(1)
            {
                return Ok(Build::Bare(target, code, notes));
            }
        }
        program.map(|(program, target)| Build::Program(target, program.into()))
    }

    fn bare<'f>(self, mut pasted: Pasted) -> Result<Build<'f>> {
        let (target, guess) = target_for(self.reference, self.gpu, self.mode, &mut pasted)?;
        let read_as = format!("The input is read as machine code, in {}.", pasted.read_as);
        let notes = [read_as].into_iter().chain(pasted.notes).chain(guess.map(|guess| guess.verdict())).collect();
        Ok(Build::Bare(target, pasted.bytes, notes))
    }

    /// The chosen code objects of a file, and how far it may inflate.
    pub fn select(self, file: &[u8]) -> Result<(Selection<'a>, u64)> {
        let targets = &self.reference.targets;
        match self.quota {
            Some(quota) => Ok((quota.select(targets, file, self.gpu, self.kernel)?, quota.max_inflated())),
            None => Ok((Selection::new(targets, file, u64::MAX, self.gpu, self.kernel)?, u64::MAX)),
        }
    }

    /// Visits each chosen kernel and function, and gives the notes on the build.
    pub fn each<E: From<Error>>(
        self,
        build: &Build,
        mut visit: impl FnMut(&Target, &Subject) -> Result<(), E>,
    ) -> Result<Vec<String>, E> {
        let (mut count, mut instructions) = (0, 0);
        let mut visit = |target: &Target, subject: &Subject| {
            count += 1;
            if let Some(quota) = self.quota {
                quota.check_functions(count)?;
                instructions += quota.admit_for_analysis(instructions, target, subject.code)?;
            }
            visit(target, subject)
        };
        let notes = match build {
            Build::Program(_, program) if !program.errors.is_empty() => return Err(refusal(&program.errors).into()),
            Build::Program(target, program) => {
                let subjects = Subject::in_program(program);
                let is_whole = subjects.iter().any(|it| has_name(&it.name, self.kernel).0);
                let is_chosen = |it: &&Subject| {
                    if is_whole { has_name(&it.name, self.kernel).0 } else { has_name(&it.name, self.kernel).1 }
                };
                subjects.iter().filter(is_chosen).try_for_each(|subject| visit(target, subject))?;
                program.note_sentences()
            }
            Build::Bare(target, code, notes) => visit(target, &Subject::of_code(code)).map(|()| notes.clone())?,
            Build::Objects(file) => {
                let ((selection, most), mut notes, mut outcome) = (self.select(file)?, Vec::new(), Ok(()));
                read_objects_within(file, most, |object| {
                    let functions = selection.functions(&object);
                    notes.extend(selection.notes(&object).into_iter().filter(|_| !functions.is_empty()));
                    for names in functions
                        .chunk_by(|a, b| a.shares_code_with(b) && b.descriptor.is_none())
                        .filter(|_| !selection.passes_over(&object))
                    {
                        let target = selection.target(&object, names[0], self.mode)?;
                        outcome = std::mem::replace(&mut outcome, Ok(()))
                            .and_then(|()| visit(&target, &Subject::of_function(names[0], target.gpu())));
                    }
                    if outcome.is_ok() { Ok(()) } else { Err(Error::internal("the visit has failed")) }
                })
                .or_else(|error| if outcome.is_ok() { Err(error) } else { Ok(()) })?;
                outcome?;
                notes.sort_unstable();
                notes.dedup();
                notes
            }
        };
        match (count, self.kernel) {
            (0, Some(name)) => {
                Err(Error::not_found(format!("There is no kernel with `{name:.200}` in its name.")).into())
            }
            (0, None) => Err(Error::unprocessable("There is no code in it.").into()),
            _ => Ok(notes),
        }
    }
}
