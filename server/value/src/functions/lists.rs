//! Functions that make lists and tuples.

use std::ops::Range;

use super::{Invocation, Signature, define};
use crate::error::{Result, fail};
use crate::opaque::{Gathered, opaque_result};
use crate::provenance::UNKNOWN_IN_A_PLAN;
use crate::set::sort_key;
use crate::unify::unify;
use crate::{AtPlan, Kind, Marks, Number, SequenceKind, Trail, Type, Unknown, Value};

/// Terraform refuses to make a longer range.
const LONGEST_RANGE: usize = 1024;

pub(super) fn functions() -> Vec<Signature> {
    vec![
        define(
            "chunklist(list: list(any), size: number) list(any)",
            "Splits a list into lists of a given size.",
            chunklist,
        )
        .keeping_shape()
        .typed_by(|_, arguments| Ok(Type::list(arguments[0].ty()))),
        define("compact(list: list(string)) list(string)", "A list without its null and empty strings.", compact)
            .keeping_shape(),
        define("concat(...lists: any +OPAQUE) any", "Joins lists end to end.", concat)
            .keeping_shape()
            .typed_by(|_, arguments| concat_type(arguments)),
        define("distinct(list: list(any)) list(any)", "A list without duplicate elements.", distinct)
            .keeping_shape()
            .typed_by(|_, arguments| Ok(arguments[0].ty())),
        define("flatten(list: any +OPAQUE) any", "Replaces nested lists with their elements, at any depth.", flatten)
            .keeping_shape(),
        define("range(...bounds: number) list(number)", "The numbers from a start up to a limit, in steps.", range),
        define("reverse(list: any) any", "A list in the opposite order.", reverse)
            .keeping_shape()
            .typed_by(reverse_type),
        define("slice(list: any, start: number, end: number) any", "The elements from one index up to another.", slice)
            .keeping_shape()
            .typed_by(slice_type),
        define("sort(list: list(string) +UNKNOWN) list(string)", "Strings in the order of their code points.", sort)
            .keeping_shape(),
    ]
}

fn chunklist(_: &Invocation, arguments: &[Value]) -> Result<Value> {
    let (Some(list), Ok(size)) = (arguments[0].as_sequence(), usize::try_from(arguments[1].whole()?)) else {
        return fail("the size is negative");
    };
    let chunks =
        list.items.chunks(if size == 0 { usize::MAX } else { size }).map(|chunk| list.with_items(chunk.to_vec()));
    Ok(Value::list(list.ty().clone(), chunks.collect()).with(&arguments[0].trail).with(&arguments[1].trail))
}

/// Keeps some members of a list that must be wholly known.
fn filtered(call: &Invocation, arguments: &[Value], keeps: impl FnMut(&Value) -> bool) -> Result<Value> {
    let list = &arguments[0];
    let Some(sequence) = list.as_sequence().filter(|_| !list.holds_opaque()) else {
        return if list.surely_holds_unknown() { call.unknown(arguments) } else { Ok(call.opaque(arguments)) };
    };
    if list.holds_unknown() {
        return call.unknown(arguments);
    }
    Ok(kept(call, list, sequence, keeps))
}

fn kept(call: &Invocation, list: &Value, sequence: &crate::Sequence, mut keeps: impl FnMut(&Value) -> bool) -> Value {
    let (kept, dropped): (Vec<Value>, Vec<Value>) = sequence.items.iter().cloned().partition(|item| keeps(item));
    let decided: Trail = dropped.iter().map(|item| item.order_aside().deep_trail().as_condition()).collect();
    sequence.with_items(kept).with(&call.all_or_nothing(list)).with(&decided)
}

fn compact(call: &Invocation, arguments: &[Value]) -> Result<Value> {
    let list = &arguments[0];
    let is_present = |item: &Value| item.presence() == Some(crate::Presence::Sure);
    match list.as_sequence().filter(|it| it.items.iter().all(|item| is_present(item) || item.is_constant())) {
        Some(sequence) => Ok(kept(call, list, sequence, |item| is_present(item) || !item.text().is_empty())),
        None => filtered(call, arguments, |item| !item.text().is_empty()),
    }
}

fn distinct(call: &Invocation, arguments: &[Value]) -> Result<Value> {
    let mut met: rustc_hash::FxHashMap<String, Vec<Value>> = Default::default();
    filtered(call, arguments, |item| {
        let alike = met.entry(sort_key(item)).or_default();
        let is_new = !alike.iter().any(|other| other.is_same_constant(item));
        alike.extend(is_new.then(|| item.clone()));
        is_new
    })
}

/// The type of the result, if that is a list.
fn concat_list_type(arguments: &[Value]) -> Option<Type> {
    let is_list = |it: &Value| {
        it.as_sequence().map_or_else(|| matches!(it.ty(), Type::List(_)), |it| it.kind() == SequenceKind::List)
    };
    arguments.iter().all(is_list).then(|| unify(&arguments.iter().map(Value::ty).collect::<Vec<Type>>()))?
}

const ONLY_LISTS: &str = "each argument must be a list or a tuple";

fn concat_type(arguments: &[Value]) -> Result<Type> {
    if let Some(list) = concat_list_type(arguments) {
        return Ok(list);
    }
    let mut types = Vec::new();
    for argument in arguments {
        match (argument.ty(), argument.member_count()) {
            (Type::Tuple(items), _) => types.extend(items.iter().cloned()),
            (Type::List(element), Some(count)) => types.extend(std::iter::repeat_n((*element).clone(), count)),
            (Type::List(_), None) => return Ok(Type::Dynamic),
            _ => return fail(ONLY_LISTS),
        }
    }
    Ok(Type::Tuple(types.into()))
}

fn concat(call: &Invocation, arguments: &[Value]) -> Result<Value> {
    if arguments.is_empty() || arguments.iter().any(|it| it.is_set() || it.as_sequence().is_none() && !it.is_opaque()) {
        return fail(ONLY_LISTS);
    } else if !call.context.spend(arguments.iter().filter_map(Value::member_count).sum::<usize>() / 4) {
        return call.too_large();
    }
    let list = concat_list_type(arguments)
        .filter(|_| arguments.iter().all(|it| it.matches_the_plan() || !it.ty().has_dynamic()));
    let mut members = Gathered::new();
    for argument in arguments {
        members.add_members(&call.convert(argument, list.as_ref().unwrap_or(&Type::Dynamic))?);
    }
    Ok(match list.as_ref().and_then(Type::element) {
        _ if !members.is_complete() => {
            members.into_opaque(list.unwrap_or(Type::list(Type::Dynamic)), Value::tuple, call.site)
        }
        Some(element) => Value::list(element.clone(), members.seen).with(&members.trail),
        None => Value::tuple(members.seen).with(&members.trail),
    })
}

fn flatten(call: &Invocation, arguments: &[Value]) -> Result<Value> {
    let list = &arguments[0];
    if list.as_sequence().is_none() && !list.is_opaque() {
        return fail("a list, set or tuple is required");
    }
    let mut flat = Flat { call, members: Gathered::new(), unknown: None };
    flat.members.depend_on(&list.trail);
    flat.add_members(list, &Trail::EMPTY, true);
    Ok(match flat.unknown {
        Some(trail) => Value::unknown(Type::Dynamic).with(&flat.members.trail).with(&trail),
        None if flat.members.is_complete() => Value::tuple(flat.members.seen).with(&flat.members.trail),
        None => flat.members.into_opaque(Type::list(Type::Dynamic), Value::tuple, call.site),
    })
}

struct Flat<'a> {
    call: &'a Invocation<'a>,
    members: Gathered<Value>,
    /// The trail of what makes the whole result unknown.
    unknown: Option<Trail>,
}

impl Flat<'_> {
    /// `order` is the trail of any uncertainty about the list's own position, which its members inherit.
    fn add_members(&mut self, list: &Value, order: &Trail, is_sure: bool) {
        if list.has_unknown_length() {
            return self.lose(&list.deep_trail(), is_sure);
        } else if list.may_have_unknown_length() {
            self.lose(&list.deep_trail(), false);
        } else if list.is_set() {
            self.members.depend_on(&list.shape_trail().only(UNKNOWN_IN_A_PLAN));
        }
        self.call.context.spend(list.member_count().unwrap_or(0) / 4);
        let Some(opaque) = list.as_opaque() else {
            return list.children().for_each(|member| self.add(member, order, is_sure));
        };
        self.members.at_plan = self.members.at_plan.and(opaque.at_plan);
        opaque.seen_members().iter().for_each(|member| self.add(member, order, is_sure));
        let before = self.members.others.len();
        self.add(&opaque.other_member(), order, false);
        if self.members.others.len() == before {
            self.members.others.push(Value::opaque(Type::Dynamic, opaque.at_plan));
        }
    }

    fn add(&mut self, member: &Value, order: &Trail, is_sure: bool) {
        let ty = if member.has_shape() { Type::String } else { member.ty() };
        match &member.kind {
            Kind::Unknown(_) if ty.is_sequence() || ty.is_dynamic() => {
                self.lose(&member.trail, is_sure && !member.has_undetermined_type())
            }
            Kind::Opaque(opaque) if ty.is_dynamic() => {
                self.members.at_plan = self.members.at_plan.and(AtPlan::known_if(!member.may_hold_unknown()));
                self.members.depend_on(&member.order_aside().trail);
                self.members.others.push(opaque_result(
                    Type::Dynamic,
                    opaque.seen.iter().chain(&opaque.typical),
                    self.call.site,
                ));
            }
            _ if member.as_sequence().is_some() || member.is_opaque() && ty.is_sequence() => {
                self.members.depend_on(&member.order_aside().trail);
                self.add_members(member, &order.join(&member.trail.only(Marks::MISPLANNED)), is_sure);
            }
            _ if is_sure => self.members.seen.push(member.clone().with(order)),
            _ => self.members.others.push(member.clone().with(order)),
        }
    }

    fn lose(&mut self, trail: &Trail, is_sure: bool) {
        let lost = trail.lost(self.call.site, || self.call.loss());
        if is_sure {
            self.unknown = Some(self.unknown.take().unwrap_or_default().join(&lost));
        } else {
            self.members.at_plan = AtPlan::Unseen;
            self.members.depend_on(&lost.undecided(self.call.site));
        }
    }
}

fn range(call: &Invocation, arguments: &[Value]) -> Result<Value> {
    let numbers: Vec<&Number> = arguments.iter().map(Value::numeric).collect::<Result<_>>()?;
    let toward = |start: &Number, limit: &Number| Number::from(if limit < start { -1 } else { 1 });
    let zero = Number::from(0);
    let (start, limit, step) = match numbers[..] {
        [limit] => (&zero, limit, toward(&zero, limit)),
        [start, limit] => (start, limit, toward(start, limit)),
        [start, limit, step] => (start, limit, step.clone()),
        _ => return fail("one, two or three arguments are required"),
    };
    if if step.is_negative() { limit > start } else { limit < start } {
        return fail("the step has the wrong sign to reach the limit");
    }
    let (mut items, mut next) = (Vec::new(), start.clone());
    while if step.is_negative() { next > *limit } else { next < *limit } {
        if items.len() >= LONGEST_RANGE {
            return fail("the range has more than 1024 numbers");
        }
        let Some(following) = next.plus(&step) else { return call.unmodelled() };
        items.push(Value::number(std::mem::replace(&mut next, following)));
    }
    Ok(Value::list(Type::Number, items))
}

fn reverse_type(_: &Invocation, arguments: &[Value]) -> Result<Type> {
    match arguments[0].ty() {
        Type::Tuple(items) => Ok(Type::Tuple(items.iter().rev().cloned().collect())),
        Type::List(element) | Type::Set(element) => Ok(Type::List(element)),
        _ => fail("a list or a tuple is required"),
    }
}

fn reverse(call: &Invocation, arguments: &[Value]) -> Result<Value> {
    let mut items: Vec<Value> = arguments[0].children().cloned().collect();
    items.reverse();
    let reversed = match reverse_type(call, arguments)? {
        Type::List(element) => Value::list((*element).clone(), items),
        _ => Value::tuple(items),
    };
    Ok(reversed.with(&arguments[0].trail))
}

/// None when an index is unknown.
fn slice_range(arguments: &[Value]) -> Result<Option<Range<usize>>> {
    let list = &arguments[0];
    let length = match (list.as_sequence(), list.is_set()) {
        (Some(sequence), false) => Some(sequence.items.len()),
        (None, false) if list.ty().is_sequence() => list.ty().length(),
        _ => return fail("a list or a tuple is required"),
    };
    let bound = |index: &Value| match index.is_unknown() {
        true => Ok(None),
        false => match usize::try_from(index.whole()?) {
            Ok(index) if length.is_none_or(|length| index <= length) => Ok(Some(index)),
            _ => fail("an index is out of range"),
        },
    };
    match bound(&arguments[1])?.zip(bound(&arguments[2])?) {
        Some((start, end)) if start > end => fail("the start index is greater than the end index"),
        bounds => Ok(bounds.map(|(start, end)| start..end)),
    }
}

fn slice_type(_: &Invocation, arguments: &[Value]) -> Result<Type> {
    Ok(match (slice_range(arguments)?, arguments[0].ty()) {
        (Some(range), Type::Tuple(items)) => Type::Tuple(items[range].into()),
        (None, Type::Tuple(_)) => Type::Dynamic,
        (_, list) => list,
    })
}

fn slice(call: &Invocation, arguments: &[Value]) -> Result<Value> {
    let (Some(range), Some(list)) = (slice_range(arguments)?, arguments[0].as_sequence()) else {
        return call.unknown(arguments);
    };
    Ok(list.with_items(list.items[range].to_vec()).with(&arguments.iter().map(|argument| &argument.trail).collect()))
}

fn sort(call: &Invocation, arguments: &[Value]) -> Result<Value> {
    let list = arguments[0].map_children(Value::order_aside);
    if list.surely_holds_unknown() {
        let sorted =
            Unknown { bounds: list.bounds(), vague: list.is_vague(), ..Unknown::present(Type::list(Type::String)) };
        if list.is_vague() {
            return Ok(call.opaque(arguments));
        }
        return Ok(sorted.build(call.context.dialect, call.lost(&[list])));
    }
    let trail = list.members_trail();
    let items = if list.holds_opaque() {
        if list.may_hold_unknown() && !call.context.dialect.refines() {
            return Ok(call.opaque(arguments));
        }
        call.context.may_fail_if(true);
        vec![opaque_result(Type::String, list.children(), call.site); list.member_count().unwrap_or(0)]
    } else {
        let mut texts = list.texts()?;
        texts.sort();
        texts.into_iter().map(|text| Value::string(text.clone()).with(&trail)).collect()
    };
    let whole = if call.context.dialect.refines() { list.trail.clone() } else { call.all_or_nothing(&list) };
    Ok(Value::list(Type::String, items).with(&whole))
}
