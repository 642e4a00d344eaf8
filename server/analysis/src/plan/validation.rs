//! What `terraform validate` sees: each block once, with every variable and resource unknown. A plan does this first,
//! so it also stops at mistakes in blocks that have no instance.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use foreplan_value::{Marks, Scope, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::context::Context;
use super::evaluator::{Bindings, Evaluator};
use super::instance::Inputs;
use super::members::{count_binding, each_binding};
use super::{Cause, Config, Each, Failure, Instance, Phase, Plan};
use crate::module::Part;
use crate::{Declaration, ModuleNode, Reader, Root, Target};

/// The validation of the parts of a user's module that the plan did not evaluate.
pub struct Validation {
    pub node: Arc<ModuleNode>,
    pub failures: Vec<Failure>,
    /// By the index of the resource.
    configs: Vec<(usize, Config)>,
    /// Positions in `configs`.
    suspects: OnceLock<Vec<usize>>,
    /// The setting, and what has passed in it. None if another root of that setting may get another result.
    passed: Option<(u64, Vec<Part>)>,
}

impl Validation {
    /// The configs that the provider's validation may refuse, each with the index of its resource. While the module stays
    /// as it is, the rest is validated for no root again, so `is_sound` may look at nothing but the block and its provider.
    pub fn suspects(&self, is_sound: impl Fn(usize, &Config) -> bool) -> impl Iterator<Item = &(usize, Config)> {
        let screen = || {
            let all = self.configs.iter().enumerate();
            let suspects: Vec<usize> = all.filter(|(_, (index, it))| !is_sound(*index, it)).map(|(at, _)| at).collect();
            if let Some((setting, parts)) = &self.passed {
                let uncertain: FxHashSet<Part> =
                    suspects.iter().map(|at| Part::Resource(self.configs[*at].0)).collect();
                self.node.module.sound_parts.add(*setting, parts.iter().copied().filter(|it| !uncertain.contains(it)));
            }
            suspects
        };
        self.suspects.get_or_init(screen).iter().map(|at| &self.configs[*at])
    }
}

/// What the plan has evaluated of a module with no assumption.
#[derive(Default)]
struct EvaluatedParts {
    parts: FxHashSet<Part>,
    /// If true, everything is validated, to distinguish mistakes in the module from mistakes in its inputs.
    has_failures: bool,
}

impl Plan {
    pub fn validate(&self, reader: &Reader) -> Vec<Validation> {
        let mut seen: FxHashMap<&Path, EvaluatedParts> = FxHashMap::default();
        let (mut pending, mut visited) = (vec![(&*self.instance, true)], FxHashSet::default());
        while let Some((instance, is_sure)) = pending.pop() {
            let seen = seen.entry(&instance.node.module.folder).or_default();
            let exists = |each: &Each| is_sure && !each.premise.has(Marks::ASSUMED);
            seen.parts.extend(is_sure.then_some(Part::LocalsAndOutputs));
            seen.has_failures |= !instance.failures.lock().is_empty();
            let resources = instance.resources().filter(|plan| plan.instances.iter().any(|it| exists(&it.each)));
            seen.parts.extend(resources.map(|plan| Part::Resource(plan.index)));
            for (call, it) in instance.calls().flat_map(|call| call.instances.iter().map(move |it| (call, it))) {
                seen.parts.extend(exists(&it.each).then_some(Part::Call(call.index)));
                let child = it.module.as_ref().filter(|child| visited.insert((Arc::as_ptr(child), exists(&it.each))));
                pending.extend(child.map(|child| (&**child, exists(&it.each))));
            }
        }

        let context = Context::new(reader.store, &self.root, Phase::Create, None).for_validation();
        let (mut pending, mut visited, mut validations) = (vec![&self.root.tree], FxHashSet::default(), Vec::new());
        while let Some(node) = pending.pop() {
            if node.is_owned() && !node.module.is_damaged() && visited.insert(&node.module.folder) {
                validations.extend(validate(
                    &context,
                    reader,
                    node,
                    &seen.remove(&*node.module.folder).unwrap_or_default(),
                ));
            }
            pending.extend(node.children.iter().flatten());
        }
        validations
    }
}

/// None if nothing is left to validate.
fn validate(context: &Context, reader: &Reader, node: &Arc<ModuleNode>, seen: &EvaluatedParts) -> Option<Validation> {
    let (module, setting) = (&node.module, setting_of(context.root, node));
    let sound = module.sound_parts.in_setting(setting);
    let (calls, resources) = ((0..module.calls.len()).map(Part::Call), (0..module.resources.len()).map(Part::Resource));
    let is_left = |part: &Part| !sound.contains(part) && (seen.has_failures || !seen.parts.contains(part));
    let left: Vec<Part> = [Part::LocalsAndOutputs].into_iter().chain(calls).chain(resources).filter(is_left).collect();
    if left.is_empty() {
        return None;
    }
    let instance = Instance::new(node.clone(), Inputs::default(), 0);
    let evaluator = Evaluator::new(context, &instance, None);
    let configs = left.iter().filter_map(|part| evaluator.validate(*part)).collect();
    reader.depend_on(&evaluator.reader.dependencies());
    let failures = instance.failures();
    let is_whole = instance.notices.lock().is_empty() && context.cost().is_within_limits();
    let passed = (failures.is_empty() && is_whole && !evaluator.has_read_paths.get()).then_some((setting, left));
    Some(Validation { node: node.clone(), failures, configs, suspects: OnceLock::new(), passed })
}

/// A hash of all that validation depends on, but for the module's text and for paths.
fn setting_of(root: &Root, node: &ModuleNode) -> u64 {
    let mut hasher = DefaultHasher::new();
    // Only a root's outputs must say that they are sensitive.
    (root.dialect, node.address.is_empty()).hash(&mut hasher);
    for sources in node.module.provider_sources().chunk_by(PartialEq::eq) {
        root.providers.get(&sources[0]).map(|choice| choice.fingerprint).hash(&mut hasher);
    }
    node.children.iter().for_each(|child| child.as_ref().ok().map(|it| it.module.serial).hash(&mut hasher));
    hasher.finish()
}

impl Evaluator<'_> {
    /// Gives the config of a resource, with its index.
    fn validate(&self, part: Part) -> Option<(usize, Config)> {
        let module = self.module();
        let bindings = [
            each_binding(Value::unknown(Type::String), Value::unknown(Type::Dynamic)),
            count_binding(Value::unknown(Type::Number)),
        ];
        match part {
            Part::LocalsAndOutputs => {
                self.evaluate_the_unread();
                self.outputs();
            }
            Part::Call(index) => self.validate_call(index, &bindings),
            Part::Resource(index) => {
                let (name, declaration) = module.resources.get_index(index)?;
                let kind = self.context.root.providers.of_resource(module, index).and_then(|it| it.resource_type(name));
                self.validate_repetition(declaration);
                return Some((index, self.config_of(declaration, kind.as_ref().map(|kind| &kind.shape), &bindings)));
            }
        }
        None
    }

    fn validate_call(&self, index: usize, bindings: &Bindings) {
        let call = &self.module().calls[index];
        self.validate_repetition(call);
        for input in call.inputs() {
            let value = self.value_of(input.expr(), bindings);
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
                Ok(child) if !child.module.may_declare_more() => {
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
