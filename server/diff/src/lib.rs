//! Predicts the plan of an edit from two versions of the files, taking the first as applied and settled.
//!
//! The base is planned once to record its state. The `moved` blocks of the head are applied to that, and the head is
//! planned against it.

mod address;
mod arguments;
mod change;
mod edits;
mod ignore;
mod judge;
mod layer;
mod moves;
mod repair;
mod report;
mod state;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_analysis::{Plan, Root};
use foreplan_rules::{Checker, spread};
use foreplan_value::Fingerprints;

pub use change::{Action, Change, Detail, Diff, Unseen};
use edits::Edits;
use judge::Judge;
pub use layer::Layer;
pub use repair::{Repair, counted_list, rekeyed};
use state::Recorder;

/// The files as they are, beside the files as they were.
pub struct Comparison<'a> {
    head: &'a Checker,
    pub base: Checker,
    layer: Layer,
    edits: Edits,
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
        let base = layer.laid_over(head);
        Comparison { edits: Edits::between(&base, head, &layer), head, base, layer }
    }

    /// Of those among the roots that an edit reaches. None if `should_stop` said so before one of them.
    pub fn of_roots(&self, roots: &[PathBuf], should_stop: impl Fn() -> bool + Sync) -> Option<Diff> {
        let roots = if self.layer.paths().next().is_some() { roots } else { &[] };
        let of_root = |folder: &PathBuf| {
            // A fault of ours in one root must not cost the others their changes.
            let run = || self.of_root(folder);
            let crashed =
                || Diff::unseen(folder, "Foreplan crashed here. This is a bug in Foreplan, not in your files.");
            (!should_stop()).then(|| foreplan_analysis::unless_crashed(run).unwrap_or_else(crashed))
        };
        spread(roots, of_root).into_iter().collect::<Option<Vec<Diff>>>().map(Diff::merged)
    }

    fn of_root(&self, folder: &Path) -> Diff {
        let all = self.plan(folder, |planned| report::of(self, planned));
        Diff::merged(all.into_iter().map(|diff| diff.unwrap_or_else(|why| Diff::unseen(folder, &why))).collect())
    }

    /// One answer for each environment that an edit reaches, or else why it cannot be compared.
    fn plan<T>(&self, folder: &Path, answer: impl Fn(&Planned) -> T) -> Vec<Result<T, String>> {
        let (old_reader, reader) = (self.base.store().reader(), self.head.store().reader());
        let (earlier, mut answers) = (self.base.environments(&old_reader, folder), Vec::new());
        for (environment, root) in self.head.environments(&reader, folder) {
            // A root that gets its first named environment has had that one all along.
            let old = earlier.iter().find(|(name, _)| *name == environment || name.is_none() || environment.is_none());
            let old = old.map(|(_, old)| old);
            let prints = Fingerprints::default();
            let recorder = Recorder::new(&prints, old, &root);
            old.inspect(|old| _ = Plan::against(&old_reader, old, &recorder));
            if !self.edits.reach(&self.base, &old_reader.dependencies())
                && !self.edits.reach(self.head, &reader.dependencies())
            {
                continue;
            }
            if let Some(file) = old.into_iter().chain([&root]).find_map(broken_file) {
                answers.push(Err(format!("{file} has a syntax error, in one version or in both.")));
                continue;
            }
            let read = old_reader.dependencies();
            if let Some(file) = self.layer.lacking.iter().find(|file| edits::is_read(&self.base, &read, file)) {
                answers.push(Err(format!("This clone lacks the base's version of {}.", root.name_of(file))));
                continue;
            }
            let judge = Judge::new(recorder.into_state(), &prints, &self.edits, &root);
            let plan = Plan::against(&reader, &root, &judge);
            answers.push(Ok(answer(&Planned { environment: environment.as_deref(), plan: &plan, judge: &judge })));
        }
        answers
    }
}

fn broken_file(root: &Arc<Root>) -> Option<String> {
    let nodes = root.tree.all();
    let sources = nodes.iter().flat_map(|node| &node.module.sources).chain(&root.variable_files);
    let mut sources = sources.chain(root.unit.iter().flat_map(|unit| &unit.files));
    sources.find(|source| !source.tree.errors.is_empty()).map(|source| root.name_of(&source.path))
}
