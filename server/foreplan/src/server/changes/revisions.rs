//! Watches for commits, checkouts and fetches, which change the commit that the base revision names.
//!
//! The server always does this itself. A client does not see git's folder from a subfolder or a linked worktree.

use std::path::Path;
use std::sync::mpsc::Sender;

use notify::{RecommendedWatcher, RecursiveMode, Watcher as _};

use crate::base::git::Repository;
use crate::server::event::ServerEvent;
use crate::server::watcher;

/// The folders in which git stores branches and tags, one for each storage format.
const REF_FOLDERS: [&str; 2] = ["refs", "reftable"];

/// The other files that decide what a revision names.
const REF_FILES: [&str; 3] = ["HEAD", "packed-refs", "shallow"];

pub struct RevisionWatcher(Option<RecommendedWatcher>);

impl RevisionWatcher {
    pub fn new(events: Sender<ServerEvent>) -> Self {
        RevisionWatcher(watcher::start(events, |mut paths| {
            paths.retain(|path| holds_refs(path));
            (!paths.is_empty()).then_some(ServerEvent::Revisions(paths))
        }))
    }

    pub fn watch(&mut self, repository: &Repository) {
        let Some(inner) = &mut self.0 else { return };
        for folder in repository.git_folders() {
            let refs = REF_FOLDERS.map(|name| (folder.join(name), RecursiveMode::Recursive));
            let all = refs.into_iter().chain([(folder.clone(), RecursiveMode::NonRecursive)]);
            for (folder, mode) in all.filter(|(folder, _)| folder.is_dir()) {
                if let Err(error) = inner.watch(&folder, mode) {
                    tracing::warn!("changes in {} will be missed: {error}", folder.display());
                }
            }
        }
    }
}

fn holds_refs(path: &Path) -> bool {
    let is_in_ref_folder = path.iter().any(|part| REF_FOLDERS.iter().any(|name| part == *name));
    let is_lock = path.extension().is_some_and(|extension| extension == "lock");
    !is_lock && (is_in_ref_folder || REF_FILES.iter().any(|name| path.ends_with(name)))
}
