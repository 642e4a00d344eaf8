//! `format` and `formatlist`.

use super::verb::Verb;
use super::{Invocation, Signature, define};
use crate::error::{Result, fail};
use crate::opaque::{Gathered, opaque_result};
use crate::{AtPlan, Type, Unknown, Value, limits};

pub(super) fn functions() -> Vec<Signature> {
    vec![
        define(
            "format(format: string, ...values: any +NULL +UNKNOWN +UNTYPED +OPAQUE) string",
            "Fills in the verbs of a format string.",
            format,
        ),
        define(
            "formatlist(format: string, ...values: any +NULL +UNKNOWN +UNTYPED +OPAQUE) list(string)",
            "Formats once for each element of the given lists.",
            formatlist,
        )
        .keeping_shape(),
    ]
}

fn format(call: &Invocation, arguments: &[Value]) -> Result<Value> {
    // Engine versions without short circuits return an unknown as soon as an argument is an untyped unknown.
    if !call.context.dialect.short_circuits() && arguments.iter().any(|it| it.is_unknown() && it.is_untyped()) {
        return Ok(Value::unknown(Type::Dynamic));
    } else if arguments.iter().any(Value::surely_holds_unknown) {
        let start = arguments[0].text().split_once('%').map_or("", |(start, _)| start);
        return Ok(Unknown::starting_with(start).build(call.context.dialect, Default::default()));
    }
    fill(call, arguments[0].text(), &arguments[1..])
}

fn fill(call: &Invocation, mut format: &str, values: &[Value]) -> Result<Value> {
    let opaque = || {
        call.context.may_fail_if(true);
        Ok(opaque_result(Type::String, values, call.site))
    };
    if !values.iter().all(Value::is_constant) {
        return opaque();
    }
    let (mut text, mut next, mut used) = (String::new(), 0, 0);
    while let Some((before, rest)) = format.split_once('%') {
        text.push_str(before);
        if let Some(after) = rest.strip_prefix('%') {
            text.push('%');
            format = after;
            continue;
        }
        let (verb, after) = Verb::parse(rest)?;
        let position = verb.argument.unwrap_or(next);
        let Some(value) = values.get(position) else {
            return fail("the format string has more `%` verbs than there are values");
        };
        if verb.size() + text.len() > limits::TEXT_BYTES || !call.context.spend_on(value) {
            return call.too_large();
        }
        let Some(piece) = verb.apply(call, value)? else { return opaque() };
        text.push_str(&piece);
        (format, next, used) = (after, position + 1, used.max(position + 1));
    }
    if used < values.len() {
        return fail("there are more values than the format string uses");
    }
    call.context.spend((text.len() + format.len()) / 64);
    Ok(Value::string(text + format))
}

fn formatlist(call: &Invocation, arguments: &[Value]) -> Result<Value> {
    let (format, values) = (arguments[0].text(), &arguments[1..]);
    let is_column = |value: &Value| {
        !value.is_null() && (value.is_untyped() || value.as_mapping().is_none() && value.ty().is_sequence())
    };
    let columns: Vec<&Value> = values.iter().filter(|value| is_column(value)).collect();
    let lengths = columns.iter().filter(|it| !it.has_unknown_length() && !it.is_opaque());
    let lengths: Vec<usize> = lengths.filter_map(|it| it.member_count().or_else(|| it.ty().length())).collect();
    if lengths.windows(2).any(|pair| pair[0] != pair[1]) {
        return fail("the lists differ in length");
    } else if columns.iter().any(|it| it.is_unknown() && !it.has_undetermined_type() || it.has_unknown_length()) {
        return call.unknown(arguments);
    }
    let shapes = columns.iter().map(|it| it.trail.join(&it.shape_trail().only(crate::provenance::UNKNOWN_IN_A_PLAN)));
    let trail = arguments[0].trail.join(&shapes.collect());
    if columns.iter().any(|column| !column.has_shape()) {
        call.context.may_fail_if(true);
        let is_known = !columns.iter().any(|it| it.is_unseen() || it.is_unknown() || it.may_have_unknown_length());
        let rows = Gathered {
            others: vec![opaque_result(Type::String, values, call.site)],
            at_plan: AtPlan::known_if(is_known),
            trail,
            ..Gathered::new()
        };
        return Ok(rows.into_opaque(Type::list(Type::String), Value::tuple, call.site));
    }
    let mut rows = Vec::new();
    for index in 0..lengths.first().copied().unwrap_or(1) {
        if !call.context.spend(values.len()) {
            return call.too_large();
        }
        let row: Vec<Value> =
            values.iter().map(|it| it.as_sequence().map_or(it, |column| &column.items[index]).clone()).collect();
        let text = match row.iter().any(Value::surely_holds_unknown) {
            true => Unknown::present(Type::String).build(call.context.dialect, Default::default()),
            false => fill(call, format, &row)?,
        };
        rows.push(text.with(&call.lost(&row)));
    }
    Ok(Value::list(Type::String, rows).with(&trail))
}
