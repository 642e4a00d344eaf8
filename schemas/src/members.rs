//! The required members of attributes that are written as blocks, such as `from_port` in `ingress`.
//!
//! The schema of such an attribute gives only a type. The generator finds the required members by probing.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use semver::Version;
use smol_str::SmolStr;

use crate::Mode;
use crate::quirks::VersionRange;

/// The source of each provider that has such members, and its file.
const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/members.rs"));

/// The versions that require a member, by the keyword of the block, the type, and the path of the member.
type Requirements = BTreeMap<SmolStr, BTreeMap<SmolStr, BTreeMap<SmolStr, Vec<VersionRange>>>>;

/// The keyword under which a file lists the types of a mode.
pub fn keyword(mode: Mode) -> &'static str {
    match mode {
        Mode::Managed => "resource",
        Mode::Data => "data",
        Mode::Ephemeral => "ephemeral",
    }
}

fn requirements(source: &str) -> Option<&'static Requirements> {
    static PARSED: [OnceLock<Requirements>; FILES.len()] = [const { OnceLock::new() }; FILES.len()];
    let ((_, text), parsed) = FILES.iter().zip(&PARSED).find(|((known, _), _)| *known == source)?;
    Some(parsed.get_or_init(|| toml::from_str(text).expect("a test parses each embedded file")))
}

/// The paths, with dots, of the members that all of `versions` require in a type. They are sorted.
pub fn required(source: &str, mode: Mode, name: &str, versions: &[&Version]) -> Vec<&'static str> {
    let members = requirements(source).and_then(|all| all.get(keyword(mode))?.get(name));
    let is_required = |ranges: &[VersionRange]| ranges.iter().any(|range| versions.iter().all(|it| range.allows(it)));
    members.into_iter().flatten().filter(|(_, ranges)| is_required(ranges)).map(|(path, _)| path.as_str()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_required_member_exists_in_a_release_that_requires_it() {
        assert!(!FILES.is_empty());
        for (source, _) in FILES {
            let history = crate::history_of(source).unwrap();
            for (mode, types) in Mode::ALL.map(|mode| (mode, requirements(source).unwrap().get(keyword(mode)))) {
                for (name, members) in types.into_iter().flatten() {
                    for path in members.keys() {
                        let names: Vec<&str> = path.split('.').collect();
                        let mut releases = history.releases().iter().filter(|it| history.has(mode, name, &names, it));
                        let requires = |version| required(source, mode, name, &[version]).contains(&path.as_str());
                        assert!(releases.any(|release| requires(&release.version)), "{name}.{path}");
                    }
                }
            }
        }
    }

    #[test]
    fn between_two_releases_both_must_require_a_member() {
        let [old, new] = [Version::new(3, 0, 1), Version::new(5, 8, 0)];
        let of =
            |versions: &[&Version]| required("hashicorp/vault", Mode::Managed, "vault_okta_auth_backend", versions);
        assert!(of(&[&old]).contains(&"user.groups"));
        assert_eq!(of(&[&old, &new]), ["group.group_name", "group.policies", "user.username"]);
    }
}
