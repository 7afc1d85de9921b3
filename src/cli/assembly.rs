//! What the commands that take assembly share: included files, defined symbols, and the program's own GPU.

use isadex::input::Opened;
use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, ensure};
use isadex::amdgpu::asm::program::{Allowance, Product, definition};
use isadex::amdgpu::{Diagnostic, Mode, Program, Target};

use super::code::{Input, ModeArgs, note_own_name};
use super::{Reported, report};
use crate::explorer::Reference;
use crate::explorer::code::{Build, Choice, Includes, target_of};

#[derive(clap::Args)]
pub(super) struct AssemblyArgs {
    /// Look for included files in this folder too
    #[arg(short = 'I', long = "include-dir", value_name = "DIR")]
    folders: Vec<PathBuf>,
    /// Give a symbol a value before the first line
    #[arg(long = "defsym", value_name = "NAME=VALUE", value_parser = definition)]
    defined: Vec<(String, i64)>,
}

/// Which of a build's kernels a command is about.
#[derive(clap::Args)]
pub(super) struct KernelArgs {
    /// The GPU that assembly or bare code is for, or the one whose code objects are wanted [default: the file's own]
    #[arg(long)]
    gpu: Option<String>,
    /// Only this kernel: its symbol, its demangled name, or else part of one
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    #[command(flatten)]
    pub mode: ModeArgs,
}

impl KernelArgs {
    pub fn choice<'a>(&'a self, reference: &'a Reference, mode: &'a Mode) -> Choice<'a> {
        Choice { reference, quota: None, gpu: self.gpu.as_deref(), kernel: self.kernel.as_deref(), mode }
    }
}

/// One program's text, and all that assembling it takes.
pub(super) struct Assembly<'a> {
    name: String,
    pub source: &'a str,
    includes: Includes,
    defined: &'a [(String, i64)],
}

impl AssemblyArgs {
    /// The build in a file, and its text if it has one.
    pub fn build<'f>(&self, input: &Input, contents: &'f [u8], choice: Choice) -> Result<(Build<'f>, Cow<'f, str>)> {
        let file = input.open(contents, None)?;
        let source = if let Opened::Text(text) = &file { text.clone() } else { Cow::default() };
        let (assembly, allowance) =
            (self.with(input, &source), Allowance { product: Product::Unlinked, ..Allowance::default() });
        let build =
            choice.read(file, &|target, source| Ok(assembly.allowing(allowance, |it| target.assemble(source, it))))?;
        if let Build::Program(_, program) = &build {
            assembly.refuse(&program.errors)?;
        }
        Ok((build, source))
    }

    pub fn with<'a>(&'a self, input: &Input, source: &'a str) -> Assembly<'a> {
        Assembly {
            name: input.name(),
            source,
            includes: Includes::new(&self.folders, input.path()),
            defined: &self.defined,
        }
    }
}

impl Assembly<'_> {
    /// What is not given comes from the program's own directives.
    pub fn target(&self, reference: &Reference, gpu: Option<&str>, mode: &Mode) -> Result<Arc<Target>> {
        let target = target_of(reference, gpu, mode, self.source)?;
        gpu.inspect(|gpu| note_own_name(gpu, &target));
        Ok(target)
    }

    /// Runs `work` with this program's files and symbols added to an allowance.
    pub fn allowing<T>(&self, allowance: Allowance, work: impl FnOnce(Allowance) -> T) -> T {
        work(Allowance { include: Some(&|name| self.includes.read(name)), defined: self.defined, ..allowance })
    }

    pub fn assemble(&self, target: &Target, allowance: Allowance) -> Result<Program> {
        let program = self.allowing(allowance, |allowance| target.assemble(self.source, allowance));
        self.refuse(&program.errors).map(|()| program)
    }

    pub fn refuse(&self, errors: &[Diagnostic]) -> Result<()> {
        self.report(errors);
        ensure!(errors.is_empty(), Reported);
        Ok(())
    }

    pub fn report(&self, diagnostics: &[Diagnostic]) {
        report::print(diagnostics, &self.name, self.source, &|name| self.includes.read(name));
    }
}
