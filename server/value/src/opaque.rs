//! Operations on opaque values, which cannot be determined from the configuration.

use foreplan_syntax::Name;

use crate::{AtPlan, Kind, Marks, Opaque, Site, TextShape, Trail, Type, Value, ValueAssumption};

impl AtPlan {
    pub(crate) fn known_if(is_known: bool) -> AtPlan {
        if is_known { AtPlan::Known } else { AtPlan::Unseen }
    }

    pub(crate) fn and(self, other: AtPlan) -> AtPlan {
        AtPlan::known_if(self == AtPlan::Known && other == AtPlan::Known)
    }
}

impl Value {
    /// The members that an opaque collection is known to have. It may have others.
    pub fn seen_members(&self) -> Vec<Value> {
        let members = self.as_opaque().map(Opaque::seen_members).unwrap_or_default();
        members.into_iter().map(|member| member.with(&self.trail)).collect()
    }
}

impl Opaque {
    /// A member other than those that are seen.
    pub(crate) fn other_member(&self) -> Value {
        self.typical
            .clone()
            .filter(|_| !self.is_primitive())
            .unwrap_or_else(|| Value::opaque(self.member_type(), self.at_plan))
    }

    pub(crate) fn member_type(&self) -> Type {
        shared_type(self.ty.parts().cloned())
    }

    pub(crate) fn seen_members(&self) -> Vec<Value> {
        self.seen.iter().flat_map(|seen| seen.children().map(|member| member.clone().with(&seen.trail))).collect()
    }
}

/// A type that says no more than what holds for each. A list of any type stands for tuples too, and a map for objects.
fn shared_type(types: impl Iterator<Item = Type>) -> Type {
    let is_ordered = |ty: &Type| matches!(ty, Type::List(_) | Type::Tuple(_));
    let shared = types.reduce(|left, right| match (&left, &right) {
        _ if left == right => left,
        (Type::Set(_), Type::Set(_)) => Type::set(Type::Dynamic),
        _ if is_ordered(&left) && is_ordered(&right) => Type::list(Type::Dynamic),
        _ if left.is_mapping() && right.is_mapping() => Type::map(Type::Dynamic),
        _ => Type::Dynamic,
    });
    shared.unwrap_or(Type::Dynamic)
}

/// An opaque result that depends on the whole of each input.
pub(crate) fn opaque_result<'a>(ty: Type, inputs: impl IntoIterator<Item = &'a Value>, site: Site) -> Value {
    let (mut is_known, mut trail) = (true, Trail::EMPTY);
    for input in inputs {
        is_known &= !input.may_hold_unknown();
        let deep = input.deep_trail();
        trail = trail.join(&if input.holds_unknown() { deep.undecided(site) } else { deep });
    }
    Value::opaque(ty, AtPlan::known_if(is_known)).with(&trail)
}

/// What is known about a value that is one of `choices`, when the plan knows which but Foreplan does not.
pub(crate) fn one_of(choices: &[Value], site: Site) -> Value {
    let Some((first, others)) = choices.split_first() else { return Value::unseen() };
    if others.is_empty() {
        return first.clone();
    }
    let mut own: Trail = choices.iter().map(|choice| &choice.trail).collect();
    let ty = || shared_type(choices.iter().filter(|it| !(it.is_null() && it.is_untyped())).map(Value::ty));
    if choices.iter().all(Value::is_unknown) {
        let is_alike = others
            .iter()
            .filter_map(|other| other.as_unknown().zip(first.as_unknown()))
            .all(|(other, first)| other.is_planned_as(first));
        let unknown = if is_alike { first.clone() } else { Value::unknown(ty()).vague() };
        return unknown.with_text_shape(TextShape::one_of(choices)).with(&own);
    }
    own = own.undecided(site);
    if others.iter().all(|other| has_same_layout(first, other)) {
        let mut rows: Vec<_> = choices.iter().map(Value::children).collect();
        let merged = first.map_children(|_| {
            one_of(&rows.iter_mut().filter_map(|row| row.next().cloned()).collect::<Vec<Value>>(), site)
        });
        return Value { kind: merged.kind, trail: own };
    }
    if others.iter().all(|other| first.is_same_constant(other)) && !first.has_shape() {
        return Value { kind: first.kind.clone(), trail: own };
    }
    let at_plan = AtPlan::known_if(!choices.iter().any(|choice| choice.is_unknown() || choice.is_unseen()));
    let is_sequence = |choice: &Value| choice.is_null() || choice.ty().is_sequence();
    let mut members = Vec::new();
    for choice in choices {
        match choice.as_opaque() {
            Some(opaque) => members.extend(opaque.seen_members().into_iter().chain([opaque.other_member()])),
            None => members.extend(choice.children().cloned()),
        }
    }
    let typical = if members.iter().all(|member| !member.may_hold_unknown() && member.marks().is_empty())
        || choices.iter().all(|choice| choice.children().next().is_none())
    {
        None
    } else if choices.iter().all(is_sequence) {
        Some(one_of(&members, site).map_trails(Marks::TRACED, &mut |trail| trail.undecided(site)))
    } else {
        // Each key has a value of its own, and none of them is typical.
        let any = opaque_result(ty().element().cloned().unwrap_or(Type::Dynamic), &members, site);
        // It may be a secret, but one sensitive entry does not make the others sensitive.
        let trail = any.trail.without(Marks::SENSITIVE).join(&any.trail.recast(Marks::SENSITIVE, Marks::SECRET));
        Some(Value { trail, ..any })
    };
    Value::partly(Opaque { ty: ty(), at_plan, seen: shared_entries(choices, site), typical, text: None })
        .with_text_shape(TextShape::one_of(choices))
        .with(&own)
}

fn has_same_layout(left: &Value, right: &Value) -> bool {
    match (&left.kind, &right.kind) {
        (Kind::Sequence(first), Kind::Sequence(second)) => {
            first.kind() == second.kind()
                && first.items.len() == second.items.len()
                && (!left.is_set() || first.items.len() < 2)
        }
        (Kind::Mapping(first), Kind::Mapping(second)) => {
            first.is_map() == second.is_map()
                && first.entries.iter().map(|it| &it.0).eq(second.entries.iter().map(|it| &it.0))
        }
        _ => false,
    }
}

/// The keys that every choice has.
fn shared_entries(choices: &[Value], site: Site) -> Option<Value> {
    let visible: Vec<&Value> = choices.iter().map(Value::visible).collect();
    let entry = |key: &Name| {
        let values: Option<Vec<Value>> = visible.iter().map(|choice| choice.get(key)).collect();
        Some((key.clone(), one_of(&values?, site)))
    };
    let entries: Vec<(Name, Value)> =
        visible.first()?.as_mapping()?.entries.iter().filter_map(|it| entry(&it.0)).collect();
    (!entries.is_empty()).then(|| Value::object(entries))
}

impl Value {
    /// The `seen` members of an opaque value, or else the value.
    pub(crate) fn visible(&self) -> &Value {
        self.as_opaque().filter(|opaque| !opaque.is_primitive()).and_then(|it| it.seen.as_ref()).unwrap_or(self)
    }

    /// The keys and values of the members of an opaque collection that are seen. Their positions in a list are opaque.
    pub fn visible_elements(&self) -> Vec<(Value, Value)> {
        match self.visible() {
            visible if visible.as_mapping().is_some() => {
                visible.clone().with(&self.inherited()).iterate().unwrap_or_default()
            }
            _ => self.as_opaque().into_iter().flat_map(Opaque::seen_members).map(|it| self.element_with(it)).collect(),
        }
    }

    /// The key and the value that a loop over an opaque collection binds for one of its members.
    pub(crate) fn element_with(&self, member: Value) -> (Value, Value) {
        let inherited = self.inherited();
        let value = member.with(&inherited);
        let key = match self.ty() {
            Type::Set(_) => return (value.clone(), value),
            Type::Map(_) | Type::Object(_) => Value::opaque(Type::String, AtPlan::Known),
            Type::List(_) | Type::Tuple(_) => Value::opaque(Type::Number, AtPlan::Known),
            _ => Value::opaque(Type::Dynamic, self.at_plan()),
        };
        (key.with(&inherited), value)
    }

    /// Whether the plan knows the top level, where that is not obvious.
    pub(crate) fn at_plan(&self) -> AtPlan {
        AtPlan::known_if(!self.is_unseen())
    }

    /// The value where the plan may have a bare unknown instead.
    pub(crate) fn or_unknown(self) -> Value {
        let opaque = match &self.kind {
            Kind::Unknown(unknown) => {
                let text = self.text_shape().cloned();
                return Value::unknown(unknown.ty.clone()).vague().with_text_shape(text).with(&self.trail);
            }
            Kind::Opaque(opaque) => Opaque { at_plan: AtPlan::Unseen, ..(**opaque).clone() },
            kind => {
                let seen = self.has_shape().then(|| kind.clone().into());
                Opaque { ty: self.ty(), at_plan: AtPlan::Unseen, seen, typical: None, text: None }
            }
        };
        Value::partly(opaque).with(&self.trail)
    }

    pub(crate) fn limited_to(self, at_plan: AtPlan) -> Value {
        if at_plan == AtPlan::Known { self } else { self.or_unknown() }
    }

    /// The member of a collection at a key or index that cannot be determined.
    pub(crate) fn any_member(&self, site: Site) -> Value {
        let member = match self.as_opaque() {
            Some(opaque) if opaque.seen.is_none() => return self.typical_member(site),
            Some(opaque) => {
                let members = [opaque.seen_members(), vec![opaque.other_member()]].concat();
                one_of(&members, site).limited_to(opaque.at_plan)
            }
            None => one_of(&self.children().cloned().collect::<Vec<Value>>(), site),
        };
        member.with(&self.inherited())
    }

    /// A member of an opaque collection that is not among those seen.
    pub(crate) fn typical_member(&self, site: Site) -> Value {
        let Some(opaque) = self.as_opaque() else { return Value::unseen() };
        let member = opaque.other_member();
        let says_nothing =
            member.is_opaque() && member.marks().is_empty() && !member.holds_unknown() && member.text_shape().is_none();
        let assumed = if says_nothing { Trail::EMPTY } else { ValueAssumption::MemberExists.at(site) };
        member.limited_to(opaque.at_plan).with(&self.inherited()).with(&assumed)
    }
}

/// Collects the members of a result, some of which may be hidden in opaque collections.
pub(crate) struct Gathered<T> {
    pub seen: Vec<T>,
    /// A member for each run of members that cannot be listed.
    pub others: Vec<Value>,
    pub at_plan: AtPlan,
    pub trail: Trail,
    /// How many of the first members that are seen already carry the assumption of not being overridden.
    pub assumed: usize,
}

impl<T> Gathered<T> {
    pub fn new() -> Self {
        Gathered { seen: Vec::new(), others: Vec::new(), at_plan: AtPlan::Known, trail: Trail::EMPTY, assumed: 0 }
    }

    pub fn is_complete(&self) -> bool {
        self.others.is_empty() && self.at_plan == AtPlan::Known
    }

    pub fn depend_on(&mut self, trail: &Trail) {
        self.trail = self.trail.join(trail);
    }

    /// The opaque collection. `collect` makes a tuple or an object of the members that are seen.
    pub fn into_opaque(self, ty: Type, collect: fn(Vec<T>) -> Value, site: Site) -> Value {
        let seen = (!self.seen.is_empty()).then(|| collect(self.seen));
        let is_plain = |other: &Value| {
            other.as_opaque().is_some_and(|it| it.at_plan == self.at_plan && it.seen.is_none() && it.typical.is_none())
                && other.trail.is_empty()
        };
        let typical = (!self.others.iter().all(is_plain)).then(|| one_of(&self.others, site));
        Value::partly(Opaque { ty, at_plan: self.at_plan, seen, typical, text: None }).with(&self.trail)
    }
}

impl Gathered<Value> {
    /// Adds the members of a collection, opaque or not.
    pub fn add_members(&mut self, collection: &Value) {
        self.depend_on(&collection.trail);
        match collection.as_opaque() {
            Some(opaque) => {
                self.seen.extend(opaque.seen_members());
                self.others.push(opaque.other_member());
                self.at_plan = self.at_plan.and(opaque.at_plan);
            }
            None => self.seen.extend(collection.children().cloned()),
        }
    }
}

impl Gathered<(Name, Value)> {
    /// Adds members whose keys cannot be determined, and which may replace any of the earlier members.
    pub fn add_overriding(&mut self, member: Value, site: Site) {
        let assumed = ValueAssumption::NotOverridden.at(site);
        for (_, value) in &mut self.seen[self.assumed..] {
            value.trail = value.trail.join(&assumed);
        }
        self.assumed = self.seen.len();
        self.others.push(member);
    }
}
