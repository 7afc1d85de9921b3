//! What the assembler, the readers of input and the analyses report: where, a code that scripts can rely on, why, and
//! what to do.

use std::fmt;
use std::ops::Range;

use serde::Serialize;

macro_rules! codes {
    ($($variant:ident = $text:literal,)*) => {
        /// The kinds of diagnostic. `docs/assembly.md` lists them; their texts never change.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        pub enum Code { $($variant,)* }

        impl Code {
            #[cfg(test)]
            pub const ALL: &[Code] = &[$(Code::$variant,)*];

            pub fn text(self) -> &'static str {
                match self { $(Code::$variant => $text,)* }
            }
        }
    };
}

codes! {
    Syntax = "syntax",
    BadExpression = "bad-expression",
    UndefinedSymbol = "undefined-symbol",
    Relocation = "relocation",
    LimitExceeded = "limit-exceeded",
    Directive = "directive",
    Macro = "macro",
    Redefined = "redefined",
    Include = "include",
    UnreadableInput = "unreadable-input",
    UnknownMnemonic = "unknown-mnemonic",
    NotOnGpu = "not-on-gpu",
    NoSuchVariant = "no-such-variant",
    WrongMode = "wrong-mode",
    BrowseOnly = "browse-only",
    MissingOperand = "missing-operand",
    UnexpectedOperand = "unexpected-operand",
    InvalidOperand = "invalid-operand",
    ModifierOrder = "modifier-order",
    ModifierNotOnGpu = "modifier-not-on-gpu",
    InvalidValue = "invalid-value",
    OutOfRange = "out-of-range",
    BadRegister = "bad-register",
    RegisterNotOnGpu = "register-not-on-gpu",
    MisalignedRegister = "misaligned-register",
    RegisterFile = "register-file",
    RegisterOverlap = "register-overlap",
    ConstantBus = "constant-bus",
    LiteralNotAllowed = "literal-not-allowed",
    TooManyLiterals = "too-many-literals",
    CachePolicy = "cache-policy",
    ImageSize = "image-size",
    ImageModifier = "image-modifier",
    OperandSelect = "operand-select",
    VopdSlot = "vopd-slot",
    VopdRegisters = "vopd-registers",
    WrongTarget = "wrong-target",
    Descriptor = "descriptor",
    Metadata = "metadata",
    PassedOver = "passed-over",
    MissingWait = "missing-wait",
    EarlyWait = "early-wait",
    Hazard = "hazard",
    UnallottedRegister = "unallotted-register",
    BranchTarget = "branch-target",
    InvalidCode = "invalid-code",
    MissingEnd = "missing-end",
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "app", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// There is no result, or some path through a kernel is wrong.
    Error,
    Warning,
    /// The code is right, and could be faster.
    Advice,
    Note,
}

/// Something to say about a place in a user's text.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "app", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Diagnostic {
    pub severity: Severity,
    /// A stable name for its kind, such as `constant-bus`.
    pub code: &'static str,
    pub message: String,
    /// What to do about it.
    pub help: Option<String>,
    /// Text to put between the columns, with which the line assembles.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fix: Option<String>,
    /// The included file that the line is in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// Lines and columns count characters from 1. A line that was given on its own has the number 0.
    pub line: usize,
    pub column: usize,
    /// Exclusive.
    pub end_column: usize,
    #[serde(skip)]
    kind: Code,
    #[serde(skip)]
    span: Range<usize>,
}

/// A diagnostic on its way up. It is boxed so that the results of the encoder's many small steps stay small.
pub(crate) type Refusal = Box<Diagnostic>;

impl Diagnostic {
    /// An error at some bytes of a line, which [`Diagnostic::on_line`] then names.
    #[cold]
    pub(crate) fn new(kind: Code, span: Range<usize>, message: impl Into<String>) -> Refusal {
        let (severity, code, message) = (Severity::Error, kind.text(), message.into());
        let (help, fix, file) = (None, None, None);
        Box::new(Self { severity, code, message, help, fix, file, line: 0, column: 1, end_column: 2, kind, span })
    }

    #[cold]
    pub(crate) fn with_help(mut self: Refusal, help: impl Into<String>) -> Refusal {
        self.help = Some(help.into());
        self
    }

    /// The assembler tries the fix, and withdraws one that does not mend the line.
    #[cold]
    pub(crate) fn with_fix(mut self: Refusal, fix: Option<impl ToString>) -> Refusal {
        self.fix = fix.map(|fix| fix.to_string());
        self
    }

    /// The same, pointing at other text.
    pub(crate) fn at(mut self: Refusal, span: Range<usize>) -> Refusal {
        self.span = span;
        self
    }

    /// Counts the columns in `text`, of which there is at least one to mark.
    pub(crate) fn on_line(self, line: usize, text: &str) -> Self {
        let column = |offset: usize| text[..text.ceil_char_boundary(offset)].chars().count() + 1;
        let start = column(self.span.start);
        Self { line, column: start, end_column: column(self.span.end).max(start + 1), ..self }
    }

    pub fn kind(&self) -> Code {
        self.kind
    }

    /// A stable name for its kind, such as `constant-bus`.
    pub fn code(&self) -> &'static str {
        self.code
    }

    /// The bytes of the line that are at fault.
    pub fn span(&self) -> Range<usize> {
        self.span.clone()
    }

    /// What is wrong.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// What to do about it.
    pub fn help(&self) -> Option<&str> {
        self.help.as_deref()
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.line, self.help()) {
            (0, None) => f.write_str(&self.message),
            (0, Some(help)) => write!(f, "{}; {help}", self.message),
            (line, _) => write!(f, "line {line}: {}", self.message),
        }
    }
}

impl std::error::Error for Diagnostic {}
