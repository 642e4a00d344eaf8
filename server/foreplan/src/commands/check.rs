//! `foreplan check`.

mod summary;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use foreplan_analysis::FileKind;
use foreplan_rules::{Finding, Severity};

use crate::arguments::Check;
use crate::discover::Discovered;
use crate::terminal::{self, WorkingFolder};
use crate::workspace::Workspace;
use crate::{fix, output};

pub fn run(options: &Check) -> anyhow::Result<ExitCode> {
    let here = WorkingFolder::current()?;
    let mut discovered = Discovered::default();
    let tops = options.paths.iter().map(|path| add(path, &mut discovered)).collect::<anyhow::Result<_>>()?;
    let modules: Vec<PathBuf> = discovered.modules.into_iter().collect();
    let mut workspace = Workspace::new(super::settings(tops, &options.variables)?);

    let min_severity = options.min_severity.into();
    let mut report = workspace.checker.check(&modules);
    workspace.prove(&mut report, min_severity);
    if options.fix {
        let policy = fix::Policy { min_severity, allows_unsafe: options.unsafe_fixes };
        summary::of_fixes(&fix::all(&mut workspace, &modules, &mut report, policy)?);
    }

    let shown: Vec<&Finding> = report.findings.iter().filter(|finding| finding.severity >= min_severity).collect();
    terminal::print(|stream| output::write(options.output_format, &shown, &here, stream))?;
    summary::of_report(&report, min_severity, &discovered.problems);
    let fails = report.findings.iter().any(|finding| finding.severity >= Severity::Warning);
    // Freeing every tree one by one would only delay the exit.
    std::mem::forget((workspace, report));
    Ok(if fails { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// Adds the modules that one argument names, and gives the folder that it opens.
fn add(given: &Path, discovered: &mut Discovered) -> anyhow::Result<PathBuf> {
    let real = super::existing(given)?;
    if real.is_dir() {
        discovered.search(&real);
        return Ok(real);
    }
    anyhow::ensure!(FileKind::of(given).is_some(), "{} is neither a folder nor a Terraform file", given.display());
    // A linked file belongs to the module that holds the link.
    let mut folder = crate::disk::in_real_folder(&std::path::absolute(given)?);
    folder.pop();
    discovered.modules.insert(folder.clone());
    Ok(folder)
}
