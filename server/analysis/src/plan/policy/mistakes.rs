//! The errors that the provider raises when it builds a policy. They are found even if other arguments are not known.

use foreplan_value::{Trail, Value};
use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use super::{OLD_VERSION, OVERRIDES, SOURCES, VARIABLE_START, is_listed};
use crate::plan::{Argument, Config};

pub struct PolicyMistake<'a> {
    pub kind: PolicyMistakeKind,
    pub argument: &'a Argument,
    /// The trails of the values that cause the mistake.
    pub trail: Trail,
}

pub enum PolicyMistakeKind {
    /// Two `statement` blocks have this `Sid`.
    RepeatedSid(String),
    /// Two statements in the source documents have this `Sid`.
    RepeatedSidInSources(String),
    /// An argument has a policy variable, and the document has this version.
    VariableInOldVersion(&'static str),
    /// A document to merge is JSON, but not an object.
    NotAnObject,
    /// A document to merge has one object as its `Statement`. IAM accepts that, but not every provider version does.
    StatementIsNotAList,
}

/// The first mistake in the configuration of a data source that builds an IAM policy.
pub fn policy_mistake(config: &Config) -> Option<PolicyMistake<'_>> {
    repeated_sid_in_sources(config)
        .or_else(|| repeated_sid(config))
        .or_else(|| variable_in_old_version(config))
        .or_else(|| malformed_document(config))
}

/// The bodies that certainly exist, each with the trail of the collection that it is made from.
fn certain_bodies<'a>(config: &'a Config, name: &'a str) -> impl Iterator<Item = (&'a Config, Trail)> {
    config.blocks_of(name).filter(|block| is_listed(block)).flat_map(|block| {
        let trail = block.repeated_over.as_ref().map(|it| it.value.trail.as_condition()).unwrap_or_default();
        block.bodies.iter().map(move |(body, premise)| (body, trail.join(premise)))
    })
}

/// The `Sid`s seen so far, each with its trail.
#[derive(Default)]
struct Sids(FxHashMap<String, Trail>);

impl Sids {
    /// Returns the trails of both uses if the `Sid` was seen before.
    fn repeats(&mut self, sid: &str, trail: Trail) -> Option<Trail> {
        self.0.insert(sid.into(), trail.clone()).filter(|_| !sid.is_empty()).map(|earlier| earlier.join(&trail))
    }
}

fn repeated_sid(config: &Config) -> Option<PolicyMistake<'_>> {
    let mut sids = Sids::default();
    certain_bodies(config, "statement").find_map(|(statement, premise)| {
        let argument = statement.argument("sid")?;
        let sid = argument.value.as_str()?;
        let trail = sids.repeats(sid, premise.join(&argument.value.trail))?;
        Some(PolicyMistake { kind: PolicyMistakeKind::RepeatedSid(sid.to_string()), argument, trail })
    })
}

/// The documents in an argument that are known and are valid JSON.
fn known_documents<'a>(config: &'a Config, name: &str) -> impl Iterator<Item = (&'a Argument, Json, Trail)> {
    config.argument(name).into_iter().flat_map(|argument| {
        let parsed = move |item: Value| Some((argument, serde_json::from_str(item.as_str()?).ok()?, item.trail));
        argument.value.items().unwrap_or_default().into_iter().filter_map(parsed)
    })
}

fn repeated_sid_in_sources(config: &Config) -> Option<PolicyMistake<'_>> {
    let mut sids = Sids::default();
    known_documents(config, SOURCES).find_map(|(argument, document, trail)| {
        document.get("Statement")?.as_array()?.iter().find_map(|statement| {
            let sid = statement.get("Sid")?.as_str()?;
            let trail = sids.repeats(sid, trail.clone())?;
            Some(PolicyMistake { kind: PolicyMistakeKind::RepeatedSidInSources(sid.into()), argument, trail })
        })
    })
}

fn malformed_document(config: &Config) -> Option<PolicyMistake<'_>> {
    known_documents(config, SOURCES).chain(known_documents(config, OVERRIDES)).find_map(
        |(argument, document, trail)| {
            let kind = match &document {
                Json::Object(members) if members.get("Statement")?.is_object() => {
                    PolicyMistakeKind::StatementIsNotAList
                }
                Json::Object(_) | Json::Null => return None,
                _ => PolicyMistakeKind::NotAnObject,
            };
            Some(PolicyMistake { kind, argument, trail })
        },
    )
}

fn variable_in_old_version(config: &Config) -> Option<PolicyMistake<'_>> {
    let version = &config.argument("version")?.value;
    version.as_str().filter(|version| *version == OLD_VERSION)?;
    let has_variable = |item: &Value| item.as_str().is_some_and(|text| text.contains(VARIABLE_START));
    certain_bodies(config, "statement").find_map(|(statement, premise)| {
        let own = ["resources", "not_resources"].map(|name| (statement.argument(name), Trail::EMPTY));
        let nested = [("principals", "identifiers"), ("not_principals", "identifiers"), ("condition", "values")]
            .into_iter()
            .flat_map(|(block, name)| {
                certain_bodies(statement, block).map(|(body, trail)| (body.argument(name), trail))
            });
        own.into_iter().chain(nested).find_map(|(argument, inner)| {
            let item = argument?.value.items()?.into_iter().find(has_variable)?;
            let trail = [&version.trail, &premise, &inner, &item.trail].into_iter().collect();
            Some(PolicyMistake {
                kind: PolicyMistakeKind::VariableInOldVersion(OLD_VERSION),
                argument: argument?,
                trail,
            })
        })
    })
}
