//! What an edit must leave as it is, though no rule would report the loss.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, Hash};

use foreplan_analysis::{Config, Declaration, Each, Instance, Key, Plan, Repetition, resource_kind};
use foreplan_schemas::Mode;
use foreplan_schemas::conventions::is_independent_of_resources;
use foreplan_syntax::Name;
use foreplan_value::{Kind, Value};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

/// How many parts of one argument are recorded. A value can be far larger than the text that makes it.
const MAX_PARTS: usize = 2_000;

/// A summary of one create plan.
#[derive(Default)]
pub(super) struct Footprint {
    /// A hash of the whole address of each instance of a resource or a module call.
    instances: FxHashSet<u64>,
    /// For each block whose keys only the real plan knows, a hash of the text that they come from.
    unlisted: FxHashMap<u64, u64>,
    /// The expressions that fail, and the blocks whose `count` or `for_each` is of no use.
    failures: usize,
    /// The parts of each value that leaves the configuration, by a hash of their place: the arguments of resources,
    /// data sources, providers and modules that are not downloaded, and the outputs of the root.
    parts: FxHashMap<u64, Part>,
    /// The address of each thing that has parts.
    holders: Vec<Name>,
    /// How many data sources of each type are read only during the apply.
    deferred_reads: BTreeMap<Name, usize>,
}

struct Part {
    /// A hash of the part without its members. None if the plan does not know it.
    content: Option<u64>,
    /// An index into `holders`.
    holder: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Strictness {
    /// A value may become known, as it does with most fixes, and an independent data source may be read earlier.
    KnownValues,
    AnyDifference,
}

impl Footprint {
    pub fn of(create: &Plan) -> Footprint {
        let mut footprint = Footprint { failures: create.failed_expressions(), ..Footprint::default() };
        footprint.add_module(&create.instance, 0);
        for (name, value) in create.instance.output_values() {
            footprint.holders.push(format!("output.{name}").into());
            footprint.add_value(hash(("output", name)), value, &mut { MAX_PARTS });
        }
        footprint
    }

    /// The reason to refuse an edit, if more fails in this plan than before.
    pub fn new_failure_since(&self, before: &Footprint) -> Option<String> {
        (self.failures > before.failures).then(|| "an expression would fail after the edit.".into())
    }

    /// The reason to refuse an edit, if `after` has another value or reads a data source at another stage.
    pub fn difference_in(&self, after: &Footprint, strictness: Strictness) -> Option<String> {
        let is_strict = strictness == Strictness::AnyDifference;
        if let Some(holder) = self.changed_value(after, strictness) {
            Some(format!("the edit would change a value of `{holder}`."))
        } else if let Some(kind) = after.read_earlier(self).find(|kind| is_strict || !is_independent_of_resources(kind))
        {
            Some(format!("a `{kind}` data source would be read before the resources that it waits for exist."))
        } else {
            let kind = self.read_earlier(after).next().filter(|_| is_strict)?;
            Some(format!("a `{kind}` data source would be read only during the apply."))
        }
    }

    /// Whether an instance is gone in `after`, or has another key.
    pub fn loses_instances_in(&self, after: &Footprint) -> bool {
        !self.instances.is_subset(&after.instances)
            || self.unlisted.iter().any(|(block, text)| after.unlisted.get(block).is_some_and(|other| other != text))
    }

    /// The first holder of a value that both plans have at the same place, and that differs.
    fn changed_value(&self, after: &Footprint, strictness: Strictness) -> Option<&Name> {
        let differs = |old: &Part, new: &Part| match (old.content, new.content) {
            (Some(old), Some(new)) => old != new,
            (old, new) => old != new && strictness == Strictness::AnyDifference,
        };
        let changed =
            self.parts.iter().filter(|(place, old)| after.parts.get(place).is_some_and(|it| differs(old, it)));
        changed.map(|(_, part)| part.holder).min().map(|holder| &self.holders[holder])
    }

    /// The types of the data sources that `other` reads during the apply, and this plan reads at once.
    fn read_earlier<'a>(&'a self, other: &'a Footprint) -> impl Iterator<Item = &'a Name> {
        let has_fewer = |kind: &Name, count: usize| self.deferred_reads.get(kind).copied().unwrap_or(0) < count;
        other.deferred_reads.iter().filter(move |(kind, count)| has_fewer(kind, **count)).map(|(kind, _)| kind)
    }

    fn add_module(&mut self, instance: &Instance, path: u64) {
        let module = &instance.node.module;
        for plan in instance.resources() {
            self.failures += usize::from(plan.repetition.as_ref().is_some_and(Repetition::is_invalid));
            // Nothing can exist of a type that the provider does not have.
            let is_real = plan.kind.is_some() || plan.provider.as_ref().is_none_or(|choice| choice.installed.is_none());
            let block = &module.resources[plan.index];
            self.holders.push(plan.address.clone());
            for it in &plan.instances {
                if plan.mode == Mode::Managed && is_real {
                    self.add_instance(path, &plan.address, block, plan.repetition.as_ref(), &it.each);
                }
                if it.deferral().is_some() {
                    *self.deferred_reads.entry(resource_kind(&plan.address).into()).or_default() += 1;
                }
                self.add_config(hash((path, &plan.address, &it.each.key)), &it.config);
            }
        }
        for (index, name) in module.providers.keys().enumerate() {
            self.holders.push(instance.node.address_of(format_args!("provider.{name}")));
            instance.provider(index).into_iter().for_each(|config| self.add_config(hash((path, name)), config));
        }
        for call in instance.calls() {
            self.failures += usize::from(call.repetition.as_ref().is_some_and(Repetition::is_invalid));
            for it in &call.instances {
                let block = &module.calls[call.index];
                match (self.add_instance(path, &call.address, block, call.repetition.as_ref(), &it.each), &it.module) {
                    (Some(below), Some(child)) => self.add_module(child, below),
                    (Some(below), None) => {
                        self.holders.push(call.address.clone());
                        self.add_config(below, &Config { arguments: it.arguments.clone(), ..Config::default() });
                    }
                    (None, _) => {}
                }
            }
        }
    }

    fn add_config(&mut self, place: u64, config: &Config) {
        for argument in &config.arguments {
            self.add_value(hash((place, "argument", &argument.name)), &argument.value, &mut { MAX_PARTS });
        }
        let mut counts: FxHashMap<&Name, usize> = FxHashMap::default();
        for block in &config.blocks {
            for (body, _) in &block.bodies {
                let count = counts.entry(&block.name).or_default();
                *count += 1;
                self.add_config(hash((place, "block", &block.name, *count)), body);
            }
        }
    }

    fn add_value(&mut self, place: u64, value: &Value, budget: &mut usize) {
        let Some(left) = budget.checked_sub(1) else { return };
        *budget = left;
        let content = match &value.kind {
            Kind::Null(_) => Some(0),
            Kind::Bool(value) => Some(hash(("bool", value))),
            Kind::Number(number) => Some(hash(("number", number))),
            Kind::String(text) => Some(hash(("string", text))),
            Kind::Sequence(sequence) => {
                for (index, item) in sequence.items().iter().enumerate().take(left) {
                    self.add_value(hash((place, index)), item, budget);
                }
                Some(hash(("sequence", sequence.items().len())))
            }
            Kind::Mapping(mapping) => {
                for (key, member) in mapping.entries().iter().take(left) {
                    self.add_value(hash((place, key)), member, budget);
                }
                Some(hash("mapping"))
            }
            Kind::Unknown(_) | Kind::Opaque(_) => None,
        };
        self.parts.insert(place, Part { content, holder: self.holders.len() - 1 });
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
