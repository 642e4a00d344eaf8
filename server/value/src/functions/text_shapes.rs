//! What is known about the text that a function returns when its result is opaque or unknown.

use super::{Invocation, format, json, patterns, strings, time};
use crate::{Characters, Gap, Kind, Recipe, TextShape, Value};

const HEXADECIMAL: &str = "0-9a-f";
/// A longer replacement is not worth copying for each character that it replaces.
const MAX_REPLACEMENT_BYTES: usize = 16;
const MAX_JSON_NODES: usize = 2000;

/// None for a function that is not listed here, and for arguments that leave too much open.
pub(super) fn of_result(call: &Invocation, arguments: &[Value]) -> Option<TextShape> {
    let text = || arguments.first()?.text_shape();
    let constant = |index: usize| Some(arguments.get(index)?.as_str()?.as_str());
    let hash = |length: usize| TextShape::from(Gap::exactly(length, HEXADECIMAL));
    Some(match call.function.name {
        "format" => format::text_shape(call, constant(0)?, arguments.get(1..)?)?,
        "join" => join(arguments)?,
        "jsonencode" => {
            Recipe::from_holes(&json::to_json(&with_holes(arguments.first().filter(|it| it.size() <= MAX_JSON_NODES)?)))
                .into()
        }
        "tostring" => text()?.clone(),
        "lower" => text()?.map_characters(strings::lower),
        "upper" => text()?.map_characters(strings::upper),
        "title" => Gap { characters: Characters::ANY, ..text()?.as_gap() }.into(),
        "replace" => replace(text()?, constant(1)?, constant(2)?)?,
        "substr" => substr(text()?, arguments.get(1)?.as_i64()?, arguments.get(2)?.as_i64()?)?,
        "chomp" => text()?.reversed().trim_start(&|it| matches!(it, '\r' | '\n'), true).reversed(),
        "trimspace" => trim(text()?, &char::is_whitespace),
        "trim" => {
            let characters = constant(1)?;
            trim(text()?, &|it| characters.contains(it))
        }
        "trimprefix" => text()?.trim_prefix(constant(1)?),
        "trimsuffix" => text()?.reversed().trim_prefix(&constant(1)?.chars().rev().collect::<String>()).reversed(),
        "md5" | "filemd5" => hash(32),
        "sha1" | "filesha1" => hash(40),
        "sha256" | "filesha256" => hash(64),
        "sha512" | "filesha512" => hash(128),
        "base64sha256" | "filebase64sha256" => base64(43, "="),
        "base64sha512" | "filebase64sha512" => base64(86, "=="),
        "uuid" | "uuidv5" => groups(HEXADECIMAL, &[(8, "-"), (4, "-"), (4, "-"), (4, "-"), (12, "")]),
        "timestamp" => groups("0-9", &[(4, "-"), (2, "-"), (2, "T"), (2, ":"), (2, ":"), (2, "Z")]),
        "formatdate" => time::text_shape(constant(0)?)?,
        _ => return None,
    })
}

/// A constant in which each part that is not known is a string with holes. A hole may stand for the quotes too.
fn with_holes(value: &Value) -> Value {
    match &value.kind {
        _ if value.is_constant() => value.clone(),
        Kind::Sequence(sequence) => Value::tuple(sequence.items().iter().map(with_holes).collect()),
        Kind::Mapping(mapping) => {
            Value::object(mapping.entries().iter().map(|(key, it)| (key.clone(), with_holes(it))).collect())
        }
        _ => Value::string(value.text_with_holes()),
    }
}

/// Runs of characters of fixed lengths, each followed by a literal.
fn groups(ranges: &str, groups: &[(usize, &str)]) -> TextShape {
    let mut shape = TextShape::default();
    for (length, after) in groups {
        shape.push_gap(Gap::exactly(*length, ranges));
        shape.push_str(after);
    }
    shape
}

fn base64(length: usize, padding: &str) -> TextShape {
    groups("A-Za-z0-9+/", &[(length, padding)])
}

fn join(arguments: &[Value]) -> Option<TextShape> {
    let (separator, lists) = arguments.split_first()?;
    let lists = lists.iter().map(Value::as_sequence).collect::<Option<Vec<_>>>()?;
    Some(TextShape::joined(lists.iter().flat_map(|list| list.items()), Some(separator)))
}

/// Handles only a search for single characters, because a longer match may start in one part and end in another.
fn replace(text: &TextShape, search: &str, replacement: &str) -> Option<TextShape> {
    let replaced: Characters = match patterns::between_slashes(search) {
        _ if replacement.len() > MAX_REPLACEMENT_BYTES => return None,
        None if search.chars().count() == 1 => search.chars().collect(),
        Some(pattern) if !replacement.contains('$') => {
            // Removing a run of characters is the same as removing each of them.
            let class = pattern.strip_suffix('+').filter(|_| replacement.is_empty()).unwrap_or(pattern);
            patterns::compiled(r"^(\[\^?[^\[\]^][^\[\]]*\]|\\[dDsSwW.]|[-_ /:])$")?.find(class)?;
            let regex = patterns::compiled(class)?;
            Characters::ANY.ascii_members().filter(|it| regex.is_match(it.encode_utf8(&mut [0; 4]))).collect()
        }
        _ => return None,
    };
    Some(text.replace_characters(replaced, replacement))
}

fn substr(text: &TextShape, offset: i64, length: i64) -> Option<TextShape> {
    let distance = usize::try_from(offset.unsigned_abs()).ok()?;
    let rest = if offset < 0 { text.reversed().take(distance).reversed() } else { text.skip(distance) };
    Some(strings::substr_limit(offset, length).map_or_else(|| rest.clone(), |count| rest.take(count)))
}

fn trim(text: &TextShape, is_trimmed: &dyn Fn(char) -> bool) -> TextShape {
    text.trim_start(is_trimmed, true).reversed().trim_start(is_trimmed, true).reversed()
}
