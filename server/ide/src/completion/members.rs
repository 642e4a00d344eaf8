//! Completes the attributes of the expression before a dot.
//!
//! Schemas and outputs are used where possible. Otherwise one root is planned, and the accesses are followed by value
//! or else by type, because the type of a null or an empty collection still shows what it could contain.

use foreplan_analysis::Surroundings;
use foreplan_analysis::{Declaration, Target};
use foreplan_syntax::{Access, Block, Expr, ExprKind, Name, Traversal, parse_expression};
use foreplan_value::{AtPlan, Marks, Type, Value};
use rustc_hash::FxHashSet;

use super::{Completion, CompletionKind};
use crate::Document;
use crate::cursor::{attribute_names, named, split};
use crate::hover::description;
use crate::schema::brief;

/// How many members of a collection are inspected for attributes.
pub(super) const SAMPLE: usize = 16;

impl Document<'_> {
    pub(super) fn members(&self, receiver: &str, around: &Surroundings) -> Vec<Completion> {
        let Ok(expr) = parse_expression(receiver) else { return Vec::new() };
        if let Some(items) = self.declared_members(&expr, around) {
            return items;
        }
        let (head, accesses) = self.head(&expr);
        let from = |root: &std::path::Path| {
            let plan = self.checker.plan(root);
            let mut values = Vec::new();
            for used in self.uses_in(&plan).iter().take(SAMPLE) {
                let frames = self.frames(used, around);
                values.extend(frames.iter().take(SAMPLE).filter_map(|frame| self.evaluate(used, frame, &head).ok()));
            }
            self.attributes(follow(values, accesses))
        };
        // Planning the module alone is cheaper, but the content of an untyped input is known only from a caller.
        let items = from(&self.module.folder);
        if items.is_empty() && self.root().folder() != &*self.module.folder {
            from(self.root().folder())
        } else {
            items
        }
    }

    fn declared_members(&self, expr: &Expr, around: &Surroundings) -> Option<Vec<Completion>> {
        let (root, accesses) = named(expr).filter(|(root, _)| around.binding(root).is_none())?;
        if root == "self" {
            return self.resource_members(around.blocks.first()?, false, accesses);
        }
        let reference = self.module.reference(self.at(expr))?;
        match reference.target {
            Target::Resource(index) => {
                let (name, declaration) = self.module.resources.get_index(index)?;
                // Only a plan shows which root writes the state.
                if name.reads_state() && reference.attribute().is_some() {
                    return None;
                }
                self.resource_members(
                    declaration.block().node,
                    declaration.repeated_over().is_some(),
                    reference.accesses,
                )
            }
            Target::Call(index) => {
                let (name, call) = self.module.calls.get_index(index)?;
                if reference.attribute().is_some()
                    || reference.accesses.len() != usize::from(call.repeated_over().is_some())
                {
                    return None;
                }
                let output = |(name, output): (&Name, &Declaration)| Completion {
                    documentation: description(output),
                    ..Completion::new(name.as_str(), CompletionKind::Attribute).detailed("output")
                };
                Some(self.callee(&self.module, name)?.outputs.iter().map(output).collect())
            }
            _ => None,
        }
    }

    /// Lists the attributes of some values. The keys of a sensitive value are listed only if a variable's type declares
    /// them.
    pub(super) fn attributes(&self, values: Vec<Value>) -> Vec<Completion> {
        let mut declared = FxHashSet::default();
        for ty in self.module.variables.values().filter_map(|variable| variable.attribute("type")) {
            ty.node.value.walk(&mut |expr| declared.extend(expr.as_str()));
        }
        let shown = |value: &Value| {
            let is_secret = value.trail.has(Marks::HIDDEN);
            let declared = &declared;
            entries(value).into_iter().filter(move |(name, _)| !is_secret || declared.contains(name))
        };
        let item = |(name, value): (Name, Value)| Completion {
            ty: Some(value.ty()),
            ..Completion::new(name, CompletionKind::Attribute).detailed(brief(&value.ty()))
        };
        values.iter().flat_map(shown).map(item).collect()
    }

    /// Lists the attributes after some accesses to a resource, from its schema.
    fn resource_members(&self, resource: &Block, is_repeated: bool, accesses: &[Access]) -> Option<Vec<Completion>> {
        let schema = self.schema_of(resource)?;
        let object =
            Type::object(schema.kind.shape.fields.iter().map(|it| (it.name.clone(), it.ty().clone())).collect());
        let ty = if is_repeated { Type::list(object) } else { object };
        let mut items = self.attributes(follow(vec![opaque(ty)], accesses));
        self.document_members(&schema, &attribute_names(accesses), &mut items);
        Some(items)
    }

    /// Splits an expression into the part that names an object and the accesses after it.
    fn head<'e>(&'e self, expr: &'e Expr) -> (Expr, &'e [Access]) {
        let (source, accesses) = split(expr);
        let Some(reference) = self.module.reference(self.at(expr)) else { return (source.clone(), accesses) };
        let own = accesses[..accesses.len() - reference.accesses.len()].into();
        let kind = ExprKind::Traversal(Box::new(Traversal { source: source.clone(), accesses: own }));
        (Expr { id: expr.id, span: expr.span, kind }, reference.accesses)
    }
}

fn opaque(ty: Type) -> Value {
    Value::opaque(ty, AtPlan::Known)
}

pub(super) fn follow(mut values: Vec<Value>, accesses: &[Access]) -> Vec<Value> {
    for access in accesses {
        let step = |value: &Value| match access {
            Access::Attribute(word) => {
                let entry = entries(value).into_iter().find(|(name, _)| *name == word.text);
                entry.map_or_else(|| any_element(value), |(_, it)| Some(it)).into_iter().collect()
            }
            Access::Index(..) => elements(value),
            Access::Splat(each, _) => follow(elements(value), each),
        };
        values = values.iter().flat_map(step).take(SAMPLE).collect();
    }
    values
}

pub(super) fn elements(value: &Value) -> Vec<Value> {
    let seen = value.items().unwrap_or_else(|| entries(value).into_iter().map(|(_, member)| member).collect());
    let typical = value.as_opaque().and_then(|it| it.typical.clone()).map(|it| it.with(&value.trail));
    seen.into_iter().take(SAMPLE).chain(typical).chain(any_element(value)).collect()
}

/// The type of a collection lists the keys of its members, so it is as sensitive as they are.
fn any_element(collection: &Value) -> Option<Value> {
    Some(opaque(collection.ty().element()?.clone()).with(&collection.deep_trail()))
}

fn entries(value: &Value) -> Vec<(Name, Value)> {
    let seen = || value.as_opaque()?.seen.clone()?.with(&value.trail).entries();
    match (value.entries().or_else(seen), value.ty()) {
        (_, Type::Map(_)) if value.trail.has(Marks::HIDDEN) => Vec::new(),
        (Some(entries), _) => entries,
        (None, Type::Object(members)) => {
            members.iter().map(|(name, ty)| (name.clone(), opaque(ty.clone()).with(&value.trail))).collect()
        }
        (None, _) => Vec::new(),
    }
}
