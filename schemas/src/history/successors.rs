//! Derives from a history which argument has taken the place of one that is deprecated or removed.

use std::collections::BTreeSet;

use smol_str::SmolStr;

use super::{History, Release};
use crate::validation::Constraint;
use crate::{Attribute, Block, Mode};

impl History {
    /// The attribute of `release` that takes the same values as the old one at `path`.
    ///
    /// It is newer than the old one and has the same type. Its name has the same words, or else the provider forbade
    /// setting both and the names overlap.
    pub fn successor(&self, mode: Mode, kind: &str, path: &[&str], release: &Release) -> Option<SmolStr> {
        let (name, outer) = path.split_last()?;
        let mut with_old =
            self.releases().iter().filter(|it| it.version <= release.version && self.has(mode, kind, path, it));
        let (first, last) = (with_old.clone().next()?, with_old.next_back()?);
        let (before, now) = (self.block(mode, kind, last)?, self.block(mode, kind, release)?);
        let old = inner(&before, outer)?.attribute(name)?;
        let constraints = self.constraints(mode, kind, last);
        let is_successor = |new: &&Attribute| {
            let new_path = [outer, &[new.name.as_str()]].concat();
            let both = [path.join("."), new_path.join(".")];
            let excludes = |constraint: &&Constraint| matches!(constraint, Constraint::AtMostOneOf(all) if both.iter().all(|it| all.contains(&it.into())));
            let is_renamed = words(name) == words(&new.name)
                || old.deprecated && constraints.iter().any(excludes) && overlap(name, &new.name);
            let is_alike = new.ty == old.ty && (new.optional || new.required) == (old.optional || old.required);
            is_renamed && is_alike && new.name != old.name && !new.deprecated && !self.has(mode, kind, &new_path, first)
        };
        let mut candidates = inner(&now, outer)?.attributes.iter().filter(is_successor);
        candidates.next().filter(|_| candidates.next().is_none()).map(|new| new.name.clone())
    }
}

fn inner<'a>(block: &'a Block, path: &[&str]) -> Option<&'a Block> {
    path.iter().try_fold(block, |block, name| Some(&block.nested_block(name)?.block))
}

/// `enable_x`, `is_x_enabled` and `x_enabled` have the same words.
fn words(name: &str) -> BTreeSet<&str> {
    name.split('_').filter(|word| *word != "is").map(|word| if word == "enable" { "enabled" } else { word }).collect()
}

/// Whether one name ends with the other, or they differ only in the spelling of their words. Other names may stand for
/// opposites, such as `isolated_network_enabled` and `public_network_access_enabled`.
fn overlap(old: &str, new: &str) -> bool {
    let [old, new] = [old, new].map(|name| Vec::from_iter(name.rsplit('_')));
    let is_variant = |(old, new): (&&str, &&str)| {
        old.ends_with(new) && old.len() == new.len() + 1
            || new.starts_with(old)
            || old.get(..3).is_some_and(|start| new.starts_with(start))
    };
    old.starts_with(&new) || new.starts_with(&old) || old.len() == new.len() && old.iter().zip(&new).all(is_variant)
}

#[cfg(test)]
mod tests {
    use crate::{Mode, history_of};

    #[test]
    fn a_successor_takes_the_same_values() {
        for (source, kind, old, new) in [
            ("hashicorp/aws", "aws_db_instance", "name", Some("db_name")),
            ("hashicorp/aws", "aws_elasticache_replication_group", "number_cache_clusters", Some("num_cache_clusters")),
            ("hashicorp/aws", "aws_flow_log", "log_group_name", None),
            ("hashicorp/aws", "aws_eip", "vpc", None),
            ("hashicorp/azurerm", "azurerm_bot_channels_registration", "isolated_network_enabled", None),
            ("hashicorp/azurerm", "azurerm_network_interface", "enable_ip_forwarding", Some("ip_forwarding_enabled")),
        ] {
            let history = history_of(source).unwrap();
            let found = history.successor(Mode::Managed, kind, &[old], history.releases().last().unwrap());
            assert_eq!(found.as_deref(), new, "{kind}.{old}");
        }
    }
}
