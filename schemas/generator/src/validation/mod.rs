//! Finds out what a provider's own validation rejects, by sending it configurations.
//!
//! Arguments that are not under test are sent as unknown, which validation ignores. A rejection therefore does not
//! depend on them. Inside a block they are omitted instead, because the old SDK ignores a whole block that contains an
//! unknown.

mod checks;
mod outline;
mod relations;
mod session;
#[cfg(test)]
mod tests;
mod values;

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

/// Probes the validation of one type. `neighbour` is the same type in the previously probed release. It is reused if
/// the schema is the same, and the calls that established its constraints get the same answers.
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
