//! Whether a replacement that is created first has the same identity as the object that it replaces.

use foreplan_analysis::{Config, ResourcePlan};

use crate::arguments::Difference;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Collision {
    /// The cloud refuses to create the new object.
    Refused,
    /// Creating it changes nothing, so deleting the old object removes it.
    Removed,
}

pub(crate) fn of(plan: &ResourcePlan, config: &Config, differences: &[Difference]) -> Option<Collision> {
    let changes = |name: &str| differences.iter().any(|difference| difference.argument == name);
    let identity = plan.identities(config).find(|identity| !identity.arguments().any(changes))?;
    Some(if identity.is_idempotent { Collision::Removed } else { Collision::Refused })
}
