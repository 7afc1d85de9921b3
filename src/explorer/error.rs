//! The one error type of pages, REST routes and commands.

use serde::Serialize;

use super::Link;

pub(crate) type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ErrorKind {
    BadRequest,
    NotFound,
    TooLarge,
    /// The request is well formed, but the code or file in it is wrong.
    Unprocessable,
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
    pub errors: Vec<serde_json::Value>,
}

impl Error {
    fn new(kind: ErrorKind, message: impl ToString) -> Self {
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
        if near.is_empty() {
            self.message.clone()
        } else {
            format!("{} Did you mean {}?", self.message, near.join(" or "))
        }
    }

    pub fn with_errors(self, errors: impl IntoIterator<Item = impl Serialize>) -> Self {
        match errors.into_iter().map(serde_json::to_value).collect() {
            Ok(errors) => Self { errors, ..self },
            Err(cause) => Self::internal(cause),
        }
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

internal_errors!(anyhow::Error, askama::Error, sqlx::Error, tantivy::TantivyError, tokio::task::JoinError);
