//! What providers mean by the names of their attributes, as `conventions.toml` has it.

use std::sync::LazyLock;

use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Conventions {
    identifiers: Vec<String>,
    identifier_endings: Vec<String>,
    assigned_identifiers: Vec<String>,
    late_endings: Vec<String>,
    early_endings: Vec<String>,
    moving_words: Vec<String>,
    tags: Vec<String>,
    triggers: Vec<String>,
    write_only_ending: String,
    timeouts: String,
    stored_bytes: Vec<String>,
    encryption_words: Vec<String>,
    newer_built_in_names: Vec<String>,
}

static CONVENTIONS: LazyLock<Conventions> =
    LazyLock::new(|| toml::from_str(include_str!("../conventions.toml")).expect("every update plan parses this file"));

/// Whether everything that exists has a value for this attribute.
pub fn is_identifier(attribute: &str) -> bool {
    is_among(attribute, &CONVENTIONS.identifiers)
}

/// Whether the built-in provider has this argument or block, though its bundled schema does not.
pub fn is_newer_built_in(name: &str) -> bool {
    is_among(name, &CONVENTIONS.newer_built_in_names)
}

/// Whether the attribute names something, its own object or another.
pub fn ends_like_identifier(attribute: &str) -> bool {
    ends_in(attribute, &CONVENTIONS.identifier_endings)
}

/// Whether the service makes this attribute up when it creates the resource.
pub fn is_assigned_identifier(attribute: &str) -> bool {
    is_among(attribute, &CONVENTIONS.assigned_identifiers)
}

/// Whether the argument holds the identifiers of other resources, as `subnet_ids` does.
pub fn refers_to_resources(argument: &str) -> bool {
    argument.rsplit_once('_').is_some_and(|(_, last)| is_assigned_identifier(last.strip_suffix('s').unwrap_or(last)))
}

/// Whether an input or an argument of this name is mostly filled with what a resource has only once it exists.
pub fn comes_from_resource(name: &str) -> bool {
    has_ending(name, &CONVENTIONS.late_endings)
}

/// Whether people write an identifier of this name out, or look it up, as they do an account's.
pub fn is_known_early(name: &str) -> bool {
    has_ending(name, &CONVENTIONS.early_endings)
}

/// Whether an attribute that an update turns unknown is taken to come out as it was.
pub fn outlasts_updates(attribute: &str) -> bool {
    ends_in(attribute, &CONVENTIONS.assigned_identifiers) && !holds_any(attribute, &CONVENTIONS.moving_words)
}

/// The likeliest first.
pub fn names_for_tags() -> impl Iterator<Item = &'static str> {
    CONVENTIONS.tags.iter().map(String::as_str)
}

pub fn is_trigger(argument: &str) -> bool {
    is_among(argument, &CONVENTIONS.triggers)
}

pub fn is_write_only(argument: &str) -> bool {
    argument.rsplit_once('_').is_some_and(|(_, last)| last == CONVENTIONS.write_only_ending)
}

pub fn is_timeouts(block: &str) -> bool {
    block == CONVENTIONS.timeouts
}

/// Whether the argument's digest is the one that the service computes for an object that is not encrypted.
pub fn holds_stored_bytes(argument: &str) -> bool {
    is_among(argument, &CONVENTIONS.stored_bytes)
}

pub fn tells_of_encryption(argument: &str) -> bool {
    holds_any(argument, &CONVENTIONS.encryption_words)
}

fn is_among(name: &str, names: &[String]) -> bool {
    names.iter().any(|other| other == name)
}

fn holds_any(name: &str, words: &[String]) -> bool {
    words.iter().any(|word| name.contains(word))
}

/// In the singular or the plural.
fn has_ending(name: &str, endings: &[String]) -> bool {
    let starts = |ending: &String| [name, name.strip_suffix('s').unwrap_or(name)].map(|it| it.strip_suffix(ending));
    endings.iter().flat_map(starts).flatten().any(|start| start.is_empty() || start.ends_with('_'))
}

fn ends_in(attribute: &str, words: &[String]) -> bool {
    attribute.rsplit('_').next().is_some_and(|last| words.iter().any(|word| word == last))
}
