//! The closing lines of `check`, on standard error.

use foreplan_analysis::{Plan, SavedAction};
use foreplan_rules::{Finding, Fixed, Report, Severity};
use std::collections::BTreeSet;

use crate::arguments::CheckArguments;
use crate::terminal::{WorkingFolder, counted, note};
use crate::{fix, output};

pub fn of_fixes(outcome: &Fixed) {
    let fixes = |count: usize| if count == 1 { "1 fix".into() } else { format!("{count} fixes") };
    if !outcome.applied.is_empty() {
        note(&format!("Applied {} in {}:", fixes(outcome.applied.len()), counted(outcome.files.len(), "file")));
        outcome.applied.iter().for_each(|title| note(&format!("  {title}")));
    }
    if outcome.withheld > 0 {
        note(&format!("Skipped {} that would have caused a new finding.", fixes(outcome.withheld)));
    }
    of_limit(outcome);
}

/// Names the files in which a fix was left out because of their encoding.
pub fn of_undecoded<'a>(findings: impl Iterator<Item = &'a Finding>, here: &WorkingFolder) {
    let edits = findings.flat_map(|finding| &finding.fixes).flat_map(|fix| &fix.edits);
    let files: BTreeSet<_> = edits.filter(|edit| edit.alters_undecoded()).map(|edit| edit.location.path()).collect();
    for name in files.into_iter().map(|file| here.relative(file)) {
        note(&format!(
            "A fix in {name} was not applied, because it would change text that is not UTF-8. Save the file as UTF-8."
        ));
    }
}

pub fn of_limit(outcome: &Fixed) {
    if outcome.is_cut_short {
        note("Some fixes remain. Run `--fix` again to apply them.");
    }
}

pub fn of_report(report: &Report, auxiliary_files: usize, options: &CheckArguments, here: &WorkingFolder) {
    let scope = match (report.modules, auxiliary_files) {
        (0, 0) => None,
        (0, files) => Some(counted(files, "file")),
        (modules, _) => Some(counted(modules, "module")),
    };
    of_scope(report, scope, options, here);
}

pub fn of_plan(report: &Report, plan: &Plan, options: &CheckArguments, here: &WorkingFolder) {
    let instances = plan.root.saved_plan.iter().flat_map(|saved| &saved.instances);
    let changes = instances.filter(|it| !matches!(it.action, SavedAction::None | SavedAction::Read)).count();
    of_scope(report, Some(format!("a plan with {}", counted(changes, "change"))), options, here);
}

fn of_scope(report: &Report, scope: Option<String>, options: &CheckArguments, here: &WorkingFolder) {
    let min_severity = options.min_severity.into();
    // Findings are counted as they are printed: once for each place.
    let mut findings: Vec<&Finding> = report.findings.iter().collect();
    if options.output_format.is_text() {
        findings = output::by_place(&findings).into_iter().map(|group| group.finding).collect();
    }
    note(&scope.map_or("No Terraform files were found.".into(), |it| totals(&findings, report, &it, min_severity)));
    for missing in report.missing_baselines.iter().filter(|_| options.baseline.is_none()) {
        note(&format!("{}: {}", output::place(&missing.location, here), missing.message));
    }
    if report.baselined > 0 {
        let hints = if report.baselined == 1 { "is treated as a hint" } else { "are treated as hints" };
        note(&format!("{} in the baseline {hints}.", counted(report.baselined, "finding")));
    }
    let with_fixes = || findings.iter().filter(|it| it.fixes.iter().any(|one| fix::is_applicable(one, true)));
    let safe = with_fixes().filter(|finding| finding.fixes.iter().any(|one| fix::is_applicable(one, false))).count();
    for (count, flags) in [(safe, "--fix"), (with_fixes().count() - safe, "--fix --unsafe-fixes")] {
        if count > 0 {
            let flags = if options.plan.is_some() { format!("foreplan check {flags}") } else { flags.into() };
            note(&format!("{} can be fixed with `{flags}`.", counted(count, "finding")));
        }
    }
    of_unchecked(report, here);
}

pub fn of_earlier(count: usize) {
    if count > 0 {
        note(&format!("Not shown: {} that the earlier revision has too.", counted(count, "finding")));
    }
}

pub fn of_unchecked(report: &Report, here: &WorkingFolder) {
    output::unchecked::lines(&report.unchecked, here).iter().for_each(|line| note(line));
}

fn totals(findings: &[&Finding], report: &Report, scope: &str, min_severity: Severity) -> String {
    let list = |is_shown: bool| {
        let severities = [Severity::Error, Severity::Warning, Severity::Hint].into_iter();
        let counts = severities.filter(|severity| (*severity >= min_severity) == is_shown).filter_map(|severity| {
            let count = findings.iter().filter(|finding| finding.severity == severity).count();
            (count > 0).then(|| counted(count, severity.name()))
        });
        Some(counts.collect::<Vec<_>>().join(" and ")).filter(|list| !list.is_empty())
    };
    let unchecked = output::unchecked::count(&report.unchecked);
    let not_checked =
        format!("{} {} not checked", counted(unchecked, "part"), if unchecked == 1 { "was" } else { "were" });
    let found = match (list(true), unchecked) {
        (None, 0) => format!("No findings in {scope}."),
        (None, _) => format!("Found no problems in {scope}, but {not_checked}."),
        (Some(list), 0) => format!("Found {list} in {scope}."),
        (Some(list), _) => format!("Found {list} in {scope}. {not_checked}."),
    };
    let hidden = list(false).map(|list| format!(" Not shown: {list} (use `--min-severity hint`)."));
    found + &hidden.unwrap_or_default()
}
