//! Recognizes secrets by their name or their content, where nothing declares them.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use foreplan_schemas::conventions::{is_public_name, is_secret_name};
use foreplan_syntax::{Access, Attribute, Block, Expr, ExprKind, Name, Span};
use foreplan_value::Value;
use rustc_hash::FxHashSet;

use super::mark_at;
use crate::source::PlacesWithSecrets;
use crate::{Source, without_secrets};

/// The two halves of a setting such as `{ name = "DB_PASSWORD", value = "..." }`.
const PAIR_NAMES: [&str; 2] = ["name", "key"];
const PAIR_VALUE: &str = "value";
const LONGEST_NAME: usize = 64;

/// Something in a file that looks like a secret.
pub(super) enum Evidence<'a> {
    /// An expression whose whole value is secret.
    Value(&'a Expr),
    /// A string with a secret in it, and where that is in the file.
    Inside(&'a Expr, Span),
}

/// What the structure of a block says about a part of it.
enum BlockPart<'a> {
    Secret(&'a Expr),
    ToSearch(&'a Attribute),
}

type Visitor<'a, 'v> = &'v mut dyn FnMut(Evidence<'a>);

/// Marks the parts of a value that look like secrets. This covers data that is not written in an expression, such as
/// a decoded file.
pub fn mark_evident_secrets(value: &Value) -> Value {
    if let Some(text) = value.as_str() {
        return if secrets_in(text).next().is_some() { value.marked_secret() } else { value.clone() };
    }
    let names_secret = |key: &&str| value.get(key).is_some_and(|it| it.as_str().is_some_and(|it| is_secret_name(it)));
    value.map_members(|key, member| match key {
        Some(key) if is_secret_name(key) || key == PAIR_VALUE && PAIR_NAMES.iter().any(names_secret) => {
            mark_at(member, &[])
        }
        _ => mark_evident_secrets(member),
    })
}

/// Visits the evidence in a file, with the top-level block that holds it.
pub(super) fn search<'a>(source: &'a Arc<Source>, visit: &mut dyn FnMut(Option<&'a Block>, Evidence<'a>)) {
    let body = &source.tree.body;
    // Few places have any, and many roots can share a file, so the file remembers where to search.
    let places = source.places_with_secrets.get_or_init(|| PlacesWithSecrets::of(source));
    for block in places.blocks.iter().map(|index| &body.blocks[*index]) {
        in_block(block, &mut |part| match part {
            BlockPart::Secret(value) => visit(Some(block), Evidence::Value(value)),
            BlockPart::ToSearch(attribute) if places.attributes.contains(&attribute.id) => {
                in_attribute(source, attribute, &mut |evidence| visit(Some(block), evidence));
            }
            BlockPart::ToSearch(_) => {}
        });
    }
    body.attributes.iter().for_each(|it| in_attribute(source, it, &mut |evidence| visit(None, evidence)));
}

impl PlacesWithSecrets {
    fn of(source: &Source) -> PlacesWithSecrets {
        let (mut blocks, mut attributes) = (BTreeSet::new(), FxHashSet::default());
        for (index, block) in source.tree.body.blocks.iter().enumerate() {
            in_block(block, &mut |part| match part {
                BlockPart::Secret(_) => _ = blocks.insert(index),
                BlockPart::ToSearch(attribute) => in_attribute(source, attribute, &mut |_| {
                    blocks.insert(index);
                    attributes.insert(attribute.id);
                }),
            });
        }
        PlacesWithSecrets { blocks, attributes }
    }
}

fn in_block<'a>(block: &'a Block, visit: &mut dyn FnMut(BlockPart<'a>)) {
    let attributes = &block.body.attributes;
    if let Some(value) = secret_of_pair(attributes.iter().map(|it| (&it.name.text, &it.value))) {
        visit(BlockPart::Secret(value));
    }
    let holds_secrets = is_secret_name(&block.kind.text);
    for attribute in attributes {
        if holds_secrets && !is_public_name(&attribute.name.text) {
            visit(BlockPart::Secret(&attribute.value));
        }
        match (attribute.name.text.as_str(), attribute.value.as_str()) {
            ("description" | "error_message", Some(_)) | ("sensitive", _) => {}
            ("source", Some(address)) if address.contains(['@', '?']) && without_secrets(address) != *address => {
                visit(BlockPart::Secret(&attribute.value));
            }
            _ => visit(BlockPart::ToSearch(attribute)),
        }
    }
    block.body.blocks.iter().for_each(|inner| in_block(inner, visit));
}

fn in_attribute<'a>(source: &Source, attribute: &'a Attribute, visit: Visitor<'a, '_>) {
    if is_secret_name(&attribute.name.text) {
        visit(Evidence::Value(&attribute.value));
    }
    attribute.value.walk(&mut |expr| match &expr.kind {
        ExprKind::Object(items) => {
            let entries = items.iter().filter_map(|item| Some((item.key.as_str()?, &item.value)));
            secret_of_pair(entries.clone()).into_iter().for_each(|value| visit(Evidence::Value(value)));
            entries.filter(|(key, _)| is_secret_name(key)).for_each(|(_, value)| visit(Evidence::Value(value)));
        }
        // The variables and outputs with such a name are found through their declarations.
        ExprKind::Traversal(traversal)
            if matches!(&*traversal.accesses, [_, .., Access::Attribute(last)] if is_secret_name(&last.text)) =>
        {
            visit(Evidence::Value(expr));
        }
        ExprKind::Call(call) if call.function_name() == "sensitive" => {
            call.arguments.iter().for_each(|argument| visit(Evidence::Value(argument)));
        }
        ExprKind::Call(call)
            if let ("get_env" | "lookup", [.., key, default]) = (call.name.text.as_str(), &*call.arguments)
                && key.as_str().is_some_and(|key| is_secret_name(key)) =>
        {
            visit(Evidence::Value(default));
        }
        ExprKind::String(_) | ExprKind::Template(_) => {
            let start = expr.span.start as usize;
            for range in secrets_in(source.slice(expr.span)) {
                visit(Evidence::Inside(expr, Span::new(start + range.start, start + range.end)));
            }
        }
        _ => {}
    });
}

fn secret_of_pair<'a>(mut entries: impl Iterator<Item = (&'a Name, &'a Expr)> + Clone) -> Option<&'a Expr> {
    let (_, value) = entries.clone().find(|(key, _)| *key == PAIR_VALUE)?;
    entries
        .any(|(key, it)| PAIR_NAMES.contains(&key.as_str()) && it.as_str().is_some_and(|it| is_secret_name(it)))
        .then_some(value)
}

/// Finds a private key, the password of a URL, and assignments such as `password: ...` in a script or a document.
pub(super) fn secrets_in(text: &str) -> impl Iterator<Item = Range<usize>> {
    // A match covers the rest of its line, and continuing after it keeps the search linear.
    let mut end_of_last = 0;
    let separators = text.bytes().enumerate().filter(|(_, byte)| matches!(byte, b'=' | b':' | b'-'));
    separators.filter_map(move |(at, separator)| {
        let rest = text.get(at + 1..).filter(|_| at >= end_of_last)?;
        let found = match separator {
            b'-' => (rest.starts_with("----") && text[..at].ends_with("PRIVATE KEY")).then_some(at..text.len())?,
            b':' if rest.starts_with("//") => {
                password_in_url(&rest[2..]).map(|it| at + 3 + it.start..at + 3 + it.end)?
            }
            _ => assigned_secret(text, at)?,
        };
        end_of_last = found.end;
        Some(found)
    })
}

/// `address` starts after the scheme.
fn password_in_url(address: &str) -> Option<Range<usize>> {
    let authority = address.split(|it: char| it == '/' || it.is_whitespace()).next()?;
    let (user, password) = authority.rsplit_once('@')?.0.split_once(':')?;
    (!password.is_empty()).then(|| user.len() + 1..user.len() + 1 + password.len())
}

/// The rest of the line after the `=` or `:` at an offset, if the word before it names a secret.
fn assigned_secret(text: &str, at: usize) -> Option<Range<usize>> {
    let (before, rest) = (&text[..at], &text[at + 1..]);
    // Without a space or a quote, a colon separates the parts of an identifier such as an ARN.
    if text.as_bytes()[at] == b':' && !rest.starts_with([' ', '"', '\\']) && !before.ends_with('"') {
        return None;
    }
    let before = before.trim_end_matches([' ', '"', '\'', '\\']);
    let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
    let length = before.bytes().rev().take(LONGEST_NAME).take_while(is_in_name).count();
    if !is_secret_name(&before[before.len() - length..]) {
        return None;
    }
    let value = rest.lines().next()?.trim_start();
    let start = at + 1 + rest.len() - rest.trim_start_matches([' ', '\t']).len();
    value.contains(char::is_alphanumeric).then(|| start..(start + value.len()).min(text.len()))
}
