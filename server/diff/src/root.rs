//! Compares the two versions of one root, in each of its environments.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_analysis::{
    ChangedOutputs, FilePattern, Location, Plan, Reader, Root, Settings, Store, catch_crash, load_root_after,
    outline_of_root, outline_of_unit,
};
use foreplan_syntax::Name;
use foreplan_value::{Fingerprints, Site, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::edits::Touched;
use crate::environments::{ComparedEnvironment, EnvironmentKind, Environments};
use crate::obstacles::REVIEW;
use crate::state::StateRecorder;
use crate::{ComparedPlan, Comparison, Diff, Uncompared, defaults, named_files, obstacles, report};

/// A longer chain of Terragrunt dependencies is not followed.
const MAX_DEPENDENTS: usize = 200;

#[derive(Default)]
pub(crate) struct RootComparison {
    pub root: PathBuf,
    pub diff: Diff,
    /// The changed files that it read, by their paths in the layer.
    pub read: BTreeSet<PathBuf>,
    /// The changed files that it may read, each with what to report unless some root is found to read it.
    pub may_read: Vec<(PathBuf, Uncompared)>,
    /// The units that it depends on, at any distance, in which something was not compared.
    pub uncompared_dependencies: BTreeSet<PathBuf>,
    /// The changed outputs of a Terragrunt unit. Anything that was not compared is assumed not to change them.
    changed_outputs: BTreeSet<Name>,
}

/// The two versions of a root in one environment.
pub(crate) struct ComparedRoots<'a> {
    pub environment: &'a ComparedEnvironment,
    /// None if the root or the environment is new.
    pub old: Option<Arc<Root>>,
    pub new: Arc<Root>,
    readers: [Reader<'a>; 2],
}

impl RootComparison {
    fn not_compared(&mut self, all: impl IntoIterator<Item = Uncompared>) {
        self.diff.uncompared.extend(all);
    }
}

impl Comparison<'_> {
    /// Compares a root, or returns its cached result. `dependents` are the units that wait for this one.
    pub(crate) fn outcome(&self, folder: &Path, dependents: &[&Path]) -> Arc<RootComparison> {
        if let Some(known) = self.outcomes.lock().get(folder) {
            return known.clone();
        }
        // A crash in one root must not lose the results of the others.
        let outcome = catch_crash(|| self.compare(folder, dependents)).unwrap_or_else(|crash| {
            let message = &format!(
                "Foreplan crashed while comparing this root module ({crash}). This is a bug in Foreplan. Please report \
                 it. {REVIEW}"
            );
            RootComparison { diff: Diff::of_crash(folder, message), ..RootComparison::default() }
        });
        self.outcomes
            .lock()
            .entry(folder.into())
            .or_insert(Arc::new(RootComparison { root: folder.into(), ..outcome }))
            .clone()
    }

    fn compare(&self, folder: &Path, dependents: &[&Path]) -> RootComparison {
        let (mut outcome, mut diffs) = (RootComparison::default(), Vec::new());
        let mut stated = FxHashSet::default();
        self.for_each_environment(folder, dependents, &mut outcome, |versions, planned| {
            let mut diff = report::of(self, planned);
            defaults::mark_uncertain(self, versions, planned, &mut diff);
            let summary = |it: &crate::InstanceChange| {
                (it.address.clone(), it.action, it.uncertainty.is_some(), it.arguments.clone())
            };
            match versions.environment.kind {
                EnvironmentKind::Stated if versions.environment.name.is_none() => {
                    stated.extend(diff.changes.iter().map(summary))
                }
                EnvironmentKind::Stated => {}
                // A change that happens with any inputs is listed once.
                _ => diff.changes.retain(|change| !stated.contains(&summary(change))),
            }
            if let (EnvironmentKind::Guessed, Some(name)) = (versions.environment.kind, planned.environment) {
                let uncertainty = || format!("it assumes that this root module is applied in the environment `{name}`");
                diff.changes.iter_mut().for_each(|change| _ = change.uncertainty.get_or_insert_with(uncertainty));
            }
            diffs.push(diff);
        });
        diffs.push(std::mem::take(&mut outcome.diff));
        outcome.diff = Diff::merged(diffs);
        outcome
    }

    /// Plans each environment that an edit reaches. What cannot be planned or read is added to `outcome`.
    pub(crate) fn for_each_environment(
        &self,
        folder: &Path,
        dependents: &[&Path],
        outcome: &mut RootComparison,
        mut answer: impl FnMut(&ComparedRoots, &ComparedPlan),
    ) {
        let environments = Environments::of(self, folder);
        for (uncompared, files) in &environments.removed {
            outcome.read.extend(files.iter().cloned());
            outcome.not_compared([uncompared.clone()]);
        }
        for environment in &environments.all {
            let settings = &environment.new;
            let changed = self.changed_dependencies(folder, settings, dependents, outcome);
            let has_other_inputs = !changed.is_empty() || environment.old.as_ref() != Some(settings);
            if !has_other_inputs && !self.may_reach(folder, settings) {
                continue;
            }
            let readers = [self.base.store().reader(), self.head.store().reader()];
            let old = environment
                .old
                .as_ref()
                .map(|settings| Arc::new(load_root_after(&readers[0], folder, settings, &ChangedOutputs::new())));
            let new = Arc::new(load_root_after(&readers[1], folder, settings, &changed));
            let old = old.filter(|old| old.unit.is_some() || !old.tree.module.sources.is_empty());
            self.compare_versions(
                &ComparedRoots { environment, old, new, readers },
                has_other_inputs,
                outcome,
                &mut answer,
            );
        }
    }

    fn compare_versions(
        &self,
        versions: &ComparedRoots,
        has_other_inputs: bool,
        outcome: &mut RootComparison,
        answer: &mut impl FnMut(&ComparedRoots, &ComparedPlan),
    ) {
        let (prints, root) = (Fingerprints::default(), &versions.new);
        let (recorder, old_outputs) = self.record(versions, &prints, true);
        let mut touched = self.touched(versions);
        let named = root.unit.iter().flat_map(|unit| &unit.named_files);
        named.for_each(|(pattern, place)| self.note_unread_by_unit(root, pattern, place, &touched, outcome));
        let mut listed = root.unit.iter().flat_map(|unit| &unit.listed_folders);
        let is_named = recorder.names_an_edit() || listed.any(|folder| self.edits.change_listing_of(folder));
        if !has_other_inputs && touched.files.is_empty() && !is_named {
            return self.note_named_files(root, self.base.store(), recorder.named_files.take(), outcome);
        }
        outcome.not_compared(obstacles::besides_the_plan(versions));
        outcome.not_compared(obstacles::overwritten(self, versions));
        if let Some(uncompared) = obstacles::blocking(self, versions, &touched) {
            outcome.read.append(&mut touched.files);
            return outcome.not_compared(uncompared);
        }
        self.plan_head(versions, recorder, |planned| {
            let touched = self.touched(versions);
            self.note_named_files(root, self.head.store(), planned.predictor.named_files.take(), outcome);
            outcome.read.extend(touched.files);
            if root.unit.is_some() {
                outcome.changed_outputs.extend(changed_outputs(&prints, &old_outputs, &planned.plan.instance.outputs));
            }
            answer(versions, planned);
        });
    }

    /// Plans the base, and gives its state and its outputs.
    pub(crate) fn record<'b>(
        &'b self,
        versions: &ComparedRoots,
        prints: &'b Fingerprints,
        trusts_defaults: bool,
    ) -> (StateRecorder<'b>, Value) {
        let recorder = StateRecorder::new(prints, &self.edits, versions, trusts_defaults);
        let plan = versions.old.as_ref().map(|old| Plan::against(&versions.readers[0], old, &recorder));
        (recorder, plan.map_or_else(|| Value::object(Vec::new()), |plan| plan.instance.outputs.clone()))
    }

    /// Plans the head against the state of the base.
    pub(crate) fn plan_head<T>(
        &self,
        versions: &ComparedRoots,
        recorder: StateRecorder,
        answer: impl FnOnce(&ComparedPlan) -> T,
    ) -> T {
        let predictor = recorder.into_predictor(&versions.new);
        let plan = Plan::against(&versions.readers[1], &versions.new, &predictor);
        answer(&ComparedPlan { environment: versions.environment.name.as_deref(), plan: &plan, predictor: &predictor })
    }

    fn touched(&self, versions: &ComparedRoots) -> Touched {
        let mut touched = Touched::default();
        versions.readers.iter().for_each(|reader| self.edits.note_reads(&self.layer, reader, &mut touched));
        touched
    }

    /// Whether an edit may affect a root. False only if that can be ruled out without a plan.
    fn may_reach(&self, folder: &Path, settings: &Settings) -> bool {
        let (reader, mut touched) = (self.head.store().reader(), Touched::default());
        self.edits.has_data_files() || {
            outline_of_root(&reader, folder, settings);
            self.edits.note_reads(&self.layer, &reader, &mut touched);
            touched.has_listing || !touched.files.is_empty()
        }
    }

    /// The outputs that the edit changes in the units that a unit reads, however far away it is.
    fn changed_dependencies(
        &self,
        folder: &Path,
        settings: &Settings,
        dependents: &[&Path],
        outcome: &mut RootComparison,
    ) -> ChangedOutputs {
        let Some(unit) = outline_of_unit(&self.head.store().reader(), folder, settings) else {
            return ChangedOutputs::new();
        };
        if dependents.len() >= MAX_DEPENDENTS && !unit.reads_outputs_of.is_empty() {
            let message = format!(
                "This unit ends a chain of more than {MAX_DEPENDENTS} dependencies, and the rest of the chain was not \
                 compared. {REVIEW}"
            );
            outcome.not_compared([Uncompared::new(folder, None, "a chain of dependencies is too long", message)]);
            return ChangedOutputs::new();
        }
        let waiting = [dependents, &[folder]].concat();
        let mut changed = ChangedOutputs::new();
        for dependency in &unit.reads_outputs_of {
            // The outputs of a stack are those of its units.
            let stack = outline_of_unit(&self.head.store().reader(), dependency, settings);
            let units = stack.iter().flat_map(|stack| &stack.members).chain([dependency]);
            for other in units.filter(|it| !waiting.contains(&it.as_path())).map(|it| self.outcome(it, &waiting)) {
                outcome.uncompared_dependencies.extend(other.uncompared_dependencies.iter().cloned());
                outcome.uncompared_dependencies.extend(other.diff.uncompared.first().map(|_| other.root.clone()));
                if !other.changed_outputs.is_empty() {
                    changed
                        .insert(dependency.clone(), (other.root == *dependency).then(|| other.changed_outputs.clone()));
                }
            }
        }
        changed
    }

    fn note_named_files(
        &self,
        root: &Root,
        store: &Store,
        named: FxHashMap<FilePattern, Site>,
        outcome: &mut RootComparison,
    ) {
        for (pattern, place) in named.into_iter().filter_map(|(pattern, site)| Some((pattern, store.locate(site)?))) {
            outcome.may_read.extend(named_files::unread(&self.edits, root, &pattern, &place));
        }
    }

    /// Terragrunt's files are evaluated before the plan, so an edit of a file that they name and cannot read is not
    /// followed any further.
    fn note_unread_by_unit(
        &self,
        root: &Root,
        pattern: &FilePattern,
        place: &Location,
        touched: &Touched,
        outcome: &mut RootComparison,
    ) {
        let is_read = |file: &Path| {
            let is_loaded = root.unit.as_ref().is_some_and(|unit| unit.has_read(file));
            is_loaded || touched.files.contains(file) && !matches!(pattern, FilePattern::Exact(_))
        };
        for (file, uncompared) in named_files::unread(&self.edits, root, pattern, place) {
            match pattern {
                _ if is_read(&file) => {}
                _ if pattern.is_guess() => outcome.may_read.push((file, uncompared)),
                _ => {
                    outcome.read.insert(file);
                    outcome.not_compared([uncompared]);
                }
            }
        }
    }
}

fn changed_outputs(prints: &Fingerprints, old: &Value, new: &Value) -> Vec<Name> {
    let names = [old, new].into_iter().flat_map(|outputs| outputs.entries().unwrap_or_default()).map(|(name, _)| name);
    let differs = |name: &Name| match (old.get(name), new.get(name)) {
        (Some(_), Some(new)) if crate::arguments::is_never_settled(&new) => false,
        (Some(old), Some(new)) => prints.of(&old) != prints.of(&new),
        _ => true,
    };
    names.filter(differs).collect()
}
