//! Failures of evaluation.

use std::borrow::Cow;
use std::fmt;

use crate::{Marks, Trail};

/// A failure that Terraform surely has, and that `try` catches. Its text never quotes a value.
#[derive(Debug, Clone)]
pub struct Error {
    message: Cow<'static, str>,
    /// Of the values that caused it, which decide the argument that `try` returns.
    pub(crate) trail: Trail,
}

impl Error {
    pub fn new(message: impl Into<String>) -> Error {
        Error { message: Cow::Owned(message.into()), trail: Trail::EMPTY }
    }

    pub(crate) fn because_of(mut self, trail: &Trail) -> Error {
        self.trail = self.trail.join(&trail.settled().without(Marks::OF_THE_WHOLE | Marks::SENSITIVE));
        self
    }

    pub(crate) fn within(mut self, context: impl fmt::Display) -> Error {
        self.message = format!("{context}: {}", self.message).into();
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

pub(crate) type Result<T> = std::result::Result<T, Error>;

pub(crate) fn fail<T>(message: impl Into<Cow<'static, str>>) -> Result<T> {
    Err(Error { message: message.into(), trail: Trail::EMPTY })
}
