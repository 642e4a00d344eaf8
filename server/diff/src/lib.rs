//! Predicts the plan for an edit from two versions of the files, assuming that the first is fully applied.
//!
//! The base is planned once to record its state. The `moved` blocks of the head are applied to that, and the head is
//! planned against it. Every changed file is compared, or reported as not compared, or read by no root.

mod address;
mod arguments;
mod block_sets;
mod change;
mod collision;
mod defaults;
mod details;
mod documents;
mod edited_lines;
mod edits;
mod environments;
mod findings;
mod ignore;
mod layer;
mod members;
mod moves;
mod named_files;
mod obstacles;
mod pattern_index;
mod predictor;
mod proof;
mod removed_blocks;
mod removed_outputs;
mod renamed_inputs;
mod repair;
mod report;
mod root;
mod saved;
mod secrets;
mod state;
mod uncompared;
mod unread;
mod upgrades;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_analysis::{Layer, Plan};
use foreplan_rules::{Checker, Proof};
use foreplan_workspace::spread;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

pub use change::{ChangedValue, Diff, InstanceChange, PlanAction, ShownChange, Uncompared};
pub use collision::Collision;
use edits::Edits;
use layer::without_unchanged;
use predictor::Predictor;
pub use proof::{prove_refactoring, prove_same_values};
pub use removed_outputs::RemovedOutput;
pub use renamed_inputs::RenamedInput;
pub use repair::{Repairs, counted_list, rekeyed};
use root::RootComparison;
pub use saved::{CauseGroup, CauseKind, ExplainedAction, PlanExplainer, Reason, SuggestedMoves};
pub use unread::ComparisonScope;
pub use upgrades::ProviderChange;

/// A comparison of the current files (the head) with an earlier version (the base).
pub struct Comparison<'a> {
    head: &'a Checker,
    pub base: Checker,
    layer: Layer,
    edits: Edits,
    /// Set while an edit is proven. Every variable file that a root could be given is an environment then.
    proof: Option<&'a Proof<'a>>,
    /// The results for the roots compared so far. A Terragrunt unit needs those of its dependencies.
    outcomes: Mutex<FxHashMap<PathBuf, Arc<RootComparison>>>,
}

/// One root in one environment, planned against its state.
struct ComparedPlan<'a> {
    environment: Option<&'a str>,
    plan: &'a Plan,
    predictor: &'a Predictor<'a>,
}

impl<'a> Comparison<'a> {
    /// `layer` holds the base's version of each file that may differ.
    pub fn new(head: &'a Checker, layer: Layer) -> Comparison<'a> {
        let layer = without_unchanged(&layer, head.store());
        let base = head.fork(layer.clone());
        let edits = Edits::between(&base, head, &layer);
        Comparison { head, base, layer, edits, proof: None, outcomes: Mutex::default() }
    }

    pub fn head(&self) -> &'a Checker {
        self.head
    }

    /// The roots among the checked folders that the edits may reach. Sorted.
    pub fn affected_roots(&self) -> Vec<PathBuf> {
        match self.layer.is_empty() {
            true => Vec::new(),
            false if layer::redirects_paths(&self.layer, self.head.store()) => self.head.applied_folders(|_| true),
            false => self.head.roots_affected_by(self.layer.paths()),
        }
    }

    /// Compares those of the given roots that an edit affects.
    pub fn of_roots(&self, roots: &[PathBuf]) -> Diff {
        unread::merged(&self.outcomes_of(roots))
    }

    /// Like [`of_roots`](Self::of_roots), and also reports the changed files in a scope that none of them reads.
    pub fn of_scope(&self, scope: &ComparisonScope) -> Diff {
        let outcomes = self.outcomes_of(scope.roots);
        Diff::merged(vec![unread::merged(&outcomes), unread::report(self, scope, &outcomes)])
    }

    fn outcomes_of(&self, roots: &[PathBuf]) -> Vec<Arc<RootComparison>> {
        spread(if self.layer.is_empty() { &[] } else { roots }, |folder| self.outcome(folder, &[]))
    }

    fn of_root(&self, folder: &Path) -> Diff {
        unread::merged(&[self.outcome(folder, &[])])
    }

    /// Returns one answer for each environment that an edit affects, or the reason why it cannot be compared.
    fn plan<T>(&self, folder: &Path, answer: impl Fn(&ComparedPlan) -> T) -> Vec<Result<T, String>> {
        let mut outcome = RootComparison::default();
        let mut answers = Vec::new();
        self.for_each_environment(folder, &[], &mut outcome, |_, planned| answers.push(Ok(answer(planned))));
        answers.extend(outcome.diff.uncompared.into_iter().map(|uncompared| Err(uncompared.message)));
        answers
    }
}
