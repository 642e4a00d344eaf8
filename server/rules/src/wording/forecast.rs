//! The text of a prediction, before it is known whether the summary says "will" or "may".

use crate::finding::Message;

/// What Terraform prints when a provider applies something other than it planned.
pub const INCONSISTENT_PLAN: &str = "\"Provider produced inconsistent final plan\"";

/// The advice for an unknown value, where a rule has none that is more specific.
pub const USE_KNOWN_VALUE: &str =
    "Use a value that is known during the plan, or create the resource that supplies it in an earlier apply.";

#[derive(Default)]
pub struct Forecast {
    subject: String,
    predicate: String,
    /// Every part but the summary.
    details: Message,
}

impl Forecast {
    /// The summary is `subject`, then "will" or "may", then `predicate`.
    pub fn new(subject: impl Into<String>, predicate: impl Into<String>) -> Forecast {
        Forecast { subject: subject.into(), predicate: predicate.into(), details: Message::default() }
    }

    /// A forecast whose subject is a resource.
    pub fn about(address: &str, predicate: impl Into<String>) -> Forecast {
        Forecast::new(format!("`{address}`"), predicate)
    }

    /// The apply that creates a resource stops with an inconsistent plan. `apply` is such as "The first apply".
    pub fn first_apply_fails(apply: &str, address: &str) -> Forecast {
        Forecast::new(apply, format!("fail on `{address}` with an inconsistent final plan"))
    }

    /// A later apply stops with an inconsistent plan. `when` is such as "when `var.name` changes".
    pub fn apply_fails(address: &str, when: &str) -> Forecast {
        Forecast::new("The apply", format!("fail on `{address}` {when}"))
    }

    pub fn explained(self, sentences: impl AsRef<str>) -> Forecast {
        Forecast { details: self.details.explained(sentences), ..self }
    }

    pub fn with_help(self, sentences: impl AsRef<str>) -> Forecast {
        Forecast { details: self.details.with_help(sentences), ..self }
    }

    pub fn message(&self, is_certain: bool) -> Message {
        let verb = if is_certain { "will" } else { "may" };
        Message { summary: format!("{} {verb} {}.", self.subject, self.predicate), ..self.details.clone() }
    }
}
