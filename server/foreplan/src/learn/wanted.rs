//! Works out which provider versions the roots use, and which of their types.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use foreplan_analysis::{ProviderNeed, provider_source};
use foreplan_fetch::{ProviderInstaller, ProviderRequest};
use foreplan_prober::learn::TypeName;
use foreplan_rules::Checker;
use foreplan_schemas::short_source;
use foreplan_value::Engine;
use semver::Version;

use super::{Options, Outcome};

/// One version of a provider, for all the roots that use it.
pub struct Wanted {
    /// As in [`foreplan_schemas::Provider::source`].
    pub source: String,
    pub version: Version,
    pub is_latest: bool,
    pub request: ProviderRequest,
    pub types: BTreeSet<TypeName>,
}

/// A provider with the types that one root uses.
type Use = (ProviderNeed, BTreeSet<TypeName>);

/// Anything that keeps a provider from being listed goes to `outcome`.
pub fn of(
    checker: &Checker,
    roots: &[PathBuf],
    options: &Options,
    installer: &ProviderInstaller,
    outcome: &mut Outcome,
) -> Vec<Wanted> {
    let mut wanted: BTreeMap<(String, Version), Wanted> = BTreeMap::new();
    // Many roots have the same constraints, and each question to a registry takes time.
    let mut newest: Vec<(ProviderRequest, Option<Version>)> = Vec::new();
    for (need, types) in selected(uses(checker, roots, outcome), options) {
        let source = Some(short_source(&need.address)).filter(|it| it.split('/').count() == 3);
        let (source, request) = (source.unwrap_or_else(|| need.source.to_string()), ProviderRequest::from(need));
        let is_alike = |other: &ProviderRequest| {
            (&other.address, &other.version, &other.allowed, other.engine)
                == (&request.address, &request.version, &request.allowed, request.engine)
        };
        let version = newest.iter().find(|(other, _)| is_alike(other)).map(|(_, version)| version.clone());
        let version = version.unwrap_or_else(|| {
            let version = installer.version_of(&request).map_err(|error| outcome.fail(&source, &error)).ok();
            newest.push((request.clone(), version.clone()));
            version
        });
        let Some(version) = version else { continue };
        let is_latest = request.version.is_none() && request.allowed.allows_break_after(&version);
        let own = Wanted { source, version, is_latest, request, types };
        match wanted.get_mut(&(own.source.clone(), own.version.clone())) {
            Some(known) => known.absorb(own),
            None => drop(wanted.insert((own.source.clone(), own.version.clone()), own)),
        }
    }
    wanted.into_values().collect()
}

impl Wanted {
    fn absorb(&mut self, other: Wanted) {
        self.is_latest |= other.is_latest;
        self.types.extend(other.types);
        // Terraform and OpenTofu have different builds. A root with a lock file decides which one is used.
        if self.request.hashes.is_empty() && !other.request.hashes.is_empty() {
            self.request = other.request;
        } else if (&self.request.address, self.request.engine) == (&other.request.address, other.request.engine) {
            self.request.hashes.extend(other.request.hashes);
            self.request.hashes.sort();
            self.request.hashes.dedup();
            self.request.data_folders.extend(other.request.data_folders);
            self.request.data_folders.dedup();
        }
    }
}

fn uses(checker: &Checker, roots: &[PathBuf], outcome: &mut Outcome) -> Vec<Use> {
    let per_root = checker.map_environments(roots, |reader, settings, root| {
        let with_types = |need: ProviderNeed| {
            let names = root.providers.get(&need.source).into_iter().flat_map(|choice| root.resources_of(choice));
            let types = names.map(|name| (name.mode, name.kind.clone())).collect();
            (need, types)
        };
        let needs = root.provider_needs(reader, settings).ok_or_else(|| root.folder().to_owned());
        let lacks_modules = root.packages().iter().any(|(_, used)| used.is_missing);
        (needs.map(|needs| needs.into_iter().map(with_types).collect::<Vec<Use>>()), lacks_modules)
    });
    if per_root.iter().any(|(_, lacks_modules)| *lacks_modules) {
        let note = "Some modules are not downloaded, so their providers and resource types were left out. Run \
                    `foreplan fetch`, and then this command again.";
        outcome.notes.push(note.into());
    }
    let damaged: BTreeSet<&PathBuf> = per_root.iter().filter_map(|(uses, _)| uses.as_ref().err()).collect();
    for folder in damaged {
        outcome.fail(&format!("the providers of {}", folder.display()), &"its lock file has a syntax error");
    }
    per_root.into_iter().flat_map(|(uses, _)| uses).flatten().collect()
}

/// Applies `--provider`. A provider that is named but not used gets only its schema.
fn selected(uses: Vec<Use>, options: &Options) -> Vec<Use> {
    if options.only.is_empty() {
        return uses;
    }
    let mut selected = Vec::new();
    for (address, version) in &options.only {
        let source = provider_source(address);
        let mut own: Vec<Use> = uses.iter().filter(|(need, _)| need.source == source).cloned().collect();
        if own.is_empty() {
            let address = if address.contains('/') { address.clone() } else { source.to_string() };
            let (version, allowed, hashes, data_folders) = Default::default();
            let need =
                ProviderNeed { source, address, version, allowed, hashes, engine: Engine::Terraform, data_folders };
            own.push((need, BTreeSet::new()));
        }
        for (need, _) in own.iter_mut().filter(|(need, _)| version.is_some() && need.version != *version) {
            (need.version, need.hashes) = (version.clone(), Vec::new());
        }
        selected.extend(own);
    }
    selected
}
