//! What a check found, and where.

use serde::Serialize;

use crate::amdgpu::asm::program::statement_in;
use crate::diagnostic::{Code, Diagnostic, Severity};

/// A finding at a node of the graph. `{cause}` in its message stands for the earlier instruction.
pub(super) struct Found {
    pub severity: Severity,
    pub code: Code,
    pub node: usize,
    pub cause: Option<usize>,
    pub message: String,
    pub rule: Option<String>,
    pub fix: Option<String>,
}

impl Found {
    pub fn error(code: Code, node: usize, message: String) -> Self {
        Self { severity: Severity::Error, code, node, cause: None, message, rule: None, fix: None }
    }
}

/// One instruction of a kernel.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "app", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Spot {
    /// In bytes from the kernel's start.
    pub offset: usize,
    /// In assembly: the line that gave it, which may call a macro.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// The included file that the line is in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    pub instruction: String,
}

impl Spot {
    /// `line 12`, or `offset 0x40`.
    pub fn place(&self) -> String {
        match (self.line, &self.file) {
            (Some(line), Some(file)) => format!("line {line} of {file}"),
            (Some(line), None) => format!("line {line}"),
            (None, _) => format!("offset {:#x}", self.offset),
        }
    }
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "app", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Finding {
    /// `error`, `warning` or `advice`. An error means that some path through the code is wrong.
    pub severity: Severity,
    /// A stable name for its kind, such as `missing-wait`.
    pub code: &'static str,
    pub message: String,
    /// The rule that is broken, or what to do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
    #[serde(flatten)]
    pub spot: Spot,
    /// The earlier instruction that it is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<Spot>,
    /// The least that mends it, as lines to put before the instruction.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fix: Option<String>,
    #[serde(skip)]
    pub(super) kind: Code,
    /// Whether its line is that one instruction, and no macro's call.
    #[serde(skip)]
    pub(super) is_written: bool,
}

impl Finding {
    /// At the statement of `line`, which is the text of its line of assembly, or for code without source, its own text.
    /// The fix then has the statement after it, to take that statement's place.
    pub fn diagnostic(&self, line: &str) -> Diagnostic {
        let span = statement_in(line);
        let indent = &line[..line.len() - line.trim_start().len()];
        let inside = if self.is_written { String::new() } else { format!(" (at `{}`)", self.spot.instruction) };
        let mut diagnostic = Diagnostic::new(self.kind, span.clone(), format!("{}{inside}", self.message));
        let advice = self.fix.as_ref().map(|fix| format!("put `{}` before it", fix.replace('\n', "` and `")));
        diagnostic.help =
            advice.into_iter().chain(self.help.clone()).reduce(|advice, rule| format!("{advice}: {rule}"));
        let fix = self.fix.as_ref().filter(|_| self.is_written);
        diagnostic.fix = fix.map(|fix| format!("{fix}\n{}", &line[span]).replace('\n', &format!("\n{indent}")));
        (diagnostic.severity, diagnostic.file) = (self.severity, self.spot.file.clone());
        diagnostic.on_line(self.spot.line.unwrap_or(0) as usize, line)
    }
}
