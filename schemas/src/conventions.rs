//! What attribute names usually mean in providers, read from `conventions.toml`.

use std::borrow::Cow;
use std::collections::BTreeSet;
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
    stable_providers: Vec<String>,
    common_arguments: Vec<String>,
    secret_endings: BTreeSet<String>,
    secret_qualifiers: BTreeSet<String>,
    public_endings: BTreeSet<String>,
    independent_data_sources: Vec<String>,
}

static CONVENTIONS: LazyLock<Conventions> =
    LazyLock::new(|| toml::from_str(include_str!("../conventions.toml")).expect("every update plan parses this file"));

/// Whether this attribute is never empty for an existing object.
pub fn is_identifier(attribute: &str) -> bool {
    is_among(attribute, &CONVENTIONS.identifiers)
}

/// Whether new releases of a provider rarely add a type, an argument or an attribute.
pub fn is_stable_provider(source: &str) -> bool {
    is_among(source, &CONVENTIONS.stable_providers)
}

/// Whether most resource types of a provider have an argument of this name.
pub fn is_common_argument(name: &str) -> bool {
    is_among(name, &CONVENTIONS.common_arguments)
}

/// Whether the built-in provider has this argument or block, though its bundled schema does not.
pub fn is_newer_built_in(name: &str) -> bool {
    is_among(name, &CONVENTIONS.newer_built_in_names)
}

/// Whether a type of data source gives the same result before and after any resource is created.
pub fn is_independent_of_resources(data_source: &str) -> bool {
    is_among(data_source, &CONVENTIONS.independent_data_sources)
}

/// Whether the attribute's name suggests that it identifies its own object or another one.
pub fn ends_like_identifier(attribute: &str) -> bool {
    ends_in(attribute, &CONVENTIONS.identifier_endings)
}

/// Whether the service generates this attribute when it creates the resource.
pub fn is_assigned_identifier(attribute: &str) -> bool {
    is_among(attribute, &CONVENTIONS.assigned_identifiers)
}

/// Whether the argument holds the identifiers of other resources, as `subnet_ids` does.
pub fn refers_to_resources(argument: &str) -> bool {
    argument.rsplit_once('_').is_some_and(|(_, last)| is_assigned_identifier(last.strip_suffix('s').unwrap_or(last)))
}

/// Whether an input or argument with this name usually gets a value that exists only after a resource is created.
pub fn comes_from_resource(name: &str) -> bool {
    has_ending(name, &CONVENTIONS.late_endings)
}

/// Whether an identifier with this name is usually a literal or comes from a data source, as an account ID does.
pub fn is_known_early(name: &str) -> bool {
    has_ending(name, &CONVENTIONS.early_endings)
}

/// Whether an attribute that becomes unknown in an update is assumed to keep its value after apply.
pub fn outlasts_updates(attribute: &str) -> bool {
    ends_in(attribute, &CONVENTIONS.assigned_identifiers) && !holds_any(attribute, &CONVENTIONS.moving_words)
}

/// The possible names of a resource's tags argument, the most likely first.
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

pub fn is_encryption_setting(argument: &str) -> bool {
    holds_any(argument, &CONVENTIONS.encryption_words)
}

/// Whether the name of an argument, a variable or a key says that its value is a secret, as `DB_PASSWORD` does.
pub fn is_secret_name(name: &str) -> bool {
    if !may_end_secret_name(name) {
        return false;
    }
    let name = snake_case(name);
    let mut rest = &*name;
    loop {
        rest = rest.trim_end_matches(|letter: char| letter == '_' || letter.is_ascii_digit());
        let (before, last) = rest.rsplit_once('_').unwrap_or(("", rest));
        let last_two = &rest[before.rfind('_').map_or(0, |at| at + 1)..];
        if CONVENTIONS.secret_endings.contains(last) || CONVENTIONS.secret_endings.contains(last_two) {
            return true;
        }
        if before.is_empty() || !CONVENTIONS.secret_qualifiers.contains(last) {
            return false;
        }
        rest = before;
    }
}

/// Every name in every file is tested, and its last two letters rule out most.
fn may_end_secret_name(name: &str) -> bool {
    static ENDS: LazyLock<[[bool; 128]; 128]> = LazyLock::new(|| {
        let mut ends = [[false; 128]; 128];
        for word in CONVENTIONS.secret_endings.iter().chain(&CONVENTIONS.secret_qualifiers) {
            if let [.., before, last] = format!("_{word}").as_bytes() {
                ends[usize::from(before % 128)][usize::from(last % 128)] = true;
            }
        }
        ends
    });
    match name.as_bytes() {
        [.., before @ b'a'..=b'z', last @ b'a'..=b'z'] => ENDS[usize::from(*before)][usize::from(*last)],
        _ => true,
    }
}

/// Whether the name says that its value describes or locates something, as `region` and `subnet_ids` do.
pub fn is_public_name(name: &str) -> bool {
    let name = snake_case(name);
    let last = name.rsplit('_').next().unwrap_or_default();
    [last, last.strip_suffix('s').unwrap_or(last)].iter().any(|word| CONVENTIONS.public_endings.contains(*word))
        && !name.split('_').any(|word| CONVENTIONS.secret_endings.contains(word))
}

/// Whether all members of a collection with this name are public, as those of `tags` are. Those of `environment` need
/// not be.
pub fn is_public_collection(name: &str) -> bool {
    name.ends_with('s') && is_public_name(name)
}

/// Turns `auth.rootPassword` into `auth_root_password`.
fn snake_case(name: &str) -> Cow<'_, str> {
    if name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_')) {
        return name.into();
    }
    let (mut converted, mut follows_lowercase) = (String::with_capacity(name.len() + 4), false);
    for letter in name.chars() {
        if follows_lowercase && letter.is_ascii_uppercase() {
            converted.push('_');
        }
        converted.push(if letter.is_alphanumeric() { letter.to_ascii_lowercase() } else { '_' });
        follows_lowercase = letter.is_ascii_lowercase();
    }
    converted.into()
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

#[cfg(test)]
mod tests {
    use super::{is_public_name, is_secret_name};

    #[test]
    fn a_secret_name_is_recognized_in_any_style() {
        for name in ["password", "DB_PASSWORD", "auth.rootPassword", "api-key", "private_key_pem", "token2", "pw_b64"] {
            assert!(is_secret_name(name) && !is_public_name(name), "{name}");
        }
        for name in ["", "key", "kms_key", "public_key", "secret_arn", "password_length", "http_tokens", "bypass"] {
            assert!(!is_secret_name(name), "{name}");
        }
    }

    #[test]
    fn a_public_name_mentions_no_secret() {
        assert!(["region", "subnet_ids", "clusterName"].into_iter().all(is_public_name));
        assert!(!["secret_id", "value", "url"].into_iter().any(is_public_name));
    }
}
