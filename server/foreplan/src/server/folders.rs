//! The workspace folders, and the modules in them.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_analysis::FileKind;
use foreplan_workspace::Inventory;
use tower_lsp_server::ls_types::Uri;

use crate::discover::Discovered;

/// Cheap to clone.
#[derive(Clone, Default)]
pub struct WorkspaceFolders {
    /// From the client's spelling to the real path.
    tops: BTreeMap<PathBuf, PathBuf>,
    discovered: Arc<Discovered>,
    inventory: Arc<Inventory>,
    /// The sorted [`Discovered::modules`].
    modules: Arc<[PathBuf]>,
    is_searched: bool,
}

impl WorkspaceFolders {
    pub fn change(&mut self, added: &[Uri], removed: &[Uri]) {
        for path in removed.iter().filter_map(super::uri::to_spelled_path) {
            self.tops.remove(&path);
        }
        let added = added.iter().filter_map(super::uri::to_spelled_path);
        self.tops.extend(added.map(|path| (path.clone(), crate::disk::real_path(&path))));
        self.forget();
    }

    pub fn tops(&self) -> impl Iterator<Item = &PathBuf> {
        self.tops.values()
    }

    pub fn contains(&self, path: &Path) -> bool {
        self.tops().any(|top| path.starts_with(top))
    }

    /// The path as the client would write it, which differs if it opened a folder through a link.
    pub fn spelling(&self, real: &Path) -> PathBuf {
        let spelled = self.tops.iter().find_map(|(spelled, top)| Some(spelled.join(real.strip_prefix(top).ok()?)));
        spelled.unwrap_or_else(|| real.to_owned())
    }

    /// Searches the folders if something may have changed since the last search, and says whether it did.
    pub fn search(&mut self) -> bool {
        if std::mem::replace(&mut self.is_searched, true) {
            return false;
        }
        let mut discovered = Discovered::default();
        self.tops.values().for_each(|top| discovered.search(top));
        discovered.problems.iter().for_each(|(path, why)| tracing::warn!("cannot search {}: {why}", path.display()));
        self.modules = discovered.modules.iter().cloned().collect();
        (self.inventory, self.discovered) = (Arc::new(discovered.inventory()), Arc::new(discovered));
        true
    }

    pub fn discovered(&self) -> &Discovered {
        &self.discovered
    }

    pub fn inventory(&self) -> Arc<Inventory> {
        self.inventory.clone()
    }

    /// The modules that the search found, and these. Sorted.
    pub fn modules_with<'a>(&self, others: impl Iterator<Item = &'a Path>) -> Cow<'_, [PathBuf]> {
        let mut modules = Cow::Borrowed(&*self.modules);
        for folder in others {
            if let Err(index) = modules.binary_search_by(|known| known.as_path().cmp(folder)) {
                modules.to_mut().insert(index, folder.into());
            }
        }
        modules
    }

    pub fn forget(&mut self) {
        self.is_searched = false;
    }

    /// Records a change on disk. Saving a file of a known module needs no new search.
    pub fn changed(&mut self, path: &Path) {
        let (discovered, Some(parent)) = (&self.discovered, path.parent()) else { return };
        let is_in_searched_folder = discovered.folders.contains(parent);
        let affects_search = match FileKind::of(path).marks_module() {
            true => !discovered.modules.contains(parent) || !path.exists(),
            false if FileKind::of(path).is_plan_input() => discovered.variable_files.contains(path) != path.exists(),
            false if FileKind::of(path).is_auxiliary() => discovered.auxiliary_files.contains(path) != path.exists(),
            false => path.ends_with(".gitignore") || path.ends_with(".ignore") || path.is_dir(),
        };
        if discovered.folders.contains(path) || (is_in_searched_folder && affects_search) {
            self.forget();
        }
    }
}
