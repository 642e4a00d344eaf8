//! Which releases have a fault. All faults are bisected together, since a release is slow to install and to start.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use foreplan_schemas::Mode;
use foreplan_schemas::faults::Symptom;
use semver::Version;
use serde::{Deserialize, Serialize};

use super::candidate::Candidate;
use super::hit::Hit;
use super::trial::{self, Trial, TrialVerdict};
use foreplan_prober::planning::bench::Bench;
use foreplan_prober::planning::member;
use foreplan_prober::plugin::Value;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Status {
    Faulty,
    Sound,
    /// The release lacks the argument, or refuses the trial.
    Undetermined,
}

/// Of one fault, by the index of a release.
pub type Statuses = BTreeMap<usize, Status>;

/// By the id of each candidate.
pub fn measure(
    name: &str,
    binary: PathBuf,
    candidates: &[Candidate],
    scratch: &Path,
) -> Result<BTreeMap<String, Status>> {
    let (mut plugin, schema) = crate::providers::unconfigured(binary, scratch)?;
    let mut statuses = BTreeMap::new();
    for has_defaults in [false, true] {
        crate::providers::configure(&mut plugin, name, &schema.configuration, has_defaults)?;
        for candidate @ Candidate { resource, hit, .. } in
            candidates.iter().filter(|it| it.hit.has_defaults == has_defaults)
        {
            let ty = schema.types.get(&(Mode::Managed, resource.into()));
            let verdict =
                match ty.filter(|ty| member::find(&ty.block, &hit.argument).is_some_and(|it| it.is_settable())) {
                    Some(ty) => verdict(&mut Bench::new(&mut plugin, resource, &ty.block), hit)?,
                    None => TrialVerdict::Void,
                };
            let status = match verdict {
                TrialVerdict::Faulty(symptom, _) if symptom == hit.symptom => Status::Faulty,
                TrialVerdict::Sound => Status::Sound,
                _ => Status::Undetermined,
            };
            statuses.insert(candidate.id(), status);
        }
    }
    Ok(statuses)
}

/// The state is from another release, and this one may store more.
fn verdict(bench: &mut Bench, hit: &Hit) -> Result<TrialVerdict> {
    let trial = hit.trial(bench.root);
    if trial.state == Value::Null {
        return trial.verdict(bench);
    }
    let before = trial.config_before(bench.root, hit.occasion);
    let Some(state) = trial::settled(bench, trial.state, &before)? else { return Ok(TrialVerdict::Void) };
    Trial { state, ..trial }.verdict(bench)
}

/// The measured releases on either side of one, if the fault begins or ends between them.
pub fn open_gap(statuses: &Statuses, release: usize) -> Option<[(usize, Status); 2]> {
    let (below, above) = (statuses.range(..=release).next_back()?, statuses.range(release..).next()?);
    ((*below.1 == Status::Faulty) != (*above.1 == Status::Faulty))
        .then_some([below, above].map(|(at, status)| (*at, *status)))
}

/// The middle of the gap that matters most. An end that is a fix matters more than the birth of an argument.
pub fn next_release(faults: &[(&Candidate, Statuses)], is_untried: impl Fn(usize) -> bool) -> Option<usize> {
    let mut weights: BTreeMap<usize, usize> = BTreeMap::new();
    for (candidate, statuses) in faults {
        for after in statuses.keys().map(|at| at + 1) {
            let Some([(low, below), (high, above)]) = open_gap(statuses, after) else { continue };
            let stops_apply = candidate.hit.symptom != Symptom::Dropped;
            let weight =
                if [below, above].contains(&Status::Sound) { 10 } else { 1 } * if stops_apply { 10 } else { 1 };
            let middle = (low + 1..high).filter(|at| is_untried(*at)).min_by_key(|at| at.abs_diff(low.midpoint(high)));
            middle.into_iter().for_each(|middle| *weights.entry(middle).or_default() += weight * (high - low));
        }
    }
    weights.into_iter().max_by_key(|(_, weight)| *weight).map(|(release, _)| release)
}

/// The run of faulty releases around the proved one. It reaches no further than was measured, unless to the newest.
pub fn written(releases: &[Version], statuses: &Statuses, proved: usize) -> String {
    let is_faulty = |(_, status): &(&usize, &Status)| **status == Status::Faulty;
    let first = statuses.range(..=proved).rev().take_while(is_faulty).last().map_or(proved, |(at, _)| *at);
    let last = statuses.range(proved..).take_while(is_faulty).last().map_or(proved, |(at, _)| *at);
    let end = match releases.get(last + 1) {
        None => String::new(),
        Some(next) if statuses.get(&(last + 1)) == Some(&Status::Sound) && is_next(&releases[last], next) => {
            format!(", < {next}")
        }
        Some(_) => format!(", <= {}", releases[last]),
    };
    format!(">= {}{end}", releases[first])
}

/// Not every release can be had.
fn is_next(version: &Version, next: &Version) -> bool {
    version.major == next.major && next.minor <= version.minor + 1
}

#[cfg(test)]
mod tests {
    use super::Status::*;
    use super::*;

    #[test]
    fn a_range_covers_only_what_was_measured() {
        let releases: Vec<Version> = (0..6).map(|minor| Version::new(1, minor, 0)).collect();
        let range = |statuses: &[(usize, Status)]| written(&releases, &statuses.iter().copied().collect(), 2);
        assert_eq!(range(&[(0, Faulty), (2, Faulty), (5, Faulty)]), ">= 1.0.0");
        assert_eq!(range(&[(0, Undetermined), (2, Faulty), (5, Sound)]), ">= 1.2.0, <= 1.2.0");
        assert_eq!(range(&[(0, Faulty), (1, Sound), (2, Faulty), (3, Sound), (5, Faulty)]), ">= 1.2.0, < 1.3.0");
    }
}
