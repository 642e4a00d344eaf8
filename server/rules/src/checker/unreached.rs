//! Keeps one finding where both the declared types and a plan show the same mistake.

use foreplan_analysis::Location;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::finding::{Finding, Severity};
use crate::rules::values::{invalid_index, unknown_attribute};

/// A plan that reaches the mistake, in any root or environment, gives the better finding, unless that is only a hint.
pub(super) fn without_repeats<T>(mut findings: Vec<(T, &Finding)>) -> Vec<(T, &Finding)> {
    let declared: FxHashMap<&Location, Severity> =
        findings.iter().filter(|(_, it)| it.needs_evaluation).map(|(_, it)| (&it.location, it.severity)).collect();
    let mut reached = FxHashSet::default();
    findings.retain(|(_, finding)| {
        if finding.needs_evaluation || ![unknown_attribute::RULE.id, invalid_index::RULE.id].contains(&finding.rule) {
            return true;
        }
        let mut places = finding.ends.iter().chain([&finding.location]);
        let Some((place, severity)) = places.find_map(|place| declared.get_key_value(place)) else { return true };
        let is_better = finding.severity >= *severity;
        reached.extend(is_better.then_some(*place));
        is_better
    });
    findings.retain(|(_, finding)| !(finding.needs_evaluation && reached.contains(&finding.location)));
    findings
}
