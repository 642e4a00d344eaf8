//! Values as a plan prints them.

use std::fmt::{self, Formatter};

use crate::{Kind, Marks, Value};

const OPAQUE: &str = "(cannot be determined)";

impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        write_value(self, 0, formatter)
    }
}

fn write_value(value: &Value, indent: usize, out: &mut Formatter<'_>) -> fmt::Result {
    match &value.kind {
        Kind::Unknown(_) => out.write_str("(known after apply)"),
        _ if value.is_hidden() => out.write_str("(sensitive value)"),
        Kind::Null(_) => out.write_str("null"),
        Kind::Bool(value) => write!(out, "{value}"),
        Kind::Number(number) => write!(out, "{number}"),
        Kind::String(text) => out.write_str(&quoted(text)),
        Kind::Sequence(_) | Kind::Mapping(_) => write_members(value, false, indent, out),
        Kind::Opaque(opaque) => match &opaque.seen {
            Some(seen) if seen.has_shape() && !(value.trail.has(Marks::SECRET) || seen.is_hidden()) => {
                write_members(seen, true, indent, out)
            }
            _ => out.write_str(OPAQUE),
        },
    }
}

fn write_members(collection: &Value, has_more: bool, indent: usize, out: &mut Formatter<'_>) -> fmt::Result {
    let (open, close) = if collection.as_mapping().is_some() { ('{', '}') } else { ('[', ']') };
    if collection.member_count() == Some(0) && !has_more {
        return write!(out, "{open}{close}");
    }
    let inner = indent + 2;
    writeln!(out, "{open}")?;
    if let Some(mapping) = collection.as_mapping() {
        let keys: Vec<String> = mapping.entries.iter().map(|(key, _)| key_text(key, mapping.is_map())).collect();
        let width = keys.iter().map(|key| key.chars().count()).max().unwrap_or(0).min(80);
        for (key, member) in keys.iter().zip(collection.children()) {
            write!(out, "{:inner$}{key:width$} = ", "")?;
            write_value(member, inner, out)?;
            writeln!(out)?;
        }
    } else {
        for member in collection.children() {
            write!(out, "{:inner$}", "")?;
            write_value(member, inner, out)?;
            writeln!(out, ",")?;
        }
    }
    if has_more {
        writeln!(out, "{:inner$}... {OPAQUE}", "")?;
    }
    write!(out, "{:indent$}{close}", "")
}

fn key_text(key: &str, is_map: bool) -> String {
    let is_plain = key.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && key.chars().all(|character| character.is_alphanumeric() || "_-".contains(character));
    if is_plain && !is_map { key.to_owned() } else { quoted(key) }
}

fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
