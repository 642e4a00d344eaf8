//! JSON and CSV.

use std::collections::BTreeMap;

use foreplan_syntax::Name;
use serde::ser::{Error as _, Serialize, Serializer};
use serde_json::value::RawValue;

use super::{Invocation, Signature, define};
use crate::error::{Result, fail};
use crate::value::normalized;
use crate::{Kind, Number, Type, Unknown, Value, limits};

pub(super) fn functions() -> Vec<Signature> {
    vec![
        define("jsonencode(value: any +NULL +UNKNOWN +UNTYPED +OPAQUE) string", "A value as JSON text.", jsonencode),
        define("jsondecode(text: string) any", "Parses JSON text into a value.", jsondecode)
            .typed_by(decoded_type)
            .nullable(),
        define("csvdecode(text: string) any", "The rows of CSV text, as objects named by the header.", csvdecode),
    ]
}

fn jsonencode(call: &Invocation, arguments: &[Value]) -> Result<Value> {
    let value = &arguments[0];
    if value.is_constant() {
        return Ok(Value::string(to_json(value)));
    } else if !value.surely_holds_unknown() {
        return Ok(call.opaque(arguments));
    }
    let start = match &value.kind {
        _ if !value.is_surely_not_null() => "",
        Kind::Mapping(_) => "{",
        _ if value.ty().is_mapping() => "{",
        _ if value.ty().is_sequence() => "[",
        _ if value.ty() == Type::String => "\"",
        _ => "",
    };
    let vague = start.is_empty() && !value.matches_the_plan();
    Ok(Unknown { vague, ..Unknown::starting_with(start) }.build(call.context.dialect, Default::default()))
}

/// Writes a constant as JSON.
pub(super) fn to_json(value: &Value) -> String {
    escaped_for_html(serde_json::to_string(&Constant(value)).unwrap_or_default())
}

/// Escapes the characters that Go's JSON encoder escapes for the sake of HTML. They can only be inside strings.
pub fn escaped_for_html(mut json: String) -> String {
    for character in ['<', '>', '&', '\u{2028}', '\u{2029}'] {
        if json.contains(character) {
            json = json.replace(character, &format!("\\u{:04x}", u32::from(character)));
        }
    }
    json
}

struct Constant<'a>(&'a Value);

impl Serialize for Constant<'_> {
    fn serialize<S: Serializer>(&self, json: S) -> std::result::Result<S::Ok, S::Error> {
        match &self.0.kind {
            Kind::Bool(value) => json.serialize_bool(*value),
            Kind::Number(number) if let Some(whole) = number.as_i64() => json.serialize_i64(whole),
            // A float would lose digits.
            Kind::Number(number) => {
                RawValue::from_string(number.to_string()).map_err(S::Error::custom)?.serialize(json)
            }
            Kind::String(text) => json.serialize_str(text),
            Kind::Sequence(sequence) => json.collect_seq(sequence.items.iter().map(Constant)),
            Kind::Mapping(map) => json.collect_map(map.entries.iter().map(|(key, it)| (key.as_str(), Constant(it)))),
            _ => json.serialize_none(),
        }
    }
}

/// The first character of an unknown string can determine the type.
fn decoded_type(_: &Invocation, arguments: &[Value]) -> Result<Type> {
    match arguments[0].as_unknown().and_then(|unknown| unknown.prefix.trim_start().chars().next()) {
        None | Some('{' | '[' | 'n') => Ok(Type::Dynamic),
        Some('"') => Ok(Type::String),
        Some('t' | 'f') => Ok(Type::Bool),
        Some('-' | '.' | '0'..='9') => Ok(Type::Number),
        Some(_) => fail("the text is not valid JSON"),
    }
}

fn jsondecode(call: &Invocation, arguments: &[Value]) -> Result<Value> {
    let text = arguments[0].text();
    let raw = || serde_json::from_str::<&RawValue>(text).ok();
    match call.context.memoised(|memo| &memo.json, text, || decode(raw()?, 0)) {
        Some(value) => Ok(value),
        None if raw().is_some() => call.unmodelled(),
        None => fail("the text is not valid JSON"),
    }
}

/// Decodes from the raw text, so that numbers keep all their digits.
fn decode(raw: &RawValue, depth: usize) -> Option<Value> {
    let text = raw.get();
    Some(match text.bytes().next().filter(|_| depth < limits::VALUE_DEPTH)? {
        b'{' => {
            let entries: BTreeMap<String, &RawValue> = serde_json::from_str(text).ok()?;
            let entries = entries.into_iter().map(|(key, raw)| Some((normalized(key.into()), decode(raw, depth + 1)?)));
            Value::object(entries.collect::<Option<_>>()?)
        }
        b'[' => {
            let items: Vec<&RawValue> = serde_json::from_str(text).ok()?;
            Value::tuple(items.into_iter().map(|raw| decode(raw, depth + 1)).collect::<Option<_>>()?)
        }
        b'-' | b'0'..=b'9' => Value::computed_number(Number::parse(text).ok()),
        _ => Value::from_json(&serde_json::from_str(text).ok()?),
    })
}

fn csvdecode(call: &Invocation, arguments: &[Value]) -> Result<Value> {
    let text = arguments[0].text().replace("\r\n", "\n");
    // The crate lets stray quotes and carriage returns pass, and drops a byte order mark, where Go does not.
    let is_strict = !text.contains(['\r', '\u{feff}'])
        && (!text.contains('"')
            || super::patterns::compiled(r#"^(?:(?:"(?:[^"]|"")*"|[^",\n]*)(?:[,\n]|$))*$"#)
                .is_some_and(|it| it.is_match(&text)));
    if !is_strict {
        return call.unmodelled();
    }
    let mut records = csv::ReaderBuilder::new().has_headers(false).from_reader(text.as_bytes()).into_records();
    let Some(Ok(header)) = records.next() else { return fail("there is no header line") };
    let names: Vec<Name> = header.iter().map(Name::from).collect();
    let ty = Type::object(names.iter().map(|name| (name.clone(), Type::String)).collect());
    if ty.length() != Some(names.len()) {
        return fail("two columns have the same name");
    }
    let rows = records.take(limits::VALUE_NODES / names.len().max(1) + 1).map(|record| match record {
        Ok(record) => Ok(Value::object(names.iter().cloned().zip(record.iter().map(Value::string)).collect())),
        Err(_) => fail("a row has the wrong number of fields"),
    });
    Ok(Value::list(ty, rows.collect::<Result<_>>()?))
}
