//! The modules that nothing but their examples calls, checked as their callers would find them.

use std::collections::BTreeMap;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_analysis::contract::Survey;
use foreplan_analysis::{LOCK_FILE, Location, Reader, Store, load_root, reads_tofu, unless_crashed};

use super::root_check::{Purpose, RootCheck};
use super::roots::CallGraph;
use super::{Checker, workers};
use crate::context::{Context, Library, is_applied};
use crate::finding::{Finding, Note, Severity};
use crate::project::{Project, Suppressions};
use crate::rules::library::{RULES, is_for_libraries};

impl Checker {
    /// That takes several plans, so it waits for the pass over all files. Says how many are left.
    pub(super) fn check_libraries(&mut self, graph: &CallGraph, should_stop: impl Fn() -> bool + Sync) -> usize {
        let is_library = |folder: &&PathBuf| self.graphs().all(|graph| graph.has_only_examples(folder));
        let folders: Vec<&PathBuf> = graph.libraries.iter().filter(is_library).collect();
        self.libraries.retain(|folder, _| folders.binary_search(&folder).is_ok());
        let is_fresh =
            |folder: &PathBuf| self.libraries.get(folder).is_some_and(|it| self.store.is_current(&it.dependencies));
        let stale: Vec<&PathBuf> = folders.iter().copied().filter(|folder| !is_fresh(folder)).collect();
        let purpose = Purpose::Report(self.least_shown);
        let checked =
            workers::map_until(&stale, should_stop, |folder| self.check_library(&self.store, folder, purpose));
        let left = checked.iter().filter(|library| library.is_none()).count();
        self.libraries.extend(stale.into_iter().zip(checked).filter_map(|(folder, it)| Some((folder.clone(), it?))));
        left
    }

    pub(super) fn check_library(&self, store: &Store, folder: &Path, purpose: Purpose) -> RootCheck {
        let reader = store.reader();
        let project = Project::of(&reader, folder);
        let mut check = RootCheck::default();
        let is_wanted = self.least_shown == Severity::Hint || RULES.iter().any(|rule| project.raises(rule.id));
        let run = || self.run_on_library(&reader, &project, folder, purpose, &mut check);
        if is_wanted && unless_crashed(run).is_none() {
            check.record_crash(&reader, &self.settings, folder);
        }
        check.finished(&reader, project, purpose)
    }

    fn run_on_library(
        &self,
        reader: &Reader,
        project: &Project,
        folder: &Path,
        purpose: Purpose,
        check: &mut RootCheck,
    ) {
        let (name, settings) = &project.environments(reader, folder, &self.settings)[0];
        let root = Arc::new(load_root(reader, folder, settings));
        let module = &root.tree.module;
        let mut callers: Vec<&PathBuf> = self.graphs().flat_map(|graph| graph.callers_of(folder)).collect();
        callers.sort();
        callers.dedup();
        let is_given_inputs = name.is_some() || module.variables.keys().any(|name| root.is_given(name));
        let is_run = callers.is_empty() && (is_given_inputs || reader.has(folder, LOCK_FILE));
        if is_run || is_applied(&root) || module.variables.is_empty() || module.is_damaged() {
            return;
        }
        check.secrets = root.secrets.text.clone();
        let survey = Survey::of(reader, &root, &root.tree);
        let examples = callers.into_iter().map(|caller| reader.module(caller, reads_tofu(settings))).collect();
        let (library, plan) = (Library { survey: &survey, module, examples }, survey.sampled_plan());
        let suppressions = Suppressions::under(&root);
        let mut context = Context::new(reader, plan, plan, &suppressions, purpose.fixes_from());
        context.library = Some(&library);
        check.findings = RULES.iter().flat_map(|rule| rule.run(&context)).collect();
        let judged = suppressions.with_use().filter(|(it, _)| it.rule.as_deref().is_some_and(is_for_libraries));
        check.suppressions = judged.map(|(suppression, is_used)| (suppression.clone(), is_used)).collect();
    }

    /// For a report on the open files: the findings that were made before an edit, where their text is now.
    pub(super) fn outdated_libraries(&self) -> BTreeMap<&PathBuf, RootCheck> {
        let outdated = self.libraries.iter().filter(|(_, check)| !self.store.is_current(&check.dependencies));
        let moved = |check: &RootCheck| check.findings.iter().filter_map(|finding| self.moved(finding)).collect();
        let again = |(folder, check): (_, &RootCheck)| {
            let project = Project::of(&self.store.reader(), PathBuf::as_path(folder));
            (folder, RootCheck { findings: moved(check), project, ..RootCheck::default() })
        };
        outdated.map(again).collect()
    }

    fn moved(&self, finding: &Finding) -> Option<Finding> {
        let reader = self.store.reader();
        let now = |place: &Location| place.in_later(&reader.source(place.path()));
        let note = |note: &Note| Some(Note { location: now(&note.location)?, ..note.clone() });
        Some(Finding {
            location: now(&finding.location)?,
            ends: finding.ends.iter().filter_map(now).collect(),
            trail: finding.trail.iter().filter_map(note).collect(),
            fixes: Vec::new(),
            ..finding.clone()
        })
    }
}
