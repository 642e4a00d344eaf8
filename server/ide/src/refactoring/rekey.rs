//! Converts `count` over a list to `for_each`, and adds the `moved` blocks that keep the instances.

use std::sync::Arc;

use foreplan_analysis::{At, Location, ObjectName, Phase, Plan, load_root};
use foreplan_diff::{counted_list, rekeyed};
use foreplan_rules::{Edit, Proof, Refusal};
use foreplan_schemas::Mode;
use foreplan_syntax::{Attribute, Expr, Name};
use foreplan_value::{Marks, Value};
use foreplan_workspace::spread;
use rustc_hash::FxHashSet;

use super::{Refactoring, RefactoringDraft, RefactoringKind, edit, point, refuse};
use crate::Document;
use crate::document::{needs_no_escapes, touches};
use crate::uses::instances_of;

#[derive(Clone)]
pub(super) struct Rekey {
    /// Indexes into the module's table of resources.
    resources: Vec<usize>,
    list: Expr,
    edits: Vec<Edit>,
}

impl Document<'_> {
    /// Returns the refactoring for a cursor on `count = length(LIST)`. Other resources that count the same list are
    /// included.
    pub(super) fn rekeying(&self, offset: u32) -> Option<Refactoring> {
        let all = || self.module.resources.values().enumerate();
        let is_here = |count: At<Attribute>| count.source.id == self.source.id && touches(count.span, offset);
        let (own, resource) = all().find(|(_, it)| it.attribute("count").is_some_and(is_here))?;
        let list = counted_list(resource)?;
        let alike = all().filter(|(_, it)| counted_list(it).is_some_and(|it| it.text() == list.text()));
        let draft = |resources: Vec<usize>| {
            let edits = rekeyed(&self.module, list.text(), &resources)?;
            resources.iter().try_for_each(|index| self.check_read_only_here(*index))?;
            Ok(RefactoringDraft::Rekey(Rekey { resources, list: list.node.clone(), edits }))
        };
        Some(Refactoring {
            kind: RefactoringKind::Rewrite,
            title: "Convert `count` to `for_each` and add `moved` blocks".into(),
            draft: draft(alike.map(|(index, _)| index).collect()).or_else(|_: Refusal| draft(vec![own])),
        })
    }

    /// Refuses if a test or a caller's `import` block refers to the resource, because it would still use an index.
    fn check_read_only_here(&self, resource: usize) -> Result<(), Refusal> {
        let name = ObjectName::Resource(self.module.resources.keys()[resource].clone());
        let is_outside = |place: &Location| self.module.sources.iter().all(|source| source.id != place.source.id);
        match self.places_that_read(name).into_iter().find(is_outside) {
            Some(place) => {
                refuse(format!("{} refers to this resource, and cannot be updated automatically.", self.place(&place)))
            }
            None => Ok(()),
        }
    }

    pub(super) fn with_moved_blocks(&self, proof: &Proof, rekey: Rekey) -> Result<Vec<Edit>, Refusal> {
        let (keys, mut edits) = (self.elements(proof, &rekey.list)?, rekey.edits);
        for (name, resource) in rekey.resources.iter().filter_map(|index| self.module.resources.get_index(*index)) {
            let moved = |(index, key)| format!("\n\nmoved {{\nfrom = {name}[{index}]\nto = {name}[\"{key}\"]\n}}");
            let blocks: String = keys.iter().enumerate().filter(|_| name.mode == Mode::Managed).map(moved).collect();
            edits.push(edit(resource.block().source, point(resource.block().span.end), blocks));
        }
        Ok(edits)
    }

    /// The key for each index. One set of `moved` blocks serves every caller in every environment, so all must have the
    /// same element at an index, if they have that index.
    fn elements(&self, proof: &Proof, list: &Expr) -> Result<Vec<Name>, Refusal> {
        let (store, folder, file) = (self.checker.store(), &*self.module.folder, self.source.id);
        let roots = proof.roots_reading([&*self.source.path]);
        let lists = spread(&roots, |root| {
            let (reader, mut lists) = (store.reader(), Vec::new());
            for environment in proof.environments(root, None) {
                let plan =
                    Plan::new(&reader, &Arc::new(load_root(&reader, root, &environment.settings)), Phase::Create, None);
                for (instance, _) in instances_of(&plan, folder) {
                    let value = plan.evaluate(&reader, instance, list, file, &[]).ok();
                    lists.push((environment.name.clone(), value.as_ref().and_then(usable_keys)));
                }
            }
            lists
        });
        let (text, mut longest) = (self.source.slice(list.span), None::<Vec<Name>>);
        for (root, (environment, keys)) in
            roots.iter().zip(lists).flat_map(|(root, all)| all.into_iter().map(move |it| (root, it)))
        {
            let refusal = |reason: &str| proof.refusal(root, environment.as_deref(), &format!("`{text}` {reason}"));
            let keys = keys.ok_or_else(|| {
                refusal(
                    "must be a list of unique strings that are not secret and can be \
                    determined from the configuration.",
                )
            })?;
            let known = longest.get_or_insert_default();
            if known.iter().zip(&keys).any(|(known, key)| known != key) {
                return Err(refusal(
                    "differs between callers or environments, so no set of `moved` blocks is correct for all of them.",
                ));
            }
            known.extend(keys.into_iter().skip(known.len()));
        }
        longest.map_or_else(
            || {
                refuse(
                    "No root module creates an instance of this module, so the elements of the list cannot be \
                determined.",
                )
            },
            Ok,
        )
    }
}

fn usable_keys(list: &Value) -> Option<Vec<Name>> {
    (!list.deep_trail().has(Marks::HIDDEN | Marks::ASSUMED)).then_some(())?;
    let keys: Vec<Name> = list.items()?.iter().map(|item| item.as_str().cloned()).collect::<Option<_>>()?;
    let mut seen = FxHashSet::default();
    keys.iter().all(|key| needs_no_escapes(key) && seen.insert(key.clone())).then_some(keys)
}
