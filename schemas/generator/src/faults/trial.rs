//! One resource planned as Terraform does it: first with an argument unknown, then with its value.

use std::rc::Rc;

use anyhow::Result;
use foreplan_schemas::Block;
use foreplan_schemas::faults::{Form, Occasion, Symptom};

use super::compatible::misfit;
use foreplan_prober::planning::bench::Bench;
use foreplan_prober::planning::member::{self, collect, elements};
use foreplan_prober::plugin::{Plan, Value, dotted};

use foreplan_prober::planning::state;

pub struct Trial {
    /// Null for a create.
    pub state: Value,
    /// As it is during the apply.
    pub config: Value,
    pub argument: String,
    pub form: Form,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Nothing,
    /// Also a create.
    Update,
    Replace,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum TrialVerdict {
    /// The provider refuses a plan.
    Void,
    Sound,
    /// With the path that differs, for [`Symptom::WrongValue`].
    Faulty(Symptom, Option<String>),
}

pub fn plan(bench: &mut Bench, state: &Value, config: &Value) -> Result<Option<(Action, Rc<Plan>)>> {
    let Some(plan) = bench.plan(state, config)? else { return Ok(None) };
    let replaces = |path: &Vec<_>| {
        plan.state.at(path) != state.at(path)
            || member::find(bench.root, &dotted(path)).is_some_and(|member| member.is_write_only())
    };
    let is_same = |pair| misfit(bench.root, "", pair).is_none();
    let action = match state {
        Value::Null => Action::Update,
        _ if plan.requires_replace.iter().any(replaces) => Action::Replace,
        _ if is_same([state, &plan.state]) && is_same([&plan.state, state]) => Action::Nothing,
        _ => Action::Update,
    };
    Ok(Some((action, plan)))
}

/// A state that a plan of its own configuration leaves alone, so that no verdict comes of its being made up.
pub fn settled(bench: &mut Bench, mut state: Value, config: &Value) -> Result<Option<Value>> {
    for _ in 0..2 {
        match plan(bench, &state, config)? {
            None => break,
            Some((Action::Nothing, _)) => return Ok(Some(state)),
            Some((_, plan)) => state = state::applied(&bench.draft, bench.root, "", &plan.state, bench.filling),
        }
    }
    Ok(None)
}

impl Trial {
    /// The configuration that the state is of.
    pub fn config_before(&self, block: &Block, occasion: Occasion) -> Value {
        let path = if occasion == Occasion::GainBlock { member::parent(&self.argument) } else { &self.argument };
        let step = |value: &Value, name| match value {
            Value::List(items) => items.first().map_or(Value::Null, |first| first.get(name).clone()),
            _ => value.get(name).clone(),
        };
        let old = match occasion {
            Occasion::Gain | Occasion::GainBlock => member::find(block, path).map_or(Value::Null, |it| it.absent()),
            _ => path.split('.').fold(self.state.clone(), |value, name| step(&value, name)),
        };
        edited(block, &self.config, path, &|_| old.clone())
    }
    pub fn verdict(&self, bench: &mut Bench) -> Result<TrialVerdict> {
        let hidden = hide(bench.root, &self.config, &self.argument, self.form);
        let Some((planned, first)) = plan(bench, &self.state, &hidden)? else { return Ok(TrialVerdict::Void) };
        // What follows a destroy is a create, which has trials of its own.
        if planned == Action::Replace {
            return Ok(TrialVerdict::Sound);
        }
        let Some((needed, second)) = plan(bench, &self.state, &self.config)? else { return Ok(TrialVerdict::Void) };
        Ok(match (planned, needed) {
            (Action::Nothing, Action::Nothing) => TrialVerdict::Sound,
            (Action::Nothing, _) => TrialVerdict::Faulty(Symptom::Dropped, None),
            (_, Action::Replace) => TrialVerdict::Faulty(Symptom::LateReplacement, None),
            _ => match misfit(bench.root, "", [&first.state, &second.state]) {
                Some(path) => TrialVerdict::Faulty(Symptom::WrongValue, Some(path)),
                None => TrialVerdict::Sound,
            },
        })
    }
}

/// A configuration with the argument unknown, or its last element.
pub fn hide(block: &Block, config: &Value, path: &str, form: Form) -> Value {
    edited(block, config, path, &|mut value| {
        let hidden = match &mut value {
            Value::List(items) if form == Form::Element => items.last_mut(),
            Value::Map(entries) if form == Form::Element => entries.values_mut().next_back(),
            whole => Some(whole),
        };
        hidden.into_iter().for_each(|hidden| *hidden = Value::Unknown);
        value
    })
}

pub fn edited(block: &Block, config: &Value, path: &str, edit: &dyn Fn(Value) -> Value) -> Value {
    let (name, rest) = path.split_once('.').unwrap_or((path, ""));
    let new = match (member::find(block, name).and_then(member::Member::inner), config.get(name)) {
        (Some((nesting, inner)), value) if !rest.is_empty() => {
            collect(nesting, elements(nesting, value).into_iter().map(|it| edited(inner, it, rest, edit)).collect())
        }
        (_, value) => edit(value.clone()),
    };
    let Value::Map(mut fields) = config.clone() else { return config.clone() };
    fields.insert(name.into(), new);
    Value::Map(fields)
}
