//! Tests a condition against one release of the real provider.

use std::collections::BTreeSet;

use anyhow::Result;
use foreplan_prober::planning::member::last_name;
use foreplan_prober::plugin::{Planner, Value};
use foreplan_schemas::Block;
use foreplan_schemas::conditions::{Condition, Literal};
use foreplan_schemas::validation::Constraint;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::trial::{Answer, Trial, Variation, Written, first_at};

#[derive(Debug, Serialize, Deserialize)]
pub enum Confirmation {
    Confirmed {
        only_new: bool,
        refusal: String,
    },
    /// With the reason.
    NotConfirmed(String),
}

/// One resource type of a running provider.
pub struct Subject<'a> {
    pub planner: &'a mut dyn Planner,
    pub resource: &'a str,
    pub block: &'a Block,
    pub constraints: Vec<&'a Constraint>,
}

/// The provider must plan the passing example, and refuse the failing one. It must also refuse each variation of the
/// failing example that still violates the condition, which exposes a missing exception.
pub fn confirm(subject: &mut Subject, condition: &Condition) -> Result<Confirmation> {
    let unconfirmed = |reason: String| Ok(Confirmation::NotConfirmed(reason));
    let is_violated = |config: &Value| !condition.violations(&Written(config)).is_empty();

    let mut trial = Trial::new(subject.planner, subject.resource, subject.block, &condition.passes)?;
    let passing = trial.config(&[]);
    match trial.answer(&passing)? {
        Answer::Planned if is_violated(&passing) => return unconfirmed("the passing example violates it".into()),
        Answer::Planned => {}
        answer => return unconfirmed(format!("the passing example is {answer:?}")),
    }

    let mut trial = Trial::new(subject.planner, subject.resource, subject.block, &condition.fails)?;
    let failing = trial.config(&[]);
    let answer = trial.answer(&failing)?;
    let refusal = match &answer {
        _ if !is_violated(&failing) => return unconfirmed("the failing example does not violate it".into()),
        Answer::Refused(refusal) => refusal.clone(),
        Answer::Invalid(_) if subject.constraints.iter().any(|it| is_covered_by(condition, it)) => {
            return unconfirmed("a constraint of the history covers it".into());
        }
        // A validator that reads several arguments stops the plan as well.
        Answer::Invalid(refusal) if names_several_arguments(refusal, condition) => refusal.clone(),
        _ => return unconfirmed(format!("the failing example is {answer:?}")),
    };
    for variation in named_values(condition).chain(trial.variations(&subject.constraints)) {
        if is_violated(&trial.config(&[&variation]))
            && let (config, Answer::Planned) = trial.vary(&[&variation])?
            && is_violated(&config)
        {
            let value = first_at(&config, &variation.path).to_json().unwrap_or_default();
            return unconfirmed(format!("the failing example is planned with {} = {value}", variation.path));
        }
    }
    if trial.has_given_up() {
        return unconfirmed("the provider crashes on variations of the failing example".into());
    }
    let only_new = matches!(answer, Answer::Refused(_)) && trial.answer_if_existing(&failing, &passing)? != answer;
    Ok(Confirmation::Confirmed { only_new, refusal })
}

fn names_several_arguments(message: &str, condition: &Condition) -> bool {
    let words: BTreeSet<&str> = message.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
    condition.paths().filter(|path| words.contains(last_name(path))).collect::<BTreeSet<_>>().len() > 1
}

/// Whether a constraint relates the same arguments, so that another rule reports the mistake.
fn is_covered_by(condition: &Condition, constraint: &Constraint) -> bool {
    let related = match constraint {
        Constraint::AtMostOneOf(paths) | Constraint::AtLeastOneOf { paths, .. } => paths.clone(),
        Constraint::RequiredWith { path, other } => vec![path.clone(), other.clone()],
        _ => return false,
    };
    condition.paths().all(|path| related.iter().any(|it| *it == path))
}

/// The values that `when` lists, which the provider's validation may not.
fn named_values(condition: &Condition) -> impl Iterator<Item = Variation> {
    let json = |literal: &Literal| match literal {
        Literal::Bool(value) => Json::from(*value),
        Literal::Number(number) => Json::from(*number),
        Literal::String(text) => Json::from(text.as_str()),
    };
    condition.when.iter().flat_map(move |(path, matcher)| {
        matcher.literals().map(move |literal| Variation { path: condition.full_path(path), value: Some(json(literal)) })
    })
}
