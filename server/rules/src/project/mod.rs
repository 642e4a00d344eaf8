//! How a team tunes its findings: the levels in foreplan.toml, suppression comments and baselines.

mod baseline;
mod suppression;

use foreplan_workspace::{Level, Project};

use crate::finding::{Finding, Severity};
use crate::rules::setup::invalid_settings;
use crate::rules::{gives_only_hints, unknown_rule};
pub use baseline::{Baseline, Identity};
pub use suppression::{Suppression, Suppressions};

/// The finding at the level that is set for its rule and its file. None if that is off, or the file is excluded.
pub fn leveled(project: &Project, finding: Finding) -> Option<Finding> {
    let severity = match project.level(finding.rule, finding.anchor().path()) {
        _ if project.excludes(finding.location.path()) => return None,
        Some(Level::Off) => return None,
        Some(Level::Hint) => Severity::Hint,
        Some(_) if finding.severity == Severity::Hint && !gives_only_hints(finding.rule) => Severity::Hint,
        Some(Level::Warning) => Severity::Warning,
        Some(Level::Error) => Severity::Error,
        None => finding.severity,
    };
    Some(Finding { severity, ..finding })
}

/// The mistakes in foreplan.toml.
pub fn problems(project: &Project) -> Vec<Finding> {
    let unknown = project.rule_ids.iter().filter_map(|(location, id)| Some((location.clone(), unknown_rule(id)?)));
    unknown.chain(project.problems.iter().cloned()).map(|problem| invalid_settings::finding(&problem)).collect()
}
