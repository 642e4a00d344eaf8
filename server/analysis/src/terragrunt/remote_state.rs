//! The state that a unit's `remote_state` selects.

use foreplan_schemas::changes::selects_state;
use foreplan_syntax::Name;

use super::config::Config;
use crate::StateSettings;

pub(super) fn settings(config: &Config) -> StateSettings {
    let (prints, mut settings) = (&config.run.prints, StateSettings::default());
    for scope in config.merged().rev() {
        let in_blocks = scope.file.blocks("remote_state").flat_map(|block| block.attributes());
        let mut parts: Vec<_> = in_blocks
            .filter(|attribute| ["backend", "config"].contains(&attribute.name.text.as_str()))
            .map(|attribute| (attribute.name.text.clone(), scope.part(&attribute.value), attribute))
            .collect();
        if let Some(attribute) = scope.file.attribute("remote_state") {
            let value = scope.part(&attribute.value);
            let seen = value.as_opaque().and_then(|opaque| opaque.seen.as_ref()).unwrap_or(&value);
            let members = seen.entries().unwrap_or_else(|| vec![(Name::new_static("config"), value.clone())]);
            parts.extend(members.into_iter().map(|(name, value)| (name, value, attribute)));
        }
        for (name, value, attribute) in parts {
            let members = match (name.as_str(), value.entries()) {
                ("config", Some(entries)) => entries.into_iter().filter(|(name, _)| selects_state(name)).collect(),
                ("config" | "backend", None) => vec![(name, value)],
                _ => Vec::new(),
            };
            let location = attribute.location_of(attribute.name.span);
            settings.extend(members.into_iter().map(|(name, value)| (name, (prints.of(&value), location.clone()))));
        }
    }
    settings
}
