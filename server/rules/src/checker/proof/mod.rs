//! Tries an edit on a copy of the files, in every root and environment that reads them, before it is offered.
//!
//! Quick-fixes, `diff --fix`, rename and the refactorings all go through [`Proof`]. It finds the readers, checks each
//! with and without the edit, and compares the two results. `foreplan-diff` adds the comparison of the plans against a
//! state, for the edits that may move resources.

mod environments;
mod fixes;
mod footprint;
mod moved_blocks;
mod readers;
mod root_trials;
mod trials;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use foreplan_analysis::{Crash, Plan, Root, RootLoader, catch_crash, relative_path};
use foreplan_workspace::CallGraph;

use super::Checker;
use super::root_check::{EarlierPlans, Purpose, RootCheck};
use super::tally::first_new_finding;
pub use environments::Environment;
use footprint::{Footprint, Strictness};

fn crashed(crash: &Crash) -> String {
    format!("Foreplan crashed ({crash}), so the edit cannot be checked. This is a bug in Foreplan.")
}

/// Why an edit is not offered, as one or more sentences for the user.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Refusal(pub String);

/// Decides whether edits are right for everything in some folders that reads the edited files.
pub struct Proof<'a> {
    pub checker: &'a Checker,
    folders: Vec<PathBuf>,
    graph: OnceLock<Arc<CallGraph>>,
}

/// The check of one root in one environment.
struct Observation {
    check: RootCheck,
    create_plan: Arc<Plan>,
    footprint: Footprint,
}

impl<'a> Proof<'a> {
    /// `folders` are all the module folders that may use an edited file, including those that the user did not ask to
    /// check. Nothing is read until it is needed.
    pub fn new(checker: &'a Checker, folders: Vec<PathBuf>) -> Proof<'a> {
        Proof { checker, folders, graph: OnceLock::new() }
    }

    pub fn folders(&self) -> &[PathBuf] {
        &self.folders
    }

    /// Requires that a root means the same in `edited`, in every environment: it has no new finding, no value differs,
    /// and each data source is read at the same stage. Resources may have other addresses.
    pub fn check_equivalence(&self, edited: &Checker, root: &Path) -> Result<(), Refusal> {
        for environment in self.environments(root, Some(edited)) {
            let refuse = |reason: &str| self.refusal(root, environment.name.as_deref(), reason);
            let observe = |checker: &Checker, earlier: Option<&RootCheck>| {
                let (reader, earlier) = (checker.store().reader(), earlier.map(RootCheck::reusable_plans));
                Observation::of(&mut RootLoader::new(&reader, root), &environment, earlier.unwrap_or_default())
                    .map_err(|crash| refuse(&crashed(&crash)))
            };
            let before = observe(self.checker, self.checker.last_check(root).as_deref())?;
            let plan = &before.create_plan;
            if let Some(file) = file_with_syntax_error(&plan.root) {
                return Err(refuse(&format!("{file} has a syntax error, so the edit cannot be checked.")));
            }
            if plan.is_cut_short() {
                return Err(refuse("the plan is too large to evaluate, so the edit cannot be checked."));
            }
            let after = observe(edited, Some(&before.check))?;
            if let Some(reason) = moved_blocks::new_problem(&plan.root, &after.create_plan.root) {
                return Err(refuse(&reason));
            }
            let (old, new) = (&before.footprint, &after.footprint);
            if let Some(finding) = first_new_finding(&before.check.findings, &after.check.findings) {
                let severity = finding.severity.name();
                return Err(refuse(&format!("the edit would cause a new {severity}: {}", finding.message.summary)));
            }
            if let Some(reason) =
                new.new_failure_since(old).or_else(|| old.difference_in(new, Strictness::AnyDifference))
            {
                return Err(refuse(&reason));
            }
        }
        Ok(())
    }

    /// Says where an edit goes wrong. `reason` continues the sentence.
    pub fn refusal(&self, root: &Path, environment: Option<&str>, reason: &str) -> Refusal {
        let root = match self.name_of(root).as_str() {
            "." => "the root module".to_owned(),
            name => format!("the root `{name}`"),
        };
        let environment = environment.map(|name| format!(" (environment `{name}`)")).unwrap_or_default();
        Refusal(format!("In {root}{environment}, {reason}"))
    }

    /// A path as a message shows it.
    pub fn name_of(&self, path: &Path) -> String {
        let working_folders = &self.checker.settings().working_folders;
        let base = working_folders.iter().find(|it| path.starts_with(it)).or(working_folders.first());
        base.map_or_else(|| path.display().to_string(), |base| relative_path(base, path).into())
    }
}

impl Observation {
    /// The levels and exclusions of foreplan.toml do not apply: a plan fails whether or not its mistake is reported.
    fn of(loader: &mut RootLoader, environment: &Environment, earlier: EarlierPlans) -> Result<Self, Crash> {
        let mut check = RootCheck { folder: loader.folder.into(), ..RootCheck::default() };
        let run = || check.run(loader, &environment.settings, earlier, Purpose::Trial);
        let (create_plan, findings) = catch_crash(run)?;
        check.findings = findings;
        Ok(Observation { check, footprint: Footprint::of(&create_plan), create_plan })
    }
}

fn file_with_syntax_error(root: &Arc<Root>) -> Option<String> {
    let nodes = root.tree.all();
    let mut sources = nodes.iter().flat_map(|node| &node.module.sources);
    sources.find(|source| !source.tree.errors.is_empty()).map(|source| root.name_of(&source.path))
}
