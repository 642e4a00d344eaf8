//! What a plan from empty state knows of an expression.

use std::path::Path;
use std::sync::Arc;

use foreplan_analysis::{Phase, Plan, for_each_part, mark_evident_secrets};
use foreplan_value::{Marks, Value};
use foreplan_workspace::with_deep_stack;

use super::Checker;
use crate::finding::Note;
use crate::wording::explain;

use foreplan_analysis::load_root;

/// The value of one expression in a root, for `foreplan eval`.
#[derive(Debug, Clone)]
pub struct Evaluated {
    /// It has `Display` and `to_plan_json`.
    pub value: Value,
    /// For each distinct way by which an unknown got into the value: the keys that lead to it, and its trail.
    pub unknowns: Vec<(String, Vec<Note>)>,
}

impl Checker {
    /// Evaluates each expression in a folder, taken as a root. An error is a message for the user.
    pub fn evaluate(&self, folder: &Path, expressions: &[String]) -> Vec<Result<Evaluated, String>> {
        with_deep_stack(|| {
            let reader = self.store().reader();
            let is_selected = self.settings().only_environment.is_some() || self.settings().workspace_name.is_some();
            let root = match is_selected && self.environments(folder).len() == 1 {
                true => self.root(folder),
                false => Arc::new(load_root(&reader, folder, &self.base_settings(folder))),
            };
            let plan = Plan::new(&reader, &root, Phase::Create, None);
            let evaluate = |text: &String| {
                let expr = foreplan_syntax::parse_expression(text).map_err(|error| error.message)?;
                let value = plan.evaluate(&reader, &plan.instance, &expr, self.store().id(folder), &[]);
                value.map(|value| self.with_trails(mark_evident_secrets(&value))).map_err(|error| error.to_string())
            };
            expressions.iter().map(evaluate).collect()
        })
    }

    fn with_trails(&self, value: Value) -> Evaluated {
        let mut unknowns = Vec::new();
        for_each_part(&value, Marks::UNKNOWN, &mut |keys, part| {
            let keys =
                if part.trail.has(Marks::SENSITIVE) || value.is_hidden() { String::new() } else { keys.join(".") };
            for route in part.trail.routes(Marks::UNKNOWN).into_iter().filter(|_| part.is_unknown()) {
                let entry = (keys.clone(), explain(self.store(), &route.steps));
                if !unknowns.contains(&entry) {
                    unknowns.push(entry);
                }
            }
        });
        Evaluated { value, unknowns }
    }
}
