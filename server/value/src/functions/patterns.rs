//! Functions that take regular expressions.

use std::cell::RefCell;
use std::rc::Rc;

use foreplan_syntax::Name;
use regex_lite::{Captures, Regex};
use rustc_hash::FxHashMap;

use super::{Invocation, Signature, define};
use crate::error::{Result, fail};
use crate::{Type, Value, limits};

const CACHED_PATTERNS: usize = 512;

pub(super) fn functions() -> Vec<Signature> {
    vec![
        define(
            "regex(pattern: string, text: string) any",
            "The first match of a regular expression, or its groups.",
            regex,
        )
        .typed_by(match_type),
        define("regexall(pattern: string, text: string) list(any)", "Every match of a regular expression.", regexall)
            .typed_by(|call, arguments| match_type(call, arguments).map(Type::list)),
        define(
            "replace(text: string, search: string, replacement: string) string",
            "Replaces each occurrence of a string, or each match of a /regular expression/.",
            replace,
        ),
    ]
}

pub(super) fn compiled(pattern: &str) -> Option<Rc<Regex>> {
    compile(pattern).ok()
}

/// None for a pattern that does not compile here, and that Go's syntax may allow all the same.
fn checked(pattern: &str) -> Result<Option<Rc<Regex>>> {
    let is_invalid_in_go = |error: &regex_lite::Error| {
        let message = error.to_string();
        !pattern.contains("\\Q")
            && ["look-around", "without closing ')'", "without matching '('"].iter().any(|it| message.contains(it))
    };
    match compile(pattern) {
        Err(error) if is_invalid_in_go(&error) => fail("the pattern is not a valid regular expression"),
        result => Ok(result.ok()),
    }
}

type Compiled = std::result::Result<Rc<Regex>, regex_lite::Error>;

fn compile(pattern: &str) -> Compiled {
    thread_local!(static CACHE: RefCell<FxHashMap<Name, Compiled>> = RefCell::default());
    CACHE.with_borrow_mut(|cache| {
        if let Some(regex) = cache.get(pattern) {
            return regex.clone();
        } else if cache.len() >= CACHED_PATTERNS {
            cache.clear();
        }
        let regex = regex_lite::RegexBuilder::new(pattern).size_limit(1 << 18).build().map(Rc::new);
        cache.insert(pattern.into(), regex.clone());
        regex
    })
}

/// The pattern, if it is sure to match `text` as it does in Terraform and within the budget.
fn matcher(call: &Invocation, pattern: &str, text: &str) -> Option<Rc<Regex>> {
    let folds_unicode = pattern.contains("(?i") && !(text.is_ascii() && pattern.is_ascii());
    let is_affordable = call.context.spend(text.len().saturating_mul(pattern.len() + 8) / 16);
    compiled(pattern).filter(|_| is_affordable && !folds_unicode)
}

/// Each search may read to the end of the text, so many matches in a long text are quadratic.
fn all_matches<'t>(call: &Invocation, regex: &Regex, text: &'t str) -> Option<Vec<Captures<'t>>> {
    regex.captures_iter(text).map(|found| call.context.spend(1 + text.len() / 64).then_some(found)).collect()
}

fn match_type(call: &Invocation, arguments: &[Value]) -> Result<Type> {
    let Some(pattern) = arguments[0].as_str() else { return Ok(Type::Dynamic) };
    let Some(regex) = checked(pattern)? else {
        call.context.may_fail_if(true);
        return Ok(Type::Dynamic);
    };
    let names: Vec<(Name, Type)> = regex.capture_names().flatten().map(|name| (name.into(), Type::String)).collect();
    match (names.len(), regex.captures_len() - 1) {
        (_, 0) => Ok(Type::String),
        (0, groups) => Ok(Type::Tuple(vec![Type::String; groups].into())),
        (named, groups) if named == groups => Ok(Type::object(names)),
        _ => fail("the groups must be all named or all unnamed"),
    }
}

fn match_value(found: &Captures, ty: &Type) -> Value {
    let group =
        |group: Option<regex_lite::Match>| group.map_or(Value::null(Type::String), |it| Value::string(it.as_str()));
    match ty {
        Type::Tuple(_) => Value::tuple(found.iter().skip(1).map(group).collect()),
        Type::Object(names) => {
            Value::object(names.iter().map(|(name, _)| (name.clone(), group(found.name(name)))).collect())
        }
        _ => group(found.get(0)),
    }
}

fn regex(call: &Invocation, arguments: &[Value]) -> Result<Value> {
    let (ty, text) = (match_type(call, arguments)?, arguments[1].text());
    let Some(regex) = matcher(call, arguments[0].text(), text) else { return call.unmodelled() };
    regex.captures(text).map_or_else(|| fail("the pattern does not match"), |found| Ok(match_value(&found, &ty)))
}

fn regexall(call: &Invocation, arguments: &[Value]) -> Result<Value> {
    let (ty, text) = (match_type(call, arguments)?, arguments[1].text());
    let Some(found) = matcher(call, arguments[0].text(), text).and_then(|regex| all_matches(call, &regex, text)) else {
        return call.unmodelled();
    };
    let items = found.iter().map(|found| match_value(found, &ty)).collect();
    Ok(Value::list(ty, items))
}

/// The regular expression in the search string of `replace`, if it is one.
pub(super) fn between_slashes(search: &str) -> Option<&str> {
    search.strip_prefix('/')?.strip_suffix('/')
}

fn replace(call: &Invocation, arguments: &[Value]) -> Result<Value> {
    let (text, search, replacement) = (arguments[0].text(), arguments[1].text(), arguments[2].text());
    let Some(pattern) = between_slashes(search) else {
        return super::strings::replace_plain(call, text, search, replacement);
    };
    checked(pattern)?;
    let Some(matches) = matcher(call, pattern, text).and_then(|regex| all_matches(call, &regex, text)) else {
        return call.unmodelled();
    };
    let (mut replaced, mut end) = (String::new(), 0);
    let references = replacement.matches('$').count();
    for (found, whole) in matches.iter().filter_map(|found| Some((found, found.get(0)?))) {
        if replaced.len() + references.saturating_mul(whole.len()) > limits::TEXT_BYTES
            || !call.context.spend(references)
        {
            return call.too_large();
        }
        replaced.push_str(&text[end..whole.start()]);
        found.expand(replacement, &mut replaced);
        end = whole.end();
    }
    Ok(Value::string(replaced + &text[end..]))
}
