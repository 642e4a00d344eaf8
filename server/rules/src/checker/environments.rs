//! Combines the findings of a root's environments. An environment that Foreplan only inferred proves less.

use std::cell::LazyCell;
use std::cmp::Ordering;
use std::path::Path;

use foreplan_analysis::Location;
use foreplan_workspace::{Environment, Origin};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::finding::{Assumption, Finding, MissingThing, Severity};
use crate::rules::setup::undeployed_environment;

/// An environment with variable files is taken not to be deployed if this many different things fail only in it.
const MANY_FAILURES: usize = 4;
/// The same for an environment that is only a key or a value in the configuration.
const MANY_FAILURES_WITHOUT_FILES: usize = 2;

/// What one environment gave.
pub(super) struct EnvironmentFindings<'a> {
    pub environment: &'a Environment,
    /// Where it was inferred from, as a message shows it.
    pub evidence: String,
    pub findings: Vec<Finding>,
}

/// Identifies a finding across environments, whose values may make its message differ.
type Place = (&'static str, Location, Option<String>);

/// `without_environment` gives the findings of the root with none of the inferred inputs.
pub(super) fn combine(
    root: &Path,
    mut results: Vec<EnvironmentFindings>,
    without_environment: impl FnOnce() -> Vec<Finding>,
) -> Vec<Finding> {
    if let [only] = &mut results[..]
        && only.environment.name.is_none()
    {
        return std::mem::take(&mut only.findings);
    }
    let mut combined = Vec::new();
    if results.iter().any(|it| it.environment.is_inferred() && it.findings.iter().any(is_serious)) {
        let everywhere = places_in_all(&results);
        results.retain(|result| {
            let failures = own_failures(result, &everywhere);
            let is_undeployed = is_undeployed(result.environment, &failures);
            let hint = || undeployed_environment::finding(root, result.environment, &result.evidence, &failures);
            combined.extend(is_undeployed.then(hint));
            !is_undeployed
        });
        let without_environment = LazyCell::new(without_environment);
        if results.is_empty() {
            combined.extend(without_environment.iter().cloned());
        }
        // One guess does not make a mistake certain, but it does not hide one that holds without it either.
        let is_alone =
            matches!(&results[..], [only] if only.environment.is_inferred() && only.findings.iter().any(is_serious));
        let given = results.iter().filter(|it| !it.environment.is_inferred()).flat_map(|it| &it.findings);
        let given = given.chain(is_alone.then(|| &*without_environment).into_iter().flatten());
        let unguessed: FxHashMap<Place, Severity> =
            given.filter(|it| is_serious(it)).map(|it| (place_of(it), it.severity)).collect();
        let everywhere = places_in_all(&results);
        for result in results.iter_mut().filter(|result| result.environment.is_inferred()) {
            for finding in result.findings.iter_mut().filter(|it| is_serious(it)) {
                let place = place_of(finding);
                if !everywhere.contains(&place) && unguessed.get(&place).is_none_or(|it| *it < finding.severity) {
                    finding.severity = Severity::Warning;
                    finding.inferred_from = Some(result.evidence.clone());
                }
            }
        }
    }
    let has_unnamed = results.iter().any(|result| result.environment.name.is_none());
    let count = results.len();
    let mut known = FxHashMap::default();
    results.into_iter().for_each(|result| add(&mut combined, &mut known, result));
    combined.into_iter().map(|finding| named(finding, count, has_unnamed)).collect()
}

fn holds_for_some_inputs(finding: &Finding) -> bool {
    finding.outcome.is_some() || finding.depends_on_inputs
}

fn is_serious(finding: &Finding) -> bool {
    finding.severity > Severity::Hint && holds_for_some_inputs(finding)
}

fn place_of(finding: &Finding) -> Place {
    (finding.rule, finding.fails_at.as_ref().unwrap_or(&finding.location).clone(), finding.address.clone())
}

fn places_of(findings: &[Finding]) -> FxHashSet<Place> {
    findings.iter().filter(|finding| is_serious(finding)).map(place_of).collect()
}

/// The places that have a finding in every environment. It is empty for a single one, which shows no agreement.
fn places_in_all(results: &[EnvironmentFindings]) -> FxHashSet<Place> {
    let each = results.iter().map(|result| places_of(&result.findings)).filter(|_| results.len() > 1);
    each.reduce(|all, own| &all & &own).unwrap_or_default()
}

/// One finding for each thing that Terraform rejects in an environment, and not in all.
fn own_failures<'f>(result: &'f EnvironmentFindings, everywhere: &FxHashSet<Place>) -> Vec<&'f Finding> {
    let mut missing: FxHashSet<&MissingThing> = FxHashSet::default();
    let rejected = result.findings.iter().filter(|it| is_serious(it) && it.outcome.is_none());
    let own = rejected.filter(|it| !everywhere.contains(&place_of(it)));
    own.filter(|it| it.missing.as_ref().is_none_or(|thing| missing.insert(thing))).collect()
}

fn is_undeployed(environment: &Environment, failures: &[&Finding]) -> bool {
    let many = match environment.origin {
        _ if !environment.is_inferred() => return false,
        _ if environment.looks_unfinished => 1,
        Origin::Configuration(..) if failures.iter().any(|it| matches!(it.missing, Some(MissingThing::Path(_)))) => 1,
        Origin::Configuration(..) => MANY_FAILURES_WITHOUT_FILES,
        _ => MANY_FAILURES,
    };
    failures.len() >= many
}

/// A finding that an earlier environment has too gains this one's name. Two predictions about one resource are the same
/// even if their messages differ, and the more severe one is kept.
fn add(combined: &mut Vec<Finding>, known: &mut FxHashMap<Place, Vec<usize>>, result: EnvironmentFindings) {
    let before = combined.len();
    for mut finding in result.findings {
        finding.environments.extend(result.environment.name.clone().filter(|_| holds_for_some_inputs(&finding)));
        let is_same = |other: &Finding| {
            finding.outcome.is_some()
                || (other.severity, &other.location, &other.message)
                    == (finding.severity, &finding.location, &finding.message)
        };
        let indices = known.entry(place_of(&finding)).or_default();
        let Some(index) = indices.iter().copied().find(|index| *index < before && is_same(&combined[*index])) else {
            indices.push(combined.len());
            combined.push(finding);
            continue;
        };
        let same = &mut combined[index];
        match finding.severity.cmp(&same.severity) {
            Ordering::Greater => *same = finding,
            Ordering::Less => {}
            Ordering::Equal => {
                let others: Vec<String> = finding.also.into_iter().filter(|it| !same.also.contains(it)).collect();
                same.also.extend(others);
                finding.environments.retain(|name| !same.environments.contains(name));
                same.environments.extend(finding.environments);
            }
        }
    }
}

fn named(mut finding: Finding, environments: usize, has_unnamed: bool) -> Finding {
    // Naming some would suggest that the others are not affected.
    if has_unnamed && finding.inferred_from.is_none() && finding.environments.len() + 1 == environments {
        finding.environments.clear();
    }
    if !finding.environments.is_empty() {
        let plural = if finding.environments.len() == 1 { "" } else { "s" };
        let names = finding.environments.join("`, `");
        finding.message = finding.message.explained(format!("This applies to the environment{plural} `{names}`."));
    }
    let assumption = finding.inferred_from.take().map(|evidence| Assumption::Environment { evidence });
    Finding { message: finding.message.clone().assuming(assumption), ..finding }
}
