//! What a file holds: its functions to choose from, or the code of one.

use std::sync::Arc;

use isadex::amdgpu::{Mode, Target};
use isadex::input::{self, Addresses};
use isadex::object::{CodeObject, Function, read_objects_within};

use super::code::{self, Detail, Kernel, Quota, Selection};
use super::{Error, Reference, Result};

const LISTED_FOR_EACH_TARGET: usize = 500;
const MOST_TARGETS: usize = 100;

/// Which of a file's code is wanted.
pub(crate) struct Opening<'a> {
    pub gpu: Option<&'a str>,
    pub mode: Mode,
    /// Part of a function's name.
    pub kernel: Option<&'a str>,
    /// A function's position among all those of the file.
    pub pick: Option<usize>,
}

#[derive(Default)]
pub(crate) struct Opened {
    pub notes: Vec<String>,
    /// Empty when a function was picked.
    pub groups: Vec<Group>,
    /// The function that was picked or is the only one, or all of a file that is plain code.
    pub code: Option<OpenCode>,
}

/// The functions for one target.
pub(crate) struct Group {
    pub target: String,
    pub total: usize,
    /// The first few hundred.
    pub functions: Vec<Listed>,
}

pub(crate) struct Listed {
    pub pick: usize,
    pub is_kernel: bool,
    pub facts: Kernel,
}

pub(crate) struct OpenCode {
    pub target: Arc<Target>,
    pub bytes: Vec<u8>,
    pub addresses: Addresses,
    /// Plain code has neither.
    pub function: Option<Kernel>,
    pub object_version: Option<u8>,
}

impl Opening<'_> {
    pub fn open(&self, reference: &Reference, quota: &Quota, file: &[u8]) -> Result<Opened> {
        let is_object = input::is_object_file(file);
        let opened = if is_object { self.objects(reference, quota, file) } else { self.plain(reference, quota, file) }?;
        opened.code.iter().try_for_each(|code| quota.check_code(&code.target, &code.bytes, Detail::default()))?;
        Ok(opened)
    }

    fn plain(&self, reference: &Reference, quota: &Quota, file: &[u8]) -> Result<Opened> {
        let mut code = quota.read_file(file)?;
        let (target, guess) = code::target_for(reference, self.gpu, &self.mode, &mut code)?;
        let notes = [format!("The file was read as {}.", code.read_as)].into_iter().chain(code.notes);
        Ok(Opened {
            notes: notes.chain(guess.map(|guess| guess.verdict())).collect(),
            groups: Vec::new(),
            code: Some(OpenCode {
                target,
                bytes: code.bytes,
                addresses: code.addresses,
                function: None,
                object_version: None,
            }),
        })
    }

    fn objects(&self, reference: &Reference, quota: &Quota, file: &[u8]) -> Result<Opened> {
        let selection = quota.select(&reference.targets, file, self.gpu, self.kernel)?;
        let each_function = |visit: &mut dyn FnMut(usize, &CodeObject, &Function) -> Result<()>| {
            let mut positions = 0..;
            read_objects_within(file, quota.max_inflated(), |object| {
                let functions = object.functions.iter().zip(positions.by_ref());
                let mut wanted =
                    functions.filter(|(function, _)| selection.has_object(&object) && selection.has_function(function));
                wanted.try_for_each(|(function, position)| visit(position, &object, function))
            })
        };
        let (mut opened, mut pick) = (Opened::default(), self.pick);
        if pick.is_none() {
            each_function(&mut |position, object, function| opened.list(&selection, position, object, function))?;
            pick = match &opened.groups[..] {
                [] => return Err(Error::unprocessable("The file's code objects hold no code.")),
                [only] if only.total == 1 && !selection.targets.is_empty() => Some(only.functions[0].pick),
                _ => return Ok(opened),
            };
        }
        each_function(&mut |position, object, function| {
            if pick == Some(position) {
                opened.notes = selection.notes(object);
                opened.notes.extend(code::relocation_summary(function));
                opened.code = Some(OpenCode {
                    target: selection.target(object, function, &self.mode)?,
                    bytes: function.code.to_vec(),
                    addresses: Addresses::starting_at(function.address),
                    function: Some(Kernel::new(function)),
                    object_version: object.version,
                });
            }
            Ok(())
        })?;
        Ok(opened)
    }
}

impl Opened {
    fn list(&mut self, selection: &Selection, pick: usize, object: &CodeObject, function: &Function) -> Result<()> {
        let target = object.target.as_deref().unwrap_or("No GPU named");
        let index = self.groups.iter().position(|group| group.target == target).unwrap_or(self.groups.len());
        if index == MOST_TARGETS {
            return Err(Error::too_large(format!("The file has more than {MOST_TARGETS} targets: choose a GPU.")));
        } else if index == self.groups.len() {
            self.groups.push(Group { target: target.to_owned(), total: 0, functions: Vec::new() });
            let mut notes = selection.notes(object);
            notes.retain(|note| !self.notes.contains(note));
            self.notes.extend(notes);
        }
        let group = &mut self.groups[index];
        group.total += 1;
        if group.total <= LISTED_FOR_EACH_TARGET {
            // A list holds thousands, and a name can be as long as its file.
            let whole = Kernel::new(function);
            let [name, demangled] = [&whole.name, &whole.demangled].map(|name| format!("{name:.1000}"));
            group.functions.push(Listed {
                pick,
                is_kernel: function.is_kernel,
                facts: Kernel { name, demangled, ..whole },
            });
        }
        Ok(())
    }
}
