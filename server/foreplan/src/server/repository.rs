//! The modules that may read an edit, when the editor has opened only a part of a repository.

use std::path::{Path, PathBuf};

use foreplan_ide::Document;
use foreplan_rules::{Checker, Proof};

use super::view::View;
use crate::base::git::Repository;
use crate::discover::Discovered;

/// The workspace, and the rest of the repository around one file.
pub struct WholeRepository<'a> {
    workspace: &'a Checker,
    /// Nothing watches the files outside the workspace, so the server's own checker must not remember them.
    fork: Option<Checker>,
    /// Sorted.
    pub folders: Vec<PathBuf>,
}

impl<'a> WholeRepository<'a> {
    pub fn around(view: &View<'a>, file: &Path) -> Self {
        let mut discovered = Discovered { modules: view.modules.iter().cloned().collect(), ..Discovered::default() };
        if let Some(top) = Repository::top_of(file) {
            if !view.folders.contains(top) {
                discovered.search(top);
            }
            discovered.search_hidden(top);
        }
        let fork = (discovered.modules.len() > view.modules.len()).then(|| view.checker.fork(Default::default()));
        WholeRepository { workspace: view.checker, fork, folders: discovered.modules.into_iter().collect() }
    }

    fn checker(&self) -> &Checker {
        self.fork.as_ref().unwrap_or(self.workspace)
    }

    pub fn document(&self, file: &Path) -> Option<Document<'_>> {
        Document::new(self.checker(), &self.folders, file)
    }

    pub fn proof(&self) -> Proof<'_> {
        Proof::new(self.checker(), self.folders.clone())
    }
}
