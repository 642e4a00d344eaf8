//! The providers under `data/`.

use std::borrow::Cow;
use std::sync::LazyLock;

use semver::Version;

use crate::Provider;
use crate::history::History;

/// Source, version and contents.
static FILES: &[(&str, &str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/files.rs"));

/// Every bundled provider, sorted by source and then by ascending version. This decodes nothing.
pub fn bundled() -> &'static [Provider] {
    static PROVIDERS: LazyLock<Vec<Provider>> = LazyLock::new(|| {
        let open = |&(source, version, bytes): &(&str, &str, &'static [u8])| {
            let version = version.parse().expect("data files are named with a version");
            Provider::unopened(source.to_owned(), version, Cow::Borrowed(bytes))
        };
        let mut providers: Vec<Provider> = FILES.iter().map(open).collect();
        providers.sort_by(|a, b| (a.source(), a.version()).cmp(&(b.source(), b.version())));
        providers
    });
    &PROVIDERS
}

pub fn is_bundled(source: &str, version: &Version) -> bool {
    bundled().iter().any(|provider| provider.source() == source && provider.version() == version)
}

/// The history of a provider, by its source, such as `hashicorp/aws`.
pub fn history_of(source: &str) -> Option<&'static History> {
    static FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/histories.rs"));
    static HISTORIES: LazyLock<Vec<History>> =
        LazyLock::new(|| FILES.iter().map(|(_, bytes)| History::unopened(Cow::Borrowed(bytes))).collect());
    HISTORIES.get(FILES.iter().position(|(known, _)| *known == source)?)
}
