//! Drafts the edits for a batch of roots, such that no root reads the edits of two others.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foreplan_analysis::catch_crash;
use foreplan_rules::{Edit, Fix, Proof, Refusal};
use foreplan_workspace::spread;
use rustc_hash::FxHashMap;

use super::{by_key, moved_blocks, pairs};
use crate::proof::Texts;
use crate::{ComparedPlan, Comparison};

/// A resource that differs from a similar one only by a renamed neighbour is paired one round after that neighbour.
const MAX_ROUNDS: usize = 6;

/// The ways to repair a root, in the order in which they are tried.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Strategy {
    /// Rewrite `count` to `for_each`, with the `moved` blocks beside the resource.
    Rekey,
    /// Put each `moved` block into the innermost module that holds both of its ends.
    MoveInModule,
    /// Put them into the root module, where they do not affect the other callers of a shared module.
    MoveInRoot,
}

/// One strategy for one root.
pub(super) struct RepairAttempt<'r> {
    pub root: &'r Path,
    pub strategy: Strategy,
    pub texts: Texts,
    /// The roots that read those texts.
    pub readers: BTreeSet<PathBuf>,
    /// Set if the same strategy was already refused for a file that this attempt needs.
    pub refusal: Option<Refusal>,
    /// Why something that looks renamed or shifted got no edit.
    pub omission: Option<Refusal>,
}

#[derive(Default)]
pub(super) struct RepairBatch<'r> {
    pub attempts: Vec<RepairAttempt<'r>>,
    /// The attempts that share a reader with one in this batch. They are tried again after it.
    pub postponed: Vec<RepairAttempt<'r>>,
}

/// Which attempt's edits each root reads, by the root of that attempt.
#[derive(Default)]
struct Claims<'r> {
    owners: FxHashMap<PathBuf, &'r Path>,
    readers: FxHashMap<PathBuf, Vec<PathBuf>>,
}

impl<'r> RepairAttempt<'r> {
    pub fn new(root: &'r Path, strategy: Strategy) -> Self {
        RepairAttempt {
            root,
            strategy,
            texts: Texts::default(),
            readers: BTreeSet::new(),
            refusal: None,
            omission: None,
        }
    }

    pub fn after_refusal(&self) -> Option<Self> {
        match self.strategy {
            Strategy::Rekey => Some(RepairAttempt::new(self.root, Strategy::MoveInModule)),
            Strategy::MoveInModule => Some(RepairAttempt::new(self.root, Strategy::MoveInRoot)),
            Strategy::MoveInRoot => None,
        }
    }

    /// Returns the next attempt after one that did not help. Moving the same blocks elsewhere would not help either.
    pub fn after_no_gain(&self) -> Option<Self> {
        self.after_refusal().filter(|_| self.strategy == Strategy::Rekey)
    }
}

impl Comparison<'_> {
    /// Round 0 rewrites `count`, and each later round adds `moved` blocks to the result of the one before.
    pub(super) fn draft<'r>(
        &self,
        proof: &Proof,
        accepted: &Texts,
        mut active: Vec<RepairAttempt<'r>>,
        refused_files: &FxHashMap<(Strategy, PathBuf), Refusal>,
    ) -> RepairBatch<'r> {
        let (mut batch, mut claims) = (RepairBatch::default(), Claims::default());
        for round in 0..=MAX_ROUNDS {
            batch.postponed.extend(active.extract_if(.., |it| claims.is_taken(it.root, it.root)));
            if active.is_empty() {
                break;
            }
            let mut texts = accepted.clone();
            active.iter().for_each(|attempt| texts.0.extend(attempt.texts.0.clone()));
            let drafts = self.with_texts(&texts, |edited| {
                spread(&active, |attempt| catch_crash(|| edited.next_edits(attempt, round)).unwrap_or_default())
            });
            for (mut attempt, (edits, omission)) in std::mem::take(&mut active).into_iter().zip(drafts) {
                // A later round may pair what an earlier one could not.
                attempt.omission = omission.or(attempt.omission.take().filter(|_| round == 1));
                let Some(texts) = Fix::formatted(edits).map(|fix| Texts::of(self.head, &fix.edits)) else {
                    if round == 0 && attempt.strategy == Strategy::Rekey {
                        attempt.strategy = Strategy::MoveInModule;
                    }
                    if round == 0 { &mut active } else { &mut batch.attempts }.push(attempt);
                    continue;
                };
                let refusal = texts.paths().find_map(|file| refused_files.get(&(attempt.strategy, file.to_owned())));
                if refusal.is_none() && claims.take(proof, &mut attempt, &texts) {
                    attempt.texts.0.extend(texts.0);
                    active.push(attempt);
                    continue;
                }
                claims.release(&attempt);
                let emptied =
                    RepairAttempt { refusal: refusal.cloned(), ..RepairAttempt::new(attempt.root, attempt.strategy) };
                if refusal.is_some() { &mut batch.attempts } else { &mut batch.postponed }.push(emptied);
            }
        }
        batch.attempts.extend(active);
        batch
    }

    /// Returns the edits of one round, and the reason if some are left out.
    fn next_edits(&self, attempt: &RepairAttempt, round: usize) -> (Vec<Edit>, Option<Refusal>) {
        if round == 0 {
            let rewrite = |planned: &ComparedPlan| by_key::edits(planned, &self.head.store().reader());
            let all = if attempt.strategy == Strategy::Rekey { self.plan(attempt.root, rewrite) } else { Vec::new() };
            return match all.into_iter().flatten().find(|it| !it.as_ref().is_ok_and(Vec::is_empty)).transpose() {
                Ok(edits) => (edits.unwrap_or_default(), None),
                Err(Refusal(why)) => {
                    (Vec::new(), Some(Refusal(format!("`count` cannot be converted to `for_each`. {why}"))))
                }
            };
        }
        let base = self.base.root(attempt.root);
        let all = self.plan(attempt.root, |planned| {
            let pairing = pairs::renamed(planned, &planned.predictor.observed.borrow(), &base.tree);
            let in_root = attempt.strategy == Strategy::MoveInRoot;
            (moved_blocks::for_pairs(&planned.plan.root, &pairing.pairs, in_root), pairing.ambiguous)
        });
        let (blocks, ambiguous): (Vec<_>, Vec<_>) = all.into_iter().flatten().unzip();
        let omission = ambiguous.into_iter().flatten().next().map(|address| {
            Refusal(format!(
                "`{address}` is one of several resources with the same arguments, so Foreplan cannot determine its new \
                 address. Write the `moved` blocks for these resources yourself."
            ))
        });
        (moved_blocks::edits(blocks.concat()), omission)
    }
}

impl<'r> Claims<'r> {
    fn is_taken(&self, reader: &Path, claimant: &Path) -> bool {
        self.owners.get(reader).is_some_and(|owner| *owner != claimant)
    }

    /// Reserves the readers of some texts for an attempt, unless another attempt has one of them.
    fn take(&mut self, proof: &Proof, attempt: &mut RepairAttempt<'r>, texts: &Texts) -> bool {
        for file in texts.paths() {
            self.readers.entry(file.into()).or_insert_with(|| proof.roots_reading([file]));
        }
        let others = texts.paths().flat_map(|file| &self.readers[file]).map(PathBuf::as_path);
        let mut readers = Vec::new();
        for reader in std::iter::once(attempt.root).chain(others) {
            if self.is_taken(reader, attempt.root) {
                return false;
            }
            readers.push(reader.to_owned());
        }
        self.owners.extend(readers.iter().map(|reader| (reader.clone(), attempt.root)));
        attempt.readers.extend(readers);
        true
    }

    fn release(&mut self, attempt: &RepairAttempt) {
        attempt.readers.iter().for_each(|reader| _ = self.owners.remove(reader));
    }
}
