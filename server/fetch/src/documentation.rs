//! Reads the documentation of providers through the API of OpenTofu's registry, or of a mirror with the same paths.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use foreplan_value::Engine;
use semver::Version;
use serde_json::Value;
use url::Url;

use crate::address::{default_registry, is_made_of};
use crate::http::{HttpClient, host_of};
use crate::providers::ProviderAddress;

const URL_VARIABLE: &str = "FOREPLAN_DOCS_URL";
const DEFAULT_URL: &str = "https://api.opentofu.org";
/// The registry itself serves no page over 1 MiB.
const MAX_PAGE_BYTES: usize = 2 << 20;

pub struct DocumentationClient {
    client: HttpClient,
    base: Url,
}

/// The pages of one version of a provider.
pub struct PageIndex {
    folder: Url,
    docs: Value,
}

/// The address of a page.
pub struct PageAddress(Url);

/// Whether a provider comes from a public registry. The name of any other provider must not be sent to one.
pub fn is_public_provider(address: &str) -> bool {
    let public_hosts = [Engine::Terraform, Engine::OpenTofu].map(default_registry);
    ProviderAddress::parse(address, Engine::Terraform).is_ok_and(|it| public_hosts.contains(&it.host.as_str()))
}

impl DocumentationClient {
    /// Opens no connection yet. `timeout` holds for each request.
    pub fn new(timeout: Duration) -> Result<DocumentationClient> {
        let chosen = std::env::var(URL_VARIABLE).ok().filter(|url| !url.is_empty());
        let base = Url::parse(chosen.as_deref().unwrap_or(DEFAULT_URL)).ok();
        let base = base.filter(|url| matches!(url.scheme(), "http" | "https"));
        let base =
            base.with_context(|| format!("{URL_VARIABLE} must be a URL that starts with https:// or http://"))?;
        Ok(DocumentationClient { client: HttpClient::new(timeout), base })
    }

    /// The versions that the registry has. `source` has the form `namespace/name`.
    pub fn versions(&self, source: &str) -> Result<Vec<Version>> {
        let listing = self.client.optional_page(&below(&self.provider(source), ["index.json"]), None)?;
        let listing =
            listing.with_context(|| format!("{} does not have this provider", host_of(&self.base)))?.json()?;
        let ids = listing["versions"].as_array().into_iter().flatten().filter_map(|it| it["id"].as_str());
        Ok(ids.filter_map(|id| id.trim_start_matches('v').parse().ok()).collect())
    }

    /// None if the registry does not have the version.
    pub fn index(&self, source: &str, version: &Version) -> Result<Option<PageIndex>> {
        let folder = below(&self.provider(source), [format!("v{version}").as_str()]);
        let Some(page) = self.client.optional_page(&below(&folder, ["index.json"]), None)? else { return Ok(None) };
        let (mut index, host) = (page.json()?, host_of(&self.base));
        ensure!(index["incompatible_license"] != true, "{host} does not publish it, because of its licence");
        let has_pages = ["resources", "datasources"].iter().any(|kind| index["docs"][kind].get(0).is_some());
        ensure!(has_pages, "{host} lists no pages for it");
        Ok(Some(PageIndex { folder, docs: index["docs"].take() }))
    }

    /// Downloads pages in parallel. `on_done` receives the Markdown of each.
    pub fn download<T: Sync>(&self, pages: &[(T, PageAddress)], on_done: impl Fn(&T, Result<String>) + Sync) {
        crate::in_parallel(pages, |(key, PageAddress(url))| on_done(key, self.text(url)));
    }

    fn text(&self, url: &Url) -> Result<String> {
        let text = self.client.page(url, None)?.text().into_owned();
        ensure!(text.len() <= MAX_PAGE_BYTES, "a page is larger than {} MiB", MAX_PAGE_BYTES >> 20);
        Ok(text)
    }

    fn provider(&self, source: &str) -> Url {
        below(&self.base, ["registry", "docs", "providers"].into_iter().chain(source.split('/')))
    }
}

impl PageIndex {
    pub fn provider_page(&self) -> Option<PageAddress> {
        self.docs["index"].is_object().then(|| PageAddress(below(&self.folder, ["index.md"])))
    }

    pub fn resource_page(&self, type_name: &str) -> Option<PageAddress> {
        self.page("resources", type_name)
    }

    pub fn data_source_page(&self, type_name: &str) -> Option<PageAddress> {
        self.page("datasources", type_name)
    }

    fn page(&self, kind: &str, type_name: &str) -> Option<PageAddress> {
        let items = self.docs[kind].as_array()?;
        let by_name = |name: String| items.iter().find(|item| item["name"] == name);
        let has_title =
            |item: &&Value| item["title"].as_str().is_some_and(|it| it.split(' ').any(|it| it == type_name));
        let item =
            usual_page_names(type_name).into_iter().find_map(by_name).or_else(|| items.iter().find(has_title))?;
        let name = item["name"].as_str().filter(|name| is_made_of(name, "._-"))?;
        Some(PageAddress(below(&self.folder, [kind, &format!("{name}.md")])))
    }
}

/// The names that the page of a type may have, most likely first.
fn usual_page_names(type_name: &str) -> Vec<String> {
    // Google's provider has one page for `_iam_member`, `_iam_binding` and `_iam_policy`. In AWS's, `alb` means `lb`.
    let shared = type_name.rsplit_once("_iam_").map(|(start, _)| format!("{start}_iam"));
    let renamed = type_name.contains("_alb").then(|| type_name.replacen("_alb", "_lb", 1));
    let names = [type_name.to_owned()].into_iter().chain(shared).chain(renamed);
    names.flat_map(|name| [name.split_once('_').map(|(_, rest)| rest.into()), Some(name)]).flatten().collect()
}

fn below<'a>(folder: &Url, segments: impl IntoIterator<Item = &'a str>) -> Url {
    let mut url = folder.clone();
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop_if_empty().extend(segments);
    }
    url
}
