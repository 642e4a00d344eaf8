//! What providers mean by the names of their attributes, as `conventions.toml` has it.

use std::sync::LazyLock;

use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Conventions {
    identifiers: Vec<String>,
    identifier_endings: Vec<String>,
}

static CONVENTIONS: LazyLock<Conventions> =
    LazyLock::new(|| toml::from_str(include_str!("../conventions.toml")).expect("every update plan parses this file"));

/// Whether everything that exists has a value for this attribute.
pub fn is_identifier(attribute: &str) -> bool {
    CONVENTIONS.identifiers.iter().any(|name| name == attribute)
}

/// Whether the attribute names something, its own object or another.
pub fn ends_like_identifier(attribute: &str) -> bool {
    ends_in(attribute, &CONVENTIONS.identifier_endings)
}

fn ends_in(attribute: &str, words: &[String]) -> bool {
    attribute.rsplit('_').next().is_some_and(|last| words.iter().any(|word| word == last))
}
