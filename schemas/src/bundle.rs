//! The providers under `data/`.

use std::borrow::Cow;
use std::sync::LazyLock;

use crate::Provider;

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
