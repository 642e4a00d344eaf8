//! Which resources of a module have `create_before_destroy`, by their own setting or by inheritance.

use foreplan_syntax::ExprKind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Module;
use crate::{Target, references_in, references_in_declaration};

/// The resources that are created before they are destroyed, each with the resource whose setting causes that.
/// A resource inherits the setting from those that depend on it. Dependencies across modules are not followed.
pub fn created_first(module: &Module) -> FxHashMap<usize, usize> {
    let is_set = |index: &usize| {
        let setting = module.resources[*index].lifecycle("create_before_destroy");
        setting.is_some_and(|it| matches!(it.value.kind, ExprKind::Bool(true)))
    };
    let mut origins: FxHashMap<usize, usize> = (0..module.resources.len()).filter(is_set).map(|it| (it, it)).collect();
    let mut seen_locals = FxHashSet::default();
    for origin in (0..module.resources.len()).filter(is_set) {
        let mut pending = references_in_declaration(module, &module.resources[origin]);
        while let Some(reference) = pending.pop() {
            match reference.target {
                Target::Resource(index) if !origins.contains_key(&index) => {
                    origins.insert(index, origin);
                    pending.extend(references_in_declaration(module, &module.resources[index]));
                }
                Target::Local(index) if seen_locals.insert(index) => {
                    pending.extend(references_in(module, module.locals[index].attribute().expr()));
                }
                _ => {}
            }
        }
    }
    origins
}
