//! Finds out what a provider's own validation rejects, by sending it configurations.
//!
//! Whatever an experiment is not about is sent as unknown, which validation skips. So what is rejected here is
//! rejected whatever the other arguments are. Within a block it is left out instead, since the old SDK skips
//! a whole block that holds an unknown.

mod checks;
pub mod members;
mod outline;
mod relations;
mod session;
#[cfg(test)]
mod tests;
mod values;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use foreplan_schemas::validation::Constraint;
use foreplan_schemas::{Block, Mode};

use crate::plugin::Validator;
use outline::Outline;
use session::{Session, Witness};

/// What one release of a provider rejects in one type.
pub struct Probed {
    pub constraints: Vec<Constraint>,
    block: Block,
    witnesses: Vec<Witness>,
}

/// `neighbour` is the same type in the release that was probed before. It stands if the schema is the same, and the
/// calls that its constraints depend on get the same answers.
pub fn probe(
    validator: &mut dyn Validator,
    (mode, name): (Mode, &str),
    block: &Block,
    neighbour: Option<Probed>,
) -> Result<Probed> {
    let outline = Outline::of(block);
    let mut session = Session::new(validator, mode, name, &outline);
    if let Some(neighbour) = neighbour.filter(|neighbour| neighbour.block == *block)
        && session.agrees_with(&neighbour.witnesses)?
    {
        return Ok(neighbour);
    }
    let mut constraints = relations::probe(&mut session)?;
    constraints.extend(values::probe(&mut session, &constraints)?);
    Ok(Probed { constraints, block: block.clone(), witnesses: session.witnesses })
}

/// The candidate values that each argument accepts, by path. An argument that accepts none is left out.
pub fn accepted(
    validator: &mut dyn Validator,
    (mode, name): (Mode, &str),
    block: &Block,
    relations: &[Constraint],
    candidates: BTreeMap<String, BTreeSet<String>>,
) -> Result<BTreeMap<String, Vec<String>>> {
    let outline = Outline::of(block);
    values::accepted(&mut Session::new(validator, mode, name, &outline), relations, &candidates)
}
