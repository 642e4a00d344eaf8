//! The state that a unit's `remote_state` selects, and the file that it generates.

use foreplan_schemas::changes::selects_state;
use foreplan_syntax::{Attribute, Name};
use foreplan_value::Value;

use super::config::Config;
use super::generate::{self, Generated};
use crate::{At, StateSettings};

/// The arguments of the `remote_state` that wins, each with the attribute that holds it. No strategy merges two.
fn arguments<'a>(config: &'a Config) -> Vec<(Name, Value, At<'a, Attribute>)> {
    for scope in config.merged() {
        if let Some(attribute) = scope.file.attribute("remote_state") {
            let value = scope.attribute(attribute);
            let seen = value.as_opaque().and_then(|opaque| opaque.seen.as_ref()).unwrap_or(&value);
            let members = seen.entries().unwrap_or_else(|| vec![(Name::new_static("config"), value.clone())]);
            return members.into_iter().map(|(name, value)| (name, value, attribute)).collect();
        }
        if let Some(block) = scope.file.blocks("remote_state").next() {
            return block.attributes().map(|it| (it.name.text.clone(), scope.attribute(it), it)).collect();
        }
    }
    Vec::new()
}

pub(super) fn values(config: &Config) -> Vec<(Name, Value)> {
    arguments(config).into_iter().map(|(name, value, _)| (name, value)).collect()
}

pub(super) fn settings(config: &Config) -> StateSettings {
    let (prints, mut settings) = (&config.run.prints, StateSettings::default());
    for (name, value, attribute) in arguments(config) {
        let members = match (name.as_str(), value.entries()) {
            ("config", Some(entries)) => entries.into_iter().filter(|(name, _)| selects_state(name)).collect(),
            ("config" | "backend", None) => vec![(name, value)],
            _ => Vec::new(),
        };
        let location = attribute.location_of(attribute.name.span);
        settings.extend(members.into_iter().map(|(name, value)| (name, (prints.of(&value), location.clone()))));
    }
    settings
}

/// The file with the `backend` block. The block is left empty, because [`settings`] describes its arguments.
pub(super) fn generated_file(config: &Config) -> Option<Generated> {
    let arguments = arguments(config);
    let argument = |wanted: &str| arguments.iter().find(|(name, ..)| name == wanted);
    let (_, options, attribute) = argument("generate")?;
    let backend = argument("backend").and_then(|(_, backend, _)| backend.as_str());
    let text = backend.map(|backend| format!("terraform {{\n  backend {backend:?} {{}}\n}}\n")).unwrap_or_default();
    let options = options.entries()?.into_iter().chain([(Name::new_static("contents"), Value::string(text))]);
    generate::file(config.scope(), &Value::object(options.collect()), *attribute, None).filter(|it| it.path.is_some())
}
