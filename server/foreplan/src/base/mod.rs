//! The version of the files that an edit is compared with: a git revision, or another folder.

pub mod git;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Context as _;
use foreplan_diff::Layer;
use ignore::WalkBuilder;

use crate::disk;

/// `base` as a layer over `folder`, of which it is another copy.
pub fn of_folder(base: &Path, folder: &Path) -> anyhow::Result<Layer> {
    let (old, new) = (files_under(base, folder)?, files_under(folder, base)?);
    let mut layer = Layer::default();
    for inside in old.union(&new) {
        let content = disk::read(&base.join(inside)).ok();
        // A copy that was not initialised shares the installed modules.
        let is_shared = content.is_none() && inside.iter().any(|name| name == ".terraform");
        if !is_shared && content != disk::read(&folder.join(inside)).ok() {
            layer.set(folder.join(inside), content.map(Into::into));
        }
    }
    Ok(layer)
}

/// By their paths from `top`. The `other` copy may lie inside it.
fn files_under(top: &Path, other: &Path) -> anyhow::Result<BTreeSet<PathBuf>> {
    let (other, mut files) = (other.to_owned(), BTreeSet::new());
    let is_wanted = move |path: &Path| {
        path != other && ![".git", ".terragrunt-cache", ".terraform/providers"].iter().any(|name| path.ends_with(name))
    };
    for entry in WalkBuilder::new(top).standard_filters(false).filter_entry(move |it| is_wanted(it.path())).build() {
        let entry = entry.with_context(|| format!("cannot search {}", top.display()))?;
        files.extend(entry.path().strip_prefix(top).ok().filter(|_| entry.path().is_file()).map(Path::to_owned));
    }
    Ok(files)
}
