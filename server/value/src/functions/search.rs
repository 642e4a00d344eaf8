//! Functions that answer a question about a collection.

use unicode_segmentation::UnicodeSegmentation;

use super::{Invocation, Signature, define};
use crate::equality::{Equality, equals_in};
use crate::error::{Result, fail};
use crate::unify::unify;
use crate::unknown::Bounds;
use crate::{Engine, Event, Kind, Marks, Misplan, Trail, Type, Unknown, Value};

pub(super) fn functions() -> Vec<Signature> {
    vec![
        define(
            "length(value: any +UNKNOWN +UNTYPED +OPAQUE) number",
            "The number of elements in a collection, or of characters in a string.",
            length,
        )
        .keeping_shape(),
        define("alltrue(list: list(bool)) bool", "Whether every element is true.", alltrue).keeping_shape(),
        define("anytrue(list: list(bool)) bool", "Whether any element is true.", anytrue).keeping_shape(),
        define(
            "contains(list: any +OPAQUE, value: any +NULL +UNTYPED_NULL +OPAQUE) bool",
            "Whether a list or set has an element equal to a value.",
            contains,
        )
        .keeping_shape(),
        define("index(list: any, value: any) number", "The position of the first element equal to a value.", index)
            .keeping_shape(),
        define(
            "matchkeys(values: list(any), keys: list(any), search: list(any)) list(any)",
            "The values whose key, at the same position, is among those searched for.",
            matchkeys,
        )
        .keeping_shape()
        .typed_by(|_, arguments| key_type(arguments).map(|_| arguments[0].ty())),
    ]
}

fn length(call: &Invocation, arguments: &[Value]) -> Result<Value> {
    let value = &arguments[0];
    let trail = value.shape_trail();
    let unknown = |bounds: Bounds, vague: bool| {
        Ok(Unknown { bounds, vague, ..Unknown::present(Type::Number) }.build(call.context.dialect, trail.clone()))
    };

    if value.has_unknown_length() {
        return if value.is_opaque() { unknown(Bounds::default(), true) } else { unknown(value.bounds(), false) };
    } else if let Some(count) = value.member_count() {
        return Ok(Value::count(count).with(&trail));
    }
    match (&value.kind, value.ty()) {
        (_, Type::Bool | Type::Number) => fail("a string or a collection is required"),
        (Kind::String(text), _) => {
            call.context.spend_on(value);
            Ok(Value::count(characters(text)).with(&trail.without(Marks::IMPURE)))
        }
        (Kind::Opaque(_), _) if value.may_have_unknown_length() => Ok(call.opaque(arguments)),
        (Kind::Unknown(_), ty) if ty.length().is_some() => Ok(Value::count(ty.parts().count()).with(&trail.settled())),
        (Kind::Unknown(refined), Type::String) => {
            unknown(Bounds::lengths(characters(&refined.prefix), None), refined.vague)
        }
        (Kind::Unknown(refined), ty) if refined.vague && (ty.has_dynamic() || !refined.not_null) => {
            Ok(call.opaque(arguments))
        }
        (Kind::Unknown(_), Type::Dynamic) => unknown(Bounds::default(), false),
        (Kind::Unknown(refined), _) => unknown(
            Bounds::lengths(refined.bounds.least_length(), refined.bounds.most_length().or(Some(i64::MAX as usize))),
            refined.vague,
        ),
        _ if let Some(presence) = value.presence() => Ok(Value::present(Type::Number, presence).with(&trail)),
        _ => Ok(Value::opaque(Type::Number, value.at_plan()).with(&trail)),
    }
}

pub(super) fn characters(text: &str) -> usize {
    if text.is_ascii() && !text.contains('\r') { text.len() } else { text.graphemes(true).count() }
}

fn truth(value: &Value) -> Equality {
    match &value.kind {
        Kind::Unknown(_) => Equality::Unknown,
        Kind::Opaque(_) if value.is_unseen() => Equality::Unseen,
        Kind::Opaque(_) => Equality::Opaque,
        _ => Equality::Is(value.as_bool() == Some(true)),
    }
}

/// Whether the answer is true for any member of a list, or for `other`. A true answer decides alone, and passes on only
/// its own trail.
fn any(
    call: &Invocation,
    list: &Value,
    answer: impl Fn(&Value) -> Equality,
    other: Option<(Equality, Trail)>,
    whole: &Trail,
) -> Value {
    let or = |combined: Equality, verdict: Equality| match (combined, verdict) {
        (_, Equality::Is(_)) => combined,
        (Equality::Is(_), _) => verdict,
        _ if combined == verdict => combined,
        _ => Equality::Unseen,
    };
    let mut combined = Equality::Is(false);
    for member in list.children() {
        let verdict = answer(member);
        if verdict == Equality::Is(true) {
            return call.context.answer(verdict, whole.join(&member.order_aside().deep_trail().as_condition()));
        }
        combined = or(combined, verdict);
    }
    let mut trail = list.order_aside().members_trail();
    if let Some((verdict, own)) = other {
        (combined, trail) = (or(combined, verdict), trail.join(&own));
    }
    let trail = if combined == Equality::Unseen { trail.undecided(call.site) } else { trail };
    call.context.answer(combined, whole.join(&trail))
}

fn anytrue(call: &Invocation, arguments: &[Value]) -> Result<Value> {
    Ok(any(call, &arguments[0], truth, None, &arguments[0].trail))
}

/// Unlike `anytrue`, it stops at the first unknown.
fn alltrue(call: &Invocation, arguments: &[Value]) -> Result<Value> {
    let (mut verdict, mut trail) = (Equality::Is(true), arguments[0].trail.clone());
    for member in arguments[0].children() {
        let own = truth(member);
        trail = trail.join(&member.order_aside().trail);
        verdict = match (verdict, own) {
            (_, Equality::Is(true)) => verdict,
            (Equality::Is(_), _) | (Equality::Opaque, Equality::Opaque | Equality::Is(false)) => own,
            _ => Equality::Unseen,
        };
        if matches!(own, Equality::Is(false) | Equality::Unknown) {
            break;
        }
    }
    Ok(call.context.answer(verdict, if verdict == Equality::Unseen { trail.undecided(call.site) } else { trail }))
}

fn contains(call: &Invocation, arguments: &[Value]) -> Result<Value> {
    let (list, wanted) = (&arguments[0], &arguments[1]);
    let dialect = call.context.dialect;
    if wanted.is_null() && (dialect.engine != Engine::Terraform || dialect.minor < 16) {
        return fail("the argument `value` is null");
    } else if list.as_sequence().is_none() && !list.is_opaque() {
        return fail("a list, tuple or set is required");
    } else if list.is_unseen() || wanted.is_unseen() || !call.context.spend_on(list) {
        return Ok(call.opaque(arguments));
    }
    let other = list.as_opaque().map(|opaque| opaque.other_member()).map(|other| {
        let is_known = !other.may_hold_unknown() && !wanted.may_hold_unknown();
        (if is_known { Equality::Opaque } else { Equality::Unseen }, other.deep_trail())
    });
    let no_members = Value::null(Type::Dynamic);
    let listed = if list.visible().is_opaque() { &no_members } else { list.visible() };
    let is_wanted = |member: &Value| equals_in(dialect, wanted, member);
    Ok(any(call, listed, is_wanted, other, &list.trail.join(&wanted.deep_trail())))
}

fn index(call: &Invocation, arguments: &[Value]) -> Result<Value> {
    let (list, wanted) = (&arguments[0], &arguments[1]);
    if list.as_sequence().is_none() || list.is_set() {
        return fail("a list or a tuple is required");
    }
    call.context.spend_on(list);
    let mut trail = list.trail.join(&wanted.deep_trail());
    for (position, member) in list.children().enumerate() {
        trail = trail.join(&member.deep_trail());
        match equals_in(call.context.dialect, member, wanted) {
            Equality::Is(true) => return Ok(Value::count(position).with(&trail.settled())),
            Equality::Is(false) => {}
            Equality::Unknown => return call.unknown(arguments),
            Equality::Opaque | Equality::Unseen => return Ok(call.opaque(arguments)),
        }
    }
    Err(crate::Error::new("no element is equal to the value").because_of(&trail))
}

fn key_type(arguments: &[Value]) -> Result<Type> {
    unify([&arguments[1].ty(), &arguments[2].ty()])
        .map_or_else(|| fail("the keys and the search values do not have a common type"), Ok)
}

fn matchkeys(call: &Invocation, arguments: &[Value]) -> Result<Value> {
    let (Some(values), true) = (arguments[0].as_sequence(), arguments.iter().all(Value::matches_the_plan)) else {
        return Ok(call.opaque(arguments));
    };
    let ty = key_type(arguments)?;
    let (keys, search) = (call.convert(&arguments[1], &ty)?, call.convert(&arguments[2], &ty)?);
    if keys.member_count() != Some(values.items.len()) {
        return fail("there must be as many keys as values");
    } else if search.member_count() == Some(0) {
        return Ok(values.with_items(Vec::new()).with(&search.trail));
    } else if arguments[0].holds_unknown() || keys.holds_unknown() {
        return call.unknown(arguments);
    } else if !call.context.spend(keys.size().saturating_mul(search.size()) / 4) {
        return call.too_large();
    }
    let trail =
        call.all_or_nothing(&arguments[0]).join(&call.lost(&arguments[1..2])).join(&search.deep_trail().settled());
    let mut matched = Vec::new();
    for (value, key) in values.items.iter().zip(keys.children()) {
        match search
            .children()
            .map(|wanted| equals_in(call.context.dialect, key, wanted))
            .find(|verdict| *verdict != Equality::Is(false))
        {
            Some(Equality::Is(_)) => matched.push(value.clone()),
            Some(_) => {
                let misplanned = Trail::origin(Marks::MISPLANNED, call.site, Event::Misplanned(Misplan::MatchKeys));
                return Ok(values.with_items(Vec::new()).with(&trail).with(&misplanned));
            }
            None => {}
        }
    }
    Ok(values.with_items(matched).with(&trail))
}
