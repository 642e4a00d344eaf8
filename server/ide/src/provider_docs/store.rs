//! Identifies the downloaded pages of providers.

use foreplan_analysis::{Basis, ProviderChoice};
use foreplan_schemas::Mode;
use foreplan_syntax::Name;
use semver::Version;

/// What a page of a provider's documentation describes.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum PageTopic {
    /// The `provider` block.
    Provider,
    Resource(Name),
    DataSource(Name),
}

impl PageTopic {
    /// None for an ephemeral resource, for which the registry has no pages.
    pub fn of_type(mode: Mode, name: &Name) -> Option<PageTopic> {
        match mode {
            Mode::Managed => Some(PageTopic::Resource(name.clone())),
            Mode::Data => Some(PageTopic::DataSource(name.clone())),
            Mode::Ephemeral => None,
        }
    }
}

/// Gives access to the downloaded pages. No finding depends on them, so they are read for each request.
pub trait PageStore {
    /// The versions of a provider that have any page.
    fn versions(&self, source: &str) -> Vec<Version>;

    /// The Markdown of a page. It is empty if the provider was found to have no such page.
    fn page(&self, source: &str, version: &Version, topic: &PageTopic) -> Option<String>;
}

/// The version whose documentation fits a root best. None if the provider has no schema.
pub fn documented_version(provider: &ProviderChoice) -> Option<&Version> {
    let schema = provider.added.or(provider.schema)?;
    let pinned = provider.version.as_ref().filter(|_| provider.basis == Basis::Pinned);
    let release = provider.releases.map(|it| &it.upper.version).filter(|_| provider.added.is_none());
    pinned.or(release).or(Some(schema.version()))
}

/// Orders versions by how near they are to `wanted`. Of two that are equally near, the newer one is first.
pub fn version_distance(wanted: &Version, other: &Version) -> impl Ord + use<> {
    let key = |version: &Version| [version.major, version.minor, version.patch];
    let (wanted, other) = (key(wanted), key(other));
    let differing = wanted.iter().zip(other).position(|(left, right)| *left != right).unwrap_or(2);
    let is_older = other < wanted;
    // Of the versions on one side, the nearest is the newest older one or the oldest newer one.
    let side_order = other.map(|part| if is_older { u64::MAX - part } else { part });
    (2 - differing, wanted[differing].abs_diff(other[differing]), is_older, side_order)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_of_the_same_series_are_nearest() {
        let nearest_first = ["5.9.2", "5.9.3", "5.9.0", "5.8.7", "5.8.1", "5.40.0", "6.0.0", "6.9.2", "4.67.0"];
        let mut versions = nearest_first.map(|it| Version::parse(it).unwrap());
        versions.reverse();
        versions.sort_by_key(|version| version_distance(&Version::new(5, 9, 2), version));
        assert_eq!(versions.map(|it| it.to_string()), nearest_first);
    }
}
