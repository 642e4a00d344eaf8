//! Finds out what a provider's own validation rejects, by sending it configurations.
//!
//! Whatever an experiment is not about is sent as unknown, which validation skips. So what is rejected here is
//! rejected whatever the other arguments are. Within a block it is left out instead, since the old SDK skips
//! a whole block that holds an unknown.

mod checks;
#[cfg(test)]
mod collection_tests;
pub mod members;
mod outline;
mod relations;
mod samples;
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
    /// None if a crash cut the probing short.
    witnesses: Option<Vec<Witness>>,
    is_filled: bool,
}

/// `neighbour` is the same type in the release that was probed before. It stands if the schema is the same, and the
/// calls that its constraints depend on get the same answers.
pub fn probe(
    validator: &mut dyn Validator,
    (mode, name): (Mode, &str),
    block: &Block,
    neighbour: Option<Probed>,
) -> Result<Probed> {
    let is_filled = neighbour.as_ref().is_some_and(|neighbour| neighbour.is_filled);
    let probed = probe_once(validator, (mode, name), block, neighbour, is_filled)?;
    if probed.witnesses.is_some() || is_filled {
        return Ok(probed);
    }
    // The usual cause of a crash is a validator that reads a required member of a block without testing for null.
    let filled = probe_once(validator, (mode, name), block, None, true)?;
    Ok(if filled.constraints.len() < probed.constraints.len() { probed } else { filled })
}

fn probe_once(
    validator: &mut dyn Validator,
    (mode, name): (Mode, &str),
    block: &Block,
    neighbour: Option<Probed>,
    is_filled: bool,
) -> Result<Probed> {
    let mut outline = Outline::of(block);
    if is_filled {
        outline.fill_required();
    }
    let mut session = Session::new(validator, mode, name, &outline);
    if let Some(neighbour) = neighbour.filter(|neighbour| neighbour.block == *block)
        && let Some(witnesses) = &neighbour.witnesses
        && session.agrees_with(witnesses)?
    {
        return Ok(neighbour);
    }
    let mut constraints = relations::probe(&mut session)?;
    constraints.extend(values::probe(&mut session, &constraints)?);
    let witnesses = (!session.has_crashed()).then_some(session.witnesses);
    Ok(Probed { constraints, block: block.clone(), witnesses, is_filled })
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
