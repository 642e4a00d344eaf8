//! Finds the inputs that a new version of a module has renamed, by where their values flow.

use std::collections::BTreeSet;
use std::path::PathBuf;

use foreplan_analysis::{At, Holder, Location, Module, ModuleNode, Target};
use foreplan_syntax::Name;

use crate::Comparison;

/// The share of their uses that two variables must have in common.
const LEAST_AGREEMENT: f64 = 0.5;

/// An input that a call still sets under its old name.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct RenamedInput {
    /// The old name in the call.
    pub location: Location,
    pub new_name: Name,
}

/// The object that reads a variable, and the path of the argument that does.
type Use = (String, Vec<Name>);

impl Comparison<'_> {
    /// Sorted by place. It needs both versions of each module.
    pub fn renamed_inputs(&self, roots: &[PathBuf]) -> Vec<RenamedInput> {
        let mut found = BTreeSet::new();
        roots.iter().for_each(|root| search(&self.base.root(root).tree, &self.head.root(root).tree, &mut found));
        found.into_iter().collect()
    }
}

fn search(old: &ModuleNode, new: &ModuleNode, found: &mut BTreeSet<RenamedInput>) {
    for ((name, call), child) in new.module.calls.iter().zip(&new.children).filter(|_| new.is_owned()) {
        let earlier = old.module.calls.get_index_of(name).and_then(|index| old.children[index].as_ref().ok());
        let Some((before, after)) = earlier.zip(child.as_ref().ok()) else { continue };
        for input in call.inputs().filter(|it| !after.module.variables.contains_key(&it.name.text)) {
            let new_name = successor(&before.module, &after.module, &input.name.text);
            let new_name = new_name.filter(|name| call.attribute(name).is_none() && !input.source.is_json());
            found.extend(
                new_name.map(|new_name| RenamedInput { location: input.location_of(input.name.span), new_name }),
            );
        }
        search(before, after, found);
    }
}

/// The new variable that is used like the removed one, if each is the best match for the other.
fn successor(old: &Module, new: &Module, name: &Name) -> Option<Name> {
    let successor = best_match(old, name, new)?;
    (best_match(new, successor, old)? == name).then(|| successor.clone())
}

/// Among the variables that only `other` has, the one whose uses are most like those of `name` in `module`.
fn best_match<'a>(module: &Module, name: &Name, other: &'a Module) -> Option<&'a Name> {
    let own = uses(module, name);
    let agreement = |candidate: &'a Name| {
        let theirs = uses(other, candidate);
        (own.intersection(&theirs).count() as f64 / own.union(&theirs).count().max(1) as f64, candidate)
    };
    let candidates = other.variables.keys().filter(|it| !module.variables.contains_key(*it)).map(agreement);
    let mut ranked: Vec<(f64, &Name)> = candidates.filter(|(share, _)| *share >= LEAST_AGREEMENT).collect();
    ranked.sort_by(|left, right| right.0.total_cmp(&left.0));
    ranked.first().filter(|best| ranked.get(1).is_none_or(|next| next.0 < best.0)).map(|(_, name)| *name)
}

fn uses(module: &Module, variable: &Name) -> BTreeSet<Use> {
    let target = module.variables.get_index_of(variable).map(Target::Variable);
    let mentions = module.mentions().iter().filter(|mention| Some(mention.target) == target);
    let described = mentions.filter_map(|mention| {
        let holder = match mention.holder? {
            Holder::Object(Target::Variable(_)) | Holder::Provider(_) => return None,
            Holder::Object(target) => module.name_of(target),
            Holder::Output(index) => format!("output.{}", module.outputs.keys()[index]),
        };
        let source = &module.sources[mention.source];
        let (mut path, mut body) = (Vec::new(), &source.tree.body);
        while let Some(block) = body.blocks.iter().find(|block| block.span.contains(mention.span)) {
            path.push(At { source, node: block }.generated_kind().clone());
            body = &block.body;
        }
        path.retain(|name| name != "content");
        path.extend(body.attributes.iter().find(|it| it.span.contains(mention.span)).map(|it| it.name.text.clone()));
        Some((holder, path))
    });
    described.collect()
}
