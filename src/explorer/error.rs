//! The one error type of pages, REST routes and commands.

use isadex::amdgpu::Diagnostic;

use super::Link;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ErrorKind {
    BadRequest,
    NotFound,
    TooLarge,
    /// The request is well formed, but the code or file in it is wrong.
    Unprocessable,
    /// The server has too much to do, and the same request may well succeed later.
    Busy,
    /// The client took too long over its request.
    TimedOut,
    /// Our fault. The message is for the log, and a client never sees it.
    Internal,
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub(crate) struct Error {
    pub kind: ErrorKind,
    pub message: String,
    pub suggestions: Vec<Link>,
    /// One entry for each bad line, where there are lines.
    pub errors: Vec<Diagnostic>,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl ToString) -> Self {
        Self { kind, message: message.to_string(), suggestions: Vec::new(), errors: Vec::new() }
    }

    pub fn bad_request(message: impl ToString) -> Self {
        Self::new(ErrorKind::BadRequest, message)
    }

    pub fn not_found(message: impl ToString) -> Self {
        Self::new(ErrorKind::NotFound, message)
    }

    pub fn too_large(message: impl ToString) -> Self {
        Self::new(ErrorKind::TooLarge, message)
    }

    /// `what` states the limit, and `flag` is the one of `isadex serve` that sets it.
    pub fn past_limit(what: String, flag: &str) -> Self {
        Self::too_large(format!("{what}, which is this server's limit (`--{flag}`)."))
    }

    pub fn unprocessable(message: impl ToString) -> Self {
        Self::new(ErrorKind::Unprocessable, message)
    }

    pub fn internal(cause: impl std::fmt::Display) -> Self {
        Self::new(ErrorKind::Internal, format!("{cause:#}"))
    }

    pub fn suggesting(self, suggestions: impl IntoIterator<Item = Link>) -> Self {
        Self { suggestions: suggestions.into_iter().collect(), ..self }
    }

    /// The message and the suggestions as text, for where there are no links.
    pub fn with_hint(&self) -> String {
        let near: Vec<_> = self.suggestions.iter().take(3).map(|link| format!("`{}`", link.name)).collect();
        if near.is_empty() || near.iter().all(|name| self.message.contains(name)) {
            self.message.clone()
        } else {
            format!("{} Did you mean {}?", self.message, near.join(" or "))
        }
    }

    pub fn with_errors(self, errors: &[Diagnostic]) -> Self {
        Self { errors: errors.to_vec(), ..self }
    }
}

macro_rules! internal_errors {
    ($($cause:ty),*) => {$(
        impl From<$cause> for Error {
            fn from(cause: $cause) -> Self {
                Self::internal(cause)
            }
        }
    )*};
}

internal_errors!(anyhow::Error, askama::Error, sqlx::Error, tantivy::TantivyError);

/// Not the panic's message, which may quote a user's text.
impl From<tokio::task::JoinError> for Error {
    fn from(_: tokio::task::JoinError) -> Self {
        Self::internal("a job panicked")
    }
}
