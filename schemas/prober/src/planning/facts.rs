//! Draws facts from observations. A false fact becomes a false alarm, so uncertainty gives the weaker answer.

use std::collections::{BTreeMap, BTreeSet};

use foreplan_schemas::{AtCreate, Block, Facts, Replaces, Resource, Sdk, UnknownAfter};

use super::member::{join, top_name};
use super::record::{Outcome, Planned, Record};
use crate::plugin::is_from_settings;

/// `configuration` is the schema of the `provider` block.
pub fn annotate(resource: &mut Resource, record: &Record, configuration: &Block) {
    resource.sdk = record.sdk;
    let mut causes: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for (path, changes) in &record.changes {
        for unsettled in changes.unsettles.iter().flatten() {
            causes.entry(unsettled).or_default().insert(top_name(path));
        }
    }
    Evidence { record, configuration, causes }.annotate(&mut resource.block, "");
}

struct Evidence<'a> {
    record: &'a Record,
    configuration: &'a Block,
    /// By path, the top-level arguments whose update turned it unknown.
    causes: BTreeMap<&'a str, BTreeSet<&'a str>>,
}

impl Evidence<'_> {
    fn annotate(&self, block: &mut Block, parent: &str) {
        for attribute in &mut block.attributes {
            let path = join(parent, &attribute.name);
            attribute.facts = self.facts(&path);
            if let Some(nested) = &mut attribute.nested {
                self.annotate(&mut nested.1, &path);
            }
        }
        for nested in &mut block.blocks {
            let path = join(parent, &nested.name);
            nested.facts = self.facts(&path);
            if nested.facts.at_create == AtCreate::Unknown {
                // The cloud fills this block in, so it is never absent as it was in the made-up state.
                for answer in [&mut nested.facts.replaces, &mut nested.facts.replaces_when_unknown] {
                    if *answer == Replaces::Always {
                        *answer = Replaces::Conditionally;
                    }
                }
            }
            self.annotate(&mut nested.block, &path);
        }
    }

    fn facts(&self, path: &str) -> Facts {
        let mut facts =
            Facts { at_create: self.at_create(path), unknown_after: self.unknown_after(path), ..Facts::default() };
        let Some(changes) = self.record.changes.get(path) else { return facts };
        facts.replaces = replaces(changes.known.iter().copied().filter(|outcome| *outcome != Outcome::Ignored));
        // Where known changes are ignored too, the context is to blame and not the unknown.
        let known_changes_show = facts.replaces != Replaces::NotProbed && !changes.known.contains(&Outcome::Ignored);
        let unknown =
            changes.unknown.iter().copied().filter(|outcome| known_changes_show || *outcome != Outcome::Ignored);
        facts.replaces_when_unknown = replaces(unknown.clone());
        facts.drops_unknown = unknown.eq([Outcome::Ignored]);
        facts
    }

    fn at_create(&self, path: &str) -> AtCreate {
        let Some(unset) = self.record.unset.get(path) else { return AtCreate::NotProbed };
        match &unset.seen[..] {
            [Planned::Json(json)] if is_from_settings(json) => AtCreate::Derived,
            // The `provider` block may supply it, as it does a region or a project.
            [Planned::Json(json)] if json != "null" && self.configuration.attribute(path).is_some() => {
                AtCreate::Derived
            }
            [Planned::Unknown | Planned::Json(_)] if !(unset.under_first && unset.under_second) => AtCreate::NotProbed,
            [Planned::Unknown] => AtCreate::Unknown,
            [Planned::Json(json)] if json == "null" => AtCreate::Null,
            [Planned::Json(json)] => AtCreate::Default(json.into()),
            _ => AtCreate::Derived,
        }
    }

    fn unknown_after(&self, path: &str) -> UnknownAfter {
        let Some(causes) = self.causes.get(path) else { return UnknownAfter::Nothing };
        let mut updates_of_others =
            self.record.changes.iter().filter(|(changed, _)| top_name(changed) != top_name(path));
        let is_unfailing =
            updates_of_others.all(|(_, changes)| changes.unsettles.as_ref().is_none_or(|paths| paths.contains(path)));
        // The framework does this to every computed attribute by default. In the old SDK it is opt-in.
        let enough = if self.record.sdk == Sdk::Framework { 1 } else { 2 };
        if is_unfailing && causes.iter().filter(|cause| **cause != top_name(path)).count() >= enough {
            UnknownAfter::AnyUpdate
        } else {
            UnknownAfter::Arguments(causes.iter().map(|cause| (*cause).into()).collect())
        }
    }
}

fn replaces(outcomes: impl Iterator<Item = Outcome>) -> Replaces {
    let answers = outcomes.map(|outcome| match outcome {
        Outcome::Ignored | Outcome::Updates => Replaces::Never,
        Outcome::ReplacesThroughAnother => Replaces::Conditionally,
        Outcome::Replaces => Replaces::Always,
    });
    answers.reduce(|a, b| if a == b { a } else { Replaces::Conditionally }).unwrap_or_default()
}
