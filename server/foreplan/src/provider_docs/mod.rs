//! Downloads the documentation pages of the resource types and data sources that the roots use.

mod cache;
mod wanted;

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Context, Result};
use foreplan_fetch::{DocumentationClient, PageIndex};
use foreplan_ide::{PageStore, PageTopic, version_distance};
use foreplan_rules::Checker;
use parking_lot::Mutex;
use semver::Version;

use crate::terminal::counted;
pub use cache::PageCache;
use wanted::WantedPages;

#[derive(Default)]
pub struct PageDownloads {
    downloaded: usize,
    cached: usize,
    /// Sentences about what was left out or taken from another version.
    pub notes: Vec<String>,
    /// One sentence for each provider version that failed.
    pub failures: Vec<String>,
}

impl PageDownloads {
    pub fn summary(&self) -> String {
        let cached = if self.cached > 0 { format!(" Already in the cache: {}.", self.cached) } else { String::new() };
        format!("Downloaded {}.{cached}", counted(self.downloaded, "documentation page"))
    }
}

/// `progress` receives the number of finished provider versions, the number of all, and the one that is next.
pub fn download(checker: &Checker, timeout: Duration, progress: impl Fn(usize, usize, &str)) -> Result<PageDownloads> {
    crate::cache::folder().context(crate::cache::MISSING)?;
    let (client, wanted) = (DocumentationClient::new(timeout)?, WantedPages::of(checker));
    let mut downloads = PageDownloads { notes: wanted.notes.into_iter().collect(), ..PageDownloads::default() };
    for (done, ((source, version), topics)) in wanted.topics.iter().enumerate() {
        progress(done, wanted.topics.len(), &format!("{source} {version}"));
        if let Err(error) = download_release(&client, source, version, topics, &mut downloads) {
            downloads.failures.push(format!("Could not download the documentation of {source} {version}: {error:#}."));
        }
    }
    Ok(downloads)
}

fn download_release(
    client: &DocumentationClient,
    source: &str,
    wanted: &Version,
    topics: &BTreeSet<PageTopic>,
    downloads: &mut PageDownloads,
) -> Result<()> {
    let is_cached = |version: &Version, topic: &PageTopic| PageCache.page(source, version, topic).is_some();
    if topics.iter().all(|topic| is_cached(wanted, topic)) {
        downloads.cached += topics.len();
        return Ok(());
    }
    let (version, index) = nearest_index(client, source, wanted)?;
    if version != *wanted {
        downloads.notes.push(format!("The registry does not have {source} {wanted}, so {version} was used."));
    }
    let (mut pages, mut undocumented) = (Vec::new(), Vec::new());
    for topic in topics {
        let (name, address) = match topic {
            _ if is_cached(&version, topic) => {
                downloads.cached += 1;
                continue;
            }
            PageTopic::Provider => (None, index.provider_page()),
            PageTopic::Resource(name) => (Some(name.to_string()), index.resource_page(name)),
            PageTopic::DataSource(name) => (Some(format!("data.{name}")), index.data_source_page(name)),
        };
        match address {
            Some(address) => pages.push((topic, address)),
            None => {
                // An empty page keeps the hover from suggesting this download again.
                PageCache.save(source, &version, topic, "")?;
                undocumented.extend(name);
            }
        }
    }
    if !undocumented.is_empty() {
        downloads.notes.push(format!("{source} {version} has no page for {}.", undocumented.join(", ")));
    }
    let errors = Mutex::new(Vec::new());
    client.download(&pages, |topic, text| {
        let saved = text.and_then(|text| PageCache.save(source, &version, topic, &text));
        errors.lock().extend(saved.err());
    });
    let mut errors = errors.into_inner();
    downloads.downloaded += pages.len() - errors.len();
    let failed = counted(errors.len(), "page");
    errors.pop().map_or(Ok(()), |error| Err(error.context(format!("{failed} failed"))))
}

/// A new release can take some time to appear in the registry.
fn nearest_index(client: &DocumentationClient, source: &str, wanted: &Version) -> Result<(Version, PageIndex)> {
    const NO_VERSION: &str = "the registry has no version of it";
    if let Some(index) = client.index(source, wanted)? {
        return Ok((wanted.clone(), index));
    }
    let others = client.versions(source)?.into_iter().filter(|version| version != wanted && version.pre.is_empty());
    let nearest = others.min_by_key(|version| version_distance(wanted, version)).context(NO_VERSION)?;
    let index = client.index(source, &nearest)?.context(NO_VERSION)?;
    Ok((nearest, index))
}
