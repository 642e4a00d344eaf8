//! What `terraform validate` sees: each block once, with every variable and resource unknown. A plan does this first,
//! so it also stops at mistakes in blocks that have no instance.

use std::path::Path;
use std::sync::Arc;

use foreplan_value::{Marks, Scope, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::context::Context;
use super::evaluator::Evaluator;
use super::instance::Inputs;
use super::members::{count_binding, each_binding};
use super::{Cause, Config, Each, Failure, Instance, Phase, Plan};
use crate::{Declaration, ModuleNode, Reader, Target};

/// One of the user's own modules, as far as the plan has left it unseen.
#[non_exhaustive]
pub struct Validation {
    pub node: Arc<ModuleNode>,
    pub failures: Vec<Failure>,
    /// By the index of the resource.
    pub configs: Vec<(usize, Config)>,
}

/// What the plan has evaluated of a module with no assumption.
#[derive(Default)]
struct Seen {
    blocks: FxHashSet<Target>,
    is_planned: bool,
    /// Then all is validated, which tells the mistakes in the module from those in its inputs.
    has_failures: bool,
}

impl Plan {
    pub fn validate(&self, reader: &Reader) -> Vec<Validation> {
        let mut seen: FxHashMap<&Path, Seen> = FxHashMap::default();
        let (mut pending, mut visited) = (vec![(&*self.instance, true)], FxHashSet::default());
        while let Some((instance, is_sure)) = pending.pop() {
            let seen = seen.entry(&instance.node.module.folder).or_default();
            let exists = |each: &Each| is_sure && !each.premise.has(Marks::ASSUMED);
            seen.is_planned |= is_sure;
            seen.has_failures |= !instance.failures.lock().is_empty();
            let resources = instance.resources().filter(|plan| plan.instances.iter().any(|it| exists(&it.each)));
            seen.blocks.extend(resources.map(|plan| Target::Resource(plan.index)));
            for (call, it) in instance.calls().flat_map(|call| call.instances.iter().map(move |it| (call, it))) {
                seen.blocks.extend(exists(&it.each).then_some(Target::Call(call.index)));
                let child = it.module.as_ref().filter(|child| visited.insert((Arc::as_ptr(child), exists(&it.each))));
                pending.extend(child.map(|child| (&**child, exists(&it.each))));
            }
        }

        let context = Context::new(reader.store, &self.root, Phase::Create, None).for_validation();
        let (mut pending, mut visited, mut validations) = (vec![&self.root.tree], FxHashSet::default(), Vec::new());
        while let Some(node) = pending.pop() {
            if node.is_owned() && !node.module.is_damaged() && visited.insert(&node.module.folder) {
                let instance = Instance::new(node.clone(), Inputs::default(), 0);
                let evaluator = Evaluator::new(&context, &instance, None);
                let configs = evaluator.validate(&seen.remove(&*node.module.folder).unwrap_or_default());
                reader.depend_on(&evaluator.reader.dependencies());
                validations.push(Validation { node: node.clone(), failures: instance.failures(), configs });
            }
            pending.extend(node.children.iter().flatten());
        }
        validations
    }
}

impl Evaluator<'_> {
    fn validate(&self, seen: &Seen) -> Vec<(usize, Config)> {
        let module = self.module();
        let is_left = |target: Target| seen.has_failures || !seen.blocks.contains(&target);
        if seen.has_failures || !seen.is_planned {
            self.evaluate_the_unread();
            self.outputs();
        }
        let bindings = [
            each_binding(Value::unknown(Type::String), Value::unknown(Type::Dynamic)),
            count_binding(Value::unknown(Type::Number)),
        ];
        for (index, call) in module.calls.values().enumerate().filter(|(index, _)| is_left(Target::Call(*index))) {
            self.validate_repetition(call);
            for input in call.inputs() {
                let value = self.value_of(input.expr(), &bindings);
                let callee = self.instance.node.children[index].as_ref().ok().map(|child| &child.module);
                let declared = callee.and_then(|callee| {
                    let (index, _, declaration) = callee.variables.get_full(&input.name.text)?;
                    Some((callee.variable(index)?, declaration.block().site()))
                });
                if let Some((variable, declaration)) = declared
                    && let Err(error) = variable.try_converting(&value, self.dialect())
                {
                    let cause = Cause::Declared { name: input.name.text.clone(), declaration, error };
                    self.fail(input.site(), cause, &value.deep_trail());
                }
            }
        }
        let config = |index: usize| {
            let (name, declaration) = module.resources.get_index(index)?;
            let kind = self
                .context
                .root
                .provider(module, &module.provider_of(index).local)
                .and_then(|it| it.resource_type(name));
            self.validate_repetition(declaration);
            Some((index, self.config_of(declaration, kind.as_ref().map(|kind| &kind.shape), &bindings)))
        };
        (0..module.resources.len()).filter(|index| is_left(Target::Resource(*index))).filter_map(config).collect()
    }

    fn validate_repetition(&self, declaration: &Declaration) {
        if let Some((by, attribute)) = super::repetition::written_in(declaration) {
            self.repeated_over(by, attribute);
        }
    }

    /// None for a local, which is evaluated as ever.
    pub(super) fn before_the_plan(&self, target: Target) -> Option<Value> {
        let module = self.module();
        Some(Value::unknown(match target {
            Target::Local(_) => return None,
            Target::Variable(index) => module.variable(index).map_or(Type::Dynamic, |variable| variable.ty()),
            Target::Resource(_) => Type::Dynamic,
            Target::Call(index) => match &self.instance.node.children[index] {
                Ok(child) if !child.module.is_damaged() => {
                    let outputs =
                        Type::object(child.module.outputs.keys().map(|name| (name.clone(), Type::Dynamic)).collect());
                    match super::repetition::written_in(&module.calls[index]) {
                        None => outputs,
                        Some((super::Repeat::Count, _)) => Type::list(outputs),
                        Some((super::Repeat::ForEach, _)) => Type::map(outputs),
                        Some(_) => Type::Dynamic,
                    }
                }
                _ => Type::Dynamic,
            },
        }))
    }
}
