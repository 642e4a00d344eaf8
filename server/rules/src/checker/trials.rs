//! Which fixes of a root are tried together, so that a root with many findings is not checked once for each.

use std::collections::BTreeMap;
use std::path::Path;

use rustc_hash::FxHashSet;

use crate::{Finding, Fix};

/// Up to this many fixes in a root are each tried alone, so that none can owe its success to another.
const MOST_ALONE: usize = 8;

#[derive(Clone, Copy)]
pub(super) struct Trial<'a> {
    pub number: usize,
    pub finding: &'a Finding,
    pub fix: &'a Fix,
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
    if trials.len() <= MOST_ALONE {
        return trials.into_iter().map(|trial| vec![trial]).collect();
    }
    let mut batches: Vec<Batch> = Vec::new();
    for trial in trials {
        match batches.iter_mut().find(|batch| batch.has_room_for(trial)) {
            Some(batch) => batch.add(trial),
            None => batches.push_mut(Batch::default()).add(trial),
        }
    }
    batches.into_iter().map(|batch| batch.trials).collect()
}

impl<'a> Batch<'a> {
    fn has_room_for(&self, trial: Trial<'a>) -> bool {
        let is_apart = |edit: &'a crate::Edit| {
            let (path, span) = (edit.location.path(), edit.location.span);
            self.edits.range((path, 0)..=(path, span.end)).next_back().is_none_or(|(_, end)| *end < span.start)
        };
        trial.finding.victims().all(|victim| !self.victims.contains(victim)) && trial.fix.edits.iter().all(is_apart)
    }

    fn add(&mut self, trial: Trial<'a>) {
        let places = trial.fix.edits.iter().map(|edit| &edit.location);
        self.edits.extend(places.map(|place| ((place.path(), place.span.start), place.span.end)));
        self.victims.extend(trial.finding.victims());
        self.trials.push(trial);
    }
}
