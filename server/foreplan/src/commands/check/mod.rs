//! `foreplan check`.

mod baseline;
mod progress;
mod summary;

use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;

use foreplan_rules::{Finding, Fix, Fixed, Inventory, Report, Severity};

use crate::arguments::Check;
use crate::discover;
use crate::disk::Disk;
use crate::terminal::{self, WorkingFolder};
use crate::workspace::Workspace;
use crate::{fix, output};

pub fn run(options: &Check) -> anyhow::Result<ExitCode> {
    let here = WorkingFolder::current()?;
    let (tops, discovered) = super::search(&options.paths)?;
    let modules: Vec<PathBuf> = discovered.modules.iter().cloned().collect();
    let mut settings = super::settings(tops.clone(), &options.variables)?;
    settings.baseline = options.baseline.as_deref().map(super::existing).transpose()?;
    let is_fixing = options.fix || options.diff;
    let mut workspace = Workspace::over(if is_fixing { Disk::for_fixing() } else { Disk::default() }, settings);
    if options.fetch {
        super::fetch::with_progress(&mut workspace.checker, &modules, false, crate::download::USUAL_TIMEOUT)?;
    }
    if is_fixing {
        workspace.checker.set_neighbours(&discover::neighbours(&tops, &here.0, &discovered));
    }

    let auxiliary_files = discovered.auxiliary_files.clone();
    workspace.checker.set_inventory(Inventory { auxiliary_files, ..Inventory::default() }.into());
    let min_severity = options.min_severity.into();
    workspace.checker.set_least_shown(min_severity);
    progress::advance(&mut workspace.checker, &modules);
    let mut report = workspace.checker.check(&modules);
    if report.may_need_units {
        let mut units = discover::neighbours(&tops, &here.0, &discovered);
        units.retain(|folder| {
            modules.binary_search(folder).is_err()
                && foreplan_analysis::UNIT_FILES.iter().any(|name| folder.join(name).exists())
        });
        if !units.is_empty() {
            workspace.checker.set_neighbours(&units);
            report = workspace.checker.check(&modules);
        }
    }
    super::stop_on_bad_settings(report.settings_problems(), &here)?;
    if is_fixing {
        let is_wanted = |finding: &Finding, fix: &Fix| {
            finding.severity >= min_severity && fix::is_applicable(fix, options.unsafe_fixes)
        };
        let outcome = workspace.checker.fix(&modules, &mut report, is_wanted);
        if options.diff {
            super::add_unsearched(&mut report, &discovered, &workspace.checker);
            return show_diff(&outcome, &report, &here);
        }
        fix::write(&outcome)?;
        summary::of_fixes(&outcome);
    }
    super::add_unsearched(&mut report, &discovered, &workspace.checker);
    if let Some(path) = &options.write_baseline {
        baseline::write(path, &workspace.checker, &tops)?;
        summary::of_unchecked(&report, &here);
        return Ok(ExitCode::SUCCESS);
    }

    workspace.prove(&mut report, min_severity, || discover::neighbours(&tops, &here.0, &discovered));
    let shown: Vec<&Finding> = report.findings.iter().filter(|finding| finding.severity >= min_severity).collect();
    let results =
        output::Results { findings: &shown, unchecked: &report.unchecked, secrets: &workspace.checker.secret_text() };
    terminal::print(|stream| output::write(options.output_format, &results, &here, stream))?;
    summary::of_report(&report, discovered.auxiliary_files.len(), options, &here);
    let fails = report.findings.iter().any(|finding| finding.severity >= Severity::Warning);
    // Freeing every tree one by one would only delay the exit.
    std::mem::forget((workspace, report));
    Ok(if fails { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn show_diff(outcome: &Fixed, report: &Report, here: &WorkingFolder) -> anyhow::Result<ExitCode> {
    let is_terminal = std::io::stdout().is_terminal();
    terminal::print_exactly(|output| fix::diff::write(outcome, here, output, is_terminal))?;
    terminal::note(&format!("Would change {}.", terminal::counted(outcome.files.len(), "file")));
    summary::of_limit(outcome);
    summary::of_unchecked(report, here);
    Ok(if outcome.files.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
