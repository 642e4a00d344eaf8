//! The version of the files that an edit is compared with: a git revision, or another folder.

pub mod git;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Context as _;
use foreplan_analysis::{Layer, Version};
use foreplan_workspace::Inventory;
use ignore::WalkBuilder;

use crate::discover::is_installed;
use crate::disk;

#[derive(Clone, Default)]
pub struct Base {
    /// The base's version of each file that may differ.
    pub layer: Layer,
    /// The files of both versions, including tracked files in hidden or ignored folders.
    pub inventory: Inventory,
}

impl Base {
    fn add(&mut self, path: PathBuf, version: Version) {
        self.add_unchanged(&path);
        self.layer.set_version(path, version);
    }

    fn add_unchanged(&mut self, path: &Path) {
        if !is_installed(path) {
            self.inventory.add(path);
        }
    }

    /// Replaces everything under a folder with the content of another base.
    pub fn replace_under(&mut self, folder: &Path, other: Base) {
        self.layer.replace_under(folder, other.layer);
        self.inventory.modules.extend(other.inventory.modules);
    }
}

/// Uses the folder `copy` as the base of `folder`.
pub fn of_folder(copy: &Path, folder: &Path) -> anyhow::Result<Base> {
    let (old, new) = (files_under(copy, folder)?, files_under(folder, copy)?);
    // A link to a file counts as that file, which may be outside the copy.
    let version = |path: &Path| match disk::read(path) {
        Ok(content) => Version::File(content.into()),
        Err(_) if let Ok(target) = path.read_link() => Version::Link(target),
        Err(error) if path.is_file() => {
            Version::UnavailableFile(format!("{} cannot be read: {error}.", path.display()))
        }
        Err(_) => Version::Absent,
    };
    let is_behind_link =
        |inside: &Path, links: &BTreeSet<PathBuf>| inside.ancestors().skip(1).any(|it| links.contains(it));
    let mut base = Base::default();
    for inside in old.union(&new) {
        let [before, after] = [(copy, &old), (folder, &new)].map(|(top, files)| {
            if is_behind_link(inside, files) { Version::Absent } else { version(&top.join(inside)) }
        });
        // A copy that was not initialised shares the installed modules.
        let is_shared = before == Version::Absent && inside.iter().any(|name| name == ".terraform");
        let is_unreadable = matches!((&before, &after), (Version::UnavailableFile(_), Version::UnavailableFile(_)));
        let size = |top: &Path| top.join(inside).metadata().map(|metadata| metadata.len()).ok();
        match is_shared || before == after || is_unreadable && size(copy) == size(folder) {
            true => base.add_unchanged(&folder.join(inside)),
            false => base.add(folder.join(inside), before),
        }
    }
    Ok(base)
}

/// Lists the files and links by their paths from `top`, skipping the `other` copy if it is inside.
fn files_under(top: &Path, other: &Path) -> anyhow::Result<BTreeSet<PathBuf>> {
    let (other, mut files) = (other.to_owned(), BTreeSet::new());
    let is_wanted = move |path: &Path| {
        path != other && ![".git", ".terragrunt-cache", ".terraform/providers"].iter().any(|name| path.ends_with(name))
    };
    for entry in WalkBuilder::new(top).standard_filters(false).filter_entry(move |it| is_wanted(it.path())).build() {
        let entry = entry.with_context(|| format!("cannot search {}", top.display()))?;
        let is_listed = entry.path_is_symlink() || entry.path().is_file();
        files.extend(entry.path().strip_prefix(top).ok().filter(|_| is_listed).map(Path::to_owned));
    }
    Ok(files)
}
