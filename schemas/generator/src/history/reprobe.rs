//! Adds to a history what an improved prober finds, without probing every release again.
//!
//! A release that is not probed gets only what the probed releases on both sides of it reject.

use std::collections::BTreeMap;
use std::fs;
use std::mem::discriminant;
use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use foreplan_prober::validation::{self, Probed};
use foreplan_schemas::Mode;
use foreplan_schemas::history::{Release, Writer};
use foreplan_schemas::validation::{Check, Constraint};
use semver::VersionReq;
use smol_str::SmolStr;

use super::download;
use crate::catalog::source_of;

type TypeKey = (Mode, SmolStr);
type Found = BTreeMap<TypeKey, Vec<Constraint>>;

/// The results of each release are kept in `scratch`, so an interrupted run resumes.
pub fn run(name: &str, step: usize, versions: &VersionReq, data: &Path, scratch: &Path) -> Result<()> {
    let history = super::load(data, name)?;
    let mut chosen = super::spaced(history.releases(), step);
    chosen.retain(|release| versions.matches(&release.version));
    let journal = |release: &Release| scratch.join(format!("validation-{name}-{}.json", release.version));
    fs::create_dir_all(scratch)?;

    let missing: Vec<&Release> = chosen.iter().rev().copied().filter(|release| !journal(release).exists()).collect();
    let mut neighbours: BTreeMap<TypeKey, Probed> = BTreeMap::new();
    for (release, download) in missing.iter().zip(download::of(name, &missing)?) {
        let (download, started) = (download?, Instant::now());
        let (mut plugin, schema) = crate::providers::unconfigured(download.binary, download.folder.path())?;
        let mut found = Vec::new();
        for (key, ty) in schema.types {
            let probed = validation::probe(&mut plugin, (key.0, &key.1), &ty.block, neighbours.remove(&key))?;
            found.push((key.clone(), probed.constraints.clone()));
            neighbours.insert(key, probed);
        }
        crate::write_whole(&journal(release), &serde_json::to_vec(&found)?)?;
        eprintln!("{name} {}: {:.0?}", release.version, started.elapsed());
    }

    let mut writer = Writer::resuming(&history);
    let mut add = |found: &Found, release: &Release| {
        for (key, constraints) in found {
            let known = history.constraints(key.0, &key.1, release);
            for constraint in constraints.iter().filter(|new| !known.iter().any(|known| covers(known, new))) {
                writer.add_constraint(key, constraint, release);
            }
        }
    };
    let mut previous: Option<(&Release, Found)> = None;
    for release in chosen {
        let found: Vec<(TypeKey, Vec<Constraint>)> = serde_json::from_slice(&fs::read(journal(release))?)?;
        let found = Found::from_iter(found);
        add(&found, release);
        if let Some((earlier, before)) = &previous {
            let of_both = |(key, after): (&TypeKey, &Vec<_>)| Some((key.clone(), agreed(before.get(key)?, after)));
            let common = found.iter().filter_map(of_both).collect();
            let is_between = |it: &&Release| earlier.version < it.version && it.version < release.version;
            history.releases().iter().filter(is_between).for_each(|between| add(&common, between));
        }
        previous = Some((release, found));
    }
    crate::write_whole(&super::file_in(data, name), &writer.to_bytes(&source_of(name)))
}

/// Whether the history already has a constraint of this kind. That one is kept: it was probed on the release itself,
/// and it may have keywords.
fn covers(known: &Constraint, new: &Constraint) -> bool {
    let is_same_kind = |one: &Check, other: &Check| match one {
        Check::Empty => false,
        Check::Without(_) => one == other,
        _ => discriminant(one) == discriminant(other) || one.describes_form() && other.describes_form(),
    };
    match (known, new) {
        _ if known == new => true,
        (Constraint::Value { path, any_of: known }, Constraint::Value { path: at, any_of: new }) if path == at => {
            known.iter().any(|one| new.iter().any(|other| is_same_kind(one, other)))
        }
        _ => false,
    }
}

/// The constraints that reject only what both releases reject.
fn agreed(before: &[Constraint], after: &[Constraint]) -> Vec<Constraint> {
    let common = |new: &Constraint| match before.contains(new) {
        true => Some(new.clone()),
        false => before.iter().find_map(|old| with_values_of_both(old, new)),
    };
    after.iter().filter_map(common).collect()
}

/// Joins two constraints that differ only in their lists of allowed values.
fn with_values_of_both(old: &Constraint, new: &Constraint) -> Option<Constraint> {
    let (Constraint::Value { path, any_of: old }, Constraint::Value { path: at, any_of: new }) = (old, new) else {
        return None;
    };
    let join = |pair: (&Check, &Check)| match pair {
        (Check::OneOf { values, ignore_case }, Check::OneOf { values: more, ignore_case: also }) => {
            let mut values = [&values[..], more].concat();
            values.sort();
            values.dedup();
            Some(Check::OneOf { values, ignore_case: *ignore_case || *also })
        }
        (one, other) => (one == other).then(|| one.clone()),
    };
    let any_of =
        (path == at && old.len() == new.len()).then(|| old.iter().zip(new).map(join).collect::<Option<_>>())??;
    Some(Constraint::Value { path: path.clone(), any_of })
}

#[cfg(test)]
mod tests {
    use foreplan_schemas::validation::Format;

    use super::*;

    fn value(path: &str, any_of: &[Check]) -> Constraint {
        Constraint::Value { path: path.into(), any_of: any_of.to_vec() }
    }

    fn one_of(values: &[&str]) -> Check {
        Check::OneOf { values: values.iter().map(|it| (*it).into()).collect(), ignore_case: false }
    }

    #[test]
    fn a_release_between_two_others_rejects_only_what_both_reject() {
        let name = value("name", &[Check::MaxLength(9)]);
        let before = [name.clone(), value("size", &[Check::AtMost(5.0)]), value("mode", &[one_of(&["a", "b"])])];
        let after = [name.clone(), value("size", &[Check::AtMost(9.0)]), value("mode", &[one_of(&["b", "c"])])];
        assert_eq!(agreed(&before, &after), [name, value("mode", &[one_of(&["a", "b", "c"])])]);
    }

    #[test]
    fn a_format_with_keywords_is_not_added_again_without_them() {
        let (format, keywords) = (Check::Format(Format::Timestamp), one_of(&["Everything"]));
        let known = value("after", &[format.clone(), keywords]);
        assert!(covers(&known, &value("after", &[format])));
        assert!(!covers(&known, &value("after", &[Check::MaxLength(30)])));
    }
}
