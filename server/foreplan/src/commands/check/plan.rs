//! `foreplan check --plan`.

use std::path::Path;
use std::process::ExitCode;

use foreplan_rules::{Reach, Severity};

use crate::arguments::CheckArguments;
use crate::commands::{prove, search, with_plan};
use crate::terminal::WorkingFolder;

pub fn run(file: &Path, options: &CheckArguments, here: &WorkingFolder) -> anyhow::Result<ExitCode> {
    let (mut checker, plan) = with_plan::load(file, &options.paths, &options.inputs, here)?;
    let min_severity: Severity = options.min_severity.into();
    checker.set_least_shown(min_severity);
    let mut report = checker.report(Reach::AllFiles);
    report.findings.iter_mut().filter(|it| it.severity < min_severity).for_each(|it| it.fixes.clear());
    prove(&checker, &mut report.findings, || {
        let found = search(&options.paths).unwrap_or_default();
        crate::discover::neighbours(&found.0, &here.0, &found.1)
    });
    super::print(&report, &checker, options, here)?;
    super::summary::of_plan(&report, &plan, options, here);
    std::mem::forget(plan);
    Ok(super::finish(checker, report))
}
