//! Works out which pages of which provider versions the roots need.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use foreplan_analysis::{ProviderNeed, Root};
use foreplan_fetch::is_public_provider;
use foreplan_ide::{PageTopic, documented_version};
use foreplan_rules::Checker;
use foreplan_syntax::Name;
use semver::Version;

use super::cache::is_plain;

#[derive(Default)]
pub struct WantedPages {
    /// By the source and the version of a provider.
    pub topics: BTreeMap<(Name, Version), BTreeSet<PageTopic>>,
    /// Says what was left out.
    pub notes: BTreeSet<String>,
}

impl WantedPages {
    pub fn of(checker: &Checker) -> WantedPages {
        let roots: Vec<PathBuf> = checker.graph().roots.iter().cloned().collect();
        let per_root = checker.map_environments(&roots, |reader, settings, root| {
            let mut wanted = WantedPages::default();
            match root.provider_needs(reader, settings) {
                Some(needs) => needs.iter().for_each(|need| wanted.add(root, need)),
                None => wanted.note(format!("Skipped {}: its lock file has a syntax error.", root.folder().display())),
            }
            if root.packages().iter().any(|(_, used)| used.is_missing) {
                wanted.note("Skipped the modules that are not downloaded. Run `foreplan fetch` to get them.".into());
            }
            wanted
        });
        let mut all = WantedPages::default();
        for WantedPages { topics, notes } in per_root {
            topics.into_iter().for_each(|(release, topics)| all.topics.entry(release).or_default().extend(topics));
            all.notes.extend(notes);
        }
        all
    }

    fn add(&mut self, root: &Root, need: &ProviderNeed) {
        let Some(provider) = root.providers.get(&need.source) else { return };
        if !is_public_provider(&need.address) {
            return self.note(format!("Skipped {}: it is not from a public registry.", need.address));
        }
        let Some(version) = documented_version(provider) else {
            return self.note(format!("Skipped {}: it has no schema. Run `foreplan schema add` first.", need.source));
        };
        let types = root.resources_of(provider).filter(|name| is_plain(&name.kind));
        let topics = types.filter_map(|name| PageTopic::of_type(name.mode, &name.kind)).chain([PageTopic::Provider]);
        self.topics.entry((need.source.clone(), version.clone())).or_default().extend(topics);
    }

    fn note(&mut self, sentence: String) {
        self.notes.insert(sentence);
    }
}
