//! The check of a text that is still being typed.

use isadex::amdgpu::Diagnostic;
use isadex::amdgpu::asm::program::statement_in;
use isadex::amdgpu::listing::steps;
use isadex::analysis::check::{Options, Report};
use isadex::input::Opened;

use super::code::{Build, Choice, Quota, checking};
use super::editing::fixed;
use super::{Error, Result};

pub(crate) struct Examined {
    /// Of all the kernels.
    pub names: Vec<String>,
    /// The findings of them all.
    pub diagnostics: Vec<Diagnostic>,
    /// That of the kernel that is shown.
    pub report: Report,
    /// One for each of its instructions: as it is written, where its line has no other.
    pub texts: Vec<String>,
    pub is_assembly: bool,
}

impl Examined {
    /// Shows the kernel of that name, or else the first. It first applies the fix that is offered for the line `fix`.
    pub fn new(
        choice: Choice,
        quota: &Quota,
        source: &mut String,
        (name, advises): (&str, bool),
        fix: Option<usize>,
    ) -> Result<Self> {
        if let Some(line) = fix {
            let found = Self::new(choice, quota, source, (name, advises), None);
            *source = fixed(source, &found.map_or_else(|error| error.errors, |it| it.diagnostics), line);
        }
        let build =
            choice.read(Opened::Text(source.as_str().into()), &|target, text| quota.assemble_unlinked(target, text))?;
        let lines = Vec::from_iter(source.lines());
        let line = |number: Option<u32>| lines.get(number? as usize - 1).copied();
        let (mut names, mut diagnostics, mut shown) = (Vec::new(), Vec::new(), None);
        choice.each(&build, |target, subject| {
            let details = shown.is_none() || subject.name == name;
            let report = checking::report(target, subject, Options { advises, details })?;
            diagnostics.extend(
                report.findings.iter().map(|it| it.diagnostic(line(it.spot.line).unwrap_or(&it.spot.instruction))),
            );
            names.push(report.name.clone());
            if details {
                let own = report
                    .live_at
                    .chunk_by(|a, b| a.line == b.line)
                    .flat_map(|all| all.iter().map(|it| line(it.line).filter(|_| all.len() == 1)));
                let text = |(step, line): (isadex::amdgpu::listing::Step, Option<&str>)| {
                    line.map_or_else(|| step.text(), |it| it[statement_in(it)].to_owned())
                };
                shown = Some((steps(target, subject.code).zip(own).map(text).collect(), report));
            }
            Ok::<_, Error>(())
        })?;
        let (texts, report) = shown.ok_or_else(|| Error::internal("a build has a kernel"))?;
        Ok(Self { names, diagnostics, report, texts, is_assembly: matches!(build, Build::Program(..)) })
    }
}
