//! The arguments that give a tool its code: a text, or a file where the transport allows it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use isadex::amdgpu::asm::program::{Allowance, Product, Stated};
use isadex::amdgpu::{Mode, Program, Target};
use isadex::input::{self, Opened};
use isadex::wording::readable;
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;

use super::tools::{Desk, Reach};
use crate::explorer::code::{self, Includes};
use crate::explorer::{Error, Result, quoted};

#[derive(Deserialize, JsonSchema)]
pub(super) struct Assembly {
    /// Assembly as llvm-mc takes it: one instruction or a whole program, with labels, symbols and macros.
    pub source: Option<String>,
    /// A file to read in place of `source`.
    pub path: Option<PathBuf>,
    /// More folders to look for included files in.
    #[serde(default)]
    include_dirs: Vec<PathBuf>,
    /// Symbols that the file's build gives with --defsym.
    #[serde(default)]
    defsyms: BTreeMap<String, i64>,
    /// The wave size, 32 or 64. The default is the program's own, or else the GPU's.
    wave: Option<u8>,
    /// As llvm-mc's -mattr: `+real-true16`.
    #[serde(default)]
    features: String,
}

/// What a file holds, or else the text that was sent as the argument `name`.
pub(super) fn given(desk: &Desk, name: &str, text: Option<String>, path: Option<&Path>) -> Result<Opened<'static>> {
    let path = match (text, path.filter(|_| desk.reach == Reach::Files)) {
        (Some(text), None) => return Ok(Opened::Text(text.into())),
        (None, Some(path)) => path,
        _ if desk.reach == Reach::Files => return Err(Error::bad_request(format!("Give either `{name}` or `path`."))),
        _ => return Err(Error::bad_request(format!("Give the code as `{name}`."))),
    };
    let unreadable = |cause: &dyn std::fmt::Display| {
        Error::not_found(format!(
            "Cannot read {}: {cause}. Give a file's absolute path.",
            quoted(&path.to_string_lossy())
        ))
    };
    match fs::metadata(path).map_err(|cause| unreadable(&cause))? {
        found if !found.is_file() => return Err(unreadable(&"it is no regular file")),
        found if found.len() > desk.limits.max_upload as u64 => {
            return Err(Error::past_limit(
                format!("The file is larger than {}", readable(desk.limits.max_upload)),
                "max-upload",
            ));
        }
        _ => {}
    }
    Ok(match input::open(&fs::read(path).map_err(|cause| unreadable(&cause))?, desk.limits.max_inflated as u64)? {
        Opened::Text(text) => Opened::Text(text.into_owned().into()),
        Opened::Code(code) => Opened::Code(code.into_owned().into()),
        Opened::Objects(file) => Opened::Objects(file.into_owned().into()),
    })
}

impl Assembly {
    pub fn contents(&mut self, desk: &Desk) -> Result<Opened<'static>> {
        given(desk, "source", self.source.take(), self.path.as_deref())
    }

    pub fn text(&mut self, desk: &Desk) -> Result<String> {
        match self.contents(desk)? {
            Opened::Text(text) => Ok(text.into_owned()),
            _ => Err(Error::unprocessable("The file is machine code, not assembly. Try the `decode` tool.")),
        }
    }

    pub fn mode(&self) -> Mode {
        code::mode(self.wave, &self.features)
    }

    pub fn target(&self, desk: &Desk, gpu: Option<&str>, text: &str) -> Result<Arc<Target>> {
        desk.quota.check_text(text)?;
        if gpu.is_none() && Stated::of(text).gpu.is_none() {
            return Err(Error::bad_request(
                "The program names no GPU in `.amdgcn_target`. Give `gpu`, such as gfx942.",
            ));
        }
        code::target_of(desk.reference, gpu, &self.mode(), text)
    }

    /// The program, with its errors if it has any.
    pub fn assemble(&self, desk: &Desk, target: &Target, text: &str) -> Result<Program> {
        if desk.reach == Reach::Arguments {
            return desk.quota.assemble_unlinked(target, text);
        }
        desk.quota.check_text(text)?;
        Ok(self.allowing(desk, |allowance| target.assemble(text, allowance)))
    }

    pub fn allowing<T>(&self, desk: &Desk, work: impl FnOnce(Allowance) -> T) -> T {
        let own = Allowance { product: Product::Unlinked, ..desk.quota.allowance() };
        if desk.reach == Reach::Arguments {
            return work(own);
        }
        let includes = Includes::new(&self.include_dirs, self.path.as_deref());
        work(Allowance {
            include: Some(&|name| includes.read(name)),
            defined: &Vec::from_iter(self.defsyms.clone()),
            ..own
        })
    }
}

pub(super) fn sound(program: Program) -> Result<Program> {
    if program.errors.is_empty() { Ok(program) } else { Err(code::refusal(&program.errors)) }
}
