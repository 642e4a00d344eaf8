//! Links from the `source` of a module call to its files or its web page.

use std::path::PathBuf;

use foreplan_analysis::{At, Location};
use foreplan_syntax::{Attribute, Block, Span};

use crate::Document;
use crate::document::unquoted;

/// A span of the document that leads somewhere.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SourceLink {
    pub span: Span,
    pub target: LinkTarget,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum LinkTarget {
    File(PathBuf),
    /// An `https` address.
    Page(String),
}

impl Document<'_> {
    pub fn links(&self) -> Vec<SourceLink> {
        let link = |(call, source): (&Block, At<Attribute>)| {
            let version = call.body.attribute("version").and_then(|version| version.value.as_str());
            let target = match page(source.value.as_str()?, version.map(|it| it.as_str())) {
                Some(url) => LinkTarget::Page(url),
                None => LinkTarget::File(self.entry_of(call)?.path().into()),
            };
            Some(SourceLink { span: unquoted(&self.source, source.value.span), target })
        };
        self.calls().filter_map(link).collect()
    }

    /// Lists each `source` with the start of its module, if that is on disk.
    pub(crate) fn module_sources(&self) -> Vec<(Span, Location)> {
        self.calls().filter_map(|(call, source)| Some((source.value.span, self.entry_of(call)?))).collect()
    }

    fn calls(&self) -> impl Iterator<Item = (&Block, At<'_, Attribute>)> {
        self.source.tree.body.blocks_of("module").filter_map(|call| Some((call, self.at(call).attribute("source")?)))
    }

    fn entry_of(&self, call: &Block) -> Option<Location> {
        let callee = self.callee(&self.module, call.label(0)?)?;
        let main = callee.sources.iter().find(|source| source.path.file_stem().is_some_and(|stem| stem == "main"));
        Some(Location { source: main.or(callee.sources.first())?.clone(), span: Span::default() })
    }
}

/// The web page of a module in the public registry or in a git repository.
fn page(source: &str, version: Option<&str>) -> Option<String> {
    let (address, query) = source.split_once('?').unwrap_or((source, ""));
    let is_git = address.starts_with("git::") || address.starts_with("git@");
    let address = address.trim_start_matches("git::");
    let address = address.strip_prefix("https://").or(address.strip_prefix("ssh://")).unwrap_or(address);
    let (package, folder) = address.split_once("//").unwrap_or((address, ""));
    // The text before an `@` is a user name or a token, which must not appear in a link.
    let package = package.rsplit('@').next()?.trim_end_matches(".git").replacen(':', "/", 1);
    let parts: Vec<&str> = package.trim_start_matches("registry.terraform.io/").split('/').collect();
    let url = match parts[..] {
        ["github.com", owner, repository, ref rest @ ..] => {
            let revision = query.split('&').find_map(|pair| pair.strip_prefix("ref=")).unwrap_or("HEAD");
            format!("https://github.com/{owner}/{repository}/tree/{revision}/{}{folder}", rest.join("/"))
        }
        [host, _, ..] if is_git && host.contains('.') && !host.starts_with('.') => format!("https://{package}"),
        [namespace, name, provider] if !namespace.is_empty() && !namespace.contains('.') && !source.contains(':') => {
            let version = version.map(|it| it.trim_start_matches(['=', ' ']));
            let is_exact = |it: &&str| it.split('.').filter(|part| part.parse::<u32>().is_ok()).count() == 3;
            let version = version.filter(is_exact).unwrap_or("latest");
            let below = folder.strip_prefix("modules/").map(|name| format!("submodules/{name}")).unwrap_or_default();
            format!("https://registry.terraform.io/modules/{namespace}/{name}/{provider}/{version}/{below}")
        }
        _ => return None,
    };
    url.chars().all(|it| it.is_ascii_alphanumeric() || ":/._-+~".contains(it)).then(|| url.trim_end_matches('/').into())
}

#[cfg(test)]
mod tests {
    use super::page;

    #[test]
    fn sources_lead_to_their_pages() {
        let registry = "https://registry.terraform.io/modules/acme/net/aws";
        assert_eq!(page("acme/net/aws", Some("~> 1.2.3")), Some(format!("{registry}/latest")));
        assert_eq!(page("acme/net/aws//modules/a", Some("1.2.3")), Some(format!("{registry}/1.2.3/submodules/a")));
        let tree = Some("https://github.com/acme/net/tree/v1/a".to_owned());
        assert_eq!(page("git::https://user:token@github.com/acme/net.git//a?depth=1&ref=v1", None), tree);
        assert_eq!(page("git@github.com:acme/net.git//a?ref=v1", None), tree);
        assert_eq!(page("git::https://git.test/acme/net.git", None).unwrap(), "https://git.test/acme/net");
        for other in ["./a/b", "../a/b", "/a/b", "host.test/acme/net/aws", "s3::https://a.test/b/c.zip", "a b/c/d"] {
            assert_eq!(page(other, None), None, "{other}");
        }
    }
}
