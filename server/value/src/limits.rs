//! Limits on evaluation. A result that exceeds one is undetermined. All are far above real use.

use std::fmt;

use foreplan_syntax::NodeId;

use crate::{Event, FileId, Marks, Site, Trail, Value};

/// Nodes in one value or type. A shared part counts once for each place it is in.
pub const VALUE_NODES: usize = 1_000_000;

/// Bytes of text in one value.
pub const TEXT_BYTES: usize = 16 << 20;

/// Levels of nesting in one value or type.
pub const VALUE_DEPTH: usize = 128;

/// Work for one expression: a step for each node evaluated, and more for large arguments and results.
pub const STEPS: usize = 5_000_000;

/// Work for one plan. Past it an expression gets only [`FEW_STEPS`], so that ordinary ones are still evaluated.
pub const PLAN_STEPS: usize = 20_000_000;

pub const FEW_STEPS: usize = 1_000;

/// Templates that render further templates.
pub const TEMPLATE_DEPTH: usize = 8;

/// Bits on either side of a number's binary point.
pub const NUMBER_BITS: u64 = 4096;

/// A bound on the work that one expression can ask for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Limit {
    Size,
    Steps,
    PlanSteps,
    Templates,
}

impl Limit {
    /// The first limit that was reached on the way to a value.
    pub fn reached_by(value: &Value) -> Option<Limit> {
        let trail = value.marks().contains(Marks::PAST_LIMIT).then(|| value.deep_trail())?;
        trail.steps(Marks::PAST_LIMIT).iter().find_map(|step| match step.event {
            Event::PastLimit(limit) => Some(limit),
            _ => None,
        })
    }

    /// The trail of a result that exceeds this limit. It has no site, because the caller knows the expression.
    pub(crate) fn trail(self) -> Trail {
        Trail::origin(Marks::PAST_LIMIT, Site { file: FileId(u32::MAX), node: NodeId(0) }, Event::PastLimit(self))
    }

    pub(crate) fn result(self) -> Value {
        Value::unseen().with(&self.trail())
    }
}

/// A clause about the expression, which says what the limit is.
impl fmt::Display for Limit {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Limit::Size => write!(
                formatter,
                "its value has more than {VALUE_NODES} parts, {} MiB of text or {VALUE_DEPTH} nested levels",
                TEXT_BYTES >> 20
            ),
            Limit::Steps => write!(formatter, "it takes more than {STEPS} steps to evaluate"),
            Limit::PlanSteps => write!(formatter, "the plan takes more than {PLAN_STEPS} steps to evaluate"),
            Limit::Templates => write!(formatter, "it nests templates more than {TEMPLATE_DEPTH} levels deep"),
        }
    }
}
