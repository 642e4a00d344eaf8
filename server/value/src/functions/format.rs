//! `format` and `formatlist`.

use super::verb::Verb;
use super::{Invocation, Signature, define};
use crate::error::{Result, fail};
use crate::opaque::{Gathered, opaque_result};
use crate::{AtPlan, Gap, TextShape, Type, Unknown, Value, limits};

/// A longer format string, or a wider verb, gives a result without a shape.
const MAX_SHAPED_BYTES: usize = 1024;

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

fn fill(call: &Invocation, format: &str, values: &[Value]) -> Result<Value> {
    let opaque = || {
        call.context.may_fail_if(true);
        Ok(opaque_result(Type::String, values, call.site))
    };
    if !values.iter().all(Value::is_constant) {
        return opaque();
    }
    let (mut text, mut used) = (String::new(), 0);
    for piece in pieces(format) {
        let (verb, position) = match piece? {
            FormatPiece::Literal(literal) => {
                text.push_str(literal);
                continue;
            }
            FormatPiece::Verb(verb, position) => (verb, position),
        };
        let Some(value) = values.get(position) else {
            return fail("the format string has more `%` verbs than there are values");
        };
        if verb.size() + text.len() > limits::TEXT_BYTES || !call.context.spend_on(value) {
            return call.too_large();
        }
        let Some(piece) = verb.apply(call, value)? else { return opaque() };
        text.push_str(&piece);
        used = used.max(position + 1);
    }
    if used < values.len() {
        return fail("there are more values than the format string uses");
    }
    call.context.spend(text.len() / 64);
    Ok(Value::string(text))
}

enum FormatPiece<'a> {
    Literal(&'a str),
    /// With the position of its value.
    Verb(Verb<'a>, usize),
}

/// Splits a format string. Nothing follows an error.
fn pieces(mut format: &str) -> impl Iterator<Item = Result<FormatPiece<'_>>> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let text = Some(std::mem::take(&mut format)).filter(|text| !text.is_empty())?;
        if let Some(after) = text.strip_prefix("%%") {
            format = after;
            return Some(Ok(FormatPiece::Literal("%")));
        }
        let Some(rest) = text.strip_prefix('%') else {
            let literal;
            (literal, format) = text.split_at(text.find('%').unwrap_or(text.len()));
            return Some(Ok(FormatPiece::Literal(literal)));
        };
        Some(Verb::parse(rest).map(|(verb, after)| {
            let position = verb.argument.unwrap_or(next);
            (format, next) = (after, position + 1);
            FormatPiece::Verb(verb, position)
        }))
    })
}

/// The shape of the result when some values are not constants.
pub(super) fn text_shape(call: &Invocation, format: &str, values: &[Value]) -> Option<TextShape> {
    let mut shape = TextShape::default();
    for piece in pieces(Some(format).filter(|format| format.len() <= MAX_SHAPED_BYTES)?) {
        match piece.ok()? {
            FormatPiece::Literal(literal) => shape.push_str(literal),
            FormatPiece::Verb(verb, position) => match values.get(position)? {
                value if verb.copies_strings() && value.as_number().is_none() => shape.push_value(value),
                value if value.as_number().is_some() && verb.size() <= MAX_SHAPED_BYTES => {
                    shape.push_str(&verb.apply(call, value).ok()??);
                }
                _ => shape.push_gap(Gap::ANY),
            },
        }
    }
    Some(shape)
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
        let text = if text.is_constant() { text } else { text.with_text_shape(text_shape(call, format, &row)) };
        rows.push(text.with(&call.lost(&row)));
    }
    Ok(Value::list(Type::String, rows).with(&trail))
}
