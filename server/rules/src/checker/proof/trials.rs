//! Which fixes are tried together in a root, so that a root with many findings is not checked once for each.

use foreplan_analysis::Reader;

use rustc_hash::FxHashSet;

use crate::finding::{Edit, Finding};
use crate::fix::EditSet;

/// Up to this many fixes in a root are each tried alone, so that none can owe its success to another.
const MAX_ALONE: usize = 8;

/// Some edits in one root. Several findings may have the same fix, and a root that only shares the file has none.
pub(super) struct Trial<'a> {
    /// The same for the same edits in any root.
    pub id: usize,
    pub edits: &'a [Edit],
    pub is_safe: bool,
    /// The first finding that has this fix, in whichever root.
    pub cause: &'a Finding,
    /// Each with the number of its fix among all the fixes.
    pub findings: Vec<(usize, &'a Finding)>,
}

/// Fixes that affect different resources, and whose edits do not touch.
#[derive(Default)]
struct TrialBatch<'a> {
    trials: Vec<Trial<'a>>,
    affected: FxHashSet<&'a String>,
    edits: EditSet<'a>,
}

pub(super) fn batches<'a>(reader: &Reader, trials: Vec<Trial<'a>>) -> Vec<Vec<Trial<'a>>> {
    let are_few = trials.iter().filter(|trial| !trial.findings.is_empty()).count() <= MAX_ALONE;
    let (alone, together): (Vec<_>, Vec<_>) = trials.into_iter().partition(|it| are_few && !it.findings.is_empty());
    let mut batches: Vec<TrialBatch> = Vec::new();
    for trial in together {
        let index = batches.iter_mut().position(|batch| batch.takes(reader, &trial)).unwrap_or_else(|| {
            batches.push_mut(TrialBatch::default()).takes(reader, &trial);
            batches.len() - 1
        });
        batches[index].trials.push(trial);
    }
    alone.into_iter().map(|trial| vec![trial]).chain(batches.into_iter().map(|batch| batch.trials)).collect()
}

impl<'a> Trial<'a> {
    fn affected(&self) -> impl Iterator<Item = &'a String> {
        self.findings.iter().flat_map(|(_, finding)| finding.affected())
    }
}

impl<'a> TrialBatch<'a> {
    /// Reserves the trial's affected resources and places, unless another trial has reserved one of them.
    fn takes(&mut self, reader: &Reader, trial: &Trial<'a>) -> bool {
        let fits =
            trial.affected().all(|resource| !self.affected.contains(resource)) && self.edits.add(reader, trial.edits);
        self.affected.extend(trial.affected().filter(|_| fits));
        fits
    }
}
