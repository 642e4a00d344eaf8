//! Finds the instances of the document's module in the available plans.

use std::path::Path;
use std::sync::Arc;

use foreplan_analysis::Frame;
use foreplan_analysis::Surroundings;
use foreplan_analysis::{Instance, Plan, relative_path};
use foreplan_syntax::{Expr, Name};
use foreplan_value::{Error, Value};
use rustc_hash::FxHashSet;

use crate::Document;

/// The document's module as one caller evaluates it.
pub struct Use<'p> {
    pub plan: &'p Plan,
    pub instance: &'p Instance,
    /// The root's folder and the module's address.
    pub name: String,
}

impl Document<'_> {
    /// Returns the instances in the active environments, as they were last checked.
    pub(crate) fn uses(&self) -> Vec<Use<'_>> {
        self.plans().flat_map(|plan| self.uses_in(plan)).collect()
    }

    pub(crate) fn uses_in<'p>(&self, plan: &'p Plan) -> Vec<Use<'p>> {
        let root = plan.root.folder();
        let holds_all =
            |top: &&Path| self.folders.first().into_iter().chain(self.folders.last()).all(|it| it.starts_with(top));
        let top = root.ancestors().find(holds_all).unwrap_or(root);
        let folder = if top == root { Name::default() } else { relative_path(top, root) };
        let named = |(instance, address): (&'p Instance, String)| {
            let name = match (folder.as_str(), address.trim_start_matches('.')) {
                ("", "") => "the root module".into(),
                ("", only) | (only, "") => only.into(),
                (folder, address) => format!("{folder}: {address}"),
            };
            Use { plan, instance, name }
        };
        instances_of(plan, &self.module.folder).into_iter().map(named).collect()
    }

    pub(crate) fn evaluate(&self, used: &Use, frame: &Frame, expr: &Expr) -> Result<Value, Error> {
        used.plan.evaluate(&self.checker.store().reader(), used.instance, expr, self.source.id, &frame.bindings)
    }

    /// Returns the bindings with which an expression is evaluated. There is always at least one frame.
    pub(crate) fn frames(&self, used: &Use, around: &Surroundings) -> Vec<Frame> {
        used.plan.frames(&self.checker.store().reader(), used.instance, self.source.id, around)
    }
}

/// The distinct instances of the module in a folder, each with its address.
pub(crate) fn instances_of<'p>(plan: &'p Plan, folder: &Path) -> Vec<(&'p Instance, String)> {
    let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
    let mut pending = vec![(&*plan.instance, String::new())];
    while let Some((instance, address)) = pending.pop() {
        let module = &instance.node.module;
        if *module.folder == *folder {
            found.push((instance, address));
            continue;
        }
        let first = pending.len();
        for call in instance.calls() {
            for (each, child) in call.instances.iter().filter_map(|it| Some((&it.each, it.module.as_ref()?))) {
                if seen.insert(Arc::as_ptr(child)) {
                    let name = &module.calls.keys()[call.index];
                    pending.push((child, format!("{address}.module.{name}{}", each.shown_key())));
                }
            }
        }
        pending[first..].reverse();
    }
    found
}
