//! Computes the JSON of a data source that builds an IAM policy from its arguments.

mod document;
mod mistakes;

use std::collections::BTreeMap;

use foreplan_syntax::Name;
use foreplan_value::{AtPlan, HOLE, Kind, Recipe, SequenceKind, Type, Value, escaped_for_html};

use super::{Config, Nested};
use document::{Document, Principals, Statement, Strings};
pub use mistakes::{PolicyMistake, PolicyMistakeKind, policy_mistake};

const SOURCES: &str = "source_policy_documents";
const OVERRIDES: &str = "override_policy_documents";
/// The older version of the policy language, which has no policy variables.
const OLD_VERSION: &str = "2008-10-17";
const VERSION: &str = "2012-10-17";
/// Starts a policy variable in an argument. The provider writes it as `${`.
const VARIABLE_START: &str = "&{";

/// The attributes that hold the JSON. If some strings in it are not known, each is opaque, and its recipe has a hole for
/// each of them. Empty if the statements cannot be listed.
pub(super) fn attributes(config: &Config) -> Vec<(Name, Value)> {
    let Some(document) = merged(config).filter(|_| policy_mistake(config).is_none()) else { return Vec::new() };
    let texts =
        [("json", serde_json::to_string_pretty(&document)), ("minified_json", serde_json::to_string(&document))];
    let attribute = |(name, json): (&str, Result<String, _>)| {
        let json = escaped_for_html(json.ok()?);
        let partial = || Value::opaque(Type::String, AtPlan::Known).with_recipe(Recipe::from_holes(&json));
        Some((name.into(), if json.contains(HOLE) { partial() } else { Value::string(&*json) }))
    };
    texts.into_iter().filter_map(attribute).collect()
}

/// Here and below, None means that the result cannot be determined.
fn merged(config: &Config) -> Option<Document> {
    let own = Document {
        version: text(config, "version", VERSION).filter(|it| [OLD_VERSION, VERSION].contains(&it.as_str()))?,
        id: text(config, "policy_id", "")?,
        statement: bodies(config, "statement")?.into_iter().map(statement).collect::<Option<_>>()?,
    };
    let documents = |name| strings(config, name)?.iter().map(|json| Document::parse(json)).collect::<Option<Vec<_>>>();
    // A `Sid` that is not known may replace any statement.
    let overrides =
        documents(OVERRIDES).filter(|all| all.iter().flat_map(|it| &it.statement).all(|it| !it.sid.contains(HOLE)))?;
    if !overrides.is_empty() && own.statement.iter().any(|it| it.sid.contains(HOLE)) {
        return None;
    }
    let mut merged = Document::default();
    documents(SOURCES)?.into_iter().chain([own]).chain(overrides).for_each(|it| merged.merge(it));
    Some(merged)
}

fn statement(config: &Config) -> Option<Statement> {
    let listed = |all: Vec<String>| (!all.is_empty()).then(|| Strings::of(all));
    Some(Statement {
        sid: text(config, "sid", "")?,
        effect: text(config, "effect", "Allow").filter(|effect| effect == "Allow" || effect == "Deny")?,
        action: listed(set(config, "actions")?),
        not_action: listed(set(config, "not_actions")?),
        resource: listed(with_variables(set(config, "resources")?)),
        not_resource: listed(with_variables(set(config, "not_resources")?)),
        principal: Some(principals(config, "principals")?),
        not_principal: Some(principals(config, "not_principals")?),
        condition: conditions(config)?,
    })
}

fn principals(config: &Config, name: &str) -> Option<Principals> {
    let mut types = BTreeMap::new();
    for body in bodies(config, name)? {
        body.argument("identifiers")?;
        let identifiers = Strings::of(with_variables(set(body, "identifiers")?));
        join(&mut types, required_text(body, "type")?, identifiers);
    }
    Some(Principals::ByType(types))
}

fn conditions(config: &Config) -> Option<BTreeMap<String, BTreeMap<String, Strings>>> {
    let mut tests: BTreeMap<String, BTreeMap<String, Strings>> = BTreeMap::new();
    for body in bodies(config, "condition")? {
        body.argument("values")?;
        let values = Strings::of(with_variables(strings(body, "values")?));
        join(tests.entry(required_text(body, "test")?).or_default(), required_text(body, "variable")?, values);
    }
    Some(tests)
}

/// The provider joins the blocks with one key in the order of their hashes. A hole shows that the text is not known.
fn join(map: &mut BTreeMap<String, Strings>, key: String, value: Strings) {
    let joined = map.remove(&key).map(|earlier| [earlier.as_slice(), value.as_slice(), &[HOLE.into()]].concat());
    map.insert(key, joined.map_or(value, Strings::Many));
}

fn with_variables(strings: Vec<String>) -> Vec<String> {
    strings.iter().map(|text| text.replace(VARIABLE_START, "${")).collect()
}

fn text(config: &Config, name: &str, default: &str) -> Option<String> {
    config.argument(name).map_or(Some(default.into()), |argument| string(&argument.value))
}

fn string(value: &Value) -> Option<String> {
    (value.as_str().is_some() || value.is_opaque() || value.is_unknown()).then(|| value.text_with_holes())
}

fn required_text(config: &Config, name: &str) -> Option<String> {
    text(config, name, "").filter(|text| !text.is_empty())
}

fn strings(config: &Config, name: &str) -> Option<Vec<String>> {
    let Some(argument) = config.argument(name) else { return Some(Vec::new()) };
    let Some(list) = argument.value.as_sequence() else {
        // The collection itself gives a hole, which stands for the members that are not seen.
        return argument.value.seen_members().iter().chain([&argument.value]).map(string).collect();
    };
    list.items().iter().map(string).collect()
}

/// The members of a set, in descending order. The provider's SDK treats an empty string in a set inconsistently.
fn set(config: &Config, name: &str) -> Option<Vec<String>> {
    let mut members = strings(config, name).filter(|members| !members.iter().any(String::is_empty))?;
    members.sort_by(|left, right| right.cmp(left));
    Some(members)
}

fn bodies<'a>(config: &'a Config, name: &'a str) -> Option<Vec<&'a Config>> {
    let is_whole = |block: &Nested| is_listed(block) && block.bodies.iter().all(|(body, _)| !body.damaged);
    let all = config.blocks_of(name).flat_map(|block| &block.bodies).map(|(body, _)| body);
    config.blocks_of(name).all(is_whole).then(|| all.collect())
}

/// Whether the block has exactly the bodies that the real plan has.
fn is_listed(block: &Nested) -> bool {
    block.repeated_over.as_ref().is_none_or(|collection| match &collection.value.kind {
        Kind::Sequence(members) if members.kind() == SequenceKind::Set && collection.value.holds_unknown() => false,
        Kind::Sequence(members) => members.items().len() == block.bodies.len(),
        Kind::Mapping(members) => members.entries().len() == block.bodies.len(),
        _ => false,
    })
}
