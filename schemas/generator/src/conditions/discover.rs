//! Proposes conditions for a resource type, by planning its smallest configuration with one or two changes.

use std::collections::BTreeMap;

use anyhow::Result;
use foreplan_prober::planning::state::Filling;
use foreplan_prober::plugin::Value;
use foreplan_schemas::conditions::{Entry, Example};
use serde_json::{Value as Json, json};

use super::confirm::{Confirmation, Subject, confirm};
use super::trial::{Answer, Trial, Variation, first_at, set};

/// The number of pairs of changes that are planned for one type.
const MAX_PAIRS: usize = 600;

/// The fields of a condition.
type Proposal = BTreeMap<&'static str, Json>;

/// Lists the proposals that are confirmed, each after a comment with the provider's error. Other refusals are listed as
/// comments, since they may show a condition that needs specific values.
pub fn discover(subject: &mut Subject) -> Result<String> {
    let resource = subject.resource;
    let mut trial = Trial::new(subject.planner, resource, subject.block, &Example::new())?;
    let (smallest, answer) = trial.vary(&[])?;
    let comment = |text: &str| format!("# {resource}: {}\n", text.split_whitespace().collect::<Vec<_>>().join(" "));
    if let Answer::Invalid(refusal) | Answer::Refused(refusal) = answer {
        return Ok(comment(&format!("the smallest configuration fails: {refusal}")));
    }
    let variations = trial.variations(&subject.constraints);
    let mut search = Search {
        planned: trial.created(&smallest, Filling::Nothing)?,
        smallest,
        trial,
        found: Vec::new(),
        unexplained: Vec::new(),
    };
    let mut accepted = Vec::new();
    // A value of any kind stands for the argument being set. A particular number would be a test of its range.
    let variations: Vec<Variation> =
        variations.into_iter().filter(|it| !it.value.as_ref().is_some_and(Json::is_number)).collect();
    for variation in &variations {
        match search.trial.vary(&[variation])?.1 {
            Answer::Planned => accepted.push(variation),
            Answer::Refused(refusal) => search.repair(variation, &refusal, &variations)?,
            Answer::Invalid(_) | Answer::Crashed => {}
        }
    }
    search.pairs(&accepted)?;

    let Search { found, unexplained, .. } = search;
    let mut text: String = unexplained.iter().map(|refusal| comment(refusal)).collect();
    for proposal in found {
        let line = |(name, value): (&&str, &Json)| Ok(format!("{name} = {}\n", toml::Value::try_from(value)?));
        let body = proposal.iter().map(line).collect::<Result<String>>()?;
        text += &match confirm(subject, &Entry { resource, body: &body }.parse()?)? {
            Confirmation::Confirmed { refusal, .. } => format!("{}[[{resource}]]\n{body}\n", comment(&refusal)),
            Confirmation::NotConfirmed(reason) => comment(&format!("{body} is not confirmed: {reason}")),
        };
    }
    Ok(text)
}

struct Search<'a> {
    trial: Trial<'a>,
    smallest: Value,
    /// The state that the smallest configuration gives, which has the defaults.
    planned: Value,
    found: Vec<Proposal>,
    unexplained: Vec<String>,
}

impl Search<'_> {
    /// Finds the second changes that make the provider accept a refused one. The condition requires one of them.
    fn repair(&mut self, refused: &Variation, refusal: &str, variations: &[Variation]) -> Result<()> {
        let (mut repairs, mut passing) = (Vec::new(), None);
        for other in variations.iter().filter(|other| other.path != refused.path) {
            match self.trial.vary(&[refused, other])?.1 {
                Answer::Planned => _ = passing.get_or_insert(other),
                // Another check may hide a repair, so it counts as one if the error names the argument.
                Answer::Refused(new) if new != refusal && refusal.contains(&other.path) => {}
                _ => continue,
            }
            repairs.push(other);
        }
        let Some(passing) = passing else {
            let note = format!("no change repairs {}: {refusal}", refused.path);
            self.unexplained.extend((!self.unexplained.contains(&note)).then_some(note));
            return Ok(());
        };
        let (mut alternatives, mut defaults, mut fails) = (Example::new(), Example::new(), self.example(&[refused]));
        for repair in repairs {
            add_alternative(alternatives.entry(&repair.path).or_insert(Json::Null), repair);
            match (first_at(&self.smallest, &repair.path).to_json(), first_at(&self.planned, &repair.path).to_json()) {
                _ if repair.value.is_none() => {}
                (Some(written), _) if !written.is_null() => set(&mut fails, &repair.path, &written),
                (_, Some(default)) if !default.is_null() => _ = defaults.insert(repair.path.clone(), default),
                _ => {
                    _ = repair
                        .value
                        .as_ref()
                        .and_then(Json::as_bool)
                        .map(|on| set(&mut fails, &repair.path, &json!(!on)))
                }
            }
        }
        let requirement = if alternatives.len() == 1 { "require" } else { "require_any" };
        let mut proposal = Proposal::from([(requirement, alternatives.into()), ("fails", fails.into())]);
        proposal.insert("passes", self.example(&[refused, passing]).into());
        proposal.extend((!defaults.is_empty()).then(|| ("defaults", defaults.into())));
        self.add(refused, proposal);
        Ok(())
    }

    /// Finds the arguments that the provider accepts alone, but not with some value of an enumerated argument.
    fn pairs(&mut self, accepted: &[&Variation]) -> Result<()> {
        let is_new = |it: &&&Variation| it.value != first_at(&self.planned, &it.path).to_json() || it.value.is_none();
        let changes: Vec<&Variation> = accepted.iter().filter(is_new).copied().collect();
        let choices = changes.iter().filter(|it| it.value.as_ref().is_some_and(Json::is_string));
        let others = || changes.iter().filter(|it| matches!(it.value, None | Some(Json::Bool(true))));
        for (choice, other) in choices.flat_map(|choice| others().map(move |other| (*choice, *other))).take(MAX_PAIRS) {
            if let Answer::Refused(_) = self.trial.vary(&[choice, other])?.1 {
                let (fails, passes) = (self.example(&[choice, other]), self.example(&[choice]));
                let fields = [("forbid", json!([other.path])), ("fails", fails.into()), ("passes", passes.into())];
                self.add(choice, fields.into());
            }
        }
        Ok(())
    }

    /// Values of one argument that have the same requirement share a condition.
    fn add(&mut self, cause: &Variation, mut proposal: Proposal) {
        let is_same = |known: &&mut Proposal| {
            known["when"].get(&cause.path).is_some()
                && ["require", "require_any", "forbid"].iter().all(|field| known.get(field) == proposal.get(field))
        };
        match self.found.iter_mut().find(is_same).and_then(|known| known.get_mut("when")) {
            Some(when) => add_alternative(&mut when[&cause.path], cause),
            None => {
                add_alternative(&mut proposal.entry("when").or_insert(Json::Null)[&cause.path], cause);
                self.found.push(proposal);
            }
        }
    }

    fn example(&self, variations: &[&Variation]) -> Example {
        let (config, mut example) = (self.trial.config(variations), Example::new());
        for Variation { path, .. } in variations {
            set(&mut example, path, &without_nulls(first_at(&config, path).to_json().unwrap_or_default()));
        }
        example
    }
}

fn add_alternative(matcher: &mut Json, variation: &Variation) {
    let alternative = variation.value.clone().unwrap_or(json!({ "set": true }));
    match matcher {
        Json::Null => *matcher = alternative,
        Json::Array(alternatives) => alternatives.push(alternative),
        _ => *matcher = json!([matcher, alternative]),
    }
}

/// TOML has no null. An empty list is a missing block.
fn without_nulls(json: Json) -> Json {
    match json {
        Json::Array(items) => items.into_iter().map(without_nulls).collect(),
        Json::Object(fields) => {
            let written = fields.into_iter().filter(|(_, value)| !value.is_null() && *value != json!([]));
            written.map(|(name, value)| (name, without_nulls(value))).collect()
        }
        _ => json,
    }
}
