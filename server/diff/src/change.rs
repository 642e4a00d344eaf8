//! What a comparison returns.

use std::path::{Path, PathBuf};

use foreplan_analysis::Location;
use foreplan_rules::{Finding, Note};

/// The predicted plans of some roots.
#[derive(Debug, Clone, Default)]
pub struct Diff {
    /// Destructive changes come first, and certain ones before uncertain ones.
    pub changes: Vec<InstanceChange>,
    pub uncompared: Vec<Uncompared>,
    /// Empty unless the caller adds the result of [`Comparison::removed_outputs`](crate::Comparison::removed_outputs).
    pub removed_outputs: Vec<crate::RemovedOutput>,
    /// Sorted by provider and versions.
    pub providers: Vec<crate::ProviderChange>,
    /// Empty unless the caller adds the result of [`Comparison::ended_faults`](crate::Comparison::ended_faults).
    pub ended_faults: Vec<Finding>,
    /// How many combinations of a root and an environment the edit affects.
    pub plans: usize,
    /// The roots in which a resource is deleted and a similar one is created, so that [`Comparison::repair`] may help.
    ///
    /// [`Comparison::repair`]: crate::Comparison::repair
    pub with_renames: Vec<PathBuf>,
}

/// What a plan does to an instance, ordered from the most to the least severe.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum PlanAction {
    Delete,
    Replace,
    Forget,
    Update,
    Create,
    /// Only the address changes.
    Move,
}

#[derive(Debug, Clone)]
pub struct InstanceChange {
    pub root: PathBuf,
    pub environment: Option<String>,
    /// The address as a plan prints it, without the keys that cannot be determined.
    pub address: String,
    /// The address without any keys.
    pub block: String,
    /// The worst possible action, if the change is uncertain.
    pub action: PlanAction,
    /// Why the real plan may have another action. None if it is certain.
    pub uncertainty: Option<String>,
    pub from: Option<String>,
    /// The arguments that force the replacement, or that change in an update.
    pub arguments: Vec<String>,
    pub details: Vec<ChangedValue>,
    /// The edited line that causes it.
    pub location: Location,
    /// The steps from that line to the resource.
    pub trail: Vec<Note>,
    /// Whether the change of another resource causes it.
    pub is_cascade: bool,
    /// Whether it is a possible replacement only because Foreplan has no schema for the type.
    pub lacks_schema: bool,
    pub creates_first: bool,
    /// What goes wrong if it is created first under the identity that the old object still has.
    pub collision: Option<crate::Collision>,
    /// Whether it has `prevent_destroy`, which makes a plan that destroys it fail.
    pub is_protected: bool,
    pub holds_data: bool,
}

/// One value that differs.
#[derive(Debug, Clone)]
pub struct ChangedValue {
    pub path: String,
    pub shown: ShownChange,
    pub replaces: bool,
    pub is_certain: bool,
}

/// Each text is on one line.
#[derive(Debug, Clone)]
pub enum ShownChange {
    /// The value is a secret, or cannot be written.
    Hidden,
    Changed([String; 2]),
    Added(String),
    Removed(String),
    /// A list has the same elements in another order.
    Reordered,
}

/// Something that an edit affects and that could not be compared.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Uncompared {
    pub root: PathBuf,
    /// A short clause for the closing summary, such as "a file has a syntax error".
    pub cause: &'static str,
    /// What was not compared and why, and what to do about it.
    pub message: String,
    /// The location of the cause, unless a finding already marks it.
    pub location: Option<Location>,
    pub holds_data: bool,
}

impl Uncompared {
    pub(crate) fn new(root: &Path, location: Option<&Location>, cause: &'static str, message: String) -> Uncompared {
        Uncompared {
            root: root.into(),
            cause,
            message,
            location: location.map(Location::as_written),
            holds_data: false,
        }
    }
}

impl PlanAction {
    pub fn name(self) -> &'static str {
        match self {
            PlanAction::Delete => "delete",
            PlanAction::Replace => "replace",
            PlanAction::Forget => "forget",
            PlanAction::Update => "update",
            PlanAction::Create => "create",
            PlanAction::Move => "move",
        }
    }

    pub fn destroys(self) -> bool {
        matches!(self, PlanAction::Delete | PlanAction::Replace)
    }
}

impl Diff {
    pub(crate) fn of_crash(root: &Path, message: &str) -> Diff {
        Diff { uncompared: vec![Uncompared::new(root, None, "Foreplan crashed", message.into())], ..Diff::default() }
    }

    pub fn merged(all: Vec<Diff>) -> Diff {
        let mut whole = Diff::default();
        for Diff { changes, uncompared, removed_outputs, providers, ended_faults, plans, with_renames } in all {
            whole.ended_faults.extend(ended_faults);
            whole.providers.extend(providers);
            whole.removed_outputs.extend(removed_outputs);
            whole.changes.extend(changes);
            whole.uncompared.extend(uncompared);
            whole.with_renames.extend(with_renames);
            whole.plans += plans;
        }
        whole.changes.sort_by_cached_key(|it| {
            let rank = (!it.action.destroys(), it.action.destroys() && it.uncertainty.is_some());
            (rank, it.root.clone(), it.environment.clone(), (!it.action.destroys()).then_some(it.action), it.is_cascade)
        });
        whole.uncompared.sort();
        whole.uncompared.dedup_by(|later, first| (&later.root, &later.message) == (&first.root, &first.message));
        whole.providers.sort();
        whole.providers.dedup();
        whole.with_renames.dedup();
        whole
    }

    pub fn destructions(&self) -> impl Iterator<Item = &InstanceChange> {
        self.changes.iter().filter(|change| change.action.destroys())
    }
}
