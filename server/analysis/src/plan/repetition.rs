//! `count`, `for_each` and `enabled`: which instances a block has.

use foreplan_syntax::{Attribute, ExprKind, Name};
use foreplan_value::{
    AtPlan, Event, Kind, Marks, Opaque, Scope, SequenceKind, Site, Trail, Type, Value, ValueAssumption, convert,
};
use smol_str::format_smolstr;

use super::Cause;
use super::evaluator::Evaluator;
use super::members::{Member, count_binding, each_binding, listed_members, typical_member};
use super::parts::{assumed, unknowns};
use crate::{At, Declaration, Key, limits};

/// The meta-argument that gives a block its instances.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Repeat {
    Count,
    ForEach,
    Enabled,
}

/// A block's `count`, `for_each` or `enabled`, evaluated.
#[derive(Debug, Clone)]
pub struct Repetition {
    pub by: Repeat,
    pub site: Site,
    pub value: Value,
    /// The reason why the plan cannot determine the instances, if there is one.
    pub unknown: Option<Trail>,
    /// The real plan stops here, so the block has neither instances nor a value.
    fails: bool,
}

/// One instance of a block.
#[derive(Debug, Clone)]
pub struct Each {
    pub key: Key,
    /// `count` or `each`.
    pub bindings: Vec<(Name, Value)>,
    /// The assumptions and defaults that its existence depends on.
    pub premise: Trail,
}

const PREMISE: Marks = Marks::ASSUMED.union(Marks::BY_DEFAULT).union(Marks::OTHER_STATE);

impl Repetition {
    pub(super) fn fails(&self) -> bool {
        self.fails
    }
    /// The real plan stops here with an error that is not about an unknown.
    pub fn is_invalid(&self) -> bool {
        self.fails && self.unknown.is_none()
    }
}

impl Repeat {
    pub fn keyword(self) -> &'static str {
        match self {
            Repeat::Count => "count",
            Repeat::ForEach => "for_each",
            Repeat::Enabled => "enabled",
        }
    }
}

impl Evaluator<'_> {
    pub(super) fn repeat(&self, declaration: &Declaration, address: &Name) -> (Option<Repetition>, Vec<Each>) {
        let Some((by, attribute)) = written_in(declaration) else {
            self.context.spend(1);
            return (None, vec![Each { key: Key::None, bindings: Vec::new(), premise: Trail::EMPTY }]);
        };
        let site = attribute.site();
        let Some(value) = self.repeated_over(by, attribute) else {
            return (Some(Repetition { by, site, value: Value::unseen(), unknown: None, fails: true }), Vec::new());
        };
        let unknown = unknown_keys(by, &value, site);
        let instances = match by {
            _ if unknown.is_some() => None,
            Repeat::ForEach => self.keyed(&value, site, address),
            Repeat::Count | Repeat::Enabled => self.counted(by, &value, attribute, address),
        };
        (Some(Repetition { by, site, value, unknown, fails: instances.is_none() }), instances.unwrap_or_default())
    }

    /// Like `repeat`. In a saved plan, `keys` stands in for those that cannot be determined from the configuration.
    pub(super) fn repeat_with_saved_keys(
        &self,
        declaration: &Declaration,
        address: &Name,
        keys: impl FnOnce() -> Vec<Key>,
    ) -> (Option<Repetition>, Vec<Each>) {
        let (mut repetition, mut instances) = self.repeat(declaration, address);
        let Some(Repetition { value, unknown, fails, .. }) =
            repetition.as_mut().filter(|_| self.saved_plan().is_some())
        else {
            return (repetition, instances);
        };
        if *fails || instances.iter().any(|each| each.key == Key::Opaque) {
            let each = |key: Key| {
                let binding = match &key {
                    Key::Index(index) => Some(count_binding(Value::number(*index as i64))),
                    Key::Name(name) => {
                        let text = Value::string(name.clone());
                        let is_set = matches!(value.ty(), Type::Set(_));
                        let member = if is_set {
                            text.clone()
                        } else {
                            value.get(name).unwrap_or_else(|| typical_member(value))
                        };
                        Some(each_binding(text, member))
                    }
                    Key::None | Key::Opaque => None,
                };
                Each { key, bindings: binding.into_iter().collect(), premise: Trail::EMPTY }
            };
            let mut keys = keys();
            keys.sort_by_key(|key| if let Key::Index(index) = key { *index } else { 0 });
            (instances, *unknown, *fails) = (keys.into_iter().map(each).collect(), None, false);
        }
        instances.iter_mut().for_each(|each| each.premise = Trail::EMPTY);
        (repetition, instances)
    }

    /// None if it is of no use.
    pub(super) fn repeated_over(&self, by: Repeat, attribute: At<Attribute>) -> Option<Value> {
        let value = self.try_value_of(attribute.expr(), &[]).ok()?;
        let converted = match by {
            Repeat::Count => convert(&value, &Type::Number, self.dialect()).ok(),
            Repeat::Enabled => convert(&value, &Type::Bool, self.dialect()).ok(),
            Repeat::ForEach => Some(value.clone()),
        };
        let converted = converted.map(|converted| self.carried(&value, converted));
        let found = match &converted {
            None => Some(value.ty().noun()),
            Some(value) if value.is_null() => Some("null"),
            Some(value) if by == Repeat::ForEach => other_than_keys(value),
            Some(value) if value.as_i64().is_some_and(|number| number < 0) => Some("negative"),
            Some(value) => {
                (value.as_number().is_some() && value.as_i64().is_none()).then_some("a fraction, or too large")
            }
        };
        match found {
            Some(found) => self.fail(attribute.site(), Cause::repetition(Some(by), found, &value), &value.trail),
            None => self.refuse_sensitive((by == Repeat::ForEach).then_some(&value), attribute),
        }
        converted
    }

    fn counted(&self, by: Repeat, value: &Value, attribute: At<Attribute>, address: &Name) -> Option<Vec<Each>> {
        let site = attribute.site();
        let premise = value.trail.as_condition().only(PREMISE);
        let each = |key, index: Value, premise| Each { key, bindings: vec![count_binding(index)], premise };
        let count = match &value.kind {
            Kind::Opaque(_) => None,
            Kind::Bool(on) => Some(usize::from(*on)),
            _ => Some(usize::try_from(value.as_i64()?).ok()?),
        };
        Some(match count.filter(|count| self.has_room_for(*count, site)) {
            Some(count) => {
                let key = |index| if by == Repeat::Count { Key::Index(index) } else { Key::None };
                (0..count).map(|index| each(key(index), Value::number(index as i64), premise.clone())).collect()
            }
            None => {
                // A collection usually has members. A switch that an unavailable module sets may be on or off.
                let is_length = matches!(&attribute.value.kind, ExprKind::Call(call) if call.name.text == "length");
                let clause = format_smolstr!("{address} has an instance");
                let assumption = match value.is_unseen() && !is_length {
                    true => ValueAssumption::Guessed(clause),
                    false => ValueAssumption::Stated(clause),
                };
                let premise = premise.join(&assumption.at(site));
                vec![each(Key::Opaque, self.made_from(Value::opaque(Type::Number, AtPlan::Known), "index"), premise)]
            }
        })
    }

    fn keyed(&self, value: &Value, site: Site, address: &Name) -> Option<Vec<Each>> {
        if matches!(&value.kind, Kind::Sequence(sequence) if sequence.kind() != SequenceKind::Set) {
            return None;
        }
        let is_set = matches!(value.ty(), Type::Set(_));
        let each = |Member { key, value, premise }| {
            // An instance keeps its key for as long as it exists.
            let key = Value { trail: key.trail.only(Marks::ASSUMED | Marks::HIDDEN), ..key };
            let value = if is_set { key.clone() } else { value };
            // A key is shown in addresses and fixes, where nothing marks it.
            let shown = key.as_str().filter(|_| !key.trail.has(Marks::SENSITIVE));
            let instance_key = shown.map_or(Key::Opaque, |name| Key::Name(name.clone()));
            Each { key: instance_key, bindings: vec![each_binding(key, value)], premise }
        };
        Some(
            self.members(value, site, &|| format_smolstr!("{address} has an instance"))?
                .into_iter()
                .map(each)
                .collect(),
        )
    }

    /// The members that can be seen, and one assumed member for all that cannot. None if it is no collection.
    pub(super) fn members(&self, collection: &Value, site: Site, assumption: &dyn Fn() -> Name) -> Option<Vec<Member>> {
        let premise = collection.trail.as_condition().only(PREMISE);
        let listed = |pairs: Vec<(Value, Value)>| -> Vec<Member> {
            pairs.into_iter().map(|(key, value)| Member { key, value, premise: premise.clone() }).collect()
        };
        let pairs = listed_members(collection)?;
        let (mut members, typical) = if collection.is_opaque() {
            (listed(pairs), typical_member(collection))
        } else if self.has_room_for(pairs.len(), site) {
            return Some(listed(pairs));
        } else {
            (Vec::new(), Value::unseen())
        };
        self.context.spend(members.len() + 1);
        let key = Value::opaque(Type::Dynamic, AtPlan::Known);
        let (key, typical) = match self.prints() {
            Some(prints) => {
                let part = |value, name: &str| {
                    prints.rename(value, foreplan_value::fingerprint((name, prints.of(collection))))
                };
                (part(key, "key"), part(typical, "value"))
            }
            None => (key, typical),
        };
        members.push(Member { key, value: typical, premise: premise.join(&assumed(site, assumption())) });
        Some(members)
    }

    /// What a reference to a block gives, from the objects of its instances.
    pub(super) fn gathered(
        &self,
        repetition: Option<&Repetition>,
        address: &Name,
        objects: Vec<(&Each, Value)>,
    ) -> Value {
        let source = self.prints().zip(repetition).filter(|_| objects.iter().any(|(each, _)| each.key == Key::Opaque));
        let source = source.map(|(prints, it)| {
            let parts = objects.iter().map(|(_, object)| object).chain([&it.value]);
            (prints, foreplan_value::fingerprint(parts.map(|it| prints.of(it)).collect::<Vec<_>>()))
        });
        match (gather(repetition, address, objects), source) {
            (value, _) if repetition.is_some_and(Repetition::fails) => self.failed(value),
            (value, Some((prints, source))) => prints.instances(value, source),
            (value, None) => value,
        }
    }

    fn has_room_for(&self, instances: usize, site: Site) -> bool {
        if instances > limits::INSTANCES && self.saved_plan().is_none() {
            self.notice(site, format!("it makes more than {} instances", limits::INSTANCES));
            return false;
        }
        let has_room = self.context.spend(instances) || instances <= 1;
        if !has_room {
            let (instances, steps) = (limits::PLAN_INSTANCES, foreplan_value::limits::PLAN_STEPS);
            self.notice(
                site,
                format!("the plan has more than {instances} instances, or takes more than {steps} steps"),
            );
        }
        has_room
    }
}

impl Cause {
    pub(super) fn repetition(by: Option<Repeat>, found: &str, value: &Value) -> Cause {
        Cause::Repetition { by, found: found.into(), ty: (!value.is_null()).then(|| value.ty().clone()) }
    }
}

pub(super) fn written_in(declaration: &Declaration) -> Option<(Repeat, At<'_, Attribute>)> {
    (declaration.attribute("count").map(|attribute| (Repeat::Count, attribute)))
        .or_else(|| declaration.attribute("for_each").map(|attribute| (Repeat::ForEach, attribute)))
        .or_else(|| declaration.lifecycle("enabled").map(|attribute| (Repeat::Enabled, attribute)))
}

/// What a value is, if no block can be repeated over it.
pub(super) fn other_than_a_collection(value: &Value) -> Option<&'static str> {
    match &value.kind {
        Kind::Null(_) => Some("null"),
        Kind::Sequence(_) | Kind::Mapping(_) => None,
        _ => Some(value.ty()).filter(|ty| matches!(ty, Type::Bool | Type::Number | Type::String)).map(|ty| ty.noun()),
    }
}

/// What a value is, if it is neither a map nor a set of strings.
fn other_than_keys(value: &Value) -> Option<&'static str> {
    match &value.kind {
        Kind::Mapping(_) => None,
        Kind::Sequence(set) if set.kind() == SequenceKind::Set => set
            .items()
            .iter()
            .find_map(|item| match item.kind {
                Kind::Null(_) => Some("a set that contains null"),
                Kind::Number(_) => Some("a set of numbers"),
                Kind::Bool(_) | Kind::Sequence(_) | Kind::Mapping(_) => Some("a set of values that are not strings"),
                _ => None,
            })
            .filter(|_| !value.holds_opaque()),
        Kind::Sequence(_) => Some("a list"),
        _ if matches!(value.ty(), Type::List(_) | Type::Tuple(_)) => Some("a list"),
        _ => other_than_a_collection(value),
    }
}

/// Unknown values of a map are fine; an unknown collection, or an unknown member of a set, is not.
fn unknown_keys(by: Repeat, value: &Value, site: Site) -> Option<Trail> {
    match (by, &value.kind) {
        (Repeat::ForEach, Kind::Unknown(_)) if matches!(value.ty(), Type::List(_) | Type::Tuple(_)) => None,
        (_, Kind::Unknown(_)) => Some(value.trail.clone()),
        (Repeat::ForEach, _) if value.holds_unknown() && matches!(value.ty(), Type::Set(_)) => unknowns(value, site),
        _ => None,
    }
}

fn gather(repetition: Option<&Repetition>, address: &Name, mut objects: Vec<(&Each, Value)>) -> Value {
    let Some(repetition) = repetition else { return objects.pop().map_or_else(Value::unseen, |(_, object)| object) };
    if repetition.fails {
        return Value::unseen();
    }
    let (unlisted, listed): (Vec<_>, Vec<_>) = objects.into_iter().partition(|(each, _)| each.key == Key::Opaque);
    let named = |(each, object): (&Each, Value)| match &each.key {
        Key::Name(name) => Some((name.clone(), object)),
        _ => None,
    };
    let is_listed = !listed.is_empty();
    let seen = match repetition.by {
        Repeat::Count => Value::tuple(listed.into_iter().map(|(_, object)| object).collect()),
        Repeat::ForEach => Value::object(listed.into_iter().filter_map(named).collect()),
        Repeat::Enabled if !unlisted.is_empty() => return Value::unseen(),
        Repeat::Enabled => {
            return listed.into_iter().next().map_or_else(|| Value::null(Type::Dynamic), |(_, object)| object);
        }
    };
    let value = match unlisted.into_iter().next() {
        None => seen,
        Some((_, typical)) => {
            let element = std::sync::Arc::new(Type::Dynamic);
            let ty = if repetition.by == Repeat::Count { Type::List(element) } else { Type::Map(element) };
            Value::partly(Opaque {
                ty,
                at_plan: AtPlan::Known,
                seen: is_listed.then_some(seen),
                typical: Some(typical),
                text: None,
            })
        }
    };
    let event = Event::Computed { address: address.clone(), attribute: Name::default() };
    let premise = repetition.value.trail.as_condition().only(PREMISE);
    value.with(&premise.join(&Trail::origin(Marks::ALL_INSTANCES, repetition.site, event)))
}
