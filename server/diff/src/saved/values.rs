//! Describes the values that a saved plan changes, without showing a secret.

use foreplan_analysis::{SavedAction, SavedInstance, SavedPart, mark_evident_secrets};
use foreplan_schemas::conventions::{is_public_collection, is_public_name, is_secret_name};
use foreplan_value::{Marks, Value};
use serde_json::Value as Json;

use super::{Evaluated, PlanExplainer};
use crate::details::shown;
use crate::{ChangedValue, ShownChange};

impl PlanExplainer<'_> {
    pub(super) fn changed_values(&self, saved: &SavedInstance, evaluated: Option<Evaluated>) -> Vec<ChangedValue> {
        let mut paths = match saved.action {
            SavedAction::Replace => saved.replace_paths.clone(),
            SavedAction::Update => {
                let mut names = saved.after().keys().unwrap_or_default();
                names.retain(|name| saved.after().get(name).differs_from(saved.before().get(name)));
                names.into_iter().map(|name| vec![name.into()]).collect()
            }
            _ => return Vec::new(),
        };
        let mut values = Vec::new();
        paths.reverse();
        while let Some(path) = paths.pop() {
            let parts = [saved.before(), saved.after()].map(|object| object.at(&path));
            match members_that_differ(parts).filter(|_| !parts.iter().any(|part| part.is_sensitive())) {
                Some(keys) => paths.extend(keys.into_iter().rev().map(|key| [&path[..], &[key]].concat())),
                None => values.push(self.changed_value(saved, &path, parts, evaluated)),
            }
        }
        values
    }

    fn changed_value(
        &self,
        saved: &SavedInstance,
        path: &[Json],
        parts: [SavedPart; 2],
        evaluated: Option<Evaluated>,
    ) -> ChangedValue {
        let plan = self.plan.root.saved_plan.as_deref().expect("the instance is in a saved plan");
        let values = parts.map(|part| mark_evident_secrets(&part.value(plan)));
        let is_hidden = values.iter().any(|value| value.marks().intersects(Marks::HIDDEN))
            || path.iter().filter_map(Json::as_str).any(is_secret_name)
            || !is_public(path, evaluated);
        let text = |value: &Value| (!value.is_null()).then(|| value.to_string());
        let step = |step: &Json| step.as_str().map_or_else(|| format!("[{step}]"), |name| format!(".{name}"));
        ChangedValue {
            path: path.iter().map(step).collect::<String>().trim_start_matches('.').into(),
            shown: if is_hidden { ShownChange::Hidden } else { shown(values.each_ref().map(text)) },
            replaces: saved.action == SavedAction::Replace,
            is_certain: true,
        }
    }
}

/// The keys or the indexes to descend to. None if the values are best shown whole.
fn members_that_differ([before, after]: [SavedPart; 2]) -> Option<Vec<Json>> {
    let mut steps: Vec<Json> = match (before.keys().zip(after.keys()), before.items().zip(after.items())) {
        (Some((old, new)), _) => {
            std::collections::BTreeSet::from_iter([old, new].concat()).into_iter().map(Json::from).collect()
        }
        (_, Some((old, new))) if old.len() == 1 && new.len() == 1 => vec![0.into()],
        _ => return None,
    };
    steps.retain(|step| !after.at(std::slice::from_ref(step)).equals(before.at(std::slice::from_ref(step))));
    Some(steps).filter(|steps| !steps.is_empty())
}

/// Whether neither the schema nor the configuration treats anything at a path as a secret.
fn is_public(path: &[Json], evaluated: Option<Evaluated>) -> bool {
    let Some(top) = path.first().and_then(Json::as_str) else { return false };
    let mut is_secret = false;
    evaluated.inspect(|it| {
        it.instance.config.for_each_leaf(it.block.shape(), &mut |leaf| {
            let is_declared = leaf.field.and_then(|field| field.attribute()).is_some_and(|it| it.is_secret());
            is_secret |= leaf.is_on(path) && (is_declared || leaf.marks().intersects(Marks::HIDDEN));
        });
    });
    let field = evaluated.and_then(|it| it.block.shape()?.field(top));
    !is_secret
        && field.map_or(is_public_name(top) || is_public_collection(top), |it| {
            it.attribute().is_none_or(|it| !it.is_secret())
        })
}
