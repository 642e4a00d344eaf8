//! The subcommands, one in each module, and their shared helpers.

pub mod check;
pub mod contract;
pub mod diff;
pub mod eval;
pub mod explain;
pub mod fetch;
pub mod fmt;
pub mod roots;
pub mod rule;
pub mod schema;
mod with_plan;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, bail};
use foreplan_analysis::{Assignment, Location, Settings, Store, TEST_FOLDER};
use foreplan_rules::{Checker, Finding, Proof, Report, Unchecked, UncheckedReason};

use crate::arguments::Inputs;
use crate::base::Base;
use crate::base::git::Repository;
use crate::disk::Disk;
use crate::terminal::WorkingFolder;

use crate::discover::Discovered;
use foreplan_analysis::FileKind;

fn existing(path: &Path) -> anyhow::Result<PathBuf> {
    crate::disk::canonical(path).with_context(|| format!("cannot read {}", path.display()))
}

/// The folder that each argument opens, and the modules that they name.
fn search(paths: &[PathBuf]) -> anyhow::Result<(Vec<PathBuf>, Discovered)> {
    let mut discovered = Discovered::default();
    let tops = paths.iter().map(|path| add(path, &mut discovered)).collect::<anyhow::Result<_>>()?;
    Ok((tops, discovered))
}

fn add(given: &Path, discovered: &mut Discovered) -> anyhow::Result<PathBuf> {
    let real = existing(given)?;
    if real.is_dir() {
        discovered.search(&real);
        return Ok(real);
    }
    let kind = FileKind::of(given);
    let is_known = kind.is_plan_input() || kind.marks_unit() || kind.is_auxiliary();
    anyhow::ensure!(is_known, "{} is neither a folder nor a Terraform file", given.display());
    // A linked file belongs to the module that holds the link.
    let mut folder = crate::disk::in_real_folder(&std::path::absolute(given)?);
    folder.pop();
    discovered.modules.insert(folder.clone());
    let beside = [folder.clone(), folder.join(TEST_FOLDER)].into_iter().flat_map(std::fs::read_dir).flatten().flatten();
    let visible = beside.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    discovered.auxiliary_files.extend(visible.map(|entry| entry.path()).filter(|it| FileKind::of(it).is_auxiliary()));
    Ok(folder)
}

/// Adds the folders that could not be searched to what a report lists as not checked.
fn add_unsearched(report: &mut Report, discovered: &Discovered, checker: &Checker) {
    let reader = checker.store().reader();
    report.unchecked.extend(discovered.problems.iter().map(|(path, why)| Unchecked {
        location: Location { source: reader.source(path), span: Default::default() },
        root: path.clone(),
        reason: UncheckedReason::UnsearchedPath,
        message: format!(
            "The modules in this folder were not checked, because it could not be searched: {why}. Make it readable, \
             or list it in a `.ignore` file."
        ),
        has_finding: false,
        provider_to_add: None,
    }));
    report.unchecked.sort();
}

/// Leaves only the fixes that are proven to help. `folders` gives all the modules that may read what a fix edits.
fn prove(checker: &Checker, findings: &mut [Finding], folders: impl FnOnce() -> Vec<PathBuf>) {
    if findings.iter().any(|finding| !finding.fixes.is_empty()) {
        Proof::new(checker, folders()).retain_proven_fixes(findings);
    }
}

fn settings(workspace: Vec<PathBuf>, inputs: &Inputs) -> anyhow::Result<Settings> {
    let mut settings = crate::environment::settings(workspace);
    settings.working_folders = vec![WorkingFolder::current()?.0];
    settings.only_environment = inputs.environment.clone();
    settings.workspace_name = inputs.workspace.clone().or(settings.workspace_name);
    for assignment in &inputs.variables.0 {
        settings.assignments.push(match assignment {
            Assignment::File(path) => Assignment::File(variables_file(path)?),
            Assignment::Variable { .. } => assignment.clone(),
        });
    }
    Ok(settings)
}

fn stop_on_bad_settings<'a>(problems: impl Iterator<Item = &'a Finding>, here: &WorkingFolder) -> anyhow::Result<()> {
    let mut lines: Vec<String> =
        problems.map(|it| format!("{}: {}", crate::output::place(&it.location, here), it.message)).collect();
    let Some(last) = lines.pop() else { return Ok(()) };
    lines.iter().for_each(|line| crate::terminal::note(&format!("error: {line}")));
    bail!(last)
}

/// A misspelled `--environment` would skip every root, and so pass.
fn stop_on_unknown_environment(checker: &Checker, roots: &[PathBuf]) -> anyhow::Result<()> {
    let Some(name) = &checker.settings().only_environment else { return Ok(()) };
    let is_found = roots.iter().any(|root| checker.environments(root).iter().any(|it| it.is_called(name)));
    anyhow::ensure!(
        is_found,
        "no root module has the environment `{name}`. Run `foreplan roots` to list the environments"
    );
    Ok(())
}

/// Validates a variable file. A bad file stops the run, because results without the requested inputs would mislead.
fn variables_file(given: &Path) -> anyhow::Result<PathBuf> {
    existing(given)?;
    let path = crate::disk::in_real_folder(&std::path::absolute(given)?);
    let source = Store::new(Arc::new(Disk)).reader().source(&path);
    if let Some(error) = source.tree.errors.first() {
        let at = source.position(error.span.start);
        bail!("{}:{}:{}: {}", given.display(), at.line, at.column, error.message);
    }
    Ok(path)
}

/// Reads the revision from the repository of each path.
fn in_git(revision: &str, paths: &[PathBuf]) -> anyhow::Result<Base> {
    let paths = paths.iter().map(|path| existing(path)).collect::<anyhow::Result<Vec<PathBuf>>>()?;
    let tops: BTreeSet<&Path> = paths.iter().map(|path| Repository::top_of(path).unwrap_or(path)).collect();
    let mut base = Base::default();
    // They are sorted, so a nested repository comes after the one that contains it.
    for top in tops {
        let repository = Repository::around(top)?;
        base.replace_under(top, repository.base(&repository.commit(revision)?)?);
    }
    Ok(base)
}
