//! Follows a secret through a reference, to the expressions that give the referenced object its value.

use std::rc::Rc;
use std::sync::Arc;

use foreplan_schemas::conventions::is_public_name;
use foreplan_syntax::{Access, Expr, ExprKind, Name, NodeId};
use foreplan_value::Site;
use rustc_hash::FxHashMap;

use super::flow::{Certainty, Flow, Owner, selector_for};
use super::text::Extent;
use super::{SecretPath, Selector};
use crate::{At, Binder, Declaration, Given, ObjectName, Source, Surroundings, Target, Unit};

/// The attributes that have a default, at any depth of a type.
pub(super) type OptionalDefaults<'a> = Rc<[(&'a Name, &'a Expr)]>;

/// For each attribute that has been searched, the loop that binds each reference to a loop variable.
#[derive(Default)]
pub(super) struct LoopVariables<'a>(FxHashMap<Site, FxHashMap<NodeId, Binder<'a>>>);

impl<'a> LoopVariables<'a> {
    fn binder_of(&mut self, reference: At<'a, Expr>) -> Option<Binder<'a>> {
        let (blocks, Some(attribute)) = reference.source.nearest(reference.id)? else { return None };
        let binders = self.0.entry(reference.with(attribute).site()).or_insert_with(|| {
            let mut binders = FxHashMap::default();
            Surroundings::inside(&blocks).walk_attribute(attribute, &mut |expr, around| {
                let bound = split(expr).and_then(|(name, _)| around.binding(name));
                binders.extend(bound.map(|(index, _)| (expr.id, around.binders[index])));
            });
            binders
        });
        binders.get(&reference.id).copied()
    }
}

impl<'a> Flow<'a> {
    pub(super) fn follow_reference(&mut self, owner: Owner, expr: At<'a, Expr>, path: &[Selector], from: Certainty) {
        let Some((root, accesses)) = split(expr.node) else {
            if let ExprKind::Traversal(traversal) = &expr.node.kind {
                self.add(owner, expr.with(&traversal.source), joined(&traversal.accesses, path), from);
            }
            return;
        };
        let certainty = from.past_reference();
        let binder = if matches!(root.as_str(), "var" | "local") { None } else { self.loop_variables.binder_of(expr) };
        // A word that refers to nothing is probably a secret without its quotes.
        if binder.is_none() && (owner == Owner::VariableFile || accesses.is_empty()) {
            return self.hide(owner, expr, Extent::AllWords, from);
        }
        if !certainty.marks_values() && self.root.given.is_empty() {
            return;
        }
        // A string such as `var.environment` is often one part of a secret, and hiding it would hide most other values
        // too. A map with such a name can still hold secrets.
        let mut full = joined(accesses, path);
        let start_of_path = full.len() - path.len();
        if matches!(full.last(), Some(Selector::Key(name)) if is_public_name(name)) {
            full.push(Selector::NonPublicKey);
        }
        match (binder, owner) {
            (Some(binder @ Binder::Loop(head, _)), _) if head.value_name.text == *root => {
                self.add_members(owner, binder.collection().map(|it| expr.with(it)), &full, certainty);
            }
            (Some(Binder::Loop(..)), _) => {}
            (Some(binder), _) => {
                let Some(path) = after_key(&full, "value") else { return };
                self.add_members(owner, binder.collection().map(|it| expr.with(it)), path, certainty);
            }
            (None, Owner::Module(_)) if root == "each" => {
                let Some(path) = after_key(&full, "value") else { return };
                let for_each = expr.source.block_around(expr.id).and_then(|block| block.body.attribute("for_each"));
                self.add_members(owner, for_each.map(|it| expr.with(&it.value)), path, certainty);
            }
            (None, Owner::Module(index)) => {
                let Some((target, rest)) = self.modules[index].module.target_in(root, accesses) else { return };
                self.add_target(index, target, joined(rest, &full[start_of_path..]), certainty);
            }
            (None, _) => self.add_terragrunt_reference(expr, root, &full, certainty),
        }
    }

    fn add_members(&mut self, owner: Owner, collection: Option<At<'a, Expr>>, path: &[Selector], certainty: Certainty) {
        if let Some(collection) = collection {
            self.add(owner, collection, [&[Selector::AnyMember], path].concat(), certainty);
        }
    }

    fn add_target(&mut self, index: usize, target: Target, path: SecretPath, certainty: Certainty) {
        let (module, owner) = (&*self.modules[index].module, Owner::Module(index));
        let past_instance = |block: &Declaration| path.get(usize::from(block.repeated_over().is_some())..);
        match target {
            Target::Variable(position) => {
                self.add_variable(index, &module.variables.keys()[position], &path, certainty);
            }
            Target::Local(position) => {
                let local = module.locals[position].attribute();
                let others = self.redefinitions[index].blocks(|| Some(module.object_name(target)));
                for local in others.into_iter().filter_map(|block| block.attribute(&local.name.text)).chain([local]) {
                    self.add(owner, local.expr(), path.clone(), certainty);
                }
            }
            Target::Resource(position) => {
                let block = &module.resources[position];
                let Some([Selector::Key(name), rest @ ..]) = past_instance(block) else { return };
                let mirrored = || block.attribute("input").filter(|_| name == "output");
                if let Some(argument) = block.attribute(name).or_else(mirrored) {
                    self.add(owner, argument.expr(), rest.to_vec(), certainty);
                }
            }
            Target::Call(position) => {
                let Some([Selector::Key(name), rest @ ..]) = past_instance(&module.calls[position]) else { return };
                for callee in self.callees.get(&(index, position)).cloned().unwrap_or_default() {
                    let output = self.modules[callee].module.outputs.get(name);
                    if let Some(value) = output.and_then(|output| output.attribute("value")) {
                        self.add(Owner::Module(callee), value.expr(), rest.to_vec(), certainty);
                    }
                }
            }
        }
    }

    /// Says that a part of a variable is a secret, and so is that part of each value that it can get.
    pub(super) fn add_variable(&mut self, index: usize, name: &Name, path: &[Selector], certainty: Certainty) {
        let (root, owner) = (self.root, Owner::Module(index));
        let Some(declaration) = self.modules[index].module.variables.get(name) else { return };
        let site = declaration.block().site();
        let Some(path) = self.first_visit(site, path.to_vec(), certainty) else { return };
        let is_in_no_file = [&root.given, &root.overridden]
            .iter()
            .any(|it| matches!(it.get(name), Some(Given::Text(_) | Given::Saved(_))));
        if certainty.marks_values() || index == 0 && is_in_no_file {
            self.record(site, &path);
        }
        let others = self.redefinitions[index].blocks(|| Some(ObjectName::Variable(name.clone())));
        for default in others.into_iter().chain([declaration.block()]).filter_map(|block| block.attribute("default")) {
            self.add(owner, default.expr(), path.clone(), certainty);
        }
        if let Some(ty) = declaration.attribute("type") {
            self.add_optional_defaults(owner, ty.expr(), &path, certainty);
        }
        for (caller, call) in self.callers[index].clone() {
            let others = self.redefinitions[caller].blocks(|| ObjectName::of(call.block().node));
            let others = others.into_iter().filter_map(|block| block.attribute(name));
            for input in others.chain(call.inputs().find(|input| input.name.text == *name)) {
                self.add(Owner::Module(caller), input.expr(), path.clone(), certainty);
            }
        }
        if index == 0 {
            for source in &root.variable_files {
                if let Some(assignment) = source.tree.body.attribute(name) {
                    self.add(Owner::VariableFile, At { source, node: &assignment.value }, path.clone(), certainty);
                }
            }
            self.add_unit_input(name, &path, certainty);
        }
    }

    fn add_optional_defaults(&mut self, owner: Owner, ty: At<'a, Expr>, path: &[Selector], certainty: Certainty) {
        let defaults = self.optional_defaults.entry(ty.site()).or_insert_with(|| optional_defaults(ty.node)).clone();
        for (name, default) in defaults.iter() {
            let is_selected = path.is_empty() && (certainty == Certainty::Declared || !is_public_name(name));
            if let Some(rest) = after_key_anywhere(path, name).or(is_selected.then_some(path)) {
                self.add(owner, ty.with(*default), rest.to_vec(), certainty);
            }
        }
    }

    /// Covers the `inputs` of every file of the unit, including the values that another file overrides.
    pub(super) fn add_unit_input(&mut self, name: &Name, path: &[Selector], certainty: Certainty) {
        // Most variables of a shared module are not set by a given unit, and this is the cheapest way to see that.
        let may_set = |unit: &&Arc<Unit>| {
            unit.inputs.contains_key(name) || unit.files.iter().any(|file| file.text.contains(name.as_str()))
        };
        for source in self.root.unit.iter().filter(may_set).flat_map(|unit| &unit.files) {
            for inputs in crate::inputs_attributes(&source.tree.body) {
                let path = [&[Selector::Key(name.clone())], path].concat();
                self.add(Owner::Terragrunt, At { source, node: &inputs.value }, path, certainty);
            }
        }
    }

    /// Another file's locals and inputs are read through `include` or `read_terragrunt_config`. They are matched by name,
    /// in every file of the unit.
    fn add_terragrunt_reference(&mut self, expr: At<'a, Expr>, root: &Name, path: &[Selector], certainty: Certainty) {
        if root == "local" {
            self.add_terragrunt_local(expr.source, path, certainty);
        }
        if let Some(path) = after_key_anywhere(path, "locals") {
            let files = self.root.unit.iter().flat_map(|unit| &unit.files);
            files.for_each(|source| self.add_terragrunt_local(source, path, certainty));
        }
        if let Some([Selector::Key(name), rest @ ..]) = after_key_anywhere(path, "inputs") {
            self.add_unit_input(name, rest, certainty);
        }
    }

    fn add_terragrunt_local(&mut self, source: &'a Arc<Source>, path: &[Selector], certainty: Certainty) {
        let [Selector::Key(name), rest @ ..] = path else { return };
        for node in source.tree.body.blocks_of("locals").filter_map(|block| block.body.attribute(name)) {
            let local = At { source, node };
            let value = self.root.unit.as_ref().and_then(|unit| unit.value_at(local.site()));
            if certainty.marks_values() && value.is_none_or(|value| !value.is_opaque()) {
                self.record(local.site(), rest);
            }
            self.add(Owner::Terragrunt, local.expr(), rest.to_vec(), certainty);
        }
    }
}

fn optional_defaults(ty: &Expr) -> OptionalDefaults<'_> {
    let mut defaults = Vec::new();
    ty.walk(&mut |expr| {
        let ExprKind::Object(attributes) = &expr.kind else { return };
        defaults.extend(attributes.iter().filter_map(|attribute| match &attribute.value.kind {
            ExprKind::Call(call) => attribute.key.as_str().zip(call.arguments.get(1)),
            _ => None,
        }));
    });
    defaults.into()
}

/// The first name of a reference, and what follows it.
fn split(expr: &Expr) -> Option<(&Name, &[Access])> {
    match &expr.kind {
        ExprKind::Variable(name) => Some((name, &[])),
        ExprKind::Traversal(traversal) if let ExprKind::Variable(name) = &traversal.source.kind => {
            Some((name, &traversal.accesses))
        }
        _ => None,
    }
}

/// The path that leads through some accesses and then along `rest`.
fn joined(accesses: &[Access], rest: &[Selector]) -> SecretPath {
    fn extend(path: &mut SecretPath, accesses: &[Access]) {
        for access in accesses {
            match access {
                Access::Attribute(word) => path.push(Selector::Key(word.text.clone())),
                Access::Index(key, _) => path.push(selector_for(Some(key))),
                Access::Splat(each, _) => {
                    path.push(Selector::AnyMember);
                    extend(path, each);
                }
            }
        }
    }
    let mut path = Vec::with_capacity(accesses.len() + rest.len() + 1);
    extend(&mut path, accesses);
    path.extend_from_slice(rest);
    path
}

fn after_key<'p>(path: &'p [Selector], name: &str) -> Option<&'p [Selector]> {
    path.split_first().filter(|(first, _)| matches!(first, Selector::Key(key) if key == name)).map(|(_, rest)| rest)
}

fn after_key_anywhere<'p>(path: &'p [Selector], name: &str) -> Option<&'p [Selector]> {
    (0..path.len()).find_map(|start| after_key(&path[start..], name))
}
