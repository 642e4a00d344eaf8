//! `foreplan diff`.

mod fix;
mod github;
mod json;
mod markdown;
mod text;
mod wording;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::ensure;
use foreplan_analysis::FileKind;
use foreplan_diff::{Comparison, Diff, Layer};

use crate::arguments::{self, DiffFormat};
use crate::base::git::Repository;
use crate::disk::Disk;
use crate::terminal::{self, WorkingFolder, note};
use crate::workspace::Workspace;

pub fn run(options: &arguments::Diff) -> anyhow::Result<ExitCode> {
    let here = WorkingFolder::current()?;
    if options.fix {
        fix::run(options, &here)?;
    }
    let diff = compare(options, &here, |versions| versions.diff())?;
    terminal::print(|output| match options.output_format {
        DiffFormat::Text => text::write(&diff, &here, output),
        DiffFormat::Json => json::write(&diff, &here, output),
        DiffFormat::Markdown => markdown::write(&diff, &here, output),
        DiffFormat::Github => github::write(&diff, &here, output),
    })?;
    if !diff.with_renames.is_empty() && !options.fix {
        note("Some of what is destroyed looks renamed. `--fix` writes the `moved` blocks, if they keep it.");
    }
    let fails = options.fail_on.is_some() && diff.destructions().next().is_some();
    Ok(if fails { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

struct Versions<'a> {
    comparison: Comparison<'a>,
    roots: Vec<PathBuf>,
    /// The roots that only the base has.
    gone: Vec<PathBuf>,
}

impl Versions<'_> {
    fn diff(&self) -> Diff {
        let gone = self
            .gone
            .iter()
            .map(|it| Diff::unseen(it, "This root is gone. What it manages stays, unless it is destroyed first."));
        Diff::merged(self.comparison.of_roots(&self.roots, || false).into_iter().chain(gone).collect())
    }
}

fn compare<T>(
    options: &arguments::Diff,
    here: &WorkingFolder,
    answer: impl FnOnce(&Versions) -> T,
) -> anyhow::Result<T> {
    let (paths, mut layer) = base(options)?;
    let (tops, discovered) = super::search(&paths)?;
    let mut workspace = Workspace::over(Disk::default(), super::settings(tops.clone(), &options.variables)?);
    layer.drop_unchanged(&workspace.checker);
    let edited: Vec<PathBuf> = layer.paths().map(Path::to_owned).collect();
    let (modules, used) = crate::reach::Outlines::of(discovered.modules.clone()).reached_by(&edited);
    let used: Option<Vec<&Path>> = used.as_ref().map(|used| used.iter().map(PathBuf::as_path).collect());
    let roots = workspace.checker.roots(&modules, used.as_deref());
    let problems = roots.iter().map(|root| workspace.checker.settings_problems(root)).find(|all| !all.is_empty());
    super::stop_on_bad_settings(problems.iter().flatten(), here)?;
    if options.fetch {
        super::fetch::with_progress(&mut workspace.checker, &roots, false, crate::download::USUAL_TIMEOUT)?;
    }
    let mut comparison = Comparison::new(&workspace.checker, layer);
    if options.fetch {
        super::fetch::with_progress(&mut comparison.base, &roots, false, crate::download::USUAL_TIMEOUT)?;
    }
    let folders =
        edited.iter().filter(|file| FileKind::of(file) == Some(FileKind::Configuration)).filter_map(|it| it.parent());
    let is_gone = |folder: &&Path| {
        tops.iter().any(|top| folder.starts_with(top))
            && workspace.checker.module(folder).sources.is_empty()
            && comparison.base.is_applied(&comparison.base.root(folder))
    };
    let gone = folders.filter(is_gone).map(Path::to_owned).collect();
    Ok(answer(&Versions { comparison, roots, gone }))
}

/// The paths to compare, and the base as a layer over them.
fn base(options: &arguments::Diff) -> anyhow::Result<(Vec<PathBuf>, Layer)> {
    let or_here = |paths: &[PathBuf]| if paths.is_empty() { vec![PathBuf::from(".")] } else { paths.to_vec() };
    let given: Vec<PathBuf> = options.revision.iter().map(PathBuf::from).chain(options.paths.iter().cloned()).collect();
    if let Some(base) = &options.base {
        let paths = or_here(&given);
        ensure!(paths.len() == 1, "`--base` is another copy of one folder, and takes no revision");
        let [base, folder] = [super::existing(base)?, super::existing(&paths[0])?];
        ensure!(base.is_dir() && folder.is_dir(), "`--base` compares two folders");
        return Ok((paths, crate::base::of_folder(&base, &folder)?));
    }
    // As with git, the first word is a revision if it can be one.
    let in_repository = |paths: &[PathBuf]| Repository::around(&super::existing(&or_here(paths)[0])?);
    let as_revision = |revision: &str, paths: &[PathBuf]| {
        let repository = in_repository(paths)?;
        let layer = repository.layer(&repository.commit(revision)?)?;
        anyhow::Ok((or_here(paths), layer))
    };
    match &options.revision {
        Some(word) if Path::new(word).exists() => {
            as_revision(word, &options.paths).or_else(|_| as_revision("HEAD", &given))
        }
        revision => as_revision(revision.as_deref().unwrap_or("HEAD"), &options.paths),
    }
}
