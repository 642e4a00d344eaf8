//! What a cloud's API refuses although the plan passes. docs/contributing/cloud-facts.md describes the files.

use std::collections::HashMap;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

/// The source of each provider that has such facts, and the text of its file.
const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/cloud.rs"));

/// Arguments that no two objects of a type can have in common.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Identity {
    pub types: Vec<SmolStr>,
    /// Whether the types share one set of names. Otherwise each type has its own.
    #[serde(default)]
    pub shared: bool,
    /// What the names are unique within. It is empty for a global name.
    pub scope: Vec<Place>,
    /// The arguments that must be set. If one is not, the provider or the cloud chooses a value.
    pub key: Vec<SmolStr>,
    /// The arguments that count even if they are not set.
    #[serde(default)]
    pub optional: Vec<SmolStr>,
    /// A list that counts too. Each of its elements makes a separate object.
    pub each: Option<SmolStr>,
    #[serde(default)]
    pub ignore_case: bool,
    /// An argument that makes the provider adopt an existing object, unless it is false or not set.
    pub unless: Option<SmolStr>,
    /// Whether a second request to create the object succeeds, and gives the same object.
    #[serde(default)]
    pub is_idempotent: bool,
}

impl Identity {
    /// Every argument that the identity depends on.
    pub fn arguments(&self) -> impl Iterator<Item = &str> {
        let own = self.key.iter().chain(&self.optional).chain(&self.each).map(SmolStr::as_str);
        own.chain(self.scope.iter().filter_map(|place| place.argument()))
    }
}

/// Where a resource is. An argument of this name overrides the setting of the provider.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Place {
    /// The account or the subscription that the provider's credentials lead to.
    Account,
    Project,
    Region,
    Zone,
}

impl Place {
    /// The name of the argument and of the provider's setting.
    pub fn argument(self) -> Option<&'static str> {
        match self {
            Place::Account => None,
            Place::Project => Some("project"),
            Place::Region => Some("region"),
            Place::Zone => Some("zone"),
        }
    }
}

/// An argument that holds address ranges.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Ranges {
    pub types: Vec<SmolStr>,
    pub argument: SmolStr,
    /// The shortest and the longest prefix of an IPv4 range.
    pub prefix: [u8; 2],
    /// Whether a range with host bits is refused.
    #[serde(default)]
    pub exact: bool,
    /// The arguments that name the network. The ranges of one network must not overlap.
    #[serde(default)]
    pub link: Vec<SmolStr>,
    #[serde(default)]
    pub scope: Vec<Place>,
    pub network: Option<Network>,
}

/// The resource whose ranges must contain those of a subnet.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Network {
    pub resource: SmolStr,
    pub argument: SmolStr,
    /// The arguments that the subnet's `link` repeats. Empty if it holds the network's ID.
    #[serde(default)]
    pub named_by: Vec<SmolStr>,
    /// A type that adds ranges to the network.
    pub extended_by: Option<SmolStr>,
}

/// A list of subnets that must cover two zones.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spread {
    pub types: Vec<SmolStr>,
    pub argument: SmolStr,
    /// An argument, and the value that it must have if it is set.
    pub when: Option<[SmolStr; 2]>,
    /// The argument of a subnet that names its zone.
    pub zone: SmolStr,
}

/// A kind of identifier. An attribute or an argument is written `TYPE.PATH`, where the type may be `*`.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct IdentifierKind {
    /// With its article, as in "the ID of a VPC".
    pub name: String,
    /// What every identifier of this kind starts with, if anything.
    pub prefix: Option<SmolStr>,
    /// The first attribute of a type is the one to suggest.
    pub given_by: Vec<SmolStr>,
    #[serde(default)]
    pub wanted_by: Vec<SmolStr>,
    /// The arguments that accept it, although the provider then reads it back as another argument.
    #[serde(default)]
    pub misread_by: Vec<SmolStr>,
}

/// The arguments that hold one kind of policy document.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PolicyUse {
    pub kind: PolicyKind,
    /// Each is written `TYPE.PATH`.
    pub arguments: Vec<SmolStr>,
    /// The limit on the characters that are not white space.
    pub longest: Option<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PolicyKind {
    /// It says what a role, a user or a group may do.
    Identity,
    /// It says who may assume a role.
    Trust,
    /// It says who may use a bucket.
    Bucket,
    /// It says who may use a key.
    Key,
}

/// What the cloud requires of a string.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TextRule {
    /// Each is written `TYPE.PATH`, where the type may be `*`.
    pub arguments: Vec<SmolStr>,
    /// The part of a map that is meant. Without it, the rule is about a string, or each one in a list.
    pub part: Option<TextPart>,
    /// It completes the sentence "It must".
    pub must: String,
    pub test: TextTest,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TextPart {
    Keys,
    Values,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TextTest {
    /// It must match this regular expression.
    Matches(String),
    /// It must not match this regular expression.
    Avoids(String),
    /// It must have none of these characters.
    Lacks(String),
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Cloud {
    /// The settings of a `provider` block that do not affect which account it leads to.
    pub other_settings: Vec<SmolStr>,
    /// The arguments that hold zones, as `TYPE.PATH`. The name of a zone is that of its region and one letter.
    pub zone_arguments: Vec<SmolStr>,
    pub identities: Vec<Identity>,
    pub ranges: Vec<Ranges>,
    pub spreads: Vec<Spread>,
    pub kinds: Vec<IdentifierKind>,
    pub policies: Vec<PolicyUse>,
    pub texts: Vec<TextRule>,
}

/// The facts that name one resource type.
#[derive(Debug, Default)]
pub struct TypeFacts {
    pub identities: Vec<&'static Identity>,
    pub ranges: Vec<&'static Ranges>,
    pub spreads: Vec<&'static Spread>,
    pub zone_arguments: Vec<&'static str>,
    pub policies: Vec<(&'static str, &'static PolicyUse)>,
    pub texts: Vec<(&'static str, &'static TextRule)>,
    /// The kinds that each argument accepts.
    pub wanted: Vec<(&'static str, Vec<&'static IdentifierKind>)>,
    pub given: Vec<(&'static str, &'static IdentifierKind)>,
}

/// The facts of one provider.
pub struct CloudFacts {
    pub cloud: &'static Cloud,
    by_type: HashMap<&'static str, TypeFacts>,
}

impl CloudFacts {
    /// None if the provider has none. A beta provider has those of its sibling.
    pub fn of(source: &str) -> Option<&'static CloudFacts> {
        static PARSED: [OnceLock<CloudFacts>; FILES.len()] = [const { OnceLock::new() }; FILES.len()];
        let source = source.trim_end_matches("-beta");
        let ((_, text), parsed) = FILES.iter().zip(&PARSED).find(|((known, _), _)| *known == source)?;
        let parse = || Box::leak(Box::new(toml::from_str(text).expect("a test parses each embedded file")));
        Some(parsed.get_or_init(|| CloudFacts::indexed(parse())))
    }

    pub fn of_type(&self, name: &str) -> Option<&TypeFacts> {
        self.by_type.get(name)
    }

    /// The facts about the arguments that mean the same in every type.
    pub fn of_any_type(&self) -> Option<&TypeFacts> {
        self.of_type("*")
    }

    fn indexed(cloud: &'static Cloud) -> CloudFacts {
        let mut by_type: HashMap<&str, TypeFacts> = HashMap::new();
        let split = |paths: &'static [SmolStr]| paths.iter().filter_map(|path| path.split_once('.'));
        for identity in &cloud.identities {
            identity.types.iter().for_each(|name| by_type.entry(name).or_default().identities.push(identity));
        }
        for ranges in &cloud.ranges {
            ranges.types.iter().for_each(|name| by_type.entry(name).or_default().ranges.push(ranges));
        }
        for spread in &cloud.spreads {
            spread.types.iter().for_each(|name| by_type.entry(name).or_default().spreads.push(spread));
        }
        split(&cloud.zone_arguments)
            .for_each(|(name, path)| by_type.entry(name).or_default().zone_arguments.push(path));
        for policy in &cloud.policies {
            split(&policy.arguments)
                .for_each(|(name, path)| by_type.entry(name).or_default().policies.push((path, policy)));
        }
        for rule in &cloud.texts {
            split(&rule.arguments).for_each(|(name, path)| by_type.entry(name).or_default().texts.push((path, rule)));
        }
        for kind in &cloud.kinds {
            split(&kind.given_by).for_each(|(name, path)| by_type.entry(name).or_default().given.push((path, kind)));
            for (name, path) in split(&kind.wanted_by) {
                let wanted = &mut by_type.entry(name).or_default().wanted;
                match wanted.iter_mut().find(|(known, _)| *known == path) {
                    Some((_, kinds)) => kinds.push(kind),
                    None => wanted.push((path, vec![kind])),
                }
            }
        }
        CloudFacts { cloud, by_type }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Mode, history_of};

    /// Each path that the facts of a type name.
    fn paths(facts: &TypeFacts) -> Vec<&str> {
        let of_identities =
            facts.identities.iter().flat_map(|it| it.key.iter().chain(&it.optional).chain(&it.each).chain(&it.unless));
        let of_ranges = facts.ranges.iter().flat_map(|it| it.link.iter().chain([&it.argument]));
        let of_spreads = facts.spreads.iter().flat_map(|it| it.when.iter().map(|when| &when[0]).chain([&it.argument]));
        let mut paths: Vec<&str> = of_identities.chain(of_ranges).chain(of_spreads).map(SmolStr::as_str).collect();
        paths.extend(facts.zone_arguments.iter().copied().chain(facts.policies.iter().map(|it| it.0)));
        paths.extend(facts.wanted.iter().map(|it| it.0).chain(facts.given.iter().map(|it| it.0)));
        paths.extend(facts.texts.iter().map(|it| it.0));
        paths
    }

    #[test]
    fn every_pattern_is_valid() {
        for rule in FILES.iter().flat_map(|(source, _)| &CloudFacts::of(source).unwrap().cloud.texts) {
            if let TextTest::Matches(pattern) | TextTest::Avoids(pattern) = &rule.test {
                assert!(regex_lite::Regex::new(pattern).is_ok(), "{pattern}");
            }
        }
    }

    #[test]
    fn every_path_of_a_condition_exists_in_some_release() {
        let mut unknown = Vec::new();
        for (source, name) in crate::conditions::cloud_types() {
            let history = history_of(source).unwrap();
            for path in crate::conditions::of_cloud(source, name).iter().flat_map(|it| it.paths()) {
                // What follows a link is in another type.
                let end = path.find('@').and_then(|link| Some(link + path[link..].find('.')?)).unwrap_or(path.len());
                // The keys of the map `limits` are not in the schema.
                let end = path.find(".limits.").map_or(end, |start| start + ".limits".len());
                let names: Vec<&str> = path[..end].split('.').map(|name| name.trim_start_matches('@')).collect();
                if !history.releases().iter().rev().any(|it| history.has(Mode::Managed, name, &names, it)) {
                    unknown.push(format!("{name}.{path}"));
                }
            }
        }
        assert_eq!(unknown, [""; 0]);
    }

    #[test]
    fn every_type_and_argument_exists_in_some_release() {
        assert!(!FILES.is_empty());
        let mut unknown = Vec::new();
        for (source, _) in FILES {
            let (facts, history) = (CloudFacts::of(source).unwrap(), history_of(source).unwrap());
            for (name, facts) in facts.by_type.iter().filter(|(name, _)| **name != "*") {
                for path in paths(facts) {
                    let names: Vec<&str> = path.split('.').collect();
                    if !history.releases().iter().rev().any(|it| history.has(Mode::Managed, name, &names, it)) {
                        unknown.push(format!("{name}.{path}"));
                    }
                }
            }
        }
        assert_eq!(unknown, [""; 0]);
    }
}
