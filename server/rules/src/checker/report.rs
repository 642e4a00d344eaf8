//! Puts the findings of several roots together.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_analysis::{FileKind, Location, Reader, SecretText, has_template_markers};
use foreplan_syntax::Span;
use foreplan_workspace::CallGraph;
use foreplan_workspace::purpose::Fragment;
use rustc_hash::FxHashSet;

use super::root_check::{Purpose, RootCheck};
use super::{Checker, Reach, allows, merge};
use crate::finding::{Finding, MissingThing, Severity};
use crate::project::{Baseline, leveled, problems};
use crate::rules::language::{
    duplicate_declaration, invalid_provider_wiring, syntax_error, undeclared_reference, unseen_module,
    unused_declaration,
};
use crate::rules::setup::{invalid_settings, unused_suppression};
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

const IN_UNUSED_FOLDER: &str = "This is only a hint because the module in this folder may be unused: it has no caller, \
    and does not look like a root module.";
const IN_ILLUSTRATION: &str = "This is only a hint because this folder looks like documentation, an example or a \
    template, which need not be a whole module.";
const IN_UNITS: &str = "This is only a hint because a Terragrunt unit generates this name, and \
    the module may be run only through Terragrunt.";
const IN_BASELINE: &str = "This is only a hint because the finding is in the baseline.";

impl Report {
    /// The mistakes in the settings that a run should stop on.
    pub fn settings_problems(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.rule == invalid_settings::RULE.id)
    }
}

/// The checks of some roots and libraries, with the graphs that they were picked from.
struct CheckResults<'a> {
    checker: &'a Checker,
    graphs: Vec<Arc<CallGraph>>,
    /// The roots come first.
    checks: Vec<Arc<RootCheck>>,
    roots: usize,
}

impl Checker {
    pub fn report(&self, reach: Reach) -> Report {
        self.report_with(&self.store().reader(), reach)
    }

    /// Like [`report`](Self::report). The reader records what the findings depend on.
    pub fn report_with(&self, reader: &Reader, reach: Reach) -> Report {
        self.results(reader, reach).report(reader)
    }

    /// The findings as a baseline records them: for each root, and with no baseline applied.
    pub fn unmerged_findings(&self) -> Vec<Finding> {
        let results = self.results(&self.store().reader(), Reach::AllFiles);
        let all = once_each(&results.checks).into_iter();
        all.filter(|(root, finding)| results.hint_reason(root, finding).is_none()).map(|(_, it)| it.clone()).collect()
    }

    /// Where the secrets are in the files that are checked. Whatever quotes those files must mask them.
    pub fn secret_text(&self) -> SecretText {
        self.results(&self.store().reader(), Reach::AllFiles).secret_text()
    }

    fn results(&self, reader: &Reader, reach: Reach) -> CheckResults<'_> {
        if let Some(plan) = &self.settings().saved_plan {
            let checks = vec![reader.query(self.root_query(&plan.folder, Purpose::Report(self.least_shown)))];
            return CheckResults { checker: self, graphs: self.graphs(reader), checks, roots: 1 };
        }
        self.advance(reach, |_| ());
        let graphs = self.graphs(reader);
        let mut checks: Vec<_> = self.root_queries(&graphs[0], reach).into_iter().map(|it| reader.query(it)).collect();
        let roots = checks.len();
        match reach {
            Reach::OpenFiles => checks.extend(self.libraries_in_open_files(&graphs)),
            _ => checks.extend(self.library_queries(&graphs, reach).into_iter().map(|query| reader.query(query))),
        }
        checks.extend(self.auxiliary_queries(reach).into_iter().map(|query| reader.query(query)));
        CheckResults { checker: self, graphs, checks, roots }
    }
}

impl CheckResults<'_> {
    fn secret_text(&self) -> SecretText {
        let mut all = SecretText::default();
        self.checks.iter().for_each(|check| all.merge(&check.secrets));
        all
    }

    /// Why a finding is only a hint, judged from the folders around its root.
    fn hint_reason(&self, root: &RootCheck, finding: &Finding) -> Option<&'static str> {
        let is_generated = || self.graphs.iter().any(|graph| graph.is_generated(finding.location.text()));
        match root {
            RootCheck { fragment: Some(kind), .. } if self.is_in_fragment(*kind, finding) => Some(match kind {
                Fragment::Unused => IN_UNUSED_FOLDER,
                Fragment::Illustration | Fragment::Snippet | Fragment::Template => IN_ILLUSTRATION,
            }),
            _ if !root.is_unit && lacks_declaration(finding) && is_generated() => Some(IN_UNITS),
            _ => None,
        }
    }

    /// Whether the mistake is in an unused folder or a documentation snippet that the user has not named or opened.
    fn is_in_fragment(&self, kind: Fragment, finding: &Finding) -> bool {
        let is_here = |file: &Path| file.parent() == Some(&finding.root);
        let (named, open) = (&self.checker.settings().workspace, self.checker.open_files());
        // A misspelled name is a mistake in a snippet too.
        let is_due_to_snippet = matches!(finding.missing, Some(MissingThing::Declaration(..)))
            || [duplicate_declaration::RULE.id, invalid_provider_wiring::RULE.id].contains(&finding.rule);
        let is_expected = match kind {
            Fragment::Unused | Fragment::Illustration => true,
            Fragment::Snippet => is_due_to_snippet,
            Fragment::Template => {
                is_due_to_snippet
                    || finding.rule == syntax_error::RULE.id && has_template_markers(&finding.location.source.text)
            }
        };
        is_expected
            && finding.outcome.is_none()
            && finding.severity > Severity::Hint
            && !finding.is_crash
            && is_here(finding.anchor().path())
            && !(named.is_empty() || named.contains(&finding.root) || open.iter().any(|file| is_here(file)))
            && self.graphs.iter().all(|graph| graph.callers_of(&finding.root).is_empty())
    }

    fn report(&self, reader: &Reader) -> Report {
        let mut report = Report { roots: self.roots, modules: self.graphs[0].modules(), ..Report::default() };
        report.findings = self.after_baselines(reader, super::unreached::without_repeats(once_each(&self.checks)));
        report.findings.extend(self.unused_suppressions());
        let mut projects = BTreeSet::new();
        for project in self.checks.iter().map(|it| &it.project).filter(|it| projects.insert(Arc::as_ptr(it))) {
            report.findings.extend(problems(project));
            report.missing_baselines.extend(project.missing_baseline.iter().map(invalid_settings::warning));
        }
        report.unchecked.extend(self.checks.iter().flat_map(|check| &check.unchecked).cloned());
        for file in self.checker.open_files().iter().filter(|file| FileKind::of(file) == FileKind::Variables) {
            report.findings.extend(syntax_error::findings(&reader.source(file), file.parent().unwrap_or(file)));
        }
        report.findings.retain(|finding| !self.is_used_through_link(reader, finding));
        merge::across_roots(&mut report.findings);
        merge::across_roots(&mut report.missing_baselines);
        let is_notice = |it: &mut Finding| it.rule == unseen_module::RULE.id && it.severity == Severity::Hint;
        report.unseen_calls = report.findings.extract_if(.., is_notice).collect();
        report.unseen_calls.retain(|it| self.checker.open_files().iter().any(|file| file == it.location.path()));
        report.findings = merge::across_places(reader, report.findings);
        report.may_need_units = self.checker.neighbours().is_none() && report.findings.iter().any(lacks_declaration);
        for finding in &mut report.findings {
            finding.fixes.retain(|fix| self.graphs.iter().all(|graph| allows(graph, fix)));
        }
        report.unchecked.sort();
        report.unchecked.dedup();
        report.baselined = report.findings.iter().filter(|finding| finding.is_baselined).count();
        report
    }

    /// Whether a declaration that one module does not use is in a file that it shares with a module that may.
    fn is_used_through_link(&self, reader: &Reader, finding: &Finding) -> bool {
        let file = finding.location.path();
        let is_read_under = |name: &PathBuf| {
            let module = name.parent().filter(|_| name != file).map(|folder| self.checker.module(folder));
            let object = module.as_ref().and_then(|_| unused_declaration::object_at(&finding.location));
            module.zip(object).is_some_and(|(module, object)| unused_declaration::is_read_in(&module, &object))
        };
        // The other modules that link to a file may be outside the folders that are checked.
        finding.rule == unused_declaration::RULE.id
            && (reader.is_link(file)
                || self.graphs.iter().any(|graph| graph.names_of(reader.store, file).iter().any(is_read_under)))
    }

    /// A baseline that is not there yet is empty, so that the first one can be written.
    fn after_baselines(&self, reader: &Reader, findings: Vec<(&RootCheck, &Finding)>) -> Vec<Finding> {
        let path_for = |root: &RootCheck| {
            // A baseline accepts a hazard, but not the apply that hits it.
            let settings = self.checker.settings();
            settings.baseline.clone().or_else(|| root.project.baseline()).filter(|_| settings.saved_plan.is_none())
        };
        let (mut baselines, mut results) = (BTreeMap::new(), Vec::new());
        for path in self.checks.iter().filter_map(|check| path_for(check)).collect::<BTreeSet<_>>() {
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
            let (hint_reason, is_baselined) = match finding.severity {
                Severity::Hint => return finding.clone(),
                _ if let Some(hint_reason) = self.hint_reason(root, finding) => (hint_reason, false),
                _ if path_for(root).is_some_and(holds) => (IN_BASELINE, true),
                _ => return finding.clone(),
            };
            Finding {
                severity: Severity::Hint,
                message: finding.message.clone().explained(hint_reason),
                is_baselined,
                ..finding.clone()
            }
        }));
        results
    }

    /// Unless all roots are checked, only the open files are sure to have had all of theirs.
    fn unused_suppressions(&self) -> Vec<Finding> {
        let all = || self.checks.iter().flat_map(|check| check.suppressions.iter().map(move |it| (check, it)));
        let used: BTreeSet<_> = all().filter(|(_, (_, is_used))| **is_used).map(|(_, (it, _))| it).collect();
        let are_all = self.roots == self.graphs[0].roots.len();
        let is_judged = |path: &Path| are_all || self.checker.open_files().iter().any(|open| open == path);
        let unused = all().filter(|(_, (it, _))| !used.contains(it) && is_judged(it.comment.path()));
        unused
            .filter_map(|(check, (it, _))| {
                leveled(&check.project, unused_suppression::finding(&it.comment, it.rule.as_deref(), &check.folder))
            })
            .collect()
    }
}

fn lacks_declaration(finding: &Finding) -> bool {
    finding.severity > Severity::Hint
        && [undeclared_reference::RULE.id, invalid_provider_wiring::RULE.id].contains(&finding.rule)
}

/// A finding about the text of a shared module is found by each root that calls it.
fn once_each(roots: &[Arc<RootCheck>]) -> Vec<(&RootCheck, &Finding)> {
    let mut seen = FxHashSet::default();
    let all = roots.iter().flat_map(|root| root.findings.iter().map(move |finding| (&**root, finding)));
    all.filter(|(_, it)| it.address.is_some() || seen.insert((&it.location, it.rule, &it.message))).collect()
}
