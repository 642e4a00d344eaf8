//! The provider facts that `foreplan diff` needs, read from `changes.toml`.

use std::sync::LazyLock;

use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Facts {
    holds_data: Vec<String>,
    places: Vec<String>,
    accounts: Vec<String>,
    state_settings: Vec<String>,
    own_ids: Vec<String>,
    repeating_ids: Vec<String>,
    documents: Vec<Documents>,
    defaults: Vec<Defaults>,
    switches: Vec<Switch>,
    moves: Vec<Move>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Documents {
    kind: Document,
    prefix: String,
    arguments: Vec<String>,
}

/// How a provider compares the text of a JSON argument.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Document {
    /// It ignores white space and the order of keys.
    Json,
    /// It also ignores the order of lists, and takes one value for a list of that value.
    Policy,
}

/// Tags or labels that a provider block gives to every resource.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Defaults {
    /// A path with dots.
    pub setting: String,
    pub own: String,
    pub merged: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Switch {
    resource: String,
    arguments: Vec<String>,
    flag: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Move {
    from: String,
    to: String,
    renames: [String; 2],
}

static FACTS: LazyLock<Facts> =
    LazyLock::new(|| toml::from_str(include_str!("../changes.toml")).expect("every comparison parses this file"));

pub fn holds_data(resource_type: &str) -> bool {
    FACTS.holds_data.iter().any(|it| it == resource_type)
}

/// The arguments of a provider block that determine where its resources are, such as the region.
pub fn places() -> impl Iterator<Item = &'static str> {
    FACTS.places.iter().map(String::as_str)
}

/// The arguments and blocks of a provider block that select an account.
pub fn accounts() -> impl Iterator<Item = &'static str> {
    FACTS.accounts.iter().map(String::as_str)
}

/// Whether a setting of a backend says which state a root uses.
pub fn selects_state(setting: &str) -> bool {
    FACTS.state_settings.iter().any(|it| it == setting)
}

pub fn defaults() -> &'static [Defaults] {
    &FACTS.defaults
}

/// Whether an argument or a nested block of a provider affects the plan of its resources.
pub fn is_provider_setting(name: &str) -> bool {
    places().chain(accounts()).any(|place| place == name)
        || defaults().iter().any(|it| it.setting.split('.').next() == Some(name))
}

pub fn is_own_id(attribute: &str) -> bool {
    FACTS.own_ids.iter().any(|it| it == attribute)
}

/// Whether no two objects of a type have the same value for an attribute.
pub fn is_unique_per_object(resource_type: &str, attribute: &str) -> bool {
    is_own_id(attribute) && !FACTS.repeating_ids.iter().any(|prefix| resource_type.starts_with(prefix))
}

pub fn document_in(resource_type: &str, argument: &str) -> Option<Document> {
    let is_it =
        |it: &&Documents| resource_type.starts_with(&it.prefix) && it.arguments.iter().any(|name| name == argument);
    FACTS.documents.iter().find(is_it).map(|it| it.kind)
}

/// The flag that decides whether a change of an argument replaces the resource.
pub fn switch_for(resource_type: &str, argument: &str) -> Option<&'static str> {
    let is_it = |it: &&Switch| it.resource == resource_type && it.arguments.iter().any(|name| name == argument);
    FACTS.switches.iter().find(is_it).map(|it| it.flag.as_str())
}

/// For a move between two resource types, the old and the new name of the argument that is renamed.
pub fn renamed_by_move(from: &str, to: &str) -> Option<[&'static str; 2]> {
    FACTS.moves.iter().find(|it| it.from == from && it.to == to).map(|it| it.renames.each_ref().map(String::as_str))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_type_that_holds_data_is_in_a_schema() {
        let is_known =
            |name: &&String| crate::bundled().iter().any(|it| it.resource(crate::Mode::Managed, name).is_some());
        assert_eq!(FACTS.holds_data.iter().find(|name| !is_known(name)), None);
    }
}
