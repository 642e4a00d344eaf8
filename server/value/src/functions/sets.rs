//! Functions over sets.

use super::{Invocation, Signature, define};
use crate::error::{Result, fail};
use crate::opaque::Gathered;
use crate::provenance::UNKNOWN_IN_A_PLAN;
use crate::set::sort_key;
use crate::unify::unify;
use crate::unknown::Bounds;
use crate::{Trail, Type, Unknown, Value, limits};

pub(super) fn functions() -> Vec<Signature> {
    vec![
        define(
            "setunion(first: set(any) +OPAQUE, ...others: set(any) +OPAQUE) set(any)",
            "The elements that are in any of the sets.",
            setunion,
        )
        .keeping_shape()
        .typed_by(shared_type),
        define(
            "setintersection(first: set(any), ...others: set(any)) set(any)",
            "The elements that are in every one of the sets.",
            |call, arguments| select(call, arguments, true),
        )
        .typed_by(shared_type),
        define(
            "setsubtract(first: set(any), second: set(any)) set(any)",
            "The elements of one set that are not in another.",
            |call, arguments| select(call, arguments, false),
        )
        .typed_by(shared_type),
        define(
            "setproduct(...sets: any +UNKNOWN) any",
            "Every combination of one element from each list or set.",
            setproduct,
        )
        .keeping_shape()
        .typed_by(product_type),
    ]
}

/// Notes on each unknown member that this call made the set's length unknown.
pub(super) fn with_loss(call: &Invocation, set: &Value) -> Value {
    if !set.marks().intersects(UNKNOWN_IN_A_PLAN) {
        return set.clone();
    }
    set.map_children(|member| member.map_trails(UNKNOWN_IN_A_PLAN, &mut |trail| trail.lost(call.site, || call.loss())))
}

fn shared_type(_: &Invocation, arguments: &[Value]) -> Result<Type> {
    let is_bare = |set: &Value, ty: &Type| set.member_count() == Some(0) && ty.is_dynamic();
    let elements: Vec<Type> =
        arguments.iter().filter_map(|set| set.ty().element().filter(|ty| !is_bare(set, ty)).cloned()).collect();
    if elements.is_empty() {
        return Ok(Type::set(Type::Dynamic));
    }
    unify(&elements)
        .map_or_else(|| fail("the sets do not have a common element type"), |element| Ok(Type::set(element)))
}

fn setunion(call: &Invocation, arguments: &[Value]) -> Result<Value> {
    let matches_the_plan = arguments.iter().all(|set| set.matches_the_plan() || !set.ty().has_dynamic());
    let ty = if matches_the_plan { shared_type(call, arguments)? } else { Type::set(Type::Dynamic) };
    let mut members = Gathered::new();
    for set in arguments {
        members.add_members(&call.convert(set, &ty)?);
    }
    let union = match ty.element() {
        Some(element) if members.is_complete() => Value::set(element.clone(), members.seen).with(&members.trail),
        _ => members.into_opaque(ty, Value::tuple, call.site),
    };
    Ok(if union.member_count() == Some(1) { union } else { with_loss(call, &union) })
}

/// The members of the first set that are in all of the others, or in none.
fn select(call: &Invocation, arguments: &[Value], is_wanted: bool) -> Result<Value> {
    let ty = shared_type(call, arguments)?;
    let first = call.convert(&arguments[0], &ty)?;
    let mut members: Vec<Value> = first.children().cloned().collect();
    for other in &arguments[1..] {
        let other = call.convert(other, &ty)?;
        let mut by_key: rustc_hash::FxHashMap<String, Vec<&Value>> = Default::default();
        other.children().for_each(|member| by_key.entry(sort_key(member)).or_default().push(member));
        let has = |member: &Value| {
            by_key.get(&sort_key(member)).is_some_and(|alike| alike.iter().any(|it| it.is_same_constant(member)))
        };
        members.retain(|member| has(member) == is_wanted);
    }
    Ok(Value::set(ty.element().cloned().unwrap_or(Type::Dynamic), members))
}

fn product_type(_: &Invocation, arguments: &[Value]) -> Result<Type> {
    if arguments.len() < 2 {
        return fail("at least two arguments are required");
    }
    let element = |argument: &Value| match argument.ty() {
        ty if !ty.is_sequence() => fail("each argument must be a list or a set"),
        ty if ty.length() == Some(0) => Ok(Type::Dynamic),
        ty if !argument.matches_the_plan() && ty.has_dynamic() => Ok(Type::Dynamic),
        ty => unify(ty.parts()).map_or_else(|| fail("the elements do not have a common type"), Ok),
    };
    let row = Type::Tuple(arguments.iter().map(element).collect::<Result<_>>()?);
    Ok(if arguments.iter().any(Value::is_set) { Type::set(row) } else { Type::list(row) })
}

/// Terraform bounds the length only of a small product.
fn unknown_product(call: &Invocation, arguments: &[Value]) -> Result<Value> {
    let most = |it: &Value| {
        it.ty().length().or(it.bounds().most_length()).filter(|most| *most <= 1024 && !it.has_unknown_length())
    };
    let most = arguments.iter().try_fold(1, |product, it| Some(product * most(it)?).filter(|product| *product <= 2048));
    let result = call.unknown(arguments)?;
    Ok(match (result.as_unknown(), most) {
        _ if arguments.iter().any(Value::is_vague) => call.opaque(arguments),
        (Some(unknown), Some(most)) => Unknown { bounds: Bounds::lengths(most.min(1), Some(most)), ..unknown.clone() }
            .build(call.context.dialect, result.trail.clone()),
        _ => result,
    })
}

fn setproduct(call: &Invocation, arguments: &[Value]) -> Result<Value> {
    let ty = product_type(call, arguments)?;
    if arguments.iter().any(|it| it.is_unknown() || it.has_unknown_length()) {
        return unknown_product(call, arguments);
    }
    let row_type = ty.element().cloned().unwrap_or(Type::Dynamic);
    let count = arguments.iter().filter_map(Value::member_count).fold(1, usize::saturating_mul);
    let cells = count.saturating_mul(arguments.len());
    if cells > limits::VALUE_NODES || !call.context.spend(cells) {
        return call.too_large();
    }
    let columns: Vec<Vec<Value>> = (arguments.iter().zip(row_type.parts()))
        .map(|(argument, ty)| argument.children().map(|member| call.convert(member, ty)).collect())
        .collect::<Result<_>>()?;
    let row = |mut index: usize| {
        let mut cells = Vec::with_capacity(columns.len());
        for column in columns.iter().rev() {
            cells.push(column[index % column.len()].clone());
            index /= column.len();
        }
        cells.reverse();
        Value::tuple(cells)
    };
    let rows = (0..count).map(row).collect();
    let trail: Trail = arguments.iter().map(|it| it.trail.join(&it.shape_trail().only(UNKNOWN_IN_A_PLAN))).collect();
    Ok(if let Type::Set(_) = ty { with_loss(call, &Value::set(row_type, rows)) } else { Value::list(row_type, rows) }
        .with(&trail))
}
