//! `foreplan diff`.

mod fix;
mod github;
mod groups;
mod json;
mod markdown;
mod text;
pub(super) mod wording;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, ensure};
use foreplan_diff::{Comparison, ComparisonScope, Diff};

use crate::arguments::{self, DiffFormat, FailOn};
use crate::base::Base;
use crate::download::DEFAULT_TIMEOUT;
use crate::terminal::{self, WorkingFolder, note};

pub fn run(options: &arguments::DiffArguments) -> anyhow::Result<ExitCode> {
    let here = WorkingFolder::current()?;
    if options.fix {
        fix::run(options, &here)?;
    }
    // Annotations for findings are the job of `check`.
    let has_findings = !matches!(options.output_format, DiffFormat::Github);
    let (diff, findings) = compare(options, &here, |versions| {
        let (diff, roots) = (versions.diff(), if has_findings { versions.scope.roots } else { &[] });
        let findings = versions.comparison.new_findings(roots, !diff.providers.is_empty());
        (Diff { ended_faults: versions.comparison.ended_faults(&diff.providers), ..diff }, findings)
    })?;
    terminal::print(|output| match options.output_format {
        DiffFormat::Text => text::write(&diff, &findings, &here, output),
        DiffFormat::Json => json::write(&diff, &findings, &here, output),
        DiffFormat::Markdown => markdown::write(&diff, &findings, &here, output),
        DiffFormat::Github => github::write(&diff, &here, output),
    })?;
    if !diff.with_renames.is_empty() && !options.fix {
        note(
            "Some of these resources seem to have been renamed. Run `foreplan diff --fix` to add `moved` blocks for them.",
        );
    }
    let is_certain = diff.destructions().any(|change| change.uncertainty.is_none());
    let fails = match options.fail_on {
        Some(FailOn::Destroy) => diff.destructions().next().is_some() || !diff.uncompared.is_empty(),
        Some(FailOn::CertainDestroy) => is_certain,
        None => false,
    };
    if fails && !is_certain {
        note(
            "This edit might destroy resources, but Foreplan cannot be sure. Run `terraform plan` and review the \
             result. With `--fail-on certain-destroy`, this check would succeed.",
        );
    }
    Ok(if fails { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

struct ScopedComparison<'a> {
    comparison: Comparison<'a>,
    scope: ComparisonScope<'a>,
}

impl ScopedComparison<'_> {
    fn diff(&self) -> Diff {
        Diff {
            removed_outputs: self.comparison.removed_outputs(self.scope.roots),
            ..self.comparison.of_scope(&self.scope)
        }
    }
}

fn compare<T>(
    options: &arguments::DiffArguments,
    here: &WorkingFolder,
    answer: impl FnOnce(&ScopedComparison) -> T,
) -> anyhow::Result<T> {
    let (paths, Base { layer, inventory }) = base(options)?;
    let (tops, mut discovered) = super::search(&paths)?;
    // The search skips hidden and ignored folders, but git may track a root in them.
    let searched: Vec<&PathBuf> = tops.iter().filter(|top| discovered.folders.contains(*top)).collect();
    let is_searched = |folder: &&PathBuf| searched.iter().any(|top| folder.starts_with(top));
    discovered.modules.extend(inventory.modules.iter().filter(is_searched).cloned());
    let mut checker = crate::environment::checker(super::settings(tops.clone(), &options.inputs)?);
    checker.set_inventory(Arc::new(inventory));
    checker.set_folders(&Vec::from_iter(discovered.modules));
    super::stop_on_unknown_environment(&checker, checker.folders())?;
    if options.fetch {
        let roots = Comparison::new(&checker, layer.clone()).affected_roots();
        let fetch = |version: &mut _| super::fetch::with_progress(version, Some(&roots), false, DEFAULT_TIMEOUT);
        fetch(&mut checker)?;
        fetch(&mut Comparison::new(&checker, layer.clone()).base)?;
        checker.store_mut().changed(crate::cache::modules().context(crate::cache::MISSING)?.folder());
    }
    let comparison = Comparison::new(&checker, layer);
    let roots = comparison.affected_roots();
    let problems = roots.iter().map(|root| checker.settings_problems(root)).find(|all| !all.is_empty());
    super::stop_on_bad_settings(problems.iter().flatten(), here)?;
    let versions = ScopedComparison { comparison, scope: ComparisonScope { folders: &tops, roots: &roots } };
    let answer = answer(&versions);
    // Freeing every tree one by one would only delay the exit.
    std::mem::forget(versions);
    std::mem::forget(checker);
    Ok(answer)
}

/// The paths to compare, and their base.
fn base(options: &arguments::DiffArguments) -> anyhow::Result<(Vec<PathBuf>, Base)> {
    let or_here = |paths: &[PathBuf]| if paths.is_empty() { vec![PathBuf::from(".")] } else { paths.to_vec() };
    let given: Vec<PathBuf> = options.revision.iter().map(PathBuf::from).chain(options.paths.iter().cloned()).collect();
    if let Some(base) = &options.base {
        let paths = or_here(&given);
        ensure!(paths.len() == 1, "`--base` takes at most one PATH, and cannot be used with a revision");
        let [base, folder] = [super::existing(base)?, super::existing(&paths[0])?];
        ensure!(base.is_dir() && folder.is_dir(), "with `--base`, both FOLDER and PATH must be folders");
        return Ok((paths, crate::base::of_folder(&base, &folder)?));
    }
    // As with git, the first word is a revision if it can be one.
    let as_revision =
        |revision: &str, paths: &[PathBuf]| anyhow::Ok((or_here(paths), super::in_git(revision, &or_here(paths))?));
    match &options.revision {
        Some(word) if Path::new(word).exists() => {
            as_revision(word, &options.paths).or_else(|_| as_revision("HEAD", &given))
        }
        revision => as_revision(revision.as_deref().unwrap_or("HEAD"), &options.paths),
    }
}
