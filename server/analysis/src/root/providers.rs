//! Selects the version of each provider that a root uses, and the schema that represents it.

use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::sync::{Arc, OnceLock};

use foreplan_schemas::quirks::{self, Quirk, VersionRange};
use foreplan_schemas::{Probed, Provider, Sdk, bundled, history_of};
use foreplan_syntax::grammar::PROVIDER;
use foreplan_syntax::{Attribute, Block, Name};
use rustc_hash::{FxBuildHasher, FxHashSet};
use semver::Version;

use super::shared_table::SharedTable;
use super::{LockFile, ModuleNode, Nearness, Releases, ResourceType, Root};
use crate::{At, Declaration, Reader, ResourceName, Settings, Shape, Table, provider_source};

/// The version of one provider that a root runs with, and the schema that stands for it.
#[derive(Debug)]
pub struct ProviderChoice {
    pub source: Name,
    /// None if neither the configuration nor a schema names one.
    pub version: Option<Version>,
    pub basis: Basis,
    pub allowed: VersionRange,
    /// The nearest available schema, which may be of another version.
    pub schema: Option<&'static Provider>,
    /// A schema of this very version that the user added, where `schema` is a bundled one with facts.
    pub added: Option<&'static Provider>,
    /// A schema of this very version that the user added, which is `added` or `schema`.
    pub own: Option<&'static Provider>,
    /// Those that stand for `version`.
    pub releases: Option<Releases>,
    /// Those that stand for what `init` would install, which takes no notice of the arguments in use.
    pub installed: Option<Releases>,
    /// Equal for two choices that give the same results.
    pub(crate) fingerprint: u64,
    /// One for each quirk of the schema's provider.
    exposures: Box<[(&'static Quirk, OnceLock<Exposure>)]>,
    configuration: OnceLock<Shape>,
}

/// How the version of a provider was chosen.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Basis {
    /// A setting, the lock file or an exact constraint names the version.
    Pinned,
    /// It is the newest that the constraints allow.
    Newest,
    /// It is the newest allowed one whose schema has the arguments in use.
    NewestThatFits,
}

/// Whether a root runs a provider version in some range.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exposure {
    No,
    /// Not with the version assumed, but the constraints allow one that is.
    Permitted,
    Assumed,
    Certain,
}

impl ProviderChoice {
    /// The arguments and blocks of its `provider` block.
    pub(crate) fn configuration(&self) -> Option<&Shape> {
        self.schema.map(|schema| self.configuration.get_or_init(|| Shape::of(schema.configuration(), false)))
    }

    pub fn name(&self) -> &str {
        self.source.rsplit('/').next().unwrap_or_default()
    }

    pub fn exposure(&self, range: &VersionRange) -> Exposure {
        let is_inside = self.version.as_ref().is_some_and(|version| range.allows(version));
        match (is_inside, self.basis) {
            _ if *range == VersionRange::default() => Exposure::Certain,
            (true, Basis::Pinned) => Exposure::Certain,
            (true, _) => Exposure::Assumed,
            (false, Basis::Pinned) => Exposure::No,
            (false, _) if self.allowed.overlaps(range) => Exposure::Permitted,
            (false, _) => Exposure::No,
        }
    }

    /// Remembered, since it is asked for each attribute of each resource.
    pub fn exposure_to(&self, quirk: &Quirk) -> Exposure {
        let work_out = || self.exposure(&quirk.versions);
        let slot = self.exposures.iter().find(|(known, _)| std::ptr::eq(*known, quirk));
        slot.map_or_else(work_out, |(_, exposure)| *exposure.get_or_init(work_out))
    }

    /// Whether the schema is that of the very version in use, so that what it lacks does not exist.
    pub fn has_exact_schema(&self) -> bool {
        self.basis == Basis::Pinned
            && self.added.or(self.schema).is_some_and(|schema| {
                provider_source(schema.source()) == self.source && Some(schema.version()) == self.version.as_ref()
            })
    }

    /// What `foreplan schema add` found out about a type in the version in use. If it gave up on the validation of a
    /// bundled provider, the history is better.
    pub fn probed(&self, name: &ResourceName) -> Option<&'static Probed> {
        let probed = self.own?.details(name.mode, &name.kind)?.probed.as_ref();
        probed.filter(|it| !(it.is_partial && it.constraints.is_empty() && self.added.is_some()))
    }

    /// The version that the facts of a type were probed on, if the root cannot be running that one.
    pub(crate) fn facts_of_other_version(&self, kind: &ResourceType) -> Option<&Version> {
        let probed = self.schema.filter(|_| !kind.has_own_facts)?.version();
        let may_run_it =
            self.version.as_ref() == Some(probed) || self.basis != Basis::Pinned && self.allowed.allows(probed);
        (!may_run_it).then_some(probed)
    }

    /// The SDK of a resource in the version in use. Resources move from the old SDK to the new, and never back.
    pub fn sdk(&self, kind: &ResourceType) -> Sdk {
        let probed = kind.sdk;
        let Some((probed_on, version)) = self.facts_of_other_version(kind).zip(self.version.as_ref()) else {
            return probed;
        };
        let is_sure = if probed == Sdk::Legacy { version < probed_on } else { version > probed_on };
        quirks::sdk_of(&self.source, version).unwrap_or(if is_sure { probed } else { Sdk::NotProbed })
    }

    /// Probed facts are trusted within a major version.
    pub(crate) fn trusts_facts(&self) -> bool {
        self.schema.zip(self.version.as_ref()).is_some_and(|(schema, version)| schema.version().major == version.major)
    }
}

#[derive(Default)]
struct ProviderUsage<'a> {
    allowed: VersionRange,
    blocks: Vec<(&'a ResourceName, &'a Declaration)>,
    configurations: Vec<&'a Declaration>,
}

pub(super) fn choose(tree: &ModuleNode, lock: &LockFile, settings: &Settings) -> Table<Name, Arc<ProviderChoice>> {
    let mut usages: Table<Name, ProviderUsage> = Table::default();
    let mut seen = FxHashSet::default();
    for module in tree.all().into_iter().map(|node| &node.module).filter(|module| seen.insert(&module.folder)) {
        for (source, range) in module.requirements.providers.values() {
            usages.entry(source.clone()).or_default().allowed.narrow(range);
        }
        for (name, block) in &module.providers {
            usages.entry(module.requirements.source_of(&name.local)).or_default().configurations.push(block);
        }
        for (block, source) in module.resources.iter().zip(module.provider_sources()) {
            usages.entry(source.clone()).or_default().blocks.push(block);
        }
    }
    usages.sort_keys();
    usages.into_iter().map(|(source, usage)| (source.clone(), choose_one(source, usage, lock, settings))).collect()
}

impl Root {
    /// The names of a provider's resources and data sources in all modules. A name may occur several times.
    pub fn resources_of<'a>(&'a self, choice: &'a ProviderChoice) -> impl Iterator<Item = &'a ResourceName> {
        let modules = self.tree.all().into_iter().map(|node| &node.module);
        let all = modules.flat_map(|module| module.resources.keys().zip(module.provider_sources()));
        all.filter(|(_, source)| **source == choice.source).map(|(name, _)| name)
    }

    /// The choice for each bundled provider that the root does not use, as it would be if the root began to.
    pub fn unused_providers(&self, reader: &Reader, settings: &Settings) -> Vec<Arc<ProviderChoice>> {
        let lock = LockFile::of_root(reader, &self.tree.module, self.unit.as_deref());
        let sources: BTreeSet<Name> = bundled().iter().map(|schema| provider_source(schema.source())).collect();
        let unused = sources.into_iter().filter(|source| !self.providers.contains_key(source));
        unused.map(|source| choose_one(source, ProviderUsage::default(), &lock, settings)).collect()
    }
}

/// The schemas that may stand for a provider.
struct Candidates {
    schemas: Vec<&'static Provider>,
    /// Those that the user added for a major version that is bundled. They get the facts of the bundled one.
    added: Vec<&'static Provider>,
}

/// The source, the constraints, the chosen version, and the addresses of the schemas that the user added.
type ChoiceKey = (Name, VersionRange, Option<Version>, Basis, Vec<usize>);

/// Most roots of a repository make the same choices, and a choice remembers what was derived from it.
static CHOICES: SharedTable<ChoiceKey, Arc<ProviderChoice>> = SharedTable::new();
static CANDIDATES: SharedTable<(Name, Vec<usize>), Arc<Candidates>> = SharedTable::new();

fn choose_one(source: Name, usage: ProviderUsage, lock: &LockFile, settings: &Settings) -> Arc<ProviderChoice> {
    let added: Vec<usize> = settings.added_providers.iter().map(|it| std::ptr::from_ref(*it).addr()).collect();
    let candidates = CANDIDATES.get_or_make((source.clone(), added.clone()), || candidates(&source, settings).into());
    let locked = lock.version_of(&source).filter(|version| usage.allowed.allows(version));
    let (version, basis) = match settings.provider_versions.get(source.as_str()).or(locked).or(usage.allowed.pin()) {
        Some(version) => (Some(version.clone()), Basis::Pinned),
        None => newest_that_fits(&usage, &[&candidates.schemas[..], &candidates.added].concat()),
    };
    let key = (source.clone(), usage.allowed.clone(), version.clone(), basis, added);
    CHOICES.get_or_make(key, || choice_of(source, usage.allowed, (version, basis), &candidates, settings).into())
}

fn is_added(schema: &Provider, settings: &Settings) -> bool {
    settings.added_providers.iter().any(|added| std::ptr::eq(*added, schema))
}

fn candidates(source: &Name, settings: &Settings) -> Candidates {
    // The beta provider is generated from the same code, and has all that the other has.
    let sibling = source.strip_suffix("-beta").unwrap_or(source);
    let available = || bundled().iter().chain(settings.added_providers.iter().copied());
    let mut schemas: Vec<_> = available().filter(|schema| provider_source(schema.source()) == *source).collect();
    if schemas.is_empty() {
        schemas.extend(available().filter(|schema| schema.source() == sibling));
    }
    let is_bundled = |major: u64| bundled().iter().any(|it| it.source() == source && it.version().major == major);
    let added = schemas.extract_if(.., |it| is_added(it, settings) && is_bundled(it.version().major)).collect();
    Candidates { schemas, added }
}

fn choice_of(
    source: Name,
    allowed: VersionRange,
    (version, basis): (Option<Version>, Basis),
    Candidates { schemas, added }: &Candidates,
    settings: &Settings,
) -> ProviderChoice {
    let is_added = |schema: &Provider| is_added(schema, settings);
    let schema = version.as_ref().and_then(|version| nearest(schemas, version));
    let quirks = schema.into_iter().flat_map(|schema| quirks::of(schema.source()));
    let exposures = quirks.map(|quirk| (quirk, OnceLock::new())).collect();
    let history = history_of(&source).filter(|_| schema.is_some_and(|schema| !is_added(schema)));
    let up_to = |major: u64| match basis {
        Basis::Pinned => Releases::around(history?, version.as_ref()?),
        _ => Releases::newest_allowed(history?, &allowed, major),
    };
    let installed = up_to(u64::MAX);
    let releases = version.as_ref().filter(|_| basis == Basis::NewestThatFits).map_or(installed, |it| up_to(it.major));
    // The history may know of a later release that the constraints allow too.
    let newest_known = releases.filter(|it| it.nearness == Nearness::Exact).map(|it| &it.upper.version);
    let is_in_use = |it: &&Provider| Some(it.version()) == version.as_ref() && Some(it.version()) >= newest_known;
    let added = added.iter().copied().find(is_in_use);
    let own = added.or(schema.filter(|schema| is_added(schema) && is_in_use(schema)));
    let schemas = [schema, added].map(|it| it.map(std::ptr::from_ref));
    let fingerprint = FxBuildHasher.hash_one((&source, &version, basis, &allowed, schemas));
    let configuration = OnceLock::new();
    ProviderChoice {
        source,
        version,
        basis,
        allowed,
        schema,
        added,
        own,
        releases,
        installed,
        fingerprint,
        exposures,
        configuration,
    }
}

fn newest_that_fits(usage: &ProviderUsage, schemas: &[&'static Provider]) -> (Option<Version>, Basis) {
    let mut candidates = usage.allowed.edges();
    candidates
        .extend(schemas.iter().map(|schema| schema.version().clone()).filter(|version| usage.allowed.allows(version)));
    candidates.sort_by(|left, right| right.cmp(left));
    candidates.dedup_by_key(|version| version.major);
    let Some(newest) = candidates.first() else {
        return (schemas.iter().map(|schema| schema.version()).max().cloned(), Basis::Newest);
    };
    let mut best = (usize::MAX, newest);
    for version in candidates.iter().filter(|_| candidates.len() > 1) {
        let misfits = nearest(schemas, version).map_or(0, |schema| misfits(usage, schema));
        if misfits < best.0 {
            best = (misfits, version);
        }
        if misfits == 0 {
            break;
        }
    }
    (Some(best.1.clone()), if best.1 == newest { Basis::Newest } else { Basis::NewestThatFits })
}

/// How many of the resource types, arguments and blocks in use the schema lacks.
fn misfits(usage: &ProviderUsage, schema: &Provider) -> usize {
    let of_resource = |(name, block): &(&ResourceName, &Declaration)| {
        let resource = schema.resource(name.mode, &name.kind);
        resource.map_or(1, |resource| misfits_in(&resource.block, block.own_arguments(), block.own_blocks()))
    };
    let of_configuration = |block: &&Declaration| {
        let arguments = block.own_arguments().filter(|it| PROVIDER.argument(&it.name.text).is_none());
        misfits_in(schema.configuration(), arguments, block.own_blocks())
    };
    usage.blocks.iter().map(of_resource).chain(usage.configurations.iter().map(of_configuration)).sum()
}

fn misfits_in<'a>(
    schema: &foreplan_schemas::Block,
    arguments: impl Iterator<Item = At<'a, Attribute>>,
    blocks: impl Iterator<Item = At<'a, Block>>,
) -> usize {
    let lacks = |name: &str| usize::from(schema.attribute(name).is_none() && schema.nested_block(name).is_none());
    let of_block = |block: At<Block>| match schema.nested_block(block.generated_kind()).zip(block.content()) {
        Some((nested, content)) => misfits_in(&nested.block, content.attributes(), content.blocks()),
        None => lacks(block.generated_kind()),
    };
    arguments.map(|argument| lacks(&argument.name.text)).chain(blocks.map(of_block)).sum()
}

/// Within a major version a later schema is preferred, since arguments are only added.
fn nearest(schemas: &[&'static Provider], version: &Version) -> Option<&'static Provider> {
    schemas.iter().copied().min_by_key(|schema| {
        let other = schema.version();
        (
            other.major.abs_diff(version.major),
            other < version,
            other.minor.abs_diff(version.minor),
            other.patch.abs_diff(version.patch),
        )
    })
}
