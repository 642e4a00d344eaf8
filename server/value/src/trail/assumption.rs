//! What the evaluator takes to be true of a value that it cannot determine.

use foreplan_syntax::Name;

use super::{Event, Marks, Site, Trail};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum ValueAssumption {
    CollectionHasMembers,
    MemberExists,
    NotOverridden,
    ValueIsNotEmpty,
    /// A clause that names what it is about, such as "`var.tags` is not empty".
    Stated(Name),
    /// Like `Stated`, where the opposite is just as likely.
    Guessed(Name),
}

impl ValueAssumption {
    /// The clause that completes "this assumes that". `place` is a phrase such as " at main.tf:3".
    pub fn clause(&self, place: &str) -> String {
        match self {
            Self::CollectionHasMembers => format!("the collection{place} is not empty"),
            Self::MemberExists => format!("the element that is read{place} exists"),
            Self::NotOverridden => format!("the map that is merged in{place} does not override the value"),
            Self::ValueIsNotEmpty => format!("the value that is tested{place} is not empty"),
            Self::Stated(clause) | Self::Guessed(clause) => clause.to_string(),
        }
    }

    pub fn at(self, site: Site) -> Trail {
        Trail::origin(Marks::ASSUMED, site, Event::Assumed(self))
    }

    pub fn stated(site: Site, clause: impl Into<Name>) -> Trail {
        Self::Stated(clause.into()).at(site)
    }
}
