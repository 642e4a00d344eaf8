//! Functions over maps and objects.

use std::collections::BTreeMap;

use foreplan_syntax::Name;

use super::{Invocation, Signature, define};
use crate::error::{Result, fail};
use crate::opaque::{Gathered, one_of, opaque_result};
use crate::{AtPlan, Kind, Type, Value};

const MAP_REQUIRED: &str = "a map or an object is required";

pub(super) fn functions() -> Vec<Signature> {
    vec![
        define("keys(map: any +UNKNOWN +OPAQUE) any", "The keys of a map, in order.", keys)
            .keeping_shape()
            .typed_by(|_, _| Ok(Type::list(Type::String))),
        define("values(map: any +OPAQUE) any", "The values of a map, in the order of their keys.", values)
            .keeping_shape()
            .typed_by(values_type),
        define(
            "lookup(map: any +OPAQUE, key: string +OPAQUE, ...default: any +NULL +UNKNOWN +UNTYPED +OPAQUE) any",
            "The value at a key, or a default if the key is absent.",
            lookup,
        )
        .keeping_shape()
        .nullable()
        .typed_by(lookup_type),
        define(
            "merge(...maps: any +NULL +UNTYPED +OPAQUE) any",
            "Combines maps. If a key repeats, the last value is used.",
            merge,
        )
        .keeping_shape()
        .typed_by(merge_type),
        define(
            "transpose(map: map(list(string))) map(list(string))",
            "Swaps the keys and the listed strings of a map of lists.",
            transpose,
        ),
        define(
            "zipmap(keys: list(string), values: any) any",
            "A map from a list of keys and a list of values.",
            zipmap,
        )
        .keeping_shape()
        .typed_by(zipmap_type),
    ]
}

fn keys(call: &Invocation, arguments: &[Value]) -> Result<Value> {
    let map = &arguments[0];
    let names = |map: &Value| {
        map.as_mapping()
            .into_iter()
            .flat_map(|it| &it.entries)
            .map(|it| Value::from(Kind::String(it.0.clone())))
            .collect()
    };
    let result = match &map.kind {
        Kind::Mapping(mapping) if mapping.is_map() => Value::list(Type::String, names(map)),
        Kind::Mapping(_) => Value::tuple(names(map)),
        Kind::Opaque(opaque) => {
            let others = vec![Value::opaque(Type::String, opaque.at_plan)];
            let members = Gathered { seen: names(map.visible()), others, at_plan: opaque.at_plan, ..Gathered::new() };
            members.into_opaque(Type::list(Type::Dynamic), Value::tuple, call.site)
        }
        _ => match map.ty() {
            Type::Object(attributes) => {
                let names = attributes.iter().map(|(name, _)| Value::string(name.clone()));
                return Ok(Value::tuple(names.collect()).with(&map.trail.settled()));
            }
            ty @ Type::Map(_) if map.is_vague() && ty.has_dynamic() => return Ok(call.opaque(arguments)),
            Type::Map(_) => return call.unknown(arguments),
            _ => return fail(MAP_REQUIRED),
        },
    };
    Ok(result.with(&map.trail))
}

fn values_type(_: &Invocation, arguments: &[Value]) -> Result<Type> {
    match arguments[0].ty() {
        Type::Map(element) => Ok(Type::List(element)),
        ty @ Type::Object(_) => Ok(Type::Tuple(ty.parts().cloned().collect())),
        _ => fail(MAP_REQUIRED),
    }
}

fn values(call: &Invocation, arguments: &[Value]) -> Result<Value> {
    let mut members = Gathered::new();
    members.add_members(&arguments[0]);
    Ok(match &arguments[0].kind {
        Kind::Opaque(_) => members.into_opaque(Type::list(Type::Dynamic), Value::tuple, call.site),
        Kind::Mapping(mapping) if mapping.is_map() => {
            Value::list(mapping.ty().element().cloned().unwrap_or(Type::Dynamic), members.seen).with(&members.trail)
        }
        Kind::Mapping(_) => Value::tuple(members.seen).with(&members.trail),
        _ => return fail(MAP_REQUIRED),
    })
}

const NO_SUCH_KEY: &str = "the key does not exist, and no default is given";

fn lookup_type(call: &Invocation, arguments: &[Value]) -> Result<Type> {
    let (ty, default) = (arguments[0].ty(), arguments.get(2));
    match (&ty, arguments[1].as_str()) {
        (Type::Map(element), _) => default.map(|it| call.convert(it, element)).transpose().map(|_| (**element).clone()),
        (Type::Object(_), None) => Ok(Type::Dynamic),
        (Type::Object(_), Some(key)) => {
            ty.attribute(key).cloned().or(default.map(Value::ty)).map_or_else(|| fail(NO_SUCH_KEY), Ok)
        }
        _ => fail(MAP_REQUIRED),
    }
}

fn lookup(call: &Invocation, arguments: &[Value]) -> Result<Value> {
    let (map, key, mut default) = match arguments {
        [map, key] => (map, key, None),
        [map, key, default] => (map, key, Some(default.clone())),
        _ => return fail("too many arguments"),
    };
    if map.as_mapping().is_none() && !map.is_opaque() {
        return fail(MAP_REQUIRED);
    } else if map.as_mapping().is_none_or(|mapping| mapping.is_map())
        && let Type::Map(element) = map.ty()
    {
        default = default.map(|default| call.convert(&default, &element)).transpose()?;
    }
    let or_default =
        |member: Value| one_of(&[member].into_iter().chain(default.clone()).collect::<Vec<Value>>(), call.site);
    let found = match (key.as_str(), map.as_opaque()) {
        (Some(key), None) => map
            .get(key)
            .or_else(|| Some(default?.with(&map.inherited().as_condition())))
            .map_or_else(|| fail(NO_SUCH_KEY), Ok)?,
        (Some(key), Some(_)) if map.visible().get(key).is_some() => call.context.attribute(map, key, call.site)?,
        (None, None) if map.member_count() == Some(0) => {
            default.map_or_else(Value::unseen, |default| default.with(&map.inherited()))
        }
        (_, opaque) => {
            call.context.spend_on(map);
            call.context.may_fail_if(default.is_none());
            let member = if key.is_opaque() { map.any_member(call.site) } else { map.typical_member(call.site) };
            let is_assumed = opaque.is_some_and(|it| {
                it.typical.as_ref().is_some_and(|it| !it.is_opaque()) && (it.seen.is_none() || !key.is_opaque())
            });
            if is_assumed { member } else { or_default(member) }
        }
    };
    Ok(found.limited_to(key.at_plan()).with(&key.trail.as_condition()))
}

fn merge_type(_: &Invocation, arguments: &[Value]) -> Result<Type> {
    let types: Vec<Type> = arguments.iter().map(Value::ty).collect();
    match types.iter().find(|ty| !ty.is_mapping()) {
        Some(Type::Dynamic) => return Ok(Type::Dynamic),
        Some(_) => return fail(MAP_REQUIRED),
        None if types.iter().all(|ty| *ty == types[0]) => return Ok(types[0].clone()),
        None => {}
    }
    let mut attributes = Vec::new();
    for (argument, ty) in arguments.iter().zip(&types).filter(|(argument, _)| !argument.is_null()) {
        match (ty, argument.as_mapping()) {
            (Type::Object(own), _) => attributes.extend(own.iter().cloned()),
            (Type::Map(element), Some(map)) => {
                attributes.extend(map.entries.iter().map(|it| (it.0.clone(), (**element).clone())))
            }
            _ => return Ok(Type::Dynamic),
        }
    }
    Ok(Type::object(attributes))
}

fn merge(call: &Invocation, arguments: &[Value]) -> Result<Value> {
    let mut members: Gathered<(Name, Value)> = Gathered::new();
    let mut is_checked = true;
    for argument in arguments {
        members.depend_on(&argument.trail);
        if !call.context.spend(argument.member_count().unwrap_or(0) / 4) {
            return call.too_large();
        }
        match &argument.kind {
            Kind::Mapping(mapping) => members.seen.extend(mapping.entries.iter().cloned()),
            Kind::Opaque(opaque) => {
                members.add_overriding(opaque.other_member(), call.site);
                members.seen.extend(argument.visible().entries().unwrap_or_default());
                members.at_plan = members.at_plan.and(opaque.at_plan);
                is_checked &= !opaque.ty.is_dynamic();
            }
            // Terraform stops checking types at the first null that has none.
            Kind::Null(ty) if ty.is_mapping() || ty.is_dynamic() || !is_checked => is_checked &= !ty.is_dynamic(),
            Kind::Sequence(sequence) if !is_checked && sequence.items.is_empty() => {}

            _ => return fail(MAP_REQUIRED),
        }
    }
    if !members.is_complete() {
        return Ok(members.into_opaque(Type::map(Type::Dynamic), Value::object, call.site));
    }
    let map_type = |it: &Value| it.as_mapping().is_none_or(|it| it.is_map()).then(|| it.ty());
    let merged = match arguments.first().and_then(map_type) {
        Some(Type::Map(element)) if arguments.iter().all(|it| map_type(it) == Some(Type::Map(element.clone()))) => {
            Value::map((*element).clone(), members.seen)
        }
        _ => Value::object(members.seen),
    };
    Ok(merged.with(&members.trail))
}

fn transpose(_: &Invocation, arguments: &[Value]) -> Result<Value> {
    let mut swapped: BTreeMap<&Name, Vec<&Name>> = BTreeMap::new();
    for (key, list) in arguments[0].as_mapping().into_iter().flat_map(|map| &map.entries) {
        if list.is_null() {
            return fail("a list is null");
        }
        list.texts()?.into_iter().for_each(|text| swapped.entry(text).or_default().push(key));
    }
    let entries = swapped.into_iter().map(|(text, keys)| (text.clone(), Value::strings(keys.into_iter().cloned())));
    Ok(Value::map(Type::list(Type::String), entries.collect()))
}

const UNEVEN: &str = "there must be as many keys as values";

fn zipmap_type(_: &Invocation, arguments: &[Value]) -> Result<Type> {
    match arguments[1].ty() {
        Type::List(element) => Ok(Type::Map(element)),
        Type::Tuple(_) if !arguments[0].is_constant() => Ok(Type::Dynamic),
        Type::Tuple(items) if arguments[0].member_count() == Some(items.len()) => {
            Ok(Type::object(arguments[0].texts()?.into_iter().cloned().zip(items.iter().cloned()).collect()))
        }
        Type::Tuple(_) => fail(UNEVEN),
        _ => fail("the values must be a list or a tuple"),
    }
}

fn zipmap(call: &Invocation, arguments: &[Value]) -> Result<Value> {
    let (keys, values) = (&arguments[0], &arguments[1]);
    let ty = zipmap_type(call, arguments)?;
    let trail = call.lost(&arguments[..1]).join(&values.trail);
    if keys.holds_unknown() {
        return Ok(Value { trail, ..call.unknown(arguments)? });
    } else if keys.holds_opaque() {
        let others = vec![opaque_result(Type::Dynamic, values.children(), call.site)];
        let members = Gathered { others, at_plan: AtPlan::known_if(!keys.holds_unseen()), trail, ..Gathered::new() };
        return Ok(members.into_opaque(Type::map(Type::Dynamic), Value::object, call.site));
    } else if keys.member_count() != values.member_count() {
        return fail(UNEVEN);
    }
    let entries = keys.texts()?.into_iter().cloned().zip(values.children().cloned()).collect();
    Ok(if let Type::Map(element) = ty { Value::map((*element).clone(), entries) } else { Value::object(entries) }
        .with(&trail))
}
