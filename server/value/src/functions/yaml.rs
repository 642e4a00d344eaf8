//! YAML.

use foreplan_syntax::Name;
use rustc_hash::FxHashMap;
use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::scanner::TScalarStyle;

use super::{Invocation, Signature, define};
use crate::error::Result;
use crate::{AtPlan, Kind, Number, Type, Value, limits};

/// Past this column Terraform folds a string at a space.
const LINE_WIDTH: usize = 80;
/// A longer key is written in another form.
const LONGEST_KEY: usize = 120;

pub(super) fn functions() -> Vec<Signature> {
    vec![
        define("yamldecode(text: string) any", "Parses a YAML document into a value.", yamldecode),
        define("yamlencode(value: any +NULL +UNTYPED) string", "A value as a YAML document.", |call, it| {
            let mut text = String::new();
            let ending = if it[0].has_shape() || it[0].as_str().is_some() { "\n" } else { "\n...\n" };
            write(&it[0], 0, &mut text).map_or_else(|| call.unmodelled(), |()| Ok(Value::string(text + ending)))
        })
        .nullable(),
    ]
}

/// The two parsers do not reject quite the same documents, so one that fails here is opaque.
fn yamldecode(call: &Invocation, arguments: &[Value]) -> Result<Value> {
    let text = arguments[0].text();
    let read = || YamlReader { parser: Parser::new_from_str(text), anchors: FxHashMap::default(), call }.document();
    call.context.memoised(|memo| &memo.yaml, text, read).map_or_else(|| call.unmodelled(), Ok)
}

struct YamlReader<'a> {
    parser: Parser<std::str::Chars<'a>>,
    anchors: FxHashMap<usize, Value>,
    call: &'a Invocation<'a>,
}

impl YamlReader<'_> {
    fn next(&mut self) -> Option<Event> {
        self.parser.next_token().ok().filter(|_| self.call.context.spend(1)).map(|(event, _)| event)
    }

    fn document(&mut self) -> Option<Value> {
        let (Event::StreamStart, Event::DocumentStart, first) = (self.next()?, self.next()?, self.next()?) else {
            return None;
        };
        let value = self.node(first, 0)?;
        matches!((self.next()?, self.next()?), (Event::DocumentEnd, Event::StreamEnd)).then_some(value)
    }

    fn node(&mut self, event: Event, depth: usize) -> Option<Value> {
        let (value, anchor) = match event {
            _ if depth > limits::VALUE_DEPTH => return None,
            Event::Alias(anchor) => return self.anchors.get(&anchor).cloned(),
            Event::Scalar(text, TScalarStyle::Plain, anchor, None) => (plain_scalar(&text), anchor),
            Event::Scalar(text, _, anchor, None) => (Value::string(text), anchor),
            Event::SequenceStart(anchor, None) => {
                let mut items = Vec::new();
                while let Some(event) = Some(self.next()?).filter(|event| *event != Event::SequenceEnd) {
                    items.push(self.node(event, depth + 1)?);
                }
                (Value::tuple(items), anchor)
            }
            Event::MappingStart(anchor, None) => (self.mapping(depth + 1)?, anchor),
            _ => return None,
        };
        self.anchors.insert(anchor, value.clone());
        Some(value)
    }

    fn mapping(&mut self, depth: usize) -> Option<Value> {
        let mut entries: Vec<(Name, Value)> = Vec::new();
        while let Some(event) = Some(self.next()?).filter(|event| *event != Event::MappingEnd) {
            let merges = matches!(&event, Event::Scalar(text, TScalarStyle::Plain, ..) if text == "<<");
            let key = self.node(event, depth)?;
            let value = self.next().and_then(|event| self.node(event, depth))?;
            if merges {
                self.call.context.spend(value.member_count()?);
                entries.extend(value.entries()?);
            } else {
                entries.push((self.call.convert(&key, &Type::String).ok()?.as_str()?.clone(), value));
            }
        }
        Some(Value::object(entries))
    }
}

/// Of what could be a number or a date, only decimal numbers are modelled.
fn plain_scalar(text: &str) -> Value {
    let matches = |pattern: &str| super::patterns::compiled(pattern).is_some_and(|it| it.is_match(text));
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::null(Type::Dynamic),
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => Value::bool(true),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => Value::bool(false),
        _ if !text.starts_with(|first: char| first.is_ascii_digit() || "+-.".contains(first)) => Value::string(text),
        _ if matches(r"^-?(0|[1-9]\d*)(\.\d+)?$") => Value::computed_number(Number::parse(text).ok()),
        _ if matches(
            r"(?i)^[-+]?(0[xob][\da-f_]*|[\d_]*\.?[\d_]*(e[-+]?\d+)?|\.inf|\.nan|\d{4}-\d\d?-\d\d?([t ].*)?)$",
        ) =>
        {
            Value::opaque(Type::Dynamic, AtPlan::Known)
        }
        _ => Value::string(text),
    }
}

/// Writes from the current column. None for a string that Terraform would fold, escape or write as a block.
fn write(value: &Value, indent: usize, text: &mut String) -> Option<()> {
    let new_line =
        |text: &mut String, indent: usize| text.extend(std::iter::once('\n').chain(std::iter::repeat_n(' ', indent)));
    match &value.kind {
        Kind::Sequence(sequence) if !sequence.items.is_empty() => {
            for (index, item) in sequence.items.iter().enumerate() {
                if index > 0 {
                    new_line(text, indent);
                }
                text.push_str("- ");
                write(item, indent + 2, text)?;
            }
        }
        Kind::Mapping(mapping) if !mapping.entries.is_empty() => {
            for (index, (key, member)) in mapping.entries.iter().enumerate() {
                if index > 0 {
                    new_line(text, indent);
                }
                write_string(Some(key).filter(|key| key.len() <= LONGEST_KEY)?, text)?;
                text.push(':');
                let inner = indent + if member.as_mapping().is_some() { 2 } else { 0 };
                if member.member_count().is_some_and(|count| count > 0) {
                    new_line(text, inner)
                } else {
                    text.push(' ')
                }
                write(member, inner, text)?;
            }
        }
        Kind::String(string) => write_string(string, text)?,
        _ => text.push_str(&super::json::to_json(value)),
    }
    Some(())
}

fn write_string(string: &str, text: &mut String) -> Option<()> {
    text.push_str(&serde_json::to_string(string).ok()?);
    let line = text.len() - text.rfind('\n').map_or(0, |end| end + 1);
    let is_plain = string.chars().all(|it| matches!(it, ' '..='~' | '\u{a1}'..='\u{2027}'));
    (is_plain && (line <= LINE_WIDTH || !string.contains(' '))).then_some(())
}
