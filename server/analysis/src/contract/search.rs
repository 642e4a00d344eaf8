//! Searches for values of the other inputs under which an unknown input makes the plan fail.

use foreplan_value::{Marks, Route, Trail, Type, Value};

use super::analysis::{ContractAnalysis, Subject};
use super::sample::{Filling, Layout};
use super::{Clause, Condition, InputVerdict, Need};
use crate::Target;
use crate::plan::{Call, Sink};

/// Past this many steps of evaluation for one verdict, no further inputs are tried.
const MAX_STEPS: usize = 200_000;

/// The values that differ from the usual ones, each with the index of its variable.
type Inputs = Vec<(usize, Value)>;

struct Search<'a> {
    analysis: &'a ContractAnalysis<'a>,
    subject: Subject,
    blocks: &'a [Target],
    /// With the subject unknown, and the required variables at their samples.
    usual: Call,
    steps: usize,
    /// The first place that the files cannot judge.
    unseen: Option<Need>,
}

impl ContractAnalysis<'_> {
    pub(super) fn judge(&self, subject: Subject, value: Value) -> Clause {
        let reach = &self.reaches[self.slot_of(subject)];
        if reach.blocks.is_empty() {
            return Clause::default();
        }
        let usual = self.call(subject, value);
        let mut search = Search { analysis: self, subject, blocks: &reach.blocks, usual, steps: 0, unseen: None };
        if let Some(need) = search.need(&Inputs::new()) {
            return Clause {
                verdict: InputVerdict::Fails,
                need: Some(search.with_way_round(need, &Inputs::new(), &reach.guards)),
            };
        }
        let on: Inputs = reach.guards.iter().map(|it| (*it, self.layouts[*it].sample(Filling::ON))).collect();
        // One guard at a time goes another way, beside the others all set or all as usual.
        let turned = reach.guards.iter().flat_map(|guard| self.choices(*guard).into_iter().map(|it| (*guard, it)));
        let tries = turned.flat_map(|choice| [with(&on, choice.clone()), vec![choice]]);
        for inputs in std::iter::once(on.clone()).chain(tries).filter(|inputs| !inputs.is_empty()) {
            if search.need(&inputs).is_some() {
                return Clause { verdict: InputVerdict::MayFail, need: search.with_fewest(inputs, &reach.guards) };
            } else if search.steps > MAX_STEPS {
                break;
            }
        }
        let verdict = if search.unseen.is_some() { InputVerdict::Unseen } else { InputVerdict::Works };
        Clause { verdict, need: search.unseen }
    }

    pub(super) fn call(&self, subject: Subject, unknown: Value) -> Call {
        let value = |index: usize| match subject {
            Subject::Variable(own) if own == index => Some(unknown.clone()),
            _ => self.default(index).is_none().then(|| self.usual(index)),
        };
        let waits = if subject == Subject::DependsOn { self.waits(Marks::UNKNOWN) } else { Trail::EMPTY };
        Call { values: (0..self.layouts.len()).map(value).collect(), waits }
    }

    /// The way of the subject's unknown to a sink.
    pub(super) fn route<'s>(&self, subject: Subject, sink: &'s Sink) -> Option<Route<'s>> {
        sink.trail.each_route(Marks::UNKNOWN).find(|route| self.subject_of(route.origin()) == Some(subject))
    }

    /// The values that a guard is tried with. A caller is not taken to leave a required input empty.
    fn choices(&self, index: usize) -> Vec<Value> {
        let layout = &self.layouts[index];
        let empty = layout.empty().filter(|_| self.default(index).is_some());
        let mut choices: Vec<Value> = Vec::new();
        for choice in Filling::all().map(|filling| layout.sample(filling)).chain(empty) {
            choices.extend((!choices.iter().any(|it| it.is_identical(&choice))).then_some(choice));
        }
        choices
    }

    fn condition(&self, (index, value): &(usize, Value)) -> Condition {
        let (variable, declaration) = self.module.variables.get_index(*index).expect("the index is of this module");
        let layout = &self.layouts[*index];
        let state = match layout {
            Layout::Leaf(_) if value.ty() == Type::Bool => value.to_string(),
            _ if value.is_identical(&layout.sample(Filling::ON)) && value.as_str().is_none() => "set".into(),
            Layout::Leaf(leaf) if leaf.is_constant(value) => value.to_string(),
            _ if layout.empty().is_some_and(|empty| empty.is_identical(value)) => "empty".into(),
            _ => "set".into(),
        };
        Condition { variable: variable.clone(), site: declaration.block().site(), state }
    }
}

fn with(inputs: &Inputs, choice: (usize, Value)) -> Inputs {
    inputs.iter().filter(|(index, _)| *index != choice.0).cloned().chain([choice.clone()]).collect()
}

impl Search<'_> {
    fn sinks(&mut self, inputs: &Inputs, blocks: &[Target]) -> Vec<Sink> {
        let mut call = self.usual.clone();
        inputs.iter().for_each(|(index, value)| call.values[*index] = Some(value.clone()));
        let (sinks, steps) = self.analysis.called.sinks(&call, blocks);
        self.steps += steps + call.values.len();
        sinks
    }

    fn need(&mut self, inputs: &Inputs) -> Option<Need> {
        let sinks = self.sinks(inputs, self.blocks);
        let reached = sinks.iter().filter_map(|sink| Some((sink, self.analysis.route(self.subject, sink)?)));
        let (stopping, uncertain): (Vec<_>, Vec<_>) = reached.partition(|(sink, _)| sink.is_unknown);
        let need = |(sink, route): &(&Sink, Route)| Need {
            address: sink.address.clone(),
            by: sink.by,
            site: sink.site,
            calls: sink.calls.iter().map(|(site, _)| *site).collect(),
            steps: route.steps.iter().copied().cloned().collect(),
            others: Vec::new(),
            conditions: Vec::new(),
            way_round: None,
        };
        self.unseen = self.unseen.take().or_else(|| uncertain.first().map(need));
        let first = stopping.iter().min_by_key(|(sink, route)| (sink.calls.len(), route.steps.len()))?;
        let mut others: Vec<_> = stopping.iter().map(|(sink, _)| (sink.address.clone(), sink.site)).collect();
        others.retain(|(address, _)| *address != first.0.address);
        others.sort();
        others.dedup();
        Some(Need { others, ..need(first) })
    }

    /// Drops the inputs that the plan stops without: all in a half at once, if it can.
    fn with_fewest(&mut self, mut inputs: Inputs, guards: &[usize]) -> Option<Need> {
        let mut size = inputs.len().div_ceil(2);
        while size > 0 {
            let mut start = 0;
            while start < inputs.len() {
                let fewer = [&inputs[..start], inputs.get(start + size..).unwrap_or_default()].concat();
                match !fewer.is_empty() && self.need(&fewer).is_some() {
                    true => inputs = fewer,
                    false => start += size,
                }
            }
            size /= 2;
        }
        let conditions = inputs.iter().map(|input| self.analysis.condition(input)).collect();
        let need = Need { conditions, ..self.need(&inputs)? };
        Some(self.with_way_round(need, &inputs, guards))
    }

    fn with_way_round(&mut self, need: Need, inputs: &Inputs, guards: &[usize]) -> Need {
        let analysis = self.analysis;
        let is_unset_flag = |index: &usize| {
            matches!(&analysis.layouts[*index], Layout::Leaf(leaf) if leaf.ty == Type::Bool)
                && analysis.default(*index).is_some_and(|it| it.as_bool() != Some(true))
        };
        let flag = guards.iter().copied().filter(is_unset_flag).find(|flag| {
            let sinks = if self.steps > MAX_STEPS {
                Vec::new()
            } else {
                self.sinks(&with(inputs, (*flag, Value::bool(true))), self.blocks)
            };
            sinks.iter().any(|sink| sink.site == need.site && sink.has_instances)
                && !sinks.iter().any(|sink| sink.is_unknown && analysis.route(self.subject, sink).is_some())
        });
        Need { way_round: flag.map(|index| analysis.module.variables.keys()[index].clone()), ..need }
    }
}
