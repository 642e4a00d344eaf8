//! The modules and Terragrunt sources that are not available.

use foreplan_analysis::{Location, ModuleNode, Package, Reader, Root, Unseen, local_folder};
use foreplan_syntax::ExprKind;

use super::{UncheckedCollector, UncheckedReason};
use crate::finding::Message;

/// A longer URL is shortened in messages.
const LONGEST_SOURCE: usize = 40;

/// One message for each of the user's own `source` arguments that leads to a module that is not downloaded.
pub(crate) fn modules_to_download(reader: &Reader, root: &Root) -> Vec<(Location, Message)> {
    let mut collector = UncheckedCollector::new(root);
    collector.add_modules(reader);
    let mut missing = collector.entries;
    missing.retain(|(it, _)| it.reason == UncheckedReason::ModuleNotDownloaded && root.owns(it.location.path()));
    // A downloaded module can call several that are not.
    missing.sort();
    missing.dedup_by(|(later, _), (first, _)| later.location == first.location);
    missing.into_iter().map(|(entry, message)| (entry.location, message)).collect()
}

/// Shortens a long URL to the last two parts of its path, such as `acme/network`. A registry address stays whole.
fn short_name(source: &str) -> String {
    let is_url = source.contains(['@', '?']) || source.contains("::") || source.contains("://");
    if source.len() <= LONGEST_SOURCE || !is_url {
        return source.into();
    }
    let path = source.split('?').next().unwrap_or(source).trim_end_matches('/').trim_end_matches(".git");
    let mut parts: Vec<&str> = path.rsplit(['/', ':']).filter(|part| *part != "_git").take(2).collect();
    parts.reverse();
    parts.join("/")
}

impl UncheckedCollector<'_> {
    pub(super) fn add_modules(&mut self, reader: &Reader) {
        let root = self.root;
        for (unit, source) in root.unit.iter().flat_map(|unit| unit.sources.iter().map(move |it| (unit, it))) {
            let is_empty = source.folder.is_ok() && unit.module.is_none() && !unit.is_stack && !unit.is_skipped;
            let Some(why) = source.folder.clone().err().or(is_empty.then_some(Unseen::Missing)) else { continue };
            let is_reported = why == Unseen::Missing && unit.is_whole && !is_empty;
            if !is_reported {
                self.add_module(&root.tree, &source.location, why, source.package.as_ref());
            }
        }
        for node in root.tree.all() {
            let module = &node.module;
            for ((call, child), package) in module.call_blocks().zip(&node.children).zip(&node.packages) {
                let (Err(why), Some(source)) = (child, call.source()) else { continue };
                let is_reported = source.as_str().is_some()
                    && node.is_owned()
                    && !module.is_damaged()
                    && local_folder(module, &call).is_some_and(|folder| reader.resolve(&folder).is_none());
                // A syntax error in the source has an entry of its own.
                if !is_reported && !matches!(source.kind, ExprKind::Broken) {
                    self.add_module(node, &source.location_of(source.span), *why, package.as_ref());
                }
            }
        }
    }

    /// Adds an unavailable module. A source whose folder does not exist is reported by `missing-module-source` instead.
    fn add_module(&mut self, caller: &ModuleNode, source: &Location, why: Unseen, package: Option<&Package>) {
        match (why, package) {
            (Unseen::NotInstalled, Some(package)) => {
                let name = short_name(&package.to_string());
                let message =
                    Message::new(format!("The module `{name}` was not checked, because it is not downloaded."))
                        .with_help("Run `foreplan fetch` to download it.");
                self.add(caller, source, UncheckedReason::ModuleNotDownloaded, message, true);
            }
            (Unseen::NotInstalled, None) => {
                let message = Message::new("This module was not checked, because Foreplan cannot locate its source.")
                    .explained("The source cannot be determined from the configuration, or is outside the repository.")
                    .with_help("Write the source and the version as literals, or set the variables that they use.");
                self.add(caller, source, UncheckedReason::ModuleSource, message, false);
            }
            (Unseen::Missing, _) => {
                let message =
                    Message::new("This module was not checked, because its source has no configuration files.")
                        .with_help("Correct the source, or check out the missing files, such as a git submodule.");
                self.add(caller, source, UncheckedReason::ModuleSource, message, false);
            }
            (Unseen::Unprepared(reason), _) => {
                let message = Message::new(format!("This module was not checked, because it {}.", reason.predicate()));
                self.add(caller, source, UncheckedReason::Unprepared, message.with_help(reason.remedy()), false);
            }
            // The plan reports this as a limit.
            (Unseen::TooDeep, _) => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::short_name;

    #[test]
    fn only_a_long_url_is_shortened() {
        for (source, name) in [
            ("git::https://example.com/acme/terraform-network.git?ref=v1.2.0", "acme/terraform-network"),
            ("git@example.com:acme/terraform-network.git?ref=v1.2.0", "acme/terraform-network"),
            ("git::https://example.com/acme/platform/_git/network?ref=main", "platform/network"),
            ("git::https://example.com/a/b.git", "git::https://example.com/a/b.git"),
            ("terraform-aws-modules/security-group/aws ~> 5.0", "terraform-aws-modules/security-group/aws ~> 5.0"),
        ] {
            assert_eq!(short_name(source), name);
        }
    }
}
