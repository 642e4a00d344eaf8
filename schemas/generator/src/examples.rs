//! Answers from hand-written configurations, for the arguments whose values the prober cannot guess.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use foreplan_schemas::{Mode, Provider, Replaces, Resource};
use serde::Deserialize;
use serde_json::{Map, Value as Json};

use crate::catalog::Release;
use crate::faults::trial::{self, Action};
use crate::schema;
use foreplan_prober::planning::bench::Bench;
use foreplan_prober::planning::state::{self, Filling};
use foreplan_prober::plugin::{Value, conform};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Example {
    config: Map<String, Json>,
    /// By argument, what is laid over `config` to change it. The other arguments get a guess.
    #[serde(default)]
    edits: BTreeMap<String, Map<String, Json>>,
    /// Written beside the provider.
    #[serde(default)]
    files: BTreeMap<String, String>,
}

/// Fills in whether a top-level argument replaces its resource, where that has no answer.
pub fn complete(release: &Release, provider: &Provider, scratch: &Path) -> Result<Provider> {
    let mut plugin = crate::providers::configured(release, provider.configuration(), scratch)?;
    let mut resources = schema::resources_of(provider);
    for (name, example) in toml::from_str::<BTreeMap<String, Example>>(include_str!("../examples.toml"))? {
        let Some(resource) = resources.get_mut(&(Mode::Managed, name.as_str().into())) else { continue };
        for (path, text) in &example.files {
            std::fs::create_dir_all(scratch.join(path).parent().unwrap_or(scratch))?;
            std::fs::write(scratch.join(path), text)?;
        }
        for (index, [known, unknown]) in
            answers(&mut Bench::new(&mut plugin, &name, &resource.block), resource, &example)?
        {
            let facts = &mut resource.block.attributes[index].facts;
            (facts.replaces, facts.replaces_when_unknown) = (known, unknown);
        }
    }
    Ok(Provider::new(provider.source(), provider.version().clone(), provider.configuration(), resources))
}

/// By the index of an attribute, for a known value and for an unknown.
fn answers(bench: &mut Bench, resource: &Resource, example: &Example) -> Result<Vec<(usize, [Replaces; 2])>> {
    let config = conform(bench.root, &example.config.clone().into());
    let Some(created) = bench.plan(&Value::Null, &config)? else {
        eprintln!("the example of {} is refused: {}", bench.record.resource, bench.refusal);
        return Ok(Vec::new());
    };
    let state = state::applied(&bench.draft, bench.root, "", &created.state, Filling::Outputs);
    // A made-up state may be replaced whatever changes.
    if matches!(trial::plan(bench, &state, &config)?, Some((Action::Replace, _)) | None) {
        return Ok(Vec::new());
    }
    let mut answers = Vec::new();
    for (index, attribute) in resource.block.attributes.iter().enumerate() {
        let (name, ty) = (attribute.name.as_str(), &attribute.ty);
        if attribute.facts.replaces != Replaces::NotProbed
            || !(attribute.required || attribute.optional)
            || name == "id"
        {
            continue;
        }
        let known = match example.edits.get(name) {
            Some(edit) => {
                conform(bench.root, &Json::Object(example.config.clone().into_iter().chain(edit.clone()).collect()))
            }
            None if attribute.nested.is_some() => continue,
            None => {
                let mut samples = (0..2).map(|index| bench.draft.sample(name, ty, index));
                let other = samples.find(|it| it != state.get(name)).unwrap_or(Value::Null);
                trial::edited(bench.root, &config, name, &|_| other.clone())
            }
        };
        let mut answer = |config: &Value| -> Result<Replaces> {
            Ok(match trial::plan(bench, &state, config)? {
                Some((_, plan)) if plan.state.get(name).resembles(state.get(name)) => Replaces::NotProbed,
                Some((Action::Replace, _)) => Replaces::Always,
                Some((Action::Update, _)) => Replaces::Never,
                _ => Replaces::NotProbed,
            })
        };
        let unknown = trial::edited(&resource.block, &known, name, &|_| Value::Unknown);
        answers.push((index, [answer(&known)?, answer(&unknown)?]));
    }
    Ok(answers)
}
