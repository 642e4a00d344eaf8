//! The settings that say which state a root uses.

use foreplan_schemas::changes::selects_state;
use foreplan_syntax::grammar::stores_state;
use foreplan_syntax::{Attribute, Block, Name};
use foreplan_value::{Fingerprints, fingerprint};

use super::Root;
use crate::module::{Constants, Given, Supplier};
use crate::{At, Location, Module, Table};

/// By name, a fingerprint of each setting's value, and its place. The type of the backend has the name `backend`.
pub type StateSettings = Table<Name, (u64, Location)>;

pub(crate) fn backend_of(module: &Module) -> Option<At<'_, Block>> {
    let blocks = module
        .sources
        .iter()
        .flat_map(|source| source.tree.body.blocks_of("terraform").flat_map(move |node| At { source, node }.blocks()));
    // Override files come last, and replace the whole block.
    blocks.filter(|block| stores_state(&block.kind.text)).last()
}

/// The host of a root module's `cloud` block or `remote` backend. `cloud_host` is the default for a `cloud` block.
pub(super) fn remote_host(module: &Module, given: &Table<Name, Given>, cloud_host: Option<&str>) -> Option<Name> {
    let backend = backend_of(module)?;
    let default = match backend.label(0).map(Name::as_str) {
        None if backend.kind.text == "cloud" => cloud_host,
        Some("remote") => None,
        _ => return None,
    };
    match backend.attributes().find(|attribute| attribute.name.text == "hostname") {
        Some(host) => {
            Constants::of(module, Name::new_static("."), Supplier::User(given)).value_of(host.expr()).as_str().cloned()
        }
        None => Some(default.unwrap_or("app.terraform.io").into()),
    }
}

impl Root {
    /// The `backend`, `cloud` or `state_store` block in force. None for the default local state.
    pub fn backend(&self) -> Option<At<'_, Block>> {
        backend_of(&self.tree.module)
    }

    /// The arguments of [`Self::backend`], and of its `workspaces` block, that select one state among others.
    fn state_arguments(&self) -> impl Iterator<Item = At<'_, Attribute>> {
        let backend = self.backend().into_iter();
        let inner = backend.clone().flat_map(At::blocks).filter(|block| block.kind.text == "workspaces");
        backend.chain(inner).flat_map(At::attributes).filter(|attribute| selects_state(&attribute.name.text))
    }

    /// Empty for the default local state.
    pub fn state_settings(&self) -> StateSettings {
        let mut settings = self.backend().map(|block| self.settings_of(block)).unwrap_or_default();
        settings.extend(self.unit.iter().flat_map(|unit| unit.remote_state.clone()));
        settings
    }

    fn settings_of(&self, backend: At<Block>) -> StateSettings {
        let constants = Constants::of(&self.tree.module, Name::new_static("."), Supplier::User(&self.given));
        let mut settings = StateSettings::default();
        for attribute in self.state_arguments() {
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
