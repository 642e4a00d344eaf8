//! The closing lines of `check`, on standard error.

use foreplan_rules::{Finding, Fixed, Report, Severity};

use crate::arguments::Check;
use crate::terminal::{WorkingFolder, counted, listed, note};
use crate::{fix, output};

pub fn of_fixes(outcome: &Fixed) {
    let fixes = |count: usize| if count == 1 { "1 fix".into() } else { format!("{count} fixes") };
    if !outcome.applied.is_empty() {
        note(&format!("Applied {} in {}:", fixes(outcome.applied.len()), counted(outcome.files.len(), "file")));
        outcome.applied.iter().for_each(|title| note(&format!("  {title}")));
    }
    if outcome.withheld > 0 {
        note(&format!("Withheld {} that would have caused a new finding.", fixes(outcome.withheld)));
    }
    of_limit(outcome);
}

pub fn of_limit(outcome: &Fixed) {
    if outcome.is_cut_short {
        note("More fixes are left than one run applies. Run `--fix` again.");
    }
}

pub fn of_report(report: &Report, options: &Check, problems: &[String], here: &WorkingFolder) {
    let min_severity = options.min_severity.into();
    // They are counted as they are printed.
    let mut findings: Vec<&Finding> = report.findings.iter().collect();
    if options.output_format.is_text() {
        findings = output::by_place(&findings).into_iter().map(|group| group.finding).collect();
    }
    note(&totals(&findings, report.modules, min_severity));
    for missing in report.missing_baselines.iter().filter(|_| options.baseline.is_none()) {
        note(&format!("{}: {}", output::place(&missing.location, here), missing.message));
    }
    if report.baselined > 0 {
        note(&format!("{} in the baseline, shown as hints.", counted(report.baselined, "finding")));
    }
    let with_fixes = || findings.iter().filter(|it| it.fixes.iter().any(|one| fix::is_applicable(one, true)));
    let safe = with_fixes().filter(|finding| finding.fixes.iter().any(|one| fix::is_applicable(one, false))).count();
    for (count, flags) in [(safe, "--fix"), (with_fixes().count() - safe, "--fix --unsafe-fixes")] {
        if count > 0 {
            note(&format!("{} can be fixed with `{flags}`.", counted(count, "finding")));
        }
    }
    unseen("module", "not installed (`foreplan fetch` downloads modules)", &report.blind_spots.modules);
    unseen("provider", "without a schema (see `foreplan schema add`)", &report.blind_spots.providers);
    let crashes: Vec<String> = report.blind_spots.crashes.iter().map(|root| here.relative(root)).collect();
    unseen("root", "because of a fault in Foreplan", &crashes);
    let past_limits = report.blind_spots.past_limits;
    if past_limits > 0 && min_severity > Severity::Hint {
        note(&format!("Not seen: {} past a limit (see `--min-severity hint`).", counted(past_limits, "place")));
    }
    unseen("path", "that could not be searched", problems);
}

fn totals(findings: &[&Finding], modules: usize, min_severity: Severity) -> String {
    if modules == 0 {
        return "No Terraform files were found.".into();
    }
    let list = |is_shown: bool| {
        let severities = [Severity::Error, Severity::Warning, Severity::Hint].into_iter();
        let counts = severities.filter(|severity| (*severity >= min_severity) == is_shown).filter_map(|severity| {
            let count = findings.iter().filter(|finding| finding.severity == severity).count();
            (count > 0).then(|| counted(count, severity.name()))
        });
        Some(counts.collect::<Vec<_>>().join(" and ")).filter(|list| !list.is_empty())
    };
    let found = list(true).map_or("No findings".into(), |list| format!("Found {list}"));
    let hidden = list(false).map(|list| format!(" Not shown: {list} (see `--min-severity`)."));
    format!("{found} in {}.{}", counted(modules, "module"), hidden.unwrap_or_default())
}

fn unseen<'a>(noun: &str, reason: &str, names: impl IntoIterator<Item = &'a String>) {
    let names: Vec<&str> = names.into_iter().map(String::as_str).collect();
    if !names.is_empty() {
        note(&format!("Not seen: {} {reason}: {}.", counted(names.len(), noun), listed(&names)));
    }
}
