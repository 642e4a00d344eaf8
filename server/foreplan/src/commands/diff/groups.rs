//! Sorts the changes into sections, and puts together those that read the same.

use std::collections::BTreeSet;

use foreplan_diff::{InstanceChange, PlanAction};

use super::wording;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Section {
    Destroyed,
    MaybeDestroyed,
    /// Foreplan has no schema for the resource, so it cannot tell an update from a replacement.
    NotChecked,
    Updated,
    Created,
    Other,
}

impl Section {
    pub fn of(change: &InstanceChange) -> Section {
        match change.action {
            PlanAction::Replace if change.lacks_schema => Section::NotChecked,
            PlanAction::Delete | PlanAction::Replace if change.uncertainty.is_some() => Section::MaybeDestroyed,
            PlanAction::Delete | PlanAction::Replace => Section::Destroyed,
            PlanAction::Update => Section::Updated,
            PlanAction::Create => Section::Created,
            PlanAction::Forget | PlanAction::Move => Section::Other,
        }
    }

    pub fn heading(self) -> &'static str {
        match self {
            Section::Destroyed => "Destroyed or replaced",
            Section::MaybeDestroyed => "Possibly destroyed or replaced",
            Section::NotChecked => "Changed, but not checked",
            Section::Updated => "Updated in place",
            Section::Created => "Created",
            Section::Other => "Moved or removed from the state",
        }
    }
}

/// Changes with the same action, the same differences and the same cause. It is never empty.
pub struct Group<'a>(pub Vec<&'a InstanceChange>);

/// The groups of a section, in the order of their first changes.
pub fn in_section(changes: &[InstanceChange], section: Section) -> Vec<Group<'_>> {
    let mut groups = indexmap::IndexMap::<_, Vec<&InstanceChange>>::new();
    for change in changes.iter().filter(|change| Section::of(change) == section) {
        let details: Vec<String> = change.details.iter().map(wording::detail).collect();
        // New resources have no details, so those of one file make one list.
        let line = (change.action != PlanAction::Create).then_some(change.location.span.start);
        let key = (wording::predicted_action(change), details, wording::remarks(change), change.location.path(), line);
        groups.entry(key).or_default().push(change);
    }
    groups.into_values().map(Group).collect()
}

impl<'a> Group<'a> {
    pub fn first(&self) -> &'a InstanceChange {
        self.0[0]
    }

    /// The address of each resource, and its number of instances if it has several here.
    pub fn resources(&self) -> Vec<(&'a str, Option<usize>)> {
        let mut instances = indexmap::IndexMap::<&str, BTreeSet<&str>>::new();
        self.0.iter().for_each(|it| _ = instances.entry(&it.block).or_default().insert(&it.address));
        let name = |(block, addresses): (&'a str, BTreeSet<&'a str>)| match addresses.first() {
            Some(only) if addresses.len() == 1 => (*only, None),
            _ => (block, Some(addresses.len())),
        };
        instances.into_iter().map(name).collect()
    }
}
