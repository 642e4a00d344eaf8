//! The engine and the providers that a root runs with.

use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

use foreplan_syntax::Name;
use foreplan_value::Dialect;

use super::ProviderChoice;
use crate::{Module, Table};

/// The part of a root that the mistakes in a module's own text depend on. Many roots have the same.
#[derive(Debug, Clone, PartialEq, Hash)]
pub struct Versions {
    pub dialect: Dialect,
    pub providers: Providers,
}

/// By source. Cheap to clone.
#[derive(Debug, Clone, Default)]
pub struct Providers(pub(super) Arc<Table<Name, Arc<ProviderChoice>>>);

impl Providers {
    /// The one that a module knows by a local name.
    pub fn named(&self, module: &Module, local: &Name) -> Option<&Arc<ProviderChoice>> {
        self.get(&module.requirements.source_of(local))
    }

    /// That of the resource at an index of a module's table.
    pub fn of_resource(&self, module: &Module, index: usize) -> Option<&Arc<ProviderChoice>> {
        self.get(&module.provider_sources()[index])
    }

    /// Only those that a module names, so that the others do not affect what is cached for it.
    pub fn used_by(&self, module: &Module) -> Providers {
        let is_used = |source: &Name| {
            module.provider_sources().contains(source)
                || module.requirements.providers.values().any(|(required, _)| required == source)
                || module.providers.keys().any(|name| module.requirements.source_of(&name.local) == *source)
        };
        if self.keys().all(is_used) {
            return self.clone();
        }
        Providers(Arc::new(
            self.iter()
                .filter(|(source, _)| is_used(source))
                .map(|(source, it)| (source.clone(), it.clone()))
                .collect(),
        ))
    }

    fn fingerprints(&self) -> impl Iterator<Item = u64> {
        self.values().map(|choice| choice.fingerprint)
    }
}

impl Deref for Providers {
    type Target = Table<Name, Arc<ProviderChoice>>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl PartialEq for Providers {
    fn eq(&self, other: &Providers) -> bool {
        self.fingerprints().eq(other.fingerprints())
    }
}

impl Hash for Providers {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.fingerprints().for_each(|fingerprint| fingerprint.hash(state));
    }
}
