//! The workspace folders, and the modules in them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_analysis::FileKind;
use foreplan_rules::Inventory;
use tower_lsp_server::ls_types::Uri;

use crate::discover::Discovered;

#[derive(Default)]
pub struct Folders {
    /// From the client's spelling to the real path.
    tops: BTreeMap<PathBuf, PathBuf>,
    /// None when the folders must be searched again.
    discovered: Option<Discovered>,
    inventory: Option<Arc<Inventory>>,
}

impl Folders {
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

    pub fn discovered(&mut self) -> &Discovered {
        self.discovered.get_or_insert_with(|| {
            let mut discovered = Discovered::default();
            self.tops.values().for_each(|top| discovered.search(top));
            discovered
                .problems
                .iter()
                .for_each(|(path, why)| tracing::warn!("cannot search {}: {why}", path.display()));
            discovered
        })
    }

    pub fn inventory(&mut self) -> Arc<Inventory> {
        let inventory = self.inventory.take().unwrap_or_else(|| Arc::new(self.discovered().inventory()));
        self.inventory.insert(inventory).clone()
    }

    pub fn needs_search(&self) -> bool {
        self.discovered.is_none()
    }

    pub fn forget(&mut self) {
        (self.discovered, self.inventory) = (None, None);
    }

    /// Takes note of a change on disk. Saving a file of a known module needs no new search.
    pub fn changed(&mut self, path: &Path) {
        let (Some(discovered), Some(parent)) = (&self.discovered, path.parent()) else { return };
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
