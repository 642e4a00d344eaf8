//! The user's cache folder, which holds added schemas, fetched modules and the pages that editors link to.

use std::path::PathBuf;
use std::sync::LazyLock;

use foreplan_analysis::ModuleCache;

pub const MISSING: &str = "cannot find a cache folder; set FOREPLAN_CACHE_DIR";

/// The cache folder, with links resolved as they are for module paths.
static FOLDER: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    let chosen = std::env::var_os("FOREPLAN_CACHE_DIR").filter(|folder| !folder.is_empty()).map(PathBuf::from);
    let folder = chosen.or_else(|| Some(dirs::cache_dir()?.join("foreplan")))?;
    Some(crate::disk::real_path(&path_clean::clean(std::path::absolute(folder).ok()?)))
});

pub fn schemas() -> Option<PathBuf> {
    FOLDER.as_ref().map(|folder| folder.join("schemas"))
}

/// The cache folder itself. Provider binaries are kept in a subfolder of it.
pub fn folder() -> Option<PathBuf> {
    FOLDER.clone()
}

pub fn rule_pages() -> Option<PathBuf> {
    FOLDER.as_ref().map(|folder| folder.join("rules"))
}

pub fn modules() -> Option<&'static ModuleCache> {
    static MODULES: LazyLock<Option<ModuleCache>> = LazyLock::new(|| FOLDER.as_deref().map(ModuleCache::under));
    MODULES.as_ref()
}
