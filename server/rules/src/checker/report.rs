//! Puts the findings of several roots together.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use foreplan_analysis::{FileKind, Location, SecretText};
use foreplan_syntax::Span;

use super::root_check::RootCheck;
use super::roots::CallGraph;
use super::{Checker, Reach};
use crate::finding::{Finding, Severity};
use crate::project::Baseline;
use crate::rules::language::syntax_error;
use crate::rules::setup::{invalid_settings, unused_suppression};

use crate::rules::language::{invalid_provider_wiring, undeclared_reference, unseen_module};
use crate::unchecked::Unchecked;

/// The findings of a check, and what it could not check.
#[derive(Debug, Clone, Default)]
pub struct Report {
    /// Sorted by place. The same input gives the same findings.
    pub findings: Vec<Finding>,
    pub roots: usize,
    pub modules: usize,
    /// How many of the findings are hints only because a baseline holds them.
    pub baselined: usize,
    /// Sorted by place. The level of a rule, a suppression and a baseline do not affect these.
    pub unchecked: Vec<Unchecked>,
    /// A warning on each `baseline` in foreplan.toml that names no file. A run goes on, so that one can be written.
    pub missing_baselines: Vec<Finding>,
    /// A hint on each call in an open file whose module has yet to be fetched. It is in `unchecked` too.
    pub unseen_calls: Vec<Finding>,
    /// Whether a name is reported as undeclared that a Terragrunt unit among the
    /// [neighbours](Checker::set_neighbours) may turn out to generate.
    pub may_need_units: bool,
}

const IN_FRAGMENT: &str = " Nothing calls this folder and it does not look like a root module, so it may never be run.";
const IN_UNITS: &str = " A Terragrunt unit generates this name, so this module may be run only through one.";
const IN_BASELINE: &str = " The baseline holds this finding.";

impl Report {
    /// The mistakes in the settings that a run should stop on.
    pub fn settings_problems(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.rule == invalid_settings::RULE.id)
    }
}

impl Checker {
    /// The findings of the last check as a baseline records them: for each root, and with no baseline applied.
    pub fn unmerged_findings(&self) -> Vec<&Finding> {
        let all = once_each(self.checks()).into_iter();
        all.filter(|(root, finding)| self.excuse(root, finding).is_none()).map(|(_, finding)| finding).collect()
    }

    /// Where the secrets are in the files of the last check. Whatever quotes those files must mask them.
    pub fn secret_text(&self) -> SecretText {
        let mut all = SecretText::default();
        self.checks().for_each(|root| all.merge(&root.secrets));
        all
    }

    /// Why a mistake may be none, going by the folders around its root.
    fn excuse(&self, root: &RootCheck, finding: &Finding) -> Option<&'static str> {
        let is_generated = || self.graphs().any(|graph| graph.is_generated(finding.location.text()));
        match root {
            _ if self.is_in_fragment(root, finding) => Some(IN_FRAGMENT),
            _ if !root.is_unit && lacks_declaration(finding) && is_generated() => Some(IN_UNITS),
            _ => None,
        }
    }

    /// Whether it is a mistake in the text of a leftover or of a snippet in the docs, which nobody has asked about.
    fn is_in_fragment(&self, root: &RootCheck, finding: &Finding) -> bool {
        let is_here = |file: &Path| file.parent() == Some(&finding.root);
        let (named, open) = (&self.settings.workspace, &self.open);
        root.is_fragment
            && finding.outcome.is_none()
            && finding.severity > Severity::Hint
            && !finding.is_crash
            && is_here(finding.anchor().path())
            && !(named.is_empty() || named.contains(&finding.root) || open.iter().any(|file| is_here(file)))
            && self.graphs().all(|graph| graph.calls_of(&finding.root) == 0)
    }

    pub(super) fn report(&self, graph: &CallGraph, folders: &[&PathBuf], reach: Reach) -> Report {
        let mut roots: Vec<(&PathBuf, &RootCheck)> =
            folders.iter().filter_map(|folder| self.roots.get_key_value(*folder)).collect();
        let mut report = Report { roots: roots.len(), modules: graph.modules(), ..Report::default() };
        let outdated = self.outdated_libraries();
        let is_open = |it: &Finding| {
            it.ends.iter().chain([&it.location]).any(|place| self.open.iter().any(|file| file == place.path()))
        };
        let libraries = self.libraries.iter().map(|(folder, check)| (folder, outdated.get(folder).unwrap_or(check)));
        roots.extend(libraries.filter(|(folder, check)| {
            reach == Reach::AllFiles
                || check.findings.iter().any(is_open)
                || self.open.iter().any(|file| file.parent() == Some(folder))
        }));
        roots.extend(self.auxiliary.iter().filter(|(file, _)| reach == Reach::AllFiles || self.open.contains(file)));
        report.findings = self.after_baselines(once_each(roots.iter().map(|(_, root)| *root)));
        report.findings.extend(self.unused_suppressions(&roots, report.roots == graph.roots.len()));
        for (_, root) in &roots {
            report.findings.extend(root.project.problems.iter().map(invalid_settings::finding));
            report.missing_baselines.extend(root.project.missing_baseline.iter().map(invalid_settings::warning));
            report.unchecked.extend(root.unchecked.iter().cloned());
        }
        let reader = self.store.reader();
        for file in self.open.iter().filter(|file| FileKind::of(file) == FileKind::Variables) {
            report.findings.extend(syntax_error::findings(&reader.source(file), file.parent().unwrap_or(file)));
        }
        merge(&mut report.findings);
        merge(&mut report.missing_baselines);
        let is_notice = |it: &mut Finding| it.rule == unseen_module::RULE.id && it.severity == Severity::Hint;
        report.unseen_calls = report.findings.extract_if(.., is_notice).collect();
        report.unseen_calls.retain(|it| self.open.iter().any(|file| file == it.location.path()));
        report.may_need_units = self.neighbours.is_none() && report.findings.iter().any(lacks_declaration);
        for finding in &mut report.findings {
            finding.fixes.retain(|fix| self.graphs().all(|graph| graph.allows(fix)));
        }
        report.unchecked.sort();
        report.unchecked.dedup();
        report.baselined = report.findings.iter().filter(|finding| finding.is_baselined).count();
        report
    }

    /// A baseline that is not there yet is empty, so that the first one can be written.
    fn after_baselines(&self, findings: Vec<(&RootCheck, &Finding)>) -> Vec<Finding> {
        let reader = self.store.reader();
        let path_for = |root: &RootCheck| self.settings.baseline.clone().or_else(|| root.project.baseline());
        let (mut baselines, mut results) = (BTreeMap::new(), Vec::new());
        for path in self.checks().filter_map(path_for).collect::<BTreeSet<_>>() {
            match reader.bytes(&path).map_or(Ok(Baseline::default()), |bytes| Baseline::parse(&bytes)) {
                Ok(baseline) => drop(baselines.insert(path, baseline)),
                Err(problem) => {
                    let location = Location { source: reader.source(&path), span: Span::default() };
                    results.push(invalid_settings::finding(&(
                        location,
                        format!("The baseline cannot be used: {problem}."),
                    )));
                }
            }
        }
        let secrets = LazyCell::new(|| self.secret_text());
        results.extend(findings.into_iter().map(|(root, finding)| {
            let holds = |path: PathBuf| {
                baselines.get_mut(&path).is_some_and(|it| it.take(path.parent().unwrap_or(&path), finding, &secrets))
            };
            let (excuse, is_baselined) = match finding.severity {
                Severity::Hint => return finding.clone(),
                _ if let Some(excuse) = self.excuse(root, finding) => (excuse, false),
                _ if path_for(root).is_some_and(holds) => (IN_BASELINE, true),
                _ => return finding.clone(),
            };
            Finding {
                severity: Severity::Hint,
                message: format!("{}{excuse}", finding.message),
                is_baselined,
                ..finding.clone()
            }
        }));
        results
    }

    /// Unless all roots are checked, only the open files are sure to have had all of theirs.
    fn unused_suppressions(&self, roots: &[(&PathBuf, &RootCheck)], are_all: bool) -> Vec<Finding> {
        let all = || {
            roots.iter().flat_map(|(folder, root)| {
                root.suppressions.iter().map(move |(it, is_used)| (folder, root, it, *is_used))
            })
        };
        let used: BTreeSet<_> =
            all().filter(|(.., is_used)| *is_used).map(|(_, _, suppression, _)| suppression).collect();
        let is_judged = |path: &Path| are_all || self.open.iter().any(|open| open == path);
        let unused =
            all().filter(|(_, _, suppression, _)| !used.contains(suppression) && is_judged(suppression.comment.path()));
        unused
            .filter_map(|(folder, root, suppression, _)| {
                root.project.leveled(unused_suppression::finding(
                    &suppression.comment,
                    suppression.rule.as_deref(),
                    folder.parent().filter(|_| self.auxiliary.contains_key(*folder)).unwrap_or(folder),
                ))
            })
            .collect()
    }
}

fn lacks_declaration(finding: &Finding) -> bool {
    finding.severity > Severity::Hint
        && [undeclared_reference::RULE.id, invalid_provider_wiring::RULE.id].contains(&finding.rule)
}

/// A finding about the text of a shared module is found by each root that calls it.
fn once_each<'a>(roots: impl Iterator<Item = &'a RootCheck>) -> Vec<(&'a RootCheck, &'a Finding)> {
    let mut seen = BTreeSet::new();
    let all = roots.flat_map(|root| root.findings.iter().map(move |finding| (root, finding)));
    all.filter(|(_, it)| it.address.is_some() || seen.insert((&it.location, it.rule, &it.message))).collect()
}

/// Several roots that share a module can meet the same mistake in it. The loudest speaks for them.
fn merge(findings: &mut Vec<Finding>) {
    let cause = |finding: &Finding| finding.trail.first().map(|note| note.location.clone());
    findings.sort_by_cached_key(|it| (it.location.clone(), it.rule, cause(it), std::cmp::Reverse(it.severity)));
    findings.dedup_by(|later, first| {
        let is_same = match later.outcome {
            Some(_) => later.root != first.root,
            None => later.message == first.message,
        };
        is_same && (&later.location, later.rule, cause(later)) == (&first.location, first.rule, cause(first))
    });
}
