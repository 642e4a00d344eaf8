//! Predicts the plan of an edit from two versions of the files, taking the first as applied and settled.
//!
//! The base is planned once to record its state. The `moved` blocks of the head are applied to that, and the head is
//! planned against it. Every changed file is compared, or reported as not compared, or read by no root.

mod address;
mod arguments;
mod block_sets;
mod change;
mod defaults;
mod edits;
mod environments;
mod ignore;
mod judge;
mod layer;
mod members;
mod moves;
mod named_files;
mod obstacles;
mod pattern_index;
mod proof;
mod removed_blocks;
mod repair;
mod report;
mod root;
mod secrets;
mod state;
mod uncompared;
mod unread;
mod variable_files;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_analysis::Plan;
use foreplan_rules::{Checker, Proof, spread};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

pub use change::{Action, Change, Detail, Diff, Unseen};
use edits::Edits;
use judge::Judge;
pub use layer::{Layer, Version};
pub use proof::prove_refactoring;
pub use repair::{Repairs, counted_list, rekeyed};
use root::Outcome;
pub use unread::Scope;
use variable_files::VariableFiles;

/// The files as they are, beside the files as they were.
pub struct Comparison<'a> {
    head: &'a Checker,
    pub base: Checker,
    layer: Layer,
    edits: Edits,
    variable_files: VariableFiles,
    /// Set while an edit is proven. Every variable file that a root could be given is an environment then.
    proof: Option<&'a Proof<'a>>,
    /// Of the roots that have been compared. A Terragrunt unit needs those of its dependencies.
    outcomes: Mutex<FxHashMap<PathBuf, Arc<Outcome>>>,
}

/// One root in one environment, planned against its state.
struct Planned<'a> {
    environment: Option<&'a str>,
    plan: &'a Plan,
    judge: &'a Judge<'a>,
}

impl<'a> Comparison<'a> {
    /// `layer` holds the base's version of each file that may differ.
    pub fn new(head: &'a Checker, mut layer: Layer) -> Comparison<'a> {
        layer.drop_unchanged(head);
        let (base, variable_files) = (layer.laid_over(head), VariableFiles::of(head.inventory(), &layer));
        let edits = Edits::between(&base, head, &layer);
        Comparison { head, base, layer, edits, variable_files, proof: None, outcomes: Mutex::default() }
    }

    pub fn head(&self) -> &'a Checker {
        self.head
    }

    /// Of those among the roots that an edit reaches. None if `should_stop` said so before one of them.
    pub fn of_roots(&self, roots: &[PathBuf], should_stop: impl Fn() -> bool + Sync) -> Option<Diff> {
        Some(unread::merged(&self.outcomes_of(roots, should_stop)?))
    }

    /// Like [`of_roots`](Self::of_roots), and also reports the changed files in a scope that none of them reads.
    pub fn of_scope(&self, scope: &Scope, should_stop: impl Fn() -> bool + Sync) -> Option<Diff> {
        let outcomes = self.outcomes_of(scope.roots, should_stop)?;
        Some(Diff::merged(vec![unread::merged(&outcomes), unread::report(self, scope, &outcomes)]))
    }

    fn outcomes_of(&self, roots: &[PathBuf], should_stop: impl Fn() -> bool + Sync) -> Option<Vec<Arc<Outcome>>> {
        let roots = if self.layer.is_empty() { &[] } else { roots };
        spread(roots, |folder| (!should_stop()).then(|| self.outcome(folder, &[]))).into_iter().collect()
    }

    fn of_root(&self, folder: &Path) -> Diff {
        unread::merged(&[self.outcome(folder, &[])])
    }

    /// One answer for each environment that an edit reaches, or else why it cannot be compared.
    fn plan<T>(&self, folder: &Path, answer: impl Fn(&Planned) -> T) -> Vec<Result<T, String>> {
        let mut outcome = Outcome::default();
        let mut answers = Vec::new();
        self.for_each_environment(folder, &[], &mut outcome, |_, planned| answers.push(Ok(answer(planned))));
        answers.extend(outcome.diff.unseen.into_iter().map(|unseen| Err(unseen.message)));
        answers
    }
}
