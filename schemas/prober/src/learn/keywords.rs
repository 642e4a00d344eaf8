//! Adds the keywords that an argument accepts besides the format that its error message names.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use foreplan_schemas::validation::{Check, Constraint};
use foreplan_schemas::{Block, Mode, history_of};

use crate::plugin::Validator;
use crate::validation;

const LONGEST_KEYWORD: usize = 40;

/// Tries the keywords that the bundled history has for an argument, and the words that its description quotes.
pub(super) fn allow(
    validator: &mut dyn Validator,
    source: &str,
    (mode, name): (Mode, &str),
    block: &Block,
    constraints: &mut [Constraint],
) -> Result<()> {
    let bundled = history_of(source.trim_end_matches("-beta")).into_iter().flat_map(|history| {
        history.releases().last().into_iter().flat_map(|newest| history.constraints(mode, name, newest))
    });
    let bundled: Vec<&Constraint> = bundled.collect();
    let mut candidates: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for constraint in &*constraints {
        let Constraint::Value { path, any_of } = constraint else { continue };
        if any_of.iter().any(Check::describes_form) {
            let known = bundled.iter().flat_map(|it| it.listed_values(path)).map(|word| word.as_str());
            let words = known.chain(description(block, path).into_iter().flat_map(quoted_words));
            let rejected = words.filter(|word| !any_of.iter().any(|check| check.passes(word)));
            candidates.entry(path.to_string()).or_default().extend(rejected.map(str::to_owned));
        }
    }
    for (path, keywords) in validation::accepted(validator, (mode, name), block, constraints, candidates)? {
        constraints.iter_mut().for_each(|constraint| constraint.allow_keywords(&path, &keywords));
    }
    Ok(())
}

fn description<'a>(block: &'a Block, path: &str) -> Option<&'a str> {
    let Some((first, rest)) = path.split_once('.') else { return block.attribute(path)?.description.as_deref() };
    let of_attribute = || Some(&block.attribute(first)?.nested.as_ref()?.1);
    description(block.nested_block(first).map(|nested| &nested.block).or_else(of_attribute)?, rest)
}

/// The single words that a text has in backticks or in quotes.
pub fn quoted_words(text: &str) -> impl Iterator<Item = &str> {
    let quoted = ['`', '"'].into_iter().flat_map(|mark| text.split(mark).skip(1).step_by(2));
    quoted.filter(|word| (1..=LONGEST_KEYWORD).contains(&word.len()) && !word.contains([' ', '\n', '"', '$']))
}
