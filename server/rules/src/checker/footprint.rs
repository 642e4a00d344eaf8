//! What a fix must leave as it is, though no rule would report the loss.

use std::hash::{BuildHasher, Hash};

use foreplan_analysis::{Declaration, Each, Instance, Key, Plan, Repetition};
use foreplan_schemas::Mode;
use foreplan_syntax::Name;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

#[derive(Default)]
pub(super) struct Footprint {
    /// A hash of the whole address of each instance of a resource or a module call.
    instances: FxHashSet<u64>,
    /// For each block whose keys only the real plan knows, a hash of the text that they come from.
    unlisted: FxHashMap<u64, u64>,
    /// The expressions that fail, and the blocks whose `count` or `for_each` is of no use.
    failures: usize,
}

impl Footprint {
    pub fn add(&mut self, create: &Plan, environment: Option<&str>) {
        self.failures += create.failed_expressions();
        self.add_module(&create.instance, hash(environment));
    }

    /// Whether more fails in `after`, or an instance is gone or has another key.
    pub fn is_harmed_in(&self, after: &Footprint) -> bool {
        after.failures > self.failures
            || !self.instances.is_subset(&after.instances)
            || self.unlisted.iter().any(|(block, text)| after.unlisted.get(block).is_some_and(|other| other != text))
    }

    fn add_module(&mut self, instance: &Instance, path: u64) {
        let module = &instance.node.module;
        for plan in instance.resources() {
            self.failures += usize::from(plan.repetition.as_ref().is_some_and(Repetition::is_invalid));
            // Nothing can exist of a type that the provider does not have.
            let is_real = plan.kind.is_some() || plan.provider.as_ref().is_none_or(|choice| choice.installed.is_none());
            for each in plan.instances.iter().filter(|_| plan.mode == Mode::Managed && is_real).map(|it| &it.each) {
                self.add_instance(path, &plan.address, &module.resources[plan.index], plan.repetition.as_ref(), each);
            }
        }
        for call in instance.calls() {
            self.failures += usize::from(call.repetition.as_ref().is_some_and(Repetition::is_invalid));
            for it in &call.instances {
                let below = self.add_instance(
                    path,
                    &call.address,
                    &module.calls[call.index],
                    call.repetition.as_ref(),
                    &it.each,
                );
                below.zip(it.module.as_ref()).into_iter().for_each(|(path, child)| self.add_module(child, path));
            }
        }
    }

    /// The hash of its address. None if its keys are not even sure to be known.
    fn add_instance(
        &mut self,
        path: u64,
        address: &Name,
        block: &Declaration,
        repetition: Option<&Repetition>,
        each: &Each,
    ) -> Option<u64> {
        let own = hash((path, address, &each.key));
        if each.key != Key::Opaque {
            self.instances.insert(own);
        } else if repetition.is_some_and(|it| it.value.holds_unseen() || it.value.holds_unknown()) {
            return None;
        } else if let Some(for_each) = block.attribute("for_each") {
            self.unlisted.insert(own, hash(for_each.expr().text().split_whitespace().collect::<String>()));
        }
        Some(own)
    }
}

fn hash(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}
