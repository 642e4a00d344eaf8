//! Questions about the parts of a value.

use foreplan_syntax::Name;
use foreplan_value::{Event, Kind, Marks, SequenceKind, Site, Trail, Type, Value, ValueAssumption};

/// Past this size a value changes as a whole, not leaf by leaf.
const MARKED_LEAVES: usize = 400;

pub(super) fn assumed(site: Site, what: impl Into<Name>) -> Trail {
    ValueAssumption::stated(site, what)
}

/// Visits each leaf that has one of `marks`, with its path of keys. An opaque collection is also visited as a leaf,
/// after its known members.
pub fn for_each_part(value: &Value, marks: Marks, visit: &mut dyn FnMut(&[Name], &Value)) {
    descend(value, marks, &mut Vec::new(), visit);
}

fn descend(value: &Value, marks: Marks, path: &mut Vec<Name>, visit: &mut dyn FnMut(&[Name], &Value)) {
    if !value.marks().intersects(marks) {
        return;
    }
    match (&value.kind, value.entries(), value.items()) {
        (Kind::Mapping(_), Some(entries), _) if !entries.is_empty() => {
            for (key, member) in entries {
                path.push(key);
                descend(&member, marks, path, visit);
                path.pop();
            }
        }
        (Kind::Sequence(_), _, Some(items)) if !items.is_empty() => {
            items.iter().for_each(|item| descend(item, marks, path, visit));
        }
        (kind, ..) => {
            if let Kind::Opaque(opaque) = kind {
                [&opaque.seen, &opaque.typical]
                    .into_iter()
                    .flatten()
                    .for_each(|part| descend(part, marks, path, visit));
            }
            if value.trail.has(marks) {
                visit(path, value);
            }
        }
    }
}

/// The trail of the parts that are known only after apply, if there are any. Those that are there only if an opaque
/// collection has members come with that assumption.
pub fn unknowns(value: &Value, site: Site) -> Option<Trail> {
    if !value.holds_unknown() {
        return None;
    }
    let of_all = |members: Vec<Value>| {
        let trails: Vec<Trail> = members.iter().filter_map(|member| unknowns(member, site)).collect();
        let sure = || trails.iter().filter(|trail| !trail.has(Marks::ASSUMED));
        (!trails.is_empty()).then(|| if sure().next().is_some() { sure().collect() } else { trails.iter().collect() })
    };
    match &value.kind {
        Kind::Sequence(_) => of_all(value.items()?),
        Kind::Mapping(_) => of_all(value.entries()?.into_iter().map(|(_, member)| member).collect()),
        Kind::Opaque(opaque) => {
            let seen = || unknowns(opaque.seen.as_ref()?, site);
            let typical = || {
                Some(unknowns(opaque.typical.as_ref()?, site)?.join(&ValueAssumption::CollectionHasMembers.at(site)))
            };
            Some(seen().or_else(typical)?.join(&value.trail.only(Marks::ASSUMED | Marks::BY_DEFAULT)))
        }
        _ => Some(value.trail.clone()),
    }
}

/// The trail of the parts that are unknown in one branch of a condition that cannot be determined.
pub fn possible_unknowns(value: &Value) -> Option<Trail> {
    let mut trail = Trail::EMPTY;
    for_each_part(value, Marks::UNKNOWN, &mut |_, part| {
        if part.is_opaque() && part.trail.steps(Marks::UNKNOWN).iter().any(|step| step.event == Event::Undecided) {
            trail = trail.join(&part.trail);
        }
    });
    (!trail.is_empty()).then_some(trail)
}

pub(super) fn has_unknown_set(value: &Value) -> bool {
    value.holds_unknown()
        && match &value.kind {
            Kind::Sequence(sequence) if sequence.kind() == SequenceKind::Set => true,
            Kind::Sequence(_) => value.items().into_iter().flatten().any(|item| has_unknown_set(&item)),
            Kind::Mapping(_) => value.entries().into_iter().flatten().any(|(_, member)| has_unknown_set(&member)),
            _ => false,
        }
}

/// Gives each leaf that nothing changes yet a change of its own, so that editing one is not taken for editing all.
pub(super) fn mark_leaves(value: &Value, path: &str, change: &dyn Fn(&str) -> Trail) -> Value {
    let is_switch = matches!(value.kind, Kind::Bool(_) | Kind::Null(_));
    if is_switch || value.trail.has(Marks::CHANGES) {
        return value.clone();
    }
    let is_small = value.size() <= MARKED_LEAVES;
    let entries = || {
        let mark = |(key, member): (Name, Value)| (key.clone(), mark_leaves(&member, &format!("{path}.{key}"), change));
        value.entries().into_iter().flatten().map(mark).collect()
    };
    let items = || {
        let mark = |(index, item): (usize, Value)| mark_leaves(&item, &format!("{path}[{index}]"), change);
        value.items().into_iter().flatten().enumerate().map(mark).collect()
    };
    let rebuilt = match (&value.kind, is_small.then(|| value.ty())) {
        (Kind::Mapping(_), Some(Type::Map(element))) => Value::map((*element).clone(), entries()),
        (Kind::Mapping(_), Some(_)) => Value::object(entries()),
        (Kind::Sequence(_), Some(Type::List(element))) => Value::list((*element).clone(), items()),
        (Kind::Sequence(_), Some(Type::Tuple(_))) => Value::tuple(items()),
        _ => return value.clone().with(&change(path)),
    };
    rebuilt.with(&value.trail)
}
