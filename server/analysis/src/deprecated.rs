//! The names of earlier releases.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use foreplan_syntax::Name;

use crate::{ProviderChoice, ResourceName, ResourceType, Store};

#[deprecated = "use `path_clean::clean`"]
pub fn normalize(path: &Path) -> PathBuf {
    path_clean::clean(path).components().filter(|part| *part != Component::CurDir).collect()
}

#[deprecated = "renamed to `relative_path`"]
pub fn relative(from: &Path, to: &Path) -> Name {
    crate::relative_path(from, to)
}

impl Store {
    #[deprecated = "use `ProviderChoice::resource_type`"]
    pub fn resource_type(&self, provider: &ProviderChoice, name: &ResourceName) -> Option<Arc<ResourceType>> {
        provider.resource_type(name)
    }
}
