//! Writes `moved` blocks for renamed resources, and verifies them for every root that reads them.
//!
//! The roots are repaired in batches, so that the two versions are set up a few times and not once for each root. The
//! edits of a batch reach no root in common, so each can be accepted or refused by itself.

mod by_key;
mod drafts;
mod essence;
mod moved_blocks;
mod pairs;
mod referrers;
mod signature;
mod verify;

pub use by_key::{counted_list, rekeyed};
pub(crate) use essence::{Essence, place_of};
pub(crate) use moved_blocks::for_pairs as moved_blocks_for;
pub(crate) use pairs::{PARTS_WITH_NAME, Pair, SHARED_PARTS};

use std::collections::BTreeMap;
use std::path::PathBuf;

use foreplan_rules::{Fix, Proof, Refusal};
use foreplan_workspace::spread;
use rustc_hash::FxHashMap;

use crate::predictor::Observations;
use crate::proof::Texts;
use crate::{ComparedPlan, Comparison};
use drafts::{RepairAttempt, Strategy};

/// What [`Comparison::repair`] found for some roots.
#[derive(Debug, Default)]
pub struct Repairs {
    /// The edits for all the repaired roots. It has the title of the first.
    pub fix: Option<Fix>,
    /// Each root whose plan now destroys less, with a description of its edits.
    pub repaired: Vec<(PathBuf, String)>,
    /// Each root in which something that looks renamed is still destroyed, with the reason.
    pub refused: BTreeMap<PathBuf, Refusal>,
}

/// Whether a resource is deleted and a similar one is created.
pub(crate) fn may_help(planned: &ComparedPlan, observed: &Observations) -> bool {
    pairs::has_candidates(planned, observed) || !by_key::shifted(planned, observed).is_empty()
}

impl Comparison<'_> {
    /// Finds edits after which the plans of these roots destroy less. `proof` must be of the head.
    pub fn repair(&self, proof: &Proof, roots: &[PathBuf]) -> Repairs {
        let (mut repairs, mut accepted) = (Repairs::default(), Texts::default());
        let mut pending: Vec<RepairAttempt> =
            roots.iter().map(|root| RepairAttempt::new(root, Strategy::Rekey)).collect();
        // Trying a shared file again for each of its roots would check all those roots each time.
        let mut refused_files: FxHashMap<(Strategy, PathBuf), Refusal> = FxHashMap::default();
        while !pending.is_empty() {
            let batch = self.draft(proof, &accepted, pending, &refused_files);
            pending = batch.postponed;
            let mut drafted = accepted.clone();
            batch.attempts.iter().for_each(|attempt| drafted.0.extend(attempt.texts.0.clone()));
            let results = self.with_texts(&accepted, |before| {
                self.with_texts(&drafted, |after| {
                    let (before, after) = (before.for_proof(proof), after.for_proof(proof));
                    spread(&batch.attempts, |attempt| verify::verify(proof, attempt, &before, &after))
                })
            });
            for (attempt, result) in batch.attempts.into_iter().zip(results) {
                let omission = attempt.omission.clone();
                match result {
                    Ok(kept) if !kept.is_empty() => {
                        repairs.refused.remove(attempt.root);
                        repairs.repaired.push((attempt.root.into(), title(attempt.strategy, &kept)));
                        accepted.0.extend(attempt.texts.0);
                    }
                    Ok(_) => pending.extend(attempt.after_no_gain()),
                    Err(refusal) => {
                        let files = attempt.texts.paths().map(|file| (attempt.strategy, file.to_owned()));
                        refused_files.extend(files.map(|file| (file, refusal.clone())));
                        pending.extend(attempt.after_refusal());
                        repairs.refused.entry(attempt.root.into()).or_insert(refusal);
                    }
                }
                repairs.refused.extend(omission.map(|refusal| (attempt.root.into(), refusal)));
            }
        }
        repairs.repaired.sort();
        let reader = self.head.store().reader();
        let files = accepted.0.iter().map(|(path, text)| (reader.source(path), text.as_str()));
        repairs.fix = repairs.repaired.first().and_then(|(_, title)| Fix::rewriting(title.clone(), files));
        repairs
    }

    /// The comparison of the same base with a head that has these texts.
    fn with_texts<T>(&self, texts: &Texts, answer: impl FnOnce(Comparison) -> T) -> T {
        let (reader, mut base) = (self.head.store().reader(), self.layer.clone());
        for path in texts.paths().filter(|path| !self.layer.has(path)) {
            base.set(path.into(), reader.bytes(path).ok());
        }
        answer(Comparison::new(&texts.laid_over(self.head), base))
    }
}

fn title(strategy: Strategy, kept: &[String]) -> String {
    let what = match strategy {
        Strategy::Rekey => "Convert `count` to `for_each` and add `moved` blocks",
        Strategy::MoveInModule | Strategy::MoveInRoot => "Add `moved` blocks",
    };
    match kept {
        [only] => format!("{what} to keep {only}"),
        all => format!("{what} to keep {} instances", all.len()),
    }
}
