//! Parses the address in a module's `source`.

use std::fmt;

use anyhow::{Context, Result, bail, ensure};
use foreplan_value::Engine;
use url::Url;

use crate::archive::ArchiveFormat;

const GIT_SCHEMES: [&str; 5] = ["https", "http", "ssh", "git", "file"];
/// Hosts whose addresses look like registry addresses but are git repositories.
const FORGES: [&str; 2] = ["github.com", "bitbucket.org"];

#[derive(Debug, PartialEq)]
pub enum SourceAddress {
    Registry(RegistryModule),
    Git(GitSource),
    Archive(Url, ArchiveFormat),
    /// A page that names the real source.
    Forwarder(Url),
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct RegistryModule {
    /// The host in lower case, with its port unless that is 443.
    pub host: String,
    /// `namespace/name/system`.
    pub path: String,
}

#[derive(Debug, PartialEq)]
pub struct GitSource {
    /// It has one of [`GIT_SCHEMES`], and no part of it starts with a dash.
    pub url: Url,
    /// A branch, a tag or a commit, and nothing that git would read as more.
    pub reference: Option<String>,
    pub name: String,
    /// The subfolder, which a shorthand address may have after the repository.
    pub folder: String,
}

impl fmt::Display for RegistryModule {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.host, self.path)
    }
}

impl SourceAddress {
    /// Parses a source that has no `//` subfolder.
    pub fn parse(source: &str, engine: Engine) -> Result<SourceAddress> {
        ensure!(!source.contains(char::is_control), "the address contains a control character");
        let forced = source.split_once("::").filter(|(kind, _)| kind.chars().all(|it| it.is_ascii_alphanumeric()));
        let (kind, rest) = forced.map_or((None, source), |(kind, rest)| (Some(kind), rest));
        if let Some(module) = registry_module(source, engine).filter(|_| kind.is_none()) {
            return Ok(SourceAddress::Registry(module));
        }
        match (kind, shorthand(rest, kind == Some("git"))) {
            (None | Some("git"), Some((url, folder))) => repository(&url, folder),
            (Some("git"), None) => repository(rest, String::new()),
            (None, None) if rest.starts_with("git://") => repository(rest, String::new()),
            (None | Some("http" | "https"), _) if rest.starts_with("http://") || rest.starts_with("https://") => {
                web(rest)
            }
            _ => bail!(
                "Foreplan downloads only from registries, git repositories and HTTP archives; run `terraform \
                 get` to install this module"
            ),
        }
    }
}

pub fn host_key(host: &str) -> String {
    host.strip_suffix(":443").unwrap_or(host).to_ascii_lowercase()
}

pub fn default_registry(engine: Engine) -> &'static str {
    if engine == Engine::OpenTofu { "registry.opentofu.org" } else { "registry.terraform.io" }
}

pub fn has_credentials(url: &Url) -> bool {
    !url.username().is_empty() || url.password().is_some()
}

pub fn without_credentials(url: &Url) -> Url {
    let mut url = url.clone();
    // These calls fail only for a URL that cannot have credentials.
    let _ = (url.set_password(None), url.set_username(""));
    url
}

/// Whether a text starts with a letter or a digit, and has only those and the `others`.
pub fn is_made_of(text: &str, others: &str) -> bool {
    text.starts_with(|it: char| it.is_ascii_alphanumeric())
        && text.chars().all(|it| it.is_ascii_alphanumeric() || others.contains(it))
}

fn registry_module(source: &str, engine: Engine) -> Option<RegistryModule> {
    let (host, path) = match source.matches('/').count() {
        2 => (default_registry(engine), source),
        3 => source.split_once('/')?,
        _ => return None,
    };
    let is_host =
        is_made_of(host, ".-:") && !FORGES.contains(&host) && (host.contains('.') || host.starts_with("localhost"));
    (is_host && path.split('/').all(|name| is_made_of(name, "-_")))
        .then(|| RegistryModule { host: host_key(host), path: path.into() })
}

/// Expands `github.com/OWNER/NAME/FOLDER` or `USER@HOST:PATH` to a URL and a subfolder. An address on
/// `gitlab.com` is expanded only if `is_git` is set, because that host also has a registry.
fn shorthand(source: &str, is_git: bool) -> Option<(String, String)> {
    let (path, query) = source.split_at(source.find('?').unwrap_or(source.len()));
    match path.splitn(4, '/').collect::<Vec<_>>()[..] {
        [host, owner, name, ref folder @ ..] if FORGES.contains(&host) || is_git && host == "gitlab.com" => {
            Some((format!("https://{host}/{owner}/{}.git{query}", name.trim_end_matches(".git")), folder.concat()))
        }
        [first, ..] if first.contains('@') && !path.contains("://") => {
            let (host, path) = path.split_once(':').filter(|(host, _)| host.contains('@') && !host.contains('/'))?;
            Some((format!("ssh://{host}/{}{query}", path.trim_start_matches('/')), String::new()))
        }
        _ => None,
    }
}

fn repository(written: &str, folder: String) -> Result<SourceAddress> {
    let mut url = Url::parse(written).context("the address is not a valid URL")?;
    ensure!(
        GIT_SCHEMES.contains(&url.scheme()),
        "a git address must use one of these protocols: {}",
        GIT_SCHEMES.join(", ")
    );
    let reference = url.query_pairs().find(|(name, _)| name == "ref").map(|(_, value)| value.into_owned());
    let reference = reference.filter(|name| !name.is_empty());
    url.set_query(None);
    url.set_fragment(None);
    // These reach `ssh` as arguments of their own.
    let parts = [url.username(), url.host_str().unwrap_or_default(), url.path().trim_start_matches('/')];
    let is_option = |part: &str| percent_encoding::percent_decode_str(part).next() == Some(b'-');
    ensure!(
        !url.cannot_be_a_base() && !parts.into_iter().any(is_option),
        "the address is not allowed, because git could read part of it as an option"
    );
    let is_name = |name: &String| {
        !name.starts_with(['-', '+']) && !name.contains(|it: char| it.is_control() || " :*?[\\^~".contains(it))
    };
    ensure!(reference.as_ref().is_none_or(is_name), "`ref` is not a valid branch, tag or commit");
    Ok(SourceAddress::Git(GitSource { name: short_name(url.path()), url, reference, folder }))
}

fn web(written: &str) -> Result<SourceAddress> {
    let mut url = Url::parse(written).context("the address is not a valid URL")?;
    let named = url.query_pairs().find(|(name, _)| name == "archive").map(|(_, value)| format!(".{value}"));
    let format = ArchiveFormat::of(named.as_deref().unwrap_or(url.path()));
    ensure!(format.is_some() || named.is_none(), "this archive format is not supported");
    // Other parameters are kept exactly, because they may be signed.
    let others = url.query().unwrap_or_default().split('&');
    let mut query: Vec<&str> =
        others.filter(|it| !(it.is_empty() || it.starts_with("archive=") || it.starts_with("checksum="))).collect();
    query.extend(format.is_none().then_some("terraform-get=1"));
    let query = query.join("&");
    url.set_query(Some(query.as_str()).filter(|query| !query.is_empty()));
    Ok(match format {
        Some(format) => SourceAddress::Archive(url, format),
        None => SourceAddress::Forwarder(url),
    })
}

/// Returns the last word of a path, in a form that is safe in a folder name.
pub fn short_name(path: &str) -> String {
    let last = path.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    last.chars().take_while(|it| it.is_ascii_alphanumeric() || "-_".contains(*it)).take(40).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn described(source: &str) -> String {
        match SourceAddress::parse(source, Engine::Terraform) {
            Ok(SourceAddress::Registry(module)) => format!("registry {module}"),
            Ok(SourceAddress::Git(it)) => format!("git {} {} {}", it.url, it.reference.unwrap_or_default(), it.folder),
            Ok(SourceAddress::Archive(url, format)) => format!("{format:?} {url}"),
            Ok(SourceAddress::Forwarder(url)) => format!("page {url}"),
            Err(_) => "refused".into(),
        }
    }

    #[test]
    fn each_address_form_is_parsed() {
        for (source, place) in [
            ("acme/net/aws", "registry registry.terraform.io/acme/net/aws"),
            ("Example.test:443/acme/net/aws", "registry example.test/acme/net/aws"),
            ("github.com/acme/net", "git https://github.com/acme/net.git"),
            ("github.com/acme/net/sub?ref=v1", "git https://github.com/acme/net.git v1 sub"),
            ("gitlab.com/acme/net/aws", "registry gitlab.com/acme/net/aws"),
            ("git::gitlab.com/acme/net/aws", "git https://gitlab.com/acme/net.git  aws"),
            ("git::bitbucket.org/acme/net.git", "git https://bitbucket.org/acme/net.git"),
            ("git@example.test:acme/net.git?ref=tags%2F1&depth=1", "git ssh://git@example.test/acme/net.git tags/1"),
            ("git::ssh://me@example.test:22/net?sshkey=a", "git ssh://me@example.test:22/net"),
            ("https://example.test/a.tar.gz?s=a%2Fb+c", "TarGz https://example.test/a.tar.gz?s=a%2Fb+c"),
            ("https://example.test/a?archive=zip", "Zip https://example.test/a"),
            ("https://example.test/a", "page https://example.test/a?terraform-get=1"),
        ] {
            assert_eq!(described(source).trim_end(), place);
        }
        let Ok(SourceAddress::Registry(module)) = SourceAddress::parse("acme/net/aws", Engine::OpenTofu) else {
            panic!()
        };
        assert_eq!(module.host, "registry.opentofu.org");
    }

    #[test]
    fn nothing_becomes_an_option_or_a_helper() {
        for source in [
            "git::ext::sh -c true",
            "git::fd::3",
            "git::--upload-pack=true",
            "git::ssh://-oProxyCommand=true/a",
            "git::ssh://%2DoProxyCommand=true@example.test/a",
            "git::ssh:-a",
            "git@example.test:-a",
            "git::https://example.test/a?ref=--upload-pack=true",
            "git::https://example.test/a?ref=a:refs/heads/b",
            "git::codecommit://a",
            "s3::https://example.test/a.zip",
            "hg::https://example.test/a",
            "/etc",
            "modules/net",
        ] {
            assert_eq!(described(source), "refused", "{source}");
        }
    }
}
