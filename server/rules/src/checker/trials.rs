//! Which fixes are tried together in a root, so that a root with many findings is not checked once for each.

use std::collections::BTreeMap;
use std::path::Path;

use rustc_hash::FxHashSet;

use crate::{Edit, Finding};

/// Up to this many fixes in a root are each tried alone, so that none can owe its success to another.
const MOST_ALONE: usize = 8;

/// Some edits in one root. Several findings may have the same fix, and a root that only shares the file has none.
pub(super) struct Trial<'a> {
    /// The same for the same edits in any root.
    pub id: usize,
    pub edits: &'a [Edit],
    /// Each with the number of its fix among all the fixes.
    pub findings: Vec<(usize, &'a Finding)>,
}

/// Fixes that share no victim, and whose edits do not touch.
#[derive(Default)]
struct Batch<'a> {
    trials: Vec<Trial<'a>>,
    victims: FxHashSet<&'a String>,
    /// From the start of each edit to its end.
    edits: BTreeMap<(&'a Path, u32), u32>,
}

pub(super) fn batches(trials: Vec<Trial<'_>>) -> Vec<Vec<Trial<'_>>> {
    let are_few = trials.iter().filter(|trial| !trial.findings.is_empty()).count() <= MOST_ALONE;
    let (alone, together): (Vec<_>, Vec<_>) = trials.into_iter().partition(|it| are_few && !it.findings.is_empty());
    let mut batches: Vec<Batch> = Vec::new();
    for trial in together {
        match batches.iter_mut().find(|batch| batch.has_room_for(&trial)) {
            Some(batch) => batch.add(trial),
            None => batches.push_mut(Batch::default()).add(trial),
        }
    }
    alone.into_iter().map(|trial| vec![trial]).chain(batches.into_iter().map(|batch| batch.trials)).collect()
}

impl<'a> Trial<'a> {
    fn victims(&self) -> impl Iterator<Item = &'a String> {
        self.findings.iter().flat_map(|(_, finding)| finding.victims())
    }
}

impl<'a> Batch<'a> {
    fn has_room_for(&self, trial: &Trial<'a>) -> bool {
        let is_apart = |edit: &'a Edit| {
            let (path, span) = (edit.location.path(), edit.location.span);
            self.edits.range((path, 0)..=(path, span.end)).next_back().is_none_or(|(_, end)| *end < span.start)
        };
        trial.victims().all(|victim| !self.victims.contains(victim)) && trial.edits.iter().all(is_apart)
    }

    fn add(&mut self, trial: Trial<'a>) {
        let places = trial.edits.iter().map(|edit| &edit.location);
        self.edits.extend(places.map(|place| ((place.path(), place.span.start), place.span.end)));
        self.victims.extend(trial.victims());
        self.trials.push(trial);
    }
}
