//! Failures of evaluation.

use std::borrow::Cow;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_syntax::{Name, Span};
use smallvec::SmallVec;

use crate::{Marks, Site, Trail, Value};

/// A failure that certainly occurs in Terraform too, and that `try` catches. Its text never quotes a value.
#[derive(Debug, Clone)]
pub struct Error(Box<Details>);

#[derive(Debug, Clone)]
struct Details {
    message: Cow<'static, str>,
    /// The function that rejects its arguments. `message` then says why.
    function: Option<&'static str>,
    kind: ErrorKind,
    site: Option<Site>,
    /// The innermost first.
    path: Vec<Part>,
    /// The trail of the values that caused it, which decide the argument that `try` returns.
    trail: Trail,
    /// Most failures are caught, so the trails within these are joined only when asked for.
    operands: SmallVec<[Value; 2]>,
    template: Option<Box<TemplateFailure>>,
}

/// Where and why a template file fails.
#[derive(Debug, Clone)]
pub struct TemplateFailure {
    pub path: PathBuf,
    pub span: Span,
    pub problem: TemplateProblem,
}

#[derive(Debug, Clone)]
pub enum TemplateProblem {
    Syntax(String),
    MissingVariable(Name),
    Evaluation(String),
}

/// What went wrong. The values in it may be sensitive.
#[derive(Debug, Clone)]
pub enum ErrorKind {
    /// A value is null, or not of the type that is needed.
    Type,
    /// `position` is the number of accesses that succeeded. It is None within a splat.
    Attribute {
        holder: Value,
        name: Name,
        position: Option<usize>,
    },
    Index {
        collection: Value,
        key: Value,
        position: Option<usize>,
    },
    DuplicateKey,
    /// A template reads a variable that is not passed to it.
    MissingVariable(Name),
    UnknownFunction(Name),
    /// A function rejects its arguments.
    Call,
    MissingFile(Arc<Path>),
}

/// One step into a value.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Part {
    Key(Name),
    Index(usize),
}

impl Error {
    pub fn new(message: impl Into<String>) -> Error {
        Error::saying(Cow::Owned(message.into()))
    }

    fn saying(message: Cow<'static, str>) -> Error {
        let (function, site, path, trail, operands, template) = Default::default();
        Error(Box::new(Details { message, function, kind: ErrorKind::Type, site, path, trail, operands, template }))
    }

    pub fn kind(&self) -> &ErrorKind {
        &self.0.kind
    }

    /// The function that rejects its arguments, if that is the failure.
    pub fn function(&self) -> Option<&'static str> {
        self.0.function
    }

    /// The text of the error, without the name of its [`function`](Self::function).
    pub fn reason(&self) -> &str {
        &self.0.message
    }

    /// The expression that fails. None for a failure outside any expression, such as a conversion.
    pub fn site(&self) -> Option<Site> {
        self.0.site
    }

    /// For a failure of `templatefile`, the place in the template. [`site`](Self::site) is then the call.
    pub fn template(&self) -> Option<&TemplateFailure> {
        self.0.template.as_deref()
    }

    /// Records the place in a template. In OpenTofu a template can render another, and the innermost one is kept.
    pub(crate) fn in_template(mut self, path: &Path, span: Span, problem: TemplateProblem) -> Error {
        self.0.template.get_or_insert_with(|| Box::new(TemplateFailure { path: path.into(), span, problem }));
        self
    }

    /// The part of a value that does not convert. It stops where the keys are sensitive.
    pub fn path(&self) -> impl Iterator<Item = &Part> {
        self.0.path.iter().rev()
    }

    /// The trails of everything that the failure depends on.
    pub fn causes(&self) -> Trail {
        self.0.operands.iter().fold(self.0.trail.clone(), |trail, operand| trail.join(&operand.deep_trail()))
    }

    pub(crate) fn trail(&self) -> &Trail {
        &self.0.trail
    }

    pub(crate) fn because_of(mut self, trail: &Trail) -> Error {
        self.0.trail = self.0.trail.join(&trail.settled().without(Marks::OF_THE_WHOLE | Marks::HIDDEN));
        self
    }

    /// Unlike [`Error::because_of`], this is not passed on to the result of a `try`.
    pub(crate) fn assuming(mut self, operands: impl IntoIterator<Item = Value>) -> Error {
        self.0.operands.extend(operands);
        self
    }

    pub(crate) fn assuming_trail(self, trail: &Trail) -> Error {
        self.assuming((!trail.is_empty()).then(|| Value::bool(true).with(trail)))
    }

    pub(crate) fn within(self, context: impl fmt::Display) -> Error {
        let message = format!("{context}: {self}");
        self.reworded(message)
    }

    pub(crate) fn in_argument(self, parameter: &str) -> Error {
        let message = format!("for the argument `{parameter}`, {self}");
        self.reworded(message)
    }

    pub(crate) fn in_call(mut self, function: &'static str) -> Error {
        if self.0.function.is_some() {
            self.0.message = self.to_string().into();
        }
        self.0.function = Some(function);
        self.of_kind(ErrorKind::Call)
    }

    fn reworded(mut self, message: String) -> Error {
        (self.0.message, self.0.function) = (message.into(), None);
        self
    }

    /// Removes the words that the message quotes and the path of a template, for when they may come from a secret.
    pub(crate) fn without_quotations(mut self) -> Error {
        let parts = self.0.message.split('`').enumerate();
        let parts: Vec<&str> = parts.map(|(index, part)| if index % 2 == 1 { crate::MASK } else { part }).collect();
        self.0.message = parts.join("`").into();
        self.0.template = None;
        self
    }

    pub(crate) fn of_kind(mut self, kind: ErrorKind) -> Error {
        self.0.kind = kind;
        self
    }

    /// Records the expression that fails. The innermost one is kept.
    pub(crate) fn at(mut self, site: Site) -> Error {
        self.0.site.get_or_insert(site);
        self
    }

    pub(crate) fn without_site(mut self) -> Error {
        self.0.site = None;
        self
    }

    pub(crate) fn in_part(mut self, whole: &Value, part: Part) -> Error {
        if matches!(part, Part::Key(_)) && whole.trail.has(Marks::HIDDEN) {
            self.0.path.clear();
        } else {
            self.0.path.push(part);
        }
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.function.iter().try_for_each(|function| write!(formatter, "the call to `{function}` fails: "))?;
        formatter.write_str(&self.0.message)
    }
}

impl std::error::Error for Error {}

pub(crate) type Result<T> = std::result::Result<T, Error>;

pub(crate) fn fail<T>(message: impl Into<Cow<'static, str>>) -> Result<T> {
    Err(Error::saying(message.into()))
}
