//! Dates, and the functions whose result differs from one run to the next.

use chrono::{DateTime, FixedOffset, SecondsFormat, TimeDelta};
use foreplan_syntax::Name;
use num_traits::ToPrimitive;

use super::{Invocation, Signature, define};
use crate::error::{Result, fail};
use crate::{Characters, Event, Gap, Marks, Number, TextShape, Trail, Type, Unknown, Value};

pub(super) fn functions() -> Vec<Signature> {
    vec![
        define("formatdate(format: string, timestamp: string) string", "A timestamp in another format.", formatdate)
            .settled_by(|it| {
                it[0]
                    .as_str()
                    .is_some_and(|format| pieces(format).is_ok_and(|it| it.iter().all(DateFormatPiece::is_daily)))
            }),
        define("timeadd(timestamp: string, duration: string) string", "A timestamp moved by a duration.", timeadd)
            .nullable(),
        define(
            "timecmp(first: string, second: string) number",
            "Whether a timestamp is before, at or after another: -1, 0 or 1.",
            |_, it| Ok(Value::number(parse(it[0].text())?.cmp(&parse(it[1].text())?) as i64)),
        )
        .settled_by(|_| true),
        define("plantimestamp() string", "The time of the plan.", |call, _| {
            let Some(now) = DateTime::from_timestamp(call.context.scope.now(), 0) else { return call.unmodelled() };
            Ok(timestamp(now.fixed_offset()).with(&impure(call, Marks::IMPURE)))
        })
        .since(Some(5), Some(0)),
        define("timestamp() string", "The time of the apply. Unknown in every plan.", left_to_apply),
        define("uuid() string", "A random UUID. Unknown in every plan.", left_to_apply),
        define(
            "bcrypt(text: string +UNKNOWN +OPAQUE, ...cost: number +UNKNOWN +OPAQUE) string",
            "A salted hash. Unknown in every plan.",
            left_to_apply,
        ),
    ]
}

fn impure(call: &Invocation, marks: Marks) -> Trail {
    Trail::origin(marks, call.site, Event::Impure { function: Name::new_static(call.function.name) })
}

fn left_to_apply(call: &Invocation, _: &[Value]) -> Result<Value> {
    Ok(Unknown::present(Type::String).build(call.context.dialect, impure(call, Marks::UNKNOWN | Marks::IMPURE)))
}

pub(super) fn parse(text: &str) -> Result<DateTime<FixedOffset>> {
    // The crate also takes a space, lower case and leap seconds.
    let is_strict = text.is_ascii() && !text.contains([' ', 't', 'z']) && text.get(17..19) != Some("60");
    DateTime::parse_from_rfc3339(text)
        .ok()
        .filter(|_| is_strict)
        .map_or_else(|| fail("the timestamp is not in RFC 3339 form"), Ok)
}

fn timestamp(time: DateTime<FixedOffset>) -> Value {
    Value::string(time.to_rfc3339_opts(SecondsFormat::Secs, true))
}

fn timeadd(call: &Invocation, arguments: &[Value]) -> Result<Value> {
    let time = parse(arguments[0].text())?;
    let Some(duration) = nanoseconds(arguments[1].text()) else { return fail("the duration is not valid") };
    let moved = time
        .checked_add_signed(TimeDelta::nanoseconds(duration))
        .filter(|it| (0..10_000).contains(&chrono::Datelike::year(it)));
    moved.map_or_else(|| call.unmodelled(), |moved| Ok(timestamp(moved)))
}

/// Reads a duration such as `-1h30m`.
fn nanoseconds(text: &str) -> Option<i64> {
    let mut rest = text.strip_prefix(['-', '+']).unwrap_or(text);
    let is_numeric = |character: char| character.is_ascii_digit() || character == '.';
    let mut total: i64 = 0;
    if rest == "0" {
        return Some(0);
    }
    loop {
        let (amount, after) = rest.split_at(rest.find(|character| !is_numeric(character))?);
        let (unit, after) = after.split_at(after.find(is_numeric).unwrap_or(after.len()));
        let unit: i64 = match unit {
            "ns" => 1,
            "us" | "µs" | "μs" => 1_000,
            "ms" => 1_000_000,
            "s" => 1_000_000_000,
            "m" => 60_000_000_000,
            "h" => 3_600_000_000_000,
            _ => return None,
        };
        total = total.checked_add(Number::parse(amount).ok()?.times(&unit.into())?.exact().round().to_i64()?)?;
        rest = after;
        if rest.is_empty() {
            return Some(if text.starts_with('-') { -total } else { total });
        }
    }
}

enum DateFormatPiece<'a> {
    Literal(String),
    /// A run of one letter.
    Field(&'a str),
}

impl DateFormatPiece<'_> {
    fn is_daily(&self) -> bool {
        !matches!(self, DateFormatPiece::Field(field) if field.starts_with(['h', 'H', 'm', 's', 'a', 'A']))
    }
}

fn pieces(mut format: &str) -> Result<Vec<DateFormatPiece<'_>>> {
    let mut pieces = Vec::new();
    while let Some(first) = format.chars().next() {
        let (piece, length) = if format.starts_with("''") {
            (DateFormatPiece::Literal("'".to_owned()), 2)
        } else if first == '\'' {
            let quoted = super::patterns::compiled("^'(?:[^']|'')*'").and_then(|it| it.find(format));
            let Some(end) = quoted.map(|it| it.end()).filter(|end| !format[*end..].starts_with('\'')) else {
                return fail("a quote in the format is not closed");
            };
            (DateFormatPiece::Literal(format[1..end - 1].replace("''", "'")), end)
        } else if first.is_ascii_alphabetic() {
            let length = format.len() - format.trim_start_matches(first).len();
            (DateFormatPiece::Field(&format[..length]), length)
        } else {
            (DateFormatPiece::Literal(first.to_string()), first.len_utf8())
        };
        pieces.push(piece);
        format = &format[length..];
    }
    Ok(pieces)
}

/// The shape of any date in a format.
pub(super) fn text_shape(format: &str) -> Option<TextShape> {
    let mut shape = TextShape::default();
    for piece in pieces(format).ok()? {
        match piece {
            DateFormatPiece::Literal(text) => shape.push_str(&text),
            DateFormatPiece::Field(field @ ("YYYY" | "YY" | "MM" | "DD" | "hh" | "HH" | "mm" | "ss")) => {
                shape.push_gap(Gap::exactly(field.len(), "0-9"));
            }
            DateFormatPiece::Field(_) => {
                shape.push_gap(Gap { characters: Characters::from_ranges("A-Za-z0-9+:-"), shortest: 1, longest: None });
            }
        }
    }
    Some(shape)
}

fn formatdate(_: &Invocation, arguments: &[Value]) -> Result<Value> {
    let time = parse(arguments[1].text())?;
    let is_utc = time.offset().local_minus_utc() == 0;
    let field = |field: &str| {
        Ok(match field {
            "YYYY" => "%Y",
            "YY" => "%y",
            "MMMM" => "%B",
            "MMM" => "%b",
            "MM" => "%m",
            "M" => "%-m",
            "DD" => "%d",
            "D" => "%-d",
            "EEEE" => "%A",
            "EEE" => "%a",
            "hh" => "%H",
            "h" => "%-H",
            "HH" => "%I",
            "H" => "%-I",
            "AA" => "%p",
            "aa" => "%P",
            "mm" => "%M",
            "m" => "%-M",
            "ss" => "%S",
            "s" => "%-S",
            "ZZZ" if is_utc => "UTC",
            "Z" if is_utc => "Z",
            "ZZZZZ" | "Z" => "%:z",
            "ZZZZ" | "ZZZ" => "%z",
            _ => return fail("the format has a sequence of letters that is not valid"),
        })
    };
    let texts = pieces(arguments[0].text())?.into_iter().map(|piece| match piece {
        DateFormatPiece::Literal(text) => Ok(text),
        DateFormatPiece::Field(letters) => Ok(time.format(field(letters)?).to_string()),
    });
    Ok(Value::string(texts.collect::<Result<String>>()?))
}
