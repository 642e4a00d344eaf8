//! The things that can happen to a value on its way.

use std::path::Path;
use std::sync::Arc;

use foreplan_syntax::{Name, NodeId};

use crate::limits::Limit;

/// Identifies a path, for as long as a store lives.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(pub u32);

/// A node in a file. It holds no offset, so it stays the same through edits elsewhere.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Site {
    pub file: FileId,
    pub node: NodeId,
}

/// One event of a trail, and where it happened.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Step {
    pub site: Site,
    pub event: Event,
}

/// Every `address` has its module path and no instance keys.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Event {
    /// The provider chooses this attribute when it creates the resource.
    Computed {
        address: Name,
        attribute: Name,
    },
    /// A result of a data source that is read during apply.
    ReadLate {
        address: Name,
        attribute: Name,
    },
    /// A data source waits for `target`.
    Waits {
        reason: Wait,
        holder: Name,
        target: Name,
    },
    /// A call of `timestamp`, `uuid`, `bcrypt` or `plantimestamp`.
    Impure {
        function: Name,
    },
    /// Terraform plans a known result here that the apply will contradict.
    Misplanned(Misplan),
    /// An ordinary later change.
    Change(Change),
    /// The attribute turns unknown because its resource is replaced.
    Replaced {
        address: Name,
        attribute: Name,
    },
    /// The attribute turns unknown because its resource is updated in place.
    Recomputed {
        address: Name,
        attribute: Name,
    },
    /// The plan holds a value for the attribute that the apply changes. `quirk` is the id of the fact that says so.
    Stale {
        address: Name,
        attribute: Name,
        quirk: Name,
    },
    /// A file is read at plan time.
    FileRead {
        path: Arc<Path>,
    },
    /// A root variable has its default.
    Default {
        variable: Name,
    },
    /// Something is assumed without proof.
    Assumed(super::ValueAssumption),
    /// A condition that cannot be determined lies between the origin and the result.
    Undecided,
    Sensitive,
    Local {
        name: Name,
    },
    /// The value enters the module call at `address` as an input.
    Input {
        address: Name,
        name: Name,
    },
    /// The value leaves the module at `address`.
    Output {
        address: Name,
        name: Name,
    },
    /// The value is read back from an argument of a resource or data source.
    Argument {
        address: Name,
        name: Name,
    },
    /// More is unknown after this step than before it.
    Lost(Loss),
    /// Evaluation stopped here. The site means nothing.
    PastLimit(Limit),
}

/// Why a data source waits for a resource.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Wait {
    /// The `depends_on` of the module call `holder`.
    ModuleDependsOn,
    /// The `depends_on` of the data source `holder`.
    DependsOn,
    Reference,
    /// A precondition or postcondition, which makes indirect dependencies count.
    Condition,
}

/// An ordinary change: one that people make without expecting anything to be destroyed.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Change {
    Variable(Name),
    File(Arc<Path>),
    Retag {
        address: Name,
    },
    Edit {
        address: Name,
        argument: Name,
    },
    Grow {
        address: Name,
    },
    /// Any change inside a module that is not available.
    Within {
        address: Name,
    },
    /// What a saved plan really does. Unlike an ordinary change, it can also be a later step of a route.
    Planned {
        address: Name,
        event: PlannedEvent,
    },
}

/// A reason for an action in a saved plan. A name is that of a top-level argument or block.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum PlannedEvent {
    Created,
    /// It is created again, because it was deleted outside Terraform.
    DeletedOutside,
    GainsInstance,
    LosesInstance,
    Tainted,
    /// The plan was made with `-replace`.
    Requested,
    /// `replace_triggered_by` fires.
    Triggered,
    Differs(Name),
    Unknown(Name),
    /// It was changed outside Terraform.
    Drifted(Name),
    /// The plan does not show what changes.
    Changed,
    /// Something changes in a module that is not available.
    ChangesInside,
    /// A value is unknown, and the configuration does not show why.
    Untraced,
}

/// A way in which Terraform plans a known value that the apply then contradicts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Misplan {
    /// A set with an unknown member was put in an order.
    SetOrder,
    /// `matchkeys` took an unknown search value to match nothing.
    MatchKeys,
}

/// How one unknown part made a whole value unknown.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Loss {
    /// A function turned a partly known argument into an unknown result, or into a set of unknown size; or `try` or
    /// `can` dropped what was known of an unknown. The site is the call.
    Function(Name),
    /// The key of a `for` or of an object constructor is unknown. The site is the whole expression.
    Key,
    /// The `if` of a `for` is unknown. The site is the whole expression.
    Filter,
    /// The condition of a conditional is unknown. The site is the whole expression.
    Condition,
    /// A variable's type made a set of unknown members.
    SetType { variable: Name },
}
