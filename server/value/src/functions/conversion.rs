//! Functions that change a value's type or marks, and those that the evaluator handles itself.

use super::{Invocation, Signature, define};
use crate::error::{Result, fail};
use crate::provenance::UNKNOWN_IN_A_PLAN;
use crate::unify::convertible;
use crate::{AtPlan, Event, Marks, Trail, Type, Value};

pub(super) fn functions() -> Vec<Signature> {
    let conversion = |declaration, summary| define(declaration, summary, to).keeping_shape().nullable();
    let special =
        |declaration, summary| define(declaration, summary, |call, arguments| Ok(call.opaque(arguments).or_unknown()));
    vec![
        conversion("tobool(value: any +NULL +UNKNOWN +UNTYPED +OPAQUE) bool", "Converts a value to a bool."),
        conversion("tonumber(value: any +NULL +UNKNOWN +UNTYPED +OPAQUE) number", "Converts a value to a number."),
        conversion("tostring(value: any +NULL +UNKNOWN +UNTYPED +OPAQUE) string", "Converts a value to a string."),
        conversion("tolist(value: any +NULL +UNKNOWN +UNTYPED +OPAQUE) list(any)", "Converts a value to a list."),
        conversion(
            "toset(value: any +NULL +UNKNOWN +UNTYPED +OPAQUE) set(any)",
            "Converts a value to a set, which drops order and duplicates.",
        ),
        conversion("tomap(value: any +NULL +UNKNOWN +UNTYPED +OPAQUE) map(any)", "Converts a value to a map."),
        special("convert(value: any, type: any) any", "Converts a value to a type constraint.")
            .since(Some(15), Some(13)),
        special(
            "try(...expressions: any) any",
            "The first argument that does not fail. The result is unknown if any part of that argument is.",
        ),
        special(
            "can(expression: any) bool",
            "Whether an expression succeeds. The result is unknown if any part of its value is.",
        ),
        define(
            "sensitive(value: any +NULL +UNKNOWN +UNTYPED +OPAQUE) any",
            "Marks a value so that plans hide it.",
            |call, arguments| {
                Ok(arguments[0].clone().with(&Trail::origin(Marks::SENSITIVE, call.site, Event::Sensitive)))
            },
        )
        .keeping_shape(),
        define(
            "nonsensitive(value: any +NULL +UNKNOWN +UNTYPED +OPAQUE) any",
            "Removes the sensitive mark from a value.",
            |_, arguments| {
                let value = arguments[0].revealed();
                Ok(Value { trail: value.trail.without(Marks::SENSITIVE), ..value })
            },
        )
        .keeping_shape(),
        define(
            "issensitive(value: any +NULL +UNKNOWN +UNTYPED +OPAQUE) bool",
            "Whether a value is marked sensitive.",
            issensitive,
        )
        .keeping_shape()
        .since(Some(8), Some(7)),
        define(
            "ephemeralasnull(value: any +NULL +UNKNOWN +UNTYPED +OPAQUE) any",
            "A value with null in place of each ephemeral part.",
            |_, arguments| Ok(arguments[0].clone()),
        )
        .keeping_shape()
        .since(Some(10), Some(11)),
    ]
}

fn to(call: &Invocation, arguments: &[Value]) -> Result<Value> {
    let (value, ty) = (&arguments[0], &call.function.returns);
    if let Some(unknown) = value.as_unknown() {
        if !convertible(&unknown.ty, ty) {
            return fail(format!("{} cannot be converted to {}", unknown.ty.noun(), ty.noun()));
        }
        return Ok(Value::unknown(ty.clone()).with(&value.trail));
    }
    call.context.spend_on(value);
    call.context.may_fail_if(
        !value.matches_the_plan() && value.member_count().is_some_and(|count| count > 1) && value.ty().has_dynamic(),
    );
    let result = call.convert(value, ty)?;
    Ok(if value.is_set() && result.is_unknown() {
        Value { trail: call.lost(arguments), ..result }
    } else if result.is_set() && !value.is_set() && result.member_count().is_none_or(|count| count > 1) {
        super::sets::with_loss(call, &result)
    } else if value.marks().intersects(UNKNOWN_IN_A_PLAN) && value.is_set() && !result.is_set() {
        Value { trail: call.all_or_nothing(value), ..result }
    } else {
        result
    })
}

fn issensitive(call: &Invocation, arguments: &[Value]) -> Result<Value> {
    let value = &arguments[0];
    let trail = value.trail.without(Marks::HIDDEN);
    let dialect = call.context.dialect;
    let waits = dialect.minor >= 10;
    let is_marked = value.trail.has(Marks::SENSITIVE);
    Ok(if value.is_unknown() && waits && (!is_marked || dialect.engine == crate::Engine::OpenTofu) {
        let answer = Value::unknown(Type::Bool).with(&trail);
        if dialect.engine == crate::Engine::OpenTofu { answer.not_null() } else { answer }
    } else if value.is_opaque() {
        Value::opaque(Type::Bool, AtPlan::known_if(!value.is_unseen())).with(&trail)
    } else {
        Value::bool(is_marked).with(&trail.settled().only(UNKNOWN_IN_A_PLAN | Marks::BY_DEFAULT | Marks::ASSUMED))
    })
}
