//! The schema of each resource type in the version in use, with the facts of the nearest version that was probed.

use std::sync::Arc;

use foreplan_schemas::quirks::{self, Mechanism, Quirk};
use foreplan_schemas::{Block, Mode, Provider, Replaces, Sdk};
use foreplan_syntax::Name;

use super::shared_table::SharedTable;
use super::{ProviderChoice, Releases, Shape};
use crate::ResourceName;

/// A resource type's schema, probed facts and quirks.
#[derive(Debug)]
pub struct ResourceType {
    pub shape: Shape,
    pub sdk: Sdk,
    /// Whether its facts were probed on the added schema's version, and not on the nearest bundled one.
    pub(super) has_own_facts: bool,
    /// For any version of the provider.
    pub quirks: Vec<&'static Quirk>,
}

/// Where a schema comes from, by addresses of what lives as long as the process.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum SchemaOrigin {
    Probed,
    Added(usize),
    Releases([usize; 2]),
    /// Most releases leave a type as it was, and then they share it.
    Digests([Option<u64>; 2]),
}

/// With the address of the probed schema, and whether its facts are trusted.
type TypeKey = (SchemaOrigin, usize, bool, Mode, Name);

static TYPES: SharedTable<TypeKey, Option<Arc<ResourceType>>> = SharedTable::new();
static CONFIGURATIONS: SharedTable<(SchemaOrigin, usize), Arc<ResourceType>> = SharedTable::new();

fn address(provider: &Provider) -> usize {
    std::ptr::from_ref(provider).addr()
}

impl ProviderChoice {
    /// None if no available schema has the type.
    pub fn resource_type(&self, name: &ResourceName) -> Option<Arc<ResourceType>> {
        self.type_in(self.releases, name).or_else(|| self.made_from(SchemaOrigin::Probed, name, || None))
    }

    /// The type in the version that `init` would install, which [`Self::installed`] stands for. None if that lacks it.
    pub fn installed_type(&self, name: &ResourceName) -> Option<Arc<ResourceType>> {
        self.type_in(self.installed, name)
    }

    /// The names of all the types that [`Self::installed_type`] finds. A name may occur twice.
    pub fn installed_type_names(&self, mode: Mode) -> Vec<&'static str> {
        match (self.origin(self.installed), self.installed) {
            (SchemaOrigin::Releases(_), Some(releases)) => {
                releases.each().flat_map(|release| releases.history.names(mode, release)).collect()
            }
            _ => self.added.or(self.schema).into_iter().flat_map(|schema| schema.names(mode)).collect(),
        }
    }

    /// The schema of the `provider` block, in the version that `init` would install.
    pub fn installed_configuration(&self) -> Option<Arc<ResourceType>> {
        let schema = self.schema?;
        let origin = self.origin(self.installed);
        Some(CONFIGURATIONS.get_or_make((origin, address(schema)), || {
            let block = match (origin, self.installed) {
                (SchemaOrigin::Releases(_), Some(releases)) => Box::leak(Box::new(releases.configuration())),
                _ => self.added.unwrap_or(schema).configuration(),
            };
            Arc::new(ResourceType {
                shape: Shape::of(block, false),
                sdk: Sdk::default(),
                has_own_facts: false,
                quirks: Vec::new(),
            })
        }))
    }

    fn origin(&self, releases: Option<Releases>) -> SchemaOrigin {
        let is_probed =
            |releases: &Releases| releases.each().all(|it| Some(&it.version) == self.schema.map(Provider::version));
        // For a root that only fits an older major version, `init` would install another version than the added one.
        let added = self.added.filter(|_| releases.map(|it| it.key()) == self.releases.map(|it| it.key()));
        match (added, releases.filter(|it| !is_probed(it) && !self.has_exact_schema())) {
            (Some(added), _) => SchemaOrigin::Added(address(added)),
            (None, Some(releases)) => SchemaOrigin::Releases(releases.key()),
            (None, None) => SchemaOrigin::Probed,
        }
    }

    fn type_in(&self, releases: Option<Releases>, name: &ResourceName) -> Option<Arc<ResourceType>> {
        let (origin, ResourceName { mode, kind, .. }) = (self.origin(releases), name);
        match (origin, releases) {
            (SchemaOrigin::Releases(_), Some(releases)) => TYPES.get_or_make(self.key(origin, name)?, || {
                let digest = |release| releases.history.digest(*mode, kind, release);
                let probed = releases
                    .history
                    .releases()
                    .iter()
                    .find(|it| Some(&it.version) == self.schema.map(Provider::version));
                match [releases.lower, releases.upper].map(digest) {
                    [None, None] => None,
                    digests if digests == [probed.and_then(digest); 2] => {
                        self.made_from(SchemaOrigin::Probed, name, || None)
                    }
                    digests => self.made_from(SchemaOrigin::Digests(digests), name, || releases.block(*mode, kind)),
                }
            }),
            _ => self.made_from(origin, name, || Some(self.added?.resource(*mode, kind)?.block.clone())),
        }
    }

    fn key(&self, origin: SchemaOrigin, name: &ResourceName) -> Option<TypeKey> {
        Some((origin, address(self.schema?), self.trusts_facts(), name.mode, name.kind.clone()))
    }

    fn made_from(
        &self,
        origin: SchemaOrigin,
        name: &ResourceName,
        block: impl FnOnce() -> Option<Block>,
    ) -> Option<Arc<ResourceType>> {
        let schema = self.schema?;
        TYPES.get_or_make(self.key(origin, name)?, || {
            let probed = schema.resource(name.mode, &name.kind);
            let block = if origin == SchemaOrigin::Probed {
                &probed?.block
            } else {
                let block = Box::leak(Box::new(block()?));
                probed.inspect(|probed| block.adopt_facts(&probed.block));
                block
            };
            let names_it = |quirk: &&Quirk| quirk.resources.is_empty() || quirk.resources.contains(&name.kind);
            let quirks = quirks::of(schema.source()).iter().filter(names_it).filter(|_| name.is_managed()).collect();
            let added = self.added.filter(|_| matches!(origin, SchemaOrigin::Added(_)));
            let own = added.and_then(|it| it.resource(name.mode, &name.kind)).filter(|it| it.sdk != Sdk::NotProbed);
            let (sdk, has_own_facts) = (own.or(probed).map_or(Sdk::NotProbed, |it| it.sdk), own.is_some());
            let mut resource_type =
                ResourceType { shape: Shape::of(block, self.trusts_facts()), sdk, has_own_facts, quirks };
            resource_type.apply_replaces_quirks();
            Some(Arc::new(resource_type))
        })
    }
}

impl ResourceType {
    fn apply_replaces_quirks(&mut self) {
        for quirk in &self.quirks {
            let Mechanism::Replaces { arguments } = &quirk.mechanism else { continue };
            for field in self.shape.fields.iter_mut().filter(|field| field.is_settable()) {
                let replaces = if arguments.contains(&field.name) { Replaces::Always } else { Replaces::Never };
                (field.facts.replaces, field.facts.replaces_when_unknown) = (replaces, replaces);
            }
        }
    }
}
