//! The modules that nothing but their examples calls, checked as their callers would find them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_analysis::contract::ContractAnalysis;
use foreplan_analysis::{Location, Query, Reader, Settings, catch_crash, load_root, reads_tofu, slot_of};
use foreplan_workspace::purpose::is_applied_library;
use foreplan_workspace::{CallGraph, Project, environments_of};

use super::root_check::{Purpose, RootCheck};
use super::{Checker, Reach};
use crate::context::{Context, Library};
use crate::finding::{Finding, Note, Severity};
use crate::project::Suppressions;
use crate::rules::library::{RULES, is_for_libraries};

#[derive(Clone, PartialEq)]
pub(super) struct CheckLibrary {
    pub folder: PathBuf,
    /// The folders that call it.
    examples: BTreeSet<PathBuf>,
    settings: Arc<Settings>,
    shows_hints: bool,
    purpose: Purpose,
}

impl Query for CheckLibrary {
    type Value = Arc<RootCheck>;

    fn slot(&self) -> u64 {
        slot_of(&self.folder)
    }

    fn compute(&self, reader: &Reader, _: Option<&Self::Value>) -> Self::Value {
        let mut check = RootCheck::new(reader, &self.folder);
        let is_wanted = self.shows_hints || RULES.iter().any(|rule| check.project.raises(rule.id));
        if is_wanted && let Err(crash) = catch_crash(|| self.run(reader, &check.project.clone(), &mut check)) {
            check.record_crash(check.first_file(reader, &self.settings), &crash);
        }
        Arc::new(check.finished(self.purpose))
    }
}

impl CheckLibrary {
    pub fn for_trial(self) -> CheckLibrary {
        CheckLibrary { purpose: Purpose::Trial, ..self }
    }

    fn run(&self, reader: &Reader, project: &Project, check: &mut RootCheck) {
        let stated = environments_of(reader, &self.folder, &self.settings);
        // The variable files in a library are samples, and its contract must hold for any value of a variable.
        let environment = stated.iter().find(|it| !it.is_inferred()).cloned().unwrap_or_default();
        let settings = &environment.apply_to(&project.settings(&self.folder, &self.settings));
        let root = Arc::new(load_root(reader, &self.folder, settings));
        let module = &root.tree.module;
        let is_applied = is_applied_library(reader, &root, !self.examples.is_empty(), environment.name.is_some());
        if is_applied || module.variables.is_empty() || module.is_damaged() {
            return;
        }
        check.secrets = root.secrets.text.clone();
        let analysis = ContractAnalysis::of(reader, &root, &root.tree);
        let examples = self.examples.iter().map(|caller| reader.module(caller, reads_tofu(settings))).collect();
        let (library, plan) = (Library { analysis: &analysis, module, examples }, analysis.sampled_plan());
        let suppressions = Suppressions::under(reader, &root);
        let mut context = Context::new(reader, plan, plan, &suppressions, self.purpose.fixes_from());
        context.library = Some(&library);
        check.findings = RULES.iter().flat_map(|rule| rule.run(&context)).collect();
        let judged = suppressions.with_use().filter(|(it, _)| it.rule.as_deref().is_some_and(is_for_libraries));
        check.suppressions = judged.map(|(suppression, is_used)| (suppression.clone(), is_used)).collect();
    }
}

impl Checker {
    /// A library takes several plans, so none is checked for [`Reach::OpenFiles`].
    pub(super) fn library_queries(&self, graphs: &[Arc<CallGraph>], reach: Reach) -> Vec<CheckLibrary> {
        let edited = match reach {
            Reach::OpenFiles => return Vec::new(),
            Reach::OtherFiles => graphs[0].readers_of(self.store(), self.open_files().iter().map(PathBuf::as_path)),
            Reach::AllFiles => BTreeSet::new(),
        };
        let mut queries: Vec<_> = graphs[0].libraries.iter().filter_map(|it| self.library_query(graphs, it)).collect();
        queries.retain(|it| !it.examples.iter().chain([&it.folder]).any(|folder| edited.contains(folder.as_path())));
        queries
    }

    /// None unless the folder is a library.
    pub(super) fn library_query(&self, graphs: &[Arc<CallGraph>], folder: &Path) -> Option<CheckLibrary> {
        let is_library = graphs[0].libraries.contains(folder) && graphs.iter().all(|it| it.has_only_examples(folder));
        is_library.then(|| CheckLibrary {
            folder: folder.into(),
            examples: graphs.iter().flat_map(|graph| graph.callers_of(folder)).cloned().collect(),
            settings: self.settings().clone(),
            shows_hints: self.least_shown == Severity::Hint,
            purpose: Purpose::Report(self.least_shown),
        })
    }

    /// The last check of each library that has a finding in an open file or holds one. If an edit has outdated it, its
    /// findings are moved to where their text is now.
    pub(super) fn libraries_in_open_files(&self, graphs: &[Arc<CallGraph>]) -> Vec<Arc<RootCheck>> {
        let (store, open) = (self.store(), self.open_files());
        let is_marked =
            |it: &Finding| it.ends.iter().chain([&it.location]).any(|at| open.iter().any(|file| file == at.path()));
        let last = |query: CheckLibrary| {
            let holds_open_file = open.iter().any(|file| file.parent() == Some(&query.folder));
            let last = store.last_result(&query).filter(|it| holds_open_file || it.findings.iter().any(is_marked))?;
            Some(store.cached(&query).unwrap_or_else(|| {
                let findings = last.findings.iter().filter_map(|finding| moved(&store.reader(), finding)).collect();
                Arc::new(RootCheck { findings, ..RootCheck::new(&store.reader(), &query.folder) })
            }))
        };
        // Only a library whose findings may be in an open file is looked up, so that an edit's cost stays flat.
        let readers = graphs[0].readers_of(store, open.iter().map(PathBuf::as_path));
        let near: BTreeSet<&Path> = graphs[0].called_from(readers).into_iter().collect();
        near.into_iter().filter_map(|folder| last(self.library_query(graphs, folder)?)).collect()
    }
}

fn moved(reader: &Reader, finding: &Finding) -> Option<Finding> {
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
