//! The settings that say which state a root uses.

use foreplan_schemas::changes::selects_state;
use foreplan_syntax::grammar::stores_state;
use foreplan_syntax::{Block, Name};
use foreplan_value::{Fingerprints, fingerprint};

use super::Root;
use crate::module::{Constants, Supplier};
use crate::{At, Location, Table};

/// By name, a fingerprint of each setting's value, and its place. The type of the backend has the name `backend`.
pub type StateSettings = Table<Name, (u64, Location)>;

impl Root {
    /// Empty for the default local state.
    pub fn state_settings(&self) -> StateSettings {
        let module = &self.tree.module;
        let blocks = module.sources.iter().flat_map(|source| {
            source.tree.body.blocks_of("terraform").flat_map(move |node| At { source, node }.blocks())
        });
        // Override files come last, and replace the whole block.
        let backend = blocks.filter(|block| stores_state(&block.kind.text)).last();
        let mut settings = backend.map(|block| self.settings_of(block)).unwrap_or_default();
        settings.extend(self.unit.iter().flat_map(|unit| unit.remote_state.clone()));
        settings
    }

    fn settings_of(&self, backend: At<Block>) -> StateSettings {
        let constants = Constants::of(&self.tree.module, Name::new_static("."), Supplier::User(&self.given));
        let inner = backend.blocks().filter(|block| block.kind.text == "workspaces");
        let attributes = [backend].into_iter().chain(inner).flat_map(At::attributes);
        let mut settings = StateSettings::default();
        for attribute in attributes.filter(|attribute| selects_state(&attribute.name.text)) {
            let value = constants.value_of(attribute.expr());
            let print = match value.holds_opaque() || value.holds_unknown() {
                true => fingerprint(self.before_rename(attribute.expr().text())),
                false => Fingerprints::default().of(&value),
            };
            settings.insert(attribute.name.text.clone(), (print, attribute.location_of(attribute.span)));
        }
        let kind = backend.label(0).unwrap_or(&backend.kind.text);
        if kind != "local" {
            let print = Fingerprints::default().of(&foreplan_value::Value::string(kind.clone()));
            settings.insert(Name::new_static("backend"), (print, backend.location_of(backend.header())));
        }
        settings
    }
}
