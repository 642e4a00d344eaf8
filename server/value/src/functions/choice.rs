//! Functions that pick one of their arguments, or one member.

use super::{Invocation, Signature, define};
use crate::error::{Result, fail};
use crate::opaque::one_of;
use crate::unify::unify;
use crate::{Engine, Kind, Trail, Type, Unknown, Value};

pub(super) fn functions() -> Vec<Signature> {
    vec![
        define(
            "coalesce(...values: any +NULL +UNKNOWN +UNTYPED +OPAQUE) any",
            "The first argument that is neither null nor an empty string.",
            coalesce,
        )
        .keeping_shape(),
        define(
            "coalescelist(...lists: any +NULL +UNKNOWN +UNTYPED +OPAQUE) any",
            "The first list that is not empty.",
            coalescelist,
        )
        .keeping_shape(),
        define(
            "element(list: any +OPAQUE, index: number +OPAQUE) any",
            "The element at an index. An index past the end wraps around.",
            element,
        )
        .keeping_shape()
        .nullable()
        .typed_by(element_type),
        define("one(list: any +OPAQUE) any", "The only element of a list or set, or null if there is none.", one)
            .keeping_shape()
            .nullable()
            .typed_by(one_type),
    ]
}

/// The first argument for which `is_taken` is true. `is_taken` returns None if that cannot be determined.
fn first_taken(
    call: &Invocation,
    arguments: impl Iterator<Item = Result<Value>>,
    unknown: impl Fn() -> Unknown,
    is_taken: fn(&Value) -> Option<bool>,
) -> Result<Value> {
    let (mut results, mut skipped) = (Vec::new(), Trail::EMPTY);
    let mut is_settled = false;
    for argument in arguments {
        let argument = argument?;
        match is_taken(&argument) {
            _ if argument.is_unknown() => results.push(unknown().build(call.context.dialect, argument.trail)),
            Some(true) => results.push(argument),
            Some(false) => {
                skipped = skipped.join(&argument.trail.as_condition());
                continue;
            }
            None => {
                call.context.spend_on(&argument);
                results.push(argument);
                continue;
            }
        }
        is_settled = true;
        break;
    }
    if results.is_empty() {
        return fail("every argument is null or empty");
    }
    call.context.may_fail_if(!is_settled);
    Ok(one_of(&results, call.site).with(&skipped))
}

fn coalesce(call: &Invocation, arguments: &[Value]) -> Result<Value> {
    let types: Vec<Type> = arguments.iter().map(Value::ty).collect();
    let vague = arguments.iter().zip(&types).any(|(argument, ty)| !argument.matches_the_plan() && ty.has_dynamic());
    if !types.iter().all(|ty| ty.size().is_some_and(|size| call.context.spend(size / 4))) {
        return call.too_large();
    }
    let ty = match unify(&types) {
        Some(Type::String) => Type::String,
        _ if vague => Type::Dynamic,
        Some(ty) => ty,
        None => return fail("the arguments do not have a common type"),
    };
    let converted = arguments.iter().map(|argument| call.convert(argument, &ty));
    first_taken(
        call,
        converted,
        || Unknown { vague, ..Unknown::present(ty.clone()) },
        |value| match &value.kind {
            Kind::Opaque(_) => value.is_surely_not_null().then_some(true),
            Kind::String(text) => Some(!text.is_empty()),
            _ => Some(!value.is_null()),
        },
    )
}

fn coalescelist(call: &Invocation, arguments: &[Value]) -> Result<Value> {
    for argument in arguments.iter().take_while(|argument| !argument.is_unknown() && !argument.is_unseen()) {
        if !argument.is_opaque() && !matches!(argument.ty(), Type::List(_) | Type::Tuple(_)) {
            return fail("each argument must be a list or a tuple");
        }
    }
    first_taken(
        call,
        arguments.iter().cloned().map(Ok),
        || Unknown::of(Type::Dynamic),
        |value| match &value.kind {
            Kind::Opaque(_) => value.visible().member_count().filter(|count| *count > 0).map(|_| true),
            _ => Some(value.member_count().is_some_and(|count| count > 0)),
        },
    )
}

fn wrapped(call: &Invocation, index: &Value, length: usize) -> Result<usize> {
    let (index, dialect) = (index.whole()?, call.context.dialect);
    if length == 0 {
        return fail("the list is empty");
    } else if index < 0 && dialect.minor < if dialect.engine == Engine::Terraform { 10 } else { 9 } {
        return fail("the index is negative");
    }
    Ok(index.rem_euclid(length as i64) as usize)
}

fn element_type(call: &Invocation, arguments: &[Value]) -> Result<Type> {
    match arguments[0].ty() {
        Type::List(element) => Ok((*element).clone()),
        Type::Tuple(_) if arguments[1].is_unknown() => Ok(Type::Dynamic),
        Type::Tuple(items) => Ok(items[wrapped(call, &arguments[1], items.len())?].clone()),
        _ => fail("a list or a tuple is required"),
    }
}

fn element(call: &Invocation, arguments: &[Value]) -> Result<Value> {
    let (list, index) = (&arguments[0], &arguments[1]);
    let member = match list.as_sequence() {
        _ if list.is_set() || list.as_sequence().is_none() && !list.is_opaque() => {
            return fail("a list or a tuple is required");
        }
        Some(sequence) if !index.is_opaque() || sequence.items.is_empty() && !index.is_unseen() => {
            sequence.items[wrapped(call, index, sequence.items.len())?].clone().with(&list.inherited())
        }
        _ => {
            call.context.spend_on(list);
            call.context.maybe_absent(list, list.any_member(call.site)).limited_to(index.at_plan())
        }
    };
    Ok(member.with(&index.trail.as_condition()))
}

const AT_MOST_ONE: &str = "a list, set or tuple with at most one element is required";

fn one_type(_: &Invocation, arguments: &[Value]) -> Result<Type> {
    let ty = arguments[0].ty();
    if !ty.is_sequence() || ty.length().is_some_and(|length| length > 1) {
        return fail(AT_MOST_ONE);
    }
    Ok(ty.parts().next().cloned().unwrap_or(Type::Dynamic))
}

fn one(call: &Invocation, arguments: &[Value]) -> Result<Value> {
    let list = &arguments[0];
    if list.has_unknown_length() {
        return call.unknown(arguments);
    }
    let Some(opaque) = list.as_opaque() else {
        return match list.as_sequence().map(|sequence| sequence.items()) {
            Some([]) => Ok(Value::null(one_type(call, arguments)?).with(&list.trail)),
            Some([only]) => Ok(only.clone().with(&list.trail)),
            _ => fail(AT_MOST_ONE),
        };
    };
    let member = call.context.maybe_absent(list, list.any_member(call.site));
    Ok(if opaque.typical.is_some() && opaque.seen.is_none() {
        member
    } else {
        one_of(&[member, Value::null(Type::Dynamic)], call.site)
    })
}
