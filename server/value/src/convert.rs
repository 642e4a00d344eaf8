//! Converting a value to a type.

use foreplan_syntax::Name;

use crate::error::{Part, Result, fail};
use crate::number::ParseError;
use crate::provenance::UNKNOWN_IN_A_PLAN;
use crate::unify::{convertible, element_for, resolve, unify};
use crate::unknown::Bounds;
use crate::{AtPlan, Dialect, Kind, Number, Opaque, Trail, Type, Unknown, Value};

pub fn convert(value: &Value, to: &Type, dialect: Dialect) -> Result<Value> {
    converted(value, to, dialect).map_err(|error| error.because_of(&value.trail))
}

fn converted(value: &Value, to: &Type, dialect: Dialect) -> Result<Value> {
    let result = match (&value.kind, to) {
        (_, Type::Dynamic)
        | (Kind::String(_), Type::String)
        | (Kind::Number(_), Type::Number)
        | (Kind::Bool(_), Type::Bool) => {
            return Ok(value.clone());
        }
        (Kind::Bool(value), Type::String) => Value::string(if *value { "true" } else { "false" }),
        (Kind::Number(number), Type::String) => Value::string(smol_str::format_smolstr!("{number}")),
        (Kind::String(text), Type::Number) => match Number::parse(text) {
            Err(ParseError::Invalid) => return fail("the string is not a number"),
            parsed => Value::computed_number(parsed.ok()),
        },
        (Kind::String(text), Type::Bool) => match text.as_str() {
            "true" | "1" => Value::bool(true),
            "false" | "0" => Value::bool(false),
            _ => return fail("the string is neither \"true\" nor \"false\""),
        },
        (Kind::Opaque(opaque), _) => return convert_opaque(value, opaque, to, dialect),
        (Kind::Null(from), _) if from == to => return Ok(value.clone()),
        (Kind::Null(from), _) if convertible(from, to) => Value::null(resolve(from, to)),
        (Kind::Unknown(unknown), _) if unknown.ty == *to => return Ok(value.clone()),
        (Kind::Unknown(unknown), _) if convertible(&unknown.ty, to) => {
            return Ok(convert_unknown(unknown, to).build(dialect, value.trail.clone()));
        }
        (Kind::Sequence(_), Type::List(_) | Type::Set(_)) | (Kind::Mapping(_), Type::Map(_)) => {
            return to_collection(value, to, dialect);
        }
        (Kind::Sequence(sequence), Type::Tuple(wanted))
            if sequence.kind() == crate::SequenceKind::Tuple && sequence.items.len() == wanted.len() =>
        {
            let item = |(index, (item, to))| {
                convert(item, to, dialect).map_err(|error| error.in_part(value, Part::Index(index)))
            };
            let items = sequence.items.iter().zip(wanted.iter()).enumerate().map(item);
            Value::tuple(items.collect::<Result<_>>()?)
        }
        (Kind::Mapping(mapping), Type::Object(wanted)) => {
            let attribute = |(name, to): &(Name, Type)| match crate::types::find_by_name(&mapping.entries, name) {
                Some(member) => {
                    let member =
                        convert(member, to, dialect).map_err(|error| error.in_part(value, Part::Key(name.clone())));
                    Ok((name.clone(), member?))
                }
                None => lacking(mapping, wanted),
            };
            Value::object(wanted.iter().map(attribute).collect::<Result<_>>()?)
        }
        _ => return mismatch(value, to),
    };
    Ok(result.with(&value.trail))
}

fn mismatch<T>(value: &Value, to: &Type) -> Result<T> {
    match (value.ty().noun(), to.noun()) {
        (given, wanted) if given == wanted || value.ty().is_sequence() && to.is_sequence() => {
            fail(format!("{wanted} with different elements is required"))
        }
        (given, wanted) => fail(format!("{wanted} is required, not {given}")),
    }
}

/// Reports missing attributes. Their names come from a declared type, so none is a secret.
fn lacking<T>(given: &crate::Mapping, wanted: &[(Name, Type)]) -> Result<T> {
    let names = wanted.iter().map(|(name, _)| name.as_str());
    let missing: Vec<&str> = names.filter(|name| crate::types::find_by_name(&given.entries, name).is_none()).collect();
    fail(format!("the object is missing `{}`", missing.join("`, `")))
}

fn convert_unknown(unknown: &Unknown, to: &Type) -> Unknown {
    let ty = resolve(&unknown.ty, to);
    if ty == unknown.ty {
        return unknown.clone();
    }
    let mut bounds = match (unknown.ty.length(), ty.element()) {
        (Some(length), Some(_)) => Bounds::exactly(length),
        (None, Some(_)) => unknown.bounds.clone(),
        _ => Bounds::default(),
    };
    if matches!(ty, Type::Set(_)) {
        bounds = Bounds::lengths(bounds.least_length().min(1), bounds.most_length());
    }
    Unknown { not_null: unknown.not_null, bounds, vague: unknown.vague, ..Unknown::of(ty) }
}

fn to_collection(value: &Value, to: &Type, dialect: Dialect) -> Result<Value> {
    let wanted = to.element().unwrap_or(&Type::Dynamic);
    let is_structure = value.as_mapping().map_or_else(
        || value.as_sequence().is_some_and(|it| it.kind() == crate::SequenceKind::Tuple),
        |mapping| !mapping.is_map(),
    );
    // Members whose type cannot be determined must not be forced into the type of the others.
    let is_open = wanted.has_dynamic() && !value.matches_the_plan() && value.ty().has_dynamic();
    let element = if is_open && wanted.is_dynamic() && value.children().any(|member| member.as_str().is_some()) {
        Type::String
    } else if is_open || is_structure && !wanted.is_dynamic() {
        wanted.clone()
    } else if is_structure {
        element_for(&value.ty(), wanted).map_or_else(|| fail("the elements do not have a common type"), Ok)?
    } else {
        let from = value.ty();
        if from == *to || wanted.is_dynamic() && from.has_layout_of(to) {
            return Ok(value.clone());
        } else if !convertible(&from, to) {
            return mismatch(value, to);
        }
        if wanted.is_dynamic() { from.element().unwrap_or(wanted).clone() } else { wanted.clone() }
    };
    let mut trail = value.trail.clone();
    if value.is_set() && matches!(to, Type::List(_)) {
        if value.has_unknown_length() {
            return Ok(
                Value::unknown(Type::list(value.ty().element().unwrap_or(wanted).clone())).with(&value.deep_trail())
            );
        }
        trail = trail.join(&value.shape_trail().only(UNKNOWN_IN_A_PLAN));
    }
    let part =
        |index: usize| value.as_mapping().map_or(Part::Index(index), |it| Part::Key(it.entries[index].0.clone()));
    let members: Vec<Value> = value
        .children()
        .enumerate()
        .map(|(index, member)| {
            match convert(member, &element, dialect).map_err(|error| error.in_part(value, part(index)))? {
                // Beside a list it would become a list too, and so unknown.
                set if is_open && set.has_unknown_length() => Ok(set.or_unknown()),
                member => Ok(member),
            }
        })
        .collect::<Result<_>>()?;
    let (element, members) = if !is_open && element.has_dynamic() && !members.is_empty() {
        if wanted.is_dynamic() && matches!(to, Type::Set(_)) {
            require_one_type(&members)?;
        }
        of_one_type(members, dialect)?
    } else {
        (element, members)
    };
    let collection = match value.as_mapping() {
        Some(mapping) => Value::map(element, mapping.entries.iter().map(|it| it.0.clone()).zip(members).collect()),
        None if matches!(to, Type::Set(_)) => Value::set(element, members),
        None => Value::list(element, members),
    };
    Ok(collection.with(&trail))
}

/// Requires one type, where Terraform does not try to unify the members. Members without a type are ignored.
pub(crate) fn require_one_type<'a>(members: impl IntoIterator<Item = &'a Value>) -> Result<()> {
    let mut types = members.into_iter().map(Value::ty).filter(|ty| !ty.is_dynamic());
    let first = types.next();
    if types.all(|ty| Some(&ty) == first.as_ref()) { Ok(()) } else { fail("the elements do not have a common type") }
}

/// Brings members to one type, where the type that was asked for left a choice.
fn of_one_type(members: Vec<Value>, dialect: Dialect) -> Result<(Type, Vec<Value>)> {
    let types: Vec<Type> = members.iter().map(Value::ty).collect();
    if types.iter().all(|ty| *ty == types[0]) {
        return Ok((types[0].clone(), members));
    }
    let shared = unify(types.iter().filter(|ty| !ty.is_dynamic()));
    let shared = shared.map_or_else(|| fail("the elements do not have a common type"), Ok)?;
    let members: Vec<Value> = members.iter().map(|member| convert(member, &shared, dialect)).collect::<Result<_>>()?;
    require_one_type(&members)?;
    Ok((members[0].ty(), members))
}

/// Fails only when no value of the opaque one's type would convert.
fn convert_opaque(value: &Value, opaque: &Opaque, to: &Type, dialect: Dialect) -> Result<Value> {
    if opaque.ty == *to && value.children().next().is_none() {
        return Ok(value.clone());
    }
    if !opaque.ty.has_dynamic() && !convertible(&opaque.ty, to) {
        // Not every use checks the type of an unknown.
        return if value.is_unseen() {
            Ok(Value::opaque(to.clone(), AtPlan::Unseen).with(&value.deep_trail()))
        } else {
            mismatch(value, to)
        };
    }
    let ty = resolve(&opaque.ty, to);
    let member = |member: &Value, to: &Type| {
        convert(member, to, dialect)
            .unwrap_or_else(|_| Value::opaque(to.clone(), AtPlan::Unseen).with(&member.deep_trail()))
    };
    let (mut at_plan, mut trail): (AtPlan, Trail) = (opaque.at_plan, value.trail.clone());
    if value.is_set() && matches!(to, Type::List(_)) {
        if value.has_unknown_length() {
            return Ok(Value::unknown(ty).vague().with(&value.deep_trail()));
        }
        at_plan = AtPlan::known_if(!value.may_hold_unknown());
        trail = trail.join(&value.members_trail().only(UNKNOWN_IN_A_PLAN));
    }
    let (seen, typical) = match (ty.element(), &ty) {
        (Some(element), _) => {
            let loosened = |seen: &Value| match seen.entries() {
                Some(entries) => {
                    Value::object(entries.into_iter().map(|(key, it)| (key, member(&it, element))).collect())
                }
                None => Value::tuple(seen.items().unwrap_or_default().iter().map(|it| member(it, element)).collect()),
            };
            (opaque.seen.as_ref().map(loosened), opaque.typical.as_ref().map(|typical| member(typical, element)))
        }
        (_, Type::Object(attributes)) if opaque.seen.is_some() || opaque.typical.is_some() => {
            let attribute = |(name, to): &(Name, Type)| {
                let other = || {
                    let other = opaque.other_member();
                    Value::opaque(to.clone(), AtPlan::known_if(!other.may_hold_unknown())).with(&other.deep_trail())
                };
                (name.clone(), value.visible().get(name).map_or_else(other, |seen| member(&seen, to)))
            };
            let object = Value::object(attributes.iter().map(attribute).collect());
            if opaque.seen.is_some() {
                return Ok(object.limited_to(at_plan).with(&trail));
            }
            (
                None,
                opaque.typical.as_ref().map(|it| {
                    Value::opaque(Type::Dynamic, AtPlan::known_if(!it.may_hold_unknown())).with(&it.deep_trail())
                }),
            )
        }
        (_, Type::Tuple(_)) => (opaque.seen.clone(), opaque.typical.clone()),
        _ => (None, None),
    };
    Ok(Value::partly(Opaque { ty, at_plan, seen, typical, text: None }).with(&trail))
}
