//! Finds the folders that hold Terraform files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foreplan_analysis::{FileKind, is_tool_folder};
use foreplan_workspace::Inventory;
use ignore::WalkBuilder;

use crate::base::git::Repository;

#[derive(Debug, Default)]
pub struct Discovered {
    pub modules: BTreeSet<PathBuf>,
    pub variable_files: BTreeSet<PathBuf>,
    pub auxiliary_files: BTreeSet<PathBuf>,
    /// Every folder that was looked into.
    pub folders: BTreeSet<PathBuf>,
    /// The searched folders that are the top of a git repository.
    pub repositories: Vec<PathBuf>,
    /// The paths that could not be searched, each with the reason.
    pub problems: Vec<(PathBuf, String)>,
}

impl Discovered {
    /// Adds what is at or below `top`, skipping hidden folders, `.terraform` among them, and what git ignores.
    ///
    /// Links to folders are not followed, so none can loop. A module call still reaches through one.
    pub fn search(&mut self, top: &Path) {
        for entry in walk(top) {
            match entry {
                Ok(entry) if entry.file_type().is_some_and(|kind| kind.is_dir()) => {
                    self.repositories.extend(entry.path().join(".git").exists().then(|| entry.path().to_owned()));
                    self.folders.insert(entry.into_path());
                }
                Ok(entry) if FileKind::of(entry.path()).marks_module() => {
                    self.modules.extend(entry.path().parent().map(Path::to_owned));
                }
                Ok(entry) if FileKind::of(entry.path()) == FileKind::Variables => {
                    self.variable_files.insert(entry.into_path());
                }
                Ok(entry) if FileKind::of(entry.path()).is_auxiliary() => {
                    self.auxiliary_files.insert(entry.into_path());
                }
                Ok(_) => {}
                Err(error) => self.problems.push(path_and_reason(top, &error)),
            }
        }
    }

    /// Adds what is in the hidden folders directly below `top`, such as `.github`.
    pub fn search_hidden(&mut self, top: &Path) {
        let is_hidden = |name: &str| name.starts_with('.') && !is_tool_folder(name);
        for entry in std::fs::read_dir(top).into_iter().flatten().flatten() {
            if entry.file_name().to_str().is_some_and(is_hidden) && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                self.search(&entry.path());
            }
        }
    }

    pub fn inventory(&self) -> Inventory {
        Inventory { modules: self.modules.clone(), auxiliary_files: self.auxiliary_files.clone() }
    }

    /// Lists the files that a search finds. Links are skipped, because they may lead anywhere.
    pub fn files_under(top: &Path, problems: &mut Vec<String>) -> Vec<PathBuf> {
        let entries = walk(top).filter_map(|entry| entry.map_err(|error| problems.push(error.to_string())).ok());
        entries.filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file())).map(|it| it.into_path()).collect()
    }
}

fn path_and_reason(path: &Path, error: &ignore::Error) -> (PathBuf, String) {
    match error {
        ignore::Error::WithPath { path, err } => path_and_reason(path, err),
        ignore::Error::WithDepth { err, .. } => path_and_reason(path, err),
        _ => (path.into(), error.io_error().map_or_else(|| error.to_string(), |error| error.kind().to_string())),
    }
}

fn walk(top: &Path) -> ignore::Walk {
    // Outside a repository, as in an unpacked archive, the ignore files at and below `top` still count.
    let in_repository = Repository::top_of(top).is_some();
    let mut walk = WalkBuilder::new(top);
    walk.require_git(in_repository).parents(in_repository).filter_entry(|entry| !is_fetched(entry.path())).build()
}

/// The modules that may call those under `tops`: all of each one's repository, or else of the working folder around it.
/// `known` is what a search has found already.
pub fn neighbours(tops: &[PathBuf], here: &Path, known: &Discovered) -> Vec<PathBuf> {
    let around = |top: &PathBuf| {
        let repository = Repository::top_of(top);
        repository.or(top.starts_with(here).then_some(here)).unwrap_or(top).to_owned()
    };
    let mut discovered = Discovered { modules: known.modules.clone(), ..Discovered::default() };
    let wider: BTreeSet<PathBuf> = tops.iter().map(around).collect();
    wider.iter().filter(|top| !known.folders.contains(*top)).for_each(|top| discovered.search(top));
    wider.iter().filter(|top| top.join(".git").exists()).for_each(|top| discovered.search_hidden(top));
    discovered.modules.into_iter().collect()
}

/// Whether a tool installed the path, so that it must not be edited.
pub fn is_installed(path: &Path) -> bool {
    path.iter().any(|name| name == ".terraform" || name == ".terragrunt-cache") || is_fetched(path)
}

fn is_fetched(path: &Path) -> bool {
    crate::cache::modules().is_some_and(|cache| path.starts_with(cache.folder()))
        || path.ancestors().any(crate::environment::holds_installed_modules)
}
