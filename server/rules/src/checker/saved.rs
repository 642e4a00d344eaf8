//! Checks a root against a saved plan.

use std::path::Path;
use std::sync::Arc;

use foreplan_analysis::{Mismatch, MismatchKind, Phase, Plan, Query, Reader, Settings, load_root, slot_of};
use foreplan_workspace::Project;

use super::Checker;
use crate::wording::listed;

/// The evaluation of the saved plan in the settings.
#[derive(Clone, PartialEq)]
pub(super) struct EvaluateSavedPlan(pub Arc<Settings>);

impl Query for EvaluateSavedPlan {
    type Value = Option<Arc<Plan>>;

    fn slot(&self) -> u64 {
        slot_of(Path::new(""))
    }

    fn compute(&self, reader: &Reader, _: Option<&Self::Value>) -> Self::Value {
        let folder = &self.0.saved_plan.as_ref()?.folder;
        let root = Arc::new(load_root(reader, folder, &Project::of(reader, folder).settings(folder, &self.0)));
        Some(Arc::new(Plan::new(reader, &root, Phase::Saved, None)))
    }
}

impl Checker {
    /// The root of the saved plan in the settings, evaluated with that plan. None if there is none.
    pub fn saved_plan(&self) -> Option<Arc<Plan>> {
        self.settings().saved_plan.as_ref()?;
        self.store().reader().query(EvaluateSavedPlan(self.settings().clone()))
    }
}

/// A clause that says why a saved plan does not fit the files, and what to do. None if it fits.
pub fn why_plan_does_not_fit(plan: &Plan) -> Option<String> {
    let root = &plan.root;
    let folder = match root.name_of(root.folder()).as_str() {
        "." => "the current folder".to_owned(),
        name => name.to_owned(),
    };
    if let Some(source) = root.sources().find(|source| !source.tree.errors.is_empty()) {
        let file = root.name_of(&source.path);
        return Some(format!("{file} has a syntax error, so the plan was made from other files. Run `foreplan check`"));
    }
    if root.unit.as_ref().is_some_and(|unit| unit.module.is_none()) {
        return Some(format!("the module of the unit in {folder} is not downloaded. Run `foreplan fetch`"));
    }
    if plan.is_of_another_root() {
        return Some(format!(
            "it was made for another root module than the one in {folder}. Run Foreplan in the folder in which you \
             ran `terraform plan`, or name that folder"
        ));
    }
    let mismatches = plan.mismatches();
    let (Mismatch { address, kind, location }, others) = mismatches.split_first()?;
    let place = location.iter().map(|it| format!(" at {}:{}", root.name_of(it.path()), it.start().line));
    let block = format!("`{address}`{}", String::from_iter(place));
    let first = match kind {
        MismatchKind::OnlyInFiles => format!("{block} is not in the plan"),
        MismatchKind::OnlyInPlan => format!("{block} is no longer in the files"),
        MismatchKind::Argument(name) => format!("`{name}` of {block} is different"),
        MismatchKind::Instances => format!("{block} has other instances"),
    };
    let mut others: Vec<&str> = others.iter().map(|it| it.address.as_str()).filter(|it| it != address).collect();
    others.dedup();
    let others = others.first().map(|_| format!(" Other differences are in {}.", listed(&others))).unwrap_or_default();
    Some(format!(
        "the files have changed since the plan was made: {first}.{others} Check out the files that the plan was made \
         from, or run `terraform plan -out=PLANFILE` and {} again",
        foreplan_analysis::SHOW_COMMAND
    ))
}
