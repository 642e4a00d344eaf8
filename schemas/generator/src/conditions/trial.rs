//! Turns the example of a condition into a whole configuration, and plans it with small changes.

use anyhow::Result;
use foreplan_prober::planning::bench::Bench;
use foreplan_prober::planning::draft::{Pick, Picks};
use foreplan_prober::planning::member::{self, Member, join, parent};
use foreplan_prober::planning::state::{self, Filling};
use foreplan_prober::plugin::{Planner, Step, Value};
use foreplan_schemas::conditions::{Content, Example, Literal, Node};
use foreplan_schemas::validation::Constraint;
use foreplan_schemas::{Block, Type};
use serde_json::Value as Json;

const STUDY_ROUNDS: usize = 5;
/// Each crash costs a restart, which takes seconds.
const MAX_CRASHES: usize = 3;
/// Of a longer list of allowed values, only this many are tried.
const MAX_VALUES: usize = 60;

pub struct Trial<'a> {
    bench: Bench<'a>,
    example: Example,
}

/// One more argument, or another value for one.
#[derive(Debug, Clone, PartialEq)]
pub struct Variation {
    pub path: String,
    /// None for any value that the provider accepts.
    pub value: Option<Json>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Answer {
    /// Validation rejects the configuration, so Terraform would not plan it.
    Invalid(String),
    Refused(String),
    Planned,
    /// The provider crashed, now or too often before.
    Crashed,
}

impl<'a> Trial<'a> {
    pub fn new(planner: &'a mut dyn Planner, resource: &str, root: &'a Block, example: &Example) -> Result<Self> {
        let mut trial = Self { bench: Bench::new(planner, resource, root), example: example.clone() };
        trial.study(&[], true)?;
        Ok(trial)
    }

    /// Learns valid values for the arguments that are filled in.
    pub fn study(&mut self, variations: &[&Variation], adds_missing: bool) -> Result<()> {
        self.bench.study(&self.picks(variations), adds_missing, STUDY_ROUNDS)
    }

    fn picks(&self, variations: &[&Variation]) -> Picks {
        let mut picks: Picks = variations.iter().map(|it| (it.path.clone(), Pick::Sample(0))).collect();
        add_picks(&self.example, "", &mut picks);
        picks
    }

    pub fn config(&self, variations: &[&Variation]) -> Value {
        let mut example = self.example.clone();
        for Variation { path, value } in variations {
            value.iter().for_each(|value| set(&mut example, path, value));
        }
        overlay(self.bench.root, &self.bench.draft.write(&self.picks(variations)), &example)
    }

    pub fn answer(&mut self, config: &Value) -> Result<Answer> {
        self.bench.refusal.clear();
        if self.bench.is_valid(config)? {
            self.plan(&Value::Null, config)
        } else {
            Ok(Answer::Invalid(self.bench.refusal.clone()))
        }
    }

    fn plan(&mut self, prior: &Value, config: &Value) -> Result<Answer> {
        let crashes = std::mem::take(&mut self.bench.record.crashes);
        let is_planned = crashes < MAX_CRASHES && self.bench.plan(prior, config)?.is_some();
        let has_crashed = crashes >= MAX_CRASHES || self.bench.record.crashes > 0;
        self.bench.record.crashes += crashes;
        Ok(match is_planned {
            true => Answer::Planned,
            false if has_crashed => Answer::Crashed,
            false => Answer::Refused(self.bench.refusal.clone()),
        })
    }

    pub fn has_given_up(&self) -> bool {
        self.bench.record.crashes >= MAX_CRASHES
    }

    /// Like [`Self::answer`], but it first corrects the made-up values if validation rejects them.
    pub fn vary(&mut self, variations: &[&Variation]) -> Result<(Value, Answer)> {
        let config = self.config(variations);
        let answer = self.answer(&config)?;
        if !matches!(answer, Answer::Invalid(_)) || !self.bench.has_learnt {
            return Ok((config, answer));
        }
        self.study(variations, false)?;
        let config = self.config(variations);
        Ok((config.clone(), self.answer(&config)?))
    }

    /// The state after creating a configuration. Null if the provider refuses it.
    pub fn created(&mut self, config: &Value, filling: Filling) -> Result<Value> {
        let plan = self.bench.plan(&Value::Null, config)?;
        Ok(plan.map_or(Value::Null, |it| state::applied(&self.bench.draft, self.bench.root, "", &it.state, filling)))
    }

    /// What the provider says to `config` if the resource already has its values. `similar` is a configuration that
    /// can be created, and supplies the rest of the state.
    pub fn answer_if_existing(&mut self, config: &Value, similar: &Value) -> Result<Answer> {
        let created = self.created(similar, Filling::Samples)?;
        let field = |member: Member| {
            let (name, written) = (member.name(), config.get(member.name()));
            let is_kept = written == similar.get(name) || *written == Value::Null && member.is_computed();
            (name.clone(), if is_kept { created.get(name) } else { written }.clone())
        };
        let state = Value::Map(member::members(self.bench.root).map(field).collect());
        self.plan(&state, config)
    }

    /// Each allowed value of each enumerated or boolean argument, and one value of each other argument. Nested
    /// arguments are varied in the blocks that the example has.
    pub fn variations(&self, constraints: &[&Constraint]) -> Vec<Variation> {
        let (config, mut variations) = (self.config(&[]), Vec::new());
        let is_written = |path: &str| !first_at(&config, path).is_empty();
        for (path, member) in member::arguments(self.bench.root).into_iter().filter(|(it, _)| is_written(parent(it))) {
            let mut values: Vec<Option<Json>> = match member.leaf_type() {
                Some(Type::Bool) => vec![Some(true.into()), Some(false.into())],
                Some(Type::String) => {
                    let allowed = constraints.iter().flat_map(|constraint| constraint.listed_values(&path));
                    allowed.take(MAX_VALUES).map(|value| Some(value.as_str().into())).collect()
                }
                // Only some numbers may be refused.
                Some(Type::Number) => match first_at(&config, &path) {
                    Value::Number(number) => vec![Some((number + 1.0).into()), Some((number * 10.0).into())],
                    _ => Vec::new(),
                },
                _ => Vec::new(),
            };
            if values.is_empty() && !is_written(&path) {
                values.push(None);
            }
            variations.extend(values.into_iter().map(|value| Variation { path: path.clone(), value }));
        }
        variations
    }
}

/// The value at a path, in the first element of each list on the way.
pub fn first_at<'a>(config: &'a Value, path: &str) -> &'a Value {
    path.split('.').filter(|name| !name.is_empty()).fold(config, |value, name| match value {
        Value::List(_) => value.at(&[Step::Index(0)]).get(name),
        _ => value.get(name),
    })
}

/// A block is written as a table, or as a list of tables.
fn bodies(written: &Json) -> Vec<&Example> {
    written.as_array().map_or(std::slice::from_ref(written), Vec::as_slice).iter().filter_map(Json::as_object).collect()
}

fn add_picks(example: &Example, outer: &str, picks: &mut Picks) {
    for (name, written) in example {
        let path = join(outer, name);
        bodies(written).into_iter().for_each(|body| add_picks(body, &path, picks));
        picks.insert(path, Pick::Sample(0));
    }
}

/// Sets a path in every block that leads to it.
pub fn set(example: &mut Example, path: &str, value: &Json) {
    let Some((name, rest)) = path.split_once('.') else { return drop(example.insert(path.into(), value.clone())) };
    let blocks = match example.entry(name).or_insert(Json::Object(Example::new())) {
        Json::Array(blocks) => &mut blocks[..],
        block => std::slice::from_mut(block),
    };
    blocks.iter_mut().filter_map(Json::as_object_mut).for_each(|body| set(body, rest, value));
}

/// Replaces the made-up values of `template` with those of the example.
fn overlay(block: &Block, template: &Value, example: &Example) -> Value {
    let field = |member: Member| {
        let made_up = template.get(member.name());
        let value = match (example.get(member.name().as_str()), member.inner(), member.leaf_type()) {
            (Some(written), Some((nesting, inner)), _) => {
                let template = member::elements(nesting, made_up).first().copied().unwrap_or(&Value::Null);
                member::collect(nesting, bodies(written).into_iter().map(|it| overlay(inner, template, it)).collect())
            }
            (Some(written), _, Some(ty)) => typed(ty, written),
            _ => made_up.clone(),
        };
        (member.name().clone(), value)
    };
    Value::Map(member::members(block).map(field).collect())
}

fn typed(ty: &Type, written: &Json) -> Value {
    match (ty, written) {
        (_, Json::Null) => Value::Null,
        (Type::List(element) | Type::Set(element), Json::Array(items)) => {
            Value::List(items.iter().map(|item| typed(element, item)).collect())
        }
        (Type::List(element) | Type::Set(element), only) => Value::List(vec![typed(element, only)]),
        (Type::Object(fields), _) => {
            Value::Map(fields.iter().map(|(name, ty)| (name.clone(), typed(ty, &written[name.as_str()]))).collect())
        }
        (Type::String, Json::Bool(_) | Json::Number(_)) => Value::String(written.to_string().into()),
        _ => written.into(),
    }
}

/// A configuration as a condition reads it.
#[derive(Clone)]
pub struct Written<'a>(pub &'a Value);

impl Node for Written<'_> {
    fn content(&self) -> Content<Self> {
        match self.0 {
            Value::Unknown | Value::Typed(..) => Content::Undetermined,
            Value::Null => Content::Unset,
            Value::Bool(value) => Content::Literal(Literal::Bool(*value)),
            Value::Number(number) => Content::Literal(Literal::Number(*number)),
            Value::String(text) => Content::Literal(Literal::String(text.clone())),
            // That is how a missing block is sent.
            Value::List(items) if items.is_empty() => Content::Unset,
            Value::List(items) => Content::List(items.iter().map(Written).collect()),
            Value::Map(fields) => Content::Object { is_empty: fields.is_empty() },
        }
    }

    fn member(&self, name: &str) -> Self {
        Written(self.0.get(name))
    }
}
