//! `foreplan check`.

mod baseline;
mod plan;
mod progress;
mod provider_version;
mod summary;

use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;

use foreplan_rules::{Checker, Finding, Fix, Fixed, Reach, Report, Severity};
use foreplan_workspace::Inventory;

use crate::arguments::CheckArguments;
use crate::discover;
use crate::terminal::{self, WorkingFolder};
use crate::{fix, output};

pub fn run(options: &CheckArguments) -> anyhow::Result<ExitCode> {
    let here = WorkingFolder::current()?;
    if let Some(file) = &options.plan {
        return plan::run(file, options, &here);
    }
    let (tops, discovered) = super::search(&options.paths)?;
    let base = options.since.as_deref().map(|revision| super::in_git(revision, &options.paths)).transpose()?;
    let modules: Vec<PathBuf> = discovered.modules.iter().cloned().collect();
    let mut settings = super::settings(tops.clone(), &options.inputs)?;
    settings.baseline = options.baseline.as_deref().map(super::existing).transpose()?;
    settings.provider_versions =
        options.provider_version.iter().map(|it| provider_version::parse(it)).collect::<anyhow::Result<_>>()?;
    let is_fixing = options.fix || options.diff;
    let mut checker = crate::environment::checker(settings);
    checker.set_folders(&modules);
    if options.fetch {
        super::fetch::with_progress(&mut checker, None, false, crate::download::DEFAULT_TIMEOUT)?;
    }
    super::stop_on_unknown_environment(&checker, &modules)?;
    if is_fixing {
        checker.set_neighbours(&discover::neighbours(&tops, &here.0, &discovered));
    }

    let auxiliary_files = discovered.auxiliary_files.clone();
    checker.set_inventory(Inventory { auxiliary_files, ..Inventory::default() }.into());
    let min_severity = options.min_severity.into();
    checker.set_least_shown(min_severity);
    progress::advance(&checker);
    let mut report = checker.report(Reach::AllFiles);
    if report.may_need_units {
        let mut units = discover::neighbours(&tops, &here.0, &discovered);
        units.retain(|folder| {
            modules.binary_search(folder).is_err()
                && foreplan_analysis::UNIT_FILES.iter().any(|name| folder.join(name).exists())
        });
        if !units.is_empty() {
            checker.set_neighbours(&units);
            report = checker.report(Reach::AllFiles);
        }
    }
    super::stop_on_bad_settings(report.settings_problems(), &here)?;
    if is_fixing {
        let is_wanted = |finding: &Finding, fix: &Fix| {
            finding.severity >= min_severity && fix::is_applicable(fix, options.unsafe_fixes)
        };
        let outcome = checker.fix(&mut report, is_wanted);
        summary::of_undecoded(report.findings.iter().filter(|finding| finding.severity >= min_severity), &here);
        if options.diff {
            super::add_unsearched(&mut report, &discovered, &checker);
            return show_diff(&outcome, &report, &here);
        }
        fix::write(&outcome)?;
        summary::of_fixes(&outcome);
    }
    super::add_unsearched(&mut report, &discovered, &checker);
    if let Some(path) = &options.write_baseline {
        baseline::write(path, &checker, &tops)?;
        summary::of_unchecked(&report, &here);
        return Ok(ExitCode::SUCCESS);
    }

    let earlier =
        base.map(|base| checker.remove_shared_findings(&mut report, &checker.fork(base.layer))).unwrap_or_default();
    report.findings.iter_mut().filter(|it| it.severity < min_severity).for_each(|it| it.fixes.clear());
    super::prove(&checker, &mut report.findings, || discover::neighbours(&tops, &here.0, &discovered));
    print(&report, &checker, options, &here)?;
    summary::of_report(&report, discovered.auxiliary_files.len(), options, &here);
    summary::of_earlier(earlier);
    Ok(finish(checker, report))
}

fn print(report: &Report, checker: &Checker, options: &CheckArguments, here: &WorkingFolder) -> anyhow::Result<()> {
    let shown: Vec<&Finding> = report.findings.iter().filter(|it| it.severity >= options.min_severity.into()).collect();
    let results = output::Results { findings: &shown, unchecked: &report.unchecked, secrets: &checker.secret_text() };
    terminal::print(|stream| output::write(options.output_format, &results, here, stream))
}

fn finish(checker: Checker, report: Report) -> ExitCode {
    let fails = report.findings.iter().any(|finding| finding.severity >= Severity::Warning);
    // Freeing every tree one by one would only delay the exit.
    std::mem::forget((checker, report));
    if fails { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}

fn show_diff(outcome: &Fixed, report: &Report, here: &WorkingFolder) -> anyhow::Result<ExitCode> {
    let is_terminal = std::io::stdout().is_terminal();
    let files = fix::bytes(outcome)?;
    terminal::print_exactly(|output| {
        files
            .iter()
            .try_for_each(|(path, bytes)| fix::diff::write_file(&here.relative(path), bytes, output, is_terminal))
    })?;
    terminal::note(&format!("Would change {}.", terminal::counted(outcome.files.len(), "file")));
    summary::of_limit(outcome);
    summary::of_unchecked(report, here);
    Ok(if outcome.files.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
