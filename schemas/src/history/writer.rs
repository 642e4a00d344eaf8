//! Adds releases to a history, for the generator.

use std::collections::BTreeMap;

use semver::Version;
use smol_str::SmolStr;

use super::{Head, History, Release, Releases, TypeHistory};
use crate::validation::Constraint;
use crate::{Block, Mode, store};

#[derive(Default)]
pub struct Writer {
    head: Head,
    types: BTreeMap<(Mode, SmolStr), (Releases, TypeHistory)>,
}

impl Writer {
    pub fn resuming(history: &History) -> Self {
        let head = history.head().clone();
        let entry = |((mode, name), releases): ((Mode, &str), &Releases)| {
            Some(((mode, name.into()), (releases.clone(), history.table.get(mode, name)?.clone())))
        };
        let types = history.table.keys().zip(&head.types).filter_map(entry).collect();
        Self { head, types }
    }

    pub fn has(&self, version: &Version) -> bool {
        self.head.releases.contains(&version.to_string())
    }

    /// Starts a release. Add its types afterwards with [`Self::add_type`].
    pub fn add_release(&mut self, version: &Version, configuration: &Block) {
        self.head.releases.push(version.to_string());
        self.head.configuration.add(configuration, self.latest());
    }

    pub fn add_type(&mut self, key: (Mode, SmolStr), block: &Block, is_deprecated: bool, constraints: &[Constraint]) {
        let release = self.latest();
        let (releases, ty) = self.types.entry(key).or_default();
        releases.add(release);
        ty.members.add(block, release);
        if is_deprecated {
            ty.deprecated.add(release);
        }
        constraints.iter().for_each(|constraint| ty.add_constraint(constraint, release));
    }

    /// Adds a constraint to a release of the history that this writer resumes.
    pub fn add_constraint(&mut self, key: &(Mode, SmolStr), constraint: &Constraint, release: &Release) {
        if let Some((_, ty)) = self.types.get_mut(key).filter(|(releases, _)| releases.contains(release.number)) {
            ty.add_constraint(constraint, release.number);
        }
    }

    /// Makes an argument accept some keywords, in every release that requires a format or a pattern for it.
    pub fn allow_keywords(&mut self, key: (Mode, SmolStr), argument: &str, keywords: &[String]) {
        for (constraint, _) in self.types.get_mut(&key).into_iter().flat_map(|(_, ty)| &mut ty.constraints) {
            constraint.allow_keywords(argument, keywords);
        }
    }

    fn latest(&self) -> u16 {
        self.head.releases.len().saturating_sub(1) as u16
    }

    /// The same container as a provider's, with the newest release for its version.
    pub fn to_bytes(&self, source: &str) -> Vec<u8> {
        let newest = self.head.releases.iter().filter_map(|version| version.parse().ok()).max();
        let head =
            Head { types: self.types.values().map(|(releases, _)| releases.clone()).collect(), ..self.head.clone() };
        let types = self.types.iter().map(|(key, (_, ty))| (key.clone(), store::encode(ty)));
        store::write(source, &newest.unwrap_or(Version::new(0, 0, 0)), &head, types)
    }
}

impl TypeHistory {
    fn add_constraint(&mut self, constraint: &Constraint, release: u16) {
        let position = self.constraints.iter().position(|(known, _)| known == constraint).unwrap_or_else(|| {
            self.constraints.push((constraint.clone(), Releases::default()));
            self.constraints.len() - 1
        });
        self.constraints[position].1.add(release);
    }
}
