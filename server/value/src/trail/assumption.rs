//! The assumptions that are about one place in the code, and so are told with that place.

use foreplan_syntax::Name;

use super::{Event, Marks, Site, Trail};

/// Something that is taken to be so of the value at one place.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Assumption {
    CollectionHasMembers,
    MemberExists,
    NotOverridden,
    ValueIsNotEmpty,
}

impl Assumption {
    const ALL: [Self; 4] = [Self::CollectionHasMembers, Self::MemberExists, Self::NotOverridden, Self::ValueIsNotEmpty];

    /// What completes "assuming that". `place` is a phrase such as " at main.tf:3".
    pub fn told(self, place: &str) -> String {
        match self {
            Self::CollectionHasMembers => format!("the collection{place} is not empty"),
            Self::MemberExists => format!("the member that is read{place} exists"),
            Self::NotOverridden => format!("what is merged in{place} does not override it"),
            Self::ValueIsNotEmpty => format!("the value that is tested{place} is not empty"),
        }
    }

    pub fn at(self, site: Site) -> Trail {
        Trail::origin(Marks::ASSUMED, site, self.event())
    }

    /// None for any other event, and for an assumption that names what it is about.
    pub fn of(event: &Event) -> Option<Assumption> {
        Self::ALL.into_iter().find(|assumption| assumption.event() == *event)
    }

    fn event(self) -> Event {
        static TEXTS: std::sync::LazyLock<[Name; 4]> =
            std::sync::LazyLock::new(|| Assumption::ALL.map(|it| it.told(" here").into()));
        Event::Assumed(TEXTS[self as usize].clone())
    }
}
