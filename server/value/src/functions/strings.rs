//! Functions over strings.

use unicode_segmentation::UnicodeSegmentation;

use super::{Invocation, Signature, define};
use crate::error::{Result, fail};
use crate::{Value, limits};

pub(super) fn functions() -> Vec<Signature> {
    vec![
        define("chomp(text: string) string", "A string without the line breaks at its end.", |_, it| {
            Ok(Value::string(it[0].text().trim_end_matches(['\r', '\n'])))
        }),
        define("endswith(text: string, suffix: string) bool", "Whether a string ends with another.", |_, it| {
            Ok(Value::bool(it[0].text().ends_with(it[1].text())))
        }),
        define("indent(spaces: number, text: string) string", "Indents every line but the first.", indent),
        define("join(separator: string, ...lists: list(string)) string", "Joins strings with a separator.", join),
        define("lower(text: string) string", "A string in lower case.", |_, it| {
            Ok(Value::string(it[0].text().chars().map(lower).collect::<String>()))
        }),
        define("split(separator: string, text: string) list(string)", "Splits a string at each separator.", split),
        define(
            "startswith(text: string +UNKNOWN +OPAQUE, prefix: string) bool",
            "Whether a string starts with another.",
            startswith,
        ),
        define("strcontains(text: string, part: string) bool", "Whether a string contains another.", |_, it| {
            Ok(Value::bool(it[0].text().contains(it[1].text())))
        })
        .since(Some(5), Some(0))
        .nullable(),
        define("strrev(text: string) string", "A string with its characters in the opposite order.", |_, it| {
            Ok(Value::string(it[0].text().graphemes(true).rev().collect::<String>()))
        }),
        define("substr(text: string, offset: number, length: number) string", "Part of a string.", substr).settled_by(
            |it| {
                let takes_date =
                    it[1].as_i64() == Some(0) && it[2].as_i64().is_some_and(|length| (0..=11).contains(&length));
                takes_date && super::time::parse(it[0].text()).is_ok()
            },
        ),
        define("title(text: string) string", "A string with the first letter of each word in upper case.", title),
        define(
            "trim(text: string, characters: string) string",
            "Removes the given characters from both ends.",
            |call, it| {
                if !call.context.spend(it[0].text().len().saturating_mul(it[1].text().len()) / 1024) {
                    return call.too_large();
                }
                Ok(Value::string(it[0].text().trim_matches(|character| it[1].text().contains(character))))
            },
        ),
        define("trimprefix(text: string, prefix: string) string", "A string without a prefix.", |_, it| {
            Ok(Value::string(it[0].text().strip_prefix(it[1].text()).unwrap_or(it[0].text())))
        }),
        define("trimspace(text: string) string", "Removes white space from both ends.", |_, it| {
            Ok(Value::string(it[0].text().trim()))
        }),
        define("trimsuffix(text: string, suffix: string) string", "A string without a suffix.", |_, it| {
            Ok(Value::string(it[0].text().strip_suffix(it[1].text()).unwrap_or(it[0].text())))
        }),
        define("upper(text: string) string", "A string in upper case.", |_, it| {
            Ok(Value::string(it[0].text().chars().map(upper).collect::<String>()))
        }),
    ]
}

pub(super) fn lower(character: char) -> char {
    character.to_lowercase().next().unwrap_or(character)
}

/// Terraform leaves alone a letter whose capital is several letters.
pub(super) fn upper(character: char) -> char {
    let mut capital = character.to_uppercase();
    if capital.len() == 1 { capital.next().unwrap_or(character) } else { character }
}

fn title(_: &Invocation, arguments: &[Value]) -> Result<Value> {
    let separates =
        |it: char| if it.is_ascii() { !it.is_ascii_alphanumeric() && it != '_' } else { it.is_whitespace() };
    let text = arguments[0].text();
    let titled = " "
        .chars()
        .chain(text.chars())
        .zip(text.chars())
        .map(|(before, it)| if separates(before) { upper(it) } else { it });
    Ok(Value::string(titled.collect::<String>()))
}

fn indent(call: &Invocation, arguments: &[Value]) -> Result<Value> {
    let Ok(spaces) = usize::try_from(arguments[0].whole()?) else { return fail("the number of spaces is negative") };
    if spaces > limits::TEXT_BYTES {
        return call.too_large();
    }
    call.context.spend(spaces / 64);
    replace_plain(call, arguments[1].text(), "\n", &format!("\n{}", " ".repeat(spaces)))
}

pub(super) fn replace_plain(call: &Invocation, text: &str, part: &str, replacement: &str) -> Result<Value> {
    if text.matches(part).count().saturating_mul(replacement.len()) > limits::TEXT_BYTES {
        return call.too_large();
    }
    Ok(Value::string(text.replace(part, replacement)))
}

fn join(call: &Invocation, arguments: &[Value]) -> Result<Value> {
    if arguments.len() < 2 {
        return fail("at least one list is required");
    }
    let mut parts: Vec<&str> = Vec::new();
    for list in &arguments[1..] {
        parts.extend(list.texts()?.into_iter().map(|text| text.as_str()));
    }
    let separator = arguments[0].text();
    if parts.iter().map(|part| part.len() + separator.len()).sum::<usize>() > limits::TEXT_BYTES {
        return call.too_large();
    }
    Ok(Value::string(parts.join(separator)))
}

fn split(_: &Invocation, arguments: &[Value]) -> Result<Value> {
    let (separator, text) = (arguments[0].text(), arguments[1].text());
    Ok(Value::strings(text.split(separator).filter(|part| !separator.is_empty() || !part.is_empty())))
}

fn startswith(call: &Invocation, arguments: &[Value]) -> Result<Value> {
    let (text, prefix) = (&arguments[0], arguments[1].text());
    match text.as_unknown() {
        _ if text.is_opaque() => Ok(call.opaque(arguments)),
        None => Ok(Value::bool(text.text().starts_with(prefix))),
        Some(unknown) if call.context.dialect.refines() && unknown.prefix.len() >= prefix.len() => {
            Ok(Value::bool(unknown.prefix.starts_with(prefix)))
        }
        Some(unknown) if unknown.vague => Ok(call.opaque(arguments)),
        Some(_) => call.unknown(arguments),
    }
}

fn substr(_: &Invocation, arguments: &[Value]) -> Result<Value> {
    let (text, offset, length) = (arguments[0].text(), arguments[1].whole()?, arguments[2].whole()?);
    let start = if offset < 0 { offset.saturating_add(super::search::characters(text) as i64).max(0) } else { offset };
    let most = substr_limit(offset, length).unwrap_or(usize::MAX);
    Ok(Value::string(text.graphemes(true).skip(start as usize).take(most).collect::<String>()))
}

/// How many characters `substr` takes, or None for all. From a negative offset, a length of zero also takes all.
pub(super) fn substr_limit(offset: i64, length: i64) -> Option<usize> {
    usize::try_from(length).ok().filter(|length| *length > 0 || offset >= 0)
}
